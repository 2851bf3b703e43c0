//! A background hook's way through the stages, once it has ended.

use std::time::Duration;

use crate::combine::{LateBlock, decide_late};
use crate::execute::Task;
use crate::interpret::{Reply, RunMode, interpret};
use crate::wording::late_text;
use crate::{BackgroundResult, storage};

pub(super) fn ended(task: &Task, reply: Reply, duration: Duration) {
    let job = &task.job;
    let reading = interpret(&task.hook, &reply, RunMode::Background);
    let mut run = task.record.clone();
    run.complete(reply, &reading, duration);
    // The call has already been decided.
    run.decision = None;
    let block = decide_late(&task.hook, &reading);
    let save = |text: &str| storage::spill(&job.config, &job.event, text);
    job.services.notifier.background_ended(BackgroundResult {
        dispatch: job.number,
        event: job.event.kind(),
        for_model: late_text(&job.event, &run, &reading, block, &save),
        wake: block == LateBlock::WakesModel,
        hook: run,
    });
}
