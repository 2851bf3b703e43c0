//! What sort of program a file is, by its name and its first bytes.
//!
//! The shared library is built from this file too, so it uses nothing but `core`.

/// The programs that matter to `warm`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Python,
    Node,
    Jq,
    /// A shell or launcher. It always runs cold, but what it starts may not have to.
    Launcher,
}

/// How much of a file the functions here want to see.
pub(crate) const HEAD: usize = 2048;

pub(crate) fn of_name(name: &[u8]) -> Option<Kind> {
    let is_version = |rest: &[u8]| rest.iter().all(|&byte| byte == b'.' || byte.is_ascii_digit());
    match name.strip_suffix(b".exe").unwrap_or(name) {
        b"node" | b"nodejs" => Some(Kind::Node),
        b"jq" => Some(Kind::Jq),
        b"sh" | b"dash" | b"bash" | b"zsh" | b"env" | b"timeout" | b"uv" | b"uvx" => {
            Some(Kind::Launcher)
        }
        [b'p', b'y', b't', b'h', b'o', b'n', rest @ ..] if is_version(rest) => Some(Kind::Python),
        _ => None,
    }
}

/// The program that a `#!` line names, and the rest of that line.
pub(crate) fn shebang(head: &[u8]) -> Option<(&[u8], &[u8])> {
    // Every kernel reads at least this much of the line.
    const LONGEST: usize = 125;
    let is_blank = |byte: &u8| matches!(byte, b' ' | b'\t');
    let rest = head.strip_prefix(b"#!")?;
    let (line, _) = rest.split_at_checked(rest.iter().position(|&byte| byte == b'\n')?)?;
    if line.len() > LONGEST || line.iter().any(|byte| byte.is_ascii_control() && !is_blank(byte)) {
        return None;
    }
    let line = line.trim_ascii();
    let end = line.iter().position(is_blank).unwrap_or(line.len());
    let (program, argument) = line.split_at_checked(end)?;
    Some((program, argument.trim_ascii()))
}

/// Whether this is a program that the system's own loader starts. Any other would not load the
/// shared library, and would see the variables that ask for it.
pub(crate) fn uses_system_loader(head: &[u8]) -> bool {
    const LOADER: &[u8] = if cfg!(target_arch = "x86_64") {
        b"/lib64/ld-linux-x86-64.so.2\0"
    } else if cfg!(target_arch = "aarch64") {
        b"/lib/ld-linux-aarch64.so.1\0"
    } else {
        b"\0no other is known"
    };
    const PROGRAM_INTERPRETER: usize = 3;
    let number = |at: usize, size: usize| {
        let bytes = head.get(at..at.checked_add(size)?)?;
        Some(bytes.iter().rev().fold(0, |sum, &byte| sum << 8 | usize::from(byte)))
    };
    // The offsets are those of a 64-bit, little-endian file in elf(5).
    let loader = || {
        let (table, size, count) = (number(32, 8)?, number(54, 2)?, number(56, 2)?);
        let mut entries = (0..count).map(|index| table.saturating_add(index * size));
        let entry = entries.find(|&entry| number(entry, 4) == Some(PROGRAM_INTERPRETER))?;
        head.get(number(entry + 8, 8)?..)
    };
    head.starts_with(b"\x7fELF\x02\x01") && loader().is_some_and(|path| path.starts_with(LOADER))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_first_line_is_read_only_where_every_kernel_agrees() {
        let parts =
            |program: &'static str, rest: &'static str| (program.as_bytes(), rest.as_bytes());
        assert_eq!(shebang(b"#! /usr/bin/env\tnode \nx"), Some(parts("/usr/bin/env", "node")));
        assert_eq!(shebang(b"#!/bin/sh\n"), Some(parts("/bin/sh", "")));
        assert_eq!(shebang(b"#!/usr/bin/python3\r\n"), None);
        assert_eq!(shebang(b"#!/usr/bin/python3"), None);
    }

    proptest::proptest! {
        #![proptest_config(tenter_testing::seeded())]

        #[test]
        fn no_damaged_program_passes_for_a_sound_one(rest: Vec<u8>) {
            assert!(!uses_system_loader(&[b"\x7fELF\x02\x01", &rest[..]].concat()));
        }
    }
}
