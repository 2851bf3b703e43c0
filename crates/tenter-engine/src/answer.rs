//! Answers: the JSON that hooks reply with.
//!
//! A command prints an [`Answer`] on stdout, an `http` hook sends it as the response body, and a
//! callback returns it. Claude Code is strict about it: one field of the wrong type, or one `null`,
//! voids the whole answer. [`Answer::from_object`] applies the same checks.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::shape::{self, Field, Mismatch, Null, Shape, record, shaped};
use crate::{Behavior, EventKind, Object, Permission, PermissionMode};

record! {
    /// What one hook says. Every field is optional, and none may be `null`.
    Answer {
        /// `false` ends the turn, on the events that honour it.
        proceed as "continue": Option<bool>,
        /// Shown when the turn ends.
        stop_reason as "stopReason": Option<String>,
        /// Blocks what the event announces, or approves a tool call.
        decision: Option<Decision>,
        /// The reason for the decision.
        reason: Option<String>,
        /// A message for the person.
        system_message as "systemMessage": Option<String>,
        /// Accepted, and without effect.
        suppress_output as "suppressOutput": Option<bool>,
        /// A title, notification or bell for an interactive terminal.
        terminal_sequence as "terminalSequence": Option<String>,
        /// The fields that only this event takes.
        specific as "hookSpecificOutput": Option<Specific>,
    }
}

record! {
    /// An answer's `hookSpecificOutput`. Each event takes the fields in its
    /// [`outputs`](crate::event::Spec::outputs).
    Specific {
        /// The event being answered.
        event as "hookEventName": String,
        /// Text for the model.
        additional_context as "additionalContext": Option<String>,
        /// What becomes of the call or the switch.
        permission_decision as "permissionDecision": Option<Permission>,
        /// The reason for that.
        permission_decision_reason as "permissionDecisionReason": Option<String>,
        /// Replaces the tool's whole input.
        updated_input as "updatedInput": Option<Object>,
        /// Answers in the person's place.
        decision: Option<RequestDecision>,
        /// Tells the model that it may try again.
        retry: Option<bool>,
        /// Replaces the tool's output.
        updated_tool_output as "updatedToolOutput": Option<Value>,
        /// Replaces an MCP tool's output.
        updated_mcp_tool_output as "updatedMCPToolOutput": Option<Value>,
        /// Text for auto mode's classifier.
        classifier_context as "classifierContext": Option<String>,
        /// The first prompt of a headless session.
        initial_user_message as "initialUserMessage": Option<String>,
        /// Names the session.
        session_title as "sessionTitle": Option<String>,
        /// Replaces the files that hooks have asked to watch.
        watch_paths as "watchPaths": Option<Vec<String>>,
        /// Looks for skills again.
        reload_skills as "reloadSkills": Option<bool>,
        /// Leaves the prompt out of the message that says it was blocked.
        suppress_original_prompt as "suppressOriginalPrompt": Option<bool>,
        /// Shown in place of the reply's text.
        display_content as "displayContent": Option<String>,
        /// The worktree that the hook made.
        worktree_path as "worktreePath": Option<String>,
        /// Answers an MCP server's question.
        action: Option<Action>,
        /// The values for that answer.
        content: Option<Object>,
    }
}

record! {
    /// A permission rule in an update.
    RuleValue {
        /// The tool.
        tool_name as "toolName": String,
        /// What stands in the brackets.
        rule_content as "ruleContent": Option<String>,
    }
}

/// Writes the rule as it appears in a settings file, such as `Bash(npm test)`.
impl std::fmt::Display for RuleValue {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.tool_name)?;
        let Some(content) = self.rule_content.as_deref().filter(|it| !it.is_empty()) else {
            return Ok(());
        };
        write!(f, "({})", content.replace('\\', "\\\\").replace('(', "\\(").replace(')', "\\)"))
    }
}

/// An answer's top-level `decision`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Decision {
    /// As exit 2.
    Block,
    /// As `allow`, on PreToolUse alone.
    Approve,
}

/// A reply to an MCP server's question.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Action {
    /// The question is answered.
    Accept,
    /// It is refused.
    Decline,
    /// It is dismissed.
    Cancel,
}

/// A PermissionRequest hook's decision.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "behavior", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum RequestDecision {
    /// The call runs.
    Allow {
        /// Replaces the tool's whole input.
        #[serde(skip_serializing_if = "Option::is_none")]
        updated_input: Option<Object>,
        /// Changes rules, directories or the mode.
        #[serde(skip_serializing_if = "Option::is_none")]
        updated_permissions: Option<Vec<PermissionUpdate>>,
    },
    /// The call is refused.
    Deny {
        /// Tells the model why.
        #[serde(skip_serializing_if = "Option::is_none")]
        message: Option<String>,
        /// Also ends the turn.
        #[serde(skip_serializing_if = "Option::is_none")]
        interrupt: Option<bool>,
    },
}

