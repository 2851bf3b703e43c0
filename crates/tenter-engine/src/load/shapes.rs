//! What Claude Code demands of the settings other than `hooks`. One wrong value drops the file.

use super::node::{Data, Flaw, Node};

/// Measured on Claude Code; the file describes its own format.
const SHAPES: &str = include_str!("settings-shapes.txt");

const MARKETPLACE_KINDS: &[&str] = &[
    "url",
    "github",
    "git",
    "npm",
    "file",
    "directory",
    "skills-dir",
    "hostPattern",
    "pathPattern",
    "settings",
];

pub(super) fn flaws(settings: &Node) -> Vec<Flaw> {
    let mut flaws = Vec::new();
    for member in settings.members().filter(|member| member.key != "hooks") {
        for line in lines_for(&member.key) {
            let Some((path, shape)) = line.split_once(' ') else { continue };
            let steps: Vec<_> = path.split('.').skip(1).collect();
            check(&member.value, &member.key, &steps, shape, &mut flaws);
        }
    }
    for key in ["extraKnownMarketplaces", "additionalMarketplaces"] {
        let kinds = settings
            .get(key)
            .into_iter()
            .flat_map(Node::members)
            .filter_map(|entry| entry.value.at(&["source", "source"]));
        let unknown = kinds
            .filter(|kind| kind.as_str().is_some_and(|kind| !MARKETPLACE_KINDS.contains(&kind)));
        flaws.extend(unknown.map(|kind| Flaw::wrong("source", kind, "a kind of marketplace")));
    }
    for key in ["enabledMcpjsonServers", "disabledMcpjsonServers"] {
        let is_name = |text: &str| {
            !text.is_empty()
                && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
        };
        let wrong =
            settings.get(key).filter(|value| value.as_str().is_some_and(|text| !is_name(text)));
        flaws.extend(wrong.map(|value| Flaw::wrong(key, value, "a list")));
    }
    flaws
}

/// The lines of the table for one top-level setting. The table is sorted, so they are adjacent.
fn lines_for(key: &str) -> impl Iterator<Item = &'static str> {
    // With one of these characters, a key could match a nested path or a comment.
    let first = if key.contains(['.', ' ', '#']) {
        None
    } else {
        memchr::memmem::find(SHAPES.as_bytes(), format!("\n{key} ").as_bytes())
    };
    let lines = first.into_iter().flat_map(|at| SHAPES[at + 1..].lines());
    lines.take_while(move |line| {
        line.strip_prefix(key).is_some_and(|rest| rest.starts_with([' ', '.']))
    })
}

/// Follows `steps` down from `node`, and checks each value found there against `shape`.
fn check(node: &Node, name: &str, steps: &[&str], shape: &str, flaws: &mut Vec<Flaw>) {
    match steps {
        [] => {
            let shape = shape.trim_end_matches(" required");
            if !shape.split('|').any(|alternative| fits(node, alternative)) {
                flaws.push(Flaw::wrong(
                    name,
                    node,
                    &shape.split('|').map(in_words).collect::<Vec<_>>().join(" or "),
                ));
            }
        }
        ["[]", rest @ ..] => {
            for (index, item) in node.items().iter().enumerate() {
                check(item, &format!("{name}[{index}]"), rest, shape, flaws);
            }
        }
        [step, rest @ ..] => {
            for member in node.members().filter(|member| *step == "*" || member.key == *step) {
                check(&member.value, &format!("{name}.{}", member.key), rest, shape, flaws);
            }
            if rest.is_empty()
                && shape.ends_with(" required")
                && node.is_object()
                && node.get(step).is_none()
            {
                flaws.push(Flaw::at(node, format!("`{name}.{step}` is missing")));
            }
        }
    }
}

fn fits(node: &Node, shape: &str) -> bool {
    match (&node.data, shape) {
        (Data::Null, "null")
        | (Data::Bool(_), "bool")
        | (Data::List(_), "list")
        | (Data::Object(_), "object") => true,
        (Data::Bool(flag), literal) => literal.parse() == Ok(*flag),
        (Data::Text(text), _) => {
            shape == "string"
                || shape.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) == Some(text)
        }
        (&Data::Number(number), _) => {
            let (kind, range) = shape.split_once(':').unwrap_or((shape, ".."));
            let (low, high) = range.split_once("..").unwrap_or_default();
            (kind == "number" || (kind == "integer" && number.fract() == 0.0))
                && (low.parse().unwrap_or(f64::MIN)..=high.parse().unwrap_or(f64::MAX))
                    .contains(&number)
        }
        _ => false,
    }
}

fn in_words(shape: &str) -> String {
    let (kind, range) = match shape.split_once(':') {
        Some(parts) if !shape.starts_with('"') => parts,
        _ => (shape, ""),
    };
    let noun = match kind {
        "bool" => "true or false",
        "string" => "a string",
        "number" => "a number",
        "integer" => "a whole number",
        "list" => "a list",
        "object" => "an object",
        literal => literal,
    };
    match range.split_once("..") {
        Some((low, high)) if high.is_empty() || high.len() > 9 => format!("{noun} from {low}"),
        Some((low, high)) => format!("{noun} from {low} to {high}"),
        None => noun.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::load::Document;

    #[test]
    fn every_line_is_reached_from_its_key() {
        for line in SHAPES.lines().filter(|line| !line.starts_with('#')) {
            let key = line.split([' ', '.']).next().unwrap();
            assert!(lines_for(key).any(|found| found == line), "{line}");
        }
    }

    #[test]
    fn a_flaw_names_its_setting() {
        let text = r#"{"cleanupPeriodDays": 0, "permissions": {"additionalDirectories": ["a", 1]}, "statusLine": {"type": "command"}, "mine": 1}"#;
        let document = Document::json(Path::new("f"), text.into()).unwrap();
        let problems: Vec<_> =
            flaws(document.root().unwrap()).into_iter().map(|flaw| flaw.problem).collect();
        assert_eq!(
            problems,
            [
                "`cleanupPeriodDays` is 0, not a whole number from 1",
                "`permissions.additionalDirectories[1]` is 1, not a string",
                "`statusLine.command` is missing",
            ]
        );
    }
}
