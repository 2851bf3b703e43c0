//! Finding which of the user's hooks a page's changes concern.
//!
//! For each changed sentence, `names` finds the events, tools and fields that it mentions. `topic`
//! adds what its headings and neighbours say, and `concern` compares the result with each hook.

mod concern;
mod fields;
mod names;
#[cfg(test)]
mod tests;
mod topic;

use std::collections::{BTreeSet, HashMap};

use serde::Serialize;
use tenter_engine::EventKind;
use tenter_engine::tools::{HandlerKind, Hook, Location};

use self::names::is_event_or_conjunction;
use self::topic::{Topic, Topics};
use crate::blocks::Outline;
use crate::edits::Side;
use crate::sentences::Sentence;

/// A hook that a page's changes concern.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Touch {
    /// Its event.
    pub event: EventKind,
    /// Its matcher; empty if it has none.
    pub matcher: String,
    /// Its handler's type.
    #[serde(rename = "type")]
    pub kind: HandlerKind,
    /// Its command, URL, tool or prompt.
    pub hook: String,
    /// Where it is defined.
    #[serde(flatten)]
    pub location: Location,
    /// One for each section with such a change.
    pub reasons: Vec<Reason>,
}

/// Why a section's changes concern a hook.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Reason {
    /// The heading; empty above the first.
    pub section: String,
    /// The first such change's line in the page.
    pub line: usize,
    /// Whether text was only removed, so that the line is the earlier version's.
    pub removed: bool,
    /// What the changes and the hook share, such as `event PreToolUse` or `matcher Bash`.
    pub by: BTreeSet<String>,
}

/// A changed sentence that is about hooks.
struct Change<'a> {
    sentence: &'a Sentence,
    topic: Topic,
    section: String,
    removed: bool,
}

/// The hooks that are touched, and the sections that changed for hooks in general.
pub(crate) fn find(
    page: &str,
    outlines: [&Outline; 2],
    [old, new]: &[Side; 2],
    hooks: &[&Hook],
) -> (Vec<Touch>, Vec<String>) {
    let mut changes = changes(page, outlines[1], new, false);
    changes.extend(self::changes(page, outlines[0], old, true));
    narrow_lists(&mut changes);

    let mut seen = BTreeSet::new();
    let general = (changes.iter().filter(|change| change.topic.is_general))
        .filter(|change| seen.insert(&change.section))
        .map(|change| change.section.clone());
    (hooks.iter().filter_map(|hook| touch(hook, &changes)).collect(), general.collect())
}

fn changes<'a>(page: &str, outline: &Outline, side: &'a Side, removed: bool) -> Vec<Change<'a>> {
    let (mut topics, mut changes) = (Topics::new(page, outline), Vec::new());
    for block in side.blocks.iter().filter(|block| block.differs.contains(&true)) {
        let section = outline.section_of(block.at).map(|at| outline.title(at)).unwrap_or_default();
        let sentences = block.sentences.iter().zip(topics.of(block.at, &block.sentences));
        for ((sentence, topic), &differs) in sentences.zip(&block.differs) {
            if let Some(topic) = topic
                && differs
                && sentence.text().contains(char::is_alphanumeric)
            {
                changes.push(Change { sentence, topic, section: section.clone(), removed });
            }
        }
    }
    changes
}

/// If a sentence changed only in its list of events, it concerns just the events that joined or
/// left.
fn narrow_lists(changes: &mut [Change]) {
    let events =
        |sentence: &Sentence| BTreeSet::from_iter(sentence.texts().filter_map(EventKind::named));
    let mut alike: HashMap<_, Vec<usize>> = HashMap::new();
    for (at, change) in changes.iter().enumerate() {
        let words = change.sentence.words.iter();
        let rest = words.filter(|word| !is_event_or_conjunction(word));
        let key = (change.section.clone(), Vec::from_iter(rest.map(|word| &word.text)));
        alike.entry(key).or_default().push(at);
    }
    for pair in alike.into_values() {
        if let [new, old] = pair[..]
            && changes[new].removed != changes[old].removed
        {
            let moved = &events(changes[new].sentence) ^ &events(changes[old].sentence);
            if !moved.is_empty() {
                changes[new].topic.names.events.clone_from(&moved);
                changes[old].topic.names.events = moved;
            }
        }
    }
}

fn touch(hook: &Hook, changes: &[Change]) -> Option<Touch> {
    let (mut reasons, mut places) = (Vec::new(), HashMap::new());
    for Change { sentence, topic, section, removed } in changes {
        for ground in concern::grounds(topic, hook) {
            let at = *places.entry(section).or_insert_with(|| {
                let (section, line) = (section.clone(), sentence.line + 1);
                reasons.push(Reason { section, line, removed: *removed, by: BTreeSet::new() });
                reasons.len() - 1
            });
            reasons[at].by.insert(ground);
        }
    }
    (!reasons.is_empty()).then(|| Touch {
        event: hook.event,
        matcher: hook.matcher.text().to_owned(),
        kind: hook.handler.kind(),
        hook: hook.handler.label().into_owned(),
        location: hook.location.clone(),
        reasons,
    })
}
