//! The functions of the two standard libraries that bear on the hook protocol: those that read the
//! event, print, exit, or load more code.
//!
//! Paths are in `paths.rs` and child processes in `children.rs`.

use super::Reader;
use super::calls::Call;
use crate::streams::Sink;
use crate::text::starts_with_any;
use crate::value::Value;
use crate::{STOP_FLAG, Spot, Test, UnreadReason};

impl Reader<'_, '_> {
    /// Reads a call of a function that the program does not define, by its full name.
    pub(super) fn library(&mut self, name: &str, call: &Call) -> Value {
        if let Some(value) = self.path_function(name, call).or_else(|| self.start_child(name, call))
        {
            return value;
        }
        self.note_hazard(name, call);
        self.output_function(name, call)
            .or_else(|| self.input_function(name, call))
            .or_else(|| self.loading_function(name, call))
            .unwrap_or_else(|| self.other_function(name, call))
    }

    fn output_function(&mut self, name: &str, call: &Call) -> Option<Value> {
        let (out, err) = (self.machine.io.out, self.machine.io.err);
        let first = call.arguments.first().unwrap_or(&Value::Unknown);
        Some(match name {
            "print" => {
                let Some(sink) = call.keyword("file").map_or(Some(out), |file| self.stream(file))
                else {
                    return Some(self.write(err, &Value::Unknown, call));
                };
                // A wrapper that passes its keywords on is usually there to print to stderr.
                self.print(if call.has_unknown_spread() { err } else { sink }, call)
            }
            "console.log" | "console.info" | "console.debug" => self.print(out, call),
            "console.error" | "console.warn" => self.print(err, call),
            "sys.stdout.write" | "sys.stdout.buffer.write" | "process.stdout.write" => {
                self.write(out, first, call)
            }
            "sys.stderr.write" | "sys.stderr.buffer.write" | "process.stderr.write" => {
                self.write(err, first, call)
            }
            "json.dump" => self.write(self.stream(&call.argument(1))?, &first.to_json_text(), call),
            "fs.writeSync" | "fs.writeFileSync" | "fs.appendFileSync" | "os.write" => {
                let sink = match first {
                    Value::Number(1) => Some(out),
                    Value::Number(2) => Some(err),
                    Value::External(_) => self.stream(first),
                    path => self.machine.open_device(&path.to_text(), &call.node.spot),
                };
                self.write(sink.unwrap_or(Sink::Elsewhere), &call.argument(1), call)
            }
            "process.stdin.pipe" if is_external(first, "process.stdout") => {
                let event = self.machine.read_stdin();
                self.write(out, &event, call)
            }
            _ if starts_with_any(name, &["logging.", "traceback."]) => {
                self.write(err, &Value::Unknown, call)
            }
            _ => return None,
        })
    }

    /// Where a value such as `sys.stderr` leads.
    fn stream(&self, value: &Value) -> Option<Sink> {
        if is_external(value, "stdout") {
            Some(self.machine.io.out)
        } else if is_external(value, "stderr") {
            Some(self.machine.io.err)
        } else {
            None
        }
    }

    /// Writes a text, and then reads any callback that the call was given.
    fn write(&mut self, sink: Sink, text: &Value, call: &Call) -> Value {
        self.machine.write(sink, text, &call.node.spot);
        self.callbacks(call)
    }

    fn print(&mut self, sink: Sink, call: &Call) -> Value {
        let text = Value::join(call.arguments.iter().map(|value| self.as_printed(value)), " ");
        self.machine.write(sink, &text, &call.node.spot);
        Value::Null
    }

    /// Without an encoder, both languages print data in a notation of their own, which is not JSON.
    fn as_printed(&self, value: &Value) -> Value {
        match value {
            Value::Object(fields) if let Some((key, _)) = fields.first() => {
                Value::text(&format!("{{'{key}': ...}}"))
            }
            Value::EventField(path) if **path == [STOP_FLAG] => {
                let spellings =
                    if self.is_python() { ["True", "False"] } else { ["true", "false"] };
                Value::any_of(spellings.map(Value::text))
            }
            _ if value.is_whole_event() => Value::Unknown,
            _ => value.clone(),
        }
    }

    fn input_function(&mut self, name: &str, call: &Call) -> Option<Value> {
        let first = call.arguments.first().unwrap_or(&Value::Unknown);
        let spot = &call.node.spot;
        Some(match name {
            "sys.stdin.isatty" | "sys.stdout.isatty" => Value::Bool(false),
            "json.load" | "json.loads" | "JSON.parse" if is_external(first, "sys.stdin") => {
                parse_json(&self.drain_stdin(spot))
            }
            "json.load" | "json.loads" | "JSON.parse" => parse_json(first),
            "Bun.stdin.json" => parse_json(&self.machine.read_stdin()),
            "sys.stdin.read" | "sys.stdin.buffer.read" if call.arguments.is_empty() => {
                self.drain_stdin(spot)
            }
            "sys.stdin.read"
            | "sys.stdin.readline"
            | "sys.stdin.buffer.read"
            | "input"
            | "process.stdin.read"
            | "Bun.stdin.text" => self.machine.read_stdin(),
            "open" | "fs.readFileSync" | "fs.createReadStream" => {
                let is_stdin = matches!(first, Value::Number(0)) || is_external(first, "stdin");
                let path = first.to_text();
                match self.machine.open_device(&path, &spot.narrowed_to(&path)) {
                    // This is what `/dev/stdin` gives.
                    Some(Sink::Elsewhere) => self.machine.read_stdin(),
                    None if is_stdin && name == "fs.readFileSync" => self.drain_stdin(spot),
                    None if is_stdin => self.machine.read_stdin(),
                    _ => Value::Unknown,
                }
            }
            "os.getenv" | "os.environ.get" | "Deno.env.get" => {
                let value = first.known_text().map(|variable| self.environment(variable, spot));
                match (value.unwrap_or_default(), call.arguments.get(1)) {
                    (Value::Null, Some(default)) => default.clone(),
                    (value, _) => value,
                }
            }
            _ => return None,
        })
    }

