//! Stage six: what becomes of a tool call, after its hooks, the rules and the mode.

use std::path::Path;

use tenter_rules::{HookVerdict, InputError, Places, Rules, Ruling, ToolCall, check_input};

use crate::combine::Vote;
use crate::plan::Calls;
use crate::{
    Error, Event, EventKind, Finding, Object, Outcome, Permission, PermissionMode, Result, Severity,
};

/// Everything but the hooks that bears on one call.
pub(crate) struct Judge<'a> {
    pub(crate) rules: &'a Rules,
    pub(crate) places: &'a Places,
    pub(crate) cwd: &'a Path,
    pub(crate) mode: PermissionMode,
}

impl<'a> Judge<'a> {
    fn call<'b>(&self, tool: &'b str, input: &'b Object) -> Result<ToolCall<'b>>
    where
        'a: 'b,
    {
        ToolCall::new(tool, input, self.cwd, self.places)
            .map_err(|limit| Error::Limit(limit.to_string()))
    }

    /// The call that an event is about, if it is about one.
    pub(crate) fn calls(&self, event: &'a Event) -> Result<Option<Calls<'a>>> {
        let Some((tool, input)) = event.tool() else {
            return Ok(None);
        };
        if let Err(error @ InputError::WrongType { .. }) = check_input(tool, input) {
            return Err(Error::Event(format!("in `tool_input`: {error}")));
        }
        let has_command = input.get("command").is_some_and(|command| command.is_string());
        let reaches_bash = tool == "Monitor" && has_command && event.kind().decides_permission();
        Ok(Some(Calls {
            own: self.call(tool, input)?,
            as_bash: reaches_bash.then(|| self.call("Bash", input)).transpose()?,
        }))
    }

    /// Fills in the outcome's permission. `refusal` is a ruling that came before any hook.
    pub(crate) fn settle(
        &self,
        event: &Event,
        call: &ToolCall,
        vote: Vote,
        refusal: Option<&Ruling>,
        outcome: &mut Outcome,
    ) -> Result<()> {
        let Some((tool, original)) = event.tool() else {
            return Ok(());
        };
        let rewrite =
            match vote.rewrite.map(|(hook, input)| (hook, tenter_rules::accept_input(tool, input)))
            {
                None => None,
                Some((hook, Ok(input))) => {
                    outcome.findings.extend(dropped_fields(outcome, hook, original, &input));
                    Some(input)
                }
                Some((hook, Err(fault))) => {
                    refuse_rewrite(outcome, hook, tool, &fault.to_string());
                    return Ok(());
                }
            };
        let rewritten = rewrite.as_ref().map(|input| self.call(tool, input)).transpose()?;
        let ruling = match (event.kind(), refusal) {
            (_, Some(refusal)) => Some(refusal.clone()),
            (EventKind::PreToolUse, None) => {
                let verdict =
                    HookVerdict { decision: vote.decision, rewritten: rewritten.is_some() };
                Some(self.rules.decide(rewritten.as_ref().unwrap_or(call), self.mode, verdict))
            }
            _ => rewritten.as_ref().and_then(|call| self.rules.recheck(call, self.mode)),
        };
        drop(rewritten);

        let mut permission = ruling
            .as_ref()
            .map_or(vote.decision.unwrap_or(Permission::Ask), |ruling| ruling.permission);
        match ruling {
            Some(ruling) if !ruling.by_hook => {
                outcome.unsure |= ruling.unsure;
                outcome.because = Some(ruling.because);
                outcome.reason = None;
                outcome.for_model.extend(ruling.for_model);
            }
            None if vote.decision.is_none() => {
                outcome.because = Some("no hook decided, so the person does".to_owned())
            }
            _ => {}
        }
        if outcome.unsure && permission == Permission::Allow {
            permission = Permission::Ask;
            outcome.because =
                Some("a hook's answer is unknown, and it may have been a denial".to_owned());
        }
        // The client never sends such an event. Denying it would look like a guard that holds.
        let lacks = check_input(tool, rewrite.as_ref().unwrap_or(original));
        if let (
            Permission::Allow,
            Err(InputError::Missing(field @ ("command" | "file_path" | "notebook_path" | "url"))),
        ) = (permission, lacks)
        {
            (permission, outcome.unsure) = (Permission::Ask, true);
            outcome.because = Some(format!("the call has no `{field}`, so no rule can judge it"));
        }
        if permission != Permission::Allow {
            outcome.extras.updated_permissions.clear();
        }
        conclude(outcome, permission);
        outcome.updated_input = rewrite;
        Ok(())
    }
}

fn conclude(outcome: &mut Outcome, permission: Permission) {
    outcome.permission = Some(permission);
    outcome.blocked = permission == Permission::Deny;
    outcome.unsure &= !outcome.blocked;
}

fn refuse_rewrite(outcome: &mut Outcome, hook: usize, tool: &str, fault: &str) {
    let location = outcome.hooks[hook].hook.location.clone();
    outcome.because =
        Some(format!("the hook at {location} rewrote the input into one that {tool} rejects"));
    outcome.reason = Some(fault.to_owned());
    outcome.for_model.push(format!(
        "{} hook for {tool} returned updatedInput that failed schema validation: {fault}",
        outcome.event
    ));
    let message = format!(
        "`updatedInput` replaces the whole input, and {tool} rejects this one ({fault}), so the call is denied"
    );
    outcome.findings.push(
        Finding::new("partial-updated-input", Severity::Error, location, message)
            .with_fix(KEEP_THE_REST),
    );
    outcome.extras.updated_permissions.clear();
    conclude(outcome, Permission::Deny);
}

const KEEP_THE_REST: &str = "start from a copy of `tool_input`, and change only what must change";

fn dropped_fields(
    outcome: &Outcome,
    hook: usize,
    original: &Object,
    rewrite: &Object,
) -> Option<Finding> {
    let lost: Vec<_> =
        original.keys().filter(|name| !rewrite.contains_key(*name)).map(String::as_str).collect();
    let message = format!(
        "`updatedInput` replaces the whole input, so the call loses `{}`",
        lost.join("`, `")
    );
    let location = outcome.hooks[hook].hook.location.clone();
    (!lost.is_empty()).then(|| {
        Finding::new("partial-updated-input", Severity::Warning, location, message)
            .with_fix(KEEP_THE_REST)
    })
}
