//! The processes that Python and JavaScript start, which is how a launcher reaches its script.

use std::rc::Rc;

use super::Reader;
use super::calls::Call;
use super::paths::without_scheme;
use crate::is_batch_file_on_windows;
use crate::launch::Word;
use crate::machine::{Boundary, Io, Sink};
use crate::value::{Child, HOLE, Value};

/// The functions that are given a line of shell.
const SHELL_STARTERS: [&str; 3] = ["os.system", "child_process.exec", "child_process.execSync"];

/// How a function of the libraries starts a process.
#[derive(Clone, Copy, PartialEq)]
enum Start {
    /// It waits, and gives an object with the status and the output.
    Result,
    /// It waits, and gives the status.
    Status,
    /// It waits, and gives the output.
    Output,
    /// It gives a handle at once.
    Handle,
    /// The child takes this process's place.
    Replace,
}

impl Reader<'_, '_> {
    /// What a function that starts a process gives. `None` if `name` is not one.
    pub(super) fn start_child(&mut self, name: &str, call: &Call) -> Option<Value> {
        let start = match name {
            "child_process.spawnSync" | "subprocess.run" => Start::Result,
            "subprocess.call" | "subprocess.check_call" | "os.system" => Start::Status,
            "child_process.execSync" | "child_process.execFileSync" | "subprocess.check_output" => {
                Start::Output
            }
            "child_process.spawn"
            | "child_process.fork"
            | "child_process.exec"
            | "child_process.execFile"
            | "subprocess.Popen"
            | "worker_threads.Worker" => Start::Handle,
            "os.execv" | "os.execvp" | "os.execve" | "os.execvpe" => Start::Replace,
            _ => return None,
        };
        let spot = &call.node.spot;
        let words = self.command_words(name, call);
        let words: Vec<_> =
            words.into_iter().map(|value| Word { value, spot: spot.clone() }).collect();
        let (io, out, err) = self.child_streams(name, start, &words, call);

        let machine = &mut *self.machine;
        let outer_io = std::mem::replace(&mut machine.io, io);
        let outer = (machine.is_optional, machine.is_timed, machine.is_detached);
        let directory = machine.flow.directory.clone();
        // Node's `spawn` reports a missing program in its result, and does not throw.
        machine.is_optional |= machine.is_inside(Boundary::Try) || name.contains("spawn");
        machine.is_timed |= option(call, "timeout").is_some();
        machine.is_detached |= start == Start::Handle
            && (option(call, "detached").is_some() || name == "subprocess.Popen");
        if option(call, "cwd").is_some() {
            machine.flow.directory = Some(HOLE.to_string());
        }
        let child = machine.once(&words, |machine| {
            let status = machine.launch(&words);
            Value::Child(Rc::new(Child { status, out, err }))
        });
        (machine.io, machine.flow.directory) = (outer_io, directory);
        (machine.is_optional, machine.is_timed, machine.is_detached) = outer;

        if name == "subprocess.Popen" {
            self.note_job(call);
        } else if option(call, "detached").is_some_and(|it| it.truth() == Some(true))
            && option(call, "stdio").is_some_and(|it| it.known() == Some("inherit"))
            && self.machine.trace.mentions(".unref(")
        {
            self.machine.trace.jobs.push(spot.clone());
        }
        let has_shell = option(call, "shell").is_some() || SHELL_STARTERS.contains(&name);
        if let Some(program) = words[0].value.known().filter(|it| is_batch_file_on_windows(it))
            && !has_shell
        {
            self.machine.trace.unix_calls.push((program.to_owned(), spot.clone()));
        }
        self.callbacks(call);
        let status = self.machine.member(&child, "status", spot);
        Some(match start {
            Start::Result | Start::Handle => child,
            Start::Status => status,
            Start::Output => self.machine.member(&child, "stdout", spot),
            Start::Replace => self.machine.exit(&status, spot),
        })
    }

