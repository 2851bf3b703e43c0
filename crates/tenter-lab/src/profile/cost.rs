//! Works out how long a session waits, from each hook's time and how often hooks fire together.

use super::usage::{Sequence, Usage};
use super::{Cost, HookCost, HookPath, ProfileReport, Stage};
use crate::sandbox::Mechanism;

impl Cost {
    fn plus(self, other: Self, weight: f64) -> Self {
        Self { ms: self.ms + other.ms * weight, after_ms: self.after_ms + other.after_ms * weight }
    }
}

/// A stage lasts as long as its slowest hook, and stages add up.
fn of_sequence(sequence: &Sequence, hooks: &[HookCost]) -> Cost {
    let slowest = |stage: &Vec<usize>| {
        stage.iter().map(|&at| hooks[at].cost()).fold(Cost::default(), |most, it| Cost {
            ms: most.ms.max(it.ms),
            after_ms: most.after_ms.max(it.after_ms),
        })
    };
    sequence.stages.iter().map(slowest).fold(Cost::default(), |sum, it| sum.plus(it, 1.0))
}

fn slowest_first(stage: &[usize], hooks: &[HookCost]) -> Vec<usize> {
    let mut stage = stage.to_vec();
    stage.sort_by(|&a, &b| hooks[b].cost().ms.total_cmp(&hooks[a].cost().ms));
    stage
}

pub(super) fn report(
    usage: &Usage,
    mut hooks: Vec<HookCost>,
    containment: Option<Mechanism>,
) -> ProfileReport {
    let (mut per_call, mut per_hour) = (Cost::default(), Cost::default());
    let mut weighed = Vec::new();
    for (sequence, &count) in &usage.sequences {
        let (cost, times_an_hour) = (of_sequence(sequence, &hooks), count as f64 / usage.hours);
        per_hour = per_hour.plus(cost, times_an_hour);
        if sequence.is_call {
            per_call = per_call.plus(cost, count as f64 / usage.calls as f64);
        }
        for stage in &sequence.stages {
            stage.iter().for_each(|&at| hooks[at].times_an_hour += times_an_hour);
            let slowest = slowest_first(stage, &hooks)[0];
            hooks[slowest].critical_ms_an_hour += hooks[slowest].cost().ms * times_an_hour;
        }
        weighed.push((sequence, cost, times_an_hour));
    }

    // One tool can have several sequences of hooks. Their costs are averaged, and the costliest is
    // shown.
    let path = |all: &[(&Sequence, Cost, f64)]| {
        let times_an_hour: f64 = all.iter().map(|(.., times)| times).sum();
        let share =
            |sum: Cost, &(_, cost, times): &(_, _, f64)| sum.plus(cost, times / times_an_hour);
        let (costliest, ..) =
            all.iter().max_by(|a, b| (a.1.ms * a.2).total_cmp(&(b.1.ms * b.2)))?;
        let stage = |stage: &Vec<usize>| Stage {
            event: hooks[stage[0]].event,
            hooks: slowest_first(stage, &hooks),
        };
        let each = all.iter().fold(Cost::default(), share);
        let stages = costliest.stages.iter().map(stage).collect();
        (each.ms > 0.0).then(|| HookPath {
            name: costliest.name.clone(),
            times_an_hour,
            each,
            stages,
        })
    };
    let mut paths: Vec<_> =
        weighed.chunk_by(|a, b| a.0.name == b.0.name).filter_map(path).collect();
    paths.sort_by(|a, b| (b.each.ms * b.times_an_hour).total_cmp(&(a.each.ms * a.times_an_hour)));
    let Usage { is_assumed: assumed, calls, hours, .. } = *usage;
    ProfileReport { containment, assumed, calls, hours, per_call, per_hour, paths, hooks }
}
