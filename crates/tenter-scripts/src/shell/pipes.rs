//! Pipelines, and the readers that leave before their writers are done.

use super::status::PIPES_FAIL;
use crate::Accident;
use crate::machine::Machine;
use crate::syntax::Node;
use crate::value::Value;

/// Programs whose output is about as long as their input.
const FILTERS: [&str; 5] = ["cat", "cut", "sed", "sort", "tr"];
/// Commands whose output has no bound.
const LISTERS: [&str; 3] = ["git diff", "git log", "git show"];

impl Machine<'_> {
    pub(super) fn pipeline(&mut self, node: &Node, redirects: &[Node]) -> Value {
        let outer = self.io.clone();
        let mut stages = node.named();
        let Some(last) = stages.next_back() else { return Value::Unknown };
        let (mut statuses, mut long_text) = (Vec::new(), None);
        for stage in stages {
            let run = |machine: &mut Self| {
                statuses
                    .push(machine.process(&stage.spot, |machine| machine.statement(stage, &[])));
                Value::Unknown
            };
            let output = self.capture(run);
            let is_filter = FILTERS.contains(&command(stage).field_text("name"));
            long_text = long_text.filter(|_| is_filter).or_else(|| long_output(stage, &output));
            self.io.feed(output);
        }
        let long_text = long_text.filter(|_| self.is_on(PIPES_FAIL));
        if let Some(text) = long_text.clone().filter(|_| stops_at_a_match(command(last))) {
            self.trace.broken_pipes.push((node.spot.clone(), text));
        }
        if long_text.is_some() && command(last).field_text("name") == "head" {
            statuses.push(self.may_fail(Accident::BrokenPipe, &node.spot));
        }
        let status = self.process(&last.spot, |machine| machine.statement(last, redirects));
        self.io = outer;
        // The parser puts the `!` of a whole pipeline on its first stage.
        if node.text().starts_with('!') {
            Value::Unknown
        } else {
            self.pipeline_status(&statuses, status)
        }
    }

    /// The status of a pipeline, from those of its earlier stages and that of its last.
    fn pipeline_status(&self, earlier: &[Value], last: Value) -> Value {
        if !self.is_on(PIPES_FAIL) {
            return last;
        }
        let is_failure = |value: &&Value| match value {
            Value::Status(exit) => exit.code.is_some_and(|code| code != 0),
            _ => false,
        };
        let failures = earlier.iter().flat_map(Value::alternatives).filter(is_failure);
        Value::any_of([last].into_iter().chain(failures.cloned()))
    }
}

/// A stage without its redirections.
fn command(stage: &Node) -> &Node {
    stage.field("body").unwrap_or(stage)
}

/// What a stage prints, if that can be more lines than a pipe holds. The event itself is one line,
/// which every reader reads to its end.
fn long_output(stage: &Node, output: &Value) -> Option<String> {
    let field = output.alternatives().iter().find_map(|value| match value {
        Value::Input(path) if value.is_free_text() => Some(path.join(".")),
        _ => None,
    });
    let text = stage.text().trim_start_matches(['!', ' ']);
    let is_brief =
        ["--name-", "stat", " -1", " -n", "--oneline"].iter().any(|it| text.contains(it));
    let lister = LISTERS.iter().find(|it| text.starts_with(**it) && !is_brief);
    field.or(lister.map(|it| (*it).to_owned()))
}

fn stops_at_a_match(reader: &Node) -> bool {
    let stops = |word: &Node| match word.text().strip_prefix("--") {
        Some(long) => ["quiet", "silent", "max-count"].iter().any(|it| long.starts_with(it)),
        None => word.text().starts_with('-') && word.text().contains(['q', 'm', 'l']),
    };
    matches!(reader.field_text("name"), "grep" | "egrep" | "fgrep" | "rg")
        && reader.fields("argument").any(stops)
}
