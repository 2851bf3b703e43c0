//! The processes that Python and JavaScript start, which is how a launcher reaches its script.
//!
//! This works out a child's command line and streams from the call. `launch.rs` then reads it.

use std::rc::Rc;

use super::Reader;
use super::calls::Call;
use super::paths::without_scheme;
use crate::command_line::Word;
use crate::is_batch_file_on_windows;
use crate::machine::Boundary;
use crate::streams::{Io, Sink};
use crate::value::{Child, Value};

/// The functions that are given a line of shell.
const SHELL_STARTERS: [&str; 3] = ["os.system", "child_process.exec", "child_process.execSync"];
const WORKER: &str = "worker_threads.Worker";
const FORK: &str = "child_process.fork";
const POPEN: &str = "subprocess.Popen";

/// What a function that starts a process returns.
#[derive(Clone, Copy, PartialEq)]
enum Returns {
    /// An object with the status and the output, once the child has ended.
    Result,
    Status,
    Output,
    /// A handle on the child, at once.
    Handle,
    /// The child takes this process's place.
    Never,
}

/// Where one of a child's streams leads.
#[derive(Clone, Copy, PartialEq)]
enum Stdio {
    Inherit,
    Pipe,
    Ignore,
}

/// A call of a function that starts a process.
struct Spawn<'a> {
    function: &'a str,
    returns: Returns,
    call: &'a Call<'a>,
}

impl<'a> Spawn<'a> {
    fn new(function: &'a str, call: &'a Call) -> Option<Self> {
        let returns = match function {
            "child_process.spawnSync" | "subprocess.run" => Returns::Result,
            "subprocess.call" | "subprocess.check_call" | "os.system" => Returns::Status,
            "child_process.execSync" | "child_process.execFileSync" | "subprocess.check_output" => {
                Returns::Output
            }
            "child_process.spawn"
            | "child_process.exec"
            | "child_process.execFile"
            | FORK
            | POPEN
            | WORKER => Returns::Handle,
            "os.execv" | "os.execvp" | "os.execve" | "os.execvpe" => Returns::Never,
            _ => return None,
        };
        Some(Self { function, returns, call })
    }

    /// A keyword argument in Python, or a field of the options in JavaScript.
    fn option(&self, name: &str) -> Option<&'a Value> {
        let arguments = self.call.arguments.iter().flat_map(Value::alternatives);
        let fields = arguments.flat_map(|argument| match argument {
            Value::Object(fields) => &fields[..],
            _ => &[],
        });
        fields.chain(&self.call.keywords).find(|(key, _)| key == name).map(|(_, value)| value)
    }

    fn is_true(&self, option: &str) -> bool {
        self.option(option).and_then(Value::is_truthy) == Some(true)
    }

    /// Where the stream with this descriptor leads.
    fn stdio(&self, descriptor: usize, is_python: bool) -> Stdio {
        let name = ["stdin", "stdout", "stderr"][descriptor];
        let given = match self.option("stdio") {
            Some(Value::List(each)) => each.get(descriptor),
            Some(all) => Some(all),
            None => self.call.keyword(name),
        };
        let returns_output = self.returns == Returns::Output;
        let is_collected = (descriptor > 0 && self.call.keyword("capture_output").is_some())
            || (descriptor == 1 && returns_output);
        let inherits_by_default = is_python || matches!(self.function, FORK | WORKER);
        match given {
            Some(Value::External(stream)) if stream.ends_with(name) => Stdio::Inherit,
            Some(Value::External(constant)) if constant.ends_with("PIPE") => Stdio::Pipe,
            Some(word) => match word.known_text() {
                Some("inherit") => Stdio::Inherit,
                Some("pipe") => Stdio::Pipe,
                _ => Stdio::Ignore,
            },
            None if inherits_by_default && !is_collected => Stdio::Inherit,
            // `execSync` and `execFileSync` pass the child's stderr on.
            None if descriptor == 2 && returns_output => Stdio::Inherit,
            None => Stdio::Pipe,
        }
    }
}

impl Reader<'_, '_> {
    /// What a function that starts a process gives. `None` if `function` is not one.
    pub(super) fn start_child(&mut self, function: &str, call: &Call) -> Option<Value> {
        let spawn = Spawn::new(function, call)?;
        let spot = &call.node.spot;
        let values = self.command_line(&spawn).into_iter();
        let words: Vec<_> = values.map(|value| Word { value, spot: spot.clone() }).collect();
        let child = self.read_child(&spawn, &words);

        if self.leaves_output_open(&spawn) {
            self.machine.trace.jobs.push(spot.clone());
        }
        let has_shell = spawn.option("shell").is_some() || SHELL_STARTERS.contains(&function);
        if let Some(program) = words[0].value.known_text()
            && is_batch_file_on_windows(program)
            && !has_shell
        {
            self.machine.trace.unix_calls.push((program.to_owned(), spot.clone()));
        }
        self.callbacks(call);
        let status = self.machine.member(&child, "status", spot);
        Some(match spawn.returns {
            Returns::Result | Returns::Handle => child,
            Returns::Status => status,
            Returns::Output => self.machine.member(&child, "stdout", spot),
            Returns::Never => self.machine.exit(&status, spot),
        })
    }

