//! What an expression may hold, as far as reading the code can tell.
//!
//! A value can be wholly known, wholly unknown, a text with unknown parts, or one of several
//! alternatives. The event and its fields are values of their own, so that their uses can be followed.

mod text;

use std::rc::Rc;
use std::sync::Arc;

use crate::Exit;
use crate::syntax::Node;
use crate::variables::Scope;

/// Stands, within a text, for a part that is not known.
pub const HOLE: char = '\u{fffc}';

/// [`HOLE`] as a text. It is also the key that stands for an object's unknown keys.
pub(crate) const HOLE_TEXT: &str = "\u{fffc}";

/// Follows a [`HOLE`] whose text can hold quotes and line ends, and has not been escaped.
pub(crate) const UNESCAPED: char = '\u{fff9}';

/// A hole with the mark [`UNESCAPED`].
const UNESCAPED_HOLE: &str = "\u{fffc}\u{fff9}";

// A value that grows past one of these limits becomes unknown.
const MAX_ALTERNATIVES: usize = 32;
const MAX_STATUSES: usize = 200;
const MAX_TEXT_BYTES: usize = 1 << 16;
const MAX_PARTS: usize = 512;

#[derive(Clone, Debug, Default)]
pub(crate) enum Value {
    #[default]
    Unknown,
    Null,
    Bool(bool),
    Number(i64),
    Text(Rc<str>),
    List(Rc<[Value]>),
    /// A key of [`HOLE_TEXT`] means that there may be other keys.
    Object(Rc<[(String, Value)]>),
    /// The event as it arrives on standard input, not yet parsed.
    EventText,
    /// The part of the parsed event at this path of keys. The empty path is the whole event.
    EventField(Rc<[String]>),
    /// Something that the program does not define, such as `sys.stderr`.
    External(Rc<str>),
    /// A module of the project, whose definitions have been read.
    Module(Scope),
    Function(Node),
    Class(Node),
    /// A process that a launcher has started.
    Child(Rc<Child>),
    /// All that such a process prints on one stream, as an index of `Machine::collected`.
    ChildOutput(usize),
    /// A number that may become the exit status, with the route that led to it.
    Status(Rc<Exit>),
    /// Any one of these.
    Either(Rc<[Value]>),
}

#[derive(Debug)]
pub(crate) struct Child {
    pub(crate) status: Value,
    pub(crate) out: Value,
    pub(crate) err: Value,
}

impl Value {
    pub(crate) fn text(text: &str) -> Self {
        if text.len() > MAX_TEXT_BYTES || text == HOLE_TEXT {
            return Self::Unknown;
        }
        Self::Text(text.into())
    }

    /// Text that is not known, and may hold quotes and line ends.
    pub(crate) fn unescaped_text() -> Self {
        Self::Text(UNESCAPED_HOLE.into())
    }

    pub(crate) fn list(items: Vec<Self>) -> Self {
        Self::List(items.into()).unless_too_large()
    }

    /// The list of these items without the first `skipped`.
    pub(crate) fn list_after(items: &[Self], skipped: usize) -> Self {
        Self::list(items.iter().skip(skipped).cloned().collect())
    }

    pub(crate) fn object(fields: Vec<(String, Self)>) -> Self {
        Self::Object(fields.into()).unless_too_large()
    }

    /// The event, parsed.
    pub(crate) fn whole_event() -> Self {
        Self::EventField([].into())
    }

    /// Keeps a script that nests a value in itself from doubling it without end.
    fn unless_too_large(self) -> Self {
        let mut budget = MAX_PARTS;
        if self.fits(&mut budget) { self } else { Self::Unknown }
    }

    fn fits(&self, budget: &mut usize) -> bool {
        *budget = budget.saturating_sub(1);
        if *budget == 0 {
            return false;
        }
        match self {
            Self::List(items) | Self::Either(items) => items.iter().all(|item| item.fits(budget)),
            Self::Object(fields) => fields.iter().all(|(_, value)| value.fits(budget)),
            _ => true,
        }
    }

    /// Whether it is the event or a part of it, parsed or not.
    pub(crate) fn is_from_event(&self) -> bool {
        matches!(self, Self::EventText | Self::EventField(_))
    }

    pub(crate) fn is_whole_event(&self) -> bool {
        matches!(self, Self::EventField(path) if path.is_empty())
    }

    /// Whether it is the event, or a part of it that can hold quotes and many lines.
    pub(crate) fn is_free_text(&self) -> bool {
        match self {
            Self::EventText => true,
            Self::EventField(path) => path.last().is_some_and(|name| crate::is_free_text(name)),
            _ => false,
        }
    }

    pub(crate) fn may_be_event_text(&self) -> bool {
        self.alternatives().iter().any(|value| matches!(value, Self::EventText))
    }

    /// The event's text if that is what this is, and otherwise an unknown value.
    pub(crate) fn only_event_text(&self) -> Self {
        if matches!(self, Self::EventText) { Self::EventText } else { Self::Unknown }
    }

    /// The statuses among its alternatives.
    pub(crate) fn statuses(&self) -> impl Iterator<Item = &Rc<Exit>> {
        self.alternatives().iter().filter_map(|value| match value {
            Self::Status(exit) => Some(exit),
            _ => None,
        })
    }

