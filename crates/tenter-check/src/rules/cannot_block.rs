//! The lint rule `cannot-block`: a hook refuses where a refusal does nothing.

use tenter_engine::EventKind;
use tenter_engine::event::{Audience, Block};
use tenter_engine::tools::{RuleId, Severity, sounds_like_a_refusal};
use tenter_scripts::{Spot, Test};

use crate::analyzed_hook::AnalyzedHook;
use crate::rule::{Check, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::CannotBlock,
    severity: Severity::Warning,
    summary: "A hook refuses where a refusal does nothing",
    explanation: "A background hook has no say in the event. SessionStart, Notification and other events that only
announce something cannot be blocked. PermissionRequest ignores exit 2. On PostToolUse the tool
has already run: exit 2 there is a fine way to tell the model something, and is reported only
when its words say that the call was stopped.",
    wrong: r#"{"type": "command", "command": "./guard.sh", "async": true}"#,
    right: r#"{"type": "command", "command": "./guard.sh"}"#,
    is_grouped: false,
    check: Check::Hook(check),
};

fn check(hook: &AnalyzedHook, reporter: &mut Reporter) {
    let Some(command) = hook.command() else { return };
    if command.rewake {
        // With `asyncRewake`, exit 2 is the way to wake the model, and is not meant to block.
    } else if command.background {
        check_background(hook, reporter);
    } else if hook.event == EventKind::PermissionRequest {
        check_permission_request(hook, reporter);
    } else if let Block::OnlyTells(audience) = hook.event.spec().block {
        check_unblockable_event(hook, audience, reporter);
    }
    check_continue_false(hook, reporter);
}

fn check_background(hook: &AnalyzedHook, reporter: &mut Reporter) {
    if let Some((spot, _)) = hook.refusals().find(|(_, route)| !route.is_fallback()) {
        reporter.add(
            spot,
            "an `async` hook is not waited for, so this blocks nothing",
            "remove `async`",
        );
    }
}

fn check_permission_request(hook: &AnalyzedHook, reporter: &mut Reporter) {
    if !hook.events_sharing_script.is_empty() {
        return;
    }
    let trace = &hook.trace;
    let exits = trace.exits.iter().filter(|exit| {
        exit.code == Some(2) && !trace.before(exit).any(|write| write.answer().is_some())
    });
    let answers = trace.answers().filter(|(_, answer)| answer["decision"] == "block");
    let mut spots = exits.map(|exit| &exit.spot).chain(answers.map(|(write, _)| &write.spot));
    if let Some(spot) = spots.next() {
        let message = "PermissionRequest ignores exit 2 and `decision: \"block\"`, so the user is still asked";
        reporter.add(spot, message, "answer with `hookSpecificOutput.decision.behavior: \"deny\"`");
    }
}

fn check_unblockable_event(hook: &AnalyzedHook, audience: Audience, reporter: &mut Reporter) {
    let event = hook.event;
    let mut refusals =
        hook.refusals().filter(|(_, route)| !route.is_fallback() && hook.is_for_this_event(route));
    if audience == Audience::Model {
        // Here exit 2 is also the right way to give the model feedback, so only a message that
        // claims to block is reported.
        let claim =
            refusals.find(|(spot, route)| route.test == Test::Input && claims_to_block(hook, spot));
        if let Some((spot, _)) = claim {
            let message = format!("on {event} the tool has already run, so this stops nothing");
            reporter.add(spot, message, "move the check to PreToolUse");
        }
    } else if let Some((spot, _)) = refusals.next() {
        let help = "move the check to an event that can be, such as UserPromptSubmit or PreToolUse";
        reporter.add(spot, format!("{event} cannot be blocked, so this stops nothing"), help);
    }
}

fn claims_to_block(hook: &AnalyzedHook, refusal: &Spot) -> bool {
    let exit = hook.trace.exits.iter().find(|exit| exit.spot.span == refusal.span);
    exit.is_some_and(|exit| hook.trace.beside(exit).any(|write| sounds_like_a_refusal(&write.text)))
}

fn check_continue_false(hook: &AnalyzedHook, reporter: &mut Reporter) {
    let event = hook.event;
    if event.spec().halts {
        return;
    }
    let halt = hook.trace.answers().find(|(write, answer)| {
        answer["continue"] == false && hook.is_for_this_event(&write.route)
    });
    if let Some((write, _)) = halt {
        let message = format!("{event} ignores `continue: false`, so the turn goes on");
        reporter.add(&write.spot, message, "move it to an event that can end the turn");
    }
}
