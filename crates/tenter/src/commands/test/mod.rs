//! `tenter test`.

mod watch;

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, bail};
use tenter_base::{counted, replace_file};
use tenter_engine::tools::SettingSources;
use tenter_engine::{CancellationToken, Options};
use tenter_lab::sandbox::Isolation;
use tenter_lab::test::live::Client;
use tenter_lab::test::{FirstTests, Report, Rig, Suite, TESTS_FILE, first_tests};

use crate::args::ConfigArgs;
use crate::isolation::IsolationArgs;
use crate::render::{self, Plain};
use crate::{Exit, signals};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  tenter test --init        write a first .claude/hook-tests.yaml
  tenter test push          run the tests with `push` in their name
  tenter test --faults      see where the guards give way
  tenter test --live        run them on Claude Code too, after an update

The hooks run contained: what they write is thrown away, and they reach no network. The tool
calls never run. User settings are left out unless --setting-sources names them, and managed
settings unless --managed or --managed-dir is given.")]
pub(crate) struct Args {
    /// Run only the tests whose name holds one of these
    #[arg(value_name = "FILTER")]
    filters: Vec<String>,
    /// The tests [default: .claude/hook-tests.yaml in the project]
    #[arg(long, value_name = "FILE")]
    file: Option<PathBuf>,
    /// Write a first file of tests from the project's hooks
    #[arg(long, conflicts_with_all = ["filters", "faults", "live", "watch", "junit"])]
    init: bool,
    /// Repeat each test under the conditions in which guards give way
    #[arg(long)]
    faults: bool,
    /// Run each test on Claude Code too, with a scripted model and no credentials
    #[arg(long)]
    live: bool,
    /// The Claude Code for --live [default: claude, on PATH]
    #[arg(long, value_name = "PATH", requires = "live")]
    client: Option<PathBuf>,
    /// Run again whenever the tests, the settings or the scripts change
    #[arg(long)]
    watch: bool,
    /// Include the managed settings
    #[arg(long)]
    managed: bool,
    /// How many tests run at once [default: one for each processor, and at least 2]
    #[arg(long, short, value_name = "N")]
    jobs: Option<std::num::NonZeroUsize>,
    /// Write a JUnit report here as well
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    isolation: IsolationArgs,
    #[command(flatten)]
    config: ConfigArgs,
    /// Kept so that `--watch` asks only once.
    #[arg(skip)]
    chosen_isolation: OnceCell<Isolation>,
}

pub(crate) fn execute(args: &Args) -> Result<Exit> {
    let runtime = crate::runtime()?;
    let ended = runtime.block_on(async {
        let (interruption, stop) = (signals::interruption()?, CancellationToken::new());
        let mut work = std::pin::pin!(async {
            match (args.init, args.watch) {
                (true, _) => args.init(&stop).await,
                (_, true) => watch::watch(args, &stop).await,
                _ => args.run(&args.rig(&stop)?, &stop).await,
            }
        });
        tokio::select! {
            ended = &mut work => ended,
            signal = interruption => {
                // Hooks and clients are ended, and scratch copies removed, before Tenter goes.
                stop.cancel();
                _ = work.await;
                Ok(Exit::Interrupted(signal))
            }
        }
    });
    runtime.shutdown_background();
    ended
}

impl Args {
    fn options(&self) -> Result<Options> {
        let mut options = self.config.options()?;
        if !self.config.names_sources() {
            options.setting_sources = SettingSources { user: false, ..SettingSources::ALL };
        }
        Ok(options)
    }

    fn rig(&self, stop: &CancellationToken) -> Result<Rig> {
        // The client cannot be told to leave managed settings out.
        let with_managed = self.managed || self.live || self.config.names_managed_dir();
        let processors = || std::thread::available_parallelism().map_or(2, usize::from).max(2);
        let jobs = self.jobs.map_or_else(processors, usize::from);
        Rig::new(self.options()?, with_managed, jobs, stop.clone(), |config| {
            if let Some(chosen) = self.chosen_isolation.get() {
                return Ok(chosen.clone());
            }
            let chosen = self.isolation.isolation(config)?;
            Ok(self.chosen_isolation.get_or_init(|| chosen).clone())
        })
    }

