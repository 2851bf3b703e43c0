//! Detects a repair that would make a configuration worse.
//!
//! Every check records a [`ConfigSummary`]. `fix.rs` compares the summaries from before and after a
//! repair, and drops the repair if the second is worse.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tenter_engine::tools::load::{Data, Drafts, Node};
use tenter_engine::tools::{Hook, Location, RuleId, Severity};
use tenter_engine::{Error, Options, Result};

use crate::analyzed_hook::AnalyzedHook;
use crate::loaded_config::LoadedConfig;

/// The facts about the checked files that a repair must not make worse.
#[derive(Debug, Default)]
pub(crate) struct ConfigSummary {
    files: HashMap<PathBuf, Counts>,
    /// The hooks in settings files that have an unquoted path variable, each with its project.
    unquoted: Vec<(Hook, PathBuf)>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Counts {
    enabled_hooks: usize,
    /// Mistakes for which Claude Code drops the file, or a part of it.
    shape_errors: usize,
    duplicate_keys: usize,
}

/// Identifies a hook by its file and byte offset, whichever link the file was reached through.
pub(crate) type HookId = (PathBuf, usize);

pub(crate) fn hook_id(Location { file, span, .. }: &Location) -> HookId {
    (file.canonicalize().unwrap_or_else(|_| file.to_path_buf()), span.start)
}

impl ConfigSummary {
    pub(crate) fn of(config: &LoadedConfig, hooks: &[AnalyzedHook]) -> Self {
        let mut summary = Self::default();
        for hook in config.hooks.iter().filter(|hook| hook.off.is_none()) {
            summary.counts(&hook.location.file).enabled_hooks += 1;
        }
        for finding in &config.findings {
            if finding.rule == RuleId::ConfigShape && finding.severity == Severity::Error {
                summary.counts(&finding.location.file).shape_errors += 1;
            }
        }
        for (_, document) in &config.documents {
            summary.counts(document.path()).duplicate_keys =
                document.root().map_or(0, duplicate_keys);
        }
        if let Some(project) = &config.project {
            for hook in hooks {
                if hook.source.is_settings() && !hook.trace.unquoted.is_empty() {
                    summary.unquoted.push((hook.definition.clone(), project.clone()));
                }
            }
        }
        summary
    }

    fn counts(&mut self, path: &Path) -> &mut Counts {
        self.files.entry(path.to_owned()).or_default()
    }

    pub(crate) fn merge(&mut self, other: Self) {
        self.files.extend(other.files);
        self.unquoted.extend(other.unquoted);
    }

    /// Whether any file has fewer enabled hooks, more errors or more duplicate keys than `before`.
    pub(crate) fn is_worse_than(&self, before: &Self) -> bool {
        self.files.keys().chain(before.files.keys()).any(|path| {
            let old = before.files.get(path).copied().unwrap_or_default();
            let new = self.files.get(path).copied().unwrap_or_default();
            new.enabled_hooks < old.enabled_hooks
                || new.shape_errors > old.shape_errors
                || new.duplicate_keys > old.duplicate_keys
        })
    }

    /// The hooks in `to_quote` that are equal to a hook which is not in it.
    pub(crate) fn with_unfixed_duplicate(
        &self,
        to_quote: &HashSet<HookId>,
        options: &Options,
        drafts: &Drafts,
    ) -> Result<HashSet<HookId>> {
        let mut found = HashSet::new();
        let mut unfixed_by_project = HashMap::new();
        for (hook, project) in &self.unquoted {
            let id = hook_id(&hook.location);
            if !to_quote.contains(&id) {
                continue;
            }
            if !unfixed_by_project.contains_key(project) {
                let mut unfixed = settings_hooks(project, options, drafts)?;
                unfixed.retain(|other| !to_quote.contains(&hook_id(&other.location)));
                unfixed_by_project.insert(project, unfixed);
            }
            let unfixed = &unfixed_by_project[project];
            if unfixed.iter().any(|other| other.event == hook.event && other.does_the_same_as(hook))
            {
                found.insert(id);
            }
        }
        Ok(found)
    }
}

/// The hooks of every settings file that applies to a project, even those not being checked.
fn settings_hooks(project: &Path, options: &Options, drafts: &Drafts) -> Result<Vec<Arc<Hook>>> {
    let mut everything = Options::new(project, options.trust, options.environment.clone());
    everything.managed_dir.clone_from(&options.managed_dir);
    everything.settings.clone_from(&options.settings);
    match drafts.config(everything) {
        Ok(config) => {
            Ok(config.hooks().iter().filter(|it| it.source.is_settings()).cloned().collect())
        }
        Err(Error::Unusable { .. }) => Ok(Vec::new()),
        Err(error) => Err(error),
    }
}

/// Counts the keys that a later key of the same name hides, at any depth.
fn duplicate_keys(node: &Node) -> usize {
    match &node.data {
        Data::Object(members) => {
            members.iter().map(|it| usize::from(it.shadowed) + duplicate_keys(&it.value)).sum()
        }
        _ => node.items().iter().map(duplicate_keys).sum(),
    }
}
