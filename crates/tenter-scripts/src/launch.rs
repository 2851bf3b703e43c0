//! From a command line to the code that it runs: through wrappers, interpreters and shebangs.

use crate::machine::Machine;
use crate::syntax::Language;
use crate::value::{HOLE, UNESCAPED, Value};
use crate::variables::{Scope, Variables};
use crate::{Obstacle, Quoting, Run, Spot, is_standard_tool};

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

fn language_of_program(name: &str) -> Option<Language> {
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

fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Code in which an unknown part reads as a name, so that it still parses.
fn with_names_for_holes(code: &str) -> String {
    code.replace(UNESCAPED, "").replace(HOLE, "___")
}

/// The words from the first that is not an option or its value.
fn operands(mut words: &[Word]) -> &[Word] {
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
                let is_setting = |word: &&Word| word.value.shown().contains('=');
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
            None => {
                let is_probe = words.iter().any(|word| word.is("-c") || word.is("--version"));
                if !is_probe && self.passes_event() {
                    self.leave_unread(words[0].spot.text(), Obstacle::Computed, &words[0].spot);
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

    pub(crate) fn interpret(&mut self, name: &str, program: &Word, arguments: &[Word]) -> Value {
        let Some(language) = language_of_program(name).filter(|_| name != "uv") else {
            return self.unknown(program);
        };
        let rest = operands(arguments);
        let options = &arguments[..arguments.len() - rest.len()];
        let gives_code = |word: &Word| match (language, word.value.known().unwrap_or_default()) {
            (Language::JavaScript, option) => matches!(option, "-e" | "--eval"),
            (_, option) => {
                option.starts_with('-') && !option.starts_with("--") && option.ends_with('c')
            }
        };
        let is_foreign = options.iter().any(|word| word.is("-m") || word.is("-p") || word.is("-n"));
        match (rest.first(), &self.io.input) {
            (Some(_), _)
                if language == Language::Python && options.iter().any(|it| it.is("-m")) =>
            {
                self.python_module(rest, name)
            }
            _ if is_foreign => self.unknown(program),
            // `python3 - <<EOF`: the code comes where the event would.
            (_, Value::Text(code)) if rest.is_empty() || options.iter().any(|it| it.is("-")) => {
                let code = code.clone();
                self.note_pasted_code(&code, &program.spot);
                let source = program.spot.unquoted(&with_names_for_holes(&code), Quoting::Shell);
                let words = [std::slice::from_ref(program), rest].concat();
                let input = std::mem::take(&mut self.io.input);
                let status = self.code(&source, language, name, &words);
                self.io.input = input;
                status
            }
            (Some(code), _) if options.iter().any(gives_code) => {
                self.note_pasted_code(&code.value.shown(), &code.spot);
                let source =
                    code.spot.unquoted(&with_names_for_holes(&code.value.shown()), Quoting::Shell);
                // Only Python counts the code itself among the arguments.
                let words = &rest[usize::from(language != Language::Python)..];
                match code.value {
                    Value::Text(_) => {
                        if language == Language::JavaScript {
                            self.note_arguments(words);
                        }
                        self.code(&source, language, name, words)
                    }
                    _ => {
                        self.leave_unread(code.spot.text(), Obstacle::Computed, &code.spot);
                        self.unknown(program)
                    }
                }
            }
            (Some(file), _)
                if name != "bun" && name != "deno" || file.value.shown().contains('.') =>
            {
                self.script(rest, Some(name))
            }
            _ => self.unknown(program),
        }
    }

    pub(crate) fn note_pasted_code(&mut self, code: &str, spot: &Spot) {
        if code.contains(UNESCAPED) {
            self.trace.pasted_code.push(spot.clone());
        }
    }

    /// `python -m NAME`, where the module may be the hook's own.
    fn python_module(&mut self, words: &[Word], interpreter: &str) -> Value {
        let stem = words[0].value.shown().replace('.', "/");
        let search = self.get("PYTHONPATH").unwrap_or_default().shown();
        for folder in search.split(':').chain(["."]) {
            for ending in [".py", "/__main__.py"] {
                let written = format!("{folder}/{stem}{ending}");
                if self.resolve(&written).is_some_and(|path| self.is_file(&path)) {
                    let file = Word { value: Value::text(&written), spot: words[0].spot.clone() };
                    return self.script(&[&[file], &words[1..]].concat(), Some(interpreter));
                }
            }
        }
        self.unknown(&words[0])
    }

    pub(crate) fn note_run(&mut self, words: &[Word]) {
        let Some(program) = words.first() else { return };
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
    fn unknown(&mut self, program: &Word) -> Value {
        // These are given the event only because they inherit it.
        const BYSTANDERS: [&str; 8] =
            ["afplay", "curl", "cygpath", "gh", "git", "notify-send", "osascript", "tmux"];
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

    fn script_not_read(&mut self, word: &Word, why: Obstacle) -> Value {
        self.leave_script_unread(why);
        if self.io.is_piped {
            self.read_stdin();
        }
        self.write_unknown(&word.spot);
        Value::Unknown
    }

    fn script(&mut self, words: &[Word], interpreter: Option<&str>) -> Value {
        let file = match self.name_script(&words[0], interpreter, self.io.input.may_be_stdin()) {
            Ok(file) => file,
            Err(why) => return self.script_not_read(&words[0], why),
        };
        let source = &file.whole;
        let first_line =
            source.text().trim_start_matches('\u{feff}').lines().next().unwrap_or_default();
        let mut shebang = first_line.strip_prefix("#!").into_iter().flat_map(str::split_whitespace);
        let named = shebang.clone().find(|word| base_name(word) != "env" && !word.starts_with('-'));
        if let Some(name) = named.filter(|_| interpreter.is_none() && shebang.next() != named) {
            self.note_run(&[Word { value: Value::text(name), spot: source.narrowed_to(name) }]);
        }
        let name = interpreter.or(named.map(base_name));
        let language = match (name, language_of_file(&file.path.to_string_lossy())) {
            (Some("npx"), by_name) => by_name,
            (Some(name), _) => language_of_program(name),
            (None, by_name) => {
                Some(Language::Shell).filter(|&shell| by_name.is_none_or(|it| it == shell))
            }
        };
        let Some(language) = language else {
            return self.script_not_read(&words[0], Obstacle::Language);
        };
        let mut words = words.to_vec();
        words[0].value = Value::text(&file.path.to_string_lossy());
        self.note_arguments(&words[1..]);
        self.files.push(file.path.clone());
        let status = self.code(source, language, name.unwrap_or("sh"), &words);
        self.files.pop();
        status
    }

    /// Remembers the scripts that the command names for a launcher to start.
    fn note_arguments(&mut self, words: &[Word]) {
        if self.files.is_empty() {
            let scripts =
                words.iter().filter(|word| language_of_file(&word.value.shown()).is_some());
            self.given_to_launchers.extend(scripts.take(8).cloned());
        }
    }

    /// `words` are the program's own name and its arguments.
    fn code(
        &mut self,
        source: &Spot,
        language: Language,
        interpreter: &str,
        words: &[Word],
    ) -> Value {
        let arguments: Vec<_> = words.iter().map(|word| word.value.clone()).collect();
        let is_optional = std::mem::take(&mut self.is_optional);
        let is_tested = std::mem::take(&mut self.is_tested);
        let has_read_event = std::mem::take(&mut self.has_read_event);
        let status =
            self.process(&source.at(source.span.end..source.span.end), |machine| match language {
                Language::Shell => {
                    machine.scope = Scope::PROCESS;
                    machine.reset_shell_options(source);
                    machine.set("0", arguments.first().cloned().unwrap_or_default(), u32::MAX);
                    machine.set(
                        "@",
                        Value::list(arguments.into_iter().skip(1).collect()),
                        u32::MAX,
                    );
                    machine.shell_source(source, matches!(interpreter, "sh" | "dash"))
                }
                _ => {
                    let search = machine.get_in(Scope::PROCESS, "PYTHONPATH").unwrap_or_default();
                    machine.flow.variables = Variables::default();
                    crate::program::read(machine, source, language, arguments, &search.shown())
                }
            });
        (self.is_optional, self.is_tested) = (is_optional, is_tested);
        self.has_read_event = has_read_event || (self.has_read_event && !self.io.is_piped);
        status
    }
}
