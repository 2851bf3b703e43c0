use tenter_engine::EventKind;
use tenter_engine::tools::Severity;
use tenter_scripts::Run;

use crate::rule::{Check, Report, Rule};
use crate::site::Site;

pub(super) const RULE: Rule = Rule {
    id: "hook-rewrites-edit",
    severity: Severity::Warning,
    summary: "A hook takes out a part of what was just written",
    explanation: "The model often adds an import in one edit and its use in the next. A fixer that runs between them
removes the import. The rule reports `ruff --fix`, unless the command or the project's settings
name `F401`, and `autoflake`, `pycln`, `goimports -w` and `biome --unsafe`.

Any other formatter that rewrites the file is advice: the model's picture of the file goes stale,
and its next edit may not apply.",
    wrong: r#"ruff check --fix "$file""#,
    right: r#"ruff check --fix --unfixable F401 "$file""#,
    is_grouped: false,
    check: Check::Hook(check),
};

/// Programs that rewrite a file, each with the word that makes it do so.
const FORMATTERS: [(&str, &str); 10] = [
    ("biome", "--write"),
    ("black", "black"),
    ("clang-format", "-i"),
    ("eslint", "--fix"),
    ("gofmt", "-w"),
    ("isort", "isort"),
    ("prettier", "--write"),
    ("rubocop", "-a"),
    ("ruff", "format"),
    ("rustfmt", "rustfmt"),
];
const RUFF_SETTINGS: [&str; 3] = ["pyproject.toml", "ruff.toml", ".ruff.toml"];

fn check(site: &Site, report: &mut Report) {
    if site.hook.event != EventKind::PostToolUse || !(site.sees("Edit") || site.sees("Write")) {
        return;
    }
    let runs = || site.trace.runs.iter();
    if let Some(run) = runs().find(|run| removes_imports(site, run)) {
        let message = "this removes unused imports from the file that was just written, so one that is added before its use is lost";
        let cure = if has(run, "ruff") {
            "add `--unfixable F401`, or fix on Stop"
        } else {
            "run it on Stop"
        };
        report.add(&run.spot, message, cure);
    } else if let Some(run) = runs().find(|run| formats(run)) {
        let message =
            "this rewrites the file that was just written, so the model's next edit may not apply";
        report.add(&run.spot, message, "format on Stop").severity(Severity::Info);
    }
}

fn has(run: &Run, word: &str) -> bool {
    run.words.iter().any(|own| own == word)
}

fn formats(run: &Run) -> bool {
    !has(run, "--check") && FORMATTERS.iter().any(|(name, word)| has(run, name) && has(run, word))
}

fn removes_imports(site: &Site, run: &Run) -> bool {
    let chooses_rules = |word: &String| {
        ["F401", "--select", "--fixable", "--config"].iter().any(|it| word.contains(it))
    };
    let settings_keep_them = || {
        let files = site
            .unit
            .project
            .iter()
            .flat_map(|project| RUFF_SETTINGS.map(|name| project.join(name)));
        let mut texts =
            files.filter_map(|path| site.unit.context.drafts.text(&path).ok().flatten());
        texts.any(|text| {
            text.lines().any(|line| line.contains("F401") && !line.contains("__init__"))
        })
    };
    if has(run, "ruff") {
        return has(run, "--fix") && !run.words.iter().any(chooses_rules) && !settings_keep_them();
    }
    (has(run, "autoflake") && (has(run, "-i") || has(run, "--in-place")))
        || (has(run, "pycln") && !has(run, "--check"))
        || (has(run, "goimports") && has(run, "-w"))
        || (has(run, "biome") && has(run, "--unsafe"))
}
