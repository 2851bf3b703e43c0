//! The cap on how often hooks can send an agent back to work.

use std::collections::HashMap;

use crate::event::Progress;
use crate::{Environment, Event, Outcome};

const CAP: usize = 8;

/// For each agent that has been sent back (the main one is `""`), how often since its last tool
/// call.
#[derive(Default)]
pub(super) struct StopCounts(HashMap<String, usize>);

fn agent(event: &Event) -> &str {
    event.text("agent_id").unwrap_or_default()
}

impl StopCounts {
    /// The value of `stop_hook_active`.
    pub(super) fn is_active(&self, event: &Event) -> bool {
        self.0.contains_key(agent(event))
    }

    /// How many times the agent has been sent back, if that has reached the cap.
    pub(super) fn count_at_cap(&self, event: &Event, environment: &Environment) -> Option<usize> {
        let set = environment.get("CLAUDE_CODE_STOP_HOOK_BLOCK_CAP");
        let cap = set.and_then(|cap| cap.parse().ok()).filter(|&cap| cap > 0).unwrap_or(CAP);
        self.0.get(agent(event)).copied().filter(|&count| count >= cap)
    }

    pub(super) fn record(&mut self, event: &Event, outcome: &Outcome) {
        let (spec, agent) = (event.kind().spec(), agent(event));
        if spec.is_stop && outcome.blocked {
            *self.0.entry(agent.to_owned()).or_default() += 1;
        } else if spec.is_stop || spec.progress == Progress::NewTurn {
            self.0.remove(agent);
        } else if spec.progress == Progress::Work
            && let Some(count) = self.0.get_mut(agent)
        {
            *count = 0;
        }
    }
}
