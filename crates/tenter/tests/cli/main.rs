//! The commands as a user runs them, each in a scratch project with an emptied environment.

mod board;
// It reads a pseudo-terminal's modes, which a console does not have.
#[cfg(unix)]
mod browser;
mod check;
mod completions;
mod connect;
mod contained;
mod diagnosis;
mod drift;
mod drift_fetch;
mod edits;
mod explain;
mod faults;
mod hooks;
mod log;
mod plugins;
mod profile;
mod replay;
mod rpc;
mod run;
mod support;
mod task;
mod test;
// These use signals, descriptors and `/proc`. On Windows, e2e/windows.py tests `warm`.
#[cfg(target_os = "linux")]
mod warm;
