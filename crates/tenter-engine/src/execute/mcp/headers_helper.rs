//! An MCP server's `headersHelper`: a command that prints the headers to connect with.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use crate::execute::Job;
use crate::execute::capture::{Capture, End};
use crate::execute::deadline::Deadline;
use crate::execute::process::{self, Launch};
use crate::interpret::Failure;
use crate::js;
use crate::load::HeadersHelper;

const TIME_LIMIT: Duration = Duration::from_secs(10);

pub(super) async fn run(
    job: &Job,
    server: &str,
    url: &str,
    helper: &HeadersHelper,
) -> Result<BTreeMap<String, String>, Failure> {
    let failed = |why: &str| Failure::internal(format!("its `headersHelper` {why}"));
    let mut inherited = job.config.child_environment.clone();
    if !helper.is_the_users_own {
        inherited = inherited.without_secrets();
    }
    let mut own = helper.env.clone();
    own.set("CLAUDE_CODE_MCP_SERVER_NAME", server);
    own.set("CLAUDE_CODE_MCP_SERVER_URL", url);
    let (program, args) =
        job.config.shell.for_line(helper.command.clone()).map_err(|_| failed("needs bash"))?;
    let launch = Launch { program, args, cwd: &helper.cwd, inherited: &inherited, own };
    let started = process::start(&launch, &job.services.tasks)
        .map_err(|error| failed(&format!("did not start: {error}")))?;
    let mut capture = Capture::new(started, Arc::default(), false);
    match capture.run(Deadline::after(TIME_LIMIT).as_mut()).await {
        // What it printed is secret, so no message repeats it.
        Ok(End::Exited(exit)) if exit.code == Some(0) => {
            serde_json::from_str(js::trim(&exit.stdout))
                .map_err(|_| failed("printed no JSON object of strings"))
        }
        Ok(End::TimedOut) => Err(failed("timed out")),
        _ => Err(failed("failed")),
    }
}
