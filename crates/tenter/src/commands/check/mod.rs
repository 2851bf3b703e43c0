//! `tenter check` runs the linter in [`tenter_check`], and prints or fixes what it finds.

mod after_edit;
mod formats;
mod text;

use std::collections::HashSet;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tenter_base::counted;
use tenter_check::{
    Baseline, Checker, Diagnostic, LintOptions, Rule, Safety, System, Version, grouped,
};
use tenter_engine::Options;
use tenter_engine::tools::load::{ComponentKind, Drafts};
use tenter_engine::tools::{Config, RuleId, Severity};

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
    /// Treat only this skill as active [default: every skill and agent]
    #[arg(long, value_name = "NAME", conflicts_with = "paths")]
    skill: Vec<String>,
    /// Treat only this agent as active
    #[arg(long, value_name = "NAME", conflicts_with = "paths")]
    agent: Vec<String>,
    /// Apply the fixes that cannot change what a working hook does
    #[arg(long)]
    fix: bool,
    /// Also apply the fixes that change behaviour, such as turning on a hook that never ran
    #[arg(long)]
    unsafe_fixes: bool,
    /// Show the fixes as a patch, and change nothing
    #[arg(long, conflicts_with_all = ["json", "format"])]
    diff: bool,
    /// Report only these rules
    #[arg(long, value_name = "IDS", value_delimiter = ',', value_parser = Rule::id_of)]
    select: Vec<RuleId>,
    /// Do not report these rules
    #[arg(long, value_name = "IDS", value_delimiter = ',', value_parser = Rule::id_of)]
    ignore: Vec<RuleId>,
    /// Also report findings of severity info, which are only advice
    #[arg(long)]
    info: bool,
    /// The oldest Claude Code on which the hooks must work [default: the one that Tenter models]
    #[arg(long, value_name = "VERSION")]
    target_version: Option<Version>,
    /// Where the hooks must work: any of linux, macos and windows [default: all for a plugin, else
    /// this one]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    systems: Vec<System>,
    /// Record the current findings in a baseline file, so that later checks report only new ones
    #[arg(long, conflicts_with_all = ["fix", "unsafe_fixes", "diff", "json", "format"])]
    write_baseline: bool,
    /// Also report the findings in the baseline
    #[arg(long)]
    no_baseline: bool,
    /// Run as a PostToolUse hook: check the file that the event names, and tell the model
    #[arg(long, conflicts_with_all = ["paths", "fix", "unsafe_fixes", "diff", "json", "format", "write_baseline"])]
    after_edit: bool,
    /// Print a rule's page
    #[arg(long, value_name = "ID", value_parser = Rule::id_of, conflicts_with = "paths")]
    rule: Option<RuleId>,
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

impl Args {
    /// Overrides the project's lint options with those of the command line.
    fn override_options(&self, mut options: LintOptions) -> LintOptions {
        if !self.select.is_empty() {
            options.select.clone_from(&self.select);
            options.ignore.clear();
        }
        options.ignore.extend(&self.ignore);
        options.info |= self.info;
        options.target = self.target_version.unwrap_or(options.target);
        if !self.systems.is_empty() {
            options.systems = Some(self.systems.clone());
        }
        if self.no_baseline || self.write_baseline {
            options.baseline = Baseline::default();
        }
        options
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
                for (_, document) in &active.documents {
                    inactive.remove(document.path());
                }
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
        return Ok(Exit::Success);
    }

    if args.after_edit {
        after_edit::answer(args)?;
        return Ok(Exit::Success);
    }

    let mut checker = Checker::new(args.config.client_options()?);
    checker.paths.clone_from(&args.paths);
    checker.lint_options =
        args.override_options(LintOptions::load(&checker.options.project, &Drafts::default())?);
    let wants = |it: &Diagnostic| checker.lint_options.wants(&it.finding);
    let inactive = args.inactive_files(&checker.options)?;
    let is_active = |it: &Diagnostic| {
        !inactive.contains(&*it.hook.as_ref().unwrap_or(&it.finding.location).file)
    };
    let here = std::env::current_dir().unwrap_or_default();
    let mut checked = if args.fix || args.unsafe_fixes || args.diff {
        let safety = if args.unsafe_fixes { Safety::Unsafe } else { Safety::Safe };
        let fixed = checker.fix(safety, |it| is_active(it) && wants(it))?;
        if args.diff {
            render::print(|out| text::diff(out, &fixed, &here))?;
            writeln!(anstream::stderr(), "{}", text::fixes(&fixed, "Would make", &here))?;
            return Ok(if fixed.repairs == 0 { Exit::Success } else { Exit::Failure });
        }
        fixed.save()?;
        writeln!(anstream::stderr(), "{}", text::fixes(&fixed, "Made", &here))?;
        fixed.remaining
    } else {
        checker.check()?
    };

    checked.diagnostics.retain(is_active);
    let is_hidden_advice = |it: &&Diagnostic| it.finding.severity == Severity::Info && !wants(it);
    let advice = checked.diagnostics.iter().filter(is_hidden_advice).count();
    checked.diagnostics.retain(|diagnostic| wants(diagnostic));
    if args.write_baseline {
        let root = &checker.lint_options.root;
        let baseline = Baseline::of(&checked.diagnostics, root);
        baseline.save(root)?;
        let (count, path) = (counted(baseline.count(), "finding"), root.join(Baseline::FILE));
        render::print(|out| {
            writeln!(out, "Recorded {count} in {}.", relative(&path, &here).display())
        })?;
        return Ok(Exit::Success);
    }
    checked.diagnostics = grouped(checked.diagnostics);
    let diagnostics = &checked.diagnostics;
    match format {
        Format::Text => render::print(|out| {
            text::report(out, &checked, advice > 0 && !checker.lint_options.info, &here)
        })?,
        Format::Json => render::print_json(&formats::json(&checked))?,
        Format::Sarif => render::print_json(&formats::sarif(diagnostics, &here))?,
        Format::Github => render::print(|out| formats::github(out, diagnostics, &here))?,
    }
    // Freeing every syntax tree would take a tenth of a large check, and the process ends here.
    std::mem::forget(checker);
    let is_faulty =
        diagnostics.iter().any(|diagnostic| diagnostic.finding.severity > Severity::Info);
    Ok(if is_faulty { Exit::Failure } else { Exit::Success })
}

/// `path` relative to `here` if it is inside it. Paths stay absolute when `here` is the root.
fn relative<'a>(path: &'a Path, here: &Path) -> &'a Path {
    if here.parent().is_none() {
        return path;
    }
    path.strip_prefix(here).unwrap_or(path)
}
