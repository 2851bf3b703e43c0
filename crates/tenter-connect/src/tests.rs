use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tempfile::TempDir;
use tenter_engine::{Options, Trust};
use tenter_system::{HAS_POSIX_SHELL, files};

use crate::agent::AgentSettings;
use crate::{Agent, Connection, Forwarder, apply};

struct Home {
    folder: TempDir,
    connection: Connection,
}

impl Home {
    fn new(agent: Agent) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let variables = [("HOME", folder.path().to_owned()), ("PATH", folder.path().join("bin"))];
        let mut options =
            Options::new(folder.path(), Trust::Trusted, variables.into_iter().collect());
        options.managed_dir = Some(folder.path().join("managed"));
        Self { connection: Connection::new(agent, options).unwrap(), folder }
    }

    fn with(agent: Agent, text: &str) -> Self {
        let home = Self::new(agent);
        write(&home.connection.file, text);
        home
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn connect_to(&self, program: &str) -> crate::Result<usize> {
        let forwarder = Forwarder {
            program: self.path(program),
            home: Some(self.path("my $tate")),
            has_posix_shell: HAS_POSIX_SHELL,
        };
        let changes = self.connection.connect(&forwarder)?;
        apply(&changes).map(|()| changes.len())
    }

    fn connect(&self) -> usize {
        self.connect_to("it's é/tenter").unwrap()
    }

    fn undo(&self) -> usize {
        let changes = self.connection.disconnect().unwrap();
        apply(&changes).unwrap();
        changes.len()
    }

    fn text(&self) -> String {
        fs::read_to_string(&self.connection.file).unwrap()
    }

    fn json(&self) -> Value {
        serde_json::from_str(&self.text()).unwrap()
    }

    fn edit(&self, change: impl FnOnce(&mut Value)) {
        let mut json = self.json();
        change(&mut json);
        write(&self.connection.file, &format!("{json:#}"));
    }

    fn obstacle(&self) -> String {
        self.connection.obstacle().unwrap().unwrap_or_default()
    }
}

fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

fn own_entry() -> Value {
    json!({"hooks": [{"type": "command", "command": "guard && tenter hook"}]})
}

fn own_settings(agent: Agent) -> Value {
    let events = json!({"Stop": [own_entry()], "SessionStart": [own_entry()]});
    match agent {
        Agent::Zcode => json!({"hooks": {"enabled": true, "events": events}, "é": 1}),
        Agent::Antigravity => json!({"mine": events}),
        _ => json!({"hooks": events, "é": 1}),
    }
}

#[test]
fn connecting_can_be_repeated_and_undone_to_the_byte() {
    for agent in Agent::ALL {
        let own = own_settings(agent);
        let pretty = format!("{own:#}\n");
        for text in [own.to_string(), pretty.replace("  ", "\t").replace('\n', "\r\n"), pretty] {
            let home = Home::with(agent, &text);
            assert!(home.connect() > 0);
            assert_eq!(home.connection.missing_events().unwrap(), Some(vec![]));
            assert_eq!(home.text().matches("guard && tenter hook").count(), 2);
            assert_eq!(home.connect(), 0);
            assert!(home.undo() > 0);
            assert_eq!(home.text(), text);
            assert_eq!(home.undo(), 0);
        }
    }
}

#[test]
fn undoing_leaves_no_file_that_connecting_made() {
    for agent in Agent::ALL {
        let home = Home::new(agent);
        home.connect();
        home.undo();
        assert!(!home.connection.file.exists(), "{agent:?}");
        assert!(!home.path(".claude/skills/tenter-board").exists());
        assert_eq!(home.connection.missing_events().unwrap(), None);
    }
}

#[test]
fn hooks_are_brought_up_to_date_where_they_stand() {
    let home = Home::new(Agent::Codex);
    home.connect();
    home.edit(|json| {
        let ours = json["hooks"]["Stop"][0].clone();
        json["hooks"]["Stop"] = json!([ours, own_entry(), ours]);
        json["hooks"]["Retired"] = json!([ours]);
    });
    home.connect_to("moved").unwrap();
    let hooks = &home.json()["hooks"];
    assert!(!home.text().contains("it's") && hooks.get("Retired").is_none());
    assert_eq!(hooks["Stop"], json!([hooks["Interrupt"][0], own_entry()]));
}

