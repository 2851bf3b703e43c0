//! `SKILL.md`: a task's description and prompt, in the file that Claude Desktop also uses.

use std::ops::Range;
use std::path::Path;

use tenter_engine::tools::load::{Document, fenced, read_text};

use crate::{Error, Name, Result};

const DESCRIPTION: &str = "description:";

/// The file's text. Edits leave the rest of it as it was.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Skill(String);

impl Skill {
    pub(crate) fn new(name: &Name) -> Self {
        // Names such as `2030` and `null` would not be read as text.
        let is_plain = name.as_str().starts_with(char::is_alphabetic)
            && !["true", "false", "null"].contains(&name.as_str());
        let name = if is_plain { name.to_string() } else { quoted(name.as_str()) };
        Self(format!("---\nname: {name}\ndescription: \"\"\n---\n"))
    }

    pub(crate) fn read(path: &Path) -> Result<Self> {
        let problem = match read_text(path).map_err(Error::file(path))?.map(Self) {
            None => "there is no such file",
            Some(skill) if skill.0.contains('\r') && !skill.0.contains('\n') => {
                "its lines end in CR alone; save it with LF or CRLF"
            }
            Some(skill) if skill.is_undamaged() => return Ok(skill),
            Some(_) => "it is damaged, or not saved as UTF-8",
        };
        Err(Error::Invalid(format!("cannot read the prompt in {}: {problem}", path.display())))
    }

    /// Whether the text is undamaged. A file in another encoding is read with NUL or U+FFFD in it,
    /// and such a prompt is not what the user wrote.
    pub(crate) fn is_undamaged(&self) -> bool {
        !self.0.contains(['\u{fffd}', '\0'])
    }

    pub(crate) fn write(&self, path: &Path) -> Result<()> {
        tenter_base::replace_file(path, &self.0).map_err(Error::file(path))
    }

    pub(crate) fn prompt(&self) -> String {
        self.0[self.body_start()..].trim().replace("\r\n", "\n")
    }

    pub(crate) fn description(&self) -> String {
        let Some(entry) = self.description_entry().map(|range| &self.0[range]) else {
            return String::new();
        };
        let value = entry[DESCRIPTION.len()..].trim();
        if value.starts_with(['"', '\'', '>', '|']) {
            let document = Document::frontmatter(Path::new(""), format!("---\n{entry}---").into());
            if let Some(text) = document.root().and_then(|root| root.text("description")) {
                return text.trim().to_owned();
            }
        }
        // Plain text is not parsed, since people write `Use when: testing` and `Fix #12`, which
        // YAML would refuse or cut short.
        value.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    pub(crate) fn set_prompt(&mut self, prompt: &str) {
        self.ensure_frontmatter();
        let start = self.body_start();
        let gap = if self.0[..start].ends_with('\n') { "\n" } else { "\n\n" };
        self.splice(
            start..self.0.len(),
            &format!("{gap}{}\n", prompt.trim().replace("\r\n", "\n")),
        );
    }

    pub(crate) fn set_description(&mut self, description: &str) {
        let head = self.ensure_frontmatter();
        let line = format!("{DESCRIPTION} {}\n", quoted(description));
        self.splice(self.description_entry().unwrap_or(head.end..head.end), &line);
    }

    /// The key's line, and the indented or empty ones that continue its value.
    fn description_entry(&self) -> Option<Range<usize>> {
        let head = fenced(&self.0)?;
        let mut entry: Option<Range<usize>> = None;
        let mut at = head.start;
        for line in self.0[head].split_inclusive('\n') {
            match &mut entry {
                None if line.starts_with(DESCRIPTION) => entry = Some(at..at + line.len()),
                Some(entry) if line.starts_with(char::is_whitespace) => entry.end += line.len(),
                Some(_) => break,
                None => {}
            }
            at += line.len();
        }
        entry
    }

    fn ensure_frontmatter(&mut self) -> Range<usize> {
        if fenced(&self.0).is_none() {
            self.splice(self.body_start()..self.body_start(), "---\n---\n");
        }
        fenced(&self.0).unwrap_or_default()
    }

    fn body_start(&self) -> usize {
        match fenced(&self.0) {
            Some(head) => {
                self.0[head.end..].find('\n').map_or(self.0.len(), |at| head.end + at + 1)
            }
            None => self.0.len() - self.0.trim_start_matches('\u{feff}').len(),
        }
    }

    /// Replaces a range, using the file's own line endings.
    fn splice(&mut self, range: Range<usize>, text: &str) {
        let newline = if self.0.contains("\r\n") { "\r\n" } else { "\n" };
        self.0.replace_range(range, &text.replace('\n', newline));
    }
}

/// A JSON string is also a YAML one.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn an_edit_keeps_the_rest_of_the_file() {
        let head = "\u{feff}---\r\nname: a\r\ndescription: >\r\n  two\r\n  lines\r\nx: 1 # mine\r\n---\r\n";
        let mut skill = Skill(format!("{head}One\r\n---\r\nTwo\r\n"));
        assert_eq!((&*skill.description(), &*skill.prompt()), ("two lines", "One\n---\nTwo"));
        skill.set_prompt("New\nprompt");
        assert_eq!(skill.0, format!("{head}\r\nNew\r\nprompt\r\n"));
        skill.set_description("a: b");
        assert!(skill.0.contains("name: a\r\ndescription: \"a: b\"\r\nx: 1 # mine\r\n---\r\n"));
    }

    #[test]
    fn a_description_is_read_as_it_was_typed() {
        for (typed, read) in [
            ("Use when: it's late", "Use when: it's late"),
            ("Fix #12,\n  then [rest]", "Fix #12, then [rest]"),
            ("2030", "2030"),
            ("'It''s: quoted'", "It's: quoted"),
        ] {
            let skill = Skill(format!("---\nname: a: b\ndescription: {typed}\nx: 1\n---\nGo"));
            assert_eq!((&*skill.description(), &*skill.prompt()), (read, "Go"));
        }
    }

    #[test]
    fn a_file_without_frontmatter_is_all_prompt() {
        let mut skill = Skill("\u{feff}Just this".into());
        assert_eq!((&*skill.description(), &*skill.prompt()), ("", "Just this"));
        skill.set_description("d");
        assert_eq!(skill.0, "\u{feff}---\ndescription: \"d\"\n---\nJust this");
    }

    proptest! {
        #![proptest_config(tenter_testing::seeded())]

        #[test]
        fn what_is_written_is_read(prompt in "(---\n|name: x\n|[ -~é\n]){1,20}", description in "[ -~é]{0,20}") {
            let mut skill = Skill::new(&"a".parse().unwrap());
            skill.set_prompt(&prompt);
            skill.set_description(&description);
            prop_assert_eq!(skill.prompt(), prompt.trim());
            prop_assert_eq!(skill.description(), description.trim());
        }
    }
}
