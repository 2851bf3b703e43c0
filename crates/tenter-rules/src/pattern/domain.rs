//! Patterns for host names.

use super::wildcard_match;

/// The parts of a URL that permissions look at.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Url<'a> {
    /// In lower case, without a final dot.
    pub(crate) host: String,
    pub(crate) path: &'a str,
}

impl<'a> Url<'a> {
    /// `None` unless the host is plainly spelled: Claude Code's URL parser rewrites escapes,
    /// international names and unusual spellings of addresses.
    pub(crate) fn parse(url: &'a str) -> Option<Self> {
        let (scheme, rest) = url.trim().split_once("://")?;
        let (authority, path) =
            rest.split_at(rest.find(['/', '\\', '?', '#']).unwrap_or(rest.len()));
        let host = authority.rsplit('@').next()?.split(':').next()?.trim_end_matches('.');
        let last_label = host.rsplit('.').next()?;
        let plain = scheme.bytes().all(|b| b.is_ascii_alphabetic())
            && !host.is_empty()
            && host.bytes().all(|b| b.is_ascii_alphanumeric() || b"-._".contains(&b))
            && (!last_label.starts_with(|c: char| c.is_ascii_digit())
                || host.parse::<std::net::Ipv4Addr>().is_ok());
        plain.then(|| Self { host: host.to_ascii_lowercase(), path })
    }
}

/// Whether `host` fits the lower-case `pattern`. A leading `*.` is one or more labels, a lone `*`
/// is any host, and any other `*` stays within a label.
pub(crate) fn domain_match(pattern: &str, host: &str) -> bool {
    let pattern = pattern.trim_end_matches('.');
    let parent = pattern.strip_prefix("*.");
    let mut labels = host.rsplit('.');
    let mut wanted = parent.unwrap_or(pattern).rsplit('.');
    let ends_alike =
        wanted.all(|want| labels.next().is_some_and(|label| wildcard_match(want, label)));
    pattern == "*" || (ends_alike && labels.next().is_some() == parent.is_some())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_host_is_not_the_user_or_the_port() {
        let host = |url| Url::parse(url).map(|url| url.host);
        assert_eq!(host("https://a.com@B.org.:8/x").as_deref(), Some("b.org"));
        assert_eq!(host(r"https://a.com\@b.org").as_deref(), Some("a.com"));
        assert_eq!(host("https://%61.com"), None);
        assert_eq!(host("http://0x7f.1/"), None);
    }

    #[test]
    fn only_a_leading_wildcard_crosses_dots() {
        assert!(domain_match("*.a.com", "x.y.a.com"));
        assert!(!domain_match("*.a.com", "a.com"));
        assert!(domain_match("a.*", "a.org"));
        assert!(!domain_match("a.*", "a.evil.org"));
    }
}
