//! The 35 events: each one's input, and how Claude Code treats its hooks.
//!
//! A field is required only if hooks cannot be chosen or judged without it.

use std::time::Duration;

use serde_json::{Number, Value};

use super::columns::Audience::{Both, Model, Nobody, User};
use super::columns::Block::{Halts, OnlyTells, Prevents};
use super::columns::{AppliesTo, Framing, Halt, OpenOutput, Product, Progress, Subject, Voting};
use super::spec::Spec;
use crate::HandlerKind::{Command, Http, McpTool, Prompt};
use crate::Object;

type Text = Option<String>;
type Flag = Option<bool>;
type Count = Option<Number>;

const THIRTY_SECONDS: Duration = Duration::from_secs(30);
const TASK: &str =
    r#"{"task_id":"1","task_subject":"Fix the login test","task_description":"It fails on CI."}"#;
const SWITCH: &str = r#"{"from_model":"claude-opus-5-6","to_model":"claude-sonnet-5-6","requested_model":"sonnet","source":"command","context_tokens":24000,"prompt_cache_warm":true,"cache_ttl":"5m","estimated_cache_write_usd":0.09,"pricing":"catalog"}"#;

super::events! {
    /// A session begins or restarts.
    SessionStart {
        source: String, session_title: Text, seconds_since_last_response: Count, context_tokens: Count,
        prompt_cache_likely_expired: Flag, estimated_cache_write_usd: Count,
    } => Spec {
        subject: Subject::Field("source"), values: &["startup", "resume", "clear", "compact", "fork"],
        handlers: &[Command, McpTool], env_file: true, block: OnlyTells(User), text: Model, message: User,
        outputs: &["additionalContext", "initialUserMessage", "sessionTitle", "watchPaths", "reloadSkills"],
        joins_context: true, names_subject: true,
        example: r#"{"source":"startup"}"#, ..Spec::OBSERVED
    },
    /// Claude Code was started with `--init`, `--init-only` or `--maintenance`.
    Setup { trigger: String } => Spec {
        subject: Subject::Field("trigger"), values: &["init", "maintenance"], handlers: &[Command],
        env_file: true, outputs: &["additionalContext"], context: Nobody,
        example: r#"{"trigger":"init"}"#, ..Spec::OBSERVED
    },
    /// A session ends.
    SessionEnd { reason: String } => Spec {
        subject: Subject::Field("reason"), values: &["clear", "resume", "logout", "prompt_input_exit", "other"],
        timeout: Duration::from_millis(1500), shares_budget: true, block: OnlyTells(User),
        example: r#"{"reason":"other"}"#, ..Spec::OBSERVED
    },
    /// A CLAUDE.md or rules file loads.
    InstructionsLoaded {
        file_path: Text, memory_type: Text, load_reason: String, globs: Option<Vec<String>>,
        trigger_file_path: Text, parent_file_path: Text,
    } => Spec {
        subject: Subject::Field("load_reason"),
        values: &["session_start", "nested_traversal", "path_glob_match", "include", "compact"],
        example: r#"{"file_path":"./CLAUDE.md","memory_type":"Project","load_reason":"session_start"}"#,
        ..Spec::OBSERVED
    },
    /// A prompt is sent, before any command in it expands.
    UserPromptSubmit { prompt: String, session_title: Text, source: Text, attachments: Option<Value> } => Spec {
        timeout: THIRTY_SECONDS,
        outputs: &["additionalContext", "sessionTitle", "suppressOriginalPrompt"],
        excuses_missing_script: AppliesTo::Plugins,
        progress: Progress::NewTurn,
        example: r#"{"prompt":"Fix the failing test."}"#, ..Spec::PROMPT
    },
    /// A typed skill, command or MCP prompt expands.
    UserPromptExpansion {
        expansion_type: Text, command_name: String, command_args: Text, command_source: Text, prompt: Text,
    } => Spec {
        subject: Subject::Field("command_name"),
        outputs: &["additionalContext", "suppressOriginalPrompt"],
        example: r#"{"expansion_type":"slash_command","command_name":"review","command_args":"","command_source":"projectSettings","prompt":"/review"}"#,
        ..Spec::PROMPT
    },
    /// A skill's inline shell command is about to run.
    PreSkillShellCommand {
        tool_name: String, tool_input: Object, tool_use_id: Text, command_name: Text, command_source: Text,
        invoked_by: Text,
    } => Spec {
        subject: Subject::Tool, values: &["Bash", "PowerShell"], block: Prevents(Both), message: User, halts: true,
        outputs: &["permissionDecision", "permissionDecisionReason", "updatedInput"],
        guards: true, exit_two_survives: true, halt: Halt::BesideBlock, framing: Framing::SkippedCommand,
        example: r#"{"tool_name":"Bash","tool_input":{"command":"git status"},"tool_use_id":"toolu_01","command_name":"review","command_source":"projectSettings","invoked_by":"user"}"#,
        ..Spec::OBSERVED
    },
    /// Lines of a reply are about to be shown.
    MessageDisplay { turn_id: Text, message_id: Text, index: Count, is_final as "final": Flag, delta: Text } => Spec {
        timeout: Duration::from_secs(10), outputs: &["displayContent"],
        example: r#"{"turn_id":"turn-1","message_id":"message-1","index":0,"final":true,"delta":"The tests pass."}"#,
        ..Spec::OBSERVED
    },
    /// A tool call is about to be given or refused permission.
    PreToolUse { tool_name: String, tool_input: Object, tool_use_id: Text, mcp_server: Option<Object> } => Spec {
        subject: Subject::Tool, block: Prevents(Model),
        outputs: &["permissionDecision", "permissionDecisionReason", "updatedInput", "additionalContext"],
        guards: true, exit_two_survives: true, timeout_blocks: AppliesTo::Callbacks, voting: Voting::Strictest,
        unfinished_json: OpenOutput::Block, open_grant: OpenOutput::Block, joins_context: true,
        progress: Progress::Work,
        example: r#"{"tool_name":"Bash","tool_input":{"command":"npm test"},"tool_use_id":"toolu_01"}"#,
        ..Spec::IN_TURN
    },
    /// A person is about to be asked for permission.
    PermissionRequest {
        tool_name: String, tool_input: Object, permission_suggestions: Option<Vec<Object>>,
        mcp_server: Option<Object>,
    } => Spec {
        subject: Subject::Tool, handlers: &[Command, Http, McpTool, Prompt], outputs: &["decision"],
        guards: true, exit_two_survives: true, open_grant: OpenOutput::Discard, voting: Voting::First,
        example: r#"{"tool_name":"Bash","tool_input":{"command":"npm test"},"permission_suggestions":[]}"#,
        ..Spec::OBSERVED
    },
    /// Auto mode refused a call.
    PermissionDenied {
        tool_name: String, tool_input: Object, tool_use_id: Text, reason: Text, mcp_server: Option<Object>,
    } => Spec {
        subject: Subject::Tool, message: Nobody, halts: false, outputs: &["retry"],
        example: r#"{"tool_name":"Bash","tool_input":{"command":"npm publish"},"tool_use_id":"toolu_01","reason":"Publishing was not asked for."}"#,
        ..Spec::IN_TURN
    },
    /// A tool succeeded.
    PostToolUse {
        tool_name: String, tool_input: Object, tool_response: Option<Value>, tool_use_id: Text,
        duration_ms: Count, mcp_server: Option<Object>,
    } => Spec {
        subject: Subject::Tool, block: OnlyTells(Model),
        outputs: &["additionalContext", "updatedToolOutput", "updatedMCPToolOutput", "classifierContext"],
        managed_go_first: false, open_grant: OpenOutput::Discard, framing: Framing::FromCommand,
        progress: Progress::Work,
        example: r#"{"tool_name":"Bash","tool_input":{"command":"npm test"},"tool_response":{"stdout":"","stderr":"","interrupted":false,"isImage":false,"noOutputExpected":false},"tool_use_id":"toolu_01","duration_ms":40}"#,
        ..Spec::IN_TURN
    },
    /// A tool that had started failed.
    PostToolUseFailure {
        tool_name: String, tool_input: Object, tool_use_id: Text, error: Text, is_interrupt: Flag,
        duration_ms: Count, mcp_server: Option<Object>,
    } => Spec {
        subject: Subject::Tool, block: OnlyTells(Model), halts: false,
        framing: Framing::FromCommand,
        example: r#"{"tool_name":"Bash","tool_input":{"command":"npm test"},"tool_use_id":"toolu_01","error":"Exit code 1","is_interrupt":false,"duration_ms":40}"#,
        ..Spec::IN_TURN
    },
    /// Every call of a batch is done.
    PostToolBatch { tool_calls: Option<Vec<Object>> } => Spec {
        block: Halts(Both),
        framing: Framing::FromCommand,
        example: r#"{"tool_calls":[{"tool_name":"Bash","tool_input":{"command":"npm test"},"tool_use_id":"toolu_01","tool_response":"ok"}]}"#,
        ..Spec::IN_TURN
    },
    /// The main agent is about to stop.
    Stop {
        stop_hook_active: Flag, last_assistant_message: Text, background_tasks: Option<Vec<Object>>,
        session_crons: Option<Vec<Object>>,
    } => Spec {
        example: r#"{"stop_hook_active":false,"last_assistant_message":"Done.","background_tasks":[],"session_crons":[]}"#,
        ..Spec::STOP
    },
    /// An API error ended the turn.
    StopFailure { error: String, error_details: Text, last_assistant_message: Text } => Spec {
        subject: Subject::Field("error"), narrow_matcher: true,
        values: &[
            "rate_limit", "overloaded", "authentication_failed", "oauth_org_not_allowed", "account_on_hold",
            "verification_required", "billing_error", "invalid_request", "model_not_found", "server_error",
            "max_output_tokens", "cloud_credential_error", "unknown",
        ],
        progress: Progress::NewTurn,
        example: r#"{"error":"rate_limit","last_assistant_message":"API Error: Rate limit reached"}"#,
        ..Spec::OBSERVED
    },
    /// An interrupt ended the main turn.
    Interrupt { source: String, reason: Text, via: Text } => Spec {
        subject: Subject::Field("source"), values: &["user", "session", "system"], timeout: THIRTY_SECONDS,
        progress: Progress::NewTurn,
        example: r#"{"source":"user","reason":"stop","via":"terminal"}"#, ..Spec::OBSERVED
    },
    /// A subagent starts or resumes.
    SubagentStart { agent_id: Text, agent_type: String } => Spec {
        subject: Subject::Field("agent_type"), outputs: &["additionalContext"],
        joins_context: true,
        example: r#"{"agent_id":"a01","agent_type":"general-purpose"}"#, ..Spec::OBSERVED
    },
    /// A subagent is about to stop.
    SubagentStop {
        agent_id: Text, agent_type: String, agent_transcript_path: Text, stop_hook_active: Flag,
        last_assistant_message: Text, background_tasks: Option<Vec<Object>>, session_crons: Option<Vec<Object>>,
    } => Spec {
        subject: Subject::Field("agent_type"), message: Nobody,
        example: r#"{"agent_id":"a01","agent_type":"general-purpose","stop_hook_active":false,"agent_transcript_path":"./agent-a01.jsonl","last_assistant_message":"Done.","background_tasks":[],"session_crons":[]}"#,
        ..Spec::STOP
    },
    /// A task is being created.
    TaskCreated { task_id: Text, task_subject: Text, task_description: Text, teammate_name: Text, team_name: Text } => Spec {
        halts: false, example: TASK, ..Spec::TEAMWORK
    },
    /// A task is being completed.
    TaskCompleted { task_id: Text, task_subject: Text, task_description: Text, teammate_name: Text, team_name: Text } => Spec {
        excuses_missing_script: AppliesTo::AllHooks, halts_only_with: Some("teammate_name"),
        resumes_work: true, example: TASK, ..Spec::TEAMWORK
    },
    /// A teammate is about to go idle.
    TeammateIdle { teammate_name: Text, team_name: Text } => Spec {
        resumes_work: true,
        json_blocks: false,
        example: r#"{"teammate_name":"reviewer","team_name":"release"}"#, ..Spec::TEAMWORK
    },
    /// Claude Code notifies the person.
    Notification { message: Text, title: Text, notification_type: String } => Spec {
        subject: Subject::Field("notification_type"), outputs: &["additionalContext"], context: Nobody,
        example: r#"{"message":"Claude needs your permission to use Bash","notification_type":"permission_prompt"}"#,
        ..Spec::OBSERVED
    },
    /// The conversation is about to be compacted.
    PreCompact { trigger: String, custom_instructions: Text } => Spec {
        subject: Subject::Field("trigger"), values: &["manual", "auto"], block: Prevents(User), text: Model,
        exit_two_survives: true, unfinished_json: OpenOutput::Block, product: Product::Instructions,
        example: r#"{"trigger":"manual","custom_instructions":null}"#, ..Spec::OBSERVED
    },
    /// The conversation was compacted.
    PostCompact { trigger: String, compact_summary: Text } => Spec {
        subject: Subject::Field("trigger"), values: &["manual", "auto"], block: OnlyTells(User), text: User,
        example: r#"{"trigger":"manual","compact_summary":"The login test was fixed."}"#, ..Spec::OBSERVED
    },
    /// A switch of model is requested.
    PreModelSwitch {
        from_model: Text, to_model: String, requested_model: Text, source: Text, context_tokens: Count,
        prompt_cache_warm: Flag, cache_ttl: Text, estimated_cache_write_usd: Count, pricing: Text,
    } => Spec {
        subject: Subject::Model, timeout: THIRTY_SECONDS, block: Prevents(User), message: User,
        timeout_blocks: AppliesTo::AllHooks, unfinished_json: OpenOutput::Block,
        outputs: &["permissionDecision", "permissionDecisionReason"], example: SWITCH, ..Spec::OBSERVED
    },
    /// The model changed.
    PostModelSwitch {
        from_model: Text, to_model: String, requested_model: Text, source: Text, context_tokens: Count,
        prompt_cache_warm: Flag, cache_ttl: Text, estimated_cache_write_usd: Count, pricing: Text,
    } => Spec {
        subject: Subject::Model, timeout: THIRTY_SECONDS, block: OnlyTells(User), text: Model, message: User,
        joins_context: true, text_is_context: true,
        outputs: &["additionalContext"], example: SWITCH, ..Spec::OBSERVED
    },
    /// A settings or skill file changed.
    ConfigChange { source: String, file_path: Text } => Spec {
        subject: Subject::Field("source"), block: Prevents(Nobody),
        values: &["user_settings", "project_settings", "local_settings", "policy_settings", "skills"],
        exit_two_survives: true, unblockable: Some("policy_settings"),
        example: r#"{"source":"project_settings","file_path":"./.claude/settings.json"}"#, ..Spec::OBSERVED
    },
    /// The main shell changed directory.
    CwdChanged { old_cwd: Text, new_cwd: Text } => Spec {
        env_file: true, block: OnlyTells(User), message: User, outputs: &["watchPaths"],
        example: r#"{"old_cwd":"./","new_cwd":"./src"}"#, ..Spec::OBSERVED
    },
    /// A watched file changed.
    FileChanged { file_path: String, event: Text } => Spec {
        subject: Subject::FileName, narrow_matcher: true, env_file: true, block: OnlyTells(User), message: User,
        outputs: &["watchPaths"], example: r#"{"file_path":"./.envrc","event":"change"}"#, ..Spec::OBSERVED
    },
    /// A working directory was added.
    DirectoryAdded { directory: Text, source: String } => Spec {
        subject: Subject::Field("source"), values: &["slash_command", "register_repo_root"], message: Model,
        example: r#"{"directory":"./vendor","source":"slash_command"}"#, ..Spec::OBSERVED
    },
    /// A worktree is needed; hooks make it in place of git.
    WorktreeCreate { name: Text } => Spec {
        only_zero_counts: true, product: Product::NewWorktree,
        block: Prevents(Both), outputs: &["worktreePath"], example: r#"{"name":"feature"}"#, ..Spec::OBSERVED
    },
    /// A worktree that a hook made is to be removed.
    WorktreeRemove { worktree_path: String } => Spec {
        only_zero_counts: true, product: Product::RemovedWorktree,
        block: Prevents(Nobody), example: r#"{"worktree_path":"./.claude/worktrees/feature"}"#, ..Spec::OBSERVED
    },
    /// An MCP server asks the person for input.
    Elicitation {
        mcp_server_name: String, message: Text, mode: Text, url: Text, elicitation_id: Text,
        requested_schema: Option<Object>,
    } => Spec {
        example: r#"{"mcp_server_name":"tracker","message":"Which project?","mode":"form","requested_schema":{"type":"object","properties":{"project":{"type":"string"}}}}"#,
        ..Spec::ELICITATION
    },
    /// The person answered an MCP server.
    ElicitationResult {
        mcp_server_name: String, action: Text, content: Option<Object>, mode: Text, elicitation_id: Text,
    } => Spec {
        example: r#"{"mcp_server_name":"tracker","action":"accept","content":{"project":"DOCS"},"mode":"form"}"#,
        ..Spec::ELICITATION
    },
}
