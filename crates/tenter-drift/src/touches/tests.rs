use std::sync::LazyLock;

use proptest::prelude::*;
use serde_json::json;
use tenter_engine::tools::load::Loaded;
use tenter_engine::tools::{Hook, Source};

use crate::{Moved, Status};

/// Each hook's command, address or prompt is its name in these tests.
static HOOKS: LazyLock<Vec<Hook>> = LazyLock::new(|| {
    let group = |matcher, name| json!({"matcher": matcher, "hooks": [{"type": "command", "command": name}]});
    let settings = json!({"hooks": {
        "SessionStart": [group("startup", "start")],
        "PreToolUse": [group("Bash", "bash"), group("Read|Edit", "files"), group("mcp__db__.*", "mcp")],
        "PostToolUse": [{"matcher": "Write", "hooks": [{"type": "command", "command": "async", "async": true}]}],
        "PreCompact": [group("", "compact")],
        "Stop": [group("", "stop")],
        "TaskCompleted": [{"hooks": [{"type": "prompt", "prompt": "ask", "timeout": 5}]}],
        "SubagentStop": [{"hooks": [{"type": "agent", "prompt": "verify"}]}],
    }});
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, settings.to_string()).unwrap();
    Loaded::settings(file.path(), &Source::Project).unwrap().hooks
});

fn moved(name: &str, old: &str, new: &str) -> Moved {
    Moved::new(name, Status::Changed, [old, new], &Vec::from_iter(HOOKS.iter()))
}

