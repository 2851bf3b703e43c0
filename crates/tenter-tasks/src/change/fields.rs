//! The fields that a change can set on a task, and the checks on their values.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tenter_engine::PermissionMode;

use crate::skill::Skill;
use crate::{Error, Result, Schedule, Settings, TimeLimit, limits};

/// The values to set. A field that is `None` stays as it is. See [`Settings`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fields {
    /// When it runs.
    pub schedule: Option<Schedule>,
    /// An absolute path, or one that starts with `~`.
    pub folder: Option<PathBuf>,
    /// What each run is asked.
    pub prompt: Option<String>,
    /// One line.
    pub description: Option<String>,
    /// The mode that each run starts in.
    pub permission_mode: Option<PermissionMode>,
    /// `default` leaves the choice to Claude Code.
    pub model: Option<String>,
    /// Whether each run gets a git worktree.
    pub worktree: Option<bool>,
    /// How long a run may work.
    pub time_limit: Option<TimeLimit>,
    /// Whether it runs only on request.
    pub paused: Option<bool>,
}

impl Fields {
    pub(crate) fn from_json(object: serde_json::Value) -> Result<Self> {
        let read =
            |object| serde_json::from_value(object).or_else(|error| invalid(error.to_string()));
        // Each field is read alone first, so that the error can name it.
        for (field, value) in object.as_object().into_iter().flatten() {
            read(serde_json::json!({field: value})).map_err(Error::in_field(field))?;
        }
        read(object)
    }

    /// Applies the fields that are stored in the task's settings.
    pub(super) fn set(&self, settings: &mut Settings, home: &Path) -> Result<()> {
        if let Some(schedule) = &self.schedule {
            settings.schedule = schedule.clone();
        }
        if let Some(given) = &self.folder {
            settings.folder = folder(given, home).map_err(Error::in_field("folder"))?;
        }
        if let Some(given) = &self.model {
            settings.model = model(given.trim()).map_err(Error::in_field("model"))?;
        }
        settings.permission_mode = self.permission_mode.unwrap_or(settings.permission_mode);
        settings.worktree = self.worktree.unwrap_or(settings.worktree);
        settings.time_limit = self.time_limit.unwrap_or(settings.time_limit);
        settings.paused = self.paused.unwrap_or(settings.paused);

        let needs_git = settings.worktree && (self.worktree.is_some() || self.folder.is_some());
        if needs_git && !settings.folder.ancestors().any(|above| above.join(".git").exists()) {
            let folder = settings.folder.display();
            return refuse(
                "worktree",
                format!("a worktree needs a git repository, and {folder} is in none"),
            );
        }
        Ok(())
    }

    /// Applies the prompt and the description, which are stored in `SKILL.md`.
    pub(super) fn write_into(&self, mut skill: Skill) -> Result<Skill> {
        if let Some(prompt) = &self.prompt {
            if prompt.trim().is_empty() {
                return refuse("prompt", "the prompt is empty");
            }
            if prompt.len() > limits::PROMPT_BYTES {
                return refuse(
                    "prompt",
                    format!("the prompt is over {} KiB", limits::PROMPT_BYTES >> 10),
                );
            }
            skill.set_prompt(prompt);
        }
        if let Some(description) = self.description.as_deref().map(str::trim) {
            let longest = limits::DESCRIPTION_BYTES;
            if description.contains(char::is_control) || description.len() > longest {
                return refuse(
                    "description",
                    format!("a description is one line, of {longest} bytes at most"),
                );
            }
            skill.set_description(description);
        }
        if !skill.is_undamaged() {
            return invalid("the text is damaged: it holds NUL or U+FFFD");
        }
        Ok(skill)
    }
}

fn invalid<T>(problem: impl Into<String>) -> Result<T> {
    Err(Error::Invalid(problem.into()))
}

fn refuse<T>(field: &str, problem: impl Into<String>) -> Result<T> {
    invalid(problem).map_err(Error::in_field(field))
}

/// Resolves a folder. Links are followed now, so that an approved folder cannot later be pointed
/// elsewhere.
fn folder(given: &Path, home: &Path) -> Result<PathBuf> {
    // A phone's keyboard adds a space. The exact name is tried first, in case it really ends in
    // one.
    let trimmed = given.to_str().map_or(given, |text| Path::new(text.trim()));
    exact_folder(given, home).or_else(|_| exact_folder(trimmed, home))
}

fn exact_folder(given: &Path, home: &Path) -> Result<PathBuf> {
    let path = given.strip_prefix("~").map_or_else(|_| given.to_owned(), |rest| home.join(rest));
    if path.is_relative() {
        return invalid(format!("give the folder's whole path, not `{}`", path.display()));
    }
    match tenter_system::files::real_path(&path).ok().filter(|real| real.is_dir()) {
        None => invalid(format!("there is no folder {}", path.display())),
        Some(real) if real.to_str().is_none_or(|text| text.contains(char::is_control)) => {
            invalid("the folder's path must be UTF-8, without control characters")
        }
        Some(real) => Ok(real),
    }
}

fn model(name: &str) -> Result<Option<String>> {
    let is_name = name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.len() <= 256
        && name.bytes().all(|byte| byte.is_ascii_graphic());
    match name {
        "" | "default" => Ok(None),
        _ if is_name => Ok(Some(name.to_owned())),
        _ => invalid("a model's name is one word, such as `sonnet`"),
    }
}
