//! `tenter hooks` in a terminal.
//!
//! Keys and reloads become [`Action`]s, the [`State`] takes them in, and drawing only reads it.

mod details;
mod draw;
mod keys;
mod listing;
mod reload;
mod rows;
mod screen;
mod sheet;
mod state;
#[cfg(test)]
mod tests;
mod theme;

use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::{Context, Result, anyhow};
use ratatui::crossterm::event::{self, Event};
use tenter_engine::Options;
use tenter_inventory::{Inventory, Query};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use self::keys::Request;
use self::reload::Reloader;
use self::screen::Screen;
use self::state::{Action, State};
use crate::Exit;

/// What the other threads tell the one that draws.
enum Message {
    Terminal(Event),
    Act(Action),
    Failed(anyhow::Error),
}

pub(crate) fn run(options: Options, inventory: Inventory, query: Query) -> Result<Exit> {
    crate::runtime()?.block_on(async {
        let mut interruption = std::pin::pin!(tenter_system::own::interruption()?);
        let mut screen = Screen::open().context("cannot use the terminal")?;
        let (sender, mut messages) = unbounded_channel();
        let reloader = Reloader::new(options, inventory.inputs());
        let reload = reloader.trigger();
        spawn(sender.clone(), |tell| reloader.follow(|action| _ = tell.send(Message::Act(action))));
        spawn(sender, |tell| {
            loop {
                tell.send(Message::Terminal(event::read().context("cannot read the terminal")?))
                    .ok();
            }
        });

        let mut state = State::new(inventory, query);
        let mut viewport = screen.draw(&state)?;
        loop {
            let message = tokio::select! {
                signal = &mut interruption => return Ok(Exit::Interrupted(signal)),
                Some(message) = messages.recv() => message,
            };
            let focus = state.focus();
            match message {
                Message::Failed(error) => return Err(error),
                Message::Act(action) => state.apply(action, viewport),
                Message::Terminal(event) => match keys::request(&event, state.mode) {
                    Some(Request::Act(action)) => state.apply(action, viewport),
                    Some(Request::Reload) => reload(),
                    Some(Request::Suspend) => screen.suspend()?,
                    Some(Request::Quit) => return Ok(Exit::Success),
                    Some(Request::Interrupt) => return Ok(Exit::Interrupted(2)),
                    None => {}
                },
            }
            // Skip drawing while keys are queued, unless the focus moved and the viewport is stale.
            if messages.is_empty() || state.focus() != focus {
                viewport = screen.draw(&state)?;
            }
        }
    })
}

/// Starts a thread whose failure ends the browser. Without it, keys or reloads would silently stop.
fn spawn(
    tell: UnboundedSender<Message>,
    work: impl FnOnce(&UnboundedSender<Message>) -> Result<()> + Send + 'static,
) {
    std::thread::spawn(move || {
        let ended = catch_unwind(AssertUnwindSafe(|| work(&tell)));
        if let Err(error) = ended.unwrap_or_else(|_| Err(anyhow!("the browser failed"))) {
            _ = tell.send(Message::Failed(error));
        }
    });
}

/// Property tests that are the same on every run.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(358);
    proptest::test_runner::Config { rng_seed, failure_persistence: None, ..Default::default() }
}
