//! Turning a call to one of Claude Code's tools into a [`Request`].
//!
//! A person approves the whole call, so every field of its input is shown: the main ones as the
//! content, and the rest as details.

use serde_json::Value;

use crate::review::{Action, FileChange};
use crate::text::head;
use crate::{Answer, Content, Detail, Offer, Question, Request};

pub(super) const QUESTIONS: &str = "AskUserQuestion";
pub(super) const PLAN: &str = "ExitPlanMode";

/// The card for a call, with no "always".
pub fn request(tool: &str, input: &Value) -> Request {
    let Some((content, shown)) = content(tool, input) else {
        return Request::new(tool, Content::Text { text: format!("{input:#}") });
    };
    let fields = input.as_object().into_iter().flatten();
    let rest = fields.filter(|(name, _)| !shown.contains(&name.as_str()));
    let details = rest.map(|(name, value)| Detail {
        name: name.clone(),
        value: value.as_str().map_or_else(|| value.to_string(), str::to_owned),
    });
    Request { details: details.collect(), ..Request::new(tool, content) }
}

/// The content for a known tool, and the names of the fields that it covers. Returns `None` for an
/// unknown tool or an unexpected input.
fn content(tool: &str, input: &Value) -> Option<(Content, &'static [&'static str])> {
    let text = |field: &str| input[field].as_str();
    let change = |path, old, new| {
        Some(Content::file(FileChange::of_part(text(path)?, Action::Edit, old, new)))
    };
    let subject = |field| Some(Content::Text { text: text(field)?.into() });
    Some(match tool {
        "Bash" | "PowerShell" | "Monitor" => {
            (Content::Command { command: text("command")?.into() }, &["command"])
        }
        "Edit" => (
            change("file_path", text("old_string")?, text("new_string")?)?,
            &["file_path", "old_string", "new_string"],
        ),
        "Write" => {
            let file = FileChange::between(text("file_path")?, Action::Write, "", text("content")?);
            (Content::file(file), &["file_path", "content"])
        }
        "NotebookEdit" => {
            (change("notebook_path", "", text("new_source")?)?, &["notebook_path", "new_source"])
        }
        "Read" => (subject("file_path")?, &["file_path"]),
        "WebFetch" => (subject("url")?, &["url"]),
        "WebSearch" => (subject("query")?, &["query"]),
        PLAN => (Content::Plan { plan: text("plan").unwrap_or_default().into() }, &["plan"]),
        QUESTIONS => {
            let questions = input["questions"].as_array()?.iter().map(question);
            (Content::Questions { questions: questions.collect::<Option<_>>()? }, &["questions"])
        }
        _ => return None,
    })
}

fn question(asked: &Value) -> Option<Question> {
    let text = |value: &Value| value.as_str().map(str::to_owned);
    let offer = |option: &Value| {
        Some(Offer {
            label: text(&option["label"])?,
            description: text(&option["description"]).unwrap_or_default(),
            preview: text(&option["preview"]).unwrap_or_default(),
        })
    };
    let options = asked["options"].as_array().into_iter().flatten();
    Some(Question {
        question: text(&asked["question"])?,
        header: text(&asked["header"]).unwrap_or_default(),
        multiple: asked["multiSelect"] == true,
        options: options.map(offer).collect::<Option<_>>()?,
    })
}

/// The most informative field of a call's input, shortened for a tile.
pub fn summary(input: &Value) -> String {
    let main_fields =
        ["command", "file_path", "notebook_path", "url", "pattern", "query", "description"];
    let question = input["questions"][0]["question"].as_str();
    let main = main_fields.iter().find_map(|field| input[field].as_str());
    head(main.or(question).or(input["plan"].as_str()).unwrap_or_default(), 1000)
}

/// The `updatedInput` that approves a plan or answers questions. Other calls get none, because
/// under an `ask` rule an updated input would leave Claude Code's dialog open.
pub fn updated_input(input: &Value, request: &Request, answer: &Answer) -> Option<Value> {
    match (&request.content, answer) {
        (Content::Plan { .. }, Answer::Allow | Answer::Always) => Some(input.clone()),
        (Content::Questions { questions }, Answer::Answers { .. }) => {
            let answers = questions.iter().zip(request.chosen(answer)).map(|(asked, words)| {
                // Labels are joined with commas. Quoting them as the terminal does lets the model
                // tell where each one ends.
                let quoted = |word: &&str| {
                    if asked.multiple && word.contains([',', '"']) {
                        Value::from(*word).to_string()
                    } else {
                        (*word).to_owned()
                    }
                };
                (asked.question.clone(), words.iter().map(quoted).collect::<Vec<_>>().join(", "))
            });
            let mut input = input.as_object()?.clone();
            input.insert("answers".into(), answers.collect());
            Some(input.into())
        }
        _ => None,
    }
}
