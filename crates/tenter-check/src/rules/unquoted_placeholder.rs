//! The lint rule `unquoted-placeholder`: a path variable stands outside quotes.

use tenter_engine::tools::{RuleId, Severity, Source};
use tenter_scripts::Spot;

use crate::Safety;
use crate::analyzed_hook::AnalyzedHook;
use crate::rule::{Check, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::UnquotedPlaceholder,
    severity: Severity::Warning,
    summary: "A path variable stands outside quotes",
    explanation: "The shell splits it at spaces, so the hook fails for everyone whose project or home has a space
in its path. Exec form needs no quotes. Code that is given to `eval` or `bash -c` is split a
second time, and needs quotes of its own.

`--fix` adds the quotes where they can change nothing else. They can where a default holds `~`, a
pattern or quotes, where a variable that may be empty is a whole word, and in a command with
backticks or backslashes; those take `--unsafe-fixes`. It never adds the quotes for a second shell,
nor where a hook has an equal copy that it does not edit: the two would then both run.",
    wrong: r#""command": "${CLAUDE_PLUGIN_ROOT}/hooks/guard.sh""#,
    right: r#""command": "\"${CLAUDE_PLUGIN_ROOT}\"/hooks/guard.sh""#,
    is_grouped: true,
    check: Check::Hook(check),
};

fn check(hook: &AnalyzedHook, reporter: &mut Reporter) {
    for spot in &hook.trace.unquoted {
        let message = "the shell splits this path at spaces, so the hook fails in a folder such as `My Projects`";
        // Inside quotes, `~` is no longer the home folder.
        let quoted = format!("\"{}\"", spot.text().replace("-~/", "-$HOME/"));
        let safety = if quotes_only_join(hook, spot) { Safety::Safe } else { Safety::Unsafe };
        reporter
            .add(spot, message, format!("write `{quoted}`"))
            .repair(safety, [spot.replace(&quoted)]);
    }
    for spot in &hook.trace.split_again {
        let message = "a second shell reads this path as code and splits it at spaces, so the hook fails in a folder such as `My Projects`";
        reporter.add(
            spot,
            message,
            format!("put the code in single quotes, with `\"{}\"` inside them", spot.text()),
        );
    }
}

/// Whether quotes around this expansion do nothing but keep its value in one piece.
fn quotes_only_join(hook: &AnalyzedHook, spot: &Spot) -> bool {
    let Some(handler) = hook.command() else { return false };
    let (command, expansion) = (handler.command.as_str(), spot.text());
    // Backticks and backslashes change how quotes nest, and `IFS` shows that splitting is intended.
    // If the spot is not in the command's own text, it is in quoted code for a second shell.
    let has_own_quoting = command.contains(['`', '\\']) || command.contains("IFS");
    if has_own_quoting || command.get(spot.span.clone()) != Some(expansion) {
        return false;
    }
    let inside = expansion.trim_start_matches(['$', '{']).trim_end_matches('}');
    let (name, default) = inside.split_once(":-").unwrap_or((inside, ""));
    let is_name = name.chars().all(|c| c.is_ascii_uppercase() || c == '_');
    let places = ["$PWD", "$HOME", "$(pwd)"];
    let rest = places.iter().find_map(|place| default.strip_prefix(place));
    let is_plain_default = match rest {
        Some(rest) => rest.is_empty() || (rest.starts_with('/') && rest.chars().all(is_plain)),
        None => default.chars().all(is_plain),
    };

    // A word that comes out empty is dropped, and in quotes it is an argument.
    let is_in_longer_word = command[spot.span.end..].starts_with(is_plain);
    let expansions = command.matches(&format!("${name}")).count()
        + command.matches(&format!("${{{name}")).count();
    let is_left_alone = command.matches(name).count() == expansions;
    let is_always_set = name == "CLAUDE_PROJECT_DIR" || matches!(hook.source, Source::Plugin(_));
    let is_never_empty = is_always_set || is_in_longer_word || default.contains(['/', '.']);
    is_name && is_plain_default && is_left_alone && is_never_empty
}

/// A character that means the same to a shell with quotes and without.
fn is_plain(c: char) -> bool {
    c.is_alphanumeric() || "/._-".contains(c)
}
