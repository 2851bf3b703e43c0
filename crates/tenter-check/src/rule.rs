//! The definition of a lint rule, and the [`Reporter`] to which a rule adds its findings.
//!
//! The rules themselves are in `rules/`.

use tenter_engine::Finding;
use tenter_engine::tools::{Location, RuleId, Severity};
use tenter_scripts::{HOLE, Spot};

use crate::Diagnostic;
use crate::analyzed_hook::AnalyzedHook;
use crate::loaded_config::LoadedConfig;
use crate::rules::ALL;

/// A rule that searches a hook's code again for each place it reports stops after this many places,
/// so that a huge script cannot make it take quadratic time.
pub(crate) const MAX_PLACES: usize = 200;

/// A lint rule: one kind of mistake, its documentation, and the function that finds it.
pub struct Rule {
    /// The rule's name, such as `exit-1-as-block`. It never changes.
    pub id: RuleId,
    /// The severity of its findings, unless the rule sets another on a finding.
    pub severity: Severity,
    /// The mistake, in one line with no full stop.
    pub summary: &'static str,
    /// The body of the rule's page, in Markdown: what Claude Code does, what the rule does not
    /// report, and what `--fix` changes.
    pub(crate) explanation: &'static str,
    /// A short example of the mistake, for the page.
    pub(crate) wrong: &'static str,
    /// The same example, corrected.
    pub(crate) right: &'static str,
    /// Whether findings with the same message in one file are listed as one. Set it for a mistake
    /// that tends to be repeated throughout a file.
    pub(crate) is_grouped: bool,
    pub(crate) check: Check,
}

/// How a rule is run.
pub(crate) enum Check {
    /// The function is called once for each hook. Most rules are of this kind.
    Hook(fn(&AnalyzedHook, &mut Reporter)),
    /// The function is called once with all the files and hooks that load together. This is for
    /// rules that compare hooks, or that look at parts of a file which did not load as a hook.
    Config(fn(&LoadedConfig, &[AnalyzedHook], &mut Reporter)),
    /// Only running the hook can show the mistake, so `tenter run --contained` reports it. The rule
    /// is listed here so that it has a page.
    AtRunTime,
}

impl Rule {
    /// Every rule, in the order of their ids.
    pub fn all() -> &'static [Self] {
        ALL
    }

    /// The rule with this id.
    pub fn with_id(id: RuleId) -> Option<&'static Self> {
        ALL.iter().find(|rule| rule.id == id)
    }

    /// Validates an id that a user typed. The error is a message for that user.
    pub fn id_of(id: &str) -> Result<RuleId, String> {
        if let Some(rule) = ALL.iter().find(|rule| rule.id == id) {
            return Ok(rule.id);
        }
        Err(match tenter_base::nearest(id, ALL.iter().map(|rule| rule.id.as_str())) {
            Some(near) => format!("there is no such rule (did you mean `{near}`?)"),
            None => "there is no such rule; `tenter check --rules` lists them".to_owned(),
        })
    }

    /// Whether the mistake is found only by running the hook, and never by `tenter check`.
    pub fn needs_a_run(&self) -> bool {
        matches!(self.check, Check::AtRunTime)
    }

    /// The rule's documentation page, in Markdown.
    pub fn page(&self) -> String {
        let Self { id, severity, summary, explanation, wrong, right, .. } = self;
        format!(
            "# {id}\n\n{summary}. Severity: {severity}.\n\n{explanation}\n\n\
             ## Wrong\n\n```\n{wrong}\n```\n\n## Right\n\n```\n{right}\n```\n"
        )
    }
}

/// Collects the findings of one rule.
pub(crate) struct Reporter<'a> {
    rule: &'static Rule,
    /// The location of the hook that the next findings are about.
    hook: Option<Location>,
    diagnostics: &'a mut Vec<Diagnostic>,
}

impl<'a> Reporter<'a> {
    pub(crate) fn new(rule: &'static Rule, diagnostics: &'a mut Vec<Diagnostic>) -> Self {
        Self { rule, hook: None, diagnostics }
    }

    /// Adds a finding that underlines `spot`.
    ///
    /// `message` states the mistake and its consequence, and `help` says how to correct it. Both
    /// start in lower case and have no full stop. Call [`Diagnostic::severity`] or
    /// [`Diagnostic::repair`] on the result to change the severity or to offer an automatic fix.
    pub(crate) fn add(
        &mut self,
        spot: &Spot,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> &mut Diagnostic {
        // Text quoted from a script has a `HOLE` character for each part that is unknown until it runs.
        let message = message.into().replace(HOLE, "…");
        let help = help.into().replace(HOLE, "…");
        let (document, span) = spot.in_file();
        let location = document.locate(&span);
        let finding = Finding::new(self.rule.id, self.rule.severity, location, message);
        let mut diagnostic = Diagnostic::new(finding.with_fix(help), Some(document));
        diagnostic.hook = self.hook.clone();
        self.diagnostics.push_mut(diagnostic)
    }

    /// Sets the hook that the next findings are about. Only [`Check::Config`] rules need to call it.
    pub(crate) fn for_hook(&mut self, hook: &AnalyzedHook) -> &mut Self {
        self.hook = Some(hook.location.clone());
        self
    }

    /// Adds the findings that the engine made under this rule's id while it loaded the files.
    /// `amend` can give each one a help text or a repair.
    pub(crate) fn add_loader_findings(
        &mut self,
        config: &LoadedConfig,
        amend: impl Fn(&mut Diagnostic),
    ) {
        for finding in config.findings.iter().filter(|finding| finding.rule == self.rule.id) {
            let document = config.document(&finding.location.file).cloned();
            amend(self.diagnostics.push_mut(Diagnostic::new(finding.clone(), document)));
        }
    }
}
