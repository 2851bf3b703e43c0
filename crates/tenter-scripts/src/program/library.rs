//! The functions of the two standard libraries that bear on the hook protocol.

use super::Reader;
use super::calls::Call;
use crate::machine::Sink;
use crate::value::Value;
use crate::variables::Scope;
use crate::{Obstacle, STOP_FLAG};

impl Reader<'_, '_> {
    pub(super) fn library(&mut self, name: &str, call: &Call) -> Value {
        let (first, spot, io) = (call.argument(0), &call.node.spot, self.machine.io.clone());
        let is_named =
            |value: &Value, end: &str| matches!(value, Value::Name(name) if name.contains(end));
        if let Some(value) = self.path_function(name, call).or_else(|| self.start_child(name, call))
        {
            return value;
        }
        self.note_hazard(name, call);
        match name {
            "print" => {
                let sink = match call.keyword("file") {
                    None => io.out,
                    Some(file) if is_named(file, "stdout") => io.out,
                    Some(file) if is_named(file, "stderr") => io.err,
                    Some(_) => return self.perhaps_stderr(call),
                };
                self.print(
                    if call.keyword(crate::value::HOLE_TEXT).is_some() { io.err } else { sink },
                    call,
                )
            }
            "console.log" | "console.info" | "console.debug" => self.print(io.out, call),
            "console.error" | "console.warn" => self.print(io.err, call),
            "sys.stdout.write" | "sys.stdout.buffer.write" | "process.stdout.write" => {
                self.emit(io.out, &first, call)
            }
            "sys.stderr.write" | "sys.stderr.buffer.write" | "process.stderr.write" => {
                self.emit(io.err, &first, call)
            }
            "json.dump" if is_named(&call.argument(1), "stdout") => {
                self.emit(io.out, &first.serialised(), call)
            }
            "json.dump" if is_named(&call.argument(1), "stderr") => {
                self.emit(io.err, &first.serialised(), call)
            }
            "fs.writeSync" | "fs.writeFileSync" | "fs.appendFileSync" | "os.write" => {
                let sink = match &first {
                    Value::Number(1) => Some(io.out),
                    Value::Number(2) => Some(io.err),
                    stream if is_named(stream, "stdout") => Some(io.out),
                    stream if is_named(stream, "stderr") => Some(io.err),
                    path => self.machine.open(&path.shown(), spot),
                };
                self.emit(sink.unwrap_or(Sink::Elsewhere), &call.argument(1), call)
            }
            "sys.exit" | "exit" | "quit" | "os._exit" | "process.exit" | "Deno.exit" => {
                let kept =
                    || self.machine.get_in(Scope::PROCESS, super::EXIT_CODE).unwrap_or_default();
                let code = call.arguments.first().cloned().unwrap_or_else(kept);
                if matches!(code, Value::Number(0)) && self.machine.flow.route.is_top_level() {
                    self.note_overridden_exit_code(spot);
                }
                // This one raises nothing, so nothing can catch it.
                let catcher = self.machine.exit_catcher.take_if(|_| name == "os._exit");
                let status = self.exit(&code, spot);
                self.machine.exit_catcher = catcher.or(self.machine.exit_catcher.take());
                status
            }
            "sys.stdin.isatty" | "sys.stdout.isatty" => Value::Bool(false),
            "json.dumps" | "JSON.stringify" => first.serialised(),
            "json.load" | "json.loads" | "JSON.parse" => {
                let text =
                    if is_named(&first, "sys.stdin") { self.drain_stdin(spot) } else { first };
                parsed(&text)
            }
            "Bun.stdin.json" => parsed(&self.machine.read_stdin()),
            "sys.stdin.read" | "sys.stdin.buffer.read" if call.arguments.is_empty() => {
                self.drain_stdin(spot)
            }
            "process.stdin.pipe" if is_named(&first, "process.stdout") => {
                let event = self.machine.read_stdin();
                self.emit(io.out, &event, call)
            }
            "sys.stdin.read"
            | "sys.stdin.readline"
            | "sys.stdin.buffer.read"
            | "input"
            | "process.stdin.read"
            | "Bun.stdin.text" => self.machine.read_stdin(),
            "open" | "fs.readFileSync" | "fs.createReadStream" => {
                let is_stdin = matches!(first, Value::Number(0)) || is_named(&first, "stdin");
                match self.machine.open(&first.shown(), &spot.narrowed_to(&first.shown())) {
                    Some(Sink::Elsewhere) => self.machine.read_stdin(),
                    None if is_stdin && name == "fs.readFileSync" => self.drain_stdin(spot),
                    None if is_stdin => self.machine.read_stdin(),
                    _ => Value::Unknown,
                }
            }
            "os.getenv" | "os.environ.get" | "Deno.env.get" => match first.known() {
                Some(variable) => match self.environment(variable, spot) {
                    Value::Null if call.arguments.len() > 1 => call.argument(1),
                    value => value,
                },
                None => Value::Unknown,
            },
            "require" | "import" => self.require(&first, spot),
            "module.createRequire" => Value::Name("require".into()),
            "importlib.import_module" | "__import__" if first.known().is_some() => {
                self.python_module(&first.shown(), spot)
            }
            "runpy.run_path" if let Some(path) = self.machine.resolve_code(&first.shown()) => {
                let outer = self.shared.main;
                if let Ok(file) = self.machine.load(&path)
                    && call.keyword("run_name").is_some()
                {
                    self.shared.main = file.whole.scope();
                }
                self.own_module(&path, spot);
                self.shared.main = outer;
                Value::Unknown
            }
            "importlib.import_module"
            | "__import__"
            | "runpy.run_path"
            | "runpy.run_module"
            | "exec"
            | "eval"
            | "importlib.util.spec_from_file_location" => {
                self.machine.leave_unread(
                    &format!("what `{name}` is given"),
                    Obstacle::Computed,
                    spot,
                );
                Value::Unknown
            }
            "sys.path.insert" | "sys.path.append" => {
                let is_first = name.ends_with("insert");
                self.add_search_folder(&call.argument(usize::from(is_first)), is_first);
                Value::Null
            }
            "Number.isInteger" | "isinstance" => is_of_type(&first, name, &call.argument(1)),
            "dict" if call.arguments.is_empty() => Value::object(call.keywords.clone()),
            "asyncio.run" | "Buffer.concat" | "String" | "str"
                if !matches!(first, Value::Object(_)) =>
            {
                first
            }
            "Promise" => {
                let outer = std::mem::take(&mut self.shared.resolved);
                self.call_back(
                    &first,
                    vec![Value::Name("resolve()".into()), Value::Name("reject()".into())],
                    call,
                );
                Value::any_of(std::mem::replace(&mut self.shared.resolved, outer))
            }
            "resolve()" => {
                let is_status = matches!(first, Value::Number(_));
                let value = if is_status { self.machine.status(&first, spot) } else { first };
                self.shared.resolved.push(value);
                self.machine.effects += 1;
                Value::Unknown
            }
            "setTimeout" => self.maybe(crate::Test::Failure, |reader| reader.callbacks(call)),
            _ if ["subprocess.", "child_process.", "os.system", "os.exec"]
                .iter()
                .any(|it| name.starts_with(it)) =>
            {
                self.machine.write_unknown(spot);
                self.callbacks(call)
            }
            _ if name.starts_with("logging.") || name.starts_with("traceback.") => {
                self.perhaps_stderr(call)
            }
            _ => self.callbacks(call),
        }
    }

