//! The paths that Claude Code finds in a command's arguments.
//!
//! It knows few options, so it often takes a value for a path, as the `5` of `head -n 5`.

use super::{Known, arguments, name, sed};
use crate::shell::Word;

/// What a command does with a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    /// The source of a copy. Deny rules treat it as a read, and the safety checks as a write.
    Copy,
    Write,
}

/// The paths of one command.
#[derive(Debug, Default)]
pub(crate) struct Operands {
    pub(crate) paths: Vec<(Word, Access)>,
    /// Claude Code counts the command as one that changes files, even if it names none.
    pub(crate) changes_files: bool,
}

#[rustfmt::skip]
const READERS: &[&str] = &[
    "base64", "cat", "cd", "cmp", "comm", "expand", "file", "fmt", "fold", "head", "hexdump", "man",
    "md5sum", "nl", "numfmt", "od", "pr", "rev", "sha1sum", "sha256sum", "sort", "stat", "strings",
    "tac", "tail", "tsort", "unexpand", "uniq", "wc",
];
#[rustfmt::skip]
const GREP_VALUES: &[&str] = &[
    "-A", "-B", "-C", "-m", "--after-context", "--before-context", "--context", "--exclude",
    "--exclude-dir", "--include", "--max-count",
];
#[rustfmt::skip]
const RIPGREP_VALUES: &[&str] = &[
    "-A", "-B", "-C", "-T", "-g", "-m", "-t", "--after-context", "--before-context", "--context",
    "--glob", "--max-count", "--max-depth", "--type", "--type-not",
];

/// `None` for a program whose paths Claude Code does not check.
pub(crate) fn operands(command: &[Word]) -> Option<Operands> {
    let (program, words) = (name(command), command.get(1..).unwrap_or_default());
    let has = |options: &[&str]| words.iter().any(|word| options.contains(&word.text.as_str()));
    Some(match program {
        _ if READERS.contains(&program) => reading(positional(words, &[])),
        "ls" => reading(or_current_folder(positional(words, &[]))),
        "diff" => {
            reading([positional(words, &[]), values(words, &["--from-file", "--to-file"])].concat())
        }
        "cut" => reading(positional(words, &["-b", "-c", "-d", "-f", "--delimiter", "--fields"])),
        "paste" => reading(positional(words, &["-d", "--delimiters"])),
        "column" => reading(positional(words, &["-c", "-o", "-s", "--separator"])),
        "grep" | "egrep" | "fgrep" if has(&["-r", "-R", "--recursive"]) => {
            reading(or_current_folder(grep_paths(words, GREP_VALUES)))
        }
        "grep" | "egrep" | "fgrep" => reading(grep_paths(words, GREP_VALUES)),
        "rg" => reading(or_current_folder(grep_paths(words, RIPGREP_VALUES))),
        "jq" => reading(after_program(words, &["--arg", "--argjson", "--indent"])),
        "awk" => reading(after_program(words, &["-F", "-v"])),
        "find" => reading(or_current_folder(find_paths(words))),
        "git" => reading(git_paths(words)),
        "sed" => sed_operands(command),
        "mkdir" | "rm" | "rmdir" | "touch" => writing(positional(words, &[])),
        "tee" => {
            let mut files = positional(words, &[]);
            files
                .retain(|file| !matches!(&*file.text, "/dev/null" | "/dev/stdout" | "/dev/stderr"));
            Operands { changes_files: !files.is_empty(), ..writing(files) }
        }
        "cp" | "mv" => transfer_operands(positional(words, &[]), program == "mv"),
        _ => return None,
    })
}

fn reading(paths: Vec<Word>) -> Operands {
    let paths = paths.into_iter().map(|path| (path, Access::Read)).collect();
    Operands { paths, changes_files: false }
}

fn writing(paths: Vec<Word>) -> Operands {
    let paths = paths.into_iter().map(|path| (path, Access::Write)).collect();
    Operands { paths, changes_files: true }
}

fn or_current_folder(paths: Vec<Word>) -> Vec<Word> {
    if paths.is_empty() { vec![Word::literal(".")] } else { paths }
}

fn is_option(word: &Word) -> bool {
    word.text.starts_with('-') && word.text != "-"
}

/// The words that are neither options nor the values of those in `take_values`.
fn positional(words: &[Word], take_values: &[&str]) -> Vec<Word> {
    let mut found = Vec::new();
    let mut rest = words.iter();
    while let Some(word) = rest.next() {
        if word.text == "--" {
            found.extend(rest.by_ref().cloned());
        } else if take_values.contains(&word.text.as_str()) {
            rest.next();
        } else if !is_option(word) {
            found.push(word.clone());
        }
    }
    found
}

