//! The parts that the reports share.

use std::io::{self, Write};
use std::path::MAIN_SEPARATOR_STR;

use anstyle::Style;
use tenter_engine::tools::{Config, Hook, Severity};
use tenter_engine::{Event, Finding};

use super::style::{BAD, FAINT, NORMAL, STRONG, WARY};
use super::text::{Plain, one_line};

/// Beyond these, a text is shown in part. `--json` has all of it.
const LINES: usize = 30;
const LINE_WIDTH: usize = 1000;

pub(super) struct Page<'a> {
    pub(super) out: &'a mut dyn Write,
    pub(super) config: &'a Config,
}

/// The event in one line: `PreToolUse  Bash  rm -rf build`.
pub(crate) fn title(event: &Event) -> String {
    let detail = match event.tool() {
        Some((_, input)) => tenter_client::transcript::main_input(input),
        None => event.text("prompt"),
    };
    let parts = [Some(event.kind().name()), event.subject(), detail].into_iter().flatten();
    parts.map(|part| one_line(part, 80)).collect::<Vec<_>>().join(" · ")
}

/// The engine's own words, with paths as a person would type them.
pub(crate) fn shorten(config: &Config, text: &str) -> String {
    let places = config.places();
    let mut text = text.to_owned();
    for (folder, short) in [(&places.project, ""), (&places.home, "~/")] {
        let long = folder.to_string_lossy() + MAIN_SEPARATOR_STR;
        if text.contains(&*long) && folder.parent().is_some() {
            text = text.replace(&*long, short);
        }
    }
    text
}

impl Page<'_> {
    pub(super) fn short(&self, text: &str) -> String {
        shorten(self.config, text)
    }

    pub(super) fn heading(&mut self, heading: &str) -> io::Result<()> {
        writeln!(self.out, "\n{STRONG}{heading}{STRONG:#}")
    }

    /// Indented text. No line of it can pass for one of the report's own headings.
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
        writeln!(self.out, "  {style}{status}{style:#}  {}", one_line(&hook.handler.label(), 100))?;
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
        for finding in findings {
            let style = match finding.severity {
                Severity::Error => BAD,
                Severity::Warning => WARY,
                Severity::Info => STRONG,
            };
            let place = self.short(&finding.location.to_string());
            writeln!(
                self.out,
                "  {style}{}[{}]{style:#}  {}",
                finding.severity,
                finding.rule,
                Plain(&place)
            )?;
            self.block(6, NORMAL, &self.short(&finding.message))?;
            if let Some(fix) = &finding.fix {
                self.block(6, FAINT, &format!("fix: {fix}"))?;
            }
        }
        Ok(())
    }

    /// Says that the event has no hooks, and where they were looked for.
    pub(super) fn no_hooks(&mut self, event: tenter_engine::EventKind) -> io::Result<()> {
        let project = self.config.places().project.display();
        let others = match self.config.hooks().len() {
            0 => "none on any other event either".to_owned(),
            count => format!("{count} on other events"),
        };
        self.block(2, FAINT, &format!("none on {event} in {project}, and {others}"))
    }
}
