//! Finds the commands in PowerShell text, those inside brackets and strings included.
//!
//! This is not a full parser. It only needs to tell plain words from everything else, because
//! Claude Code approves nothing but commands of plain words.

use crate::shell::{Opacity, Redirect, Word};

const MAX_DEPTH: usize = 64;

/// A statement that starts with one of these is no command, though one may follow.
#[rustfmt::skip]
const KEYWORDS: &[&str] = &[
    "begin", "catch", "do", "else", "elseif", "end", "exit", "finally", "for", "if", "param",
    "process", "return", "switch", "throw", "try", "until", "while",
];

/// What has been found so far. After an error, it holds the commands that came before.
#[derive(Default)]
pub(super) struct Reader<'a> {
    rest: &'a str,
    depth: usize,
    pub(super) commands: Vec<Vec<Word>>,
    pub(super) redirects: Vec<Redirect>,
    /// For each `|`, how many of the commands come before it.
    pub(super) pipes: Vec<usize>,
    /// The first construct that no rule approves, named for a person.
    pub(super) obstacle: Option<&'static str>,
}

/// The statement that is being read.
#[derive(Default)]
struct Statement {
    words: Vec<Word>,
    /// It follows `&` or `.`, so even a quoted first word names a command.
    is_called: bool,
    /// It starts with a value or a table's key, and not with a command's name.
    is_expression: bool,
}

impl<'a> Reader<'a> {
    pub(super) fn read(source: &'a str) -> (Self, Result<(), Opacity>) {
        let mut reader = Self { rest: source, ..Self::default() };
        let result = reader.statements(None, false);
        (reader, result)
    }

    fn eat(&mut self, start: &str) -> bool {
        let rest = self.rest.strip_prefix(start);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    fn next_char(&mut self) -> Result<char, Opacity> {
        let c = self.rest.chars().next().ok_or(Opacity::SyntaxError)?;
        self.rest = &self.rest[c.len_utf8()..];
        Ok(c)
    }

    /// Returns the text before `end`.
    fn skip_past(&mut self, end: &str) -> Result<&'a str, Opacity> {
        let (before, after) = self.rest.split_once(end).ok_or(Opacity::SyntaxError)?;
        self.rest = after;
        Ok(before)
    }

    fn note(&mut self, obstacle: &'static str) {
        self.obstacle.get_or_insert(obstacle);
    }

    /// Reads up to and past `closer`, or to the end of the text.
    fn statements(&mut self, closer: Option<char>, is_table: bool) -> Result<(), Opacity> {
        loop {
            let mut statement = Statement { is_expression: is_table, ..Statement::default() };
            let result = self.statement(&mut statement);
            self.finish(statement);
            result?;
            match self.rest.chars().next() {
                None if closer.is_none() => return Ok(()),
                next if next == closer => return self.next_char().map(drop),
                None | Some(')' | '}') => return Err(Opacity::SyntaxError),
                _ if self.eat("&&") || self.eat("||") => self.note("`&&` or `||`"),
                _ if self.eat("&") => self.note("a background job"),
                _ if self.eat("|") => self.pipes.push(self.commands.len()),
                _ => drop(self.next_char()),
            }
        }
    }

    fn finish(&mut self, statement: Statement) {
        if statement.is_expression {
            self.note("an expression");
        } else if !statement.words.is_empty() {
            self.commands.push(statement.words);
        }
    }

    /// Reads up to the next separator or closing bracket.
    fn statement(&mut self, statement: &mut Statement) -> Result<(), Opacity> {
        loop {
            self.rest = self.rest.trim_start_matches([' ', '\t', '\r']);
            let is_at_start = statement.words.is_empty() && !statement.is_expression;
            if self.eat("`\n") || self.eat("`\r\n") || self.redirect()? {
                continue;
            } else if self.eat("<#") {
                self.skip_past("#>")?;
            } else if self.rest.starts_with('#') {
                self.rest = &self.rest[self.rest.find('\n').unwrap_or(self.rest.len())..];
            } else if is_at_start && !self.rest.starts_with("&&") && self.call_operator() {
                statement.is_called = true;
            } else if self.rest.is_empty() || self.rest.starts_with([';', '\n', '|', '&', ')', '}'])
            {
                return Ok(());
            } else if statement.is_expression && (self.eat("=") || self.eat("in ")) {
                self.note("an assignment");
                *statement = Statement::default();
            } else {
                self.add_word(statement, is_at_start)?;
            }
        }
    }

    fn call_operator(&mut self) -> bool {
        let is_call = self.eat("&") || self.eat(". ");
        if is_call {
            self.note("a call operator");
        }
        is_call
    }

