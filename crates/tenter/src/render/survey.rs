//! What `test --faults` found. A cause that several hooks share is given once.

use std::io;

use tenter_base::counted;
use tenter_inventory::label;
use tenter_lab::test::faults::{FaultReport, Weakness};

use super::page::{Page, grouped, some_of};
use super::style::{BAD, FAINT, NORMAL, STRONG, WARNING};
use super::text::one_line;

pub(super) fn survey(page: &mut Page, survey: &FaultReport) -> io::Result<()> {
    let place = |it: &Weakness| {
        it.hook
            .as_ref()
            .map(|hook| (hook.location.file.clone(), hook.location.line, hook.location.column))
    };
    let mut sorted: Vec<_> = survey.weaknesses.iter().collect();
    sorted.sort_by_cached_key(|it| (place(it), it.effect, it.fault));
    // One hook's weakness to one fault is one entry, whatever the test.
    let entries =
        sorted.chunk_by(|a, b| (place(a), a.effect, a.fault) == (place(b), b.effect, b.fault));
    let causes =
        grouped(entries, |alike| (alike[0].effect, alike[0].fault, why(alike[0]), &alike[0].fix));
    let mut sections =
        grouped(causes, |cause| cause.iter().map(|alike| place(alike[0])).collect::<Vec<_>>());
    sections.sort_by_key(|section| std::cmp::Reverse(section[0].len()));
    for section in &sections {
        heading(page, &section[0])?;
        section.iter().try_for_each(|cause| weakness(page, &cause.concat()))?;
    }
    not_tried(page, survey)
}

/// The cause in a weakness's detail, without what came of the call.
fn why(weakness: &Weakness) -> &str {
    weakness.detail.split_once("; ").map_or(&weakness.detail, |(_, why)| why)
}

/// Names the hooks that these entries are about.
fn heading(page: &mut Page, entries: &[&[&Weakness]]) -> io::Result<()> {
    let hooks: Vec<_> = entries.iter().filter_map(|alike| alike[0].hook.as_ref()).collect();
    let mut labels: Vec<_> =
        hooks.iter().map(|hook| one_line(&label(hook, page.config), 100)).collect();
    labels.dedup();
    let place = match hooks[..] {
        [] => return page.heading("The rules and the mode"),
        [hook] => one_line(&page.short(&hook.location.to_string()), 300),
        _ => counted(hooks.len(), "hook"),
    };
    writeln!(page.out, "\n{STRONG}{}{STRONG:#}  {FAINT}{place}{FAINT:#}", labels.join(", "))
}

fn weakness(page: &mut Page, alike: &[&Weakness]) -> io::Result<()> {
    let Weakness { test, fault, effect, circumstance, detail, fix, .. } = alike[0];
    let word = effect.to_string().to_uppercase();
    let (circumstance, fault) = (one_line(circumstance, 100), fault.name());
    writeln!(page.out, "  {BAD}{word:<6}{BAD:#}  {circumstance}  {FAINT}[{fault}]{FAINT:#}")?;
    let of_first_test =
        alike.iter().filter(|it| it.test == *test && it.circumstance != alike[0].circumstance);
    for same in grouped(of_first_test, |it| &it.circumstance) {
        page.block(10, NORMAL, &format!("and {}", same[0].circumstance))?;
    }
    page.block(10, NORMAL, &one_line(detail, 300))?;
    let others = match grouped(alike, |it| &it.test).len() - 1 {
        0 => String::new(),
        more => format!(", and {more} more"),
    };
    page.block(10, FAINT, &format!("test: {test}{others}"))?;
    page.block(10, FAINT, &format!("fix: {fix}"))
}

fn not_tried(page: &mut Page, survey: &FaultReport) -> io::Result<()> {
    if survey.not_tried.is_empty()
        && survey.untested_guards.is_empty()
        && survey.out_of_reach.is_empty()
    {
        return Ok(());
    }
    page.heading("Not tried")?;
    for alike in grouped(&survey.not_tried, |why| why.rsplit_once(": ").map(|(_, cause)| cause)) {
        page.block(2, NORMAL, &page.short(alike[0]))?;
        if alike.len() > 1 {
            page.block(
                6,
                FAINT,
                &format!("and {} for the same reason", counted(alike.len() - 1, "more run")),
            )?;
        }
    }
    if !survey.untested_guards.is_empty() {
        let advice =
            "These can refuse a call, and did in no test; add one with `tenter run … --save NAME`:";
        page.block(2, WARNING, advice)?;
    }
    for hook in &survey.untested_guards {
        let line = format!("{}  {}", one_line(&label(hook, page.config), 100), hook.location);
        page.block(6, NORMAL, &page.short(&line))?;
    }
    let unreached: Vec<_> = survey.out_of_reach.iter().map(|why| page.short(why)).collect();
    page.block(2, FAINT, &some_of(&unreached))
}
