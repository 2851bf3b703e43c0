use tenter_engine::tools::Severity;

use crate::rule::{Check, Report, Rule};
use crate::site::Site;
use crate::unit::Unit;

pub(super) const RULE: Rule = Rule {
    id: "coverage-gap",
    severity: Severity::Info,
    summary: "A guard covers one tool, and another can do the same",
    explanation: "The model can change a file through Bash as well as through Edit, and with Write as well as with
Edit. On Windows it can run a command through PowerShell as well as through Bash.",
    wrong: r#""matcher": "Bash""#,
    right: r#""matcher": "Bash|PowerShell""#,
    is_grouped: false,
    check: Check::Unit(check),
};

const WAYS_AROUND: [(&str, &str); 4] =
    [("Edit", "Write"), ("Write", "Edit"), ("Edit", "Bash"), ("Bash", "PowerShell")];

fn check(_: &Unit, sites: &[Site], report: &mut Report) {
    let guards: Vec<_> = sites.iter().filter(|site| site.is_guard()).collect();
    let guard_of = |tool| guards.iter().find(|site| site.sees(tool));
    for (guarded, open) in WAYS_AROUND {
        if let (Some(site), None) = (guard_of(guarded), guard_of(open)) {
            let message =
                format!("{guarded} is guarded and {open} is not, though it can do the same");
            report.about(site).add(&site.matcher(), message, format!("guard {open} too"));
        }
    }
}
