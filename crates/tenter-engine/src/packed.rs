//! Outcomes in a form that passes between Tenter's own processes without loss.
//!
//! An outcome's public JSON only describes each hook, and leaves out such things as its headers.
//! This form holds all of it. Only a callback's function stays behind.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use crate::{
    BackgroundResult, Callback, Choice, Condition, EventKind, Extras, Finding, Handler, Hook,
    HookRun, Location, Matcher, Object, Off, Outcome, Permission, Severity, Source, Status,
    Unheard, Verdict, lock,
};

/// An [`Outcome`] that can be serialized, and read back as it was.
#[derive(Debug, Serialize, Deserialize)]
pub struct PackedOutcome(#[serde(with = "WholeOutcome")] pub Outcome);

/// The same for a [`BackgroundResult`].
#[derive(Debug, Serialize, Deserialize)]
pub struct PackedBackground(#[serde(with = "WholeBackground")] pub BackgroundResult);

/// An alias that hides the reference from serde's derive, which would try to borrow it from the
/// input.
pub(crate) type StaticText = &'static str;

#[derive(Serialize, Deserialize)]
#[serde(remote = "Outcome")]
struct WholeOutcome {
    event: EventKind,
    verdict: Verdict,
    blocked: bool,
    halt: bool,
    permission: Option<Permission>,
    because: Option<String>,
    reason: Option<String>,
    unsure: bool,
    updated_input: Option<Object>,
    updated_output: Option<Value>,
    for_model: Vec<String>,
    for_user: Vec<String>,
    for_nobody: Vec<Unheard>,
    extras: Extras,
    #[serde(with = "runs")]
    hooks: Vec<HookRun>,
    #[serde(with = "findings")]
    findings: Vec<Finding>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "BackgroundResult")]
struct WholeBackground {
    dispatch: u64,
    event: EventKind,
    #[serde(with = "WholeRun")]
    hook: HookRun,
    for_model: Vec<String>,
    wake: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "HookRun")]
struct WholeRun {
    #[serde(with = "hook")]
    hook: Arc<Hook>,
    choice: Choice,
    status: Status,
    duration: Duration,
    exit_code: Option<i32>,
    stdout: String,
    stderr: String,
    decision: Option<Permission>,
    problem: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Finding")]
struct WholeFinding {
    rule: crate::RuleId,
    severity: Severity,
    #[serde(with = "WholeLocation")]
    location: Location,
    message: String,
    fix: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Location")]
pub(crate) struct WholeLocation {
    #[serde(serialize_with = "crate::finding::lossy_path")]
    file: Arc<Path>,
    line: usize,
    column: usize,
    span: Range<usize>,
}

/// Makes a module for `#[serde(with)]` that packs each item of a list.
macro_rules! list_of {
    ($module:ident, $item:ty, $whole:literal) => {
        mod $module {
            use super::*;

            #[derive(Serialize)]
            struct Borrowed<'a>(#[serde(with = $whole)] &'a $item);

            #[derive(Deserialize)]
            struct Owned(#[serde(with = $whole)] $item);

            pub(super) fn serialize<S: Serializer>(
                all: &[$item],
                to: S,
            ) -> Result<S::Ok, S::Error> {
                to.collect_seq(all.iter().map(Borrowed))
            }

            pub(super) fn deserialize<'de, D: Deserializer<'de>>(
                from: D,
            ) -> Result<Vec<$item>, D::Error> {
                Ok(Vec::<Owned>::deserialize(from)?.into_iter().map(|item| item.0).collect())
            }
        }
    };
}

list_of!(runs, HookRun, "WholeRun");
list_of!(findings, Finding, "WholeFinding");

/// A hook's matcher and `if` travel as they were written, and are read again.
pub(crate) mod hook {
    use super::*;

    #[derive(Serialize, Deserialize)]
    struct Written {
        event: EventKind,
        matcher: String,
        condition: Option<String>,
        handler: Handler,
        timeout: Option<Duration>,
        blocks_on_failure: Option<bool>,
        once: bool,
        status_message: Option<String>,
        source: Source,
        #[serde(with = "WholeLocation")]
        location: Location,
        off: Option<Off>,
    }

    pub(crate) fn serialize<S: Serializer>(hook: &Hook, to: S) -> Result<S::Ok, S::Error> {
        let hook = hook.clone();
        let written = Written {
            event: hook.event,
            matcher: hook.matcher.text().to_owned(),
            condition: hook.condition.map(|condition| condition.text().to_owned()),
            handler: hook.handler,
            timeout: hook.timeout,
            blocks_on_failure: hook.blocks_on_failure,
            once: hook.once,
            status_message: hook.status_message,
            source: hook.source,
            location: hook.location,
            off: hook.off,
        };
        written.serialize(to)
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Arc<Hook>, D::Error> {
        let written = Written::deserialize(from)?;
        Ok(Arc::new(Hook {
            event: written.event,
            matcher: Arc::new(Matcher::new(&written.matcher, written.event)),
            condition: written.condition.as_deref().map(Condition::parse),
            handler: written.handler,
            timeout: written.timeout,
            blocks_on_failure: written.blocks_on_failure,
            once: written.once,
            status_message: written.status_message,
            source: written.source,
            location: written.location,
            off: written.off,
        }))
    }
}

pub(crate) mod callback {
    use super::*;

    pub(crate) fn serialize<S: Serializer>(callback: &Callback, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(callback.name())
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Callback, D::Error> {
        Ok(Callback::absent(&String::deserialize(from)?))
    }
}

/// Deserializes a `&'static str` by leaking it. Such texts are constants in the sending process, so
/// there are few, and each is leaked only once.
pub(crate) mod static_text {
    use super::*;

    pub(crate) fn serialize<S: Serializer>(text: &str, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(text)
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<StaticText, D::Error> {
        static KEPT: Mutex<BTreeSet<StaticText>> = Mutex::new(BTreeSet::new());
        let text = String::deserialize(from)?;
        let mut kept = lock(&KEPT);
        let text = kept.get(text.as_str()).copied().unwrap_or_else(|| text.leak());
        kept.insert(text);
        Ok(text)
    }
}
