//! Setting one variable under `env` in the user's settings for Claude Code.
//!
//! `tenter warm --on` uses this to name its shell prefix, and to let the sandbox read that program.

use std::mem::discriminant;
use std::path::PathBuf;

use serde_json::json;
use tenter_base::json_edit::{Document, ROOT};
use tenter_engine::Environment;

use crate::change::{self, Change};
use crate::error::Problem;
use crate::{Error, Result};

/// The paths that Bash calls may read in Claude Code's sandbox, though a folder above is denied.
const READABLE: [&str; 3] = ["sandbox", "filesystem", "allowRead"];

/// The variable, in the file as it is now. It works out a [`Change`], and writes nothing.
pub struct SettingsVariable {
    /// The settings file.
    pub path: PathBuf,
    /// What that holds, if it exists.
    pub text: Option<String>,
    name: &'static str,
}

impl SettingsVariable {
    /// Reads the user settings that Claude Code would read in this environment.
    pub fn open(environment: &Environment, name: &'static str) -> Result<Self> {
        let named = |variable| environment.get_os(variable).map(PathBuf::from);
        let home = environment.home();
        let folder = named("CLAUDE_CONFIG_DIR").or(home.map(|home| home.join(".claude")));
        let path = folder.ok_or(Error::NoHome)?.join("settings.json");
        let path = std::path::absolute(&path).map_err(Error::file(&path))?;
        Ok(Self { text: change::read(&path)?, path, name })
    }

    /// The variable's value.
    pub fn value(&self) -> Result<Option<String>> {
        match self.document()?.get(&["env", self.name]) {
            None => Ok(None),
            Some(serde_json::Value::String(value)) => Ok(Some(value.clone())),
            Some(_) => {
                Err(Error::file(&self.path)(Problem::NotString(format!("env.{}", self.name))))
            }
        }
    }

    /// The change that sets or removes the variable, and leaves the rest of the text as it is. An
    /// `env` that it leaves empty is removed too.
    pub fn change_to(&self, value: Option<&str>) -> Result<Change> {
        let (mut document, place) = (self.document()?, ["env", self.name]);
        match (value, document.get(&place)) {
            (Some(value), Some(_)) => document.replace(&place, &value.into()),
            (Some(value), None) => {
                if document.get(&["env"]).is_none() {
                    document.push(ROOT, Some("env"), &json!({}));
                }
                document.push(&["env"], Some(self.name), &value.into());
            }
            (None, Some(_)) => {
                document.remove(&place);
                if document.get(&["env"]) == Some(&json!({})) {
                    document.remove(&["env"]);
                }
            }
            (None, None) => {}
        }
        let after = Some(document.text().to_owned());
        Ok(Change { path: self.path.clone(), before: self.text.clone(), after })
    }

    /// Extends a change so that the sandbox may, or may no longer, read `path`. Any object or list
    /// that this leaves empty is removed.
    pub fn with_readable(change: Change, path: &str, is_readable: bool) -> Result<Change> {
        let text = change.after.clone().unwrap_or_default();
        let mut document = Document::parse(text).map_err(Error::file(&change.path))?;
        let list = document.get(&READABLE).and_then(|list| list.as_array());
        match (list.and_then(|list| list.iter().position(|item| item == path)), is_readable) {
            (None, true) => {
                for (depth, empty) in [json!({}), json!({}), json!([])].iter().enumerate() {
                    match document.get(&READABLE[..=depth]) {
                        None => document.push(&READABLE[..depth], Some(READABLE[depth]), empty),
                        Some(found) if discriminant(found) == discriminant(empty) => {}
                        Some(_) => {
                            let problem = Problem::WrongType(READABLE[depth].into());
                            return Err(Error::file(&change.path)(problem));
                        }
                    }
                }
                document.push(&READABLE, None, &path.into());
            }
            (Some(index), false) => {
                document.remove(&[&READABLE[..], &[&index.to_string()]].concat());
                for place in [&READABLE[..], &READABLE[..2], &READABLE[..1]] {
                    if document
                        .get(place)
                        .is_some_and(|value| *value == json!([]) || *value == json!({}))
                    {
                        document.remove(place);
                    }
                }
            }
            _ => {}
        }
        Ok(Change { after: Some(document.text().to_owned()), ..change })
    }

    fn document(&self) -> Result<Document> {
        let text = self.text.clone().filter(|text| !text.trim().is_empty());
        let text = text.unwrap_or("{}\n".into());
        let document = Document::parse(text).map_err(Error::file(&self.path))?;
        let fault = Error::file(&self.path);
        if document.has_comments() {
            return Err(fault(Problem::CommentsInSettings));
        }
        if document.get(ROOT).is_some_and(|root| !root.is_object()) {
            return Err(fault(Problem::RootNotObject));
        }
        if document.get(&["env"]).is_some_and(|variables| !variables.is_object()) {
            return Err(fault(Problem::NotObject("env".into())));
        }
        Ok(document)
    }
}
