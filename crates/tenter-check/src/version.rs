//! Claude Code's version numbers, for `--target-version` and the `needs-version` rule.

use std::fmt;
use std::str::FromStr;

/// A version of Claude Code, such as 2.1.358.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u16, pub u16, pub u16);

impl Version {
    /// The version whose behaviour Tenter's engine reproduces.
    pub const MODELLED: Self = Self(2, 1, 358);
}

impl FromStr for Version {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers: Vec<_> = text.trim_start_matches('v').split('.').map(str::parse).collect();
        match numbers[..] {
            [Ok(major), Ok(minor), Ok(patch)] => Ok(Self(major, minor, patch)),
            _ => Err("a version has three numbers, as in 2.1.195"),
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.0, self.1, self.2)
    }
}
