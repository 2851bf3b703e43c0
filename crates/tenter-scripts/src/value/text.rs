//! Values as text: inside a string, encoded as JSON, and pasted together.

use std::borrow::Cow;

use serde_json::Value as Json;

use super::{HOLE, HOLE_TEXT, UNESCAPED, UNESCAPED_HOLE, Value};

impl Value {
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
    pub(crate) fn known_text(&self) -> Option<&str> {
        match self {
            Self::Text(text) if text.is_ascii() || !text.contains(HOLE) => Some(text),
            _ => None,
        }
    }

    /// How it reads inside a string, with a [`HOLE`] for whatever is not known.
    pub(crate) fn to_text(&self) -> Cow<'_, str> {
        match self {
            Self::Text(text) => Cow::Borrowed(text),
            Self::Number(number) => Cow::Owned(number.to_string()),
            _ => Cow::Borrowed(HOLE_TEXT),
        }
    }

    /// The text that a JSON encoder makes of it. Only objects and the event are followed.
    pub(crate) fn to_json_text(&self) -> Self {
        self.map(|value| match value {
            Self::Object(_) => Self::text(&value.encode()),
            _ if value.is_whole_event() => Self::EventText,
            _ => Self::Unknown,
        })
    }

    /// As JSON, with a bare [`HOLE`] for each unknown value.
    fn encode(&self) -> String {
        match self {
            Self::Null => "null".to_owned(),
            Self::Bool(flag) => flag.to_string(),
            Self::Text(text) => Json::from(text.replace(UNESCAPED, "")).to_string(),
            Self::List(items) => {
                let items: Vec<_> = items.iter().map(Self::encode).collect();
                format!("[{}]", items.join(","))
            }
            Self::Object(fields) => {
                let encode_field = |(key, value): &(String, Self)| {
                    format!("{}:{}", Json::from(key.as_str()), value.encode())
                };
                let fields: Vec<_> = fields.iter().map(encode_field).collect();
                format!("{{{}}}", fields.join(","))
            }
            other => other.to_text().into_owned(),
        }
    }

    /// The pieces one after another. Only the first piece with alternatives keeps them.
    pub(crate) fn concatenate(pieces: &[Self]) -> Self {
        if let [only @ (Self::Text(_) | Self::Status(_) | Self::Either(_))] = pieces {
            return only.clone();
        }
        // White space around the event, a field of it or a child's output changes nothing.
        let is_blank = |piece: &Self| piece.known_text().is_some_and(|text| text.trim().is_empty());
        let mut not_blank = pieces.iter().filter(|piece| !is_blank(piece));
        if let (Some(only), None) = (not_blank.next(), not_blank.next())
            && only.alternatives().iter().any(Self::is_stream_or_field)
        {
            return only.clone();
        }
        let Some(at) = pieces.iter().position(|piece| matches!(piece, Self::Either(_))) else {
            return Self::paste_together(pieces);
        };
        let (before, after) = (&pieces[..at], &pieces[at + 1..]);
        pieces[at].map(|choice| Self::paste_together(before.iter().chain([choice]).chain(after)))
    }

    /// The pieces with a separator between each two.
    pub(crate) fn join(pieces: impl IntoIterator<Item = Self>, separator: &str) -> Self {
        let separator = Self::text(separator);
        let separated = pieces.into_iter().flat_map(|piece| [separator.clone(), piece]);
        Self::concatenate(&separated.skip(1).collect::<Vec<_>>())
    }

    fn paste_together<'a>(pieces: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut text = String::new();
        for piece in pieces {
            if piece.is_free_text() {
                text.push_str(UNESCAPED_HOLE);
            } else {
                text.push_str(&piece.to_text());
            }
        }
        Self::text(&text)
    }

    fn is_stream_or_field(&self) -> bool {
        self.is_from_event() || matches!(self, Self::ChildOutput(_))
    }
}
