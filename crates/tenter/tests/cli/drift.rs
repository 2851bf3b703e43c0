//! `tenter drift` on folders.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Project, command};

/// Tenter's usual state folder, from the project.
const STATE: &str =
    if cfg!(windows) { "../home/AppData/Roaming/tenter" } else { "../home/.local/state/tenter" };

const BEFORE: &str = "# Hooks

## Matchers

Pick an event, such as `PreToolUse` or `Stop`.

| Matcher | Fits |
|-|-|
| Plain names | `Bash` fits that one tool; `Edit` fits edits |

## Output

* **Long text**: it is saved to a file.

## Events

### Stop

The turn is over. See [output](#output).

### PreCompact

The conversation is about to be shortened.
";

fn after() -> String {
    let section = "### Watched commands\n\nA `PreToolUse` hook whose matcher is `Bash` now sees Monitor \
                   commands. It may stop the command or read it.\n\n## Output";
    let page = BEFORE
        .replace("that one tool;", "that tool and Monitor commands;")
        .replace("## Output", section);
    let page = page.replace("it is saved", "unless PreCompact printed it, it is saved");
    page.replace("(#output)", "(/hooks#output)")
        + "\n#### What it prints\n\nIts text guides the summary.\n"
}

fn guard_and_compactor() -> Value {
    json!({"hooks": {
        "PreToolUse": [
            {"matcher": "Bash", "hooks": [command("./guard.sh")]},
            {"matcher": "Edit", "hooks": [command("./edits.sh")]},
        ],
        "PreCompact": [{"hooks": [command("cat notes.txt")]}],
    }})
}

/// Writes pages into the project's `docs`, and captures that folder.
fn capture(project: &Project, pages: &[(&str, &str)]) -> Value {
    pages.iter().for_each(|(name, text)| project.write(&format!("docs/{name}"), text));
    project.json(&["drift", "capture", "docs"])
}

fn drifted(settings: &Value) -> Project {
    let project = Project::new(settings);
    capture(
        &project,
        &[
            ("hooks.md", BEFORE),
            ("a/wrapped.md", "One two\nthree.\n"),
            ("tasks.md", "Stop a task, or read its command.\n"),
            ("old.md", "# Old\n"),
            ("same.md", "Same.\n"),
        ],
    );
    fs::remove_file(project.root.join("docs/old.md")).unwrap();
    capture(
        &project,
        &[
            ("hooks.md", &after()),
            ("a/wrapped.md", "One two three.\n"),
            ("tasks.md", "Stop a task, or edit its command.\n"),
            ("new.md", "# New\n"),
        ],
    );
    project
}

fn stored_pages(project: &Project) -> usize {
    fs::read_dir(project.root.join(STATE).join("drift/pages")).unwrap().count()
}

#[test]
fn the_report_names_the_hooks_that_a_change_concerns() {
    let project = drifted(&guard_and_compactor());
    insta::with_settings!({filters => [(r"\d+ \w+ \d+ \d\d:\d\d UTC", "[time]")]}, {
        insta::assert_snapshot!(project.screen(&["drift", "show", "--exit-code"], ""));
    });
    let report = project.json(&["drift", "show"]);
    assert_eq!((&report["pages_read"], &report["pages_moved"]), (&json!(5), &json!(5)));
    let (first, last) = (&report["pages"][0], &report["pages"][4]);
    assert_eq!((&first["added"], &first["removed"]), (&json!(11), &json!(3)));
    assert_eq!(first["new_headings"], json!(["Watched commands", "What it prints"]));
    assert_eq!((&last["name"], &last["significant"]), (&json!("a/wrapped"), &json!(false)));
    let guard = &first["touches"][0];
    assert_eq!((&guard["event"], &guard["line"]), (&json!("PreToolUse"), &json!(7)));
    assert_eq!(guard["file"], project.root.join(".claude/settings.json").to_str().unwrap());
}

#[test]
fn a_project_with_only_a_stop_hook_is_told_of_neither() {
    let project = drifted(&json!({"hooks": {"Stop": [{"hooks": [command("say done")]}]}}));
    let report = project.json(&["drift", "show"]);
    assert!(report["pages"].as_array().unwrap().iter().all(|page| page["touches"] == json!([])));
    let screen = project.screen(&["drift", "show", "--brief", "--exit-code"], "");
    assert!(screen.contains("No change points to your 1 hook") && screen.ends_with("[exit 0]"));

    project.write(".claude/settings.local.json", "{");
    assert!(project.screen(&["drift", "show"], "").contains("some may not load"));
}

#[test]
fn a_page_is_stored_once_however_it_was_saved() {
    let project = Project::new(&json!({}));
    let first =
        capture(&project, &[("é.md", "# Café\nText\n"), ("notes.txt", ""), (".git/x.md", "")]);
    let second = capture(&project, &[("é.md", "\u{feff}# Café\r\nText\r\n")]);
    assert_eq!(first["corpus_hash"], second["corpus_hash"]);
    assert_eq!(stored_pages(&project), 1);
    assert_eq!(project.json(&["drift", "show"])["pages_moved"], 0);
}

#[test]
fn captures_are_chosen_by_id_or_hash() {
    let project = Project::new(&json!({}));
    assert!(project.screen(&["drift", "show"], "").contains("there is none"));
    let [a, b, _] = ["a\n", "a\nb\n", "a\nb\nc\n"].map(|text| capture(&project, &[("p.md", text)]));
    let (a, b) = (a["id"].as_str().unwrap(), &b["corpus_hash"].as_str().unwrap()[..8]);
    for (names, added) in [(&[][..], 1), (&[a], 2), (&["2"], 2), (&[a, b], 1), (&[b, a], 0)] {
        assert_eq!(project.json(&[&["drift", "show"], names].concat())["pages"][0]["added"], added);
    }
    assert!(project.screen(&["drift", "show", "zz"], "").ends_with("drift list`\n[exit 2]"));
    assert_eq!(project.json(&["drift", "list"])["captures"][0]["id"], a);

    let path = format!("{STATE}/drift/captures/{a}.json");
    project.write(&path, r#"{"format": 2}"#);
    assert!(project.screen(&["drift", "show", a], "").contains("from a newer Tenter"));
}

#[test]
fn the_verdict_owns_up_to_a_page_that_was_not_compared() {
    let project = Project::new(&guard_and_compactor());
    capture(&project, &[("hooks.md", BEFORE), ("other.md", "One\n")]);
    fs::write(project.root.join("docs/hooks.md"), b"caf\xe9").unwrap();
    capture(&project, &[("other.md", "Two\n")]);
    let screen = project.screen(&["drift", "show"], "");
    assert!(screen.contains("No change points to your 3 hooks (1 page not compared)"), "{screen}");
}

#[test]
fn a_source_without_pages_stores_nothing() {
    let project = Project::new(&json!({}));
    for (source, why) in [(".", "has no Markdown pages"), ("dosc", "is neither a folder nor")] {
        let screen = project.screen(&["drift", "capture", source], "");
        assert!(screen.contains(why) && screen.ends_with("[exit 2]"), "{screen}");
    }
    assert_eq!(project.json(&["drift", "list"]), json!({"captures": []}));
}

#[test]
fn a_pages_text_stays_text() {
    let project = Project::new(&guard_and_compactor());
    // No name on Windows can hold a tag.
    let name = if cfg!(windows) { "&i.md" } else { "<i>.md" };
    capture(&project, &[(name, "PreCompact was\n")]);
    capture(&project, &[(name, "# <script>\nPreCompact \x1b[2J <img src=x> &amp;\n")]);
    assert!(project.screen(&["drift", "show"], "").contains("\\x1b[2J"));
    assert_eq!(project.screen(&["drift", "show", "--html", "out.html"], ""), "[exit 0]");
    let page = project.read("out.html");
    assert!(["<script", "<img", "<i>", "\x1b", "http://"].iter().all(|text| !page.contains(text)));
    assert!(page.contains("&lt;img src=x&gt; &amp;amp;</ins>") && page.contains("href=\"#p0-0\""));
    assert_eq!(project.output(&["drift", "show", "--html"], "").stdout, page.as_bytes());
}
