//! The lint rule `matcher-dead`: a matcher cannot fit what it was meant for.

use tenter_base::nearest;
use tenter_engine::event::Subject;
use tenter_engine::tools::rules::{BUILT_IN_TOOLS, canonical_tool};
use tenter_engine::tools::{Matcher, MatcherForm, RuleId, Severity};

use crate::Safety;
use crate::analyzed_hook::AnalyzedHook;
use crate::rule::{Check, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::MatcherDead,
    severity: Severity::Error,
    summary: "A matcher cannot fit what it was meant for",
    explanation:
        "Names are compared exactly, with case. Anything but names, `|` and `,` makes the matcher a
JavaScript regex over that one name: there is no expression language, and no glob over files. A
regex that does not compile fits nothing. An expression with `||` has an empty alternative, and
so fits everything.

A name that is no known tool is a warning. A retired name such as `MultiEdit` is passed over
where it stands beside a live one.

`--unsafe-fixes` corrects a name's case.",
    wrong: r#""matcher": "bash""#,
    right: r#""matcher": "Bash""#,
    is_grouped: true,
    check: Check::Hook(check),
};

/// Names that Claude Code once had.
const RETIRED: [&str; 7] =
    ["MultiEdit", "LS", "NotebookRead", "TodoRead", "BashOutput", "SlashCommand", "TeamCreate"];

fn check(hook: &AnalyzedHook, reporter: &mut Reporter) {
    let (matcher, spec) = (&hook.matcher, hook.event.spec());
    let values = match spec.subject {
        Subject::None | Subject::FileName => return,
        Subject::Tool if spec.values.is_empty() => BUILT_IN_TOOLS,
        _ => spec.values,
    };
    match matcher.form() {
        MatcherForm::Everything => {}
        MatcherForm::Names if spec.subject == Subject::Model => models(hook, reporter),
        MatcherForm::Names => names(hook, values, reporter),
        MatcherForm::Regex if super::matcher_is_rule::written_rule(hook).is_some() => {}
        MatcherForm::Regex => regex(hook, values, reporter),
    }
}

fn models(hook: &AnalyzedHook, reporter: &mut Reporter) {
    for alias in hook.matcher.names().filter(|name| ["opus", "sonnet", "haiku"].contains(name)) {
        let message = format!("the matcher sees a model's full name, so `{alias}` fits none");
        reporter.add(
            &hook.matcher_spot().narrowed_to(alias),
            message,
            format!("write `.*{alias}.*`"),
        );
    }
}

