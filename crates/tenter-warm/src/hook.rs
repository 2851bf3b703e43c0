//! A command to keep warm, and the `tenter warm` line that asks for it.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::words;
use tenter_base::shell_quote;

/// How a line begins that runs `tenter warm` where there is one, and the plain hook elsewhere.
pub const IF_INSTALLED: &str = "command -v tenter >/dev/null && exec ";

pub(crate) const DEFAULT_IDLE: Duration = Duration::from_secs(600);
const LONGEST_IDLE: Duration = Duration::from_secs(24 * 3600);

/// Keywords and built-in commands. For these the shell starts no program.
const SHELL_WORDS: [&str; 36] = [
    ".", ":", "alias", "break", "builtin", "case", "cd", "command", "continue", "declare", "echo",
    "eval", "exec", "exit", "export", "for", "hash", "if", "kill", "printf", "pwd", "read",
    "readonly", "return", "set", "shift", "source", "test", "time", "trap", "type", "ulimit",
    "umask", "unset", "until", "while",
];

/// One command, in one place and one environment.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Hook {
    /// The program and its arguments.
    pub command: Vec<OsString>,
    /// Where it runs.
    pub cwd: PathBuf,
    /// All its variables.
    pub environment: Vec<(OsString, OsString)>,
    /// How long its standbys last without a call.
    pub idle: Duration,
}

/// A fault in the arguments of `tenter warm`.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each has its message")]
pub enum UsageError {
    #[error("there is no command: write `tenter warm -- COMMAND...`")]
    NoCommand,
    #[error("`{0}` is not an option: use --idle SECONDS, then `--`")]
    Unknown(String),
    #[error("--idle needs a number of seconds, of at most a day")]
    Idle,
}

impl Hook {
    /// A hook in exec form.
    pub fn new(
        command: impl IntoIterator<Item = impl Into<OsString>>,
        cwd: impl Into<PathBuf>,
        environment: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>,
    ) -> Self {
        let pairs = environment.into_iter().map(|(name, value)| (name.into(), value.into()));
        Self {
            command: command.into_iter().map(Into::into).collect(),
            cwd: cwd.into(),
            environment: pairs.collect(),
            idle: DEFAULT_IDLE,
        }
    }

    /// A hook in shell form: the words of `text` if it is one simple command, else a shell for it.
    pub fn in_shell(
        text: &str,
        cwd: impl Into<PathBuf>,
        environment: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>,
    ) -> Self {
        let mut hook = Self::new(["/bin/sh", "-c", text], cwd, environment);
        let program = |text: &str| one_program(text, &|name| hook.variable(name));
        // After `exec`, the rest of the line is never reached.
        let before_fallback =
            |rest: &str| rest.match_indices(';').find_map(|(end, _)| program(&rest[..end]));
        let words = text.strip_prefix(IF_INSTALLED).and_then(before_fallback);
        if let Some(words) = words.or_else(|| program(text)) {
            hook.command = words.into_iter().map(Into::into).collect();
        }
        hook
    }

    /// The hook behind `tenter warm ... --`, if this one begins with that and is well formed.
    pub fn unwrapped(&self) -> Option<Self> {
        let [program, verb, rest @ ..] = &self.command[..] else {
            return None;
        };
        let is_wrapper = Path::new(program).file_name()? == "tenter" && verb == "warm";
        if !is_wrapper {
            return None;
        }
        let mut hook = self.clone();
        hook.read_arguments(rest).ok()?;
        Some(hook)
    }

    /// Takes the command and the options from what follows `tenter warm`. After a faulty option the
    /// command is still there, if it can be told, so that it can be run cold.
    pub fn read_arguments(&mut self, arguments: &[OsString]) -> Result<(), UsageError> {
        let mut rest = arguments;
        let mut read = Ok(());
        while let [first, after @ ..] = rest
            && first != "--"
            && first.as_encoded_bytes().starts_with(b"-")
        {
            rest = after;
            let text = first.to_string_lossy();
            let (name, value) = match text.split_once('=') {
                Some((name, value)) => (name, Some(OsStr::new(value))),
                None if rest.first().is_some_and(|next| next != "--") => {
                    (&*text, rest.split_off_first().map(OsString::as_os_str))
                }
                None => (&*text, None),
            };
            read = self.set_option(name, value);
            if read.is_err() {
                rest = &arguments[arguments.iter().take_while(|word| *word != "--").count()..];
            }
        }
        self.command = rest.strip_prefix(&[OsString::from("--")]).unwrap_or(rest).to_vec();
        match self.command.first() {
            None => return read.and(Err(UsageError::NoCommand)),
            // In front of the wrapper, the shell would have taken it for a variable.
            Some(first) if words::is_assignment(&first.to_string_lossy()) => {
                self.command.insert(0, "env".into());
            }
            Some(_) => {}
        }
        read
    }

