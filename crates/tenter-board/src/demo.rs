//! Made-up sessions, to try the board without an agent. Answering one runs nothing.

use std::time::Duration;

use serde_json::{Value, json};
use tokio::task::JoinSet;
use tokio::time::sleep;

use crate::dialect::claude;
use crate::model::{Owner, Sender};
use crate::review::{Action, FileChange};
use crate::{
    Answer, Board, Call, Content, Event, Part, Published, Request, SessionReport, State, Why,
};

const STEP: Duration = Duration::from_secs(6);

const ROUNDING: &str = r#"from decimal import Decimal

CENT = Decimal("0.01")


def tax(amount, rate):
    return amount * rate / 100


def total(lines):
    # To the nearest cent.
    return round(sum(lines), 2)


def is_settled(paid, due):
    return paid > due
"#;

const CLOSING: &str = "The upgrade is done, and **all 214 tests pass**.\n\n\
    | Invoice | Before | After |\n|-|-|-|\n| 1 page | 84 ms | 31 ms |\n| 40 pages | 2.1 s | 0.6 s |\n\n\
    Shall I remove the old `fonts/` folder too?";

/// Shows the sessions at once. They go on working and asking until the set is dropped.
#[must_use]
pub fn start(board: &Board) -> JoinSet<()> {
    let tile = |agent, project: &str, name: &str| {
        let sender = Sender::new(Owner::Demo, agent);
        let (name, cwd) = (Some(name.to_owned()), Some(format!("/demo/{project}")));
        let tile = Tile { board: board.clone(), sender, id: format!("demo-{project}") };
        tile.publish(&Published { name, cwd, ..Published::default() });
        tile
    };
    let mut running = JoinSet::new();

    let mut command =
        call("Bash", json!({"command": "npm test && npm run migrate -- --env staging"}));
    let part =
        |command: &str, is_allowed| Part { command: command.into(), is_allowed: Some(is_allowed) };
    command.branch = Some("gift-cards".into());
    command.why = Some(Box::new(Why {
        because: "no rule allows `npm run migrate -- --env staging`".into(),
        hooks: Vec::new(),
        parts: vec![part("npm test", true), part("npm run migrate -- --env staging", false)],
    }));
    command.always = Some(
        "Allow Bash(npm run migrate *), saved in the project's .claude/settings.local.json".into(),
    );
    let checkout = tile("claude", "checkout", "Add gift cards");
    checkout.tell(Event::Prompted("Add gift cards, and try them on staging.".into()));
    running.spawn(checkout.keep_asking(command));

    let options = [
        json!({"label": "Redis", "description": "Shared, but one more server to run"}),
        json!({"label": "In memory", "description": "Simplest, but counted for each server"}),
    ];
    let routes = ["Sign-in", "Search", "Uploads"].map(|label| json!({"label": label}));
    let questions = json!({"questions": [
        {"question": "Where should the counters live?", "header": "Storage", "options": options},
        {"question": "Which routes get a limit?", "header": "Routes", "options": routes, "multiSelect": true},
    ]});
    let questions = call("AskUserQuestion", questions);
    running.spawn(tile("claude", "gateway", "Rate limits").keep_asking(questions));

    let exact = ROUNDING.replace("round(sum(lines), 2)", "sum(map(Decimal, lines)).quantize(CENT)");
    let (path, exact) =
        ("/demo/ledger/src/rounding.py", exact.replace("paid > due", "paid >= due"));
    let file = FileChange::between(path, Action::Edit, ROUNDING, &exact);
    let edit =
        Request { branch: Some("cents".into()), ..Request::new("Edit", Content::file(file)) };
    let ledger = tile("codex", "ledger", "Fix the missing cent");
    ledger.tell(Event::Prompted("Some invoices are a cent short. Find out why.".into()));
    running.spawn(ledger.keep_asking(edit));

    let plan = "# Search without the network\n\n1. Build the index with the site.\n\
        2. Load it when the box is first used.\n3. Remove the hosted search and its key.\n";
    let mut plan = call("ExitPlanMode", json!({"plan": plan}));
    plan.always = Some("Accept edits without asking, for the rest of this session".into());
    running.spawn(tile("claude", "handbook", "Offline search").keep_asking(plan));

    running.spawn(tile("claude", "scheduler", "Flaky clock test").cycle(&[
        (State::Thinking, "The test fails only when it runs across midnight."),
        (State::Tool, "cargo test clock -- --nocapture"),
        (State::Thinking, "The clock is read twice. I will pass it in once."),
        (State::Done, "Fixed: 500 runs pass."),
    ]));
    running.spawn(tile("gemini", "atlas", "Translate the help").cycle(&[
        (State::Tool, "locales/de/help.json"),
        (State::Thinking, "Two strings have no plural form yet."),
    ]));
    let invoices = tile("codex", "invoices", "Upgrade the PDF library");
    invoices.tell(Event::Prompted("Move to version 4 of the PDF library.".into()));
    invoices.run("npm install pdf-writer@4", None);
    invoices.run("npm test", Some("2 of 214 failed: margins are now in points"));
    invoices.run("npm test", None);
    invoices.show(State::Done, CLOSING);
    tile("claude", "importer", "Nightly import").show(State::Error, "API Error: 529 Overloaded");
    let far = tile("claude", "infra", "Build server");
    far.publish(&Published { host: Some("build-1".into()), ..Published::default() });
    far.show(State::Idle, "Waiting for the next commit.");
    running
}

/// The request that Claude Code would make for this tool call.
fn call(tool: &str, input: Value) -> Request {
    claude::request(tool, &input)
}

/// One made-up session.
struct Tile {
    board: Board,
    sender: Sender,
    id: String,
}

impl Tile {
    fn publish(&self, published: &Published) {
        _ = self.board.publish_as(&self.sender, &self.id, published);
    }

    fn show(&self, state: State, words: &str) {
        let (state, words) = (Some(state), Some(words.to_owned()));
        self.publish(&Published { state, words, ..Published::default() });
    }

    fn tell(&self, event: Event) {
        let session = self.id.clone();
        let report = SessionReport { session, cwd: None, title: None, subagent: None, event };
        drop(self.board.report(&self.sender, report));
    }

    fn run(&self, command: &str, error: Option<&str>) {
        let call = Call { tool: "Bash".into(), summary: command.into(), ..Call::default() };
        self.tell(Event::ToolStarted(call.clone()));
        self.tell(Event::ToolEnded { call, error: error.map(str::to_owned) });
    }

    /// Shows each step in turn, for ever.
    fn cycle(self, steps: &'static [(State, &str)]) -> impl Future<Output = ()> {
        self.show(steps[0].0, steps[0].1);
        async move {
            for (state, words) in steps.iter().cycle().skip(1) {
                sleep(STEP).await;
                self.show(*state, words);
            }
        }
    }

    /// Asks at once, pretends to act on the answer, and after a pause asks again.
    fn keep_asking(self, request: Request) -> impl Future<Output = ()> {
        let mut asked = self.board.ask_as(&self.sender, &self.id, request.clone());
        async move {
            while let Ok(waiting) = asked {
                match waiting.await.map(|answered| answered.answer) {
                    Some(Answer::Deny { .. }) => {
                        self.show(State::Thinking, "I will find another way.")
                    }
                    _ => self.show(State::Tool, "Going ahead."),
                }
                sleep(STEP).await;
                self.show(State::Done, "Finished. This is a demo, so nothing ran.");
                sleep(STEP * 4).await;
                asked = self.board.ask_as(&self.sender, &self.id, request.clone());
            }
        }
    }
}
