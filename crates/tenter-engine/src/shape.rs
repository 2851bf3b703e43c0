//! The expected shape of events and answers, as data.
//!
//! Serde's derives accept `null` for an absent field and do not name the field that failed. Claude
//! Code rejects the first and users need the second, so each record also describes itself.

use std::fmt;

use serde_json::Value;

use crate::Object;

/// What a JSON value must be.
#[derive(Debug)]
#[non_exhaustive]
pub enum Shape {
    /// Anything, `null` included.
    Any,
    /// `true` or `false`.
    Bool,
    /// A number.
    Number,
    /// A string.
    Text,
    /// One of these strings.
    OneOf(&'static [&'static str]),
    /// A list of these.
    List(&'static Shape),
    /// An object with these fields; others are ignored.
    Record(&'static [Field]),
    /// An object whose `tag` field chooses its other fields.
    Tagged {
        /// The field that chooses.
        tag: &'static str,
        /// The fields for each of its values.
        variants: &'static [(&'static str, &'static [Field])],
    },
}

/// One field of an event or an answer.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Field {
    /// Its name in JSON.
    pub name: &'static str,
    /// What its value must be.
    pub shape: &'static Shape,
    /// Whether it must be present.
    pub required: bool,
}

/// Whether `null` may stand for an absent field.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Null {
    IsAbsent,
    IsWrong,
}

/// The first place where a value departs from its shape.
#[derive(Clone, Debug, PartialEq)]
pub struct Mismatch {
    /// The field, such as `hookSpecificOutput.permissionDecision`.
    pub path: String,
    /// What is wrong with it, such as `is null`.
    pub problem: String,
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` {}", self.path, self.problem)
    }
}

impl Mismatch {
    pub(crate) fn new(path: &str, problem: impl Into<String>) -> Self {
        Self { path: path.to_owned(), problem: problem.into() }
    }

    pub(crate) fn within(mut self, parent: &str) -> Self {
        let joined = self.path.is_empty() || self.path.starts_with('[');
        self.path = format!("{parent}{}{}", if joined { "" } else { "." }, self.path);
        self
    }
}

impl Field {
    pub(crate) const fn of<T: Shaped>(name: &'static str) -> Self {
        Self { name, shape: T::SHAPE, required: T::REQUIRED }
    }

    pub(crate) fn check(&self, object: &Object, null: Null) -> Result<(), Mismatch> {
        match object.get(self.name) {
            None if self.required => Err(Mismatch::new(self.name, "is missing")),
            None => Ok(()),
            Some(Value::Null) if null == Null::IsAbsent && !self.required => Ok(()),
            Some(value) => self.shape.check(value, null).map_err(|m| m.within(self.name)),
        }
    }
}

pub(crate) fn check_fields(fields: &[Field], object: &Object, null: Null) -> Result<(), Mismatch> {
    fields.iter().try_for_each(|field| field.check(object, null))
}

impl Shape {
    fn check(&self, value: &Value, null: Null) -> Result<(), Mismatch> {
        match (self, value) {
            (Self::Any, _)
            | (Self::Bool, Value::Bool(_))
            | (Self::Number, Value::Number(_))
            | (Self::Text, Value::String(_)) => Ok(()),
            (Self::OneOf(words), Value::String(word)) if words.contains(&word.as_str()) => Ok(()),
            (Self::List(shape), Value::Array(items)) => {
                items.iter().enumerate().try_for_each(|(index, item)| {
                    let checked = shape.check(item, null);
                    checked.map_err(|m| m.within(&format!("[{index}]")))
                })
            }
            (Self::Record(fields), Value::Object(object)) => check_fields(fields, object, null),
            (Self::Tagged { tag, variants }, Value::Object(object)) => {
                let Some(chosen) = object.get(*tag) else {
                    return Err(Mismatch::new(tag, "is missing"));
                };
                match variants.iter().find(|(name, _)| chosen == name) {
                    Some((_, fields)) => check_fields(fields, object, null),
                    None => {
                        let names: Vec<_> = variants.iter().map(|(name, _)| *name).collect();
                        Err(wrong(chosen, &one_of(&names)).within(tag))
                    }
                }
            }
            (Self::Bool, _) => Err(wrong(value, "true or false")),
            (Self::Number, _) => Err(wrong(value, "a number")),
            (Self::Text, _) => Err(wrong(value, "a string")),
            (Self::OneOf(words), _) => Err(wrong(value, &one_of(words))),
            (Self::List(_), _) => Err(wrong(value, "a list")),
            (Self::Record(_) | Self::Tagged { .. }, _) => Err(wrong(value, "an object")),
        }
    }
}

pub(crate) fn one_of(words: &[&str]) -> String {
    format!("one of \"{}\"", words.join("\", \""))
}

fn wrong(value: &Value, expected: &str) -> Mismatch {
    let problem = match value {
        Value::Null => "is null".to_owned(),
        other => format!("is {}, not {expected}", describe(other)),
    };
    Mismatch::new("", problem)
}

/// A value in a few words, for a message.
pub(crate) fn describe(value: &Value) -> String {
    match value {
        Value::Array(_) => "a list".to_owned(),
        Value::Object(_) => "an object".to_owned(),
        Value::String(text) if text.len() > 40 => "a long string".to_owned(),
        scalar => scalar.to_string(),
    }
}

/// A Rust type that knows its JSON shape.
pub(crate) trait Shaped {
    const SHAPE: &'static Shape;
    const REQUIRED: bool = true;

    fn is_absent(&self) -> bool {
        false
    }
}

macro_rules! shaped {
    ($($type:ty => $shape:expr),* $(,)?) => {
        $(impl $crate::shape::Shaped for $type {
            const SHAPE: &'static $crate::shape::Shape = &$shape;
        })*
    };
}
pub(crate) use shaped;

shaped! {
    bool => Shape::Bool,
    serde_json::Number => Shape::Number,
    String => Shape::Text,
    Value => Shape::Any,
    Object => Shape::Record(&[]),
}

impl<T: Shaped> Shaped for Vec<T> {
    const SHAPE: &'static Shape = &Shape::List(T::SHAPE);
}

impl<T: Shaped> Shaped for Option<T> {
    const SHAPE: &'static Shape = T::SHAPE;
    const REQUIRED: bool = false;

    fn is_absent(&self) -> bool {
        self.is_none()
    }
}

/// Declares a struct together with its [`Field`]s. `name as "wire": Type` renames a field.
macro_rules! record {
    (
        $(#[$meta:meta])*
        $name:ident { $($(#[$doc:meta])* $field:ident $(as $wire:literal)?: $type:ty),* $(,)? }
    ) => {
        $(#[$meta])*
        #[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        pub struct $name {
            $(
                $(#[$doc])*
                #[serde(skip_serializing_if = "crate::shape::Shaped::is_absent" $(, rename = $wire)?)]
                pub $field: $type,
            )*
        }

        impl $name {
            /// The fields as they are in JSON.
            pub const FIELDS: &'static [$crate::shape::Field] = &[$(
                $crate::shape::Field::of::<$type>([$($wire,)? stringify!($field)][0])
            ),*];
        }

        $crate::shape::shaped!($name => $crate::shape::Shape::Record($name::FIELDS));
    };
}
pub(crate) use record;
