//! When Claude Code still trusts the program names in a command that it cannot otherwise read. That
//! is so only for a single command without wrappers, whose unknown parts are bare variables, or
//! single commands in `$( )`.

use tree_sitter::Node;

use super::Word;
use super::walk::children;

/// Whether the program may take an argument for code or for a variable's name.
pub(super) fn interprets_arguments(words: &[Word]) -> bool {
    #[rustfmt::skip]
    const PROGRAMS: &[&str] = &[
        ".", "alias", "ash", "awk", "bash", "bun", "busybox", "cmd", "csh", "dash", "deno", "eval",
        "exit", "expect", "find", "fish", "gawk", "ksh", "let", "lua", "mawk", "nawk", "node",
        "nodejs", "parallel", "perl", "php", "powershell", "printf", "pwsh", "python", "read",
        "return", "ruby", "runuser", "set", "sh", "source", "su", "tcsh", "test", "trap", "zsh",
    ];
    let name = words.first().and_then(|word| word.text.rsplit('/').next()).unwrap_or_default();
    let without_version = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    PROGRAMS.contains(&name) || PROGRAMS.contains(&without_version)
}

/// Whether the tree under `program` has that shape.
pub(super) fn are_known(program: Node, source: &str) -> bool {
    let mut pending = vec![program];
    while let Some(node) = pending.pop() {
        let parts: Vec<Node> =
            children(node).filter(|part| part.is_named() && part.kind() != "comment").collect();
        let holds = |kinds: &[&str]| parts.iter().all(|part| kinds.contains(&part.kind()));
        let fine = match node.kind() {
            "program" | "command_substitution" => {
                parts.len() == 1
                    && holds(&["command"])
                    && children(node).all(|part| part.kind() != "&")
            }
            "command_name" => holds(&["word"]),
            "string" | "concatenation" => {
                holds(&["word", "number", "string", "string_content", "command_substitution"])
            }
            "word" => !source[node.byte_range()].contains('\\'),
            "command" | "number" | "string_content" => true,
            "simple_expansion" => continue,
            _ => false,
        };
        if !fine {
            return false;
        }
        pending.extend(parts);
    }
    true
}
