//! Statements: definitions, loops, and the ways of leaving a function or the program.
//!
//! The statements that choose are in `branches.rs`.

use tenter_engine::tools::sounds_like_a_refusal;

use super::Reader;
use crate::machine::Boundary;
use crate::syntax::Node;
use crate::value::Value;
use crate::{Exit, Spot, Test};

impl Reader<'_, '_> {
    pub(super) fn statement(&mut self, node: &Node) -> Value {
        match node.kind {
            "program" | "statement_block" => {
                // JavaScript defines a block's functions before it runs any of the block.
                let declared =
                    node.named().map(|child| child.field("declaration").unwrap_or(child));
                let functions = declared.filter(|child| child.kind == "function_declaration");
                self.read_all(functions.chain(node.named()))
            }
            "function_definition" | "function_declaration" | "method_definition" => {
                self.machine.define(node.field_text("name"), Value::Function(node.clone()));
                Value::Unknown
            }
            "class_definition" | "class_declaration" => {
                self.read_field(node, "body");
                self.machine.define(node.field_text("name"), Value::Class(node.clone()));
                Value::Unknown
            }
            "decorated_definition" => self.read_field(node, "definition"),
            "import_statement" | "import_from_statement" => self.import(node),
            "export_statement" => self.export(node),
            "if_statement" => {
                let clauses: Vec<_> = node.fields("alternative").collect();
                self.if_chain(node, &clauses)
            }
            "switch_statement" | "match_statement" => self.switch(node),
            "try_statement" => self.try_statement(node),
            "for_statement" | "for_in_statement" | "while_statement" | "do_statement" => {
                self.loop_statement(node)
            }
            "return_statement" => {
                let value = node.named().next().map_or(Value::Null, |value| self.read(value));
                // A number that is returned may become the exit status.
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
                self.program.globals.extend(node.named().map(|name| name.text().to_owned()));
                Value::Unknown
            }
            "expression_statement" => self.expression_statement(node),
            "interface_declaration" | "type_alias_declaration" => Value::Unknown,
            _ => self.expression(node),
        }
    }

    fn expression_statement(&mut self, node: &Node) -> Value {
        let is_docstring = node.children.iter().all(|child| child.kind == "string");
        if is_docstring {
            return Value::Unknown;
        }
        let is_top_level_call = self.program.call_stack.is_empty()
            && node.named().all(|child| child.kind.starts_with("call"));
        let dropped = self.read_all(node.named());
        // `main()`, where `sys.exit(main())` was meant.
        if is_top_level_call {
            let refusals = dropped.refusals().map(|refusal| Exit::clone(refusal));
            self.machine.trace.inner_refusals.extend(refusals);
        }
        Value::Unknown
    }

    fn export(&mut self, node: &Node) -> Value {
        if node.field("source").is_some() {
            // The names that `export *` passes on are not followed.
            self.machine.trace.is_partial |= node.child("*").is_some();
            return self.import(node);
        }
        let last_value = self.read_all(node.named());
        if node.child("default").is_some() {
            let value = match node.field("declaration") {
                Some(declared) if declared.kind == "function_declaration" => {
                    Value::Function(declared.clone())
                }
                _ => last_value,
            };
            self.machine.define("default", value);
        }
        Value::Unknown
    }

    /// A loop's body is read once, as something that may not happen.
    fn loop_statement(&mut self, node: &Node) -> Value {
        let uses_before = self.machine.event_uses;
        self.note_polling(node);
        let items = self.read_field(node, "right");
        for part in ["initializer", "condition", "increment"] {
            self.read_field(node, part);
        }
        if let Some(target) = node.field("left") {
            let is_stdin = matches!(&items, Value::External(name) if name.ends_with(".stdin"));
            let item = if is_stdin { self.machine.read_stdin() } else { Value::Unknown };
            self.bind(target, &item, uses_before, true);
        }
        self.maybe(Test::Other, |reader| {
            reader.within(Boundary::Loop, |reader| reader.read_field(node, "body"))
        })
    }

    fn throw(&mut self, node: &Node) -> Value {
        let thrown = node.named().next();
        let argument = thrown.and_then(|call| call.items_of("arguments").next());
        let argument = argument.map(|argument| self.read(argument));
        if thrown.is_some_and(|thrown| thrown.text().starts_with("SystemExit")) {
            return self.exit(&argument.unwrap_or(Value::Null), &node.spot);
        }
        if self.machine.is_inside(Boundary::Try) {
            return self.machine.leave(Boundary::Try, Value::Unknown);
        }
        // An error that is not caught is printed, and the status is 1. Some guards refuse that way.
        let message = argument.unwrap_or_default();
        if !sounds_like_a_refusal(&message.to_text()) {
            self.machine.state.route.test = Test::Failure;
        }
        self.machine.write(self.machine.io.err, &message, &node.spot);
        self.machine.exit(&Value::Number(1), &node.spot)
    }

    /// Ends the program. Python prints a status that is text, and exits 1.
    pub(super) fn exit(&mut self, code: &Value, spot: &Spot) -> Value {
        if self.is_python() && matches!(code, Value::Text(_)) {
            self.machine.write(self.machine.io.err, code, spot);
            return self.machine.exit(&Value::Number(1), spot);
        }
        self.machine.exit(code, spot)
    }
}
