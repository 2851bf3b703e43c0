//! The lint rule `invented-env-var`: a hook reads the event from a variable that is never set.

use tenter_engine::tools::{RuleId, Severity};
use tenter_scripts::Read;

use crate::analyzed_hook::AnalyzedHook;
use crate::rule::{Check, MAX_PLACES, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::InventedEnvVar,
    severity: Severity::Error,
    summary: "A hook reads the event from a variable that is never set",
    explanation: "The event comes as JSON on stdin, and in no other way. There is no `$1`,
`CLAUDE_TOOL_INPUT`,
`CLAUDE_FILE_PATHS` or `$TOOL_NAME`, and nothing fills in `${tool.params.x}` or `{{file_path}}`.
`CLAUDE_ENV_FILE` is set on four events only.

The rule knows such a name by its words. It passes over a variable that the code, the settings'
`env` or your environment sets, and one that falls back on the real thing. With a default, or in a hook that
reads the event too, it is a warning, or advice if the variable is only a fallback.",
    wrong: r#"prettier --write "$CLAUDE_FILE_PATH""#,
    right: r#"prettier --write "$(jq -r .tool_input.file_path)""#,
    is_grouped: true,
    check: Check::Hook(check),
};

/// A variable with one of these words in its name seems to hold a part of the event.
#[rustfmt::skip]
const EVENT_WORDS: &[&str] = &[
    "TOOL", "FILE", "FILES", "FILEPATH", "PROMPT", "STDIN", "EVENT", "COMMAND", "SESSION",
    "TRANSCRIPT", "ARGUMENTS", "NOTIFICATION",
];
/// These suggest the same, but only in a name that starts with `CLAUDE_` or `HOOK_`.
#[rustfmt::skip]
const PREFIXED_EVENT_WORDS: &[&str] = &[
    "INPUT", "OUTPUT", "MESSAGE", "RESPONSE", "RESULT", "CWD", "PROJECT", "WORKING", "WORKSPACE",
    "PLUGIN", "MODEL", "AGENT", "SUBAGENT", "STOP", "SKILL",
];
/// The other words that such a name may have. Any further word marks it as the user's own.
#[rustfmt::skip]
const NEUTRAL_WORDS: &[&str] = &[
    "PATH", "PATHS", "NAME", "ID", "JSON", "DATA", "ARGS", "ARG", "USER", "TYPE", "TEXT", "CONTENT",
    "ROOT", "DIR", "DIRECTORY", "HOOK", "USE", "BASH", "EDITED", "CHANGED", "MODIFIED", "PARAMS",
    "PARAMETERS", "CALL", "EXIT", "CODE", "ACTIVE", "REASON", "TITLE", "LAST", "PAYLOAD",
];
const SET_BY_CLAUDE_CODE: [&str; 4] =
    ["CLAUDE_PROJECT_DIR", "CLAUDE_CODE_SESSION_ID", "CLAUDE_PLUGIN_ROOT", "CLAUDE_PLUGIN_DATA"];

fn check(hook: &AnalyzedHook, reporter: &mut Reporter) {
    let (trace, event) = (&hook.trace, hook.event);
    let mut seen = Vec::new();
    let may_be_invented = |read: &&Read| {
        read.name == "CLAUDE_ENV_FILE" || names_the_event(&read.name, trace.is_partial)
    };
    for read in trace.variables.iter().filter(may_be_invented).take(MAX_PLACES) {
        let name = &read.name;
        let is_env_file = name == "CLAUDE_ENV_FILE"
            && !event.spec().env_file
            && hook.events_sharing_script.is_empty();
        if !is_env_file && !names_the_event(name, trace.is_partial) {
            continue;
        }
        // In `${INVENTED:-$REAL}` the real variable or field supplies the value.
        let has_real_fallback = trace.fields.iter().any(|field| field.choice == read.choice)
            || trace.variables.iter().any(|other| {
                other.choice == read.choice && SET_BY_CLAUDE_CODE.contains(&&*other.name)
            });
        if has_real_fallback
            || trace.assigned.contains(name)
            || trace.probed.contains(name)
            || hook.config.has_variable(name)
            || seen.contains(&name)
        {
            continue;
        }
        seen.push(name);
        let real = field_for(name);
        let has_the_field =
            trace.fields.iter().any(|field| real.strip_prefix('.') == Some(&field.name));
        let follows_a_variable =
            trace.variables.iter().any(|it| it.choice == read.choice && !it.is_second_choice);
        // The model is not in most events, and people do set a variable for it.
        let severity = if has_the_field
            || (read.is_second_choice && !follows_a_variable)
            || name == "CLAUDE_MODEL"
        {
            Severity::Info
        } else if is_env_file
            || (trace.fields.is_empty()
                && trace.scripts.len() <= 1
                && !read.spot.text().contains(":-"))
        {
            Severity::Error
        } else {
            Severity::Warning
        };
        if is_env_file {
            let message = format!("`{name}` is not set on {event}, so nothing is saved");
            let help = "use it on SessionStart, Setup, CwdChanged or FileChanged";
            reporter.add(&read.spot, message, help).severity(severity);
        } else {
            let message =
                format!("Claude Code never sets `{name}`, so the hook gets nothing from it");
            reporter.add(&read.spot, message, help(name)).severity(severity);
        }
    }
    template(hook, reporter);
    if let Some(spot) = trace.absent_arguments.first()
        && trace.fields.is_empty()
        && hook.events_sharing_script.is_empty()
    {
        reporter.add(
            spot,
            "Claude Code passes no arguments, and the command gives none, so this is empty",
            help(""),
        );
    }
}

