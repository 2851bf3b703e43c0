//! PowerShell's everyday cmdlets: what each does with paths, and the parameters that Claude Code
//! was seen to know. Nothing is assumed about any other cmdlet or parameter.

use super::{arguments, git, name};
use crate::shell::Word;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effect {
    /// It only shapes text or objects.
    None,
    Reads,
    /// It writes to its first operand. The second is content.
    WritesFirst,
    WritesAll,
}

/// A name, its effect, its switches, and its parameters that take a value other than a path.
type Cmdlet = (&'static str, Effect, &'static [&'static str], &'static [&'static str]);

#[rustfmt::skip]
const CMDLETS: &[Cmdlet] = &[
    ("convertfrom-json", Effect::None, &[], &[]),
    ("convertto-json", Effect::None, &["compress"], &["depth"]),
    ("format-list", Effect::None, &[], &["property"]),
    ("format-table", Effect::None, &["autosize", "wrap"], &["property"]),
    ("get-date", Effect::None, &[], &["format"]),
    ("get-location", Effect::None, &[], &[]),
    ("group-object", Effect::None, &[], &[]),
    ("join-path", Effect::None, &[], &[]),
    ("measure-object", Effect::None, &["character", "line", "sum", "word"], &["property"]),
    ("out-null", Effect::None, &[], &[]),
    ("out-string", Effect::None, &[], &["width"]),
    ("select-object", Effect::None,
        &["unique"],
        &["expandproperty", "first", "last", "property", "skip"]),
    ("sort-object", Effect::None, &["descending", "unique"], &["property"]),
    ("split-path", Effect::None, &["leaf", "parent"], &[]),
    ("start-sleep", Effect::None, &[], &["seconds"]),
    ("where-object", Effect::None, &[], &["eq", "like", "match"]),
    ("write-host", Effect::None, &["nonewline"], &["foregroundcolor"]),
    ("write-output", Effect::None, &[], &[]),
    ("get-childitem", Effect::Reads,
        &["directory", "hidden", "name", "recurse"],
        &["erroraction", "filter"]),
    ("get-content", Effect::Reads,
        &["raw"],
        &["encoding", "erroraction", "head", "tail", "totalcount"]),
    ("get-filehash", Effect::Reads, &[], &["algorithm"]),
    ("get-item", Effect::Reads, &["force"], &[]),
    ("resolve-path", Effect::Reads, &["relative"], &[]),
    ("select-string", Effect::Reads,
        &["allmatches", "casesensitive", "list", "notmatch", "quiet", "simplematch"],
        &["context", "pattern"]),
    ("set-location", Effect::Reads, &[], &[]),
    ("test-path", Effect::Reads, &[], &["pathtype"]),
    ("new-item", Effect::WritesFirst, &["force"], &["itemtype", "value"]),
    ("out-file", Effect::WritesFirst, &["append"], &["encoding"]),
    ("set-content", Effect::WritesFirst, &[], &["encoding", "value"]),
    ("copy-item", Effect::WritesAll, &["force", "recurse"], &[]),
    ("move-item", Effect::WritesAll, &["force"], &[]),
    ("remove-item", Effect::WritesAll, &["force", "recurse"], &[]),
];

const PATH_PARAMETERS: [&str; 4] = ["path", "literalpath", "filepath", "destination"];

#[rustfmt::skip]
const VERBS: &[&str] = &[
    "add", "clear", "compress", "convert", "convertfrom", "convertto", "copy", "disable", "enable",
    "enter", "expand", "export", "foreach", "format", "get", "import", "install", "invoke", "move",
    "new", "out", "pop", "push", "register", "remove", "rename", "restart", "save", "select", "set",
    "start", "stop", "tee", "test", "uninstall", "update", "write",
];

/// One use of a cmdlet.
#[derive(Debug, Default)]
pub(crate) struct CmdletCall {
    /// `None` for a cmdlet that is not listed here.
    pub(crate) effect: Option<Effect>,
    pub(crate) paths: Vec<Word>,
    /// Words that follow a name or a parameter that is not listed, and so may be paths.
    pub(crate) possible_paths: Vec<Word>,
    /// Its name and all its parameters are listed.
    pub(crate) is_known: bool,
}

/// `None` for a program, whose arguments Claude Code does not look at.
pub(crate) fn cmdlet_call(words: &[Word]) -> Option<CmdletCall> {
    let program = name(words);
    let Some(&(_, effect, switches, valued)) = CMDLETS.iter().find(|it| it.0 == program) else {
        let is_cmdlet = program.split_once('-').is_some_and(|(verb, _)| VERBS.contains(&verb));
        let is_shell = matches!(program, "pwsh" | "powershell" | "cmd");
        return (is_cmdlet || is_shell)
            .then(|| CmdletCall { possible_paths: words[1..].to_vec(), ..CmdletCall::default() });
    };
    let mut found = CmdletCall { effect: Some(effect), is_known: true, ..CmdletCall::default() };
    let mut rest = words[1..].iter().peekable();
    while let Some(word) = rest.next() {
        let Some(parameter) = word.raw.strip_prefix('-') else {
            let is_content = effect == Effect::WritesFirst && !found.paths.is_empty();
            if effect != Effect::None && !is_content {
                found.paths.push(word.clone());
            }
            continue;
        };
        let parameter = parameter.split(':').next().unwrap_or_default().to_lowercase();
        if switches.contains(&parameter.as_str()) {
            continue;
        }
        let value = match word.text.split_once(':') {
            Some((_, value)) => Some(Word { text: value.to_owned(), ..word.clone() }),
            None => rest.next_if(|next| !next.raw.starts_with('-')).cloned(),
        };
        // PowerShell accepts any prefix of a parameter's name.
        let is_path = PATH_PARAMETERS.iter().any(|name| name.starts_with(&parameter));
        if is_path && effect != Effect::None {
            found.paths.extend(value);
            found.is_known &= PATH_PARAMETERS.contains(&&*parameter);
        } else if !valued.contains(&parameter.as_str()) {
            found.possible_paths.extend(value);
            found.is_known = false;
        }
    }
    Some(found)
}

/// The uses of git that need no rule in PowerShell either.
pub(crate) fn is_read_only_git(words: &[Word]) -> bool {
    let arguments = arguments(words);
    name(words) == "git"
        && matches!(arguments.first(), Some(&("status" | "log" | "diff" | "branch")))
        && git::is_read_only(&arguments)
}
