use tenter_base::nearest;
use tenter_engine::event::Common;
use tenter_engine::tools::rules::input_fields;
use tenter_engine::tools::{MatcherForm, Severity};

use crate::rule::{Check, Report, Rule};
use crate::site::Site;

pub(super) const RULE: Rule = Rule {
    id: "unknown-input-field",
    severity: Severity::Warning,
    summary: "A hook reads a field that its event does not have",
    explanation: "The value is empty or null, so a test on it never holds. The rule knows each event's fields and
the inputs of the common tools. It passes over a read that has a real field as its alternative,
as in `.tool_input.command // .command`, and the fields of any other event that shares the
script.",
    wrong: "jq -r .command",
    right: "jq -r .tool_input.command",
    is_grouped: false,
    check: Check::Hook(check),
};

fn check(site: &Site, report: &mut Report) {
    let (reads, event) = (&site.trace.fields, site.hook.event);
    if reads.is_empty() {
        return;
    }
    let events = site.shared_with.iter().chain([&event]);
    let fields = Common::FIELDS.iter().chain(events.flat_map(|event| event.fields()));
    let fields: Vec<_> = fields.map(|field| field.name).chain(["hook_event_name"]).collect();
    let inputs = tool_inputs(site);
    let is_unknown = |path: &str| match path.split('.').collect::<Vec<_>>()[..] {
        [top] => !fields.contains(&top),
        ["tool_input", inner] => inputs.as_ref().is_some_and(|inputs| !inputs.contains(&inner)),
        _ => false,
    };
    let is_real =
        |path: &str| fields.contains(&path.split('.').next().unwrap_or(path)) && !is_unknown(path);
    let mut seen = Vec::new();
    for read in reads.iter().filter(|read| is_unknown(&read.name)) {
        let (path, key) = (&read.name, read.name.rsplit('.').next().unwrap_or_default());
        let is_deep = path.contains('.');
        let is_alternative = |other: &str| is_real(other) && (!is_deep || other.contains('.'));
        let inner = inputs.iter().flatten().map(|name| format!("tool_input.{name}"));
        let near = |names: &[&'static str]| nearest(key, names.iter().copied());
        let meant =
            inner.clone().find(|name| name.ends_with(&format!(".{key}"))).or_else(
                || match is_deep {
                    true => inner
                        .clone()
                        .find(|name| name.contains(key))
                        .or(near(inputs.as_deref()?).map(|name| format!("tool_input.{name}"))),
                    false => near(&fields)
                        .or(fields
                            .iter()
                            .copied()
                            .find(|name| key.contains(name) || name.contains(key)))
                        .map(str::to_owned),
                },
            );
        let is_covered = reads.iter().any(|other| {
            (other.choice == read.choice && is_alternative(&other.name))
                || Some(&other.name) == meant.as_ref()
        });
        if is_covered || site.trace.probed.contains(key) || seen.contains(&path) {
            continue;
        }
        seen.push(path);
        let owner =
            if is_deep { format!("the input of {}", site.hook.matcher) } else { event.to_string() };
        let own = if is_deep {
            inputs.clone().unwrap_or_default()
        } else {
            event.fields().iter().map(|field| field.name).collect()
        };
        let cure = meant.map_or_else(
            || format!("it has `{}`", own.join("`, `")),
            |meant| format!("read `{meant}`"),
        );
        report.add(&read.spot, format!("{owner} has no `{key}`, so this is always empty"), cure);
    }
}

/// The fields of every tool that the matcher names, if they are all known and the script is its own.
fn tool_inputs(site: &Site) -> Option<Vec<&'static str>> {
    let matcher = &site.hook.matcher;
    if !site.is_on_a_tool()
        || matcher.form() != MatcherForm::Names
        || site.trace.mentions("tool_name")
    {
        return None;
    }
    let tools: Option<Vec<_>> = matcher.names().map(input_fields).collect();
    Some(tools?.into_iter().flatten().map(|(name, _)| name).collect())
}
