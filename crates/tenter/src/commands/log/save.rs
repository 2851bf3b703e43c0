//! `tenter log --call ID --save NAME` turns a tool call from a past session into a hook test.

use anyhow::{Result, bail};
use serde_json::{Value, json};
use tenter_client::transcript::Gate;
use tenter_engine::Permission;
use tenter_engine::tools::Source;
use tenter_lab::test::{self, Test};
use tenter_log::{Hooks, Occasion};

use super::Args;
use crate::render;

pub(super) fn permission(word: &str) -> Result<Permission, &'static str> {
    serde_json::from_value(word.into()).map_err(|_| "it must be allow, ask or deny")
}

/// `occasion` is the call's PreToolUse.
pub(super) fn save(args: &Args, name: &str, occasion: &Occasion, hooks: &Hooks) -> Result<()> {
    let (config, entry) = (hooks.config(), &occasion.entry);
    let places = config.places();
    let Value::Object(expect) = expectation(args.expect, occasion)? else { return Ok(()) };
    let ran: Vec<_> =
        occasion.runs.iter().filter_map(|run| hooks.all()[run.hook].configured()).collect();
    let mut test = Test { name: name.to_owned(), expect, ..Test::default() };
    for hook in &ran {
        match &hook.source {
            Source::Skill(skill) if !test.skill.contains(&skill.name) => {
                test.skill.push(skill.name.clone())
            }
            Source::Agent(agent) => test.agent = Some(agent.name.clone()),
            _ => {}
        }
    }
    let file = args.history.config.test_files(&places.project).file_for(&mut test, &ran);
    let event = tenter_lab::history::moved_here((**entry).clone(), places).event(&places.home)?;
    test::save_event(&file, (&places.project, config.hook_environment()), test, &event)?;

    Ok(render::saved_test(&file, &ran, config)?)
}

fn expectation(wanted: Option<Permission>, occasion: &Occasion) -> Result<Value> {
    if let Some(permission) = wanted {
        return Ok(json!({"permission": permission}));
    }
    // If a hook failed, what happened is probably not what the test should expect.
    if occasion
        .runs
        .iter()
        .any(|run| run.is_faulty() || run.ending == tenter_log::Ending::Interrupted)
    {
        bail!(
            "a hook went wrong on this call, so say what should have happened: --expect deny, ask or allow"
        );
    }
    Ok(match occasion.entry.call().map(|call| call.gate) {
        Some(Gate::Denied | Gate::DeniedByHook) => json!({"permission": "deny"}),
        Some(Gate::Allowed | Gate::Asked | Gate::Ran) => json!({"blocked": false}),
        _ => bail!(
            "the transcript does not show what was decided, so give --expect deny, ask or allow"
        ),
    })
}
