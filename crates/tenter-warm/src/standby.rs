//! One interpreter that waits at its gate.
//!
//! The gate is a private channel, which carries these messages in turn:
//!
//! 1. To the standby: a length in 8 digits, and that many bytes of *lessons*.
//! 2. From it, once it is ready: the files that it has read, each ended by a zero, and another zero.
//! 3. To it, at the event: the call's name in 16 bytes, with the caller's streams; then the id of the
//!    caller's parent in 16 digits.
//! 4. From it: one byte, after which it runs the hook. Without that byte it never does.
//! 5. From it: new lessons.
//!
//! A lesson is a line that names something worth loading or compiling ahead. Only the gate that wrote
//! it can read it. Lessons can hold words of an event, so they are never written to a file.

use std::io::{BufRead, BufReader, Write};
use std::time::SystemTime;

use tenter_system::handover::{Program, Shape, Waiting};

use crate::assets::Assets;
use crate::cold::ColdReason;
use crate::follow::Locations;
use crate::inputs::Inputs;
use crate::interpreter::Invocation;
use crate::kind::Kind;

/// How the standbys of one pool are started.
pub(crate) struct Plan {
    pub(crate) invocation: Invocation,
    pub(crate) assets: Assets,
    pub(crate) shape: Shape,
    pub(crate) owner: Owner,
}

/// Who keeps the pool.
pub(crate) enum Owner {
    Keeper(Locations),
    /// A host, which may want this shell line in front of the interpreter.
    Host(Option<&'static str>),
}

pub(crate) struct Standby {
    pub(crate) waiting: Waiting,
    inputs: Inputs,
}

/// Why there is no standby.
pub(crate) struct Refusal {
    pub(crate) why: ColdReason,
    /// Another try is pointless until one of these changes. None if the cause may be elsewhere.
    inputs: Option<Inputs>,
}

impl Refusal {
    /// Whether another try is known to fail in the same way.
    pub(crate) fn still_holds(&self) -> bool {
        self.inputs.as_ref().is_some_and(Inputs::are_unchanged)
    }
}

impl From<ColdReason> for Refusal {
    fn from(why: ColdReason) -> Self {
        Self { why, inputs: None }
    }
}

impl Standby {
    /// Starts one, and waits until it is ready.
    pub(crate) fn start(plan: &mut Plan, lessons: &str) -> Result<Self, Refusal> {
        let start = SystemTime::now();
        let mut inputs = Inputs::default();
        let locations = match &plan.owner {
            Owner::Keeper(locations) => Some(locations),
            Owner::Host(_) => None,
        };
        let for_host = locations.is_none();
        let gated = plan.invocation.gated(&plan.assets, locations, &mut inputs)?;
        let program = behind_host_shell(&plan.owner, gated.program);
        let mut waiting = Waiting::start(&program, &plan.invocation.folder, plan.shape, for_host)
            .map_err(ColdReason::StandbyNotStarted)?;

        let files = handshake(&waiting, &(gated.greeting + lessons));
        // What is printed now, such as a syntax warning, would be missing from the hook's output.
        let printed = waiting.printed();
        if !printed.is_empty() {
            let said = String::from_utf8_lossy(&printed).trim().replace('\n', " ");
            let why = ColdReason::StandbyPrinted(tenter_base::head(&said, 200).to_string());
            let is_lasting = plan.invocation.kind == Kind::Python && lessons.is_empty();
            return Err(Refusal { why, inputs: is_lasting.then_some(inputs) });
        }
        let files = files.ok_or(ColdReason::StandbyEndedEarly)?;
        inputs.add_list(&files, &plan.invocation.folder)?;
        if !inputs.were_settled_at(start) {
            return Err(ColdReason::FilesChanging.into());
        }
        waiting.hide();
        Ok(Self { waiting, inputs })
    }

    /// Whether it is alive, and has read the same files as a new interpreter would.
    pub(crate) fn is_fresh(&self) -> bool {
        !self.waiting.has_ended() && self.inputs.are_unchanged()
    }
}

/// The message that lets a standby go on. A `parent` of 0 leaves it its own.
pub(crate) fn release_message(call: &str, parent: u32) -> Vec<u8> {
    format!("{call}{parent:016}").into_bytes()
}

fn behind_host_shell(owner: &Owner, program: Program) -> Program {
    match owner {
        Owner::Host(Some(line)) => {
            let shell = ["/bin/sh", "-c", line, "/bin/sh"].map(Into::into);
            let arguments = shell.into_iter().chain(program.arguments).collect();
            Program { path: "/bin/sh".into(), arguments, ..program }
        }
        _ => program,
    }
}

/// Gives the standby its lessons, and gets its list of files.
fn handshake(waiting: &Waiting, lessons: &str) -> Option<Vec<u8>> {
    let mut gate = waiting.gate();
    gate.write_all(format!("{:08}{lessons}", lessons.len()).as_bytes()).ok()?;
    let mut gate = BufReader::new(gate);
    let mut files = Vec::new();
    loop {
        match gate.read_until(0, &mut files).ok()? {
            0 => return None,
            1 if files.ends_with(&[0]) => return Some(files),
            _ => {}
        }
    }
}
