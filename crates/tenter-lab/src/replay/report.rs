//! What a replay found, gathered in bounded memory.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use serde::Serialize;
use serde_json::Value;
use tenter_base::head;
use tenter_base::parse_json;
use tenter_client::transcript::{Call, Entry, Shown, Totals};
use tenter_engine::tools::{Hook, Severity};
use tenter_engine::{Finding, Permission};

use super::side::Side;
use super::verdict::{Difference, Verdict};
use super::{Baseline, Replay};
use crate::Error;
use crate::sandbox::Mechanism;

/// The different calls that are listed for each kind of change.
const CASES: usize = 1000;
/// The characters that are kept of a command or a reason.
const TEXT: usize = 300;

/// The result of a replay.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct ReplayReport {
    /// The file or revision compared with; without one, it is what Claude Code decided at the time.
    pub against: Option<String>,
    /// Whether PreToolUse hooks were run.
    pub executed: bool,
    /// How they were contained, if they were.
    pub containment: Option<Mechanism>,
    /// Why some hooks' answers could not be had in containment, which makes their calls unsure.
    pub hindered: BTreeSet<String>,
    /// What was read.
    #[serde(flatten)]
    pub totals: Totals,
    /// How often hooks failed or timed out in the sessions themselves.
    pub past_failures: usize,
    /// The calls that were judged.
    pub calls: usize,
    /// Their verdicts under the current configuration.
    pub verdicts: Verdicts,
    /// The verdicts that change, then those that may.
    pub changes: Vec<Change>,
    /// The current configuration's hooks.
    pub hooks: Vec<HookCount>,
    /// The other configuration's hooks that failed when they were run.
    pub failed_before: Vec<String>,
    /// The calls that the engine could not judge.
    pub unjudged_calls: usize,
    /// Where the first of them is, and why.
    pub first_unjudged: Option<String>,
    /// What Claude Code would drop from the current configuration.
    pub findings: Vec<Finding>,
    /// The same for the other one.
    pub findings_before: Vec<String>,
}

/// How many calls get each verdict.
#[derive(Debug, Default, Serialize)]
#[allow(missing_docs, reason = "they are the permissions")]
pub struct Verdicts {
    pub allow: usize,
    pub ask: usize,
    pub defer: usize,
    pub deny: usize,
    /// The engine cannot know what Claude Code would decide.
    pub unsure: usize,
    /// It is up to hooks, which were not run.
    pub up_to_hooks: usize,
}

/// The calls that go from one verdict to another.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Change {
    /// The old verdict.
    pub before: &'static str,
    /// The new one.
    pub after: &'static str,
    /// False if hooks that were not run, or something that the engine cannot know, may undo it.
    pub certain: bool,
    /// How many calls.
    pub calls: usize,
    /// Up to 1,000 different ones, the commonest first.
    pub cases: Vec<Case>,
}

/// Calls of one tool on one command, path or address.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Case {
    /// The tool.
    pub tool: String,
    /// The command, path or address, or else the input.
    pub subject: String,
    /// How many calls.
    pub calls: usize,
    /// Why the first of them had the old verdict.
    pub was: String,
    /// Why it has the new one.
    pub because: String,
    /// What hooks now rewrite it to.
    pub rewritten: Option<String>,
    /// Its transcript.
    pub file: Arc<Path>,
    /// Its line there.
    pub line: u64,
}

/// How often one hook fired.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct HookCount {
    /// The hook.
    #[serde(flatten)]
    pub hook: Arc<Hook>,
    /// Its event.
    pub event: &'static str,
    /// How many of that event's occurrences transcripts show.
    pub shown: Shown,
    /// How often it fired on those.
    pub fired: usize,
    /// Whether it is known not to have fired.
    pub never_fired: bool,
    /// Why it is off.
    pub off: Option<String>,
    /// How often it denied the call, if it was run.
    pub denied: usize,
    /// How often it failed or timed out, if it was run.
    pub failed: usize,
}

#[derive(Default)]
struct Cases {
    calls: usize,
    /// Those that sort first, so that the list does not depend on which worker was quicker.
    listed: BTreeMap<(String, String), Case>,
}

/// The counts that the workers add to.
#[derive(Default)]
pub(super) struct Tally {
    calls: usize,
    verdicts: Verdicts,
    changes: BTreeMap<(Difference, &'static str, &'static str), Cases>,
    unjudged: usize,
    first_unjudged: Option<String>,
}

fn subject(input: &Value) -> String {
    input
        .as_object()
        .and_then(tenter_client::transcript::main_input)
        .map_or_else(|| head(&input.to_string(), TEXT), |text| head(text, TEXT))
}

