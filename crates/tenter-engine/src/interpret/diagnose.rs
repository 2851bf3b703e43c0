//! Findings about one hook's run, such as an answer that is ignored or a script that is missing.
//!
//! These explain a [`Reading`] to the hook's author, and never change the verdict.

use serde_json::Value;

use super::stdout::{Fault, embedded_answer, has_too_many_values};
use super::{BlockCause, Exit, Failure, Reading, Reply, SharedCause, says_file_is_missing};
use crate::Severity::{Error, Warning};
use crate::answer::{Answer, SPECIFIC, Specific};
use crate::event::{Audience, Block, Product, Voting};
use crate::{Event, Finding, Hook, RuleId, Severity, Status, js};

/// Collects the findings about one run.
struct Diagnoser<'a> {
    hook: &'a Hook,
    reading: &'a Reading,
    findings: Vec<Finding>,
}

pub(crate) fn diagnose(
    hook: &Hook,
    event: &Event,
    reply: &Reply,
    reading: &Reading,
) -> Vec<Finding> {
    let mut diagnoser = Diagnoser { hook, reading, findings: Vec::new() };
    match reply {
        Reply::Exited(exit) if !exit.overflowed => {
            diagnoser.output(&exit.stdout);
            diagnoser.exit(exit);
        }
        Reply::Document(text) | Reply::ToolText(text) => diagnoser.output(text),
        Reply::Failed(Failure::Shared(SharedCause::Mistake(rule), message)) => {
            let message = format!("{message}; {}", diagnoser.consequence());
            diagnoser.findings.push(Finding::new(*rule, Error, hook.location.clone(), message));
        }
        Reply::TimedOut(limit) if hook.event.spec().shares_budget => diagnoser.report(
            RuleId::SessionEndBudget,
            Warning,
            format!("{} stopped this hook after {limit:?}, before it had finished", hook.event),
            "give it a `timeout` in a settings file (at most 60 s), or detach the slow work",
        ),
        _ => {}
    }
    diagnoser.block(event);
    diagnoser.findings
}

impl Hook {
    /// The faults that a run would reveal if the hook printed `stdout` and exited 0.
    pub fn faults_in_output(&self, stdout: &str) -> Vec<Finding> {
        let reading = super::printed(self, stdout);
        let mut diagnoser = Diagnoser { hook: self, reading: &reading, findings: Vec::new() };
        diagnoser.output(stdout);
        diagnoser.findings
    }
}

