//! The words for a tool call's permission: whose reason is heard, and what went wrong in the vote.

use super::Writer;
use crate::answer::RequestDecision;
use crate::combine::{Conclusion, Vote, counted_decision, may_grant};
use crate::event::Voting;
use crate::interpret::Reading;
use crate::permission::{Basis, CallRuling};
use crate::{Object, Permission, RuleId, Severity, Source, Status, js};

const KEEP_THE_REST: &str = "start from a copy of `tool_input`, and change only what must change";

/// What the deciding hook did, and the reason that it gave.
pub(super) fn describe_vote(
    decider: Option<&Reading>,
    vote: &Vote,
) -> (&'static str, Option<String>) {
    let Some(reading) = decider else { return ("decided it", None) };
    if let Some(RequestDecision::Deny { message, .. }) = reading.request_decision() {
        return ("denied it", message.clone());
    }
    let given = given_reason(reading).map(str::to_owned);
    match (vote.decision, &reading.block) {
        (Some(Permission::Allow), _) => ("allowed it", given),
        (_, Some(block)) if reading.status == Status::Blocked => {
            ("denied it", Some(block.reason.clone()))
        }
        (_, Some(block)) => ("failed, which blocks", Some(block.reason.clone())),
        (Some(Permission::Ask), None) => ("asked for a person's approval", given),
        _ => ("deferred it", given),
    }
}

fn given_reason(reading: &Reading) -> Option<&str> {
    let specific = reading.answer.specific.as_ref();
    let own = specific.and_then(|own| own.permission_decision_reason.as_deref());
    own.or(reading.answer.reason.as_deref()).filter(|reason| !reason.is_empty())
}

