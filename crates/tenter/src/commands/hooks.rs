//! `tenter hooks` shows the inventory of hooks: in a browser in a terminal, or as a table or JSON.

use std::io::{self, IsTerminal};

use anyhow::Result;
use tenter_engine::tools::Config;
use tenter_inventory::{Inventory, Query};

use crate::args::ConfigArgs;
use crate::{Exit, browser, render};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  tenter hooks
  tenter hooks PreToolUse
  tenter hooks prettier --plain
  tenter hooks --json | jq '.hooks[] | select(.off)'")]
pub(crate) struct Args {
    /// An event's name, words to search for, or an event's name followed by words
    #[arg(value_name = "EVENT|WORD")]
    words: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Print a table, even in a terminal
    #[arg(long, conflicts_with = "json")]
    plain: bool,
    #[command(flatten)]
    config: ConfigArgs,
}

pub(crate) fn execute(args: &Args) -> Result<Exit> {
    let options = args.config.options()?;
    let has_screen = io::stdin().is_terminal()
        && io::stdout().is_terminal()
        && options.environment.get("TERM") != Some("dumb");
    let inventory = Inventory::new(Config::load(options.clone())?);
    let query = Query::parse(&args.words);
    if args.json {
        render::print_json(&inventory.report(&query))?;
    } else if args.plain || !has_screen {
        render::print(|out| render::table(out, &inventory, &query))?;
    } else {
        return browser::run(options, inventory, query);
    }
    Ok(Exit::Success)
}
