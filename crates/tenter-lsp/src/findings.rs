//! Findings as the editor shows them: marks, quick fixes, and a rule's page on hover.

use std::ops::Range;

use serde_json::{Value, json};
use tenter_check::{Change, Diagnostic, Edit, Rule, Safety, ignore_comment};
use tenter_engine::tools::Severity;

use crate::position::range;

/// The command that sets a script's execute bit.
pub(crate) const MAKE_EXECUTABLE: &str = "tenter.makeExecutable";

fn text_of(found: &Diagnostic) -> &str {
    found.document.as_ref().map_or("", |document| document.text())
}

fn touches(found: &Diagnostic, span: &Range<usize>) -> bool {
    let own = &found.finding.location.span;
    own.start <= span.end && span.start <= own.end
}

pub(crate) fn diagnostic(found: &Diagnostic) -> Value {
    let finding = &found.finding;
    let severity = match finding.severity {
        Severity::Error => 1,
        Severity::Warning => 2,
        Severity::Info => 3,
    };
    let cure = finding.fix.as_ref().map_or(String::new(), |cure| format!("\nhelp: {cure}"));
    json!({
        "range": range(text_of(found), &finding.location.span),
        "severity": severity,
        "source": "tenter",
        "code": finding.rule,
        "message": format!("{}{cure}", finding.message),
    })
}

pub(crate) fn hover(findings: Vec<&Diagnostic>, at: usize) -> Value {
    let mut rules: Vec<_> = findings
        .iter()
        .filter(|found| touches(found, &(at..at)))
        .map(|found| found.finding.rule)
        .collect();
    rules.sort_unstable();
    rules.dedup();
    let pages: Vec<_> = rules.into_iter().filter_map(Rule::with_id).map(Rule::page).collect();
    if pages.is_empty() {
        return Value::Null;
    }
    json!({"contents": {"kind": "markdown", "value": pages.join("\n---\n\n")}})
}

/// The fixes for the findings on the lines of `span`.
pub(crate) fn actions(findings: Vec<&Diagnostic>, span: &Range<usize>, uri: &Value) -> Value {
    let mut actions = Vec::new();
    for found in findings {
        let text = text_of(found);
        if !touches(found, &(line_start(text, span.start)..line_end(text, span.end))) {
            continue;
        }
        let action = |title: String| json!({"title": title, "kind": "quickfix", "diagnostics": [diagnostic(found)]});
        let changes = |edits: &[Edit]| {
            let edit =
                |edit: &Edit| json!({"range": range(text, &edit.span), "newText": edit.text});
            let edits: Value = edits.iter().map(edit).collect();
            json!({"changes": {uri.as_str().unwrap_or_default(): edits}})
        };
        if let Some(repair) = &found.repair {
            let warning = if repair.safety == Safety::Safe { "" } else { " (changes what runs)" };
            let mut fix = action(format!("Fix {}{warning}", found.finding.rule));
            fix["isPreferred"] = json!(repair.safety == Safety::Safe);
            match &repair.change {
                Change::Text(edits) => fix["edit"] = changes(edits),
                Change::MakeExecutable(path) => {
                    fix["command"] = json!({
                        "title": "Make it executable",
                        "command": MAKE_EXECUTABLE,
                        "arguments": [path.to_string_lossy()],
                    });
                }
            }
            actions.push(fix);
        }
        if let Some(edit) = silencing_comment(found) {
            let mut silence = action(format!("Silence {} here, with a reason", found.finding.rule));
            silence["edit"] = changes(&[edit]);
            actions.push(silence);
        }
    }
    actions.into()
}

/// A comment above the finding's line, for the person to end with a reason.
fn silencing_comment(found: &Diagnostic) -> Option<Edit> {
    let (text, place) = (text_of(found), &found.finding.location);
    let mark = match place.file.extension()?.to_str()? {
        "sh" | "bash" | "py" => "#",
        "js" | "cjs" | "mjs" | "ts" | "cts" | "mts" => "//",
        _ => return None,
    };
    let start = line_start(text, place.span.start);
    let (before, line) = (text[..start].trim_end_matches(['\r', '\n']), &text[start..]);
    // A comment cannot stand above `#!`, or within a line that is continued.
    if line.trim_start_matches('\u{feff}').starts_with("#!") || before.ends_with('\\') {
        return None;
    }
    let indent = &line[..line.len() - line.trim_start_matches([' ', '\t']).len()];
    let end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    Some(Edit {
        span: start..start,
        text: format!("{indent}{mark} {}{end}", ignore_comment(found.finding.rule)),
    })
}

fn line_start(text: &str, at: usize) -> usize {
    text[..text.floor_char_boundary(at)].rfind('\n').map_or(0, |end| end + 1)
}

fn line_end(text: &str, at: usize) -> usize {
    let at = text.floor_char_boundary(at);
    text[at..].find('\n').map_or(text.len(), |length| at + length)
}
