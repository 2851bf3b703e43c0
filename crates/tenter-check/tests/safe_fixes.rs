//! A safe fix leaves a command's meaning as it was. The shells themselves are the judges.
mod support;

use std::process::Command;

use proptest::prelude::*;
use serde_json::{Value, json};
use tenter_check::Safety;

use self::support::Project;

const VARIABLES: [&str; 2] = ["CLAUDE_PROJECT_DIR", "CLAUDE_PLUGIN_ROOT"];

/// `X` stands for the variable's name.
#[rustfmt::skip]
const EXPANSIONS: &[&str] = &[
    "$X", "${X}", "${X:-.}", "${X:-}", "${X:-/opt/a}", "${X:-~}", "${X:-~/g}", "${X-~/g}", "${X:=~/g}",
    "${X:-*}", "${X:-a b}", "${X:-'a b'}", "${X:-\"a b\"}", "${X:-$PWD}", "${X:-$HOME/g}", "${X:-$(pwd)}",
    "${X:-$TWO}", "${X:-$PWD$TWO}", "${X:-$(echo a b)}", "${X:-a\\ b}", "${X:-[a]*}", "${X%/*}",
    "${X#'/'}", "${X:+--in $X}", "${#X}",
];

/// `W` stands for the word.
#[rustfmt::skip]
const COMMANDS: &[&str] = &[
    "printf '[%s]' W", "printf '[%s]' a W b", "cd W 2>/dev/null; pwd", "for f in W; do echo \"<$f>\"; done",
    "[ -d W ] && echo yes", "echo \"$(printf '[%s]' W)\"", "echo \"`printf '[%s]' W`\"",
    "IFS=/; printf '[%s]' W", "X='a b'; printf '[%s]' W", "unset X; printf '[%s]' W",
    "sh -c 'printf \"[%s]\" W'", "eval printf %s. W", "cat <<END\n$(printf '[%s]' W)\nEND",
];

fn commands() -> impl Strategy<Value = String> {
    let one_of = |items: &'static [&'static str]| prop::sample::select(items);
    let affixes = (one_of(&["", "", "--in=", "a"]), one_of(&["", "", "/g.sh", "/*", "\"/a b\""]));
    (one_of(COMMANDS), one_of(EXPANSIONS), affixes, one_of(&VARIABLES)).prop_map(
        |(command, expansion, (before, after), name)| {
            command.replacen('W', &format!("{before}{expansion}{after}"), 1).replace('X', name)
        },
    )
}

fn fixed(project: &Project, command: &str) -> String {
    let hooks = json!({"hooks": {"Stop": [{"hooks": [tenter_testing::command(command)]}]}});
    project.write(".claude/settings.json", &hooks.to_string());
    let fix = project.checker().fix(Safety::Safe, |_| true).unwrap();
    let Some(file) = fix.files.values().next() else { return command.to_owned() };
    let settings: Value = serde_json::from_str(&file.after).unwrap();
    settings["hooks"]["Stop"][0]["hooks"][0]["command"].as_str().unwrap().to_owned()
}

/// What each shell does with `command`, when a plugin's variable is set, empty and unset. No path
/// has a space, since there the fix is meant to make a difference.
fn behaviour(command: &str) -> Vec<(Option<i32>, String)> {
    let mut all = Vec::new();
    for shell in ["/bin/sh", "/bin/bash"] {
        for plugin_root in [Some("/usr/share"), Some(""), None] {
            let mut run = Command::new(shell);
            run.args(["-c", command]).current_dir("/usr").env_clear();
            run.envs([("PATH", "/usr/bin:/bin"), ("HOME", "/etc"), ("TWO", "one two")]);
            run.env(VARIABLES[0], "/usr/lib").envs(plugin_root.map(|root| (VARIABLES[1], root)));
            let output = run.output().unwrap();
            all.push((output.status.code(), String::from_utf8_lossy(&output.stdout).into_owned()));
        }
    }
    all
}

#[test]
fn the_usual_forms_are_still_fixed() {
    let project = Project::new();
    for word in ["$CLAUDE_PROJECT_DIR", "${CLAUDE_PROJECT_DIR:-.}", "${CLAUDE_PROJECT_DIR:-$PWD}"] {
        assert_eq!(fixed(&project, &format!("cd {word}")), format!("cd \"{word}\""));
    }
    let with_tilde = "bash ${CLAUDE_PLUGIN_ROOT:-~/g}/g.sh";
    assert_eq!(fixed(&project, with_tilde), with_tilde);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 600, ..tenter_testing::seeded() })]

    #[test]
    #[cfg_attr(windows, ignore = "compares /bin/sh with /bin/bash")]
    fn quoting_changes_nothing_else(command in commands()) {
        let after = fixed(&Project::new(), &command);
        if after != command {
            prop_assert_eq!(behaviour(&command), behaviour(&after), "{} became {}", command, after);
        }
    }
}
