//! `tenter drift` stores captures of the documentation with [`tenter_drift`], and compares them.

mod html;
mod text;
mod wording;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::json;
use tenter_drift::{Source, Store};
use tenter_engine::Environment;
use tenter_engine::tools::Config;

use crate::args::{ConfigArgs, state_dir};
use crate::{Exit, render};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  tenter drift capture    # today, and again next week
  tenter drift show")]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Download or read the documentation's Markdown pages, and store them as a capture
    Capture(Capture),
    /// Compare two captures, and say which of this project's hooks the changes concern
    Show(Box<Show>),
    /// List the captures, the oldest first
    List(List),
}

#[derive(clap::Args)]
#[command(after_help = "Examples:
  tenter drift capture
  tenter drift capture https://example.com/docs/llms.txt
  tenter drift capture ./docs")]
struct Capture {
    /// The address of an llms.txt, or a folder
    #[arg(default_value = Source::CLAUDE_CODE, value_hint = clap::ValueHint::DirPath)]
    source: String,
    /// Give up on a page after this long
    #[arg(long, value_name = "SECONDS", default_value_t = 30)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=3600))]
    timeout: u64,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
#[command(after_help = "Examples:
  tenter drift show
  tenter drift show --brief 20270102
  tenter drift show --html drift.html
  tenter drift show --json | jq '.pages[].touches[]'")]
struct Show {
    /// The earlier capture, by the start of its id or corpus hash [default: the last but one]
    from: Option<String>,
    /// The later capture [default: the last]
    to: Option<String>,
    /// Leave the diffs out
    #[arg(long, group = "form")]
    brief: bool,
    /// Also show the changes that affect only links and layout
    #[arg(long, group = "form")]
    all: bool,
    /// Write one self-contained page, to FILE or to standard output
    #[arg(long, value_name = "FILE", group = "form", num_args = 0..=1, default_missing_value = "-")]
    html: Option<PathBuf>,
    /// Print JSON
    #[arg(long, group = "form")]
    json: bool,
    /// Exit with 1 if a change touches a hook
    #[arg(long)]
    exit_code: bool,
    #[command(flatten)]
    config: ConfigArgs,
}

#[derive(clap::Args)]
#[command(after_help = "Examples:
  tenter drift list
  tenter drift list --json | jq -r '.captures[0].id'")]
struct List {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn execute(args: &Args) -> Result<Exit> {
    let environment = Environment::inherit();
    let home = state_dir(&environment).context("there is no home folder: set TENTER_HOME")?;
    let store = Store::new(home.join("drift"));
    match &args.command {
        Command::Capture(args) => capture(args, &store, &environment),
        Command::Show(args) => show(args, &store),
        Command::List(args) => list(args, &store),
    }
}

fn capture(args: &Capture, store: &Store, environment: &Environment) -> Result<Exit> {
    let source = Source::parse(&args.source)?;
    let bar = render::counter("pages", 1);
    bar.enable_steady_tick(Duration::from_millis(100));
    let progress = move |done, total| {
        bar.set_length(total as u64);
        bar.set_position(done as u64);
    };
    let timeout = Duration::from_secs(args.timeout);
    let work = tenter_drift::capture(store, &source, environment, timeout, progress);
    let summary = crate::runtime()?.block_on(work)?.summary();
    if args.json {
        render::print_json(&summary)?;
    } else {
        let is_first = store.ids()?.len() == 1;
        render::print(|out| text::captured(out, &summary, is_first))?;
    }
    Ok(Exit::Success)
}

fn show(args: &Show, store: &Store) -> Result<Exit> {
    let (from, to) = store.pair(args.from.as_deref(), args.to.as_deref())?;
    let config = Config::load(args.config.options()?)?;
    let components = config.components();
    let hooks = config.hooks().iter().map(|hook| &**hook).chain(&components.hooks);
    let hooks = Vec::from_iter(hooks);
    let report = tenter_drift::compare(store, &from, &to, &hooks)?;
    let view = wording::View::new(&report, &config, hooks.len());
    match &args.html {
        Some(path) if path.as_os_str() == "-" => {
            render::print(|out| write!(out, "{}", html::Page(&view)))?;
        }
        Some(path) => std::fs::write(path, html::Page(&view).to_string())
            .with_context(|| format!("cannot write {}", path.display()))?,
        None if args.json => render::print_json(&report)?,
        None => render::print(|out| text::report(out, &view, args))?,
    }
    Ok(if args.exit_code && !view.touched.is_empty() { Exit::Failure } else { Exit::Success })
}

fn list(args: &List, store: &Store) -> Result<Exit> {
    let summaries = store.ids()?.into_iter().map(|id| Ok(store.load(&id)?.summary()));
    let summaries = summaries.collect::<Result<Vec<_>>>()?;
    if args.json {
        render::print_json(&json!({"captures": summaries}))?;
    } else {
        render::print(|out| text::list(out, &summaries))?;
    }
    Ok(Exit::Success)
}
