//! Paths as Claude Code reads them on Windows, where `C:\a` is compared as `/c/a`.
//!
//! A session counts as being on Windows if its project's path is a Windows path. This code
//! therefore runs, and is tested, on every system.

/// Names that open a device. Claude Code distrusts them even as an extension, as in `a.con`.
const DEVICES: [&str; 4] = ["con", "prn", "aux", "nul"];

/// Whether this is a whole Windows path: on a drive, or on the network.
pub(crate) fn is_absolute(path: &str) -> bool {
    let is_on_drive = split_drive(path).is_some_and(|(_, rest)| rest.starts_with(['/', '\\']));
    is_on_drive || path.starts_with(r"\\")
}

/// The drive's letter in lower case, and what follows its colon.
pub(crate) fn split_drive(path: &str) -> Option<(char, &str)> {
    match path.as_bytes() {
        [letter, b':', ..] if letter.is_ascii_alphabetic() => {
            Some((letter.to_ascii_lowercase() as char, &path[2..]))
        }
        _ => None,
    }
}

/// The same for `/c/a`, which is how bash spells `C:\a`.
pub(crate) fn split_bash_drive(path: &str) -> Option<(char, &str)> {
    match path.as_bytes() {
        [b'/', letter] | [b'/', letter, b'/', ..] if letter.is_ascii_alphabetic() => {
            Some((letter.to_ascii_lowercase() as char, &path[2..]))
        }
        _ => None,
    }
}

/// The normal folder at which `path` starts when it is given in `base`, and the rest of it.
pub(super) fn split_start<'p>(base: &str, path: &'p str) -> (String, &'p str) {
    let without_prefix = path.strip_prefix(r"\\?\").or_else(|| path.strip_prefix(r"\\.\"));
    let path = without_prefix.filter(|rest| split_drive(rest).is_some()).unwrap_or(path);
    let base_drive = split_bash_drive(base).map(|(letter, _)| letter);
    if let Some((letter, rest)) = split_drive(path) {
        let is_relative = !rest.starts_with(['/', '\\']) && base_drive == Some(letter);
        return (if is_relative { base.to_owned() } else { format!("/{letter}") }, rest);
    }
    if let Some((letter, rest)) = split_bash_drive(path) {
        return (format!("/{letter}"), rest);
    }
    let start = match path.as_bytes() {
        // The second slash keeps a server apart from a drive.
        [b'/' | b'\\', b'/' | b'\\', ..] => "/".to_owned(),
        [b'/' | b'\\', ..] => base_drive.map(|letter| format!("/{letter}")).unwrap_or_default(),
        _ => base.to_owned(),
    };
    (start, path)
}

/// A normal path in the system's own spelling.
pub(super) fn native(path: &str) -> String {
    match split_bash_drive(path) {
        Some((letter, rest)) => {
            let names = rest.trim_start_matches('/').replace('/', r"\");
            format!(r"{}:\{names}", letter.to_ascii_uppercase())
        }
        None => path.replace('/', r"\"),
    }
}

/// The file that Windows opens for a normal path. It ignores final dots and spaces in each name,
/// and what follows a colon is a stream of the same file.
pub(super) fn opened(path: &str) -> String {
    let plain = |name| {
        let (file, _stream) = str::split_once(name, ':').unwrap_or((name, ""));
        file.trim_end_matches(['.', ' '])
    };
    path.split('/').map(plain).collect::<Vec<_>>().join("/")
}

/// Whether a normal path could be another name for some file, as `a.` or `GIT~1` can.
pub(crate) fn may_be_alias(path: &str) -> bool {
    let is_short_name = |pair: &[u8]| pair[0] == b'~' && pair[1].is_ascii_digit();
    path.ends_with(['.', ' ']) || path.as_bytes().windows(2).any(is_short_name)
}

/// The same, or it names a stream or a device.
pub(super) fn is_ambiguous(path: &str) -> bool {
    let suffix = path.rsplit_once('.').map_or("", |(_, suffix)| suffix);
    may_be_alias(path)
        || opened(path) != path
        || DEVICES.iter().any(|device| suffix.eq_ignore_ascii_case(device))
}
