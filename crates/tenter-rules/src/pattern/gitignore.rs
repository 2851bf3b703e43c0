//! One gitignore pattern, matched without regard to case.
//!
//! Compiling a glob would take longer than the rest of a verdict, so the pattern is interpreted.

/// The set of segments that the next name could match: one bit for each, and one more for having
/// matched them all.
type States = u128;

/// A pattern relative to some folder.
#[derive(Clone, Debug)]
pub(super) struct Glob {
    segments: Vec<String>,
    folders_only: bool,
}

impl Glob {
    /// Without `anchored`, a pattern with no inner slash fits at any depth.
    /// `None` if it has more segments than can be tracked.
    pub(super) fn new(pattern: &str, anchored: bool) -> Option<Self> {
        let body = pattern.trim_end_matches('/');
        let any_depth = (!anchored && !body.contains('/')).then_some("**");
        let named = body.split('/').filter(|segment| !segment.is_empty());
        let mut segments: Vec<String> =
            any_depth.into_iter().chain(named).map(str::to_owned).collect();
        segments.dedup_by(|a, b| a == "**" && b == "**");
        // As in git, a final `**` matches what is inside a folder, and not the folder itself.
        if segments.last().is_some_and(|last| last == "**") {
            segments.push("*".to_owned());
        }
        let folders_only = pattern.ends_with('/');
        (segments.len() < States::BITS as usize).then_some(Self { segments, folders_only })
    }

    /// The number of components in each leading part of `path` that the pattern names.
    /// Whatever lies beneath a named folder fits too.
    pub(super) fn depths(&self, path: &str) -> impl Iterator<Item = usize> {
        let mut names = path.split('/').filter(|name| !name.is_empty()).peekable();
        let mut states = self.entering(0);
        let mut depth = 0;
        std::iter::from_fn(move || {
            while states != 0 {
                states = self.advance(states, names.next()?);
                depth += 1;
                let complete = states >> self.segments.len() == 1;
                if complete && (!self.folders_only || names.peek().is_some()) {
                    return Some(depth);
                }
            }
            None
        })
    }

    /// Whether a file of this name fits the last segment.
    pub(super) fn may_end_in(&self, name: &str) -> bool {
        self.segments.last().is_some_and(|last| name_match(last, name))
    }

    /// Segment `index`, and the next one too if `**` may stand for nothing.
    fn entering(&self, index: usize) -> States {
        let skippable = self.segments.get(index).is_some_and(|segment| segment == "**");
        (if skippable { 0b11 } else { 0b1 }) << index
    }

    fn advance(&self, states: States, name: &str) -> States {
        let live = self.segments.iter().enumerate().filter(|(index, _)| states >> index & 1 == 1);
        live.fold(0, |next, (index, segment)| match segment.as_str() {
            "**" => next | self.entering(index),
            _ if name_match(segment, name) => next | self.entering(index + 1),
            _ => next,
        })
    }
}

/// Matches one name against one segment. After a mismatch, the last `*` takes one more character.
fn name_match(mut pattern: &str, mut name: &str) -> bool {
    let mut after_star = None;
    loop {
        if let Some(rest) = pattern.strip_prefix('*') {
            pattern = rest;
            after_star = Some((rest, name));
            continue;
        }
        let Some((c, rest)) = first_char(name) else {
            return pattern.is_empty();
        };
        if let Some(next) = consume(pattern, c) {
            (pattern, name) = (next, rest);
            continue;
        }
        let Some((retry, from)) = after_star else {
            return false;
        };
        (pattern, name) = (retry, first_char(from).map_or("", |(_, rest)| rest));
        after_star = Some((pattern, name));
    }
}

/// The rest of `pattern`, if its first item takes `c`.
fn consume(pattern: &str, c: char) -> Option<&str> {
    let (wanted, rest) = match first_char(pattern)? {
        ('?', rest) => return Some(rest),
        ('[', rest) => {
            let (class, rest) = rest.split_once(']')?;
            return class_holds(class, c).then_some(rest);
        }
        ('\\', rest) => first_char(rest)?,
        literal => literal,
    };
    let same = wanted.eq_ignore_ascii_case(&c)
        || (!c.is_ascii() && wanted.to_lowercase().eq(c.to_lowercase()));
    same.then_some(rest)
}

fn class_holds(class: &str, c: char) -> bool {
    let negated = class.strip_prefix(['!', '^']);
    let mut items = negated.unwrap_or(class);
    while let Some((low, rest)) = first_char(items) {
        let (high, rest) = rest.strip_prefix('-').and_then(first_char).unwrap_or((low, rest));
        if [c.to_ascii_lowercase(), c.to_ascii_uppercase()].iter().any(|c| (low..=high).contains(c))
        {
            return negated.is_none();
        }
        items = rest;
    }
    negated.is_some()
}

fn first_char(text: &str) -> Option<(char, &str)> {
    let mut chars = text.chars();
    Some((chars.next()?, chars.as_str()))
}

#[cfg(test)]
mod tests {
    use ignore::gitignore::GitignoreBuilder;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::repeatable())]

        #[test]
        fn agrees_with_the_ignore_crate(
            pattern in r"((\*\*|\*?[aB?]\*?|\*|\[a-b\]c)/){0,2}(\*?[aB?]{1,2}\*?|\*|\[a-b\])/?",
            path in "([abAc]{1,2}/){0,3}[abAc]{1,2}",
        ) {
            let mut builder = GitignoreBuilder::new("");
            builder.case_insensitive(true).unwrap().add_line(None, &pattern).unwrap();
            let reference = builder.build().unwrap();
            let folders = path.match_indices('/').map(|(at, _)| (&path[..at], true));
            let mut parts = folders.chain([(path.as_str(), false)]);
            let expected = parts.any(|(part, is_folder)| reference.matched(part, is_folder).is_ignore());
            let glob = Glob::new(&pattern, false).unwrap();
            prop_assert_eq!(glob.depths(&path).next().is_some(), expected);
        }
    }
}
