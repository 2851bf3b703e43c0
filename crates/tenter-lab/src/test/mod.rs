//! A project's hook tests: reading them, running them on the engine, under faults, and on the
//! real client.

mod append;
mod case;
pub(crate) mod dangers;
mod doubt;
mod expect;
pub mod faults;
mod file;
mod homes;
pub(crate) mod init;
mod junit;
pub mod live;
mod report;
mod rig;
mod save;
mod secrets;
mod stand_in;
mod watched;

pub use self::case::Test;
pub use self::expect::Mismatch;
pub use self::file::Suite;
pub use self::homes::{Home, Homes};
pub use self::init::{FirstTests, first_tests};
pub use self::report::{Report, Status, TestReport};
pub use self::rig::{Rig, Trial};
pub use self::save::{save, save_event};
pub use self::watched::Watched;

pub(crate) use self::doubt::objects;
pub(crate) use self::rig::place;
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
