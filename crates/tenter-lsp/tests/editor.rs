//! The server, driven as an editor drives it.

use std::fs;
use std::path::PathBuf;

use lsp_server::{Connection, Message, Notification, Request};
use serde_json::{Value, json};
use tenter_engine::{Options, Trust};

const SETTINGS: &str = r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
{"type": "command", "command": "sh \"$CLAUDE_PROJECT_DIR\"/guard.sh"}]}]}}"#;
const GUARD: &str = "if grep -q 'rm -rf'; then\n  echo '😀 blocked' >&2; exit 2\nfi\n";

struct Editor {
    root: PathBuf,
    connection: Connection,
    _folder: tempfile::TempDir,
}

impl Editor {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap().join("my prôject");
        fs::create_dir_all(root.join(".claude")).unwrap();
        fs::write(root.join(".claude/settings.json"), SETTINGS).unwrap();
        fs::write(root.join("guard.sh"), GUARD).unwrap();
        let environment = [("HOME", root.with_file_name("home"))].into_iter().collect();
        let mut options = Options::new("/nowhere", Trust::Trusted, environment);
        options.managed_dir = Some(root.with_file_name("managed"));
        let (server, connection) = Connection::memory();
        std::thread::spawn(move || tenter_lsp::serve(&server, options, true));
        let editor = Self { root, connection, _folder: folder };
        editor.ask("initialize", json!({"rootUri": editor.uri(""), "capabilities": {}}));
        editor.tell("initialized", json!({}));
        editor
    }

    fn uri(&self, file: &str) -> String {
        url::Url::from_file_path(self.root.join(file)).unwrap().into()
    }

    fn tell(&self, method: &str, params: Value) {
        self.connection.sender.send(Notification::new(method.to_owned(), params).into()).unwrap();
    }

    /// The answer, and all that the server said before it.
    fn ask(&self, method: &str, params: Value) -> (Value, Vec<Value>) {
        self.connection
            .sender
            .send(Request::new(1.into(), method.to_owned(), params).into())
            .unwrap();
        let mut said = Vec::new();
        loop {
            match self.connection.receiver.recv().unwrap() {
                Message::Notification(notice) => said.push(notice.params),
                answer => return (json!(answer)["result"].take(), said),
            }
        }
    }

    fn at(&self, method: &str, file: &str, line: usize, character: usize) -> (Value, Vec<Value>) {
        let position = json!({"line": line, "character": character});
        let range = json!({"start": position, "end": position});
        self.ask(
            method,
            json!({"textDocument": {"uri": self.uri(file)}, "position": position, "range": range}),
        )
    }

    /// Gives a file unsaved text. Gives what the server then says.
    fn write(&self, file: &str, text: &str) -> Vec<Value> {
        self.tell(
            "textDocument/didOpen",
            json!({"textDocument": {"uri": self.uri(file), "version": 1, "text": text}}),
        );
        self.at("textDocument/hover", file, 0, 0).1
    }

    fn completions(&self, file: &str, text: &str) -> Vec<String> {
        self.write(file, text);
        let (line, last) = text.lines().enumerate().last().unwrap();
        let (items, _) = self.at("textDocument/completion", file, line, last.len());
        items
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["textEdit"]["newText"].as_str().unwrap().to_owned())
            .collect()
    }
}

#[test]
fn a_fault_in_unsaved_text_is_marked_explained_and_fixed() {
    let editor = Editor::new();
    let said = editor.write("guard.sh", &GUARD.replace("exit 2", "exit 1"));
    assert_eq!(said[0]["uri"], editor.uri("guard.sh"));
    assert_eq!(said[0]["diagnostics"][0]["code"], "exit-1-as-block");
    assert_eq!(said[0]["diagnostics"][0]["range"]["start"], json!({"line": 1, "character": 25}));

    let (hover, _) = editor.at("textDocument/hover", "guard.sh", 1, 26);
    assert!(hover["contents"]["value"].as_str().unwrap().starts_with("# exit-1-as-block"));
    let (actions, _) = editor.at("textDocument/codeAction", "guard.sh", 1, 0);
    let edit = |at: usize| &actions[at]["edit"]["changes"][editor.uri("guard.sh")][0];
    assert_eq!(
        (&edit(0)["newText"], &edit(0)["range"]["start"]["character"]),
        (&json!("2"), &json!(30))
    );
    assert_eq!(edit(1)["newText"], "  # tenter: ignore[exit-1-as-block] \n");

    assert_eq!(editor.write("guard.sh", GUARD)[0]["diagnostics"], json!([]));
}

#[test]
fn a_change_to_the_settings_reaches_the_script_and_closing_clears_it() {
    let editor = Editor::new();
    let said = editor
        .write(".claude/settings.json", &SETTINGS.replace("\"type\"", "\"async\": true, \"type\""));
    let of_guard = |said: &[Value]| {
        said.iter().find(|it| it["uri"] == editor.uri("guard.sh")).unwrap()["diagnostics"].clone()
    };
    assert_eq!(of_guard(&said)[0]["code"], "cannot-block");
    editor.tell(
        "textDocument/didClose",
        json!({"textDocument": {"uri": editor.uri(".claude/settings.json")}}),
    );
    assert_eq!(of_guard(&editor.at("textDocument/hover", "guard.sh", 0, 0).1), json!([]));
}

#[test]
fn events_tools_and_fields_are_completed() {
    let editor = Editor::new();
    let has = |file, text, wanted: &str| {
        assert!(editor.completions(file, text).contains(&wanted.to_owned()), "{text}")
    };
    has("guard.sh", "jq -r .tool_", "tool_name");
    has("guard.sh", "jq -r .tool_input.", "command");
    has(".claude/skills/x/SKILL.md", "---\nhooks:\n  SessionStart:\n    - matcher: ", "resume");
    let settings = ".claude/settings.json";
    has(settings, r#"{"hooks": {"#, "\"PostToolUse\"");
    has(settings, r#"{"hooks": {"PreToolUse": [{"matcher": "Edit|W"#, "Write");
    has(settings, r#"{"hooks": {"Stop": [{"hooks": [{"ti"#, "timeout");
    assert!(
        !editor
            .completions(settings, r#"{"hooks": {"SessionStart": [{"hooks": [{"type": ""#)
            .contains(&"prompt".to_owned())
    );
    assert!(editor.completions("other.py", "event.").is_empty());
}

#[test]
fn a_bad_project_file_is_shown_once() {
    let editor = Editor::new();
    fs::write(editor.root.join("tenter.toml"), "[check]\nignor = []").unwrap();
    let problems =
        || editor.write("guard.sh", GUARD).iter().filter(|it| it["message"].is_string()).count();
    assert_eq!([problems(), problems()], [1, 0]);
}
