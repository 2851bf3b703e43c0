//! A JSON or YAML value that remembers where it was written.

use std::collections::BTreeSet;
use std::ops::Range;

use serde_json::Value;

/// A value, and the bytes of its file that it covers.
#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    /// Where it is written.
    pub span: Range<usize>,
    /// What it is.
    pub data: Data,
}

/// The value of a [`Node`].
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs, reason = "JSON's own types")]
pub enum Data {
    Null,
    Bool(bool),
    Number(f64),
    Text(String),
    List(Vec<Node>),
    Object(Vec<Member>),
}

/// A key and its value.
#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    /// The key.
    pub key: String,
    /// Where the key is written.
    pub key_span: Range<usize>,
    /// The value.
    pub value: Node,
    /// The same key comes again later, and that one counts.
    pub shadowed: bool,
}

impl Data {
    pub(super) fn object(members: impl Iterator<Item = (String, Range<usize>, Node)>) -> Self {
        let member = |(key, key_span, value)| Member { key, key_span, value, shadowed: false };
        let mut members: Vec<_> = members.map(member).collect();
        let mut later = BTreeSet::new();
        for Member { key, shadowed, .. } in members.iter_mut().rev() {
            *shadowed = !later.insert(key.as_str());
        }
        drop(later);
        Self::Object(members)
    }
}

impl Node {
    /// The members of an object that count; none for any other value.
    pub fn members(&self) -> impl Iterator<Item = &Member> {
        let members = if let Data::Object(members) = &self.data { &members[..] } else { &[] };
        members.iter().filter(|member| !member.shadowed)
    }

    /// The items of a list; none for any other value.
    pub fn items(&self) -> &[Node] {
        if let Data::List(items) = &self.data { items } else { &[] }
    }

    /// The strings among the items of a list.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.items().iter().filter_map(Node::as_str)
    }

    /// The value under a key.
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.members().find(|member| member.key == key).map(|member| &member.value)
    }

    /// The value under a chain of keys.
    pub fn at(&self, path: &[&str]) -> Option<&Node> {
        path.iter().try_fold(self, |node, key| node.get(key))
    }

    /// The string under a key.
    pub fn text(&self, key: &str) -> Option<&str> {
        self.get(key)?.as_str()
    }

    /// The boolean under a key.
    pub fn flag(&self, key: &str) -> Option<bool> {
        self.get(key)?.as_bool()
    }

    /// The string that it is.
    pub fn as_str(&self) -> Option<&str> {
        if let Data::Text(text) = &self.data { Some(text) } else { None }
    }

    /// The boolean that it is.
    pub fn as_bool(&self) -> Option<bool> {
        if let Data::Bool(flag) = self.data { Some(flag) } else { None }
    }

    /// Whether it is an object.
    pub fn is_object(&self) -> bool {
        matches!(self.data, Data::Object(_))
    }

    /// Whether it is a list.
    pub fn is_list(&self) -> bool {
        matches!(self.data, Data::List(_))
    }

    /// Whether it is `null`.
    pub fn is_null(&self) -> bool {
        self.data == Data::Null
    }

    /// The value without its places.
    pub fn to_value(&self) -> Value {
        match &self.data {
            Data::Null => Value::Null,
            Data::Bool(flag) => (*flag).into(),
            // A whole number becomes an integer, so that it is written `5` and not `5.0`.
            Data::Number(number) if number.fract() == 0.0 && number.abs() < 2f64.powi(53) => {
                (*number as i64).into()
            }
            Data::Number(number) => (*number).into(),
            Data::Text(text) => text.as_str().into(),
            Data::List(items) => items.iter().map(Node::to_value).collect(),
            Data::Object(_) => {
                self.members().map(|member| (member.key.clone(), member.value.to_value())).collect()
            }
        }
    }

    /// In a few words, for a message: `null`, `"5"`, `a list`.
    pub fn describe(&self) -> String {
        crate::shape::describe(&self.to_value())
    }
}

/// A value that Claude Code rejects.
#[derive(Clone, Debug)]
pub(super) struct Flaw {
    pub(super) span: Range<usize>,
    pub(super) problem: String,
}

impl Flaw {
    pub(super) fn at(node: &Node, problem: impl Into<String>) -> Self {
        Self { span: node.span.clone(), problem: problem.into() }
    }

    /// "`timeout` is "5", not a number".
    pub(super) fn wrong(name: &str, node: &Node, expected: &str) -> Self {
        Self::at(node, format!("`{name}` is {}, not {expected}", node.describe()))
    }
}
