//! Windows's table of processes, asked one process at a time: a snapshot of all takes milliseconds.

use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::path::Path;
use std::ptr::null_mut;

use windows_sys::Wdk::System::Threading::{
    NtQueryInformationProcess, ProcessBasicInformation, ProcessCommandLineInformation,
};
use windows_sys::Win32::Foundation::{FILETIME, UNICODE_STRING};
use windows_sys::Win32::System::Threading::{
    GetProcessTimes, PROCESS_BASIC_INFORMATION, PROCESS_QUERY_LIMITED_INFORMATION,
    PROCESS_SYNCHRONIZE, QueryFullProcessImageNameW,
};

use super::{Entry, Process};
use crate::win32::{check, open_process, outlasts};

pub(super) const START_IS_ONE_NUMBER: bool = true;
/// In UTF-16 units, for a path and for a command line.
const LONGEST: usize = 32_768;

pub(super) fn parent_id() -> u32 {
    open(std::process::id()).and_then(|own| recorded_parent(&own)).unwrap_or(0)
}

pub(crate) fn entry(pid: u32) -> Option<Entry> {
    let process = open(pid)?;
    let start = start_of(&process)?;
    // The parent's id stays on record when the parent ends, and may pass to a younger process.
    let is_older = |&id: &u32| open(id).and_then(|it| start_of(&it)).is_some_and(|it| it <= start);
    Some(Entry {
        process: Process { pid, start: Some(start) },
        parent: recorded_parent(&process).filter(is_older),
        name: name_of(&process).unwrap_or_default(),
    })
}

pub(super) fn arguments(pid: u32) -> Option<Vec<String>> {
    let process = open(pid)?;
    // The answer is a header that points at the text, which follows it.
    let mut room = vec![0_u64; LONGEST / 4 + 4];
    let (handle, size) = (process.as_raw_handle(), size_of_val(&room[..]) as u32);
    // SAFETY: the buffer has `size` bytes, and is read only if the call has filled it.
    let line = unsafe {
        let (class, buffer) = (ProcessCommandLineInformation, room.as_mut_ptr().cast());
        if NtQueryInformationProcess(handle, class, buffer, size, null_mut()) < 0 {
            return None;
        }
        let text = &*buffer.cast::<UNICODE_STRING>();
        std::slice::from_raw_parts(text.Buffer.as_ref()?, usize::from(text.Length) / 2)
    };
    Some(split(&String::from_utf16_lossy(line)))
}

/// A handle to a process that has not ended. One that has is kept while anyone holds it open.
fn open(pid: u32) -> Option<OwnedHandle> {
    let process =
        open_process(pid, PROCESS_QUERY_LIMITED_INFORMATION | PROCESS_SYNCHRONIZE).ok()?;
    outlasts(&process, 0).then_some(process)
}

fn start_of(process: &OwnedHandle) -> Option<u64> {
    let mut times = [FILETIME::default(); 4];
    let [start, end, kernel, user] = times.each_mut().map(std::ptr::from_mut);
    // SAFETY: the handle is open, and there is room for each time.
    check(unsafe { GetProcessTimes(process.as_raw_handle(), start, end, kernel, user) }).ok()?;
    Some(u64::from(times[0].dwHighDateTime) << 32 | u64::from(times[0].dwLowDateTime))
}

fn recorded_parent(process: &OwnedHandle) -> Option<u32> {
    let mut about = PROCESS_BASIC_INFORMATION::default();
    let (handle, size) = (process.as_raw_handle(), size_of_val(&about) as u32);
    // SAFETY: the record is that of the class.
    let status = unsafe {
        let room = (&raw mut about).cast();
        NtQueryInformationProcess(handle, ProcessBasicInformation, room, size, null_mut())
    };
    (status >= 0).then_some(about.InheritedFromUniqueProcessId as u32)
}

fn name_of(process: &OwnedHandle) -> Option<String> {
    let (mut path, mut length) = (vec![0; LONGEST], LONGEST as u32);
    // SAFETY: the buffer has `length` units.
    check(unsafe {
        QueryFullProcessImageNameW(process.as_raw_handle(), 0, path.as_mut_ptr(), &raw mut length)
    })
    .ok()?;
    let path = String::from_utf16_lossy(&path[..length as usize]);
    Some(Path::new(&path).file_stem()?.to_string_lossy().to_lowercase())
}

/// Splits a command line as the C runtime does. The system's function for that is in a library
/// that takes milliseconds to load.
fn split(line: &str) -> Vec<String> {
    let (mut words, mut word) = (Vec::new(), None::<String>);
    let (mut is_quoted, mut backslashes) = (false, 0);
    for character in line.chars() {
        match character {
            ' ' | '\t' if !is_quoted => words.extend(word.take()),
            // Backslashes before a quote count half, and an odd one makes the quote plain text.
            '"' => {
                let word = word.get_or_insert_default();
                word.truncate(word.len() - usize::div_ceil(backslashes, 2));
                if backslashes % 2 == 1 {
                    word.push('"');
                } else {
                    is_quoted = !is_quoted;
                }
            }
            _ => word.get_or_insert_default().push(character),
        }
        backslashes = if character == '\\' { backslashes + 1 } else { 0 };
    }
    words.extend(word);
    words
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_line_is_split_as_the_c_runtime_splits_it() {
        let words = super::split(r#""C:\my tools\a.exe"  "" b\\"c d" e\"f g\\h"#);
        assert_eq!(words, [r"C:\my tools\a.exe", "", r"b\c d", "e\"f", r"g\\h"]);
    }
}
