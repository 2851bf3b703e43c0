//! The lint rule `script-not-runnable`: a script is there, and cannot do its work.

use std::path::Path;

use tenter_engine::tools::{RuleId, Severity};
use tenter_scripts::{Script, Spot};
use tenter_system::files::is_marked_executable;

use crate::analyzed_hook::AnalyzedHook;
use crate::rule::{Check, Reporter, Rule};
use crate::{Change, Edit, Repair, Safety};

pub(super) const RULE: Rule = Rule {
    id: RuleId::ScriptNotRunnable,
    severity: Severity::Error,
    summary: "A script is there, and cannot do its work",
    explanation:
        "A script that is started directly needs its execute bit, and a first line of `#!` and an
interpreter that exists, with no byte order mark before it. Windows line endings break that
line, and any shell script. The markers of an unfinished merge break any script.

Claude Code gives a hook sockets for its streams. On Linux a socket cannot be opened by name, so
a script that reads `/dev/stdin` fails there, though it works in a terminal or a pipe. That is
reported here too.

`--unsafe-fixes` sets the execute bit, converts line endings, and reads stdin directly.",
    wrong: "input=$(cat /dev/stdin)",
    right: "input=$(cat)",
    is_grouped: false,
    check: Check::Hook(check),
};

fn check(hook: &AnalyzedHook, reporter: &mut Reporter) {
    let result = hook.effect_of_failure();
    for script in hook.trace.scripts.iter().filter(|script| {
        script.first_line.is_some() || script.path.as_deref().is_some_and(Path::exists)
    }) {
        if let Some(path) = script
            .path
            .as_ref()
            .filter(|path| script.interpreter.is_none() && !is_marked_executable(path))
        {
            let what = if path.is_dir() { "is a folder" } else { "is not executable" };
            let name = path.file_name().unwrap_or_default().display();
            let diagnostic = reporter.add(
                &script.spot,
                format!("{name} {what}, so {result}"),
                "run `chmod +x` on it, or name its interpreter in the command",
            );
            diagnostic.repair = path.is_file().then(|| Repair {
                safety: Safety::Unsafe,
                change: Change::MakeExecutable(path.clone()),
            });
        }
        if let Some(line) = script.first_line.as_ref().filter(|line| !line.text().contains('\0')) {
            first_line(hook, script, line, result, reporter);
        }
        let is_unparsed =
            |line: &&Spot| hook.trace.unread.iter().any(|it| it.spot.file() == line.file());
        if let Some(marker) = script.first_line.as_ref().filter(is_unparsed).and_then(merge_marker)
        {
            // A shell exits 2 for a syntax error.
            let result = hook.effect_of_failure_with(script.is_shell());
            reporter.add(
                &marker,
                format!("the script holds an unfinished merge, so {result}"),
                "finish the merge",
            );
        }
    }
    for (_, spot) in hook.trace.devices.iter().filter(|(stream, _)| stream.is_none()) {
        let message = "a hook's stdin is a socket, which Linux cannot open by name, so the event is never read";
        let before = spot.source_text(0..spot.span.start);
        let edit = match spot.text() {
            "/dev/stdin" if before.ends_with("cat ") => spot.replace("-"),
            "/dev/stdin" if before.trim_end_matches(['"', '\'']).ends_with("readFileSync(") => {
                spot.at(spot.span.start - 1..spot.span.end + 1).replace("0")
            }
            _ => None,
        };
        reporter
            .add(spot, message, "read the open stream: `cat`, `sys.stdin`, or `readFileSync(0)`")
            .repair(Safety::Unsafe, [edit]);
    }
}

fn merge_marker(line: &Spot) -> Option<Spot> {
    let text = line.whole_text();
    let start = text.find("\n<<<<<<< ")? + 1;
    text[start..].contains("\n>>>>>>> ").then(|| line.at(start..start + "<<<<<<<".len()))
}

/// Checks a script's line endings and its `#!` line.
fn first_line(
    hook: &AnalyzedHook,
    script: &Script,
    line: &Spot,
    result: &str,
    reporter: &mut Reporter,
) {
    let (text, is_direct) = (line.text(), script.interpreter.is_none());
    let interpreter = text.strip_prefix("#!").and_then(|rest| rest.split_whitespace().next());
    let is_exec_form = hook.is_exec_form() && script.is_in_command;
    if text.ends_with('\r') && (script.is_shell() || (is_direct && interpreter.is_some())) {
        let (document, _) = line.in_file();
        let edit =
            Edit { span: 0..document.text().len(), text: document.text().replace("\r\n", "\n") };
        // Once a shell has started, it may skip a check or exit 2 on a syntax error.
        let has_started = !is_direct || interpreter.is_none();
        let result = if has_started { "its commands go wrong or it stops early" } else { result };
        let message = format!(
            "the script has Windows line endings, and each `\\r` becomes a part of a word, so {result}"
        );
        reporter.add(line, message, "save it with LF endings").repair(Safety::Unsafe, [Some(edit)]);
        return;
    }
    // The `#!` line does not matter when the command names an interpreter.
    if !is_direct {
        return;
    }
    if text.starts_with("\u{feff}#!") {
        // A shell that cannot start a file runs it as a script of its own.
        let (result, severity) = if script.is_shell() && !is_exec_form {
            ("the calling shell runs the script, whichever that line names", Severity::Warning)
        } else {
            (result, Severity::Error)
        };
        let message = format!("a byte order mark hides the `#!` line, so {result}");
        reporter
            .add(line, message, "save it without the mark")
            .severity(severity)
            .repair(Safety::Unsafe, [line.at(0..3).replace("")]);
    } else if let Some(missing) = interpreter.filter(|path| {
        tenter_system::STARTS_SCRIPTS && !(path.starts_with('/') && Path::new(path).is_file())
    }) {
        let name = missing.rsplit('/').next().filter(|name| *name != "env").unwrap_or("PROGRAM");
        reporter.add(
            &line.narrowed_to(missing),
            format!("there is no {missing}, so {result}"),
            format!("write `#!/usr/bin/env {name}`"),
        );
    } else if interpreter.is_none()
        && (is_exec_form || (script.language.is_some() && !script.is_shell()))
    {
        reporter.add(
            line,
            format!("the script does not start with `#!` and its interpreter, so {result}"),
            "add that line, or name the interpreter in the command",
        );
    }
}
