//! 5,000 calls through `tenter warm`, while keepers and standbys are killed at random. It fails if a
//! verdict is lost or wrong, if an event is run twice or empty, or if a process is left.

#![allow(clippy::print_stdout, reason = "a benchmark's output is its report")]

#[cfg(not(target_os = "linux"))]
fn main() {
    println!("this benchmark needs Linux");
}

#[cfg(target_os = "linux")]
fn main() {
    chaos::run();
}

#[cfg(target_os = "linux")]
mod chaos {
    use std::collections::HashMap;
    use std::fs;
    use std::hash::{BuildHasher, RandomState};
    use std::io::Write;
    use std::ops::Range;
    use std::os::unix::process::{CommandExt, ExitStatusExt};
    use std::path::Path;
    use std::process::{Command, Output, Stdio};
    use std::thread::{self, sleep};
    use std::time::{Duration, Instant};

    use rustix::process::{self as process, Pid, PidfdFlags, Signal, WaitOptions};
    use tenter_warm::Folder;

    const CALLS: usize = 5_000;
    /// It logs its id with its event, and refuses odd numbers.
    const GUARD: &str = "import os, sys
event = sys.stdin.read().strip()
with open('log', 'a') as log:
    log.write(f'{event} {os.getpid()}\\n')
print('seen', event)
sys.exit(int(event) % 2 * 2)
";

    /// A standby that was killed at some moment of this span. Its id alone would not do: ids are
    /// soon used again.
    struct Killed {
        pid: u32,
        span: Range<Instant>,
    }

    pub(crate) fn run() {
        // Orphans now come to this process, so it can tell that none is left.
        process::set_child_subreaper(Some(process::getpid())).unwrap();
        let scratch = tempfile::tempdir().unwrap();
        let project = scratch.path();
        fs::create_dir(project.join("hooks")).unwrap();
        fs::write(project.join("hooks/guard.py"), GUARD).unwrap();
        let mut agent = Command::new("sleep").arg("3600").spawn().unwrap();

        let (outputs, (keepers, standbys)) = thread::scope(|scope| {
            let pause_and_call = |number| {
                sleep(Duration::from_micros(random(150_000)));
                (call(project, agent.id(), number), Instant::now())
            };
            let calls = scope.spawn(move || (0..CALLS).map(pause_and_call).collect::<Vec<_>>());
            let killed = kill_at_random(project, || calls.is_finished());
            (calls.join().unwrap(), killed)
        });

        let log = fs::read_to_string(project.join("log")).unwrap();
        let mut served_by = HashMap::new();
        for (event, pid) in log.lines().map(|line| line.split_once(' ').unwrap()) {
            let event: usize = event.parse().expect("a hook ran on an empty event");
            let earlier = served_by.insert(event, pid.parse::<u32>().unwrap());
            assert!(earlier.is_none(), "event {event} was run twice");
        }
        let mut cut_short = 0;
        for (number, (output, end)) in outputs.iter().enumerate() {
            // A call's standby starts after the call before it, whose end may be noted late.
            let is_its_hook = |killed: &Killed| {
                served_by.get(&number).is_none_or(|pid| *pid == killed.pid)
                    && killed.span.start < *end
                    && number.checked_sub(2).is_none_or(|it| outputs[it].1 < killed.span.end)
            };
            if output.status.signal() == Some(9) && standbys.iter().any(is_its_hook) {
                cut_short += 1;
                continue;
            }
            let wanted = (Some(number as i32 % 2 * 2), format!("seen {number}\n").into_bytes());
            assert_eq!((output.status.code(), output.stdout.clone()), wanted, "{output:?}");
        }
        let calls = Folder::open(&project.join("state")).unwrap().calls();
        let warm = calls.iter().filter(|call| call.warm).count();
        assert!(cut_short <= standbys.len() && warm > CALLS / 10, "{warm} calls were warm");

        agent.kill().unwrap();
        agent.wait().unwrap();
        let end = Instant::now() + Duration::from_secs(30);
        while process::wait(WaitOptions::NOHANG).is_ok() {
            assert!(Instant::now() < end, "a process is left behind");
            sleep(Duration::from_millis(1));
        }
        let standbys = standbys.len();
        println!(
            "{CALLS} calls, {warm} of them warm; {keepers} keepers and {standbys} standbys killed"
        );
        println!("{cut_short} hooks were killed while serving; no other verdict was lost");
        println!("no event ran twice or empty, and no process is left");
    }

    fn call(project: &Path, agent: u32, number: usize) -> Output {
        let tenter = std::env::var_os("TENTER_BIN").unwrap_or(env!("CARGO_BIN_EXE_tenter").into());
        let mut command = Command::new(tenter);
        command.args(["warm", "--", "python3", "hooks/guard.py"]).current_dir(project).env_clear();
        command.env("PATH", "/usr/bin:/bin").env("TENTER_HOME", project.join("state"));
        command.env("CLAUDE_PID", agent.to_string());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        // SAFETY: `setsid` is one system call. A hook that has a terminal would run cold.
        unsafe { command.pre_exec(|| Ok(process::setsid().map(drop)?)) };
        let mut wrapper = command.spawn().unwrap();
        wrapper.stdin.take().unwrap().write_all(format!("{number}\n").as_bytes()).unwrap();
        wrapper.wait_with_output().unwrap()
    }

    /// How many keepers it killed, and which standbys.
    fn kill_at_random(project: &Path, is_done: impl Fn() -> bool) -> (usize, Vec<Killed>) {
        let folder = Folder::open(&project.join("state")).unwrap();
        let (mut keepers, mut standbys) = (0, Vec::new());
        while !is_done() {
            sleep(Duration::from_micros(random(800_000)));
            let Some(report) = folder.status().pop() else { continue };
            let standby = report.standbys.first().copied().filter(|_| random(4) > 0);
            let Some(victim) = standby.or((random(2) == 0).then_some(report.keeper)) else {
                continue;
            };
            // A descriptor cannot come to mean another process, and ours alone run in the project.
            let handle =
                process::pidfd_open(Pid::from_raw(victim as i32).unwrap(), PidfdFlags::empty());
            let place = fs::read_link(format!("/proc/{victim}/cwd")).ok();
            let Some(handle) = handle.ok().filter(|_| place == project.canonicalize().ok()) else {
                continue;
            };
            // By now it may be waiting, being handed over, or serving.
            sleep(Duration::from_micros(random(60_000)));
            let start = Instant::now();
            match (process::pidfd_send_signal(handle, Signal::KILL), standby) {
                (Ok(()), Some(pid)) => standbys.push(Killed { pid, span: start..Instant::now() }),
                (Ok(()), None) => keepers += 1,
                (Err(_), _) => {}
            }
        }
        (keepers, standbys)
    }

    fn random(below: u64) -> u64 {
        RandomState::new().hash_one(()) % below
    }
}
