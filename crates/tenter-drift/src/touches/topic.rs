//! Working out what a changed sentence is about, from its words, its headings and the text before
//! it.

use std::collections::HashMap;

use tenter_engine::EventKind;
use tenter_engine::tools::HandlerKind;

use super::names::{
    Names, before_aside, handler_type, is, is_any, is_event_or_conjunction, speaks_of_hooks,
};
use crate::blocks::{Kind, Outline};
use crate::sentences::{Sentence, sentences};

/// A sentence that opens with one of these goes on about the one before.
const PRONOUNS: &[&str] = &["it", "they", "this", "these", "that", "those", "their", "both"];

#[derive(Clone, Debug, Default)]
pub(super) struct Topic {
    pub(super) names: Names,
    /// What its table row describes.
    pub(super) row: Option<Row>,
    /// Whether it speaks of a default, which concerns those who have not set the field.
    pub(super) is_default: bool,
    /// Whether it may concern every hook: it names no kind, or only as an example, an exception, or
    /// by following a sentence that does.
    pub(super) is_general: bool,
}

#[derive(Clone, Debug)]
pub(super) enum Row {
    HandlerField(String),
    /// It is in a table of what a matcher can be.
    MatcherValue(String),
    Other(String),
}

/// What the headings above a block say.
#[derive(Clone, Default)]
struct Section {
    names: Names,
    is_about_hooks: bool,
}

pub(super) struct Topics<'a> {
    outline: &'a Outline<'a>,
    page: Section,
    sections: HashMap<usize, Section>,
    /// What each block that leads others ends up being about.
    leads: HashMap<usize, Option<Names>>,
}

impl<'a> Topics<'a> {
    pub(super) fn new(page: &str, outline: &'a Outline<'a>) -> Self {
        let mut parts = page.split(|c: char| !c.is_alphanumeric());
        let is_about_hooks = parts.any(|part| part.eq_ignore_ascii_case("hooks"));
        let page = Section { names: Names::default(), is_about_hooks };
        Self { outline, page, sections: HashMap::new(), leads: HashMap::new() }
    }

    /// For each of a block's sentences, its topic, unless it is not about hooks at all.
    pub(super) fn of(&mut self, at: usize, sentences: &[Sentence]) -> Vec<Option<Topic>> {
        let block = &self.outline.blocks[at];
        let section = self.section(self.outline.section_of(at));
        let mut before = block.lead.and_then(|lead| self.lead(lead));
        let is_code = block.kind == Kind::Code;
        // An item, a row or an example is one thought, and goes on from its lead.
        let is_one_thought = block.kind != Kind::Paragraph;
        let header = block.header.and_then(|at| self.outline.text(&self.outline.blocks[at]).next());
        let first_cell = header.zip(sentences.first());
        let (mut cell, row) = first_cell
            .map(|(header, cell)| row_subject(header, cell, &section))
            .unwrap_or_default();
        if matches!(block.kind, Kind::Row | Kind::Item) {
            // A label or a cell that holds only events says what the rest is about.
            let lists =
                sentences.iter().filter(|own| own.words.iter().all(is_event_or_conjunction));
            cell.events.extend(lists.flat_map(Sentence::texts).filter_map(EventKind::named));
        }

        let topic = |sentence: &Sentence| {
            let words = &sentence.words[..];
            let goes_on = before.is_some() && (is_one_thought || is_any(&words[0], PRONOUNS));
            let is_about_hooks = section.is_about_hooks
                || goes_on
                || speaks_of_hooks(words)
                || (is_code && words[0].text.contains("\"hooks\""));
            if !is_about_hooks {
                before = None;
                return None;
            }
            let mut names =
                if is_code { Names::in_code(&words[0].text) } else { Names::in_prose(words) };
            let main = before_aside(words);
            let has_own_kind = names.are_specific()
                && (main.len() == words.len() || Names::in_prose(main).are_specific());
            let is_general = !(has_own_kind
                || cell.are_specific()
                || section.names.are_specific()
                || (goes_on && before.as_ref().is_some_and(Names::are_specific))
                || matches!(row, Some(Row::HandlerField(_) | Row::MatcherValue(_))));
            names.add(&cell);
            // Under an event's heading, the sentence before must not narrow this one.
            if section.names.events.is_empty()
                && let Some(before) = &before
            {
                inherit(&mut names, before);
            }
            before = Some(names.clone());
            names.add(&section.names);
            // Neither an example nor a heading speaks of the fields that its section does.
            if is_code || matches!(block.kind, Kind::Heading(_)) {
                names.terms.clear();
            }
            // The sections on other types keep comparing them with command hooks.
            if !section.names.types.is_empty() {
                names.types.remove(HandlerKind::Command.name());
            }
            if is_code {
                names.types.clear();
            }
            names.types.extend(&section.names.types);
            let is_default = words.iter().any(|word| is(word, "default"));
            Some(Topic { names, row: row.clone(), is_default, is_general })
        };
        sentences.iter().map(topic).collect()
    }

