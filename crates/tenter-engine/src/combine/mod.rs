//! Stage five: one outcome from all the hooks' answers. Pure, apart from what [`World`] does.

pub(crate) mod caps;
mod results;
mod tool_call;

use std::io;
use std::path::{Path, PathBuf};

pub(crate) use self::tool_call::{Vote, counted_decision, rewrite_so_far};
use crate::event::{Audience, Block};
use crate::interpret::{Objection, Reading};
use crate::{Event, EventKind, Finding, HookRun, Outcome, Severity, Status, js};

/// The little that combining needs from the file system.
pub(crate) trait World {
    /// Saves text that is too long for the model.
    fn save(&self, text: &str) -> io::Result<PathBuf>;
    /// The real path of a directory that exists.
    fn resolve_directory(&self, path: &Path) -> Option<PathBuf>;
    /// The directory in which hooks ran.
    fn cwd(&self) -> &Path;
}

/// A hook's place in the outcome, and what it said.
pub(crate) type Said = (usize, Reading);

struct Combiner<'a> {
    event: &'a Event,
    /// In order of finishing.
    said: &'a [Said],
    world: &'a dyn World,
    outcome: Outcome,
}

/// `said` is in order of finishing. The [`Vote`] is the hooks' side of a tool call's permission.
pub(crate) fn combine(
    event: &Event,
    hooks: Vec<HookRun>,
    said: &[Said],
    world: &dyn World,
) -> (Outcome, Vote) {
    let outcome = Outcome::new(event.kind(), hooks);
    let mut combiner = Combiner { event, said, world, outcome };
    combiner.halt();
    let vote = match event.kind() {
        EventKind::PreToolUse => combiner.vote_before_use(),
        EventKind::PermissionRequest => combiner.vote_on_request(),
        _ => {
            combiner.blocks();
            Vote::default()
        }
    };
    combiner.context(&vote);
    for (index, reading) in said {
        combiner.messages(*index, reading);
    }
    combiner.results();
    combiner.outcome.unsure =
        !combiner.outcome.blocked && said.iter().any(|(_, reading)| reading.unknown);
    (combiner.outcome, vote)
}

/// Whether what the managed hooks said keeps the others from running.
pub(crate) fn ends_event(event: EventKind, said: &[Said]) -> bool {
    let halts = |reading: &Reading| {
        reading.answer.proceed == Some(false)
            && event.spec().halts
            && event != EventKind::PreToolUse
    };
    said.iter().any(|(_, reading)| {
        reading.status == Status::Blocked || reading.block.is_some() || halts(reading)
    })
}

