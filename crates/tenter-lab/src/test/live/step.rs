//! The parts of a live test that happen inside its sandbox, where Claude Code runs.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tenter_engine::tools::{Config, PackedOutcome};
use tenter_engine::{CancellationToken, Options, PermissionMode};

use super::TIME_LIMIT;
use super::conversation::{Record, converse};
use super::launch::Launch;
use super::scenario::Scenario;
use super::servers::Remotes;
use crate::test::Test;
use crate::{Error, Result};

#[derive(Serialize, Deserialize)]
pub(crate) enum Step {
    /// Gives the [`SessionSettings`].
    Describe,
    /// Has the model write a scratch file, which a rule and a callback allow, and sees that the
    /// deferral stops it. Gives what went wrong, if anything did.
    Rehearse { program: PathBuf, mode: PermissionMode, variables: Value },
    /// Plays the test that gave this outcome on the engine, and gives [`Played`].
    Play {
        program: PathBuf,
        test: Box<Test>,
        outcome: Box<PackedOutcome>,
        mode: PermissionMode,
        limit: Duration,
    },
}

/// What the settings give Claude Code itself, and so could change how it behaves.
#[derive(Serialize, Deserialize)]
pub(super) struct SessionSettings {
    pub(super) mode: PermissionMode,
    pub(super) variables: Value,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Played {
    Seen(Box<Record>),
    /// For this reason.
    Unobserved(String),
}

impl Step {
    /// The scripted model listens on `port`.
    pub(crate) async fn take(
        self,
        options: &Options,
        config: &Config,
        port: u16,
        stop: &CancellationToken,
    ) -> Result<Value> {
        match self {
            Self::Describe => Ok(json!(surroundings(options, config))),
            Self::Rehearse { program, mode, variables } => {
                let mut launch = Launch::new(&program, &options.environment)?;
                let canary = launch.in_empty_project(mode, &variables)?.join("canary");
                let edit = json!({"file_path": canary, "old_string": "", "new_string": "x"});
                let _folder = Arc::clone(&launch.scratch);
                let scenario = Scenario::rehearsal(edit);
                let record =
                    converse(launch, (&scenario, Remotes::default()), port, TIME_LIMIT, stop)
                        .await?;
                Ok(match record.turns {
                    _ if !canary.exists() && record.is_deferred() => Value::Null,
                    0 => json!("calls no callback of Tenter's (is CLAUDE_CODE_SIMPLE set?)"),
                    _ => json!(format!("did not hold back a deferred call in {mode} mode")),
                })
            }
            Self::Play { program, test, outcome, mode, limit } => {
                let event = test.event(&config.places().project)?;
                let scenario = Scenario::for_event(&event).map_err(Error::Other)?;
                let remotes = match Remotes::new(&test, config, &scenario, &outcome.0) {
                    Ok(remotes) => remotes,
                    Err(why) => return Ok(json!(Played::Unobserved(why))),
                };
                let mut launch = Launch::new(&program, &options.environment)?;
                launch.configure(options, config, mode)?;
                let record = converse(launch, (&scenario, remotes), port, limit, stop).await?;
                Ok(json!(Played::Seen(Box::new(record))))
            }
        }
    }
}

fn surroundings(options: &Options, config: &Config) -> SessionSettings {
    let all = config.hook_environment().iter();
    let all = all.filter_map(|(name, value)| Some((name.to_str()?, value.to_str()?)));
    let is_from_settings = |(name, value): &(&str, &str)| {
        options.environment.get(name) != Some(value)
            && !matches!(*name, "CLAUDECODE" | "CLAUDE_PID" | "CLAUDE_CODE_ENTRYPOINT")
    };
    let variables = Value::from_iter(all.filter(is_from_settings));
    SessionSettings { mode: config.permission_mode(), variables }
}
