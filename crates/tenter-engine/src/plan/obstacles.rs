//! Hooks that no event can make fire.

use std::collections::HashMap;
use std::sync::Arc;

use tenter_rules::Fit;

use super::{Choice, Firing, Skip, Step, View, duplicates, is_run};
use crate::event::Subject;
use crate::{Hook, Source};

/// For each of `hooks`, given in configuration order, why it is skipped whatever its event holds.
pub fn obstacles(hooks: &[Arc<Hook>]) -> Vec<Option<String>> {
    let mut skips: Vec<_> = hooks.iter().map(|hook| own_obstacle(hook)).collect();

    // Hooks with the same matcher always fit together, so a duplicate among them never runs. A
    // skill's or agent's hooks are not always in force, so they are compared only within their
    // file.
    let mut peers: HashMap<_, Vec<usize>> = HashMap::new();
    for (index, hook) in hooks.iter().enumerate().filter(|(index, _)| skips[*index].is_none()) {
        let is_component = matches!(hook.source, Source::Skill(_) | Source::Agent(_));
        let scope = is_component.then_some(&hook.location.file);
        peers.entry((hook.event, hook.matcher.text(), scope)).or_default().push(index);
    }
    for indices in peers.into_values() {
        let together: Vec<_> = indices.iter().map(|&index| Arc::clone(&hooks[index])).collect();
        let firing = Firing { view: View::Own, fit: None, has_subject: true };
        let mut choices = vec![Choice::Fires(firing); indices.len()];
        duplicates::skip(&together, &mut choices);
        for (index, choice) in indices.into_iter().zip(choices) {
            if let Choice::Skipped(skip) = choice {
                skips[index] = Some(skip);
            }
        }
    }
    let reason = |hook, skip| Step { hook, choice: &Choice::Skipped(skip) }.reason();
    hooks.iter().zip(skips).map(|(hook, skip)| Some(reason(hook, skip?))).collect()
}

fn own_obstacle(hook: &Hook) -> Option<Skip> {
    let subject = hook.event.spec().subject;
    // Every matcher fits a model that Claude Code does not know.
    let needs_matcher = !matches!(subject, Subject::None | Subject::Model);
    if hook.off.is_some() {
        Some(Skip::Off)
    } else if needs_matcher && hook.matcher.syntax_error().is_some() {
        Some(Skip::Matcher)
    } else if !is_run(hook) {
        Some(Skip::TypeNotRun)
    } else if subject == Subject::Tool {
        hook.condition.as_ref()?.defect().map(|defect| Skip::If(Fit::Never(defect)))
    } else {
        hook.condition.as_ref().map(|_| Skip::IfWithoutTool)
    }
}
