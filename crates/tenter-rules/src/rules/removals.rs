//! Removals of critical paths, which nothing approves.

use super::standing::{Standing, quoted};
use crate::ToolCall;
use crate::location::{Location, beneath};
use crate::programs::{Known, operands};
use crate::shell::{Command, Script, Word};

/// What stops `command`, run in `cwd`, if it is an `rm` or `rmdir` of a critical path.
pub(super) fn critical_removal(
    command: &Command,
    cwd: &Location,
    call: &ToolCall,
) -> Option<Standing> {
    let (target, known) = match command.operative() {
        [shell, option, code, ..]
            if matches!(program(shell), "bash" | "sh" | "zsh") && option.text == "-c" =>
        {
            let inner = Script::from_bash(&code.text, call.roots().home.written());
            inner
                .commands
                .iter()
                .find_map(|command| critical_target(command.operative(), cwd, call))?
        }
        words => critical_target(words, cwd, call)?,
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

fn critical_target(words: &[Word], cwd: &Location, call: &ToolCall) -> Option<(String, Known)> {
    let (first, arguments) =
        words.split_first().filter(|(first, _)| matches!(program(first), "rm" | "rmdir"))?;
    let words: Vec<Word> =
        std::iter::once(Word::literal(program(first))).chain(arguments.iter().cloned()).collect();
    let targets = operands(&words).paths.into_iter();
    let judged = targets.map(|(target, _)| (is_critical(&target, cwd, call), target.raw));
    let (known, target) = judged
        .filter(|(known, _)| *known != Known::No)
        .min_by_key(|(known, _)| *known != Known::Yes)?;
    Some((target, known))
}

fn is_critical(target: &Word, cwd: &Location, call: &ToolCall) -> Known {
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
            _ if text.starts_with("$(") || text.starts_with('`') => Known::Unsure,
            _ => Known::No,
        };
    }
    let emptied = text
        .strip_suffix('*')
        .filter(|folder| target.is_glob && (folder.is_empty() || folder.ends_with('/')));
    let path = roots.locate(emptied.unwrap_or(text), cwd);
    let path = path.written();
    let is_critical = path.matches('/').count() <= 1
        || path == roots.home.written()
        || [&*roots.project, cwd, &*roots.cwd]
            .iter()
            .any(|working| beneath(path, working.written()).is_some());
    let depends_on_cd = cwd.written() != roots.cwd.written() && !text.starts_with(['/', '~']);
    match (is_critical, depends_on_cd) {
        (false, _) => Known::No,
        (true, false) => Known::Yes,
        (true, true) => Known::Unsure,
    }
}
