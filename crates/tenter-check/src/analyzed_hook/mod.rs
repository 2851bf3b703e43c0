//! [`AnalyzedHook`] is what a lint rule looks at. It joins three views of one hook:
//!
//! - its configuration as the engine loaded it, such as `hook.event` and `hook.matcher`;
//! - the JSON or YAML that defines it, so that a finding can point at a key or a value;
//! - its [`Trace`], which lists what its code can do: what it prints, how it exits, what it runs.
//!
//! This file has the methods that rules ask their questions with, and `build.rs` makes the values.

mod build;

use std::collections::HashMap;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tenter_engine::event::{Block, Subject};
use tenter_engine::tools::load::{Document, Member, Node};
use tenter_engine::tools::rules::BUILT_IN_TOOLS;
use tenter_engine::tools::{CommandHandler, Handler, Hook, MatcherForm, Source};
use tenter_engine::{EventKind, Finding};
use tenter_scripts::{Exit, Printed, Quoting, Route, Spot, Stream, Trace, Write};

pub(crate) use self::build::analyze_all;
use crate::answer::{refuses, without_unknown_parts};
use crate::json_edit::{items, member};
use crate::loaded_config::LoadedConfig;

/// One hook, with its source text and what its code can do. It dereferences to the engine's [`Hook`].
pub(crate) struct AnalyzedHook<'a> {
    pub(crate) definition: &'a Hook,
    /// The files and hooks that load together with this one.
    pub(crate) config: &'a LoadedConfig<'a>,
    /// The file that defines the hook.
    pub(crate) document: &'a Arc<Document>,
    /// The entry `"EVENT": [GROUP, ...]` that it is under.
    pub(crate) event_entry: &'a Member,
    /// Its group, `{"matcher": ..., "hooks": [HANDLER, ...]}`.
    pub(crate) group_node: &'a Node,
    /// Its handler, such as `{"type": "command", "command": ...}`.
    pub(crate) handler_node: &'a Node,
    /// What its code can do. This is empty unless it is a command hook.
    pub(crate) trace: Arc<Trace>,
    /// The other events whose hooks run this hook's script. Parts of the script may be meant for them.
    pub(crate) events_sharing_script: Vec<EventKind>,
    /// For each script and module of any hook, the events whose hooks run it.
    events_by_file: Arc<HashMap<PathBuf, Vec<EventKind>>>,
}

impl Deref for AnalyzedHook<'_> {
    type Target = Hook;

    fn deref(&self) -> &Hook {
        self.definition
    }
}

/// Places in the hook's definition, for a finding to point at.
impl AnalyzedHook<'_> {
    /// A value as it is written, with any quotes.
    pub(crate) fn spot(&self, node: &Node) -> Spot {
        Spot::new(self.document, &node.span)
    }

    /// The content of a string, without its quotes and with its escapes decoded.
    pub(crate) fn string_spot(&self, node: &Node) -> Spot {
        self.spot(node).unquoted(node.as_str().unwrap_or_default(), Quoting::Setting)
    }

    /// The value of one of the handler's fields, or the whole handler if it lacks the field.
    pub(crate) fn value_spot(&self, key: &str) -> Spot {
        match self.handler_node.get(key) {
            Some(value) => self.content_spot(value),
            None => self.spot(self.handler_node),
        }
    }

    /// The key of one of the handler's fields, or the whole handler if it lacks the field.
    pub(crate) fn key_spot(&self, key: &str) -> Spot {
        match member(self.handler_node, key) {
            Some(field) => Spot::new(self.document, &field.key_span),
            None => self.value_spot(key),
        }
    }

    /// The event's name.
    pub(crate) fn event_spot(&self) -> Spot {
        Spot::new(self.document, &self.event_entry.key_span)
    }

    /// The group's matcher, or the event's name if there is no matcher.
    pub(crate) fn matcher_spot(&self) -> Spot {
        match self.group_node.get("matcher") {
            Some(matcher) => self.content_spot(matcher),
            None => self.event_spot(),
        }
    }

    /// The handler's `args`.
    pub(crate) fn argument_spots(&self) -> impl Iterator<Item = Spot> {
        items(self.handler_node, "args").iter().map(|argument| self.string_spot(argument))
    }

    /// An empty string keeps its quotes, so that there is something to underline.
    fn content_spot(&self, node: &Node) -> Spot {
        if node.as_str().is_some_and(|text| !text.is_empty()) {
            self.string_spot(node)
        } else {
            self.spot(node)
        }
    }
}

