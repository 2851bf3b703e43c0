//! Running a suite, and what came of it.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Serialize, Serializer};
use serde_json::json;
use tenter_engine::HookRun;
use tenter_engine::tools::Hook;

use super::doubt::{blocks_by_failing, expects_failure, is_expected_hindrance};
use super::live::{Client, LiveResult};
use super::runner::{Conditions, place, ran};
use super::{Result, Suite, Test, TestRunner, Trial, faults};
use crate::sandbox::{Hindrance, Mechanism};

/// What came of a suite.
#[derive(Serialize)]
pub struct SuiteReport {
    /// The tests' file; of several, the first.
    pub file: PathBuf,
    /// Each test, in the file's order.
    pub tests: Vec<TestReport>,
    /// The hooks that no test ran.
    pub unreached: Vec<Arc<Hook>>,
    /// What `--faults` found, if it was asked for.
    pub faults: Option<faults::FaultReport>,
    /// How the hooks were contained. None if they ran in place.
    pub containment: Option<Mechanism>,
    /// The version of Claude Code that the tests ran on, if they did.
    pub client: Option<String>,
}

/// What came of one test.
pub struct TestReport {
    /// Its file.
    pub file: PathBuf,
    /// The test.
    pub test: Test,
    /// Its run on the engine, or why there was none.
    pub trial: Result<Trial, String>,
    /// Its run on Claude Code.
    pub live: Option<LiveResult>,
}

/// How a test ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// Every expectation was seen to hold.
    Passed,
    /// One does not, or Claude Code and the engine differ.
    Failed,
    /// It holds on the engine, and Claude Code did not show all that it expects.
    NotObserved,
}

impl TestRunner {
    /// Runs every test, on `client` too if there is one. `ended` is called after each.
    pub async fn run(
        &self,
        suite: &Suite,
        client: Option<&Client>,
        ended: impl Fn(),
    ) -> Result<SuiteReport> {
        let run = async |test: &Test| {
            let trial = self
                .trial(test, &Conditions::default())
                .await
                .map_err(|error| tenter_base::causes(&error));
            let live = match (client, &trial) {
                (Some(client), Ok(trial)) => Some(client.observe(self, test, trial).await?),
                _ => None,
            };
            ended();
            Ok(TestReport { file: suite.file.clone(), test: test.clone(), trial, live })
        };
        let tests = self.each(&suite.tests, run).await.into_iter().collect::<Result<Vec<_>>>()?;
        Ok(SuiteReport {
            file: suite.file.clone(),
            unreached: self.unreached(&tests),
            tests,
            faults: None,
            containment: self.sandboxes.isolation().mechanism,
            client: client.map(|client| client.version().to_owned()),
        })
    }

    /// The hooks of settings, plugins, skills and agents.
    pub fn all_hooks(&self) -> impl Iterator<Item = Arc<Hook>> {
        let in_frontmatter = self.config.components().hooks.into_iter().map(Arc::new);
        self.config.hooks().iter().cloned().chain(in_frontmatter)
    }

    fn unreached(&self, tests: &[TestReport]) -> Vec<Arc<Hook>> {
        let trials = tests.iter().filter_map(|report| report.trial.as_ref().ok());
        let reached: HashSet<_> = trials
            .flat_map(|trial| trial.earlier.iter().chain([&trial.fired]))
            .flat_map(|fired| ran(&fired.outcome).map(|run| place(&run.hook, self.project())))
            .collect();
        let project = &self.config.places().project;
        self.all_hooks().filter(|hook| !reached.contains(&place(hook, project))).collect()
    }
}

impl SuiteReport {
    /// Adds what came of another file of tests.
    pub fn merge(&mut self, other: Self) {
        self.tests.extend(other.tests);
        self.unreached.extend(other.unreached);
        if let Some(survey) = other.faults {
            self.faults.get_or_insert_default().merge(survey);
        }
    }

    /// How many tests ended so.
    pub fn count(&self, status: Status) -> usize {
        self.tests.iter().filter(|test| test.status() == status).count()
    }

    /// Whether no test failed, and every fault was tried and withstood.
    pub fn is_good(&self) -> bool {
        self.count(Status::Failed) == 0
            && self.faults.as_ref().is_none_or(faults::FaultReport::is_clear)
    }
}

impl TestReport {
    /// How it ended.
    pub fn status(&self) -> Status {
        if !self.trial.as_ref().is_ok_and(Trial::holds) {
            return Status::Failed;
        }
        match &self.live {
            Some(live) if !live.differences.is_empty() => Status::Failed,
            Some(live) if !live.not_observed.is_empty() => Status::NotObserved,
            _ => Status::Passed,
        }
    }

    /// The hook whose failure, and no refusal, gave the block that the test expects.
    pub fn blocked_by_failure(&self) -> Option<&HookRun> {
        if expects_failure(&self.test) {
            return None;
        }
        let trial = self.trial.as_ref().ok()?;
        blocks_by_failing(trial.outcome())
    }

    /// Something that containment kept a hook from doing, and that the test does not speak of.
    pub fn unexpected_hindrance(&self) -> Option<&Hindrance> {
        let hindrances = &self.trial.as_ref().ok()?.fired.hindrances;
        hindrances.iter().find(|it| it.matters() && !is_expected_hindrance(it, &self.test))
    }

    /// What is wrong beside its expectations.
    pub fn problem(&self) -> Option<&str> {
        match &self.trial {
            Ok(trial) => {
                let on_client = self.live.as_ref().and_then(|live| live.hindrance.as_deref());
                trial.doubt.as_deref().or(on_client)
            }
            Err(problem) => Some(problem),
        }
    }
}

impl Serialize for TestReport {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let trial = self.trial.as_ref().ok();
        json!({
            "name": self.test.name,
            "file": self.file.to_string_lossy(),
            "line": self.test.line,
            "status": self.status(),
            "duration_ms": trial.map(|trial| trial.duration.as_micros() as f64 / 1000.0),
            "mismatches": trial.map_or(&[][..], |trial| &trial.mismatches),
            "problem": self.problem(),
            "blocked_by_failure": self.blocked_by_failure().is_some(),
            "live": self.live,
            "outcome": trial.map(Trial::outcome),
            "effects": trial.and_then(|trial| trial.effects.as_ref()),
        })
        .serialize(serializer)
    }
}
