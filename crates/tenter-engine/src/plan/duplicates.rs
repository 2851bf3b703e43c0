//! Equal hooks run once. Of those that fire, the last in configuration order is the one that runs.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::Path;
use std::sync::Arc;

use super::{Choice, Skip};
use crate::event::Voting;
use crate::{Handler, Hook, Source};

/// What makes two hooks equal. Timeouts, headers, `onFailure` and `async` do not count.
#[derive(PartialEq, Eq, Hash)]
struct Identity<'a> {
    /// The plugin or skill that a hook belongs to. It is `None` for all settings files, whose hooks
    /// can therefore duplicate each other.
    pool: Option<&'a Path>,
    /// Managed hooks run before the others, so a copy elsewhere cannot replace one.
    goes_first: bool,
    condition: Option<&'a str>,
    handler_key: HandlerKey<'a>,
}

#[derive(PartialEq, Eq, Hash)]
enum HandlerKey<'a> {
    Command(&'a str, Option<&'a [String]>, bool),
    Http(&'a str),
    McpTool(&'a str, &'a str, String),
    Prompt(&'a str),
    Agent(&'a str),
}

impl Hook {
    /// Whether the two would count as one hook if they came from the same source.
    pub fn does_the_same_as(&self, other: &Self) -> bool {
        let handler_key =
            |hook| identity(hook).map(|identity| (identity.condition, identity.handler_key));
        handler_key(self).is_some_and(|own| Some(own) == handler_key(other))
    }
}

/// Among the hooks that fire, skips each that a later one repeats.
pub(super) fn skip(hooks: &[Arc<Hook>], choices: &mut [Choice]) {
    let fires = |choice: &Choice| matches!(choice, Choice::Fires(_));
    // Most events fire at most one hook, and then there is nothing to compare.
    if choices.iter().filter(|choice| fires(choice)).nth(1).is_none() {
        return;
    }
    let mut survivors: HashMap<Identity, &Arc<Hook>> = HashMap::new();
    let managed: Vec<_> = hooks
        .iter()
        .zip(&*choices)
        .filter(|(hook, choice)| hook.goes_first() && fires(choice))
        .map(|(hook, _)| hook)
        .collect();
    // Going backwards makes the last of equal hooks the one that is kept.
    for (hook, choice) in hooks.iter().zip(choices).rev().filter(|(_, choice)| fires(choice)) {
        if let Some(original) = managed.iter().find(|original| is_exact_copy(hook, original)) {
            *choice = Choice::Skipped(Skip::Duplicate(Arc::clone(original)));
            continue;
        }
        match identity(hook).map(|identity| survivors.entry(identity)) {
            Some(Entry::Occupied(later)) => {
                *choice = Choice::Skipped(Skip::Duplicate(Arc::clone(later.get())))
            }
            Some(Entry::Vacant(place)) => _ = place.insert(hook),
            None => {}
        }
    }
}

/// On PreToolUse alone, a hook that repeats a managed one in every field does not run again.
fn is_exact_copy(hook: &Hook, managed: &Hook) -> bool {
    let in_background =
        |hook: &Hook| matches!(&hook.handler, Handler::Command(run) if run.background);
    let details = |hook: &Hook| (hook.timeout, hook.blocks_on_failure, in_background(hook));
    hook.event.spec().voting == Voting::Strictest
        && !hook.goes_first()
        && hook.matcher.text() == managed.matcher.text()
        && details(hook) == details(managed)
        && identity(hook).map(|own| Identity { goes_first: true, ..own }) == identity(managed)
}

fn identity(hook: &Hook) -> Option<Identity<'_>> {
    let handler_key = match &hook.handler {
        Handler::Command(run) => {
            HandlerKey::Command(&run.command, run.args.as_deref(), run.powershell)
        }
        Handler::Http(post) => HandlerKey::Http(&post.url),
        Handler::McpTool(call) => {
            HandlerKey::McpTool(&call.server, &call.tool, serde_json::to_string(&call.input).ok()?)
        }
        Handler::Prompt(ask) => HandlerKey::Prompt(&ask.prompt),
        Handler::Agent(ask) => HandlerKey::Agent(&ask.prompt),
        Handler::Callback(_) => return None,
    };
    let pool = match &hook.source {
        Source::Plugin(plugin) => Some(&*plugin.root),
        Source::Skill(skill) => Some(&*skill.folder),
        _ => None,
    };
    let condition = hook.condition.as_ref().map(|condition| condition.text());
    Some(Identity { pool, goes_first: hook.goes_first(), condition, handler_key })
}
