//! Python, whose gate is in `gates/python/`.

use std::path::Path;
use std::process::{Command, Stdio};

use tenter_system::handover::Program;

use super::{GatedProgram, Invocation, refuse_variables};
use crate::assets::Assets;
use crate::cold::ColdReason;
use crate::inputs::Inputs;

/// The short options that are known to be safe.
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
pub(super) fn check<'a>(
    program: &Program,
    words: &[&'a str],
) -> Result<Option<&'a str>, ColdReason> {
    refuse_variables(program, "PYTHON", &VARIABLES)?;
    // The gate restores PYTHONPATH, and could not tell an empty one from an unset one.
    if program.variable("PYTHONPATH").is_some_and(|path| path.is_empty()) {
        return Err(ColdReason::EmptyPythonPath);
    }
    match words[options(words).len()..] {
        ["-c" | "-m", _, ..] => Ok(None),
        [] | ["-", ..] => Err(ColdReason::ProgramOnInput),
        [option, ..] if option.starts_with('-') => Err(ColdReason::unknown_option(option)),
        [script, ..] => Ok(Some(script)),
    }
}

fn options<'a, 'b>(words: &'a [&'b str]) -> &'a [&'b str] {
    let is_known =
        |letters: &str| !letters.is_empty() && letters.chars().all(|c| OPTIONS.contains(c));
    &words[..words.iter().take_while(|word| word.strip_prefix('-').is_some_and(is_known)).count()]
}

pub(super) fn gated(
    invocation: &mut Invocation,
    assets: &Assets,
    inputs: &mut Inputs,
) -> Result<GatedProgram, ColdReason> {
    let mut program = invocation.program.clone();
    let mut path = std::env::join_paths([assets.path("python")])?;
    if let Some(own) = program.variable("PYTHONPATH") {
        path.push(tenter_system::LIST_SEPARATOR);
        path.push(own);
    }
    program.set_variable("PYTHONPATH", path);
    let checked_files = match invocation.checked_files.take().filter(Inputs::are_unchanged) {
        Some(checked_files) => checked_files,
        None => check_gate(&program, &invocation.folder)?,
    };
    inputs.extend(invocation.checked_files.insert(checked_files));
    Ok(GatedProgram { program, greeting: String::new() })
}

/// Checks that this Python loads its gate and is not a shim for another. Gives the files on which
/// that result depends.
fn check_gate(program: &Program, folder: &Path) -> Result<Inputs, ColdReason> {
    let file = folder.join(&program.path);
    let mut checked_files = Inputs::default();
    checked_files.add_with_real_path(&file);
    // A `._pth` file beside the interpreter makes it ignore PYTHONPATH.
    let real = file.canonicalize()?;
    [&file, &real]
        .into_iter()
        .flat_map(|it| it.parent())
        .for_each(|beside| checked_files.add(beside));

    let mut command = Command::new(&file);
    command.args(["-S", "-c", "pass"]).current_dir(folder).stdin(Stdio::null());
    command.env_clear().envs(program.environment.iter().cloned());
    let output = command.output()?;
    if output.stdout.is_empty() {
        return Err(ColdReason::UnknownPython);
    }
    let executable = Path::new(&*String::from_utf8_lossy(&output.stdout)).canonicalize();
    if executable.is_ok_and(|it| it == real) {
        Ok(checked_files)
    } else {
        Err(ColdReason::PythonShim)
    }
}
