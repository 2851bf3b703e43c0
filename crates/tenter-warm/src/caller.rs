//! One call: this process is served by a standby, or becomes the hook itself.
//!
//! It never reads the event. Until a standby has said that it goes on, a cold run is still possible.

use std::io;
use std::process::ExitStatus;
use std::time::Duration;

use tenter_system::handover::{self, Borrowed, Link, Program, Shape};

use crate::assets::LIBRARY;
use crate::calls::{self, PendingCall};
use crate::cold::ColdReason;
use crate::folder::Folder;
use crate::follow::{self, CallContext, Locations};
use crate::interpreter::Invocation;
use crate::kind::Kind;
use crate::resolve::resolve;
use crate::{hook, keeper, standby};

/// How long a keeper may take to answer. The wait counts against the hook's timeout.
const KEEPER_TIMEOUT: Duration = Duration::from_millis(500);

/// What a call needs besides its program.
pub(crate) struct Caller {
    pub(crate) folder: Folder,
    pub(crate) locations: Locations,
    pub(crate) idle: Duration,
}

/// A standby that is running the hook.
struct Served {
    standby: Borrowed,
    kind: Kind,
}

impl Caller {
    /// None if there is no private folder. The hook must then run cold.
    pub(crate) fn new(locations: Locations) -> Option<Self> {
        let folder = Folder::open(&locations.state_dir).ok()?;
        Some(Self { folder, locations, idle: hook::DEFAULT_IDLE })
    }

    /// Runs a whole hook in this process's place, and records the call. It returns only if the hook
    /// cannot start. With `agent`, the program is a shell that should see that process as its parent.
    ///
    /// # Safety
    ///
    /// This process must have one thread, because it forks.
    pub(crate) unsafe fn run_hook(
        &self,
        mut program: Program,
        call: PendingCall,
        agent: Option<u32>,
    ) -> io::Error {
        let folder = self.folder.path();
        let context = CallContext { agent: agent.unwrap_or(0), ..CallContext::new(&call.name) };
        match self.serve(&mut program, context, true) {
            Ok(served) => {
                let status = served.wait();
                call.end(folder, status, None);
                end_as(status)
            }
            Err(why) => {
                // Without Tenter this hook would be the agent's direct child, so it must stay one.
                let agent = program.variable("CLAUDE_PID");
                let must_replace =
                    agent.is_some_and(|id| *id == *handover::parent_id().to_string());
                let report = |status| call.end(folder, status, Some(why.to_string()));
                // SAFETY: the caller has promised one thread.
                unsafe { program.replace_and_report(must_replace, report) }
            }
        }
    }

    /// Runs an interpreter that a hook has started. It returns only if that cannot start.
    pub(crate) fn run_inner(&self, mut program: Program, context: CallContext) -> io::Error {
        let call = context.call;
        match self.serve(&mut program, context, false) {
            Ok(served) => {
                calls::note_inner(self.folder.path(), call, None);
                end_as(served.wait())
            }
            Err(why) => {
                calls::note_inner(self.folder.path(), call, Some(why.to_string()));
                program.replace()
            }
        }
    }

    /// Hands the call to a standby. Otherwise it says why not, and has the shared library follow the
    /// program to what that starts.
    fn serve(
        &self,
        program: &mut Program,
        context: CallContext,
        is_whole_hook: bool,
    ) -> Result<Served, ColdReason> {
        let here = std::env::current_dir().map_err(|_| ColdReason::FolderGone)?;
        let resolved = resolve(program, &here).ok_or(ColdReason::UnknownProgram)?;
        let is_followed = resolved.takes_library && resolved.kind != Kind::Jq;
        let served = Invocation::new(resolved, &here)
            .and_then(|it| self.borrow(&it, context, is_whole_hook));
        if served.is_err() && is_followed {
            self.folder.assets().preload(
                LIBRARY,
                follow::encode(context, &self.locations),
                program,
            );
        }
        served
    }

    fn borrow(
        &self,
        invocation: &Invocation,
        context: CallContext,
        is_whole_hook: bool,
    ) -> Result<Served, ColdReason> {
        let shape = Shape::here().map_err(ColdReason::Caller)?;
        let agent =
            invocation.program.variable("CLAUDE_PID").and_then(|id| id.to_str()?.parse().ok());
        let agent = handover::descriptor_holder(agent).map_err(ColdReason::Caller)?.or(agent);
        let key = keeper::key(invocation, shape, true);
        let Ok(link) = Link::connect(&self.folder.socket(&key)) else {
            if is_whole_hook || self.folder.has_seen(&key) {
                keeper::start(invocation, shape, &self.locations, self.idle, agent);
            }
            return Err(ColdReason::FirstCall);
        };
        let request = [&[keeper::CALL], &std::process::id().to_ne_bytes()[..], &key].concat();
        let lent = link.send(&request).ok().and_then(|()| Borrowed::receive(link, KEEPER_TIMEOUT));
        let mut standby = lent.ok_or(ColdReason::NoneReady)?;
        let is_hooks_shell = context.agent != 0 && context.shell == std::process::id();
        let parent = if is_hooks_shell { context.agent } else { handover::parent_id() };
        if !standby.release(&standby::release_message(context.call, parent)) {
            return Err(ColdReason::StandbyEnded);
        }
        Ok(Served { standby, kind: invocation.kind })
    }
}

impl Served {
    fn wait(self) -> Option<ExitStatus> {
        self.standby.wait(self.kind == Kind::Node)
    }
}

fn end_as(status: Option<ExitStatus>) -> ! {
    let Some(status) = status else {
        crate::entry::print_error("its keeper was killed, and its status lost");
        #[expect(clippy::exit, reason = "this process stands for the hook")]
        std::process::exit(1);
    };
    handover::end_as(status)
}