/// A change to the permission rules, the working directories or the mode.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "type", rename_all = "camelCase")]
#[allow(missing_docs, reason = "the variants and fields are Claude Code's, under its names")]
pub enum PermissionUpdate {
    AddRules { rules: Vec<RuleValue>, behavior: Behavior, destination: Destination },
    ReplaceRules { rules: Vec<RuleValue>, behavior: Behavior, destination: Destination },
    RemoveRules { rules: Vec<RuleValue>, behavior: Behavior, destination: Destination },
    AddDirectories { directories: Vec<String>, destination: Destination },
    RemoveDirectories { directories: Vec<String>, destination: Destination },
    SetMode { mode: PermissionMode, destination: Destination },
}

/// Where a [`PermissionUpdate`] is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub enum Destination {
    /// In memory, until the session ends.
    Session,
    /// In memory, as `session`.
    CliArg,
    /// In `.claude/settings.local.json`.
    LocalSettings,
    /// In `.claude/settings.json`.
    ProjectSettings,
    /// In the user's settings.
    UserSettings,
}

const DESTINATION: Field = Field::of::<Destination>("destination");
const RULES: &[Field] =
    &[Field::of::<Vec<RuleValue>>("rules"), Field::of::<Behavior>("behavior"), DESTINATION];
const DIRECTORIES: &[Field] = &[Field::of::<Vec<String>>("directories"), DESTINATION];

shaped! {
    Decision => Shape::OneOf(&["block", "approve"]),
    Action => Shape::OneOf(&["accept", "decline", "cancel"]),
    Permission => Shape::OneOf(&["allow", "deny", "ask", "defer"]),
    Behavior => Shape::OneOf(&["allow", "deny", "ask"]),
    Destination => Shape::OneOf(&["session", "cliArg", "localSettings", "projectSettings", "userSettings"]),
    RequestDecision => Shape::Tagged { tag: "behavior", variants: &[
        ("allow", &[
            Field::of::<Option<Object>>("updatedInput"),
            Field::of::<Option<Vec<PermissionUpdate>>>("updatedPermissions"),
        ]),
        ("deny", &[Field::of::<Option<String>>("message"), Field::of::<Option<bool>>("interrupt")]),
    ]},
    PermissionUpdate => Shape::Tagged { tag: "type", variants: &[
        ("addRules", RULES), ("replaceRules", RULES), ("removeRules", RULES),
        ("addDirectories", DIRECTORIES), ("removeDirectories", DIRECTORIES),
        ("setMode", &[Field::of::<PermissionMode>("mode"), DESTINATION]),
    ]},
}

/// The key under which an answer holds the fields of its own event.
pub(crate) const SPECIFIC: &str = "hookSpecificOutput";

impl EventKind {
    /// The fields that `hookSpecificOutput` takes on this event, apart from `hookEventName`.
    pub fn output_fields(self) -> impl Iterator<Item = Field> {
        let taken =
            Specific::FIELDS.iter().filter(move |field| self.spec().outputs.contains(&field.name));
        taken.map(move |&field| match (self, field.name) {
            (_, "decision" | "worktreePath") => Field { required: true, ..field },
            (Self::PreModelSwitch, "permissionDecision") => {
                Field::of::<Option<Behavior>>(field.name)
            }
            _ => field,
        })
    }
}

impl Answer {
    /// Blocks what the event announces. On PreToolUse that is a denial.
    pub fn block(reason: impl Into<String>) -> Self {
        Self { decision: Some(Decision::Block), reason: Some(reason.into()), ..Self::default() }
    }

    /// Checks an answer as Claude Code does: unknown keys are ignored, and one wrong field voids it
    /// all. `hookSpecificOutput` is checked against the event that it names.
    pub fn from_object(mut object: Object) -> Result<Self, Mismatch> {
        if let Some(Value::Object(specific)) = object.get_mut(SPECIFIC) {
            keep_own_fields(specific).map_err(|mismatch| mismatch.within(SPECIFIC))?;
        }
        shape::check_fields(Self::FIELDS, &object, Null::IsWrong)?;
        serde_json::from_value(Value::Object(object))
            .map_err(|error| Mismatch::new("the answer", format!("cannot be read: {error}")))
    }

    pub(crate) fn blocks(&self) -> bool {
        self.decision == Some(Decision::Block)
    }

    pub(crate) fn context(&self) -> Option<&str> {
        self.specific.as_ref()?.additional_context.as_deref().filter(|text| !text.is_empty())
    }
}

/// Checks `hookSpecificOutput` against the event that it names, and removes the fields that this
/// event does not take.
fn keep_own_fields(specific: &mut Object) -> Result<(), Mismatch> {
    const NAME: Field = Field::of::<String>("hookEventName");
    NAME.check(specific, Null::IsWrong)?;
    let name = specific[NAME.name].as_str().unwrap_or_default();
    let kind = match EventKind::named(name) {
        Some(kind) if !kind.spec().outputs.is_empty() => kind,
        Some(_) => {
            return Err(Mismatch::new(
                NAME.name,
                format!("names {name}, which takes no `{SPECIFIC}`"),
            ));
        }
        None => {
            return Err(Mismatch::new(
                NAME.name,
                format!("is wrong: {}", EventKind::unknown(name)),
            ));
        }
    };
    kind.output_fields().try_for_each(|field| field.check(specific, Null::IsWrong))?;
    specific.retain(|name, _| name == NAME.name || kind.spec().outputs.contains(&name.as_str()));
    Ok(())
}
