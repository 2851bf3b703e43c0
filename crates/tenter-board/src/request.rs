//! A [`Request`], which is what an agent asks, and the [`Answer`] that a person gives.
//!
//! These types are the JSON of the page, the socket and the adapter API. The checks that an answer
//! fits its request are here too.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::review::FileChange;
use crate::{Refusal, State, Why, limits};

/// Something that waits for a person.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Request {
    /// The tool's name, or another short heading.
    pub tool: String,
    /// What is to be approved or answered, whole.
    pub content: Content,
    /// Whatever else the call carries.
    pub details: Vec<Detail>,
    /// False where the agent would not honour an approval.
    pub can_allow: bool,
    /// What "always" would do, spelt out. Without it, there is no such choice.
    pub always: Option<String>,
    /// A remark from the board to the person.
    pub note: Option<String>,
    /// The branch of the folder that it is made in.
    #[serde(skip_deserializing)]
    pub branch: Option<String>,
    /// Why it asks, if the engine is sure.
    #[serde(skip_deserializing)]
    pub why: Option<Box<Why>>,
}

/// The body of a request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub enum Content {
    /// Something to run.
    Command {
        /// As the shell will get it.
        command: String,
    },
    /// A change to a file, as a script gives it. The board shows it as [`Content::Files`].
    Diff {
        /// The file.
        path: String,
        /// Lines that begin with `+`, `-` or a space; any other is a heading.
        diff: String,
    },
    /// Changes to files, laid out for review.
    #[serde(skip_deserializing)]
    Files {
        /// At least one.
        files: Vec<FileChange>,
    },
    /// A plan to approve.
    Plan {
        /// In Markdown.
        plan: String,
    },
    /// Anything else to approve.
    Text {
        /// Prose, or a tool's input as JSON.
        text: String,
    },
    /// Questions to answer.
    Questions {
        /// At least one.
        questions: Vec<Question>,
    },
}

/// One question. A person may always type an answer of their own.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Question {
    /// Its text.
    pub question: String,
    /// A word or two for its topic.
    #[serde(default)]
    pub header: String,
    /// Whether several options may be chosen.
    #[serde(default)]
    pub multiple: bool,
    /// What there is to choose from.
    #[serde(default)]
    pub options: Vec<Offer>,
}

/// One option of a question.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Offer {
    /// What the answer will say.
    pub label: String,
    /// What it means.
    #[serde(default)]
    pub description: String,
    /// Code or a sketch that goes with it, in which spacing matters.
    #[serde(default)]
    pub preview: String,
}

/// A field of the call that is not in its content.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Detail {
    /// The field.
    pub name: String,
    /// Its text, or its JSON.
    pub value: String,
}

/// A person's decision.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Answer {
    /// This once.
    Allow,
    /// This, and what [`Request::always`] says.
    Always,
    /// No.
    Deny {
        /// For the model.
        #[serde(default)]
        reason: Option<String>,
    },
    /// To questions.
    Answers {
        /// One for each question, in order.
        answers: Vec<Choice>,
    },
}

/// The answer to one question.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Choice {
    /// Places in [`Question::options`].
    pub options: Vec<usize>,
    /// What the person typed.
    pub text: Option<String>,
}

/// An answer, and who gave it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answered {
    /// The decision.
    pub answer: Answer,
    /// The device's name.
    pub device: String,
}

/// How a script's request ended.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Outcome<'a> {
    /// [`Answer::word`], or `none`.
    pub decision: &'static str,
    /// [`Request::chosen`].
    pub answers: Vec<Vec<&'a str>>,
    /// Why it was denied, if the person said.
    pub reason: Option<&'a str>,
    /// Where it was answered.
    pub device: Option<&'a str>,
}

impl Request {
    /// A request that can be allowed or denied, with no "always".
    pub fn new(tool: impl Into<String>, content: Content) -> Self {
        Self {
            tool: tool.into(),
            content: content.laid_out(),
            details: Vec::new(),
            can_allow: true,
            always: None,
            note: None,
            branch: None,
            why: None,
        }
    }

