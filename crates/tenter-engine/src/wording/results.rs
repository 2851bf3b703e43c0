//! The results that only some events have.

use serde_json::Value;

use super::{PRINT_LESS, Writer, caps};
use crate::answer::Specific;
use crate::combine::{Answers, Decision, Produced, WorktreeFailure};
use crate::event::{Audience, Product};
use crate::{RuleId, Severity, Status, js};

impl Writer<'_> {
    pub(super) fn results(&mut self, decision: &Decision) {
        for (index, reading) in self.answers.finished {
            if let Some(specific) = &reading.answer.specific {
                self.take_fields(*index, specific);
            }
        }
        if self.answers.event.kind().spec().product == Product::Instructions && !decision.blocked {
            self.compact_instructions();
        }
        match &decision.produced {
            Produced::Nothing | Produced::WorktreeRemains(_) => {}
            Produced::Reply { action, content, .. } => {
                self.text.extras.elicitation_action = Some(*action);
                self.text.extras.elicitation_content.clone_from(content);
            }
            Produced::Worktree(path) => {
                self.text.extras.worktree_path = Some(path.to_string_lossy().into_owned());
            }
            Produced::NoWorktree(failures) => {
                let kind = self.answers.event.kind();
                for failure in worktree_failures(self.answers, decision) {
                    self.tell(Audience::Both, format!("{kind} hook failed: {failure}"));
                }
                for (index, _) in failures.iter().filter(|(_, it)| *it == WorktreeFailure::NoPath) {
                    let message =
                        format!("a {kind} hook replaces git, and this one names no directory");
                    let fix = "make the worktree, and print its path last";
                    self.report(*index, RuleId::WorktreeObserver, Severity::Error, message, fix);
                }
            }
        }
    }

    /// An answer holds only its own event's fields, so none of this needs to ask which event it is.
    fn take_fields(&mut self, index: usize, specific: &Specific) {
        if let Some(message) = &specific.initial_user_message {
            self.text.extras.initial_user_message =
                Some(self.capped(index, "`initialUserMessage`", message, caps::TEXT));
        }
        self.replace_output(index, specific);
        let extras = &mut self.text.extras;
        extras.retry |= specific.retry == Some(true);
        extras.reload_skills |= specific.reload_skills == Some(true);
        extras.session_title = specific.session_title.clone().or(extras.session_title.take());
        extras.display_content = specific.display_content.clone().or(extras.display_content.take());
        if let Some(paths) = &specific.watch_paths {
            extras.watch_paths.get_or_insert_default().extend_from_slice(paths);
        }
        if let Some(text) = &specific.classifier_context {
            let joined = extras
                .classifier_context
                .take()
                .map_or(text.clone(), |earlier| format!("{earlier}\n{text}"));
            extras.classifier_context = Some(js::head(&joined, caps::CLASSIFIER).to_owned());
        }
    }

    fn replace_output(&mut self, index: usize, specific: &Specific) {
        let tool = self.answers.event.text("tool_name").unwrap_or_default();
        let is_mcp = tool.starts_with("mcp__");
        let (field, output) =
            match (&specific.updated_tool_output, &specific.updated_mcp_tool_output) {
                (Some(output), _) => ("updatedToolOutput", output),
                (None, Some(output)) => ("updatedMCPToolOutput", output),
                (None, None) => return,
            };
        let original = self.answers.event.fields().get("tool_response").unwrap_or(&Value::Null);
        let fault = if is_mcp {
            None
        } else if specific.updated_tool_output.is_none() {
            Some(format!("{tool} is not an MCP tool"))
        } else {
            output_fault(tool, original, output)
        };
        match fault {
            None => self.text.updated_output = Some(output.clone()),
            Some(fault) => {
                let message = format!(
                    "{fault}, so `{field}` is ignored and the model gets the original output"
                );
                self.report(
                    index,
                    RuleId::OutputShape,
                    Severity::Error,
                    message,
                    "edit a copy of `tool_response` and return it as `updatedToolOutput`",
                );
            }
        }
    }

    /// A successful hook's stdout counts as it is, even if it is JSON.
    fn compact_instructions(&mut self) {
        let mut parts: Vec<_> =
            self.answers.event.text("custom_instructions").map(str::to_owned).into_iter().collect();
        for (index, reading) in self.answers.in_configuration_order() {
            let run = &self.answers.runs[*index];
            let text = js::trim(&run.stdout).to_owned();
            if reading.status != Status::Success
                || run.exit_code.is_some_and(|code| code != 0)
                || text.is_empty()
            {
                continue;
            }
            let cut = caps::cut_instructions(&text, &run.hook.handler.label());
            if cut.is_some() {
                let message = format!(
                    "stdout has {} characters, and PreCompact cuts it at {}",
                    js::length(&text),
                    caps::TEXT
                );
                self.report(*index, RuleId::OutputOverCap, Severity::Warning, message, PRINT_LESS);
            }
            let text = cut.unwrap_or(text);
            self.text.for_model.push(text.clone());
            parts.push(text);
        }
        parts.retain(|part| !part.is_empty());
        self.text.extras.compact_instructions = (!parts.is_empty()).then(|| parts.join("\n\n"));
    }
}

/// Why each hook made no worktree.
pub(super) fn worktree_failures(answers: Answers, decision: &Decision) -> Vec<String> {
    let Produced::NoWorktree(failures) = &decision.produced else { return Vec::new() };
    let describe = |(index, failure): &(usize, WorktreeFailure)| {
        let run = &answers.runs[*index];
        let why = match (failure, js::trim(&run.stderr)) {
            (WorktreeFailure::HookFailed, "") => run.problem.clone().unwrap_or_default(),
            (WorktreeFailure::HookFailed, stderr) => stderr.to_owned(),
            (WorktreeFailure::NoPath, _) => "no path was given".to_owned(),
            (WorktreeFailure::BadPath { path, why }, _) => format!("`{path}` {why}"),
        };
        format!("{}: {why}", run.hook.handler.label())
    };
    failures.iter().map(describe).collect()
}

/// A built-in tool's replacement output must have that tool's shape. The fields below are the ones
/// it cannot do without; for the others, the original output shows the types.
fn output_fault(tool: &str, original: &Value, output: &Value) -> Option<String> {
    let required: &[&str] = match tool {
        "Bash" | "PowerShell" => &["stdout", "stderr", "interrupted"],
        "Read" => &["type", "file"],
        "Write" => &["type", "filePath", "content", "structuredPatch", "originalFile"],
        "Edit" => &[
            "filePath",
            "oldString",
            "newString",
            "originalFile",
            "structuredPatch",
            "userModified",
            "replaceAll",
        ],
        "Glob" => &["durationMs", "numFiles", "filenames", "truncated"],
        "Grep" => &["numFiles", "filenames"],
        "WebFetch" => &["bytes", "code", "codeText", "result", "durationMs", "url"],
        "WebSearch" => &["query", "results", "durationSeconds"],
        _ => &[],
    };
    let differs = |a: &Value, b: &Value| {
        !a.is_null() && std::mem::discriminant(a) != std::mem::discriminant(b)
    };
    if output.is_null() || differs(original, output) {
        return Some(format!(
            "it is {}, which is not the shape of {tool}'s output",
            crate::shape::describe(output)
        ));
    }
    if let Some(missing) = required.iter().find(|name| output.get(name).is_none()) {
        return Some(format!("it lacks `{missing}`"));
    }
    let (name, _) =
        output.as_object()?.iter().find(|(name, value)| differs(&original[name], value))?;
    Some(format!("its `{name}` has the wrong type"))
}
