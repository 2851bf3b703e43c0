//! Which program a command really starts: the one on `PATH`, behind any `#!` line.
//!
//! This is worked out again at every call, so a new program on `PATH` counts at once.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use tenter_system::handover::{Program, is_executable};
use tenter_system::{JOINS_SCRIPT_OPTIONS, PROGRAM_EXTENSIONS, STARTS_SCRIPTS};

use crate::kind::{self, HEAD, Kind};

/// A program of a known kind, with the arguments that it would be given.
pub(crate) struct Resolved {
    pub(crate) program: Program,
    pub(crate) kind: Kind,
    /// Whether the shared library can be loaded into it.
    pub(crate) takes_library: bool,
}

/// The command's program, if `PATH` has it. A relative path counts from `folder`.
pub(crate) fn find(
    command: &[OsString],
    environment: &[(OsString, OsString)],
    folder: &Path,
) -> Option<Program> {
    let name = Path::new(command.first()?);
    let mut program = Program {
        path: name.into(),
        arguments: command.to_vec(),
        environment: environment.to_vec(),
    };
    if name.components().count() == 1 && !name.as_os_str().as_encoded_bytes().contains(&b'/') {
        let endings = if name.extension().is_none() { PROGRAM_EXTENSIONS } else { &[""] };
        let in_entry = |entry: PathBuf| {
            let mut candidates = endings.iter().map(|it| entry.join(name.with_added_extension(it)));
            candidates.find(|path| is_executable(&folder.join(path)))
        };
        let found = std::env::split_paths(program.variable("PATH")?).find_map(in_entry);
        program.path = found?;
    }
    Some(program)
}

/// Follows `#!` as the kernel does, and `env` as far as it is given nothing but a name.
pub(crate) fn resolve(start: &Program, folder: &Path) -> Option<Resolved> {
    const MAX_STEPS: usize = 4;
    let mut program = start.clone();
    for _ in 0..MAX_STEPS {
        let file = folder.join(&program.path);
        if !is_executable(&file) {
            return None;
        }
        let mut head = Vec::with_capacity(HEAD);
        File::open(&file).ok()?.take(HEAD as u64).read_to_end(&mut head).ok()?;
        if head.starts_with(b"#!") {
            if !STARTS_SCRIPTS {
                return None;
            }
            let (interpreter, argument) = kind::shebang(&head)?;
            let (interpreter, argument) = (text(interpreter)?, text(argument)?);
            if !JOINS_SCRIPT_OPTIONS && argument.as_encoded_bytes().contains(&b' ') {
                return None;
            }
            let before = [interpreter, argument, program.path.as_os_str()];
            let before = before.into_iter().filter(|word| !word.is_empty()).map(OsStr::to_owned);
            program.arguments.splice(..1.min(program.arguments.len()), before.collect::<Vec<_>>());
            program.path = interpreter.into();
        } else if program.path == Path::new("/usr/bin/env")
            && is_plain_name(program.arguments.get(1))
        {
            program = find(&program.arguments[1..], &program.environment, folder)?;
        } else {
            let kind = kind::of_name(program.path.file_name()?.as_encoded_bytes())?;
            return Some(Resolved {
                program,
                kind,
                takes_library: kind::uses_system_loader(&head),
            });
        }
    }
    None
}

fn text(bytes: &[u8]) -> Option<&OsStr> {
    std::str::from_utf8(bytes).ok().map(OsStr::new)
}

fn is_plain_name(word: Option<&OsString>) -> bool {
    word.and_then(|word| word.to_str()).is_some_and(|it| !it.starts_with('-') && !it.contains('='))
}
