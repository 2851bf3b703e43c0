//! Stage seven: putting the decision into words, framed and capped as Claude Code does it. Nothing
//! here changes a verdict.
//!
//! Each text that a hook produced goes to the model, to the person, or to nobody with the reason
//! why. The texts for the model and the person follow Claude Code's to the letter, and the recorded
//! cases check them; `because` and the findings are Tenter's own.

mod blocks;
pub(crate) mod caps;
mod messages;
mod results;
mod tool_call;

use std::io;
use std::path::PathBuf;

use crate::combine::{Answers, Conclusion, DecidedBy, Decision, LateBlock};
use crate::event::Audience;
use crate::interpret::Reading;
use crate::permission::CallRuling;
use crate::{
    Event, Extras, Finding, HookRun, Object, Outcome, RuleId, Severity, Unheard, Verdict, js,
};

/// Saves text that is too long for the model.
pub(crate) type Save<'a> = &'a dyn Fn(&str) -> io::Result<PathBuf>;

/// All of an outcome but its verdict and its hooks.
#[derive(Default)]
pub(crate) struct OutcomeText {
    because: Option<String>,
    reason: Option<String>,
    updated_input: Option<Object>,
    updated_output: Option<serde_json::Value>,
    for_model: Vec<String>,
    for_user: Vec<String>,
    for_nobody: Vec<Unheard>,
    extras: Extras,
    findings: Vec<Finding>,
}

/// Builds the text of one outcome. Its methods are spread over this module's files, by subject.
struct Writer<'a> {
    answers: Answers<'a>,
    save: Save<'a>,
    text: OutcomeText,
}

pub(crate) fn outcome_text(
    answers: Answers,
    decision: &Decision,
    call: Option<CallRuling>,
    conclusion: Conclusion,
    save: Save,
) -> OutcomeText {
    let mut writer = Writer { answers, save, text: OutcomeText::default() };
    writer.halts(decision);
    writer.blocks(decision);
    writer.votes(&decision.vote);
    writer.context(decision);
    for (index, reading) in answers.finished {
        writer.messages(*index, reading, decision);
    }
    writer.results(decision);
    // Each of the next three steps may replace `because`, so the last that applies explains the
    // verdict.
    if let Some(decided_by) = decision.decided_by {
        writer.explain_decision(decided_by, decision);
    }
    if let Some(call) = call {
        writer.ruling(call, &decision.vote, conclusion);
    }
    if let Some(hook) = decision.unknown
        && !conclusion.blocked
    {
        let location = &answers.runs[hook].hook.location;
        writer.text.because = Some(format!("the answer of the hook at {location} is unknown"));
        writer.text.reason = None;
    }
    writer.text
}

/// What the model hears from a background hook that has ended.
pub(crate) fn late_text(
    event: &Event,
    run: &HookRun,
    reading: &Reading,
    block: LateBlock,
    save: Save,
) -> Vec<String> {
    let answers = Answers { event, runs: std::slice::from_ref(run), finished: &[] };
    let mut writer = Writer { answers, save, text: OutcomeText::default() };
    let label = event.label();
    let stderr = js::trim(&run.stderr);
    let mention = (block == LateBlock::IsMentioned).then(|| {
        format!(
            "{label} hook ran in the background and exited with code 2, so it didn't block anything. Its stderr: {stderr}"
        )
    });
    let texts =
        [reading.answer.system_message.as_deref(), reading.answer.context(), mention.as_deref()];
    for text in texts.into_iter().flatten().filter(|text| !text.is_empty()) {
        let text = writer.fit_for_model(0, "its text", text);
        writer.tell_context(&text);
    }
    if let (LateBlock::WakesModel, Some(reason)) = (block, &reading.block) {
        let text = caps::escape_reminder_tags(&reason.text);
        writer.tell(
            Audience::Model,
            format!("Stop hook blocking error from command \"{label}\": {text}"),
        );
    }
    writer.text.for_model
}

