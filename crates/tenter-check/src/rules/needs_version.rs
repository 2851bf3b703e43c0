//! The lint rule `needs-version`: a feature is newer than the target version, or meant something
//! else there.

use tenter_engine::EventKind;
use tenter_engine::tools::{HandlerKind, MatcherForm, RuleId, Severity};
use tenter_scripts::Spot;

use tenter_engine::tools::load::Role;

use crate::Version;
use crate::analyzed_hook::AnalyzedHook;
use crate::rule::{Check, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::NeedsVersion,
    severity: Severity::Warning,
    summary: "A feature is newer than the target version, or meant something else there",
    explanation: "`--target-version` names the oldest Claude Code that your users have. By default it is the version
that Tenter models, and nothing is reported. The versions come from Claude Code's changelog and
documentation. Interrupt is not listed, since no version for it is published.",
    wrong: r#"{"type": "command", "command": "./guard", "args": []}    with --target-version 2.1.100"#,
    right: r#"{"type": "command", "command": "./guard"}"#,
    is_grouped: true,
    check: Check::Hook(check),
};

/// The version that introduced each event. Older events are not listed.
const EVENTS: [(EventKind, Version); 22] = [
    (EventKind::SubagentStart, Version(2, 0, 43)),
    (EventKind::PermissionRequest, Version(2, 0, 45)),
    (EventKind::Setup, Version(2, 1, 10)),
    (EventKind::TeammateIdle, Version(2, 1, 33)),
    (EventKind::TaskCompleted, Version(2, 1, 33)),
    (EventKind::ConfigChange, Version(2, 1, 49)),
    (EventKind::WorktreeCreate, Version(2, 1, 50)),
    (EventKind::WorktreeRemove, Version(2, 1, 50)),
    (EventKind::InstructionsLoaded, Version(2, 1, 69)),
    (EventKind::Elicitation, Version(2, 1, 76)),
    (EventKind::ElicitationResult, Version(2, 1, 76)),
    (EventKind::PostCompact, Version(2, 1, 76)),
    (EventKind::StopFailure, Version(2, 1, 78)),
    (EventKind::CwdChanged, Version(2, 1, 83)),
    (EventKind::FileChanged, Version(2, 1, 83)),
    (EventKind::TaskCreated, Version(2, 1, 84)),
    (EventKind::PermissionDenied, Version(2, 1, 89)),
    (EventKind::MessageDisplay, Version(2, 1, 152)),
    (EventKind::DirectoryAdded, Version(2, 1, 219)),
    (EventKind::PreModelSwitch, Version(2, 1, 251)),
    (EventKind::PostModelSwitch, Version(2, 1, 251)),
    (EventKind::PreSkillShellCommand, Version(2, 1, 332)),
];

/// The same for a handler's fields.
const FIELDS: [(&str, Version); 4] = [
    ("if", Version(2, 1, 85)),
    ("args", Version(2, 1, 139)),
    ("continueOnBlock", Version(2, 1, 139)),
    ("onFailure", Version(2, 1, 295)),
];

/// The same for the fields of an answer.
const OUTPUTS: [(&str, Version); 5] = [
    ("sessionTitle", Version(2, 1, 94)),
    ("updatedToolOutput", Version(2, 1, 121)),
    ("terminalSequence", Version(2, 1, 141)),
    ("reloadSkills", Version(2, 1, 152)),
    ("classifierContext", Version(2, 1, 236)),
];

fn check(hook: &AnalyzedHook, reporter: &mut Reporter) {
    let target = hook.config.context.lint_options.target;
    let mut needs = |since: Version, spot: &Spot, what: &str, before: &str| {
        if since > target {
            let help = format!("require {since} of your users, or do without it");
            reporter.add(
                spot,
                format!("{what} needs Claude Code {since}; on {target} {before}"),
                help,
            );
        }
    };
    for (event, since) in EVENTS.iter().filter(|(event, _)| *event == hook.event) {
        needs(*since, &hook.event_spot(), event.name(), "it is not an event");
    }
    for (field, since) in FIELDS.iter().filter(|(field, _)| hook.handler_node.get(field).is_some())
    {
        needs(*since, &hook.key_spot(field), &format!("`{field}`"), "it is ignored");
    }
    match hook.handler.kind() {
        HandlerKind::Http => {
            needs(Version(2, 1, 63), &hook.value_spot("type"), "`http`", "it is not a type")
        }
        HandlerKind::McpTool => {
            needs(Version(2, 1, 118), &hook.value_spot("type"), "`mcp_tool`", "it is not a type")
        }
        _ => {}
    }
    if hook.matcher.form() == MatcherForm::Names && hook.matcher.text().contains(',') {
        needs(
            Version(2, 1, 191),
            &hook.matcher_spot(),
            "a comma between names",
            "the matcher is a regex that fits none of them",
        );
    }
    if hook.matcher.form() == MatcherForm::Names && hook.matcher.text().contains('-') {
        needs(
            Version(2, 1, 195),
            &hook.matcher_spot(),
            "an exact name with a hyphen",
            "it also fits any longer name that holds it",
        );
    }
    let folder = hook
        .condition
        .as_ref()
        .and_then(|rule| rule.text().split_once('(')?.1.strip_suffix("/**)"));
    if folder.is_some_and(|folder| !folder.contains(['/', '*', ' '])) {
        needs(
            Version(2, 1, 214),
            &hook.value_spot("if"),
            "`dir/**` for the top-level folder alone",
            "it fits such a folder at any depth",
        );
    }
    if let Some(spot) = repeated_hooks_file(hook) {
        needs(
            Version(2, 1, 280),
            &spot,
            "a manifest that names `hooks/hooks.json`, which loads by itself,",
            "the plugin fails to load",
        );
    }
    for (write, answer) in hook.trace.answers() {
        let has =
            |field: &str| answer.get(field).or(answer["hookSpecificOutput"].get(field)).is_some();
        for (field, since) in OUTPUTS.iter().filter(|(field, _)| has(field)) {
            needs(*since, &write.spot.narrowed_to(field), &format!("`{field}`"), "it is ignored");
        }
    }
}

/// The place where the plugin's manifest names the hooks file that is loaded anyway.
fn repeated_hooks_file(hook: &AnalyzedHook) -> Option<Spot> {
    let root = &hook.source.plugin()?.root;
    let is_own = |role: &Role| matches!(role, Role::Manifest(plugin) if plugin.root == *root);
    let (_, manifest) = hook.config.documents.iter().find(|(role, _)| is_own(role))?;
    let hooks = manifest.root()?.get("hooks")?;
    let mut entries = [hooks].into_iter().chain(hooks.items());
    let entry = entries.find(|entry| entry.as_str() == Some("./hooks/hooks.json"))?;
    Some(Spot::new(manifest, &entry.span))
}
