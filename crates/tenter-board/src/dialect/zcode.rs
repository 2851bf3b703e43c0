//! The dialect of ZCode, whose documentation says that its hooks have Claude Code's format.

use super::{Agent, Delivery, Dialect, claude};
use crate::{Content, Event, Hold, SessionReport};

pub(super) const DIALECT: Dialect = Dialect {
    agent: Agent::Zcode,
    answerable_event: Some("PermissionRequest"),
    read,
    reply: claude::reply,
};

fn read(delivery: &Delivery) -> Option<SessionReport> {
    let mut report = claude::read(delivery)?;
    if let Event::Asked { request, hold, .. } = &mut report.event {
        // Where it would save an "always", and how it takes answers and plans, is not documented.
        *request = claude::request(&request.tool, &delivery.payload["tool_input"]);
        let is_plain = !matches!(request.content, Content::Questions { .. } | Content::Plan { .. });
        *hold = if is_plain { Hold::HidesDialog } else { Hold::Never };
    } else if delivery.payload["is_interrupt"] == true {
        report.event = Event::Interrupted;
    }
    Some(report)
}
