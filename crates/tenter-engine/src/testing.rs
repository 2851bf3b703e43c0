//! What the unit tests share.

use std::sync::Arc;

use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::interpret::{Exit, Reply};
use crate::{
    CallbackHook, Choice, CommandHandler, EventKind, Firing, Handler, Hook, HookRun, Source, Step,
    View,
};

/// Property tests that are quick and the same on every run.
pub(crate) fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(358), failure_persistence: None, ..Config::default() }
}

/// A project's command hook with no options.
pub(crate) fn hook(event: EventKind) -> Hook {
    let command = CommandHandler {
        command: "guard".to_owned(),
        args: None,
        powershell: false,
        bash: false,
        background: false,
        rewake: false,
    };
    let bare = CallbackHook::new(event, "", |_| async { Ok(()) }).0;
    Hook { handler: Handler::Command(command), source: Source::Project, ..bare }
}

pub(crate) fn fired(hook: Arc<Hook>) -> HookRun {
    let choice = Choice::Fires(Firing { view: View::Own, fit: None, has_subject: true });
    HookRun::of(Step { hook: &hook, choice: &choice })
}

pub(crate) fn exit(code: i32, stdout: &str, stderr: &str) -> Reply {
    let (stdout, stderr) = (stdout.to_owned(), stderr.to_owned());
    Reply::Exited(Exit { code: Some(code), stdout, stderr, ..Exit::default() })
}

/// An answer with these fields in its `hookSpecificOutput`.
pub(crate) fn specific(event: EventKind, mut fields: Value) -> String {
    fields["hookEventName"] = event.name().into();
    json!({"hookSpecificOutput": fields}).to_string()
}
