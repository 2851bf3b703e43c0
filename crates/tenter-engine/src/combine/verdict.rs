//! The one place where an outcome's verdict and the four fields that it sums up are set, so that
//! they cannot contradict each other.

use super::Decision;
use crate::permission::CallRuling;
use crate::{Permission, Verdict};

/// Only [`conclude`] makes one, and an [`Outcome`](crate::Outcome) cannot be made without one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Conclusion {
    pub(crate) verdict: Verdict,
    pub(crate) blocked: bool,
    pub(crate) halt: bool,
    pub(crate) permission: Option<Permission>,
    _made_here: (),
}

/// `call` is what the rules made of the hooks' vote, on the events that decide a permission.
pub(crate) fn conclude(decision: &Decision, call: Option<&CallRuling>) -> Conclusion {
    // An unknown answer could have been anything: a denial, a rewrite, or the end of the turn.
    let unsure = decision.unknown.is_some() || call.is_some_and(|call| call.unsure);
    let permission = call.map(|call| match call.permission {
        Permission::Allow if unsure => Permission::Ask,
        other => other,
    });
    // Where there is a permission, the rules have had the last word on whether the call is blocked.
    let blocked = permission.map_or(decision.blocked, |permission| permission == Permission::Deny);
    let verdict = if unsure {
        Verdict::Unsure
    } else {
        match (permission, blocked, decision.halt) {
            (Some(Permission::Ask), ..) => Verdict::Ask,
            (Some(Permission::Defer), ..) => Verdict::Defer,
            (_, true, true) => Verdict::BlockAndHalt,
            (_, true, false) => Verdict::Block,
            (_, false, true) => Verdict::ProceedThenHalt,
            (_, false, false) => Verdict::Proceed,
        }
    };
    Conclusion { verdict, blocked, halt: decision.halt, permission, _made_here: () }
}
