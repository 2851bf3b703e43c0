//! Removals of critical paths, which nothing approves.

use super::bash_folder::Movement;
use super::standing::{Standing, quoted};
use crate::ToolCall;
use crate::location::beneath;
use crate::programs::{Known, operands};
use crate::shell::{Command, Word};

/// What stops `command` if it is an `rm` or `rmdir` of a critical path.
pub(super) fn critical_removal(
    command: &Command,
    movement: &Movement,
    call: &ToolCall,
) -> Option<Standing> {
    let (target, known) = match command.operative() {
        [shell, option, code, ..]
            if matches!(program(shell), "bash" | "sh" | "zsh") && option.text == "-c" =>
        {
            let inner = call.read_bash(&code.text);
            inner
                .commands
                .iter()
                .find_map(|command| critical_target(command.operative(), movement, call))?
        }
        words => critical_target(words, movement, call)?,
    };
    Some(if known == Known::Yes && !call.script().is_rough {
        Standing::MustAsk(format!("the command removes {}, a critical path", quoted(target)))
    } else {
        Standing::Undecidable(format!(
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
    movement: &Movement,
    call: &ToolCall,
) -> Option<(String, Known)> {
    let (first, arguments) =
        words.split_first().filter(|(first, _)| matches!(program(first), "rm" | "rmdir"))?;
    let words: Vec<Word> =
        std::iter::once(Word::literal(program(first))).chain(arguments.iter().cloned()).collect();
    let targets = operands(&words)?.paths.into_iter();
    let judged = targets.map(|(target, _)| (is_critical(&target, movement, call), target.raw));
    let (known, target) = judged
        .filter(|(known, _)| *known != Known::No)
        .min_by_key(|(known, _)| *known != Known::Yes)?;
    Some((target, known))
}

fn is_critical(target: &Word, movement: &Movement, call: &ToolCall) -> Known {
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
    let emptied = text
        .trim_end_matches('/')
        .strip_suffix('*')
        .filter(|folder| target.is_glob && (folder.is_empty() || folder.ends_with('/')));
    let cwd = match movement {
        Movement::Known(folder) => folder,
        // Nothing tells which folder would be emptied.
        Movement::Unknown(_) if emptied.is_some() && !text.starts_with(['/', '~']) => {
            return Known::Yes;
        }
        Movement::Unknown(_) => &roots.cwd,
    };
    if emptied.is_some() && text.ends_with('/') {
        return Known::Yes;
    }
    let path = roots.locate(emptied.unwrap_or(text), cwd);
    let path = path.written();
    let holds_a_working_folder = [&*roots.project, cwd, &*roots.cwd]
        .iter()
        .any(|working| beneath(path, working.written()).is_some());
    (path.matches('/').count() <= 1 || path == roots.home.written() || holds_a_working_folder)
        .into()
}
