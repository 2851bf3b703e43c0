//! `tenter test` finds the project's and the plugins' test files, runs each with
//! [`tenter_lab::test`], and prints one report.

mod init;
mod watch;

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, bail};
use tenter_base::replace_file;
use tenter_engine::tools::{Config, SettingSources};
use tenter_engine::{CancellationToken, Options};
use tenter_lab::sandbox::Isolation;
use tenter_lab::test::live::Client;
use tenter_lab::test::{Suite, SuiteReport, TestFile, TestRunner};

use crate::args::ConfigArgs;
use crate::isolation::IsolationArgs;
use crate::{Exit, render};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  tenter test --init        write a first file of tests
  tenter test push          run the tests with `push` in their name
  tenter test --faults      see which conditions get a call past a guard
  tenter test --live        run them on Claude Code too, after an update

The hooks run contained: what they write is thrown away, and they reach no network. The tool
calls never run. User settings are left out unless --setting-sources names them, and managed
settings unless --managed or --managed-dir is given.")]
pub(crate) struct Args {
    /// Run only the tests whose name contains one of these
    #[arg(value_name = "FILTER")]
    filters: Vec<String>,
    /// The tests [default: the project's .claude/hook-tests.yaml, and each plugin's
    /// hooks/hook-tests.yaml]
    #[arg(long, value_name = "FILE")]
    file: Option<PathBuf>,
    /// Write a first file of tests from the project's hooks
    #[arg(long, conflicts_with_all = ["filters", "faults", "live", "watch", "junit"])]
    init: bool,
    /// Repeat each test under conditions that commonly defeat guards
    #[arg(long)]
    faults: bool,
    /// Run each test on Claude Code too, with a scripted model and no credentials
    #[arg(long)]
    live: bool,
    /// The Claude Code program for --live [default: claude, on PATH]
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
        let (interruption, stop) = (tenter_system::own::interruption()?, CancellationToken::new());
        let mut work = std::pin::pin!(async {
            if args.init {
                init::init(args, &stop).await
            } else if args.watch {
                watch::watch(args, &stop).await
            } else {
                args.run(&args.runners(&stop)?, &stop).await
            }
        });
        tokio::select! {
            ended = &mut work => ended,
            signal = interruption => {
                // Wait until the hooks are stopped and the temporary copies are removed.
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

    /// Every path at which there may be tests: one for each plugin, then the project's.
    fn test_files(&self) -> Result<Vec<TestFile>> {
        if let Some(file) = &self.file {
            return Ok(vec![TestFile { file: file.clone(), plugin: None }]);
        }
        let test_files = self.config.test_files(&self.options()?.project);
        Ok(test_files.of_plugins().chain([test_files.of_project()]).collect())
    }

    /// A plugin's tests run with only that plugin loaded. The project's tests also load the plugins
    /// that have no tests of their own.
    fn runner(&self, test_file: &TestFile, stop: &CancellationToken) -> Result<TestRunner> {
        let mut options = self.options()?;
        if let Some(plugin) = &test_file.plugin {
            options.plugin_dirs = vec![plugin.clone()];
            if !self.config.names_sources() {
                options.setting_sources =
                    SettingSources { user: false, project: false, local: false };
            }
        } else if self.file.is_none() && (self.init || !self.config.names_plugins()) {
            let test_files = self.config.test_files(&options.project);
            options.plugin_dirs.retain(|folder| !test_files.has_own_tests(folder));
        }
        // Claude Code cannot be told to leave managed settings out.
        let with_managed = self.managed || self.live || self.config.names_managed_dir();
        let processors = || std::thread::available_parallelism().map_or(2, usize::from).max(2);
        let jobs = self.jobs.map_or_else(processors, usize::from);
        TestRunner::new(options, with_managed, jobs, stop.clone(), |config| {
            if let Some(chosen) = self.chosen_isolation.get() {
                return Ok(chosen.clone());
            }
            // The user is asked only once, so the question must list every hook.
            let whole = Config::load(self.options()?)?;
            let chosen = self.isolation.isolation(if test_file.plugin.is_some() {
                &whole
            } else {
                config
            })?;
            Ok(self.chosen_isolation.get_or_init(|| chosen).clone())
        })
    }

    /// The test files that exist, each with its runner. If none does, the most likely path is
    /// returned, so that the error can name it.
    fn runners(&self, stop: &CancellationToken) -> Result<Vec<(TestFile, TestRunner)>> {
        let (mut present, absent): (Vec<_>, Vec<_>) = self
            .test_files()?
            .into_iter()
            .partition(|test_file| test_file.file.symlink_metadata().is_ok());
        if present.is_empty() {
            let has_one_plugin = absent.len() == 2;
            present.extend(
                absent.into_iter().rfind(|test_file| test_file.plugin.is_some() == has_one_plugin),
            );
        }
        present
            .into_iter()
            .map(|test_file| self.runner(&test_file, stop).map(|runner| (test_file, runner)))
            .collect()
    }

    fn suite(
        &self,
        test_file: &TestFile,
        runner: &TestRunner,
        is_one_of_many: bool,
    ) -> Result<Suite> {
        let short = |text: &str| render::shorten(runner.config(), text);
        let name = short(&test_file.file.to_string_lossy());
        let read = Suite::read(&test_file.file)
            .map_err(|error| anyhow::anyhow!(short(&error.to_string())))?;
        let mut suite =
            read.with_context(|| format!("there is no {name}; `tenter test --init` writes one"))?;
        if suite.tests.is_empty() {
            bail!("{name} has no tests");
        }
        if let Some(plugin) = test_file.plugin.as_ref().and_then(|root| root.file_name())
            && is_one_of_many
        {
            for test in &mut suite.tests {
                test.name = format!("{}: {}", plugin.display(), test.name);
            }
        }
        let filters: Vec<_> = self.filters.iter().map(|filter| filter.to_lowercase()).collect();
        if !filters.is_empty() {
            suite
                .tests
                .retain(|test| filters.iter().any(|part| test.name.to_lowercase().contains(part)));
        }
        Ok(suite)
    }

    async fn run(
        &self,
        runners: &[(TestFile, TestRunner)],
        stop: &CancellationToken,
    ) -> Result<Exit> {
        let started = Instant::now();
        let suites = runners.iter().map(|(test_file, runner)| {
            Ok((runner, self.suite(test_file, runner, runners.len() > 1)?))
        });
        let mut suites = suites.collect::<Result<Vec<_>>>()?;
        suites.retain(|(_, suite)| !suite.tests.is_empty());
        let Some(((runner, suite), others)) = suites.split_first() else {
            bail!("no test has `{}` in its name", self.filters.join("` or `"));
        };
        let program = self.client.as_deref().unwrap_or(Path::new("claude"));
        let mut client = None;
        if self.live {
            client = Some(Client::find(program, &self.options()?.environment).await?);
        }
        let mut report = self.report(runner, suite, client.as_ref()).await?;
        for (runner, suite) in others {
            report.merge(self.report(runner, suite, client.as_ref()).await?);
        }
        if stop.is_cancelled() {
            return Ok(Exit::Error);
        }
        if self.filters.is_empty()
            && runners.iter().all(|(test_file, _)| test_file.plugin.is_some())
        {
            // No test file covers the project's own hooks, or those of plugins without tests.
            let rest =
                self.runner(&self.config.test_files(&self.options()?.project).of_project(), stop)?;
            report.unreached.extend(rest.all_hooks());
            if let Some(survey) = &mut report.faults {
                survey.untested_guards.extend(rest.untested_guards(&[]));
            }
        }
        if let Some(file) = &self.junit {
            replace_file(file, &report.to_junit()?)
                .with_context(|| format!("cannot write {}", file.display()))?;
        }
        if self.json {
            render::print_json(&report)?;
        } else {
            render::print(|out| {
                render::test_report(out, &report, runner.config(), started.elapsed())
            })?;
        }
        Ok(if report.is_good() { Exit::Success } else { Exit::Failure })
    }

    async fn report(
        &self,
        runner: &TestRunner,
        suite: &Suite,
        client: Option<&Client>,
    ) -> Result<SuiteReport> {
        let bar = render::counter("tests", suite.tests.len());
        let mut report = runner.run(suite, client, || bar.inc(1)).await?;
        drop(bar);
        if self.faults {
            let bar = render::counter("faults", 0);
            let ended = |runs| {
                bar.set_length(runs as u64);
                bar.inc(1);
            };
            report.faults = Some(runner.survey(&report, ended).await?);
        }
        if !self.filters.is_empty() {
            // A hook that these tests did not reach may be covered by a test that was filtered out.
            report.unreached.clear();
            report.faults.iter_mut().for_each(|survey| survey.untested_guards.clear());
        }
        Ok(report)
    }
}
