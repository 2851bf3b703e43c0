//! Hooks that try to tell a standby from a cold start.

use super::{Warm, finish};
use crate::support::eventually;

type Files<'a> = &'a [(&'a str, &'a str)];

/// Once a standby waits, `later` is written. Then two warm calls must each answer as a cold one does,
/// and a standby must serve the second.
#[track_caller]
fn same(line: &str, files: Files, later: Files) {
    same_through(1, line, files, later);
}

/// The same for a hook that starts this many interpreters, each of which must be served.
#[track_caller]
fn same_through(interpreters: usize, line: &str, files: Files, later: Files) {
    let warm = Warm::new("");
    files.iter().for_each(|(path, text)| warm.project.write(path, text));
    eventually(|| {
        warm.prime(|| warm.warm(line));
        warm.settled().iter().filter(|report| report.warm > 0).count() == interpreters
    });
    later.iter().for_each(|(path, text)| warm.project.write(path, text));
    let mut served = 0;
    for _ in 0..2 {
        warm.settled();
        served = warm.served();
        assert_eq!(finish(warm.warm(line), "{\"a\":1}\n"), finish(warm.cold(line), "{\"a\":1}\n"));
    }
    assert!(warm.served() == served + interpreters as u64, "it ran cold: {:?}", warm.settled());
}

const PYTHON_LOOKS: &str = "import sys
print(sorted(sys.modules), sys.path, sys.argv, sys.flags, sorted(globals()), sys.getprofile())
import atexit, os
atexit.register(lambda: print('early handler', sorted(globals())))
import json, logging, re, traceback, importlib, helper
print(list(os.environ.items()), sorted(sys.modules), hasattr(importlib, 'util'), json.__spec__.origin)
print(open(os.devnull).fileno(), sys.stdin.seekable(), sys.stdout.line_buffering, input())
traceback.print_stack()
left_open = open(1, 'w', closefd=False); left_open.write('never flushed by the hook')
helper.fail()
";

#[test]
fn python_sees_its_own_start() {
    let files = &[("a.py", PYTHON_LOOKS), ("helper.py", "def fail(): 1 / 0")];
    same("python3 a.py 'b c' -x", files, &[]);
    same("python3 -uB -m a", files, &[]);
    same("PYTHONPATH=lib python3 -c 'import a'", files, &[]);
}

#[test]
fn python_still_frees_what_has_something_to_do_at_the_end() {
    let ends = [
        "class A:\n def __del__(self): print('freed')\na = A()",
        "def steps():\n try: yield\n finally: print('closed')\nrest = steps(); next(rest)",
        "import sys\nclass A:\n def flush(self): pass\nprint('x'); old, sys.stdout = sys.stdout, A()",
        "import typing\nclass A:\n def f(self): pass\ntyping.List[A]\nout = open(1, 'w', closefd=False); out.write('x')",
    ];
    ends.into_iter().for_each(|script| same("python3 a.py", &[("a.py", script)], &[]));
}

#[test]
fn a_new_file_shadows_what_python_loaded_ahead() {
    let script =
        &[("a.py", "import sys\nsys.path.insert(0, 'lib')\nimport json\nprint(json.dumps([1]))")];
    same("python3 a.py", script, &[("json.py", "def dumps(_): return 'mine'")]);
    same("python3 a.py", script, &[("lib/enum.py", "raise SystemExit('mine')")]);
}

#[test]
fn a_patched_library_is_what_later_imports_see() {
    let script = "import os, time
if os.path.exists('patch'): time.monotonic = lambda: 7
import queue
print(queue.time() == 7)";
    same("python3 a.py", &[("a.py", script)], &[("patch", "")]);
}

