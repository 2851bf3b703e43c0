//! Python, whose gate is in `gates/python/`.

use std::path::Path;
use std::process::{Command, Stdio};

use tenter_system::handover::Program;

use super::{Gated, Recipe, refuse_variables, unknown_option};
use crate::inputs::Inputs;
use crate::kit::Kit;

const OPTIONS: &str = "uBsPO";
const VARIABLES: [&str; 19] = [
    "PYTHONBREAKPOINT",
    "PYTHONDONTWRITEBYTECODE",
    "PYTHONHASHSEED",
    "PYTHONIOENCODING",
    "PYTHONNOUSERSITE",
    "PYTHONOPTIMIZE",
    "PYTHONPATH",
    "PYTHONSAFEPATH",
    "PYTHONUNBUFFERED",
    "PYTHONUSERBASE",
    "PYTHONUTF8",
    // These matter only at Python's prompt.
    "PYTHONSTARTUP",
    "PYTHON_BASIC_REPL",
    "PYTHON_HISTORY",
    // Container images set these, and Python does not read them.
    "PYTHON_GET_PIP_SHA256",
    "PYTHON_GET_PIP_URL",
    "PYTHON_PIP_VERSION",
    "PYTHON_SHA256",
    "PYTHON_VERSION",
];

/// Gives the script, unless the code comes from `-c` or `-m`.
pub(super) fn check<'a>(program: &Program, words: &[&'a str]) -> Result<Option<&'a str>, String> {
    refuse_variables(program, "PYTHON", &VARIABLES)?;
    // The gate could not tell this from none, to put it back.
    if program.variable("PYTHONPATH").is_some_and(|path| path.is_empty()) {
        return Err("PYTHONPATH is set, but empty".into());
    }
    match words[options(words).len()..] {
        ["-c" | "-m", _, ..] => Ok(None),
        [] | ["-", ..] => Err("it reads its program from its input".into()),
        [option, ..] if option.starts_with('-') => Err(unknown_option(option)),
        [script, ..] => Ok(Some(script)),
    }
}

fn options<'a, 'b>(words: &'a [&'b str]) -> &'a [&'b str] {
    let is_known =
        |letters: &str| !letters.is_empty() && letters.chars().all(|c| OPTIONS.contains(c));
    &words[..words.iter().take_while(|word| word.strip_prefix('-').is_some_and(is_known)).count()]
}

pub(super) fn gated(recipe: &mut Recipe, kit: &Kit, inputs: &mut Inputs) -> Result<Gated, String> {
    let mut program = recipe.program.clone();
    let mut path = std::env::join_paths([kit.path("python")]).map_err(|error| error.to_string())?;
    if let Some(own) = program.variable("PYTHONPATH") {
        path.push(tenter_system::LIST_SEPARATOR);
        path.push(own);
    }
    program.set_variable("PYTHONPATH", path);
    let proof = match recipe.proof.take().filter(Inputs::are_unchanged) {
        Some(proof) => proof,
        None => prove_gate(&program, &recipe.folder)?,
    };
    inputs.extend(recipe.proof.insert(proof));
    Ok(Gated { program, greeting: String::new() })
}

/// Fails unless this Python loads its gate, and is no stand-in for another. Gives what that rests on.
fn prove_gate(program: &Program, folder: &Path) -> Result<Inputs, String> {
    let (file, mut proof) = (folder.join(&program.path), Inputs::default());
    proof.add_with_real_path(&file);
    // A `._pth` file beside the interpreter makes it ignore PYTHONPATH.
    let real = file.canonicalize().map_err(|error| error.to_string())?;
    [&file, &real].into_iter().flat_map(|it| it.parent()).for_each(|beside| proof.add(beside));

    let mut command = Command::new(&file);
    command.args(["-S", "-c", "pass"]).current_dir(folder).stdin(Stdio::null());
    command.env_clear().envs(program.environment.iter().cloned());
    let output = command.output().map_err(|error| error.to_string())?;
    if output.stdout.is_empty() {
        return Err("only CPython 3.8 to 3.14 is known".into());
    }
    let executable = Path::new(&*String::from_utf8_lossy(&output.stdout)).canonicalize();
    if executable.is_ok_and(|it| it == real) {
        Ok(proof)
    } else {
        Err("it starts another Python".into())
    }
}
