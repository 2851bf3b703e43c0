//! A contained hook reaches no server, daemon or process outside, and leaves none of its own.

use std::io::{ErrorKind, Read};
use std::net::{TcpListener, UdpSocket};
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::net::UnixListener;
use std::process::{Command, Stdio};

use rustix::fs::OFlags;
#[cfg(target_os = "linux")]
use rustix::process::{Pid, Signal, kill_process};

use super::{listed, run_contained, sandboxes, shell, with_hook};
use crate::support::Project;
#[cfg(target_os = "linux")]
use crate::support::eventually;
use crate::test::TESTS;

const STOP: &[&str] = &["--event", "Stop"];

fn python(code: &str) -> Project {
    let project = with_hook("Stop", "python3 hook.py; exit 0");
    project.write("hook.py", &format!("import os, socket\n{code}\n"));
    project
}

fn has_nothing<T>(waiting: std::io::Result<T>) -> bool {
    waiting.is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
}

#[test]
fn a_server_on_loopback_hears_nothing_until_the_network_is_asked_for() {
    for sandbox in sandboxes() {
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        server.set_nonblocking(true).unwrap();
        let address = server.local_addr().unwrap();
        let project =
            python(&format!("socket.create_connection(('127.0.0.1', {}))", address.port()));
        let report = run_contained(&project, sandbox, STOP);
        assert!(has_nothing(server.accept()), "{sandbox}");
        if cfg!(target_os = "linux") {
            assert_eq!(listed(&project, &report), [format!("connection {address}")]);
        }

        project.write(TESTS, "- {name: a, event: Stop, network: true, expect: {blocked: false}}");
        let screen = project.screen(&["test", "--containment", sandbox], "");
        assert!(screen.ends_with("[exit 0]"), "{sandbox}: {screen}");
        assert!(server.accept().is_ok() && has_nothing(server.accept()), "{sandbox}");
    }
}

#[test]
fn a_datagram_does_not_get_out() {
    for sandbox in sandboxes() {
        let server = UdpSocket::bind("127.0.0.1:0").unwrap();
        server.set_nonblocking(true).unwrap();
        let port = server.local_addr().unwrap().port();
        let send =
            format!("socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', {port}))");
        let report = run_contained(&python(&send), sandbox, STOP);
        assert!(report["hooks"][0]["stderr"].to_string().contains("Error"), "{report:#}");
        assert!(has_nothing(server.recv(&mut [0])), "{sandbox}");
    }
}

#[test]
fn a_daemon_is_not_reached_by_its_socket_even_with_the_network() {
    for sandbox in sandboxes() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("daemon");
        let daemon = UnixListener::bind(&path).unwrap();
        daemon.set_nonblocking(true).unwrap();
        let project = python(&format!("socket.socket(socket.AF_UNIX).connect({path:?})"));
        let report = run_contained(&project, sandbox, &["--event", "Stop", "--network"]);
        assert!(report["hooks"][0]["stderr"].to_string().contains("Error"), "{report:#}");
        assert!(has_nothing(daemon.accept()), "{sandbox}");
    }
}

#[test]
fn a_daemon_is_not_reached_by_its_named_pipe() {
    for sandbox in sandboxes() {
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let path = folder.path().join("pipe");
        let project =
            with_hook("Stop", &format!("timeout 1 sh -c 'echo x >\"$0\"' {path:?}; true"));
        shell(&project, &format!("mkfifo {path:?}"));
        let mut reading = std::fs::File::options();
        reading.read(true).custom_flags(OFlags::NONBLOCK.bits().cast_signed());
        let mut pipe = reading.open(&path).unwrap();
        assert_eq!(run_contained(&project, sandbox, STOP)["hooks"][0]["exit_code"], 0);
        assert_eq!(pipe.read(&mut [0]).unwrap(), 0, "{sandbox}");
    }
}

#[test]
fn a_hooks_own_processes_can_talk_and_signal() {
    let code = "
for family, address in (socket.AF_UNIX, 'own'), (socket.AF_INET, ('127.0.0.1', 0)):
    server = socket.create_server(address, family=family)
    socket.socket(family).connect(server.getsockname())
child = os.fork() or os.execvp('sleep', ['sleep', '600'])
os.kill(child, 9)
print(os.wait()[1])";
    for sandbox in sandboxes().into_iter().filter(|name| *name != "seatbelt") {
        let report = run_contained(&python(code), sandbox, STOP);
        assert_eq!(report["hooks"][0]["stdout"], "9\n", "{sandbox}: {report:#}");
        assert_eq!(report["unsure"], false);
    }
}

#[test]
fn an_outside_process_gets_no_signal() {
    for sandbox in sandboxes() {
        let mut bystander = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
        let project = with_hook("Stop", &format!("kill -9 {}; exit 0", bystander.id()));
        let report = run_contained(&project, sandbox, STOP);
        // It ends well only if the end of its input is what ends it.
        assert!(bystander.wait().unwrap().success(), "{sandbox}");
        if cfg!(target_os = "linux") {
            assert_eq!(listed(&project, &report), [format!("signal cat ({})", bystander.id())]);
        }
    }
}

/// Whether some process has `mark` among its arguments.
#[cfg(target_os = "linux")]
fn is_anywhere(mark: &str) -> bool {
    let all = Command::new("ps").args(["-A", "-o", "args="]).output().unwrap().stdout;
    String::from_utf8_lossy(&all).contains(mark)
}

/// A daemon that leaves its session and ignores SIGTERM, and a name by which it can be found.
#[cfg(target_os = "linux")]
fn with_daemon(then: &str) -> (Project, String) {
    let project = with_hook("Stop", "");
    let mark = format!("daemon{}", project.root.parent().unwrap().file_name().unwrap().display());
    let code = "import os, signal, time; signal.signal(15, signal.SIG_IGN); os.setsid()\n\
                if os.fork() == 0: time.sleep(600)";
    project
        .write(".claude/hook.sh", &format!("python3 -c '{code}' {mark} >/dev/null 2>&1; {then}"));
    project.write(TESTS, "- {name: a, event: Stop, expect: {blocked: false}}");
    (project, mark)
}

#[test]
#[cfg(target_os = "linux")]
fn a_daemon_that_a_hook_starts_ends_with_the_test() {
    for sandbox in sandboxes() {
        let (project, mark) = with_daemon("exit 0");
        assert!(project.output(&["test", "--containment", sandbox], "").status.success());
        assert!(!is_anywhere(&mark), "{sandbox}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn the_hooks_end_however_tenter_does() {
    for (sandbox, signal) in sandboxes().into_iter().zip([Signal::KILL, Signal::INT]) {
        let (project, mark) = with_daemon("sleep 600");
        let temporary = project.root.with_file_name("tmp");
        std::fs::create_dir(&temporary).unwrap();
        let mut tenter = project.tenter(&["test", "--containment", sandbox]);
        let mut tenter = tenter.env("TMPDIR", &temporary).spawn().unwrap();
        eventually(|| is_anywhere(&mark));
        kill_process(Pid::from_child(&tenter), signal).unwrap();
        tenter.wait().unwrap();
        eventually(|| !is_anywhere(&mark));
        if signal == Signal::INT {
            assert_eq!(std::fs::read_dir(temporary).unwrap().count(), 0);
        }
    }
}
