//! Finds the faults in hooks that the client passes over in silence.

use tenter_engine::{Config, Finding, Location};

/// A finding, and the hook that it is about.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Diagnostic {
    /// The fault.
    pub finding: Finding,
    /// The location of the handler that it concerns, if it concerns one.
    pub hook: Option<Location>,
}

/// Checks everything that a configuration loads. Advice is included.
pub fn check_config(config: &Config) -> Vec<Diagnostic> {
    let findings = config.findings().iter().cloned();
    findings.map(|finding| Diagnostic { finding, hook: None }).collect()
}
