//! Changing tasks. The commands, the page and the MCP server all describe what they want as a
//! [`Change`].
//!
//! A change takes two steps. [`Tasks::plan`] checks it and works out its effect, and
//! [`Plan::commit`] carries that out. An agent's change is shown to a person between the two.

mod fields;
mod plan;
mod seen;

use jiff::ZonedDateTime;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::fields::Fields;
pub(crate) use self::plan::Plan;
use self::plan::{Effect, State, Writing};
pub(crate) use self::seen::Seen;
use crate::skill::Skill;
use crate::store::Db;
use crate::{Error, Name, Result, Settings, Tasks, TimeLimit, limits};

/// Something to do to a task. The task's name is given separately.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    /// Make it.
    Add {
        /// A schedule and a folder are needed, and a prompt unless it is adopted.
        fields: Fields,
        /// Use the `SKILL.md` that already exists, unchanged.
        adopt: bool,
    },
    /// Make it, and overwrite the prompt in an existing `SKILL.md`. Only a person who was shown the
    /// old prompt can ask for this, so it is never stored as a proposal.
    #[serde(skip)]
    AddOver(Fields),
    /// Set the fields that are given.
    Edit(Fields),
    /// Start a run now.
    Run,
    /// End the run that is under way.
    Stop,
    /// Forget an approval, by its id or its rule; with neither, all of them.
    Revoke(Option<String>),
    /// Forget it, with its approvals and history.
    Remove {
        /// Delete its `SKILL.md` too.
        delete_prompt: bool,
    },
}

impl Change {
    /// From an object of [`Fields`], with `name` and perhaps `adopt`.
    pub(crate) fn addition(mut object: Value) -> Result<(Name, Self)> {
        let name = Name::take_from(&mut object).map_err(Error::in_field("name"))?;
        let adopt = object.as_object_mut().and_then(|fields| fields.remove("adopt"));
        let adopt = adopt == Some(true.into());
        Ok((name, Self::Add { fields: Fields::from_json(object)?, adopt }))
    }
}

/// What a new task does with a `SKILL.md` that is already there.
#[derive(Clone, Copy, PartialEq)]
enum Leftover {
    Refuse,
    Adopt,
    Overwrite,
}

/// What was done.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Applied {
    /// For people.
    pub message: String,
    /// The id of the run that was started or stopped.
    pub run: Option<i64>,
}

impl Tasks {
    /// Checks a change and works out its effect, and changes nothing.
    pub(crate) fn plan(
        &self,
        db: &Db,
        name: &Name,
        change: &Change,
        now: &ZonedDateTime,
    ) -> Result<Plan> {
        let existing = || State::read(db, name);
        let (before, effect) = match change {
            Change::Add { fields, adopt } => {
                let leftover = if *adopt { Leftover::Adopt } else { Leftover::Refuse };
                (None, self.addition(db, name, fields, leftover, now)?)
            }
            Change::AddOver(fields) => {
                (None, self.addition(db, name, fields, Leftover::Overwrite, now)?)
            }
            Change::Edit(fields) => {
                let before = existing()?;
                let effect = self.edit(&before, fields, now)?;
                (Some(before), effect)
            }
            Change::Run => {
                let before = existing()?;
                if let Some(run) = db.active_run(before.task.id)? {
                    let status = run.status.word();
                    return Err(Error::Conflict(format!("a run of `{name}` is still {status}")));
                }
                if !self.is_served() {
                    return Err(Error::BoardDown);
                }
                (Some(before), Effect::Start)
            }
            Change::Stop => {
                let before = existing()?;
                let run = db.active_run(before.task.id)?;
                let run = run.ok_or(Error::Conflict(format!("`{name}` is not running")))?;
                (Some(before), Effect::Stop(run.id))
            }
            Change::Revoke(which) => {
                let before = existing()?;
                let mut chosen = before.approvals.clone();
                if let Some(which) = which {
                    chosen.retain(|approval| {
                        approval.rule == *which || approval.id.to_string() == *which
                    });
                    if chosen.is_empty() {
                        return Err(Error::Missing(format!("`{name}` has no approval `{which}`")));
                    }
                }
                (Some(before), Effect::Revoke(chosen))
            }
            Change::Remove { delete_prompt } => (Some(existing()?), Effect::Remove(*delete_prompt)),
        };
        Ok(Plan { name: name.clone(), before, effect, now: now.clone() })
    }

