//! `${name}` placeholders, which commands, MCP inputs and server definitions all use.

/// Replaces each `${name}` for which `lookup` gives text. Replacements are not searched again, so
/// a value cannot smuggle in a placeholder.
pub(crate) fn try_fill<E>(
    template: &str,
    mut lookup: impl FnMut(&str) -> Result<Option<String>, E>,
) -> Result<String, E> {
    let mut filled = String::with_capacity(template.len());
    let mut rest = template;
    while let Some((before, after)) = rest.split_once("${") {
        let Some((inner, tail)) = after.split_once('}') else {
            break;
        };
        // In `${A:-${B}}` the placeholder is the innermost one.
        let name = inner.rsplit("${").next().unwrap_or(inner);
        let whole = &rest[..rest.len() - tail.len()];
        match lookup(name)? {
            Some(value) => {
                filled.push_str(&whole[..before.len() + inner.len() - name.len()]);
                filled.push_str(&value);
            }
            None => filled.push_str(whole),
        }
        rest = tail;
    }
    Ok(filled + rest)
}

/// [`try_fill`] with a lookup that cannot fail.
#[cfg(any(test, feature = "mcp"))]
pub(crate) fn fill(template: &str, mut lookup: impl FnMut(&str) -> Option<String>) -> String {
    let Ok(filled) = try_fill(template, |name| Ok::<_, std::convert::Infallible>(lookup(name)));
    filled
}

/// Expands `$NAME` and `${NAME}`, for upper-case names alone.
pub(crate) fn expand<'a>(
    template: &str,
    mut variable: impl FnMut(&str) -> Option<&'a str>,
) -> String {
    let mut parts = template.split('$');
    let mut expanded = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let inner = part.strip_prefix('{').unwrap_or(part);
        let end =
            inner.find(|c: char| !matches!(c, 'A'..='Z' | '0'..='9' | '_')).unwrap_or(inner.len());
        let (name, rest) = inner.split_at(end);
        let is_braced = inner.len() < part.len();
        let rest = if is_braced { rest.strip_prefix('}') } else { Some(rest) };
        let is_name = name.starts_with(|c: char| !c.is_ascii_digit());
        match rest {
            Some(rest) if is_name => expanded.extend([variable(name).unwrap_or_default(), rest]),
            _ => expanded.extend(["$", part]),
        }
    }
    expanded
}

impl crate::HttpHandler {
    /// The variables that a header's value asks for.
    pub fn variables_in(value: &str) -> Vec<String> {
        let mut names = Vec::new();
        expand(value, |name| {
            names.push(name.to_owned());
            None
        });
        names
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    #[test]
    fn fills_known_names_once() {
        let lookup = |name: &str| (name == "a").then(|| "${a}!".to_owned());
        assert_eq!(fill("${a} ${b} $a ${a", lookup), "${a}! ${b} $a ${a");
        assert_eq!(fill("${X:-${a}}", lookup), "${X:-${a}!}");
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn unknown_names_change_nothing(template in "[${}aé ]{0,24}") {
            prop_assert_eq!(fill(&template, |_| None), template);
        }

        #[test]
        fn a_known_name_is_plain_replacement(template in "(\\$\\{a\\}|[${}aé]){0,12}") {
            let filled = fill(&template, |name| (name == "a").then(|| "#".to_owned()));
            prop_assert_eq!(filled, template.replace("${a}", "#"));
        }
    }
}
