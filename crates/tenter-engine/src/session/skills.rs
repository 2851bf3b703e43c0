//! The hooks of the skills that have been invoked.

use std::path::Path;
use std::sync::Arc;

use crate::load::Loaded;
use crate::{Config, Event, EventKind, Finding, Hook, HookRun, Off, Source, Status, js};

/// What the skills of one owner (the project, the user, one plugin) may register in a session.
const MAX_HANDLERS: usize = 1024;
const MAX_MATCHER_CHARACTERS: usize = 16_384;

#[derive(Default)]
pub(super) struct Skills {
    hooks: Vec<Arc<Hook>>,
    findings: Vec<Finding>,
}

impl Skills {
    /// Invoking a skill again replaces its hooks, which also brings back a spent `once`.
    pub(super) fn register(&mut self, mut skill: Loaded) {
        let is_own =
            |file: &Path| skill.documents.iter().any(|(_, document)| document.path() == file);
        self.hooks.retain(|hook| !is_own(&hook.location.file));
        self.findings.retain(|finding| !is_own(&finding.location.file));

        let owner = skill.hooks.first().and_then(owner);
        let earlier =
            self.hooks.iter().map(|hook| &**hook).filter(|hook| self::owner(hook) == owner);
        let all = earlier.chain(&skill.hooks).filter(|hook| hook.off.is_none());
        let is_over = all.clone().count() > MAX_HANDLERS
            || all.map(|hook| js::length(hook.matcher.text())).sum::<usize>()
                > MAX_MATCHER_CHARACTERS;
        if is_over {
            for hook in skill.hooks.iter_mut().filter(|hook| hook.off.is_none()) {
                hook.off = Some(Off::Ignored(
                    "with its skill, one source would have over 1,024 handlers or 16,384 matcher characters",
                ));
            }
        }
        self.hooks.extend(skill.hooks.into_iter().map(Arc::new));
        self.findings.extend(skill.findings);
    }

    /// The registered hooks under the current policy, which may have changed since the skill was
    /// invoked.
    pub(super) fn hooks<'a>(&'a self, config: &'a Config) -> impl Iterator<Item = Arc<Hook>> + 'a {
        self.hooks.iter().map(|hook| match config.switches.off(&hook.source) {
            None => Arc::clone(hook),
            off => Arc::new(Hook { off, ..Hook::clone(hook) }),
        })
    }

    pub(super) fn findings(&self) -> &[Finding] {
        &self.findings
    }

    pub(super) fn remove(&mut self, spent: &Arc<Hook>) {
        self.hooks.retain(|hook| !Arc::ptr_eq(hook, spent));
    }
}

fn owner(hook: &Hook) -> Option<&Source> {
    if let Source::Skill(skill) = &hook.source { Some(&skill.owner) } else { None }
}

/// Whether this run uses up a `once`. On tool events Claude Code finds the hook again only by a
/// matcher that is exactly the tool's name.
pub(super) fn is_spent(run: &HookRun, event: &Event) -> bool {
    let hook = &run.hook;
    hook.once
        && run.status == Status::Success
        && owner(hook).is_some()
        && event.tool_outline().is_none_or(|(tool, _)| hook.matcher.text() == tool)
}

/// The skill that this event shows to have been invoked.
pub(super) fn invoked(event: &Event) -> Option<&str> {
    match (event.kind(), event.tool_outline()) {
        (EventKind::PostToolUse, Some(("Skill", input))) => {
            Some(input.get("skill")?.as_str()?.trim_start_matches('/'))
        }
        (EventKind::UserPromptExpansion, _)
            if event.text("expansion_type") != Some("mcp_prompt") =>
        {
            event.text("command_name")
        }
        _ => None,
    }
}
