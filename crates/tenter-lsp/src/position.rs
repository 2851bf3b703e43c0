//! Converting between the editor's positions (a URI and a UTF-16 column) and the linter's (a path
//! and a byte offset).

use std::ops::Range;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tenter_check::real_path;
use url::Url;

/// The path of a URI, with links in its folder resolved as the linter does. The file itself need
/// not exist, since it may be unsaved.
pub(crate) fn path_of(uri: &Value) -> Option<PathBuf> {
    let path = Url::parse(uri.as_str()?).ok()?.to_file_path().ok()?;
    if path.is_dir() {
        return real_path(&path).ok();
    }
    let in_real_folder = || Some(real_path(path.parent()?).ok()?.join(path.file_name()?));
    Some(in_real_folder().unwrap_or(path))
}

pub(crate) fn uri_of(path: &Path) -> Option<Value> {
    Some(Url::from_file_path(path).ok()?.as_str().into())
}

/// The byte offset of a position. A position past the end of its line, or of the text, gives that
/// end.
pub(crate) fn offset(text: &str, position: &Value) -> usize {
    let number = |name: &str| position[name].as_u64().unwrap_or(0) as usize;
    let start: usize = text.split_inclusive('\n').take(number("line")).map(str::len).sum();
    let line = text[start..].lines().next().unwrap_or_default();
    let mut column = 0;
    let is_there = |&(_, c): &(usize, char)| {
        column += c.len_utf16();
        column > number("character")
    };
    start + line.char_indices().find(is_there).map_or(line.len(), |(at, _)| at)
}

pub(crate) fn range(text: &str, span: &Range<usize>) -> Value {
    let position = |at: usize| {
        let before = &text[..text.floor_char_boundary(at)];
        let line = before.rsplit('\n').next().unwrap_or_default();
        json!({"line": before.matches('\n').count(), "character": line.encode_utf16().count()})
    };
    json!({"start": position(span.start), "end": position(span.end)})
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(tenter_testing::seeded())]

        #[test]
        fn a_position_leads_back_to_its_byte(before in "(a|é|😀|\n|\r\n){0,8}", after in "(a|é|😀|\n|\r\n){0,8}") {
            let (text, at) = (format!("{before}{after}"), before.len());
            prop_assert_eq!(offset(&text, &range(&text, &(at..at))["start"]), at);
        }
    }
}
