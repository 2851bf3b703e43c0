//! The output of `tenter check` for people: findings in the style of rustc, a summary, and diffs.
//!
//! `annotate-snippets` draws the same style, but it does not wrap messages to the terminal's width,
//! and text from hooks would still have to be escaped and its spans moved to match.

use std::collections::BTreeMap;
use std::io::{self, IsTerminal, Write};
use std::path::{MAIN_SEPARATOR, Path};

use anstyle::{AnsiColor, Style};
use ratatui::text::Span;
use tenter_base::counted;
use tenter_check::{CheckResult, Diagnostic, FixPlan, Rule, Safety};
use tenter_engine::tools::Severity;

use super::relative;
use crate::render::Escaped;
use crate::render::style::{BAD, GOOD, STRONG, WARNING};

const MARGIN: Style = AnsiColor::Blue.on_default().bold();
/// How much of a long line is shown: characters before the span, and in all.
const LEAD: usize = 30;
const WIDTH: usize = 70;

fn style(severity: Severity) -> Style {
    match severity {
        Severity::Error => BAD,
        Severity::Warning => WARNING,
        Severity::Info => MARGIN,
    }
}

/// Escapes text and keeps it on one line, so that it cannot imitate a line of the report.
fn escaped(text: &str) -> String {
    Escaped(text).to_string().replace('\n', "\\n").replace('\t', " ")
}

/// Breaks text between words to fit a terminal. Its first line starts at `column`.
fn wrap(text: &str, mut column: usize, indent: usize) -> String {
    let size = io::stdout().is_terminal().then(ratatui::crossterm::terminal::size);
    let Some(Ok((columns @ 40.., _))) = size else { return text.to_owned() };
    let mut wrapped = String::new();
    for word in text.split_inclusive(' ') {
        let width = Span::raw(word).width();
        if column + width > columns.into() && !wrapped.is_empty() {
            wrapped = format!("{}\n{:indent$}", wrapped.trim_end(), "");
            column = indent;
        }
        wrapped += word;
        column += width;
    }
    wrapped
}

pub(super) fn report(
    out: &mut dyn Write,
    checked: &CheckResult,
    has_advice: bool,
    here: &Path,
) -> io::Result<()> {
    let diagnostics = &checked.diagnostics;
    diagnostics.iter().try_for_each(|diagnostic| finding(out, diagnostic, here))?;
    let scope = format!("{} in {}", counted(checked.hooks, "hook"), counted(checked.files, "file"));
    let count = |(severity, noun)| {
        let count = diagnostics.iter().filter(|it| it.finding.severity == severity).count();
        (count > 0)
            .then(|| format!("{}{}{:#}", style(severity), counted(count, noun), style(severity)))
    };
    let kinds =
        [(Severity::Error, "error"), (Severity::Warning, "warning"), (Severity::Info, "note")];
    match kinds.into_iter().filter_map(count).collect::<Vec<_>>().join(", ") {
        counts if counts.is_empty() && !checked.unread.is_empty() => {
            writeln!(out, "Checked {scope}: no faults in the code that was read.")?
        }
        counts if counts.is_empty() => writeln!(out, "Checked {scope}: {GOOD}no faults{GOOD:#}.")?,
        counts => writeln!(out, "Checked {scope}: {counts}.")?,
    }
    unread(out, checked, here)?;
    for (path, agent) in &checked.other_agents_files {
        let path = escaped(&relative(path, here).to_string_lossy());
        writeln!(out, "Skipped {path}: it is for {agent}, whose rules are not Claude Code's.")?;
    }
    if checked.silenced > 0 {
        writeln!(out, "Silenced in place: {}.", counted(checked.silenced, "finding"))?;
    }
    if checked.baselined > 0 {
        writeln!(
            out,
            "Hidden by the baseline: {}; see them with --no-baseline.",
            counted(checked.baselined, "finding")
        )?;
    }
    for (safety, flag) in [(Safety::Safe, "--fix"), (Safety::Unsafe, "--unsafe-fixes")] {
        let count = diagnostics
            .iter()
            .filter(|it| it.repair.as_ref().is_some_and(|it| it.safety == safety))
            .count();
        if count > 0 {
            writeln!(out, "{count} can be fixed with {flag}; add --diff to look first.")?;
        }
    }
    match diagnostics.first() {
        Some(first) => {
            writeln!(out, "For more on a rule: tenter check --rule {}", first.finding.rule)
        }
        None if has_advice => writeln!(out, "There is advice too: tenter check --info"),
        None => Ok(()),
    }
}

/// Lists the code that could not be read. Each piece is listed once, however many hooks run it.
fn unread(out: &mut dyn Write, checked: &CheckResult, here: &Path) -> io::Result<()> {
    let mut pieces: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for unread in &checked.unread {
        pieces.entry((unread.reason, &unread.code)).or_default().push(&unread.hook);
    }
    if !pieces.is_empty() {
        writeln!(out, "Not read:")?;
    }
    for ((reason, code), hooks) in pieces {
        let code = relative(Path::new(code), here).display();
        let users = match hooks[..] {
            [only] => format!("{}:{}", relative(&only.file, here).display(), only.line),
            _ => counted(hooks.len(), "hook"),
        };
        writeln!(out, "  {}", wrap(&escaped(&format!("{code}: {reason} ({users})")), 2, 4))?;
    }
    Ok(())
}

