//! The lint rule `hook-rewrites-edit`: a hook takes out a part of what was just written.

use tenter_engine::EventKind;
use tenter_engine::tools::{RuleId, Severity};
use tenter_scripts::Spot;

use crate::analyzed_hook::AnalyzedHook;
use crate::rule::{Check, MAX_PLACES, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::HookRewritesEdit,
    severity: Severity::Warning,
    summary: "A hook takes out a part of what was just written",
    explanation: "The model often adds an import in one edit and its use in the next. A fixer that runs between them
removes the import. The rule reports `ruff --fix`, unless the command or the project's settings
turn `F401` off; `eslint --fix` with `no-unused-imports`; and `autoflake`, `pycln`, `goimports -w` and
`biome --unsafe`.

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
const ESLINT_SETTINGS: [&str; 5] =
    ["eslint.config.js", "eslint.config.mjs", "eslint.config.ts", ".eslintrc.json", ".eslintrc.js"];

/// A command that the hook runs. Its program is named without a folder.
struct Command<'a> {
    words: Vec<&'a str>,
    spot: &'a Spot,
}

impl Command<'_> {
    fn has(&self, word: &str) -> bool {
        self.words.contains(&word)
    }
}

fn check(hook: &AnalyzedHook, reporter: &mut Reporter) {
    if hook.event != EventKind::PostToolUse
        || !(hook.matches_tool("Edit") || hook.matches_tool("Write"))
    {
        return;
    }
    if let Some(command) = commands(hook).find(|command| removes_imports(hook, command)) {
        let message = "this removes unused imports from the file that was just written, so one that is added before its use is lost";
        let help = if command.has("ruff") {
            "add `--unfixable F401`, or fix on Stop"
        } else {
            "run it on Stop"
        };
        reporter.add(command.spot, message, help);
    } else if let Some(command) = commands(hook).find(formats) {
        let message =
            "this rewrites the file that was just written, so the model's next edit may not apply";
        reporter.add(command.spot, message, "format on Stop").severity(Severity::Info);
    }
}

/// The programs that are started by name, then those that are started by path, as from `.venv/bin`.
fn commands<'a>(hook: &'a AnalyzedHook) -> impl Iterator<Item = Command<'a>> {
    let by_name = hook.trace.runs.iter().map(|run| Command {
        words: run.words.iter().map(String::as_str).collect(),
        spot: &run.spot,
    });
    let by_path = hook.trace.scripts.iter().take(MAX_PLACES).map(|script| {
        let spot = &script.spot;
        let rest = spot.source_text(spot.span.end..spot.whole_text().len());
        let arguments = rest.split(['\n', ';', '&', '|']).next().unwrap_or_default();
        let name = script.written.rsplit('/').next();
        Command { words: name.into_iter().chain(arguments.split_whitespace()).collect(), spot }
    });
    by_name.chain(by_path)
}

fn formats(command: &Command) -> bool {
    !command.has("--check")
        && FORMATTERS.iter().any(|(name, word)| command.has(name) && command.has(word))
}

/// Whether a line of one of these files of the project passes a test.
fn is_set(hook: &AnalyzedHook, names: &[&str], passes: impl Fn(&str) -> bool) -> bool {
    let Some(project) = &hook.config.project else { return false };
    let text = |name: &&str| hook.config.context.drafts.text(&project.join(name)).ok().flatten();
    names.iter().filter_map(text).any(|text| text.lines().any(&passes))
}

fn removes_imports(hook: &AnalyzedHook, command: &Command) -> bool {
    let has = |word| command.has(word);
    if has("ruff") {
        let keeps_them = |line: &str| line.contains("F401") && !line.contains("__init__");
        return (has("--fix") || has("--fix-only"))
            && may_fix_imports(&command.words)
            && !is_set(hook, &RUFF_SETTINGS, keeps_them);
    }
    let removes_them = |line: &str| line.contains("no-unused-imports") && !line.contains("off");
    (has("eslint") && has("--fix") && is_set(hook, &ESLINT_SETTINGS, removes_them))
        || (has("autoflake") && (has("-i") || has("--in-place")))
        || (has("pycln") && !has("--check"))
        || (has("goimports") && has("-w"))
        || (has("biome") && has("--unsafe"))
}

/// Whether ruff's options leave its rule for unused imports on.
fn may_fix_imports(words: &[&str]) -> bool {
    let mut parts = words.iter().flat_map(|word| word.split('=')).peekable();
    while let Some(option) = parts.next() {
        let mut rules = parts.peek().copied().unwrap_or_default().split(',');
        let names_it = rules.any(|rule| ["ALL", "F", "F4", "F40", "F401"].contains(&rule));
        let turns_it_off = match option {
            "--select" | "--fixable" => !names_it,
            "--unfixable" | "--extend-unfixable" | "--ignore" | "--extend-ignore" => names_it,
            _ => option == "--config",
        };
        if turns_it_off {
            return false;
        }
    }
    true
}
