//! From a command line to the code that it runs: through wrappers, interpreters and shebangs.

use std::path::{Component, Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use tenter_engine::tools::load::Document;

use super::machine::Machine;
use super::syntax::Language;
use super::value::{HOLE, Value};
use super::{Run, Script};
use crate::spot::{Quoting, Spot};

/// A larger file is a bundle or a binary, and is not read.
const SCRIPT_BYTES: u64 = 256 << 10;
const NESTED_FILES: usize = 6;

/// Options of wrappers and interpreters that take the next word as their value.
const OPTIONS_WITH_VALUES: &str = "--with --with-requirements --python --project --directory \
    --group --extra --env-file --package --require --import --loader --config --cwd --signal \
    -W -X -o -r -p";

#[derive(Clone)]
pub(super) struct Word {
    pub(super) value: Value,
    pub(super) spot: Spot,
}

impl Word {
    pub(super) fn is(&self, text: &str) -> bool {
        self.value.known() == Some(text)
    }

    /// As it is written, but for double quotes.
    pub(super) fn spelling(&self) -> String {
        self.spot.text().replace('"', "")
    }

    pub(super) fn is_option(&self) -> bool {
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

fn language_of_file(name: &str) -> Option<Language> {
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

/// The words from the first that is not an option or its value.
fn operands(mut words: &[Word]) -> &[Word] {
    while let Some(option) = words.first().filter(|word| word.is_option()) {
        let has_value = OPTIONS_WITH_VALUES.split_whitespace().any(|name| option.is(name));
        words = words.get(1 + usize::from(has_value)..).unwrap_or_default();
    }
    words
}

impl Machine<'_> {
    pub(super) fn exec_form(&mut self, words: &[Spot]) -> Value {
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
    pub(super) fn launch(&mut self, words: &[Word]) -> Value {
        self.step(|machine| machine.launch_now(words))
    }

    fn launch_now(&mut self, words: &[Word]) -> Value {
        let Some((program, arguments)) = words.split_first() else { return Value::Unknown };
        let written = program.value.shown();
        let name = base_name(&written);
        let is_warm = name == "tenter" && arguments.first().is_some_and(|word| word.is("warm"));
        let is_known = language_of_program(name).is_some() || name == "env" || is_warm;
        match (written.contains('/'), is_known) {
            (true, false) => return self.script(words, None),
            (true, true) => _ = self.name_script(program, None),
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
            ("timeout" | "gtimeout", _) => self.launch(rest.get(1..).unwrap_or_default()),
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
                self.note_run(&rest[usize::from(rest[0].is("{}") && rest.len() > 1)..]);
                self.unknown(program)
            }
            _ => self.interpret(name, program, arguments),
        }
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

    fn interpret(&mut self, name: &str, program: &Word, arguments: &[Word]) -> Value {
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
            _ if is_foreign => self.unknown(program),
            (Some(code), _) if options.iter().any(gives_code) => {
                let source =
                    code.spot.unquoted(&code.value.shown().replace(HOLE, "___"), Quoting::Shell);
                let zero = usize::from(language == Language::Shell);
                match code.value {
                    Value::Text(_) => self.code(&source, language, name, &rest[zero..]),
                    _ => self.unknown(program),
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

    pub(super) fn note_run(&mut self, words: &[Word]) {
        self.trace.runs.extend(words.first().map(|program| Run {
            words: words.iter().map(|word| word.value.shown()).collect(),
            spot: program.spot.clone(),
            route: self.flow.route.clone(),
            is_optional: self.is_optional,
            is_detached: self.is_detached,
        }));
    }

    /// A program whose code is not read. It may take the event, and may say anything.
    fn unknown(&mut self, program: &Word) -> Value {
        if self.io.is_piped || program.is("grep") {
            self.read_stdin();
        }
        self.write_unknown(&program.spot);
        Value::Unknown
    }

    /// Where a path leads, if that is known.
    pub(super) fn resolve(&self, written: &str) -> Option<PathBuf> {
        let base = match &self.flow.directory {
            _ if Path::new(written).is_absolute() => Path::new(""),
            // Another system's path, or one that was not expanded.
            _ if written.get(1..2) == Some(":") || written.starts_with(['$', '%', '~']) => {
                return None;
            }
            Some(directory) => Path::new(directory),
            None => self.world.project?,
        };
        let path: PathBuf =
            base.join(written).components().filter(|part| *part != Component::CurDir).collect();
        (path.is_absolute() && !path.to_string_lossy().contains([HOLE, '*'])).then_some(path)
    }

    /// The text of a script, unless it is too large or is already being read.
    pub(super) fn load(&self, path: &Path) -> Option<Spot> {
        let is_fit = path.metadata().is_ok_and(|file| file.len() <= SCRIPT_BYTES)
            && self.files.len() < NESTED_FILES
            && !self.files.iter().any(|open| open == path);
        let text = is_fit.then(|| self.world.files.text(path).ok())???;
        let whole = 0..text.len();
        Some(Spot::new(&Arc::new(Document::plain(path, text)), &whole))
    }

    /// Notes that a file is run. Gives its path and text where they can be had.
    pub(super) fn name_script(
        &mut self,
        word: &Word,
        interpreter: Option<&str>,
    ) -> Option<(PathBuf, Spot)> {
        let written = word.value.shown();
        let path = self.resolve(&written);
        let source = path.as_deref().and_then(|path| self.load(path));
        self.trace.is_cut_short |= source.is_none()
            && language_of_file(&written).is_some()
            && path.as_deref().is_some_and(Path::is_file);
        let line =
            |source: &Spot| source.at(0..source.text().find('\n').unwrap_or(source.span.end));
        let is_anchored =
            written.starts_with(['/', HOLE, '$', '%', '~']) || written.get(1..2) == Some(":");
        self.trace.scripts.push(Script {
            is_relative: !is_anchored && self.flow.directory.is_none(),
            path: path.clone(),
            interpreter: interpreter.map(str::to_owned),
            language: language_of_file(&written),
            first_line: source.as_ref().map(line),
            is_in_command: self.files.is_empty(),
            is_optional: self.is_optional,
            spot: word.spot.clone(),
            written,
        });
        path.zip(source.filter(|source| !source.text().contains('\0')))
    }

    fn script(&mut self, words: &[Word], interpreter: Option<&str>) -> Value {
        let Some((path, source)) = self.name_script(&words[0], interpreter) else {
            self.trace.is_partial = true;
            return self.unknown(&words[0]);
        };
        let first_line =
            source.text().trim_start_matches('\u{feff}').lines().next().unwrap_or_default();
        let mut shebang = first_line.strip_prefix("#!").into_iter().flat_map(str::split_whitespace);
        let named = shebang.clone().find(|word| base_name(word) != "env" && !word.starts_with('-'));
        if let Some(name) = named.filter(|_| interpreter.is_none() && shebang.next() != named) {
            self.note_run(&[Word { value: Value::text(name), spot: source.narrowed_to(name) }]);
        }
        let name = interpreter.or(named.map(base_name));
        let language = match (name, language_of_file(&words[0].value.shown())) {
            (Some("npx"), by_name) => by_name,
            (Some(name), _) => language_of_program(name),
            (None, by_name) => {
                Some(Language::Shell).filter(|&shell| by_name.is_none_or(|it| it == shell))
            }
        };
        let Some(language) = language else {
            self.trace.is_partial = true;
            return self.unknown(&words[0]);
        };
        self.files.push(path);
        let status = self.code(&source, language, name.unwrap_or("sh"), words);
        self.files.pop();
        status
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
        let status =
            self.process(&source.at(source.span.end..source.span.end), |machine| match language {
                Language::Shell => {
                    machine.set("0", arguments.first().cloned().unwrap_or_default(), u32::MAX);
                    machine.set(
                        "@",
                        Value::list(arguments.into_iter().skip(1).collect()),
                        u32::MAX,
                    );
                    machine.shell_source(source, matches!(interpreter, "sh" | "dash"))
                }
                _ => {
                    machine.flow.variables = Rc::default();
                    super::program::read(machine, source, language, arguments)
                }
            });
        self.is_optional = is_optional;
        status
    }
}
