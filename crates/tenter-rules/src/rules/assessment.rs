//! What the rules and a tool's own checks make of a call, before the hooks' verdict and the mode
//! are applied.

use std::fmt::Display;

use super::rule::Rule;

/// The longest quotation of a command or path in an explanation.
const MAX_QUOTED_CHARS: usize = 120;

/// The variants are ranked by [`Assessment::strictness`]. Each
/// holds its reason, as a clause for a person.
#[derive(Debug)]
pub(super) enum Assessment {
    Denied {
        because: String,
        for_model: String,
    },
    /// A deny or ask rule may apply, and Tenter cannot tell. The verdict is unsure whatever hooks
    /// say.
    Undecidable(String),
    /// It asks in every mode, whatever hooks say.
    MustAsk(String),
    /// It asks, unless a hook allows it and supplies the answer.
    Question(String),
    /// It writes to a protected path, which only `bypassPermissions` approves.
    Protected(String),
    /// It changes something in plan mode, where a hook's allow does not count.
    ChangesInPlanMode(String),
    /// It needs approval, which a hook or the mode can give.
    Unapproved(String),
    /// Claude Code may or may not approve it by itself. A hook's `allow` settles that.
    MaybeApproved(String),
    Approved(String),
}

impl Assessment {
    pub(super) fn denied(rule: &Rule, subject: impl Display, for_model: String) -> Self {
        Self::Denied { because: fits(rule, subject), for_model }
    }

    pub(super) fn asked(rule: &Rule, subject: impl Display) -> Self {
        Self::MustAsk(fits(rule, subject))
    }

    pub(super) fn allowed(rule: &Rule, subject: impl Display) -> Self {
        Self::Approved(fits(rule, subject))
    }

    /// The stricter of the two; on a tie, this one.
    pub(super) fn and(self, other: Self) -> Self {
        if other.strictness() > self.strictness() { other } else { self }
    }

    fn strictness(&self) -> u8 {
        match self {
            Self::Approved(_) => 0,
            Self::MaybeApproved(_) => 1,
            Self::Unapproved(_) => 2,
            Self::ChangesInPlanMode(_) => 3,
            Self::Protected(_) => 4,
            Self::Question(_) => 5,
            Self::Undecidable(_) => 6,
            Self::MustAsk(_) => 7,
            Self::Denied { .. } => 8,
        }
    }
}

pub(super) fn fits(rule: &Rule, subject: impl Display) -> String {
    format!("{rule} fits {}", quoted(subject))
}

/// `subject` in backticks, on one line and of a readable length.
pub(super) fn quoted(subject: impl Display) -> String {
    let text = subject.to_string();
    let shown: String = text.chars().take_while(|c| *c != '\n').take(MAX_QUOTED_CHARS).collect();
    let cut = if shown.len() < text.len() { "..." } else { "" };
    format!("`{shown}{cut}`")
}
