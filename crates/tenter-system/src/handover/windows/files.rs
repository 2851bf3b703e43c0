//! Private folders, and telling whether a file has changed.

use std::fs::File;
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::AsRawHandle;
use std::path::Path;
use std::time::{Duration, SystemTime};

use windows_sys::Win32::Storage::FileSystem::{
    BY_HANDLE_FILE_INFORMATION, FILE_BASIC_INFO, FILE_FLAG_BACKUP_SEMANTICS, FILE_READ_ATTRIBUTES,
    FileBasicInfo, GetFileInformationByHandle, GetFileInformationByHandleEx,
};

use crate::PROGRAM_EXTENSIONS;
use crate::win32::check;

/// Makes the folder if need be, for this user alone.
pub fn make_private_folder(folder: &Path) -> io::Result<()> {
    if folder.is_dir() { Ok(()) } else { crate::files::keep_private(folder) }
}

/// Whether the path leads to a program. A batch file, such as `npx.cmd`, counts as one.
pub fn is_executable(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    PROGRAM_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)) && path.is_file()
}

/// Always false: Windows has no variable that loads a library into a program.
pub fn can_load_code_from(_folder: &Path) -> bool {
    false
}

/// Which file a path leads to, and which version of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileStamp {
    identity: (u64, u64),
    size: u64,
    /// When anything about the file last changed.
    pub changed: SystemTime,
}

impl FileStamp {
    /// None if the path leads nowhere.
    pub fn of(path: &Path) -> Option<Self> {
        /// From 1601 to 1970, in the system's ticks of 100 ns.
        const EPOCH: i64 = 116_444_736_000_000_000;
        let mut options = File::options();
        options.access_mode(FILE_READ_ATTRIBUTES).custom_flags(FILE_FLAG_BACKUP_SEMANTICS);
        let file = options.open(path).ok()?;
        let (mut about, mut times) =
            (BY_HANDLE_FILE_INFORMATION::default(), FILE_BASIC_INFO::default());
        // SAFETY: each record is what its call fills in.
        unsafe {
            let (handle, size) = (file.as_raw_handle(), size_of_val(&times) as u32);
            check(GetFileInformationByHandle(handle, &raw mut about)).ok()?;
            check(GetFileInformationByHandleEx(
                handle,
                FileBasicInfo,
                (&raw mut times).cast(),
                size,
            ))
            .ok()?;
        }
        let joined = |high: u32, low: u32| u64::from(high) << 32 | u64::from(low);
        // FAT keeps only the time of writing.
        let ticks = if times.ChangeTime > 0 { times.ChangeTime } else { times.LastWriteTime };
        Some(Self {
            identity: (
                about.dwVolumeSerialNumber.into(),
                joined(about.nFileIndexHigh, about.nFileIndexLow),
            ),
            size: joined(about.nFileSizeHigh, about.nFileSizeLow),
            changed: SystemTime::UNIX_EPOCH
                + Duration::from_nanos((ticks - EPOCH).max(0) as u64 * 100),
        })
    }

    /// What tells this file from every other, whatever it holds.
    pub fn identity(&self) -> (u64, u64) {
        self.identity
    }
}
