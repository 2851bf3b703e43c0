//! The pages of text: a hook, a finding, an event, and the help.

use ratatui::text::Span;
use serde_json::Value;
use tenter_engine::event::{Block, Subject};
use tenter_engine::tools::{Handler, Off, Severity, Source};
use tenter_engine::{EventKind, Finding};
use tenter_inventory::{Entry, Health, Inventory, seconds};

use super::keys::HELP;
use super::listing::{Item, Topic};
use super::sheet::Sheet;
use super::state::State;
use super::theme::{ACCENT, FAINT, NORMAL, STRONG, mark, severity_mark, style};

/// Describes the selected item, or says why there is none.
pub(super) fn selection(sheet: &mut Sheet, state: &State) {
    let inventory = &state.inventory;
    match (state.selected(), state.current().topic) {
        (Some(Item::Hook(entry)), _) => hook(sheet, inventory, entry),
        (Some(Item::Finding(own)), _) => finding(sheet, inventory, own),
        (None, Topic::Event(kind)) => event(sheet, inventory, kind),
        _ if !state.search.is_empty() => sheet.text(NORMAL, &state.search.no_match_message()),
        _ => {
            sheet.text(NORMAL, "No hooks are configured. One appears here as soon as it is saved in a plugin, a skill, an agent, or one of these files:");
            sheet.gap();
            for (source, path) in inventory.config.settings_paths() {
                sheet.field(&source.to_string(), &inventory.short(&path.display()));
            }
        }
    }
    if state.selected().is_none()
        && let Some(error) = inventory.findings.first()
        && error.severity == Severity::Error
    {
        sheet.gap();
        sheet.text(NORMAL, "A fault in a file may be hiding some:");
        finding(sheet, inventory, error);
    }
}

fn hook(sheet: &mut Sheet, inventory: &Inventory, entry: &Entry) {
    let hook = &entry.hook;
    sheet.quoted(ACCENT, &hook.handler.label());
    sheet.gap();
    if let Some(why) = &entry.off {
        let lead = Span::styled("○ Off: ", style(Health::Off));
        sheet.hanging(lead, STRONG, &inventory.short(why));
        sheet.gap();
    }

    let is_cause = |finding: &&Finding| hook.off == Some(Off::Dropped(finding.location.clone()));
    let findings = inventory.findings.iter().filter(is_cause).take(1).chain(&entry.findings);
    let (advice, faults): (Vec<_>, _) = findings.partition(|own| own.severity == Severity::Info);
    for fault in faults {
        finding(sheet, inventory, fault);
        sheet.gap();
    }

    if matches!((&hook.source, hook.event), (Source::Agent(_), EventKind::Stop)) {
        sheet.field("Event", "Stop, which is SubagentStop when the agent is a subagent");
    }
    sheet.field(
        "Matcher",
        &match (hook.matcher.text(), hook.event.spec().subject) {
            ("", _) => "none: every time".to_owned(),
            (text, Subject::None) => format!("{text} (ignored on this event)"),
            (text, _) => text.to_owned(),
        },
    );
    if let Some(condition) = &hook.condition {
        sheet.field("If", condition.text());
    }
    sheet.field("Source", &source(entry));
    sheet.field("File", &inventory.short(&hook.location));
    sheet.field("Timeout", &timeout(inventory, entry));
    let form = match &hook.handler {
        Handler::Command(run) if run.args.is_some() => ", run without a shell",
        _ => "",
    };
    sheet.field("Type", &format!("{}{form}", hook.handler.kind().name()));
    if let Some(message) = &hook.status_message {
        sheet.field("Status", message);
    }
    for (name, value) in entry.options() {
        sheet.field(&name, &if let Value::String(text) = value { text } else { value.to_string() });
    }

    for own in advice {
        sheet.gap();
        finding(sheet, inventory, own);
    }
}

