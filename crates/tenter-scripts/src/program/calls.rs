//! Calls of the program's own functions, and of callbacks.

use std::sync::Arc;

use super::Reader;
use super::memo::{Memo, Remembered};
use crate::Test;
use crate::machine::Boundary;
use crate::syntax::Node;
use crate::value::{HOLE, Value};

pub(super) struct Call<'n> {
    pub(super) node: &'n Node,
    pub(super) arguments: Vec<Value>,
    pub(super) keywords: Vec<(String, Value)>,
    /// What the machine's count was before the call was read.
    pub(super) touches: u32,
}

impl Call<'_> {
    pub(super) fn argument(&self, at: usize) -> Value {
        self.arguments.get(at).cloned().unwrap_or_default()
    }

    pub(super) fn keyword(&self, name: &str) -> Option<&Value> {
        self.keywords.iter().find(|(own, _)| own == name).map(|(_, value)| value)
    }
}

impl Reader<'_, '_> {
    pub(super) fn call(&mut self, node: &Node) -> Value {
        let Some(callee) = node.field("function").or(node.field("constructor")) else {
            return Value::Unknown;
        };
        let is_lookup = callee.text().ends_with(".get") || callee.text().ends_with("getenv");
        match is_lookup && node.field("arguments").is_some_and(|list| list.named().count() > 1) {
            true => self.among_choices(|reader| reader.call_of(node, callee)),
            false => self.call_of(node, callee),
        }
    }

    fn call_of(&mut self, node: &Node, callee: &Node) -> Value {
        let touches = self.machine.touches;
        let is_method = matches!(callee.kind, "attribute" | "member_expression");
        let sides = is_method.then(|| self.sides(callee)).flatten();
        let subject = self.read(sides.as_ref().map_or(callee, |(object, _)| object));
        let mut call = Call { node, arguments: Vec::new(), keywords: Vec::new(), touches };
        for argument in node.field("arguments").into_iter().flat_map(|list| list.named()) {
            match argument.kind {
                "keyword_argument" => {
                    call.keywords.push((
                        argument.field_text("name").to_owned(),
                        self.field(argument, "value"),
                    ));
                }
                "dictionary_splat" | "list_splat" | "spread_element" => {
                    match self.block(argument.named()) {
                        Value::List(items) if !items.is_empty() => {
                            call.arguments.extend(items.iter().cloned())
                        }
                        _ => call.keywords.push((HOLE.to_string(), Value::Unknown)),
                    }
                }
                _ => call.arguments.push(self.read(argument)),
            }
        }
        let name = sides.as_ref().map_or(callee.text(), |(_, name)| name);
        self.note_file(name, sides.as_ref().map(|(object, _)| *object), &call);
        match (sides, &subject) {
            (None, _) => self.invoke(&subject, &call),
            (Some((_, name)), Value::Name(_) | Value::Module(_)) if !is_listener(&name) => {
                let function = self.member(&subject, &name, callee);
                self.invoke(&function, &call)
            }
            (Some((_, name)), _) if let Some(function) = own_function(&subject, &name) => {
                self.invoke(&function, &call)
            }
            (Some((object, name)), _) => self.method(object, &subject, &name, &call),
        }
    }

    /// Notes a call that asks whether a file is there, or that makes or removes one.
    fn note_file(&mut self, name: &str, object: Option<&Node>, call: &Call) {
        let trace = &mut self.machine.trace;
        let first = call.node.field("arguments").and_then(|list| list.named().next());
        let (files, file) = match name {
            "exists" | "isfile" | "is_file" | "existsSync" => {
                (&mut trace.sought_files, first.or(object))
            }
            "touch" | "write_text" | "unlink" => (&mut trace.changed_files, object),
            "writeFileSync" | "unlinkSync" | "remove" => (&mut trace.changed_files, first),
            "open" if matches!(call.argument(1).known(), Some("w" | "x")) => {
                (&mut trace.changed_files, first)
            }
            _ => return,
        };
        files.extend(file.map(|file| file.text().to_owned()));
    }

    fn invoke(&mut self, function: &Value, call: &Call) -> Value {
        match function {
            Value::Function(definition) => self.enter_once(definition, call),
            Value::Name(name) => self.library(name, call),
            // An instance is taken for its class, which is enough to find its methods.
            Value::Class(_) => {
                let name = if self.is_python() { "__init__" } else { "constructor" };
                if let Some(constructor) = own_function(function, name) {
                    self.invoke(&constructor, call);
                }
                function.clone()
            }
            // What an import gave, where it may have failed and left nothing.
            Value::Either(all)
                if let [only] = &all
                    .iter()
                    .filter(|it| matches!(it, Value::Function(_) | Value::Class(_)))
                    .collect::<Vec<_>>()[..] =>
            {
                self.machine.trace.is_partial = true;
                let only = (*only).clone();
                self.fork(Test::None, 2, |reader, arm| {
                    if arm == 0 { reader.invoke(&only, call) } else { Value::Unknown }
                })
            }
            _ => {
                self.machine.trace.is_partial = true;
                self.callbacks(call)
            }
        }
    }