    /// A variable of the environment. One that only another agent sets is absent.
    pub(super) fn environment(&mut self, name: &str, spot: &crate::Spot) -> Value {
        let value = self.machine.environment(name, spot);
        if value.known() == Some("") { Value::Null } else { value }
    }

    /// A read in a branch may be that of a cache, which knows whether it is the first.
    fn drain_stdin(&mut self, spot: &crate::Spot) -> Value {
        let machine = &mut *self.machine;
        if machine.flow.route.is_certain() || machine.io.held_code {
            machine.drain_stdin(spot)
        } else {
            machine.read_stdin()
        }
    }

    fn perhaps_stderr(&mut self, call: &Call) -> Value {
        self.emit(self.machine.io.err, &Value::Unknown, call)
    }

    fn emit(&mut self, sink: Sink, text: &Value, call: &Call) -> Value {
        self.machine.write(sink, text, &call.node.spot);
        self.callbacks(call)
    }

    fn print(&mut self, sink: Sink, call: &Call) -> Value {
        let shown = |value: &Value| match value {
            // Without an encoder, both languages show an object in a notation of their own.
            Value::Object(fields) if !fields.is_empty() => {
                Value::text(&format!("{{'{}': ...}}", fields[0].0))
            }
            Value::Input(path) if **path == [STOP_FLAG] => {
                let spellings =
                    if self.is_python() { ["True", "False"] } else { ["true", "false"] };
                Value::any_of(spellings.map(Value::text))
            }
            // Nor is the event, shown so, its own text.
            Value::Input(path) if path.is_empty() => Value::Unknown,
            _ => value.clone(),
        };
        let pieces = call.arguments.iter().flat_map(|value| [Value::text(" "), shown(value)]);
        let text = Value::concatenate(&pieces.skip(1).collect::<Vec<_>>());
        self.machine.write(sink, &text, &call.node.spot);
        Value::Null
    }
}

/// What `Number.isInteger` or `isinstance` says, where that is plain.
fn is_of_type(value: &Value, function: &str, class: &Value) -> Value {
    let class = match class {
        Value::Name(name) => name,
        _ if function == "isinstance" => return Value::Unknown,
        _ => "int",
    };
    value.map(|value| match (value, class) {
        (Value::Object(_), "dict")
        | (Value::Text(_), "str")
        | (Value::Number(_) | Value::Status(_), "int") => Value::Bool(true),
        (Value::Object(_), "str" | "list") | (Value::Text(_), "dict" | "list") => {
            Value::Bool(false)
        }
        _ => Value::Unknown,
    })
}

fn parsed(text: &Value) -> Value {
    text.map(
        |text| if matches!(text, Value::Stdin) { Value::Input([].into()) } else { Value::Unknown },
    )
}
