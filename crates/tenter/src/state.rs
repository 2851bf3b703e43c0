//! Where Tenter keeps its own state. `tenter-hot` is built from this file too.

use std::path::PathBuf;

use etcetera::BaseStrategy;

/// The platform's usual folder for an application's state.
pub(crate) fn usual_folder() -> Option<PathBuf> {
    let folders = etcetera::choose_base_strategy().ok()?;
    Some(folders.state_dir().unwrap_or_else(|| folders.data_dir()).join("tenter"))
}

/// The folder that `TENTER_HOME` names, or else the usual one.
pub(crate) fn own_folder() -> Option<PathBuf> {
    let named = std::env::var_os("TENTER_HOME").filter(|folder| !folder.is_empty());
    named.map(PathBuf::from).or_else(usual_folder)
}
