//! How the client puts `CLAUDE_CODE_SHELL_PREFIX` in front of a shell line.

use tenter_base::shell_quote;

/// The variable that names a program for the client to run its shell lines through.
pub const SHELL_PREFIX: &str = "CLAUDE_CODE_SHELL_PREFIX";

/// The line that the client gives its shell in place of `line`.
///
/// All of `prefix` up to its last ` -` is one program, spaces included. The rest is left for the
/// shell to read. A blank prefix is none.
pub fn behind_prefix(prefix: &str, line: &str) -> String {
    let prefix = prefix.trim();
    if prefix.is_empty() {
        return line.to_owned();
    }
    match prefix.rsplit_once(" -") {
        Some((program, options)) => {
            format!("{} -{options} {}", shell_quote(program), shell_quote(line))
        }
        None => format!("{} {}", shell_quote(prefix), shell_quote(line)),
    }
}
