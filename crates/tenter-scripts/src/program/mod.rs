//! Python and JavaScript. Their grammars differ in names more than in shape, so one reader has both.

mod calls;
mod children;
mod expressions;
mod hazards;
mod imports;
mod library;
mod members;
mod memo;
mod methods;
mod paths;

pub(super) use self::expressions::unescape;
use std::sync::Arc;

use super::machine::{Boundary, Machine};
use super::syntax::{Language, Node};
use super::value::Value;
use super::variables::Scope;
use super::{Sense, Test};
use crate::spot::Spot;

struct Reader<'m, 'a> {
    machine: &'m mut Machine<'a>,
    language: Language,
    shared: &'m mut Shared,
}

struct Shared {
    /// The script's own name, then its arguments.
    arguments: Vec<Value>,
    /// The functions that are being read.
    calls: Vec<Node>,
    /// Names that a Python function has declared `global`.
    globals: Vec<String>,
    /// What the promise that is being read resolves to.
    resolved: Vec<Value>,
    memo: memo::Memo,
    /// The scope of the file that was started.
    main: Scope,
    /// Python's `sys.path`, without the folders of installed packages.
    search_path: Vec<std::path::PathBuf>,
    /// Whether the code adds a folder to it that is not known.
    has_unknown_folder: bool,
}

/// Where the status is kept that a program ends with when it runs off its end.
const EXIT_CODE: &str = "process.exitCode";

/// Reads a whole program. Gives its status at the end.
pub(super) fn read(
    machine: &mut Machine,
    source: &Spot,
    language: Language,
    arguments: Vec<Value>,
    python_path: &str,
) -> Value {
    let is_file = machine.files.last().is_some_and(|path| *path == *source.file());
    let own_folder =
        if is_file { source.file().parent().map(Into::into) } else { machine.resolve(".") };
    let folders = python_path.split(':').filter_map(|folder| machine.resolve(folder));
    let mut shared = Shared {
        arguments,
        calls: Vec::new(),
        globals: Vec::new(),
        resolved: Vec::new(),
        memo: memo::Memo::default(),
        main: source.scope(),
        search_path: own_folder.into_iter().chain(folders).collect(),
        has_unknown_folder: machine.trace.assigned.contains("PYTHONPATH"),
    };
    machine.set_in(Scope::PROCESS, EXIT_CODE, Value::Number(0), u32::MAX);
    Reader { machine, language, shared: &mut shared }.module_code(source);
    let is_read = machine.parse(source, language).is_some_and(|parsed| parsed.is_sound);
    if is_read {
        machine.get_in(Scope::PROCESS, EXIT_CODE).unwrap_or_default()
    } else {
        Value::Unknown
    }
}

