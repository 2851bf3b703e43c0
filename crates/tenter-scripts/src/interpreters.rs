//! From an interpreter and its arguments, or a script and its first line, to the code that runs.

use crate::launch::{Word, base_name, language_of_file, language_of_program, operands};
use crate::machine::Machine;
use crate::syntax::Language;
use crate::value::{HOLE, UNESCAPED, Value};
use crate::variables::{Scope, Variables};
use crate::{Obstacle, Quoting, Spot};

impl Machine<'_> {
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
                let outer = self.io.clone();
                (self.io.input, self.io.held_code) = (Value::Unknown, true);
                let status = self.code(&source, language, name, &words);
                self.io = outer;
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

    fn script_not_read(&mut self, word: &Word, why: Obstacle) -> Value {
        // A program that is given nothing of the event is a tool, and not the hook's own code.
        let is_tool = !self.passes_event() && language_of_file(&word.value.shown()).is_none();
        if !is_tool {
            self.leave_script_unread(why);
        }
        if self.io.is_piped {
            self.read_stdin();
        }
        self.write_unknown(&word.spot);
        Value::Unknown
    }

    pub(crate) fn script(&mut self, words: &[Word], interpreter: Option<&str>) -> Value {
        let file = match self.name_script(&words[0], interpreter, self.passes_event()) {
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
        let exit_catcher = self.exit_catcher.take();
        let (had_read_event, was_shared) = (self.flow.has_read_event, self.io.is_shared);
        (self.flow.has_read_event, self.io.is_shared) = (had_read_event && was_shared, true);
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
        self.exit_catcher = exit_catcher;
        (self.flow.has_read_event, self.io.is_shared) =
            (had_read_event || (self.flow.has_read_event && was_shared), was_shared);
        status
    }
}

/// Code in which an unknown part reads as a name, so that it still parses.
fn with_names_for_holes(code: &str) -> String {
    code.replace(UNESCAPED, "").replace(HOLE, "___")
}
