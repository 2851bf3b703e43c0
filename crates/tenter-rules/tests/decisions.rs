//! What recorded cases cannot show: doubt, explanations, limits, and what holds for every command.

use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use tenter_rules::Behavior::{Allow, Ask, Deny};
use tenter_rules::PermissionMode::{self, BypassPermissions, DontAsk};
use tenter_rules::{
    Behavior, Condition, ConditionDefect, Fit, HookVerdict, LimitError, MAX_COMMAND_BYTES, Opacity,
    Permission, Places, RuleError, Rules, Ruling, ToolCall,
};

const PROJECT: &str = "/code/app";
const HOOK_ALLOWS: HookVerdict =
    HookVerdict { decision: Some(Permission::Allow), rewritten: false };

fn rules(listed: &[(Behavior, &str)]) -> Rules {
    let mut rules = Rules::default();
    for (behavior, text) in listed {
        rules.add(*behavior, text, Path::new(PROJECT), "settings.json:3".into()).unwrap();
    }
    rules
}

fn try_call<T>(
    tool: &str,
    input: Value,
    then: impl FnOnce(&ToolCall) -> T,
) -> Result<T, LimitError> {
    let places = Places {
        project: PROJECT.into(),
        home: "/home/ada".into(),
        config_dir: "/home/ada/.claude".into(),
    };
    ToolCall::new(tool, input.as_object().unwrap(), Path::new(PROJECT), &places)
        .map(|call| then(&call))
}

fn bash<T>(command: &str, then: impl FnOnce(&ToolCall) -> T) -> T {
    try_call("Bash", json!({"command": command}), then).unwrap()
}

fn decide(rules: &Rules, command: &str, mode: PermissionMode) -> Ruling {
    bash(command, |call| rules.decide(call, mode, HookVerdict::default()))
}

#[test]
fn a_denial_names_the_rule_its_place_and_the_part_that_fits() {
    let ruling = decide(&rules(&[(Deny, "Bash(rm *)")]), "make && rm -rf build", BypassPermissions);
    assert_eq!(ruling.because, "the deny rule `Bash(rm *)` (settings.json:3) fits `rm -rf build`");
    assert_eq!(
        ruling.for_model.unwrap(),
        "Permission to use Bash with command make && rm -rf build has been denied."
    );
}

#[test]
fn dont_ask_denies_only_what_would_surely_ask() {
    assert_eq!(decide(&Rules::default(), "git push", DontAsk).permission, Permission::Deny);
    let unknown = decide(&Rules::default(), "docker logs a..b", DontAsk);
    assert_eq!((unknown.permission, unknown.unsure), (Permission::Ask, true));
}

#[test]
fn what_a_classifier_decides_is_unsure() {
    let ruling = decide(&rules(&[(Allow, "Bash")]), "make", PermissionMode::Auto);
    assert_eq!((ruling.permission, ruling.unsure), (Permission::Ask, true));
}

#[test]
fn nothing_allows_a_command_that_is_nested_too_deeply() {
    let command = format!("{}a{}", "( ".repeat(2000), " )".repeat(2000));
    let ruling = bash(&command, |call| {
        rules(&[(Allow, "Bash")]).decide(call, BypassPermissions, HOOK_ALLOWS)
    });
    assert_eq!((ruling.permission, ruling.unsure), (Permission::Ask, true));
}

#[test]
fn a_huge_command_is_judged_up_to_the_limit() {
    let document = format!("rm x; cat <<'END'\n{}END", "text\n".repeat(1 << 18));
    assert_eq!(
        decide(&rules(&[(Deny, "Bash(rm *)")]), &document, DontAsk).permission,
        Permission::Deny
    );
    assert_eq!(
        bash(&document, |call| Condition::parse("Bash(git *)").test(call)),
        Fit::Assumed(Opacity::TooLong)
    );
    assert!(
        try_call("Bash", json!({"command": "a".repeat(MAX_COMMAND_BYTES + 1)}), |_| ()).is_err()
    );
}

#[test]
fn some_calls_end_before_hooks() {
    let rules = rules(&[(Deny, "Web*"), (Deny, "Bash(rm *)"), (Deny, "Read(.env)")]);
    let ends = |tool, input| {
        try_call(tool, input, |call| rules.before_hooks(call, BypassPermissions).is_some()).unwrap()
    };
    assert!(ends("WebSearch", json!({"query": "q"})));
    assert!(ends("Write", json!({"file_path": ".env", "content": ""})));
    assert!(!ends("Bash", json!({"command": 1})));
    assert!(!ends("Bash", json!({"command": "rm x"})));
}