    pub(super) fn call_back(
        &mut self,
        function: &Value,
        arguments: Vec<Value>,
        call: &Call,
    ) -> Value {
        self.invoke(function, &Call { arguments, keywords: Vec::new(), ..*call })
    }

    /// Any function that is handed to something unknown may be called.
    pub(super) fn callbacks(&mut self, call: &Call) -> Value {
        for function in call.arguments.iter().filter(|value| matches!(value, Value::Function(_))) {
            self.maybe(Test::Other, |reader| {
                reader.call_back(function, vec![Value::Unknown; 3], call)
            });
        }
        Value::Unknown
    }

    /// Reads a call, unless an equal one has shown that it has no effect.
    pub(super) fn enter_once(&mut self, definition: &Node, call: &Call) -> Value {
        // A function without a name is, as a rule, a closure over what its caller holds.
        let key = |with_prose| {
            definition.field("name").and_then(|_| Memo::key(definition, call, with_prose))
        };
        let Some((key, loose_key)) = key(true).zip(key(false)) else {
            return self.enter(definition, call);
        };
        let (effects, touches) = (self.machine.effects, self.machine.touches);
        let memo = &self.shared.memo;
        if let Some((value, uses_event)) =
            memo.recall(&key, effects).or_else(|| memo.recall(&loose_key, effects))
        {
            self.machine.touches += u32::from(uses_event);
            return value;
        }
        let (writes, had_flag) = (self.machine.trace.writes.len(), self.machine.stop_flag_touch);
        let value = self.enter(definition, call);
        let machine = &self.machine;
        let is_quiet =
            machine.trace.writes[writes..].iter().all(|it| it.is_relayed || it.text.is_empty());
        if machine.effects == effects
            && is_quiet
            && !machine.flow.is_over
            && machine.stop_flag_touch == had_flag
        {
            let uses_event = machine.touches > touches;
            // A function that gives nothing back, such as a logger, does the same with any message.
            let gives_nothing =
                value.alternatives().iter().all(|it| matches!(it, Value::Null | Value::Unknown));
            let key = if gives_nothing { loose_key } else { key };
            self.shared
                .memo
                .remember(key, Remembered { value: value.clone(), uses_event, effects });
        }
        value
    }

    fn enter(&mut self, definition: &Node, call: &Call) -> Value {
        let Some(body) = definition.field("body") else { return Value::Unknown };
        if self.shared.calls.iter().any(|open| Arc::ptr_eq(open, definition)) {
            return Value::Unknown;
        }
        self.shared.calls.push(definition.clone());
        let outer = std::mem::replace(&mut self.machine.scope, definition.spot.scope());
        let value = self.within(Boundary::Function, |reader| {
            let listed = definition.field("parameters").into_iter().flat_map(|list| list.named());
            let parameters = listed.chain(definition.field("parameter"));
            for (at, parameter) in
                parameters.filter(|it| !matches!(it.text(), "self" | "cls")).enumerate()
            {
                let target = parameter.field("pattern").or(parameter.field("name"));
                let target = target.or(parameter.child("identifier")).unwrap_or(parameter);
                let given = call
                    .arguments
                    .get(at)
                    .or(call.keyword(target.text()))
                    .or(call.keyword(crate::value::HOLE_TEXT));
                let is_rest = parameter.text().starts_with(['*', '.']);
                let value = given.cloned().unwrap_or_else(|| reader.field(parameter, "value"));
                reader.bind(
                    target,
                    &if is_rest { Value::Unknown } else { value },
                    call.touches,
                    true,
                );
            }
            let last = reader.read(body);
            match body.kind {
                "block" => Value::Null,
                "statement_block" => Value::Unknown,
                _ => last,
            }
        });
        self.machine.scope = outer;
        self.shared.calls.pop();
        value
    }
}

/// A function that an object holds, or a method of a class.
fn own_function(subject: &Value, name: &str) -> Option<Value> {
    subject.alternatives().iter().find_map(|subject| match subject {
        Value::Object(fields) => {
            let (_, value) = fields.iter().rfind(|(key, _)| key == name)?;
            matches!(value, Value::Function(_) | Value::Class(_)).then(|| value.clone())
        }
        Value::Class(class) => {
            let mut members =
                class.field("body")?.named().map(|it| it.field("definition").unwrap_or(it));
            members
                .find(|it| it.field_text("name") == name && it.field("body").is_some())
                .cloned()
                .map(Value::Function)
        }
        _ => None,
    })
}

fn is_listener(method: &str) -> bool {
    matches!(method, "on" | "once")
}
