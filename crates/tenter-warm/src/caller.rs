//! One call: this process is served by a standby, or becomes the hook itself.
//!
//! It never reads the event. Until a standby has said that it goes on, a cold run is still possible.

use std::io;
use std::process::ExitStatus;
use std::time::Duration;

use tenter_system::handover::{self, Borrowed, Link, Program, Shape};

use crate::calls::{self, Begun};
use crate::folder::Folder;
use crate::interpreter::Recipe;
use crate::kind::Kind;
use crate::kit::{Follow, LIBRARY, Trail};
use crate::resolve::resolve;
use crate::{hook, keeper, standby};

/// How long a keeper may take to answer. The wait counts against the hook's timeout.
const KEEPER_PATIENCE: Duration = Duration::from_millis(500);

/// What a call needs besides its program.
pub(crate) struct Caller {
    pub(crate) folder: Folder,
    pub(crate) follow: Follow,
    pub(crate) idle: Duration,
}

/// A standby that is running the hook.
struct Served {
    standby: Borrowed,
    kind: Kind,
}

impl Caller {
    /// None if there is no private folder, and so no way but the plain one.
    pub(crate) fn new(follow: Follow) -> Option<Self> {
        let folder = Folder::open(&follow.state_dir).ok()?;
        Some(Self { folder, follow, idle: hook::IDLE })
    }

    /// Runs a whole hook in this process's place, and records the call. It returns only if the hook
    /// cannot start. Unless `agent` is 0, the program is a shell that should find it for its parent.
    ///
    /// # Safety
    ///
    /// This process must have one thread, because it forks.
    pub(crate) unsafe fn run_hook(
        &self,
        mut program: Program,
        call: Begun,
        agent: u32,
    ) -> io::Error {
        let folder = self.folder.path();
        match self.serve(&mut program, Trail { agent, ..Trail::new(&call.name) }, true) {
            Ok(served) => {
                let status = served.wait();
                call.end(folder, status, None);
                end_as(status)
            }
            Err(why) => {
                // A hook that would have been the agent's own child must still be.
                let agent = program.variable("CLAUDE_PID");
                let must_replace =
                    agent.is_some_and(|id| *id == *handover::parent_id().to_string());
                let report = |status| call.end(folder, status, Some(why));
                // SAFETY: the caller has promised one thread.
                unsafe { program.replace_and_report(must_replace, report) }
            }
        }
    }

    /// Runs an interpreter that a hook has started. It returns only if that cannot start.
    pub(crate) fn run_inner(&self, mut program: Program, trail: Trail) -> io::Error {
        let call = trail.call;
        match self.serve(&mut program, trail, false) {
            Ok(served) => {
                calls::note_inner(self.folder.path(), call, None);
                end_as(served.wait())
            }
            Err(why) => {
                calls::note_inner(self.folder.path(), call, Some(why));
                program.replace()
            }
        }
    }

    /// Hands the call to a standby. Otherwise it says why not, and has the shared library follow the
    /// program to what that starts.
    fn serve(
        &self,
        program: &mut Program,
        trail: Trail,
        is_whole_hook: bool,
    ) -> Result<Served, String> {
        let here = std::env::current_dir().map_err(|_| "its folder is gone")?;
        let resolved = resolve(program, &here).ok_or("it is not Python, Node, jq or a shell")?;
        let is_followed = resolved.takes_library && resolved.kind != Kind::Jq;
        let served =
            Recipe::new(resolved, &here).and_then(|it| self.borrow(&it, trail, is_whole_hook));
        if served.is_err() && is_followed {
            self.folder.kit().preload(LIBRARY, self.follow.value(trail), program);
        }
        served
    }

    fn borrow(&self, recipe: &Recipe, trail: Trail, is_whole_hook: bool) -> Result<Served, String> {
        let shape = Shape::here()?;
        let agent = recipe.program.variable("CLAUDE_PID").and_then(|id| id.to_str()?.parse().ok());
        let agent = handover::descriptor_holder(agent)?.or(agent);
        let key = keeper::key(recipe, shape, true);
        let Ok(link) = Link::connect(&self.folder.socket(&key)) else {
            if is_whole_hook || self.folder.has_seen(&key) {
                keeper::start(recipe, shape, &self.follow, self.idle, agent.unwrap_or(0));
            }
            return Err("it had not run before with these arguments and variables".into());
        };
        let request = [&[keeper::CALL], &std::process::id().to_ne_bytes()[..], &key].concat();
        let lent = link.send(&request).ok().and_then(|()| Borrowed::receive(link, KEEPER_PATIENCE));
        let mut standby = lent.ok_or("no standby was ready, or its files had changed")?;
        let is_lines_shell = trail.agent != 0 && trail.shell == std::process::id();
        let parent = if is_lines_shell { trail.agent } else { handover::parent_id() };
        if !standby.release(&standby::release_message(trail.call, parent)) {
            return Err("its standby had ended".into());
        }
        Ok(Served { standby, kind: recipe.kind })
    }
}

impl Served {
    fn wait(self) -> Option<ExitStatus> {
        self.standby.wait(self.kind == Kind::Node)
    }
}

fn end_as(status: Option<ExitStatus>) -> ! {
    let Some(status) = status else {
        crate::entry::complain("its keeper was killed, and its status lost");
        #[expect(clippy::exit, reason = "this process stands for the hook")]
        std::process::exit(1);
    };
    handover::end_as(status)
}
