//! One module for each subcommand. Each has an `Args` struct, whose doc comments are the text of
//! its `--help`, and an `execute` function.

pub(crate) mod board;
pub(crate) mod check;
pub(crate) mod completions;
pub(crate) mod connect;
pub(crate) mod drift;
pub(crate) mod explain;
pub(crate) mod hook;
pub(crate) mod hooks;
pub(crate) mod log;
pub(crate) mod lsp;
pub(crate) mod profile;
pub(crate) mod replay;
pub(crate) mod rpc;
pub(crate) mod run;
pub(crate) mod task;
pub(crate) mod test;
pub(crate) mod warm;
