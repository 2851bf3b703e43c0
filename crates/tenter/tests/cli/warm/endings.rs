//! Signals, kills, limits and faults.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use rustix::process::{Pid, Signal, kill_process};

use super::{ECHO, GUARD, SLOW, Warm, finish, gone, start, text};
use crate::support::eventually;

fn signal(pid: u32, signal: Signal) {
    kill_process(Pid::from_raw(pid as i32).unwrap(), signal).unwrap();
}

#[test]
fn a_standby_or_keeper_that_is_killed_or_stopped_loses_no_verdict() {
    let warm = Warm::new("import sys; print([sys.stdin.read()], file=open('log', 'a')); exit(2)");
    for (is_keeper, sent) in [(false, Signal::KILL), (true, Signal::KILL), (false, Signal::STOP)] {
        let standby = warm.prime(|| warm.guard());
        signal(if is_keeper { warm.settled()[0].keeper } else { standby }, sent);
        assert_eq!(finish(warm.guard(), "event").status.code(), Some(2));
        gone(standby);
    }
    let log = warm.project.read("log");
    assert_eq!((log.matches("['event']").count(), log.matches("['']").count()), (3, 0));
}

#[test]
fn a_call_outlives_its_keeper() {
    let script =
        format!("{SLOW}while not os.path.exists('go'): time.sleep(0.01)\nprint('no'); exit(2)");
    let (warm, standby) = Warm::primed(&script);
    let keeper = warm.settled()[0].keeper;
    let call = start(warm.guard(), "event\n");
    assert_eq!(warm.wait_for("pid").trim(), standby.to_string());
    signal(keeper, Signal::KILL);
    gone(keeper);
    warm.project.write("go", "");
    let output = call.wait_with_output().unwrap();
    assert_eq!(text(&output.stdout), "no");
    // Only Linux 6.15 and later tell a status to any process but the parent.
    let is_lost = text(&output.stderr).contains("its status lost");
    assert_eq!(output.status.code(), Some(if is_lost { 1 } else { 2 }));
}

#[test]
fn a_hook_killed_while_serving_fails_as_it_would_cold() {
    let (warm, standby) = Warm::primed(&format!("{SLOW}os.kill(os.getpid(), 9)"));
    assert_eq!(finish(warm.guard(), "event\n").status.signal(), Some(9));
    assert_eq!(warm.project.read("pid").trim(), standby.to_string());
}

#[test]
fn a_signal_reaches_the_hooks_children() {
    let script = format!(
        "{SLOW}import signal, subprocess
signal.signal(15, lambda *_: sys.exit(print('tidied') or 7))
subprocess.Popen(['sh', '-c', 'trap \"\" TERM; echo $$ >child; exec sleep 600'], start_new_session=True)
time.sleep(600)"
    );
    for (sent, ending) in [(Signal::TERM, (Some(7), "tidied")), (Signal::KILL, (None, ""))] {
        let (warm, standby) = Warm::primed(&script);
        let call = start(warm.guard(), "event\n");
        let child = warm.wait_for("child");
        signal(call.id(), sent);
        let output = call.wait_with_output().unwrap();
        assert_eq!((output.status.code(), text(&output.stdout)), ending);
        gone(child);
        gone(standby);
    }
}

#[test]
fn what_a_hook_leaves_running_is_left_running() {
    let (warm, _) = Warm::primed(&format!("{SLOW}os.system('(sleep 1; echo >late) >&- 2>&- &')"));
    assert!(finish(warm.guard(), "event\n").status.success());
    warm.wait_for("late");
}

#[test]
fn a_served_hook_leaves_no_lock_and_no_process() {
    let warm = Warm::new("import fcntl, os; fcntl.flock(os.open('lock', 66), 2)");
    let line = format!("\"$HOT\" warm -- {GUARD} && flock -n lock true");
    let standby = warm.prime(|| warm.cold(&line));
    assert!(finish(warm.cold(&line), "").status.success());
    for report in warm.settled() {
        let threads = || fs::read_dir(format!("/proc/{}/task", report.keeper)).unwrap().flatten();
        let list = |thread: fs::DirEntry| fs::read_to_string(thread.path().join("children"));
        // Only the next standby is left, with the process that made its group.
        eventually(|| threads().flat_map(list).collect::<String>().split(' ').count() <= 3);
    }
    gone(standby);
}

#[test]
fn a_hook_sees_its_parent_go() {
    let python = "import os, time
parent = os.getppid(); open('up', 'w')
while os.getppid() == parent: time.sleep(0.01)
print('orphan')";
    let node = "const parent = process.ppid; require('fs').writeFileSync('up', '');
while (process.ppid == parent); console.log('orphan')";
    for (program, script) in [("python3", python), ("node", node)] {
        let warm = Warm::new("");
        warm.project.write("watch", script);
        let starter = format!("rm -f up; {program} watch & until [ -e up ]; do sleep 0.01; done");
        warm.prime(|| warm.warm(&starter));
        assert_eq!(text(&finish(warm.warm(&starter), "").stdout), "orphan");
        assert_eq!(warm.served(), 2);
    }
}

#[test]
fn standbys_end_with_their_agent_or_when_idle() {
    let warm = Warm::new(ECHO);
    let mut agent = Command::new("sleep").arg("600").spawn().unwrap();
    let line = format!("CLAUDE_PID={} \"$HOT\" warm -- {GUARD}", agent.id());
    let standby = warm.prime(|| warm.cold(&line));
    let keeper = warm.settled()[0].keeper;
    agent.kill().unwrap();
    agent.wait().unwrap();
    [standby, keeper].into_iter().for_each(gone);

    gone(warm.prime(|| warm.cold(&format!("\"$HOT\" warm --idle 5 -- {GUARD}"))));
    assert_eq!(warm.folder.status(), []);
}

#[test]
fn a_fault_means_a_cold_run_and_never_a_status_of_2() {
    let warm = Warm::new("print(input())");
    let open = warm.project.root.join("open");
    fs::create_dir_all(open.join("warm")).unwrap();
    fs::set_permissions(open.join("warm"), fs::Permissions::from_mode(0o777)).unwrap();
    for state in [open.clone(), "/dev/null/nothing".into()] {
        let mut command = warm.guard();
        command.env("TENTER_HOME", state);
        assert_eq!(text(&finish(command, "event\n").stdout), "event");
    }
    assert_eq!(fs::read_dir(open.join("warm")).unwrap().count(), 0);

    let call = |words: &str| finish(warm.cold(&format!("\"$HOT\" warm {words}")), "event\n");
    let typo = call("--idel 5 -- cat");
    assert_eq!((typo.status.code(), text(&typo.stdout)), (Some(0), "event"));
    assert!(text(&typo.stderr).contains("`--idel` is not an option"));
    for (words, code) in [("", 1), ("-- no-such-guard", 127), ("-- ./hooks", 126)] {
        assert_eq!(call(words).status.code(), Some(code));
    }
}