#[test]
fn undoing_moves_no_hook_that_codex_trusts() {
    let home = Home::new(Agent::Codex);
    home.connect();
    home.edit(|json| json["hooks"]["Stop"].as_array_mut().unwrap().push(own_entry()));
    home.undo();
    assert_eq!(home.json(), json!({"hooks": {"Stop": [{"hooks": []}, own_entry()]}}));
}

#[test]
fn comments_stay_where_the_agent_reads_them() {
    let text = "// mine\n{\n  \"theme\": \"dark\" // at night\n}\n";
    let home = Home::with(Agent::Gemini, text);
    home.connect();
    assert!(home.text().starts_with("// mine\n{\n  \"theme\": \"dark\", // at night\n  \"hooks"));
    home.undo();
    assert_eq!(home.text(), text);
}

#[test]
fn undoing_keeps_what_holds_only_a_comment() {
    let text = "{\n  \"hooks\": {\n    \"AfterTool\": [\n      // {\"hooks\": []}\n    ]\n  }\n}\n";
    for text in [text, "{\n  \"hooks\": {\n    // none yet\n  }\n}\n"] {
        let home = Home::with(Agent::Gemini, text);
        home.connect();
        home.undo();
        assert_eq!(home.text(), text);
    }
}

#[test]
fn undoing_keeps_a_switch_that_is_the_users() {
    let text = r#"{"hooks": {"enabled": false}}"#;
    let home = Home::with(Agent::Gemini, text);
    home.connect();
    home.undo();
    assert_eq!(home.text(), text);
}

