//! Reading, from outside a container, what has been written to its overlays.
//!
//! The format is in the kernel's Documentation/filesystems/overlayfs.rst.

use std::fs;
use std::io;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::contain::change::Changes;
use crate::contain::{Refusal, RefusalKind};

/// The keeper stays in the folder of layers, which gives a way into its mounts.
fn layers_of(keeper: u32) -> PathBuf {
    format!("/proc/{keeper}/cwd").into()
}

pub(in crate::contain) fn overlay_changes(keeper: u32, changes: &mut Changes) -> io::Result<()> {
    for layer in fs::read_dir(layers_of(keeper))? {
        let layer = layer?.path();
        upper_changes(&layer.join("upper"), &layer.join("folder").read_link()?, changes);
    }
    Ok(())
}

fn upper_changes(upper: &Path, folder: &Path, changes: &mut Changes) {
    // A folder that was removed and made again hides all that the real one holds, at any depth.
    let mut replaced: Option<PathBuf> = None;
    for entry in WalkDir::new(upper).min_depth(1).into_iter().flatten() {
        let new = entry.path();
        let real = folder.join(new.strip_prefix(upper).unwrap_or(new));
        if entry.file_type().is_char_device() {
            // This is how an overlay marks what has been removed.
            changes.removed(&real);
        } else if entry.file_type().is_dir() {
            changes.folder(&real, new);
            let is_in_replaced = replaced.as_ref().is_some_and(|top| new.starts_with(top));
            if !is_in_replaced {
                replaced = is_opaque(new).then(|| new.to_owned());
            }
            if replaced.is_some() && !real.is_symlink() {
                note_hidden_entries(&real, new, changes);
            }
        } else {
            changes.written(&real, new);
        }
    }
}

fn is_opaque(folder: &Path) -> bool {
    let mut value = [0];
    rustix::fs::lgetxattr(folder, "user.overlay.opaque", &mut value).is_ok() && value == *b"y"
}

fn note_hidden_entries(real: &Path, new: &Path, changes: &mut Changes) {
    for entry in fs::read_dir(real).into_iter().flatten().flatten() {
        if new.join(entry.file_name()).symlink_metadata().is_err() {
            changes.removed(&entry.path());
        }
    }
}

/// Once the layers are full, writes fail that a real disk would have taken.
pub(in crate::contain) fn overlay_refusal(keeper: u32) -> Option<Refusal> {
    let space = rustix::fs::statvfs(layers_of(keeper)).ok()?;
    (space.f_bavail == 0).then(|| Refusal {
        kind: RefusalKind::SystemCall,
        target: format!("writing more than {} MiB", (space.f_blocks * space.f_frsize) >> 20),
        child: None,
        fails_anyway: false,
    })
}