impl Writer<'_> {
    pub(super) fn votes(&mut self, vote: &Vote) {
        let voting = self.answers.event.kind().spec().voting;
        for (index, reading) in self.answers.finished {
            match voting {
                Voting::None => return,
                Voting::Strictest => self.reason_when_strictest_wins(*index, reading, vote),
                Voting::First => self.reason_when_first_wins(*index, reading, vote),
            }
            self.note_ignored_grant(*index, reading);
        }
        self.note_rewrite_race(vote);
    }

    /// Passes on one hook's reason where the strictest decision wins.
    fn reason_when_strictest_wins(&mut self, index: usize, reading: &Reading, vote: &Vote) {
        let is_decider = vote.decider == Some(index);
        match (&reading.block, given_reason(reading)) {
            (Some(block), _) if is_decider => self.tell_block(index, reading, block),
            (Some(block), _) => {
                self.unheard(index, "only the last denial to finish is passed on", &block.reason);
            }
            (None, Some(reason)) if is_decider && vote.decision == Some(Permission::Ask) => {
                let origin = match &self.answers.runs[index].hook.source {
                    plugin @ Source::Plugin(_) => plugin.to_string(),
                    Source::Skill(_) => "skill".to_owned(),
                    _ => "settings".to_owned(),
                };
                self.text.for_user.push(format!("{reason} [{origin}]"));
            }
            (None, Some(reason)) => {
                let why = "only the reason for the winning `deny` or `ask` is passed on";
                self.unheard(index, why, reason);
            }
            (None, None) => {}
        }
    }

    /// Passes on one hook's reason where the first decision wins.
    fn reason_when_first_wins(&mut self, index: usize, reading: &Reading, vote: &Vote) {
        let kind = self.answers.event.kind();
        match (counted_decision(&self.answers.runs[index]), vote.decision) {
            (None, _) => {
                if let Some(block) = &reading.block {
                    self.unheard(index, format!("{kind} ignores a block"), &block.reason);
                }
            }
            (Some(own), Some(first)) if own != first => {
                let message = format!(
                    "this hook's `{own}` came after another's `{first}`, and the first to arrive wins"
                );
                let fix = "decide in one hook, or deny on PreToolUse";
                self.report(index, RuleId::PermissionRace, Severity::Warning, message, fix);
            }
            (Some(Permission::Deny), _) if vote.decider == Some(index) => {
                let given = match (reading.request_decision(), &reading.block) {
                    (Some(RequestDecision::Deny { message, .. }), _) => message.clone(),
                    (_, block) => block.as_ref().map(|block| block.text.clone()),
                };
                let usual = || format!("Permission denied by {kind} hook");
                self.text.for_model.push(given.filter(|it| !it.is_empty()).unwrap_or_else(usual));
            }
            _ => {}
        }
    }

    fn note_ignored_grant(&mut self, index: usize, reading: &Reading) {
        let run = &self.answers.runs[index];
        let grants = run.decision == Some(Permission::Allow) || reading.rewrite().is_some();
        if grants && !may_grant(run) {
            let message = "a hook that matches Bash cannot allow or rewrite a Monitor command, so that is ignored";
            let fix = "match `Bash|Monitor`, and name Monitor in any `if`";
            self.report(index, RuleId::MonitorNotCovered, Severity::Info, message.to_owned(), fix);
        }
    }

    fn note_rewrite_race(&mut self, vote: &Vote) {
        let Some((winner, input)) = &vote.rewrite else { return };
        let runs = self.answers.runs;
        let loser = self.answers.finished.iter().find_map(|(index, reading)| {
            let (run, own) = (&runs[*index], reading.rewrite()?);
            let raced = may_grant(run) && run.hook.goes_first() == runs[*winner].hook.goes_first();
            (raced && own != input).then_some((*index, own))
        });
        let Some((loser, lost)) = loser else { return };
        let show = |input: &Object| {
            js::head(&serde_json::to_string(input).unwrap_or_default(), 200).to_owned()
        };
        let message = format!(
            "two hooks rewrote the input and timing chose between them: {} from {} won over this one's {}",
            show(input),
            runs[*winner].hook.location,
            show(lost),
        );
        self.report(
            loser,
            RuleId::RewriteRace,
            Severity::Warning,
            message,
            "do both rewrites in one hook",
        );
    }

    /// What the rules and the mode made of the vote.
    pub(super) fn ruling(&mut self, call: CallRuling, vote: &Vote, conclusion: Conclusion) {
        match call.basis {
            Basis::Hooks => {}
            Basis::Rules { because, for_model } => {
                (self.text.because, self.text.reason) = (Some(because), None);
                self.text.for_model.extend(for_model);
            }
            Basis::RejectedRewrite { hook, fault } => self.rejected_rewrite(hook, fault),
        }
        if let (Some(input), Some((hook, _))) = (&call.input, &vote.rewrite) {
            self.note_dropped_fields(*hook, input);
        }
        if conclusion.permission == Some(Permission::Allow) {
            self.text.extras.updated_permissions.clone_from(&vote.updates);
        }
        self.text.updated_input = call.input;
    }

    fn rejected_rewrite(&mut self, hook: usize, fault: String) {
        let event = self.answers.event;
        let (kind, tool) = (event.kind(), event.text("tool_name").unwrap_or_default());
        let location = &self.answers.runs[hook].hook.location;
        self.text.because =
            Some(format!("the hook at {location} rewrote the input into one that {tool} rejects"));
        self.text.for_model.push(format!(
            "{kind} hook for {tool} returned updatedInput that failed schema validation: {fault}"
        ));
        let message = format!(
            "`updatedInput` replaces the whole input, and {tool} rejects this one ({fault}), so the call is denied"
        );
        self.report(hook, RuleId::PartialUpdatedInput, Severity::Error, message, KEEP_THE_REST);
        self.text.reason = Some(fault);
    }

    fn note_dropped_fields(&mut self, hook: usize, rewrite: &Object) {
        let Some((_, original)) = self.answers.event.tool_outline() else { return };
        let names = original.keys().map(String::as_str);
        let lost: Vec<_> = names.filter(|name| !rewrite.contains_key(*name)).collect();
        if !lost.is_empty() {
            let message = format!(
                "`updatedInput` replaces the whole input, so the call loses `{}`",
                lost.join("`, `")
            );
            self.report(
                hook,
                RuleId::PartialUpdatedInput,
                Severity::Warning,
                message,
                KEEP_THE_REST,
            );
        }
    }
}
