use serde_json::json;

use tenter_testing::slashed;

use super::fixture::{Home, PROJECT, on_stop};
use super::{Inventory, Query};

fn query(words: &str) -> Query {
    Query::parse(&words.split_whitespace().map(String::from).collect::<Vec<_>>())
}

fn table(inventory: &Inventory, words: &str) -> String {
    let mut out = anstream::StripStream::new(Vec::new());
    crate::render::table(&mut out, inventory, &query(words)).unwrap();
    slashed(&String::from_utf8(out.into_inner()).unwrap())
}

fn found(inventory: &Inventory, words: &str) -> Vec<String> {
    inventory.matching(&query(words)).map(|entry| entry.hook.handler.label().into()).collect()
}

/// Each hook's handler, and why it is off.
fn standing(home: &Home) -> String {
    let inventory = home.inventory();
    let lines = inventory.entries.iter().map(|entry| {
        let why = entry.off.as_deref().unwrap_or("on");
        format!("{}: {}\n", entry.hook.handler.label(), inventory.short(&why))
    });
    slashed(&lines.collect::<String>())
}

#[test]
fn the_table() {
    insta::assert_snapshot!(table(&Home::sample().inventory(), ""));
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
fn finding_nothing_still_shows_the_dropped_file() {
    let inventory = Home::sample().inventory();
    let misspelt = table(&inventory, "PreTolUse");
    assert!(
        misspelt.starts_with("No hook matches `PreTolUse`. Did you mean the event PreToolUse?")
    );
    let empty = table(&inventory, "Setup");
    assert!(empty.starts_with("No hooks on Setup.") && empty.contains("drops the whole file"));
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
    insta::assert_snapshot!(standing(&home));
}

#[test]
fn a_policy_switch_reaches_frontmatter_and_spares_managed_hooks() {
    let home = Home::sample();
    home.write("managed/managed-settings.json", r#"{"allowManagedHooksOnly": true}"#);
    home.write("managed/managed-settings.d/audit.json", &on_stop(&["audit"]));
    let standing = standing(&home);
    let switch = "`allowManagedHooksOnly` is set at ~/managed/managed-settings.json:1";
    assert!(standing.contains(&format!("check-env: {switch}")), "{standing}");
    assert_eq!(
        standing.lines().filter(|line| line.ends_with(": on")).collect::<Vec<_>>(),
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
