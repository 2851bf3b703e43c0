//! Short names for hooks and paths. Every report uses these, so that a search finds what is shown.

use std::path::MAIN_SEPARATOR_STR;
use std::sync::LazyLock;

use tenter_engine::tools::{Config, Hook};
use tenter_scripts::Cache;

/// Shortens the paths in `text`: those in the project become relative, and the home folder becomes
/// `~`.
pub fn shorten(config: &Config, text: &str) -> String {
    let places = config.places();
    let mut text = text.to_owned();
    let in_home = format!("~{MAIN_SEPARATOR_STR}");
    for (folder, short) in [(&places.project, ""), (&places.home, &*in_home)] {
        let long = folder.to_string_lossy() + MAIN_SEPARATOR_STR;
        if text.contains(&*long) && folder.parent().is_some() {
            text = text.replace(&*long, short);
        }
    }
    text
}

/// A name for a hook: the script that does its work if there is one, and otherwise its command.
pub fn label(hook: &Hook, config: &Config) -> String {
    static SCRIPTS: LazyLock<Cache> = LazyLock::new(Cache::default);
    tenter_scripts::label_or_command(hook, config, &SCRIPTS)
}
