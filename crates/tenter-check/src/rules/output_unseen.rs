//! The lint rule `output-unseen`: a hook says something that nobody receives.

use tenter_engine::EventKind;
use tenter_engine::event::Audience;
use tenter_engine::tools::{RuleId, Severity};
use tenter_scripts::{Printed, Stream, sounds_like_an_instruction};

use crate::Safety;
use crate::analyzed_hook::AnalyzedHook;
use crate::rule::{Check, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::OutputUnseen,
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

/// A message with a word that starts like this is meant for a reader, and is not a log line.
const ADDRESSED: [&str; 6] = ["warn", "remind", "remember", "consider", "please", "⚠"];

fn check(hook: &AnalyzedHook, reporter: &mut Reporter) {
    plain_text(hook, reporter);
    dropped_fields(hook, reporter);
    if let Some(spot) = hook.trace.terminals.first() {
        reporter.add(
            spot,
            "a hook has no terminal, so `/dev/tty` does not open and nobody is reached",
            "answer with `systemMessage`, or with `terminalSequence` for a bell or a title",
        );
    }
    for (stream, spot) in
        hook.trace.devices.iter().filter_map(|(stream, spot)| Some(((*stream)?, spot)))
    {
        let right = if stream == Stream::Err { ">&2" } else { ">&1" };
        let before = spot.source_text(0..spot.span.start).trim_end();
        let start = before.trim_end_matches('>');
        let is_plain_redirection = start.len() < before.len() && start.ends_with(' ');
        let edit = if is_plain_redirection {
            spot.at(start.len()..spot.span.end).replace(right)
        } else {
            None
        };
        let message =
            "a hook's output is a socket, which Linux cannot open by name, so this text is lost";
        reporter
            .add(spot, message, format!("write to the open stream, as with `{right}`"))
            .repair(Safety::Unsafe, [edit]);
    }
}

fn plain_text(hook: &AnalyzedHook, reporter: &mut Reporter) {
    let (event, trace) = (hook.event, &hook.trace);
    // Other rules report text that comes with an answer or with a failing exit.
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
        write.printed == Printed::Text && is_whole && hook.is_for_this_event(&write.route)
    });
    let unseen = texts.find(|(at, write)| {
        let is_lost = match write.stream {
            Stream::Out => {
                write.text.contains(char::is_alphabetic)
                    && hook.output_faults(&[write]).iter().any(|fault| fault.rule == RULE.id)
            }
            Stream::Err => {
                let text = write.text.to_lowercase();
                let mut words = text.split([' ', '\n', '[', '(', '*']);
                let is_addressed =
                    words.any(|word| ADDRESSED.iter().any(|it| word.starts_with(it)));
                !write.route.is_fallback() && (is_addressed || sounds_like_an_instruction(&text))
            }
        };
        is_lost && !hook.command().is_some_and(|command| command.rewake) && ends_quietly(*at)
    });
    let Some((_, write)) = unseen else { return };
    let message = match write.stream {
        Stream::Out => {
            format!("plain stdout on {event} goes only to the debug log, so nobody sees this")
        }
        Stream::Err => {
            "the stderr of a hook that exits 0 goes only to the debug log, so nobody sees this"
                .to_owned()
        }
    };
    reporter.add(&write.spot, message, how_to_be_seen(event));
}

fn how_to_be_seen(event: EventKind) -> String {
    let spec = event.spec();
    let takes_context =
        spec.outputs.contains(&"additionalContext") && spec.context == Audience::Model;
    if spec.text == Audience::Model {
        "for the model, print it to stdout".to_owned()
    } else if takes_context && !spec.resumes_work {
        format!(
            "for the model, print `{{\"hookSpecificOutput\": {{\"hookEventName\": \"{event}\", \"additionalContext\": \"...\"}}}}`"
        )
    } else if spec.message == Audience::User {
        "for the user, print `{\"systemMessage\": \"...\"}`".to_owned()
    } else {
        "write it to a file if it is worth keeping".to_owned()
    }
}

fn dropped_fields(hook: &AnalyzedHook, reporter: &mut Reporter) {
    let (event, spec) = (hook.event, hook.event.spec());
    // On events within a subagent or a task, where the message goes has not been measured.
    let is_measured = spec.handlers.len() < 4
        && event != EventKind::SubagentStart
        && spec.text == Audience::Nobody;
    let drops_message = is_measured && spec.message == Audience::Nobody;
    let drops_context = spec.context == Audience::Nobody;
    for (write, answer) in hook.trace.answers() {
        let field = if drops_message && answer.get("systemMessage").is_some() {
            "systemMessage"
        } else if drops_context && answer["hookSpecificOutput"].get("additionalContext").is_some() {
            "additionalContext"
        } else {
            continue;
        };
        if !hook.is_background() && hook.is_for_this_event(&write.route) {
            reporter.add(
                &write.spot.narrowed_to(field),
                format!("{event} drops `{field}`, so nobody sees this"),
                "say it from another event, or write it to a file",
            );
        }
    }
}
