//! The built-in tools: their names, and how permissions treat them.

/// The canonical names of Claude Code's own tools. A session offers only some of them.
pub const BUILT_IN_TOOLS: &[&str] = &[
    "Agent",
    "Artifact",
    "AskUserQuestion",
    "Bash",
    "CronCreate",
    "CronDelete",
    "CronList",
    "Edit",
    "EndConversation",
    "EnterPlanMode",
    "EnterWorktree",
    "ExitPlanMode",
    "ExitWorktree",
    "Glob",
    "Grep",
    "LSP",
    "ListAgents",
    "ListMcpResourcesTool",
    "Monitor",
    "NotebookEdit",
    "PowerShell",
    "PushNotification",
    "Read",
    "ReadMcpResourceTool",
    "RemoteTrigger",
    "ReportFindings",
    "ScheduleWakeup",
    "SendMessage",
    "SendUserFile",
    "Skill",
    "TaskCreate",
    "TaskGet",
    "TaskList",
    "TaskOutput",
    "TaskStop",
    "TaskUpdate",
    "TodoWrite",
    "ToolSearch",
    "WaitForMcpServers",
    "WebFetch",
    "WebSearch",
    "Workflow",
    "Write",
];

const RENAMED: &[(&str, &[&str])] = &[
    ("Agent", &["Task"]),
    ("ListAgents", &["ListPeers"]),
    ("TaskStop", &["KillShell", "KillBash"]),
];

/// Today's name for a tool: `Task` gives `Agent`. Any other name is returned as it is.
pub fn canonical_tool(name: &str) -> &str {
    let renamed = RENAMED.iter().find(|(_, former)| former.contains(&name));
    renamed.map_or(name, |(current, _)| current)
}

/// The old names that a tool still answers to in matchers, conditions and rules.
pub fn former_names(tool: &str) -> &'static [&'static str] {
    let renamed = RENAMED.iter().find(|(current, _)| *current == tool);
    renamed.map_or(&[], |(_, former)| former)
}

/// Tools that permissions treat alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    Shell,
    PowerShell,
    Read,
    Search,
    Edit,
    WebFetch,
    Agent,
    Skill,
    /// Needs no permission.
    NeedsNoPermission,
    /// Its very purpose is to ask a person.
    Question,
    /// Asks unless a rule allows it.
    NeedsApproval,
    /// Its own checks are not known.
    Unknown,
}

impl Family {
    pub(crate) fn of(tool: &str) -> Self {
        match tool {
            "Bash" | "Monitor" => Self::Shell,
            "PowerShell" => Self::PowerShell,
            "Read" => Self::Read,
            "Glob" | "Grep" => Self::Search,
            "Edit" | "Write" | "NotebookEdit" => Self::Edit,
            "WebFetch" => Self::WebFetch,
            "Agent" => Self::Agent,
            "Skill" => Self::Skill,
            "AskUserQuestion" | "ExitPlanMode" => Self::Question,
            "CronCreate"
            | "CronDelete"
            | "CronList"
            | "EnterPlanMode"
            | "ListAgents"
            | "ListMcpResourcesTool"
            | "ReadMcpResourceTool"
            | "TaskCreate"
            | "TaskGet"
            | "TaskList"
            | "TaskOutput"
            | "TaskStop"
            | "TaskUpdate"
            | "TodoWrite"
            | "ToolSearch" => Self::NeedsNoPermission,
            "WebSearch" => Self::NeedsApproval,
            _ if tool.starts_with("mcp__") => Self::NeedsApproval,
            _ => Self::Unknown,
        }
    }
}

/// The input that a tool's own specifier is about, which `param:value` rules cannot name.
pub(crate) fn main_field(tool: &str) -> Option<&'static str> {
    match tool {
        "Bash" | "Monitor" | "PowerShell" => Some("command"),
        "Read" | "Edit" | "Write" => Some("file_path"),
        "Glob" | "Grep" => Some("path"),
        "NotebookEdit" => Some("notebook_path"),
        "WebFetch" => Some("url"),
        _ => None,
    }
}
