//! The findings that a project has put off, so that only new ones fail its checks.
//!
//! A finding is known by its rule, its file and the text of its line, so it stays known when the
//! lines around it change. The text is kept as a hash, since a command can hold a secret.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tenter_base::replace_file;
use tenter_engine::tools::load::Drafts;
use tenter_engine::{Error, Result};

use crate::Diagnostic;

const FORMAT: u32 = 1;

/// How many findings of each kind are put off.
#[derive(Clone, Debug, Default)]
pub struct Baseline(BTreeMap<Kind, usize>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
struct Kind {
    file: String,
    rule: String,
    line_hash: String,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    findings: Vec<Kind>,
}

impl Kind {
    /// `None` for a finding outside the project, such as one in the user's own settings.
    fn of(diagnostic: &Diagnostic, root: &Path) -> Option<Self> {
        let place = &diagnostic.finding.location;
        let file = place.file.strip_prefix(root).ok()?.to_string_lossy().replace('\\', "/");
        let text = diagnostic.document.as_ref().map_or("", |document| document.text());
        let line = crate::silence::line_at(text, place.span.start);
        // A line of JSON gains a comma when another is added after it.
        let hash =
            Sha256::digest(text[line].trim_start_matches('\u{feff}').trim().trim_end_matches(','));
        let line_hash = base16ct::lower::encode_string(&hash[..6]);
        Some(Self { file, rule: diagnostic.finding.rule.to_owned(), line_hash })
    }
}

impl Baseline {
    /// Its name, in the project's root.
    pub const FILE: &str = "tenter-baseline.json";

    /// The baseline that holds these findings, each place once.
    pub fn of<'a>(diagnostics: impl IntoIterator<Item = &'a Diagnostic>, root: &Path) -> Self {
        let place = |it: &Diagnostic| Some((Kind::of(it, root)?, it.finding.location.span.start));
        let places: HashSet<_> = diagnostics.into_iter().filter_map(place).collect();
        Self::counting(places.into_iter().map(|(kind, _)| kind))
    }

    fn counting(kinds: impl Iterator<Item = Kind>) -> Self {
        let mut counts = BTreeMap::new();
        kinds.for_each(|kind| *counts.entry(kind).or_default() += 1);
        Self(counts)
    }

    /// How many findings it holds.
    pub fn count(&self) -> usize {
        self.0.values().sum()
    }

    pub(crate) fn load(root: &Path) -> Result<Self> {
        let path = root.join(Self::FILE);
        let Some(text) = Drafts::default().text(&path)? else { return Ok(Self::default()) };
        let problem = match serde_json::from_str::<Stored>(text.trim_start_matches('\u{feff}')) {
            Ok(stored) if stored.version == FORMAT => {
                return Ok(Self::counting(stored.findings.into_iter()));
            }
            Ok(_) => "it is from a newer Tenter".to_owned(),
            Err(error) => error.to_string(),
        };
        Err(Error::Options(format!(
            "{} cannot be read: {problem}; remove it, and write it again",
            path.display()
        )))
    }

    /// Replaces the project's baseline in one step. Each finding has a line, so that diffs are short.
    pub fn save(&self, root: &Path) -> Result<()> {
        let kinds = self.0.iter().flat_map(|(kind, count)| std::iter::repeat_n(kind, *count));
        let lines: Vec<_> = kinds.map(|kind| format!("\n  {}", serde_json::json!(kind))).collect();
        let text = format!("{{\"version\": {FORMAT}, \"findings\": [{}\n]}}\n", lines.join(","));
        let path = root.join(Self::FILE);
        replace_file(&path, &text).map_err(|source| Error::Io { path, source })
    }

    /// Takes out the findings that it holds. Gives how many places that is.
    pub(crate) fn remove_from(&self, diagnostics: &mut Vec<Diagnostic>, root: &Path) -> usize {
        if self.0.is_empty() {
            return 0;
        }
        let mut taken: HashMap<Kind, HashSet<usize>> = HashMap::new();
        diagnostics.retain(|diagnostic| {
            let Some(kind) = Kind::of(diagnostic, root) else { return true };
            let allowed = self.0.get(&kind).copied().unwrap_or(0);
            let (places, place) =
                (taken.entry(kind).or_default(), diagnostic.finding.location.span.start);
            if places.len() < allowed {
                places.insert(place);
            }
            !places.contains(&place)
        });
        taken.values().map(HashSet::len).sum()
    }
}
