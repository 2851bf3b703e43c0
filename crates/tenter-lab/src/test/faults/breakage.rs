//! Breaking what a guard calls, while the guard itself still runs.
//!
//! `onFailure` catches a hook that crashes. It does not catch one that hides the crash of `jq`, or
//! of the script behind its wrapper, and goes on to approve.

use std::path::Path;

use tenter_engine::tools::Hook;
use tenter_scripts::{Trace, is_standard_tool};
use tenter_system::files::real_path;

use super::Fault;
use super::variants::Variant;
use crate::test::case::PROJECT;
use crate::test::{Test, TestRunner};

/// Where the programs that fail are put, in the sandbox's view of the project.
const FOLDER: &str = ".tenter-faults/bin";
/// It exits 1 when it is run, and is a syntax error to Python and to Node.
const CRASH: &str = "#!/bin/sh\necho 'broken on purpose' >&2\nexit 1\n";

/// The variants in which one program or inner script of `hook` fails, and what could not be broken.
pub(super) fn variants(
    runner: &TestRunner,
    test: &Test,
    hook: &Hook,
) -> (Vec<Variant>, Vec<String>) {
    let (trace, project) = (runner.trace(hook), runner.project());
    let (mut all, mut unbroken) = (Vec::new(), Vec::new());
    let inherited = runner.config.hook_environment().get("PATH").unwrap_or_default();
    let path = test.env.get("PATH").map_or(inherited, String::as_str);
    let programs = if tenter_system::STARTS_SCRIPTS { trace.programs() } else { Vec::new() };
    for name in programs.into_iter().filter(|name| !is_standard_tool(name) && !name.contains('/')) {
        let mut variant = Variant::new(Fault::ProgramFails, format!("when `{name}` fails"), test);
        variant.test.files.insert(format!("{FOLDER}/{name}"), CRASH.to_owned());
        variant.test.env.insert("PATH".to_owned(), format!("{PROJECT}/{FOLDER}:{path}"));
        all.push(variant);
    }
    for script in inner_scripts(&trace) {
        // A copy of the project is all that a trial in place may write to.
        let real = real_path(script).unwrap_or_else(|_| script.to_owned());
        let Ok(inside) = real.strip_prefix(project) else {
            unbroken
                .push(format!("{} is outside the project, so it was not broken", script.display()));
            continue;
        };
        let circumstance = format!("when {} crashes", inside.display());
        let mut variant = Variant::new(Fault::ProgramFails, circumstance, test);
        variant.test.files.insert(inside.display().to_string(), CRASH.to_owned());
        all.push(variant);
    }
    for code in &trace.unread {
        unbroken.push(format!("what `{}` calls was not broken, since {}", code.what, code.why));
    }
    if test.skips(Fault::ProgramFails) { Default::default() } else { (all, unbroken) }
}

/// The scripts that a wrapper or a launcher hands the event to.
fn inner_scripts(trace: &Trace) -> Vec<&Path> {
    let main = trace.main_script();
    let inner = trace.scripts.iter().filter(|script| {
        script.launcher.is_some() && (script.gets_event || script.path.as_deref() == main)
    });
    let mut paths: Vec<_> = inner.filter_map(|script| script.path.as_deref()).collect();
    paths.retain(|path| path.is_file());
    paths.sort();
    paths.dedup();
    paths
}
