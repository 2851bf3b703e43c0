//! Calls: finding what is called, and reading the program's own functions and callbacks.
//!
//! A function is read afresh at each call, with that call's arguments, unless `memo.rs` knows that
//! doing so would show nothing new.

use std::sync::Arc;

use super::Reader;
use super::memo::{CallKey, Remembered};
use crate::Test;
use crate::machine::Boundary;
use crate::syntax::Node;
use crate::value::{HOLE_TEXT, Value};

/// A call whose arguments have been read.
pub(super) struct Call<'n> {
    pub(super) node: &'n Node,
    pub(super) arguments: Vec<Value>,
    /// Python's keyword arguments. The name [`HOLE_TEXT`] stands for a spread of unknown arguments.
    pub(super) keywords: Vec<(String, Value)>,
    /// What the machine's count of event uses was before the call was read.
    pub(super) uses_before: u32,
}

impl Call<'_> {
    pub(super) fn argument(&self, index: usize) -> Value {
        self.arguments.get(index).cloned().unwrap_or_default()
    }

    pub(super) fn keyword(&self, name: &str) -> Option<&Value> {
        self.keywords.iter().find(|(own, _)| own == name).map(|(_, value)| value)
    }

    pub(super) fn has_unknown_spread(&self) -> bool {
        self.keyword(HOLE_TEXT).is_some()
    }
}

impl Reader<'_, '_> {
    pub(super) fn call(&mut self, node: &Node) -> Value {
        let Some(callee) = node.either_field("function", "constructor") else {
            return Value::Unknown;
        };
        // In `event.get(name, default)`, the default stands in for the field.
        let is_lookup = callee.text().ends_with(".get") || callee.text().ends_with("getenv");
        if is_lookup && node.items_of("arguments").count() > 1 {
            return self.among_choices(|reader| reader.call_callee(node, callee));
        }
        self.call_callee(node, callee)
    }

    fn call_callee(&mut self, node: &Node, callee: &Node) -> Value {
        let uses_before = self.machine.event_uses;
        let is_method = matches!(callee.kind, "attribute" | "member_expression");
        let method = if is_method { self.object_and_key(callee) } else { None };
        let Some((object, name)) = method else {
            let function = self.read(callee);
            let call = self.read_arguments(node, uses_before);
            self.note_file(callee.text(), None, &call);
            return self.invoke(&function, &call);
        };
        let subject = self.read(object);
        let call = self.read_arguments(node, uses_before);
        self.note_file(&name, Some(object), &call);
        let adds_listener = matches!(&*name, "on" | "once");
        if matches!(subject, Value::External(_) | Value::Module(_)) && !adds_listener {
            let function = self.member(&subject, &name, callee);
            return self.invoke(&function, &call);
        }
        match own_function(&subject, &name) {
            Some(function) => self.invoke(&function, &call),
            None => self.method(object, &subject, &name, &call),
        }
    }

