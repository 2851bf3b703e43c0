//! Things that Python and JavaScript do which can stall a hook, lose its status, or tie it to Unix.
//!
//! Each is noted only if nothing in the same file looks like a guard against it.

use super::Reader;
use super::calls::Call;
use crate::Spot;
use crate::machine::Boundary;
use crate::syntax::Node;
use crate::text::{contains_any, first_line};

#[rustfmt::skip]
const REQUESTS: &[&str] = &[
    "fetch", "http.get", "https.get", "requests.get", "requests.post", "urllib.request.urlopen",
];
#[rustfmt::skip]
const UNIX_FUNCTIONS: &[&str] = &[
    "os.fork", "os.geteuid", "os.getpgid", "os.getuid", "os.killpg", "os.setsid", "os.uname",
    "process.getuid", "signal.alarm", "signal.setitimer",
];

impl Reader<'_, '_> {
    /// Notes a call of the libraries that has no time limit, or that Windows lacks.
    pub(super) fn note_hazard(&mut self, name: &str, call: &Call) {
        let spot = &call.node.spot;
        let file_has = |words: &[&str]| contains_any(spot.whole_text(), words);
        if REQUESTS.contains(&name) && !file_has(&["timeout", "Timeout", "AbortController"]) {
            self.note_wait(format!("`{name}`"), spot.clone());
        }
        if name.ends_with(".createServer") && !file_has(&[".close(", ".unref(", "process.exit("]) {
            self.note_wait("this server".to_owned(), spot.clone());
        }
        // On Windows, `select` takes only sockets.
        let selects_stdin = name == "select.select" && spot.text().contains("stdin");
        if (UNIX_FUNCTIONS.contains(&name) || selects_stdin)
            && !self.machine.is_inside(Boundary::Try)
            && !file_has(&["hasattr(", "getuid?", "getuid ", "typeof process"])
        {
            self.machine.trace.unix_calls.push((name.to_owned(), spot.clone()));
        }
    }

    /// Notes a Python loop that sleeps until something happens, however long that takes.
    pub(super) fn note_polling(&mut self, statement: &Node) {
        const WAYS_OUT: [&str; 6] = ["break", "return", "raise", "exit(", "<", ">"];
        if statement.kind == "while_statement"
            && statement.field_text("body").contains("time.sleep(")
            && !contains_any(statement.text(), &WAYS_OUT)
        {
            self.note_wait("this loop".to_owned(), statement.spot.narrowed_to("while"));
        }
    }

    /// Notes a wait with no limit of its own, unless the whole process has one or is not waited for.
    fn note_wait(&mut self, what: String, spot: Spot) {
        let machine = &mut *self.machine;
        if !machine.is_timed && !machine.is_detached {
            machine.trace.waits.push((what, spot, machine.state.route.clone()));
        }
    }

    /// Notes an `exit(0)` that takes the place of a 2 in `process.exitCode`.
    pub(super) fn note_overridden_exit_code(&mut self, exit: &Spot) {
        for refusal in self.exit_code().refusals() {
            self.machine.trace.caught_refusals.push((refusal.spot.clone(), exit.clone()));
        }
    }
}

/// The first line of the clause of a Python `try` that stops a `sys.exit` in its body, or that
/// exits 0 in its place.
pub(super) fn exit_catcher(statement: &Node) -> Option<Spot> {
    const PASSING_IT_ON: [&str; 7] = ["raise", "(2)", "= 2", "return 2", ".code", "deny", "block"];
    let head = |clause: &Node| clause.spot.narrowed_to(first_line(clause.text()).trim_end());
    if let Some(clause) = statement.child("finally_clause")
        && matches!(last_statement(clause), Some("sys.exit(0)" | "sys.exit()"))
    {
        return Some(head(clause));
    }
    let catches_exits = |clause: &&Node| {
        let line = first_line(clause.text());
        line.starts_with("except:") || contains_any(line, &["BaseException", "SystemExit"])
    };
    let mut handlers = statement.named().filter(|clause| clause.kind == "except_clause");
    let handler = handlers.find(catches_exits)?;
    (!contains_any(handler.text(), &PASSING_IT_ON)).then(|| head(handler))
}

/// The text of the last statement of an `except`, `catch` or `finally`.
pub(super) fn last_statement(clause: &Node) -> Option<&str> {
    let body = clause.named().next_back()?;
    body.named().next_back().map(|statement| statement.text())
}