/// Whether a variable's name suggests a part of the event, though Claude Code does not set it.
///
/// Pass `may_be_set_elsewhere` if some of the hook's code was not read. Then only names that start
/// with `CLAUDE_` or `TOOL_` count.
pub(super) fn names_the_event(name: &str, may_be_set_elsewhere: bool) -> bool {
    let upper = name.to_uppercase();
    let looks_official = upper.starts_with("CLAUDE_") || upper.starts_with("TOOL_");
    if SET_BY_CLAUDE_CODE.contains(&name) || (may_be_set_elsewhere && !looks_official) {
        return false;
    }
    if upper.starts_with("CLAUDE_TOOL_") || upper.starts_with("TOOL_INPUT") {
        return true;
    }
    let after_prefix = upper.strip_prefix("CLAUDE_").or(upper.strip_prefix("HOOK_"));
    let suggests_event = |word: &str| {
        EVENT_WORDS.contains(&word)
            || (after_prefix.is_some() && PREFIXED_EVENT_WORDS.contains(&word))
    };
    let is_listed = |word: &str| {
        [EVENT_WORDS, PREFIXED_EVENT_WORDS, NEUTRAL_WORDS].iter().any(|list| list.contains(&word))
    };
    let mut words = after_prefix.unwrap_or(&upper).split('_');
    words.clone().any(suggests_event) && words.all(is_listed)
}

/// The part of the event that a variable of this name stands for, as a path for `jq`.
fn field_for(name: &str) -> &'static str {
    let fields = [
        ("EVENT_NAME", ".hook_event_name"),
        ("PROJECT", ""),
        ("WORK", ""),
        ("TRANSCRIPT", ".transcript_path"),
        ("FILE", ".tool_input.file_path"),
        ("COMMAND", ".tool_input.command"),
        ("TOOL_NAME", ".tool_name"),
        ("PROMPT", ".prompt"),
        ("SESSION", ".session_id"),
        ("TOOL_INPUT", ".tool_input"),
        ("TOOL", ".tool_response"),
        ("NOTIFICATION", ".message"),
    ];
    fields
        .iter()
        .find(|(word, _)| name.to_uppercase().contains(word))
        .map_or(".", |(_, field)| field)
}

fn help(name: &str) -> String {
    let has = |word: &str| name.to_uppercase().contains(word);
    match field_for(name) {
        ".session_id" => "use `CLAUDE_CODE_SESSION_ID`, or the event's `session_id`".to_owned(),
        "" => "use `CLAUDE_PROJECT_DIR`".to_owned(),
        _ if has("PLUGIN") || has("SKILL") => "use `CLAUDE_PLUGIN_ROOT`".to_owned(),
        field => format!("read the event from stdin, as in `$(jq -r {field})`"),
    }
}

/// Reports a placeholder in another tool's syntax, such as `{{file}}`, which nothing fills in.
fn template(hook: &AnalyzedHook, reporter: &mut Reporter) {
    const STARTS: [&str; 9] = [
        "${tool.",
        "${tool_input.",
        "${tool_response.",
        "${notification.",
        "${event.",
        "{{tool",
        "{{file",
        "{{ tool",
        "{{ file",
    ];
    let command = hook.value_spot("command");
    let text = command.text();
    if hook.command().is_none() || text.contains('`') {
        return;
    }
    let Some(start) = STARTS.iter().filter_map(|start| text.find(start)).min() else { return };
    let end = text[start..].find('}').map_or(text.len(), |length| start + length + 1);
    let end = end + usize::from(text[end..].starts_with('}'));
    reporter.add(
        &command.at(start..end),
        "Claude Code fills in no such placeholder, so the hook gets none of the event from it",
        help(&text[start..end]),
    );
}
