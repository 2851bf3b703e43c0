//! Edits to the structure of a JSON file that keep its layout. YAML gets none.

use tenter_engine::tools::load::{Document, Member, Node};

use crate::Edit;

pub(crate) fn is_json(document: &Document) -> bool {
    document.text().trim_start_matches('\u{feff}').trim_start().starts_with('{')
}

pub(crate) fn member<'a>(object: &'a Node, key: &str) -> Option<&'a Member> {
    object.members().find(|member| member.key == key)
}

/// The white space before an offset.
pub(crate) fn gap_before(document: &Document, at: usize) -> &str {
    let before = &document.text()[..at];
    &before[before.trim_end().len()..]
}

pub(crate) fn remove_member(document: &Document, object: &Node, key: &str) -> Option<Edit> {
    let Member { key_span, value, .. } = member(object, key).filter(|_| is_json(document))?;
    let text = document.text();
    let span = match text[value.span.end..].trim_start().strip_prefix(',') {
        Some(rest) => key_span.start..text.len() - rest.trim_start().len(),
        None => text[..key_span.start].trim_end().strip_suffix(',')?.len()..value.span.end,
    };
    Some(Edit { span, text: String::new() })
}

/// Adds a member after an object's first. `value` is JSON.
pub(crate) fn add_member(
    document: &Document,
    object: &Node,
    key: &str,
    value: &str,
) -> Option<Edit> {
    let first =
        object.members().next().filter(|_| is_json(document) && object.get(key).is_none())?;
    let colon = &document.text()[first.key_span.end..first.value.span.start];
    let gap = match gap_before(document, first.key_span.start) {
        "" if colon.ends_with(' ') => " ",
        gap => gap,
    };
    let at = first.value.span.end;
    Some(Edit { span: at..at, text: format!(",{gap}\"{key}\"{colon}{value}") })
}
