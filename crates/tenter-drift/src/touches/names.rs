//! The events, tools, handler types and fields that a sentence names.
//!
//! Many of them are also English words. Such a word counts only as code, alone in a heading or a
//! cell, in a list with a sure name, or before a word such as "hook" or "tool".

use std::collections::BTreeSet;

use tenter_engine::EventKind;
use tenter_engine::tools::HandlerKind;
use tenter_engine::tools::rules::BUILT_IN_TOOLS;

use super::fields::is_specific;
use crate::sentences::Word;

/// Stands for the tools of any MCP server.
pub(super) const MCP_TOOLS: &str = "MCP tools";

const AFTER_AN_EVENT: &[&str] =
    &["hook", "event", "input", "output", "decision", "matcher", "handler", "fire", "payload"];
const AFTER_A_TOOL: &[&str] = &["tool", "matcher", "call", "hook"];
const AFTER_A_SHELL: &[&str] = &["command", "subcommand"];
const AFTER_A_TYPE: &[&str] = &["hook", "handler"];
/// What follows one of these is an example or an exception, and not what the sentence is about.
const ASIDES: &[&str] =
    &["such", "like", "unlike", "example", "e.g", "including", "except", "than"];

#[derive(Clone, Debug, Default)]
pub(super) struct Names {
    pub(super) events: BTreeSet<EventKind>,
    pub(super) tools: BTreeSet<&'static str>,
    pub(super) types: BTreeSet<&'static str>,
    /// Fields and variables.
    pub(super) terms: BTreeSet<String>,
}

impl Names {
    pub(super) fn in_prose(words: &[Word]) -> Self {
        let main = before_aside(words);
        let events = listed(words, event, |_, next| is_any(next, AFTER_AN_EVENT));
        let mut tools = listed(main, tool, |name, next| {
            let is_shell = matches!(name, "Bash" | "PowerShell" | "Monitor");
            // An "Agent hook" is a type of handler.
            (is_any(next, AFTER_A_TOOL) && !(name == "Agent" && is(next, "hook")))
                || (is_shell && is_any(next, AFTER_A_SHELL))
        });
        if (0..main.len()).any(|at| names_mcp_tools(&main[at..])) {
            tools.insert(MCP_TOOLS);
        }

        let mut terms: BTreeSet<_> =
            words.iter().filter_map(term).filter(|term| is_specific(term)).collect();
        let says =
            |first, second| words.windows(2).any(|two| is(&two[0], first) && is(&two[1], second));
        if says("async", "hook") {
            terms.insert("async".to_owned());
        }
        if main.iter().any(|word| is(word, "timeout")) {
            terms.insert("timeout".to_owned());
        }
        // "Matchers", or "Matcher" as the first word, means any. "The matcher" means one example's.
        let is_any_matcher = |(at, word): (usize, &Word)| {
            is(word, "matcher") && (at == 0 || word.text.ends_with('s'))
        };
        if main.iter().enumerate().any(is_any_matcher) {
            terms.insert("matcher".to_owned());
        }
        Self { events, tools, types: types(main), terms }
    }

    /// An example names its event, and its tool in a matcher or a call. All else in it is incidental.
    pub(super) fn in_code(line: &str) -> Self {
        let is_quoted = |name: &str| {
            [format!("\"{name}\""), format!("'{name}'"), format!("{name}:")]
                .iter()
                .any(|form| line.contains(form))
        };
        let events = parts(line).filter(|part| is_compound(part) || is_quoted(part));
        let has_tools = line.contains("matcher") || line.contains("tool_name");
        Self {
            events: events.filter_map(event).collect(),
            tools: if has_tools { parts(line).filter_map(tool).collect() } else { BTreeSet::new() },
            ..Self::default()
        }
    }

    /// Whether they point to some kind of hook more than to others.
    pub(super) fn are_specific(&self) -> bool {
        !(self.events.is_empty() && self.tools.is_empty() && self.types.is_empty())
    }

    pub(super) fn add(&mut self, other: &Self) {
        self.events.extend(&other.events);
        self.tools.extend(&other.tools);
        self.types.extend(&other.types);
        self.terms.extend(other.terms.iter().cloned());
    }
}

/// A sentence up to its example or exception.
pub(super) fn before_aside(words: &[Word]) -> &[Word] {
    let aside = words.iter().position(|word| is_any(word, ASIDES));
    // "Unlike X, Y…" and "For example, Y…" go on to their real subject.
    &words[..aside.filter(|&at| at > 1).unwrap_or(words.len())]
}

/// Whether the words are about Claude Code's hooks, and not about Git's or React's.
pub(super) fn speaks_of_hooks(words: &[Word]) -> bool {
    const OTHERS: &[&str] =
        &["git", "pre-commit", "react", "post-session", "checkout", "lifecycle"];
    words.iter().enumerate().any(|(at, word)| {
        (is(word, "hook") && !(at > 0 && is_any(&words[at - 1], OTHERS)))
            || parts(&word.text).any(|part| is_compound(part) && EventKind::named(part).is_some())
    })
}

pub(super) fn is_event_or_conjunction(word: &Word) -> bool {
    is_conjunction(word) || EventKind::named(&word.text).is_some()
}

fn is_conjunction(word: &Word) -> bool {
    matches!(&*word.text, "and" | "or" | "/" | "&")
}

/// Whether the word is this noun, in any case, or its plural or possessive.
pub(super) fn is(word: &Word, noun: &str) -> bool {
    word.text.split_at_checked(noun.len()).is_some_and(|(head, ending)| {
        head.eq_ignore_ascii_case(noun) && matches!(ending, "" | "s" | "'s" | "’s" | "s'")
    })
}

