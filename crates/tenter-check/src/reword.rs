//! Giving command hooks another command, in their own files and layout.

use std::collections::BTreeMap;

use tenter_engine::tools::CommandHandler;
use tenter_scripts::json_string;

use crate::fix::apply;
use crate::json_edit::{add_member, is_json, remove_member};
use crate::{Edit, Fixed, FixedFile, Study};

impl Study {
    /// The edits that give the hook this `command`, `args` and `async`.
    fn edits(&self, new: &CommandHandler) -> Option<Vec<Edit>> {
        let (document, handler) = (&*self.document, &self.handler);
        let set = |key: &str, text: String| match handler.get(key) {
            Some(old) => Some(Edit { span: old.span.clone(), text }),
            None => add_member(document, handler, key, &text),
        };
        let mut edits = Vec::new();
        if handler.text("command").filter(|_| is_json(document))? != new.command {
            edits.push(set("command", json_string(&new.command))?);
        }
        match (&new.args, handler.get("args")) {
            (Some(args), Some(old)) if old.texts().eq(args) => {}
            (Some(args), _) => {
                let items: Vec<_> = args.iter().map(|arg| json_string(arg)).collect();
                let list = format!("[{}]", items.join(", "));
                // They read best after their command.
                let end = handler.get("command")?.span.end;
                let edit = set("args", list)?;
                edits.push(if edit.span.is_empty() {
                    Edit { span: end..end, ..edit }
                } else {
                    edit
                });
            }
            (None, Some(_)) => edits.push(remove_member(document, handler, "args")?),
            (None, None) => {}
        }
        if new.background && !new.rewake && handler.flag("async") != Some(true) {
            edits.push(set("async", "true".to_owned())?);
        }
        Some(edits)
    }
}

impl Fixed {
    /// What giving these hooks these handlers would do. A hook that is not in JSON is left out.
    pub fn rewording<'a>(
        changes: impl IntoIterator<Item = (&'a Study, &'a CommandHandler)>,
    ) -> Self {
        let (mut fixed, mut files) = (Self::default(), BTreeMap::new());
        for (study, new) in changes {
            let Some(edits) = study.edits(new) else { continue };
            let document = &study.document;
            files.entry(document.path()).or_insert((document.text(), Vec::new())).1.extend(edits);
            fixed.repairs += 1;
        }
        for (path, (before, mut edits)) in files {
            edits.sort_by_key(|edit| (edit.span.start, edit.span.end));
            let file =
                FixedFile { before: before.into(), after: apply(before, edits.iter()).into() };
            fixed.files.insert(path.to_owned(), file);
        }
        fixed
    }
}