#[test]
fn a_file_that_would_not_work_is_left_alone_with_the_cause() {
    let dormant = json!({"hooks": {"events": {"Stop": [own_entry()]}}}).to_string();
    for (agent, text, cause) in [
        (Agent::Codex, "{\n\"a\": 1,}", "not JSON: trailing comma at line 2"),
        (Agent::Codex, "// mine\n{}", "comments"),
        (Agent::Gemini, "\u{feff}{}", "byte order mark"),
        (Agent::Gemini, "[]", "not a JSON object"),
        (Agent::Gemini, &"[".repeat(100_000), "not JSON"),
        (Agent::Gemini, r#"{"hooks": []}"#, "`hooks` is not an object"),
        (Agent::Codex, r#"{"hooks": {"Stop": {}}}"#, "`hooks.Stop` is not a list"),
        (Agent::Zcode, &dormant, "would run your own too"),
    ] {
        let home = Home::with(agent, text);
        let error = home.connect_to("tenter").unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
        assert_eq!(home.text(), text);
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs symbolic links")]
fn a_link_stays_a_link() {
    let home = Home::new(Agent::Gemini);
    write(&home.path("dotfiles/gemini.json"), "{}\n");
    fs::create_dir(home.path(".gemini")).unwrap();
    files::link(&home.path("dotfiles/gemini.json"), &home.connection.file).unwrap();
    home.connect();
    assert!(fs::read_to_string(home.path("dotfiles/gemini.json")).unwrap().contains("BeforeTool"));
    home.undo();
    assert!(home.connection.file.is_symlink());
    assert_eq!(home.text(), "{}\n");
}

#[test]
fn an_edit_made_meanwhile_is_not_lost() {
    let home = Home::new(Agent::Gemini);
    let forwarder = Forwarder { program: "/t".into(), home: None, has_posix_shell: true };
    let changes = home.connection.connect(&forwarder).unwrap();
    write(&home.connection.file, r#"{"new": 1}"#);
    assert!(apply(&changes).is_err());
    assert_eq!(home.json(), json!({"new": 1}));
}

#[test]
fn a_skill_of_the_same_name_is_not_overwritten() {
    for (file, text) in [("SKILL.md", "mine"), (".claude-plugin/plugin.json", r#"{"name": "x"}"#)] {
        let home = Home::new(Agent::Claude);
        write(&home.path(".claude/skills/tenter-board").join(file), text);
        assert!(home.connect_to("tenter").unwrap_err().to_string().contains("in the way"));
        assert!(!home.connection.file.exists());
    }
}

#[test]
fn with_no_posix_shell_a_hook_is_a_program_or_a_line_for_powershell() {
    let written = |agent, program: &str, home: Option<&str>| {
        let (program, home) = (program.into(), home.map(PathBuf::from));
        let forwarder = Forwarder { program, home, has_posix_shell: false };
        let invocation = forwarder.invocation(agent, "Stop").unwrap();
        assert!(invocation.is_ours());
        agent.handler("Stop", &invocation)
    };
    assert_eq!(
        written(Agent::Claude, r"C:\a b\t.exe", None),
        json!({"type": "command", "command": r"C:\a b\t.exe", "args": ["hook", "--connected"]})
    );
    let plain = written(Agent::Codex, r"C:\bin\t.exe", None);
    assert_eq!(plain["command"], "C:/bin/t.exe hook --agent codex --connected");
    assert_eq!(
        written(Agent::Gemini, r"C:\it’s\t.exe", Some(r"C:\$x"))["command"],
        "& 'C:/it’’s/t.exe' hook --agent gemini --home 'C:/$x' --connected"
    );
}

#[test]
#[cfg_attr(windows, ignore = "the line for /bin/sh is not written on Windows")]
fn a_hook_finds_tenter_by_its_path_or_the_path_or_is_silent() {
    let stand_in = |path: &Path, name: &str| {
        // A copy of a script that this process has had open for writing could be "busy".
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let script = format!("#!/bin/sh\necho \"{name} $TENTER_HOME $*\" >&2\n");
        let mut make = std::process::Command::new("/bin/sh");
        assert!(
            make.args(["-c", "printf %s \"$0\" >\"$1\"", &script])
                .arg(path)
                .status()
                .unwrap()
                .success()
        );
        files::mark_executable(path).unwrap();
    };
    for agent in Agent::ALL {
        let home = Home::new(agent);
        home.connect();
        let command = home.connection.commands().unwrap().pop_last().unwrap().command;
        let run = || {
            let mut shell = std::process::Command::new("/bin/sh");
            let output = shell.args(["-c", &command]).env_clear().env("PATH", home.path("bin"));
            let output = output.output().unwrap();
            assert!(output.status.success());
            let neutral = if agent == Agent::Antigravity { "{}\n" } else { "" };
            assert_eq!(String::from_utf8(output.stdout).unwrap(), neutral);
            String::from_utf8(output.stderr).unwrap()
        };
        assert_eq!(run(), "");
        let state = home.path("my $tate");
        stand_in(&home.path("bin/tenter"), "found");
        assert!(run().starts_with(&format!("found {} hook", state.display())));
        stand_in(&home.path("it's é/tenter"), "named");
        assert!(run().starts_with(&format!("named {} hook", state.display())));
    }
}

#[test]
fn what_turns_the_plugin_off_is_named() {
    let home = Home::new(Agent::Claude);
    home.connect();
    assert_eq!(home.obstacle(), "");
    let settings = home.path(".claude/settings.json");
    write(&settings, r#"{"enabledPlugins": {"tenter-board@skills-dir": false}}"#);
    assert!(home.obstacle().contains("disabled"), "{}", home.obstacle());
    write(&settings, r#"{"disableAllHooks": true}"#);
    assert!(home.obstacle().contains("disableAllHooks"));
}

#[test]
fn the_other_agents_switches_are_named() {
    for (agent, [outer, inner], value) in [
        (Agent::Gemini, ["hooksConfig", "enabled"], json!(false)),
        (Agent::Gemini, ["hooksConfig", "disabled"], json!(["tenter"])),
        (Agent::Zcode, ["hooks", "enabled"], json!(false)),
        (Agent::Antigravity, ["tenter", "enabled"], json!(false)),
    ] {
        let home = Home::new(agent);
        home.connect();
        assert_eq!(home.obstacle(), "");
        home.edit(|json| json[outer][inner] = value);
        assert!(home.obstacle().contains(&format!("{outer}.{inner}")));
    }
    let home = Home::new(Agent::Codex);
    home.connect();
    assert!(home.obstacle().contains("trust"));
    write(&home.path(".codex/config.toml"), "[features]\nhooks = false");
    assert!(home.obstacle().contains("features.hooks"));
}
