//! The checks that no allow rule lifts: protected paths, and removals of critical ones.

use crate::location::{Location, Roots, beneath};
use crate::programs::{name, operands};
use crate::shell::{Command, Word};

const PROTECTED_FOLDERS: &[&str] = &[
    ".cargo",
    ".claude",
    ".devcontainer",
    ".git",
    ".husky",
    ".idea",
    ".mvn",
    ".vscode",
    ".yarn",
];

#[rustfmt::skip]
const PROTECTED_FILES: &[&str] = &[
    ".bash_aliases", ".bash_login", ".bash_logout", ".bash_profile", ".bashrc", ".bazeliskrc",
    ".bazelrc", ".bazelversion", ".bunfig.toml", ".claude.json", ".devcontainer.json", ".envrc",
    ".gitconfig", ".gitmodules", ".lefthook.yaml", ".lefthook.yml", ".mcp.json", ".npmrc",
    ".pnp.cjs", ".pnp.loader.mjs", ".pnpmfile.cjs", ".pre-commit-config.yaml", ".profile",
    ".ripgreprc", ".yarnrc", ".yarnrc.yml", ".zlogin", ".zlogout", ".zprofile", ".zshenv", ".zshrc",
    "bunfig.toml", "gradle-wrapper.properties", "lefthook.yaml", "lefthook.yml",
    "maven-wrapper.properties", "pyrightconfig.json",
];

/// Writing here could change what the client, git, a shell or an editor runs.
pub(super) fn is_protected(path: &Location) -> bool {
    path.forms().any(|form| {
        let form = form.to_lowercase();
        let parts: Vec<&str> = form.split('/').collect();
        let in_folder = parts.iter().enumerate().any(|(index, part)| {
            match (*part, parts.get(index + 1).copied()) {
                (".claude", Some("worktrees")) => false,
                (".config", Some("git")) => true,
                _ => PROTECTED_FOLDERS.contains(part),
            }
        });
        in_folder
            || parts
                .last()
                .is_some_and(|file| PROTECTED_FILES.contains(file))
            || has_windows_alias(&form)
    })
}

/// On Windows, a final dot or a short name such as `GIT~1` is another name for some file.
fn has_windows_alias(path: &str) -> bool {
    path.ends_with(['.', ' '])
        || path
            .as_bytes()
            .windows(2)
            .any(|pair| pair[0] == b'~' && pair[1].is_ascii_digit())
}

/// The critical path that the command removes, if it is an `rm` or `rmdir` run in `cwd`.
pub(super) fn critical_removal(command: &Command, cwd: &Location, roots: &Roots) -> Option<String> {
    let words = command.operative();
    let program = name(words)
        .rsplit('/')
        .next()
        .filter(|program| matches!(*program, "rm" | "rmdir"))?;
    let words: Vec<Word> = std::iter::once(Word::literal(program))
        .chain(words[1..].iter().cloned())
        .collect();
    let targets = operands(&words).paths.into_iter().map(|(target, _)| target);
    targets
        .into_iter()
        .find(|target| is_critical(target, cwd, roots))
        .map(|target| target.raw)
}

fn is_critical(target: &Word, cwd: &Location, roots: &Roots) -> bool {
    let text = ["$HOME", "${HOME}"]
        .iter()
        .find_map(|home| Some(format!("~{}", target.text.strip_prefix(home)?)));
    let text = text.as_deref().unwrap_or(&target.text);
    if text.starts_with(['$', '`']) && target.is_dynamic {
        // If the variable is empty, this starts at the root.
        return text
            .split_once('/')
            .is_some_and(|(_, rest)| rest.is_empty() || rest.starts_with('*'));
    }
    let folder = match text {
        "" => return false,
        "*" if target.is_glob => ".",
        _ if target.is_glob => text
            .strip_suffix('*')
            .filter(|folder| folder.ends_with('/'))
            .unwrap_or(text),
        _ => text,
    };
    let path = roots.locate(folder, cwd);
    let path = path.written();
    path.matches('/').count() <= 1
        || path == roots.home.written()
        || [&roots.project, &roots.cwd]
            .iter()
            .any(|working| beneath(path, working.written()).is_some())
}
