//! From a command line to the program that it starts, through wrappers such as `env` and `uv run`.

use crate::machine::Machine;
use crate::syntax::Language;
use crate::value::{HOLE, UNESCAPED, Value};
use crate::{Obstacle, Run, Spot, is_standard_tool};

/// Options of wrappers and interpreters that take the next word as their value.
const OPTIONS_WITH_VALUES: &str = "--with --with-requirements --python --project --directory \
    --group --extra --env-file --package --require --import --loader --config --cwd --signal \
    -W -X -o -r -p";

#[derive(Clone)]
pub(crate) struct Word {
    pub(crate) value: Value,
    pub(crate) spot: Spot,
}

impl Word {
    pub(crate) fn is(&self, text: &str) -> bool {
        self.value.known() == Some(text)
    }

    /// As it is written, but for double quotes.
    pub(crate) fn spelling(&self) -> String {
        self.spot.text().replace('"', "")
    }

    pub(crate) fn is_option(&self) -> bool {
        self.value.shown().starts_with('-')
    }
}

pub(crate) fn language_of_program(name: &str) -> Option<Language> {
    match name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
        "sh" | "bash" | "dash" | "zsh" | "ksh" => Some(Language::Shell),
        "python" | "py" | "pypy" | "uv" => Some(Language::Python),
        "node" | "nodejs" | "bun" | "deno" | "tsx" | "ts-node" => Some(Language::JavaScript),
        _ => None,
    }
}

pub(crate) fn language_of_file(name: &str) -> Option<Language> {
    match name.rsplit_once('.')?.1 {
        "sh" | "bash" => Some(Language::Shell),
        "py" => Some(Language::Python),
        "js" | "mjs" | "cjs" | "ts" | "mts" | "cts" => Some(Language::JavaScript),
        _ => None,
    }
}

pub(crate) fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The words from the first that is not an option or its value.
pub(crate) fn operands(mut words: &[Word]) -> &[Word] {
    while let Some(option) = words.first().filter(|word| word.is_option()) {
        let has_value = OPTIONS_WITH_VALUES.split_whitespace().any(|name| option.is(name));
        words = words.get(1 + usize::from(has_value)..).unwrap_or_default();
    }
    words
}

