//! Renames, which an overlay cannot always do.
//!
//! It refuses to rename a real folder, or to move anything to another overlay. `mv` then copies
//! instead, but `os.replace` and `fs.rename` fail. So the keeper does the copying for them.

use std::fs;
use std::io;
use std::os::unix::fs::symlink;
use std::path::Path;

use rustix::fs::{CWD, RenameFlags, renameat_with};
use rustix::io::{Errno, Result};
use walkdir::WalkDir;

use super::super::calls::PathArguments;
use super::super::filter::{Answer, Call};
use super::super::overlay::Covered;
use super::caller::Target;
use super::files::Expects;
use super::{Supervisor, Writable};
use crate::contain::attributes::copy_attributes;

impl Supervisor {
    pub(super) fn judge_rename(
        &mut self,
        call: &Call,
        from: PathArguments,
        to: PathArguments,
        flags: Option<usize>,
    ) -> Result<Answer> {
        let (Target::Path(from), Target::Path(to)) =
            (call.target(from, false)?, call.target(to, false)?)
        else {
            return Ok(Answer::Proceed);
        };
        self.require_writable(call, &from, Expects::Existing)?;
        self.require_writable(call, &to, Expects::Either)?;

        let Writable::Overlays(covered) = &self.writable else { return Ok(Answer::Proceed) };
        let (Some(source), Some(destination)) = (cover_of(&from, covered), cover_of(&to, covered))
        else {
            return Ok(Answer::Proceed);
        };
        let flags = flags.map_or(0, |index| call.integer(index).cast_unsigned());
        let flags = RenameFlags::from_bits_retain(flags);
        let is_folder = from.symlink_metadata().is_ok_and(|metadata| metadata.is_dir());
        let may_be_refused = is_folder || source.folder != destination.folder;
        // Between two real devices it would have failed outside as well.
        if !may_be_refused
            || source.device != destination.device
            || flags.contains(RenameFlags::EXCHANGE)
        {
            return Ok(Answer::Proceed);
        }
        match renameat_with(CWD, &from, CWD, &to, flags) {
            Err(Errno::XDEV) => move_by_copying(&from, &to, flags)
                .map_err(|error| Errno::from_io_error(&error).unwrap_or(Errno::XDEV))?,
            renamed => renamed?,
        }
        Ok(Answer::Succeed)
    }
}

fn cover_of<'a>(path: &Path, covered: &'a [Covered]) -> Option<&'a Covered> {
    let above = covered.iter().filter(|covered| path.starts_with(&covered.folder));
    above.max_by_key(|covered| covered.folder.as_os_str().len())
}

/// The copy is made beside its place and then renamed, so that it appears whole or not at all.
fn move_by_copying(from: &Path, to: &Path, flags: RenameFlags) -> io::Result<()> {
    let beside = tempfile::tempdir_in(to.parent().unwrap_or(to))?;
    let staged = beside.path().join("moved");
    let mut folders = Vec::new();
    for entry in WalkDir::new(from).follow_root_links(false) {
        let entry = entry?;
        let inside = entry.path().strip_prefix(from).map_err(io::Error::other)?;
        let copy: std::path::PathBuf = staged.iter().chain(inside).collect();
        let metadata = entry.metadata()?;
        if metadata.is_dir() {
            fs::create_dir(&copy)?;
            folders.push((metadata, copy));
        } else if metadata.is_symlink() {
            symlink(entry.path().read_link()?, &copy)?;
        } else if metadata.is_file() {
            fs::copy(entry.path(), &copy)?;
            fs::File::open(&copy)?.set_modified(metadata.modified()?)?;
        }
    }
    for (real, copy) in &folders {
        copy_attributes(real, copy)?;
    }
    renameat_with(CWD, &staged, CWD, to, flags)?;
    fs::remove_file(from).or_else(|_| fs::remove_dir_all(from))
}
