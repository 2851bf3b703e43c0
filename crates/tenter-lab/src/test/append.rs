//! Adding a test to the end of the tests' file. Every byte that is already there stays.

use std::path::Path;

use tenter_base::update_file;

use super::{Error, Result, Suite, Test, file};

/// How Windows PowerShell begins a file.
const UTF16_MARK: [u8; 2] = [0xFF, 0xFE];

pub(super) fn append(file: &Path, test: &Test) -> Result<()> {
    let edit = |mut bytes: Vec<u8>| {
        if bytes.starts_with(&UTF16_MARK) {
            let units: Vec<_> =
                bytes.as_chunks().0.iter().map(|&pair| u16::from_le_bytes(pair)).collect();
            let added = addition(file, &String::from_utf16_lossy(&units), test)?;
            bytes.extend(added.encode_utf16().flat_map(u16::to_le_bytes));
            return Ok(bytes);
        }
        let added = addition(file, &String::from_utf8_lossy(&bytes), test)?;
        // ASCII is the same in every other encoding that such a file is likely to have.
        if str::from_utf8(&bytes).is_err() && !added.is_ascii() {
            return Err(Error::Other(format!(
                "the test was not saved, since {} is not UTF-8: save it as UTF-8 first",
                file.display()
            )));
        }
        bytes.extend(added.bytes());
        Ok(bytes)
    };
    update_file(file, edit).map_err(Error::io(file))?
}

/// The text that puts `test` after `before`, with the same indent and line ends.
fn addition(file: &Path, before: &str, test: &Test) -> Result<String> {
    let suite = Suite::parse(file, before)?;
    let is_item = |line: &&str| line.trim_start().starts_with('-') && !line.starts_with("---");
    let first = before.trim_start_matches('\u{feff}').lines().find(is_item).unwrap_or_default();
    let indent = &first[..first.len() - first.trim_start().len()];
    let newline = if before.contains("\r\n") { "\r\n" } else { "\n" };

    let mut added = String::new();
    if !before.is_empty() {
        added += &newline.repeat(if before.ends_with('\n') { 1 } else { 2 });
    }
    for line in file::to_yaml(test)?.lines() {
        added += &format!("{}{line}{newline}", if line.is_empty() { "" } else { indent });
    }
    if let Some(same) = suite.tests.iter().find(|other| other.name == test.name) {
        let problem = format!("there is already a test named `{}`", test.name);
        return Err(Error::Invalid { file: file.to_owned(), line: same.line, problem });
    }
    // The result is parsed before it is written, because appended YAML can change the meaning of
    // what precedes it.
    let refused =
        |why| Error::Other(format!("cannot add the test to the end of {}: {why}", file.display()));
    let grown = Suite::parse(file, &format!("{before}{added}"))
        .map_err(|error| refused(error.to_string()))?;
    if !grown.tests.starts_with(&suite.tests) || grown.tests.len() != suite.tests.len() + 1 {
        return Err(refused("it would change the test before it".to_owned()));
    }
    Ok(added)
}
