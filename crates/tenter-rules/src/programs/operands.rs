//! The paths that the client finds in a command's arguments.

use super::options::{Options, Parsed};
use super::{arguments, git, name, read_only, sed};
use crate::shell::Word;

/// What a command does with a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    /// Deny rules take it for a read, the safety checks for a write.
    Copy,
    Write,
}

/// The paths of one command.
#[derive(Debug, Default)]
pub(crate) struct Operands {
    pub(crate) paths: Vec<(Word, Access)>,
    /// An unknown option may have taken one of the words as its value.
    pub(crate) is_guess: bool,
}

/// Empty for a program whose paths the client does not check.
pub(crate) fn operands(words: &[Word]) -> Operands {
    let texts = arguments(words);
    let (program, words) = (name(words), words.get(1..).unwrap_or_default());
    let every = |options, access| all_positional(words, &Options(options).parse(&texts), access);
    match program {
        "cat" | "cd" | "ls" | "wc" | "rev" | "tac" | "md5sum" | "sha1sum" | "sha256sum"
        | "tsort" => Operands { is_guess: false, ..every("", Access::Read) },
        "head" | "tail" => every("-# -n= -c= -q -v -f -F --lines= --bytes=", Access::Read),
        "cut" => every("-d= -f= -c= -b= -s", Access::Read),
        "paste" | "column" => every("-d= -t", Access::Read),
        "stat" => every("-c= --format= -L", Access::Read),
        "diff" => every("-u -r -q -w -b -i -N -y", Access::Read),
        // The file after `-o` counts as one more that is read.
        "sort" => every("-r -n -u -h -f -V -k= -t= -o", Access::Read),
        "base64" | "cmp" | "comm" | "expand" | "file" | "fmt" | "fold" | "hexdump" | "man"
        | "nl" | "numfmt" | "od" | "pr" | "strings" | "unexpand" | "uniq" => {
            every("", Access::Read)
        }
        "mkdir" => every("-p -v -m= --parents", Access::Write),
        "touch" => every("-a -c -m -d= -t= -r=", Access::Write),
        "rm" | "rmdir" | "tee" => Operands { is_guess: false, ..every("", Access::Write) },
        "cp" | "mv" => transfer(words, &texts, program == "mv"),
        "grep" | "egrep" | "fgrep" => searched(words, &read_only::GREP.parse(&texts)),
        "rg" => searched(words, &read_only::RIPGREP.parse(&texts)),
        "jq" => after_program(words, &Options("-r -c -s -e -S").parse(&texts), Access::Read),
        "awk" => after_program(words, &Options("-F= -v= -f=").parse(&texts), Access::Read),
        "sed" => edited_by_sed(words, &texts),
        "find" => searched_by_find(words),
        "git" => match texts.split_first() {
            Some((&"diff", rest)) => {
                all_positional(&words[1..], &git::DIFF.parse(rest), Access::Read)
            }
            Some((&"grep", rest)) => {
                after_program(&words[1..], &git::GREP.parse(rest), Access::Read)
            }
            _ => Operands::default(),
        },
        _ => Operands::default(),
    }
}

fn all_positional(words: &[Word], parsed: &Parsed, access: Access) -> Operands {
    let paths = parsed.positional.iter().map(|index| (words[*index].clone(), access));
    Operands { paths: paths.collect(), is_guess: parsed.has_unknown }
}

/// The first positional argument is a pattern or a program, unless an option gave that.
fn after_program(words: &[Word], parsed: &Parsed, access: Access) -> Operands {
    let mut operands = all_positional(words, parsed, access);
    if !parsed.has(&["-e", "-f", "--regexp", "--file", "--expression"]) {
        operands.paths.drain(..operands.paths.len().min(1));
    }
    let files = parsed.given.iter().filter(|(option, _)| matches!(*option, "-f" | "--file"));
    operands.paths.extend(files.map(|(_, file)| (Word::literal(file), Access::Read)));
    operands
}

/// After the pattern, the client takes the value of a filter such as `--exclude-dir` for a path.
fn searched(words: &[Word], parsed: &Parsed) -> Operands {
    let mut operands = after_program(words, parsed, Access::Read);
    let after_pattern = parsed.positional.first().map_or(&[][..], |&pattern| &words[pattern + 1..]);
    let is_filter = |word: &Word| {
        matches!(&*word.text, "--include" | "--exclude" | "--exclude-dir" | "-g" | "--glob")
    };
    let filters = after_pattern.windows(2).filter(|pair| is_filter(&pair[0]));
    operands.paths.extend(filters.map(|pair| (pair[1].clone(), Access::Read)));
    operands
}

fn transfer(words: &[Word], texts: &[&str], removes_sources: bool) -> Operands {
    let parsed = Options("-r -R -f -a -p -v -n -i").parse(texts);
    let mut operands = all_positional(words, &parsed, Access::Copy);
    let Some((destination, _)) = operands.paths.pop() else {
        return operands;
    };
    if removes_sources {
        let removed: Vec<_> =
            operands.paths.iter().map(|(word, _)| (word.clone(), Access::Write)).collect();
        operands.paths.extend(removed);
    }
    operands.paths.push((destination, Access::Write));
    operands
}

fn edited_by_sed(words: &[Word], texts: &[&str]) -> Operands {
    let mut operands = after_program(words, &sed::OPTIONS.parse(texts), Access::Read);
    if !sed::only_reads(texts) {
        let written: Vec<_> =
            operands.paths.iter().map(|(word, _)| (word.clone(), Access::Write)).collect();
        operands.paths.extend(written);
    }
    operands
}

fn searched_by_find(words: &[Word]) -> Operands {
    let starts = words.iter().skip_while(|word| matches!(word.text.as_str(), "-H" | "-L" | "-P"));
    let starts = starts.take_while(|word| !word.text.starts_with(['-', '(', '!']));
    let takes_path = |test: &str| {
        ["newer", "samefile", "path", "wholename", "lname"]
            .iter()
            .any(|part| test.starts_with('-') && test.contains(part))
    };
    let is_stray =
        |pair: &[Word]| !pair[0].text.starts_with('-') && pair[1].text.starts_with(['/', '~', '.']);
    let compared = words
        .windows(2)
        .filter(|pair| takes_path(&pair[0].text) || is_stray(pair))
        .map(|pair| &pair[1]);
    Operands {
        paths: starts.chain(compared).map(|word| (word.clone(), Access::Read)).collect(),
        is_guess: false,
    }
}