    fn set_option(&mut self, name: &str, value: Option<&OsStr>) -> Result<(), UsageError> {
        match name {
            // Existing settings may hold this option, so it is accepted. It has no effect.
            "--watch" => {}
            "--idle" => {
                let seconds = value.and_then(|value| value.to_str()?.parse().ok());
                let idle = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
                self.idle = idle.filter(|&idle| idle <= LONGEST_IDLE).ok_or(UsageError::Idle)?;
            }
            _ => return Err(UsageError::Unknown(name.to_owned())),
        }
        Ok(())
    }

    fn variable(&self, name: &str) -> Option<String> {
        let (_, value) = self.environment.iter().find(|(own, _)| own == name)?;
        value.to_str().map(str::to_owned)
    }
}

/// A shell-form command, rewritten to be kept warm.
pub fn wrap(text: &str) -> String {
    // Whatever the variables hold, the agent's shell expands them as it did before.
    if one_program(text, &|_| Some("x".to_owned())).is_some() {
        format!("tenter warm -- {}", text.trim_start())
    } else {
        format!("tenter warm -- /bin/sh -c {}", shell_quote(text))
    }
}

/// The words of a line for which the shell would do nothing but start one program.
pub(crate) fn one_program(
    text: &str,
    variable: &dyn Fn(&str) -> Option<String>,
) -> Option<Vec<String>> {
    let words = words::split(text, variable)?;
    let first = words.first()?.as_str();
    if SHELL_WORDS.contains(&first) || words::is_assignment(first) {
        return None;
    }
    Some(words)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hook(text: &str) -> Hook {
        Hook::in_shell(text, "/", [("DIR", "/my dir")])
    }

    #[test]
    fn the_wrapper_is_seen_through_only_where_that_is_exact() {
        let inner = hook(r#"/opt/tenter warm --watch a --watch=b --idle 2 -- sh "$DIR/x" -- y"#);
        let inner = inner.unwrapped().unwrap();
        assert_eq!(inner.command, ["sh", "/my dir/x", "--", "y"]);
        assert_eq!(inner.idle.as_secs(), 2);
        assert_eq!(hook("tenter warm A=1 x").unwrapped().unwrap().command, ["env", "A=1", "x"]);
        let portable = hook(&format!("{IF_INSTALLED}tenter warm -- a ';' b; a ';' b"));
        assert_eq!(portable.unwrapped().unwrap().command, ["a", ";", "b"]);
        for text in [
            "tenter warm -- a | b",
            "tenter warm -- a $DIR",
            "tenter warm -- a *",
            "tenter warm --status",
            "tenter warm --",
            "tenter run -- a",
            "A=1 tenter warm -- a",
        ] {
            assert!(hook(text).unwrapped().is_none(), "{text}");
        }
    }

    #[test]
    fn a_faulty_option_leaves_the_command() {
        for (line, error) in [
            ("--wach a b -- guard x", UsageError::Unknown("--wach".into())),
            ("--idle -1 --watch a -- guard x", UsageError::Idle),
        ] {
            let (mut hook, line) = (hook("x"), line.split(' ').map(Into::into).collect::<Vec<_>>());
            assert_eq!(hook.read_arguments(&line), Err(error));
            assert_eq!(hook.command, ["guard", "x"]);
        }
    }

    proptest::proptest! {
        #![proptest_config(tenter_testing::seeded())]

        #[test]
        fn wrapping_keeps_the_command(text in r#"[a-c '"|;*=\\]{0,12}"#) {
            let (wrapped, plain) = (hook(&wrap(&text)).unwrapped().unwrap(), hook(&text));
            assert_eq!(wrapped.command, plain.command);
        }
    }
}