#[test]
fn a_rewrite_is_rechecked_against_deny_and_ask_rules_only() {
    let rules = rules(&[(Deny, "Bash(rm *)"), (Ask, "Bash(git push *)")]);
    let recheck = |command| {
        bash(command, |call| {
            rules.recheck(call, PermissionMode::Default).map(|ruling| ruling.permission)
        })
    };
    assert_eq!(
        ["rm x", "git push", "make"].map(recheck),
        [Some(Permission::Deny), Some(Permission::Deny), None]
    );
}

#[test]
fn a_denied_agent_type_does_not_start() {
    let rules = rules(&[(Deny, "Task(Explore)")]);
    let start = |kind| {
        let input = json!({"description": "d", "prompt": "p", "subagent_type": kind});
        try_call("Agent", input, |call| {
            rules.decide(call, DontAsk, HookVerdict::default()).permission
        })
        .unwrap()
    };
    assert_eq!(["Explore", "Plan"].map(start), [Permission::Deny, Permission::Allow]);
}

#[test]
fn powershell_is_in_doubt_where_a_word_may_be_a_denied_path() {
    let rules = rules(&[(Deny, "Read(.env)")]);
    let decide = |call: &ToolCall| rules.decide(call, BypassPermissions, HookVerdict::default());
    for command in ["Import-Csv .env", "Get-Content -Wait .env"] {
        assert!(try_call("PowerShell", json!({"command": command}), decide).unwrap().unsure);
    }
}

#[test]
fn rules_that_the_client_ignores_are_refused_with_the_reason() {
    for (behavior, text, error) in [
        (Deny, "Bash(rm *", RuleError::Malformed),
        (Deny, "Read()", RuleError::EmptySpecifier),
        (Deny, "bash", RuleError::LowerCaseTool),
        (Allow, "mcp__*", RuleError::ToolWildcard),
        (Deny, "Write(src/**)", RuleError::PathUnderWrongTool("Edit")),
        (Deny, "Bash(command:rm *)", RuleError::MainParameter("command")),
        (Allow, "WebFetch(example.com)", RuleError::UnsupportedSpecifier),
    ] {
        assert_eq!(
            Rules::default().add(behavior, text, Path::new(PROJECT), "".into()),
            Err(error),
            "{text}"
        );
    }
}

#[test]
fn conditions_that_never_fire_say_why() {
    for (text, defect) in [
        ("Bash(", ConditionDefect::Malformed),
        ("Edit|Write", ConditionDefect::Alternatives),
        ("mcp__db__*", ConditionDefect::ToolWildcard),
        ("mcp__db", ConditionDefect::WholeServer),
        ("Task(Explore)", ConditionDefect::UnsupportedSpecifier),
    ] {
        assert_eq!(Condition::parse(text).defect(), Some(defect), "{text}");
    }
    assert_eq!(Condition::parse("Task").tool(), Some("Agent"));
}

const SHELL_NOISE: &str =
    r#"(ls|cd|rm|sudo|find|sed|git|-e|x=|\.\.|[ a/é~'"`$(){};&|<>#*\\\n]| ){0,14}"#;

proptest! {
    #![proptest_config(Config {
        cases: 1000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn doubt_always_asks(command in SHELL_NOISE, mode in prop::sample::select(&PermissionMode::ALL[..])) {
        let ruling = decide(&rules(&[(Deny, "Bash(rm *)"), (Deny, "Read(a)")]), &command, mode);
        prop_assert!(!ruling.unsure || ruling.permission == Permission::Ask);
        prop_assert!(!ruling.because.is_empty());
    }

    #[test]
    fn nothing_after_a_denied_command_lets_it_run(tail in SHELL_NOISE) {
        let rules = rules(&[(Allow, "Bash"), (Deny, "Bash(deploy *)")]);
        let ruling = bash(&format!("deploy now; {tail}"), |call| rules.decide(call, BypassPermissions, HOOK_ALLOWS));
        prop_assert_eq!(ruling.permission, Permission::Deny);
    }

    #[test]
    fn a_deny_rule_needs_its_program_to_be_named(command in SHELL_NOISE) {
        let ruling = decide(&rules(&[(Deny, "Bash(deploy *)")]), &command, PermissionMode::Default);
        prop_assert_ne!(ruling.permission, Permission::Deny);
    }
}