impl Tally {
    pub(super) fn add(&mut self, entry: &Entry, call: &Call, before: Verdict, now: Verdict) {
        self.calls += 1;
        let count = match now.permission() {
            Some(Permission::Allow) => &mut self.verdicts.allow,
            Some(Permission::Ask) => &mut self.verdicts.ask,
            Some(Permission::Defer) => &mut self.verdicts.defer,
            Some(Permission::Deny) => &mut self.verdicts.deny,
            None if now.is_pending() => &mut self.verdicts.up_to_hooks,
            None => &mut self.verdicts.unsure,
        };
        *count += 1;
        // A subagent may have a mode of its own, which is not recorded.
        let has_mode = entry.setting.mode.is_some() && entry.setting.agent_id.is_empty();
        let Some(difference) = now.difference_from(&before, has_mode) else {
            return;
        };
        let cases = self.changes.entry((difference, before.word(), now.word())).or_default();
        cases.calls += 1;

        let input = parse_json(call.input.as_bytes()).unwrap_or_default();
        let key = (head(&call.tool, TEXT), subject(&input));
        let mut case = Case {
            tool: key.0.clone(),
            subject: key.1.clone(),
            calls: 1,
            was: head(&before.because, TEXT),
            because: head(&now.because, TEXT),
            rewritten: now.rewrite.map(|input| subject(&input.into())),
            file: Arc::clone(&entry.file),
            line: entry.line,
        };
        // The earliest call stands for its case, whichever worker got to it first.
        if let Some(known) = cases.listed.remove(&key) {
            let calls = known.calls + 1;
            let is_earlier = (&known.file, known.line) < (&case.file, case.line);
            case = Case { calls, ..if is_earlier { known } else { case } };
        }
        cases.listed.insert(key, case);
        if cases.listed.len() > CASES {
            cases.listed.pop_last();
        }
    }

    pub(super) fn refuse(&mut self, entry: &Entry, error: &Error) {
        self.unjudged += 1;
        let describe = || format!("{}:{}: {error}", entry.file.display(), entry.line);
        self.first_unjudged.get_or_insert_with(describe);
    }

    pub(super) fn report(
        self,
        replay: &Replay,
        totals: Totals,
        now: &Side,
        before: Option<&Side>,
    ) -> ReplayReport {
        let change = |((difference, before, after), Cases { calls, listed })| {
            let mut cases: Vec<_> = listed.into_values().collect();
            cases.sort_by_key(|case| std::cmp::Reverse(case.calls));
            Change { before, after, certain: difference == Difference::Certain, calls, cases }
        };
        let (mut failed_before, mut findings_before) = (Vec::new(), Vec::new());
        if let Some(side) = before {
            for HookCount { hook, failed, fired, .. } in hooks(side).filter(|it| it.failed > 0) {
                let label = hook.handler.label();
                failed_before
                    .push(side.in_place(&format!("`{label}` failed on {failed} of {fired}")));
            }
            let describe = |it: Finding| side.in_place(&format!("{}: {}", it.location, it.message));
            findings_before.extend(findings(side).map(describe));
        }
        ReplayReport {
            against: replay.against.as_ref().map(Baseline::name),
            executed: replay.execution.is_some(),
            containment: replay.execution.as_ref().and_then(|isolation| isolation.mechanism),
            hindered: [now].into_iter().chain(before).flat_map(Side::hindered).collect(),
            totals,
            past_failures: 0,
            calls: self.calls,
            verdicts: self.verdicts,
            changes: self.changes.into_iter().map(change).collect(),
            hooks: hooks(now).collect(),
            failed_before,
            unjudged_calls: self.unjudged,
            first_unjudged: self.first_unjudged,
            findings: findings(now).collect(),
            findings_before,
        }
    }
}

fn findings(side: &Side) -> impl Iterator<Item = Finding> {
    side.config.findings().iter().filter(|it| it.severity > Severity::Info).cloned()
}

fn hooks(side: &Side) -> impl Iterator<Item = HookCount> {
    side.roster.hooks.iter().zip(&side.counts).map(|(hook, counts)| {
        let [fired, denied, failed] =
            [&counts.fired, &counts.denied, &counts.failed].map(|it| it.load(Ordering::Relaxed));
        let (shown, off) = (Shown::of(hook.event), hook.off.as_ref().map(ToString::to_string));
        let never_fired = fired == 0 && (shown == Shown::All || off.is_some());
        let (hook, event) = (Arc::clone(hook), hook.event.name());
        HookCount { hook, event, shown, fired, never_fired, off, denied, failed }
    })
}
