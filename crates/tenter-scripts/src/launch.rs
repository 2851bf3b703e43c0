//! From a command line to the program that it starts, through wrappers such as `env` and `uv run`.
//!
//! The shell's reader and the one for Python and JavaScript both come here when code starts a
//! process. If the program is an interpreter or a script, `interpreters.rs` goes on into its code.

use crate::command_line::{Word, base_name, language_of_file, language_of_program, operands};
use crate::machine::Machine;
use crate::streams::Sink;
use crate::syntax::Language;
use crate::text::starts_with_any;
use crate::value::{HOLE, HOLE_TEXT, UNESCAPED, Value};
use crate::{Run, Spot, UnreadReason, is_standard_tool};

/// The variables that Claude Code sets to folders, and also replaces in a command's text.
pub(crate) const PATH_VARIABLES: [&str; 3] =
    ["CLAUDE_PROJECT_DIR", "CLAUDE_PLUGIN_ROOT", "CLAUDE_PLUGIN_DATA"];

/// Programs that get the event only because they inherit the hook's input, and do nothing with it.
#[rustfmt::skip]
const IGNORING_THE_EVENT: &[&str] = &[
    "afplay", "curl", "cygpath", "flock", "gh", "git", "lockfile", "notify-send", "osascript", "tmux",
];

