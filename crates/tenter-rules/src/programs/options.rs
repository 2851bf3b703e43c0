//! Reads a command's options against a list of known ones.

/// Known options, parted by spaces. One that takes a value ends in `=`; `-#` is any number.
#[derive(Clone, Copy)]
pub(super) struct Options(pub(super) &'static str);

/// A command's arguments, sorted.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Parsed<'a> {
    /// Each known option, with its value or an empty one.
    pub(super) given: Vec<(&'static str, &'a str)>,
    /// The indices of the arguments that are not options.
    pub(super) positional: Vec<usize>,
    pub(super) has_unknown: bool,
}

impl Parsed<'_> {
    pub(super) fn has(&self, names: &[&str]) -> bool {
        self.given.iter().any(|(name, _)| names.contains(name))
    }
}

impl Options {
    /// The option's name, and whether it takes a value.
    fn find(self, wanted: &str) -> Option<(&'static str, bool)> {
        let mut known = self.0.split_ascii_whitespace();
        let entry = known.find(|entry| entry.trim_end_matches('=') == wanted)?;
        Some((entry.trim_end_matches('='), entry.ends_with('=')))
    }

    pub(super) fn parse<'a>(self, arguments: &[&'a str]) -> Parsed<'a> {
        let mut parsed = Parsed::default();
        let mut rest = arguments.iter().copied().enumerate();
        while let Some((index, argument)) = rest.next() {
            if argument == "--" {
                parsed
                    .positional
                    .extend(rest.by_ref().map(|(index, _)| index));
            } else if argument.len() < 2 || !argument.starts_with('-') {
                parsed.positional.push(index);
            } else if self
                .read(
                    argument,
                    || rest.next().map(|(_, value)| value),
                    &mut parsed,
                )
                .is_none()
            {
                parsed.has_unknown = true;
            }
        }
        parsed
    }

    fn read<'a>(
        self,
        argument: &'a str,
        mut next: impl FnMut() -> Option<&'a str>,
        parsed: &mut Parsed<'a>,
    ) -> Option<()> {
        if argument[1..].bytes().all(|b| b.is_ascii_digit()) && self.find("-#").is_some() {
            return Some(());
        }
        if argument.starts_with("--") {
            let (name, attached) = argument
                .split_once('=')
                .map_or((argument, None), |(name, value)| (name, Some(value)));
            let (name, takes_value) = self.find(name)?;
            let value = if takes_value {
                attached.or_else(next)?
            } else {
                attached.unwrap_or_default()
            };
            parsed.given.push((name, value));
            return Some(());
        }
        for (at, letter) in argument.char_indices().skip(1) {
            let (name, takes_value) = self.find(&format!("-{letter}"))?;
            if takes_value {
                // In a bundle, the client does not trust an option that takes a value.
                parsed.has_unknown |= at > 1;
                let attached = &argument[at + 1..];
                parsed.has_unknown |= !attached.bytes().all(|b| b.is_ascii_digit());
                parsed.given.push((
                    name,
                    if attached.is_empty() {
                        next()?
                    } else {
                        attached
                    },
                ));
                break;
            }
            parsed.given.push((name, ""));
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_not_positional() {
        let parsed =
            Options("-i -n -A= --glob=").parse(&["-in", "-A", "2", "x", "--glob=y", "--", "-z"]);
        assert_eq!((parsed.positional, parsed.has_unknown), (vec![3, 6], false));
    }

    #[test]
    fn an_unknown_letter_in_a_bundle_is_noticed() {
        assert!(Options("-i").parse(&["-io"]).has_unknown);
    }
}
