//! What a command is found to run, through each kind of launcher.

use std::fs;
use std::path::Path;

use serde_json::json;
use tenter_engine::tools::Config;
use tenter_engine::{Options, Trust};
use tenter_scripts::{Cache, Trace, UnreadReason};

const JS: &str = "const e = JSON.parse(require('fs').readFileSync(0)); if (e.mark) process.exit(2)";
const PY: &str = "import json, sys\nif json.load(sys.stdin)['mark']:\n    sys.exit(2)";

/// `@` in the command stands for the project's folder.
fn read(command: &str, files: &[(&str, &str)]) -> Trace {
    let folder = tempfile::tempdir().unwrap();
    let handler =
        json!({"type": "command", "command": command.replace('@', "\"$CLAUDE_PROJECT_DIR\"")});
    let settings = json!({"hooks": {"PreToolUse": [{"hooks": [handler]}]}}).to_string();
    for (name, text) in [(".claude/settings.json", &*settings), ("work.js", JS), ("work.py", PY)]
        .iter()
        .chain(files)
    {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let environment = [("HOME", folder.path().join("home"))].into_iter().collect();
    let mut options = Options::new(folder.path(), Trust::Trusted, environment);
    options.managed_dir = Some(folder.path().join("managed"));
    let config = Config::load(options).unwrap();
    tenter_scripts::read_hook(&config.hooks()[0], &config, &Cache::default())
}

#[test]
fn the_script_behind_a_launcher_is_read_and_its_refusal_is_the_hooks() {
    for (command, name, launcher) in [
        ("node @/run.js @/work.js", "run.js", "require(process.argv[2])"),
        ("node @/run.mjs work.js", "run.mjs", "await import(new URL(process.argv[2], import.meta.url).href)"),
        ("node @/run.js work.js", "run.js", "const [, , name] = process.argv, {spawn} = require('node:child_process')
            spawn(process.execPath, [require('path').join(__dirname, name)], {stdio: 'inherit'}).on('exit', code => process.exit(code))"),
        ("node -e 'process.argv.splice(1, 0, 0); require(process.env.CLAUDE_PROJECT_DIR + `/run.js`)' @/work.js", "run.js", "require(process.argv[2])"),
        ("python3 @/run.py work", "run.py", "import subprocess, sys\nfrom pathlib import Path\nsys.exit(subprocess.call([sys.executable, str(Path(__file__).parent / f'{sys.argv[1]}.py')]))"),
        ("python3 @/run.py @/work.py", "run.py", "import runpy, sys\nrunpy.run_path(sys.argv[1], run_name='__main__')"),
        ("bash @/run.sh x @/work.py", "run.sh", "shift\nfor python in python3 py; do exec \"$python\" \"$@\"; done"),
    ] {
        let trace = read(command, &[(name, launcher)]);
        assert_eq!(trace.main_script().and_then(Path::file_stem).unwrap(), "work", "{launcher}");
        assert!(trace.fields.iter().any(|read| read.name == "mark"), "{launcher}");
        assert!(trace.exits.iter().any(|exit| exit.code == Some(2)), "{launcher}");
        assert!(trace.unread.is_empty(), "{launcher}: {:?}", trace.unread);
    }
}

#[test]
fn modules_keep_their_own_names() {
    let main = "import os, sys\nsys.path.insert(0, os.path.join(os.path.dirname(__file__), 'lib'))\nfrom core.rules import judge\nCODE = 0\njudge()";
    let trace = read(
        "python3 @/main.py",
        &[
            ("main.py", main),
            ("lib/core/rules.py", "import sys\nCODE = 2\ndef judge():\n    sys.exit(CODE)"),
        ],
    );
    assert_eq!(trace.exits.iter().map(|exit| exit.code).collect::<Vec<_>>(), [Some(2)]);
    assert!(trace.main_script().unwrap().ends_with("main.py"));
}

#[test]
fn code_that_is_not_read_is_named() {
    let large = "// x\n".repeat(60_000);
    for (command, script, what, why) in [
        ("some-guard --strict", "", "some-guard", UnreadReason::Installed),
        ("node @/run.js", "require('left-pad')", "left-pad", UnreadReason::Installed),
        ("node @/run.js @/work.js", "", "work.js", UnreadReason::Computed),
        ("node @/run.js", "function (", "run.js", UnreadReason::Syntax),
        ("node @/run.js", &large, "run.js", UnreadReason::Size),
        ("node @/gone.js", "", "gone.js", UnreadReason::Absent),
    ] {
        let unread = read(command, &[("run.js", script)]).unread;
        assert!(
            matches!(&unread[..], [only] if only.what.ends_with(what) && only.why == why),
            "{command}: {unread:?}"
        );
    }
}

#[test]
fn the_programs_of_every_language_are_listed() {
    let script = "import subprocess\nsubprocess.run(['git', 'status'])\nsubprocess.run('rg x | wc', shell=True)";
    assert_eq!(
        read("jq . | python3 @/p.py", &[("p.py", script)]).programs(),
        ["git", "jq", "python3", "rg"]
    );
}
