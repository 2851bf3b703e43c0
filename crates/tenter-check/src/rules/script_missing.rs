use tenter_engine::tools::{Severity, Source};

use crate::rule::{Check, Report, Rule};
use crate::site::Site;

pub(super) const RULE: Rule = Rule {
    id: "script-missing",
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

fn check(site: &Site, report: &mut Report) {
    // These have causes of their own.
    if !site.trace.backslashed.is_empty() || super::exec_form_spaces::is_faulty(site) {
        return;
    }
    for script in &site.trace.scripts {
        let Some(path) = script.path.as_ref().filter(|path| !path.exists()) else { continue };
        let is_built = site.trace.tests_for(script)
            || (!script.is_in_command && (script.is_optional || script.is_relative));
        // A plugin or the user's settings can name a file that only some projects have.
        let is_elsewhere = script.is_relative
            && (site.plugin_root().is_some() || site.hook.source == Source::User);
        // A descriptor's name stands for something only as the hook runs.
        if !is_built && !is_elsewhere && !path.starts_with("/dev") {
            let shown = site
                .unit
                .project
                .as_ref()
                .and_then(|root| path.strip_prefix(root).ok())
                .unwrap_or(path);
            let message = format!(
                "there is no file {}, so {}",
                shown.display(),
                consequence(site, script.exits_two_if_missing())
            );
            report.add(&script.spot, message, "correct the path, or add the file");
        }
    }
    misplaced_module(site, report);
}

/// An import that can only mean one of the hook's own files, and does not find it.
fn misplaced_module(site: &Site, report: &mut Report) {
    let Some(root) = site.plugin_root().or(site.unit.project.as_deref()) else { return };
    let own_name = site.hook.source.plugin().map(|plugin| &*plugin.name);
    for (module, spot) in &site.trace.absent_modules {
        let inner = module
            .split_once('.')
            .filter(|(first, _)| Some(*first) == own_name)
            .map(|(_, rest)| rest);
        let file = format!("{}.py", inner.unwrap_or(module).replace('.', "/"));
        let path = root.join(&file);
        // Another import may have found it, and a project's package may be installed.
        let is_installed =
            ["pyproject.toml", "setup.py"].iter().any(|name| root.join(name).is_file());
        if module.starts_with('.')
            || !path.is_file()
            || site.trace.files().contains(&&*path)
            || is_installed
        {
            continue;
        }
        let message = format!(
            "Python does not find `{module}`, which is {file}, in any folder that it searches"
        );
        let cure = match inner {
            Some(inner) => format!("import `{inner}`, with the plugin's root on `sys.path`"),
            None => "put the folder that holds it on `sys.path` first".to_owned(),
        };
        report.add(spot, message, cure).severity(Severity::Warning);
        return;
    }
}

/// What follows when the hook cannot run.
pub(super) fn consequence(site: &Site, exits_two: bool) -> &'static str {
    let spec = site.hook.event.spec();
    match site.can_block() {
        true if !spec.resumes_work && (exits_two || site.hook.blocks_on_failure == Some(true)) => {
            "the hook blocks every time it fires"
        }
        true if site.hook.event.is_guard() => "the hook fails and the call goes ahead unchecked",
        _ => "the hook fails",
    }
}
