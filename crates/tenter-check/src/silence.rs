//! Silencing one finding where it stands: `tenter: ignore[RULE] REASON`.
//!
//! The words count on the finding's own line, in comment lines just above it, and anywhere in the
//! handler that it concerns. JSON has no comments, so there they are the text of a spare field.

use std::ops::Range;

use crate::Diagnostic;
use crate::unit::Unit;

const MARK: &str = "tenter: ignore[";

/// What the text beside a finding says of it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Plea {
    None,
    WithoutReason,
    WithReason,
}

/// The words that silence a rule, up to where the reason goes.
pub fn silencing_words(rule: &str) -> String {
    format!("{MARK}{rule}] ")
}

/// Takes out the findings that are silenced. Gives how many there were.
pub(crate) fn remove_silenced(unit: &Unit, diagnostics: &mut Vec<Diagnostic>) -> usize {
    let mut marked = std::collections::HashMap::new();
    let before = diagnostics.len();
    diagnostics.retain_mut(|diagnostic| {
        let (rule, place) = (diagnostic.finding.rule, &diagnostic.finding.location);
        let handler = diagnostic
            .hook
            .as_ref()
            .and_then(|hook| unit.document(&hook.file)?.text().get(hook.span.clone()));
        let document = diagnostic.document.as_ref().filter(|document| {
            *marked.entry(place.file.clone()).or_insert_with(|| document.text().contains(MARK))
        });
        let lines = document.map(|document| with_comments_above(document.text(), place.span.start));
        let plea = [handler, lines].into_iter().flatten().map(|text| plea(text, rule)).max();
        if plea == Some(Plea::WithoutReason) {
            let cure = diagnostic.finding.fix.get_or_insert_default();
            cure.push_str("; to silence it, add a reason after the `]`");
        }
        plea != Some(Plea::WithReason)
    });
    before - diagnostics.len()
}

/// The bytes of the line that holds this one, without its end.
pub(crate) fn line_at(text: &str, at: usize) -> Range<usize> {
    let (before, after) = text.split_at_checked(at).unwrap_or((text, ""));
    before.rfind('\n').map_or(0, |end| end + 1)
        ..before.len() + after.find('\n').unwrap_or(after.len())
}

fn with_comments_above(text: &str, at: usize) -> &str {
    let mut lines = line_at(text, at);
    while lines.start > 0 {
        let above = line_at(text, lines.start - 1);
        let start = text[above.clone()].trim_start();
        if !["#", "//", "/*", "\"_", "\"$comment", "\"//"]
            .iter()
            .any(|mark| start.starts_with(mark))
        {
            break;
        }
        lines.start = above.start;
    }
    &text[lines]
}

fn plea(text: &str, rule: &str) -> Plea {
    let one = |after_mark: &str| {
        let (rules, rest) = after_mark.split_once(']')?;
        let reason = rest.split(['\n', '"']).next().unwrap_or_default();
        let has_reason = reason.contains(char::is_alphanumeric);
        let is_named = rules.split(',').any(|named| named.trim() == rule);
        is_named.then_some(if has_reason { Plea::WithReason } else { Plea::WithoutReason })
    };
    text.split(MARK).skip(1).filter_map(one).max().unwrap_or(Plea::None)
}
