//! The programs and options that only some systems have.

use tenter_scripts::Run;

use crate::System::{self, Linux, MacOs, Windows};

/// A program, the option that is not portable (empty if the whole program is not), the systems that
/// lack it, and the help text.
pub(super) type Unportable = (&'static str, &'static str, &'static [System], &'static str);

#[rustfmt::skip]
const UNPORTABLE: &[Unportable] = &[
    ("date", "-d", &[MacOs], "work in seconds from `date +%s`, or fall back on `date -j`"),
    ("date", "--date", &[MacOs], "work in seconds from `date +%s`, or fall back on `date -j`"),
    ("base64", "-w", &[MacOs], "pipe it through `tr -d '\\n'`"),
    ("cp", "-u", &[MacOs], "test the files with `-nt`"),
    ("find", "-regextype", &[MacOs], "use `-name`"),
    ("mktemp", "--suffix", &[MacOs], "make a folder with `mktemp -d`, and name the file in it"),
    ("xargs", "-d", &[MacOs], "use `tr '\\n' '\\0' | xargs -0`"),
    ("shuf", "", &[MacOs], "use `sort -R`"),
    ("xdg-open", "", &[MacOs, Windows], "test for it with `command -v`"),
    ("paplay", "", &[MacOs, Windows], "test for it with `command -v`"),
    ("du", "-b", &[MacOs], "use `wc -c`"),
    ("find", "-printf", &[MacOs], "use `-exec`"),
    ("grep", "-P", &[MacOs], "use `grep -E`"),
    ("realpath", "--relative-to", &[MacOs], "strip the folder with `${path#\"$folder\"/}`"),
    ("realpath", "-m", &[MacOs], "use `cd` and `pwd`"),
    ("stat", "-c", &[MacOs], "use `date -r FILE` or `wc -c`, or fall back on `stat -f`"),
    ("stat", "--format", &[MacOs], "use `date -r FILE` or `wc -c`, or fall back on `stat -f`"),
    ("flock", "", &[MacOs, Windows], "lock with `mkdir`"),
    ("nproc", "", &[MacOs], "use `getconf _NPROCESSORS_ONLN`"),
    ("notify-send", "", &[MacOs, Windows], "test for it with `command -v`"),
    ("setsid", "", &[MacOs, Windows], "use `nohup`"),
    ("tac", "", &[MacOs], "use `sed '1!G;h;$!d'`"),
    ("timeout", "", &[MacOs], "give the hook a `timeout`"),
    ("date", "-j", &[Linux, Windows], "work in seconds from `date +%s`, or fall back on `date -d`"),
    ("date", "-v", &[Linux, Windows], "work in seconds from `date +%s`, or fall back on `date -d`"),
    ("stat", "-f", &[Linux, Windows], "use `date -r FILE` or `wc -c`"),
    ("tail", "-r", &[Linux, Windows], "use `sed '1!G;h;$!d'`"),
    ("afplay", "", &[Linux, Windows], "test for it with `command -v`"),
    ("md5", "", &[Linux, Windows], "use `cksum`"),
    ("osascript", "", &[Linux, Windows], "test for it with `command -v`"),
    ("pbcopy", "", &[Linux, Windows], "test for it with `command -v`"),
    ("say", "", &[Linux, Windows], "test for it with `command -v`"),
];

/// The Mac's forms of these take no long options.
const SHORT_OPTIONS_ONLY: [&str; 13] =
    ["chmod", "cp", "cut", "date", "ln", "mkdir", "mv", "ps", "rm", "sed", "stat", "touch", "tr"];

/// What is not portable about this command, if anything.
pub(super) fn unportable_part(run: &Run) -> Option<Unportable> {
    let (name, arguments) = run.words.split_first()?;
    let has_word = |is_it: fn(&str) -> bool| arguments.iter().any(|word| is_it(word));
    match &**name {
        "sed" if let Some(found) = sed_in_place(arguments) => return Some(found),
        "date"
            if has_word(|it| it.starts_with('+') && (it.contains("%N") || it.contains("%3N"))) =>
        {
            return Some(("date", "+%N", &[MacOs], "use whole seconds"));
        }
        "head" if counts_from_the_end(arguments) => {
            return Some(("head", "-n -N", &[MacOs], "drop the last line with `sed '$d'`"));
        }
        _ => {}
    }
    let is_given = |option: &str| {
        arguments.iter().any(|word| word.starts_with(option) || is_in_bundle(name, option, word))
    };
    let applies =
        |(own, option, ..): &Unportable| own == name && (option.is_empty() || is_given(option));
    UNPORTABLE.iter().copied().find(applies).or_else(|| {
        let program = SHORT_OPTIONS_ONLY.iter().find(|it| *it == name)?;
        let mut options = arguments.iter().take_while(|word| *word != "--");
        let has_long = options.any(|word| word.starts_with("--") && word != "--version");
        has_long.then_some((*program, "--OPTION", &[MacOs][..], "use the short option"))
    })
}

/// BSD's `-i` takes the next word as a suffix; GNU's takes none.
fn sed_in_place(arguments: &[String]) -> Option<Unportable> {
    let is_in_place = |word: &String| ["-i", "-Ei", "-ri", "-ni", "--in-place"].contains(&&**word);
    let at = arguments.iter().position(is_in_place)?;
    let help = "write `sed -i.bak`, and remove the copy";
    Some(if arguments.get(at + 1).is_some_and(String::is_empty) {
        ("sed", "-i ''", &[Linux, Windows], help)
    } else {
        ("sed", "-i", &[MacOs], help)
    })
}

fn counts_from_the_end(arguments: &[String]) -> bool {
    arguments.iter().any(|word| word.starts_with("-n-") || word.starts_with("-c-"))
        || arguments.windows(2).any(|it| ["-n", "-c"].contains(&&*it[0]) && it[1].starts_with('-'))
}

/// Whether an option such as `-P` is among those of a word such as `-oP`.
fn is_in_bundle(program: &str, option: &str, word: &str) -> bool {
    let (Some(letter), Some(letters)) = (option.strip_prefix('-'), word.strip_prefix('-')) else {
        return false;
    };
    let is_bundle = letters.len() < 5 && letters.chars().all(|c| c.is_ascii_alphabetic());
    // `date -Idate` gives `-I` a value.
    ["date", "du", "grep", "stat"].contains(&program)
        && is_bundle
        && letter.len() == 1
        && !letters.starts_with('I')
        && letters.contains(letter)
}

/// Whether this program is one that some systems lack altogether.
pub(in crate::rules) fn is_system_specific(name: &str) -> bool {
    UNPORTABLE.iter().any(|(own, option, ..)| *own == name && option.is_empty())
}
