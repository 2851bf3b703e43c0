//! Removals of critical paths, such as the root, the home or the project. No rule, hook or mode
//! approves one.

use super::assessment::{Assessment, quoted};
use super::bash_folder::WorkingFolder;
use crate::ToolCall;
use crate::location::{Location, beneath, beneath_in_any_case};
use crate::programs::{Known, operands};
use crate::shell::{Command, Word};

/// What stops `command` if it is an `rm` or `rmdir` of a critical path.
pub(super) fn critical_removal(
    command: &Command,
    working_folder: &WorkingFolder,
    call: &ToolCall,
) -> Option<Assessment> {
    let (target, known) = match command.path_checked_words() {
        [shell, option, code, ..]
            if matches!(program(shell), "bash" | "sh" | "zsh") && option.text == "-c" =>
        {
            let inner = call.read_bash(&code.text);
            inner.commands.iter().find_map(|command| {
                critical_target(command.path_checked_words(), working_folder, call)
            })?
        }
        words => critical_target(words, working_folder, call)?,
    };
    Some(if known == Known::Yes && !call.script().is_rough {
        Assessment::MustAsk(format!("the command removes {}, a critical path", quoted(target)))
    } else {
        Assessment::Undecidable(format!(
            "the command removes {}, which may be a critical path",
            quoted(target)
        ))
    })
}

fn program(word: &Word) -> &str {
    word.text.rsplit('/').next().unwrap_or_default()
}

fn critical_target(
    words: &[Word],
    working_folder: &WorkingFolder,
    call: &ToolCall,
) -> Option<(String, Known)> {
    let (first, arguments) =
        words.split_first().filter(|(first, _)| matches!(program(first), "rm" | "rmdir"))?;
    let words: Vec<Word> =
        std::iter::once(Word::literal(program(first))).chain(arguments.iter().cloned()).collect();
    let targets = operands(&words)?.paths.into_iter();
    let judged =
        targets.map(|(target, _)| (is_critical(&target, working_folder, call), target.raw));
    // The first target that is surely critical, or else the first that may be.
    let (known, target) = judged
        .filter(|(known, _)| *known != Known::No)
        .min_by_key(|(known, _)| *known != Known::Yes)?;
    Some((target, known))
}

fn is_critical(target: &Word, working_folder: &WorkingFolder, call: &ToolCall) -> Known {
    let roots = call.roots();
    let known_folders = [("$HOME", "~"), ("${HOME}", "~"), ("$PWD", "."), ("${PWD}", ".")];
    let resolved = known_folders.iter().find_map(|(variable, folder)| {
        let rest = target
            .text
            .strip_prefix(variable)
            .filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
        Some(format!("{folder}{rest}"))
    });
    let text = resolved.as_deref().unwrap_or(&target.text);
    if target.is_dynamic && text.starts_with(['$', '`']) {
        return match text.split_once('/') {
            // If the value is empty, this starts at the root.
            Some((_, rest)) if rest.is_empty() || rest.starts_with('*') => Known::Yes,
            None if text.starts_with("$(") || text.starts_with('`') => Known::Yes,
            _ => Known::No,
        };
    }
    // `rm dir/*` counts as removing `dir`.
    let emptied = text
        .trim_end_matches('/')
        .strip_suffix('*')
        .filter(|folder| target.is_glob && (folder.is_empty() || folder.ends_with('/')));
    let cwd = match working_folder {
        WorkingFolder::Known(folder) => folder,
        // Nothing tells which folder would be emptied.
        WorkingFolder::Unknown(_) if emptied.is_some() && !text.starts_with(['/', '~']) => {
            return Known::Yes;
        }
        WorkingFolder::Unknown(_) => &roots.cwd,
    };
    if emptied.is_some() && text.ends_with('/') {
        return Known::Yes;
    }
    let path = roots.locate(emptied.unwrap_or(text), cwd);
    (is_system_folder(&path, call) || holds_a_working_folder(&path, cwd, call)).into()
}

/// The root or a drive, one of its children, or the home folder.
pub(super) fn is_system_folder(path: &Location, call: &ToolCall) -> bool {
    let (path, home) = (path.written(), call.roots().home.written());
    let depth = path.matches('/').count();
    if call.is_on_windows() {
        depth <= 2 || path.eq_ignore_ascii_case(home)
    } else {
        depth <= 1 || path == home
    }
}

pub(super) fn holds_a_working_folder(path: &Location, cwd: &Location, call: &ToolCall) -> bool {
    let beneath = if call.is_on_windows() { beneath_in_any_case } else { beneath };
    let roots = call.roots();
    [&*roots.project, cwd, &*roots.cwd]
        .iter()
        .any(|working| beneath(path.written(), working.written()).is_some())
}