    /// The main part of the content: the command, the paths, the plan or the first question.
    pub fn summary(&self) -> Cow<'_, str> {
        match &self.content {
            Content::Command { command: text }
            | Content::Diff { path: text, .. }
            | Content::Plan { plan: text }
            | Content::Text { text } => text.into(),
            Content::Files { files } => {
                let paths =
                    files.iter().flat_map(|file| [&file.path].into_iter().chain(&file.moved_to));
                paths.map(String::as_str).collect::<Vec<_>>().join(", ").into()
            }
            Content::Questions { questions } => {
                questions.first().map_or("", |first| &first.question).into()
            }
        }
    }

    /// The summary for a tile, where a plan is shown by its title.
    pub(crate) fn gist(&self) -> Cow<'_, str> {
        match &self.content {
            Content::Plan { plan } => {
                plan.trim_start().trim_start_matches('#').lines().next().unwrap_or_default().into()
            }
            _ => self.summary(),
        }
    }

    /// The rule, reason or answers that go with an answer.
    pub(crate) fn details_of(&self, answer: &Answer) -> Option<String> {
        match answer {
            Answer::Allow => None,
            Answer::Always => self.always.clone(),
            Answer::Deny { reason } => reason.clone(),
            Answer::Answers { .. } => {
                let each = self.chosen(answer).into_iter().map(|words| words.join(", "));
                Some(each.collect::<Vec<_>>().join("; "))
            }
        }
    }

    /// For each question, the labels chosen and then the text typed. Empty for other answers.
    pub fn chosen<'a>(&'a self, answer: &'a Answer) -> Vec<Vec<&'a str>> {
        let (Content::Questions { questions }, Answer::Answers { answers }) =
            (&self.content, answer)
        else {
            return Vec::new();
        };
        let words = |(question, choice): (&'a Question, &'a Choice)| {
            let offers = choice.options.iter().filter_map(|&at| question.options.get(at));
            offers.map(|offer| &*offer.label).chain(choice.typed()).collect()
        };
        questions.iter().zip(answers).map(words).collect()
    }

    /// What to tell the script that asked.
    pub fn outcome<'a>(&'a self, answered: Option<&'a Answered>) -> Outcome<'a> {
        let answer = answered.map(|answered| &answered.answer);
        let reason = match answer {
            Some(Answer::Deny { reason }) => reason.as_deref(),
            _ => None,
        };
        Outcome {
            decision: answer.map_or("none", Answer::word),
            answers: answer.map(|answer| self.chosen(answer)).unwrap_or_default(),
            reason,
            device: answered.map(|answered| &*answered.device),
        }
    }

    pub(crate) fn state(&self) -> State {
        match self.content {
            Content::Questions { .. } => State::Question,
            _ => State::Permission,
        }
    }

    /// Refuses a request that a person could not read in full, or could not answer.
    pub(crate) fn ensure_showable(&self) -> Result<(), Refusal> {
        if matches!(&self.content, Content::Questions { questions } if questions.is_empty()) {
            return Err(Refusal::invalid("There must be at least one question."));
        }
        let is_compared = matches!(&self.content, Content::Files { files }
            if files.iter().any(|file| file.is_from_disk));
        let limit = if is_compared { limits::COMPARED_BYTES } else { limits::REQUEST_BYTES };
        if self.bytes().len() > limit {
            return Err(Refusal::invalid("The request is over 1 MiB, too long to show whole."));
        }
        Ok(())
    }

    pub(crate) fn bytes(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("a request is plain data")
    }

    /// Whether `answer` is one of those that the request offers.
    pub(crate) fn accepts(&self, answer: &Answer) -> Result<(), Refusal> {
        let no = |why| Err(Refusal::invalid(why));
        match (answer, &self.content) {
            (Answer::Deny { reason }, _) => ensure_short(reason.as_deref()),
            _ if !self.can_allow => no("This request can only be denied here."),
            (Answer::Answers { answers }, Content::Questions { questions }) => {
                if answers.len() != questions.len() {
                    return no("Each question needs one answer.");
                }
                questions.iter().zip(answers).try_for_each(|(asked, choice)| asked.accepts(choice))
            }
            (Answer::Answers { .. }, _) => no("This request asks no question."),
            (_, Content::Questions { .. }) => no("A question needs an answer, not an approval."),
            (Answer::Always, _) if self.always.is_none() => no("This request offers no always."),
            (Answer::Allow | Answer::Always, _) => Ok(()),
        }
    }
}

