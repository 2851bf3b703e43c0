//! Replacing a launcher, such as `npx` or `uv run`, by the installed program that it would start.

use std::path::Path;

use serde_json::Value;
use tenter_base::parse_json;
use tenter_check::{HookCode, launcher_of};
use tenter_engine::tools::load::read_text;
use tenter_engine::tools::{Config, Source};

use super::forms::{Shortcut, in_project, is_one_program};

/// Options that do not change what is started.
const IGNORABLE_OPTIONS: [&str; 9] = [
    "-y",
    "--yes",
    "-q",
    "--quiet",
    "--silent",
    "--no-install",
    "--prefer-offline",
    "--script",
    "--",
];

/// The line without its launcher, or why the launcher must stay. `None` if it has no launcher.
pub(super) fn without_launcher(
    line: &str,
    study: &HookCode,
    config: &Config,
) -> Option<Result<Shortcut, String>> {
    let words: Vec<_> = line.split_whitespace().map(str::to_owned).collect();
    let launcher = launcher_of(&words).or(line.starts_with("uv run ").then_some("uv run"))?;
    let mut rest = line.trim();
    let is_launcher_word = |(at, word): &(usize, &String)| {
        *at < launcher.split(' ').count() || IGNORABLE_OPTIONS.contains(&word.as_str())
    };
    for (_, word) in words.iter().enumerate().take_while(is_launcher_word) {
        rest = rest[word.len()..].trim_start();
    }
    if rest.starts_with('-') || !is_one_program(line) {
        return Some(Err(format!(
            "`{launcher}` has options, or other commands beside it, that cannot be carried over"
        )));
    }
    let (package, arguments) = rest.split_once(' ').unwrap_or((rest, ""));
    let project = &config.places().project;
    // The user's settings also apply in other projects, where this one's programs are not
    // installed.
    let local = |folder: &str, name: &str| {
        let file = format!("{folder}/{name}");
        let is_usable = study.hook.source != Source::User && project.join(&file).is_file();
        is_usable.then(|| (in_project(&file), Some(folder.to_owned())))
    };
    // A program of the same name from elsewhere is not the one that the launcher would start.
    let on_path = |name: &str, home: &str| {
        let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
        let found =
            which::which_in(name, config.hook_environment().get_os("PATH"), project).ok()?;
        let is_its = found.canonicalize().ok()?.to_string_lossy().contains(home);
        (is_name && is_its).then(|| (name.to_owned(), None))
    };
    let (program, arguments) = match launcher {
        "uv run" if package.contains(".py") => {
            let script = study.code.get(1).map_or("", |script| script);
            let program = match python(project, script) {
                Ok(Python::Projects) => local(".venv/bin", "python"),
                Ok(Python::Any) if study.hook.source != Source::User => on_path("python3", ""),
                Ok(Python::Any) => None,
                Err(why) => return Some(Err(format!("`uv run` is needed: {why}"))),
            };
            (program, rest)
        }
        "uvx" | "uv tool run" => (on_path(package, &format!("/uv/tools/{package}/")), arguments),
        "npx" | "bunx" | "bun x" => {
            let own = node_program(project, package).and_then(|it| local("node_modules/.bin", &it));
            (own.or_else(|| on_path(package, &format!("/node_modules/{package}/"))), arguments)
        }
        // The others fetch or build a copy of their own, whatever is installed.
        _ => return Some(Err(format!("`{launcher}` is slow to start: run an installed program"))),
    };
    let shortcut = program.map(|(program, path)| Shortcut {
        line: format!("{program} {arguments}").trim_end().to_owned(),
        path,
        needs: vec![program],
    });
    Some(shortcut.ok_or_else(|| format!("install what `{launcher}` starts, and it can be dropped")))
}

/// The name of a package's program, if the project's own copy is the one that is asked for.
fn node_program(project: &Path, package: &str) -> Option<String> {
    let versioned = package.rsplit_once('@').filter(|(name, _)| !name.is_empty());
    let name = versioned.map_or(package, |(name, _)| name);
    let manifest = read_text(&project.join("node_modules").join(name).join("package.json"));
    let manifest = manifest.ok().flatten().and_then(|text| parse_json(text.as_bytes()).ok());
    let manifest = manifest.unwrap_or_default();
    if versioned.is_some_and(|(_, version)| manifest["version"] != version) {
        return None;
    }
    // The launcher takes a name without a version for a program first, and only then for a package.
    if versioned.is_none() && project.join("node_modules/.bin").join(name).is_file() {
        return Some(name.to_owned());
    }
    match &manifest["bin"] {
        Value::Null => None,
        Value::Object(programs) if programs.len() == 1 => programs.keys().next().cloned(),
        _ => name.rsplit('/').next().map(str::to_owned),
    }
}

/// The interpreter that `uv run` would give a script.
enum Python {
    /// That of the project's `.venv`.
    Projects,
    Any,
}

fn python(project: &Path, script: &str) -> Result<Python, &'static str> {
    if script.is_empty() {
        return Err("the script could not be read");
    }
    let header = script.split_once("# /// script").map(|(_, rest)| rest.split("# ///").next());
    let has = |file| project.join(file).exists();
    match header.flatten().map(|header| header.replace("dependencies = []", "")) {
        Some(header) if header.contains("dependencies") => Err("the script has dependencies"),
        None if has("pyproject.toml") || has(".venv") => Ok(Python::Projects),
        // Another machine's `python3` may be older, and the guard would then crash.
        Some(header) if header.contains("requires-python") => Err("it chooses the Python"),
        _ if has(".python-version") => Err("it chooses the Python"),
        _ => Ok(Python::Any),
    }
}