    fn section(&mut self, heading: Option<usize>) -> Section {
        let Some(at) = heading else { return self.page.clone() };
        if let Some(known) = self.sections.get(&at) {
            return known.clone();
        }
        let block = &self.outline.blocks[at];
        let mut section = self.section(block.section);
        for title in sentences(self.outline, block) {
            section.is_about_hooks |= speaks_of_hooks(&title.words);
            let names = Names::in_prose(&title.words);
            if !names.events.is_empty() {
                section.names.events.clear();
            }
            if !names.types.is_empty() {
                section.names.types.clear();
            }
            section.names.add(&names);
        }
        self.sections.insert(at, section.clone());
        section
    }

    fn lead(&mut self, at: usize) -> Option<Names> {
        // The outermost lead is worked out first, so that a deep list causes no deep recursion.
        let leads = std::iter::successors(Some(at), |&at| self.outline.blocks[at].lead);
        let unknown = Vec::from_iter(leads.take_while(|at| !self.leads.contains_key(at)));
        for at in unknown.into_iter().rev() {
            let last = self.of(at, &sentences(self.outline, &self.outline.blocks[at])).pop();
            self.leads.insert(at, last.flatten().map(|topic| topic.names));
        }
        self.leads[&at].clone()
    }
}

/// A sentence without events keeps those of the one before, and one without any name keeps them all.
fn inherit(names: &mut Names, before: &Names) {
    if !names.events.is_empty() {
        return;
    }
    names.events.clone_from(&before.events);
    if names.tools.is_empty() && names.types.is_empty() {
        names.tools.clone_from(&before.tools);
        names.types.clone_from(&before.types);
        if names.terms.is_empty() {
            names.terms.clone_from(&before.terms);
        }
    }
}

/// The names in a row's first cell, and what the row describes if that cell is a single word.
fn row_subject(header: &str, cell: &Sentence, section: &Section) -> (Names, Option<Row>) {
    let mut names = Names::in_prose(&cell.words);
    let [word] = &cell.words[..] else { return (names, None) };
    let text = word.text.trim_matches('"').to_owned();
    let column = header.split('|').nth(1).unwrap_or_default();
    if column.trim().eq_ignore_ascii_case("matcher") && word.is_code && names.tools.is_empty() {
        return (names, Some(Row::MatcherValue(text)));
    }
    // Under an event, `command` and `timeout` are fields of that event's JSON.
    if !section.names.events.is_empty() {
        return (names, Some(Row::Other(text)));
    }
    let kind = if section.names.types.is_empty() { handler_type(&text) } else { None };
    names.types.extend(kind);
    let mut fields = HandlerKind::CONFIGURABLE.into_iter().flat_map(HandlerKind::fields);
    let is_field = kind.is_none() && fields.any(|field| field == text);
    (names, Some(if is_field { Row::HandlerField(text) } else { Row::Other(text) }))
}
