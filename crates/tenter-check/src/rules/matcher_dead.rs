use tenter_base::nearest;
use tenter_engine::event::Subject;
use tenter_engine::tools::rules::{BUILT_IN_TOOLS, canonical_tool};
use tenter_engine::tools::{Matcher, MatcherForm, Severity};

use crate::Safety;
use crate::rule::{Check, Report, Rule};
use crate::site::Site;

pub(super) const RULE: Rule = Rule {
    id: "matcher-dead",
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

/// Names that the client once had.
const RETIRED: [&str; 7] =
    ["MultiEdit", "LS", "NotebookRead", "TodoRead", "BashOutput", "SlashCommand", "TeamCreate"];

fn check(site: &Site, report: &mut Report) {
    let (matcher, spec) = (&site.hook.matcher, site.hook.event.spec());
    let values = match spec.subject {
        Subject::None | Subject::FileName => return,
        Subject::Tool if spec.values.is_empty() => BUILT_IN_TOOLS,
        _ => spec.values,
    };
    match matcher.form() {
        MatcherForm::Everything => {}
        MatcherForm::Names if spec.subject == Subject::Model => models(site, report),
        MatcherForm::Names => names(site, values, report),
        MatcherForm::Regex if super::matcher_is_rule::written_rule(site).is_some() => {}
        MatcherForm::Regex => regex(site, values, report),
    }
}

fn models(site: &Site, report: &mut Report) {
    for alias in site.hook.matcher.names().filter(|name| ["opus", "sonnet", "haiku"].contains(name))
    {
        let message = format!("the matcher sees a model's full name, so `{alias}` fits none");
        report.add(&site.matcher().narrowed_to(alias), message, format!("write `.*{alias}.*`"));
    }
}

fn names(site: &Site, values: &[&'static str], report: &mut Report) {
    let (matcher, event) = (&site.hook.matcher, site.hook.event);
    let is_open = site.is_on_a_tool() && event.spec().values.is_empty();
    let is_live = |name: &str| {
        values.is_empty()
            || values.contains(&canonical_tool(name))
            || (is_open && name.starts_with("mcp__"))
    };
    let has_live = matcher.names().any(is_live);
    let result = if has_live { "that part fits nothing" } else { "the hook never runs" };
    for name in matcher.names().filter(|name| !is_live(name)) {
        let spot = site.matcher().narrowed_to(name);
        let is_left_out = |value: &&str| matcher.fits_tool(value) == Ok(false);
        let is_retired = is_open && RETIRED.contains(&name);
        if let Some(right) = values
            .iter()
            .chain(is_open.then_some(&"Task"))
            .find(|value| value.eq_ignore_ascii_case(name))
        {
            if is_left_out(right) {
                let message =
                    format!("names are case-sensitive: `{name}` is not `{right}`, so {result}");
                report
                    .add(&spot, message, format!("write `{right}`"))
                    .repair(Safety::Unsafe, [spot.replace(right)]);
            }
        } else if name.contains(' ') && name.split_whitespace().all(is_live) {
            let right = name.split_whitespace().collect::<Vec<_>>().join("|");
            report
                .add(
                    &spot,
                    format!("a space does not separate names, so {result}"),
                    format!("write `{right}`"),
                )
                .repair(Safety::Unsafe, [spot.replace(&right)]);
        } else if !is_open {
            report.add(
                &spot,
                format!("{event} never has the value `{name}`, so {result}"),
                format!("use one of {}", values.join(", ")),
            );
        } else {
            let near = nearest(name, values.iter().copied())
                .filter(|near| is_left_out(near) && !is_retired);
            if !has_live || near.is_some_and(|near| near.len().abs_diff(name.len()) <= 1) {
                let what = if is_retired { "no longer a tool" } else { "not a known tool" };
                let cure = near.map_or(
                    "name a tool such as `Bash`, `Edit` or `Write`, or remove the hook".to_owned(),
                    |near| format!("write `{near}`"),
                );
                report
                    .add(&spot, format!("`{name}` is {what}, so {result}"), cure)
                    .severity(Severity::Warning);
            }
        }
    }
}

fn regex(site: &Site, values: &[&str], report: &mut Report) {
    let (matcher, spot) = (&site.hook.matcher, site.matcher());
    let text = matcher.text();
    let is_expression = ["==", "&&", " matches ", "!=", "tool_input", "tool_name"]
        .iter()
        .any(|mark| text.contains(mark));
    let fits_any = values.iter().any(|value| matcher.fits_tool(value) == Ok(true));
    let by_input =
        "put the tool's name in the matcher, and a rule such as `Edit(*.ts)` in the handler's `if`";
    if matcher.syntax_error().is_none() && text.contains("||") && matcher.fits("") == Ok(true) {
        report.add(&spot, "a matcher is a regex, where `||` holds an empty alternative, so the hook runs for every tool", if is_expression { by_input } else { "write one `|`" });
    } else if is_expression && !fits_any {
        report.add(
            &spot,
            "a matcher is a regex over one name, not an expression, so the hook never runs",
            by_input,
        );
    } else if let Some(error) = matcher.syntax_error() {
        let cure =
            if text.contains("*.") { by_input } else { "correct the regex; any text is `.*`" };
        report.add(
            &spot,
            format!(
                "the matcher is not a valid regex ({}), so the hook never runs",
                error.to_lowercase()
            ),
            cure,
        );
    } else if !fits_any && !values.is_empty() {
        let lowered = Matcher::new(&text.to_lowercase(), site.hook.event);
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
            report.add(&spot, format!("a matcher is case-sensitive, so this does not fit `{value}` and the hook never runs"), format!("write `{value}`"));
        } else if !may_be_mcp || has_stray_end || !text.is_ascii() {
            let cure = if values == BUILT_IN_TOOLS {
                by_input.to_owned()
            } else {
                format!("use one of {}", values.join(", "))
            };
            report.add(
                &spot,
                "this regex fits no name that the event can have, so the hook never runs",
                cure,
            );
        }
    }
}
