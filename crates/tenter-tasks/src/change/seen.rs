//! Changes from the page's form, which must not overwrite a value that the person has not seen.
//!
//! The form sends each edited field's old value along with its new one. If the old value is no
//! longer current, nothing changes, and the form asks the person which to keep.

use jiff::ZonedDateTime;
use serde_json::{Map, Value, json};

use super::plan::State;
use crate::skill::Skill;
use crate::store::Db;
use crate::{Applied, Change, Error, Name, Result, Tasks};

/// The value that the form showed in each field.
pub(crate) type Seen = Map<String, Value>;

impl Tasks {
    /// Makes a change, unless it would replace a value other than the one that was seen.
    pub(crate) fn apply_if_seen(
        &self,
        name: &Name,
        change: Change,
        seen: &Seen,
    ) -> Result<Applied> {
        self.store().write(|db| {
            let change = match change {
                Change::Add { fields, adopt } => match self.leftover_prompt(db, name)? {
                    // A caller that sends no seen values is not the form, and adopts whatever is
                    // there.
                    Some(_) if adopt && seen.is_empty() => Change::Add { fields, adopt },
                    Some(leftover) => {
                        if fields.prompt.as_deref().map(str::trim) != Some(&leftover) {
                            ensure_seen("prompt", &leftover, seen.get("prompt"))?;
                        }
                        if adopt { Change::Add { fields, adopt } } else { Change::AddOver(fields) }
                    }
                    None => Change::Add { fields, adopt },
                },
                other => {
                    ensure_unchanged(&State::read(db, name)?, seen)?;
                    other
                }
            };
            self.plan(db, name, &change, &ZonedDateTime::now())?.commit(db)
        })
    }

    /// The prompt that a removed task, or Claude Desktop, has left under this name.
    fn leftover_prompt(&self, db: &Db, name: &Name) -> Result<Option<String>> {
        if db.names()?.iter().any(|taken| taken == name.as_str()) {
            return Ok(None);
        }
        let file = self.prompts_dir().join(name.as_str()).join("SKILL.md");
        Ok(Skill::read(&file).ok().map(|skill| skill.prompt()))
    }
}

fn ensure_unchanged(state: &State, seen: &Seen) -> Result<()> {
    let mut current = json!(state.task.settings);
    current["prompt"] = json!(state.skill.as_ref().map(Skill::prompt));
    current["description"] = json!(state.skill.as_ref().map(Skill::description));
    for (field, value) in seen {
        ensure_seen(field, current[field].as_str().unwrap_or_default(), Some(value))?;
    }
    Ok(())
}

fn ensure_seen(field: &str, current: &str, seen: Option<&Value>) -> Result<()> {
    if seen.and_then(Value::as_str) == Some(current) {
        return Ok(());
    }
    Err(Error::Unseen { field: field.to_owned(), current: current.to_owned() })
}
