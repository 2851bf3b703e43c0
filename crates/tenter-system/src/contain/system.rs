//! A system with no sandbox that Tenter can use. Only [`Mechanism::Copy`] works here.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::change::Changes;
use super::plan::Plan;
use super::{Mechanism, Refusal};

pub(super) const MECHANISMS: &[Mechanism] = &[];

pub(super) fn launcher(program: &Path, _plan: &mut Plan) -> io::Result<Command> {
    Ok(Command::new(program))
}

pub(super) fn enter(_plan: &Plan) -> io::Result<()> {
    Ok(())
}

pub(super) fn folder_to_cover(_path: &Path) -> Option<PathBuf> {
    None
}

pub(super) fn overlay_changes(_keeper: u32, _changes: &mut Changes) -> io::Result<()> {
    Ok(())
}

pub(super) fn overlay_refusal(_keeper: u32) -> Option<Refusal> {
    None
}
