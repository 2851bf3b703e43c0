//! Files on Windows, which take their access list from their folder.

use std::fs::{self, Metadata, OpenOptions};
use std::io;
use std::os::windows::fs::{symlink_dir, symlink_file};
use std::path::{Path, PathBuf};
use std::ptr::{null, null_mut};

use windows_sys::Win32::Security::Authorization::{SE_FILE_OBJECT, SetNamedSecurityInfoW};
use windows_sys::Win32::Security::{
    DACL_SECURITY_INFORMATION, GetSecurityDescriptorDacl, PROTECTED_DACL_SECURITY_INFORMATION,
};

use crate::win32::user::OwnerOnly;
use crate::win32::{check, check_code, wide};

pub(super) const HOME_VARIABLE: &str = "USERPROFILE";
pub(super) const TEMPORARY_FOLDER: (&str, &str) = ("TEMP", r"C:\");

pub(super) fn whole_path(path: &Path) -> io::Result<PathBuf> {
    std::path::absolute(path)
}

pub(super) fn spellings(path: String) -> Vec<String> {
    let slashed = path.replace('\\', "/");
    let in_bash = match slashed.split_once(":/") {
        Some((drive, rest)) if drive.len() == 1 => {
            Some(format!("/{}/{rest}", drive.to_lowercase()))
        }
        _ => None,
    };
    [path, slashed].into_iter().chain(in_bash).collect()
}

pub(super) fn is_own(_file: &Metadata) -> bool {
    false
}

pub(super) fn needs_no_suffix(program: &Path) -> bool {
    program.extension().is_some() && program.is_file()
}

/// The list reaches what the folder already holds, too.
pub(super) fn keep_private(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    // This form of the path may be of any length.
    let (name, private) = (wide(folder.canonicalize()?), OwnerOnly::new()?);
    let (mut is_there, mut list, mut is_default) = (0, null_mut(), 0);
    let what = DACL_SECURITY_INFORMATION | PROTECTED_DACL_SECURITY_INFORMATION;
    // SAFETY: the list points into the descriptor, which outlives both calls.
    unsafe {
        let (descriptor, name) = (private.0.0, name.as_ptr());
        check(GetSecurityDescriptorDacl(descriptor, &mut is_there, &mut list, &mut is_default))?;
        let nobody = null_mut();
        check_code(SetNamedSecurityInfoW(name, SE_FILE_OBJECT, what, nobody, nobody, list, null()))
    }
}

/// The temporary folder is in the user's profile.
pub(super) fn private_scratch() -> tempfile::Builder<'static, 'static> {
    tempfile::Builder::new()
}

pub(super) fn private_file() -> OpenOptions {
    OpenOptions::new()
}

pub(super) fn have_one_owner(_first: &Path, _second: &Path) -> bool {
    true
}

pub(super) fn is_marked_executable(_file: &Metadata) -> bool {
    true
}

/// A running program can be renamed, but not deleted. It waits in a folder until a later change.
pub(super) fn replace_program(new: &Path, program: &Path) -> io::Result<()> {
    let retired = program.with_extension("old");
    for entry in retired.read_dir().into_iter().flatten().flatten() {
        _ = fs::remove_file(entry.path());
    }
    if fs::rename(new, program).is_ok() {
        return Ok(());
    }
    fs::create_dir_all(&retired)?;
    let aside = retired.join(std::process::id().to_string());
    fs::rename(program, &aside)?;
    fs::rename(new, program).inspect_err(|_| _ = fs::rename(&aside, program))
}

pub(super) fn mark_executable(_path: &Path) -> io::Result<()> {
    Ok(())
}

pub(super) fn link(target: &Path, name: &Path) -> io::Result<()> {
    if name.with_file_name(target).is_dir() {
        symlink_dir(target, name)
    } else {
        symlink_file(target, name)
    }
}
