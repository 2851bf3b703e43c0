//! The lint rule `program-not-found`: a program that the hook needs is not on this machine.

use tenter_engine::tools::{RuleId, Severity};
use tenter_scripts::{HOLE, Run, is_standard_tool};

use crate::analyzed_hook::AnalyzedHook;
use crate::rule::{Check, MAX_PLACES, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::ProgramNotFound,
    severity: Severity::Error,
    summary: "A program that the hook needs is not on this machine",
    explanation: "The rule looks on `PATH` for interpreters, launchers and `jq`, and for any program in exec form.
Any other program that the command names, or that a script always starts, is a warning. It passes
over one that the code tests for or has a fallback for, unless a guard cannot read the event without
it.

If only a version manager such as nvm or pyenv supplies the program, that is a warning: Claude Code
that starts from a desktop launcher has not read your shell's profile.",
    wrong: r#""command": "python guard.py"    where only python3 exists"#,
    right: r#""command": "python3 guard.py""#,
    is_grouped: true,
    check: Check::Hook(check),
};

/// Interpreters and parsers. These are reported wherever a hook runs them.
#[rustfmt::skip]
const INTERPRETERS: &[&str] = &[
    "jq", "python", "python3", "py", "node", "bun", "bunx", "deno", "uv", "uvx", "npx", "pnpm",
    "tsx", "ts-node", "bash", "zsh", "ruby", "perl", "php", "pwsh", "powershell",
];
/// Parts of the paths in which version managers install programs.
const MANAGERS: [&str; 8] =
    ["/.nvm/", "/.pyenv/", "/.asdf/", "/mise/", "/.volta/", "/fnm", "/.rbenv/", "/.nodenv/"];

fn check(hook: &AnalyzedHook, reporter: &mut Reporter) {
    let is_exec_form = hook.is_exec_form();
    let mut seen = Vec::new();
    let runs = hook.trace.runs.iter().enumerate();
    for (at, run) in
        runs.filter(|(_, run)| !is_standard_tool(&run.words[0]) || is_exec_form).take(MAX_PLACES)
    {
        let name = &run.words[0];
        // `|| true` does not make a guard's parser optional: without it, the guard sees nothing.
        let blinds_guard = run.gets_event && !run.has_alternative && hook.is_guard();
        if (run.is_optional && !blinds_guard) || run.route.is_fallback() {
            continue;
        }
        let is_first =
            is_exec_form && at == 0 && run.spot.text() == hook.value_spot("command").text();
        let is_essential =
            is_first || name.starts_with("python3.") || INTERPRETERS.contains(&name.as_str());
        if !(is_essential || is_needed(hook, run))
            || name.contains([' ', HOLE])
            || hook.trace.probed.contains(name)
            || hook.trace.assigned.contains("PATH")
            || seen.contains(&name)
        {
            continue;
        }
        seen.push(name);
        let Some(copies) = hook.config.context.programs.find(name) else { return };
        let is_managed = |path: &std::path::PathBuf| {
            MANAGERS.iter().any(|mark| path.to_string_lossy().contains(mark))
        };
        if copies.is_empty() {
            let message = format!("`{name}` is not on PATH, so {}", hook.effect_of_failure());
            reporter
                .add(
                    &run.spot,
                    message,
                    if name == "python" {
                        "write `python3`"
                    } else {
                        "install it, or give its full path"
                    },
                )
                .severity(if is_essential { Severity::Error } else { Severity::Warning });
        } else if is_essential && copies.iter().all(is_managed) {
            let message = format!(
                "only a version manager supplies `{name}`, so the hook fails when Claude Code is not started from your shell"
            );
            reporter
                .add(&run.spot, message, "give its full path, or install it system-wide")
                .severity(Severity::Warning);
        }
    }
}

/// Whether this is surely a program, and one that the hook is there to start.
fn is_needed(hook: &AnalyzedHook, run: &Run) -> bool {
    let (trace, name) = (&hook.trace, &run.words[0]);
    let is_a_name = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    // Code that was not read may define a function of that name.
    let is_defined = || {
        trace.is_partial
            || trace.mentions(&format!("{name}()"))
            || trace.mentions(&format!("function {name}"))
    };
    let may_be_a_function = !is_on_interpreter_line(run) && is_defined();
    let is_reached =
        run.route.is_certain() || run.gets_event || (run.is_in_command && run.route.is_top_level());
    is_a_name
        && is_reached
        && !may_be_a_function
        && !run.has_alternative
        && !is_standard_tool(name)
        && name != "claude"
        && !super::not_portable::is_system_specific(name)
        && trace.backslashed.is_empty()
}

/// Whether the program is named on a script's `#!` line, as in `#!/usr/bin/env ruby`.
fn is_on_interpreter_line(run: &Run) -> bool {
    let before = run.spot.source_text(0..run.spot.span.start);
    before.starts_with("#!") && !before.contains('\n')
}
