//! Confining writes with Landlock, which needs no privilege and no namespace.

use std::io;
use std::path::Path;

use landlock::{
    ABI, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError,
    path_beneath_rules,
};

use super::HARMLESS_DEVICES;

/// From now on this process and its children can write only beneath `folder`.
pub(super) fn confine_writes_to(folder: &Path) -> io::Result<()> {
    restrict(folder).map_err(|_| io::Error::other("the kernel lacks it, or is older than 5.19"))
}

fn restrict(folder: &Path) -> Result<(), RulesetError> {
    // Version 1 forbids every move between folders, without which git cannot work. Version 2 does
    // not cover truncation, but the supervisor does.
    let writes = AccessFs::from_write(ABI::V3);
    Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_write(ABI::V2))?
        .set_compatibility(CompatLevel::BestEffort)
        .handle_access(writes)?
        .create()?
        .add_rules(path_beneath_rules([folder], writes))?
        .add_rules(path_beneath_rules(HARMLESS_DEVICES, writes))?
        .restrict_self()?;
    Ok(())
}
