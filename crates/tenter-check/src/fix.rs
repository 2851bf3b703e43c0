//! Works out what `--fix` would change.
//!
//! Repairs are applied to copies of the files in memory, and the copies are checked again, until no
//! repair is left. A repair that makes the configuration worse is dropped; `regression.rs` defines
//! "worse". The result is a [`FixPlan`], and nothing is written to disk here.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use tenter_engine::Result;
use tenter_engine::tools::RuleId;
use tenter_engine::tools::load::{Document, Drafts};

use crate::regression::{HookId, hook_id};
use crate::{Change, CheckResult, Checker, Diagnostic, Edit, FixPlan, FixedFile, Repair, Safety};

/// One repair can reveal another. This limit ends the loop if two repairs undo each other.
const MAX_PASSES: usize = 50;

/// The edits of one repair.
struct Candidate<'a> {
    /// The index of the diagnostic that it repairs.
    diagnostic: usize,
    document: &'a Document,
    edits: &'a [Edit],
}

/// The state after some repairs were applied in memory.
struct Trial {
    repairs: usize,
    files: BTreeMap<PathBuf, FixedFile>,
    drafts: Drafts,
    result: CheckResult,
}

impl Checker {
    /// Plans the repairs of the findings that are `wanted`, up to this level of safety.
    ///
    /// A repair is left out if it would turn a hook off, make a file invalid, duplicate a key, or
    /// make a hook run twice.
    pub fn fix(&self, safety: Safety, wanted: impl Fn(&Diagnostic) -> bool) -> Result<FixPlan> {
        let should_fix = |diagnostic: &Diagnostic| {
            diagnostic.repair.as_ref().is_some_and(|it| it.safety <= safety) && wanted(diagnostic)
        };
        let mut plan = FixPlan::default();
        let mut drafts = Drafts::default();
        let mut result = self.check_drafts(&drafts)?;
        for pass in 1.. {
            self.keep_duplicates_equal(&mut result, &drafts, should_fix)?;
            plan_executables(&mut result.diagnostics, &mut plan, should_fix);
            if pass == MAX_PASSES {
                break;
            }
            let candidates = compatible_repairs(&result.diagnostics, should_fix);
            let Some(trial) = self.apply_harmless(&candidates, &drafts, &result)? else {
                // Any candidate that is left does harm, so it must not be offered to the user either.
                let harmful: Vec<_> = candidates.iter().map(|it| it.diagnostic).collect();
                for index in harmful {
                    result.diagnostics[index].repair = None;
                }
                break;
            };
            plan.repairs += trial.repairs;
            for (path, file) in trial.files {
                // A file that an earlier pass changed keeps its original `before`.
                let after = Arc::clone(&file.after);
                plan.files.entry(path).or_insert(file).after = after;
            }
            drafts = trial.drafts;
            result = trial.result;
        }
        plan.remaining = result;
        Ok(plan)
    }

    /// Applies the candidates that do no harm, or returns `None` if there are none.
    ///
    /// Each attempt costs a whole check, so all the candidates are tried together first. A batch that
    /// does harm is split in half, and each half is tried in turn.
    fn apply_harmless(
        &self,
        candidates: &[Candidate],
        drafts: &Drafts,
        before: &CheckResult,
    ) -> Result<Option<Trial>> {
        if candidates.is_empty() {
            return Ok(None);
        }
        let mut accepted: Vec<&Candidate> = Vec::new();
        let mut best = None;
        let mut batches = vec![candidates];
        while let Some(batch) = batches.pop() {
            let files = edited_files(accepted.iter().copied().chain(batch));
            let mut drafts = drafts.clone();
            for (path, file) in &files {
                drafts.set(path, Arc::clone(&file.after));
            }
            let result = self.check_drafts(&drafts)?;
            if !result.summary.is_worse_than(&before.summary) {
                accepted.extend(batch);
                best = Some(Trial { repairs: accepted.len(), files, drafts, result });
            } else if batch.len() > 1 {
                let (first, second) = batch.split_at(batch.len() / 2);
                batches.extend([second, first]);
            }
        }
        Ok(best)
    }