impl Content {
    /// Converts a [`Content::Diff`] to [`Content::Files`], which is the only form that the page
    /// draws.
    pub(crate) fn laid_out(self) -> Self {
        match self {
            Self::Diff { path, diff } => Self::file(FileChange::from_signed(&path, &diff)),
            other => other,
        }
    }

    pub(crate) fn file(change: FileChange) -> Self {
        Self::Files { files: vec![change] }
    }
}

impl Question {
    fn accepts(&self, choice: &Choice) -> Result<(), Refusal> {
        let mut taken = vec![false; self.options.len()];
        for &at in &choice.options {
            match taken.get_mut(at) {
                Some(taken @ false) => *taken = true,
                _ => return Err(Refusal::invalid("An option is unknown, or chosen twice.")),
            }
        }
        match choice.options.len() + usize::from(choice.typed().is_some()) {
            0 => Err(Refusal::invalid("A question has no answer.")),
            2.. if !self.multiple => Err(Refusal::invalid("A question takes only one answer.")),
            _ => ensure_short(choice.typed()),
        }
    }
}

impl Choice {
    fn typed(&self) -> Option<&str> {
        self.text.as_deref().filter(|text| !text.trim().is_empty())
    }
}

impl Answer {
    /// Its `kind` in JSON.
    pub fn word(&self) -> &'static str {
        match self {
            Self::Allow => "allow",
            Self::Always => "always",
            Self::Deny { .. } => "deny",
            Self::Answers { .. } => "answers",
        }
    }
}

fn ensure_short(typed: Option<&str>) -> Result<(), Refusal> {
    if typed.is_some_and(|text| text.len() > limits::TYPED_BYTES) {
        return Err(Refusal::invalid("The text is over 16 KiB."));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn question(multiple: bool) -> Request {
        let options = ["A", "B"].map(|label| Offer { label: label.into(), ..Offer::default() });
        let only = Question { multiple, options: options.into(), ..Question::default() };
        Request::new("Ask", Content::Questions { questions: vec![only] })
    }

    fn choose(options: &[usize], text: &str) -> Answer {
        let only = Choice { options: options.into(), text: Some(text.into()) };
        Answer::Answers { answers: vec![only] }
    }

    #[test]
    fn a_question_takes_only_what_it_offers() {
        for (multiple, options, text, fits) in [
            (false, &[1][..], "", true),
            (false, &[], "mine", true),
            (false, &[], " ", false),
            (false, &[0], "mine", false),
            (false, &[0, 1], "", false),
            (true, &[0, 1], "mine", true),
            (true, &[0, 0], "", false),
            (true, &[2], "", false),
        ] {
            let verdict = question(multiple).accepts(&choose(options, text));
            assert_eq!(verdict.is_ok(), fits, "{multiple} {options:?} {text:?}");
        }
        assert!(question(false).accepts(&Answer::Allow).is_err());
        assert!(question(false).accepts(&Answer::Answers { answers: vec![] }).is_err());
        assert_eq!(question(true).chosen(&choose(&[1, 0], "C")), [["B", "A", "C"]]);
    }

    #[test]
    fn an_approval_must_be_on_offer() {
        let mut request = Request::new("Bash", Content::Command { command: "ls".into() });
        assert!(request.accepts(&Answer::Allow).is_ok());
        assert!(request.accepts(&Answer::Always).is_err());
        assert!(request.accepts(&choose(&[0], "")).is_err());
        request.can_allow = false;
        assert!(request.accepts(&Answer::Allow).is_err());
        assert!(request.accepts(&Answer::Deny { reason: None }).is_ok());
        assert!(request.accepts(&Answer::Deny { reason: Some("x".repeat(20_000)) }).is_err());
    }
}
