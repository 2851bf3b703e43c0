//! Stores captures, which are snapshots of Claude Code's documentation.
//!
//! `pages/HASH` holds each text once, and `captures/ID.json` lists the pages of
//! one capture.
//!
//! Every file is written atomically, and a list only after its pages, so an interruption spoils
//! nothing.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tenter_base::replace_file;

use crate::{Error, Result};

const FORMAT: u32 = 1;

/// A folder of captures.
pub struct Store(PathBuf);

/// One reading of a source.
#[derive(Debug, Serialize, Deserialize)]
pub struct Capture {
    format: u32,
    time: Timestamp,
    pub(crate) source: String,
    corpus_hash: String,
    pub(crate) pages: BTreeMap<String, Page>,
    elsewhere: Vec<String>,
}

/// What a capture knows of one page.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Page {
    /// The hash of its text. A page that could not be read keeps its last one, so that no change is
    /// lost.
    pub(crate) hash: Option<String>,
    /// Why it could not be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) validators: Option<Validators>,
}

/// What lets a server answer "not modified".
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Validators {
    /// The address that gave them, after redirects.
    pub(crate) url: String,
    pub(crate) etag: Option<String>,
    pub(crate) last_modified: Option<String>,
}

/// A capture, without its pages.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// Its time and its corpus hash.
    pub id: String,
    /// When it was taken.
    pub time: Timestamp,
    /// The address of the `llms.txt`, or the folder, that was read.
    pub source: String,
    /// The same for any two captures that read the same pages with the same text.
    pub corpus_hash: String,
    /// How many pages it read.
    pub pages_read: usize,
    /// Those that it could not.
    pub unread: Vec<Unread>,
    /// The index's links to other hosts, which are not followed.
    pub elsewhere: Vec<String>,
}

/// A page that is listed, and could not be read.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Unread {
    /// The page.
    pub name: String,
    /// Why not.
    pub error: String,
}

impl Capture {
    pub(crate) fn new(
        source: String,
        pages: BTreeMap<String, Page>,
        elsewhere: Vec<String>,
    ) -> Self {
        let read = pages.iter().filter(|(_, page)| page.error.is_none());
        let listing: String = read
            .filter_map(|(name, page)| Some(format!("{name}\0{}\n", page.hash.as_ref()?)))
            .collect();
        let corpus_hash = digest(&listing)[..12].to_owned();
        Self { format: FORMAT, time: Timestamp::now(), source, corpus_hash, pages, elsewhere }
    }

    /// Ids sort by time.
    fn id(&self) -> String {
        format!("{}-{}", self.time.strftime("%Y%m%dT%H%M%S%.3fZ"), self.corpus_hash)
    }

    /// Its summary, which needs no other capture.
    pub fn summary(&self) -> Summary {
        let unread: Vec<_> = (self.pages.iter())
            .filter_map(|(name, page)| {
                Some(Unread { name: name.clone(), error: page.error.clone()? })
            })
            .collect();
        Summary {
            id: self.id(),
            time: self.time,
            source: self.source.clone(),
            corpus_hash: self.corpus_hash.clone(),
            pages_read: self.pages.len() - unread.len(),
            unread,
            elsewhere: self.elsewhere.clone(),
        }
    }
}

impl Store {
    /// The folder is made when there is something to put in it.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self(folder.into())
    }

    /// Every capture's id, the oldest first.
    pub fn ids(&self) -> Result<Vec<String>> {
        let folder = self.0.join("captures");
        let entries = match fs::read_dir(&folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.map_err(Error::io("read", &folder))?,
        };
        let mut ids = Vec::new();
        for entry in entries {
            let name = entry.map_err(Error::io("read", &folder))?.file_name();
            ids.extend(name.to_string_lossy().strip_suffix(".json").map(str::to_owned));
        }
        ids.sort();
        Ok(ids)
    }

    /// The capture with exactly this id.
    pub fn load(&self, id: &str) -> Result<Capture> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }
        let path = self.capture_path(id);
        let text = fs::read_to_string(&path).map_err(Error::io("read", &path))?;
        let path = path.display();
        let damaged = |error| Error::Store(format!("{path} is damaged ({error}); delete it"));
        let Versioned { format } = serde_json::from_str(&text).map_err(damaged)?;
        if format > FORMAT {
            return Err(Error::Store(format!("{path} is of format {format}, from a newer Tenter")));
        }
        serde_json::from_str(&text).map_err(damaged)
    }

    /// Two captures, each named by the start of its id or of its corpus hash. Of several that fit,
    /// `from` is the first and `to` the last. By default they are the last two.
    pub fn pair(&self, from: Option<&str>, to: Option<&str>) -> Result<(Capture, Capture)> {
        let ids = self.ids()?;
        let choose = |name: Option<&str>, is_from: bool| {
            let Some(name) = name else {
                let there = if ids.is_empty() { "there is none" } else { "there is only one" };
                let missing =
                    || format!("it takes two captures, and {there}: run `tenter drift capture`");
                return ids.iter().nth_back(is_from.into()).ok_or_else(|| Error::Store(missing()));
            };
            let fits = |id: &&String| {
                id.starts_with(name)
                    || id.split_once('-').is_some_and(|(_, hash)| hash.starts_with(name))
            };
            let missing = || format!("there is no capture `{name}`: see `tenter drift list`");
            let found = if is_from { ids.iter().find(fits) } else { ids.iter().rfind(fits) };
            found.ok_or_else(|| Error::Store(missing()))
        };
        Ok((self.load(choose(from, true)?)?, self.load(choose(to, false)?)?))
    }

    /// The last capture of a source.
    pub(crate) fn last_of(&self, source: &str) -> Result<Option<Capture>> {
        for id in self.ids()?.iter().rev() {
            let capture = self.load(id)?;
            if capture.source == source {
                return Ok(Some(capture));
            }
        }
        Ok(None)
    }

    pub(crate) fn save(&self, capture: &Capture) -> Result<()> {
        let path = self.capture_path(&capture.id());
        let text = serde_json::to_string(capture).map_err(std::io::Error::from);
        text.and_then(|text| replace_file(&path, &text)).map_err(Error::io("write", &path))
    }

    /// Stores a page's text, and returns its hash.
    pub(crate) fn put(&self, text: &str) -> Result<String> {
        let hash = digest(text);
        if !self.has(&hash) {
            let path = self.page_path(&hash);
            replace_file(&path, text).map_err(Error::io("write", &path))?;
        }
        Ok(hash)
    }

    pub(crate) fn has(&self, hash: &str) -> bool {
        self.page_path(hash).is_file()
    }

    pub(crate) fn text(&self, hash: &str) -> Result<String> {
        let path = self.page_path(hash);
        fs::read_to_string(&path).map_err(Error::io("read", &path))
    }

    fn capture_path(&self, id: &str) -> PathBuf {
        self.0.join("captures").join(format!("{id}.json"))
    }

    fn page_path(&self, hash: &str) -> PathBuf {
        self.0.join("pages").join(hash)
    }
}

fn digest(text: &str) -> String {
    base16ct::lower::encode_string(&Sha256::digest(text))
}
