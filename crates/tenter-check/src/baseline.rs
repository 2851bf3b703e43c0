//! The baseline is a file of findings that a project accepts for now, so that only new ones fail
//! its checks.
//!
//! A finding is identified by its rule, its file and the text of its line, so it is still recognised
//! when the line moves. Only a hash of the text is stored, because a command can contain a secret.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tenter_base::replace_file;
use tenter_engine::tools::load::Drafts;
use tenter_engine::{Error, Result};

use crate::Diagnostic;

const FORMAT_VERSION: u32 = 1;

/// The findings that a project accepts. Equal lines share a fingerprint, so each has a count.
#[derive(Clone, Debug, Default)]
pub struct Baseline(BTreeMap<Fingerprint, usize>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
struct Fingerprint {
    file: String,
    rule: String,
    line_hash: String,
}

#[derive(Serialize, Deserialize)]
struct BaselineFile {
    version: u32,
    findings: Vec<Fingerprint>,
}

impl Fingerprint {
    /// `None` for a finding outside the project, such as one in the user's own settings.
    fn of(diagnostic: &Diagnostic, root: &Path) -> Option<Self> {
        let place = &diagnostic.finding.location;
        let file = place.file.strip_prefix(root).ok()?.to_string_lossy().replace('\\', "/");
        let text = diagnostic.document.as_ref().map_or("", |document| document.text());
        let line = crate::silence::line_at(text, place.span.start);
        // A line of JSON gains a comma when another is added after it.
        let line = text[line].trim_start_matches('\u{feff}').trim().trim_end_matches(',');
        let hash = Sha256::digest(line);
        let line_hash = base16ct::lower::encode_string(&hash[..6]);
        Some(Self { file, rule: diagnostic.finding.rule.to_string(), line_hash })
    }
}

impl Baseline {
    /// The name of the baseline's file, which is in the project's root.
    pub const FILE: &str = "tenter-baseline.json";

    /// A baseline of these findings. A finding that several hooks share is counted once.
    pub fn of<'a>(diagnostics: impl IntoIterator<Item = &'a Diagnostic>, root: &Path) -> Self {
        let place =
            |it: &Diagnostic| Some((Fingerprint::of(it, root)?, it.finding.location.span.start));
        let places: HashSet<_> = diagnostics.into_iter().filter_map(place).collect();
        Self::counting(places.into_iter().map(|(fingerprint, _)| fingerprint))
    }

    fn counting(fingerprints: impl Iterator<Item = Fingerprint>) -> Self {
        let mut counts = BTreeMap::new();
        for fingerprint in fingerprints {
            *counts.entry(fingerprint).or_default() += 1;
        }
        Self(counts)
    }

    /// How many findings it holds.
    pub fn count(&self) -> usize {
        self.0.values().sum()
    }

    pub(crate) fn load(root: &Path) -> Result<Self> {
        let path = root.join(Self::FILE);
        let Some(text) = Drafts::default().text(&path)? else { return Ok(Self::default()) };
        let problem =
            match serde_json::from_str::<BaselineFile>(text.trim_start_matches('\u{feff}')) {
                Ok(stored) if stored.version == FORMAT_VERSION => {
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

    /// Replaces the project's baseline atomically. Each finding is on its own line, for short diffs.
    pub fn save(&self, root: &Path) -> Result<()> {
        let fingerprints =
            self.0.iter().flat_map(|(fingerprint, count)| std::iter::repeat_n(fingerprint, *count));
        let lines: Vec<_> = fingerprints
            .map(|fingerprint| format!("\n  {}", serde_json::json!(fingerprint)))
            .collect();
        let text =
            format!("{{\"version\": {FORMAT_VERSION}, \"findings\": [{}\n]}}\n", lines.join(","));
        let path = root.join(Self::FILE);
        replace_file(&path, &text).map_err(|source| Error::Io { path, source })
    }

    /// Removes the findings that the baseline lists, and returns at how many places they were.
    pub(crate) fn remove_from(&self, diagnostics: &mut Vec<Diagnostic>, root: &Path) -> usize {
        if self.0.is_empty() {
            return 0;
        }
        // Findings are counted by offset, so that one which several hooks share uses up one entry.
        let mut removed: HashMap<Fingerprint, HashSet<usize>> = HashMap::new();
        diagnostics.retain(|diagnostic| {
            let Some(fingerprint) = Fingerprint::of(diagnostic, root) else { return true };
            let allowed = self.0.get(&fingerprint).copied().unwrap_or(0);
            let places = removed.entry(fingerprint).or_default();
            let place = diagnostic.finding.location.span.start;
            if places.len() < allowed {
                places.insert(place);
            }
            !places.contains(&place)
        });
        removed.values().map(HashSet::len).sum()
    }
}