#[test]
fn edits_to_a_script_or_its_modules_count_at_once() {
    let python = &[("a.py", "import b"), ("b.py", "print(1)")];
    same("python3 a.py", python, &[("a.py", "print(3)")]);
    same("python3 -B a.py", python, &[("b.py", "print(2")]);
    let node = &[("a.js", "require('./b'); import('./c.mjs')"), ("b.js", ""), ("c.mjs", "")];
    same("node a.js", node, &[("b.js", "null.x")]);
    same("node a.js", node, &[("c.mjs", "export {")]);
    same("node a.js", node, &[("package.json", r#"{"type": "module"}"#)]);
}

#[test]
fn code_that_python_runs_as_it_starts_waits_for_the_event_too() {
    let files = &[("lib/sitecustomize.py", "print(open('policy').read())"), ("policy", "old")];
    same("PYTHONPATH=lib python3 -c pass", files, &[("policy", "new")]);
    let tracer = "import sys
def trace(frame, event, _):
    if frame.f_code.co_filename == '<string>': print(event); return trace
sys.settrace(trace)";
    same("PYTHONPATH=lib python3 -c pass", &[("lib/sitecustomize.py", tracer)], &[]);
}

const NODE_LOOKS: &str = "
console.log(process.argv, process.execArgv, process.env, Object.keys(require.cache), require.main === module);
console.log(require('module').builtinModules, Object.keys(globalThis), RegExp.input, process.eventNames());
console.log(Object.keys(process), process._preload_modules, typeof gc);
exports.named = function () { console.log(new Error().stack) }; [0].map(exports.named);
try { require('internal/util') } catch (error) { console.log(error.stack) }
console.log(require('fs').readFileSync(0, 'utf8'), require('fs').openSync('/dev/null') < 100);
process.on('exit', (status) => console.log('exit', status));
const code = 'console.log(process.execArgv, require(`module`).isBuiltin(`internal/util`))';
new (require('worker_threads').Worker)(code, { eval: true }).on('exit', () =>
  new Function('return import(process.cwd() + `/b.mjs`)')().then(() => require('./c.js')));
";

#[test]
fn node_sees_its_own_start() {
    let files = &[
        ("a.js", NODE_LOOKS),
        ("b.mjs", "console.log(new Error().stack, import.meta.url)"),
        ("c.js", "null.x"),
    ];
    same("node a.js 'b c' --x", files, &[]);
    same("node --no-warnings -e 'require(\"./a.js\")' b", files, &[]);
    same("node b.mjs", files, &[]);
    // Node finds out by itself that this is an ES module.
    same("node --no-warnings a.js", &[("a.js", "export {}")], &[]);
}

#[test]
fn time_spent_waiting_does_not_show() {
    let warm = Warm::new("");
    let line = "node -e 'console.log(process.uptime(), performance.now() / 1000, \
                performance.mark(`a`).startTime / 1000)'";
    warm.prime(|| warm.warm(line));
    let waiting = std::time::Instant::now();
    std::thread::sleep(std::time::Duration::from_secs(5));
    let waited = waiting.elapsed().as_secs_f64();
    let output = finish(warm.warm(line), "");
    let times = super::text(&output.stdout).split(' ').map(|time| time.parse::<f64>().unwrap());
    assert_eq!(times.filter(|&time| time < waited).count(), 3, "{output:?}");
    assert_eq!(warm.served(), 2);
}

#[test]
fn inner_starts_are_served_and_take_only_what_they_read() {
    let wrapper =
        &[("a.sh", "python3 -c 'print(1)'; env; export A=1; exec python3 -c 'print(input())'")];
    same_through(2, "bash a.sh", wrapper, &[]);
    same("jq -r '.a, $ENV.LD_PRELOAD, (now > 0), error'", &[], &[]);
    same("node -e 'process.stdout.write(`x`)'; cat; grep flags /proc/self/fdinfo/1", &[], &[]);
    let launcher = &[
        ("a.js", "const { spawnSync } = require('child_process');
          console.log(spawnSync(process.execPath, ['b.js'], { input: 'x', encoding: 'utf8' }).output.join().replace(process.pid, 'parent'))"),
        ("b.js", "console.log(process.env, process.ppid, require('fs').readFileSync(0, 'utf8'))"),
    ];
    same_through(2, "node a.js", launcher, &[]);
    let launcher = "import subprocess, sys
subprocess.run([sys.executable, '-c', 'import os; print(os.environ, input())'])";
    same_through(2, "python3 a.py", &[("a.py", launcher)], &[]);
}

#[test]
fn a_hook_finds_its_callers_parent_and_may_start_a_session() {
    let script = &[(
        "a.sh",
        "python3 -c 'import os; os.setsid(); print(os.getppid())' >parent\necho $$ | cmp - parent",
    )];
    same("sh a.sh", script, &[]);
}

#[test]
fn what_is_not_known_runs_cold_and_nothing_runs_early() {
    let warm = Warm::new("");
    warm.project.write("early.js", "require('fs').appendFileSync('log', 'x')");
    warm.project.write("warns.py", "print(1 is 1)");
    let lines =
        ["NODE_OPTIONS='-r ./early.js' node -e 1", "python3 -X dev -c 1", "python3 warns.py"];
    for line in lines.repeat(3) {
        assert_eq!(finish(warm.warm(line), ""), finish(warm.cold(line), ""));
        warm.settled();
    }
    assert_eq!((warm.served(), warm.project.read("log").len()), (0, 6));
}
