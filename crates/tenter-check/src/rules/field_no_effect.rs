use tenter_engine::tools::{Off, Severity, Source};
use tenter_scripts::Spot;

use crate::Safety;
use crate::json_edit::remove_member;
use crate::rule::{Check, Report, Rule};
use crate::site::Site;

pub(super) const RULE: Rule = Rule {
    id: "field-no-effect",
    severity: Severity::Warning,
    summary: "A valid field does nothing where it stands",
    explanation: "`once` counts only in a skill's frontmatter. `shell` is ignored in exec form. `onFailure` does
nothing on a background hook, or on an event whose block sends the agent back to work. The hooks
of a plugin's agents are ignored altogether.

`--fix` removes the field.",
    wrong: r#"{"type": "command", "command": "./setup.sh", "once": true}"#,
    right: r#"{"type": "command", "command": "./setup.sh"}"#,
    is_grouped: false,
    check: Check::Hook(check),
};

fn check(site: &Site, report: &mut Report) {
    let hook = site.hook;
    let mut idle = |key: &str, why: &str| {
        let edit = remove_member(site.document, site.handler, key);
        report
            .add(&site.key(key), format!("`{key}` has no effect {why}"), "remove it")
            .repair(Safety::Safe, [edit]);
    };
    if hook.once && !matches!(hook.source, Source::Skill(_)) {
        idle("once", "outside a skill's frontmatter: the hook runs every time");
    }
    if site.command().is_some_and(|command| command.args.is_some())
        && site.handler.get("shell").is_some()
    {
        idle("shell", "beside `args`: the program is started without a shell");
    }
    if hook.blocks_on_failure == Some(true) && site.is_background() {
        idle("onFailure", "on a background hook: a failure blocks nothing");
    } else if hook.blocks_on_failure == Some(true) && hook.event.spec().resumes_work {
        idle("onFailure", &format!("on {}: a failure blocks nothing", hook.event));
    }
    if let (Source::Agent(_), Some(Off::Ignored(reason))) = (&hook.source, &hook.off) {
        report.add(
            &Spot::new(site.document, &site.event.key_span),
            *reason,
            "move them to the plugin's `hooks/hooks.json`",
        );
    }
}