impl Combiner<'_> {
    fn is_prompt(&self) -> bool {
        matches!(self.event.kind(), EventKind::UserPromptSubmit | EventKind::UserPromptExpansion)
    }

    fn halt(&mut self) {
        let kind = self.event.kind();
        let honoured = kind.spec().halts
            && (kind != EventKind::TaskCompleted || self.event.text("teammate_name").is_some());
        // A prompt goes with the first hook to object, so an earlier block leaves nothing to end.
        let first_block = self.said.iter().position(|(_, reading)| reading.block.is_some());
        let counted = first_block
            .filter(|_| self.is_prompt())
            .map_or(self.said, |first| &self.said[..=first]);
        for (index, reading) in
            counted.iter().filter(|(_, reading)| reading.answer.proceed == Some(false))
        {
            let reason = reading.answer.stop_reason.as_deref();
            if !honoured {
                if kind != EventKind::PreCompact {
                    self.unheard(
                        *index,
                        format!("{kind} ignores `continue: false`"),
                        reason.unwrap_or_default(),
                    );
                }
                continue;
            }
            self.outcome.halt = true;
            self.outcome.blocked = self.is_prompt() || kind == EventKind::PreSkillShellCommand;
            self.outcome.extras.stop_reason = reason.map(str::to_owned);
            self.decided_by(*index, "ended the turn", reason);
            let reason = reason.unwrap_or("no reason was given");
            self.outcome.for_user.push(match self.is_prompt() {
                true => format!("Operation stopped by hook: {reason}"),
                false => format!("{} hook stopped continuation: {reason}", self.event.label()),
            });
        }
    }

    fn blocks(&mut self) {
        let kind = self.event.kind();
        let is_policy_change =
            kind == EventKind::ConfigChange && self.event.text("source") == Some("policy_settings");
        let outranked = self.outcome.halt && kind != EventKind::PreSkillShellCommand;
        let effect = kind.spec().block;
        for (index, reading) in self.said {
            let Some(block) = &reading.block else { continue };
            match effect {
                _ if outranked => {
                    if self.outcome.extras.stop_reason.as_ref() != Some(&block.reason) {
                        self.unheard(*index, "`continue: false` outranks a block", &block.reason);
                    }
                    continue;
                }
                // These two go by what became of the directory.
                _ if matches!(kind, EventKind::WorktreeCreate | EventKind::WorktreeRemove) => {
                    continue;
                }
                Block::Prevents(_) if !is_policy_change => self.outcome.blocked = true,
                Block::Halts(_) => self.outcome.halt = true,
                _ => {}
            }
            if self.outcome.blocked || matches!(effect, Block::Halts(_)) {
                self.decided_by(*index, "blocked it", Some(&block.reason));
            }
            if effect.audience() == Audience::Nobody {
                self.unheard(*index, format!("{kind} drops the reason for a block"), &block.reason);
            } else {
                let text = self.framed_block(*index, reading, block);
                self.tell(effect.audience(), text);
            }
        }
    }

    fn framed_block(&mut self, index: usize, reading: &Reading, block: &Objection) -> String {
        let (kind, label) = (self.event.kind(), self.event.label());
        let text = self.capped(index, "the reason", &block.text, caps::REASON);
        match kind {
            EventKind::PostToolUse | EventKind::PostToolUseFailure | EventKind::PostToolBatch => {
                let command = self.outcome.hooks[index].hook.handler.label();
                format!("{label} hook blocking error from command: \"{command}\": {text}")
            }
            _ if self.is_prompt() => {
                let suppress =
                    reading.answer.specific.as_ref().and_then(|own| own.suppress_original_prompt);
                let prompt = self.event.text("prompt").filter(|_| suppress != Some(true));
                let repeated = prompt
                    .map(|prompt| format!("\n\nOriginal prompt: {prompt}"))
                    .unwrap_or_default();
                format!("{kind} operation blocked by hook:\n{text}{repeated}")
            }
            _ if kind.spec().block == Block::Prevents(Audience::Model) => {
                format!("{kind} hook feedback:\n{text}")
            }
            _ => format!("{label} hook error: {text}"),
        }
    }

    fn context(&mut self, vote: &Vote) {
        let (kind, label) = (self.event.kind(), self.event.label());
        let dropped = match kind.spec().context {
            Audience::Nobody => Some(format!("{kind} drops `additionalContext`")),
            _ if vote.decision == Some(crate::Permission::Defer) => {
                Some("a deferred call drops its context".to_owned())
            }
            _ if self.outcome.blocked && self.is_prompt() => {
                Some("the prompt is dropped".to_owned())
            }
            _ => None,
        };
        let mut pieces = Vec::new();
        for (index, reading) in self.said {
            let Some(context) = reading.answer.context() else { continue };
            if let Some(why) = &dropped {
                self.unheard(*index, why, context);
                continue;
            }
            pieces.push(
                caps::defuse(&self.capped(*index, "`additionalContext`", context, caps::TEXT))
                    .into_owned(),
            );
            if kind.spec().resumes_work && !self.outcome.halt && !self.outcome.blocked {
                self.outcome.blocked = true;
                self.decided_by(
                    *index,
                    "added context, which keeps the agent working",
                    Some(context),
                );
            }
        }
        if pieces.len() > 1 && matches!(kind, EventKind::PreToolUse | EventKind::SessionStart) {
            pieces = vec![pieces.join("\n")];
        }
        self.outcome
            .for_model
            .extend(pieces.iter().map(|text| format!("{label} hook additional context: {text}")));
    }

    /// Plain stdout, `systemMessage`, stderr and the notice of a failure.
    fn messages(&mut self, index: usize, reading: &Reading) {
        let (kind, spec) = (self.event.kind(), self.event.kind().spec());
        let label = match self.event.text("source").filter(|_| kind == EventKind::SessionStart) {
            Some(source) => format!("{kind}:{source}"),
            None => self.event.label(),
        };
        let stdout_is_a_result = matches!(kind, EventKind::PreCompact | EventKind::WorktreeCreate);
        if let Some(text) =
            reading.text.as_deref().filter(|text| !text.is_empty() && !stdout_is_a_result)
        {
            if spec.text == Audience::Nobody {
                self.unheard(index, format!("{kind} ignores plain stdout"), text);
            } else if self.outcome.blocked {
                self.unheard(index, "the prompt is dropped", text);
            } else {
                let text = self.capped(index, "stdout", text, caps::TEXT);
                self.tell(spec.text, format!("{label} hook success: {}", caps::defuse(&text)));
            }
        }
        if let Some(message) =
            reading.answer.system_message.as_deref().filter(|text| !text.is_empty())
        {
            if spec.message != Audience::Nobody {
                let message = self.capped(index, "`systemMessage`", message, caps::TEXT);
                self.tell(spec.message, format!("{label} says: {message}"));
            } else if kind != EventKind::PreCompact {
                self.unheard(index, format!("{kind} drops `systemMessage`"), message);
            }
        }
        if let Some(sequence) = &reading.answer.terminal_sequence {
            match caps::is_harmless(sequence) {
                true => self.outcome.extras.terminal_sequences.push(sequence.clone()),
                false => self.unheard(
                    index,
                    "a `terminalSequence` may hold only titles, notifications and bells",
                    sequence,
                ),
            }
        }
        self.leftovers(index, reading, &label);
    }

    fn leftovers(&mut self, index: usize, reading: &Reading, label: &str) {
        let run = &self.outcome.hooks[index];
        let (stdout, stderr) = (js::trim(&run.stdout).to_owned(), js::trim(&run.stderr).to_owned());
        let is_failure = matches!(reading.status, Status::Failed | Status::TimedOut);
        if is_failure && reading.block.is_none() && self.event.kind().spec().reports_failures() {
            let first_line = stderr.lines().next().filter(|_| reading.fault.is_none());
            let notice = first_line.or(reading.problem.as_deref()).unwrap_or_default();
            self.outcome.for_user.push(format!("{label} hook error: {notice}"));
        } else if !stderr.is_empty()
            && reading.block.as_ref().is_none_or(|block| !block.text.contains(&stderr))
        {
            self.unheard(index, "stderr goes to the debug log", &stderr);
        }
        let stdout_was_read = reading.text.is_some() || reading.answer != Default::default();
        if run_failed_or_blocked(reading)
            && !stdout_was_read
            && stdout != "{}"
            && !stdout.is_empty()
        {
            self.unheard(
                index,
                if is_failure { "the hook failed" } else { "exit 2 ignores stdout" },
                &stdout,
            );
        }
    }

    fn tell(&mut self, audience: Audience, text: String) {
        if matches!(audience, Audience::User | Audience::Both) {
            self.outcome.for_user.push(text.clone());
        }
        if matches!(audience, Audience::Model | Audience::Both) {
            self.outcome.for_model.push(text);
        }
    }

    fn unheard(&mut self, hook: usize, why: impl Into<String>, text: &str) {
        self.outcome.for_nobody.push(crate::Unheard {
            hook,
            why: why.into(),
            text: text.to_owned(),
        });
    }

    fn decided_by(&mut self, index: usize, deed: &str, reason: Option<&str>) {
        self.outcome.because =
            Some(format!("the hook at {} {deed}", self.outcome.hooks[index].hook.location));
        self.outcome.reason = reason.filter(|reason| !reason.is_empty()).map(str::to_owned);
    }

    fn find(
        &mut self,
        index: usize,
        rule: &'static str,
        severity: Severity,
        message: String,
        fix: &str,
    ) {
        let location = self.outcome.hooks[index].hook.location.clone();
        self.outcome.findings.push(Finding::new(rule, severity, location, message).with_fix(fix));
    }

    /// `text`, or the path and preview that replace it when it is over `cap`.
    fn capped(&mut self, index: usize, what: &str, text: &str, cap: usize) -> String {
        let length = js::length(text);
        if length <= cap {
            return text.to_owned();
        }
        let message = format!(
            "{what} has {length} characters, over the cap of {cap}, so only part of it and a file's path are passed on"
        );
        self.find(
            index,
            "output-over-cap",
            Severity::Warning,
            message,
            "print less, or split it among several hooks",
        );
        let ends = if cap == caps::REASON { caps::both_ends(text) } else { String::new() };
        ends + &caps::spilled(text, self.world.save(text))
    }
}

/// Whether stdout, if it was no answer, went unread.
fn run_failed_or_blocked(reading: &Reading) -> bool {
    let by_exit =
        reading.block.as_ref().is_some_and(|block| block.cause == crate::interpret::Cause::ExitTwo);
    reading.status == Status::Failed || (by_exit && !reading.unknown)
}
