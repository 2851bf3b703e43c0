//! A shell command line as Claude Code reads it: one analysis for conditions and rules alike.
//!
//! The result is a [`Script`]: the line's simple commands and redirections, and an [`Opacity`] if
//! Claude Code gives up on reading it. There are three ways to get one. [`plain`] takes a line of
//! plain words without parsing it, [`walk`] reads a tree-sitter syntax tree, and [`rough`] splits
//! what is too long or does not parse.
//!
//! This deliberately copies Claude Code's limits, and is not a general Bash parser. Tools that want
//! to know what a script really does use `tenter-scripts`.

mod assignments;
mod command;
mod names;
mod opacity;
mod parse;
mod plain;
pub(crate) mod powershell;
mod redirects;
mod rough;
mod simple_command;
mod simple_line;
mod spelling;
mod variables;
mod walk;
mod words;
mod wrappers;

pub(crate) use command::{Command, Word};
pub use opacity::Opacity;
pub(crate) use simple_line::is_simple_line;

/// Claude Code does not parse a command of more UTF-16 units than this.
const MAX_PARSED_LENGTH: usize = 10_000;

/// The simple commands of a command line, and what stands in the way of approving it.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Script {
    /// Under an opacity, these are the commands that could be made out.
    pub(crate) commands: Vec<Command>,
    pub(crate) redirects: Vec<Redirect>,
    pub(crate) opacity: Option<Opacity>,
    /// In spite of the opacity, Claude Code trusts the commands' names.
    pub(crate) names_are_known: bool,
    /// The text was not fully parsed, so commands may be missing.
    pub(crate) is_rough: bool,
    /// For each `|`, how many of the commands come before it.
    pub(crate) pipes: Vec<usize>,
    /// What Claude Code takes for commands when it cuts the text at a `|` inside `$( )` or a block.
    /// Deny and ask rules are tried on these too.
    pub(crate) misread: Vec<Command>,
    /// Something that Claude Code approves only at times, as a clause for a person.
    pub(crate) doubt: Option<&'static str>,
    /// A construct that no `Bash(...)` rule approves, named for a person.
    pub(crate) obstacle: Option<&'static str>,
}

/// What Claude Code knows before it reads a line.
#[derive(Clone, Copy)]
pub(crate) struct Folders<'a> {
    /// The value of `$HOME`.
    pub(crate) home: &'a str,
    pub(crate) cwd: &'a str,
}

/// A redirection from or to a file.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Redirect {
    pub(crate) target: Word,
    pub(crate) writes: bool,
}

impl Script {
    pub(crate) fn from_bash(source: &str, folders: Folders) -> Self {
        // UTF-16 units are never more than bytes, so they are counted only for a long text.
        let too_long = source.len() > MAX_PARSED_LENGTH
            && source.encode_utf16().nth(MAX_PARSED_LENGTH).is_some();
        let mut script = if too_long {
            rough::split(source, Opacity::TooLong)
        } else {
            plain::read(source)
                .or_else(|| walk::read(source, folders))
                .unwrap_or_else(|| rough::split(source, Opacity::SyntaxError))
        };
        if !too_long && spelling::is_unreadable(source) {
            script.opacity = Some(Opacity::Spelling);
            script.names_are_known = false;
            script.misread.clear();
        }
        if script.commands.iter().any(Command::is_wrapped_too_deeply) {
            script.opacity = Some(Opacity::TooDeep);
            script.names_are_known = false;
        }
        script
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn read(source: &str) -> Script {
        Script::from_bash(source, Folders { home: "/home/ada", cwd: "/code" })
    }

    fn texts(source: &str) -> Vec<String> {
        read(source)
            .commands
            .iter()
            .map(|command| command::join(&command.words, |word| &word.text))
            .collect()
    }

    #[test]
    fn quotes_and_known_variables_are_resolved() {
        assert_eq!(texts(r#"x=push; g'i't $x "$HOME/a" \;"#), ["git push /home/ada/a ;"]);
    }

    #[test]
    fn a_variable_set_on_one_branch_is_not_known() {
        assert_eq!(read("a || x=push; git $x").opacity, Some(Opacity::Variable));
    }

    #[test]
    fn a_long_chain_is_not_deep() {
        let script = read(&["a"; 3000].join("&&"));
        assert_eq!((script.commands.len(), script.opacity), (3000, None));
    }

    #[test]
    fn deep_nesting_is_reported() {
        let nested = format!("{}a{}", "a $(".repeat(1500), ")".repeat(1500));
        assert_eq!(read(&nested).opacity, Some(Opacity::TooDeep));
        assert_eq!(read(&format!("{}a", "nice ".repeat(100))).opacity, Some(Opacity::TooDeep));
    }

    proptest! {
        #![proptest_config(crate::repeatable())]

        #[test]
        fn the_shortcut_agrees_with_the_parser(
            source in r"(git|if|time|export|sudo|[a-c0-9./_-]{1,3})( {1,2}(in|do|[a-c0-9./:,=@%+_-]{1,4})){0,4}",
        ) {
            if let Some(shortcut) = plain::read(&source) {
                prop_assert_eq!(Some(shortcut), walk::read(&source, Folders { home: "", cwd: "" }));
            }
        }

        #[test]
        fn a_command_at_the_start_is_never_lost(tail in r#"([a é'"`$(){};&|<>#=*\\\n]|<<|if |then |fi){0,16}"#) {
            let script = read(&format!("rm x; {tail}"));
            prop_assert!(script.commands.iter().any(|command| command.spellings.contains(&"rm x".to_owned())));
        }
    }
}
