//! Pipelines, and the readers that leave before their writers are done.
//!
//! Under `pipefail`, a writer that is cut off in that way makes the whole pipeline fail. It happens
//! only when the text is longer than a pipe holds, so an author's short tests do not show it.

use super::status::PIPEFAIL;
use crate::CommandFailure;
use crate::machine::Machine;
use crate::syntax::Node;
use crate::text::{contains_any, starts_with_any};
use crate::value::Value;

/// Programs whose output is about as long as their input.
const FILTERS: [&str; 5] = ["cat", "cut", "sed", "sort", "tr"];
/// Commands whose output has no bound.
const LONG_LISTINGS: [&str; 3] = ["git diff", "git log", "git show"];

impl Machine<'_> {
    pub(super) fn pipeline(&mut self, node: &Node, redirects: &[Node]) -> Value {
        let outer = self.io.clone();
        let mut stages = node.named();
        let Some(last) = stages.next_back() else { return Value::Unknown };
        let mut earlier_statuses = Vec::new();
        // The name of the long text that reaches the next stage, if there is one.
        let mut long_text = None;
        for stage in stages {
            let output = self.capture(|machine| {
                let status = machine.process(&stage.spot, |machine| machine.statement(stage, &[]));
                earlier_statuses.push(status);
            });
            let is_filter = FILTERS.contains(&without_redirections(stage).field_text("name"));
            if !is_filter || long_text.is_none() {
                long_text = long_output(stage, &output);
            }
            self.io.feed(output);
        }
        if self.is_on(PIPEFAIL)
            && let Some(long_text) = long_text
        {
            let reader = without_redirections(last);
            if stops_at_a_match(reader) {
                self.trace.broken_pipes.push((node.spot.clone(), long_text));
            } else if reader.field_text("name") == "head" {
                earlier_statuses.push(self.may_fail(CommandFailure::BrokenPipe, &node.spot));
            }
        }
        let last_status = self.process(&last.spot, |machine| machine.statement(last, redirects));
        self.io = outer;

        // The parser puts the `!` of a whole pipeline on its first stage.
        if node.text().starts_with('!') {
            return Value::Unknown;
        }
        if !self.is_on(PIPEFAIL) {
            return last_status;
        }
        let earlier = earlier_statuses.iter().flat_map(Value::statuses);
        let failures = earlier.filter(|exit| exit.code.is_some_and(|code| code != 0));
        Value::any_of([last_status].into_iter().chain(failures.cloned().map(Value::Status)))
    }
}

fn without_redirections(stage: &Node) -> &Node {
    stage.field("body").unwrap_or(stage)
}

/// Names what a stage prints, if that can be more lines than a pipe holds. The event itself is one
/// line, which every reader reads to its end.
fn long_output(stage: &Node, output: &Value) -> Option<String> {
    for value in output.alternatives() {
        if let Value::EventField(path) = value
            && value.is_free_text()
        {
            return Some(path.join("."));
        }
    }
    let text = stage.text().trim_start_matches(['!', ' ']);
    let listing = LONG_LISTINGS.into_iter().find(|listing| text.starts_with(listing))?;
    let is_brief = contains_any(text, &["--name-", "stat", " -1", " -n", "--oneline"]);
    (!is_brief).then(|| listing.to_owned())
}

fn stops_at_a_match(reader: &Node) -> bool {
    let makes_it_stop = |word: &Node| match word.text().strip_prefix("--") {
        Some(long) => starts_with_any(long, &["quiet", "silent", "max-count"]),
        None => word.text().starts_with('-') && word.text().contains(['q', 'm', 'l']),
    };
    matches!(reader.field_text("name"), "grep" | "egrep" | "fgrep" | "rg")
        && reader.fields("argument").any(makes_it_stop)
}
