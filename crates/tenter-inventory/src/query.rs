//! Selects hooks from the inventory, by event and by a search for words.

use tenter_base::nearest;
use tenter_engine::EventKind;

use super::Entry;

/// Words that must all occur, in any case.
#[derive(Clone, Debug, Default)]
pub struct Search {
    text: String,
    words: Vec<String>,
}

impl Search {
    /// A search for the words of `text`.
    pub fn new(text: String) -> Self {
        Self { words: text.split_whitespace().map(str::to_lowercase).collect(), text }
    }

    /// The text as it was typed.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether there are no words, so that everything is found.
    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    /// Whether every word occurs in the hook's configuration, state or findings.
    pub fn finds_hook(&self, entry: &Entry) -> bool {
        self.finds_lower(&entry.haystack)
    }

    /// Whether every word occurs in `text`.
    pub fn finds(&self, text: &str) -> bool {
        self.finds_lower(&text.to_lowercase())
    }

    fn finds_lower(&self, text: &str) -> bool {
        self.words.iter().all(|word| text.contains(word))
    }

    /// The message for a search that finds nothing. It suggests an event if one is spelled
    /// similarly.
    pub fn no_match_message(&self) -> String {
        let near = nearest(&self.text, EventKind::ALL.iter().map(|event| event.name()));
        let hint = near.filter(|name| !self.finds(name));
        let hint = hint.map(|name| format!(" Did you mean the event {name}?"));
        format!("No hook matches `{}`.{}", self.text.trim(), hint.unwrap_or_default())
    }
}

/// Which hooks to show.
#[derive(Debug, Default)]
pub struct Query {
    /// Only the hooks of this event.
    pub event: Option<EventKind>,
    /// Only the hooks that this search finds.
    pub search: Search,
}

impl Query {
    /// Reads a command's arguments. The first selects an event if it names one, and the rest are
    /// searched for.
    pub fn parse(words: &[String]) -> Self {
        let named = |word: &String| {
            EventKind::ALL.iter().copied().find(|event| event.name().eq_ignore_ascii_case(word))
        };
        let event = words.first().and_then(named);
        Self { event, search: Search::new(words[usize::from(event.is_some())..].join(" ")) }
    }

    pub(super) fn matches(&self, entry: &Entry) -> bool {
        self.event.is_none_or(|event| event == entry.hook.event) && self.search.finds_hook(entry)
    }

    pub(super) fn asks_about(&self, event: EventKind) -> bool {
        self.event.map_or_else(|| self.search.finds(event.name()), |asked| asked == event)
    }
}
