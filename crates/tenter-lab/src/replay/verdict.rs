//! What is known of a call's permission, and when two such things differ.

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
    /// Hooks have a say and were run.
    Heard(Grounds),
    /// Hooks have a say and were not run. Even a deny rule waits for them, as they may rewrite
    /// the call.
    Pending(Grounds),
}

/// What a verdict rests on when hooks have a say.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Grounds {
    /// What the rules would say if the hooks said nothing.
    rules: Option<Permission>,
    /// Stands for those hooks and their code.
    hooks: u64,
}

impl Grounds {
    pub(super) fn new(ruling: &Ruling, hooks: u64) -> Self {
        Self { rules: Some(ruling.permission).filter(|_| !ruling.unsure), hooks }
    }
}

/// How two verdicts differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Difference {
    Certain,
    Possible,
}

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
            Some(hooks) => (ANY, Basis::Pending(Grounds::new(&ruling, hooks))),
            None => (only(Some(ruling.permission).filter(|_| !ruling.unsure)), Basis::Judged),
        };
        Self { possible, basis, because: ruling.because, rewrite: None }
    }

    pub(super) fn of(outcome: Outcome) -> Self {
        let words: Vec<_> = outcome.because.into_iter().chain(outcome.reason).collect();
        let possible = only(outcome.permission.filter(|_| !outcome.unsure));
        let rewrite = outcome.updated_input.filter(|_| !outcome.blocked);
        Self { possible, basis: Basis::Judged, because: words.join(": "), rewrite }
    }

    pub(super) fn unsure(because: &str) -> Self {
        Self { possible: ANY, basis: Basis::Judged, because: because.into(), rewrite: None }
    }

    /// The same verdict, as one that hooks were run for.
    pub(super) fn heard(self, grounds: Grounds) -> Self {
        Self { basis: Basis::Heard(grounds), ..self }
    }

    pub(super) fn permission(&self) -> Option<Permission> {
        if let &[permission] = self.possible { Some(permission) } else { None }
    }

    pub(super) fn is_pending(&self) -> bool {
        matches!(self.basis, Basis::Pending(_))
    }

    /// A permission only where that is known.
    pub(super) fn word(&self) -> &'static str {
        match (self.permission(), &self.basis) {
            (Some(permission), _) => permission.as_str(),
            (None, Basis::Recorded(Gate::Ran)) => "ran",
            (None, Basis::Recorded(Gate::Refused)) => "refused",
            (None, Basis::Recorded(_)) => "unknown",
            (None, Basis::Judged | Basis::Heard(_)) => "unsure",
            (None, Basis::Pending(Grounds { rules, .. })) => match rules {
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
            // Only a denial holds in whichever mode it was.
            (Basis::Recorded(_), _) => !has_mode && self.permission() != Some(Deny),
            // The same hook answered otherwise: it may count calls, or notice that it is in a copy.
            (Basis::Heard(then), Basis::Heard(now)) => then == now,
            _ => false,
        };
        self.compare(before).map(|it| if has_other_cause { Difference::Possible } else { it })
    }

    fn compare(&self, before: &Self) -> Option<Difference> {
        if !self.possible.iter().any(|permission| before.possible.contains(permission)) {
            return Some(Difference::Certain);
        }
        let is_possible = match (&before.basis, &self.basis) {
            // The hook that denied it then may well be among them.
            (Basis::Recorded(Gate::DeniedByHook), Basis::Pending(_)) => false,
            (Basis::Recorded(_), Basis::Pending(Grounds { rules, .. })) => {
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
