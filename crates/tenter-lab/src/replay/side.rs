//! One configuration's part in a replay.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use tenter_client::transcript::Move;
use tenter_engine::tools::load::Drafts;
use tenter_engine::tools::{Config, Handler, Hook, Plan};
use tenter_engine::{Options, Result};

use crate::names_file;
use crate::sandbox::{Isolation, Sandboxes, Setup};
use tenter_client::roster::{Place, Roster, place};

/// What a configuration is loaded from.
pub(super) struct Settings {
    pub(super) options: Options,
    /// Text that takes the place of these files.
    pub(super) drafts: BTreeMap<PathBuf, String>,
}

impl Settings {
    pub(super) fn new(options: Options) -> Self {
        Self { options, drafts: BTreeMap::new() }
    }

    pub(super) fn replace(&mut self, file: &Path, text: &str) {
        self.drafts.insert(file.to_owned(), text.to_owned());
    }

    pub(super) fn load(&self) -> Result<Arc<Config>> {
        let mut drafts = Drafts::default();
        for (file, text) in &self.drafts {
            drafts.set(file, text.as_str().into());
        }
        drafts.config(self.options.clone()).map(Arc::new)
    }
}

/// One of the configurations that are compared, with the counts of its hooks.
pub(super) struct Side {
    settings: Settings,
    pub(super) config: Arc<Config>,
    /// Where its hooks run, if they do.
    pub(super) execution: Option<(Sandboxes, Setup)>,
    pub(super) revision: Option<Revision>,
    pub(super) roster: Roster,
    /// For each hook of the roster.
    pub(super) counts: Vec<Counts>,
    fingerprints: OnceLock<HashMap<Place, u64>>,
}

/// A revision's hooks run in a copy of the repository, where they find that revision's scripts.
pub(super) struct Revision {
    pub(super) to_copy: Move,
    /// Its settings applied to the real project. Rules can name paths outside a project, so they
    /// are judged there.
    pub(super) in_place: Arc<Config>,
    /// The names of the files that differ from it now.
    pub(super) changed: BTreeSet<String>,
}

#[derive(Default)]
pub(super) struct Counts {
    pub(super) fired: AtomicUsize,
    pub(super) denied: AtomicUsize,
    pub(super) failed: AtomicUsize,
    /// The first thing that containment kept the hook from doing.
    pub(super) hindered: OnceLock<String>,
}

impl Side {
    pub(super) fn new(settings: Settings) -> Result<Self> {
        let config = settings.load()?;
        let roster = Roster::of(&config);
        let counts = roster.hooks.iter().map(|_| Counts::default()).collect();
        let fingerprints = OnceLock::new();
        Ok(Self { settings, config, execution: None, revision: None, roster, counts, fingerprints })
    }

    pub(super) fn of_revision(in_copy: Settings, revision: Revision) -> Result<Self> {
        Ok(Self { revision: Some(revision), ..Self::new(in_copy)? })
    }

    pub(super) fn prepare_to_execute(&mut self, isolation: &Isolation) -> crate::Result<()> {
        let Settings { options, drafts } = &self.settings;
        let mut setup = Setup::new(options, &self.config.places().project, isolation);
        setup.drafts.clone_from(drafts);
        setup.asks_models = setup.calls_servers;
        // A background hook has no say in a verdict, and thousands of them would pile up.
        setup.skips_background_hooks = true;
        self.execution =
            Some((Sandboxes::new(isolation, Arc::clone(&self.config), options)?, setup));
        Ok(())
    }

    pub(super) fn hindered(&self) -> impl Iterator<Item = String> {
        self.counts.iter().filter_map(|counts| Some(self.in_place(counts.hindered.get()?)))
    }

    /// Text with the real project in place of the copy.
    pub(super) fn in_place(&self, text: &str) -> String {
        let back = self.revision.as_ref().map(|revision| revision.to_copy.back());
        back.map_or_else(|| text.to_owned(), |back| back.text(text).into_owned())
    }

    /// The places in the roster of the hooks that fire.
    pub(super) fn firing(&self, plan: &Plan) -> impl Iterator<Item = usize> {
        plan.steps().filter(|step| step.fires()).filter_map(|step| self.roster.position(step.hook))
    }

    pub(super) fn count_up(
        &self,
        hooks: impl IntoIterator<Item = usize>,
        count: fn(&Counts) -> &AtomicUsize,
    ) {
        for at in hooks {
            count(&self.counts[at]).fetch_add(1, Ordering::Relaxed);
        }
    }

    /// A fingerprint of the hooks that can affect the verdict: their settings, code, environment
    /// and files. `None` if there are no such hooks.
    pub(super) fn pending(&self, plan: &Plan) -> Option<u64> {
        let affects_verdict =
            |hook: &Hook| !matches!(&hook.handler, Handler::Command(it) if it.background);
        let hooks = plan.steps().filter(|step| step.fires() && affects_verdict(step.hook));
        let fingerprint = |hook| {
            let all = self.fingerprints.get_or_init(|| self.fingerprints());
            all.get(&place(hook)).copied().unwrap_or_default()
        };
        hooks.map(|step| fingerprint(step.hook)).reduce(u64::wrapping_add)
    }

    fn fingerprints(&self) -> HashMap<Place, u64> {
        let variables = self.config.hook_environment().iter();
        let variables: BTreeSet<_> = variables
            .map(|(name, value)| (name, self.in_place(&value.to_string_lossy())))
            .collect();
        let fingerprint = |study: &tenter_check::HookCode| {
            let (hook, mut hasher) = (&study.hook, DefaultHasher::new());
            (hook.timeout, hook.blocks_on_failure, &variables).hash(&mut hasher);
            for text in study.code.iter().chain([&format!("{:?}", hook.handler)]) {
                self.in_place(text).hash(&mut hasher);
                // Naming a changed file counts too. That covers data files, and scripts in a
                // language that Tenter does not read.
                let mut changed = self.revision.iter().flat_map(|revision| &revision.changed);
                changed.any(|name| names_file(text, name)).hash(&mut hasher);
            }
            (place(hook), hasher.finish())
        };
        tenter_check::hook_code(&self.config).iter().map(fingerprint).collect()
    }
}
