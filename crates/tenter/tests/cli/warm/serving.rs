//! Events, output and statuses, passed on as they are.

use std::process::Output;

use serde_json::Value;

use super::{ECHO, GUARD, SLOW, Warm, finish, start, text};
use crate::support::{eventually, is_running};

#[test]
fn a_standby_serves_one_event_and_the_call_is_recorded() {
    let (warm, mut standby) = Warm::primed(ECHO);
    for event in ["one", "two"] {
        let Output { status, stdout, stderr } = finish(warm.guard(), &format!("{event}\n"));
        assert_eq!((text(&stdout), text(&stderr)), (&*standby.to_string(), event));
        assert_eq!(status.code(), Some(2));
        standby = warm.settled()[0].standbys[0];
    }
    let calls = warm.folder.calls();
    let (first, last) = (&calls[0], &calls[calls.len() - 1]);
    assert_eq!((first.warm, first.status, last.warm, last.status), (false, Some(2), true, Some(2)));
    let status = finish(warm.cold("\"$HOT\" warm --status --json"), "").stdout;
    let status: Value = serde_json::from_slice(&status).unwrap();
    assert_eq!(
        (&status["calls"][0]["command"], &status["calls"][0]["warm"]),
        (&GUARD.into(), &3.into())
    );
    assert!(finish(warm.cold("\"$HOT\" warm --reset"), "").status.success());
    assert!(!is_running(&standby.to_string()) && warm.folder.calls().is_empty());
}

#[test]
fn large_events_and_outputs_pass_whole() {
    let (warm, _) = Warm::primed("import sys; print(sys.stdin.read(), end='')");
    let event: String = (0..400_000).map(|number| format!("{number} é\n")).collect();
    assert!(finish(warm.guard(), &event).stdout == event.as_bytes());
    assert_eq!(warm.served(), 2);
}

#[test]
fn calls_side_by_side_get_a_standby_each() {
    let (warm, _) =
        Warm::primed(&format!("{SLOW}while not os.path.exists('go'): time.sleep(0.01)"));
    let calls = [start(warm.guard(), "one\n"), start(warm.guard(), "two\n")];
    let before = |report: &tenter_warm::Report| report.warm + report.cold;
    let begun = warm.folder.calls().len() as u64 + 2;
    eventually(|| before(&warm.folder.status()[0]) >= begun);
    warm.project.write("go", "");
    calls.into_iter().for_each(|call| assert!(call.wait_with_output().unwrap().status.success()));
    eventually(|| warm.folder.status()[0].standbys.len() == 2);
}

#[test]
fn a_standby_serves_no_call_that_inherits_anything_else() {
    let (warm, standby) = Warm::primed(ECHO);
    for prelude in ["umask 077;", "ulimit -n 300;", "trap '' USR1;", "export A=1;", "exec 7>log;"] {
        let call = warm.cold(&format!("{prelude} exec \"$HOT\" warm -- {GUARD}"));
        assert_ne!(text(&finish(call, "event\n").stdout), standby.to_string(), "{prelude}");
    }
    assert_eq!(text(&finish(warm.guard(), "event\n").stdout), standby.to_string());
}

#[test]
fn a_lock_on_a_high_descriptor_ends_with_its_call() {
    let warm = Warm::new("");
    let line = format!("bash -c 'exec 300>lock; flock -n 300 && {GUARD}'");
    for _ in 0..4 {
        assert!(finish(warm.warm(&line), "").status.success());
        assert_eq!(warm.settled(), []);
    }
}

#[test]
fn only_a_running_hook_shows_its_command_line() {
    let (warm, standby) = Warm::primed("print('guard.py' in open('/proc/self/cmdline').read())");
    for waiting in [standby, warm.settled()[0].keeper] {
        let shown = std::fs::read_to_string(format!("/proc/{waiting}/cmdline")).unwrap();
        assert!(!shown.contains("guard.py"), "{shown}");
    }
    assert_eq!(text(&finish(warm.guard(), "").stdout), "True");
    assert_eq!(warm.served(), 2);
}

#[test]
fn a_released_line_with_watch_still_runs_its_hook() {
    let warm = Warm::new(ECHO);
    let tenter = env!("CARGO_BIN_EXE_tenter");
    let line = format!("'{tenter}' warm --watch policy.yaml --idle 60 -- {GUARD}");
    warm.prime(|| warm.cold(&line));
    let output = finish(warm.cold(&line), "event\n");
    assert_eq!((output.status.code(), text(&output.stderr)), (Some(2), "event"));
}
