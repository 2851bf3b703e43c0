//! The words for all that a hook says beside its decision: context, plain stdout, `systemMessage`,
//! stderr, and the notice of a failure.

use super::{Writer, caps};
use crate::combine::Decision;
use crate::event::{Audience, Halt, Product};
use crate::interpret::{BlockCause, Reading};
use crate::{Permission, Status, js};

const PROMPT_IS_DROPPED: &str = "the prompt is dropped";

impl Writer<'_> {
    pub(super) fn context(&mut self, decision: &Decision) {
        let kind = self.answers.event.kind();
        let spec = kind.spec();
        let dropped = if spec.context == Audience::Nobody {
            Some(format!("{kind} drops `additionalContext`"))
        } else if decision.vote.decision == Some(Permission::Defer) {
            Some("a deferred call drops its context".to_owned())
        } else if decision.blocked && spec.halt == Halt::DropsPrompt {
            Some(PROMPT_IS_DROPPED.to_owned())
        } else {
            None
        };
        let mut pieces = Vec::new();
        for (index, reading) in self.answers.finished {
            let stdout = if spec.text_is_context { reading.plain_text() } else { None };
            let Some(context) = reading.answer.context().or(stdout) else { continue };
            match &dropped {
                Some(why) => self.unheard(*index, why, context),
                None => pieces.push(self.fit_for_model(*index, "`additionalContext`", context)),
            }
        }
        if spec.joins_context && !pieces.is_empty() {
            pieces = vec![pieces.join("\n")];
        }
        for text in pieces {
            self.tell_context(&text);
        }
    }

    pub(super) fn messages(&mut self, index: usize, reading: &Reading, decision: &Decision) {
        let event = self.answers.event;
        let (kind, spec) = (event.kind(), event.kind().spec());
        let label = match event.subject() {
            Some(subject) if spec.names_subject => format!("{kind}:{subject}"),
            _ => event.label(),
        };
        if let Some(text) = reading.plain_text()
            && !spec.product.is_read_from_stdout()
            && !spec.text_is_context
        {
            if spec.text == Audience::Nobody {
                self.unheard(index, format!("{kind} ignores plain stdout"), text);
            } else if decision.blocked {
                self.unheard(index, PROMPT_IS_DROPPED, text);
            } else {
                let text = self.fit_for_model(index, "stdout", text);
                self.tell(spec.text, format!("{label} hook success: {text}"));
            }
        }
        if let Some(message) = reading.answer.system_message.as_deref()
            && !message.is_empty()
        {
            if spec.message != Audience::Nobody {
                let message = self.capped(index, "`systemMessage`", message, caps::TEXT);
                self.tell(spec.message, format!("{label} says: {message}"));
            } else if spec.product != Product::Instructions {
                self.unheard(index, format!("{kind} drops `systemMessage`"), message);
            }
        }
        if let Some(sequence) = &reading.answer.terminal_sequence {
            if caps::is_harmless(sequence) {
                self.text.extras.terminal_sequences.push(sequence.clone());
            } else {
                let why = "a `terminalSequence` may hold only titles, notifications and bells";
                self.unheard(index, why, sequence);
            }
        }
        self.stderr(index, reading, &label);
        self.unread_stdout(index, reading);
    }

    fn stderr(&mut self, index: usize, reading: &Reading, label: &str) {
        let stderr = js::trim(&self.answers.runs[index].stderr);
        let is_failure = matches!(reading.status, Status::Failed | Status::TimedOut);
        let is_in_block = reading.block.as_ref().is_some_and(|block| block.text.contains(stderr));
        if is_failure
            && reading.block.is_none()
            && self.answers.event.kind().spec().reports_failures()
        {
            let notice = match stderr.lines().next() {
                Some(first_line) if reading.fault.is_none() => first_line,
                _ => reading.problem.as_deref().unwrap_or_default(),
            };
            self.text.for_user.push(format!("{label} hook error: {notice}"));
        } else if !stderr.is_empty() && !is_in_block {
            self.unheard(index, "stderr goes to the debug log", stderr);
        }
    }

    fn unread_stdout(&mut self, index: usize, reading: &Reading) {
        let stdout = js::trim(&self.answers.runs[index].stdout);
        let was_read = reading.text.is_some() || reading.answer != Default::default();
        if was_read || matches!(stdout, "" | "{}") {
            return;
        }
        let is_exit_two = reading.block.as_ref().is_some_and(|it| it.cause == BlockCause::ExitTwo);
        if reading.status == Status::Failed {
            self.unheard(index, "the hook failed", stdout);
        } else if is_exit_two && !reading.unknown {
            self.unheard(index, "exit 2 ignores stdout", stdout);
        }
    }
}
