//! `tenter check` in an editor, over the Language Server Protocol: findings as one types, quick
//! fixes, completion, and a rule's page on hover.
//!
//! This file handles the editor's messages. `workspace` tracks the open files and checks them.

mod completion;
mod cursor;
mod findings;
mod position;
mod workspace;

use std::io;
use std::path::PathBuf;

pub use lsp_server::Connection;
use lsp_server::{ErrorCode, Message, Request, Response};
use serde_json::{Value, json};
use tenter_engine::Options;

use self::findings::MAKE_EXECUTABLE;
use self::position::path_of;
use self::workspace::Workspace;

/// Serves one editor until it says to exit. Returns whether it asked for a shutdown first.
///
/// With `follows_editor`, the project is the folder that the editor has open.
pub fn serve(
    connection: &Connection,
    mut options: Options,
    follows_editor: bool,
) -> io::Result<bool> {
    let (id, editor) = connection.initialize_start().map_err(io::Error::other)?;
    let folders = [&editor["workspaceFolders"][0]["uri"], &editor["rootUri"]];
    if follows_editor && let Some(root) = folders.into_iter().find_map(path_of) {
        options.project = root;
    }
    connection.initialize_finish(id, capabilities()).map_err(io::Error::other)?;

    let send = |message: Message| connection.sender.send(message).map_err(io::Error::other);
    if editor["capabilities"]["workspace"]["didChangeWatchedFiles"]["dynamicRegistration"] == true {
        send(watch_files().into())?;
    }
    let mut workspace = Workspace::new(options);
    let mut is_shut_down = false;
    for message in &connection.receiver {
        match message {
            Message::Notification(notice) if notice.method == "exit" => break,
            Message::Notification(notice) => workspace.handle(&notice.method, &notice.params),
            Message::Request(request) => {
                is_shut_down |= request.method == "shutdown";
                for notice in workspace.catch_up() {
                    send(notice.into())?;
                }
                send(answer(&mut workspace, request).into())?;
            }
            Message::Response(_) => {}
        }
        // Wait until no more edits are queued, or the check would be out of date before it ended.
        if connection.receiver.is_empty() && !is_shut_down {
            for notice in workspace.catch_up() {
                send(notice.into())?;
            }
        }
    }
    Ok(is_shut_down)
}

fn capabilities() -> Value {
    json!({
        "serverInfo": {"name": "tenter", "version": env!("CARGO_PKG_VERSION")},
        "capabilities": {
            "textDocumentSync": {"openClose": true, "change": 1, "save": true},
            "codeActionProvider": {"codeActionKinds": ["quickfix"]},
            "completionProvider": {"triggerCharacters": ["\"", "|", "."]},
            "executeCommandProvider": {"commands": [MAKE_EXECUTABLE]},
            "hoverProvider": true,
        },
    })
}

/// Asks to hear of the files that change outside the editor, as when an agent writes them.
fn watch_files() -> Request {
    let watchers = [json!({"globPattern": "**/*.{json,toml,md,sh,bash,py,js,cjs,mjs,ts}"})];
    let registration = json!({
        "id": "files",
        "method": "workspace/didChangeWatchedFiles",
        "registerOptions": {"watchers": watchers},
    });
    Request::new(
        1.into(),
        "client/registerCapability".to_owned(),
        json!({"registrations": [registration]}),
    )
}

fn answer(workspace: &mut Workspace, Request { id, method, params }: Request) -> Response {
    let file = path_of(&params["textDocument"]["uri"]).unwrap_or_default();
    let text = workspace.text(&file).unwrap_or_default();
    let at = |position: &Value| position::offset(&text, position);
    let result = match &*method {
        "shutdown" => Value::Null,
        "textDocument/completion" => {
            completion::items(&file, &text, at(&params["position"]), &workspace.events_of(&file))
        }
        "textDocument/hover" => findings::hover(workspace.findings(&file), at(&params["position"])),
        "textDocument/codeAction" => {
            let span = at(&params["range"]["start"])..at(&params["range"]["end"]);
            findings::actions(workspace.findings(&file), &span, &params["textDocument"]["uri"])
        }
        "workspace/executeCommand" if params["command"] == MAKE_EXECUTABLE => {
            let script = PathBuf::from(params["arguments"][0].as_str().unwrap_or_default());
            match workspace.make_executable(&script) {
                Ok(()) => Value::Null,
                Err(error) => {
                    return Response::new_err(
                        id,
                        ErrorCode::RequestFailed as i32,
                        tenter_base::causes(&error),
                    );
                }
            }
        }
        _ => {
            return Response::new_err(
                id,
                ErrorCode::MethodNotFound as i32,
                format!("there is no method {method}"),
            );
        }
    };
    Response::new_ok(id, result)
}