fn finding(out: &mut dyn Write, diagnostic: &Diagnostic, here: &Path) -> io::Result<()> {
    let (finding, at) = (&diagnostic.finding, &diagnostic.finding.location);
    let prefix = format!("{}{MAIN_SEPARATOR}", here.display());
    let short = |text: &str| {
        escaped(&if here.parent().is_some() { text.replace(&prefix, "") } else { text.to_owned() })
    };
    let (colour, pad) = (style(finding.severity), " ".repeat(at.line.to_string().len()));
    let message = wrap(
        &short(&finding.message),
        finding.severity.to_string().len() + finding.rule.as_str().len() + 4,
        4,
    );
    writeln!(
        out,
        "{colour}{}[{}]{colour:#}{STRONG}: {message}{STRONG:#}",
        finding.severity, finding.rule
    )?;
    writeln!(out, "{pad}{MARGIN}-->{MARGIN:#} {}:{}", short(&at.to_string()), at.column)?;
    if let Some([before, marked, after]) = excerpt(diagnostic) {
        let width = |text: &str| Span::raw(text).width();
        let (indent, carets) = (" ".repeat(width(&before)), "^".repeat(width(&marked).max(1)));
        writeln!(out, "{pad} {MARGIN}|{MARGIN:#}")?;
        writeln!(out, "{MARGIN}{} |{MARGIN:#} {before}{marked}{after}", at.line)?;
        writeln!(out, "{pad} {MARGIN}|{MARGIN:#} {indent}{colour}{carets}{colour:#}")?;
    }
    let mut notes = Vec::new();
    if let Some(hook) = &diagnostic.hook
        && hook.file != at.file
    {
        notes.push(("hook", hook.to_string()));
    }
    if !diagnostic.also.is_empty() {
        let lines: Vec<_> = diagnostic.also.iter().map(|other| other.line.to_string()).collect();
        notes.push(("also", format!("line {}", lines.join(", "))));
    }
    if let Some(help) = &finding.fix {
        notes.push(("help", help.clone()));
    }
    for (label, note) in &notes {
        writeln!(
            out,
            "{pad} {MARGIN}={MARGIN:#} {STRONG}{label}{STRONG:#}: {}",
            wrap(&short(note), pad.len() + 9, pad.len() + 9)
        )?;
    }
    writeln!(out)
}

/// The first line of a finding, as the text before, in and after its span. Long parts are cut.
fn excerpt(diagnostic: &Diagnostic) -> Option<[String; 3]> {
    let (text, span) = (diagnostic.document.as_ref()?.text(), &diagnostic.finding.location.span);
    let (head, tail) = text.split_at_checked(span.start)?;
    let before = head.rsplit('\n').next()?.trim_start_matches('\u{feff}').trim_start();
    let rest = tail.lines().next().unwrap_or_default();
    let (marked, after) = rest.split_at_checked(span.len().min(rest.len()))?;
    let before = match before.char_indices().rev().nth(LEAD) {
        Some((cut, _)) if before.len() + rest.len() > WIDTH => {
            format!("…{}", escaped(&before[cut..]))
        }
        _ => escaped(before),
    };
    let mut room = WIDTH.saturating_sub(before.chars().count()).max(LEAD);
    let [marked, after] = [marked, after].map(|part| {
        let shown: String = part.chars().take(room).collect();
        let ellipsis = if shown.len() < part.len() && room > 0 { "…" } else { "" };
        room -= shown.chars().count();
        escaped(&shown) + ellipsis
    });
    Some([before, marked, after])
}

pub(super) fn fixes(fixed: &FixPlan, verb: &str, here: &Path) -> String {
    let paths = fixed
        .files
        .keys()
        .chain(fixed.executables.iter().filter(|it| !fixed.files.contains_key(*it)));
    let names: Vec<_> =
        paths.map(|path| escaped(&relative(path, here).to_string_lossy())).collect();
    match fixed.repairs {
        0 => "There is nothing to fix at this level.".to_owned(),
        1 => format!("{verb} 1 fix, in {}.", names.join(", ")),
        count => format!("{verb} {count} fixes, in {}.", names.join(", ")),
    }
}

pub(crate) fn diff(out: &mut dyn Write, fixed: &FixPlan, here: &Path) -> io::Result<()> {
    for (path, file) in &fixed.files {
        let name = escaped(&relative(path, here).to_string_lossy());
        let diff = similar::TextDiff::from_lines(&*file.before, &*file.after);
        let is_outside = relative(path, here).is_absolute();
        let [old, new] =
            ["a", "b"].map(|side| if is_outside { name.clone() } else { format!("{side}/{name}") });
        crate::render::diff(out, &diff.unified_diff().header(&old, &new).to_string())?;
    }
    let chmod = |path: &std::path::PathBuf| {
        writeln!(out, "# chmod +x {}", escaped(&relative(path, here).to_string_lossy()))
    };
    fixed.executables.iter().try_for_each(chmod)
}

pub(super) fn rules(out: &mut dyn Write, rules: &[&Rule]) -> io::Result<()> {
    rules.iter().try_for_each(|Rule { id, severity, summary, .. }| {
        let colour = style(*severity);
        writeln!(out, "{STRONG}{id:23}{STRONG:#} {colour}{severity:8}{colour:#}{summary}")
    })
}
