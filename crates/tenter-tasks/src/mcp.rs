//! The MCP server through which an agent lists tasks and asks for changes to them.

use std::time::Duration;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities,
    ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::{Value, json};
use tenter_engine::PermissionMode;
use tokio::io::{AsyncRead, AsyncWrite};

use crate::{Change, Error, Fields, Name, Origin, Result, Tasks};

/// As in Claude Desktop, so that a prompt which names its tools works here.
pub(crate) const SERVER: &str = "scheduled-tasks";
const LIST: &str = "list_scheduled_tasks";
const CREATE: &str = "create_scheduled_task";
const UPDATE: &str = "update_scheduled_task";
const PAUSE: &str = "pause_scheduled_task";
pub(crate) const TOOLS: [&str; 4] = [LIST, CREATE, UPDATE, PAUSE];

/// How often a waiting call reports progress. An MCP client gives up on a call that reports none.
const HEARTBEAT: Duration = Duration::from_secs(20);

/// Serves until `input` ends.
pub async fn serve(
    tasks: Tasks,
    input: impl AsyncRead + Send + Unpin + 'static,
    output: impl AsyncWrite + Send + Unpin + 'static,
) -> Result<()> {
    let origin = tasks.enclosing_run()?.unwrap_or(Origin::Agent);
    let failed = |error: &dyn std::error::Error| Error::Program(format!("MCP: {error}"));
    let running =
        Server { tasks, origin }.serve((input, output)).await.map_err(|error| failed(&error))?;
    running.waiting().await.map(drop).map_err(|error| failed(&error))
}

struct Server {
    tasks: Tasks,
    origin: Origin,
}

impl Server {
    async fn call(&self, tool: &str, mut arguments: Value) -> Result<String> {
        let (name, change) = match tool {
            LIST => return self.list(arguments),
            CREATE => Change::addition(arguments)?,
            _ => {
                let name = Name::take_from(&mut arguments)?;
                let mut fields = Fields::from_json(arguments)?;
                if tool == PAUSE {
                    fields.paused.get_or_insert(true);
                }
                (name, Change::Edit(fields))
            }
        };
        Ok(self.tasks.propose(&name, &change, self.origin).await?.message)
    }

    fn list(&self, mut arguments: Value) -> Result<String> {
        let now = jiff::ZonedDateTime::now().strftime("%FT%T%:z").to_string();
        let tasks = if arguments["name"].is_null() {
            json!(self.tasks.list()?)
        } else {
            json!([self.tasks.show(&Name::take_from(&mut arguments)?)?])
        };
        Ok(json!({"now": now, "tasks": tasks}).to_string())
    }

    /// The task whose run this server belongs to, so that the model can refer to its own task.
    fn own_task(&self) -> Option<Name> {
        let Origin::Run(id) = self.origin else { return None };
        let is_own = |task: &crate::Summary| task.last_run.as_ref().is_some_and(|run| run.id == id);
        Some(self.tasks.list().ok()?.into_iter().find(is_own)?.settings.name)
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let own =
            self.own_task().map(|name| format!(" This session is a run of the task `{name}`."));
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("tenter", env!("CARGO_PKG_VERSION")))
            .with_instructions(format!(
                "Tasks that run Claude Code on a schedule on this computer. Each change waits until \
                 the user allows it on the Tenter board.{}",
                own.unwrap_or_default()
            ))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(tools()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        if !TOOLS.contains(&&*request.name) {
            return Err(ErrorData::invalid_params(format!("no tool {}", request.name), None));
        }
        let heartbeat = async {
            for beat in 1_u32.. {
                if let Some(token) = context.meta.get_progress_token() {
                    let progress = ProgressNotificationParam::new(token, beat.into())
                        .with_message("Waiting for approval on the Tenter board");
                    _ = context.peer.notify_progress(progress).await;
                }
                tokio::time::sleep(HEARTBEAT).await;
            }
        };
        let cancelled = Err(Error::NotApproved("the call was cancelled".into()));
        let result = tokio::select! {
            biased;
            done = self.call(&request.name, request.arguments.unwrap_or_default().into()) => done,
            _ = context.ct.run_until_cancelled(heartbeat) => cancelled,
        };
        Ok(CallToolResponse::from(match result {
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
            Err(error) => CallToolResult::error(vec![ContentBlock::text(error.to_string())]),
        }))
    }
}

fn tools() -> Vec<Tool> {
    let text = |about: &str| json!({"type": "string", "description": about});
    let flag = |about: &str| json!({"type": "boolean", "description": about});
    let name = text("The task's name: letters, digits and hyphens");
    let fields = json!({
        "name": name,
        "schedule": text(
            "In local time: `manual`, `hourly`, `daily 09:00`, `weekdays 09:00`, `weekly mon 09:00`, \
             five cron fields, or `once 2030-01-31 09:00`"
        ),
        "folder": text("The absolute path of the folder that it runs in"),
        "prompt": text("What each run is asked. A run is a fresh session, and knows nothing else"),
        "description": text("One line"),
        "permission_mode": {
            "type": "string",
            "enum": PermissionMode::ALL,
            "description": "In `default`, a run waits for the user whenever it needs permission",
        },
        "model": text("A model's name or alias, or `default`"),
        "worktree": flag("Give each run a git worktree of its own"),
        "time_limit": text("How long a run may work, such as `30m` or `2h`"),
        "paused": flag("Set the schedule aside"),
    });
    let tool = |name, about: &str, properties: &Value, required: &[&str]| {
        let schema = json!({"type": "object", "properties": properties, "required": required,
            "additionalProperties": false});
        let asks = if name == LIST { "" } else { " It waits for the user's approval each time." };
        Tool::new(name, format!("{about}{asks}"), rmcp::model::object(schema))
            .with_annotations(ToolAnnotations::new().read_only(name == LIST).open_world(false))
    };
    let pausing = json!({"name": name, "paused": flag("False resumes it")});
    let listing = "List the scheduled tasks. With a name, give that one with its prompt.";
    vec![
        tool(LIST, listing, &json!({"name": name}), &[]),
        tool(
            CREATE,
            "Create a scheduled task.",
            &fields,
            &["name", "schedule", "folder", "prompt"],
        ),
        tool(UPDATE, "Change the given fields of a scheduled task.", &fields, &["name"]),
        tool(PAUSE, "Pause or resume a scheduled task.", &pausing, &["name"]),
    ]
}
