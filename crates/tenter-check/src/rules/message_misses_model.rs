use tenter_engine::EventKind;
use tenter_engine::event::Audience;
use tenter_engine::tools::Severity;
use tenter_scripts::{HOLE, Stream, sounds_like_an_instruction};

use crate::rule::{Check, Report, Rule};
use crate::site::{Site, decision, refuses};

pub(super) const RULE: Rule = Rule {
    id: "message-misses-model",
    severity: Severity::Warning,
    summary: "Words for the model go only to the person",
    explanation: "The person sees `systemMessage`; the model never does. The model hears `additionalContext`, and the
reason of a denial or a block. The rule reports a refusal whose only reason is a `systemMessage`,
and a `systemMessage` that gives an instruction in a hook that tells the model nothing. So it does an
instruction in `stopReason` or in the reason of an `allow` or an `ask`, and a complaint after a tool
call that ends in exit 1, which only the person sees.

Where the text is made as the hook runs, it is reported on a prompt or before a tool call, and is
advice on other events; `tenter run --contained` sees the text itself.",
    wrong: r#"{"systemMessage": "Run the tests before you commit."}"#,
    right: r#"{"hookSpecificOutput": {"hookEventName": "UserPromptSubmit", "additionalContext": "Run the tests before you commit."}}"#,
    is_grouped: true,
    check: Check::Hook(check),
};

fn check(site: &Site, report: &mut Report) {
    let (event, spec) = (site.hook.event, site.hook.event.spec());
    if spec.text == Audience::User {
        let mut texts = site.stdout().filter(|write| write.answer().is_none());
        if let Some(write) = texts.find(|it| sounds_like_an_instruction(&it.text)) {
            report.add(
                &write.spot,
                format!(
                    "only the person sees stdout on {event}, so the model hears nothing of this"
                ),
                "for the model, print it on SessionStart, which also fires after a compaction",
            );
        }
    }
    if site.is_background() || spec.message != Audience::User {
        return;
    }
    let takes_context = spec.outputs.contains(&"additionalContext")
        && spec.context == Audience::Model
        && !spec.resumes_work;
    other_ways(site, report);
    let tells_model = site.trace.mentions("additionalContext");
    for (write, answer) in site.trace.answers() {
        let (Some(text), specific) =
            (answer["systemMessage"].as_str(), &answer["hookSpecificOutput"])
        else {
            continue;
        };
        let is_open = |object: &serde_json::Value| object.get(HOLE.to_string()).is_some();
        if write.route.is_fallback() || is_open(answer) || is_open(specific) {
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
            let exits_two = site.trace.exits.iter().any(|exit| exit.code == Some(2));
            if reasons.iter().all(|it| it.is_null())
                && !exits_two
                && site.can_block()
                && spec.block.audience() == Audience::Model
            {
                let field = if specific["permissionDecision"].is_null() {
                    "reason"
                } else {
                    "permissionDecisionReason"
                };
                let message =
                    "only the person sees `systemMessage`, so the model is refused with no reason";
                report.add(&spot, message, format!("give the reason as `{field}` too"));
            }
            continue;
        }
        let decides = decision(answer).is_some_and(|it| it == "ask") || answer["continue"] == false;
        if !takes_context || tells_model || decides || !site.is_own(&write.route) {
            continue;
        }
        let is_made_up = !text.contains(char::is_alphabetic);
        let severity = if sounds_like_an_instruction(text) {
            Severity::Warning
        } else if !is_made_up {
            continue;
        } else if matches!(event, EventKind::UserPromptSubmit | EventKind::PreToolUse) {
            Severity::Warning
        } else {
            Severity::Info
        };
        let message = "only the person sees `systemMessage`, so the model hears nothing of this";
        let cure = format!(
            "for the model, put it in `hookSpecificOutput.additionalContext`, beside `\"hookEventName\": \"{event}\"`"
        );
        report.add(&spot, message, cure).severity(severity);
    }
}

fn other_ways(site: &Site, report: &mut Report) {
    let trace = &site.trace;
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
            report.add(
                &write.spot.narrowed_to("permissionDecisionReason"),
                message,
                "for the model, use `additionalContext`",
            );
        }
    }
    for (write, answer) in trace.answers().filter(|_| site.hook.event.spec().resumes_work) {
        let reason = answer["stopReason"].as_str().unwrap_or_default();
        if answer["continue"] == false && sounds_like_an_instruction(reason) {
            report.add(
                &write.spot.narrowed_to("stopReason"),
                "`continue: false` ends the turn and only the person sees this, so the model does not act on it",
                r#"to send the model back, answer `{"decision": "block", "reason": "..."}`"#,
            );
        }
    }
    if site.hook.event != EventKind::PostToolUse || site.refusals().next().is_some() {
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
        if asks_for_a_fix && site.is_own(&exit.route) {
            report.add(
                &exit.spot,
                "after exit 1 only the person sees stderr, so the model hears nothing of this",
                "exit 2",
            );
        }
    }
}
