//! Where the system offers no sandbox.

use super::with_hook;
use crate::test::TESTS;

#[test]
fn a_sandbox_that_the_system_lacks_is_an_error() {
    let project = with_hook("Stop", "touch ran");
    let foreign = if cfg!(target_os = "macos") { "overlay" } else { "seatbelt" };
    let screen = project.screen(&["profile", "--containment", foreign], "");
    assert!(screen.contains("does not have it") && screen.ends_with("[exit 2]"), "{screen}");
    assert!(!project.root.join("ran").exists());
}

#[test]
fn a_copy_takes_the_writes_to_the_project_and_the_home() {
    let project = with_hook("Stop", "touch ran; echo lost >~/.claude/notes.md");
    let test = "- {name: a, event: Stop, expect: {effects: [<project>/ran, notes.md]}}";
    project.write(TESTS, test);
    let screen = project.screen(&["test", "--containment", "copy"], "");
    assert!(screen.ends_with("[exit 0]"), "{screen}");
    assert!(!project.root.join("ran").exists());
    assert_eq!(project.read("../home/.claude/notes.md"), "mine\n");
}

// These take the sandbox away with a filter of Linux's, and answer in a pseudo-terminal.
#[cfg(target_os = "linux")]
mod with_no_sandbox {
    use std::io::Write;
    use std::process::{Command, Stdio};

    use super::*;

    /// A process can have only one seccomp supervisor, so no sandbox works under this one. The rest
    /// of the arguments are run, in a terminal if the first is `terminal`.
    const FORBID_SANDBOXES: &str = "
import ctypes, os, platform, pty, struct, subprocess, sys
libc = ctypes.CDLL(None)
allow_all = ctypes.create_string_buffer(struct.pack('HBBI', 6, 0, 0, 0x7FFF0000))
no_new_privileges, seccomp = 38, {'x86_64': 317, 'aarch64': 277}[platform.machine()]
libc.prctl(no_new_privileges, 1, 0, 0, 0)
assert libc.syscall(seccomp, 1, 8, struct.pack('HP', 1, ctypes.addressof(allow_all))) > 0
if sys.argv[1] == 'terminal':
    print('exit', os.waitstatus_to_exitcode(pty.spawn(sys.argv[2:])))
else:
    print('exit', subprocess.call(sys.argv[2:], stderr=1))
";

    /// What `tenter test` prints. Its one test passes only if the hook runs, and in a copy.
    fn test(streams: &str, typed: &str) -> String {
        let project = with_hook("Stop", "touch ran");
        project.write(TESTS, "- {name: a, event: Stop, expect: {effects: <project>/ran}}");
        let tenter = project.tenter(&[]);
        let mut python = Command::new("/usr/bin/python3");
        python.args(["-c", FORBID_SANDBOXES, streams]).arg(tenter.get_program()).arg("test");
        python.env_clear().envs(tenter.get_envs().filter_map(|(name, value)| Some((name, value?))));
        python.current_dir(&project.root).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = python.spawn().unwrap();
        child.stdin.take().unwrap().write_all(typed.as_bytes()).unwrap();
        let printed = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
        assert!(!project.root.join("ran").exists());
        printed
    }

    #[test]
    fn with_no_terminal_it_refuses_and_names_the_flags() {
        let printed = test("pipes", "y\n");
        assert!(printed.contains("--containment copy") && printed.contains("--in-place"));
        assert!(printed.ends_with("exit 2\n"), "{printed}");
    }

    #[test]
    fn in_a_terminal_it_lists_the_hooks_and_asks() {
        let (agreed, refused) = (test("terminal", "y\n"), test("terminal", "\n"));
        assert!(agreed.contains("hook.sh") && agreed.ends_with("exit 0\n"), "{agreed}");
        assert!(refused.contains("no hook was run") && refused.ends_with("exit 2\n"), "{refused}");
    }
}
