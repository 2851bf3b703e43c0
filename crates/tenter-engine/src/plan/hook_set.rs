//! The hooks in force, arranged for planning.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use crate::event::Subject;
use crate::{Error, EventKind, Hook, Result, limits, lock};

/// Subjects remembered for each event. Tool names are few; file names need the bound.
const MAX_CACHED_SUBJECTS: usize = 512;

/// For each of an event's hooks, whether its matcher fits.
type Fitting = Arc<[bool]>;

#[derive(Debug)]
pub(crate) struct HookSet(Vec<EventHooks>);

#[derive(Debug)]
struct EventHooks {
    hooks: Arc<[Arc<Hook>]>,
    /// Matcher results by subject. The same few subjects recur, and testing many regexes is slow.
    fitting: Mutex<HashMap<String, Fitting>>,
}

impl HookSet {
    pub(crate) fn new<'a>(hooks: impl IntoIterator<Item = &'a Arc<Hook>>) -> Self {
        let mut by_event = vec![Vec::new(); EventKind::ALL.len()];
        for hook in hooks {
            by_event[hook.event as usize].push(Arc::clone(hook));
        }
        let arrange = |hooks: Vec<_>| EventHooks { hooks: hooks.into(), fitting: Mutex::default() };
        Self(by_event.into_iter().map(arrange).collect())
    }

    pub(crate) fn hooks(&self, event: EventKind) -> &Arc<[Arc<Hook>]> {
        &self.0[event as usize].hooks
    }

    /// For each of the event's hooks, whether its matcher fits.
    pub(super) fn fitting(&self, event: EventKind, subject: Option<&str>) -> Result<Fitting> {
        let EventHooks { hooks, fitting } = &self.0[event as usize];
        let Some(subject) = subject else {
            return Ok(vec![true; hooks.len()].into());
        };
        if subject.len() > limits::SUBJECT_BYTES {
            let limit = limits::SUBJECT_BYTES;
            return Err(Error::Limit(format!(
                "the name that {event} is matched on is over the limit of {limit} bytes"
            )));
        }
        if let Some(known) = lock(fitting).get(subject) {
            return Ok(Arc::clone(known));
        }
        let found: Fitting = hooks.iter().map(|hook| fits(hook, subject)).collect::<Result<_>>()?;
        let mut known = lock(fitting);
        if known.len() == MAX_CACHED_SUBJECTS {
            known.clear();
        }
        known.insert(subject.to_owned(), Arc::clone(&found));
        Ok(found)
    }
}

fn fits(hook: &Hook, subject: &str) -> Result<bool> {
    if hook.off.is_some() {
        return Ok(false);
    }
    let fits = match hook.event.spec().subject {
        Subject::Tool => hook.matcher.fits_tool(subject),
        _ => hook.matcher.fits(subject),
    };
    fits.map_err(|why| {
        Error::Limit(format!(
            "{}: cannot test this hook's matcher on `{subject}`: {why}",
            hook.location
        ))
    })
}
