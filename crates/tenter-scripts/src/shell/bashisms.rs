//! Constructs that Bash has and a POSIX `sh` lacks, and those that Bash 3.2 lacks.

use crate::spot::Spot;
use crate::syntax::{Node, Syntax};

/// Each construct under `root` that `sh` lacks, named as a finding shows it.
pub(super) fn missing_from_sh(root: &Node) -> Vec<(&'static str, Spot)> {
    let mut found = Vec::new();
    root.walk(&mut |node| {
        if let Some(name) = bash_construct(node) {
            found.push((name, node.spot.clone()));
        }
    });
    found
}

fn bash_construct(node: &Syntax) -> Option<&'static str> {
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

/// The construct that this node is, if it came with Bash 4 or later. macOS has Bash 3.2.
pub(super) fn missing_from_bash_3(node: &Syntax) -> Option<&'static str> {
    let has_flag = |flag: char| {
        node.named().any(|word| word.text().starts_with('-') && word.text().contains(flag))
    };
    let is_bare = |name: &str| node.text().trim_matches(['$', '{', '}', ' ']) == name;
    Some(match node.kind {
        "declaration_command" if has_flag('A') => "declare -A",
        "declaration_command" if has_flag('n') && node.child("export").is_none() => "declare -n",
        "declaration_command" if has_flag('g') => "declare -g",
        "case_statement" if node.named().any(|arm| arm.text().ends_with(";&")) => ";&",
        "pipeline" if node.child("|&").is_some() => "|&",
        "file_redirect" if node.child("&>>").is_some() => "&>>",
        "expansion" if node.child("subscript").is_some_and(|item| item.text().contains("[-")) => {
            "${NAME[-1]}"
        }
        "simple_expansion" | "expansion" if is_bare("EPOCHSECONDS") => "$EPOCHSECONDS",
        "simple_expansion" | "expansion" if is_bare("EPOCHREALTIME") => "$EPOCHREALTIME",
        "expansion" => match node.field_text("operator") {
            "," | ",," => "${NAME,,}",
            "^" | "^^" => "${NAME^^}",
            "@" => "${NAME@Q}",
            _ => return None,
        },
        "command" => match node.field_text("name") {
            "printf" if node.text().contains("%(") => "printf %(...)T",
            "exec" if node.text().starts_with("exec {") => "exec {NAME}>",
            "wait" if has_flag('n') => "wait -n",
            "shopt" if node.text().contains("globstar") => "shopt -s globstar",
            name => {
                ["mapfile", "readarray", "coproc"].into_iter().find(|builtin| *builtin == name)?
            }
        },
        _ => return None,
    })
}
