//! The permission rules, working directories and mode that the settings give.

use std::path::PathBuf;

use tenter_rules::{Behavior, Places, Rules};

use super::settings::{Setting, Settings};
use crate::{Finding, Options, PermissionMode, RuleId, Severity, Source, Trust};

/// Each kind of rule, with the name of its list under `permissions`.
pub(crate) const BEHAVIORS: [(Behavior, &str); 3] =
    [(Behavior::Deny, "deny"), (Behavior::Ask, "ask"), (Behavior::Allow, "allow")];

pub(super) fn rules(
    settings: &Settings,
    options: &Options,
    places: &Places,
    findings: &mut Vec<Finding>,
) -> Rules {
    let mut rules = Rules::default();
    let managed_only = settings.lock("allowManagedPermissionRulesOnly").is_some();
    // An untrusted project can restrict what runs, but not permit more.
    let may_grant =
        |setting: &Setting| options.trust == Trust::Trusted || !setting.is_from_project();
    for (behavior, key) in BEHAVIORS {
        let counts = |list: &Setting| {
            (list.is_managed() || !managed_only) && (behavior != Behavior::Allow || may_grant(list))
        };
        for list in settings.all(&["permissions", key]).filter(counts) {
            let document = &list.layer.document;
            // The folder from which a path pattern that starts with `/` is resolved.
            let anchor = match list.layer.source {
                Source::User | Source::Flag => {
                    document.path().parent().filter(|folder| folder.is_absolute())
                }
                _ => None,
            };
            for (text, node) in
                list.node.items().iter().filter_map(|node| Some((node.as_str()?, node)))
            {
                let location = document.locate(&node.span);
                let added = rules.add(
                    behavior,
                    text,
                    anchor.unwrap_or(&places.project),
                    location.to_string().into(),
                );
                // An ignored allow rule only causes a prompt, so it is not worth a finding.
                if let (Err(error), Behavior::Deny | Behavior::Ask) = (added, behavior) {
                    let message = format!("Claude Code ignores the {key} rule `{text}`: {error}");
                    findings.push(Finding::new(
                        RuleId::ConfigShape,
                        Severity::Warning,
                        location,
                        message,
                    ));
                }
            }
        }
    }
    for list in settings.all(&["permissions", "additionalDirectories"]).filter(may_grant) {
        list.node
            .texts()
            .for_each(|folder| rules.add_directory(&places.project, &directory(folder, places)));
    }
    rules
}

fn directory(written: &str, places: &Places) -> PathBuf {
    match written.strip_prefix("~/").or((written == "~").then_some("")) {
        Some(rest) => places.home.join(rest),
        None => written.into(),
    }
}

fn forbids_bypass(settings: &Settings) -> bool {
    settings.all(&["permissions", "disableBypassPermissionsMode"]).len() > 0
}

/// The mode in which a session starts: the host's choice, or else the highest-ranking `defaultMode`
/// that is permitted.
pub(super) fn mode(settings: &Settings, options: &Options) -> PermissionMode {
    use PermissionMode::{Auto, BypassPermissions, Default, Plan};
    let defaults = settings.all(&["permissions", "defaultMode"]).rev().filter_map(|setting| {
        let mode = setting.node.as_str().and_then(|name| name.parse().ok()).unwrap_or(Default);
        // A project's files may never choose auto or bypass mode, however far it is trusted.
        let project_may_choose = match mode {
            Auto | BypassPermissions => false,
            Default | Plan => true,
            _ => options.trust == Trust::Trusted,
        };
        (project_may_choose || !setting.is_from_project()).then_some(mode)
    });
    let mut candidates = options.permission_mode.into_iter().chain(defaults);
    candidates
        .find(|&mode| mode != BypassPermissions || !forbids_bypass(settings))
        .unwrap_or(Default)
}
