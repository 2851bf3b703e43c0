//! Reading a held call's arguments from the caller's memory, and finding the file that they name.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Component, Path, PathBuf};

use rustix::io::{Errno, Result};

use super::super::calls::PathArguments;
use super::super::filter::Call;

/// The error for a caller whose memory may not be read. No call gives this one by itself.
pub(super) const UNREADABLE: Errno = Errno::NOTRECOVERABLE;

const PAGE: usize = 4096;
/// The kernel's own limit on the links in one path.
const MAX_LINKS: usize = 40;

/// What a path leads to.
pub(super) enum Target {
    /// A place in a folder that exists, with every link above it followed.
    Path(PathBuf),
    /// Something of the caller's own that has no name: a pipe, a socket or a removed file.
    Nameless,
}

impl Call {
    /// An argument that is a C `int`.
    pub(super) fn integer(&self, index: usize) -> i32 {
        self.arguments[index] as i32
    }

    pub(super) fn bytes(&self, address: u64, length: usize) -> Result<Vec<u8>> {
        let mut bytes = vec![0_u8; length];
        let local = libc::iovec { iov_base: bytes.as_mut_ptr().cast(), iov_len: length };
        let remote = libc::iovec { iov_base: address as *mut _, iov_len: length };
        // SAFETY: the kernel writes at most `length` bytes to `bytes`, and checks the other address.
        let count = unsafe {
            libc::process_vm_readv(self.thread, &raw const local, 1, &raw const remote, 1, 0)
        };
        match usize::try_from(count) {
            Ok(count) if count == length => Ok(bytes),
            Ok(_) => Err(Errno::FAULT),
            Err(_) => match Errno::from_io_error(&std::io::Error::last_os_error()) {
                Some(errno @ (Errno::FAULT | Errno::SRCH)) => Err(errno),
                _ => Err(UNREADABLE),
            },
        }
    }

    /// A pointer or a length, in a structure of the caller's.
    pub(super) fn word(&self, address: u64) -> Result<u64> {
        let bytes = self.bytes(address, 8)?.try_into().map_err(|_| Errno::FAULT)?;
        Ok(u64::from_ne_bytes(bytes))
    }

    /// Reads a page at a time, since the page after a string's end may not exist.
    fn text(&self, address: u64) -> Result<PathBuf> {
        let mut text = Vec::new();
        while text.len() < libc::PATH_MAX as usize {
            let next = address + text.len() as u64;
            let page = self.bytes(next, PAGE - next as usize % PAGE)?;
            let end = page.iter().position(|&byte| byte == 0);
            text.extend(&page[..end.unwrap_or(page.len())]);
            if end.is_some() {
                return Ok(OsString::from_vec(text).into());
            }
        }
        Err(Errno::NAMETOOLONG)
    }

    /// The link in `/proc` for one of the caller's descriptors.
    pub(super) fn descriptor_link(&self, descriptor: i32) -> PathBuf {
        match descriptor {
            libc::AT_FDCWD => format!("/proc/{}/cwd", self.thread).into(),
            _ => format!("/proc/{}/fd/{descriptor}", self.thread).into(),
        }
    }

    pub(super) fn target(&self, arguments: PathArguments, follows_link: bool) -> Result<Target> {
        let descriptor = arguments.descriptor.map_or(libc::AT_FDCWD, |index| self.integer(index));
        let path = match arguments.path.map(|index| self.arguments[index]) {
            None | Some(0) => PathBuf::new(),
            Some(address) => self.text(address)?,
        };
        let is_descriptor = path.as_os_str().is_empty();
        if is_descriptor && descriptor == libc::AT_FDCWD {
            return Err(Errno::NOENT);
        }
        let whole = self.descriptor_link(descriptor).join(path);
        self.resolve(&whole, follows_link || is_descriptor || names_a_folder(&whole))
    }

    /// Walks a path as the kernel would for the caller. `canonicalize` cannot: the last name may
    /// not exist, and `/dev/stderr` must lead to the caller's stream and not the keeper's.
    pub(super) fn resolve(&self, path: &Path, follows_link: bool) -> Result<Target> {
        let own_folder = PathBuf::from(format!("/proc/{}", self.thread));
        let mut pending = names(path);
        let (mut resolved, mut links) = (PathBuf::from("/"), 0);
        while let Some(name) = pending.pop() {
            if name == ".." {
                resolved.pop();
                continue;
            }
            resolved.push(name);
            if resolved == Path::new("/proc/self") || resolved == Path::new("/proc/thread-self") {
                resolved.clone_from(&own_folder);
                continue;
            }
            let is_last = pending.is_empty();
            if is_last && !follows_link {
                break;
            }
            let link = match rustix::fs::readlink(&resolved, Vec::new()) {
                Ok(link) => PathBuf::from(OsString::from_vec(link.into_bytes())),
                Err(Errno::INVAL) => continue,
                Err(Errno::NOENT) if is_last => break,
                Err(errno) => return Err(errno),
            };
            if resolved.starts_with("/proc") && !(link.is_absolute() && link.exists()) {
                // Another process's stream keeps its path in `/proc`, where nothing is writable.
                let is_own = resolved.starts_with(&own_folder);
                return Ok(if is_own { Target::Nameless } else { Target::Path(resolved) });
            }
            links += 1;
            if links > MAX_LINKS {
                return Err(Errno::LOOP);
            }
            resolved.pop();
            if link.is_absolute() {
                resolved = PathBuf::from("/");
            }
            pending.extend(names(&link));
        }
        Ok(Target::Path(resolved))
    }
}

/// The kernel follows a link before a last `/` or `/.`, even when it is asked not to.
fn names_a_folder(path: &Path) -> bool {
    let bytes = path.as_os_str().as_encoded_bytes();
    bytes.ends_with(b"/") || bytes.ends_with(b"/.")
}

/// The names in a path, the last first.
fn names(path: &Path) -> Vec<OsString> {
    let is_name = |part: &Component| matches!(part, Component::Normal(_) | Component::ParentDir);
    path.components().filter(is_name).map(|part| part.as_os_str().to_owned()).rev().collect()
}
