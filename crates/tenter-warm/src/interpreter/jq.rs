//! jq, which compiles its filter and then waits in the shared library, before it reads any input.

use std::path::Path;

use super::{GatedProgram, Invocation};
use crate::assets::{Assets, JQ_LIBRARY};
use crate::cold::ColdReason;
use crate::inputs::Inputs;

/// The short options that are known to be safe.
const LETTERS: &str = "acejnrsMRS";
const SWITCHES: [&str; 8] = [
    "--compact-output",
    "--exit-status",
    "--join-output",
    "--null-input",
    "--raw-input",
    "--raw-output",
    "--slurp",
    "--sort-keys",
];

pub(super) fn check(words: &[&str], takes_library: bool) -> Result<(), ColdReason> {
    if !takes_library {
        return Err(ColdReason::JqWithoutLibrary);
    }
    let mut rest = words.iter().copied();
    let mut filter = None;
    while let Some(word) = rest.next() {
        match word.strip_prefix('-') {
            None => filter = filter.or(Some(word)),
            Some("-arg" | "-argjson") => _ = rest.nth(1),
            Some(letters)
                if !letters.is_empty() && letters.chars().all(|c| LETTERS.contains(c)) => {}
            Some(_) if SWITCHES.contains(&word) => {}
            Some(_) => return Err(ColdReason::unknown_option(word)),
        }
    }
    match filter {
        Some(filter) if !filter.contains("import") && !filter.contains("include") => Ok(()),
        _ => Err(ColdReason::JqImports),
    }
}

pub(super) fn gated(
    invocation: &Invocation,
    assets: &Assets,
    inputs: &mut Inputs,
) -> Result<GatedProgram, ColdReason> {
    let mut program = invocation.program.clone();
    // jq reads its own definitions from here, and they may import others.
    let definitions = Path::new(program.variable("HOME").ok_or(ColdReason::NoHome)?).join(".jq");
    inputs.add(&definitions);
    if definitions.is_file() {
        return Err(ColdReason::JqDefinitions);
    }
    // The gate stands between jq and its own library, so that must be a file of its own.
    let file = std::fs::read(invocation.folder.join(&program.path)).unwrap_or_default();
    let has_own_library = file.windows(10).any(|name| name == b"libjq.so.1");
    if !has_own_library || !assets.preload(JQ_LIBRARY, "".into(), &mut program) {
        return Err(ColdReason::JqWithoutLibrary);
    }
    Ok(GatedProgram { program, greeting: String::new() })
}
