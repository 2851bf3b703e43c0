//! Looks programs up on `PATH`, for the rules that report a program that is not installed.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Mutex;

use tenter_base::lock;
use tenter_engine::Environment;

/// The programs on a hook's `PATH`. Each name is looked up once.
pub(crate) struct Programs {
    path: Option<OsString>,
    found: Mutex<HashMap<String, Vec<PathBuf>>>,
}

impl Programs {
    pub(crate) fn new(environment: &Environment) -> Self {
        Self { path: environment.get_os("PATH").map(OsString::from), found: Mutex::default() }
    }

    /// Whether the program is known to be missing. Without a `PATH`, that is never known.
    pub(crate) fn is_missing(&self, name: &str) -> bool {
        self.find(name).is_some_and(|copies| copies.is_empty())
    }

    /// Every copy of a program on `PATH`, or `None` if `PATH` is not set.
    pub(crate) fn find(&self, name: &str) -> Option<Vec<PathBuf>> {
        let path = self.path.as_ref()?;
        let search = || which::which_in_global(name, Some(path)).into_iter().flatten().collect();
        let mut found = lock(&self.found);
        Some(found.entry(name.to_owned()).or_insert_with(search).clone())
    }
}
