//! The report as JUnit XML.

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::faults::Weakness;
use super::{Error, Result, Status, SuiteReport, TestReport};

impl SuiteReport {
    /// A test that was not observed counts as skipped. Each weakness is a failed case.
    pub fn to_junit(&self) -> Result<String> {
        let mut report = quick_junit::Report::new("tenter");
        let mut tests = TestSuite::new("hook-tests");
        tests.add_test_cases(self.tests.iter().map(Self::case));
        report.add_test_suite(tests);
        if let Some(survey) = &self.faults {
            let mut faults = TestSuite::new("faults");
            faults.add_test_cases(survey.weaknesses.iter().map(weakness));
            report.add_test_suite(faults);
        }
        let xml = report.to_string().map_err(Error::other)?;
        Ok(xml.replace(|c| !is_allowed_in_xml(c), "\u{fffd}"))
    }

    fn case(test: &TestReport) -> TestCase {
        let mut status = match test.status() {
            Status::Passed => TestCaseStatus::success(),
            Status::Failed => TestCaseStatus::non_success(NonSuccessKind::Failure),
            Status::NotObserved => TestCaseStatus::skipped(),
        };
        let lines = details(test);
        if let Some(first) = lines.first() {
            status.set_message(first).set_description(lines.join("\n"));
        }
        let mut case = TestCase::new(&test.test.name, status);
        case.set_classname("hook-tests");
        case.extra.insert("file".into(), test.file.to_string_lossy().as_ref().into());
        case.extra.insert("line".into(), test.test.line.to_string().into());
        if let Ok(trial) = &test.trial {
            case.set_time(trial.duration);
        }
        case
    }
}

/// XML 1.0, section 2.2. No escape can stand for any other character.
fn is_allowed_in_xml(c: char) -> bool {
    matches!(c, '\t' | '\n' | '\r' | ' '..='\u{fffd}' | '\u{10000}'..)
}

fn details(test: &TestReport) -> Vec<String> {
    let mut lines: Vec<_> = test.problem().map(str::to_owned).into_iter().collect();
    if let Some(trial) = test.trial.as_ref().ok().filter(|trial| !trial.holds()) {
        lines.extend(trial.mismatches.iter().map(|wrong| {
            format!("{}: expected {}, got {}", wrong.field, wrong.expected, wrong.actual)
        }));
        lines.extend(trial.outcome().because.clone());
        let findings = trial.outcome().findings.iter();
        lines.extend(findings.map(|found| format!("{}: {}", found.location, found.message)));
    }
    if let Some(live) = &test.live {
        lines.extend(live.differences.iter().map(ToString::to_string));
        lines.extend(live.not_observed.iter().map(ToString::to_string));
    }
    lines
}

fn weakness(weakness: &Weakness) -> TestCase {
    let mut status = TestCaseStatus::non_success(NonSuccessKind::Failure);
    status.set_message(format!("{} {}", weakness.effect, weakness.circumstance));
    status.set_description(format!("{}\n{}", weakness.detail, weakness.fix));
    let mut case = TestCase::new(format!("{}: {}", weakness.test, weakness.circumstance), status);
    case.set_classname(weakness.fault.name());
    case
}
