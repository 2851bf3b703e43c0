//! Deciding which field names are specific enough to tie a sentence to particular hooks.

use tenter_engine::EventKind;
use tenter_engine::event::Common;
use tenter_engine::tools::HandlerKind;

/// A field of more events than this, such as `additionalContext`, points to none of them.
const FEW_EVENTS: usize = 5;

/// Whether a term sets some hooks apart from others.
pub(super) fn is_specific(term: &str) -> bool {
    let mut optional = HandlerKind::CONFIGURABLE.into_iter().flat_map(HandlerKind::fields);
    term == "matcher"
        || term.starts_with("CLAUDE_")
        || (optional.any(|field| field == term) && !matches!(term, "type" | "command" | "prompt"))
        || EventKind::ALL.iter().any(|&event| has_field(event, term))
}

/// Whether the term is a field of this event's input or answer that few other events have. Ordinary
/// English words do not count.
pub(super) fn has_field(event: EventKind, term: &str) -> bool {
    let has = |event: EventKind| {
        event.fields().iter().any(|field| field.name == term)
            || event.spec().outputs.contains(&term)
    };
    term.contains(|c: char| c == '_' || c.is_uppercase())
        && has(event)
        && Common::FIELDS.iter().all(|field| field.name != term)
        && EventKind::ALL.iter().filter(|&&other| has(other)).count() <= FEW_EVENTS
}
