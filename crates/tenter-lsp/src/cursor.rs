//! Where the cursor stands in JSON or in YAML frontmatter. The text is being typed, so it is seldom
//! valid, and only what comes before the cursor is looked at.

/// A place in a document.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Cursor {
    /// The keys that lead to the object that it is in, outermost first.
    pub(crate) path: Vec<String>,
    /// The key whose value it is in; `None` where a key is to be typed.
    pub(crate) key: Option<String>,
    /// Whether what is inserted must bring its own quotes.
    pub(crate) needs_quotes: bool,
}

pub(crate) fn in_json(before: &str) -> Cursor {
    // For each open bracket, the key whose value is being written inside it.
    let mut open: Vec<Option<String>> = Vec::new();
    let (mut string, mut in_string, mut is_escaped) = (String::new(), false, false);
    for c in before.chars() {
        match c {
            '"' if !is_escaped => {
                in_string = !in_string;
                if in_string {
                    string.clear();
                }
            }
            '\n' => in_string = false,
            _ if in_string => string.push(c),
            '{' | '[' => open.push(None),
            '}' | ']' => _ = open.pop(),
            ':' | ',' if let Some(key) = open.last_mut() => {
                *key = (c == ':').then(|| string.clone())
            }
            _ => {}
        }
        is_escaped = c == '\\' && !is_escaped;
    }
    let key = open.pop().flatten();
    Cursor { path: open.into_iter().flatten().collect(), key, needs_quotes: !in_string }
}

/// The cursor in a Markdown file's frontmatter, or `None` if it is outside that.
pub(crate) fn in_frontmatter(before: &str) -> Option<Cursor> {
    let body = before.trim_start_matches('\u{feff}').strip_prefix("---")?;
    if body.contains("\n---") {
        return None;
    }
    let mut lines = body.rsplit('\n').map(|line| {
        let content = line.trim_start_matches([' ', '-']);
        (
            line.len() - content.len(),
            content.split_once(':').map(|(key, _)| key.trim_matches(['"', '\'']).to_owned()),
        )
    });
    let (mut depth, key) = lines.next()?;
    let mut path = Vec::new();
    for (indent, parent) in lines {
        if let Some(parent) = parent
            && indent < depth
        {
            path.insert(0, parent);
            depth = indent;
        }
    }
    Some(Cursor { path, key, needs_quotes: false })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn both_formats_give_the_same_place() {
        let json = in_json(
            r#"{"a": "}\"", "hooks": {"Stop": [{"hooks": []}, {"hooks": [{"if": "x", "type": "co"#,
        );
        let yaml = in_frontmatter(
            "---\na: b\nhooks:\n  Stop:\n    - hooks:\n        - if: x\n          type: co",
        );
        assert_eq!(
            (&*json.path.join(" "), json.key.as_deref()),
            ("hooks Stop hooks", Some("type"))
        );
        assert_eq!(yaml, Some(json));
    }

    proptest! {
        #![proptest_config(tenter_testing::seeded())]

        #[test]
        fn a_finished_member_does_not_move_the_cursor(key in ".{0,8}", value in ".{0,8}") {
            let member = serde_json::json!({key: [value]}).to_string();
            let after = in_json(&format!("{{\"hooks\": {}, ", member.trim_end_matches('}')));
            prop_assert_eq!(after, in_json("{\"hooks\": {"));
        }
    }
}
