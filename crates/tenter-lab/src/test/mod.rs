//! `tenter test`: reading a project's hook tests, and running them on the engine, under [`faults`],
//! and [`live`] on Claude Code.
//!
//! A [`Suite`] is one file of [`Test`]s. The [`TestRunner`] runs each in a sandbox of its own,
//! which gives a [`Trial`]. `expect` compares the outcome with what the test expects, and `doubt`
//! fails a test that passes for the wrong reason. `init` and `save` write new tests.

mod append;
mod case;
pub(crate) mod dangers;
mod doubt;
mod expect;
pub mod faults;
mod file;
pub(crate) mod init;
mod junit;
pub mod live;
mod locations;
mod report;
mod runner;
mod save;
mod secrets;
mod stand_in;
mod watched;

pub use self::case::Test;
pub use self::expect::Mismatch;
pub use self::file::Suite;
pub use self::init::{FirstTests, first_tests};
pub use self::locations::{TestFile, TestFiles};
pub use self::report::{Status, SuiteReport, TestReport};
pub use self::runner::{TestRunner, Trial};
pub use self::save::{save, save_event};
pub use self::watched::Watched;

pub(crate) use self::doubt::opposes;
pub(crate) use self::runner::place;
pub(crate) use self::stand_in::{StandInSpec, asks_a_model, find as stand_in_for};
pub(crate) use self::watched::scripts;
use crate::{Error, Result};

/// "`word` is not `what`", with the nearest of `known`, or else all of them.
fn unknown<'a>(word: &str, what: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<_> = known.into_iter().collect();
    match tenter_base::nearest(word, known.iter().copied()) {
        Some(near) => format!("`{word}` is not {what} (did you mean `{near}`?)"),
        None => format!("`{word}` is not {what}: use {}", known.join(", ")),
    }
}
