//! Short names for hooks and for their errors, as a person would give them.

use tenter_engine::tools::{Config, HandlerKind, Hook};

use crate::Cache;

/// Longer arguments are code or paths, and do not help to tell hooks apart.
const MAX_ARGUMENT_BYTES: usize = 40;
/// A command up to this length is a good label as it stands.
const SHORT_COMMAND_BYTES: usize = 40;

/// The name of the script that does a hook's work, with the arguments that follow it in the
/// command. For a hook that runs no script, its command, URL, tool or prompt.
pub fn label(hook: &Hook, config: &Config, cache: &Cache) -> String {
    let command = hook.handler.label();
    if hook.handler.kind() != HandlerKind::Command {
        return command.into_owned();
    }
    if let Some(name) = evident_script(&command) {
        return with_arguments(name, &command);
    }
    let trace = crate::read_hook(hook, config, cache);
    // A script that is missing cannot be followed, and is still what its author calls the hook.
    let named =
        || trace.scripts.iter().rfind(|script| script.is_in_command && script.language.is_some());
    let script = trace.main_script().or_else(|| named()?.path.as_deref());
    match script.and_then(|path| path.file_name()?.to_str()) {
        Some(name) => with_arguments(name, &command),
        None => command.into_owned(),
    }
}

/// The same, but a command that is short and has that name in it stays as it is.
pub fn label_or_command(hook: &Hook, config: &Config, cache: &Cache) -> String {
    let (command, name) = (hook.handler.label(), label(hook, config, cache));
    if command.len() <= SHORT_COMMAND_BYTES && command.contains(&name) {
        command.into_owned()
    } else {
        name
    }
}

/// The script's name, where the command shows it: the one that a launcher is given, or a lone
/// program that takes no argument. Reading a large plugin's code for this would take a second.
fn evident_script(command: &str) -> Option<&str> {
    let last_step = command.trim_end().rsplit([';', '|', '&', '\n']).next()?;
    let words: Vec<_> = last_step.split([' ', '"', '\'']).filter(|word| !word.is_empty()).collect();
    let has_ending =
        |word: &str, endings: &[&str]| endings.iter().any(|ending| word.ends_with(ending));
    let is_program = |word: &str| has_ending(word, &[".py", ".js", ".cjs", ".mjs", ".ts"]);
    let is_script = |word: &&str| is_program(word) || word.ends_with(".sh");
    let at = words.iter().rposition(is_script)?;
    let is_launched = words[..at].iter().any(is_script) && !words[at - 1].starts_with(['-', '>']);
    let is_alone = is_program(words[at])
        && at + 1 == words.len()
        && at > 0
        && ["node", "python", "python3", "bun", "tsx", "run"].contains(&words[at - 1]);
    if is_launched || is_alone { words[at].rsplit(['/', '\\']).next() } else { None }
}

/// The script's name, with the plain words that follow it in the command.
fn with_arguments(script: &str, command: &str) -> String {
    let Some((_, rest)) = command.rsplit_once(script) else { return script.to_owned() };
    let rest = rest.trim_start_matches(['"', '\'']).lines().next().unwrap_or_default();
    let is_plain = |word: &&str| word.chars().all(|c| c.is_alphanumeric() || "-_:=.".contains(c));
    let mut label = script.to_owned();
    for word in rest.split_whitespace().take_while(is_plain) {
        if label.len() + word.len() > script.len() + MAX_ARGUMENT_BYTES {
            break;
        }
        label.extend([" ", word]);
    }
    label
}

/// The line of a failed hook's stderr that says what went wrong. Node opens with the place in its
/// own code, and Python with "Traceback".
pub fn error_line(stderr: &str) -> &str {
    let mut lines = stderr.lines().filter(|line| !line.trim().is_empty());
    let names_an_error = |line: &&str| {
        let name = line.split([':', ' ']).next().unwrap_or_default();
        name.ends_with("Error") || name.ends_with("Exception")
    };
    let cause = if stderr.contains("Traceback (most recent call last)") {
        lines.clone().rfind(names_an_error).or(lines.clone().next_back())
    } else {
        lines.clone().find(names_an_error)
    };
    cause.or(lines.next()).unwrap_or_default().trim()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_keeps_the_plain_arguments_of_its_script() {
        for (command, label) in [
            (r#"node "$ROOT/run.cjs" "$ROOT/a.js" hook start"#, "a.js hook start"),
            ("node -e 'x' node flags.js id scripts/a.js standard,strict", "a.js"),
            ("node a.js --fast 2>/dev/null || true", "a.js --fast"),
            ("./launcher", "a.js"),
        ] {
            assert_eq!(with_arguments("a.js", command), label);
        }
    }

    #[test]
    fn a_command_often_shows_its_script() {
        for (command, script) in [
            (r#"R=$(ls); node "$R/runner.js" "$R/worker.cjs" hook start"#, Some("worker.cjs")),
            (r#"python3 "${CLAUDE_PLUGIN_ROOT}/hooks/stop.py""#, Some("stop.py")),
            ("python3 lint.py --config rules.js", None),
            ("prettier --write a.js", None),
            ("node launcher.js start", None),
            ("./wrapper.sh", None),
        ] {
            assert_eq!(evident_script(command), script, "{command}");
        }
    }

    #[test]
    fn the_telling_line_of_a_crash_is_found() {
        let node = "node:internal/modules/cjs/loader:1386\n  throw err;\n  ^\n\nError: Cannot find module 'x'\n    at f";
        assert_eq!(error_line(node), "Error: Cannot find module 'x'");
        let python = "Traceback (most recent call last):\n  File \"g.py\"\nKeyError: 'a'\n";
        assert_eq!(error_line(python), "KeyError: 'a'");
        assert_eq!(error_line("\nsh: 1: jq: not found\nmore"), "sh: 1: jq: not found");
    }
}
