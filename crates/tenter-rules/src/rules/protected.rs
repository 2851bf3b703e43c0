//! Protected paths, which neither an allow rule nor a hook opens for writing.

use crate::location::{Location, windows};

const PROTECTED_FOLDERS: &[&str] =
    &[".cargo", ".claude", ".devcontainer", ".git", ".husky", ".idea", ".mvn", ".vscode", ".yarn"];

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

/// Writing here could change what Claude Code, git, a shell or an editor runs.
pub(super) fn is_protected(path: &Location) -> bool {
    if path.has_ambiguous_name() {
        return true;
    }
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
            || parts.last().is_some_and(|file| PROTECTED_FILES.contains(file))
            || windows::may_be_alias(&form)
    })
}
