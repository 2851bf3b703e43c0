//! `explain`'s report: the plan, printed.

use std::io::{self, Write};

use tenter_base::counted;
use tenter_engine::Event;
use tenter_engine::tools::{Config, Explanation, Step};

use super::outcome::permission_word;
use super::page::{Page, title};
use super::style::{FAINT, GOOD, NORMAL, STRONG};

pub(crate) fn explanation(
    out: &mut dyn Write,
    event: &Event,
    explanation: &Explanation,
    config: &Config,
) -> io::Result<()> {
    let mut page = Page { out, config };
    let plan = &explanation.plan;
    let (firing, skipped): (Vec<_>, Vec<_>) = plan.steps().partition(Step::fires);
    writeln!(
        page.out,
        "{STRONG}{} of {} would fire{STRONG:#}  {}",
        firing.len(),
        counted(plan.steps().len(), "hook"),
        title(event)
    )?;

    page.heading("Hooks")?;
    for step in firing.iter().chain(&skipped) {
        let (style, word) = if step.fires() { (GOOD, "fires  ") } else { (FAINT, "skipped") };
        page.hook(style, word, step.hook)?;
        page.block(6, NORMAL, &page.short(&step.reason()))?;
    }
    page.other_hooks(plan.event(), &plan.steps().map(|step| step.hook).collect::<Vec<_>>())?;

    if let Some(ruling) = &explanation.ruling {
        page.heading(if firing.is_empty() {
            "Permission"
        } else {
            "Permission, if the hooks say nothing"
        })?;
        let (style, _) = permission_word(ruling.permission);
        let doubt = if ruling.unsure { " (unsure: Claude Code may allow it)" } else { "" };
        writeln!(page.out, "  {style}{}{style:#}{doubt}", ruling.permission)?;
        page.block(6, NORMAL, &page.short(&ruling.because))?;
    }
    page.findings(&explanation.findings)
}
