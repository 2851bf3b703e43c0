//! Narrowing the inventory.

use tenter_base::nearest;
use tenter_engine::EventKind;

use super::Entry;

/// Words that must all occur, in any case.
#[derive(Clone, Debug, Default)]
pub(crate) struct Search {
    text: String,
    words: Vec<String>,
}

impl Search {
    pub(crate) fn new(text: String) -> Self {
        Self { words: text.split_whitespace().map(str::to_lowercase).collect(), text }
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    pub(crate) fn finds_hook(&self, entry: &Entry) -> bool {
        self.finds_lower(&entry.haystack)
    }

    pub(crate) fn finds(&self, text: &str) -> bool {
        self.finds_lower(&text.to_lowercase())
    }

    fn finds_lower(&self, text: &str) -> bool {
        self.words.iter().all(|word| text.contains(word))
    }

    /// What to say when it finds nothing, which a misspelt event's name must not pass for.
    pub(crate) fn in_vain(&self) -> String {
        let near = nearest(&self.text, EventKind::ALL.iter().map(|event| event.name()));
        let hint = near.filter(|name| !self.finds(name));
        let hint = hint.map(|name| format!(" Did you mean the event {name}?"));
        format!("No hook matches `{}`.{}", self.text.trim(), hint.unwrap_or_default())
    }
}

#[derive(Debug, Default)]
pub(crate) struct Query {
    pub(crate) event: Option<EventKind>,
    pub(crate) search: Search,
}

impl Query {
    /// The first word is an event if it is one's name.
    pub(crate) fn parse(words: &[String]) -> Self {
        let named = |word: &String| {
            EventKind::ALL.iter().copied().find(|event| event.name().eq_ignore_ascii_case(word))
        };
        let event = words.first().and_then(named);
        Self { event, search: Search::new(words[usize::from(event.is_some())..].join(" ")) }
    }

    pub(super) fn admits(&self, entry: &Entry) -> bool {
        self.event.is_none_or(|event| event == entry.hook.event) && self.search.finds_hook(entry)
    }

    pub(super) fn names(&self, event: EventKind) -> bool {
        self.event.map_or_else(|| self.search.finds(event.name()), |asked| asked == event)
    }
}
