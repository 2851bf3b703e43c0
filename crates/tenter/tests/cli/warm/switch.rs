//! `--on` and `--off`, and the prefix program as Claude Code calls it.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Command, Output};

use serde_json::Value;
use tenter_warm::{SHELL_PREFIX, behind_prefix};

use super::{ECHO, GUARD, Warm, finish, text};

const SETTINGS: &str = "../home/.claude/settings.json";

impl Warm {
    fn switch(&self, option: &str) -> Output {
        finish(self.cold(&format!("\"$HOT\" warm {option}")), "")
    }

    fn prefix(&self) -> String {
        let settings = self.project.read(SETTINGS);
        let settings: Value =
            serde_json::from_str(settings.trim_start_matches('\u{feff}')).unwrap();
        settings["env"][SHELL_PREFIX].as_str().unwrap().to_owned()
    }

    fn behind(&self, prefix: &str, line: &str) -> Command {
        let mut shell = self.cold(&behind_prefix(prefix, line));
        shell.env(SHELL_PREFIX, prefix);
        shell
    }

    fn program(&self, name: &str, script: &str) -> PathBuf {
        self.project.write(name, script);
        let path = self.project.root.join(name);
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }
}

#[test]
fn off_gives_back_the_very_bytes() {
    for before in [
        None,
        Some(""),
        Some("{ }"),
        Some("\u{feff}{\r\n\t\"env\": {},\r\n\t\"model\": \"é\"\r\n}\r\n"),
        Some(r#"{"env":{"CLAUDE_CODE_SHELL_PREFIX":"\/my\u0020log"}}"#),
    ] {
        let warm = Warm::new("");
        before.iter().for_each(|text| warm.project.write(SETTINGS, text));
        for option in ["--on", "--on"] {
            assert!(warm.switch(option).status.success());
        }
        assert!(warm.prefix().ends_with("/.claude/tenter/tenter-prefix"));
        assert!(warm.switch("--off").status.success() && warm.switch("--off").status.success());
        assert_eq!(fs::read_to_string(warm.project.root.join(SETTINGS)).ok().as_deref(), before);
    }
}

#[test]
fn off_keeps_later_edits_and_open_sessions() {
    let warm = Warm::new(ECHO);
    warm.project.write(SETTINGS, "{\n  \"model\": \"a\"\n}\n");
    warm.switch("--on");
    let prefix = warm.prefix();
    warm.project.write(SETTINGS, &warm.project.read(SETTINGS).replace("\"a\"", "\"b\""));
    warm.switch("--off");
    assert_eq!(warm.project.read(SETTINGS), "{\n  \"model\": \"b\"\n}\n");
    assert_eq!(finish(warm.behind(&prefix, GUARD), "event\n").status.code(), Some(2));
    assert_eq!((warm.folder.calls(), warm.folder.status()), (vec![], vec![]));
}

#[test]
fn a_sandbox_that_hides_the_home_folder_still_shows_the_program() {
    let (warm, before) =
        (Warm::new(""), r#"{"a": 1, "sandbox": {"filesystem": {"denyRead": ["~/"]}}}"#);
    warm.project.write(SETTINGS, before);
    warm.switch("--on");
    let on: Value = serde_json::from_str(&warm.project.read(SETTINGS)).unwrap();
    let readable = on["sandbox"]["filesystem"]["allowRead"][0].as_str().unwrap();
    assert_eq!(format!("{readable}/tenter-prefix"), warm.prefix());
    warm.project.write(SETTINGS, &warm.project.read(SETTINGS).replace("\"a\"", "\"b\""));
    warm.switch("--off");
    assert_eq!(warm.project.read(SETTINGS), before.replace("\"a\"", "\"b\""));
}

#[test]
fn settings_that_cannot_be_read_are_left_alone() {
    for (before, cause) in [("{", "not JSON"), ("{} // x", "comments"), (r#"{"env":1}"#, "object")]
    {
        let warm = Warm::new("");
        warm.project.write(SETTINGS, before);
        let output = warm.switch("--on");
        assert!(
            output.status.code() == Some(2) && text(&output.stderr).contains(cause),
            "{output:?}"
        );
        assert_eq!(warm.project.read(SETTINGS), before);
    }
}

#[test]
fn hooks_are_served_with_no_edit_and_see_no_prefix() {
    let warm = Warm::new("import os; print(sorted(os.environ.items()), input()); exit(2)");
    warm.switch("--on");
    for line in [GUARD, "cd hooks && cat | python3 guard.py"] {
        warm.folder.stop();
        warm.prime(|| warm.behind(&warm.prefix(), line));
        assert_eq!(finish(warm.behind(&warm.prefix(), line), "x"), finish(warm.cold(line), "x"));
        assert_eq!(warm.served(), 2);
    }
}

#[test]
fn a_line_finds_the_agent_as_its_shells_parent() {
    let warm = Warm::new("");
    warm.switch("--on");
    let agent = std::process::id().to_string();
    for line in ["echo $PPID", "exec python3 -c 'import os; print(os.getppid())'"] {
        let mut hook = warm.behind(&warm.prefix(), line);
        hook.env("CLAUDE_PID", &agent);
        assert_eq!(text(&finish(hook, "").stdout), agent, "{line}");
    }
    let served = || {
        let mut hook = warm.behind(&warm.prefix(), "exec node -e 'console.log(process.ppid)'");
        hook.env("CLAUDE_PID", &agent);
        hook
    };
    warm.folder.stop();
    warm.prime(served);
    assert_eq!(text(&finish(served(), "").stdout), agent);
}

#[test]
fn tool_calls_and_servers_run_as_before() {
    let warm = Warm::new("");
    warm.switch("--on");
    let mut call =
        warm.behind(&warm.prefix(), "eval 'echo $0 ${BASH_VERSION:+bash}' && pwd -P >| cwd");
    call.env("SHELL", "/bin/bash");
    assert_eq!(text(&finish(call, "").stdout), "/bin/bash bash");

    // The user's `.zshenv` has named another shell.
    warm.program("zsh", "#!/bin/sh\necho zsh");
    let line = "source /h/snapshot-zsh-1.sh && eval 'true' && pwd -P >| cwd";
    let mut call = warm.behind(&warm.prefix(), line);
    call.env("SHELL", "/bin/bash").env("PATH", &warm.project.root);
    assert_eq!(text(&finish(call, "").stdout), "zsh");

    // No shell stands between, so a name that a shell would drop gets through.
    let mut server = Command::new(warm.prefix());
    server.arg("printenv 'API-KEY'").env_clear().env("PATH", "/usr/bin:/bin");
    server.env("AI_AGENT", "claude-code_harness").env("API-KEY", "k");
    assert_eq!(text(&finish(server, "").stdout), "k");
    assert_eq!(warm.folder.calls(), []);
}

#[test]
fn an_earlier_prefix_still_gets_every_line() {
    let warm = Warm::new(ECHO);
    let earlier = warm.program("my log", "#!/bin/sh\necho \"$1 $2\" >>lines; exec sh -c \"$2\"");
    let settings = serde_json::json!({"env": {SHELL_PREFIX: format!("{} -v", earlier.display())}});
    warm.project.write(SETTINGS, &settings.to_string());
    warm.switch("--on");
    let standby = warm.prime(|| warm.behind(&warm.prefix(), GUARD));
    warm.project.write("lines", "");
    let output = finish(warm.behind(&warm.prefix(), GUARD), "event\n");
    assert_eq!(text(&output.stdout), standby.to_string());
    assert_eq!(warm.project.read("lines"), format!("-v {GUARD}\n"));
}

#[test]
fn hooks_run_when_tenter_is_broken_or_gone() {
    let warm = Warm::new(ECHO);
    warm.switch("--on");
    let prefix = warm.prefix();
    let setup = tenter_warm::PrefixSetup::path(prefix.as_ref());
    let installed = fs::read_to_string(&setup).unwrap();
    let broken = warm.program("tenter", "#!/bin/sh\nexit 0").display().to_string();
    let tenter = fs::canonicalize(env!("CARGO_BIN_EXE_tenter")).unwrap().display().to_string();
    for other in
        [installed.replace(&tenter, &broken), installed.replace(&tenter, "/gone"), "{".into()]
    {
        assert_ne!(other, installed);
        fs::write(&setup, other).unwrap();
        let output = finish(warm.behind(&prefix, GUARD), "event\n");
        assert_eq!((output.status.code(), text(&output.stderr)), (Some(2), "event"));
    }
}
