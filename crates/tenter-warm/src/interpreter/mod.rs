//! Which starts of an interpreter can be made ahead, and how each is held at its gate.
//!
//! An option or a variable can make an interpreter read a file or run code as it starts. So each
//! interpreter has a list of those that are known not to, and any other means a cold run.

mod jq;
mod node;
mod python;

use std::path::{Path, PathBuf};

use tenter_system::handover::Program;

use crate::assets::{Assets, LIBRARY};
use crate::calls::NAME_LENGTH;
use crate::cold::ColdReason;
use crate::follow::{self, CallContext, Locations};
use crate::inputs::Inputs;
use crate::kind::{self, Kind};
use crate::resolve::Resolved;

/// What every program reads as it starts: where its libraries are, and the time zone.
const SYSTEM_FILES: [&str; 2] = ["/etc/ld.so.cache", "/etc/localtime"];

/// One start of an interpreter that a standby can serve.
#[derive(Clone)]
pub(crate) struct Invocation {
    pub(crate) program: Program,
    pub(crate) kind: Kind,
    pub(crate) folder: PathBuf,
    takes_library: bool,
    /// A file that the interpreter compiles before its gate.
    script: Option<PathBuf>,
    /// While these are unchanged, Python is known to stop at its gate.
    checked_files: Option<Inputs>,
}

/// A standby to start.
pub(crate) struct GatedProgram {
    pub(crate) program: Program,
    /// A line that the gate expects before its lessons.
    pub(crate) greeting: String,
}

impl Invocation {
    /// Fails with the reason for a cold run. Every call runs this, so it must stay quick.
    pub(crate) fn new(resolved: Resolved, folder: &Path) -> Result<Self, ColdReason> {
        let Resolved { program, kind, takes_library } = resolved;
        let words = program.arguments.iter().skip(1).map(|word| word.to_str());
        let words: Vec<&str> = words.collect::<Option<_>>().ok_or(ColdReason::ArgumentNotText)?;
        refuse_variables(&program, "LD_", &["LD_LIBRARY_PATH"])?;
        refuse_variables(&program, "DYLD_", &[])?;
        let script = match kind {
            Kind::Python => python::check(&program, &words)?.map(|script| folder.join(script)),
            Kind::Node => node::check(&program, &words).map(|()| None)?,
            Kind::Jq => jq::check(&words, takes_library).map(|()| None)?,
            Kind::Launcher => return Err(ColdReason::NoInterpreter),
        };
        if script.as_ref().is_some_and(|script| !script.is_file()) {
            return Err(ColdReason::ScriptNotAFile);
        }
        Ok(Self {
            program,
            kind,
            folder: folder.to_owned(),
            takes_library,
            script,
            checked_files: None,
        })
    }

    /// How to start a standby. What it will read, as far as that is known, is added to `inputs`.
    pub(crate) fn gated(
        &mut self,
        assets: &Assets,
        locations: Option<&Locations>,
        inputs: &mut Inputs,
    ) -> Result<GatedProgram, ColdReason> {
        let file = self.folder.join(&self.program.path);
        inputs.add_with_real_path(&file);
        self.script.iter().for_each(|script| inputs.add_with_real_path(script));
        SYSTEM_FILES.iter().for_each(|path| inputs.add(path));
        // A version manager's shim would choose its interpreter too early, before the event.
        let real = file.canonicalize()?;
        if kind::of_name(real.file_name().unwrap_or_default().as_encoded_bytes()) != Some(self.kind)
        {
            return Err(ColdReason::LinkedInterpreter(real));
        }
        assets.install("").map_err(ColdReason::GateNotWritten)?;
        let mut gated = match self.kind {
            Kind::Python => python::gated(self, assets, inputs)?,
            Kind::Node => node::gated(self, assets, inputs)?,
            Kind::Jq | Kind::Launcher => return jq::gated(self, assets, inputs),
        };
        if let Some(locations) = locations
            && self.takes_library
        {
            // A name of zeros tells the library that it is in a standby.
            let value = follow::encode(CallContext::new(&"0".repeat(NAME_LENGTH)), locations);
            assets.preload(LIBRARY, value, &mut gated.program);
        }
        Ok(gated)
    }
}

/// Fails for a variable whose name begins with `prefix`, unless it is `known`.
fn refuse_variables(program: &Program, prefix: &str, known: &[&str]) -> Result<(), ColdReason> {
    let mut names = program.environment.iter().filter_map(|(name, _)| name.to_str());
    match names.find(|name| name.starts_with(prefix) && !known.contains(name)) {
        Some(name) => Err(ColdReason::UnknownVariable(name.to_owned())),
        None => Ok(()),
    }
}
