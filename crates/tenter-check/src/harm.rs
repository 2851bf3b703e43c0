//! What a repair must leave as it was.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use tenter_engine::tools::load::{Data, Drafts, Node};
use tenter_engine::tools::{Hook, Location, Severity};
use tenter_engine::{Error, Options, Result};

use crate::site::Site;
use crate::unit::Unit;

/// How the files of a check stand.
#[derive(Debug, Default)]
pub(crate) struct Standing {
    files: HashMap<PathBuf, Tally>,
    /// The settings' hooks that have a path to quote, each with its project.
    unquoted: Vec<(Hook, PathBuf)>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Tally {
    live_hooks: usize,
    /// Faults for which the client drops the file, or a part of it.
    malformed: usize,
    doubled_keys: usize,
}

fn doubled_keys(node: &Node) -> usize {
    match &node.data {
        Data::Object(members) => {
            members.iter().map(|it| usize::from(it.shadowed) + doubled_keys(&it.value)).sum()
        }
        _ => node.items().iter().map(doubled_keys).sum(),
    }
}

impl Standing {
    pub(crate) fn of(unit: &Unit, sites: &[Site]) -> Self {
        let mut standing = Self::default();
        for hook in unit.hooks.iter().filter(|hook| hook.off.is_none()) {
            standing.tally(&hook.location.file).live_hooks += 1;
        }
        for finding in &unit.findings {
            let is_malformed =
                finding.rule == "config-shape" && finding.severity == Severity::Error;
            standing.tally(&finding.location.file).malformed += usize::from(is_malformed);
        }
        for (_, document) in &unit.documents {
            standing.tally(document.path()).doubled_keys = document.root().map_or(0, doubled_keys);
        }
        let unquoted =
            sites.iter().filter(|it| it.hook.source.is_settings() && !it.trace.unquoted.is_empty());
        standing
            .unquoted
            .extend(unquoted.filter_map(|it| Some((it.hook.clone(), unit.project.clone()?))));
        standing
    }

    fn tally(&mut self, path: &Path) -> &mut Tally {
        self.files.entry(path.to_owned()).or_default()
    }

    pub(crate) fn merge(&mut self, other: Self) {
        self.files.extend(other.files);
        self.unquoted.extend(other.unquoted);
    }

    /// Whether, since `before`, a hook went off, something was dropped or a key was doubled.
    pub(crate) fn is_worse_than(&self, before: &Self) -> bool {
        self.files.keys().chain(before.files.keys()).any(|path| {
            let [old, new] =
                [before, self].map(|it| it.files.get(path).copied().unwrap_or_default());
            new.live_hooks < old.live_hooks
                || new.malformed > old.malformed
                || new.doubled_keys > old.doubled_keys
        })
    }

    /// Of the hooks that are to be `quoted`, those with an equal copy that is not. Equal copies run
    /// once, and would then run twice. Every settings file is looked at, whatever is being checked.
    pub(crate) fn parted_from_a_copy(
        &self,
        quoted: &HashSet<Place>,
        options: &Options,
        drafts: &Drafts,
    ) -> Result<HashSet<Place>> {
        let (mut parted, mut left_alone) = (HashSet::new(), HashMap::new());
        for (hook, project) in
            self.unquoted.iter().filter(|(it, _)| quoted.contains(&place(&it.location)))
        {
            let others: &mut Vec<_> = match left_alone.entry(project) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => {
                    let mut all = Options::new(project, options.trust, options.environment.clone());
                    all.managed_dir.clone_from(&options.managed_dir);
                    all.settings.clone_from(&options.settings);
                    let mut hooks = match drafts.config(all) {
                        Ok(config) => config.hooks().to_vec(),
                        Err(Error::Unusable { .. }) => Vec::new(),
                        Err(error) => return Err(error),
                    };
                    hooks.retain(|it| {
                        it.source.is_settings() && !quoted.contains(&place(&it.location))
                    });
                    new.insert(hooks)
                }
            };
            if others.iter().any(|it| it.event == hook.event && it.does_the_same_as(hook)) {
                parted.insert(place(&hook.location));
            }
        }
        Ok(parted)
    }
}

/// Where a handler is, by whichever path its file was reached.
pub(crate) type Place = (PathBuf, usize);

pub(crate) fn place(Location { file, span, .. }: &Location) -> Place {
    (file.canonicalize().unwrap_or_else(|_| file.to_path_buf()), span.start)
}