/// In each page, `«old→new»` is the change.
#[track_caller]
fn check(name: &str, cases: &[(&str, &str)]) {
    let version = |page: &str, side: usize| -> String {
        let pieces = page.split(['«', '»']).enumerate();
        pieces.map(|(at, text)| text.split('→').nth(at % 2 * side).unwrap()).collect()
    };
    let wrong = cases.iter().filter_map(|&(page, expected)| {
        let touches = moved(name, &version(page, 0), &version(page, 1)).touches;
        let found = Vec::from_iter(touches.into_iter().map(|touch| touch.hook)).join(" ");
        (found != expected).then(|| format!("{page:?} touches {found:?}, not {expected:?}\n"))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn english_words_name_nothing() {
    check(
        "hooks",
        &[
            ("«→Stop the session, then read the log. Write a command that prints a prompt.»", ""),
            ("«→Read the output. Edit the agent's file, and Stop when it is done.»", ""),
            ("## Stop a slow script\nPress «Esc→Ctrl+C».", ""),
            ("«→Install Git Bash, or run `Stop-Process` in PowerShell.»", ""),
            ("«→If it fails once, the shell and the model hear of it.»", ""),
        ],
    );
}

#[test]
fn the_same_words_count_where_they_are_names() {
    check(
        "hooks",
        &[
            ("«→A Stop hook hears why.»", "stop"),
            ("«→It is sent on Stop and SubagentStop.»", "stop verify"),
            ("«→`Stop` comes last.»", "stop"),
            ("«→Paths given to the Read and Glob tools are absolute.»", "files"),
            ("«→Prompt and agent hooks get a new model.»", "ask verify"),
            ("«→With `type: \"prompt\"` the answer is cached.»", "ask"),
            ("«→Names of MCP tools are shortened.»", "mcp"),
            ("«→MCP tool hooks wait for their server.»", ""),
        ],
    );
}

#[test]
fn a_change_is_about_its_section_row_or_lead() {
    check(
        "hooks",
        &[
            ("## Stop\n### Limits\nAt most «8→4» in a row.\n## Setup\nOther.", "stop"),
            ("## Stop\nSame.\n## Logs\nAt most «8→4» are kept.", ""),
            ("## Stop\n```json\n# Setup\n{«→\n\"fresh\": 1»\n}\n```", "stop"),
            ("## Stop\nSame.«\n\nIt can be refused.→»", "stop"),
            ("| Stop | Yes |\n| PreCompact | «No→Yes» |", "compact"),
            ("| `Stop` | «Yes→No» |\n| `PreCompact` | «No→Yes» |", "compact stop"),
            ("`Stop` hooks are limited:\n\n* to «8→4» in a row", "stop"),
            ("A `Stop` hook runs last.\nIt has «30→10» seconds.", "stop"),
            ("`Stop` runs last. `PreCompact` runs «early→late».", "compact"),
            ("* `Stop` runs last\n* Logs are «kept→lost»", ""),
            ("| «Early→Late» | Stop, PreCompact |", "compact stop"),
            ("* **Stop**: runs «early→late», after `Setup`", "stop"),
            ("### `StopHookInput`\nIt is «old→new».", "stop"),
            ("## PreCompact\n| Matcher | When |\n| `idle` | «Soon→Late» |", "compact"),
            ("| Matcher | When |\n| `startup` | «Soon→Late» |", "start"),
            ("| Matcher | When |\n| `resume` | «Soon→Late» |", ""),
            ("## PreToolUse\n### Bash\n| `timeout` | In «seconds→milliseconds» |", "bash"),
            ("## SessionStart\n| `resume` | On «resuming→forking» |\n| `startup` | New |", ""),
            ("## SessionStart\n| `startup` | On a «new→cold» start |", "start"),
        ],
    );
}

#[test]
fn all_that_is_named_must_agree() {
    check(
        "hooks",
        &[
            ("«→A `Bash` matcher also fits Monitor commands.»", "bash"),
            ("«→On `PreToolUse`, Monitor commands cannot be rewritten.»", "bash"),
            ("«→`PostToolUse` hooks with a `Bash` matcher run later.»", ""),
            (
                "## PreToolUse\n«→A denial is logged for any call, such as a `Bash` one.»",
                "bash files mcp",
            ),
            ("«→Prompt hooks on `Stop` see less.»", ""),
            ("## Prompt hooks\n«→Command hooks are quicker.»", "ask"),
            ("## Prompt hooks\n«→Agent hooks answer alike.»", "ask verify"),
            ("«→Agent hooks can no longer use `Bash`.»", "verify"),
            ("| Stop, «→PreCompact, »Setup | None | Used for logs |", "compact"),
            ("«→HTTP hooks answer in the same form as command hooks.»", ""),
            ("«→Unlike a `Stop` hook, a `PreCompact` hook cannot ask.»", "compact"),
            ("«→It is ignored on events such as `Stop`.»", "stop"),
            ("## Matchers\nSame.«→\n### Shells\n`Bash` fits more.»", "bash"),
            ("It goes to the model on `SessionStart`«→, `PreCompact`» and `Stop`.", "compact"),
        ],
    );
}

#[test]
fn a_field_concerns_those_who_have_it() {
    check(
        "hooks",
        &[
            ("| `async` | Its output is «dropped→kept» |", "async"),
            ("«→A `timeout` may have a fraction.»", "ask"),
            ("## Prompt hooks\n| `timeout` | The default is «30→20» |", "ask"),
            ("| Field |\n| `model` | Defaults to «Haiku→Sonnet» |", "ask verify"),
            ("| Field |\n| `timeout` | Seconds.«→ `Stop` hooks share a budget.» |", "stop"),
            ("«→Check `stop_hook_active` first.»", "stop verify"),
            ("«→`updatedToolOutput` is checked.»", "async"),
            ("«→Matchers ignore case.»", "start bash files mcp async"),
        ],
    );
}

#[test]
fn another_page_must_speak_of_hooks() {
    check(
        "tools",
        &[
            ("## Bash\nThe `Bash` tool keeps «30→50» lines.", ""),
            ("## Stop\nClick «`Stop`→`Halt`».", ""),
            ("«→Git hooks run inside the Bash tool.»", ""),
            ("«→Fixed PreCompact running twice. The menu is blue.»", "compact"),
            ("PreCompact runs once. The menu is «red→blue».", ""),
            ("«→Hooks that match `Bash` see these too.»", "bash"),
            ("```json\n\"hooks\": {\n\"Stop\": [\n«1→2»\n```", "stop"),
        ],
    );
}

#[test]
fn links_and_padding_touch_nothing() {
    check(
        "hooks",
        &[
            ("## Stop\nSee [this](«/a→/b»).", ""),
            ("| `Stop` | Yes«→     » |\n| `PreCompact` | «No→Sometimes» |", "compact"),
            ("## Stop\n«One. Two.→Two. One.»", ""),
        ],
    );
}

#[test]
fn a_change_for_all_hooks_is_told_apart() {
    let page = moved("hooks", "# Exit codes\n2 blocks.\n", "# Exit codes\n2 and 3 block.\n");
    assert!(page.touches.is_empty());
    assert_eq!(page.general, ["Exit codes"]);
}

#[test]
fn an_example_or_a_neighbour_does_not_hide_a_change_for_all_hooks() {
    let old = "# Input\nOnly `SessionStart` gets a model.";
    for (added, is_general) in [
        ("No hook inherits `OTEL_*`.", true),
        ("Exit code 2 is ignored on some events, such as `Setup`.", true),
        ("Output is cut, except on `Setup`.", true),
        ("It may be empty.", false),
        ("`Setup` gets none, such as this.", false),
    ] {
        let general = moved("hooks", old, &format!("{old} {added}")).general;
        assert_eq!(general == ["Input"], is_general, "{added}");
    }
}

proptest! {
    #![proptest_config(tenter_testing::seeded())]

    #[test]
    fn any_text_can_be_compared(pages in prop::array::uniform2("(Stop|hook|é|#|##|```|\\||\\* |1\\.|> |<|`|:|\\\\| |\n|\n){0,40}")) {
        let page = moved("hooks", &pages[0], &pages[1]);
        prop_assert!(page.significant || page.touches.is_empty());
        let [old, new] = pages.map(|text| text.split_inclusive('\n').count());
        prop_assert_eq!(old + page.added, new + page.removed);
    }
}
