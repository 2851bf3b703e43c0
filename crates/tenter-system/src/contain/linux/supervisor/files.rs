//! Calls that write to files.
//!
//! The mounts or Landlock refuse most of these by themselves. They are judged here too so that the
//! refusal is seen, and because each lets some through: a read-only mount lets a named pipe be
//! written to, and Landlock lets a file's mode, owner and times be changed.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustix::fs::{Access, StatVfsMountFlags, access, statvfs};
use rustix::io::{Errno, Result};
use rustix::process::{getegid, geteuid};

use super::super::HARMLESS_DEVICES;
use super::super::calls::{FileAction, Links, PathArguments, WRITING};
use super::super::filter::{Answer, Call};
use super::super::overlay::Covered;
use super::caller::Target;
use super::{Supervisor, Writable};
use crate::contain::RefusalKind;
use crate::contain::repository::is_object_store;

/// What a call requires of the path that it names.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Expects {
    Existing,
    Missing,
    Either,
}

impl Supervisor {
    pub(super) fn judge_file(
        &mut self,
        call: &Call,
        action: FileAction,
        arguments: PathArguments,
    ) -> Result<Answer> {
        let (expects, follows_link) = match action {
            FileAction::Open(flags) => opening(call.integer(flags)),
            FileAction::OpenWithStructure => {
                let flags = call.word(call.arguments[2])? as i32;
                if flags.cast_unsigned() & WRITING == 0 {
                    return Ok(Answer::Proceed);
                }
                opening(flags)
            }
            #[cfg(target_arch = "x86_64")]
            FileAction::OpenToReplace => (Expects::Either, true),
            FileAction::Create => (Expects::Missing, false),
            FileAction::Remove => (Expects::Existing, false),
            FileAction::Modify(links) | FileAction::SetTimes(links) => {
                (Expects::Existing, follows(call, links))
            }
        };
        let Target::Path(path) = call.target(arguments, follows_link)? else {
            return Ok(Answer::Proceed);
        };
        let is_opening = matches!(action, FileAction::Open(_) | FileAction::OpenWithStructure);
        let is_device = HARMLESS_DEVICES.iter().any(|device| path == Path::new(device));
        if is_device && (is_opening || expects == Expects::Either) {
            return Ok(Answer::Proceed);
        }
        if matches!(action, FileAction::SetTimes(_)) {
            if is_device {
                return Ok(Answer::Succeed);
            }
            // Git does this to the objects that a copy borrows, and manages without.
            if path.ancestors().any(is_object_store) && !self.is_writable(&path) {
                return Err(Errno::ROFS);
            }
        }
        self.require_writable(call, &path, expects)?;
        Ok(Answer::Proceed)
    }

    /// Where the call would have failed anyway, it gets that error and is not noted.
    pub(super) fn require_writable(
        &mut self,
        call: &Call,
        path: &Path,
        expects: Expects,
    ) -> Result<()> {
        if self.is_writable(path) {
            return Ok(());
        }
        let exists = path.symlink_metadata().is_ok();
        match expects {
            Expects::Existing if !exists => return Err(Errno::NOENT),
            Expects::Missing if exists => return Err(Errno::EXIST),
            _ => {}
        }
        let folder = path.parent().unwrap_or(path);
        let is_forbidden = |path: &Path| access(path, Access::WRITE_OK) == Err(Errno::ACCESS);
        if is_forbidden(folder) && (!exists || is_forbidden(path)) {
            return Err(Errno::ACCESS);
        }
        if !is_dispensable(path) {
            self.note(call, RefusalKind::Write, path.to_string_lossy());
        }
        Err(Errno::ROFS)
    }

    fn is_writable(&self, path: &Path) -> bool {
        match &self.writable {
            Writable::Folder(folder) => path.starts_with(folder),
            Writable::Overlays(covered) => {
                // A link is written to in its folder, and `statvfs` would follow it.
                let is_file = path.symlink_metadata().is_ok_and(|metadata| !metadata.is_symlink());
                let place = if is_file { path } else { path.parent().unwrap_or(path) };
                let mount = statvfs(place);
                mount.is_ok_and(|mount| !mount.f_flag.contains(StatVfsMountFlags::RDONLY))
                    && !has_foreign_owner(path, covered)
            }
        }
    }
}

fn opening(flags: i32) -> (Expects, bool) {
    let has = |flag: i32| flags & flag != 0;
    if has(libc::O_CREAT) && has(libc::O_EXCL) {
        return (Expects::Missing, false);
    }
    let expects = if has(libc::O_CREAT) { Expects::Either } else { Expects::Existing };
    (expects, !has(libc::O_NOFOLLOW))
}

fn follows(call: &Call, links: Links) -> bool {
    match links {
        Links::Followed => true,
        Links::NotFollowed => false,
        Links::ByFlags(flags) => call.integer(flags) & libc::AT_SYMLINK_NOFOLLOW == 0,
    }
}

/// An overlay copies a file, and the folders above it, before it writes. It cannot copy one whose
/// owner or group has no id in the namespace.
fn has_foreign_owner(path: &Path, covered: &[Covered]) -> bool {
    let (user, group) = (geteuid(), getegid());
    if user.is_root() || path.starts_with("/dev/pts") || path == Path::new("/dev/ptmx") {
        return false;
    }
    let is_top = |folder: &Path| covered.iter().any(|covered| covered.folder == folder);
    let copied = path.ancestors().take_while(|folder| !is_top(folder));
    let mut owners = copied.filter_map(|path| path.symlink_metadata().ok());
    owners.any(|owner| owner.uid() != user.as_raw() || owner.gid() != group.as_raw())
}

/// Programs carry on unchanged when they cannot write these. A process's `mem` is written to when
/// a standby's command line is hidden, which may fail.
fn is_dispensable(path: &Path) -> bool {
    let is_own_setting = path.starts_with("/proc")
        && ["comm", "oom_score_adj", "coredump_filter", "mem"].iter().any(|it| path.ends_with(it));
    is_own_setting || path.iter().any(|name| name == "__pycache__")
}