    fn addition(
        &self,
        db: &Db,
        name: &Name,
        fields: &Fields,
        leftover: Leftover,
        now: &ZonedDateTime,
    ) -> Result<Effect> {
        let names = db.names()?;
        if names.iter().any(|taken| taken == name.as_str()) {
            let taken = Error::Conflict(format!("there is already a task `{name}`"));
            return Err(Error::in_field("name")(taken));
        }
        if names.len() >= limits::TASKS {
            return Err(Error::Conflict(format!("there can be {} tasks at most", limits::TASKS)));
        }
        let needs =
            |what| Error::in_field(what)(Error::Invalid(format!("a new task needs a {what}")));
        let home = self.prompts_dir().join(name.as_str());
        let mut settings = Settings {
            name: name.clone(),
            schedule: fields.schedule.clone().ok_or(needs("schedule"))?,
            paused: false,
            folder: fields.folder.clone().ok_or(needs("folder"))?,
            permission_mode: Default::default(),
            model: None,
            worktree: false,
            time_limit: TimeLimit::default(),
            prompt_file: home.join("SKILL.md"),
        };
        fields.set(&mut settings, self.home())?;
        settings.schedule.ensure_ahead(now).map_err(Error::in_field("schedule"))?;

        let skill = if leftover == Leftover::Adopt {
            if fields.prompt.is_some() || fields.description.is_some() {
                let problem = "an adopted task keeps its prompt and description; edit them later";
                return Err(Error::Invalid(problem.into()));
            }
            Skill::read(&settings.prompt_file)?
        } else if leftover == Leftover::Overwrite {
            let old = Skill::read(&settings.prompt_file)?;
            let description =
                fields.description.clone().or(fields.prompt.as_deref().map(default_description));
            Fields { description, ..fields.clone() }.write_into(old)?
        } else if home.symlink_metadata().is_ok() {
            return Err(Error::Conflict(format!(
                "{} exists, and is left as it is: adopt it, or choose another name",
                home.display()
            )));
        } else {
            let prompt = fields.prompt.as_deref().ok_or(needs("prompt"))?;
            let description =
                Some(fields.description.clone().unwrap_or_else(|| default_description(prompt)));
            Fields { description, ..fields.clone() }.write_into(Skill::new(name))?
        };
        let writing = match leftover {
            Leftover::Refuse => Writing::NewFolder,
            Leftover::Adopt => Writing::Nothing,
            Leftover::Overwrite => Writing::File,
        };
        Ok(Effect::Save { settings, skill: Some(skill), writing })
    }

    fn edit(&self, before: &State, fields: &Fields, now: &ZonedDateTime) -> Result<Effect> {
        if *fields == Fields::default() {
            return Err(Error::Invalid("there is nothing to change".into()));
        }
        let mut settings = before.task.settings.clone();
        fields.set(&mut settings, self.home())?;
        if settings.schedule != before.task.settings.schedule {
            settings.schedule.ensure_ahead(now).map_err(Error::in_field("schedule"))?;
        }
        let skill = match &before.skill {
            _ if fields.prompt.is_none() && fields.description.is_none() => before.skill.clone(),
            Some(skill) => Some(with_fresh_description(fields, skill).write_into(skill.clone())?),
            // A file that exists but cannot be read must not be replaced, so this reports its
            // error.
            None if settings.prompt_file.exists() => Some(Skill::read(&settings.prompt_file)?),
            None => Some(fields.write_into(Skill::new(&settings.name))?),
        };
        let writing = if skill == before.skill { Writing::Nothing } else { Writing::File };
        Ok(Effect::Save { settings, skill, writing })
    }
}

