//! Looks up, adds and removes the members of a JSON object in a configuration file.
//!
//! The edits change the text directly, so the rest of the file keeps its layout. No edit is made in
//! YAML frontmatter: the functions return `None` for it.

use tenter_engine::tools::load::{Document, Member, Node};

use crate::Edit;

pub(crate) fn is_json(document: &Document) -> bool {
    document.text().trim_start_matches('\u{feff}').trim_start().starts_with('{')
}

/// The key and the value of one of an object's members.
pub(crate) fn member<'a>(object: &'a Node, key: &str) -> Option<&'a Member> {
    object.members().find(|member| member.key == key)
}

/// The items of the list under `key`. There are none if it is missing or is not a list.
pub(crate) fn items<'a>(object: &'a Node, key: &str) -> &'a [Node] {
    object.get(key).map_or(&[], Node::items)
}

pub(crate) fn whitespace_before(document: &Document, offset: usize) -> &str {
    let before = &document.text()[..offset];
    &before[before.trim_end().len()..]
}

/// Removes a member with the comma after it, or with the comma before it if it is the last. An
/// object's only member is not removed.
pub(crate) fn remove_member(document: &Document, object: &Node, key: &str) -> Option<Edit> {
    if !is_json(document) {
        return None;
    }
    let Member { key_span, value, .. } = member(object, key)?;
    let text = document.text();
    let span = if let Some(rest) = text[value.span.end..].trim_start().strip_prefix(',') {
        let next_member = text.len() - rest.trim_start().len();
        key_span.start..next_member
    } else {
        let previous_comma = text[..key_span.start].trim_end().strip_suffix(',')?.len();
        previous_comma..value.span.end
    };
    Some(Edit { span, text: String::new() })
}

/// Adds a member after the object's first, with the same spacing. `value` is JSON text.
pub(crate) fn add_member(
    document: &Document,
    object: &Node,
    key: &str,
    value: &str,
) -> Option<Edit> {
    if !is_json(document) || object.get(key).is_some() {
        return None;
    }
    let first = object.members().next()?;
    let colon = &document.text()[first.key_span.end..first.value.span.start];
    let mut gap = whitespace_before(document, first.key_span.start);
    // In `{"a": 1}` the first key has no space before it, but a second key should.
    if gap.is_empty() && colon.ends_with(' ') {
        gap = " ";
    }
    let end = first.value.span.end;
    Some(Edit { span: end..end, text: format!(",{gap}\"{key}\"{colon}{value}") })
}
