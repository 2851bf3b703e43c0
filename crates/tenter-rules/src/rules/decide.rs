//! The final decision: a call's [`Assessment`] under the rules, combined with the hooks' verdict
//! and the mode.

use super::Rules;
use super::assessment::{Assessment, fits};
use crate::{Behavior, HookVerdict, Permission, PermissionMode, Ruling, ToolCall};

const DONT_ASK_ADVICE: &str = "IMPORTANT: You *may* attempt to accomplish this action using other \
    tools that might naturally be used to accomplish this goal, e.g. using head instead of cat. But \
    you *should not* attempt to work around this denial in malicious ways, e.g. do not use your \
    ability to run tests to execute non-test actions. You should only try to work around this \
    restriction in reasonable ways that do not attempt to bypass the intent behind this denial. If \
    you believe this capability is essential to complete the user's request, STOP and explain to \
    the user what you were trying to do and why you need this permission. Let the user decide how \
    to proceed.";

impl Rules {
    /// The refusal of a call that ends before any hook runs, in every mode: its tool is hidden by
    /// a deny rule, or it names a denied file.
    pub fn before_hooks(&self, call: &ToolCall, _mode: PermissionMode) -> Option<Ruling> {
        let tool = call.tool;
        if let Some(rule) = self.restricting_tool(Behavior::Deny, call) {
            let because = format!("{}, which hides the tool from the model", fits(rule, tool));
            return Some(Ruling::refusal(
                because,
                format!("Error: No such tool available: {tool}"),
            ));
        }
        match self.refused_path(call)? {
            Assessment::Denied { because, for_model } => Some(Ruling::refusal(because, for_model)),
            _ => None,
        }
    }

    /// What becomes of a call once the PreToolUse hooks have answered.
    pub fn decide(&self, call: &ToolCall, mode: PermissionMode, hooks: HookVerdict) -> Ruling {
        match hooks.decision {
            Some(Permission::Deny) => {
                return Ruling::from_hook(Permission::Deny, "a hook denies it");
            }
            // The rules have their say when the run is resumed.
            Some(Permission::Defer) => {
                return Ruling::from_hook(Permission::Defer, "a hook defers it");
            }
            _ => {}
        }
        let assessment = match self.refused_path(call) {
            Some(Assessment::Denied { because, for_model }) if hooks.rewritten => {
                return Ruling::refusal(
                    because,
                    refused_rewrite("PreToolUse", call.tool, &for_model),
                );
            }
            Some(refused) => refused,
            None => self.assess(call, mode),
        };
        combine(assessment, call.tool, mode, hooks)
    }

    /// What stops a call that a PermissionRequest hook has allowed with an `updatedInput`.
    ///
    /// Nobody is asked a second time, so an ask rule or a safety check denies the call, even if
    /// the input is unchanged.
    pub fn recheck(&self, call: &ToolCall, mode: PermissionMode) -> Option<Ruling> {
        let tool = call.tool;
        if let Some(Assessment::Denied { because, for_model }) = self.refused_path(call) {
            return Some(Ruling::refusal(
                because,
                refused_rewrite("PermissionRequest", tool, &for_model),
            ));
        }
        match self.assess(call, mode) {
            Assessment::Denied { because, for_model } => Some(Ruling::refusal(because, for_model)),
            Assessment::Undecidable(because) => Some(Ruling::unsure(because)),
            Assessment::Protected(because) if mode == PermissionMode::BypassPermissions => {
                Some(Ruling::unsure(because))
            }
            Assessment::MustAsk(because) | Assessment::Protected(because) => Some(Ruling::refusal(
                format!("{because}, and nobody is asked again about a hook's `updatedInput`"),
                format!(
                    "Claude requested permissions to use {tool}, but you haven't granted it yet."
                ),
            )),
            _ => None,
        }
    }
}

/// The order of the arms is the order of precedence. Those before the hooks' are what a hook's
/// `allow` cannot override.
fn combine(assessment: Assessment, tool: &str, mode: PermissionMode, hooks: HookVerdict) -> Ruling {
    let hook_allows = hooks.decision == Some(Permission::Allow);
    let bypasses = mode == PermissionMode::BypassPermissions;
    // Plan mode uses the classifier too, wherever auto mode is available.
    let may_classify = matches!(mode, PermissionMode::Auto | PermissionMode::Plan);
    let classified =
        |because| Ruling::unsure(format!("{because}; in {mode} mode a classifier may decide"));
    match assessment {
        Assessment::Denied { because, for_model } => Ruling::refusal(because, for_model),
        Assessment::Undecidable(because) => Ruling::unsure(because),
        Assessment::MustAsk(because) => ask(because, tool, mode),
        Assessment::Question(because) if !(hook_allows && hooks.rewritten) => {
            ask(because, tool, mode)
        }
        Assessment::Protected(because) | Assessment::ChangesInPlanMode(because) if may_classify => {
            classified(because)
        }
        Assessment::Protected(because) if !bypasses => ask(because, tool, mode),
        _ if hooks.decision == Some(Permission::Ask) => {
            Ruling::from_hook(Permission::Ask, "a hook asks")
        }
        _ if hook_allows => Ruling::from_hook(Permission::Allow, "a hook allows it"),
        _ if hooks.rewritten && mode == PermissionMode::Auto => {
            classified("a hook rewrote the input".to_owned())
        }
        Assessment::Approved(because) => Ruling::new(Permission::Allow, because),
        _ if bypasses => Ruling::new(Permission::Allow, "bypassPermissions mode approves it"),
        Assessment::Unapproved(because) | Assessment::MaybeApproved(because) if may_classify => {
            classified(because)
        }
        Assessment::MaybeApproved(because) => Ruling::unsure(because),
        Assessment::Unapproved(because)
        | Assessment::ChangesInPlanMode(because)
        | Assessment::Protected(because)
        | Assessment::Question(because) => ask(because, tool, mode),
    }
}

fn ask(because: String, tool: &str, mode: PermissionMode) -> Ruling {
    if mode != PermissionMode::DontAsk {
        return Ruling::new(Permission::Ask, because);
    }
    Ruling::refusal(
        format!("{because}, and dontAsk mode denies what would ask"),
        format!(
            "Permission to use {tool} has been denied because Claude Code is running in don't ask mode. {DONT_ASK_ADVICE}"
        ),
    )
}

fn refused_rewrite(event: &str, tool: &str, refusal: &str) -> String {
    format!(
        "{event} hook for {tool} returned updatedInput that the tool refused: {refusal}\n\
         The tool input from the model was valid; the hook's rewrite of it was not."
    )
}