impl Machine<'_> {
    pub(crate) fn exec_form(&mut self, words: &[Spot]) -> Value {
        let fill = |spot: &Spot| {
            let mut text = spot.text().to_owned();
            for name in ["CLAUDE_PROJECT_DIR", "CLAUDE_PLUGIN_ROOT", "CLAUDE_PLUGIN_DATA"] {
                let value = self.placeholder(name).map_or(HOLE.to_string(), str::to_owned);
                text = text.replace(&format!("${{{name}}}"), &value);
            }
            let value =
                if text.contains("${user_config.") { Value::Unknown } else { Value::text(&text) };
            Word { value, spot: spot.clone() }
        };
        let words: Vec<_> = words.iter().map(fill).collect();
        self.launch(&words)
    }

    /// Starts a program that is not built into the shell. Gives its status.
    pub(crate) fn launch(&mut self, words: &[Word]) -> Value {
        self.step(|machine| machine.launch_now(words))
    }

    fn launch_now(&mut self, words: &[Word]) -> Value {
        let Some((program, arguments)) = words.split_first() else { return Value::Unknown };
        let written = self.likeliest_path(&program.value).shown();
        let name = base_name(&written);
        let is_warm = name == "tenter" && arguments.first().is_some_and(|word| word.is("warm"));
        let is_known = language_of_program(name).is_some() || name == "env" || is_warm;
        match (written.contains('/'), is_known) {
            _ if name.contains(HOLE) && language_of_file(name).is_none() => {
                return self.launch_unnamed(words);
            }
            (true, false) => return self.script(words, None),
            (true, true) => _ = self.name_script(program, None, false),
            (false, _) => self.note_run(words),
        }
        let rest = operands(arguments);
        let after =
            |verb: &str| rest.first().filter(|word| word.is(verb)).map(|_| operands(&rest[1..]));
        let is_file = |word: &Word| language_of_file(&word.value.shown()).is_some();
        match (name, after("run").or(after("exec"))) {
            ("env" | "nohup" | "setsid" | "time" | "nice" | "stdbuf", _) => {
                let is_setting = |word: &&Word| {
                    word.value.shown().contains('=') || word.spelling().contains("=$")
                };
                for word in rest.iter().take_while(is_setting) {
                    self.trace
                        .assigned
                        .extend(word.value.shown().split('=').next().map(str::to_owned));
                }
                self.launch(&rest[rest.iter().take_while(is_setting).count()..])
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
            ("uv" | "bun" | "deno", Some(inner)) if inner.first().is_some_and(is_file) => {
                let moves = |word: &Word| {
                    ["--directory", "--cwd"].iter().any(|it| word.value.shown().starts_with(it))
                };
                let outer = self.flow.directory.clone();
                self.flow.directory =
                    arguments.iter().any(moves).then(|| HOLE.to_string()).or(outer.clone());
                let status = self.script(inner, Some(name));
                self.flow.directory = outer;
                status
            }
            ("uv" | "poetry" | "pipenv" | "pnpm", Some(inner)) => self.supplied(inner, program),
            ("npx" | "bunx", _) => self.supplied(rest, program),
            ("xargs", _) if !rest.is_empty() && !arguments.iter().any(|word| word.is("-r")) => {
                self.read_stdin();
                let outer = std::mem::take(&mut self.io.input);
                self.note_run(&rest[usize::from(rest[0].is("{}") && rest.len() > 1)..]);
                self.io.input = outer;
                self.unknown(program)
            }
            _ => self.interpret(name, program, arguments),
        }
    }

    /// A program that is chosen as the hook runs. If it is given a script, it is an interpreter.
    fn launch_unnamed(&mut self, words: &[Word]) -> Value {
        let arguments = operands(&words[1..]);
        let file = arguments.first().map(|word| self.likeliest_path(&word.value).shown());
        let interpreter = match file.as_deref().and_then(language_of_file) {
            Some(Language::Shell) => "bash",
            Some(Language::Python) => "python",
            Some(Language::JavaScript) => "node",
            // `"$PYTHON" -c CODE`.
            None if words.get(1).is_some_and(|it| it.is("-c"))
                && words[0].spot.text().to_lowercase().contains("py") =>
            {
                return self.interpret("python", &words[0], &words[1..]);
            }
            None => {
                let has_known_code = words.iter().any(|word| word.is("-c") || word.is("-lc"))
                    && words.last().is_some_and(|word| {
                        word.value.known().is_some_and(|code| code.len() < 100)
                    });
                // `"$PYTHON" -m pip install`.
                if words.get(1).is_some_and(|word| word.is("-m")) {
                    self.note_run(words);
                }
                let is_probe = has_known_code || words.iter().any(|word| word.is("--version"));
                if !is_probe && self.passes_event() && !words.iter().any(|word| word.is("-m")) {
                    let spot = &words[0].spot;
                    let is_a_word = !spot.text().contains('(');
                    let what = if is_a_word {
                        spot.text().to_owned()
                    } else {
                        format!(
                            "a program that {} starts",
                            spot.file().file_name().unwrap_or_default().display()
                        )
                    };
                    self.leave_unread(&what, Obstacle::Computed, spot);
                }
                self.write_unknown(&words[0].spot);
                return Value::Unknown;
            }
        };
        self.once(arguments, |machine| machine.script(arguments, Some(interpreter)))
    }

    /// Launchers start their script from several branches, of which one is taken. It is read once.
    pub(crate) fn once(&mut self, words: &[Word], read: impl FnOnce(&mut Self) -> Value) -> Value {
        let words = words.iter().map(|word| self.likeliest_path(&word.value).shown());
        let key = words.collect::<Vec<_>>().join("\0");
        if let Some(known) = self.launched.get(&key) {
            return known.clone();
        }
        let scripts = self.trace.scripts.len();
        let value = read(self);
        if self.trace.scripts.len() > scripts {
            self.launched.insert(key, value.clone());
        }
        value
    }

    /// A program that a launcher provides, and that so need not be on `PATH`.
    fn supplied(&mut self, words: &[Word], launcher: &Word) -> Value {
        match words.split_first() {
            Some((program, arguments)) => {
                self.interpret(&program.value.shown(), program, arguments)
            }
            None => self.unknown(launcher),
        }
    }

    pub(crate) fn note_run(&mut self, words: &[Word]) {
        let Some(program) = words.first() else { return };
        // Another program takes the place of the one that is missing.
        if self.passes_event() {
            self.flow.route.absent_program = None;
        }
        self.trace.runs.push(Run {
            words: words.iter().map(|word| word.value.shown().replace(UNESCAPED, "")).collect(),
            spot: program.spot.clone(),
            route: self.flow.route.clone(),
            is_optional: self.is_optional,
            has_alternative: self.has_alternative,
            is_detached: self.is_detached,
            is_timed: self.is_timed,
            gets_event: self.passes_event(),
            is_in_command: self.files.is_empty(),
        });
    }

    /// A program whose code is not read. It may take the event, and may say anything.
    pub(crate) fn unknown(&mut self, program: &Word) -> Value {
        // These are given the event only because they inherit it.
        const BYSTANDERS: [&str; 10] = [
            "afplay",
            "curl",
            "cygpath",
            "flock",
            "gh",
            "git",
            "lockfile",
            "notify-send",
            "osascript",
            "tmux",
        ];
        let name = program.value.shown();
        if self.passes_event() && !is_standard_tool(&name) && !BYSTANDERS.contains(&&*name) {
            self.name_unread(&name, Obstacle::Installed, &program.spot);
        }
        if self.io.is_piped || program.is("grep") {
            self.read_stdin();
        }
        self.write_unknown(&program.spot);
        Value::Unknown
    }
}
