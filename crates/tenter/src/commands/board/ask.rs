//! `tenter board ask`: a script's question, answered on the board.

use std::io::{IsTerminal, Write};
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, bail};
use tenter_board::local::Client;
use tenter_board::{Answer, Content, Detail, Offer, Question, Request};

use super::Format;
use crate::Exit;
use crate::render::{self, Escaped};

const EXAMPLES: &str = "\
Exit status: 0 if it is allowed or answered, 1 if it is denied, 2 if there is no answer.
An answer is printed one choice a line. The reason for a denial goes to standard error.

Examples:
  tenter board ask 'Deploy now?' && ./deploy
  tenter board ask 'Clear the cache?' --command 'rm -r /var/cache/shop' --timeout 600
  region=$(tenter board ask 'Which region?' --option Europe --option Asia)
  title=$(tenter board ask 'What shall the release be called?' --text)";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// What to ask. Without --option or --text, the answer is to allow or to deny
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    question: String,
    /// A choice to offer; the person may also type their own
    #[arg(long, value_name = "LABEL")]
    option: Vec<String>,
    /// Let several options be chosen
    #[arg(long, requires = "option")]
    multiple: bool,
    /// Ask for typed text
    #[arg(long, conflicts_with = "option")]
    text: bool,
    /// Show this command for approval. It is not run
    #[arg(long, value_name = "COMMAND", conflicts_with_all = ["option", "text"])]
    command: Option<String>,
    /// The name to show on the board [default: the working directory's name]
    #[arg(long)]
    name: Option<String>,
    /// Give up after this long [default: never]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u32>,
    #[command(flatten)]
    format: Format,
}

impl Args {
    fn request(&self) -> Request {
        let question = self.question.clone();
        if let Some(command) = self.command.clone() {
            let details = vec![Detail { name: "question".into(), value: question }];
            return Request { details, ..Request::new("Command", Content::Command { command }) };
        }
        if self.option.is_empty() && !self.text {
            return Request::new("Approval", Content::Text { text: question });
        }
        let offer = |label: &String| Offer { label: label.clone(), ..Offer::default() };
        let options = self.option.iter().map(offer).collect();
        let only = Question { question, options, multiple: self.multiple, ..Question::default() };
        Request::new("Question", Content::Questions { questions: vec![only] })
    }
}

pub(super) fn execute(args: &Args, state_dir: &Path) -> Result<Exit> {
    let (request, cwd) = (args.request(), std::env::current_dir().unwrap_or_default());
    let timeout = args.timeout.map(|seconds| Duration::from_secs(seconds.into()));
    let name = args.name.as_deref().unwrap_or_default();
    let client = Client::new(state_dir);
    if std::io::stderr().is_terminal() && client.status().is_ok() {
        writeln!(std::io::stderr(), "Waiting for an answer on the board.")?;
    }
    let answered = client.ask(name, &cwd, request.clone(), timeout)?;
    let outcome = request.outcome(answered.as_ref());
    if args.format.json {
        render::print_json(&outcome)?;
    } else {
        let mut lines = outcome.answers.iter().flatten();
        render::print(|out| lines.try_for_each(|line| writeln!(out, "{}", Escaped(line))))?;
        if let Some(reason) = outcome.reason {
            writeln!(std::io::stderr(), "{}", Escaped(reason))?;
        }
    }
    match answered.as_ref().map(|it| &it.answer) {
        None => bail!("nobody answered in time"),
        Some(Answer::Deny { .. }) => Ok(Exit::Failure),
        Some(_) => Ok(Exit::Success),
    }
}