impl OutcomeText {
    pub(crate) fn into_outcome(
        self,
        event: &Event,
        conclusion: Conclusion,
        hooks: Vec<HookRun>,
    ) -> Outcome {
        Outcome {
            event: event.kind(),
            verdict: conclusion.verdict,
            blocked: conclusion.blocked,
            halt: conclusion.halt,
            permission: conclusion.permission,
            unsure: conclusion.verdict == Verdict::Unsure,
            because: self.because,
            reason: self.reason,
            updated_input: self.updated_input,
            updated_output: self.updated_output,
            for_model: self.for_model,
            for_user: self.for_user,
            for_nobody: self.for_nobody,
            extras: self.extras,
            hooks,
            findings: self.findings,
        }
    }
}

impl Writer<'_> {
    /// Says what decided, and with what reason.
    fn explain_decision(&mut self, decided_by: DecidedBy, decision: &Decision) {
        let answers = self.answers;
        let (hook, action, reason) = match decided_by {
            DecidedBy::Vote(hook) => {
                let (action, reason) = tool_call::describe_vote(answers.of(hook), &decision.vote);
                (hook, action, reason)
            }
            DecidedBy::Halt(hook) => {
                let reason = answers.of(hook).and_then(|it| it.answer.stop_reason.clone());
                (hook, "ended the turn", reason)
            }
            DecidedBy::Block(hook) => {
                let block = answers.of(hook).and_then(|it| it.block.as_ref());
                (hook, "blocked it", block.map(|block| block.reason.clone()))
            }
            DecidedBy::Context(hook) => {
                let context = answers.of(hook).and_then(|it| it.answer.context());
                (hook, "added context, which keeps the agent working", context.map(str::to_owned))
            }
            DecidedBy::Reply { hook, accepts: true } => (hook, "answered it", None),
            DecidedBy::Reply { hook, accepts: false } => (hook, "refused it", None),
            DecidedBy::NoWorktree(hook) => {
                (hook, "made no worktree", results::worktree_failures(answers, decision).pop())
            }
            DecidedBy::WorktreeRemains(hook) => {
                (hook, "failed, and the directory remains", answers.runs[hook].problem.clone())
            }
            DecidedBy::ContinuationCap(count) => {
                let because = format!(
                    "hooks have sent the agent back {count} times in a row, so this block is ignored"
                );
                self.text.for_model.clear();
                self.text.for_user.push(format!("{}: {because}", answers.event.kind()));
                self.text.because = Some(because);
                return;
            }
        };
        let location = &answers.runs[hook].hook.location;
        self.text.because = Some(format!("the hook at {location} {action}"));
        self.text.reason = reason.filter(|reason| !reason.is_empty());
    }

    fn tell(&mut self, audience: Audience, text: String) {
        if matches!(audience, Audience::User | Audience::Both) {
            self.text.for_user.push(text.clone());
        }
        if matches!(audience, Audience::Model | Audience::Both) {
            self.text.for_model.push(text);
        }
    }

    fn tell_context(&mut self, text: &str) {
        let label = self.answers.event.label();
        self.tell(Audience::Model, format!("{label} hook additional context: {text}"));
    }

    fn unheard(&mut self, hook: usize, why: impl Into<String>, text: &str) {
        self.text.for_nobody.push(Unheard { hook, why: why.into(), text: text.to_owned() });
    }

    fn report(
        &mut self,
        hook: usize,
        rule: RuleId,
        severity: Severity,
        message: String,
        fix: &str,
    ) {
        let location = self.answers.runs[hook].hook.location.clone();
        self.text.findings.push(Finding::new(rule, severity, location, message).with_fix(fix));
    }

    /// Caps and escapes a text for the model. `what` names it in a finding.
    fn fit_for_model(&mut self, hook: usize, what: &str, text: &str) -> String {
        caps::escape_reminder_tags(&self.capped(hook, what, text, caps::TEXT)).into_owned()
    }

    /// `text`, or the path and preview that replace it when it is over `cap`.
    fn capped(&mut self, hook: usize, what: &str, text: &str, cap: usize) -> String {
        let length = js::length(text);
        if length <= cap {
            return text.to_owned();
        }
        let message = format!(
            "{what} has {length} characters, over the cap of {cap}, so only part of it and a file's path are passed on"
        );
        self.report(hook, RuleId::OutputOverCap, Severity::Warning, message, PRINT_LESS);
        let ends = if cap == caps::REASON { caps::both_ends(text) } else { String::new() };
        ends + &caps::spilled(text, (self.save)(text))
    }
}

const PRINT_LESS: &str = "print less, or split it among several hooks";
