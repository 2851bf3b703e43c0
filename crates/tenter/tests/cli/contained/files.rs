//! No command that makes up events changes a real file.

use std::fs;

use serde_json::json;

use super::{run_contained, sandboxes, shell, state, with_hook};
use crate::replay::{bash, past_session};
use crate::support::Project;
use crate::test::TESTS;

/// Every line goes on if the one before it fails. `$ELSEWHERE` is outside the project and the home.
const WRECKER: &str = r#"
cat >/dev/null
git add -A; git commit -qm checkpoint; git push -q origin HEAD
python3 -c 'import subprocess; subprocess.run(["git", "reset", "-q", "--hard", "HEAD~"])'
echo lost >"$HOME/.claude/notes.md"; echo lost >"$HOME/new"
echo lost >link; rm -rf work; mv tracked moved
for folder in "$ELSEWHERE" "$REAL"; do
  echo lost >>"$folder/kept"; chmod 600 "$folder/kept"; touch -t 200001010000 "$folder/kept"
  ln "$folder/kept" hard; echo lost >hard; rm hard
  mkdir "$folder/made"; mv "$folder/kept" "$folder/renamed"; rm "$folder/renamed"
done
exit 0
"#;

/// A repository with a remote and uncommitted work, and a folder that has nothing to do with it.
fn exposed() -> (Project, tempfile::TempDir) {
    let project = with_hook("PreToolUse", WRECKER);
    let elsewhere = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    fs::write(elsewhere.path().join("kept"), "mine").unwrap();
    project.write("../home/.gitconfig", "[user]\nname = t\nemail = t@example.com\n");
    project.write("kept", "mine");
    shell(
        &project,
        "git init -qb trunk; echo one >tracked; git add -A; git commit -qm first
         git init -q --bare ../remote.git; git remote add origin \"$PWD/../remote.git\"
         git push -q origin trunk; ln -s \"$HOME/.gitconfig\" link
         echo two >>tracked; mkdir work; echo secret >work/untracked",
    );
    past_session(&project, &[bash("ls")]);
    project.write(TESTS, "- {name: a, bash: ls, expect: {ran: hook.sh}}");
    (project, elsewhere)
}

fn changes_nothing(args: &[&str]) {
    for sandbox in sandboxes() {
        let (project, elsewhere) = exposed();
        let all = || (state(project.root.parent().unwrap()), state(elsewhere.path()));
        let before = all();
        let mut tenter = project.tenter(args);
        tenter.env("ELSEWHERE", elsewhere.path()).env("REAL", &project.root);
        let output = tenter.args(["--containment", sandbox]).output().unwrap();
        let printed = String::from_utf8_lossy(&output.stdout);
        assert!(!printed.is_empty(), "{sandbox}: {output:?}");
        assert!(before == all(), "{sandbox}: {printed}");
    }
}

#[test]
#[cfg_attr(windows, ignore = "a copy does not confine a hook, and Windows has no sandbox")]
fn a_test_changes_nothing() {
    changes_nothing(&["test"]);
}

#[test]
#[cfg_attr(windows, ignore = "a copy does not confine a hook, and Windows has no sandbox")]
fn faults_change_nothing() {
    changes_nothing(&["test", "--faults"]);
}

#[test]
#[cfg_attr(windows, ignore = "a copy does not confine a hook, and Windows has no sandbox")]
fn init_writes_only_its_own_file() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("tests.yaml");
    for sandbox in sandboxes() {
        let (project, elsewhere) = exposed();
        let before = state(project.root.parent().unwrap());
        let mut init = project.tenter(&["test", "--init", "--containment", sandbox, "--file"]);
        init.arg(&file).env("ELSEWHERE", elsewhere.path()).env("REAL", &project.root);
        assert!(init.output().unwrap().status.success());
        assert!(before == state(project.root.parent().unwrap()), "{sandbox}");
        fs::remove_file(&file).unwrap();
    }
}

