//! Generated hooks, run cold and warm in twin projects while files, git and the clock change.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::{Config, TestRunner};

use super::{Warm, finish};

/// A language, and what a hook in it may do, in any order. One step reads the event.
struct Language {
    file: &'static str,
    head: &'static str,
    steps: &'static [&'static str],
    lines: &'static [&'static str],
}

const PYTHON: Language = Language {
    file: "hooks/h.py",
    head: "import os, sys",
    steps: &[
        "print(sys.stdin.read())",
        "print(open('policy').read(), os.path.exists('flag'))",
        "import rules; print(rules.LEVEL)",
        "import shlex; print(shlex.quote('a b'))",
        "import subprocess; print(subprocess.getoutput('git diff --cached --name-only'))",
        "import time; print(time.time() >= float(open('deadline').read()))",
        "import json; n = json.load(open('count')); json.dump(n + 1, open('count', 'w'))",
        "import atexit; os.mkdir('lock'); atexit.register(os.rmdir, 'lock')",
        "import re; os.path.exists('flag') and re.match('a+', 'aa') and sys.exit(2)",
        "1 / len(open('policy').read())",
    ],
    lines: &["python3 -B hooks/h.py", "sh hooks/wrap.sh python3 -B hooks/h.py"],
};

const NODE: Language = Language {
    file: "hooks/h.cjs",
    head: "const fs = require('fs');",
    steps: &[
        "console.log(fs.readFileSync(0, 'utf8'));",
        "console.log(fs.readFileSync('policy', 'utf8'), fs.existsSync('flag'));",
        "console.log(require('./rules.cjs').level);",
        "import('./rules.mjs').then((rules) => console.log(rules.level));",
        "console.log(`${require('child_process').execSync('git diff --cached --name-only')}`);",
        "console.log(Date.now() / 1000 >= fs.readFileSync('deadline', 'utf8'));",
        "fs.writeFileSync('count', `${+fs.readFileSync('count', 'utf8') + 1}`);",
        "fs.mkdirSync('lock'); process.on('exit', () => fs.rmdirSync('lock'));",
        "if (/^a+/.test('aa') && fs.existsSync('flag')) process.exitCode = 2;",
        "fs.readFileSync('policy', 'utf8')[0].length;",
    ],
    lines: &["node hooks/h.cjs", "bash hooks/wrap.sh node hooks/h.cjs", "node hooks/launch.cjs"],
};

const FILES: [(&str, &str); 8] = [
    ("hooks/wrap.sh", ". ./env; echo $MODE; exec \"$@\""),
    (
        "hooks/launch.cjs",
        "process.exitCode = require('child_process').spawnSync(process.execPath, ['hooks/h.cjs'], { stdio: 'inherit' }).status",
    ),
    ("hooks/rules.py", "LEVEL = 1"),
    ("hooks/rules.cjs", "exports.level = 1"),
    ("hooks/rules.mjs", "export const level = 1"),
    ("policy", "open"),
    ("count", "0"),
    ("env", "MODE=1"),
];

/// Shell lines that change the world between calls. `$NOW` is the time, and `$HOOK` the script.
const CHANGES: [&str; 11] = [
    ":",
    "printf shut >policy",
    ": >policy",
    "touch flag",
    "echo $NOW >deadline",
    "echo key >$$.pem; mv $$.pem key.pem; git add key.pem",
    "echo 40 >count",
    "echo MODE=2 >env",
    "sed -i s/1/2/ hooks/rules.*",
    "echo 'def quote(_): return 0' >hooks/shlex.py",
    "cp -p $HOOK old; sed -i s/policy/.\\\\/env/ old; touch -r $HOOK old; cat old >$HOOK; touch -r old $HOOK",
];

#[test]
fn no_generated_hook_differs() {
    // A longer run takes PROPTEST_CASES.
    let cases = std::env::var("PROPTEST_CASES").map_or(4, |cases| cases.parse().unwrap());
    for language in [PYTHON, NODE] {
        let steps = subsequence(language.steps, 6..=language.steps.len()).prop_shuffle();
        let changes = subsequence(&CHANGES, 5).prop_shuffle();
        let config = Config { cases, max_shrink_iters: 0, ..tenter_testing::seeded() };
        let hooks = (steps, select(language.lines), changes);
        let compared = TestRunner::new(config).run(&hooks, |(steps, line, changes)| {
            compare(
                language.file,
                &[&[language.head], &steps[..]].concat().join("\n"),
                line,
                &changes,
            );
            Ok(())
        });
        compared.unwrap();
    }
}

fn compare(file: &str, script: &str, line: &str, changes: &[&str]) {
    let twins = [Warm::new(""), Warm::new("")];
    let change = |line: &str| {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs_f64();
        for twin in &twins {
            let mut shell = twin.cold(line);
            shell.env("NOW", format!("{:.3}", now - 0.001)).env("HOOK", file);
            assert!(finish(shell, "").status.success(), "{line}");
        }
    };
    for (path, text) in FILES.into_iter().chain([(file, script), ("deadline", "9e9")]) {
        twins.iter().for_each(|twin| twin.project.write(path, text));
    }
    change("git init -q");
    let [cold, warm] = &twins;
    // The first calls bring standbys about, and teach them.
    let mut rest = changes.iter();
    for number in 0..100 {
        warm.settled();
        let next = if warm.served() < 3 { Some(&":") } else { rest.next() };
        let Some(next) = next else { break };
        change(next);
        let answer = |twin: &Warm, command| {
            let output = finish(command, &format!("event {number}"));
            let scratch = twin.project.root.parent().unwrap().to_str().unwrap();
            let plain = |bytes| String::from_utf8(bytes).unwrap().replace(scratch, "");
            (output.status, plain(output.stdout), plain(output.stderr), effects(&twin.project.root))
        };
        assert_eq!(answer(warm, warm.warm(line)), answer(cold, cold.cold(line)), "after `{next}`");
    }
    warm.settled();
    assert_eq!(effects(&warm.project.root), effects(&cold.project.root));
    assert!(rest.next().is_none(), "too few were warm: {:?}", warm.settled());
}

/// Every name in the project, with what it holds if it is a file.
fn effects(project: &Path) -> BTreeMap<String, Option<String>> {
    let entries = [project.to_owned(), project.join("hooks")].map(|it| fs::read_dir(it).unwrap());
    let entry = |entry: fs::DirEntry| {
        (entry.file_name().into_string().unwrap(), fs::read_to_string(entry.path()).ok())
    };
    entries.into_iter().flatten().flatten().map(entry).collect()
}