    /// The program and its arguments.
    fn command_words(&mut self, name: &str, call: &Call) -> Vec<Value> {
        let (first, second) = (call.argument(0), call.argument(1));
        let items = |list: &Value| {
            let known = list.alternatives().iter().find_map(|it| {
                if let Value::List(items) = it { Some(items.to_vec()) } else { None }
            });
            known.unwrap_or_default()
        };
        let is_shell_line = SHELL_STARTERS.contains(&name)
            || option(call, "shell").is_some_and(|it| it.truth() == Some(true));
        let words = match name {
            _ if is_shell_line && matches!(first, Value::Text(_)) => {
                self.machine.note_pasted_code(&first.shown(), &call.node.spot);
                [first_command(&first.shown()), items(&second)].concat()
            }
            "child_process.fork" | "worker_threads.Worker" => {
                [vec![Value::Unknown, without_scheme(&first)], items(&second)].concat()
            }
            _ if name.starts_with("os.exec") => {
                [first].into_iter().chain(items(&second).into_iter().skip(1)).collect()
            }
            _ if self.is_python() && !matches!(first, Value::Text(_)) => items(&first),
            _ => [vec![first], items(&second)].concat(),
        };
        if words.is_empty() { vec![Value::Unknown] } else { words }
    }

    /// The child's streams, and the values that stand for its collected stdout and stderr.
    fn child_streams(
        &mut self,
        name: &str,
        start: Start,
        words: &[Word],
        call: &Call,
    ) -> (Io, Value, Value) {
        let own = self.machine.io.clone();
        let inherits =
            self.is_python() || matches!(name, "child_process.fork" | "worker_threads.Worker");
        let way = |at: usize, keyword: &str| {
            let is_collected = (at > 0 && call.keyword("capture_output").is_some())
                || (at == 1 && start == Start::Output);
            let given = match option(call, "stdio") {
                Some(Value::List(ways)) => ways.get(at).cloned(),
                Some(all) => Some(all),
                None => call.keyword(keyword).cloned(),
            };
            match given {
                Some(Value::Name(stream)) if stream.ends_with(keyword) => "inherit",
                Some(it) if it.known() == Some("inherit") => "inherit",
                Some(Value::Name(way)) if way.ends_with("PIPE") => "pipe",
                Some(it) if it.known() == Some("pipe") => "pipe",
                Some(_) => "ignore",
                None if inherits && !is_collected => "inherit",
                // These two pass the child's stderr on.
                None if at == 2 && start == Start::Output => "inherit",
                None => "pipe",
            }
        };
        let mut output = |way: &str, own: Sink| match way {
            "inherit" => (own, Value::Unknown),
            "pipe" => self.machine.hold(),
            _ => (Sink::Elsewhere, Value::Unknown),
        };
        let (out, printed) = output(way(1, "stdout"), own.out);
        let (err, complaints) = output(way(2, "stderr"), own.err);

        // A launcher that is told which script to start is there to hand it the event.
        let is_target = words.iter().any(|word| self.machine.is_given_to_launcher(&word.value));
        // A worker is given a pipe, whatever else it shares.
        let inherits_input = way(0, "stdin") == "inherit" && name != "worker_threads.Worker";
        let mut io = Io { out, err, ..own };
        match option(call, "input") {
            None if inherits_input && (!is_target || io.input.may_be_stdin()) => {}
            _ if is_target => io.feed(Value::Stdin),
            input => io.feed(input.unwrap_or_default()),
        }
        (io, printed, complaints)
    }

    /// A child that nothing waits for, and that shares the hook's streams, keeps them open.
    fn note_job(&mut self, call: &Call) {
        let is_redirected =
            ["stdout", "stderr"].iter().all(|stream| call.keyword(stream).is_some());
        let is_awaited = || {
            [".wait(", ".communicate(", "with subprocess", "**"]
                .iter()
                .any(|it| self.machine.trace.mentions(it))
        };
        let io = &self.machine.io;
        if !is_redirected
            && matches!((io.out, io.err), (Sink::Hook(_), _) | (_, Sink::Hook(_)))
            && !is_awaited()
        {
            self.machine.trace.jobs.push(call.node.spot.clone());
        }
    }
}

/// A keyword argument in Python, or a field of the options in JavaScript.
fn option(call: &Call, name: &str) -> Option<Value> {
    let fields =
        call.arguments.iter().flat_map(Value::alternatives).filter_map(|argument| match argument {
            Value::Object(fields) => Some(fields.iter()),
            _ => None,
        });
    let found = fields.flatten().chain(&call.keywords).find(|(key, _)| key == name);
    found.map(|(_, value)| value.clone())
}

/// The words of a line of shell, up to its first operator.
fn first_command(line: &str) -> Vec<Value> {
    let is_operator =
        |word: &String| word.trim_start_matches('2').starts_with(['|', '&', ';', '>', '<']);
    let words = shlex::split(line).unwrap_or_default().into_iter();
    let words = words.skip_while(|word| word.contains('=')).take_while(|word| !is_operator(word));
    words.map(|word| Value::text(&word)).collect()
}