    /// Withdraws the repair that adds quotes to a hook, if an equal hook would not get them too.
    ///
    /// Claude Code runs equal hooks only once. If just one were changed, both would run.
    fn keep_duplicates_equal(
        &self,
        result: &mut CheckResult,
        drafts: &Drafts,
        should_fix: impl Fn(&Diagnostic) -> bool,
    ) -> Result<()> {
        let hook_to_quote = |diagnostic: &Diagnostic| -> Option<HookId> {
            if diagnostic.finding.rule != RuleId::UnquotedPlaceholder || !should_fix(diagnostic) {
                return None;
            }
            diagnostic.hook.as_ref().map(hook_id)
        };
        let to_quote = result.diagnostics.iter().filter_map(hook_to_quote).collect();
        let withdrawn = result.summary.with_unfixed_duplicate(&to_quote, &self.options, drafts)?;
        for diagnostic in &mut result.diagnostics {
            if hook_to_quote(diagnostic).is_some_and(|hook| withdrawn.contains(&hook)) {
                diagnostic.repair = None;
                if let Some(help) = &mut diagnostic.finding.fix {
                    *help +=
                        ", here and in this hook's equal copy in other settings, or both will run";
                }
            }
        }
        Ok(())
    }
}

/// Moves the repairs that set an execute bit into the plan, and removes their diagnostics. They
/// cannot be tried in memory, so a new check would keep reporting them.
fn plan_executables(
    diagnostics: &mut Vec<Diagnostic>,
    plan: &mut FixPlan,
    should_fix: impl Fn(&Diagnostic) -> bool,
) {
    diagnostics.retain(|diagnostic| match &diagnostic.repair {
        Some(Repair { change: Change::MakeExecutable(path), .. }) if should_fix(diagnostic) => {
            if plan.executables.insert(path.clone()) {
                plan.repairs += 1;
            }
            false
        }
        _ => true,
    });
}

/// The text repairs that can be made in one pass. One that overlaps or touches an earlier repair
/// waits for the next pass.
fn compatible_repairs(
    diagnostics: &[Diagnostic],
    should_fix: impl Fn(&Diagnostic) -> bool,
) -> Vec<Candidate<'_>> {
    let mut candidates = Vec::new();
    let mut edits_by_file = BTreeMap::new();
    for (index, diagnostic) in diagnostics.iter().enumerate() {
        if should_fix(diagnostic)
            && let Some(Repair { change: Change::Text(edits), .. }) = &diagnostic.repair
            && let Some(document) = &diagnostic.document
        {
            let chosen = edits_by_file.entry(document.path()).or_default();
            if !edits.iter().any(|edit| touches_any(edit, chosen)) {
                chosen.extend(edits.iter().map(|edit| (edit.span.start, edit)));
                candidates.push(Candidate { diagnostic: index, document, edits });
            }
        }
    }
    candidates
}

/// `others` are keyed by their start and do not overlap, so only the nearest needs to be compared.
fn touches_any(edit: &Edit, others: &BTreeMap<usize, &Edit>) -> bool {
    let nearest = others.range(..=edit.span.end).next_back();
    nearest.is_some_and(|(_, other)| other.span.end >= edit.span.start)
}

fn edited_files<'a>(
    repairs: impl Iterator<Item = &'a Candidate<'a>>,
) -> BTreeMap<PathBuf, FixedFile> {
    let mut files = BTreeMap::new();
    for repair in repairs {
        let document = repair.document;
        let (_, edits) = files.entry(document.path()).or_insert((document.text(), Vec::new()));
        edits.extend(repair.edits);
    }
    let files = files.into_iter();
    files.map(|(path, (text, edits))| (path.to_owned(), FixedFile::new(text, edits))).collect()
}
