//! [`Page`] writes the parts that most reports have: headings, indented text, hooks and findings.

use std::collections::HashSet;
use std::io::{self, Write};
use std::sync::Arc;

use anstyle::Style;
use tenter_engine::tools::{Config, Hook, Severity, Source};
use tenter_engine::{Event, EventKind, Finding};
use tenter_inventory::{label, shorten};

use super::style::{BAD, FAINT, NORMAL, STRONG, WARNING};
use super::text::{Escaped, one_line};

/// Beyond these, a text is shown in part. `--json` has all of it.
const LINES: usize = 30;
const LINE_WIDTH: usize = 1000;
const NAMES: usize = 3;

pub(super) struct Page<'a> {
    pub(super) out: &'a mut dyn Write,
    pub(super) config: &'a Config,
}

/// The event in one line: `PreToolUse  Bash  rm -rf build`.
pub(crate) fn title(event: &Event) -> String {
    let detail = match event.tool_outline() {
        Some((_, input)) => tenter_client::transcript::main_input(input),
        None => event.text("prompt"),
    };
    let parts = [Some(event.kind().name()), event.subject(), detail].into_iter().flatten();
    parts.map(|part| one_line(part, 80)).collect::<Vec<_>>().join(" · ")
}

/// Puts together the items that have the same key, in the order in which the keys first come.
pub(super) fn grouped<T, K: PartialEq>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<Vec<T>> {
    let mut groups: Vec<(K, Vec<T>)> = Vec::new();
    for item in items {
        let own = key(&item);
        match groups.iter_mut().find(|(known, _)| *known == own) {
            Some((_, group)) => group.push(item),
            None => groups.push((own, vec![item])),
        }
    }
    groups.into_iter().map(|(_, group)| group).collect()
}

/// Joins a list of names, and shortens a long one to "a, b, c and 5 more".
pub(super) fn some_of(names: &[String]) -> String {
    match names.split_at_checked(NAMES) {
        Some((first, rest @ [_, _, ..])) => format!("{} and {} more", first.join(", "), rest.len()),
        _ => names.join(", "),
    }
}

impl Page<'_> {
    pub(super) fn short(&self, text: &str) -> String {
        shorten(self.config, text)
    }

    pub(super) fn heading(&mut self, heading: &str) -> io::Result<()> {
        writeln!(self.out, "\n{STRONG}{heading}{STRONG:#}")
    }

    /// Writes escaped text with every line indented, so that it cannot imitate a heading.
    pub(super) fn block(&mut self, indent: usize, style: Style, text: &str) -> io::Result<()> {
        let mut lines = text.trim_end().lines();
        for line in lines.by_ref().take(LINES) {
            writeln!(
                self.out,
                "{:indent$}{style}{}{style:#}",
                "",
                one_line(line, LINE_WIDTH),
                indent = if line.is_empty() { 0 } else { indent }
            )?;
        }
        match lines.count() {
            0 => Ok(()),
            more => writeln!(
                self.out,
                "{:indent$}{FAINT}… and {more} more lines; --json has them all{FAINT:#}",
                ""
            ),
        }
    }

    /// A hook's status and handler, then where it is defined.
    pub(super) fn hook(&mut self, style: Style, status: &str, hook: &Hook) -> io::Result<()> {
        writeln!(
            self.out,
            "  {style}{status}{style:#}  {}",
            one_line(&label(hook, self.config), 100)
        )?;
        let place = format!(
            "{} {} hook, {}",
            hook.source,
            hook.handler.kind().name(),
            self.short(&hook.location.to_string())
        );
        self.block(6, FAINT, &place)
    }

    pub(super) fn findings(&mut self, findings: &[Finding]) -> io::Result<()> {
        if !findings.is_empty() {
            self.heading("Findings")?;
        }
        for alike in grouped(findings, |it| (it.rule, &it.message, &it.fix)) {
            let finding = alike[0];
            let mut places: Vec<_> =
                alike.iter().map(|it| self.short(&it.location.to_string())).collect();
            let mut seen = HashSet::new();
            places.retain(|place| seen.insert(place.clone()));
            let style = match finding.severity {
                Severity::Error => BAD,
                Severity::Warning => WARNING,
                Severity::Info => STRONG,
            };
            let place = some_of(&places);
            writeln!(
                self.out,
                "  {style}{}[{}]{style:#}  {}",
                finding.severity,
                finding.rule,
                Escaped(&place)
            )?;
            self.block(6, NORMAL, &self.short(&finding.message))?;
            if let Some(fix) = &finding.fix {
                self.block(6, FAINT, &format!("fix: {fix}"))?;
            }
        }
        Ok(())
    }

    /// Lists the event's hooks that wait for a skill or an agent, which are not among those
    /// `shown`. If there are none of either, says so.
    pub(super) fn other_hooks(&mut self, event: EventKind, shown: &[&Arc<Hook>]) -> io::Result<()> {
        let mut waiting = self.config.components().hooks;
        waiting.retain(|hook| {
            hook.event == event && shown.iter().all(|it| it.location != hook.location)
        });
        for hook in &waiting {
            let why = match (&hook.off, &hook.source) {
                (Some(off), _) => off.to_string(),
                (_, Source::Skill(skill)) => {
                    format!("it fires only once its skill is invoked: --skill {}", skill.name)
                }
                (_, Source::Agent(agent)) => {
                    format!("it fires only inside its agent: --agent {}", agent.name)
                }
                _ => continue,
            };
            self.hook(FAINT, "waits  ", hook)?;
            self.block(6, NORMAL, &self.short(&why))?;
        }
        if shown.is_empty() && waiting.is_empty() { self.no_hooks(event) } else { Ok(()) }
    }

    /// Says that the event has no hooks, and where they were looked for.
    pub(super) fn no_hooks(&mut self, event: EventKind) -> io::Result<()> {
        let project = self.config.places().project.display();
        let others = match self.config.hooks().len() {
            0 => "none on any other event either".to_owned(),
            count => format!("{count} on other events"),
        };
        self.block(2, FAINT, &format!("none on {event} in {project}, and {others}"))
    }
}
