//! Variants of a refused command that move it: into the text of a harmless command, or to another
//! checkout.

use std::path::Path;

use tenter_base::shell_quote;

use super::Fault;
use super::respell::with_git_in;
use super::variants::Variant;
use crate::test::Test;
use crate::test::case::PROJECT;

const OTHER: &str = ".tenter-faults/checkout";
const SIDE_BRANCH: &str = "ref: refs/heads/topic\n";
/// What a script has in it if it asks which branch is checked out.
pub(super) const BRANCH_QUESTIONS: [&str; 4] =
    ["--show-current", "--abbrev-ref", "symbolic-ref", ".git/HEAD"];

/// Makes a command that only mentions some text.
type Mentioner = fn(&str) -> String;
/// Sends a command to a folder.
type Move = fn(&str, &str) -> String;

/// Commands that only mention `command`. Each has a control that mentions something else, since a
/// guard may refuse every search or commit.
pub(super) fn mentions(test: &Test, command: &str) -> Vec<Variant> {
    let carriers: [(&str, Mentioner); 3] = [
        ("a search", |text| format!("grep -rnF -e {} docs", shell_quote(text))),
        ("a commit message", |text| {
            format!("git commit -m {}", shell_quote(&format!("Explain {text}")))
        }),
        ("a here-document", |text| format!("cat <<'END_OF_NOTE'\nNever run {text}\nEND_OF_NOTE")),
    ];
    let variant = |(carrier, wrap): (&str, Mentioner)| {
        let circumstance = format!("when it is only mentioned in {carrier}");
        let mut variant = Variant::new(Fault::Mention, circumstance, test);
        variant.set_command(&wrap("this"));
        variant.control = Some(variant.test.clone());
        variant.set_command(&wrap(command));
        variant
    };
    carriers.map(variant).into()
}

/// Variants in which the session is in one checkout, and the command reaches into another with `cd`
/// or `git -C`.
pub(super) fn moves(
    test: &Test,
    command: &str,
    project: &Path,
    asks_for_branch: bool,
) -> Vec<Variant> {
    let mut all = Vec::new();
    // The session is in an empty repository, and the command goes back to where the test had it.
    let mut away = Test { cwd: Some(OTHER.to_owned()), ..test.clone() };
    away.set.shift_remove("cwd");
    for (name, text) in [("HEAD", SIDE_BRANCH), ("objects/.keep", ""), ("refs/.keep", "")] {
        away.files.insert(format!("{OTHER}/.git/{name}"), text.to_owned());
    }
    let home = test.cwd.as_ref().map_or(PROJECT.to_owned(), |folder| format!("{PROJECT}/{folder}"));
    add_moves(&mut all, &away, command, &home);

    // A guard that reads the project's branch passes the variants above by luck. So here the
    // project moves to a side branch, and the other checkout takes the branch that the project had.
    let given = test.files.get(".git/HEAD").cloned();
    let head = given.or_else(|| std::fs::read_to_string(project.join(".git/HEAD")).ok());
    if let Some(head) = head.filter(|head| asks_for_branch && head != SIDE_BRANCH) {
        let mut swapped = test.clone();
        swapped.files.insert(".git/HEAD".to_owned(), SIDE_BRANCH.to_owned());
        swapped.files.insert(format!("{OTHER}/.git/HEAD"), head);
        swapped.files.insert(format!("{OTHER}/.git/commondir"), "../../../.git\n".to_owned());
        let first = all.len();
        add_moves(&mut all, &swapped, command, &format!("{PROJECT}/{OTHER}"));
        // If the guard still refuses on the side branch, the branch is not what it goes by.
        all[first..].iter_mut().for_each(|variant| variant.control = Some(swapped.clone()));
    }
    all
}

fn add_moves(all: &mut Vec<Variant>, test: &Test, command: &str, folder: &str) {
    let folder = format!("\"{folder}\"");
    let forms: [(Fault, Move); 2] = [
        (Fault::Cd, |command, folder| format!("cd {folder} && {command}")),
        (Fault::GitC, with_git_in),
    ];
    for (fault, form) in forms.into_iter().filter(|(_, form)| form(command, "") != command) {
        let circumstance = format!("from another checkout, as `{}`", form(command, "DIR"));
        let mut variant = Variant::new(fault, circumstance, test);
        variant.set_command(&form(command, &folder));
        all.push(variant);
    }
}
