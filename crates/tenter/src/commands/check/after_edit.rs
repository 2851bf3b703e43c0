//! `tenter check --after-edit`: a PostToolUse hook that tells the model what is wrong with the hook
//! whose file it has just written.

use std::fmt::Write;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use tenter_check::{Checker, Diagnostic, LintOptions, grouped, real_path};
use tenter_engine::limits;
use tenter_engine::tools::load::Drafts;

use super::{Args, relative};
use crate::render::{self, Escaped};

/// This many findings, each cut to `MAX_CHARACTERS`, fit in what a hook may tell the model.
const MAX_FINDINGS: usize = 12;
const MAX_CHARACTERS: usize = 700;
/// The extensions of files that can be part of a hook. A script may also have none.
const EXTENSIONS: [&str; 13] =
    ["bash", "cjs", "cmd", "cts", "js", "json", "md", "mjs", "mts", "py", "sh", "ts", "zsh"];

/// A failure of Tenter's own is shown to the person, and never stops the agent's work.
pub(super) fn answer(args: &Args) -> Result<()> {
    let answer = match findings(args) {
        Ok(None) => return Ok(()),
        Ok(Some(text)) => {
            json!({"hookSpecificOutput": {"hookEventName": "PostToolUse", "additionalContext": text}})
        }
        Err(error) => {
            json!({"systemMessage": format!("Tenter could not check the hooks: {error:#}")})
        }
    };
    render::print_json(&answer)?;
    Ok(())
}

fn findings(args: &Args) -> Result<Option<String>> {
    let mut text = String::new();
    std::io::stdin().take(limits::EVENT_BYTES as u64).read_to_string(&mut text)?;
    let event: Value =
        serde_json::from_str(&text).context("standard input is not a hook's event")?;
    let Some(file) = event["tool_input"]["file_path"].as_str().map(Path::new) else {
        return Ok(None);
    };
    if file.extension().is_some_and(|ending| !EXTENSIONS.iter().any(|known| ending == *known))
        || !file.is_file()
    {
        return Ok(None);
    }
    let mut options = args.config.options()?;
    if let Some(project) = options.environment.get_os("CLAUDE_PROJECT_DIR") {
        options.project = project.into();
    }
    let (file, project) = (real_path(file)?, real_path(&options.project)?);
    let mut checker = Checker::new(options);
    checker.lint_options = args.override_options(LintOptions::load(&project, &Drafts::default())?);

    let mut found = checker.check_around(&file, &Drafts::default())?.diagnostics;
    let is_about_the_file = |it: &Diagnostic| {
        it.hook.iter().chain([&it.finding.location]).any(|place| *place.file == *file)
    };
    found.retain(|it| is_about_the_file(it) && checker.lint_options.wants(&it.finding));
    let found = grouped(found);
    if found.is_empty() {
        return Ok(None);
    }
    let mut text = "`tenter check` found faults in the hook that you have just edited. Claude Code may not tell you about them.".to_owned();
    for Diagnostic { finding, .. } in found.iter().take(MAX_FINDINGS) {
        let place = &finding.location;
        let help = finding.fix.as_ref().map_or(String::new(), |help| format!(" Fix: {help}."));
        let (path, rule) = (relative(&place.file, &project).display(), finding.rule);
        let line = format!(
            "{path}:{}: {}[{rule}]: {}.{help}",
            place.line, finding.severity, finding.message
        );
        let line: String = line.chars().take(MAX_CHARACTERS).collect();
        write!(text, "\n- {}", Escaped(&line.replace('\n', " ")))?;
    }
    if found.len() > MAX_FINDINGS {
        write!(text, "\n`tenter check` lists {} more.", found.len() - MAX_FINDINGS)?;
    }
    Ok(Some(text + "\n`tenter check --rule RULE` explains a rule."))
}
