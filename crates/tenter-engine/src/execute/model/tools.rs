//! Read, Grep and Glob for agent hooks. Each file goes through the permission rules, and what a
//! person would have to approve is refused.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;
use ignore::overrides::OverrideBuilder;
use serde_json::{Value, json};
use tenter_rules::{HookVerdict, ToolCall};
use tokio_util::sync::CancellationToken;

use crate::execute::Job;
use crate::{Object, Permission, PermissionMode, js, limits};

const RESULT_BYTES: usize = 64 * 1024;
const LINE_LENGTH: usize = 2000;
const READ_LINES: usize = 2000;

pub(super) fn definitions() -> Vec<Value> {
    let tool = |name: &str, description: &str, required: &str, properties: Value| {
        let schema = json!({"type": "object", "properties": properties, "required": [required]});
        json!({"name": name, "description": description, "input_schema": schema})
    };
    let (text, count) = (json!({"type": "string"}), json!({"type": "integer"}));
    vec![
        tool(
            "Read",
            "Shows `limit` lines of a text file, from line `offset`.",
            "file_path",
            json!({"file_path": text, "offset": count, "limit": count}),
        ),
        tool(
            "Grep",
            "Finds the lines that match a regex under `path`, in the files that fit `glob`.",
            "pattern",
            json!({"pattern": text, "path": text, "glob": text}),
        ),
        tool(
            "Glob",
            "Lists the files under `path` that fit a glob, such as `**/*.rs`.",
            "pattern",
            json!({"pattern": text, "path": text}),
        ),
    ]
}

/// Runs one tool call. The result and the error are both text for the model.
pub(super) fn call(job: &Job, call: &Value, stop: &CancellationToken) -> Result<String, String> {
    let input = &call["input"];
    let required =
        |name: &str| input[name].as_str().ok_or_else(|| format!("`{name}` must be a string"));
    let root = || job.cwd.join(input["path"].as_str().unwrap_or_default());
    match call["name"].as_str() {
        Some("Read") => {
            let path = job.cwd.join(required("file_path")?);
            if !may_read(job, &path) {
                return Err(format!("permission to read {} is refused", path.display()));
            }
            let number =
                |name: &str| input[name].as_u64().and_then(|number| usize::try_from(number).ok());
            let wanted = lines(&path)?.skip(number("offset").unwrap_or(1).saturating_sub(1));
            Ok(bounded(
                wanted
                    .take(number("limit").unwrap_or(READ_LINES))
                    .map(|(number, line)| format!("{number}\t{}", js::head(&line, LINE_LENGTH))),
            ))
        }
        Some("Glob") => Ok(bounded(
            files(job, &root(), Some(required("pattern")?), stop)?
                .map(|path| path.display().to_string()),
        )),
        Some("Grep") => {
            let regex =
                &regex::Regex::new(required("pattern")?).map_err(|error| error.to_string())?;
            Ok(bounded(files(job, &root(), input["glob"].as_str(), stop)?.flat_map(|path| {
                let text =
                    lines(&path).into_iter().flatten().take_while(|(_, line)| !line.contains('\0'));
                let found = text.filter(|(_, line)| regex.is_match(line));
                found.map(move |(number, line)| {
                    format!("{}:{number}:{}", path.display(), js::head(&line, LINE_LENGTH))
                })
            })))
        }
        _ => Err(format!("there is no tool {}", call["name"])),
    }
}

fn may_read(job: &Job, path: &Path) -> bool {
    // The session's transcript is outside the project, where reading would need approval.
    let is_transcript = ["transcript_path", "agent_transcript_path"]
        .iter()
        .any(|field| job.event.text(field).is_some_and(|own| path == own));
    let input = Object::from_iter([("file_path".to_owned(), path.to_string_lossy().into())]);
    ToolCall::new("Read", &input, &job.cwd, &job.config.places).is_ok_and(|call| {
        match job.rules.decide(&call, PermissionMode::Default, HookVerdict::default()).permission {
            Permission::Allow => true,
            Permission::Ask => is_transcript,
            _ => false,
        }
    })
}

fn files<'a>(
    job: &'a Job,
    root: &Path,
    glob: Option<&str>,
    stop: &'a CancellationToken,
) -> Result<impl Iterator<Item = PathBuf> + use<'a>, String> {
    let mut globs = OverrideBuilder::new(root);
    for glob in glob.into_iter().chain(["!.git"]) {
        globs.add(glob).map_err(|error| error.to_string())?;
    }
    let mut walk = WalkBuilder::new(root);
    walk.hidden(false)
        .git_global(false)
        .sort_by_file_name(Ord::cmp)
        .overrides(globs.build().map_err(|error| error.to_string())?);
    let entries = walk.build().take_while(|_| !stop.is_cancelled()).flatten();
    let files = entries.filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
    Ok(files.map(ignore::DirEntry::into_path).filter(|path| may_read(job, path)))
}

fn lines(path: &Path) -> Result<impl Iterator<Item = (usize, String)> + use<>, String> {
    if !path.is_file() {
        return Err(format!("{} is not a file", path.display()));
    }
    let file = File::open(path).map_err(|error| error.to_string())?.take(limits::FILE_BYTES as u64);
    Ok((1..).zip(
        BufReader::new(file)
            .split(b'\n')
            .map_while(Result::ok)
            .map(|line| String::from_utf8_lossy(&line).into_owned()),
    ))
}

fn bounded(lines: impl Iterator<Item = String>) -> String {
    let mut text = String::new();
    for line in lines {
        if text.len() > RESULT_BYTES {
            return text + "(there is more; narrow the request)";
        }
        text.extend([&line, "\n"]);
    }
    if text.is_empty() { "(nothing)".to_owned() } else { text }
}
