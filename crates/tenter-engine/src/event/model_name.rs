//! The model name that the matchers of PreModelSwitch and PostModelSwitch are compared with.

/// The models that Claude Code knows. For any other, every matcher fits.
const KNOWN: &[&str] = &[
    "claude-3-5-haiku",
    "claude-3-5-sonnet",
    "claude-3-7-sonnet",
    "claude-fable-5",
    "claude-fable-5-1",
    "claude-fable-5-2",
    "claude-haiku-4-5",
    "claude-haiku-5-5",
    "claude-mythos-5",
    "claude-mythos-5-1",
    "claude-mythos-5-2",
    "claude-opus-4-1",
    "claude-opus-4-5",
    "claude-opus-4-6",
    "claude-opus-4-7",
    "claude-opus-4-8",
    "claude-opus-5",
    "claude-opus-5-5",
    "claude-opus-5-6",
    "claude-sonnet-4-5",
    "claude-sonnet-4-6",
    "claude-sonnet-5",
    "claude-sonnet-5-5",
    "claude-sonnet-5-6",
];

/// The known model that `id` names, without `[1m]`, a date or a provider's wrapping.
pub(super) fn canonical(id: &str) -> Option<&'static str> {
    let id = &id[id.find("claude-")?..];
    KNOWN.iter().copied().find(|name| {
        id.strip_prefix(name).is_some_and(|rest| {
            // `claude-opus-5` is also a prefix of `claude-opus-5-6`. A date has eight digits; fewer
            // are a version.
            let digits = rest.bytes().skip(1).take_while(u8::is_ascii_digit).count();
            let is_later_version = rest.starts_with('-') && (1..8).contains(&digits);
            !is_later_version && !rest.starts_with(|c: char| c.is_ascii_alphanumeric())
        })
    })
}

#[cfg(test)]
mod tests {
    use super::canonical;

    #[test]
    fn wrapping_is_taken_off() {
        for id in [
            "claude-sonnet-4-5",
            "claude-sonnet-4-5-20250929[1m]",
            "us.anthropic.claude-sonnet-4-5-20250929-v1:0",
            "claude-sonnet-4-5@20250929",
        ] {
            assert_eq!(canonical(id), Some("claude-sonnet-4-5"), "{id}");
        }
        assert_eq!(canonical("claude-opus-5-6"), Some("claude-opus-5-6"));
        assert_eq!(canonical("claude-opus-5-9"), None);
        assert_eq!(canonical("house-model"), None);
    }
}
