//! One variable under `env` in the user's settings for Claude Code, which names a program.

use std::mem::discriminant;
use std::path::PathBuf;

use serde_json::json;
use tenter_engine::Environment;

use crate::change::{self, Change};
use crate::document::Document;
use crate::{Error, Result};

const ROOT: &[&str] = &[];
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
    /// Reads the settings that Claude Code would with these variables.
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

    /// Adds to a change whether the sandbox lets `path` be read. What that leaves empty is removed.
    pub fn with_readable(change: Change, path: &str, is_readable: bool) -> Result<Change> {
        let fault = |problem: String| Error::file(&change.path)(problem);
        let mut document =
            Document::parse(change.after.clone().unwrap_or_default()).map_err(fault)?;
        let list = document.get(&READABLE).and_then(|list| list.as_array());
        match (list.and_then(|list| list.iter().position(|item| item == path)), is_readable) {
            (None, true) => {
                for (depth, empty) in [json!({}), json!({}), json!([])].iter().enumerate() {
                    match document.get(&READABLE[..=depth]) {
                        None => document.push(&READABLE[..depth], Some(READABLE[depth]), empty),
                        Some(found) if discriminant(found) == discriminant(empty) => {}
                        Some(_) => {
                            return Err(fault(format!(
                                "`{}` is of the wrong type",
                                READABLE[depth]
                            )));
                        }
                    }
                }
                document.push(&READABLE, None, &path.into());
            }
            (Some(index), false) => {
                document.remove(&[&READABLE[..], &[&index.to_string()]].concat());
                for place in [&READABLE[..], &READABLE[..2], &READABLE[..1]] {
                    if document.get(place).is_some_and(|it| *it == json!([]) || *it == json!({})) {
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