impl Machine<'_> {
    /// Reads a handler that has `args`, which Claude Code starts with no shell.
    pub(crate) fn exec_form(&mut self, words: &[Spot]) -> Value {
        let with_paths_filled_in = |spot: &Spot| {
            let mut text = spot.text().to_owned();
            for name in PATH_VARIABLES {
                let path = self.known_variable(name).unwrap_or(HOLE_TEXT);
                text = text.replace(&format!("${{{name}}}"), path);
            }
            let is_set_by_user = text.contains("${user_config.");
            let value = if is_set_by_user { Value::Unknown } else { Value::text(&text) };
            Word { value, spot: spot.clone() }
        };
        let words: Vec<_> = words.iter().map(with_paths_filled_in).collect();
        self.launch(&words)
    }

    /// Starts a program that is not built into the shell. Gives its status.
    pub(crate) fn launch(&mut self, words: &[Word]) -> Value {
        self.step(|machine| {
            if machine.is_silent_background_job() {
                machine.read_once("job", words, |machine| machine.launch_program(words))
            } else {
                machine.launch_program(words)
            }
        })
    }

    /// Such a job has no part in the hook's answer, so a second start of it shows nothing new.
    fn is_silent_background_job(&self) -> bool {
        self.is_detached
            && self.io.out == Sink::Elsewhere
            && self.io.err == Sink::Elsewhere
            && !self.passes_event()
    }

    fn launch_program(&mut self, words: &[Word]) -> Value {
        let Some((program, arguments)) = words.split_first() else { return Value::Unknown };
        let written = self.likeliest_path(&program.value);
        let name = base_name(&written);
        if name.contains(HOLE) && language_of_file(name).is_none() {
            return self.launch_unnamed(words);
        }
        let is_warm = name == "tenter" && arguments.first().is_some_and(|word| word.is("warm"));
        if !written.contains('/') {
            self.note_run(words);
        } else if language_of_program(name).is_some() || name == "env" || is_warm {
            // A known program that is named by its path is still a file that must be there.
            _ = self.note_script(program, None, false);
        } else {
            return self.script(words, None);
        }

        let rest = operands(arguments);
        let after_run = match rest.split_first() {
            Some((verb, after)) if verb.is_any(&["run", "exec"]) => Some(operands(after)),
            _ => None,
        };
        match (name, after_run) {
            ("env" | "nohup" | "setsid" | "time" | "nice" | "stdbuf", _) => {
                self.launch_after_settings(rest)
            }
            ("tenter", _) if is_warm => {
                let command = arguments.splitn(2, |word| word.is("--")).nth(1);
                self.launch(command.unwrap_or(&arguments[1..]))
            }
            ("timeout" | "gtimeout", _) => {
                let outer = std::mem::replace(&mut self.is_timed, true);
                let status = self.launch(rest.get(1..).unwrap_or_default());
                self.is_timed = outer;
                status
            }
            ("uv" | "bun" | "deno", Some(command @ [file, ..])) if file.is_script() => {
                let changes_directory =
                    |word: &Word| starts_with_any(&word.value.to_text(), &["--directory", "--cwd"]);
                let outer = self.state.directory.clone();
                if arguments.iter().any(changes_directory) {
                    self.state.move_to_unknown_directory();
                }
                let status = self.script(command, Some(name));
                self.state.directory = outer;
                status
            }
            ("uv" | "poetry" | "pipenv" | "pnpm", Some(command)) => {
                self.launch_from_package(command, program)
            }
            ("npx" | "bunx", _) => self.launch_from_package(rest, program),
            // With `-r`, xargs may start nothing.
            ("xargs", _) if !rest.is_empty() && !arguments.iter().any(|word| word.is("-r")) => {
                self.note_run_by_xargs(rest);
                self.unread_program(program)
            }
            _ => self.interpret(name, program, arguments),
        }
    }

    /// Starts the command that follows any `NAME=value` words.
    fn launch_after_settings(&mut self, words: &[Word]) -> Value {
        let is_setting =
            |word: &&Word| word.value.to_text().contains('=') || word.spelling().contains("=$");
        let (settings, command) = words.split_at(words.iter().take_while(is_setting).count());
        for setting in settings {
            let text = setting.value.to_text();
            self.trace.assigned.extend(text.split('=').next().map(str::to_owned));
        }
        self.launch(command)
    }

    fn note_run_by_xargs(&mut self, words: &[Word]) {
        // xargs takes the input itself, so its command gets none.
        self.read_stdin();
        let input = std::mem::take(&mut self.io.input);
        match words {
            [marker, command @ ..] if marker.is("{}") && !command.is_empty() => {
                self.note_run(command);
            }
            _ => self.note_run(words),
        }
        self.io.input = input;
    }

    /// A program that is chosen as the hook runs. If it is given a script, it is an interpreter.
    fn launch_unnamed(&mut self, words: &[Word]) -> Value {
        let (program, arguments) = (&words[0], &words[1..]);
        let command = operands(arguments);
        let file = command.first().map(|word| self.likeliest_path(&word.value));
        let is_python_with_code = arguments.first().is_some_and(|option| option.is("-c"))
            && program.spot.text().to_lowercase().contains("py");
        let interpreter = match file.as_deref().and_then(language_of_file) {
            Some(Language::Shell) => "bash",
            Some(Language::Python) => "python",
            Some(Language::JavaScript) => "node",
            // `"$PYTHON" -c CODE`.
            None if is_python_with_code => return self.interpret("python", program, arguments),
            None => return self.unread_unnamed_program(words),
        };
        self.read_once("child", command, |machine| machine.script(command, Some(interpreter)))
    }

    fn unread_unnamed_program(&mut self, words: &[Word]) -> Value {
        /// Code that is shorter than this only asks whether an interpreter works.
        const PROBE_BYTES: usize = 100;
        let has = |options: &[&str]| words.iter().any(|word| word.is_any(options));
        // `"$PYTHON" -m pip install`.
        if words.get(1).is_some_and(|word| word.is("-m")) {
            self.note_run(words);
        }
        let last_word = words.last().and_then(|word| word.value.known_text());
        let has_short_code =
            has(&["-c", "-lc"]) && last_word.is_some_and(|code| code.len() < PROBE_BYTES);
        let may_be_hooks_code = !has_short_code && !has(&["--version", "-m"]);
        let spot = &words[0].spot;
        if may_be_hooks_code && self.passes_event() {
            // In Python and JavaScript the spot is the whole call, which is no name for a program.
            let what = if spot.text().contains('(') {
                let file = spot.file();
                format!("a program that {} starts", file.file_name().unwrap_or_default().display())
            } else {
                spot.text().to_owned()
            };
            self.note_unread(&what, UnreadReason::Computed, spot);
        }
        self.write_unknown(spot);
        Value::Unknown
    }

    /// Reads a command line that runs a script only the first time that it is met in this `role`.
    /// Launchers start their script from several branches, of which only one is taken.
    pub(crate) fn read_once(
        &mut self,
        role: &str,
        words: &[Word],
        read: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let mut key = role.to_owned();
        for word in words {
            key.push('\0');
            key.push_str(&self.likeliest_path(&word.value));
        }
        if let Some(known) = self.launched.get(&key) {
            return known.clone();
        }
        let scripts_before = self.trace.scripts.len();
        let value = read(self);
        if self.trace.scripts.len() > scripts_before {
            self.launched.insert(key, value.clone());
        }
        value
    }

    /// Starts a program that a package manager provides, and that so need not be on `PATH`.
    fn launch_from_package(&mut self, command: &[Word], manager: &Word) -> Value {
        match command.split_first() {
            Some((program, arguments)) => {
                self.interpret(&program.value.to_text(), program, arguments)
            }
            None => self.unread_program(manager),
        }
    }

    /// Notes a program that is looked for on `PATH`.
    pub(crate) fn note_run(&mut self, words: &[Word]) {
        let Some(program) = words.first() else { return };
        // If it gets the event, it takes the place of any program that was found to be missing.
        if self.passes_event() {
            self.state.route.absent_program = None;
        }
        self.trace.runs.push(Run {
            words: words.iter().map(|word| word.value.to_text().replace(UNESCAPED, "")).collect(),
            spot: program.spot.clone(),
            route: self.state.route.clone(),
            is_optional: self.is_optional,
            has_alternative: self.has_alternative,
            is_detached: self.is_detached,
            is_timed: self.is_timed,
            gets_event: self.passes_event(),
            is_in_command: self.is_in_command(),
        });
    }

    /// Notes a program whose code is not read. It may take the event, and may print anything.
    pub(crate) fn unread_program(&mut self, program: &Word) -> Value {
        let name = program.value.to_text();
        if self.passes_event() && !is_standard_tool(&name) && !program.is_any(IGNORING_THE_EVENT) {
            self.note_unread_process(&name, UnreadReason::Installed, &program.spot);
        }
        if self.io.is_piped || program.is("grep") {
            self.read_stdin();
        }
        self.write_unknown(&program.spot);
        Value::Unknown
    }
}