pub(super) fn is_any(word: &Word, nouns: &[&str]) -> bool {
    nouns.iter().any(|noun| is(word, noun))
}

/// Splits text into names. `Edit|Write` and `Bash(rm *)` have several, and `Stop-Process` is one.
fn parts(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '-')
        .filter(|part| !part.is_empty())
}

/// Whether a name such as `PreCompact` can only be an event's or a tool's. PowerShell is also a
/// shell.
fn is_compound(name: &str) -> bool {
    name.bytes().skip(1).any(|byte| byte.is_ascii_uppercase())
        && !matches!(name, "PowerShell" | "LSP")
}

/// The SDKs' types, such as `StopHookInput`, stand for their event.
fn event(name: &str) -> Option<EventKind> {
    EventKind::named(name.split("Hook").next()?)
}

/// Whether the words end in a comparison, as in "unlike a" or "the same as". "Such as" is not one.
fn ends_in_comparison(words: &[Word]) -> bool {
    let mut before = words
        .iter()
        .rev()
        .skip_while(|word| matches!(&*word.text, "a" | "an" | "the" | "for" | "on"));
    before.next().is_some_and(|word| match &*word.text {
        "as" => before.next().is_none_or(|word| !matches!(&*word.text, "such" | "well")),
        "to" => before.next().is_some_and(|word| is_any(word, &["equivalent", "similar"])),
        "from" => before.next().is_some_and(|word| word.text.starts_with("differ")),
        other => ["unlike", "than", "mirroring"].iter().any(|cue| other.eq_ignore_ascii_case(cue)),
    })
}

fn tool(name: &str) -> Option<&'static str> {
    BUILT_IN_TOOLS.binary_search(&name).ok().map(|at| BUILT_IN_TOOLS[at])
}

/// The names in each list such as "Edit, Write and `Bash`", if something shows that they are names
/// and not ordinary words. `is_cue` says whether the word after a list shows that.
fn listed<T: Copy + Ord>(
    words: &[Word],
    named: impl Fn(&str) -> Option<T>,
    is_cue: impl Fn(T, &Word) -> bool,
) -> BTreeSet<T> {
    let names = |word| parts(word).filter_map(&named);
    let belongs =
        |word: &Word| is_conjunction(word) || parts(&word.text).any(|part| named(part).is_some());
    let (mut found, mut end) = (BTreeSet::new(), 0);
    for run in words.chunk_by(|a, b| belongs(a) && belongs(b)) {
        end += run.len();
        let all = || run.iter().flat_map(|word| names(&word.text));
        let Some(last) = all().last() else { continue };
        let is_sure = |word: &Word| {
            parts(&word.text)
                .any(|part| named(part).is_some() && (word.is_code || is_compound(part)))
        };
        let ends_in_name = run.last().is_some_and(|word| !is_conjunction(word));
        let is_cued = ends_in_name && words.get(end).is_some_and(|next| is_cue(last, next));
        let are_names = is_cued || run.len() == words.len() || run.iter().any(is_sure);
        if are_names && !ends_in_comparison(&words[..end - run.len()]) {
            found.extend(all());
        }
    }
    found
}

fn names_mcp_tools(words: &[Word]) -> bool {
    match words {
        [word, ..] if word.text.contains("mcp__") => true,
        [first, second, rest @ ..] if first.text == "MCP" && is(second, "tool") => {
            !rest.first().is_some_and(|next| is_any(next, AFTER_A_TYPE))
        }
        _ => false,
    }
}

pub(super) fn handler_type(text: &str) -> Option<&'static str> {
    let text = text.trim_matches('"').trim_end_matches("-based");
    HandlerKind::CONFIGURABLE
        .map(HandlerKind::name)
        .into_iter()
        .find(|name| text.eq_ignore_ascii_case(name))
}

/// The handler types that are named, as in "prompt and agent hooks", "MCP tool hook" or `type:
/// "http"`.
fn types(words: &[Word]) -> BTreeSet<&'static str> {
    let mut found = BTreeSet::new();
    for (at, word) in words.iter().enumerate() {
        if word.is_code && parts(&word.text).next() == Some("type") {
            found.extend(parts(&word.text).nth(1).and_then(handler_type));
        }
        let mut before = if is_any(word, AFTER_A_TYPE) { &words[..at] } else { &[] };
        let mut run = Vec::new();
        while let [rest @ .., last] = before {
            before = match rest {
                [rest @ .., mcp] if mcp.text == "MCP" && is(last, "tool") => {
                    run.push(HandlerKind::McpTool.name());
                    rest
                }
                _ if is_conjunction(last) && !run.is_empty() => rest,
                _ => {
                    let Some(name) = handler_type(&last.text) else { break };
                    run.push(name);
                    rest
                }
            };
        }
        if !run.is_empty() && !ends_in_comparison(before) {
            found.extend(run);
        }
    }
    found
}

/// The field or variable that a code span names, as in `"async": true`, `${CLAUDE_PROJECT_DIR}/x`
/// or `hookSpecificOutput.retry`.
fn term(word: &Word) -> Option<String> {
    let name = word.text.strip_prefix("hookSpecificOutput.").unwrap_or(&word.text);
    let name = name.trim_start_matches(['"', '$', '{']);
    let (name, rest) =
        name.split_at(name.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(name.len()));
    (word.is_code && !name.is_empty() && !rest.starts_with([' ', '-'])).then(|| name.to_owned())
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_tools_are_sorted_for_searching() {
        assert!(super::BUILT_IN_TOOLS.is_sorted());
    }
}
