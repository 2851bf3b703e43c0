//! Lists of names that the readers and the linter recognise: variables, fields, programs and modules.
//!
//! A "host" is an agent that runs hooks. Many scripts serve several, and their branches for other
//! hosts are not read.

use crate::Language;
use crate::text::{contains_any, without_quotes};

/// The agents that run the same hook scripts, as their variables begin.
#[rustfmt::skip]
const OTHER_HOSTS: &[&str] = &[
    "AUGMENT", "CODEBUDDY", "CODEX", "COPILOT", "CURSOR", "DROID", "FACTORY", "GEMINI", "GROK",
    "KIMI", "KIRO", "OPENCODE", "QWEN", "WINDSURF",
];

/// What such an agent sets for its own hooks. A person may set others, such as `GEMINI_API_KEY`.
#[rustfmt::skip]
const HOST_VARIABLES: &[&str] = &[
    "AGENT", "CLI", "CWD", "EXTENSION_PATH", "HOOK_EVENT", "PLUGIN_DATA", "PLUGIN_ROOT",
    "PROJECT_DIR", "SANDBOX", "SESSION_ID", "THREAD_ID", "VERSION", "WORKSPACE_ROOT",
];

/// Programs that every Unix system has, or that the shell has built in. None of them is a hook.
#[rustfmt::skip]
const STANDARD_TOOLS: &[&str] = &[
    "[", "alias", "awk", "base64", "basename", "bc", "break", "builtin", "cat", "chmod", "cksum",
    "cmp", "comm", "continue", "cp", "cut", "date", "dd", "df", "diff", "dirname", "du", "echo",
    "egrep", "env", "export", "expr", "false", "fgrep", "file", "find", "fold", "grep", "gzip",
    "head", "hostname", "iconv", "id", "jobs", "kill", "ln", "logger", "ls", "mkdir", "mktemp",
    "mv", "nice", "nl", "nohup", "od", "paste", "popd", "printenv", "printf", "ps", "readlink",
    "rev", "rm", "rmdir", "sed", "seq", "sh", "sleep", "sort", "stat", "stty", "sync", "tail",
    "tar", "tee", "test", "time", "touch", "tput", "tr", "true", "tty", "ulimit", "uname", "uniq",
    "unset", "wc", "whoami", "xargs",
];

#[rustfmt::skip]
const PYTHON_MODULES: &[&str] = &[
    "__future__", "abc", "argparse", "array", "ast", "asyncio", "atexit", "base64", "bdb",
    "binascii", "bisect", "builtins", "bz2", "cProfile", "calendar", "cmath", "cmd", "code",
    "codecs", "codeop", "collections", "colorsys", "compileall", "concurrent", "configparser",
    "contextlib", "contextvars", "copy", "copyreg", "csv", "ctypes", "curses", "dataclasses",
    "datetime", "dbm", "decimal", "difflib", "dis", "doctest", "email", "encodings", "ensurepip",
    "enum", "errno", "faulthandler", "fcntl", "filecmp", "fileinput", "fnmatch", "fractions",
    "ftplib", "functools", "gc", "getopt", "getpass", "gettext", "glob", "graphlib", "grp", "gzip",
    "hashlib", "heapq", "hmac", "html", "http", "imaplib", "importlib", "inspect", "io",
    "ipaddress", "itertools", "json", "keyword", "linecache", "locale", "logging", "lzma",
    "mailbox", "marshal", "math", "mimetypes", "mmap", "modulefinder", "msvcrt", "multiprocessing",
    "netrc", "nt", "ntpath", "numbers", "operator", "optparse", "os", "pathlib", "pdb", "pickle",
    "pipes", "pkgutil", "platform", "plistlib", "poplib", "posix", "posixpath", "pprint", "profile",
    "pstats", "pty", "pwd", "py_compile", "pydoc", "queue", "quopri", "random", "re", "readline",
    "reprlib", "resource", "rlcompleter", "runpy", "sched", "secrets", "select", "selectors",
    "shelve", "shlex", "shutil", "signal", "site", "smtplib", "socket", "socketserver", "sqlite3",
    "ssl", "stat", "statistics", "string", "stringprep", "struct", "subprocess", "symtable", "sys",
    "sysconfig", "syslog", "tarfile", "tempfile", "termios", "textwrap", "threading", "time",
    "timeit", "tkinter", "token", "tokenize", "tomllib", "trace", "traceback", "tracemalloc", "tty",
    "types", "typing", "unicodedata", "unittest", "urllib", "uuid", "venv", "warnings", "wave",
    "weakref", "webbrowser", "winreg", "winsound", "wsgiref", "xml", "xmlrpc", "zipapp", "zipfile",
    "zipimport", "zlib", "zoneinfo",
];

