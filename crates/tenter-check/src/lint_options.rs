//! The linter's own options, read from the `[check]` table of a project's `tenter.toml`. The command
//! line can override them.

use std::path::{Path, PathBuf};

use tenter_base::nearest;
use tenter_engine::tools::load::Drafts;
use tenter_engine::tools::{RuleId, Severity};
use tenter_engine::{Error, Finding, Result};
use toml_edit::{DocumentMut, Item};

use crate::{Baseline, Rule, System, Version};

const FILE: &str = "tenter.toml";
const KEYS: [&str; 6] = ["select", "ignore", "info", "target-version", "systems", "exclude"];

/// Which findings to report, and where the hooks must work.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LintOptions {
    /// The folder that holds `tenter.toml` and the baseline. Without either, it is the project.
    pub root: PathBuf,
    /// The only rules to report; all of them if it is empty.
    pub select: Vec<RuleId>,
    /// The rules not to report.
    pub ignore: Vec<RuleId>,
    /// Whether findings of severity `info` are reported too.
    pub info: bool,
    /// The oldest Claude Code on which the hooks must work.
    pub target: Version,
    /// Where the hooks must work. `None` means every system for a plugin, and this one otherwise.
    pub systems: Option<Vec<System>>,
    /// Files and folders whose findings are left out.
    pub exclude: Vec<PathBuf>,
    /// The findings that the project accepts for now.
    pub baseline: Baseline,
}

impl Default for LintOptions {
    fn default() -> Self {
        Self {
            root: PathBuf::new(),
            select: Vec::new(),
            ignore: Vec::new(),
            info: false,
            target: Version::MODELLED,
            systems: None,
            exclude: Vec::new(),
            baseline: Baseline::default(),
        }
    }
}

impl LintOptions {
    /// Reads the nearest `tenter.toml` and baseline, from `project` up to its repository's root.
    pub fn load(project: &Path, drafts: &Drafts) -> Result<Self> {
        let project = crate::checker::real_path(project)?;
        // Outside a Git repository, only the project's own folder is searched.
        let levels_to_repository =
            project.ancestors().position(|folder| folder.join(".git").exists());
        let mut folders = project.ancestors().take(levels_to_repository.unwrap_or(0) + 1);
        let root = folders
            .find(|folder| [FILE, Baseline::FILE].iter().any(|name| folder.join(name).is_file()));
        let root = root.unwrap_or(&project);
        let mut options =
            Self { root: root.to_owned(), baseline: Baseline::load(root)?, ..Self::default() };
        let path = root.join(FILE);
        if let Some(text) = drafts.text(&path)? {
            options
                .read(&text)
                .map_err(|problem| Error::Options(format!("{}: {problem}", path.display())))?;
        }
        Ok(options)
    }

    fn read(&mut self, text: &str) -> Result<(), String> {
        let document = text
            .trim_start_matches('\u{feff}')
            .parse::<DocumentMut>()
            .map_err(|error| error.to_string())?;
        if let Some((key, _)) =
            document.iter().find(|(key, item)| *key != "check" || !item.is_table_like())
        {
            return Err(format!("`{key}` is not known here; the options go under `[check]`"));
        }
        let Some(table) = document.get("check").and_then(Item::as_table_like) else {
            return Ok(());
        };
        for (key, item) in table.iter() {
            self.set(key, item).map_err(|problem| format!("`{key}`: {problem}"))?;
        }
        Ok(())
    }

    fn set(&mut self, key: &str, item: &Item) -> Result<(), String> {
        let strings = || -> Result<Vec<&str>, String> {
            let strings =
                item.as_array().and_then(|list| list.iter().map(|it| it.as_str()).collect());
            strings.ok_or_else(|| "this must be a list of strings".to_owned())
        };
        let rules = || strings()?.into_iter().map(Rule::id_of).collect::<Result<Vec<_>, _>>();
        match key {
            "select" => self.select = rules()?,
            "ignore" => self.ignore = rules()?,
            "info" => self.info = item.as_bool().ok_or("this must be true or false")?,
            "target-version" => {
                self.target = item.as_str().ok_or("this must be a string")?.parse()?
            }
            "systems" => {
                self.systems =
                    Some(strings()?.into_iter().map(str::parse).collect::<Result<_, _>>()?)
            }
            "exclude" => {
                let paths = strings()?;
                if paths.iter().any(|path| path.contains('*')) {
                    return Err("these are files and folders, not patterns".to_owned());
                }
                self.exclude = paths.iter().map(|path| self.root.join(path)).collect();
            }
            _ => {
                return Err(match nearest(key, KEYS) {
                    Some(near) => format!("there is no such option (did you mean `{near}`?)"),
                    None => format!("there is no such option, only {}", KEYS.join(", ")),
                });
            }
        }
        Ok(())
    }

    /// Whether a finding's rule and severity are among those to report.
    pub fn wants(&self, finding: &Finding) -> bool {
        let is_selected = if self.select.is_empty() {
            self.info || finding.severity > Severity::Info
        } else {
            self.select.contains(&finding.rule)
        };
        is_selected && !self.ignore.contains(&finding.rule)
    }

    pub(crate) fn excludes(&self, file: &Path) -> bool {
        self.exclude.iter().any(|path| file.starts_with(path))
    }
}
