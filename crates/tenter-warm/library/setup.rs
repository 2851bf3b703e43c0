//! What the library does as it is loaded: it takes the two variables that brought it here out of the
//! environment, before the program can see them.

#![cfg_attr(jq, allow(dead_code))]

use core::ffi::{CStr, c_char, c_int};
use core::ptr::{null, null_mut};

use crate::getpid;

pub(crate) const PRELOAD: &[u8] = b"LD_PRELOAD=";
/// Its value is a call's name; two process ids, for the line's own shell and for the agent; Tenter's
/// program; a line break; and Tenter's state folder.
pub(crate) const FOLLOW: &[u8] = b"TENTER_WARM_FOLLOW=";
const CALL_LENGTH: usize = 16;
const ID_LENGTH: usize = 10;
const SHELL_AT: usize = FOLLOW.len() + CALL_LENGTH;
const AGENT_AT: usize = SHELL_AT + ID_LENGTH;
const ROOM: usize = 1024;

/// Copies, since a program that sets its title overwrites the first environment.
pub(crate) struct Setup {
    pub(crate) preload: [u8; ROOM],
    pub(crate) follow: [u8; ROOM],
    pub(crate) tenter: [u8; ROOM],
}

static mut SETUP: Setup = Setup { preload: [0; ROOM], follow: [0; ROOM], tenter: [0; ROOM] };

/// None if the library was loaded only as an add-on.
pub(crate) fn get() -> Option<&'static Setup> {
    // SAFETY: it is written only before the program's own code runs.
    let setup = unsafe { &*(&raw const SETUP) };
    (setup.tenter[0] != 0).then_some(setup)
}

pub(crate) fn set_call(call: &[u8; CALL_LENGTH]) {
    // SAFETY: the gate calls this before the hook runs, so nothing reads it meanwhile.
    let setup = unsafe { &mut *(&raw mut SETUP) };
    setup.follow[FOLLOW.len()..][..CALL_LENGTH].copy_from_slice(call);
}

#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: unsafe extern "C" fn(c_int, *const *const c_char, *mut *const c_char) = on_load;

#[cfg_attr(jq, allow(unused_variables))]
unsafe extern "C" fn on_load(
    argument_count: c_int,
    arguments: *const *const c_char,
    variables: *mut *const c_char,
) {
    #[cfg(not(jq))]
    crate::follow::find_real_functions();
    if variables == null_mut() {
        return;
    }
    // SAFETY: the loader passes the environment, a list of strings that ends in a null.
    unsafe {
        let count = (0..).take_while(|&index| !(*variables.add(index)).is_null()).count();
        // Whoever asks for the library puts these two last.
        let [.., preload, follow] = core::slice::from_raw_parts_mut(variables, count) else {
            return;
        };
        let texts = (CStr::from_ptr(*preload).to_bytes(), CStr::from_ptr(*follow).to_bytes());
        if texts.0.starts_with(PRELOAD) && texts.1.starts_with(FOLLOW) {
            (*preload, *follow) = (null(), null());
            remember(&mut *(&raw mut SETUP), texts.0, texts.1);
            // A standby has no call yet, and no shell came before it.
            #[cfg(not(jq))]
            if texts.1.get(FOLLOW.len()..AGENT_AT) == Some(&[b'0'; CALL_LENGTH + ID_LENGTH]) {
                let count = argument_count as usize;
                crate::ending::prepare(core::slice::from_raw_parts(arguments, count));
            }
        }
    }
}

fn remember(setup: &mut Setup, preload: &[u8], follow: &[u8]) -> Option<()> {
    let copy = |to: &mut [u8; ROOM], text: &[u8]| {
        to[..ROOM - 1].get_mut(..text.len()).map(|room| room.copy_from_slice(text))
    };
    let tenter = follow.get(AGENT_AT + ID_LENGTH..)?.split(|&byte| byte == b'\n').next()?;
    copy(&mut setup.preload, preload)?;
    copy(&mut setup.follow, follow)?;
    // The first process to load the library is the line's shell.
    if setup.id_at(SHELL_AT) == 0 {
        let mut rest = getpid();
        for digit in setup.follow[SHELL_AT..AGENT_AT].iter_mut().rev() {
            (*digit, rest) = (b'0' + (rest % 10) as u8, rest / 10);
        }
    }
    copy(&mut setup.tenter, tenter)
}

impl Setup {
    /// Behind a prefix, one more shell can stand between the agent and the line's own. This gives
    /// the agent if it would otherwise have been this process's parent.
    pub(crate) fn parent_without_prefix(&self) -> Option<c_int> {
        let agent = self.id_at(AGENT_AT);
        (agent != 0 && self.id_at(SHELL_AT) == getpid()).then_some(agent)
    }

    fn id_at(&self, start: usize) -> c_int {
        let digits = self.follow.iter().skip(start).take(ID_LENGTH);
        digits.fold(0, |id, digit| id * 10 + c_int::from(digit & 0xf))
    }
}
