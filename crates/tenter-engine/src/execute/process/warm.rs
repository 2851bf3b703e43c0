//! Starting hooks that begin with `tenter warm --`.
//!
//! A standby is an interpreter that was started ahead of time. With
//! [`Options::warm`](crate::Options::warm) the engine keeps the standbys itself, which saves
//! starting the `tenter warm` wrapper.

use tenter_system::child;
use tenter_system::handover::CAN_ADOPT;
pub(super) use tenter_warm::Call;
pub(crate) use tenter_warm::Standbys;
use tenter_warm::{Hook, IF_INSTALLED};

use super::{Launch, Unwrapped, start};
use crate::execute::Services;

/// Starts the hook without its wrapper. `None` means that nothing was started, and that the caller
/// must run the hook as it is written.
pub(in crate::execute) fn start_warm(
    launch: &Launch<'_>,
    in_shell: bool,
    services: &Services,
) -> Option<Unwrapped> {
    if !CAN_ADOPT {
        return None;
    }
    let hook = behind_wrapper(launch, in_shell)?;
    // In shell form a shell stays in front, for the variables that it sets and for the way in which
    // it reports a missing program or a signal.
    let shell = if !in_shell {
        None
    } else if launch.args[1].starts_with(IF_INSTALLED) {
        Some(r#"exec "$@""#)
    } else {
        Some(r#"(exec "$@")"#)
    };
    let (call, standby) = services.standbys.begin(&hook, shell).unzip();
    let started = match standby.flatten() {
        Some(standby) => child::adopt(standby, &services.tasks),
        None => {
            let shell = shell.into_iter().flat_map(|line| ["/bin/sh", "-c", line, "/bin/sh"]);
            let own = hook.command.iter().map(|word| word.to_string_lossy().into_owned());
            let mut words = shell.map(String::from).chain(own);
            let (program, args) = (words.next()?.into(), words.collect());
            let cold = Launch { program, args, own: launch.own.clone(), ..*launch };
            start(&cold, &services.tasks)
        }
    };
    Some(Unwrapped { started: started.ok()?, call })
}

fn behind_wrapper(launch: &Launch, in_shell: bool) -> Option<Hook> {
    let written = match (in_shell, &launch.args[..]) {
        (true, [flag, text]) if flag == "-c" && text.contains("warm") => {
            Hook::in_shell(text, launch.cwd, launch.variables())
        }
        (false, [verb, ..]) if verb == "warm" => {
            let words =
                [launch.program.clone()].into_iter().chain(launch.args.iter().map(Into::into));
            Hook::new(words, launch.cwd, launch.variables())
        }
        _ => return None,
    };
    written.unwrapped()
}
