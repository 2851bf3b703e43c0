//! The lint rule `script-missing`: a hook runs or imports a file that is not there.

use tenter_engine::tools::{RuleId, Severity, Source};

use crate::analyzed_hook::AnalyzedHook;
use crate::rule::{Check, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::ScriptMissing,
    severity: Severity::Error,
    summary: "A hook runs or imports a file that is not there",
    explanation: "The finding says which way the gate falls. Most failures block nothing, so a guard is simply
open. Python and dash exit 2 for a file that they cannot open, which blocks every time; so does
any failure under `onFailure: block`.

A file whose presence the command tests, or whose path depends on something unknown, is not
reported. A Python module is reported, as a warning, if the plugin or project holds it in a folder
that Python does not search.",
    wrong: r#""command": "\"$CLAUDE_PROJECT_DIR\"/.claude/hook/guard.sh""#,
    right: r#""command": "\"$CLAUDE_PROJECT_DIR\"/.claude/hooks/guard.sh""#,
    is_grouped: false,
    check: Check::Hook(check),
};

fn check(hook: &AnalyzedHook, reporter: &mut Reporter) {
    // Other rules report these two reasons for a path that is not found.
    if !hook.trace.backslashed.is_empty() || super::exec_form_spaces::is_faulty(hook) {
        return;
    }
    for script in hook.trace.scripts.iter().filter(|script| script.first_line.is_none()) {
        let Some(path) = script.path.as_ref().filter(|path| !path.exists()) else { continue };
        let may_be_absent = hook.trace.tests_for(script)
            || (!script.is_in_command && (script.is_optional || script.is_relative));
        // A plugin or the user's settings can name a file that only some projects have.
        let is_elsewhere =
            script.is_relative && (hook.plugin_root().is_some() || hook.source == Source::User);
        // A path such as `/dev/fd/3` exists only while the hook runs.
        if !may_be_absent && !is_elsewhere && !path.starts_with("/dev") {
            let shown = hook
                .config
                .project
                .as_ref()
                .and_then(|root| path.strip_prefix(root).ok())
                .unwrap_or(path);
            let message = format!(
                "there is no file {}, so {}",
                shown.display(),
                hook.effect_of_failure_with(script.exits_two_if_missing())
            );
            reporter.add(&script.spot, message, "correct the path, or add the file");
        }
    }
    misplaced_module(hook, reporter);
}

/// Reports an import of one of the hook's own Python files, in a folder that Python does not search.
fn misplaced_module(hook: &AnalyzedHook, reporter: &mut Reporter) {
    let Some(root) = hook.plugin_root().or(hook.config.project.as_deref()) else { return };
    let own_name = hook.source.plugin().map(|plugin| &*plugin.name);
    for (module, spot) in &hook.trace.absent_modules {
        let inner = module
            .split_once('.')
            .filter(|(first, _)| Some(*first) == own_name)
            .map(|(_, rest)| rest);
        let file = format!("{}.py", inner.unwrap_or(module).replace('.', "/"));
        let path = root.join(&file);
        // Another import may have found it, and a project's package may be installed.
        let is_installed =
            || ["pyproject.toml", "setup.py"].iter().any(|name| root.join(name).is_file());
        if module.starts_with('.')
            || !path.is_file()
            || hook.trace.files().contains(&&*path)
            || is_installed()
        {
            continue;
        }
        let message = format!(
            "Python does not find `{module}`, which is {file}, in any folder that it searches"
        );
        let help = match inner {
            Some(inner) => format!("import `{inner}`, with the plugin's root on `sys.path`"),
            None => "put the folder that holds it on `sys.path` first".to_owned(),
        };
        reporter.add(spot, message, help).severity(Severity::Warning);
        return;
    }
}
