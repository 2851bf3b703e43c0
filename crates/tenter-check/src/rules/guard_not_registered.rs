use std::path::PathBuf;
use std::sync::Arc;

use tenter_engine::EventKind;
use tenter_engine::tools::Severity;
use tenter_engine::tools::load::Document;
use tenter_scripts::Spot;

use super::guard_dormant::written_refusal;
use crate::rule::{Check, MOST_PLACES, Report, Rule};
use crate::site::Site;
use crate::unit::Unit;

pub(super) const RULE: Rule = Rule {
    id: "guard-not-registered",
    severity: Severity::Warning,
    summary: "A guard's script is in place, and no hook runs it",
    explanation: "Claude Code does not run a script for being in `.claude/hooks`; the settings must name it. The rule
reports a script there that reads `tool_input` and can refuse, if no hook's code or settings has its
name. That is a warning if there is no PreToolUse hook at all, and otherwise advice.",
    wrong: ".claude/hooks/guard.sh, and nothing in .claude/settings.json",
    right: "the same, as the `command` of a PreToolUse hook",
    is_grouped: false,
    check: Check::Unit(check),
};

const ENDINGS: [&str; 6] = ["cjs", "js", "mjs", "py", "sh", "ts"];

fn check(unit: &Unit, sites: &[Site], report: &mut Report) {
    // A file that the client drops has findings of its own, and may be what names it.
    let Some(project) = unit.project.as_ref().filter(|_| unit.findings.is_empty()) else { return };
    let Ok(entries) = project.join(".claude/hooks").read_dir() else { return };
    let mut paths: Vec<PathBuf> = entries.flatten().map(|it| it.path()).take(MOST_PLACES).collect();
    paths.sort();
    let has_guards = sites.iter().any(|site| site.hook.event == EventKind::PreToolUse);
    for path in paths {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let is_script = path.extension().is_some_and(|end| ENDINGS.iter().any(|it| end == *it));
        let is_named = || {
            unit.documents.iter().any(|(_, document)| document.text().contains(&*stem))
                || sites.iter().any(|site| site.trace.mentions(&stem))
        };
        if !is_script || stem.contains("test") || is_named() {
            continue;
        }
        let Ok(Some(text)) = unit.context.drafts.text(&path) else { continue };
        let document = Arc::new(Document::plain(&path, text));
        let file = Spot::new(&document, &(0..document.text().len()));
        if let Some(refusal) = written_refusal(&file).filter(|_| file.text().contains("tool_input"))
        {
            report
                .add(
                    &refusal,
                    "no hook runs this script, so it refuses nothing",
                    "name it in a hook",
                )
                .severity(if has_guards { Severity::Info } else { Severity::Warning });
        }
    }
}
