//! What a replay knows of a call's permission, and whether two such verdicts differ.
//!
//! A transcript does not always show what was decided, and hooks may not have been run. So a
//! verdict is a set of possible permissions, and a difference is either certain or only possible.

use tenter_client::transcript::Gate;
use tenter_engine::Outcome;
use tenter_engine::Permission::{self, Allow, Ask, Defer, Deny};
use tenter_engine::tools::{Object, Ruling};

const ANY: &[Permission] = &[Allow, Ask, Defer, Deny];

#[derive(Clone, Debug)]
pub(super) struct Verdict {
    /// What the permission may be.
    possible: &'static [Permission],
    basis: Basis,
    pub(super) because: String,
    pub(super) rewrite: Option<Object>,
}

#[derive(Clone, Debug, PartialEq)]
enum Basis {
    /// The transcript.
    Recorded(Gate),
    /// The rules, since no hook has a say.
    Judged,
    /// Hooks can affect it, and were run.
    HooksRun(Inputs),
    /// Hooks can affect it, and were not run. Even a deny rule is not final, since they may rewrite
    /// the call.
    Pending(Inputs),
}

/// What a verdict rests on when hooks have a say.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Inputs {
    /// What the rules would say if the hooks said nothing.
    rules: Option<Permission>,
    /// The fingerprint of those hooks.
    hooks: u64,
}

impl Inputs {
    pub(super) fn new(ruling: &Ruling, hooks: u64) -> Self {
        Self { rules: if_sure(ruling), hooks }
    }
}

/// How two verdicts differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Difference {
    Certain,
    Possible,
}

fn if_sure(ruling: &Ruling) -> Option<Permission> {
    if ruling.unsure { None } else { Some(ruling.permission) }
}

/// Just this permission; or any, if it is not known.
fn only(permission: Option<Permission>) -> &'static [Permission] {
    ANY.iter().find(|&&it| Some(it) == permission).map_or(ANY, std::slice::from_ref)
}

impl Verdict {
    pub(super) fn recorded(gate: Gate) -> Self {
        let (possible, because): (&[_], _) = match gate {
            Gate::Allowed => (&[Allow], "it ran unasked"),
            Gate::Asked => (&[Ask], "a person was asked"),
            Gate::Denied => (&[Deny], "a rule or the mode denied it"),
            Gate::DeniedByHook => (&[Deny], "a hook denied it"),
            Gate::Ran => (&[Allow, Ask], "it ran"),
            Gate::Refused => (&[Ask, Deny], "it was refused"),
            Gate::Unknown => (ANY, "no result is recorded"),
        };
        Self { possible, basis: Basis::Recorded(gate), because: because.into(), rewrite: None }
    }

    /// `pending` stands for the hooks that would have had a say, if there are any.
    pub(super) fn ruled(ruling: Ruling, pending: Option<u64>) -> Self {
        let (possible, basis) = match pending {
            Some(hooks) => (ANY, Basis::Pending(Inputs::new(&ruling, hooks))),
            None => (only(if_sure(&ruling)), Basis::Judged),
        };
        Self { possible, basis, because: ruling.because, rewrite: None }
    }

    pub(super) fn of(outcome: Outcome) -> Self {
        let words: Vec<_> = outcome.because.into_iter().chain(outcome.reason).collect();
        let possible = if outcome.unsure { ANY } else { only(outcome.permission) };
        let rewrite = if outcome.blocked { None } else { outcome.updated_input };
        Self { possible, basis: Basis::Judged, because: words.join(": "), rewrite }
    }

    pub(super) fn unsure(because: &str) -> Self {
        Self { possible: ANY, basis: Basis::Judged, because: because.into(), rewrite: None }
    }

    /// The same verdict, as one that hooks were run for.
    pub(super) fn with_hooks_run(self, inputs: Inputs) -> Self {
        Self { basis: Basis::HooksRun(inputs), ..self }
    }

    pub(super) fn permission(&self) -> Option<Permission> {
        if let &[permission] = self.possible { Some(permission) } else { None }
    }

    pub(super) fn is_pending(&self) -> bool {
        matches!(self.basis, Basis::Pending(_))
    }

    /// The verdict's name in the report. It is a permission's name only if that is known.
    pub(super) fn word(&self) -> &'static str {
        match (self.permission(), &self.basis) {
            (Some(permission), _) => permission.as_str(),
            (None, Basis::Recorded(Gate::Ran)) => "ran",
            (None, Basis::Recorded(Gate::Refused)) => "refused",
            (None, Basis::Recorded(_)) => "unknown",
            (None, Basis::Judged | Basis::HooksRun(_)) => "unsure",
            (None, Basis::Pending(Inputs { rules, .. })) => match rules {
                Some(Allow) => "hooks, else allow",
                Some(Ask) => "hooks, else ask",
                Some(Deny) => "hooks, else deny",
                _ => "hooks, else unsure",
            },
        }
    }

    /// `has_mode` is whether the transcript shows the call's permission mode.
    pub(super) fn difference_from(&self, before: &Self, has_mode: bool) -> Option<Difference> {
        let has_other_cause = match (&before.basis, &self.basis) {
            // Without the mode, only a denial is certain, since that is the same in every mode.
            (Basis::Recorded(_), _) => !has_mode && self.permission() != Some(Deny),
            // The same hook answered otherwise: it may count calls, or notice that it is in a copy.
            (Basis::HooksRun(then), Basis::HooksRun(now)) => then == now,
            _ => false,
        };
        self.compare(before).map(|it| if has_other_cause { Difference::Possible } else { it })
    }

    fn compare(&self, before: &Self) -> Option<Difference> {
        if !self.possible.iter().any(|permission| before.possible.contains(permission)) {
            return Some(Difference::Certain);
        }
        let is_possible = match (&before.basis, &self.basis) {
            // The hook that denied it then is probably among those that were not run.
            (Basis::Recorded(Gate::DeniedByHook), Basis::Pending(_)) => false,
            (Basis::Recorded(_), Basis::Pending(Inputs { rules, .. })) => {
                rules.is_some_and(|permission| !before.possible.contains(&permission))
            }
            (Basis::Recorded(_), _) => before.permission() == Some(Deny) && self.possible == ANY,
            _ if self.permission().and(before.permission()).is_some() => {
                return (self.rewrite != before.rewrite).then_some(Difference::Certain);
            }
            (then, now) => {
                (then, before.possible, &before.rewrite) != (now, self.possible, &self.rewrite)
            }
        };
        is_possible.then_some(Difference::Possible)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_is_certain_while_a_hook_is_unheard() {
        use Gate::*;
        let gates = [Allowed, Asked, Denied, DeniedByHook, Ran, Refused, Unknown];
        let ruled = |pending: Option<u64>| {
            ANY.iter().flat_map(move |&permission| {
                let because = String::new();
                let ruling =
                    Ruling { permission, because, by_hook: false, unsure: false, for_model: None };
                [Ruling { unsure: true, ..ruling.clone() }, ruling]
                    .map(|it| Verdict::ruled(it, pending))
            })
        };
        for pending in ruled(Some(1)) {
            assert_eq!((pending.permission(), pending.compare(&pending)), (None, None));
            for other in ruled(None).chain(ruled(Some(2))) {
                assert_eq!(pending.compare(&other), Some(Difference::Possible));
                assert_eq!(other.compare(&pending), Some(Difference::Possible));
            }
            for then in gates.map(Verdict::recorded) {
                assert_ne!(pending.compare(&then), Some(Difference::Certain));
            }
        }
    }
}