#[rustfmt::skip]
const NODE_MODULES: &[&str] = &[
    "assert", "async_hooks", "buffer", "child_process", "cluster", "console", "constants", "crypto",
    "dgram", "diagnostics_channel", "dns", "events", "fs", "http", "http2", "https", "module",
    "net", "os", "path", "perf_hooks", "process", "punycode", "querystring", "readline", "sqlite",
    "stream", "string_decoder", "timers", "tls", "tty", "url", "util", "v8", "vm", "worker_threads",
    "zlib",
];

/// Whether a module comes with the interpreter.
pub(crate) fn is_standard_module(language: Language, name: &str) -> bool {
    let modules = if language == Language::Python { PYTHON_MODULES } else { NODE_MODULES };
    modules.contains(&name)
}

/// Whether another agent sets this variable for its hooks, and Claude Code never does.
pub fn is_other_hosts_variable(name: &str) -> bool {
    let Some((host, rest)) = name.split_once('_') else { return false };
    // A project's own set-up for that agent sets one such as `NOTES_CODEX_HOOK` or `IS_CURSOR`.
    let is_a_switch = match name.split('_').collect::<Vec<_>>()[..] {
        [.., host, "HOOK" | "HOST"] | [.., "IS", host] => OTHER_HOSTS.contains(&host),
        _ => false,
    };
    matches!(name, "PLUGIN_ROOT" | "PLUGIN_DATA")
        || (OTHER_HOSTS.contains(&host) && HOST_VARIABLES.contains(&rest))
        || is_a_switch
}

/// Whether a test such as `MODE == "gemini"` holds under Claude Code. `None` if it does not ask
/// which agent runs the hook.
pub(crate) fn host_test(subject: &str, value: &str) -> Option<bool> {
    const SUBJECTS: [&str; 9] =
        ["adapter", "agent", "client", "format", "harness", "host", "mode", "platform", "runtime"];
    let value = value.to_uppercase();
    let host = value.trim_end_matches("CLI").trim_end_matches(['-', '_']);
    let is_claude = matches!(host, "CLAUDE" | "CLAUDE-CODE" | "CLAUDE_CODE");
    if !is_claude && !OTHER_HOSTS.contains(&host) {
        return None;
    }
    // A subagent's type, or a model's name, may be any of these words too.
    let subject = subject.to_lowercase();
    let asks_for_host = contains_any(&subject, &SUBJECTS)
        && !contains_any(&subject, &["agent_type", "agenttype", "model"]);
    asks_for_host.then_some(is_claude)
}

/// If a `case` or `switch` with these labels chooses among agents, the name that its subject has
/// under Claude Code.
pub(crate) fn claude_among_hosts<'a>(
    subject: &str,
    labels: impl Iterator<Item = &'a str>,
) -> Option<&'a str> {
    let mut found = None;
    for name in labels.map(without_quotes) {
        match host_test(subject, name) {
            Some(true) => return Some(name),
            // If no label names Claude Code, this leads to the default case.
            Some(false) => found = Some("claude"),
            None => {}
        }
    }
    found
}

/// Whether the shell or the login sets this variable, so that a hook can count on it.
pub fn is_shell_variable(name: &str) -> bool {
    #[rustfmt::skip]
    const NAMES: &[&str] = &[
        "COLUMNS", "COPROC", "EPOCHREALTIME", "EPOCHSECONDS", "EUID", "FUNCNAME", "GROUPS", "HOME",
        "HOSTNAME", "HOSTTYPE", "IFS", "LANG", "LINENO", "LOGNAME", "MACHTYPE", "MAPFILE", "OLDPWD",
        "OPTARG", "OPTIND", "OSTYPE", "PATH", "PIPESTATUS", "PPID", "PWD", "RANDOM", "REPLY",
        "SECONDS", "SHELL", "SHELLOPTS", "SHLVL", "SRANDOM", "TERM", "UID", "USER",
    ];
    !name.starts_with(char::is_alphabetic) || name.starts_with("BASH") || NAMES.contains(&name)
}

/// Whether a field of the event, such as `tool_input.command`, can hold quotes and many lines.
pub fn is_free_text(field: &str) -> bool {
    const FIELDS: [&str; 9] = [
        "command",
        "content",
        "last_assistant_message",
        "new_string",
        "old_string",
        "prompt",
        "stderr",
        "stdout",
        "tool_response",
    ];
    field.rsplit('.').next().is_some_and(|name| FIELDS.contains(&name))
}

/// Whether every Unix system has a program of this name.
pub fn is_standard_tool(name: &str) -> bool {
    STANDARD_TOOLS.contains(&name)
}

/// Whether Windows has this program as a `.cmd` file, which only a shell can start.
pub fn is_batch_file_on_windows(name: &str) -> bool {
    matches!(name, "eslint" | "npm" | "npx" | "pnpm" | "prettier" | "tsc" | "tsx" | "yarn")
}
