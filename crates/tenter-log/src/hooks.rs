//! The hooks in a log: those configured today, and those that only the transcripts name.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::sync::Arc;

use tenter_engine::tools::{Config, Handler, Hook, Severity, Source};
use tenter_engine::{EventKind, Finding};
use tenter_scripts::{Cache, Trace, UnreadReason};

use crate::Name;

/// Past this many hooks that are no longer configured, further ones go unnamed.
const MAX_FORMER_HOOKS: usize = 1000;
const PLUGIN_ROOT: &str = "${CLAUDE_PLUGIN_ROOT}";

/// Every hook of a log, by number.
pub struct Hooks {
    config: Arc<Config>,
    all: Vec<Known>,
    unconfigured: HashMap<(EventKind, Option<String>), usize>,
    scripts: Cache,
}

/// One hook of a log.
pub struct Known {
    /// Its event.
    pub event: EventKind,
    /// What is known of it.
    pub identity: Identity,
    /// Its command, URL, tool or prompt; empty if it has no name.
    pub command: String,
    trace: OnceCell<Trace>,
    /// Its latest output and the fault in it, since most hooks print the same thing each time.
    judged: (String, Option<Finding>),
}

/// What is known of a hook.
pub enum Identity {
    /// It is in today's configuration.
    Configured(Arc<Hook>),
    /// Only transcripts name it.
    Former,
    /// It stands for the notes that name no hook, and could be about several.
    Unnamed,
}

impl Known {
    fn new(event: EventKind, identity: Identity, command: String) -> Self {
        Self { event, identity, command, trace: OnceCell::new(), judged: Default::default() }
    }

    /// The hook, if it is in today's configuration.
    pub fn configured(&self) -> Option<&Arc<Hook>> {
        match &self.identity {
            Identity::Configured(hook) => Some(hook),
            _ => None,
        }
    }

    pub(crate) fn is_background(&self) -> bool {
        let handler = self.configured().map(|hook| &hook.handler);
        matches!(handler, Some(Handler::Command(command)) if command.background)
    }

    /// Whether a note would call this hook by this name. A note of a block spells out the plugin's
    /// folder, which changes with each version of the plugin.
    pub(crate) fn is_called(&self, name: &str) -> bool {
        let Some(hook) = self.configured() else { return false };
        if self.command == name || hook.status_message.as_deref() == Some(name) {
            return true;
        }
        let Some((before, after)) = self.command.split_once(PLUGIN_ROOT) else { return false };
        let places = self.command.matches(PLUGIN_ROOT).count();
        let fixed = self.command.len() - places * PLUGIN_ROOT.len();
        let length = name.len().saturating_sub(fixed) / places;
        let root = name.get(before.len()..before.len() + length).unwrap_or(after);
        length > 0 && self.command.replace(PLUGIN_ROOT, root) == name
    }

    /// Whether this name spells out the folder of its own plugin, and not only some plugin's.
    pub(crate) fn is_plugin_in(&self, name: &str) -> bool {
        let plugin = self.configured().and_then(|hook| hook.source.plugin());
        plugin.is_some_and(|plugin| {
            name.contains(&format!("{}/", plugin.root.display()))
                || name.contains(&format!("/{}/", plugin.name))
        })
    }
}

impl Hooks {
    pub(crate) fn new(config: Arc<Config>, configured: &[Arc<Hook>]) -> Self {
        let known = |hook: &Arc<Hook>| {
            let command = hook.handler.label().into_owned();
            Known::new(hook.event, Identity::Configured(Arc::clone(hook)), command)
        };
        let all = configured.iter().map(known).collect();
        Self { config, all, unconfigured: HashMap::new(), scripts: Cache::default() }
    }

    /// All of them. The configured ones come first, in their order.
    pub fn all(&self) -> &[Known] {
        &self.all
    }

    /// Today's configuration.
    pub fn config(&self) -> &Arc<Config> {
        &self.config
    }

