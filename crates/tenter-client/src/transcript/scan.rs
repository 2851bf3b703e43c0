//! Picking a few fields out of a line of JSON, and passing over the rest without decoding it.
//!
//! Most of a transcript is of no use here, and a full parser spends most of its time on that. This
//! checks only that strings end and brackets close, which is enough to tell a torn line.

use wide::u8x16;

/// What can be read from a JSON value. A value of another type gives the default.
pub(super) trait Shape<'a>: Default {
    /// Reads the value at the cursor. `None` if it is cut short.
    fn scan(cursor: &mut Cursor<'a>) -> Option<Self>;

    /// Reads a text that holds one value and nothing else.
    fn of(json: &'a str) -> Option<Self> {
        let mut cursor = Cursor { json, at: 0 };
        let value = Self::scan(&mut cursor)?;
        cursor.peek().is_none().then_some(value)
    }
}

/// Declares a struct, with the key from which each field is read.
macro_rules! shape {
    (
        $(#[$doc:meta])*
        struct $name:ident { $($(#[$about:meta])* $key:literal => $vis:vis $field:ident: $kind:ty,)* }
    ) => {
        $(#[$doc])*
        #[derive(Default)]
        pub(super) struct $name<'a> { $($(#[$about])* $vis $field: $kind,)* }

        impl<'a> Shape<'a> for $name<'a> {
            fn scan(cursor: &mut Cursor<'a>) -> Option<Self> {
                let mut fields = Self::default();
                cursor.members(|key, cursor| {
                    match key {
                        $($key => fields.$field = Shape::scan(cursor)?,)*
                        _ => cursor.skip_value()?,
                    }
                    Some(())
                })?;
                Some(fields)
            }
        }
    };
}
pub(super) use shape;

impl<'a, T: Shape<'a>> Shape<'a> for Vec<T> {
    fn scan(cursor: &mut Cursor<'a>) -> Option<Self> {
        let mut items = Vec::new();
        cursor.parts(*b"[]", |cursor| T::scan(cursor).map(|item| items.push(item)))?;
        Some(items)
    }
}

/// A place in a text of JSON.
pub(super) struct Cursor<'a> {
    json: &'a str,
    at: usize,
}

impl<'a> Cursor<'a> {
    /// The next byte that is not white space.
    pub(super) fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.json.as_bytes().get(self.at)? {
                b' ' | b'\t' | b'\r' | b'\n' => self.at += 1,
                byte => return Some(byte),
            }
        }
    }

    /// Moves past the next byte if it is this one, and returns whether it was.
    fn eat(&mut self, byte: u8) -> bool {
        let is_next = self.peek() == Some(byte);
        self.at += usize::from(is_next);
        is_next
    }

    /// The next value, as it is written.
    pub(super) fn value(&mut self) -> Option<&'a str> {
        self.peek()?;
        let start = self.at;
        self.skip_value()?;
        self.json.get(start..self.at)
    }

    /// Calls `read` at each value of an object, with its key as it is written.
    pub(super) fn members(
        &mut self,
        mut read: impl FnMut(&'a str, &mut Self) -> Option<()>,
    ) -> Option<()> {
        self.parts(*b"{}", |cursor| {
            cursor.eat(b'"').then_some(())?;
            let start = cursor.at;
            cursor.finish_string()?;
            let key = cursor.json.get(start..cursor.at - 1)?;
            cursor.eat(b':').then_some(())?;
            read(key, cursor)
        })
    }

    /// Calls `read` at each part between these brackets. Any other value is passed over.
    fn parts(
        &mut self,
        [open, close]: [u8; 2],
        mut read: impl FnMut(&mut Self) -> Option<()>,
    ) -> Option<()> {
        if !self.eat(open) {
            return self.skip_value();
        }
        if self.eat(close) {
            return Some(());
        }
        loop {
            read(self)?;
            if !self.eat(b',') {
                return self.eat(close).then_some(());
            }
        }
    }

    pub(super) fn skip_value(&mut self) -> Option<()> {
        let bytes = self.json.as_bytes();
        if !matches!(self.peek()?, b'"' | b'{' | b'[') {
            let is_in_word = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+-.".contains(byte);
            let length = bytes[self.at..].iter().take_while(is_in_word).count();
            self.at += length;
            return (length > 0).then_some(());
        }
        let mut depth = 0;
        loop {
            let byte = *bytes.get(self.at)?;
            self.at += 1;
            match byte {
                b'"' => self.finish_string()?,
                b'{' | b'[' => depth += 1,
                b'}' | b']' => depth -= 1,
                _ => {}
            }
            if depth == 0 {
                return Some(());
            }
        }
    }

    /// Moves from inside a string to just past its end.
    #[inline]
    fn finish_string(&mut self) -> Option<()> {
        let bytes = self.json.as_bytes();
        loop {
            let quote = next_quote(bytes, self.at)?;
            self.at = quote + 1;
            let backslashes =
                bytes[..quote].iter().rev().take_while(|byte| **byte == b'\\').count();
            if backslashes % 2 == 0 {
                return Some(());
            }
        }
    }
}

/// Finds the next quote, sixteen bytes at a time. Most strings are too short for a call of `memchr`
/// to pay.
#[inline]
fn next_quote(bytes: &[u8], mut at: usize) -> Option<usize> {
    while let Some(block) = bytes.get(at..)?.first_chunk::<16>() {
        match u8x16::from_array(*block).simd_eq(u8x16::splat(b'"')).to_bitmask() {
            0 => at += block.len(),
            quotes => return Some(at + quotes.trailing_zeros() as usize),
        }
    }
    Some(at + bytes[at..].iter().position(|byte| *byte == b'"')?)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::{Value, json};

    use super::*;
    use crate::transcript::record::Raw;

    shape! {
        struct Sample {
            "one" => one: Raw<'a>,
            "many" => many: Vec<Raw<'a>>,
        }
    }

    fn any_json() -> impl Strategy<Value = Value> {
        let text = r#"[a"\\{}\[\],:é\n ]{0,40}"#;
        let leaf = prop_oneof![
            text.prop_map(Value::from),
            any::<f64>().prop_map(Value::from),
            any::<Option<bool>>().prop_map(Value::from),
        ];
        leaf.prop_recursive(3, 12, 4, move |inner| {
            let members = prop::collection::vec((text, inner.clone()), 0..4);
            let items = prop::collection::vec(inner, 0..4);
            prop_oneof![members.prop_map(Value::from_iter), items.prop_map(Value::from)]
        })
    }

    proptest! {
        #![proptest_config(tenter_testing::seeded())]

        #[test]
        fn it_reads_what_a_full_parser_does_and_no_text_that_is_cut_short(
            [other, one, many] in prop::array::uniform3(any_json()),
            is_spaced: bool,
            cut: prop::sample::Index,
        ) {
            let object = json!({"other": other, "one": one, "many": many});
            let text = if is_spaced { format!("{object:#}") } else { object.to_string() };
            let sample = Sample::of(&text).unwrap();
            let parsed = |raw: &Raw| serde_json::from_str::<Value>(raw.json()).unwrap_or_default();
            prop_assert_eq!(parsed(&sample.one), one);
            let items: Vec<_> = sample.many.iter().map(parsed).collect();
            prop_assert_eq!(items, many.as_array().cloned().unwrap_or_default());
            let start = &text[..text.floor_char_boundary(cut.index(text.len()))];
            prop_assert!(Sample::of(start).is_none());
        }
    }
}
