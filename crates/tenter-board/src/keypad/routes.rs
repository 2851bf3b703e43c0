//! `POST /api/keypad`, behind the keypad in the page. The page sends its key presses and gets the
//! screen back, so it runs the same state machine as the device.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use axum::routing::post;
use axum::{Extension, Json, Router};
use serde::Deserialize;
use tenter_keypad::{Input, Pad, Screen};

use crate::{Board, Device, JsonBody, lock, secret};

/// A page never says that it has closed, so the least recently used pad is dropped to make room. If
/// that page calls again, its pad starts afresh.
const MAX_PADS: usize = 16;

#[derive(Deserialize)]
struct Report {
    /// The page's own name for its pad, since one device may have several tabs.
    pad: String,
    input: Input,
}

/// Each page's pad by name, the most recently used first.
#[derive(Default)]
struct Pads(VecDeque<(String, Pad)>);

impl Pads {
    fn step(&mut self, board: &Board, device: &Device, report: &Report) -> Screen {
        let name = secret::hash(format!("{} {}", device.id, report.pad));
        let known = self.0.iter().position(|(found, _)| *found == name);
        let (name, mut pad) =
            known.and_then(|at| self.0.remove(at)).unwrap_or_else(|| (name, Pad::in_browser()));
        let sessions = super::sessions(&board.snapshot());
        let decide = |decision| super::decide(board, device, decision);
        let screen = pad.step(&sessions, &report.input, decide);
        self.0.push_front((name, pad));
        self.0.truncate(MAX_PADS);
        screen
    }
}

pub(crate) fn routes(board: &Board) -> Router {
    let (board, pads) = (board.clone(), Arc::new(Mutex::new(Pads::default())));
    let step = async move |Extension(device): Extension<Device>, JsonBody(report)| {
        Json(lock(&pads).step(&board, &device, &report))
    };
    Router::new().route("/keypad", post(step))
}
