//! Answers that a test gives in place of a handler's.

use std::sync::Arc;

use super::Task;
use crate::interpret::{Exit, Failure, Reply};
use crate::{Handler, Hook, js};

/// What happens in place of running a handler. It is then read as the handler's own would be.
#[derive(Clone, Debug, PartialEq)]
pub enum StandIn {
    /// A command's stdout, the body of a 2xx response, an MCP tool's text, or a model's verdict.
    Replies(String),
    /// A command exits 1 and prints nothing; any other handler reports an error.
    Crashes,
    /// It reaches its timeout, at once.
    TimesOut,
}

/// Gives the stand-in for a hook that fires, or none to let it run.
pub type StandIns = Arc<dyn Fn(&Hook) -> Option<StandIn> + Send + Sync>;

pub(super) fn reply(task: &Task) -> Option<Reply> {
    let stand_in = task.job.config.options.stand_ins.as_ref()?(&task.hook)?;
    let exit = |code, stdout| Reply::Exited(Exit { code: Some(code), stdout, ..Exit::default() });
    Some(match (stand_in, &task.hook.handler) {
        (_, Handler::Command(handler)) if handler.background => Reply::Detached,
        (StandIn::TimesOut, _) => Reply::TimedOut(task.limit),
        (StandIn::Crashes, Handler::Command(_)) => exit(1, String::new()),
        (StandIn::Crashes, _) => Reply::Failed(Failure::error_reply("its stand-in fails")),
        (StandIn::Replies(text), Handler::Command(_)) => exit(0, text),
        (StandIn::Replies(text), Handler::McpTool(_)) => Reply::ToolText(text),
        (StandIn::Replies(text), Handler::Http(_) | Handler::Callback(_)) => Reply::Document(text),
        (StandIn::Replies(text), Handler::Prompt(_) | Handler::Agent(_)) => {
            let verdict = js::parse(&text).ok().filter(serde_json::Value::is_object);
            verdict.and_then(|verdict| serde_json::from_value(verdict).ok()).map_or_else(
                || Reply::Failed(Failure::error_reply("its stand-in's reply is not a verdict")),
                Reply::Judged,
            )
        }
    })
}