    fn add_word(&mut self, statement: &mut Statement, is_first: bool) -> Result<(), Opacity> {
        if is_first && !statement.is_called {
            statement.is_expression = starts_with_value(self.rest);
        }
        let word = self.word(statement.is_expression)?;
        let name = word.text.to_lowercase();
        // After a pipe `foreach` is a command, but then no bracket follows it.
        let is_loop = name == "foreach" && self.rest.trim_start().starts_with('(');
        if is_first && !statement.is_expression && (is_loop || KEYWORDS.contains(&&*name)) {
            self.note("a statement that is no command");
        } else if is_first && matches!(&*name, "function" | "filter") {
            statement.is_expression = true;
        } else if word.raw == "--%" {
            self.note("`--%`");
            self.rest = &self.rest[self.rest.find(['\n', '|']).unwrap_or(self.rest.len())..];
        } else {
            statement.words.push(word);
        }
        if let [first, second] = &statement.words[..]
            && statement.is_expression
            && first.raw.starts_with(['\'', '"'])
            && second.raw.starts_with(char::is_alphabetic)
        {
            // A quoted name needs `&`. Claude Code still tries its rules on such a line.
            statement.is_expression = false;
            return Err(Opacity::SyntaxError);
        }
        Ok(())
    }

    /// Reads a redirection, if one is next.
    fn redirect(&mut self) -> Result<bool, Opacity> {
        let after_stream = self.rest.strip_prefix(|c| matches!(c, '*' | '1'..='6'));
        let Some(rest) = after_stream.unwrap_or(self.rest).strip_prefix('>') else {
            return Ok(false);
        };
        self.rest = rest;
        if !self.eat("&1") {
            self.eat(">");
            self.rest = self.rest.trim_start_matches(' ');
            let target = self.word(false)?;
            if !target.raw.eq_ignore_ascii_case("$null") {
                self.redirects.push(Redirect { target, writes: true });
            }
        }
        Ok(true)
    }

    fn word(&mut self, is_in_expression: bool) -> Result<Word, Opacity> {
        let (start, mut word) = (self.rest, Word::default());
        let ends_word = |c: char| " \t\r\n;|&)}".contains(c) || (is_in_expression && c == '=');
        while !self.rest.is_empty() && !self.rest.starts_with(ends_word) {
            let is_at_start = self.rest.len() == start.len();
            // `if(` and `ls{` are two words each.
            if self.rest.starts_with(['(', '{']) && !is_at_start && !word.is_dynamic {
                break;
            }
            self.piece(&mut word, is_at_start)?;
        }
        word.raw = start[..start.len() - self.rest.len()].to_owned();
        if word.raw.is_empty() { Err(Opacity::SyntaxError) } else { Ok(word) }
    }

    fn piece(&mut self, word: &mut Word, is_at_start: bool) -> Result<(), Opacity> {
        if self.eat("@'") {
            word.text.push_str(self.skip_past("\n'@")?.trim_start());
            return Ok(());
        } else if self.eat("@\"") {
            return self.expandable(word, "\n\"@");
        } else if self.eat("@{") {
            return self.nested(word, '}', true);
        }
        match self.next_char()? {
            '\'' => {
                word.text.push_str(self.skip_past("'")?);
                // Two quotes in a row stand for one.
                if self.rest.starts_with('\'') {
                    word.text.push('\'');
                }
            }
            '"' => self.expandable(word, "\"")?,
            '`' => word.text.push(self.next_char()?),
            '(' => self.nested(word, ')', false)?,
            '{' => self.nested(word, '}', false)?,
            '$' => self.variable(word)?,
            '@' if is_at_start => word.is_dynamic = true,
            '<' => return Err(Opacity::SyntaxError),
            c => {
                word.is_glob |= matches!(c, '*' | '?' | '[');
                word.text.push(c);
            }
        }
        Ok(())
    }

    /// The inside of a string in which variables and `$( )` count.
    fn expandable(&mut self, word: &mut Word, end: &str) -> Result<(), Opacity> {
        while !self.eat(end) {
            match self.next_char()? {
                '`' => word.text.push(self.next_char()?),
                '$' => self.variable(word)?,
                c => word.text.push(c),
            }
        }
        Ok(())
    }

    /// What follows a `$`.
    fn variable(&mut self, word: &mut Word) -> Result<(), Opacity> {
        word.text.push('$');
        if self.eat("(") {
            return self.nested(word, ')', false);
        } else if self.eat("{") {
            self.skip_past("}")?;
            word.is_dynamic = true;
        }
        word.is_dynamic |=
            self.rest.starts_with(|c: char| c.is_alphanumeric() || "_?$^".contains(c));
        Ok(())
    }

    fn nested(&mut self, word: &mut Word, closer: char, is_table: bool) -> Result<(), Opacity> {
        self.note("brackets or a script block");
        word.is_dynamic = true;
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(Opacity::TooDeep);
        }
        self.statements(Some(closer), is_table)?;
        self.depth -= 1;
        Ok(())
    }
}

fn starts_with_value(text: &str) -> bool {
    let after_digits = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_number =
        after_digits.len() < text.len() && !after_digits.starts_with(char::is_alphabetic);
    is_number || text.starts_with(['$', '@', '\'', '"', '(', '{', '[', '-', '!', ','])
}
