//! Taking a capture: reading every page of a site or a folder into the store.

mod fetch;
mod folder;
mod index;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt, stream};
use tenter_engine::Environment;
use url::Url;

use self::fetch::{Fetched, Fetcher};
use self::index::Index;
use crate::store::Page;
use crate::{Capture, Error, Result, Store};

/// Requests at a time.
const MAX_REQUESTS: usize = 4;
const MAX_PAGES: usize = 10_000;
const MAX_PAGE_BYTES: usize = 8 << 20;

/// Where pages come from.
#[derive(Clone, Debug)]
pub enum Source {
    /// An `llms.txt`, which links to them.
    Index(Url),
    /// A folder of Markdown files.
    Folder(PathBuf),
}

impl Source {
    /// The index of Claude Code's documentation.
    pub const CLAUDE_CODE: &str = "https://code.claude.com/docs/llms.txt";

    /// An HTTP address, or else a folder that exists.
    pub fn parse(text: &str) -> Result<Self> {
        if let Some(url) =
            Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
        {
            if !url.username().is_empty() || url.password().is_some() {
                let why = "the address holds a user or a password, which reports would show";
                return Err(Error::Source(why.to_owned()));
            }
            return Ok(Self::Index(url));
        }
        let folder = tenter_system::files::real_path(text).ok().filter(|path| path.is_dir());
        folder.map(Self::Folder).ok_or_else(|| {
            Error::Source(format!("`{text}` is neither a folder nor an http or https address"))
        })
    }
}

/// Reads every page of `source`, and stores the capture. `timeout` is for each request, and
/// `progress` hears how many pages are done, and of how many.
pub async fn capture(
    store: &Store,
    source: &Source,
    environment: &Environment,
    timeout: Duration,
    progress: impl Fn(usize, usize),
) -> Result<Capture> {
    let label = match source {
        Source::Index(url) => url.to_string(),
        Source::Folder(path) => path.display().to_string(),
    };
    let earlier = store.last_of(&label)?.map(|capture| capture.pages).unwrap_or_default();
    let last = |name: &str| {
        earlier.get(name).filter(|page| page.hash.as_ref().is_some_and(|hash| store.has(hash)))
    };
    let mut pages = BTreeMap::new();
    let mut keep = |name: String, read: Result<Fetched, String>, total: usize| {
        let known = || last(&name).cloned().unwrap_or_default();
        let page = match read {
            Ok(Fetched::Text(text, validators)) => {
                Page { hash: Some(store.put(&text)?), error: None, validators }
            }
            Ok(Fetched::NotModified) => Page { error: None, ..known() },
            Err(error) => Page { error: Some(error), ..known() },
        };
        pages.insert(name, page);
        progress(pages.len(), total);
        Ok(())
    };

    let mut elsewhere = Vec::new();
    match source {
        Source::Folder(root) => {
            let files = folder::pages(root)?;
            let total = checked_count(files.len(), &label)?;
            for (name, path) in files {
                keep(name, folder::read(&path).map(|text| Fetched::Text(text, None)), total)?;
            }
        }
        Source::Index(url) => {
            let unreadable = |why| Error::Source(format!("cannot read {url}: {why}"));
            let fetcher = &Fetcher::new(url, environment, timeout).map_err(unreadable)?;
            let (text, base) = fetcher.index(url).await.map_err(unreadable)?;
            let index = Index::parse(&text, &base);
            let total = checked_count(index.pages.len(), &label)?;
            let fetches = stream::iter(index.pages).map(async |(name, url)| {
                let validators = last(&name).and_then(|page| page.validators.as_ref());
                let read = fetcher.page(&url, validators).await;
                Ok((name, read))
            });
            (fetches.buffer_unordered(MAX_REQUESTS))
                .try_for_each(|(name, read)| std::future::ready(keep(name, read, total)))
                .await?;
            elsewhere = index.elsewhere;
        }
    }

    let capture = Capture::new(label, pages, elsewhere);
    let summary = capture.summary();
    if let (0, Some(first)) = (summary.pages_read, summary.unread.first()) {
        let why = format!("no page could be read ({}: {})", first.name, first.error);
        return Err(Error::Source(why));
    }
    store.save(&capture)?;
    Ok(capture)
}

/// Refuses too many pages, and also none, since an empty capture would report every page as
/// removed.
fn checked_count(count: usize, source: &str) -> Result<usize> {
    match count {
        0 => Err(Error::Source(format!("{source} has no Markdown pages"))),
        1..=MAX_PAGES => Ok(count),
        _ => Err(Error::Source(format!("{source} has over the limit of {MAX_PAGES} pages"))),
    }
}

/// A path without its Markdown extension, if it has one.
fn stem(path: &str) -> Option<&str> {
    let (stem, extension) = path.rsplit_once('.')?;
    ["md", "mdx", "markdown"]
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known))
        .then_some(stem)
}

/// Decodes a page. The byte order mark and the line endings are normalised, so they never show as
/// changes.
fn decode(bytes: Vec<u8>) -> Result<String, String> {
    if bytes.len() > MAX_PAGE_BYTES {
        return Err(format!("it is over the limit of {} MiB", MAX_PAGE_BYTES >> 20));
    }
    let text = String::from_utf8(bytes).map_err(|_| "it is not UTF-8 text")?;
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"))
}
