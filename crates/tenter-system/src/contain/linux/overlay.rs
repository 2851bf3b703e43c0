//! Making every file read-only, and covering some folders with overlays.
//!
//! An overlay shows a real folder and keeps what is written to it in a separate *upper* folder.
//! Those are all under the keeper's working directory, where `layers` reads them from outside.

use std::ffi::{CString, OsString};
use std::fs::{self, File};
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags, XattrFlags};
use rustix::mount::{self, MountFlags, MountPropagationFlags, UnmountFlags};
use rustix::process::{getegid, geteuid};

use super::{HARMLESS_DEVICES, explained};
use crate::contain::plan::Plan;

/// Beside a mount, a file up to this size is copied so that it can be written to.
const COPIED_BYTES: u64 = 4 << 20;

/// A folder that has an overlay.
pub(super) struct Covered {
    pub(super) folder: PathBuf,
    /// The device that the real folder is on.
    pub(super) device: u64,
}

/// The folder whose overlay would let `path` be written to.
pub(in crate::contain) fn folder_to_cover(path: &Path) -> Option<PathBuf> {
    let folder = path.ancestors().skip(1).find(|folder| folder.is_dir())?;
    let is_kernels = ["/proc", "/sys", "/dev"].iter().any(|top| folder.starts_with(top));
    let can_be_covered =
        folder.parent().is_some() && (!is_kernels || folder.starts_with("/dev/shm"));
    can_be_covered.then(|| folder.to_owned())
}

pub(super) fn mount_all(plan: &Plan) -> io::Result<Vec<Covered>> {
    let project = plan.project.metadata()?;
    let is_own = project.uid() == geteuid().as_raw() && project.gid() == getegid().as_raw();
    if !is_own && !geteuid().is_root() {
        // The kernel cannot copy a file whose owner the namespace has no id for.
        return Err(io::Error::other("the project belongs to another user or group"));
    }
    let private = MountPropagationFlags::PRIVATE | MountPropagationFlags::REC;
    mount::mount_change("/", private).map_err(explained("mounts are forbidden"))?;
    let mut mounter = Mounter { mounts: mount_points()?, covered: Vec::new(), layers: 0 };
    make_all_read_only()?;
    enter_layers_folder(&plan.scratch)?;

    // Every real folder is opened before any overlay can hide it.
    let mut folders = plan.covered.clone();
    folders.sort();
    folders.dedup();
    let handles: Vec<_> = folders.iter().map(|folder| open_folder(folder)).collect();
    for (folder, handle) in folders.iter().zip(handles) {
        let covering = handle.and_then(|handle| mounter.cover(folder, &by_handle(&handle)));
        // Without its overlay a folder stays read-only, and only the project cannot do without.
        if plan.project.starts_with(folder) || plan.scratch.starts_with(folder) {
            covering.map_err(explained(format!("no overlay on {}", folder.display())))?;
        }
    }
    if let Some(alias) = &plan.project_alias {
        mount::mount_bind_recursive(&plan.project, alias)?;
        mounter.covered.push(Covered { folder: alias.clone(), device: project.dev() });
    }
    Ok(mounter.covered)
}

struct Mounter {
    /// The machine's own mount points.
    mounts: Vec<PathBuf>,
    covered: Vec<Covered>,
    layers: usize,
}

impl Mounter {
    /// Puts an overlay of `source` on `folder`. The two are the same folder, but `source` is a path
    /// that no other overlay hides.
    fn cover(&mut self, folder: &Path, source: &Path) -> io::Result<()> {
        let real = source.metadata()?;
        let layer = PathBuf::from(self.layers.to_string());
        self.layers += 1;
        fs::create_dir(&layer)?;
        for name in ["upper", "work"] {
            fs::create_dir(layer.join(name))?;
        }
        fs::set_permissions(layer.join("upper"), real.permissions())?;
        File::open(layer.join("upper"))?.set_modified(real.modified()?)?;
        symlink(folder, layer.join("folder"))?;

        // The kernel refuses an overlay that would reveal what another mount hides. Such a folder
        // is rebuilt from its entries instead.
        let has_mounts = self.mounts.iter().any(|it| it.starts_with(folder) && it != folder);
        let outline = layer.join("outline");
        let left_out = if has_mounts { make_outline(source, &outline)? } else { Vec::new() };
        let lower = if has_mounts { &outline } else { source };

        // These paths are numbers and fixed words, so none needs escaping.
        let (lower, layer) = (lower.display(), layer.display());
        let options = format!("lowerdir={lower},upperdir={layer}/upper,workdir={layer}/work");
        let options = CString::new(options + ",userxattr,volatile")?;
        mount::mount("overlay", folder, "overlay", MountFlags::empty(), Some(options.as_c_str()))?;
        self.covered.push(Covered { folder: folder.to_owned(), device: real.dev() });

        for name in left_out {
            let (folder, source) = (folder.join(&name), source.join(&name));
            let covering = open_folder(&source).and_then(|it| self.cover(&folder, &by_handle(&it)));
            if covering.is_err() {
                // It can still be read. One that cannot even be bound was out of reach anyway.
                _ = mount::mount_bind_recursive(&source, &folder);
            }
        }
        Ok(())
    }
}

