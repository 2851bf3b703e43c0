//! The lint rule `message-misses-model`: words for the model go only to the user.

use tenter_engine::EventKind;
use tenter_engine::event::Audience;
use tenter_engine::tools::{RuleId, Severity};
use tenter_scripts::{HOLE, Stream, sounds_like_an_instruction};

use crate::analyzed_hook::AnalyzedHook;
use crate::answer::{decision, refuses};
use crate::rule::{Check, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::MessageMissesModel,
    severity: Severity::Warning,
    summary: "Words for the model go only to the user",
    explanation: "The user sees `systemMessage`; the model never does. The model hears `additionalContext`, and the
reason of a denial or a block. The rule reports a refusal whose only reason is a `systemMessage`,
and a `systemMessage` that gives an instruction in a hook that tells the model nothing. So it does an
instruction in `stopReason` or in the reason of an `allow` or an `ask`, and a complaint after a tool
call that ends in exit 1, which only the user sees.

Where the text is made as the hook runs, it is reported on a prompt or before a tool call, and is
advice on other events; `tenter run --contained` sees the text itself.",
    wrong: r#"{"systemMessage": "Run the tests before you commit."}"#,
    right: r#"{"hookSpecificOutput": {"hookEventName": "UserPromptSubmit", "additionalContext": "Run the tests before you commit."}}"#,
    is_grouped: true,
    check: Check::Hook(check),
};

fn check(hook: &AnalyzedHook, reporter: &mut Reporter) {
    let (event, spec) = (hook.event, hook.event.spec());
    if spec.text == Audience::User {
        let mut texts = hook.stdout_writes().filter(|write| write.answer().is_none());
        if let Some(write) = texts.find(|it| sounds_like_an_instruction(&it.text)) {
            reporter.add(
                &write.spot,
                format!("only the user sees stdout on {event}, so the model hears nothing of this"),
                "for the model, print it on SessionStart, which also fires after a compaction",
            );
        }
    }
    if hook.is_background() || spec.message != Audience::User {
        return;
    }
    let takes_context = spec.outputs.contains(&"additionalContext")
        && spec.context == Audience::Model
        && !spec.resumes_work;
    check_other_fields(hook, reporter);
    let tells_model = hook.trace.mentions("additionalContext");
    for (write, answer) in hook.trace.answers() {
        let (Some(text), specific) =
            (answer["systemMessage"].as_str(), &answer["hookSpecificOutput"])
        else {
            continue;
        };
        // An object with an unknown key may have the field that seems to be missing.
        let has_unknown_key = |object: &serde_json::Value| object.get(HOLE.to_string()).is_some();
        if write.route.is_fallback() || has_unknown_key(answer) || has_unknown_key(specific) {
            continue;
        }
        let spot = write.spot.narrowed_to("systemMessage");
        if refuses(answer) {
            let reasons = [
                &answer["reason"],
                &specific["permissionDecisionReason"],
                &specific["decision"]["message"],
                &specific["additionalContext"],
            ];
            let exits_two = hook.trace.exits.iter().any(|exit| exit.code == Some(2));
            if reasons.iter().all(|it| it.is_null())
                && !exits_two
                && hook.can_block()
                && spec.block.audience() == Audience::Model
            {
                let field = if specific["permissionDecision"].is_null() {
                    "reason"
                } else {
                    "permissionDecisionReason"
                };
                let message =
                    "only the user sees `systemMessage`, so the model is refused with no reason";
                reporter.add(&spot, message, format!("give the reason as `{field}` too"));
            }
            continue;
        }
        let decides = decision(answer).is_some_and(|it| it == "ask") || answer["continue"] == false;
        if !takes_context || tells_model || decides || !hook.is_for_this_event(&write.route) {
            continue;
        }
        let is_built_at_run_time = !text.contains(char::is_alphabetic);
        let severity = if sounds_like_an_instruction(text) {
            Severity::Warning
        } else if !is_built_at_run_time {
            continue;
        } else if matches!(event, EventKind::UserPromptSubmit | EventKind::PreToolUse) {
            Severity::Warning
        } else {
            Severity::Info
        };
        let message = "only the user sees `systemMessage`, so the model hears nothing of this";
        let help = format!(
            "for the model, put it in `hookSpecificOutput.additionalContext`, beside `\"hookEventName\": \"{event}\"`"
        );
        reporter.add(&spot, message, help).severity(severity);
    }
}

/// Reports instructions in the other places that only the user sees.
fn check_other_fields(hook: &AnalyzedHook, reporter: &mut Reporter) {
    let trace = &hook.trace;
    for (write, answer) in
        trace.answers().filter(|(_, answer)| matches!(decision(answer), Some("allow" | "ask")))
    {
        let specific = &answer["hookSpecificOutput"];
        let reason =
            specific["permissionDecisionReason"].as_str().unwrap_or_default().to_lowercase();
        let is_instruction = ["you must", "you should", "remember to", "instead"]
            .iter()
            .any(|it| reason.contains(it));
        if is_instruction && specific["additionalContext"].is_null() {
            let message =
                "the model hears this reason only with a denial, so it hears nothing of this";
            reporter.add(
                &write.spot.narrowed_to("permissionDecisionReason"),
                message,
                "for the model, use `additionalContext`",
            );
        }
    }
    let resumes_work = hook.event.spec().resumes_work;
    for (write, answer) in trace.answers() {
        let reason = answer["stopReason"].as_str().unwrap_or_default();
        if resumes_work && answer["continue"] == false && sounds_like_an_instruction(reason) {
            reporter.add(
                &write.spot.narrowed_to("stopReason"),
                "`continue: false` ends the turn and only the user sees this, so the model does not act on it",
                r#"to send the model back, answer `{"decision": "block", "reason": "..."}`"#,
            );
        }
    }
    if hook.event != EventKind::PostToolUse || hook.has_refusal() {
        return;
    }
    for exit in trace.exits.iter().filter(|exit| exit.code == Some(1) && !exit.route.is_fallback())
    {
        let asks_for_a_fix = trace.beside(exit).any(|write| {
            let text = write.text.to_lowercase();
            write.stream == Stream::Err
                && ["errors", "fix ", "issues", "please", "problems", "you must"]
                    .iter()
                    .any(|it| text.contains(it))
        });
        if asks_for_a_fix && hook.is_for_this_event(&exit.route) {
            reporter.add(
                &exit.spot,
                "after exit 1 only the user sees stderr, so the model hears nothing of this",
                "exit 2",
            );
        }
    }
}
