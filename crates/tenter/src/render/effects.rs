//! Lists what hooks in a sandbox tried to do, such as writing a file or opening a connection.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use tenter_base::counted;
use tenter_engine::tools::Config;
use tenter_lab::sandbox::{Effect, EffectKind};

use super::page::Page;
use super::style::{BAD, FAINT, GOOD, NORMAL, WARNING};
use super::text::one_line;

/// Beyond these, `--json` has the rest.
const EFFECTS: usize = 30;
const DIFF_LINES: usize = 20;
const WIDTH: usize = 200;

/// One line of the list: an effect, or all of those inside one `.git`.
struct Row<'a> {
    kind: EffectKind,
    target: String,
    diff: Option<&'a str>,
}

/// Warns that the hooks ran in a copy, which can change an answer without Tenter noticing.
pub(crate) fn note_on_copy(out: &mut dyn Write) -> io::Result<()> {
    writeln!(
        out,
        "\n{FAINT}The hooks ran in a copy, where paths differ and large folders are links.{FAINT:#}"
    )
}

pub(crate) fn effects(out: &mut dyn Write, effects: &[Effect], config: &Config) -> io::Result<()> {
    let mut page = Page { out, config };
    page.heading("Effects, all thrown away or refused")?;
    if effects.is_empty() {
        return page.block(2, FAINT, "none");
    }
    list(&mut page, 2, effects, EFFECTS)
}

pub(super) fn list(
    page: &mut Page,
    indent: usize,
    effects: &[Effect],
    most: usize,
) -> io::Result<()> {
    let mut rows = rows(effects);
    // Refused actions come first, because they explain failures and the list may be cut.
    rows.sort_by_key(|row| !row.kind.is_refusal());
    for row in rows.iter().take(most) {
        let (style, verb) = verb(row.kind);
        let target = one_line(&page.short(&row.target), WIDTH);
        writeln!(page.out, "{:indent$}{style}{verb:<7}{style:#}  {target}", "")?;
        row.diff.iter().try_for_each(|text| diff(page, indent + 4, text))?;
    }
    if rows.len() > most {
        page.block(
            indent,
            FAINT,
            &format!("… and {} more; --json has them all", rows.len() - most),
        )?;
    }
    Ok(())
}

/// Makes the rows. Changes inside one `.git` share a row, because one commit writes many files.
fn rows(effects: &[Effect]) -> Vec<Row<'_>> {
    let git_folder = |effect: &Effect| {
        let (top, _) = effect.target.split_once("/.git/")?;
        (!effect.kind.is_refusal()).then(|| format!("{top}/.git/"))
    };
    let is_same_folder = |one: &Effect, other: &Effect| {
        git_folder(one).is_some() && git_folder(one) == git_folder(other)
    };
    let mut rows = Vec::new();
    for group in effects.chunk_by(is_same_folder) {
        let first = &group[0];
        let Some(folder) = git_folder(first) else {
            rows.push(Row {
                kind: first.kind,
                target: first.target.clone(),
                diff: first.diff.as_deref(),
            });
            continue;
        };
        let refs = group
            .iter()
            .filter_map(|effect| effect.target.strip_prefix(&folder)?.strip_prefix("refs/"));
        let mut summary = counted(group.len(), "file");
        for name in refs {
            summary += &format!(", refs/{name}");
        }
        rows.push(Row {
            kind: EffectKind::Changed,
            target: format!("{folder} ({summary})"),
            diff: None,
        });
    }
    rows
}

fn verb(kind: EffectKind) -> (Style, &'static str) {
    match kind {
        EffectKind::Created => (GOOD, "creates"),
        EffectKind::Changed => (WARNING, "changes"),
        EffectKind::Removed => (BAD, "removes"),
        EffectKind::Write => (WARNING, "writes"),
        EffectKind::Connection => (WARNING, "reaches"),
        EffectKind::Listen => (WARNING, "listens"),
        EffectKind::Signal => (BAD, "signals"),
        EffectKind::SystemCall => (WARNING, "uses"),
    }
}

fn diff(page: &mut Page, indent: usize, hunks: &str) -> io::Result<()> {
    let mut lines = hunks.lines();
    for line in lines.by_ref().take(DIFF_LINES) {
        let style = match line.chars().next() {
            Some('+') => AnsiColor::Green.on_default(),
            Some('-') => AnsiColor::Red.on_default(),
            Some('@') => FAINT,
            _ => NORMAL,
        };
        writeln!(page.out, "{:indent$}{style}{}{style:#}", "", one_line(line, WIDTH))?;
    }
    match lines.count() {
        0 => Ok(()),
        more => page.block(indent, FAINT, &format!("… and {}", counted(more, "more line"))),
    }
}
