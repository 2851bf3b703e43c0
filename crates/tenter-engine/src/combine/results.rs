//! The results that only some events have.

use std::path::{Component, Path};

use serde_json::Value;

use super::{Combiner, Said, caps};
use crate::answer::{Action, Specific};
use crate::event::Audience;
use crate::{EventKind, HandlerKind, Severity, Status, js};

impl<'a> Combiner<'a> {
    pub(super) fn results(&mut self) {
        for (index, reading) in self.said {
            if let Some(specific) = &reading.answer.specific {
                self.take_fields(*index, specific);
            }
        }
        match self.event.kind() {
            EventKind::PreCompact if !self.outcome.blocked => self.compact_instructions(),
            EventKind::Elicitation | EventKind::ElicitationResult => self.elicitation(),
            EventKind::WorktreeCreate => self.new_worktree(),
            EventKind::WorktreeRemove => self.removed_worktree(),
            _ => {}
        }
    }

    fn in_configuration_order(&self) -> Vec<&'a Said> {
        let mut said: Vec<_> = self.said.iter().collect();
        said.sort_by_key(|(index, _)| *index);
        said
    }

    /// An answer holds only its own event's fields, so none of this needs to ask which event it is.
    fn take_fields(&mut self, index: usize, specific: &Specific) {
        if let Some(message) = &specific.initial_user_message {
            self.outcome.extras.initial_user_message =
                Some(self.capped(index, "`initialUserMessage`", message, caps::TEXT));
        }
        self.replace_output(index, specific);
        let extras = &mut self.outcome.extras;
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
        let tool = self.event.text("tool_name").unwrap_or_default();
        let is_mcp = tool.starts_with("mcp__");
        let (field, output) =
            match (&specific.updated_tool_output, &specific.updated_mcp_tool_output) {
                (Some(output), _) => ("updatedToolOutput", output),
                (None, Some(output)) => ("updatedMCPToolOutput", output),
                (None, None) => return,
            };
        let original = self.event.fields().get("tool_response").unwrap_or(&Value::Null);
        let fault = match is_mcp {
            true => None,
            false if specific.updated_tool_output.is_none() => {
                Some(format!("{tool} is not an MCP tool"))
            }
            false => output_fault(tool, original, output),
        };
        match fault {
            None => self.outcome.updated_output = Some(output.clone()),
            Some(fault) => {
                let message = format!(
                    "{fault}, so `{field}` is ignored and the model gets the original output"
                );
                self.find(
                    index,
                    "output-shape",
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
            self.event.text("custom_instructions").map(str::to_owned).into_iter().collect();
        for (index, reading) in self.in_configuration_order() {
            let run = &self.outcome.hooks[*index];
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
                self.find(
                    *index,
                    "output-over-cap",
                    Severity::Warning,
                    message,
                    "print less, or split it among several hooks",
                );
            }
            let text = cut.unwrap_or(text);
            self.outcome.for_model.push(text.clone());
            parts.push(text);
        }
        parts.retain(|part| !part.is_empty());
        self.outcome.extras.compact_instructions = (!parts.is_empty()).then(|| parts.join("\n\n"));
    }

    fn elicitation(&mut self) {
        let replies = self.in_configuration_order().into_iter().filter_map(|(index, reading)| {
            let specific = reading.answer.specific.as_ref()?;
            Some((*index, specific.action?, &specific.content))
        });
        // Of equal keys, `max_by_key` takes the last.
        let reply = replies.max_by_key(|(_, action, _)| *action == Action::Decline);
        if self.outcome.blocked {
            self.outcome.extras.elicitation_action = Some(Action::Decline);
        } else if let Some((index, action, content)) = reply {
            self.outcome.blocked = action != Action::Accept;
            self.decided_by(
                index,
                if self.outcome.blocked { "refused it" } else { "answered it" },
                None,
            );
            let own = self.event.fields().get("content").and_then(Value::as_object);
            self.outcome.extras.elicitation_action = Some(action);
            self.outcome.extras.elicitation_content =
                content.as_ref().or(own).filter(|_| action == Action::Accept).cloned();
        }
    }

    fn new_worktree(&mut self) {
        let mut failures = Vec::new();
        for (index, reading) in self.in_configuration_order() {
            let run = &self.outcome.hooks[*index];
            let named = match run.hook.handler.kind() {
                HandlerKind::Http | HandlerKind::Callback => {
                    reading.answer.specific.as_ref().and_then(|own| own.worktree_path.clone())
                }
                _ => run
                    .stdout
                    .lines()
                    .map(without_ansi)
                    .map(|line| js::trim(&line).to_owned())
                    .rfind(|line| !line.is_empty()),
            };
            let label = run.hook.handler.label().into_owned();
            match named {
                _ if reading.status != Status::Success => {
                    let said = Some(js::trim(&run.stderr)).filter(|said| !said.is_empty());
                    failures.push((
                        *index,
                        format!(
                            "[{label}]: {}",
                            said.or(reading.problem.as_deref()).unwrap_or_default()
                        ),
                    ));
                }
                Some(path) => {
                    match self.usable_worktree(Path::new(&path)) {
                        Ok(path) => return self.outcome.extras.worktree_path = Some(path),
                        Err(why) => failures = vec![(*index, format!("[{label}]: `{path}` {why}"))],
                    }
                    break;
                }
                None => {
                    let message =
                        "a WorktreeCreate hook replaces git, and this one names no directory"
                            .to_owned();
                    self.find(
                        *index,
                        "worktree-observer",
                        Severity::Error,
                        message,
                        "make the worktree, and print its path last",
                    );
                    failures.push((*index, format!("[{label}]: no path was given")));
                }
            }
        }
        for (index, failure) in failures {
            self.outcome.blocked = true;
            self.decided_by(index, "made no worktree", Some(&failure));
            self.tell(Audience::Both, format!("WorktreeCreate hook failed: {failure}"));
        }
    }

    fn usable_worktree(&self, named: &Path) -> Result<String, &'static str> {
        let text = named.to_string_lossy();
        if named.is_absolute() && text.split(['/', '\\']).any(|part| part == "." || part == "..") {
            return Err("holds `.` or `..`");
        }
        let mut path = self.world.cwd().to_path_buf();
        for part in named.components() {
            match part {
                Component::CurDir => {}
                Component::ParentDir => _ = path.pop(),
                part => path.push(part),
            }
        }
        let real = self.world.resolve_directory(&path).ok_or("is not a directory")?;
        if let (Ok(inside), Some(root)) =
            (path.strip_prefix(self.world.cwd()), self.world.resolve_directory(self.world.cwd()))
            && real != root.join(inside)
        {
            return Err("passes through a symbolic link in the repository");
        }
        Ok(path.to_string_lossy().into_owned())
    }

    fn removed_worktree(&mut self) {
        // Only the exit status counts here; `decision: "block"` does not.
        let failed = self.said.iter().find(|(index, reading)| {
            matches!(reading.status, Status::Failed | Status::TimedOut)
                || self.outcome.hooks[*index].exit_code.is_some_and(|code| code != 0)
        });
        let path = Path::new(self.event.text("worktree_path").unwrap_or_default());
        if let Some((index, reading)) = failed
            && self.world.resolve_directory(path).is_some()
        {
            self.outcome.blocked = true;
            self.decided_by(
                *index,
                "failed, and the directory remains",
                reading.problem.as_deref(),
            );
        }
    }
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

/// Takes out colour codes and other CSI sequences.
fn without_ansi(line: &str) -> String {
    let mut parts = line.split("\x1b[");
    let first = parts.next().unwrap_or_default();
    let rest = parts
        .map(|part| part.split_once(|c| ('@'..='~').contains(&c)).map_or("", |(_, text)| text));
    std::iter::once(first).chain(rest).collect()
}
