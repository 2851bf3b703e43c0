//! `tenter board` and `tenter hook`.

mod commands;
mod hook;
mod running;

use serde_json::{Value, json};

use self::running::Running;
use crate::support::{Project, eventually, interrupt};

const BOARD: [&str; 3] = ["board", "--port", "0"];

fn paired(project: &Project) -> Running {
    let mut board = Running::start(project.tenter(&BOARD));
    board.pair("");
    board
}

impl Running {
    fn requests(&self) -> Vec<Value> {
        let (_, state) = self.call("GET /api/state", &Value::Null);
        state["requests"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|it| it["sent"].is_null())
            .cloned()
            .collect()
    }

    /// The open request, once there is one.
    fn card(&self) -> Value {
        eventually(|| !self.requests().is_empty());
        self.requests().remove(0)
    }

    fn answer(&self, card: &Value, answer: Value) -> u16 {
        let route = format!("POST /api/requests/{}/answer", card["id"].as_str().unwrap());
        self.call(&route, &json!({"digest": card["digest"], "answer": answer})).0
    }
}