    fn read_arguments<'n>(&mut self, node: &'n Node, uses_before: u32) -> Call<'n> {
        let mut call = Call { node, arguments: Vec::new(), keywords: Vec::new(), uses_before };
        for argument in node.items_of("arguments") {
            match argument.kind {
                "keyword_argument" => {
                    let value = self.read_field(argument, "value");
                    call.keywords.push((argument.field_text("name").to_owned(), value));
                }
                "dictionary_splat" | "list_splat" | "spread_element" => {
                    match self.read_all(argument.named()) {
                        Value::List(items) if !items.is_empty() => {
                            call.arguments.extend(items.iter().cloned());
                        }
                        _ => call.keywords.push((HOLE_TEXT.to_owned(), Value::Unknown)),
                    }
                }
                _ => call.arguments.push(self.read(argument)),
            }
        }
        call
    }

    /// Notes a call that asks whether a file is there, or that makes or removes one.
    fn note_file(&mut self, name: &str, object: Option<&Node>, call: &Call) {
        let trace = &mut self.machine.trace;
        let first = || call.node.items_of("arguments").next();
        let (list, file) = match name {
            "exists" | "isfile" | "is_file" | "existsSync" => {
                (&mut trace.sought_files, first().or(object))
            }
            "touch" | "write_text" | "unlink" => (&mut trace.changed_files, object),
            "writeFileSync" | "unlinkSync" | "remove" => (&mut trace.changed_files, first()),
            "open" if matches!(call.argument(1).known_text(), Some("w" | "x")) => {
                (&mut trace.changed_files, first())
            }
            _ => return,
        };
        list.extend(file.map(|file| file.text().to_owned()));
    }

    fn invoke(&mut self, function: &Value, call: &Call) -> Value {
        match function {
            Value::Function(definition) => self.call_function(definition, call),
            Value::External(name) => self.library(name, call),
            // An instance is taken for its class, which is enough to find its methods.
            Value::Class(_) => {
                let name = if self.is_python() { "__init__" } else { "constructor" };
                if let Some(constructor) = own_function(function, name) {
                    self.invoke(&constructor, call);
                }
                function.clone()
            }
            _ => {
                self.machine.trace.is_partial = true;
                // An import that may have failed gives a function or nothing.
                let mut known = function.alternatives().iter().filter(|value| is_callable(value));
                match (known.next(), known.next()) {
                    (Some(only), None) => {
                        self.maybe(Test::None, |reader| reader.invoke(only, call))
                    }
                    _ => self.callbacks(call),
                }
            }
        }
    }

    /// Calls a function that was handed to `outer`, with these arguments.
    pub(super) fn call_back(
        &mut self,
        function: &Value,
        arguments: Vec<Value>,
        outer: &Call,
    ) -> Value {
        self.invoke(function, &Call { arguments, keywords: Vec::new(), ..*outer })
    }

    /// Reads the functions that are handed to something unknown, since any of them may be called.
    pub(super) fn callbacks(&mut self, call: &Call) -> Value {
        for function in call.arguments.iter().filter(|value| matches!(value, Value::Function(_))) {
            // Such as the item, the index and the array that `forEach` passes.
            let arguments = || vec![Value::Unknown; 3];
            self.maybe(Test::Other, |reader| reader.call_back(function, arguments(), call));
        }
        Value::Unknown
    }

    /// Reads a call of one of the program's own functions, unless an equal call had no effect.
    pub(super) fn call_function(&mut self, definition: &Node, call: &Call) -> Value {
        let Some(key) = CallKey::new(definition, call) else {
            return self.read_function(definition, call);
        };
        let side_effects = self.machine.side_effects;
        if let Some((value, uses_event)) = self.program.memo.recall(&key, side_effects) {
            if uses_event {
                self.machine.event_uses += 1;
            }
            return value;
        }
        let uses_before = self.machine.event_uses;
        let writes_before = self.machine.trace.writes.len();
        let last_stop_flag_use = self.machine.last_stop_flag_use;
        let value = self.read_function(definition, call);

        let machine = &self.machine;
        let new_writes = &machine.trace.writes[writes_before..];
        let had_no_effect = machine.side_effects == side_effects
            && new_writes.iter().all(|write| write.is_relayed || write.text.is_empty())
            && !machine.state.is_unreachable
            && machine.last_stop_flag_use == last_stop_flag_use;
        if had_no_effect {
            let uses_event = machine.event_uses > uses_before;
            let result = Remembered { value: value.clone(), uses_event, side_effects };
            self.program.memo.remember(key, result);
        }
        value
    }

    fn read_function(&mut self, definition: &Node, call: &Call) -> Value {
        let Some(body) = definition.field("body") else { return Value::Unknown };
        let is_recursive = self.program.call_stack.iter().any(|open| Arc::ptr_eq(open, definition));
        if is_recursive {
            return Value::Unknown;
        }
        self.program.call_stack.push(definition.clone());
        let outer_scope = std::mem::replace(&mut self.machine.scope, definition.spot.scope());
        let value = self.within(Boundary::Function, |reader| {
            reader.bind_parameters(definition, call);
            let last_value = reader.read(body);
            match body.kind {
                // A Python function that runs off its end returns `None`.
                "block" => Value::Null,
                "statement_block" => Value::Unknown,
                // The body of a lambda or an arrow function is its result.
                _ => last_value,
            }
        });
        self.machine.scope = outer_scope;
        self.program.call_stack.pop();
        value
    }

    fn bind_parameters(&mut self, definition: &Node, call: &Call) {
        // `x => ...` has one parameter and no list.
        let parameters = definition.items_of("parameters").chain(definition.field("parameter"));
        let parameters = parameters.filter(|parameter| !matches!(parameter.text(), "self" | "cls"));
        for (index, parameter) in parameters.enumerate() {
            let target = parameter.either_field("pattern", "name");
            let target = target.or_else(|| parameter.child("identifier")).unwrap_or(parameter);
            let given = call.arguments.get(index).or_else(|| call.keyword(target.text()));
            let mut value = match given {
                Some(value) => value.clone(),
                None if call.has_unknown_spread() => Value::Unknown,
                None => self.read_field(parameter, "value"),
            };
            // `*rest` and `...rest`.
            if parameter.text().starts_with(['*', '.']) {
                value = Value::Unknown;
            }
            self.bind(target, &value, call.uses_before, true);
        }
    }
}

fn is_callable(value: &Value) -> bool {
    matches!(value, Value::Function(_) | Value::Class(_))
}

/// A function that an object holds, or a method of a class.
fn own_function(subject: &Value, name: &str) -> Option<Value> {
    subject.alternatives().iter().find_map(|subject| match subject {
        Value::Object(fields) => {
            let (_, value) = fields.iter().rfind(|(key, _)| key == name)?;
            is_callable(value).then(|| value.clone())
        }
        Value::Class(class) => {
            // A Python method may be inside its decorators.
            let members = class.items_of("body");
            let mut members = members.map(|member| member.field("definition").unwrap_or(member));
            let method = members.find(|member| {
                member.field_text("name") == name && member.field("body").is_some()
            })?;
            Some(Value::Function(method.clone()))
        }
        _ => None,
    })
}
