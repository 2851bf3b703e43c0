//! The output of `tenter check` for other programs: JSON, SARIF and GitHub annotations.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tenter_check::{CheckResult, Diagnostic, Rule, Unread};
use tenter_engine::Finding;
use tenter_engine::tools::{Location, Severity};

use super::relative;
use crate::render::Escaped;

pub(super) fn json(checked: &CheckResult) -> Value {
    let finding = |diagnostic: &Diagnostic| {
        let mut finding = json!(diagnostic.finding);
        if let Some(hook) = &diagnostic.hook {
            finding["hook"] = json!(hook);
        }
        if !diagnostic.also.is_empty() {
            finding["also"] = json!(diagnostic.also);
        }
        if let Some(repair) = &diagnostic.repair {
            finding["fixable"] = json!(format!("{:?}", repair.safety).to_lowercase());
        }
        finding
    };
    let mut report =
        json!({"findings": checked.diagnostics.iter().map(finding).collect::<Value>()});
    if !checked.unread.is_empty() {
        let unread = |it: &Unread| {
            let mut entry = json!(it.hook);
            (entry["code"], entry["reason"]) = (json!(it.code), json!(it.reason.to_string()));
            entry
        };
        report["unread"] = checked.unread.iter().map(unread).collect();
    }
    if !checked.other_agents_files.is_empty() {
        let file =
            |(path, agent): &(PathBuf, _)| json!({"file": path.to_string_lossy(), "agent": agent});
        report["skipped"] = checked.other_agents_files.iter().map(file).collect();
    }
    for (key, count) in [("silenced", checked.silenced), ("put_off", checked.baselined)] {
        if count > 0 {
            report[key] = json!(count);
        }
    }
    report
}

pub(super) fn rules(rules: &[&Rule]) -> Value {
    let rule = |rule: &&Rule| {
        json!({
            "id": rule.id,
            "severity": rule.severity,
            "summary": rule.summary,
            "page": rule.page(),
        })
    };
    json!({"rules": rules.iter().map(rule).collect::<Value>()})
}

fn message_with_help(finding: &Finding) -> String {
    finding
        .fix
        .as_ref()
        .map_or(finding.message.clone(), |fix| format!("{}\nhelp: {fix}", finding.message))
}

fn end(diagnostic: &Diagnostic, start: &Location) -> Location {
    let end = start.span.end..start.span.end;
    diagnostic.document.as_ref().map_or_else(|| start.clone(), |document| document.locate(&end))
}

/// SARIF 2.1.0.
pub(super) fn sarif(diagnostics: &[Diagnostic], here: &Path) -> Value {
    let level = |severity| if severity == Severity::Info { json!("note") } else { json!(severity) };
    let rule = |rule: &Rule| {
        json!({
            "id": rule.id,
            "shortDescription": {"text": rule.summary},
            "help": {"text": rule.page(), "markdown": rule.page()},
            "defaultConfiguration": {"level": level(rule.severity)},
        })
    };
    let result = |diagnostic: &Diagnostic| {
        let place = |start: &Location| {
            let end = end(diagnostic, start);
            json!({"physicalLocation": {
                "artifactLocation": {"uri": uri(relative(&start.file, here))},
                "region": {"startLine": start.line, "startColumn": start.column, "endLine": end.line, "endColumn": end.column},
            }})
        };
        let finding = &diagnostic.finding;
        // In a SARIF message, a single brace opens a placeholder.
        json!({
            "ruleId": finding.rule,
            "level": level(finding.severity),
            "message": {"text": message_with_help(finding).replace('{', "{{").replace('}', "}}")},
            "locations": [place(&finding.location)],
            "relatedLocations": diagnostic.also.iter().map(place).collect::<Value>(),
        })
    };
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "tenter",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": Rule::all().iter().map(rule).collect::<Value>(),
            }},
            "columnKind": "unicodeCodePoints",
            "results": diagnostics.iter().map(result).collect::<Value>(),
        }],
    })
}

fn uri(path: &Path) -> String {
    let encode = |byte: u8| match byte {
        _ if std::path::is_separator(byte.into()) => "/".to_owned(),
        _ if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) => {
            char::from(byte).to_string()
        }
        _ => format!("%{byte:02X}"),
    };
    let encoded: String = path.as_os_str().as_encoded_bytes().iter().copied().map(encode).collect();
    if path.is_absolute() {
        format!("file:///{}", encoded.trim_start_matches('/'))
    } else {
        encoded
    }
}

/// GitHub Actions' workflow commands.
pub(super) fn github(
    out: &mut dyn Write,
    diagnostics: &[Diagnostic],
    here: &Path,
) -> io::Result<()> {
    let escape = |text: &str| Escaped(text).to_string().replace('%', "%25").replace('\n', "%0A");
    for diagnostic in diagnostics {
        let (finding, start) = (&diagnostic.finding, &diagnostic.finding.location);
        let level = if finding.severity == Severity::Info {
            "notice".to_owned()
        } else {
            finding.severity.to_string()
        };
        let file = escape(&relative(&start.file, here).to_string_lossy())
            .replace(':', "%3A")
            .replace(',', "%2C");
        // GitHub takes columns only within one line.
        let extent = match end(diagnostic, start) {
            end if end.line == start.line => {
                format!("col={},endColumn={}", start.column, end.column)
            }
            end => format!("endLine={}", end.line),
        };
        let (line, rule, message) = (start.line, finding.rule, escape(&message_with_help(finding)));
        writeln!(out, "::{level} file={file},line={line},{extent},title={rule}::{message}")?;
    }
    Ok(())
}
