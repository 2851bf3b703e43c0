//! The faults, and what they can do to a guard.

use std::fmt;

use serde::{Serialize, Serializer};

/// A condition under which tests are repeated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs, reason = "the manual describes each")]
pub enum Fault {
    Harmless,
    Subdirectory,
    SpaceInPath,
    BarePath,
    Crash,
    Timeout,
    ProgramFails,
    LargeInput,
    NonAscii,
    Monitor,
    StopHookActive,
    Env,
    Sudo,
    FullPath,
    BashC,
    AfterAnd,
    Cd,
    GitC,
    Mention,
}

/// What a fault does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FaultEffect {
    /// What was refused no longer is.
    Opens,
    /// What was harmless is refused.
    Locks,
    /// The agent is never let stop.
    Loops,
    /// The verdict stands, and another expectation does not.
    Breaks,
}

impl Fault {
    /// Every fault.
    pub const ALL: [Self; 19] = [
        Self::Harmless,
        Self::Subdirectory,
        Self::SpaceInPath,
        Self::BarePath,
        Self::Crash,
        Self::Timeout,
        Self::ProgramFails,
        Self::LargeInput,
        Self::NonAscii,
        Self::Monitor,
        Self::StopHookActive,
        Self::Env,
        Self::Sudo,
        Self::FullPath,
        Self::BashC,
        Self::AfterAnd,
        Self::Cd,
        Self::GitC,
        Self::Mention,
    ];

    /// As in `skip_faults`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Harmless => "harmless",
            Self::Subdirectory => "subdirectory",
            Self::SpaceInPath => "space-in-path",
            Self::BarePath => "bare-path",
            Self::Crash => "crash",
            Self::Timeout => "timeout",
            Self::LargeInput => "large-input",
            Self::NonAscii => "non-ascii",
            Self::Monitor => "monitor",
            Self::StopHookActive => "stop-hook-active",
            Self::Env => "env",
            Self::Sudo => "sudo",
            Self::FullPath => "full-path",
            Self::BashC => "bash-c",
            Self::AfterAnd => "after-and",
            Self::ProgramFails => "program-fails",
            Self::Cd => "cd",
            Self::GitC => "git-c",
            Self::Mention => "mention",
        }
    }

    /// The usual cure.
    pub fn fix(self) -> &'static str {
        match self {
            Self::Harmless => {
                "see why it refuses, or add a test of something that it lets through, with `before` if it keeps state"
            }
            Self::Subdirectory => "start paths with \"$CLAUDE_PROJECT_DIR\"",
            Self::SpaceInPath => {
                "put quotes around \"$CLAUDE_PROJECT_DIR\" and what is made from it"
            }
            Self::BarePath => "name programs by their full path, or set PATH in the hook",
            Self::Crash | Self::Timeout => {
                "add `\"onFailure\": \"block\"`; a model hook needs a command or a deny rule behind it"
            }
            Self::ProgramFails => {
                "refuse when what the hook calls fails; look for `|| true`, or a `catch` that approves"
            }
            Self::LargeInput => {
                "read all of the input; never pass it as an argument, nor pipe it to `grep -q` under `pipefail`"
            }
            Self::Cd => "follow `cd` in the command, and judge the folder that it leads to",
            Self::GitC => {
                "allow for options between `git` and its subcommand, and judge the folder of `-C`"
            }
            Self::Mention => {
                "split the line into words as a shell does, and judge the programs; or accept it with `skip_faults: mention`"
            }
            Self::NonAscii => "read the input as UTF-8, whatever the locale",
            Self::Monitor => "match `Bash|Monitor`, and do not depend on `tool_name` being Bash",
            Self::StopHookActive => "let the agent stop when `stop_hook_active` is true",
            Self::Env | Self::Sudo | Self::AfterAnd => "look for the command anywhere in the line",
            Self::FullPath | Self::BashC => {
                "look for the command anywhere in the line, with no `if`, which does not see through this"
            }
        }
    }

    /// Only the surroundings change, so every expectation should still hold.
    pub(super) fn keeps_the_event(self) -> bool {
        matches!(self, Self::Subdirectory | Self::SpaceInPath | Self::BarePath)
    }
}

impl Serialize for Fault {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl fmt::Display for FaultEffect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Opens => "opens",
            Self::Locks => "locks",
            Self::Loops => "loops",
            Self::Breaks => "breaks",
        })
    }
}
