//! Parses a `hooks` object: events, their matcher groups, and their handlers.
//!
//! Claude Code skips most invalid entries one by one. An invalid entry under an event that guards
//! tool calls is fatal instead, and drops the whole file or plugin.

use std::sync::Arc;

use super::handler::{self, Fields};
use super::node::{Data, Flaw, Member, Node};
use super::{Document, misplaced};
use crate::{EventKind, Finding, Hook, Matcher, RuleId, Severity, Source};
use tenter_base::counted;

/// The hooks of one file, plugin, skill or agent.
#[derive(Debug, Default)]
pub(super) struct ParsedHooks {
    pub(super) hooks: Vec<Hook>,
    /// Findings about the entries that are skipped one by one.
    pub(super) findings: Vec<Finding>,
    /// Findings about the flaws that drop the whole source.
    pub(super) fatal: Vec<Finding>,
}

impl ParsedHooks {
    /// Adds the hooks under `events`.
    pub(super) fn read(&mut self, document: &Document, events: &Node, source: &Source) {
        if let Some(flaw) = misplaced::in_place_of_events(events) {
            self.fail(document, &flaw);
            return;
        }
        if !events.is_object() && !events.is_null() {
            self.findings.push(
                document
                    .finding(&Flaw::wrong("hooks", events, "an object of events"), "it is ignored"),
            );
        }
        let members = if let Data::Object(members) = &events.data { &members[..] } else { &[] };
        for member in members {
            match EventKind::named(&member.key) {
                // Of two equal keys in a JSON object, only the last is read.
                _ if member.shadowed => {
                    let flaw = Flaw {
                        span: member.key_span.clone(),
                        problem: format!("`{}` is given again below", member.key),
                    };
                    self.findings.push(
                        document.finding(&flaw, "only the last counts, so these hooks never run"),
                    );
                }
                Some(event) => self.event(document, event, &member.value, source),
                None => self.unknown_event(document, member),
            }
        }
    }

    /// Records a flaw that drops the whole source. [`ParsedHooks::drop_if_fatal`] later adds what
    /// is lost to its message.
    pub(super) fn fail(&mut self, document: &Document, flaw: &Flaw) {
        let finding = Finding::new(
            RuleId::ConfigShape,
            Severity::Error,
            document.locate(&flaw.span),
            &flaw.problem,
        );
        self.fatal.push(finding);
    }

    /// If a flaw is fatal, turns every hook off and adds that to the findings. `whole` names the
    /// source, and `also_lost` counts other things that are dropped with it. Returns whether Claude
    /// Code accepts the source.
    pub(super) fn drop_if_fatal(&mut self, whole: &str, also_lost: &[(usize, &str)]) -> bool {
        let Some(first) = self.fatal.first() else {
            return true;
        };
        let off = crate::Off::Dropped(first.location.clone());
        self.hooks.iter_mut().for_each(|hook| hook.off = Some(off.clone()));
        let counts = [(self.hooks.len(), "hook")]
            .into_iter()
            .chain(also_lost.iter().copied())
            .filter(|(count, _)| *count > 0);
        let total: usize = counts.clone().map(|(count, _)| count).sum();
        let lost =
            counts.map(|(count, noun)| counted(count, noun)).collect::<Vec<_>>().join(" and ");
        for mut finding in self.fatal.drain(..) {
            finding.message += &match total {
                0 => format!("; this drops {whole}"),
                1 => format!("; this drops {whole}: {lost} is off"),
                _ => format!("; this drops {whole}: {lost} are off"),
            };
            self.findings.push(finding);
        }
        false
    }

    /// A key such as `_comment` or `$schema` with a plain value is taken for a note, and not
    /// reported.
    fn unknown_event(&mut self, document: &Document, member: &Member) {
        if let Some(flaw) = misplaced::under_unknown_event(&member.value) {
            self.fail(document, &flaw);
        } else if member.value.is_list()
            || member.value.is_object()
            || !member.key.starts_with(['_', '$', '/'])
        {
            let message =
                format!("{}, so what is under it never runs", EventKind::unknown(&member.key));
            self.findings.push(Finding::new(
                RuleId::UnknownEvent,
                Severity::Error,
                document.locate(&member.key_span),
                message,
            ));
        }
    }

    fn event(&mut self, document: &Document, event: EventKind, groups: &Node, source: &Source) {
        if let Some(flaw) = misplaced::under_event(groups) {
            self.fail(document, &flaw);
        }
        if !groups.is_list() && !groups.is_null() {
            self.reject(
                document,
                event,
                &Flaw::wrong(event.name(), groups, "a list of groups"),
                "its hooks never run",
            );
        }
        for group in groups.items() {
            let (matcher, handlers) = match parse_group(group) {
                Ok((matcher, handlers)) => (Arc::new(Matcher::new(&matcher, event)), handlers),
                Err(flaw) => {
                    self.reject(document, event, &flaw, "this group never runs");
                    continue;
                }
            };
            for node in handlers {
                match handler::parse(node, event, &matcher, source, document.locate(&node.span)) {
                    Ok(hook) => self.hooks.push(hook),
                    Err(flaw) => self.reject(document, event, &flaw, "this hook never runs"),
                }
            }
        }
    }

    fn reject(&mut self, document: &Document, event: EventKind, flaw: &Flaw, consequence: &str) {
        if event.is_guard() {
            self.fail(document, flaw);
        } else {
            self.findings.push(document.finding(flaw, consequence));
        }
    }
}

fn parse_group(group: &Node) -> Result<(String, &[Node]), Flaw> {
    if !group.is_object() {
        return Err(Flaw::at(group, format!("a group is {}, not an object", group.describe())));
    }
    if group.get("hooks").is_none()
        && ["type", "command"].iter().any(|key| group.get(key).is_some())
    {
        return Err(Flaw::at(
            group,
            "this handler stands where a group belongs, outside `{\"hooks\": [...]}`",
        ));
    }
    let fields = Fields(group);
    let handlers = fields
        .optional("hooks", "a list of handlers", |value| value.is_list().then(|| value.items()))?;
    Ok((fields.text("matcher")?.unwrap_or_default(), fields.required("hooks", handlers)?))
}
