use tenter_engine::tools::{Severity, Source};

use crate::rule::{Check, Report, Rule};
use crate::site::Site;
use crate::unit::Unit;

pub(super) const RULE: Rule = Rule {
    id: "duplicate-hook",
    severity: Severity::Warning,
    summary: "A hook runs twice, from a plugin and from settings",
    explanation: "Equal handlers in settings files run once. A plugin's copy is not merged with them, so the work
is done twice. Handlers count as equal here if they are written alike or run the same script
file.",
    wrong: "the same command in a plugin's hooks.json and in settings.json",
    right: "the command in one of them",
    is_grouped: false,
    check: Check::Unit(check),
};

fn check(_: &Unit, sites: &[Site], report: &mut Report) {
    let plugins: Vec<_> =
        sites.iter().filter(|site| matches!(site.hook.source, Source::Plugin(_))).collect();
    for site in sites.iter().filter(|site| site.hook.source.is_settings()) {
        let is_same = |other: &&&Site| {
            (site.hook.does_the_same_as(other.hook) || runs_the_same(site, other))
                && site.overlaps(other)
        };
        if let Some(other) = plugins.iter().find(is_same) {
            let message = format!(
                "{} has this hook too, at {}, so it runs twice",
                other.hook.source, other.hook.location
            );
            report.about(site).add(&site.value("command"), message, "remove this copy");
        }
    }
}

/// One file, spelled in two ways, with the same words after it.
fn runs_the_same(a: &Site, b: &Site) -> bool {
    let work = |site: &Site| {
        let script = site.trace.scripts.first()?;
        let label = site.hook.handler.label();
        Some((script.path.clone()?, label.split_once(script.spot.text())?.1.to_owned()))
    };
    a.hook.event == b.hook.event && work(a).is_some_and(|own| Some(own) == work(b))
}
