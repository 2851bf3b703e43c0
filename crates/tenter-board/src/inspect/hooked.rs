//! Building an [`Inspection`] for a request that came from a hook on this machine.
//!
//! The hard part is knowing which settings the session has loaded. If that is in doubt, the card
//! gives no reason for the request rather than a wrong one.

use std::path::PathBuf;

use tenter_engine::{Environment, Options, Trust};

use crate::dialect::{Delivery, claude};
use crate::model::Sender;
use crate::{Board, Inspection, Request};

/// Prefixes of the flags that give Claude Code rules or hooks from outside its usual files.
const UNSEEN_SETTINGS: [&str; 10] = [
    "--settings",
    "--setting-sources",
    "--allowed",
    "--disallowed",
    "--add-dir",
    "--plugin-",
    "--agent",
    "--bare",
    "--permission-prompt-tool",
    "--input-format",
];

/// Adds the branch, the file's current lines and the reason for asking to a request.
pub(crate) fn complete(board: &Board, sender: &Sender, delivery: &Delivery, request: &mut Request) {
    if let Some(inspection) = inspection(board, sender, delivery) {
        *request = inspection.complete(request.clone());
    }
}

fn inspection(board: &Board, sender: &Sender, delivery: &Delivery) -> Option<Inspection> {
    Some(Inspection {
        tool: delivery.text("tool_name").unwrap_or_default().to_owned(),
        input: delivery.payload["tool_input"].clone(),
        cwd: delivery.text("cwd")?.into(),
        mode: delivery.text("permission_mode").map(str::to_owned),
        settings: settings(board, sender, delivery),
    })
}

fn settings(board: &Board, sender: &Sender, delivery: &Delivery) -> Option<Options> {
    let has_flags = sender.process.is_some_and(has_unseen_settings);
    if sender.agent != claude::NAME || has_flags {
        return None;
    }
    let mut environment = Environment::from_iter([("HOME", delivery.var("HOME")?)]);
    if let Some(folder) = delivery.var("CLAUDE_CONFIG_DIR") {
        environment.set("CLAUDE_CONFIG_DIR", folder);
    }
    // Settings are those of the folder that the session began in, wherever it has gone since.
    let id = delivery.text("session_id")?;
    let began_in = board.change(|model, _| model.folder_of(sender, id));
    let project = PathBuf::from(began_in.as_deref().or(delivery.text("cwd"))?);
    let mut options = Options::new(project, Trust::Trusted, environment);
    options.managed_dir.clone_from(&board.0.options.managed_dir);
    Some(options)
}

fn has_unseen_settings(client: crate::watch::Process) -> bool {
    let is_unseen = |word: &String| UNSEEN_SETTINGS.iter().any(|flag| word.starts_with(flag));
    client.arguments().iter().any(is_unseen)
}
