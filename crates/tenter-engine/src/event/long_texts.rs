//! Long texts in an event, such as the content of a Write. The engine seldom needs them, so they
//! are checked but not decoded, and hooks are sent the very bytes that came in.

use std::ops::Range;
use std::sync::Arc;

use serde_json::Value;

use super::json_string;
use crate::js;

/// The fields in which tools carry whole files and outputs.
pub(crate) const LONG_FIELDS: [&str; 8] = [
    "base64",
    "content",
    "new_source",
    "new_string",
    "old_string",
    "originalFile",
    "stderr",
    "stdout",
];
const LONG_BYTES: usize = 32 * 1024;

/// JSON in which each long text is replaced by a short mark.
pub struct Outline {
    /// The JSON, with the marks.
    pub value: Value,
    /// What the marks stand for.
    pub texts: LongTexts,
}

/// The texts that an [`Outline`] leaves out.
#[derive(Clone, Default)]
pub struct LongTexts(Option<Arc<Source>>);

struct Source {
    json: Vec<u8>,
    /// Where each text stands in `json`, with its quotes.
    spans: Vec<Range<usize>>,
    /// A mark is this and an index into `spans`. It is random, so that no input can hold one.
    prefix: String,
}

impl Outline {
    /// Reads JSON as [`tenter_base::parse_json`] does.
    pub fn parse(json: Vec<u8>) -> Result<Self, (serde_json::Error, Vec<u8>)> {
        let spans = long_spans(&json);
        if !spans.is_empty() {
            let prefix = uuid::Uuid::new_v4().to_string();
            let (mut marked, mut copied) = (Vec::new(), 0);
            for (index, span) in spans.iter().enumerate() {
                marked.extend_from_slice(&json[copied..span.start]);
                marked.extend_from_slice(format!("\"{prefix}{index}\"").as_bytes());
                copied = span.end;
            }
            marked.extend_from_slice(&json[copied..]);
            // An error is taken from the whole text below, so that it names the right place.
            if let Ok(value) = js::parse_json(&marked) {
                let texts = LongTexts(Some(Arc::new(Source { json, spans, prefix })));
                return Ok(Self { value, texts });
            }
        }
        match js::parse_json(&json) {
            Ok(value) => Ok(Self { value, texts: LongTexts::default() }),
            Err(error) => Err((error, json)),
        }
    }
}

/// The long values of [`LONG_FIELDS`] that are written just as Claude Code would write them.
fn long_spans(json: &[u8]) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    let mut previous = 0..0;
    while json.len() - previous.end > LONG_BYTES
        && let Some(gap) = memchr::memchr(b'"', &json[previous.end..])
        && let Some(found) = json_string::scan(json, previous.end + gap)
    {
        let span = previous.end + gap..found.end;
        let follows_name = |name: &&str| {
            json[previous.clone()] == *format!("\"{name}\"").as_bytes()
                && json[previous.end..span.start].trim_ascii() == b":"
        };
        if span.len() > LONG_BYTES
            && found.is_canonical
            && LONG_FIELDS.iter().any(follows_name)
            && simdutf8::basic::from_utf8(&json[span.clone()]).is_ok()
        {
            spans.push(span.clone());
        }
        previous = span;
    }
    spans
}

impl LongTexts {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// The JSON that the texts stand in.
    pub(super) fn json(&self) -> &[u8] {
        self.0.as_ref().map_or(&[], |source| &source.json)
    }

    /// Where the text that `mark` stands for is in that JSON.
    fn span(&self, mark: &str) -> Option<Range<usize>> {
        let source = self.0.as_ref()?;
        let index: usize = mark.strip_prefix(&source.prefix)?.parse().ok()?;
        source.spans.get(index).cloned()
    }

    /// Where each mark stands in `written`, with its quotes, and the span of its text.
    pub(super) fn marks_in(&self, written: &str) -> Vec<(Range<usize>, Range<usize>)> {
        let Some(source) = &self.0 else { return Vec::new() };
        let starts = memchr::memmem::find_iter(written.as_bytes(), &source.prefix);
        let locate = |start: usize| {
            let mark = written[start..].split('"').next()?;
            Some((start - 1..start + mark.len() + 1, self.span(mark)?))
        };
        starts.filter_map(locate).collect()
    }

    /// Puts the texts in place of their marks.
    pub fn restore(&self, value: &mut Value) {
        match value {
            _ if self.is_empty() => {}
            Value::String(text) => {
                if let Some(span) = self.span(text) {
                    let json = &self.json()[span];
                    *text = serde_json::from_slice(json).expect("a long text has been checked");
                }
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.restore(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.restore(field)),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::Event;
    use crate::testing::seeded;

    fn write_of(content: &[u8]) -> Vec<u8> {
        let head = r#"{"hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": {"content" : ""#;
        [head.as_bytes(), &[b'x'; LONG_BYTES], content, br#"", "file_path": "/a"}}"#].concat()
    }

    #[test]
    fn a_long_text_is_left_as_it_came() {
        let outline = Outline::parse(write_of(r#"é\n\"\\"#.as_bytes())).unwrap();
        assert!(outline.value.to_string().len() < 200 && !outline.texts.is_empty());
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn it_reads_and_writes_as_if_all_were_decoded(
            content in prop::string::bytes_regex(
                r#"(a{1,20}|é|\\n|\\"|\\\\|\\b){0,12}(\\/|\\u00e9|\\ud83d|\\x|"|\\|\n|(?-u:\xff))?[a-z]{0,20}"#,
            ).unwrap(),
        ) {
            let json = write_of(&content);
            match (Event::parse(&json), Event::from_bytes(json)) {
                (Ok(decoded), Ok(outlined)) => {
                    let cwd = |event: Event| event.with("cwd", "/b").unwrap();
                    let (decoded, outlined) = (cwd(decoded), cwd(outlined));
                    prop_assert_eq!(outlined.line().text().into_owned(), decoded.to_line() + "\n");
                    prop_assert_eq!(outlined, decoded);
                }
                (decoded, outlined) => prop_assert_eq!(
                    decoded.unwrap_err().to_string(),
                    outlined.unwrap_err().to_string()
                ),
            }
        }
    }
}
