//! A contained hook finds its files as it would for real, or Tenter says that it may not have.

use std::fs;

use super::{run_contained, sandboxes, shell, state, with_hook};
use crate::support::Project;
use crate::test::TESTS;

/// `script` must print the same in every sandbox as it does for real, after `setup`.
fn prints_the_same(setup: &str, script: &str) {
    let event = ["--event", "SessionStart"];
    for sandbox in sandboxes() {
        let project = with_hook("SessionStart", &format!("exec 2>&1; {script}; echo $?"));
        shell(&project, setup);
        let contained = run_contained(&project, sandbox, &event);
        let real = project.json(&[&["run"], &event[..]].concat());
        assert_eq!(contained["hooks"][0]["stdout"], real["hooks"][0]["stdout"], "{sandbox}");
        assert_eq!(contained["verdict"], real["verdict"], "{sandbox}: {contained:#}");
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs a touch that takes POSIX paths, which the Wine kit lacks")]
fn a_files_time_can_be_set() {
    prints_the_same(
        "mkdir ~/state; touch -t 200101010000 stamp ~/state/stamp",
        "touch -c /dev/null stamp ~/state/stamp; find stamp ~/state/stamp -mtime +1 | wc -l",
    );
}

/// `rsync -a` and `tar` name folders so, and ask that links not be followed.
#[test]
#[cfg_attr(windows, ignore = "needs a touch that takes POSIX paths, which the Wine kit lacks")]
fn a_folder_may_be_named_with_a_last_dot_or_slash() {
    let setup = "mkdir old ~/one ~/two; touch -t 200101010000 old ~/one ~/two";
    let script = "touch new; cd old; touch -h . ~/one/ ~/two/.";
    prints_the_same(setup, &format!("{script}; find . ~/one/ ~/two/ -mtime +1 | wc -l"));
    for sandbox in sandboxes() {
        let project = with_hook("Stop", script);
        shell(&project, setup);
        let before = state(project.root.parent().unwrap());
        run_contained(&project, sandbox, &["--event", "Stop"]);
        assert!(before == state(project.root.parent().unwrap()), "{sandbox}");
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs git, which the Wine kit lacks")]
fn git_finds_a_clean_tree_clean() {
    let setup = "git init -q; echo a >file; ln -s file link; touch -ht 200101010000 file link
        git add file link; git -c user.name=t -c user.email=t@example.com commit -qm one";
    prints_the_same(setup, "touch new; git diff-index --name-only HEAD");
}

#[test]
#[cfg_attr(windows, ignore = "needs modes of folders")]
fn folders_keep_their_modes_and_times_even_when_renamed() {
    let script = r#"touch new; python3 -c 'import os; os.rename("old", "moved")'
        find private moved/inner ~/. -prune -mtime +1 | wc -l
        ls -ld private moved/inner | cut -c 1-10"#;
    let setup = "mkdir -p old; mkdir -m 700 private old/inner
        touch -t 200101010000 private old/inner ~";
    prints_the_same(setup, script);
}

#[test]
#[cfg_attr(windows, ignore = "needs symbolic links")]
fn the_users_folder_may_be_a_link_out_of_the_home() {
    prints_the_same(
        r#"mv ~/.claude ../dotfiles; ln -s "$(dirname "$PWD")/dotfiles" ~/.claude"#,
        "echo more >>~/.claude/notes.md; cat ~/.claude/notes.md",
    );
}

#[test]
#[cfg_attr(windows, ignore = "needs modes of folders")]
fn a_read_only_folder_that_a_hook_makes_is_thrown_away_too() {
    let script = r#"for top in . "$TMPDIR"; do
        mkdir "$top/locked"; touch "$top/locked/file"; chmod 555 "$top/locked"; done"#;
    for sandbox in sandboxes() {
        let (project, temp) = (with_hook("Stop", script), tempfile::tempdir().unwrap());
        let args = ["run", "--event", "Stop", "--contained", "--containment", sandbox];
        let output = project.tenter(&args).env("TMPDIR", temp.path()).output().unwrap();
        assert!(String::from_utf8_lossy(&output.stdout).contains("locked/file"), "{output:?}");
        assert_eq!(fs::read_dir(temp.path()).unwrap().count(), 0, "{sandbox}");
    }
}

#[test]
#[cfg_attr(windows, ignore = "the guard names /tmp, where no copy is on Windows")]
fn a_guard_that_excepts_the_folder_around_the_copy_gives_no_verdict() {
    let guard = r#"case "$CLAUDE_PROJECT_DIR" in /var/tmp/*) exit 0;; esac; exit 2"#;
    let project = with_hook("PreToolUse", guard);
    let args = ["run", "--bash", "ls", "--contained", "--containment", "copy"];
    let in_folder = |temp: &str| project.tenter(&args).env("TMPDIR", temp).output().unwrap();
    let output = in_folder("/var/tmp");
    assert!(String::from_utf8_lossy(&output.stderr).contains("Set TMPDIR"), "{output:?}");
    assert_eq!(output.status.code(), Some(2));
    assert_eq!(in_folder("/tmp").status.code(), Some(1));
}

#[test]
fn a_run_and_a_failed_test_say_that_they_were_in_a_copy() {
    let project = Project::guarded_by(&["true"]);
    project.write(TESTS, "- {name: a, bash: ls, expect: {blocked: true}}");
    for args in [&["test"][..], &["run", "--bash", "ls", "--contained"]] {
        let output = project.output(&[args, &["--containment", "copy"]].concat(), "");
        assert!(String::from_utf8_lossy(&output.stdout).contains("ran in a copy"), "{output:?}");
    }
}
