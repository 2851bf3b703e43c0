//! Following a hook from program to program.
//!
//! These functions stand in front of the C library's ways to start a program. An interpreter is
//! started through Tenter, which may have a standby for it. A shell or launcher gets this library in
//! turn. Anything else, and anything that goes wrong, is left to the real function, unchanged.
//!
//! They may run between `vfork` and `exec`, so they use nothing but the stack.

use core::ffi::{CStr, c_char, c_int, c_void};
use core::mem::transmute;
use core::ptr::null;

use crate::kind::{self, HEAD, Kind};
use crate::setup::{self, FOLLOW, PRELOAD};
use crate::{NEXT, close, dlsym, read};

type Text = *const c_char;
type List = *const Text;
type Execve = unsafe extern "C" fn(Text, List, List) -> c_int;
type Execvp = unsafe extern "C" fn(Text, List) -> c_int;
type Spawn = unsafe extern "C" fn(*mut c_int, Text, *const u8, *const u8, List, List) -> c_int;

const LONGEST_LIST: usize = 1024;
const LONGEST_PATH: usize = 1024;
const MAY_READ: c_int = 4;
const MAY_RUN: c_int = 1;
/// Read only, without blocking, and closed on exec.
const OPEN_FLAGS: c_int = 0o2004000;

unsafe extern "C" {
    static environ: List;
    fn access(path: Text, mode: c_int) -> c_int;
    fn open(path: Text, flags: c_int, ...) -> c_int;
    fn dlvsym(handle: isize, name: Text, version: Text) -> *mut c_void;
}

static mut REAL: [usize; 5] = [0; 5];

/// Looking a function up is not safe after `vfork`, so it is done as the library loads.
pub(crate) fn find_real_functions() {
    let names = [c"execve", c"execvp", c"posix_spawn", c"posix_spawnp", c"getppid"];
    // SAFETY: the names are strings, and nothing reads the table yet.
    unsafe {
        REAL = names.map(|name| {
            // Without a version, an older C library gives an outdated `posix_spawn`.
            let is_versioned =
                cfg!(target_arch = "x86_64") && name.to_bytes().starts_with(b"posix");
            if is_versioned {
                dlvsym(NEXT, name.as_ptr(), c"GLIBC_2.15".as_ptr()) as usize
            } else {
                dlsym(NEXT, name.as_ptr()) as usize
            }
        });
    }
}