    /// Those of its statuses that are 2, with which a hook blocks.
    pub(crate) fn refusals(&self) -> impl Iterator<Item = &Rc<Exit>> {
        self.statuses().filter(|exit| exit.code == Some(2))
    }

    /// The items of the first list among its alternatives.
    pub(crate) fn first_list(&self) -> Option<&[Self]> {
        self.alternatives().iter().find_map(|value| match value {
            Self::List(items) => Some(&**items),
            _ => None,
        })
    }

    /// All that it may be. A value with no alternatives gives itself.
    pub(crate) fn alternatives(&self) -> &[Self] {
        if let Self::Either(values) = self { values } else { std::slice::from_ref(self) }
    }

    /// Applies `change` to each alternative.
    pub(crate) fn map(&self, mut change: impl FnMut(&Self) -> Self) -> Self {
        match self {
            Self::Either(values) => Self::any_of(values.iter().map(change)),
            _ => change(self),
        }
    }

    /// A value that may be any of these.
    pub(crate) fn any_of(values: impl IntoIterator<Item = Self>) -> Self {
        let mut all: Vec<Self> = Vec::new();
        for value in values {
            for one in value.alternatives() {
                if all.len() < MAX_STATUSES && !all.iter().any(|other| other.is_same(one)) {
                    all.push(one.clone());
                }
            }
        }
        // `read() or "{}"` is the event, for every purpose here.
        if all.iter().any(Self::is_from_event) {
            all.retain(|value| !value.is_empty_default());
        }
        let is_status = |value: &Self| matches!(value, Self::Status(_));
        match all.len() {
            1 => all.swap_remove(0),
            2..=MAX_ALTERNATIVES => Self::Either(all.into()),
            // A large script has many exits, and each is worth keeping.
            _ if all.iter().any(is_status) => {
                all.retain(is_status);
                all.push(Self::Unknown);
                Self::Either(all.into())
            }
            _ => Self::Unknown,
        }
    }

    fn is_empty_default(&self) -> bool {
        match self {
            Self::Null => true,
            Self::Object(fields) => fields.is_empty(),
            Self::List(items) => items.is_empty(),
            _ => matches!(self.known_text(), Some("" | "{}")),
        }
    }

    /// Whether both are surely equal. Collections are compared by identity, which is quick.
    pub(crate) fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Unknown, Self::Unknown)
            | (Self::Null, Self::Null)
            | (Self::EventText, Self::EventText) => true,
            (Self::Module(a), Self::Module(b)) => a == b,
            (Self::ChildOutput(a), Self::ChildOutput(b)) => a == b,
            (Self::Child(a), Self::Child(b)) => Rc::ptr_eq(a, b),
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Number(a), Self::Number(b)) => a == b,
            (Self::Text(a), Self::Text(b)) | (Self::External(a), Self::External(b)) => a == b,
            (Self::EventField(a), Self::EventField(b)) => a == b,
            (Self::List(a), Self::List(b)) | (Self::Either(a), Self::Either(b)) => Rc::ptr_eq(a, b),
            (Self::Object(a), Self::Object(b)) => Rc::ptr_eq(a, b),
            (Self::Function(a), Self::Function(b)) | (Self::Class(a), Self::Class(b)) => {
                Arc::ptr_eq(a, b)
            }
            (Self::Status(a), Self::Status(b)) => Rc::ptr_eq(a, b),
            _ => false,
        }
    }

    /// Whether Python and JavaScript take it for true, if that is known. An empty collection is
    /// unknown, because code that was not followed may have filled it.
    pub(crate) fn is_truthy(&self) -> Option<bool> {
        match self {
            Self::Null => Some(false),
            Self::Bool(flag) => Some(*flag),
            Self::Number(number) => Some(*number != 0),
            Self::Text(text) if text.is_empty() => Some(false),
            Self::Text(text) if text.contains(|c| c != HOLE && c != UNESCAPED) => Some(true),
            Self::Object(fields) if fields.iter().any(|(key, _)| !key.contains(HOLE)) => Some(true),
            Self::Function(_) | Self::Class(_) | Self::Module(_) | Self::Child(_) => Some(true),
            _ => None,
        }
    }

    /// Whether a list of known texts has this known text among them.
    pub(crate) fn contains(&self, item: &Self) -> Option<bool> {
        let Self::List(items) = self else { return None };
        if items.is_empty() {
            return None;
        }
        let wanted = item.known_text()?;
        let texts: Vec<_> = items.iter().map(Self::known_text).collect::<Option<_>>()?;
        Some(texts.contains(&wanted))
    }

    /// A copy that has `new` at the end of a chain of keys.
    pub(crate) fn with_field(&self, keys: &[String], new: &Self) -> Self {
        let Some((key, inner_keys)) = keys.split_first() else { return new.clone() };
        self.map(|value| {
            let Self::Object(fields) = value else { return value.clone() };
            let mut fields = fields.to_vec();
            match fields.iter_mut().find(|(name, _)| name == key) {
                Some((_, old)) => *old = old.with_field(inner_keys, new),
                None => fields.push((key.clone(), Self::Unknown.with_field(inner_keys, new))),
            }
            Self::object(fields)
        })
    }
}