/// The values given as `--option=value`.
fn values(words: &[Word], options: &[&str]) -> Vec<Word> {
    let pairs = words.iter().filter_map(|word| word.text.split_once('='));
    pairs
        .filter(|(name, _)| options.contains(name))
        .map(|(_, value)| Word::literal(value))
        .collect()
}

fn after_program(words: &[Word], take_values: &[&str]) -> Vec<Word> {
    positional(words, take_values).into_iter().skip(1).filter(|word| word.text != "-").collect()
}

/// The paths of a `grep` or `rg`. Once the pattern has been given, every word counts as a path,
/// options included.
fn grep_paths(words: &[Word], take_values: &[&str]) -> Vec<Word> {
    let mut paths = values(words, &["--file", "--exclude-from"]);
    let mut has_pattern = words.iter().any(|word| word.text.starts_with("--file="));
    let mut rest = words.iter();
    while let Some(word) = rest.next() {
        let text = word.text.as_str();
        let is_bundle = !text.starts_with("--");
        match text {
            "-e" | "--regexp" => {
                has_pattern = true;
                rest.next();
            }
            _ if text == "--file" || (is_option(word) && is_bundle && text.ends_with('f')) => {
                has_pattern = true;
                paths.extend(rest.next().cloned());
            }
            _ if text.starts_with("-e") || text.starts_with("--regexp=") => has_pattern = true,
            _ if take_values.contains(&text) => _ = rest.next(),
            "--" if !has_pattern => {
                rest.next();
                break;
            }
            "--" => break,
            _ if is_option(word) => {}
            _ => {
                if has_pattern {
                    paths.push(word.clone());
                }
                break;
            }
        }
    }
    paths.extend(rest.cloned());
    paths
}

fn git_paths(words: &[Word]) -> Vec<Word> {
    let mut rest = words;
    loop {
        rest = match rest {
            [option, _, after @ ..] if matches!(&*option.text, "-C" | "-c") => after,
            [option, after @ ..] if is_option(option) => after,
            [command, after @ ..] if command.text == "diff" => return positional(after, &[]),
            [command, after @ ..] if command.text == "grep" => {
                return grep_paths(after, GREP_VALUES);
            }
            _ => return Vec::new(),
        };
    }
}

/// The paths of a `cp` or `mv`: the sources, and then all that is written or removed.
fn transfer_operands(mut paths: Vec<Word>, removes_sources: bool) -> Operands {
    let destination = paths.pop();
    let copied: Vec<_> = paths.iter().map(|source| (source.clone(), Access::Copy)).collect();
    if !removes_sources {
        paths.clear();
    }
    paths.extend(destination);
    let mut operands = writing(paths);
    operands.paths.splice(..0, copied);
    operands
}

/// A `sed` of any but the read-only forms counts as writing its files.
fn sed_operands(command: &[Word]) -> Operands {
    let (mut files, mut has_script) = (Vec::new(), false);
    let mut rest = command.iter().skip(1).peekable();
    while let Some(word) = rest.next() {
        match word.text.as_str() {
            "-e" | "--expression" => {
                has_script = true;
                rest.next();
            }
            // The empty suffix that macOS wants.
            "-i" => _ = rest.next_if(|suffix| suffix.text.is_empty()),
            text if text.starts_with("--") => has_script |= text.starts_with("--expression="),
            text if is_option(word) => {
                has_script |= !text.starts_with("-i") && text.contains(['e', 'f'])
            }
            _ if has_script => files.push(word.clone()),
            _ => has_script = true,
        }
    }
    let has_wildcard = command.iter().any(|word| word.is_glob);
    let mut operands = reading(files.clone());
    if has_wildcard || sed::only_reads(&arguments(command)) == Known::No {
        operands.paths.extend(writing(files).paths);
        operands.changes_files = true;
    }
    operands
}

fn find_paths(words: &[Word]) -> Vec<Word> {
    let starts = words.iter().skip_while(|word| matches!(word.text.as_str(), "-H" | "-L" | "-P"));
    let starts = starts.take_while(|word| !word.text.starts_with(['-', '(', '!']));
    let takes_path = |test: &str| {
        let parts = ["newer", "samefile", "path", "wholename", "lname"];
        test.starts_with('-') && parts.iter().any(|part| test.contains(part))
    };
    let is_stray =
        |pair: &[Word]| !pair[0].text.starts_with('-') && pair[1].text.starts_with(['/', '~', '.']);
    let compared = words.windows(2).filter(|pair| takes_path(&pair[0].text) || is_stray(pair));
    starts.chain(compared.map(|pair| &pair[1])).cloned().collect()
}
