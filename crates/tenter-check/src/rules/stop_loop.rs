use tenter_engine::Severity;

use crate::rule::{Check, Report, Rule};
use crate::script::Test;
use crate::site::Site;

pub(super) const RULE: Rule = Rule {
    id: "stop-loop",
    severity: Severity::Warning,
    summary: "A Stop hook blocks without looking at `stop_hook_active`",
    explanation: "A block sends the agent back to work, and the hook fires again when it next stops. If the agent
cannot satisfy the hook, that repeats until the client's cap of eight ends it.
`stop_hook_active` is true on each stop after the first.",
    wrong: r#"echo '{"decision": "block", "reason": "Write a summary."}'"#,
    right: r#"[ "$(jq .stop_hook_active)" = true ] && exit 0
echo '{"decision": "block", "reason": "Write a summary."}'"#,
    is_grouped: false,
    check: Check::Hook(check),
};

fn check(site: &Site, report: &mut Report) {
    let has_the_field =
        site.hook.event.fields().iter().any(|field| field.name == "stop_hook_active");
    let is_read = site.trace.sources.iter().flat_map(|source| source.text().lines()).any(|line| {
        line.contains("stop_hook_active")
            && !["#", "//"].iter().any(|mark| line.trim_start().starts_with(mark))
    });
    if !has_the_field || site.is_background() || site.hook.once || is_read {
        return;
    }
    let mut refusals = site.refusals().filter(|(_, route)| {
        site.is_own(route) && !(route.test == Test::Input && site.trace.is_partial)
    });
    if let Some((spot, _)) = refusals.next() {
        let message = "this blocks without regard to `stop_hook_active`, so it can send the agent back until the cap of 8 ends the loop";
        report.add(spot, message, "exit 0 first when the event's `stop_hook_active` is true");
    }
}