    /// A variable of the environment. One that is known not to be set is null.
    pub(super) fn environment(&mut self, name: &str, spot: &Spot) -> Value {
        let value = self.machine.environment(name, spot);
        if value.known_text() == Some("") { Value::Null } else { value }
    }

    /// Reads all of standard input. A read inside a branch is not taken to empty it, because that
    /// is how a function looks that reads the event once and keeps it.
    fn drain_stdin(&mut self, spot: &Spot) -> Value {
        if self.machine.state.route.is_certain() || self.machine.io.holds_code {
            self.machine.drain_stdin(spot)
        } else {
            self.machine.read_stdin()
        }
    }

    /// The functions that load or run more code.
    fn loading_function(&mut self, name: &str, call: &Call) -> Option<Value> {
        let first = call.arguments.first().unwrap_or(&Value::Unknown);
        let spot = &call.node.spot;
        Some(match name {
            "require" | "import" => self.require(first, spot),
            "module.createRequire" => Value::External("require".into()),
            "importlib.import_module" | "__import__" if let Some(module) = first.known_text() => {
                self.python_module(module, spot)
            }
            "runpy.run_path" if let Some(path) = self.machine.resolve_code(&first.to_text()) => {
                let outer_main = self.program.main;
                if let Ok(file) = self.machine.load(&path)
                    && call.keyword("run_name").is_some()
                {
                    self.program.main = file.whole.scope();
                }
                self.own_module(&path, spot);
                self.program.main = outer_main;
                Value::Unknown
            }
            "importlib.import_module"
            | "__import__"
            | "runpy.run_path"
            | "runpy.run_module"
            | "exec"
            | "eval"
            | "importlib.util.spec_from_file_location" => {
                let what = format!("what `{name}` is given");
                self.machine.note_unread(&what, UnreadReason::Computed, spot);
                Value::Unknown
            }
            "sys.path.insert" => self.add_search_folder(&call.argument(1), true),
            "sys.path.append" => self.add_search_folder(first, false),
            _ => return None,
        })
    }

    fn other_function(&mut self, name: &str, call: &Call) -> Value {
        /// The two functions that a promise's callback is given have these made-up names.
        const RESOLVE: &str = "resolve()";
        const REJECT: &str = "reject()";
        let (first, spot) = (call.argument(0), &call.node.spot);
        match name {
            "sys.exit" | "exit" | "quit" | "process.exit" | "Deno.exit" => self.call_exit(call),
            "os._exit" => {
                // This one raises nothing, so nothing can catch it.
                let catcher = self.machine.exit_catcher.take();
                self.call_exit(call);
                self.machine.exit_catcher = catcher;
                Value::Unknown
            }
            "json.dumps" | "JSON.stringify" => first.to_json_text(),
            "Number.isInteger" => is_of_type(&first, "int"),
            "isinstance" => match call.argument(1) {
                Value::External(class) => is_of_type(&first, &class),
                _ => Value::Unknown,
            },
            "dict" if call.arguments.is_empty() => Value::object(call.keywords.clone()),
            "asyncio.run" | "Buffer.concat" | "String" | "str"
                if !matches!(first, Value::Object(_)) =>
            {
                first
            }
            // A promise is taken for the value that it resolves to.
            "Promise" => {
                let outer = std::mem::take(&mut self.program.resolved);
                let settlers = [RESOLVE, REJECT].map(|name| Value::External(name.into()));
                self.call_back(&first, settlers.to_vec(), call);
                Value::any_of(std::mem::replace(&mut self.program.resolved, outer))
            }
            RESOLVE => {
                let may_be_status = matches!(first, Value::Number(_));
                let value = if may_be_status { self.machine.status(&first, spot) } else { first };
                self.program.resolved.push(value);
                self.machine.side_effects += 1;
                Value::Unknown
            }
            // In a hook, a timer is nearly always there to give up.
            "setTimeout" => self.maybe(Test::Failure, |reader| reader.callbacks(call)),
            _ if starts_with_any(name, &["subprocess.", "child_process.", "os.exec"]) => {
                self.machine.write_unknown(spot);
                self.callbacks(call)
            }
            _ => self.callbacks(call),
        }
    }

    fn call_exit(&mut self, call: &Call) -> Value {
        let code = call.arguments.first().cloned().unwrap_or_else(|| self.exit_code());
        if matches!(code, Value::Number(0)) && self.machine.state.route.is_top_level() {
            self.note_overridden_exit_code(&call.node.spot);
        }
        self.exit(&code, &call.node.spot)
    }
}

/// Whether a value is one of the language's own objects, with `part` in its name.
fn is_external(value: &Value, part: &str) -> bool {
    matches!(value, Value::External(name) if name.contains(part))
}

/// Whether a value is of the type that Python calls `class`, where that is plain.
fn is_of_type(value: &Value, class: &str) -> Value {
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

fn parse_json(text: &Value) -> Value {
    text.map(|text| match text {
        Value::EventText => Value::whole_event(),
        _ => Value::Unknown,
    })
}