    fn file(&self, project: &Path) -> PathBuf {
        self.file.clone().unwrap_or_else(|| project.join(TESTS_FILE))
    }

    async fn init(&self, stop: &CancellationToken) -> Result<Exit> {
        let rig = self.rig(stop)?;
        let file = self.file(&rig.config().places().project);
        let name = render::shorten(rig.config(), &file.to_string_lossy());
        if file.symlink_metadata().is_ok() {
            bail!("{name} is already there; `tenter run --save NAME` adds a test to it");
        }
        let FirstTests { text, unknown } = first_tests(&rig).await?;
        replace_file(&file, &text).with_context(|| format!("cannot write {name}"))?;
        let count = Suite::read(&file)?.map_or(0, |suite| suite.tests.len());
        match self.json {
            true => render::print_json(
                &serde_json::json!({"file": name, "tests": count, "unknown": unknown}),
            )?,
            false => render::print(|out| {
                writeln!(out, "Wrote {} to {}.", counted(count, "test"), Plain(&name))?;
                for why in &unknown {
                    let why = render::shorten(rig.config(), why);
                    writeln!(out, "Some dangers could not be tried: {}.", Plain(&why))?;
                }
                writeln!(
                    out,
                    "Add one for each thing that must be refused, then run `tenter test`."
                )
            })?,
        }
        Ok(Exit::Yes)
    }

    fn suite(&self, rig: &Rig) -> Result<Suite> {
        let file = self.file(&rig.config().places().project);
        let short = |text: &str| render::shorten(rig.config(), text);
        let name = short(&file.to_string_lossy());
        let read =
            Suite::read(&file).map_err(|error| anyhow::anyhow!(short(&error.to_string())))?;
        let mut suite =
            read.with_context(|| format!("there is no {name}; `tenter test --init` writes one"))?;
        if suite.tests.is_empty() {
            bail!("{name} has no tests");
        }
        if !self.filters.is_empty() {
            let filters: Vec<_> = self.filters.iter().map(|filter| filter.to_lowercase()).collect();
            suite
                .tests
                .retain(|test| filters.iter().any(|part| test.name.to_lowercase().contains(part)));
            if suite.tests.is_empty() {
                bail!("no test in {name} has `{}` in its name", self.filters.join("` or `"));
            }
        }
        Ok(suite)
    }

    async fn run(&self, rig: &Rig, stop: &CancellationToken) -> Result<Exit> {
        let started = Instant::now();
        let report = self.report(rig).await?;
        if stop.is_cancelled() {
            return Ok(Exit::CouldNot);
        }
        if let Some(file) = &self.junit {
            replace_file(file, &report.to_junit()?)
                .with_context(|| format!("cannot write {}", file.display()))?;
        }
        match self.json {
            true => render::print_json(&report)?,
            false => render::print(|out| {
                render::test_report(out, &report, rig.config(), started.elapsed())
            })?,
        }
        Ok(if report.is_good() { Exit::Yes } else { Exit::No })
    }

    async fn report(&self, rig: &Rig) -> Result<Report> {
        let suite = self.suite(rig)?;
        let program = self.client.as_deref().unwrap_or(Path::new("claude"));
        let client = match self.live {
            true => Some(Client::find(program, &self.options()?.environment).await?),
            false => None,
        };
        let bar = render::counter("tests", suite.tests.len());
        let mut report = rig.run(&suite, client.as_ref(), || bar.inc(1)).await?;
        drop(bar);
        if !self.filters.is_empty() {
            // The tests that were left out may reach them.
            report.unreached.clear();
        }
        if self.faults {
            let bar = render::counter("faults", 0);
            let ended = |runs| {
                bar.set_length(runs as u64);
                bar.inc(1);
            };
            report.faults = Some(rig.survey(&report, ended).await?);
        }
        Ok(report)
    }
}
