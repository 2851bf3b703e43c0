//! The board's side of an agent's proposal: showing it on a card, and making the change if a person
//! allows it.

use jiff::ZonedDateTime;
use tenter_board::{Answer, Content, Request};

use super::tile::Tile;
use crate::change::Plan;
use crate::store::{Db, Proposal};
use crate::{Error, Result, Tasks};

pub(super) async fn review(tasks: Tasks, tile: Tile, id: i64, proposal: Proposal) {
    if let Err(error) = decide(&tasks, &tile, id, &proposal).await {
        let verdict = Err(format!("nothing was changed: {error}"));
        // If this cannot be stored, the proposal stays open and is shown again.
        _ = tasks.store().write(|db| db.decide(id, &verdict));
    }
}

async fn decide(tasks: &Tasks, tile: &Tile, id: i64, proposal: &Proposal) -> Result<()> {
    let plan = |db: &Db| tasks.plan(db, &proposal.name, &proposal.change, &ZonedDateTime::now());
    let shown = tasks.store().read(plan)?;
    match tile.ask(card(&shown)).await.map_err(Error::NotApproved)?.answer {
        Answer::Allow => {}
        Answer::Deny { reason: Some(reason) } if !reason.trim().is_empty() => {
            return Err(Error::NotApproved(format!("the user denied it, and said: {reason}")));
        }
        _ => return Err(Error::NotApproved("the user denied it".into())),
    }
    tasks.store().write(|db| {
        if db.open_proposals()?.iter().all(|(open, _)| *open != id) {
            return Ok(());
        }
        // The person approved what the card showed, so the change must still have exactly that
        // effect.
        let plan = plan(db)?;
        if plan.sides() != shown.sides() {
            return Err(Error::Conflict("the task was edited while this waited; ask again".into()));
        }
        db.decide(id, &Ok(plan.commit(db)?))
    })
}

fn card(plan: &Plan) -> Request {
    let note = "A task runs unattended in its folder, with that folder's hooks and MCP servers.";
    let content = Content::Diff { path: plan.title(), diff: plan.diff() };
    Request { note: Some(note.to_owned()), ..Request::new("Scheduled task", content) }
}
