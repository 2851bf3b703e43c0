//! What an expression may hold.

use std::rc::Rc;
use std::sync::Arc;

use serde_json::Value as Json;

use super::Exit;
use super::syntax::Node;
use super::variables::Scope;

/// Stands, within a text, for a part that is not known.
pub const HOLE: char = '\u{fffc}';

/// The same as a text, and as the key that stands for an object's unknown keys.
pub(crate) const HOLE_TEXT: &str = "\u{fffc}";

/// Follows a [`HOLE`] whose text can hold quotes and line ends, and has not been escaped.
pub(crate) const UNESCAPED: char = '\u{fff9}';

/// Beyond these, a value is no longer followed.
const ALTERNATIVES: usize = 32;
const STATUSES: usize = 200;
const TEXT_BYTES: usize = 1 << 16;
const PARTS: usize = 512;

#[derive(Clone, Debug, Default)]
pub(crate) enum Value {
    #[default]
    Unknown,
    Null,
    Bool(bool),
    Number(i64),
    Text(Rc<str>),
    List(Rc<[Value]>),
    /// A key of [`HOLE`] means that there may be others.
    Object(Rc<[(String, Value)]>),
    /// The event's text.
    Stdin,
    /// This part of the parsed event.
    Input(Rc<[String]>),
    /// Something that the program does not define, such as `sys.stderr`.
    Name(Rc<str>),
    /// A module of the project, whose definitions have been read.
    Module(Scope),
    Function(Node),
    Class(Node),
    /// A process that a launcher has started.
    Child(Rc<Child>),
    /// All that such a process prints on one stream: an entry of `Machine::held`.
    Output(usize),
    /// A number that may become the exit status, with the way that led to it.
    Status(Rc<Exit>),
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
        match text.len() > TEXT_BYTES || text.strip_prefix(HOLE) == Some("") {
            true => Self::Unknown,
            false => Self::Text(text.into()),
        }
    }

    pub(crate) fn list(items: Vec<Self>) -> Self {
        Self::List(items.into()).bounded()
    }

    pub(crate) fn object(fields: Vec<(String, Self)>) -> Self {
        Self::Object(fields.into()).bounded()
    }

    /// Keeps a script that nests a value in itself from doubling it without end.
    fn bounded(self) -> Self {
        let mut budget = PARTS;
        if self.fits(&mut budget) { self } else { Self::Unknown }
    }

    fn fits(&self, budget: &mut usize) -> bool {
        *budget = budget.saturating_sub(1);
        *budget > 0
            && match self {
                Self::List(items) | Self::Either(items) => items.iter().all(|it| it.fits(budget)),
                Self::Object(fields) => fields.iter().all(|(_, value)| value.fits(budget)),
                _ => true,
            }
    }

    pub(crate) fn from_json(json: &Json) -> Self {
        match json {
            Json::Null => Self::Null,
            Json::Bool(flag) => Self::Bool(*flag),
            Json::Number(number) => number.as_i64().map_or(Self::Unknown, Self::Number),
            Json::String(text) => Self::text(text),
            Json::Array(items) => Self::list(items.iter().map(Self::from_json).collect()),
            Json::Object(fields) => Self::object(
                fields.iter().map(|(key, value)| (key.clone(), Self::from_json(value))).collect(),
            ),
        }
    }

    /// Its text, if all of it is known.
    pub(crate) fn known(&self) -> Option<&str> {
        if let Self::Text(text) = self {
            Some(&**text).filter(|text| !text.contains(HOLE))
        } else {
            None
        }
    }

    /// As it reads within a string.
    pub(crate) fn shown(&self) -> String {
        match self {
            Self::Text(text) => text.to_string(),
            Self::Number(number) => number.to_string(),
            _ => HOLE.to_string(),
        }
    }

    /// As JSON, with a bare [`HOLE`] for each unknown value.
    pub(crate) fn encoded(&self) -> String {
        let join = |parts: Vec<String>| parts.join(",");
        match self {
            Self::Null => "null".to_owned(),
            Self::Bool(flag) => flag.to_string(),
            Self::Text(text) => Json::from(text.replace(UNESCAPED, "")).to_string(),
            Self::List(items) => format!("[{}]", join(items.iter().map(Self::encoded).collect())),
            Self::Object(fields) => {
                let field = |(key, value): &(String, Self)| {
                    format!("{}:{}", Json::from(&**key), value.encoded())
                };
                format!("{{{}}}", join(fields.iter().map(field).collect()))
            }
            other => other.shown(),
        }
    }

    /// The text that a JSON encoder makes of it.
    pub(crate) fn serialised(&self) -> Self {
        self.map(|value| match value {
            Self::Object(_) => Self::text(&value.encoded()),
            Self::Input(path) if path.is_empty() => Self::Stdin,
            _ => Self::Unknown,
        })
    }

    /// The pieces one after another. One of them may have alternatives.
    pub(crate) fn concatenate(pieces: &[Self]) -> Self {
        if let [only @ Self::Text(_)] = pieces {
            return only.clone();
        }
        // White space around the event, a field of it or a child's output changes nothing.
        let is_blank = |piece: &&Self| piece.known().is_some_and(|text| text.trim().is_empty());
        let mut others = pieces.iter().filter(|piece| !is_blank(piece));
        if let (Some(only), None) = (others.next(), others.next())
            && only.alternatives().iter().any(Self::is_passed_whole)
        {
            return only.clone();
        }
        let with = |chosen: usize, value: &Self| {
            let piece =
                |(at, piece): (usize, &Self)| if at == chosen { value } else { piece }.pasted();
            Self::text(&pieces.iter().enumerate().map(piece).collect::<String>())
        };
        match (pieces, pieces.iter().position(|piece| matches!(piece, Self::Either(_)))) {
            ([only @ Self::Status(_)], _) => only.clone(),
            ([only], Some(_)) => only.clone(),
            (_, Some(at)) => pieces[at].map(|value| with(at, value)),
            (_, None) => with(usize::MAX, &Self::Unknown),
        }
    }

    fn is_passed_whole(&self) -> bool {
        matches!(self, Self::Stdin | Self::Input(_) | Self::Output(_))
    }

    /// As [`Value::shown`], with a mark on text that would need escaping in JSON.
    fn pasted(&self) -> String {
        match self {
            _ if self.is_free_text() => Self::unescaped_text().shown(),
            _ => self.shown(),
        }
    }

    /// Whether it is the event, or a part of it that can hold quotes and many lines.
    pub(crate) fn is_free_text(&self) -> bool {
        match self {
            Self::Stdin => true,
            Self::Input(path) => path.last().is_some_and(|name| crate::is_free_text(name)),
            _ => false,
        }
    }

    /// Text that is not known, and may hold anything.
    pub(crate) fn unescaped_text() -> Self {
        Self::Text(String::from_iter([HOLE, UNESCAPED]).into())
    }

    /// Whether it may be the event's text.
    pub(crate) fn may_be_stdin(&self) -> bool {
        self.alternatives().iter().any(|value| matches!(value, Self::Stdin))
    }

    pub(crate) fn alternatives(&self) -> &[Self] {
        if let Self::Either(values) = self { values } else { std::slice::from_ref(self) }
    }

    pub(crate) fn map(&self, mut change: impl FnMut(&Self) -> Self) -> Self {
        match self {
            Self::Either(values) => Self::any_of(values.iter().map(change)),
            _ => change(self),
        }
    }

    pub(crate) fn any_of(values: impl IntoIterator<Item = Self>) -> Self {
        let mut all: Vec<Self> = Vec::new();
        for value in values {
            for one in value.alternatives() {
                if all.len() < STATUSES && !all.iter().any(|other| other.is_same(one)) {
                    all.push(one.clone());
                }
            }
        }
        // `read() or "{}"` is the event, for every purpose here.
        if all.iter().any(|value| matches!(value, Self::Stdin | Self::Input(_))) {
            all.retain(|value| !value.is_placeholder());
        }
        match all.len() {
            1 => all.swap_remove(0),
            2..=ALTERNATIVES => Self::Either(all.into()),
            // A large script has many ways out, and each is worth keeping.
            _ if all.iter().any(|value| matches!(value, Self::Status(_))) => {
                all.retain(|value| matches!(value, Self::Status(_)));
                all.push(Self::Unknown);
                Self::Either(all.into())
            }
            _ => Self::Unknown,
        }
    }

    fn is_placeholder(&self) -> bool {
        matches!(self, Self::Null)
            || matches!(self, Self::Object(fields) if fields.is_empty())
            || matches!(self, Self::List(items) if items.is_empty())
            || matches!(self.known(), Some("" | "{}"))
    }

    pub(crate) fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Unknown, Self::Unknown)
            | (Self::Null, Self::Null)
            | (Self::Stdin, Self::Stdin) => true,
            (Self::Module(a), Self::Module(b)) => a == b,
            (Self::Output(a), Self::Output(b)) => a == b,
            (Self::Child(a), Self::Child(b)) => Rc::ptr_eq(a, b),
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Number(a), Self::Number(b)) => a == b,
            (Self::Text(a), Self::Text(b)) | (Self::Name(a), Self::Name(b)) => a == b,
            (Self::Input(a), Self::Input(b)) => a == b,
            (Self::List(a), Self::List(b)) | (Self::Either(a), Self::Either(b)) => Rc::ptr_eq(a, b),
            (Self::Object(a), Self::Object(b)) => Rc::ptr_eq(a, b),
            (Self::Function(a), Self::Function(b)) | (Self::Class(a), Self::Class(b)) => {
                Arc::ptr_eq(a, b)
            }
            (Self::Status(a), Self::Status(b)) => Rc::ptr_eq(a, b),
            _ => false,
        }
    }

    /// Whether Python and JavaScript take it for true. An empty collection may since have been filled.
    pub(crate) fn truth(&self) -> Option<bool> {
        match self {
            Self::Null => Some(false),
            Self::Bool(flag) => Some(*flag),
            Self::Number(number) => Some(*number != 0),
            Self::Text(text) if text.is_empty() => Some(false),
            Self::Text(text) => text.contains(|c| c != HOLE && c != UNESCAPED).then_some(true),
            Self::Object(fields) => {
                fields.iter().any(|(key, _)| !key.contains(HOLE)).then_some(true)
            }
            Self::Function(_) | Self::Class(_) | Self::Module(_) | Self::Child(_) => Some(true),
            _ => None,
        }
    }

    /// Whether a list of known texts has this known text among them.
    pub(crate) fn holds(&self, item: &Self) -> Option<bool> {
        let (Self::List(items), Some(text)) = (self, item.known()) else { return None };
        let texts: Option<Vec<_>> = items.iter().map(Self::known).collect();
        texts.filter(|texts| !texts.is_empty()).map(|texts| texts.contains(&text))
    }

    /// With this value at the end of a chain of keys.
    pub(crate) fn with(&self, keys: &[String], new: &Self) -> Self {
        let Some((key, rest)) = keys.split_first() else { return new.clone() };
        self.map(|value| {
            let Self::Object(fields) = value else { return value.clone() };
            let mut fields = fields.to_vec();
            match fields.iter_mut().find(|(name, _)| name == key) {
                Some((_, old)) => *old = old.with(rest, new),
                None => fields.push((key.clone(), Self::Unknown.with(rest, new))),
            }
            Self::object(fields)
        })
    }
}
