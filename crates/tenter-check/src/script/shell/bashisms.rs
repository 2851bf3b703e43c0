//! Constructs that Bash has and a POSIX `sh` lacks.

use crate::script::syntax::{Node, Syntax};
use crate::spot::Spot;

pub(super) fn find(root: &Node) -> Vec<(&'static str, Spot)> {
    let mut found = Vec::new();
    root.walk(&mut |node| found.extend(name(node).map(|name| (name, node.spot.clone()))));
    found
}

fn name(node: &Syntax) -> Option<&'static str> {
    let has = |word: &str| node.fields("argument").any(|argument| argument.text() == word);
    Some(match node.kind {
        "[[" | "<<<" | "&>" | "&>>" | "|&" | "function" | "declare" | "typeset" | "+=" | "((" => {
            node.kind
        }
        "array" | "subscript" => "NAME=(...)",
        "process_substitution" => "<(...)",
        "ansi_c_string" => "$'...'",
        "brace_expression" => "{1..9}",
        "variable_name" if node.text() == "BASH_SOURCE" => "BASH_SOURCE",
        "test_command" if node.child("[").is_some() && node.text().contains(" == ") => "[ a == b ]",
        "expansion" => match node.field_text("operator") {
            "/" | "//" | "/#" | "/%" => "${NAME/a/b}",
            ":" => "${NAME:0:1}",
            "," | ",," | "^" | "^^" => "${NAME,,}",
            "!" => "${!NAME}",
            _ => return None,
        },
        "command" => match node.field_text("name") {
            "set" if has("pipefail") => "set -o pipefail",
            "echo" if node.field_text("argument") == "-e" => "echo -e",
            "read" if has("-d") || has("-a") || has("-t") => "read -d",
            name => ["source", "shopt", "pushd", "popd", "mapfile", "readarray", "let"]
                .into_iter()
                .find(|builtin| *builtin == name)?,
        },
        _ => return None,
    })
}
