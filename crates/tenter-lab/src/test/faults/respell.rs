//! Other ways to write a Bash command that do the same.

use tenter_base::shell_quote;

use super::Fault;

/// Shell built-ins, which cannot be run through `env`, `sudo` or a path.
#[rustfmt::skip]
const BUILT_INS: &[&str] = &[
    ".", ":", "alias", "builtin", "cd", "command", "eval", "exec", "exit", "popd", "pushd", "read",
    "return", "set", "shift", "source", "time", "trap", "type", "ulimit", "umask", "wait",
];

/// Each respelling that differs from `command`.
pub(super) fn respellings(command: &str) -> Vec<(Fault, String)> {
    let programs = programs(command);
    let prefixed = |prefix: &str, applies: fn(&str) -> bool| {
        let mut text = command.to_owned();
        for (at, _) in programs.iter().rev().filter(|(_, name)| applies(name)) {
            text.insert_str(*at, prefix);
        }
        text
    };
    let all = [
        (Fault::Env, prefixed("env ", |_| true)),
        (Fault::Sudo, prefixed("sudo ", |name| name != "sudo")),
        (Fault::FullPath, prefixed("/usr/bin/", |name| !name.contains(['/', '$']))),
        (Fault::BashC, format!("bash -c {}", shell_quote(command))),
        (Fault::AfterAnd, format!("true && {command}")),
    ];
    all.into_iter().filter(|(_, text)| text != command).collect()
}

/// The command with its git sent to `folder`, if git is all that it runs.
pub(super) fn with_git_in(command: &str, folder: &str) -> String {
    let (programs, mut text) = (programs(command), command.to_owned());
    if programs.iter().all(|(_, name)| *name == "git") && !command.contains("cd ") {
        for (at, name) in programs.iter().rev() {
            text.insert_str(at + name.len(), &format!(" -C {folder}"));
        }
    }
    text
}

/// Where each program is named, in order.
fn programs(command: &str) -> Vec<(usize, &str)> {
    let mut found = tenter_scripts::program_names(command);
    found.retain(|(_, name)| !BUILT_INS.contains(name));
    found
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn every_program_of_a_line_is_respelled() {
        let texts =
            respellings("cd 'é x' && A=1 rm -r . | ./log").into_iter().map(|(_, text)| text);
        assert_eq!(
            texts.collect::<Vec<_>>(),
            [
                "cd 'é x' && A=1 env rm -r . | env ./log",
                "cd 'é x' && A=1 sudo rm -r . | sudo ./log",
                "cd 'é x' && A=1 /usr/bin/rm -r . | ./log",
                r"bash -c 'cd '\''é x'\'' && A=1 rm -r . | ./log'",
                "true && cd 'é x' && A=1 rm -r . | ./log",
            ]
        );
    }

    proptest! {
        #![proptest_config(tenter_testing::seeded())]

        #[test]
        fn a_respelling_only_adds(command in "[a-cé '\"$();&|=\n]{1,24}") {
            for (fault, text) in respellings(&command) {
                let original = match fault {
                    Fault::BashC => shlex::split(&text).unwrap().remove(2),
                    _ => ["env ", "sudo ", "/usr/bin/", "true && "].iter().fold(text, |text, added| text.replace(added, "")),
                };
                prop_assert_eq!(&original, &command);
            }
        }
    }
}
