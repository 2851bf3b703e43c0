//! Other ways to write a command. All of this is text; nothing is run.

use tenter_engine::tools::{CommandHandler, Config, Hook};
use tenter_scripts::Cache;

const PROJECT: &str = "${CLAUDE_PROJECT_DIR}";

/// A faster command, with the programs that it needs and the original did not.
#[derive(Clone, Debug, Default)]
pub(super) struct Shortcut {
    pub(super) needs: Vec<String>,
    /// The folder that a launcher would have put first on `PATH`.
    pub(super) path: Option<String>,
    pub(super) line: String,
}

impl Shortcut {
    /// The same behind `tenter warm`, where `tenter` is how the shell finds that program.
    pub(super) fn warmed(&self, tenter: &str) -> Self {
        let needs = [tenter.to_owned()].into_iter().chain(self.needs.clone()).collect();
        let wrapper = format!("{tenter} warm");
        let line = tenter_warm::wrap(&self.line).replacen("tenter warm", &wrapper, 1);
        Self { needs, path: self.path.clone(), line }
    }

    /// A command that takes the shortcut if its programs are installed, and runs `original` if not.
    /// A missing program would fail the hook and let the call through, so on a colleague's machine
    /// the guard must still run as it did.
    pub(super) fn or_else(&self, original: &str) -> String {
        let tests = self.needs.iter().map(|program| format!("command -v {program} >/dev/null && "));
        let path = self.path.iter().map(|bin| format!("export PATH=\"{PROJECT}/{bin}:$PATH\" && "));
        let before: String = tests.chain(path).collect();
        format!("{before}exec {}; {}", self.line, original.trim_start())
    }
}

/// The shortcut inside a command that [`Shortcut::or_else`] made. Any other command is returned
/// whole.
pub(super) fn first_choice(line: &str) -> &str {
    if !line.starts_with("command -v ") {
        return line;
    }
    let Some((_, rest)) = line.split_once(" && exec ") else { return line };
    let mut heads = rest.match_indices("; ").map(|(end, _)| &rest[..end]);
    heads.find(|head| is_one_program(head)).unwrap_or(line)
}

/// Whether the command already runs behind `tenter warm`.
pub(super) fn is_warmed(line: &str) -> bool {
    let words = shlex::split(first_choice(line)).unwrap_or_default();
    words.windows(2).any(|pair| pair[0].ends_with("tenter") && pair[1] == "warm")
}

/// Whether the line is one program with arguments, which `tenter warm` can wrap without a shell.
pub(super) fn is_one_program(line: &str) -> bool {
    tenter_warm::wrap(line).strip_prefix("tenter warm -- ") == Some(line.trim_start())
}

/// One word for the shell, in which the project's placeholder keeps its meaning.
pub(super) fn quoted(word: &str) -> String {
    if !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "/._-@:,+".contains(c))
    {
        return word.to_owned();
    }
    let escaped = |part: &str| {
        ['\\', '"', '$', '`']
            .iter()
            .fold(part.to_owned(), |it, c| it.replace(*c, &format!("\\{c}")))
    };
    format!("\"{}\"", word.split(PROJECT).map(escaped).collect::<Vec<_>>().join(PROJECT))
}

/// A file of the project, as one word for the shell.
pub(super) fn in_project(path: &str) -> String {
    quoted(&format!("{PROJECT}/{path}"))
}

/// A handler as a line for the shell.
pub(super) fn shell_form(handler: &CommandHandler) -> String {
    let Some(args) = &handler.args else { return handler.command.clone() };
    [&handler.command]
        .into_iter()
        .chain(args)
        .map(|word| quoted(word))
        .collect::<Vec<_>>()
        .join(" ")
}

/// The line as a program and arguments, if all that it needs of the shell is to expand the
/// project's path.
pub(super) fn exec_form(line: &str) -> Option<Vec<String>> {
    let line = line.replace("$CLAUDE_PROJECT_DIR/", &format!("{PROJECT}/"));
    let line = line.replace("$CLAUDE_PROJECT_DIR\"", &format!("{PROJECT}\""));
    let rest = line.replace(PROJECT, "");
    let is_plain = !rest.contains(['$', '`', '*', '?', '[', '{', '~', '#', '\\'])
        && (rest.len() == line.len() || !rest.contains('\''));
    if !is_plain || !is_one_program(&line) {
        return None;
    }
    shlex::split(&line)
}

/// What a hook is called, with a mark if it is warm already.
pub(super) fn label(hook: &Hook, config: &Config, scripts: &Cache) -> String {
    let label = tenter_scripts::label(hook, config, scripts);
    let line = first_choice(&label);
    let line = line
        .split_once("tenter warm ")
        .and_then(|(_, rest)| rest.split_once("-- "))
        .map_or(line, |(_, own)| own);
    if is_warmed(&hook.handler.label()) { format!("warm {line}") } else { line.to_owned() }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn exec_form_is_given_only_where_the_shell_adds_nothing() {
        let words = exec_form(r#"python3 "$CLAUDE_PROJECT_DIR"/a.py "b c""#).unwrap();
        assert_eq!(words, ["python3", "${CLAUDE_PROJECT_DIR}/a.py", "b c"]);
        for line in [
            "a | b",
            "a >b",
            "a $HOME",
            "a ~/b",
            "a *",
            "A=1 b",
            "exit 2",
            "a '$CLAUDE_PROJECT_DIR/'",
        ] {
            assert_eq!(exec_form(line), None, "{line}");
        }
    }

    #[test]
    fn a_shortcut_is_found_again_behind_its_tests() {
        for line in ["guard 'a; b'", "a; b | c"] {
            let direct =
                Shortcut { needs: Vec::new(), path: Some("bin".into()), line: line.into() };
            let warm = direct.warmed("/bin/tenter");
            assert_eq!(
                (first_choice(&warm.or_else(line)), first_choice(line)),
                (&*warm.line, line)
            );
        }
    }

    proptest! {
        #![proptest_config(tenter_testing::seeded())]

        #[test]
        fn a_quoted_word_is_read_back_as_it_was(word in r#"[a-c "'$`\\;*é]{0,8}"#) {
            prop_assert_eq!(shlex::split(&quoted(&word)), Some(vec![word]));
        }
    }
}
