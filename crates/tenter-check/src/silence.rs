//! Removes the findings that are silenced by a comment of the form `tenter: ignore[RULE] REASON`.
//!
//! The comment can be on the finding's own line, in the comment lines just above it, or anywhere in
//! the hook's handler. JSON has no comments, so there it is the value of a field such as `_comment`.

use std::collections::HashMap;
use std::ops::Range;

use tenter_engine::tools::RuleId;

use crate::Diagnostic;
use crate::loaded_config::LoadedConfig;

const MARKER: &str = "tenter: ignore[";
/// How a comment line starts in a script, and how a key that is used as a comment starts in JSON.
const COMMENT_STARTS: [&str; 6] = ["#", "//", "/*", "\"_", "\"$comment", "\"//"];

/// Whether a piece of text asks to ignore a rule. Of several comments, the greatest value counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Ignore {
    No,
    /// The rule is named but no reason is given, so the finding stays.
    WithoutReason,
    WithReason,
}

/// The text of the comment that silences a rule, up to where the reason goes.
pub fn ignore_comment(rule: RuleId) -> String {
    format!("{MARKER}{rule}] ")
}

/// Removes the silenced findings, and returns how many there were.
pub(crate) fn remove_silenced(config: &LoadedConfig, diagnostics: &mut Vec<Diagnostic>) -> usize {
    // Most files have no marker, and one search of a file is cheaper than one for each finding.
    let mut has_marker = HashMap::new();
    let count_before = diagnostics.len();
    diagnostics.retain_mut(|diagnostic| {
        let rule = diagnostic.finding.rule;
        let location = &diagnostic.finding.location;
        let mut ignore = Ignore::No;
        if let Some(hook) = &diagnostic.hook
            && let Some(document) = config.document(&hook.file)
            && let Some(handler) = document.text().get(hook.span.clone())
        {
            ignore = find_ignore(handler, rule);
        }
        if let Some(document) = &diagnostic.document
            && *has_marker
                .entry(location.file.clone())
                .or_insert_with(|| document.text().contains(MARKER))
        {
            let lines = line_with_comments_above(document.text(), location.span.start);
            ignore = ignore.max(find_ignore(lines, rule));
        }
        if ignore == Ignore::WithoutReason {
            let help = diagnostic.finding.fix.get_or_insert_default();
            help.push_str("; to silence it, add a reason after the `]`");
        }
        ignore != Ignore::WithReason
    });
    count_before - diagnostics.len()
}

/// The byte range of the line that contains `offset`, without its newline.
pub(crate) fn line_at(text: &str, offset: usize) -> Range<usize> {
    let (before, after) = text.split_at_checked(offset).unwrap_or((text, ""));
    let start = before.rfind('\n').map_or(0, |newline| newline + 1);
    let end = before.len() + after.find('\n').unwrap_or(after.len());
    start..end
}

fn line_with_comments_above(text: &str, offset: usize) -> &str {
    let mut lines = line_at(text, offset);
    while lines.start > 0 {
        let above = line_at(text, lines.start - 1);
        let content = text[above.clone()].trim_start();
        if !COMMENT_STARTS.iter().any(|start| content.starts_with(start)) {
            break;
        }
        lines.start = above.start;
    }
    &text[lines]
}

fn find_ignore(text: &str, rule: RuleId) -> Ignore {
    let mut found = Ignore::No;
    for after_marker in text.split(MARKER).skip(1) {
        let Some((rules, rest)) = after_marker.split_once(']') else { continue };
        if rules.split(',').any(|named| rule == named.trim()) {
            // The reason ends with its line, or with its JSON string.
            let reason = rest.split(['\n', '"']).next().unwrap_or_default();
            if reason.contains(char::is_alphanumeric) {
                return Ignore::WithReason;
            }
            found = Ignore::WithoutReason;
        }
    }
    found
}