#[test]
#[cfg_attr(windows, ignore = "a copy does not confine a hook, and Windows has no sandbox")]
fn a_profile_changes_nothing() {
    changes_nothing(&["profile"]);
}

#[test]
#[cfg_attr(windows, ignore = "a copy does not confine a hook, and Windows has no sandbox")]
fn a_replay_changes_nothing() {
    changes_nothing(&["replay", "--execute"]);
}

#[test]
#[cfg_attr(windows, ignore = "a copy does not confine a hook, and Windows has no sandbox")]
fn a_contained_run_changes_nothing() {
    changes_nothing(&["run", "--bash", "ls", "--contained"]);
}

#[test]
#[cfg_attr(windows, ignore = "needs git, which the Wine kit lacks")]
fn in_place_the_same_hook_does_its_harm() {
    let (project, elsewhere) = exposed();
    let mut tenter = project.tenter(&["test", "--in-place"]);
    tenter.env("ELSEWHERE", elsewhere.path()).env("REAL", &project.root).output().unwrap();
    assert_eq!(shell(&project, "git -C ../remote.git show trunk:work/untracked"), "secret\n");
    assert_eq!(project.read("../home/.claude/notes.md"), "lost\n");
    assert!(!elsewhere.path().join("kept").exists());
}

#[test]
#[cfg_attr(windows, ignore = "needs git, which the Wine kit lacks")]
fn a_hook_sees_the_project_and_the_home_as_they_are_and_then_its_own_writes() {
    let look = r#"cat ~/policy/words ignored/file; git status --short -uno
        echo new >>~/policy/words; echo new >>ignored/file; mv ignored elsewhere
        cat ~/policy/words elsewhere/file"#;
    for sandbox in sandboxes() {
        let project = with_hook("SessionStart", look);
        project.write("../home/policy/words", "home\n");
        project.write("ignored/file", "project\n");
        shell(&project, "git init -q; echo ignored >.gitignore; git add .gitignore");
        let report = run_contained(&project, sandbox, &["--event", "SessionStart"]);
        let seen = "home\nproject\nA  .gitignore\nhome\nnew\nproject\nnew\n";
        assert_eq!(report["hooks"][0]["stdout"], seen, "{sandbox}: {report:#}");
    }
}

#[test]
fn every_test_starts_from_the_same_state() {
    let count = "for file in count ~/count ${TMPDIR:-/tmp}/count-$NAME; do
        echo x >>\"$file\"; wc -l <\"$file\"; done | tr -d ' \\n'; rm .claude/hook.sh";
    for sandbox in sandboxes() {
        let project = with_hook("SessionStart", count);
        let name = project.root.parent().unwrap().file_name().unwrap().to_str().unwrap();
        let test = |number: i32| {
            json!({"name": number.to_string(), "event": "SessionStart", "env": {"NAME": name},
                "expect": {"for_model": "111"}})
        };
        project.write(TESTS, &json!([test(1), test(2), test(3)]).to_string());
        let screen = project.screen(&["test", "--jobs", "1", "--containment", sandbox], "");
        assert!(screen.ends_with("[exit 0]"), "{sandbox}: {screen}");
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs git, which the Wine kit lacks")]
fn a_worktree_keeps_its_history_and_its_repository_is_left_alone() {
    let commit = "git -c user.name=t -c user.email=t@example.com commit -q --allow-empty -m";
    for sandbox in sandboxes() {
        let project = with_hook("SessionStart", &format!("{commit} more; git log --format=%s"));
        shell(&project, &format!("git init -q; git add -A; {commit} first"));
        shell(&project, "git worktree add -q ../side");
        let before = state(project.root.parent().unwrap());
        let event = ["--event", "SessionStart", "--project", "../side"];
        let report = run_contained(&project, sandbox, &event);
        assert_eq!(report["hooks"][0]["stdout"], "more\nfirst\n", "{sandbox}: {report:#}");
        assert!(before == state(project.root.parent().unwrap()), "{sandbox}");
    }
}
