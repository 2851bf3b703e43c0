//! ZCode's hooks, which its documents give as Claude Code's.

use super::{Agent, Delivery, Dialect, claude};
use crate::{Content, Happening, Hold, Report};

pub(super) const DIALECT: Dialect = Dialect {
    agent: Agent::Zcode,
    answerable_event: Some("PermissionRequest"),
    read,
    reply: claude::reply,
};

fn read(delivery: &Delivery) -> Option<Report> {
    let mut report = claude::read(delivery)?;
    if let Happening::Asked { request, hold, .. } = &mut report.happening {
        // Where it would save an "always", and how it takes answers and plans, is not documented.
        *request = claude::request(&request.tool, &delivery.payload["tool_input"]);
        let is_plain = !matches!(request.content, Content::Questions { .. } | Content::Plan { .. });
        *hold = if is_plain { Hold::Blocking } else { Hold::Never };
    } else if delivery.payload["is_interrupt"] == true {
        report.happening = Happening::Interrupted;
    }
    Some(report)
}
