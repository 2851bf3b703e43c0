//! Changes the `command`, `args` and `async` of hooks in their JSON files, and keeps the layout.
//!
//! `tenter profile` uses this to write the faster commands that it has found.

use std::collections::BTreeMap;

use tenter_engine::tools::CommandHandler;
use tenter_scripts::json_string;

use crate::json_edit::{add_member, is_json, remove_member};
use crate::{Edit, FixPlan, FixedFile, HookCode};

impl FixPlan {
    /// Plans to give each hook its new handler. A hook that is not defined in JSON is left out.
    pub fn for_new_commands<'a>(
        changes: impl IntoIterator<Item = (&'a HookCode, &'a CommandHandler)>,
    ) -> Self {
        let mut plan = Self::default();
        let mut files = BTreeMap::new();
        for (hook, new) in changes {
            let Some(new_edits) = edits_for(hook, new) else { continue };
            let document = &hook.document;
            let (_, edits) = files.entry(document.path()).or_insert((document.text(), Vec::new()));
            edits.extend(new_edits);
            plan.repairs += 1;
        }
        for (path, (text, edits)) in files {
            plan.files.insert(path.to_owned(), FixedFile::new(text, edits.iter().collect()));
        }
        plan
    }
}

/// The edits that turn the hook's handler into `new`, or `None` if one of them cannot be made.
fn edits_for(hook: &HookCode, new: &CommandHandler) -> Option<Vec<Edit>> {
    let document = &*hook.document;
    let handler = &hook.handler_node;
    if !is_json(document) {
        return None;
    }
    let set = |key: &str, json: String| match handler.get(key) {
        Some(old) => Some(Edit { span: old.span.clone(), text: json }),
        None => add_member(document, handler, key, &json),
    };
    let mut edits = Vec::new();
    if handler.text("command")? != new.command {
        edits.push(set("command", json_string(&new.command))?);
    }
    match (&new.args, handler.get("args")) {
        (Some(args), Some(old)) if old.texts().eq(args) => {}
        (Some(args), old) => {
            let items: Vec<_> = args.iter().map(|arg| json_string(arg)).collect();
            let mut edit = set("args", format!("[{}]", items.join(", ")))?;
            if old.is_none() {
                // New `args` are easiest to read straight after their command.
                let end = handler.get("command")?.span.end;
                edit.span = end..end;
            }
            edits.push(edit);
        }
        (None, Some(_)) => edits.push(remove_member(document, handler, "args")?),
        (None, None) => {}
    }
    // `asyncRewake` already puts a hook in the background.
    if new.background && !new.rewake && handler.flag("async") != Some(true) {
        edits.push(set("async", "true".to_owned())?);
    }
    Some(edits)
}
