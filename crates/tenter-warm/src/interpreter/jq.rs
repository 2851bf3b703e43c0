//! jq, which compiles its filter and then waits in the shared library, before it reads any input.

use std::path::Path;

use super::{Gated, Recipe, unknown_option};
use crate::inputs::Inputs;
use crate::kit::{JQ_LIBRARY, Kit};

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
const NO_LIBRARY: &str = "this jq cannot be held at a gate";

pub(super) fn check(words: &[&str], takes_library: bool) -> Result<(), String> {
    if !takes_library {
        return Err(NO_LIBRARY.into());
    }
    let (mut rest, mut filter) = (words.iter().copied(), None);
    while let Some(word) = rest.next() {
        match word.strip_prefix('-') {
            None => filter = filter.or(Some(word)),
            Some("-arg" | "-argjson") => _ = rest.nth(1),
            Some(letters)
                if !letters.is_empty() && letters.chars().all(|c| LETTERS.contains(c)) => {}
            Some(_) if SWITCHES.contains(&word) => {}
            Some(_) => return Err(unknown_option(word)),
        }
    }
    match filter {
        Some(filter) if !filter.contains("import") && !filter.contains("include") => Ok(()),
        _ => Err("its filter may read other files".into()),
    }
}

pub(super) fn gated(recipe: &Recipe, kit: &Kit, inputs: &mut Inputs) -> Result<Gated, String> {
    let mut program = recipe.program.clone();
    // jq reads its own definitions from here, and they may import others.
    let definitions = Path::new(program.variable("HOME").ok_or("HOME is not set")?).join(".jq");
    inputs.add(&definitions);
    if definitions.is_file() {
        return Err("~/.jq may read other files".into());
    }
    // The gate stands between jq and its own library, so that must be a file of its own.
    let file = std::fs::read(recipe.folder.join(&program.path)).unwrap_or_default();
    let has_own_library = file.windows(10).any(|name| name == b"libjq.so.1");
    if !has_own_library || !kit.preload(JQ_LIBRARY, "".into(), &mut program) {
        return Err(NO_LIBRARY.into());
    }
    Ok(Gated { program, greeting: String::new() })
}
