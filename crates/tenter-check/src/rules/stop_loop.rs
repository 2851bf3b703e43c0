//! The lint rule `stop-loop`: a Stop hook blocks without looking at `stop_hook_active`.

use tenter_engine::tools::{RuleId, Severity};
use tenter_scripts::{STOP_FLAG, Test, Trace};

use crate::analyzed_hook::AnalyzedHook;
use crate::rule::{Check, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::StopLoop,
    severity: Severity::Warning,
    summary: "A Stop hook blocks without looking at `stop_hook_active`",
    explanation: "A block sends the agent back to work, and the hook fires again when it next stops. If the agent
cannot satisfy the hook, that repeats until Claude Code's cap of eight ends it.
`stop_hook_active` is true on each stop after the first. `additionalContext` sends the agent back
too, so it is reported if every run gives it.

The field counts only if a branch depends on it. The rule passes over a hook that keeps a marker
file: one that it both tests for and makes or removes. A count that blocks once it has grown to a
limit is no way out, and nor is a comparison with `True` where `jq` prints `true`.",
    wrong: r#"echo '{"decision": "block", "reason": "Write a summary."}'"#,
    right: r#"[ "$(jq .stop_hook_active)" = true ] && exit 0
echo '{"decision": "block", "reason": "Write a summary."}'"#,
    is_grouped: false,
    check: Check::Hook(check),
};

fn check(hook: &AnalyzedHook, reporter: &mut Reporter) {
    let trace = &hook.trace;
    let has_the_field = hook.event.fields().iter().any(|field| field.name == STOP_FLAG);
    if !has_the_field || hook.is_background() || hook.once {
        return;
    }
    if let Some(spot) = trace.misread_stop_flag.first()
        && hook.has_refusal()
    {
        let message = "`stop_hook_active` never has this value, so the test decides nothing and the hook can send the agent back until the cap of 8";
        reporter.add(
            spot,
            message,
            "`jq` and JavaScript print `true`, and Python prints `True`; in code it is a boolean",
        );
        return;
    }
    if checks_the_flag(trace) {
        return;
    }
    // A file that the hook both writes and tests can end the loop.
    let has_marker = !trace.sought_files.is_disjoint(&trace.changed_files);
    let refusals = hook.refusals().filter(|(_, route)| {
        hook.is_for_this_event(route)
            && (route.is_count_reached || !has_marker)
            && !(route.test == Test::Input && trace.is_partial)
    });
    let contexts = trace.answers().filter(|(write, answer)| {
        let context = answer["hookSpecificOutput"]["additionalContext"].as_str();
        !has_marker && write.route.is_certain() && context.is_some_and(|text| !text.is_empty())
    });
    let mut places = (refusals.map(|(spot, _)| (spot, "blocks")))
        .chain(contexts.map(|(write, _)| (&write.spot, "adds context")));
    if let Some((spot, does)) = places.next() {
        let message = format!(
            "this {does} without regard to `stop_hook_active`, so it can send the agent back until the cap of 8 ends the loop"
        );
        reporter.add(spot, message, "exit 0 first when the event's `stop_hook_active` is true");
    }
}

fn checks_the_flag(trace: &Trace) -> bool {
    let is_in_code = |line: &str| {
        line.match_indices(STOP_FLAG).map(|(at, _)| &line[..at]).any(|before| {
            let is_comment = before.trim_start().starts_with('#')
                || [" # ", "//", "/*"].iter().any(|mark| before.contains(mark));
            !is_comment && (trace.is_partial || !before.trim_end_matches('{').ends_with('$'))
        })
    };
    if trace.tests_stop_flag {
        return true;
    }
    // Code that the reader did not follow may test it.
    let may_be_unfollowed = trace.is_partial || !trace.reads_stop_flag;
    let texts = trace.sources.iter().map(|source| source.text());
    let mut lines = texts.filter(|text| text.contains(STOP_FLAG)).flat_map(str::lines);
    may_be_unfollowed && lines.any(|line| line.contains(STOP_FLAG) && is_in_code(line))
}
