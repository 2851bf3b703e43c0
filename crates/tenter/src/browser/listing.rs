//! The inventory arranged for browsing: sections, and the items in each.

use tenter_engine::{EventKind, Finding};
use tenter_inventory::{Entry, Health, Inventory, Query, Search};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Topic {
    All,
    /// The findings that belong to no hook.
    Findings,
    Event(EventKind),
}

impl Topic {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::All => "All hooks",
            Self::Findings => "File findings",
            Self::Event(event) => event.name(),
        }
    }
}

/// An index into the inventory.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Slot {
    Hook(usize),
    Finding(usize),
}

#[derive(Clone, Copy)]
pub(super) enum Item<'a> {
    Hook(&'a Entry),
    Finding(&'a Finding),
}

impl Slot {
    pub(super) fn item(self, inventory: &Inventory) -> Item<'_> {
        match self {
            Self::Hook(index) => Item::Hook(&inventory.entries[index]),
            Self::Finding(index) => Item::Finding(&inventory.findings[index]),
        }
    }
}

impl Item<'_> {
    pub(super) fn health(self) -> Health {
        match self {
            Self::Hook(entry) => entry.health(),
            Self::Finding(finding) => finding.severity.into(),
        }
    }
}

pub(super) struct Section {
    pub(super) topic: Topic,
    pub(super) slots: Vec<Slot>,
    /// That of its worst item.
    pub(super) health: Health,
}

/// All hooks, findings, the events that have hooks, then those that have none. A search keeps the
/// sections in which it finds something.
pub(super) fn sections(inventory: &Inventory, search: &Search) -> Vec<Section> {
    let section = |topic, slots: Vec<Slot>| {
        let worst = slots.iter().map(|slot| slot.item(inventory).health()).max();
        Section { topic, slots, health: worst.unwrap_or(Health::On) }
    };
    let is_found = |&index: &usize| {
        let Finding { severity, rule, location, message, .. } = &inventory.findings[index];
        search.is_empty()
            || search.finds(&inventory.short(&format!("{severity} {rule} {location} {message}")))
    };
    let findings: Vec<_> =
        (0..inventory.findings.len()).filter(is_found).map(Slot::Finding).collect();
    let entries = &inventory.entries;
    let hooks: Vec<_> = (0..entries.len()).filter(|&at| search.finds_hook(&entries[at])).collect();
    let slots = |indices: &[usize]| indices.iter().copied().map(Slot::Hook).collect::<Vec<_>>();

    let mut sections = vec![section(Topic::All, slots(&hooks))];
    if !findings.is_empty() {
        sections.push(section(Topic::Findings, findings));
    }
    let event = |index: usize| entries[index].hook.event;
    for own in hooks.chunk_by(|&a, &b| event(a) == event(b)) {
        sections.push(section(Topic::Event(event(own[0])), slots(own)));
    }
    let empty = inventory.empty_events(&Query { event: None, search: search.clone() });
    sections.extend(empty.into_iter().map(|event| section(Topic::Event(event), Vec::new())));
    sections
}
