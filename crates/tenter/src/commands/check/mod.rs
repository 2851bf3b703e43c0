//! `tenter check`.

mod formats;
mod text;

use std::collections::HashSet;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tenter_base::nearest;
use tenter_check::{Checker, Diagnostic, Rule, Safety, Version, grouped};
use tenter_engine::Options;
use tenter_engine::tools::load::ComponentKind;
use tenter_engine::tools::{Config, Severity};

pub(super) use self::text::diff;
use crate::args::ConfigArgs;
use crate::{Exit, render};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  tenter check                         the project, with the user's and managed settings
  tenter check plugins/ SKILL.md       just these
  tenter check --unsafe-fixes --diff   what fixing would change
  tenter check --rule exit-1-as-block  a rule's page")]
pub(crate) struct Args {
    /// Settings, plugin files, skills or agents, or folders that hold them
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Of the skills and agents, take only this skill to be active
    #[arg(long, value_name = "NAME", conflicts_with = "paths")]
    skill: Vec<String>,
    /// The same for an agent
    #[arg(long, value_name = "NAME", conflicts_with = "paths")]
    agent: Vec<String>,
    /// Apply the fixes that cannot change what a working hook does
    #[arg(long)]
    fix: bool,
    /// Apply those, and the fixes that turn a dead hook on
    #[arg(long)]
    unsafe_fixes: bool,
    /// Show the fixes as a patch, and change nothing
    #[arg(long, conflicts_with_all = ["json", "format"])]
    diff: bool,
    /// Report only these rules
    #[arg(long, value_name = "IDS", value_delimiter = ',', value_parser = rule_id)]
    select: Vec<&'static str>,
    /// Do not report these rules
    #[arg(long, value_name = "IDS", value_delimiter = ',', value_parser = rule_id)]
    ignore: Vec<&'static str>,
    /// Also give advice
    #[arg(long)]
    info: bool,
    /// The oldest Claude Code on which the hooks must work [default: the one that Tenter models]
    #[arg(long, value_name = "VERSION")]
    target_version: Option<Version>,
    /// Print a rule's page
    #[arg(long, value_name = "ID", value_parser = rule_id, conflicts_with = "paths")]
    rule: Option<&'static str>,
    /// List the rules
    #[arg(long, conflicts_with_all = ["rule", "paths"])]
    rules: bool,
    /// Print JSON; the same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// How to print findings
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    #[command(flatten)]
    config: ConfigArgs,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Sarif,
    Github,
}

fn rule_id(id: &str) -> Result<&'static str, String> {
    Rule::named(id).map(|rule| rule.id).ok_or_else(|| {
        match nearest(id, Rule::all().iter().map(|rule| rule.id)) {
            Some(near) => format!("there is no such rule (did you mean `{near}`?)"),
            None => "there is no such rule; `tenter check --rules` lists them".to_owned(),
        }
    })
}

impl Args {
    fn wants(&self, diagnostic: &Diagnostic) -> bool {
        let (rule, severity) = (&diagnostic.finding.rule, diagnostic.finding.severity);
        let is_chosen = match self.select.is_empty() {
            true => self.info || severity > Severity::Info,
            false => self.select.contains(rule),
        };
        is_chosen && !self.ignore.contains(rule)
    }

    /// The files of the skills and agents that are not active. Unless some are named, all are.
    fn inactive_files(&self, options: &Options) -> Result<HashSet<PathBuf>> {
        let mut inactive = HashSet::new();
        if self.skill.is_empty() && self.agent.is_empty() {
            return Ok(inactive);
        }
        let config = Config::load(options.clone())?;
        for (kind, noun, names) in [
            (ComponentKind::Skill, "skill", &self.skill),
            (ComponentKind::Agent, "agent", &self.agent),
        ] {
            inactive.extend(config.component_files(kind).into_iter().map(|(_, path)| path));
            for name in names {
                let active = config
                    .component(kind, name)?
                    .with_context(|| format!("there is no {noun} `{name}`"))?;
                active
                    .documents
                    .iter()
                    .for_each(|(_, document)| _ = inactive.remove(document.path()));
            }
        }
        Ok(inactive)
    }
}

pub(crate) fn execute(args: &Args) -> Result<Exit> {
    let format = if args.json { Format::Json } else { args.format };
    if args.rules || args.rule.is_some() {
        let rules: Vec<_> =
            Rule::all().iter().filter(|rule| args.rule.is_none_or(|id| id == rule.id)).collect();
        match format {
            Format::Json => render::print_json(&formats::rules(&rules))?,
            _ if args.rules => render::print(|out| text::rules(out, &rules))?,
            _ => render::print(|out| {
                rules.iter().try_for_each(|rule| out.write_all(rule.page().as_bytes()))
            })?,
        }
        return Ok(Exit::Yes);
    }

    let mut checker = Checker::new(args.config.client_options()?);
    checker.paths.clone_from(&args.paths);
    checker.target = args.target_version.unwrap_or(checker.target);
    let inactive = args.inactive_files(&checker.options)?;
    let is_active = |it: &Diagnostic| {
        !inactive.contains(&*it.hook.as_ref().unwrap_or(&it.finding.location).file)
    };
    let here = std::env::current_dir().unwrap_or_default();
    let mut checked = if args.fix || args.unsafe_fixes || args.diff {
        let safety = if args.unsafe_fixes { Safety::Unsafe } else { Safety::Safe };
        let fixed = checker.fix(safety, |it| is_active(it) && args.wants(it))?;
        if args.diff {
            render::print(|out| text::diff(out, &fixed, &here))?;
            writeln!(anstream::stderr(), "{}", text::fixes(&fixed, "Would make", &here))?;
            return Ok(if fixed.repairs == 0 { Exit::Yes } else { Exit::No });
        }
        fixed.save()?;
        writeln!(anstream::stderr(), "{}", text::fixes(&fixed, "Made", &here))?;
        fixed.remaining
    } else {
        checker.check()?
    };

    checked.diagnostics.retain(is_active);
    let is_hidden_advice =
        |it: &&Diagnostic| it.finding.severity == Severity::Info && !args.wants(it);
    let advice = checked.diagnostics.iter().filter(is_hidden_advice).count();
    checked.diagnostics.retain(|diagnostic| args.wants(diagnostic));
    checked.diagnostics = grouped(checked.diagnostics);
    let diagnostics = &checked.diagnostics;
    match format {
        Format::Text => {
            render::print(|out| text::report(out, &checked, advice > 0 && !args.info, &here))?
        }
        Format::Json => render::print_json(&formats::json(&checked))?,
        Format::Sarif => render::print_json(&formats::sarif(diagnostics, &here))?,
        Format::Github => render::print(|out| formats::github(out, diagnostics, &here))?,
    }
    let is_faulty =
        diagnostics.iter().any(|diagnostic| diagnostic.finding.severity > Severity::Info);
    Ok(if is_faulty { Exit::No } else { Exit::Yes })
}

/// A path as it would be typed in `here`.
fn relative<'a>(path: &'a Path, here: &Path) -> &'a Path {
    path.strip_prefix(here).ok().filter(|_| here.parent().is_some()).unwrap_or(path)
}
