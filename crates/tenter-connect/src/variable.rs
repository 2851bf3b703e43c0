//! One variable under `env` in the user's settings for Claude Code.

use std::path::PathBuf;

use serde_json::json;
use tenter_engine::Environment;

use crate::change::{self, Change};
use crate::document::Document;
use crate::{Error, Result};

const ROOT: &[&str] = &[];

/// The variable, in the file as it is now. It works out a [`Change`], and writes nothing.
pub struct SettingsVariable {
    /// The settings file.
    pub path: PathBuf,
    /// What that holds, if it exists.
    pub text: Option<String>,
    name: &'static str,
}

impl SettingsVariable {
    /// Reads the settings that Claude Code would with these variables.
    pub fn open(environment: &Environment, name: &'static str) -> Result<Self> {
        let named = |variable| environment.get_os(variable).map(PathBuf::from);
        let home = named("HOME").or_else(|| named("USERPROFILE"));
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
            Some(_) => Err(Error::file(&self.path)(format!("`env.{}` is not a string", self.name))),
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

    fn document(&self) -> Result<Document> {
        let text = self.text.clone().filter(|text| !text.trim().is_empty());
        let fault = Error::file::<String>(&self.path);
        let document = Document::parse(text.unwrap_or("{}\n".into())).map_err(&fault)?;
        if document.has_comments() {
            return Err(fault("it has comments, so Claude Code ignores all of it".into()));
        }
        if document.get(ROOT).is_some_and(|root| !root.is_object()) {
            return Err(fault("it is not a JSON object".into()));
        }
        if document.get(&["env"]).is_some_and(|variables| !variables.is_object()) {
            return Err(fault("`env` is not an object".into()));
        }
        Ok(document)
    }
}
