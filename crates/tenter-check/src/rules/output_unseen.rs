use tenter_engine::EventKind;
use tenter_engine::event::Audience;
use tenter_engine::tools::Severity;
use tenter_scripts::{Printed, Stream, sounds_like_an_instruction};

use crate::Safety;
use crate::rule::{Check, Report, Rule};
use crate::site::Site;

pub(super) const RULE: Rule = Rule {
    id: "output-unseen",
    severity: Severity::Warning,
    summary: "A hook says something that nobody receives",
    explanation: "Plain stdout reaches the model only on SessionStart, UserPromptSubmit and a few other events.
Elsewhere it goes to the debug log, as does the stderr of any hook that exits 0. Some events
drop `systemMessage` or `additionalContext` too.

A hook's streams are sockets, which Linux cannot open by name, so what is sent to `/dev/stderr`
or `/dev/stdout` is lost there. A hook has no terminal, so `/dev/tty` does not open.

`--unsafe-fixes` turns `>/dev/stderr` into `>&2`.",
    wrong: "echo 'Update the changelog.'    on PostToolUse",
    right: r#"echo '{"hookSpecificOutput": {"hookEventName": "PostToolUse", "additionalContext": "Update the changelog."}}'"#,
    is_grouped: true,
    check: Check::Hook(check),
};

const ADDRESSED: [&str; 6] = ["warn", "remind", "remember", "consider", "please", "⚠"];

fn check(site: &Site, report: &mut Report) {
    plain_text(site, report);
    dropped_fields(site, report);
    if let Some(spot) = site.trace.terminals.first() {
        report.add(
            spot,
            "a hook has no terminal, so `/dev/tty` does not open and nobody is reached",
            "answer with `systemMessage`, or with `terminalSequence` for a bell or a title",
        );
    }
    for (stream, spot) in
        site.trace.devices.iter().filter_map(|(stream, spot)| Some(((*stream)?, spot)))
    {
        let right = if stream == Stream::Err { ">&2" } else { ">&1" };
        let before = spot.source_text(0..spot.span.start).trim_end();
        let start = before.trim_end_matches('>');
        let edit = (start.len() < before.len() && start.ends_with(' '))
            .then(|| spot.at(start.len()..spot.span.end).replace(right));
        let message =
            "a hook's output is a socket, which Linux cannot open by name, so this text is lost";
        report
            .add(spot, message, format!("write to the open stream, as with `{right}`"))
            .repair(Safety::Unsafe, [edit.flatten()]);
    }
}

fn plain_text(site: &Site, report: &mut Report) {
    let (event, trace) = (site.hook.event, &site.trace);
    let spec = event.spec();
    let cure = match (
        spec.outputs.contains(&"additionalContext") && spec.context == Audience::Model,
        spec.message,
    ) {
        _ if spec.text == Audience::Model => "for the model, print it to stdout".to_owned(),
        (true, _) if !spec.resumes_work => format!(
            "for the model, print `{{\"hookSpecificOutput\": {{\"hookEventName\": \"{event}\", \"additionalContext\": \"...\"}}}}`"
        ),
        (_, Audience::User) => "for the person, print `{\"systemMessage\": \"...\"}`".to_owned(),
        _ => "write it to a file if it is worth keeping".to_owned(),
    };
    // Text beside an answer or a failing exit is the matter of other rules.
    let ends_quietly = |at: usize| {
        let mut exits = trace.exits.iter().filter(|exit| exit.route.maybe.contains(&at)).peekable();
        exits.peek().is_some()
            && exits.all(|exit| {
                exit.code.is_none_or(|code| code == 0)
                    && trace.before(exit).all(|it| it.answer().is_none())
            })
    };
    let is_whole = !trace.writes.iter().any(|write| write.printed == Printed::Opening);
    let mut texts = trace.writes.iter().enumerate().filter(|(_, write)| {
        write.printed == Printed::Text && is_whole && site.is_own(&write.route)
    });
    let unseen = texts.find(|(at, write)| {
        let is_lost = match write.stream {
            Stream::Out => {
                write.text.contains(char::is_alphabetic)
                    && site.faults_in(&[write]).iter().any(|fault| fault.rule == RULE.id)
            }
            Stream::Err => {
                let text = write.text.to_lowercase();
                let mut words = text.split([' ', '\n', '[', '(', '*']);
                let is_addressed =
                    words.any(|word| ADDRESSED.iter().any(|it| word.starts_with(it)));
                !write.route.is_fallback() && (is_addressed || sounds_like_an_instruction(&text))
            }
        };
        is_lost && !site.command().is_some_and(|command| command.rewake) && ends_quietly(*at)
    });
    match unseen.map(|(_, write)| (write.stream, &write.spot)) {
        Some((Stream::Out, spot)) => {
            _ = report.add(
                spot,
                format!("plain stdout on {event} goes only to the debug log, so nobody sees this"),
                cure,
            )
        }
        Some((Stream::Err, spot)) => {
            _ = report.add(
                spot,
                "the stderr of a hook that exits 0 goes only to the debug log, so nobody sees this",
                cure,
            )
        }
        None => {}
    }
}

fn dropped_fields(site: &Site, report: &mut Report) {
    let (event, spec) = (site.hook.event, site.hook.event.spec());
    // On events within a subagent or a task, where the message goes has not been measured.
    let is_measured = spec.handlers.len() < 4
        && event != EventKind::SubagentStart
        && spec.text == Audience::Nobody;
    for (write, answer) in
        site.trace.answers().filter(|(write, _)| site.is_own(&write.route) && !site.is_background())
    {
        let message = answer
            .get("systemMessage")
            .filter(|_| is_measured && spec.message == Audience::Nobody)
            .map(|_| "systemMessage");
        let context = answer["hookSpecificOutput"]
            .get("additionalContext")
            .filter(|_| spec.context == Audience::Nobody)
            .map(|_| "additionalContext");
        if let Some(field) = message.or(context) {
            report.add(
                &write.spot.narrowed_to(field),
                format!("{event} drops `{field}`, so nobody sees this"),
                "say it from another event, or write it to a file",
            );
        }
    }
}
