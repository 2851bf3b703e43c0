//! The lint rule `not-portable`: code works only on some systems.

mod commands;

use std::collections::BTreeSet;

use tenter_engine::tools::{RuleId, Severity};
use tenter_scripts::{Spot, is_batch_file_on_windows};

pub(super) use self::commands::is_system_specific;
use self::commands::unportable_part;
use crate::System::{self, Linux, MacOs, Windows};
use crate::analyzed_hook::AnalyzedHook;
use crate::rule::{Check, MAX_PLACES, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::NotPortable,
    severity: Severity::Warning,
    summary: "Code works only on some systems",
    explanation: "macOS has Bash 3.2 and BSD's tools, which lack GNU's options and `timeout`. Linux lacks BSD's
options and the Mac's programs. Windows cannot start a `.sh` or `.cmd` file in exec form, which
is what `npm` and `npx` are there; its Python has no `fcntl` or `signal.alarm`; and it often has no `python3` or `jq`. A program's full path differs everywhere.

A plugin is checked for all three systems, and other hooks for this one; `--systems` chooses. What
fails only on another system is advice. So is what a system merely tends to lack, unless `--systems`
names that system. The rule passes over code that has an alternative, tests for the program, or asks
which system it is on.",
    wrong: "stat -c %Y notes.md",
    right: "date -r notes.md +%s",
    is_grouped: true,
    check: Check::Hook(check),
};

const UNIX_MODULES: [&str; 7] = ["fcntl", "grp", "pty", "pwd", "resource", "syslog", "termios"];
/// Code that contains one of these checks which system it is on.
const ASKS_THE_SYSTEM: [&str; 7] =
    ["uname", "OSTYPE", ".platform", "platform.system", "os.name", "GNU", "BASH_VERS"];
/// Every system keeps these in the same place.
const FIXED_PATHS: [&str; 4] = ["/bin/sh", "/bin/bash", "/usr/bin/env", "/bin/cat"];
const PROGRAM_FOLDERS: [&str; 5] =
    ["/bin/", "/usr/bin/", "/usr/local/bin/", "/opt/homebrew/", "/opt/local/"];

struct Fault<'a> {
    spot: Spot,
    what: String,
    lacking: &'a [System],
    /// Whether some machines of those systems have it.
    is_only_likely: bool,
    help: &'a str,
}

fn check(hook: &AnalyzedHook, reporter: &mut Reporter) {
    let chosen = hook.config.context.lint_options.systems.as_deref();
    let usual: &[System] =
        if hook.source.plugin().is_some() { &System::ALL } else { &[System::THIS] };
    for Fault { spot, what, lacking, is_only_likely, help } in faults(hook) {
        let targets =
            if is_only_likely { chosen.unwrap_or_default() } else { chosen.unwrap_or(usual) };
        let name = what.trim_matches('`');
        let is_missing_here =
            is_system_specific(name) && hook.config.context.programs.is_missing(name);
        let matters = is_missing_here || lacking.iter().any(|system| targets.contains(system));
        let names: Vec<_> = lacking.iter().map(|system| system.name()).collect();
        let verb = if is_only_likely { "is often missing" } else { "does not work" };
        let here = if is_missing_here && !lacking.contains(&System::THIS) {
            ", and is not on PATH here"
        } else {
            ""
        };
        let message = format!("{what} {verb} on {}{here}", names.join(" or "));
        reporter.add(&spot, message, help).severity(if matters {
            Severity::Warning
        } else {
            Severity::Info
        });
    }
}

