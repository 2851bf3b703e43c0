//! From an interpreter and its arguments, or a script and its first line, to the code that runs.
//!
//! The code is then read as a process of its own, by `shell/` or by `program/`.

use crate::command_line::{Word, base_name, language_of_file, language_of_program, operands};
use crate::machine::Machine;
use crate::syntax::Language;
use crate::text::first_line;
use crate::value::{HOLE, UNESCAPED, Value};
use crate::variables::{Scope, Variables};
use crate::{Quoting, Spot, UnreadReason};

/// In code on a command line, this name takes the place of each unknown part, so that it parses.
pub(crate) const HOLE_NAME: &str = "___";

/// A command that passes more scripts than this is giving files to a tool, and not to a launcher.
const MAX_LAUNCHER_ARGUMENTS: usize = 8;

impl Machine<'_> {
    /// Reads what the program `name` runs, if it is an interpreter. Gives its status.
    pub(crate) fn interpret(&mut self, name: &str, program: &Word, arguments: &[Word]) -> Value {
        let language = match language_of_program(name) {
            // `uv run` has been handled already, and its other commands run no script.
            Some(language) if name != "uv" => language,
            _ => return self.unread_program(program),
        };
        let rest = operands(arguments);
        let options = &arguments[..arguments.len() - rest.len()];
        let has_option = |names: &[&str]| options.iter().any(|option| option.is_any(names));

        if language == Language::Python && has_option(&["-m"]) && !rest.is_empty() {
            return self.python_module(rest, name);
        }
        // These print an expression or only check the syntax.
        if has_option(&["-m", "-p", "-n"]) {
            return self.unread_program(program);
        }
        // `python3 - <<EOF`: the code comes where the event would.
        if let Value::Text(code) = self.io.input.clone()
            && (rest.is_empty() || has_option(&["-"]))
        {
            let source = self.inline_code(&code, &program.spot);
            let words = [std::slice::from_ref(program), rest].concat();
            let outer = self.io.clone();
            self.io.input = Value::Unknown;
            self.io.holds_code = true;
            let status = self.run_code(&source, language, name, &words);
            self.io = outer;
            return status;
        }
        let Some(first) = rest.first() else { return self.unread_program(program) };
        if options.iter().any(|option| is_code_option(option, language)) {
            let Value::Text(code) = &first.value else {
                self.note_unread(first.spot.text(), UnreadReason::Computed, &first.spot);
                return self.unread_program(program);
            };
            let source = self.inline_code(code, &first.spot);
            // Only Python counts the code itself among the arguments.
            let words = if language == Language::Python { rest } else { &rest[1..] };
            if language == Language::JavaScript {
                self.note_launcher_arguments(words);
            }
            return self.run_code(&source, language, name, words);
        }
        let is_subcommand = matches!(name, "bun" | "deno") && !first.value.to_text().contains('.');
        if is_subcommand { self.unread_program(program) } else { self.script(rest, Some(name)) }
    }

    /// The code that the shell word at `literal` stands for, ready to be parsed.
    fn inline_code(&mut self, code: &str, literal: &Spot) -> Spot {
        self.note_pasted_code(code, literal);
        literal.unquoted(&code.replace(UNESCAPED, "").replace(HOLE, HOLE_NAME), Quoting::Shell)
    }

    /// Notes code into which text that can hold quotes has been pasted.
    pub(crate) fn note_pasted_code(&mut self, code: &str, spot: &Spot) {
        if code.contains(UNESCAPED) {
            self.trace.pasted_code.push(spot.clone());
        }
    }

    /// `python -m NAME`, where the module may be the hook's own.
    fn python_module(&mut self, words: &[Word], interpreter: &str) -> Value {
        let (module, arguments) = (&words[0], &words[1..]);
        let stem = module.value.to_text().replace('.', "/");
        let search_path = self.get("PYTHONPATH").unwrap_or_default();
        for folder in search_path.to_text().split(':').chain(["."]) {
            for ending in [".py", "/__main__.py"] {
                let written = format!("{folder}/{stem}{ending}");
                if self.resolve(&written).is_some_and(|path| self.is_file(&path)) {
                    let file = Word { value: Value::text(&written), spot: module.spot.clone() };
                    return self.script(&[&[file], arguments].concat(), Some(interpreter));
                }
            }
        }
        self.unread_program(module)
    }

    /// Reads the script that the first of `words` names. With no `interpreter`, it is started
    /// directly, and its first line decides.
    pub(crate) fn script(&mut self, words: &[Word], interpreter: Option<&str>) -> Value {
        let file = match self.note_script(&words[0], interpreter, self.passes_event()) {
            Ok(file) => file,
            Err(why) => return self.unread_script(&words[0], why),
        };
        let source = &file.whole;
        let interpreter = interpreter.or_else(|| self.interpreter_on_first_line(source));
        let by_extension = language_of_file(&file.path.to_string_lossy());
        let language = match interpreter {
            Some("npx") => by_extension,
            Some(name) => language_of_program(name),
            // The shell runs a file with no `#!` itself, which fails for any other language.
            None if matches!(by_extension, None | Some(Language::Shell)) => Some(Language::Shell),
            None => None,
        };
        let Some(language) = language else {
            return self.unread_script(&words[0], UnreadReason::Language);
        };
        let mut words = words.to_vec();
        words[0].value = Value::text(&file.path.to_string_lossy());
        self.note_launcher_arguments(&words[1..]);
        self.open_files.push(file.path.clone());
        let status = self.run_code(source, language, interpreter.unwrap_or("sh"), &words);
        self.open_files.pop();
        status
    }

    /// The name of the program after `#!`. One that `env` looks up on `PATH` is noted as run.
    fn interpreter_on_first_line<'s>(&mut self, source: &'s Spot) -> Option<&'s str> {
        let line = first_line(source.text().trim_start_matches('\u{feff}')).strip_prefix("#!")?;
        let mut words = line.split_whitespace().enumerate();
        let (position, program) =
            words.find(|(_, word)| base_name(word) != "env" && !word.starts_with('-'))?;
        if position > 0 {
            let spot = source.narrowed_to(program);
            self.note_run(&[Word { value: Value::text(program), spot }]);
        }
        Some(base_name(program))
    }

    fn unread_script(&mut self, word: &Word, why: UnreadReason) -> Value {
        // A program that is given nothing of the event is a tool, and not the hook's own code.
        if self.passes_event() || word.is_script() {
            self.note_script_unread(why);
        }
        if self.io.is_piped {
            self.read_stdin();
        }
        self.write_unknown(&word.spot);
        Value::Unknown
    }

    /// Remembers the scripts that the command names for a launcher to start.
    fn note_launcher_arguments(&mut self, arguments: &[Word]) {
        if self.is_in_command() {
            let scripts = arguments.iter().filter(|word| word.is_script());
            self.launcher_arguments.extend(scripts.take(MAX_LAUNCHER_ARGUMENTS).cloned());
        }
    }

    /// Reads code as a new process. `words` are the program's own name and its arguments.
    fn run_code(
        &mut self,
        source: &Spot,
        language: Language,
        interpreter: &str,
        words: &[Word],
    ) -> Value {
        let arguments: Vec<_> = words.iter().map(|word| word.value.clone()).collect();
        // The new process knows nothing of the conditions and traps around its command.
        let was_optional = std::mem::take(&mut self.is_optional);
        let was_tested = std::mem::take(&mut self.is_tested);
        let outer_catcher = self.exit_catcher.take();
        // Its commands share its input. If that is a pipe of its own, nothing has read it yet.
        let was_shared = std::mem::replace(&mut self.io.is_shared, true);
        let had_read_event = self.state.has_read_event;
        self.state.has_read_event &= was_shared;

        let end = source.at(source.span.end..source.span.end);
        let status = self.process(&end, |machine| {
            if language == Language::Shell {
                machine.scope = Scope::PROCESS;
                machine.reset_shell_options(source);
                machine.define("0", arguments.first().cloned().unwrap_or_default());
                machine.define("@", Value::list_after(&arguments, 1));
                return machine.shell_source(source, matches!(interpreter, "sh" | "dash"));
            }
            let search_path = machine.get_in(Scope::PROCESS, "PYTHONPATH").unwrap_or_default();
            machine.state.variables = Variables::default();
            crate::program::read(machine, source, language, arguments, &search_path.to_text())
        });

        self.is_optional = was_optional;
        self.is_tested = was_tested;
        self.exit_catcher = outer_catcher;
        self.io.is_shared = was_shared;
        self.state.has_read_event = had_read_event || (self.state.has_read_event && was_shared);
        status
    }
}

/// Whether an option says that the next word is code: `-e` for Node, and `-c` or `-lc` for others.
fn is_code_option(option: &Word, language: Language) -> bool {
    let option = option.value.known_text().unwrap_or_default();
    if language == Language::JavaScript {
        return matches!(option, "-e" | "--eval");
    }
    option.starts_with('-') && !option.starts_with("--") && option.ends_with('c')
}
