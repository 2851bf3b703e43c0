//! Editing `permissions` in a settings file: atomically, and leaving the rest as it was written.

use std::fs;
use std::io;
use std::path::Path;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstRootNode};
use tenter_base::replace_file;

use crate::PermissionMode;

/// One change under `permissions`.
pub(super) enum Edit {
    List {
        name: &'static str,
        add: Vec<String>,
        /// `None` removes all that is there.
        remove: Option<Vec<String>>,
    },
    Mode(PermissionMode),
}

impl Edit {
    pub(super) fn removes(&self, entry: &str) -> bool {
        match self {
            Self::List { remove: None, .. } => true,
            Self::List { remove: Some(listed), .. } => listed.iter().any(|own| own == entry),
            Self::Mode(_) => false,
        }
    }

    /// Returns the edited text. A file that is not valid is an error, so that it is never
    /// overwritten.
    pub(super) fn apply(&self, text: &str) -> io::Result<String> {
        let damaged = |what: &str| {
            io::Error::new(
                io::ErrorKind::InvalidData,
                format!("{what}, so the change is not saved"),
            )
        };
        let body = text.trim_start_matches('\u{feff}');
        if !body.trim().is_empty() && serde_json::from_str::<serde::de::IgnoredAny>(body).is_err() {
            return Err(damaged("it is not JSON"));
        }
        let root = CstRootNode::parse(body, &ParseOptions::default())
            .map_err(|error| damaged(&error.to_string()))?;
        let permissions = root
            .object_value_or_create()
            .and_then(|settings| settings.object_value_or_create("permissions"));
        let permissions = permissions.ok_or_else(|| damaged("`permissions` is not an object"))?;
        match self {
            Self::Mode(mode) => match permissions.get("defaultMode") {
                Some(existing) => existing.set_value(mode.as_str().into()),
                None => _ = permissions.append("defaultMode", mode.as_str().into()),
            },
            Self::List { name, add, .. } => {
                let list = permissions
                    .array_value_or_create(name)
                    .ok_or_else(|| damaged(&format!("`{name}` is not a list")))?;
                let text_of = |item: &CstNode| item.as_string_lit()?.decoded_value().ok();
                let is_removed = |item: &CstNode| {
                    text_of(item).is_some_and(|entry| self.removes(&entry) && !add.contains(&entry))
                };
                list.elements().into_iter().filter(is_removed).for_each(CstNode::remove);
                for entry in add {
                    if !list.elements().iter().any(|item| text_of(item).as_ref() == Some(entry)) {
                        list.append(CstInputValue::String(entry.clone()));
                    }
                }
            }
        }
        Ok(format!("{}{root}", &text[..text.len() - body.len()]))
    }
}

pub(super) fn edit_file(path: &Path, edit: &Edit) -> io::Result<()> {
    let before = match fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
        other => other?,
    };
    let after = edit.apply(&before)?;
    if after == before { Ok(()) } else { replace_file(path, &after) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allow(add: &[&str], remove: Option<&[&str]>) -> Edit {
        let owned = |entries: &[&str]| entries.iter().map(ToString::to_string).collect();
        Edit::List { name: "allow", add: owned(add), remove: remove.map(owned) }
    }

    #[test]
    fn an_edit_keeps_the_files_formatting() {
        let before = "\u{feff}{\r\n\t\"é\":1.50,\r\n\t\"permissions\": {\r\n\t\t\"allow\": [\r\n\t\t\t\"A\"\r\n\t\t]\r\n\t}\r\n}";
        let after = allow(&["A", "B(\"\\)"], Some(&[])).apply(before).unwrap();
        assert_eq!(after, before.replace("\"A\"", "\"A\",\r\n\t\t\t\"B(\\\"\\\\)\""));
        assert_eq!(allow(&[], Some(&["B(\"\\)"])).apply(&after).unwrap(), before);
    }

    #[test]
    fn replacing_drops_the_others() {
        let after = allow(&["B"], None).apply(r#"{"permissions": {"allow": ["B", "A"]}}"#).unwrap();
        assert_eq!(after, r#"{"permissions": {"allow": ["B"]}}"#);
    }

    #[test]
    fn a_damaged_file_is_not_touched() {
        for text in ["{\"a\": 1,}", "[]", "{\"permissions\": {\"allow\": \"A\"}}"] {
            assert!(allow(&["A"], None).apply(text).is_err(), "{text}");
        }
    }
}
