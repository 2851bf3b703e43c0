//! Finding the pages that an `llms.txt` index lists, and naming each.

use std::collections::{BTreeMap, HashSet};

use pulldown_cmark::{Event, Parser, Tag};
use url::{Position, Url};

use super::stem;

#[derive(Default)]
pub(super) struct Index {
    pub(super) pages: BTreeMap<String, Url>,
    /// Pages on other hosts.
    pub(super) elsewhere: Vec<String>,
}

impl Index {
    /// A page is the first link of a list's item, or any link to Markdown.
    pub(super) fn parse(text: &str, base: &Url) -> Self {
        let mut index = Self::default();
        let mut seen = HashSet::new();
        let mut opens_item = false;
        for event in Parser::new(text) {
            let target = match event {
                Event::Start(Tag::Link { dest_url, .. }) => base.join(&dest_url),
                Event::Start(Tag::Item | Tag::Heading { .. }) => {
                    opens_item = event == Event::Start(Tag::Item);
                    continue;
                }
                _ => continue,
            };
            let is_first = std::mem::take(&mut opens_item);
            let Ok(mut url) = target else { continue };
            url.set_fragment(None);
            // A list of other indexes, such as one for each language, holds no pages.
            let is_index = url.path().ends_with(".txt");
            if is_index
                || !(is_first || stem(url.path()).is_some())
                || url == *base
                || !seen.insert(url.clone())
            {
                continue;
            }
            if url.origin() == base.origin() {
                let short = name(&url, base);
                let is_free = !short.is_empty() && !index.pages.contains_key(&short);
                let name = if is_free { short } else { url[Position::BeforePath..].to_owned() };
                index.pages.insert(name, url);
            } else {
                index.elsewhere.push(url.into());
            }
        }
        index
    }
}

/// A page's short name. Under `/docs/llms.txt`, the page `/docs/en/hooks.md` is `hooks`.
fn name(url: &Url, base: &Url) -> String {
    let folder = base.path().trim_end_matches(|c| c != '/');
    let path = url.path().strip_prefix(folder).unwrap_or(url.path());
    let path = path.strip_prefix("en/").unwrap_or(path);
    format!("{}{}", stem(path).unwrap_or(path), &url[Position::AfterPath..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_page_of_the_host_gets_one_name() {
        let text = "# Docs\n> See [home](/).\n\n- [A](en/a.md): like [B](/b) and [C](en/sdk/c.md#top)\n\
                    - [A again](https://d.test/docs/en/a.md#x)\n- [Other A](a.md)\n- [Bare](en/bare?v=2)\n\
                    - [Away](https://other.test/x.md)\n- [Port](https://d.test:8/x.md)\n\
                    ## Indexes\n- [French](_llms/fr.txt)\n";
        let index = Index::parse(text, &Url::parse("https://d.test/docs/llms.txt").unwrap());
        assert_eq!(Vec::from_iter(index.pages.keys()), ["/docs/a.md", "a", "bare?v=2", "sdk/c"]);
        assert_eq!(index.elsewhere, ["https://other.test/x.md", "https://d.test:8/x.md"]);
    }
}
