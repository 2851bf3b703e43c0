use serde_json::json;

use tenter_testing::slashed;

use super::fixture::{Home, PROJECT, on_stop};
use super::{Inventory, Query};

fn query(words: &str) -> Query {
    Query::parse(&words.split_whitespace().map(String::from).collect::<Vec<_>>())
}

fn found(inventory: &Inventory, words: &str) -> Vec<String> {
    inventory.matching(&query(words)).map(|entry| entry.hook.handler.label().into()).collect()
}

/// Each hook's handler, and why it is off.
fn off_reasons(home: &Home) -> String {
    let inventory = home.inventory();
    let lines = inventory.entries.iter().map(|entry| {
        let why = entry.off.as_deref().unwrap_or("on");
        format!("{}: {}\n", entry.hook.handler.label(), inventory.short(&why))
    });
    slashed(&lines.collect::<String>())
}

#[test]
fn the_json() {
    let inventory = Home::sample().inventory();
    let json = serde_json::to_string_pretty(&inventory.report(&query("PreToolUse"))).unwrap();
    // JSON doubles the backslashes of a Windows path.
    let json = if cfg!(windows) { json.replace(r"\\", r"\") } else { json };
    insta::assert_snapshot!(slashed(&inventory.short(&json)));
}

#[test]
fn words_narrow_by_event_and_by_text() {
    let inventory = Home::sample().inventory();
    assert_eq!(found(&inventory, "stop"), ["npm test"]);
    assert_eq!(found(&inventory, "SessionEnd NOTES"), ["sync-notes"]);
    assert_eq!(found(&inventory, "is:warning"), ["./guard.sh"]);
    assert_eq!(found(&inventory, "plugin:stats"), ["upload --all"]);
    assert_eq!(found(&inventory, "bash project relative-path"), ["./guard.sh"]);
    assert_eq!(found(&inventory, "is:off"), ["Is the branch clean?", "npm test"]);
}

#[test]
fn hooks_that_no_event_can_fire_say_why() {
    let home = Home::empty();
    let group = |matcher: &str, command: &str, condition: Option<&str>| {
        let mut handler = json!({"type": "command", "command": command});
        condition.inspect(|&rule| handler["if"] = rule.into());
        json!({"matcher": matcher, "hooks": [handler]})
    };
    let hooks = json!({"hooks": {
        "PreToolUse": [
            group("(", "bad-regex", None),
            group("", "two-rules", Some("Edit|Write")),
            group("Bash", "twice", None),
            group("Bash", "twice", None),
            group("Read", "twice", None),
        ],
        "Stop": [group("(", "matcher-ignored", None), group("", "no-tool", Some("Bash"))],
    }});
    home.write(PROJECT, &format!("{hooks:#}"));
    let skill = |event: &str, command| {
        format!("---\nhooks: {}\n---\n", json!({event: [group("", command, None)]}))
    };
    home.write(".claude/skills/a/SKILL.md", &skill("Stop", "users"));
    home.write("shop/.claude/skills/a/SKILL.md", &skill("Stop", "shadowed"));
    home.write("shop/.claude/skills/b/SKILL.md", &skill("SessionEnd", "too-late"));
    insta::assert_snapshot!(off_reasons(&home));
}

#[test]
fn a_policy_switch_reaches_frontmatter_and_spares_managed_hooks() {
    let home = Home::sample();
    home.write("managed/managed-settings.json", r#"{"allowManagedHooksOnly": true}"#);
    home.write("managed/managed-settings.d/audit.json", &on_stop(&["audit"]));
    let off_reasons = off_reasons(&home);
    let switch = "`allowManagedHooksOnly` is set at ~/managed/managed-settings.json:1";
    assert!(off_reasons.contains(&format!("check-env: {switch}")), "{off_reasons}");
    assert_eq!(
        off_reasons.lines().filter(|line| line.ends_with(": on")).collect::<Vec<_>>(),
        ["audit: on"]
    );
}

#[test]
fn a_skill_whose_frontmatter_is_broken_is_one_finding() {
    let home = Home::empty();
    home.write("shop/.claude/skills/a/SKILL.md", "---\nname: a\nhooks:\n  Stop: [\n---\n");
    let inventory = Inventory::new(tenter_engine::tools::Config::load(home.options()).unwrap());
    let rules: Vec<_> = inventory.findings.iter().map(|finding| finding.rule).collect();
    assert_eq!(rules, ["config-shape"]);
}

#[test]
fn session_end_shares_a_budget_that_a_plugin_cannot_raise() {
    let home = Home::sample();
    let limits = || -> Vec<_> {
        let (inventory, query) = (home.inventory(), query("SessionEnd"));
        inventory.matching(&query).map(|entry| entry.timeout.unwrap().as_millis()).collect()
    };
    assert_eq!(limits(), [5000, 1500, 5000]);
    home.write(PROJECT, r#"{"env": {"CLAUDE_CODE_SESSIONEND_HOOKS_TIMEOUT_MS": "9000"}}"#);
    assert_eq!(limits(), [5000, 9000, 9000]);
    home.write(PROJECT, "{}");
    home.write(".claude/settings.json", "{}");
    assert_eq!(limits(), [1500]);
}
