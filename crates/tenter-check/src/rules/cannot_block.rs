use tenter_engine::EventKind;
use tenter_engine::event::{Audience, Block};
use tenter_engine::tools::{Severity, sounds_like_a_refusal};
use tenter_scripts::{Spot, Test};

use crate::rule::{Check, Report, Rule};
use crate::site::Site;

pub(super) const RULE: Rule = Rule {
    id: "cannot-block",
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

fn check(site: &Site, report: &mut Report) {
    let (event, Some(command)) = (site.hook.event, site.command()) else { return };
    let says_it_blocks = |spot: &Spot| {
        let exit = site.trace.exits.iter().find(|exit| exit.spot.span == spot.span);
        exit.is_some_and(|exit| {
            site.trace.beside(exit).any(|write| sounds_like_a_refusal(&write.text))
        })
    };
    let mut refusals = site
        .refusals()
        .filter(|(_, route)| !route.is_fallback() && (command.background || site.is_own(route)));
    let found = match event.spec().block {
        _ if command.rewake => None,
        _ if command.background => refusals.next().map(|(spot, _)| {
            (
                spot,
                "an `async` hook is not waited for, so this blocks nothing".to_owned(),
                "remove `async`",
            )
        }),
        _ if event == EventKind::PermissionRequest => {
            let exits = site.trace.exits.iter().filter(|exit| {
                exit.code == Some(2)
                    && !site.trace.before(exit).any(|write| write.answer().is_some())
            });
            let answers = site.trace.answers().filter(|(_, answer)| answer["decision"] == "block");
            let first = exits
                .map(|exit| &exit.spot)
                .chain(answers.map(|(write, _)| &write.spot))
                .next()
                .filter(|_| site.shared_with.is_empty());
            first.map(|spot| (spot, "PermissionRequest ignores exit 2 and `decision: \"block\"`, so the person is still asked".to_owned(), "answer with `hookSpecificOutput.decision.behavior: \"deny\"`"))
        }
        Block::OnlyTells(Audience::Model) => refusals
            .find(|(spot, route)| route.test == Test::Input && says_it_blocks(spot))
            .map(|(spot, _)| {
                (
                    spot,
                    format!("on {event} the tool has already run, so this stops nothing"),
                    "move the check to PreToolUse",
                )
            }),
        Block::OnlyTells(_) => refusals.next().map(|(spot, _)| {
            (
                spot,
                format!("{event} cannot be blocked, so this stops nothing"),
                "move the check to an event that can be, such as UserPromptSubmit or PreToolUse",
            )
        }),
        _ => None,
    };
    if let Some((spot, message, cure)) = found {
        report.add(spot, message, cure);
    }
    let halt = site
        .trace
        .answers()
        .find(|(write, answer)| answer["continue"] == false && site.is_own(&write.route));
    if let Some((write, _)) = halt.filter(|_| !event.spec().halts) {
        report.add(
            &write.spot,
            format!("{event} ignores `continue: false`, so the turn goes on"),
            "move it to an event that can end the turn",
        );
    }
}