/// How the hook is configured.
impl AnalyzedHook<'_> {
    /// The handler, if its `type` is `command`.
    pub(crate) fn command(&self) -> Option<&CommandHandler> {
        if let Handler::Command(command) = &self.handler { Some(command) } else { None }
    }

    /// Whether the handler has `args`, so that its program is started without a shell.
    pub(crate) fn is_exec_form(&self) -> bool {
        self.command().is_some_and(|command| command.args.is_some())
    }

    /// Whether the hook is `async`, so that Claude Code does not wait for it.
    pub(crate) fn is_background(&self) -> bool {
        self.command().is_some_and(|command| command.background)
    }

    /// The value of `CLAUDE_PLUGIN_ROOT`, if it is set for this hook. It is not an absolute path for
    /// a plugin's hooks file that is checked without its plugin.
    pub(crate) fn plugin_root(&self) -> Option<&Path> {
        tenter_scripts::plugin_root(self.definition)
    }

    /// Whether the event is about a tool call, as PreToolUse and PostToolUse are.
    pub(crate) fn is_on_tool_event(&self) -> bool {
        self.event.spec().subject == Subject::Tool
    }

    /// Whether a refusal from this hook would stop anything.
    pub(crate) fn can_block(&self) -> bool {
        !matches!(self.event.spec().block, Block::OnlyTells(_)) && !self.is_background()
    }

    /// What happens if the hook cannot run, as the end of a finding's message.
    pub(crate) fn effect_of_failure(&self) -> &'static str {
        self.effect_of_failure_with(false)
    }

    /// The same, for a failure that may end with status 2, which Claude Code takes for a refusal.
    pub(crate) fn effect_of_failure_with(&self, exits_two: bool) -> &'static str {
        let failure_refuses = exits_two || self.blocks_on_failure == Some(true);
        if self.can_block() && failure_refuses && !self.event.spec().resumes_work {
            "the hook blocks every time it fires"
        } else if self.can_block() && self.event.is_guard() {
            "the hook fails and the call goes ahead unchecked"
        } else {
            "the hook fails"
        }
    }

    /// Whether the matcher and the `if` let calls of this tool reach the hook.
    pub(crate) fn matches_tool(&self, tool: &str) -> bool {
        self.is_on_tool_event()
            && self.matcher.fits_tool(tool) == Ok(true)
            && self.condition.as_ref().is_none_or(|condition| condition.tool() == Some(tool))
    }

    /// The built-in tools whose calls reach the hook.
    pub(crate) fn matched_tools(&self) -> impl Iterator<Item = &'static str> {
        BUILT_IN_TOOLS.iter().copied().filter(|tool| self.matches_tool(tool))
    }

    /// Whether one event can fire both hooks, as far as their matchers and conditions show.
    pub(crate) fn can_fire_with(&self, other: &AnalyzedHook) -> bool {
        if self.event != other.event || self.off.is_some() || other.off.is_some() {
            return false;
        }
        // An agent's hooks fire only inside that agent.
        if let (Source::Agent(_), Source::Agent(_)) = (&self.source, &other.source)
            && self.source != other.source
        {
            return false;
        }
        if let (Some(own), Some(theirs)) = (&self.condition, &other.condition)
            && own.text() != theirs.text()
        {
            return false;
        }
        let matches_a_name_in = |hook: &Hook, naming: &Hook| {
            hook.matcher.form() == MatcherForm::Everything
                || naming.matcher.names().any(|name| hook.matcher.fits(name) == Ok(true))
        };
        self.event.spec().subject == Subject::None
            || self.matcher.text() == other.matcher.text()
            || matches_a_name_in(self, other)
            || matches_a_name_in(other, self)
            || self.matched_tools().any(|tool| other.matches_tool(tool))
    }

    /// Whether the two are different hooks that can run at the same time for one event.
    pub(crate) fn can_race_with(&self, other: &AnalyzedHook) -> bool {
        self.can_fire_with(other)
            && !self.does_the_same_as(other)
            && self.goes_first() == other.goes_first()
    }
}

/// What the hook's code does.
impl AnalyzedHook<'_> {
    /// The events whose hooks run this script or module.
    pub(crate) fn events_running(&self, file: &Path) -> &[EventKind] {
        self.events_by_file.get(file).map_or(&[], Vec::as_slice)
    }

    /// Whether the code that `route` leads to is certainly meant for this hook's event, and not for
    /// another event that runs the same script.
    pub(crate) fn is_for_this_event(&self, route: &Route) -> bool {
        // If the script tests the event's name, the trace has only the branch for this event.
        let reads_event_name =
            || self.trace.fields.iter().any(|read| read.name == "hook_event_name");
        self.events_sharing_script.is_empty() || route.is_certain() || reads_event_name()
    }

    /// The places where the code refuses: each `exit 2`, and each answer that denies or blocks.
    pub(crate) fn refusals(&self) -> impl Iterator<Item = (&Spot, &Route)> {
        let exits = self.trace.exits.iter().filter(|exit| exit.code == Some(2));
        let answers = self.trace.answers().filter(|(_, answer)| refuses(answer));
        exits
            .map(|exit| (&exit.spot, &exit.route))
            .chain(answers.map(|(write, _)| (&write.spot, &write.route)))
    }

    pub(crate) fn has_refusal(&self) -> bool {
        self.refusals().next().is_some()
    }

    /// Whether a run that ends at this exit has certainly refused, by its status or by its answer.
    pub(crate) fn refuses_at(&self, exit: &Exit) -> bool {
        let writes = exit.route.surely.iter().filter_map(|&index| self.trace.writes.get(index));
        exit.code == Some(2) || writes.filter_map(Write::answer).any(refuses)
    }

    /// Whether this is a guard: an enabled PreToolUse hook whose code can refuse a tool call.
    pub(crate) fn is_guard(&self) -> bool {
        self.event == EventKind::PreToolUse
            && self.off.is_none()
            && self.can_block()
            && self.has_refusal()
    }

    /// The writes to stdout whose content is known. There are none if the hook prints its answer in
    /// pieces, because no single piece can be judged.
    pub(crate) fn stdout_writes(&self) -> impl Iterator<Item = &Write> {
        let writes = self.trace.writes.iter().filter(|write| write.stream == Stream::Out);
        let prints_in_pieces = writes.clone().any(|write| write.printed == Printed::Opening);
        writes.filter(move |write| {
            !prints_in_pieces
                && !matches!(write.printed, Printed::Unknown | Printed::Blank | Printed::Event)
        })
    }

    /// What the engine would report if these writes were the hook's whole output. Values that are
    /// unknown until the hook runs are assumed to be valid.
    pub(crate) fn output_faults(&self, writes: &[&Write]) -> Vec<Finding> {
        let text = |write: &&Write| match write.answer() {
            Some(answer) => without_unknown_parts(answer, self.event),
            None => write.text.clone(),
        };
        let lines: Vec<_> = writes.iter().map(text).collect();
        self.faults_in_output(&lines.join("\n"))
    }
}
