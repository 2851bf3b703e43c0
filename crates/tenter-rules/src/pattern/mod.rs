//! The patterns in permission rules and `if` conditions, as in `Bash(git *)`. None is compiled to a
//! regex.

mod command;
mod domain;
mod gitignore;
mod path;
mod wildcard;

pub(crate) use command::CommandPattern;
pub(crate) use domain::{Url, domain_match};
pub(crate) use path::{PathPattern, Purpose};
pub use wildcard::wildcard_match;

/// Splits `Tool` or `Tool(specifier)`. `None` if the brackets do not enclose the end.
pub(crate) fn split_rule(text: &str) -> Option<(&str, Option<String>)> {
    let Some((tool, rest)) = text.split_once('(') else {
        return (!text.contains(')')).then_some((text, None));
    };
    let specifier = rest.strip_suffix(')')?;
    let unescaped = specifier.replace(r"\(", "(").replace(r"\)", ")").replace(r"\\", r"\");
    Some((tool, Some(unescaped)))
}