/// Copies the links and small files of `source`. Gives the names of the rest, which it makes empty
/// places for.
fn make_outline(source: &Path, outline: &Path) -> io::Result<Vec<OsString>> {
    fs::create_dir(outline)?;
    let mut left_out = Vec::new();
    for entry in fs::read_dir(source)?.flatten() {
        let (Ok(metadata), copy) = (entry.metadata(), outline.join(entry.file_name())) else {
            continue;
        };
        if metadata.is_symlink() {
            symlink(entry.path().read_link()?, copy)?;
        } else if metadata.is_dir() {
            fs::create_dir(copy)?;
            left_out.push(entry.file_name());
        } else if metadata.is_file()
            && metadata.len() <= COPIED_BYTES
            && fs::copy(entry.path(), &copy).is_ok()
        {
            File::open(copy)?.set_modified(metadata.modified()?)?;
        } else {
            File::create(copy)?;
            left_out.push(entry.file_name());
        }
    }
    Ok(left_out)
}

/// A read-only mount still lets its devices be written to, so those are shut off too.
fn make_all_read_only() -> io::Result<()> {
    let all = libc::MOUNT_ATTR_RDONLY | libc::MOUNT_ATTR_NODEV;
    set_attributes("/".as_ref(), libc::AT_RECURSIVE, all, 0)
        .map_err(explained("read-only mounts"))?;
    for device in HARMLESS_DEVICES.map(Path::new).into_iter().filter(|device| device.exists()) {
        mount::mount_bind(device, device)?;
        set_attributes(device, 0, 0, libc::MOUNT_ATTR_NODEV)?;
    }
    // Terminals of its own. A system that has none to give still contains everything else.
    let options = c"newinstance,ptmxmode=0666";
    if mount::mount("devpts", "/dev/pts", "devpts", MountFlags::empty(), Some(options)).is_ok() {
        _ = mount::mount_bind("/dev/pts/ptmx", "/dev/ptmx");
    }
    Ok(())
}

/// The upper folders live in memory, so they go with the container however it ends.
fn enter_layers_folder(folder: &Path) -> io::Result<()> {
    mount::mount("tmpfs", folder, "tmpfs", MountFlags::empty(), Some(c"size=25%,mode=0700"))?;
    if rustix::fs::setxattr(folder, "user.tenter", b"", XattrFlags::empty()).is_err() {
        // An overlay needs these attributes, which tmpfs has had only since Linux 6.6.
        mount::unmount(folder, UnmountFlags::empty())?;
        mount::mount_bind(folder, folder)?;
        set_attributes(folder, 0, 0, libc::MOUNT_ATTR_RDONLY)?;
        rustix::fs::setxattr(folder, "user.tenter", b"", XattrFlags::empty())
            .map_err(explained("the temporary folder cannot hold an overlay"))?;
    }
    std::env::set_current_dir(folder)
}

fn set_attributes(path: &Path, flags: libc::c_int, set: u64, clear: u64) -> io::Result<()> {
    let path = CString::new(path.as_os_str().as_bytes())?;
    // The fields of `struct mount_attr`: to set, to clear, propagation, and a user namespace.
    let attributes: [u64; 4] = [set, clear, 0, 0];
    // SAFETY: the call only reads the path and the attributes, whose size it is given.
    let result = unsafe {
        let (start, size) = (attributes.as_ptr(), size_of_val(&attributes));
        libc::syscall(libc::SYS_mount_setattr, libc::AT_FDCWD, path.as_ptr(), flags, start, size)
    };
    if result == -1 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

fn open_folder(path: &Path) -> io::Result<OwnedFd> {
    Ok(rustix::fs::open(path, OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())?)
}

fn by_handle(handle: &OwnedFd) -> PathBuf {
    format!("/proc/self/fd/{}", handle.as_raw_fd()).into()
}

fn mount_points() -> io::Result<Vec<PathBuf>> {
    let table = fs::read("/proc/self/mountinfo")?;
    let lines = table.split(|&byte| byte == b'\n');
    Ok(lines.filter_map(|line| line.split(|&byte| byte == b' ').nth(4)).map(unescape).collect())
}

/// The kernel writes a space, a tab, a newline or a backslash as a backslash and three octal digits.
fn unescape(field: &[u8]) -> PathBuf {
    let mut pieces = field.split(|&byte| byte == b'\\');
    let mut bytes = pieces.next().unwrap_or_default().to_vec();
    for piece in pieces {
        let (digits, rest) = piece.split_at(piece.len().min(3));
        bytes.extend(u8::from_str_radix(&String::from_utf8_lossy(digits), 8));
        bytes.extend(rest);
    }
    OsString::from_vec(bytes).into()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(tenter_testing::seeded())]

        #[test]
        fn a_mount_point_reads_back_from_its_escaped_form(path in "/[a0-7é \t\n\\\\]{0,12}") {
            let escape = |c: char| match c {
                ' ' | '\t' | '\n' | '\\' => format!("\\{:03o}", c as u8),
                _ => c.to_string(),
            };
            let written: String = path.chars().map(escape).collect();
            prop_assert_eq!(unescape(written.as_bytes()), PathBuf::from(path));
        }
    }
}