fn names(hook: &AnalyzedHook, values: &[&'static str], reporter: &mut Reporter) {
    let (matcher, event) = (&hook.matcher, hook.event);
    // Tools come and go, so the list of their names is not complete as the other lists are.
    let takes_any_tool = hook.is_on_tool_event() && event.spec().values.is_empty();
    let is_live = |name: &str| {
        values.is_empty()
            || values.contains(&canonical_tool(name))
            || (takes_any_tool && name.starts_with("mcp__"))
    };
    let has_live = matcher.names().any(is_live);
    let result = if has_live { "that part fits nothing" } else { "the hook never runs" };
    for name in matcher.names().filter(|name| !is_live(name)) {
        let spot = hook.matcher_spot().narrowed_to(name);
        let is_left_out = |value: &&str| matcher.fits_tool(value) == Ok(false);
        let is_retired = takes_any_tool && RETIRED.contains(&name);
        if let Some(right) = values
            .iter()
            .chain(takes_any_tool.then_some(&"Task"))
            .find(|value| value.eq_ignore_ascii_case(name))
        {
            if is_left_out(right) {
                let message =
                    format!("names are case-sensitive: `{name}` is not `{right}`, so {result}");
                reporter
                    .add(&spot, message, format!("write `{right}`"))
                    .repair(Safety::Unsafe, [spot.replace(right)]);
            }
        } else if name.contains(' ') && name.split_whitespace().all(is_live) {
            let right = name.split_whitespace().collect::<Vec<_>>().join("|");
            reporter
                .add(
                    &spot,
                    format!("a space does not separate names, so {result}"),
                    format!("write `{right}`"),
                )
                .repair(Safety::Unsafe, [spot.replace(&right)]);
        } else if !takes_any_tool {
            reporter.add(
                &spot,
                format!("{event} never has the value `{name}`, so {result}"),
                format!("use one of {}", values.join(", ")),
            );
        } else {
            let near = nearest(name, values.iter().copied())
                .filter(|near| is_left_out(near) && !is_retired);
            if !has_live || near.is_some_and(|near| near.len().abs_diff(name.len()) <= 1) {
                let what = if is_retired { "no longer a tool" } else { "not a known tool" };
                let help = near.map_or(
                    "name a tool such as `Bash`, `Edit` or `Write`, or remove the hook".to_owned(),
                    |near| format!("write `{near}`"),
                );
                reporter
                    .add(&spot, format!("`{name}` is {what}, so {result}"), help)
                    .severity(Severity::Warning);
            }
        }
    }
}

fn regex(hook: &AnalyzedHook, values: &[&str], reporter: &mut Reporter) {
    let (matcher, spot) = (&hook.matcher, hook.matcher_spot());
    let text = matcher.text();
    let is_expression = ["==", "&&", " matches ", "!=", "tool_input", "tool_name"]
        .iter()
        .any(|mark| text.contains(mark));
    let fits_any = values.iter().any(|value| matcher.fits_tool(value) == Ok(true));
    let by_input =
        "put the tool's name in the matcher, and a rule such as `Edit(*.ts)` in the handler's `if`";
    if matcher.syntax_error().is_none() && text.contains("||") && matcher.fits("") == Ok(true) {
        let message = "a matcher is a regex, where `||` holds an empty alternative, so the hook runs for every tool";
        reporter.add(&spot, message, if is_expression { by_input } else { "write one `|`" });
    } else if is_expression && !fits_any {
        reporter.add(
            &spot,
            "a matcher is a regex over one name, not an expression, so the hook never runs",
            by_input,
        );
    } else if let Some(error) = matcher.syntax_error() {
        let help =
            if text.contains("*.") { by_input } else { "correct the regex; any text is `.*`" };
        reporter.add(
            &spot,
            format!(
                "the matcher is not a valid regex ({}), so the hook never runs",
                error.to_lowercase()
            ),
            help,
        );
    } else if !fits_any && !values.is_empty() {
        let lowered = Matcher::new(&text.to_lowercase(), hook.event);
        let other_case =
            values.iter().find(|value| lowered.fits(&value.to_lowercase()) == Ok(true));
        // Any plain word could be a part of an MCP tool's name.
        let may_be_mcp = values == BUILT_IN_TOOLS
            && (text.contains("mcp")
                || text.contains("__")
                || !(text.contains(['/', ' ', ':'])
                    || text.contains("\\.")
                    || text.starts_with('^')));
        let is_one_word = |value: &&&str| {
            text.to_lowercase().trim_start_matches(['^', '(']).starts_with(&value.to_lowercase())
        };
        let has_stray_end = values
            .iter()
            .any(|value| text.trim_end_matches(['.', '+']).eq_ignore_ascii_case(value));
        if let Some(value) = other_case.filter(is_one_word) {
            let message = format!(
                "a matcher is case-sensitive, so this does not fit `{value}` and the hook never runs"
            );
            reporter.add(&spot, message, format!("write `{value}`"));
        } else if !may_be_mcp || has_stray_end || !text.is_ascii() {
            let help = if values == BUILT_IN_TOOLS {
                by_input.to_owned()
            } else {
                format!("use one of {}", values.join(", "))
            };
            reporter.add(
                &spot,
                "this regex fits no name that the event can have, so the hook never runs",
                help,
            );
        }
    }
}
