use tenter_engine::EventKind;
use tenter_engine::tools::Severity;

use crate::rule::{Check, Report, Rule};
use crate::site::{Site, rewrite};
use crate::unit::Unit;

pub(super) const RULE: Rule = Rule {
    id: "rewrite-race",
    severity: Severity::Warning,
    summary: "Two hooks can rewrite the same call",
    explanation: "Hooks run side by side, each on the original input, and the `updatedInput` of the last to finish
wins. The other rewrite is lost, and which one that is can change from call to call.",
    wrong: r#"{"matcher": "Bash", "hooks": [{"command": "./add-nice.sh"}, {"command": "./add-jobs.sh"}]}"#,
    right: r#"{"matcher": "Bash", "hooks": [{"command": "./add-nice-and-jobs.sh"}]}"#,
    is_grouped: false,
    check: Check::Unit(check),
};

fn check(_: &Unit, sites: &[Site], report: &mut Report) {
    let rewrites = |site: &&Site| {
        site.hook.event == EventKind::PreToolUse
            && !site.is_background()
            && site.trace.answers().any(|(_, answer)| rewrite(answer).is_some())
    };
    let writers: Vec<_> = sites.iter().filter(rewrites).collect();
    for (at, site) in writers.iter().enumerate() {
        if let Some(other) = writers[..at].iter().find(|other| site.races(other)) {
            let message = format!(
                "this and the hook at {} can both rewrite one call, and only the last to finish counts",
                other.hook.location
            );
            report.about(site).add(
                &site.value("command"),
                message,
                "make both changes in one hook",
            );
        }
    }
}
