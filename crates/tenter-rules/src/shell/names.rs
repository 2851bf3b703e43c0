//! The one shape of unreadable command whose program names the client still trusts: a lone
//! command without wrappers, whose only unknowns are bare variables and lone commands in `$( )`.

use tree_sitter::Node;

use super::walk::children;

/// Whether the tree under `program` has that shape.
pub(super) fn are_known(program: Node) -> bool {
    let mut pending = vec![program];
    while let Some(node) = pending.pop() {
        let parts: Vec<Node> = children(node).filter(Node::is_named).collect();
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
            "command" | "word" | "number" | "string_content" => true,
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
