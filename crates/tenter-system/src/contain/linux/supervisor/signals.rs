//! Calls that act on another process.

use std::fs;

use rustix::io::{Errno, Result};
use tenter_base::Stat;

use super::super::calls::ProcessArgument;
use super::super::filter::{Answer, Call};
use super::super::processes;
use super::Supervisor;
use crate::contain::RefusalKind;

impl Supervisor {
    pub(super) fn judge_process(
        &mut self,
        call: &Call,
        argument: ProcessArgument,
    ) -> Result<Answer> {
        let target = match argument {
            // Signal 0 only asks whether the process is there.
            ProcessArgument::Signal(signal) if call.integer(signal) == 0 => {
                return Ok(Answer::Proceed);
            }
            ProcessArgument::Signal(_) => call.integer(0),
            ProcessArgument::Id(index) => call.integer(index),
            ProcessArgument::Descriptor => process_of_descriptor(call).ok_or(Errno::SRCH)?,
            ProcessArgument::KindAndId { process_kind } if call.arguments[0] == process_kind => {
                call.integer(1)
            }
            ProcessArgument::KindAndId { .. } => -1,
        };
        let process = match target {
            // The caller itself, or its own group.
            0 => return Ok(Answer::Proceed),
            -1 => {
                self.note(call, RefusalKind::Signal, "every process");
                return Err(Errno::PERM);
            }
            ..0 => processes::member_of_group(target.saturating_neg()).ok_or(Errno::SRCH)?,
            _ => target,
        };
        let stat = Stat::of(process).ok_or(Errno::SRCH)?;
        // The worker takes the place of the agent, so for its children it counts as outside.
        let is_worker = process == self.worker && !self.is_worker(call.thread);
        if processes::is_inside(process) && !is_worker {
            return Ok(Answer::Proceed);
        }
        // A process that ended during the search has no ancestors left to find.
        Stat::of(process).ok_or(Errno::SRCH)?;
        let name = if is_worker {
            "its parent".to_owned()
        } else {
            format!("{} ({process})", stat.name())
        };
        self.note(call, RefusalKind::Signal, name);
        Err(Errno::PERM)
    }

    fn is_worker(&self, thread: i32) -> bool {
        fs::exists(format!("/proc/{}/task/{thread}", self.worker)).unwrap_or(false)
    }
}

fn process_of_descriptor(call: &Call) -> Option<i32> {
    let info =
        fs::read_to_string(format!("/proc/{}/fdinfo/{}", call.thread, call.integer(0))).ok()?;
    let process = info.lines().find_map(|line| line.strip_prefix("Pid:"))?.trim().parse().ok()?;
    (process > 0).then_some(process)
}
