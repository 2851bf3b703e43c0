use tenter_engine::tools::Severity;
use tenter_scripts::Read;

use crate::rule::{Check, MOST_PLACES, Report, Rule};
use crate::site::Site;

pub(super) const RULE: Rule = Rule {
    id: "invented-env-var",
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

/// Words that make a name one for a part of the event, and words that can stand beside those.
const TELLING: &str =
    "TOOL FILE FILES FILEPATH PROMPT STDIN EVENT COMMAND SESSION TRANSCRIPT ARGUMENTS NOTIFICATION";
const TELLING_WITH_PREFIX: &str = "INPUT OUTPUT MESSAGE RESPONSE RESULT CWD PROJECT WORKING WORKSPACE PLUGIN MODEL AGENT SUBAGENT STOP SKILL";
const BESIDE: &str = "PATH PATHS NAME ID JSON DATA ARGS ARG USER TYPE TEXT CONTENT ROOT DIR DIRECTORY HOOK USE BASH EDITED CHANGED MODIFIED PARAMS PARAMETERS CALL EXIT CODE ACTIVE REASON TITLE LAST PAYLOAD";
const SET_BY_THE_CLIENT: [&str; 4] =
    ["CLAUDE_PROJECT_DIR", "CLAUDE_CODE_SESSION_ID", "CLAUDE_PLUGIN_ROOT", "CLAUDE_PLUGIN_DATA"];

fn check(site: &Site, report: &mut Report) {
    let (trace, event) = (&site.trace, site.hook.event);
    let mut seen = Vec::new();
    let may_be_invented = |read: &&Read| {
        read.name == "CLAUDE_ENV_FILE" || names_the_event(&read.name, trace.is_partial)
    };
    for read in trace.variables.iter().filter(may_be_invented).take(MOST_PLACES) {
        let name = &read.name;
        let is_env_file =
            name == "CLAUDE_ENV_FILE" && !event.spec().env_file && site.shared_with.is_empty();
        if !is_env_file && !names_the_event(name, trace.is_partial) {
            continue;
        }
        let is_backed = trace.fields.iter().any(|field| field.choice == read.choice)
            || trace.variables.iter().any(|other| {
                other.choice == read.choice && SET_BY_THE_CLIENT.contains(&&*other.name)
            });
        if is_backed
            || trace.assigned.contains(name)
            || trace.probed.contains(name)
            || site.unit.has_variable(name)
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
        let diagnostic = match is_env_file {
            true => report.add(
                &read.spot,
                format!("`{name}` is not set on {event}, so nothing is saved"),
                "use it on SessionStart, Setup, CwdChanged or FileChanged",
            ),
            false => report.add(
                &read.spot,
                format!("the client never sets `{name}`, so the hook gets nothing from it"),
                cure(name),
            ),
        };
        diagnostic.severity(severity);
    }
    template(site, report);
    if let Some(spot) = trace
        .absent_arguments
        .first()
        .filter(|_| trace.fields.is_empty() && site.shared_with.is_empty())
    {
        report.add(
            spot,
            "the client passes no arguments, and the command gives none, so this is empty",
            cure(""),
        );
    }
}

/// Code that was not read may set a name that lacks the client's prefix.
pub(super) fn names_the_event(name: &str, may_be_set_elsewhere: bool) -> bool {
    let upper = name.to_uppercase();
    let rest = upper.strip_prefix("CLAUDE_").or(upper.strip_prefix("HOOK_"));
    let is_among = |list: &str, word: &str| list.split(' ').any(|own| own == word);
    let is_telling = |word: &str| {
        is_among(TELLING, word) || (rest.is_some() && is_among(TELLING_WITH_PREFIX, word))
    };
    let mut words = rest.unwrap_or(&upper).split('_');
    !SET_BY_THE_CLIENT.contains(&name)
        && (upper.starts_with("CLAUDE_") || upper.starts_with("TOOL_") || !may_be_set_elsewhere)
        && (upper.starts_with("CLAUDE_TOOL_")
            || upper.starts_with("TOOL_INPUT")
            || (words.clone().any(is_telling)
                && words.all(|word| {
                    is_telling(word)
                        || is_among(BESIDE, word)
                        || is_among(TELLING_WITH_PREFIX, word)
                })))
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

fn cure(name: &str) -> String {
    let has = |word: &str| name.to_uppercase().contains(word);
    match field_for(name) {
        ".session_id" => "use `CLAUDE_CODE_SESSION_ID`, or the event's `session_id`".to_owned(),
        "" => "use `CLAUDE_PROJECT_DIR`".to_owned(),
        _ if has("PLUGIN") || has("SKILL") => "use `CLAUDE_PLUGIN_ROOT`".to_owned(),
        field => format!("read the event from stdin, as in `$(jq -r {field})`"),
    }
}

/// Placeholders from other tools' configuration, in a command that nothing else would fill them for.
fn template(site: &Site, report: &mut Report) {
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
    let command = site.value("command");
    let text = command.text();
    let Some(start) = STARTS
        .iter()
        .filter_map(|start| text.find(start))
        .min()
        .filter(|_| site.command().is_some() && !text.contains('`'))
    else {
        return;
    };
    let end = text[start..].find('}').map_or(text.len(), |length| start + length + 1);
    let end = end + usize::from(text[end..].starts_with('}'));
    report.add(
        &command.at(start..end),
        "the client fills in no such placeholder, so the hook gets none of the event from it",
        cure(&text[start..end]),
    );
}
