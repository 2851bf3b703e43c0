//! The reasons for which a call runs cold: that is, starts its interpreter as it would without Tenter.
//!
//! `tenter warm --status` shows each message after the words "last ran cold:" or "has no standby:".

use std::io;
use std::path::PathBuf;

/// Why no standby can serve a call.
#[derive(Debug, thiserror::Error)]
pub(crate) enum ColdReason {
    #[error("it is not Python, Node, jq or a shell")]
    UnknownProgram,
    #[error("it starts no Python, Node or jq that can be served")]
    NoInterpreter,
    #[error("its folder is gone")]
    FolderGone,
    #[error("an argument is not text")]
    ArgumentNotText,
    #[error("one of its files' names is not text")]
    FileNameNotText,
    #[error("its script is not a file")]
    ScriptNotAFile,
    #[error("it reads its program from its input")]
    ProgramOnInput,
    #[error("it has the option {0}")]
    UnknownOption(String),
    #[error("{0} is set")]
    UnknownVariable(String),
    #[error("its interpreter is a link to {}", .0.display())]
    LinkedInterpreter(PathBuf),
    /// The calling process has something that a standby cannot take over, such as a terminal.
    #[error("{0}")]
    Caller(&'static str),

    #[error("PYTHONPATH is set, but empty")]
    EmptyPythonPath,
    #[error("only CPython 3.8 to 3.14 is known")]
    UnknownPython,
    #[error("it starts another Python")]
    PythonShim,
    #[error("NODE_OPTIONS has an option that is not known")]
    UnknownNodeOptions,
    #[error("this jq cannot be held at a gate")]
    JqWithoutLibrary,
    #[error("its filter may read other files")]
    JqImports,
    #[error("~/.jq may read other files")]
    JqDefinitions,
    #[error("HOME is not set")]
    NoHome,

    #[error("it had not run before with these arguments and variables")]
    FirstCall,
    #[error("no standby was ready, or its files had changed")]
    NoneReady,
    #[error("its files are still changing")]
    FilesChanging,
    #[error("its gate cannot be written: {0}")]
    GateNotWritten(io::Error),
    #[error("its standby did not start: {0}")]
    StandbyNotStarted(io::Error),
    #[error("its interpreter says: {0}")]
    StandbyPrinted(String),
    #[error("its standby ended before it was ready")]
    StandbyEndedEarly,
    #[error("its standby had ended")]
    StandbyEnded,

    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error(transparent)]
    PathList(#[from] std::env::JoinPathsError),
}

impl ColdReason {
    /// The option's value is left out, because the reason is written to the record of calls.
    pub(crate) fn unknown_option(option: &str) -> Self {
        Self::UnknownOption(option.split('=').next().unwrap_or_default().to_owned())
    }
}