    /// What a person would call a hook.
    pub fn label(&self, number: usize) -> String {
        let known = &self.all[number];
        match &known.identity {
            Identity::Configured(hook) => tenter_scripts::label(hook, &self.config, &self.scripts),
            Identity::Former => known.command.clone(),
            Identity::Unnamed => "an unnamed hook".to_owned(),
        }
    }

    pub(crate) fn name(&self, number: usize) -> Name {
        let hook = self.all[number].configured();
        Name {
            label: self.label(number),
            command: self.all[number].command.clone(),
            source: hook.map(|hook| hook.source.to_string()),
            file: hook.map(|hook| hook.location.file.display().to_string()),
            line: hook.map(|hook| hook.location.line),
        }
    }

    /// The configured hooks that this event can reach.
    pub(crate) fn on(&self, event: EventKind) -> impl Iterator<Item = usize> {
        let is_on = move |hook: &Arc<Hook>| match hook.source {
            Source::Agent(_) if hook.event == EventKind::Stop => event == EventKind::SubagentStop,
            _ => hook.event == event,
        };
        let configured = self.all.iter().map_while(Known::configured).zip(0..);
        configured.filter(move |(hook, _)| is_on(hook)).map(|(_, number)| number)
    }

    /// The number of a hook that is not configured. Without a name, it is the event's
    /// [`Identity::Unnamed`].
    pub(crate) fn unconfigured(&mut self, event: EventKind, name: Option<&str>) -> usize {
        let mut key = (event, name.map(str::to_owned));
        if self.unconfigured.len() >= MAX_FORMER_HOOKS && !self.unconfigured.contains_key(&key) {
            key.1 = None;
        }
        *self.unconfigured.entry(key).or_insert_with_key(|(_, name)| {
            let identity = if name.is_some() { Identity::Former } else { Identity::Unnamed };
            self.all.push(Known::new(event, identity, name.clone().unwrap_or_default()));
            self.all.len() - 1
        })
    }

    pub(crate) fn trace(&self, number: usize) -> &Trace {
        let known = &self.all[number];
        known.trace.get_or_init(|| match known.configured() {
            Some(hook) => tenter_scripts::read_hook(hook, &self.config, &self.scripts),
            None => Trace::default(),
        })
    }

    /// Whether a hook's code has one of these words, or may have, since some of it was not read.
    pub(crate) fn may_say(&self, number: usize, words: &[&str]) -> bool {
        let handler = self.all[number].configured().map(|hook| &hook.handler);
        let trace = self.trace(number);
        !matches!(handler, Some(Handler::Command(_)))
            || trace.unread.iter().any(|code| code.why != UnreadReason::Absent)
            || words.iter().any(|word| trace.mentions(word))
    }

    /// Whether a hook is there to refuse things, as far as reading it can tell.
    pub(crate) fn may_be_guard(&self, number: usize) -> bool {
        let trace = self.trace(number);
        trace.unread.iter().any(|code| code.why == UnreadReason::Absent)
            || trace.exits.iter().any(|exit| !matches!(exit.code, Some(0) | None))
            || self.may_say(number, &["deny", "block", "permissionDecision"])
            || trace.scripts.is_empty()
    }

    /// The fault, if any, for which Claude Code ignored this output although it noted a success.
    pub(crate) fn fault_in(&mut self, number: usize, stdout: &str) -> Option<&Finding> {
        if !stdout.contains('{') {
            return None;
        }
        if self.all[number].judged.0 != stdout {
            // Only the event matters here, so any hook can stand in for one that is gone.
            let mut hook = Hook::clone(self.all.first()?.configured()?);
            hook.event = self.all[number].event;
            let mut faults = hook.faults_in_output(stdout).into_iter();
            let fault = faults.find(|fault| fault.severity == Severity::Error);
            self.all[number].judged = (stdout.to_owned(), fault);
        }
        self.all[number].judged.1.as_ref()
    }
}
