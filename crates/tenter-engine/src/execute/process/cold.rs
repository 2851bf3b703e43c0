//! Stands in for `warm.rs` on systems that have no standbys: the hook runs as it is written.

use super::{Launch, Unwrapped};
use crate::WarmReport;
use crate::execute::Services;

pub(in crate::execute) struct Call;

#[derive(Default)]
pub(crate) struct Standbys(());

impl Standbys {
    pub(crate) fn reports(&self) -> Vec<WarmReport> {
        Vec::new()
    }

    pub(crate) fn clear(&self) {}
}

pub(in crate::execute) fn start_warm(
    _launch: &Launch<'_>,
    _in_shell: bool,
    _services: &Services,
) -> Option<Unwrapped> {
    None
}
