//! The reasons for which Claude Code gives up on reading a command.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Why Claude Code cannot tell what a shell command will run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Opacity {
    /// `$( )` or backticks.
    Substitution,
    /// `<( )` or `>( )`.
    ProcessSubstitution,
    /// A variable without a known value, or any `${ }`.
    Variable,
    /// An assignment that changes how commands run, such as one to `PATH`.
    Assignment,
    /// Arithmetic on more than plain numbers.
    Arithmetic,
    /// `{a,b}` or `{1..3}`.
    BraceExpansion,
    /// `{ }`, `(( ))`, `(a; b)`, `case`, a function or a counting loop.
    Compound,
    /// A here-document with an unquoted delimiter, or with more on its first line.
    HereDocument,
    /// A redirection of an unusual form.
    Redirection,
    /// `$'...'`, an escaped space, a quote after `{`, or an unusual character.
    Spelling,
    /// It does not parse.
    SyntaxError,
    /// It has over 10,000 characters.
    TooLong,
    /// It nests over 64 levels deep, or has over 16 wrappers.
    TooDeep,
}

impl fmt::Display for Opacity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Substitution => "the command holds `$( )` or backticks",
            Self::ProcessSubstitution => "the command holds `<( )`",
            Self::Variable => "the command holds a variable whose value is not known",
            Self::Assignment => "the command sets a variable that changes how commands run",
            Self::Arithmetic => "the command holds arithmetic on variables",
            Self::BraceExpansion => "the command holds a brace expansion",
            Self::Compound => "the command holds a group, a `case`, a function or a counting loop",
            Self::HereDocument => {
                "the command holds a here-document that Claude Code does not read"
            }
            Self::Redirection => "the command holds an unusual redirection",
            Self::Spelling => {
                "the command holds an escape or a spelling that Claude Code does not read"
            }
            Self::SyntaxError => "the command does not parse",
            Self::TooLong => "the command is over 10,000 characters long",
            Self::TooDeep => "the command is nested too deeply",
        })
    }
}
