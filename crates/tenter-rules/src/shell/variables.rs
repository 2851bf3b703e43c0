//! What Claude Code knows about shell variables.

/// The name is a valid one for a variable.
pub(super) fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit())
        && text.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_')
}

/// An allow rule looks past this leading `NAME=value`.
pub(super) fn is_safe_assignment(typed: &str) -> bool {
    #[rustfmt::skip]
    const SAFE: &[&str] = &[
        "BLOCK_SIZE", "CGO_ENABLED", "CHARSET", "CI", "CLICOLOR", "COLORTERM", "COLUMNS",
        "DEBIAN_FRONTEND", "FORCE_COLOR", "GCC_COLORS", "GIT_TERMINAL_PROMPT", "GO111MODULE",
        "GOARCH", "GOEXPERIMENT", "GOOS", "GREP_COLOR", "GREP_COLORS", "LANG", "LANGUAGE", "LC_ALL",
        "LC_TIME", "LINES", "LS_COLORS", "NODE_ENV", "NO_COLOR", "PYTEST_DEBUG",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD", "PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED",
        "RUST_BACKTRACE", "RUST_LOG", "TERM", "TIME_STYLE", "TZ",
    ];
    typed.split_once('=').is_some_and(|(name, value)| {
        let plain = value.bytes().all(|b| b.is_ascii_alphanumeric() || b"_./:-".contains(&b));
        SAFE.contains(&name) && plain && !value.is_empty()
    })
}

/// The shell sets it, so Claude Code accepts it as part of a longer quoted text.
pub(super) fn is_set_by_shell(name: &str) -> bool {
    #[rustfmt::skip]
    const SET: &[&str] = &[
        "#", "$", "-", "?", "BASHPID", "BASH_VERSION", "EUID", "HOSTNAME", "IFS", "LINENO",
        "LOGNAME", "OLDPWD", "PATH", "PPID", "PWD", "RANDOM", "SECONDS", "SHELL", "SHLVL", "TMPDIR",
        "UID", "USER",
    ];
    SET.contains(&name)
}

/// Setting it changes what later commands mean.
pub(super) fn changes_execution(name: &str) -> bool {
    matches!(name, "PATH" | "HOME" | "IFS" | "CDPATH" | "BASH_ENV" | "ENV" | "PS4")
        || matches!(name, "LANG" | "SHELL" | "RANDOM" | "path" | "status")
        || name.starts_with("LD_")
        || name.starts_with("DYLD_")
}

/// What is known of a variable that the command itself sets.
#[derive(Clone, Debug)]
pub(super) enum Binding {
    Text(String),
    /// Text with a command's output in it. In quotes, it may stand alone.
    PartlyText,
    /// A value that Claude Code accepts as part of a longer text, such as a command's output.
    Output,
    /// The same, but Claude Code forgets it when it judges what follows a `|` by itself.
    OutputBeforePipe,
    Unknown,
}
