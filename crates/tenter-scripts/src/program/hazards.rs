//! Things that Python and JavaScript do which can stall a hook, lose its status, or tie it to Unix.

use super::calls::Call;
use super::{EXIT_CODE, Reader};
use crate::Spot;
use crate::machine::Boundary;
use crate::syntax::Node;
use crate::value::Value;
use crate::variables::Scope;

#[rustfmt::skip]
const REQUESTS: &[&str] = &[
    "fetch", "http.get", "https.get", "requests.get", "requests.post", "urllib.request.urlopen",
];
/// Code that holds one of these gives its requests a limit.
const LIMITS: [&str; 3] = ["timeout", "Timeout", "AbortController"];
#[rustfmt::skip]
const UNIX_FUNCTIONS: &[&str] = &[
    "os.fork", "os.geteuid", "os.getpgid", "os.getuid", "os.killpg", "os.setsid", "os.uname",
    "process.getuid", "signal.alarm", "signal.setitimer",
];

impl Reader<'_, '_> {
    /// Notes a call of the libraries that has no time limit, or that Windows lacks.
    pub(super) fn note_hazard(&mut self, name: &str, call: &Call) {
        let (machine, spot) = (&mut *self.machine, &call.node.spot);
        let file_has = |words: &[&str]| words.iter().any(|it| spot.whole_text().contains(it));
        let is_awaited = !machine.is_timed && !machine.is_detached;
        if REQUESTS.contains(&name) && is_awaited && !file_has(&LIMITS) {
            let route = machine.flow.route.clone();
            machine.trace.waits.push((format!("`{name}`"), spot.clone(), route));
        }
        if name.ends_with(".createServer")
            && is_awaited
            && !file_has(&[".close(", ".unref(", "process.exit("])
        {
            let route = machine.flow.route.clone();
            machine.trace.waits.push(("this server".to_owned(), spot.clone(), route));
        }
        // On Windows, `select` takes only sockets.
        let selects_stdin = name == "select.select" && spot.text().contains("stdin");
        if (UNIX_FUNCTIONS.contains(&name) || selects_stdin)
            && !machine.is_inside(Boundary::Try)
            && !file_has(&["hasattr(", "getuid?", "getuid ", "typeof process"])
        {
            machine.trace.unix_calls.push((name.to_owned(), spot.clone()));
        }
    }

    /// Notes a Python loop that sleeps until something happens, however long that takes.
    pub(super) fn note_polling(&mut self, statement: &Node) {
        const WAYS_OUT: [&str; 6] = ["break", "return", "raise", "exit(", "<", ">"];
        let machine = &mut *self.machine;
        if statement.kind == "while_statement"
            && statement.field_text("body").contains("time.sleep(")
            && !WAYS_OUT.iter().any(|it| statement.text().contains(it))
            && !(machine.is_timed || machine.is_detached)
        {
            let (spot, route) = (statement.spot.narrowed_to("while"), machine.flow.route.clone());
            machine.trace.waits.push(("this loop".to_owned(), spot, route));
        }
    }

    /// Notes an `exit(0)` that takes the place of a 2 in `process.exitCode`.
    pub(super) fn note_overridden_exit_code(&mut self, exit: &Spot) {
        let kept = self.machine.get_in(Scope::PROCESS, EXIT_CODE).unwrap_or_default();
        for value in kept.alternatives() {
            if let Value::Status(refusal) = value
                && refusal.code == Some(2)
            {
                self.machine.trace.caught_refusals.push((refusal.spot.clone(), exit.clone()));
            }
        }
    }
}

/// The clause of a Python `try` that stops a `sys.exit` in its body, or exits 0 in its place.
pub(super) fn exit_catcher(statement: &Node) -> Option<Spot> {
    let head = |clause: &Node| clause.spot.narrowed_to(first_line(clause.text()));
    let last_statement = |clause: &'_ Node| {
        let body = clause.named().next_back()?;
        body.named().next_back().map(|it| it.text().to_owned())
    };
    if let Some(clause) = statement.child("finally_clause")
        && last_statement(clause).is_some_and(|it| it == "sys.exit(0)" || it == "sys.exit()")
    {
        return Some(head(clause));
    }
    let catches_exits = |clause: &&Node| {
        let line = first_line(clause.text());
        line.starts_with("except:") || line.contains("BaseException") || line.contains("SystemExit")
    };
    let mut handlers = statement.named().filter(|it| it.kind == "except_clause");
    let handler = handlers.find(catches_exits)?;
    let passes_it_on = ["raise", "(2)", "= 2", "return 2", ".code", "deny", "block"]
        .iter()
        .any(|it| handler.text().contains(it));
    (!passes_it_on).then(|| head(handler))
}

fn first_line(text: &str) -> &str {
    text.lines().next().unwrap_or_default().trim_end()
}
