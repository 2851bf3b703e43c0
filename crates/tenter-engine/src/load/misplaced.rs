//! Guards written in the wrong place, such as a `PreToolUse` key beside `hooks` instead of under
//! it. Claude Code searches a few levels down for them, and drops the file when it finds one.

use super::node::{Flaw, Node};
use crate::EventKind;

/// Settings whose keys are users' own names, and so are not searched.
const FREE_FORM: &[&str] = &[
    "env",
    "mcpServers",
    "managedMcpServers",
    "enabledPlugins",
    "pluginConfigs",
    "extraKnownMarketplaces",
    "additionalMarketplaces",
    "skillOverrides",
    "modelSettings",
];
const FREE_FORM_AT_TOP: &[&str] =
    &["attributionProjectPolicy", "availableModelsMatch", "deniedModels", "lockedEffortLevel"];

/// One step of the search for a misplaced guard.
#[derive(Clone, Copy)]
struct Search {
    /// How many more levels are searched.
    depth: usize,
    /// Whether any group counts, since nothing says which event it was meant for.
    any_group: bool,
    /// Whether this is beneath an event, where handlers are expected.
    in_event: bool,
}

/// Searches a whole file, except under its `hooks`.
pub(super) fn beside_hooks(root: &Node) -> Option<Flaw> {
    let search = Search { depth: 4, any_group: true, in_event: false };
    search.members(root, |key| key != "hooks" && !FREE_FORM_AT_TOP.contains(&key))
}

/// A `hooks` that holds groups or handlers directly, with no event.
pub(super) fn in_place_of_events(hooks: &Node) -> Option<Flaw> {
    let has_event = hooks
        .members()
        .any(|member| EventKind::named(&member.key).is_some() && !member.value.items().is_empty());
    let search = Search { depth: 3, any_group: true, in_event: false };
    if hooks.items().iter().any(|item| item.is_object() || search.find(item).is_some()) {
        return Some(Flaw::wrong("hooks", hooks, "an object of events"));
    }
    (is_group(hooks) && !has_event).then(|| Flaw::at(hooks, "this group stands under no event"))
}

pub(super) fn under_unknown_event(value: &Node) -> Option<Flaw> {
    Search { depth: 3, any_group: !value.is_list(), in_event: false }.find(value)
}

pub(super) fn under_event(groups: &Node) -> Option<Flaw> {
    Search { depth: 3 + usize::from(groups.is_list()), any_group: false, in_event: true }
        .find(groups)
}

fn is_group(node: &Node) -> bool {
    node.get("hooks").is_some_and(|hooks| !hooks.items().is_empty() || hooks.get("type").is_some())
}

impl Search {
    fn find(self, node: &Node) -> Option<Flaw> {
        if self.any_group && is_group(node) {
            return Some(Flaw::at(node, "this group stands under no event"));
        }
        let in_items = || {
            node.items()
                .iter()
                .find_map(|item| Self { depth: self.depth.checked_sub(1)?, ..self }.find(item))
        };
        self.members(node, |_| true).or_else(in_items)
    }

    fn members(self, node: &Node, is_searched: impl Fn(&str) -> bool) -> Option<Flaw> {
        let is_handler = self.in_event && node.text("type").is_some();
        node.members().filter(|member| is_searched(&member.key)).find_map(|member| {
            let (event, value) = (EventKind::named(&member.key), &member.value);
            let is_empty = value.is_null() || (value.is_list() && value.items().is_empty());
            if event.is_some_and(EventKind::is_guard) && !is_empty {
                let problem = format!("`{}` is not directly under the file's `hooks`", member.key);
                return Some(Flaw { span: member.key_span.clone(), problem });
            }
            if is_handler || (!self.in_event && FREE_FORM.contains(&&*member.key)) {
                return None;
            }
            Self {
                depth: self.depth.checked_sub(1)?,
                any_group: self.any_group && event.is_none(),
                ..self
            }
            .find(value)
        })
    }
}
