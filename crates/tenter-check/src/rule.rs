//! What a rule is, and how it reports.

use tenter_engine::Finding;
use tenter_engine::tools::{Location, Severity};
use tenter_scripts::Spot;

use crate::Diagnostic;
use crate::rules::ALL;
use crate::site::Site;
use crate::unit::Unit;

/// A rule that searches a hook's code for each place that it reports stops after this many.
pub(crate) const MOST_PLACES: usize = 200;

/// One kind of fault.
pub struct Rule {
    /// Its fixed name, such as `exit-1-as-block`.
    pub id: &'static str,
    /// The severity of most of its findings.
    pub severity: Severity,
    /// What it catches, in a line.
    pub summary: &'static str,
    /// Markdown: what the client does, what the rule passes over, and what a fix does.
    pub(crate) explanation: &'static str,
    pub(crate) wrong: &'static str,
    pub(crate) right: &'static str,
    /// Whether equal findings in one file are listed as one.
    pub(crate) is_grouped: bool,
    pub(crate) check: Check,
}

pub(crate) enum Check {
    /// Looks at one hook.
    Hook(fn(&Site, &mut Report)),
    /// Looks at all the files and hooks that are loaded together.
    Unit(fn(&Unit, &[Site], &mut Report)),
    /// Reading cannot show it. `tenter run --contained` reports it.
    InARun,
}

impl Rule {
    /// Every rule, by id.
    pub fn all() -> &'static [Self] {
        &ALL
    }

    /// The rule with this id.
    pub fn named(id: &str) -> Option<&'static Self> {
        ALL.iter().find(|rule| rule.id == id)
    }

    /// The same id, or what to tell someone who has mistyped it.
    pub fn id_of(id: &str) -> Result<&'static str, String> {
        Self::named(id).map(|rule| rule.id).ok_or_else(|| {
            match tenter_base::nearest(id, ALL.iter().map(|rule| rule.id)) {
                Some(near) => format!("there is no such rule (did you mean `{near}`?)"),
                None => "there is no such rule; `tenter check --rules` lists them".to_owned(),
            }
        })
    }

    /// Whether only a run can show it.
    pub fn needs_a_run(&self) -> bool {
        matches!(self.check, Check::InARun)
    }

    /// Its page, in Markdown.
    pub fn page(&self) -> String {
        let Self { id, severity, summary, explanation, wrong, right, .. } = self;
        format!(
            "# {id}\n\n{summary}. Severity: {severity}.\n\n{explanation}\n\n\
             ## Wrong\n\n```\n{wrong}\n```\n\n## Right\n\n```\n{right}\n```\n"
        )
    }
}

/// Collects the findings of one rule.
pub(crate) struct Report<'a> {
    pub(crate) rule: &'static Rule,
    /// The handler that is being looked at.
    pub(crate) hook: Option<Location>,
    pub(crate) diagnostics: &'a mut Vec<Diagnostic>,
}

impl Report<'_> {
    /// `message` gives the fault and its consequence.
    pub(crate) fn add(
        &mut self,
        spot: &Spot,
        message: impl Into<String>,
        cure: impl Into<String>,
    ) -> &mut Diagnostic {
        let (document, span) = spot.in_file();
        let known = |text: String| text.replace(tenter_scripts::HOLE, "…");
        let finding = Finding::new(
            self.rule.id,
            self.rule.severity,
            document.locate(&span),
            known(message.into()),
        );
        let diagnostic = Diagnostic::new(finding.with_fix(known(cure.into())), Some(document));
        self.diagnostics.push_mut(Diagnostic { hook: self.hook.clone(), ..diagnostic })
    }

    /// Says which hook the next findings are about.
    pub(crate) fn about(&mut self, site: &Site) -> &mut Self {
        self.hook = Some(site.hook.location.clone());
        self
    }

    /// Takes over the loader's findings under this rule, and lets `amend` add to each.
    pub(crate) fn adopt(&mut self, unit: &Unit, amend: impl Fn(&mut Diagnostic)) {
        for finding in unit.findings.iter().filter(|finding| finding.rule == self.rule.id) {
            let document = unit.document(&finding.location.file).cloned();
            amend(self.diagnostics.push_mut(Diagnostic::new(finding.clone(), document)));
        }
    }
}
