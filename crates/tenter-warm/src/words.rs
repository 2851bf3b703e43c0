//! The words of a shell line, where every shell would give the same ones and do nothing else.

use std::iter::Peekable;
use std::str::Chars;

/// A shell may give these values of its own, whatever it inherits.
const SHELL_VARIABLES: [&str; 12] = [
    "_", "IFS", "LINENO", "OLDPWD", "OPTIND", "PPID", "PS1", "PS2", "PS4", "RANDOM", "SECONDS",
    "SHLVL",
];

type Variable<'a> = &'a dyn Fn(&str) -> Option<String>;

/// None unless the line is only words, quotes and variables that are set.
pub(crate) fn split(text: &str, variable: Variable) -> Option<Vec<String>> {
    let is_blank = |c: &char| matches!(c, ' ' | '\t');
    let (mut rest, mut words) = (text.chars().peekable(), Vec::new());
    loop {
        while rest.next_if(is_blank).is_some() {}
        if rest.peek().is_none() {
            return Some(words);
        }
        let mut word = String::new();
        if rest.next_if_eq(&'~').is_some() {
            let is_home = rest.peek().is_none_or(|next| *next == '/' || is_blank(next));
            word = variable("HOME").filter(|home| is_home && !home.is_empty())?;
        }
        while let Some(c) = rest.next_if(|c| !is_blank(c)) {
            unquoted(c, &mut rest, variable, &mut word)?;
        }
        words.push(word);
    }
}

pub(crate) fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| is_name(name))
}

fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit()) && text.chars().all(is_in_name)
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn unquoted(
    c: char,
    rest: &mut Peekable<Chars>,
    variable: Variable,
    word: &mut String,
) -> Option<()> {
    match c {
        '\\' => word.push(rest.next().filter(|&next| next != '\n')?),
        '\'' => loop {
            match rest.next()? {
                '\'' => break,
                c => word.push(c),
            }
        },
        '"' => loop {
            match rest.next()? {
                '"' => break,
                '`' => return None,
                '$' => *word += &expansion(rest, variable)?,
                '\\' if rest.next_if_eq(&'\n').is_some() => {}
                '\\' => word.push(rest.next_if(|c| "$`\"\\".contains(*c)).unwrap_or('\\')),
                c => word.push(c),
            }
        },
        '$' => {
            let is_one_word =
                |it: &String| !it.is_empty() && !it.contains(|c| " \t\n*?[\\".contains(c));
            *word += &expansion(rest, variable).filter(is_one_word)?;
        }
        _ if "\n|&;<>()`*?[{}~#!".contains(c) => return None,
        _ => word.push(c),
    }
    Some(())
}

/// What follows a `$`.
fn expansion(rest: &mut Peekable<Chars>, variable: Variable) -> Option<String> {
    let is_braced = rest.next_if_eq(&'{').is_some();
    let name: String = std::iter::from_fn(|| rest.next_if(|&c| is_in_name(c))).collect();
    if is_braced {
        rest.next_if_eq(&'}')?;
    }
    if !is_name(&name) || SHELL_VARIABLES.contains(&name.as_str()) || name.starts_with("BASH") {
        return None;
    }
    variable(&name)
}

// They compare with `/bin/sh`.
#[cfg(all(test, unix))]
mod tests {
    use std::process::Command;

    proptest::proptest! {
        #![proptest_config(tenter_testing::seeded())]

        #[test]
        fn the_shell_gives_the_same_words(text in r#"([a =\\'"~/*;]|\$A|\$\{B\}|\$C){0,8}"#) {
            let variables = [("A", "x"), ("B", "y z"), ("HOME", "/my home")];
            let value = |name: &str| variables.iter().find(|it| it.0 == name).map(|it| it.1.into());
            if let Some(words) = super::split(&text, &value) {
                let mut shell = Command::new("/bin/sh");
                shell.arg("-c").arg(format!("printf '<%s>' . {text}")).env_clear().envs(variables);
                let ours: String = words.iter().map(|word| format!("<{word}>")).collect();
                assert_eq!(shell.output().unwrap().stdout, format!("<.>{ours}").into_bytes());
            }
        }
    }
}