/// If the description was generated from the old prompt, generates it again from the new one.
fn with_fresh_description(fields: &Fields, old: &Skill) -> Fields {
    let mut fields = fields.clone();
    if fields.description.is_none()
        && old.description() == default_description(&old.prompt()).trim()
    {
        fields.description = fields.prompt.as_deref().map(default_description);
    }
    fields
}

/// The description of a task that was given none.
fn default_description(prompt: &str) -> String {
    let line = prompt.trim().lines().next().unwrap_or_default();
    line.chars().take(100).map(|c| if c.is_control() { ' ' } else { c }).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::Scratch;

    #[test]
    fn a_card_shows_the_whole_task_and_marks_what_changes() {
        let (scratch, now) = (Scratch::new(), ZonedDateTime::now());
        scratch.add_at("a", json!({"schedule": "daily"}), &now);
        let fields = json!({"permission_mode": "bypassPermissions", "prompt": "Go.\nModel: x"});
        let change = Change::Edit(serde_json::from_value(fields).unwrap());
        let plan = scratch.tasks.store().write(|db| {
            db.approve(1, "Bash(make *)", "phone")?;
            scratch.tasks.plan(db, &"a".parse()?, &change, &now)
        });
        let diff = plan.unwrap().diff().replace(scratch.project.to_str().unwrap(), "P");
        let expected = " Schedule: daily\n Paused: no\n Folder: P\n-Permission mode: manual\n\
            +Permission mode: bypassPermissions\n Model: default\n Worktree: no\n Time limit: 1h\n \
            Always allowed: Bash(make *)\n Description: Go.\nPrompt\n Go.\n+Model: x";
        assert_eq!(diff, expected);
    }

    #[test]
    fn a_description_follows_its_prompt_unless_a_person_wrote_it() {
        let (scratch, now) = (Scratch::new(), ZonedDateTime::now());
        scratch.add_at("a", json!({"schedule": "daily"}), &now);
        let after = |fields| {
            scratch.edit_at("a", fields, &now).unwrap();
            scratch.tasks.list().unwrap().remove(0).description
        };
        assert_eq!(after(json!({"prompt": "Stop."})), "Stop.");
        after(json!({"description": "Mine"}));
        assert_eq!(after(json!({"prompt": "Again."})), "Mine");
    }

    #[test]
    fn a_space_after_a_folder_is_dropped() {
        let (scratch, now) = (Scratch::new(), ZonedDateTime::now());
        scratch.add_at("a", json!({"schedule": "daily"}), &now);
        let folder = format!("{} ", scratch.project.display());
        scratch.edit_at("a", json!({"folder": folder}), &now).unwrap();
        assert_eq!(scratch.tasks.list().unwrap()[0].settings.folder, scratch.project);
    }

    #[test]
    fn a_value_that_could_be_a_flag_or_forge_a_line_is_refused() {
        let (scratch, now) = (Scratch::new(), ZonedDateTime::now());
        scratch.add_at("a", json!({"schedule": "daily"}), &now);
        for (fields, problem) in [
            (json!({"model": "--dangerously-skip-permissions"}), "model's name"),
            (json!({"model": "opus\nWorktree: no"}), "model's name"),
            (json!({"description": "a\nb"}), "one line"),
            (json!({"prompt": " \n"}), "empty"),
            (json!({"prompt": "x".repeat(limits::PROMPT_BYTES + 1)}), "256 KiB"),
            (json!({"folder": "relative"}), "whole path"),
            (json!({"folder": scratch.project.join("gone")}), "there is no folder"),
            (json!({"worktree": true}), "git repository"),
            (json!({}), "nothing to change"),
        ] {
            let message = scratch.edit_at("a", fields, &now).unwrap_err().to_string();
            assert!(message.contains(problem), "{message}");
        }
    }
}
