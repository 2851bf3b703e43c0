//! `tenter test --watch` runs the tests again whenever they, the settings or a script change.

use std::io::{IsTerminal, Write};

use anyhow::{Result, bail};
use tenter_engine::CancellationToken;
use tenter_engine::tools::PathWatcher;
use tenter_lab::test::Watched;
use tokio::sync::watch;

use super::Args;
use crate::Exit;
use crate::render::style::FAINT;

const CLEAR_SCREEN: &str = "\x1b[2J\x1b[H";

pub(super) async fn watch(args: &Args, stop: &CancellationToken) -> Result<Exit> {
    let (wake, mut changes) = watch::channel(());
    let mut watcher = PathWatcher::new(move || _ = wake.send(()))?;
    let project = args.options()?.project;
    let files = args.test_files()?.into_iter().map(|test_file| test_file.file);
    let own: Vec<_> = files.chain([project.join(".claude/settings.json")]).collect();
    while !stop.is_cancelled() {
        if std::io::stdout().is_terminal() && !args.json {
            write!(anstream::stdout(), "{CLEAR_SCREEN}")?;
        }
        changes.mark_unchanged();
        let runners = args.runners(stop);
        let watched = Watched::new(own.clone(), runners.iter().flatten().map(|(_, runner)| runner));
        if let Some(failure) = watcher.follow(watched.paths()).failure {
            bail!(failure);
        }
        // A file that is half edited is no reason to stop watching.
        if let Err(error) = async { args.run(&runners?, stop).await }.await {
            crate::print_error(&error);
        }
        if args.isolation.is_in_place() {
            // What the hooks themselves wrote must not start them again.
            tokio::time::sleep(PathWatcher::SETTLE).await;
            changes.mark_unchanged();
        }
        if !watched.is_stale() && !stop.is_cancelled() {
            writeln!(anstream::stderr(), "{FAINT}Watching for changes. Ctrl-C ends it.{FAINT:#}")?;
            stop.run_until_cancelled(changes.changed()).await;
            tokio::time::sleep(PathWatcher::SETTLE).await;
        }
    }
    Ok(Exit::Success)
}
