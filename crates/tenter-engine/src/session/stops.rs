//! The cap on how often hooks can send an agent back to work.

use std::collections::HashMap;

use crate::{Environment, Event, EventKind, Outcome};

const CAP: usize = 8;

/// For each agent that has been sent back (the main one is `""`), how often since its last tool call.
#[derive(Default)]
pub(super) struct Stops(HashMap<String, usize>);

pub(super) fn is_stop(event: &Event) -> bool {
    matches!(event.kind(), EventKind::Stop | EventKind::SubagentStop)
}

fn agent(event: &Event) -> &str {
    event.text("agent_id").unwrap_or_default()
}

impl Stops {
    /// The value of `stop_hook_active`.
    pub(super) fn is_active(&self, event: &Event) -> bool {
        self.0.contains_key(agent(event))
    }

    /// Counts a continuation, and lifts the block if it is one too many.
    pub(super) fn record(
        &mut self,
        event: &Event,
        outcome: &mut Outcome,
        environment: &Environment,
    ) {
        match event.kind() {
            EventKind::PreToolUse | EventKind::PostToolUse => {
                self.0.get_mut(agent(event)).into_iter().for_each(|count| *count = 0)
            }
            EventKind::UserPromptSubmit | EventKind::Interrupt | EventKind::StopFailure => {
                _ = self.0.remove(agent(event))
            }
            _ if is_stop(event) => {
                let count = self.0.remove(agent(event)).unwrap_or(0);
                let cap = environment
                    .get("CLAUDE_CODE_STOP_HOOK_BLOCK_CAP")
                    .and_then(|cap| cap.parse().ok())
                    .filter(|&cap| cap > 0);
                if outcome.blocked && count < cap.unwrap_or(CAP) {
                    self.0.insert(agent(event).to_owned(), count + 1);
                } else if outcome.blocked {
                    let because = format!(
                        "hooks have sent the agent back {count} times in a row, so this block is ignored"
                    );
                    outcome.blocked = false;
                    outcome.for_model.clear();
                    outcome.for_user.push(format!("{}: {because}", event.kind()));
                    outcome.because = Some(because);
                }
            }
            _ => {}
        }
    }
}
