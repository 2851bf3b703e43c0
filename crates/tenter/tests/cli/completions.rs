//! `tenter completions`.

use std::process::Command;

use serde_json::json;

use crate::support::Project;

/// A subcommand's arguments are built only when it is used, so each must be looked for.
#[test]
fn bash_completes_every_command_and_its_flags() {
    let project = Project::new(&json!({}));
    let script = String::from_utf8(project.output(&["completions", "bash"], "").stdout).unwrap();
    project.write("completions.sh", &script);
    let complete = |words: &[&str]| {
        let ask = r#". ./completions.sh; COMP_WORDS=(tenter "$@" ""); COMP_CWORD=$(($# + 1))
            _tenter tenter "" "${COMP_WORDS[$#]}"; echo "${COMPREPLY[@]}""#;
        let mut bash = Command::new("bash");
        bash.args(["-c", ask, "bash"]).args(words).current_dir(&project.root).env_clear();
        String::from_utf8(bash.envs(tenter_testing::bare_environment()).output().unwrap().stdout)
            .unwrap()
    };
    let listed =
        regex::Regex::new(r"(?m)^(?:  (?:-\w, |    )(--[\w-]+)|  ([a-z][\w-]+)  )").unwrap();
    let (mut commands, mut visited) = (vec![Vec::<String>::new()], 0);
    while let Some(path) = commands.pop() {
        let words = Vec::from_iter(path.iter().map(String::as_str));
        let help = project.screen(&[&words[..], &["-h"]].concat(), "");
        let offered = complete(&words);
        for entry in listed.captures_iter(&help) {
            let name = entry.get(1).or(entry.get(2)).unwrap().as_str();
            assert!(offered.split_whitespace().any(|word| word == name), "{words:?} lacks {name}");
            if !name.starts_with('-') && name != "help" {
                commands.push([&path[..], &[name.to_owned()]].concat());
            }
        }
        visited += 1;
    }
    assert!(visited >= 10);
    assert!(complete(&["drift", "show"]).contains("--plugin-dir"));
    assert!(complete(&["run", "--event"]).contains(" PreCompact "));
    assert!(complete(&["task", "add", "--permission-mode"]).contains(" acceptEdits "));
    assert!(!complete(&["run", "--project"]).contains("completions.sh"));
}

#[test]
fn the_other_shells_get_the_nested_flags_too() {
    let project = Project::new(&json!({}));
    for shell in ["zsh", "fish", "elvish", "powershell"] {
        assert!(project.screen(&["completions", shell], "").contains("exit-code"), "{shell}");
    }
}
