//! Stage six: what becomes of a tool call, after its hooks, the rules and the mode.
//!
//! The rules themselves are in `tenter-rules`. This module checks a hook's rewrite of the input,
//! hands the call and the hooks' [`Vote`] to the rules, and records which of them decided.

use std::path::Path;

use tenter_rules::{
    HookVerdict, InputError, Places, Rules, Ruling, ToolCall, accept_input, check_input,
};

use crate::combine::Vote;
use crate::event::{LONG_FIELDS, Voting};
use crate::plan::Calls;
use crate::{Error, Event, Object, Permission, PermissionMode, Result};

/// Everything apart from the hooks that decides a tool call's permission.
pub(crate) struct PermissionContext<'a> {
    pub(crate) rules: &'a Rules,
    pub(crate) places: &'a Places,
    pub(crate) cwd: &'a Path,
    pub(crate) mode: PermissionMode,
}

impl<'a> PermissionContext<'a> {
    fn call<'b>(&self, tool: &'b str, input: &'b Object) -> Result<ToolCall<'b>>
    where
        'a: 'b,
    {
        ToolCall::new(tool, input, self.cwd, self.places)
            .map_err(|limit| Error::Limit(limit.to_string()))
    }

    /// The call that an event is about, if it is about one.
    pub(crate) fn calls(&self, event: &'a Event) -> Result<Option<Calls<'a>>> {
        // A file's content is decoded only if a rule is about it.
        let needs_all = LONG_FIELDS.iter().any(|name| self.rules.has_rule_on_parameter(name));
        let Some((tool, input)) = (if needs_all { event.tool() } else { event.tool_outline() })
        else {
            return Ok(None);
        };
        if let Err(error @ InputError::WrongType { .. }) = check_input(tool, input) {
            return Err(Error::Event(format!("in `tool_input`: {error}")));
        }
        let has_command = input.get("command").is_some_and(|command| command.is_string());
        let reaches_bash = tool == "Monitor" && has_command && event.kind().decides_permission();
        let own = self.call(tool, input)?;
        let as_bash = if reaches_bash { Some(self.call("Bash", input)?) } else { None };
        Ok(Some(Calls { own, as_bash }))
    }

    /// Decides the call, on the events that have a permission. `refusal` is a ruling that the rules
    /// made before any hook ran.
    pub(crate) fn rule(
        &self,
        event: &Event,
        call: &ToolCall,
        vote: &Vote,
        refusal: Option<&Ruling>,
    ) -> Result<Option<CallRuling>> {
        let voting = event.kind().spec().voting;
        if voting == Voting::None {
            return Ok(None);
        }
        let Some((tool, original)) = event.tool_outline() else { return Ok(None) };
        // A rewrite that the tool would not accept denies the call.
        let input = match &vote.rewrite {
            None => None,
            Some((hook, input)) => match accept_input(tool, input.clone()) {
                Ok(input) => Some(input),
                Err(fault) => {
                    let basis = Basis::RejectedRewrite { hook: *hook, fault: fault.to_string() };
                    return Ok(Some(CallRuling::new(Permission::Deny, basis)));
                }
            },
        };
        let rewritten = input.as_ref().map(|input| self.call(tool, input)).transpose()?;
        let ruling = match (refusal, voting) {
            (Some(refusal), _) => Some(refusal.clone()),
            (None, Voting::Strictest) => {
                let hooks = HookVerdict { decision: vote.decision, rewritten: rewritten.is_some() };
                Some(self.rules.decide(rewritten.as_ref().unwrap_or(call), self.mode, hooks))
            }
            // By PermissionRequest the rules have already judged the call, so only a rewritten
            // input is checked again.
            (None, _) => rewritten.as_ref().and_then(|call| self.rules.recheck(call, self.mode)),
        };
        drop(rewritten);

        let mut result = match (ruling, vote.decision) {
            (Some(ruling), _) if ruling.by_hook => CallRuling::new(ruling.permission, Basis::Hooks),
            (Some(Ruling { permission, because, for_model, unsure, .. }), _) => CallRuling {
                unsure,
                ..CallRuling::new(permission, Basis::Rules { because, for_model })
            },
            (None, Some(decision)) => CallRuling::new(decision, Basis::Hooks),
            (None, None) => CallRuling::asking("no hook decided, so the person does".to_owned()),
        };
        // Claude Code never sends a call without its main field. It is not denied, because a denial
        // would make a test of a guard pass for the wrong reason.
        if let Err(InputError::Missing(field @ ("command" | "file_path" | "notebook_path" | "url"))) =
            check_input(tool, input.as_ref().unwrap_or(original))
            && result.permission == Permission::Allow
        {
            let because = format!("the call has no `{field}`, so no rule can judge it");
            result = CallRuling { unsure: true, ..CallRuling::asking(because) };
        }
        Ok(Some(CallRuling { input, ..result }))
    }
}

/// What the rules and the mode make of the hooks' vote.
#[derive(Debug)]
pub(crate) struct CallRuling {
    pub(crate) permission: Permission,
    pub(crate) unsure: bool,
    pub(crate) basis: Basis,
    /// A hook's rewrite, as the tool takes it.
    pub(crate) input: Option<Object>,
}

/// What a [`CallRuling`] rests on.
#[derive(Debug)]
pub(crate) enum Basis {
    /// The vote stands.
    Hooks,
    Rules {
        because: String,
        for_model: Option<String>,
    },
    /// The tool does not take this hook's `updatedInput`.
    RejectedRewrite {
        hook: usize,
        fault: String,
    },
}

impl CallRuling {
    pub(crate) fn new(permission: Permission, basis: Basis) -> Self {
        Self { permission, unsure: false, basis, input: None }
    }

    fn asking(because: String) -> Self {
        Self::new(Permission::Ask, Basis::Rules { because, for_model: None })
    }
}