impl<'a> Reader<'_, 'a> {
    fn is_python(&self) -> bool {
        self.language == Language::Python
    }

    /// Lends the machine to one of its own methods, which hands it back to `read`.
    fn nested(
        &mut self,
        lend: impl FnOnce(&mut Machine<'a>, &mut dyn FnMut(&mut Machine<'a>, usize) -> Value) -> Value,
        mut read: impl FnMut(&mut Reader<'_, 'a>, usize) -> Value,
    ) -> Value {
        let (language, shared) = (self.language, &mut *self.shared);
        lend(self.machine, &mut |machine, arm| read(&mut Reader { machine, language, shared }, arm))
    }

    fn fork(
        &mut self,
        test: Test,
        arms: usize,
        read: impl FnMut(&mut Reader<'_, 'a>, usize) -> Value,
    ) -> Value {
        self.nested(|machine, read| machine.fork(test, arms, read), read)
    }

    fn maybe(&mut self, test: Test, mut read: impl FnMut(&mut Reader<'_, 'a>) -> Value) -> Value {
        self.fork(test, 2, |reader, arm| if arm == 0 { read(reader) } else { Value::Unknown })
    }

    fn within(
        &mut self,
        boundary: Boundary,
        mut read: impl FnMut(&mut Reader<'_, 'a>) -> Value,
    ) -> Value {
        self.nested(
            |machine, read| machine.within(boundary, |it| read(it, 0)),
            |reader, _| read(reader),
        )
    }

    fn among_choices(&mut self, mut read: impl FnMut(&mut Reader<'_, 'a>) -> Value) -> Value {
        self.nested(
            |machine, read| machine.among_choices(|it| read(it, 0)),
            |reader, _| read(reader),
        )
    }

    fn read(&mut self, node: &Node) -> Value {
        self.nested(
            |machine, read| machine.step(|it| read(it, 0)),
            |reader, _| reader.statement(node),
        )
    }

    fn field(&mut self, node: &Node, name: &str) -> Value {
        node.field(name).map_or(Value::Unknown, |child| self.read(child))
    }

    fn block<'n>(&mut self, nodes: impl Iterator<Item = &'n Node>) -> Value {
        nodes.fold(Value::Unknown, |_, node| self.read(node))
    }

    fn statement(&mut self, node: &Node) -> Value {
        match node.kind {
            "program" | "statement_block" => {
                let declarations =
                    node.named().map(|child| child.field("declaration").unwrap_or(child));
                let hoisted = declarations.filter(|child| child.kind == "function_declaration");
                self.block(hoisted.chain(node.named()))
            }
            "function_definition" | "function_declaration" | "method_definition" => {
                self.machine.set(node.field_text("name"), Value::Function(node.clone()), u32::MAX);
                Value::Unknown
            }
            "class_definition" | "class_declaration" => {
                self.field(node, "body");
                self.machine.set(node.field_text("name"), Value::Class(node.clone()), u32::MAX);
                Value::Unknown
            }
            "export_statement" if node.field("source").is_some() => {
                // The names that `export *` passes on are not followed.
                self.machine.trace.is_partial |= node.child("*").is_some();
                self.import(node)
            }
            "export_statement" if node.child("default").is_some() => {
                let declaration =
                    node.field("declaration").filter(|it| it.kind == "function_declaration");
                let value = self.block(node.named());
                self.machine.set(
                    "default",
                    declaration.cloned().map_or(value, Value::Function),
                    u32::MAX,
                );
                Value::Unknown
            }
            "decorated_definition" => self.field(node, "definition"),
            "if_statement" => {
                let clauses: Vec<_> = node.fields("alternative").cloned().collect();
                self.if_chain(node, &clauses)
            }
            "switch_statement" | "match_statement" => self.switch(node),
            "for_statement" | "for_in_statement" | "while_statement" | "do_statement" => {
                self.repeat(node)
            }
            "try_statement" => self.attempt(node),
            "return_statement" => {
                let value = node.named().next().map_or(Value::Null, |value| self.read(value));
                let value = value.map(|value| match value {
                    Value::Number(_) => self.machine.status(value, &node.spot),
                    _ => value.clone(),
                });
                self.machine.leave(Boundary::Function, value)
            }
            "raise_statement" | "throw_statement" => self.throw(node),
            "break_statement" | "continue_statement" if self.machine.is_inside(Boundary::Loop) => {
                self.machine.leave(Boundary::Loop, Value::Unknown)
            }
            "global_statement" | "nonlocal_statement" => {
                self.shared.globals.extend(node.named().map(|name| name.text().to_owned()));
                Value::Unknown
            }
            "import_statement" | "import_from_statement" => self.import(node),
            // A docstring.
            "expression_statement" if node.children.iter().all(|it| it.kind == "string") => {
                Value::Unknown
            }
            // `main()`, where `sys.exit(main())` was meant.
            "expression_statement"
                if self.shared.calls.is_empty()
                    && node.named().all(|it| it.kind.starts_with("call")) =>
            {
                for value in self.block(node.named()).alternatives() {
                    if let Value::Status(exit) = value
                        && exit.code == Some(2)
                    {
                        self.machine.trace.inner_refusals.push(crate::Exit::clone(exit));
                    }
                }
                Value::Unknown
            }
            "interface_declaration" | "type_alias_declaration" => Value::Unknown,
            _ => self.expression(node),
        }
    }

    /// Reads a condition. Gives what it tests, and whether it holds if that is known.
    fn condition(&mut self, node: Option<&Node>) -> (Test, Option<bool>) {
        let Some(node) = node else { return (Test::Other, None) };
        let touches = self.machine.touches;
        let value = self.read(node);
        let text = node.text().trim_start_matches('(').trim_end_matches(')');
        let negated = text.strip_prefix("not ").or(text.strip_prefix('!'));
        let held = negated.and_then(|name| self.machine.peek(name));
        let is_event = |value: &Value| matches!(value, Value::Input(_) | Value::Stdin);
        let is_emptiness = held.is_some_and(|held| {
            !held.is_from_input || held.value.alternatives().iter().any(is_event)
        });
        let asks_the_system =
            || ["exists", "which(", "isfile(", "is_file("].iter().any(|it| text.contains(it));
        let test = match self.machine.test_since(touches) {
            Test::Other if asks_the_system() => Test::Setup,
            _ if is_emptiness
                || text.split([' ', '|', '&', ')']).any(|word| word.ends_with(".error")) =>
            {
                Test::Setup
            }
            test => test,
        };
        (test, value.truth())
    }

    fn if_chain(&mut self, node: &Node, clauses: &[Node]) -> Value {
        if node.kind == "else_clause" {
            return self.block(node.named());
        }
        let (test, holds) = self.condition(node.field("condition"));
        let arm = |reader: &mut Reader, arm| match (arm, clauses.split_first()) {
            (0, _) => reader.field(node, "consequence"),
            (_, Some((next, rest))) => reader.nested(
                |machine, read| machine.step(|it| read(it, 0)),
                |reader, _| reader.if_chain(next, rest),
            ),
            (_, None) => Value::Unknown,
        };
        match holds {
            Some(holds) => arm(self, usize::from(!holds)),
            None => self.fork(test, 2, |reader, taken| {
                let condition = node.field_text("condition");
                let is_event = |name: &str| {
                    reader.machine.peek(name).is_some_and(|it| matches!(it.value, Value::Input(_)))
                };
                let sense = if test == Test::Input {
                    Sense::of(condition, taken == 0, &is_event)
                } else {
                    Sense::Unknown
                };
                let route = &mut reader.machine.flow.route;
                route.learn(test, sense);
                route.is_count_reached |= taken == 0 && crate::sense::is_count_reached(condition);
                arm(reader, taken)
            }),
        }
    }

    fn switch(&mut self, node: &Node) -> Value {
        let touches = self.machine.touches;
        let subject = self.field(node, if self.is_python() { "subject" } else { "value" });
        let test = self.machine.test_since(touches);
        let cases: Vec<_> = node.field("body").into_iter().flat_map(|body| body.named()).collect();
        let label = |case: &'_ Node| {
            case.field("value").or(case.child("case_pattern")).map(|it| it.text().to_owned())
        };
        let is_default = |case: &&Node| label(case).is_none_or(|label| label == "_");
        let body = |reader: &mut Reader, from: usize| {
            // Only JavaScript falls through, and `break` ends that.
            let count = if reader.is_python() { 1 } else { cases.len() };
            let parts =
                || cases.iter().skip(from).take(count).flat_map(|case| case.apart_from("value"));
            reader.within(Boundary::Loop, |reader| reader.block(parts()))
        };
        let name = node.field_text(if self.is_python() { "subject" } else { "value" });
        let labels = cases.iter().copied().filter_map(label);
        let host = crate::known::own_host_among(name, labels);
        match subject.known().or(host.as_deref()) {
            Some(text) => {
                let names = |label: String| label.split(['"', '\'']).any(|part| part == text);
                let chosen = cases.iter().position(|case| label(case).is_some_and(names));
                body(self, chosen.or(cases.iter().position(is_default)).unwrap_or(cases.len()))
            }
            None => self.fork(test, cases.len() + usize::from(!cases.iter().any(is_default)), body),
        }
    }

    fn repeat(&mut self, node: &Node) -> Value {
        let touches = self.machine.touches;
        self.note_polling(node);
        let items = self.field(node, "right");
        self.block(
            ["initializer", "condition", "increment"].iter().filter_map(|it| node.field(it)),
        );
        if let Some(target) = node.field("left") {
            let is_stdin = matches!(&items, Value::Name(name) if name.ends_with(".stdin"));
            let item = if is_stdin { self.machine.read_stdin() } else { Value::Unknown };
            self.bind(target, &item, touches, true);
        }
        self.maybe(Test::Other, |reader| {
            reader.within(Boundary::Loop, |reader| reader.field(node, "body"))
        })
    }

    fn attempt(&mut self, node: &Node) -> Value {
        let of_kind =
            |kinds: &'static [&str]| node.named().filter(move |it| kinds.contains(&it.kind));
        let handlers: Vec<_> = of_kind(&["except_clause", "catch_clause"]).collect();
        // A handler is read as if the error had come first, since it may have.
        for handler in &handlers {
            let before = self.machine.flow.route.passed;
            self.maybe(Test::Failure, |reader| {
                reader.block(handler.named().next_back().into_iter())
            });
            self.machine.flow.route.passed = before;
        }
        let has_recovered = !self.machine.flow.is_over;
        let recovered = self.machine.flow.clone();
        // What a handler said is not followed by what the body says.
        let route = &mut self.machine.flow.route;
        let writes = &self.machine.trace.writes;
        Arc::make_mut(&mut route.maybe)
            .retain(|&at| writes[at].route.test != Test::Failure || route.surely.contains(&at));
        let outer_catcher = self.machine.exit_catcher.clone();
        if self.is_python() {
            self.machine.exit_catcher = hazards::exit_catcher(node).or(outer_catcher.clone());
        }
        match handlers.is_empty() {
            true => self.field(node, "body"),
            false => self.within(Boundary::Try, |reader| reader.field(node, "body")),
        };
        self.machine.exit_catcher = outer_catcher;
        self.block(of_kind(&["else_clause"]));
        if has_recovered
            && self.machine.flow.is_over
            && handlers.iter().any(|it| !ends_abruptly(it))
        {
            self.machine.flow = recovered;
            self.machine.flow.route.test = Test::Failure;
            self.machine.flow.route.passed += 1;
        }
        self.block(of_kind(&["finally_clause"]))
    }

    fn throw(&mut self, node: &Node) -> Value {
        let thrown = node.named().next();
        let arguments = thrown.and_then(|call| call.field("arguments"));
        let first = arguments.and_then(|list| list.named().next()).map(|first| self.read(first));
        if thrown.is_some_and(|thrown| thrown.text().starts_with("SystemExit")) {
            return self.exit(&first.unwrap_or(Value::Null), &node.spot);
        }
        if self.machine.is_inside(Boundary::Try) {
            return self.machine.leave(Boundary::Try, Value::Unknown);
        }
        let message = first.unwrap_or_default();
        if !tenter_engine::tools::sounds_like_a_refusal(&message.shown()) {
            self.machine.flow.route.test = Test::Failure;
        }
        self.machine.write(self.machine.io.err, &message, &node.spot);
        self.machine.exit(&Value::Number(1), &node.spot)
    }

    /// Python prints a status that is text, and exits 1.
    fn exit(&mut self, code: &Value, spot: &Spot) -> Value {
        if self.is_python() && matches!(code, Value::Text(_)) {
            self.machine.write(self.machine.io.err, code, spot);
            return self.machine.exit(&Value::Number(1), spot);
        }
        self.machine.exit(code, spot)
    }
}

/// Whether a handler's last statement leaves it for good.
fn ends_abruptly(handler: &Node) -> bool {
    let last = handler.named().next_back().and_then(|body| body.named().next_back());
    last.is_some_and(|last| {
        ["exit", "return", "raise", "throw"].iter().any(|it| last.text().contains(it))
    })
}
