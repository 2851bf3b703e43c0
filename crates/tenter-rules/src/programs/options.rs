//! Checks a command's options against those that Claude Code knows for its program.

/// A program's known options, by what follows them.
pub(super) struct Options {
    pub(super) switches: &'static [&'static str],
    pub(super) numbers: &'static [&'static str],
    pub(super) texts: &'static [&'static str],
}

/// How a program's options may be spelled, beyond what Claude Code takes from all.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dialect {
    Usual,
    /// A number may touch its option, as in `-A3`.
    Grep,
    /// A number may stand for an option, as in `-5`, and `--sort=` takes a reversed key.
    Git,
    /// Options end at the first operand, which starts another command.
    Xargs,
}

/// A command's arguments, separated into options and operands.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Arguments<'a> {
    /// Each option, with its value or an empty one.
    pub(super) options: Vec<(&'static str, &'a str)>,
    pub(super) operands: Vec<&'a str>,
}

impl<'a> Arguments<'a> {
    pub(super) fn has(&self, names: &[&str]) -> bool {
        self.values(names).next().is_some()
    }

    pub(super) fn values(&self, names: &[&str]) -> impl Iterator<Item = &'a str> {
        self.options.iter().filter(|(name, _)| names.contains(name)).map(|(_, value)| *value)
    }
}

impl Options {
    /// `None` if an option is unknown, or is spelled in a way that Claude Code does not take.
    pub(super) fn read<'a>(&self, given: &[&'a str], dialect: Dialect) -> Option<Arguments<'a>> {
        let mut arguments = Arguments::default();
        let mut rest = given.iter().copied();
        while let Some(word) = rest.next() {
            if word == "--" {
                break;
            }
            if word.len() < 2 || !word.starts_with('-') {
                arguments.operands.push(word);
                if dialect == Dialect::Xargs {
                    break;
                }
                continue;
            }
            let (name, attached) = match word.split_once('=') {
                Some((name, value)) => (name, Some(value)),
                None => (word, None),
            };
            if let Some(name) = find(self.numbers, name) {
                let value = attached.or_else(|| rest.next()).filter(|value| is_number(value))?;
                arguments.options.push((name, value));
            } else if let Some(name) = find(self.texts, name) {
                let value = attached.or_else(|| rest.next())?;
                let is_reversed_key =
                    dialect == Dialect::Git && name == "--sort" && attached.is_some();
                if value.starts_with('-') && !is_reversed_key {
                    return None;
                }
                arguments.options.push((name, value));
            } else if let Some(name) = find(self.switches, word) {
                arguments.options.push((name, ""));
            } else if !self.is_short_for_a_number(word, dialect) {
                for letter in word[1..].chars() {
                    arguments.options.push((find(self.switches, &format!("-{letter}"))?, ""));
                }
            }
        }
        arguments.operands.extend(rest);
        Some(arguments)
    }

    fn is_short_for_a_number(&self, word: &str, dialect: Dialect) -> bool {
        match (dialect, word.split_at_checked(2)) {
            (Dialect::Git, _) => is_number(&word[1..]),
            (Dialect::Grep, Some((name, value))) => {
                is_number(value) && (self.numbers.contains(&name) || self.texts.contains(&name))
            }
            _ => false,
        }
    }
}

fn find(known: &'static [&'static str], name: &str) -> Option<&'static str> {
    known.iter().copied().find(|option| *option == name)
}

pub(super) fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|b| b.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::*;

    const OPTIONS: Options =
        Options { switches: &["-i", "-n"], numbers: &["-A"], texts: &["--glob"] };

    #[test]
    fn values_are_not_operands() {
        let given = ["-in", "-A", "2", "x", "--glob=y", "--", "-z"];
        assert_eq!(OPTIONS.read(&given, Dialect::Usual).unwrap().operands, ["x", "-z"]);
    }

    #[test]
    fn anything_unusual_is_refused() {
        for given in [&["-io"][..], &["-5"], &["-A5"], &["-A", "x"], &["--glob", "-x"], &["-A"]] {
            assert_eq!(OPTIONS.read(given, Dialect::Usual), None, "{given:?}");
        }
        assert!(OPTIONS.read(&["-A5"], Dialect::Grep).is_some());
        assert!(OPTIONS.read(&["-5"], Dialect::Git).is_some());
    }
}