/// Another library's start-up code may start a program before this one's has run.
fn real(index: usize) -> usize {
    // SAFETY: the table is written once, while the process has one thread.
    unsafe {
        if REAL[0] == 0 {
            find_real_functions();
        }
        (&raw const REAL).cast::<usize>().add(index).read()
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn execve(path: Text, arguments: List, variables: List) -> c_int {
    // SAFETY: the arguments are the caller's, for a function of this signature.
    unsafe {
        let real: Execve = transmute(real(0));
        divert(path, arguments, variables, &mut |a, b, c| real(a, b, c));
        real(path, arguments, variables)
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn execv(path: Text, arguments: List) -> c_int {
    // SAFETY: as for `execve`.
    unsafe { execve(path, arguments, environ) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn execvp(name: Text, arguments: List) -> c_int {
    // SAFETY: as for `execve`.
    unsafe {
        let (execve, execvp): (Execve, Execvp) = (transmute(real(0)), transmute(real(1)));
        if let Some(path) = search(name, &mut [0; LONGEST_PATH]) {
            divert(path, arguments, environ, &mut |a, b, c| execve(a, b, c));
        }
        execvp(name, arguments)
    }
}

#[unsafe(no_mangle)]
extern "C" fn getppid() -> c_int {
    // SAFETY: the real function has this signature.
    let real: extern "C" fn() -> c_int = unsafe { transmute(real(4)) };
    setup::get().and_then(setup::Setup::parent_without_prefix).unwrap_or_else(|| real())
}

macro_rules! spawn {
    ($name:ident, $index:literal) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(
            id: *mut c_int,
            path: Text,
            actions: *const u8,
            attributes: *const u8,
            arguments: List,
            variables: List,
        ) -> c_int {
            // SAFETY: as for `execve`.
            unsafe {
                let real: Spawn = transmute(real($index));
                let mut start = |a, b, c| real(id, a, actions, attributes, b, c);
                // The actions may change the folder, and with it what another path means.
                let is_absolute = !path.is_null() && *path as u8 == b'/';
                if is_absolute && divert(path, arguments, variables, &mut start) == Some(0) {
                    return 0;
                }
                start(path, arguments, variables)
            }
        }
    };
}

spawn!(posix_spawn, 2);
spawn!(posix_spawnp, 3);

/// Calls `start` with what should be started in this program's place, if anything.
unsafe fn divert(
    path: Text,
    arguments: List,
    variables: List,
    start: &mut dyn FnMut(Text, List, List) -> c_int,
) -> Option<c_int> {
    let setup = setup::get()?;
    let mut list = [null(); LONGEST_LIST];
    // SAFETY: the pointers are those of an `exec`, and the setup's texts end in a zero.
    unsafe {
        let (old_arguments, old_variables) = (items(arguments)?, items(variables)?);
        if path.is_null() || value(old_variables, PRELOAD).is_some() || access(path, MAY_RUN) != 0 {
            return None;
        }
        let (preload, follow) = (setup.preload.as_ptr().cast(), setup.follow.as_ptr().cast());
        if kind_of(path)? == Kind::Launcher {
            join(&mut list, old_variables, &[preload, follow])?;
            let is_there = access(preload.add(PRELOAD.len()), MAY_READ) == 0;
            return is_there.then(|| start(path, arguments, list.as_ptr()));
        }
        let tenter = setup.tenter.as_ptr().cast();
        let before =
            [tenter, c"warm".as_ptr(), c"--inner".as_ptr(), follow.add(FOLLOW.len()), path];
        join(&mut list, &before, old_arguments)?;
        Some(start(tenter, list.as_ptr(), variables))
    }
}

/// The kind of the program, or of the one that its `#!` line names.
unsafe fn kind_of(path: Text) -> Option<Kind> {
    let (mut head, mut interpreter) = ([0; HEAD], [0; 256]);
    // SAFETY: both paths end in a zero.
    unsafe {
        let mut name = CStr::from_ptr(path).to_bytes();
        let mut length = read_head(path, &mut head)?;
        if let Some((program, _)) = kind::shebang(head.get(..length)?) {
            let room = interpreter.get_mut(..program.len())?;
            room.copy_from_slice(program);
            name = room;
            length = read_head(name.as_ptr().cast(), &mut head)?;
        }
        let kind = kind::of_name(name.rsplit(|&byte| byte == b'/').next()?)?;
        let head = head.get(..length)?;
        // A shell runs a file that is no program as a script, and only the shell knows how.
        let is_program = head.starts_with(b"\x7fELF");
        let is_usable =
            if kind == Kind::Launcher { kind::uses_system_loader(head) } else { is_program };
        is_usable.then_some(kind)
    }
}

unsafe fn read_head(path: Text, head: &mut [u8; HEAD]) -> Option<usize> {
    // SAFETY: the path ends in a zero, and the buffer is as long as the read.
    unsafe {
        let file = open(path, OPEN_FLAGS);
        if file < 0 {
            return None;
        }
        let length = read(file, head.as_mut_ptr().cast(), HEAD);
        close(file);
        length.try_into().ok()
    }
}

/// The file that `execvp` would try first.
unsafe fn search(name: Text, room: &mut [u8; LONGEST_PATH]) -> Option<Text> {
    // SAFETY: the name and the environment are the caller's, and each path ends in a zero.
    unsafe {
        let wanted = CStr::from_ptr(name).to_bytes_with_nul();
        if wanted.contains(&b'/') {
            return Some(name);
        }
        for folder in value(items(environ)?, b"PATH=")?.split(|&byte| byte == b':') {
            if folder.is_empty() || folder.len() + 1 + wanted.len() > LONGEST_PATH {
                return None;
            }
            let path = folder.iter().chain(b"/").chain(wanted);
            room.iter_mut().zip(path).for_each(|(place, &byte)| *place = byte);
            if access(room.as_ptr().cast(), MAY_RUN) == 0 {
                return Some(room.as_ptr().cast());
            }
        }
        None
    }
}

unsafe fn items<'a>(list: List) -> Option<&'a [Text]> {
    // SAFETY: a list that is not null ends in a null.
    unsafe {
        list.as_ref()?;
        let count = (0..).take_while(|&index| !(*list.add(index)).is_null()).count();
        Some(core::slice::from_raw_parts(list, count))
    }
}

unsafe fn value<'a>(variables: &[Text], name: &[u8]) -> Option<&'a [u8]> {
    // SAFETY: each variable is a string.
    variables.iter().find_map(|&text| unsafe { CStr::from_ptr(text) }.to_bytes().strip_prefix(name))
}

/// Fills the start of `list`, and leaves a null after that.
fn join(list: &mut [Text; LONGEST_LIST], first: &[Text], second: &[Text]) -> Option<()> {
    let room = list[..LONGEST_LIST - 1].get_mut(..first.len() + second.len())?;
    room.iter_mut().zip(first.iter().chain(second)).for_each(|(place, &text)| *place = text);
    Some(())
}