    /// The program and its arguments. There is always at least the program.
    fn command_line(&mut self, spawn: &Spawn) -> Vec<Value> {
        let (first, second) = (spawn.call.argument(0), spawn.call.argument(1));
        let mut arguments = second.first_list().unwrap_or_default();
        let has_shell = SHELL_STARTERS.contains(&spawn.function) || spawn.is_true("shell");
        let mut words = match &first {
            Value::Text(line) if has_shell => {
                self.machine.note_pasted_code(line, &spawn.call.node.spot);
                first_command(line)
            }
            // These take only a script, and start it with Node.
            _ if matches!(spawn.function, FORK | WORKER) => {
                vec![Value::Unknown, without_scheme(&first)]
            }
            _ if spawn.returns == Returns::Never => {
                // The list starts with the program's name again.
                arguments = arguments.get(1..).unwrap_or_default();
                vec![first.clone()]
            }
            _ if self.is_python() && !matches!(first, Value::Text(_)) => {
                arguments = first.first_list().unwrap_or_default();
                Vec::new()
            }
            _ => vec![first.clone()],
        };
        words.extend_from_slice(arguments);
        if words.is_empty() {
            words.push(Value::Unknown);
        }
        words
    }

    fn read_child(&mut self, spawn: &Spawn, words: &[Word]) -> Value {
        let own_io = self.machine.io.clone();
        let (out_sink, out) = self.child_output(spawn, 1, own_io.out);
        let (err_sink, err) = self.child_output(spawn, 2, own_io.err);
        self.machine.io = Io { out: out_sink, err: err_sink, ..own_io.clone() };
        self.set_child_input(spawn, words);

        let machine = &mut *self.machine;
        let own_flags = (machine.is_optional, machine.is_timed, machine.is_detached);
        let own_directory = machine.state.directory.clone();
        // Node's `spawn` reports a missing program in its result, and does not throw.
        machine.is_optional |= machine.is_inside(Boundary::Try) || spawn.function.contains("spawn");
        machine.is_timed |= spawn.option("timeout").is_some();
        machine.is_detached |= spawn.function == POPEN
            || (spawn.returns == Returns::Handle && spawn.option("detached").is_some());
        if spawn.option("cwd").is_some() {
            machine.state.move_to_unknown_directory();
        }
        let child = machine.read_once("child", words, |machine| {
            let status = machine.launch(words);
            Value::Child(Rc::new(Child { status, out, err }))
        });
        machine.io = own_io;
        machine.state.directory = own_directory;
        (machine.is_optional, machine.is_timed, machine.is_detached) = own_flags;
        child
    }

    /// Where one of the child's outputs leads, and the value that the launcher can get from it.
    fn child_output(&mut self, spawn: &Spawn, descriptor: usize, own: Sink) -> (Sink, Value) {
        match spawn.stdio(descriptor, self.is_python()) {
            Stdio::Inherit => (own, Value::Unknown),
            Stdio::Pipe => self.machine.collect_stream(),
            Stdio::Ignore => (Sink::Elsewhere, Value::Unknown),
        }
    }

    fn set_child_input(&mut self, spawn: &Spawn, words: &[Word]) {
        // A launcher that is told which script to start is there to hand it the event.
        let is_hooks_script =
            words.iter().any(|word| self.machine.is_given_to_launcher(&word.value));
        // A worker is given a pipe, whatever else it shares.
        let inherits =
            spawn.stdio(0, self.is_python()) == Stdio::Inherit && spawn.function != WORKER;
        let io = &mut self.machine.io;
        match spawn.option("input") {
            None if inherits && (!is_hooks_script || io.input.may_be_event_text()) => {}
            _ if is_hooks_script => io.feed(Value::EventText),
            input => io.feed(input.cloned().unwrap_or_default()),
        }
    }

    /// Whether the child shares the hook's output and nothing waits for it. Claude Code then waits
    /// for the child, since it reads that output to its end.
    fn leaves_output_open(&self, spawn: &Spawn) -> bool {
        let (trace, io) = (&self.machine.trace, &self.machine.io);
        if spawn.function != POPEN {
            return spawn.is_true("detached")
                && spawn.option("stdio").and_then(Value::known_text) == Some("inherit")
                && trace.mentions(".unref(");
        }
        // `**` may pass any redirection.
        const WAITING: [&str; 4] = [".wait(", ".communicate(", "with subprocess", "**"];
        let is_redirected =
            spawn.call.keyword("stdout").is_some() && spawn.call.keyword("stderr").is_some();
        let has_hooks_output = matches!(io.out, Sink::Hook(_)) || matches!(io.err, Sink::Hook(_));
        has_hooks_output && !is_redirected && !WAITING.iter().any(|word| trace.mentions(word))
    }
}

/// The words of a line of shell, from after any settings up to its first operator.
fn first_command(line: &str) -> Vec<Value> {
    let is_operator =
        |word: &String| word.trim_start_matches('2').starts_with(['|', '&', ';', '>', '<']);
    let words = shlex::split(line).unwrap_or_default().into_iter();
    let words = words.skip_while(|word| word.contains('=')).take_while(|word| !is_operator(word));
    words.map(|word| Value::text(&word)).collect()
}
