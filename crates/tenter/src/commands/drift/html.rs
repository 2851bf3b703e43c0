//! `tenter drift show --html`: the report as one web page, which runs no script and loads nothing.

use std::fmt::{self, Display, Formatter};

use tenter_base::counted;
use tenter_drift::{Hunk, Line, Moved, Unread};

use super::wording::{self, NEXT, View};
use crate::render::Escaped;

const HEAD: &str = concat!(
    r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
"#,
    include_str!("page.css"),
    "</style>"
);

pub(super) struct Page<'a>(pub(super) &'a View<'a>);

/// Untrusted text, escaped for use between tags. It is not safe in an attribute.
struct Text<'a>(&'a str);

impl Display for Text<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(
            &Escaped(self.0)
                .to_string()
                .replace('&', "&amp;")
                .replace('<', "&lt;")
                .replace('>', "&gt;"),
        )
    }
}

impl Display for Page<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (view, report, headline) = (self.0, self.0.report, self.0.headline());
        writeln!(f, "{HEAD}\n<title>{headline}</title>\n<main>\n<h1>{headline}</h1>\n<dl>")?;
        for (label, summary) in [("From", &report.from), ("To", &report.to)] {
            writeln!(f, "<dt>{label}<dd>{}", Text(&wording::capture(summary)))?;
        }
        writeln!(f, "<dt>For<dd>{}\n</dl>", Text(&view.project))?;
        if !report.unread.is_empty() {
            writeln!(f, "<h2>{} could not be read</h2><ul>", counted(report.unread.len(), "page"))?;
            for Unread { name, error, .. } in &report.unread {
                writeln!(f, "<li><b>{}</b>: {}", Text(name), Text(error))?;
            }
            writeln!(f, "</ul>")?;
        }
        if !report.pages.is_empty() {
            touches(f, view)?;
            writeln!(f, "<h2>Pages</h2>")?;
        }
        report.pages.iter().enumerate().try_for_each(|(at, own)| page(f, at, own))?;
        writeln!(f, "<p>{} <code>{}</code>.</p>\n</main>\n</html>", NEXT.0, NEXT.1)
    }
}

fn touches(f: &mut Formatter<'_>, view: &View) -> fmt::Result {
    writeln!(f, "<h2>{}</h2>", view.verdict())?;
    let ends = Vec::from_iter(view.report.pages.iter().map(hunk_ends));
    for hook in &view.touched {
        let (title, label, place) = (Text(&hook.title), Text(hook.label), Text(&hook.place));
        writeln!(
            f,
            "<section><h3>{title}</h3><p><code>{label}</code> <small>{place}</small></p><ul>"
        )?;
        for &(page, reason) in &hook.reasons {
            // The reason's line may open a paragraph whose change comes further down.
            let ends = &ends[page][usize::from(reason.removed)];
            let hunk = ends.get(ends.partition_point(|&(end, _)| end < reason.line));
            let hunk = hunk.map(|(_, at)| format!("-{at}")).unwrap_or_default();
            let (place, by) = (view.place(page, reason), wording::grounds(reason));
            let (place, section, by) = (Text(&place), Text(&reason.section), Text(&by));
            writeln!(
                f,
                "<li><a href=\"#p{page}{hunk}\">{place}</a> {section} <small>{by}</small>"
            )?;
        }
        writeln!(f, "</ul></section>")?;
    }
    if view.general().next().is_some() {
        writeln!(f, "<h2>Other changes that speak of hooks</h2><ul>")?;
        for (at, page) in view.general() {
            writeln!(
                f,
                "<li><a href=\"#p{at}\">{}</a>: {}",
                Text(&page.name),
                Text(&page.general.join("; "))
            )?;
        }
        writeln!(f, "</ul>")?;
    }
    Ok(())
}

/// The last line number and the index of each significant hunk: in the new version, then the old.
fn hunk_ends(page: &Moved) -> [Vec<(usize, usize)>; 2] {
    [false, true].map(|is_earlier| {
        let hunks = page.hunks.iter().enumerate().filter(|(_, hunk)| hunk.significant);
        let number = |line: &Line| if is_earlier { line.old } else { line.new };
        hunks
            .filter_map(|(at, hunk)| Some((hunk.lines.iter().rev().find_map(number)?, at)))
            .collect()
    })
}

fn page(f: &mut Formatter<'_>, at: usize, page: &Moved) -> fmt::Result {
    let Moved { added, removed, .. } = page;
    let open = if page.significant { " open" } else { "" };
    let (name, status) = (Text(&page.name), wording::status(page));
    write!(
        f,
        "<details class=page id=p{at}{open}><summary><b>{name}</b> <small>{status}</small> "
    )?;
    writeln!(f, "<span class=more>+{added}</span> <span class=less>−{removed}</span></summary>")?;
    if !page.new_headings.is_empty() {
        writeln!(
            f,
            "<p><small>New headings:</small> {}</p>",
            Text(&page.new_headings.join(" · "))
        )?;
    }
    for (number, own) in page.hunks.iter().enumerate() {
        let (open, note) = if own.significant { (" open", "") } else { ("", " (links or layout)") };
        let open = if page.significant { open } else { " open" };
        let section = Text(own.section.as_deref().unwrap_or("Top"));
        writeln!(f, "<details id=p{at}-{number}{open}><summary>{section}{note}</summary><table>")?;
        hunk(f, own)?;
        writeln!(f, "</table></details>")?;
    }
    writeln!(f, "</details>")
}

fn hunk(f: &mut Formatter<'_>, hunk: &Hunk) -> fmt::Result {
    for line in hunk.lines.iter().filter(|line| !line.respaced) {
        let (tag, sign) = match (line.old, line.new) {
            (_, None) => ("del", "−"),
            (None, _) => ("ins", "+"),
            _ => ("same", ""),
        };
        let number = line.new.or(line.old).unwrap_or_default();
        let row = if line.text.starts_with('|') { " row" } else { "" };
        write!(f, "<tr class=\"{tag}{row}\"><td>{number}<td>{sign}<td>")?;
        for (piece, is_marked) in line.pieces() {
            if is_marked {
                write!(f, "<{tag}>{}</{tag}>", Text(piece))?;
            } else {
                write!(f, "{}", Text(piece))?;
            }
        }
        writeln!(f, "</tr>")?;
    }
    wording::respaced(hunk)
        .map_or(Ok(()), |note| writeln!(f, "<tr class=same><td><td><td>{note}</tr>"))
}