fn source(entry: &Entry) -> String {
    let source = &entry.hook.source;
    match (source, entry.scope()) {
        (Source::Skill(own) | Source::Agent(own), Some(scope)) => {
            format!("frontmatter ({}), in force only {scope}", own.owner)
        }
        (Source::Plugin(plugin), _) => format!("plugin {}", plugin.id),
        (Source::Flag, _) => "--settings".to_owned(),
        _ if entry.hook.goes_first() => format!("{source} settings, so it runs before the others"),
        _ => format!("{source} settings"),
    }
}

fn timeout(inventory: &Inventory, entry: &Entry) -> String {
    let Some(limit) = entry.timeout else {
        return "none: an async hook is not timed".to_owned();
    };
    let origin = match entry.hook.timeout {
        None => " (default)".to_owned(),
        Some(own) if own != limit => format!(" (it asks for {})", seconds(own)),
        Some(_) => String::new(),
    };
    let shared = match entry.hook.event {
        EventKind::SessionEnd => {
            format!(
                "; SessionEnd's hooks share {}",
                seconds(inventory.session_end_budget.max(limit))
            )
        }
        _ => String::new(),
    };
    format!("{}{origin}{shared}", seconds(limit))
}

fn finding(sheet: &mut Sheet, inventory: &Inventory, finding: &Finding) {
    let title = format!("{}[{}]", finding.severity, finding.rule);
    sheet.hanging(severity_mark(finding.severity), STRONG, &title);
    let mut part = |style, text: &str| sheet.hanging("  ".into(), style, &inventory.short(&text));
    part(NORMAL, &finding.message);
    part(FAINT, &finding.location.to_string());
    if let Some(fix) = &finding.fix {
        part(NORMAL, &format!("fix: {fix}"));
    }
}

fn event(sheet: &mut Sheet, inventory: &Inventory, event: EventKind) {
    let spec = event.spec();
    sheet.text(STRONG, &format!("No hooks on {event}."));
    sheet.gap();
    sheet.field("When", event.summary());
    let subject = match spec.subject {
        Subject::None => "ignored",
        Subject::Tool => "the tool's name",
        Subject::Field(name) => name,
        Subject::FileName => "the file's name",
        Subject::Model => "the new model's name",
    };
    let values = if spec.values.is_empty() { "" } else { ": " };
    sheet.field("Matcher", &format!("{subject}{values}{}", spec.values.join(", ")));
    let types: Vec<_> = spec.handlers.iter().map(|kind| kind.name()).collect();
    sheet.field("Types", &types.join(", "));
    let limit = match event {
        EventKind::SessionEnd => format!("{}, shared", seconds(inventory.session_end_budget)),
        _ => format!("{} for a command", seconds(spec.timeout)),
    };
    sheet.field("Timeout", &limit);
    sheet.field(
        "A block",
        match spec.block {
            Block::Prevents(_) => "prevents it",
            Block::Halts(_) => "ends the turn",
            Block::OnlyTells(_) => "prevents nothing",
        },
    );
}

pub(super) fn problem(sheet: &mut Sheet, state: &State, problem: &str) {
    sheet.hanging(mark(Health::Error), STRONG, &state.inventory.short(&problem));
    sheet.gap();
    sheet.text(FAINT, "The hooks come back as soon as this is put right.");
}

pub(super) fn help(sheet: &mut Sheet, state: &State) {
    for (keys, meaning) in HELP {
        sheet.hanging(Span::styled(format!("{keys:15}"), STRONG), NORMAL, meaning);
    }
    sheet.gap();
    for (health, meaning) in [
        (Health::On, "on"),
        (Health::Warning, "has a warning"),
        (Health::Error, "has an error"),
        (Health::Off, "off: it never runs, and its details say why"),
    ] {
        sheet.hanging(mark(health), NORMAL, meaning);
    }
    sheet.gap();
    sheet.text(NORMAL, "Nothing is run or changed from here.");
    if let Some(failure) = &state.watch_failure {
        sheet.hanging(mark(Health::Warning), NORMAL, &format!("Not live: {failure}"));
    }
}