fn faults(hook: &AnalyzedHook) -> Vec<Fault<'static>> {
    let (trace, mut faults) = (&hook.trace, Vec::new());
    let mut add = |spot: &Spot, what: String, lacking, is_only_likely, help| {
        faults.push(Fault { spot: spot.clone(), what, lacking, is_only_likely, help });
    };
    let variants_used: BTreeSet<_> = trace
        .runs
        .iter()
        .filter_map(unportable_part)
        .map(|(name, _, lacking, _)| (name, lacking[0].name()))
        .collect();
    for run in trace
        .runs
        .iter()
        .filter(|run| !run.has_alternative && !trace.probed.contains(&run.words[0]))
    {
        let name = &*run.words[0];
        match unportable_part(run) {
            // An optional sound or notification is meant to be skipped where it is missing.
            Some((_, "", _, help)) if run.is_optional && help.starts_with("test for it") => {}
            // Code that tries both systems' ways works on both.
            Some(_) if variants_used.iter().filter(|(other, _)| *other == name).count() > 1 => {}
            Some((_, option, lacking, help)) => {
                add(
                    &run.spot,
                    format!("`{}`", format!("{name} {option}").trim_end()),
                    lacking,
                    false,
                    help,
                );
            }
            None if run.is_optional || run.route.is_fallback() => {}
            None if name == "python3" => add(
                &run.spot,
                "`python3`".into(),
                &[Windows],
                true,
                "start it from a script that tries `python3`, `python` and `py`",
            ),
            None if name == "python" => add(
                &run.spot,
                "`python`".into(),
                &[Linux, MacOs],
                true,
                "start it from a script that tries `python3`, `python` and `py`",
            ),
            None if name == "jq" && run.gets_event => add(
                &run.spot,
                "`jq`".into(),
                &[Windows],
                true,
                "refuse, or say so, when it is missing",
            ),
            None => {}
        }
    }
    for (construct, spot) in &trace.newer_bash {
        add(
            spot,
            format!("`{construct}`, which came after Bash 3.2,"),
            &[MacOs],
            false,
            "do without it",
        );
    }
    for (module, spot) in
        trace.imports.iter().filter(|(module, _)| UNIX_MODULES.contains(&&**module))
    {
        add(
            spot,
            format!("`import {module}`"),
            &[Windows],
            false,
            "import it in a `try`, and do without it there",
        );
    }
    for (name, spot) in &trace.unix_calls {
        if is_batch_file_on_windows(name) {
            add(
                spot,
                format!("`{name}` without a shell"),
                &[Windows],
                false,
                "start it in a shell",
            );
        } else {
            add(spot, format!("`{name}`"), &[Windows], false, "test that it is there first");
        }
    }
    if let Some(handler) = hook.command().filter(|it| it.args.is_some())
        && is_batch_file_on_windows(&handler.command)
    {
        let what = format!("`{}` in exec form", handler.command);
        add(
            &hook.value_spot("command"),
            what,
            &[Windows],
            false,
            "write one command line, without `args`",
        );
    }
    for script in &trace.scripts {
        let path = &*script.written;
        let is_exec_form = hook.is_exec_form();
        let is_program = script.interpreter.is_none() && script.launcher.is_none();
        if is_exec_form && is_program && script.first_line.is_some() {
            add(
                &script.spot,
                "a script as the program of exec form".into(),
                &[Windows],
                false,
                "name its interpreter in `command`, and the script in `args`",
            );
        }
        let is_fixed = PROGRAM_FOLDERS
            .iter()
            .any(|folder| script.spot.text().trim_start_matches('"').starts_with(folder));
        if is_fixed && !FIXED_PATHS.contains(&path) && !trace.tests_for(script) {
            let lacking: &[System] =
                if path.starts_with("/opt") { &[Linux, Windows] } else { &[MacOs, Windows] };
            add(
                &script.spot,
                format!("`{path}`"),
                lacking,
                !path.starts_with("/opt"),
                "name the program without its folder",
            );
        }
    }
    faults.truncate(MAX_PLACES);
    faults.retain(|fault| !asks_the_system(fault));
    faults
}

/// Whether the fault's file asks which system it is on, or which version of the program it has.
fn asks_the_system(fault: &Fault) -> bool {
    let program = fault.what.trim_matches('`').split(' ').next().unwrap_or_default();
    let version = format!("{program} --version");
    let text = fault.spot.whole_text();
    ASKS_THE_SYSTEM.iter().copied().chain([&*version]).any(|word| {
        text.match_indices(word).take(MAX_PLACES).any(|(at, _)| {
            let line = text[..at].rsplit('\n').next().unwrap_or_default().trim_start();
            // A comment, or a line that only shows the system, chooses nothing.
            !["#", "//", "echo ", "printf "].iter().any(|start| line.starts_with(start))
        })
    })
}