impl Diagnoser<'_> {
    fn report(&mut self, rule: RuleId, severity: Severity, message: String, fix: &str) {
        self.findings
            .push(Finding::new(rule, severity, self.hook.location.clone(), message).with_fix(fix));
    }

    fn can_block(&self) -> bool {
        !matches!(self.hook.event.spec().block, Block::OnlyTells(_))
    }

    fn consequence(&self) -> &'static str {
        match (self.can_block(), &self.reading.block) {
            (true, Some(_)) => "it blocks every time it fires",
            (true, None) => "it blocks nothing",
            (false, _) => "it does nothing",
        }
    }

    fn output(&mut self, stdout: &str) {
        let event = self.hook.event;
        if let Some(fault) = &self.reading.fault {
            let (rule, fix) = match fault {
                Fault::SeveralDocuments { .. } => {
                    (RuleId::OutputNotOneObject, "print one object, and send the rest to stderr")
                }
                Fault::NotJson(_) => (
                    RuleId::OutputShape,
                    "build the answer with a JSON encoder, such as `jq -n` or `json.dumps`",
                ),
                Fault::Shape(_) | Fault::WrongEvent { .. } => {
                    (RuleId::OutputShape, "correct that field; leave out any that has no value")
                }
            };
            return self.report(rule, Error, self.reading.problem.clone().unwrap_or_default(), fix);
        }
        if has_too_many_values(stdout) {
            return;
        }
        match js::parse(js::trim(stdout)) {
            Ok(Value::Object(_)) if event.spec().product == Product::Instructions => {}
            Ok(answer @ Value::Object(_)) => self.misplaced_fields(&answer),
            _ if embedded_answer(stdout).is_some() => self.report(
                RuleId::OutputNotOneObject,
                Error,
                "other text stands beside the JSON on stdout, so all of it is plain text and the answer is ignored".into(),
                "print the object alone, and send the rest to stderr",
            ),
            _ if self.reading.text.as_ref().is_some_and(|text| !text.is_empty())
                && event.spec().text == Audience::Nobody
                && !event.spec().product.is_read_from_stdout() =>
            {
                let has_context = event.spec().outputs.contains(&"additionalContext");
                let fix = if has_context && event.spec().context == Audience::Model {
                    "for the model, print it as `hookSpecificOutput.additionalContext`; for a person, as `systemMessage`"
                } else {
                    "write it to a file if it is worth keeping"
                };
                self.report(RuleId::OutputUnseen, Warning, format!("nobody sees plain stdout on {event}"), fix);
            }
            _ => {}
        }
    }

    /// Reports the first field that is at the wrong level of the answer. Claude Code takes it for
    /// an unknown key, and ignores it.
    fn misplaced_fields(&mut self, answer: &Value) {
        let event = self.hook.event;
        let is_common = |name: &str| Answer::FIELDS.iter().any(|field| field.name == name);
        let is_own = |name: &str| event.spec().outputs.contains(&name);
        for name in Specific::FIELDS.iter().skip(1).chain(Answer::FIELDS).map(|field| field.name) {
            if answer.get(name).is_some()
                && is_own(name)
                && !is_common(name)
                && answer[SPECIFIC].get(name).is_none()
            {
                let fix =
                    format!("move it into `{SPECIFIC}`, beside `\"hookEventName\": \"{event}\"`");
                return self.report(
                    RuleId::OutputShape,
                    Error,
                    format!("`{name}` is ignored at the top level of an answer"),
                    &fix,
                );
            }
            if answer[SPECIFIC].get(name).is_some() && !is_own(name) && answer.get(name).is_none() {
                let fix = if is_common(name) {
                    "move it to the top level".to_owned()
                } else {
                    format!("{event} takes `{}`", event.spec().outputs.join("`, `"))
                };
                return self.report(
                    RuleId::OutputShape,
                    Error,
                    format!("`{SPECIFIC}.{name}` is ignored on {event}"),
                    &fix,
                );
            }
        }
    }

    fn exit(&mut self, exit: &Exit) {
        let first_line = js::head(js::trim(&exit.stderr).lines().next().unwrap_or_default(), 200);
        let consequence = self.consequence();
        if let Some((rule, fix)) = why_it_never_ran(exit.code, first_line) {
            self.report(
                rule,
                Error,
                format!("the hook cannot run ({first_line}); {consequence}"),
                fix,
            );
        } else if exit.code == Some(1)
            && self.can_block()
            && self.reading.block.is_none()
            && sounds_like_a_refusal(
                &[&exit.stderr, &exit.stdout].map(|text| js::head(text, 2000)).join(" "),
            )
        {
            let message =
                "the hook refused with exit 1, which is a failure and blocks nothing".to_owned();
            self.report(
                RuleId::Exit1AsBlock,
                Warning,
                message,
                "exit 2; add `\"onFailure\": \"block\"` to stop crashes too",
            );
        }
        let is_exit_two =
            self.reading.block.as_ref().is_some_and(|block| block.cause == BlockCause::ExitTwo);
        if is_exit_two
            && js::trim(&exit.stderr).is_empty()
            && self.hook.event.spec().block.audience() != Audience::Nobody
        {
            let message = "exit 2 takes its reason from stderr, which is empty: it reads \"No stderr output\"".to_owned();
            self.report(RuleId::ReasonOnStdout, Warning, message, "print the reason to stderr");
        }
        if exit.held_open {
            let waited =
                "a process that the hook left behind holds its output open, which delays the event";
            let message = self.reading.problem.clone().unwrap_or_else(|| waited.to_owned());
            self.report(
                RuleId::BackgroundHoldsPipe,
                Warning,
                message,
                "start it with `>/dev/null 2>&1 &`",
            );
        }
    }

    fn block(&mut self, input: &Event) {
        let event = self.hook.event;
        if self.reading.status != Status::Blocked || self.reading.block.is_none() {
            return;
        }
        if event.spec().voting == Voting::First {
            if self.reading.decision(event).is_none() {
                let message = format!(
                    "{event} ignores exit 2 and `decision: \"block\"`; the person is still asked"
                );
                self.report(
                    RuleId::CannotBlock,
                    Warning,
                    message,
                    "answer with `hookSpecificOutput.decision.behavior: \"deny\"`",
                );
            }
        } else if matches!(event.spec().block, Block::OnlyTells(Audience::Nobody | Audience::User))
        {
            self.report(
                RuleId::CannotBlock,
                Warning,
                format!("{event} cannot be blocked"),
                "move the check to an event that can",
            );
        } else if input.is_set("stop_hook_active") {
            let message = "it blocks although `stop_hook_active` is true, so it can send the agent back until the cap ends the loop";
            self.report(
                RuleId::StopLoop,
                Warning,
                message.into(),
                "exit 0 when `stop_hook_active` is true",
            );
        }
    }
}

/// The rule and the fix, if an exit status and the first line of stderr show that the hook's own
/// code never ran. A shell exits 126 for a file that it cannot run and 127 for one that it cannot
/// find; an interpreter may exit 2 for a missing script.
fn why_it_never_ran(code: Option<i32>, first_line: &str) -> Option<(RuleId, &'static str)> {
    const SCRIPT_MISSING: (RuleId, &str) = (
        RuleId::ScriptMissing,
        "correct the path; start it with \"$CLAUDE_PROJECT_DIR\", in quotes",
    );
    // A shell's message has the form `sh: 1: NAME: not found`.
    let names_a_path = || first_line.rsplit(": ").nth(1).is_some_and(|name| name.contains('/'));
    match code? {
        126 => Some((
            RuleId::ScriptNotRunnable,
            "make the script executable, and check its first line",
        )),
        127 if names_a_path() => Some(SCRIPT_MISSING),
        127 => Some((RuleId::ProgramNotFound, "install the program, or give its full path")),
        2 if says_file_is_missing(first_line) && first_line.to_lowercase().contains("open") => {
            Some(SCRIPT_MISSING)
        }
        _ => None,
    }
}

/// Guesses from a hook's output whether it meant to block. A crash also exits 1, but is not a
/// misuse of the exit status, so a stack trace does not count.
pub fn sounds_like_a_refusal(said: &str) -> bool {
    const WORDS: [&str; 10] = [
        "block",
        "deny",
        "refus",
        "forbid",
        "not allowed",
        "not permitted",
        "protected",
        "reject",
        "prohibit",
        "dangerous",
    ];
    let said = said.to_lowercase();
    let crashed = said.contains("traceback (most")
        || said.contains("\n    at ")
        || said.contains("connection refused");
    !crashed && WORDS.iter().any(|word| said.contains(word))
}
