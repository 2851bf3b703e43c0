//! Makes an [`AnalyzedHook`] of each hook: finds the text that defines it, reads its code, and works
//! out which events share a script.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tenter_engine::EventKind;
use tenter_engine::tools::Hook;
use tenter_engine::tools::load::{Member, Node};
use tenter_scripts::{HookContext, Trace};

use super::AnalyzedHook;
use crate::json_edit::items;
use crate::loaded_config::LoadedConfig;
use crate::parallel;

/// A handler in a parsed file, with the group and the event that contain it.
#[derive(Clone, Copy)]
struct HandlerNodes<'a> {
    event: &'a Member,
    group: &'a Node,
    handler: &'a Node,
}

/// Handlers by their file and byte offset, which is all that the engine's [`Hook`] keeps of them.
type HandlerIndex<'a> = HashMap<(&'a Path, usize), HandlerNodes<'a>>;

pub(crate) fn analyze_all<'a>(config: &'a LoadedConfig<'a>) -> Vec<AnalyzedHook<'a>> {
    let mut index = HandlerIndex::new();
    for (_, document) in &config.documents {
        if let Some(root) = document.root() {
            index_handlers(document.path(), root, &mut index);
        }
    }
    let hooks = parallel::map(&config.hooks, |hook| analyze(hook, config, &index));
    let mut hooks: Vec<_> = hooks.into_iter().flatten().collect();

    let events_by_file = Arc::new(events_by_file(&hooks));
    for hook in &mut hooks {
        hook.events_by_file = Arc::clone(&events_by_file);
        hook.events_sharing_script = events_sharing_script(hook);
    }
    hooks
}

/// Searches the whole tree, because the events are at different depths in different kinds of file.
fn index_handlers<'a>(file: &'a Path, node: &'a Node, index: &mut HandlerIndex<'a>) {
    for item in node.items() {
        index_handlers(file, item, index);
    }
    for member in node.members() {
        if EventKind::named(&member.key).is_none() {
            index_handlers(file, &member.value, index);
            continue;
        }
        for group in member.value.items() {
            for handler in items(group, "hooks") {
                index.insert(
                    (file, handler.span.start),
                    HandlerNodes { event: member, group, handler },
                );
            }
        }
    }
}

fn analyze<'a>(
    definition: &'a Hook,
    config: &'a LoadedConfig<'a>,
    index: &HandlerIndex<'a>,
) -> Option<AnalyzedHook<'a>> {
    let file = &*definition.location.file;
    let nodes = *index.get(&(file, definition.location.span.start))?;
    let mut hook = AnalyzedHook {
        definition,
        config,
        document: config.document(file)?,
        event_entry: nodes.event,
        group_node: nodes.group,
        handler_node: nodes.handler,
        trace: Arc::default(),
        events_sharing_script: Vec::new(),
        events_by_file: Arc::default(),
    };
    hook.trace = hook.trace_without(&[]).unwrap_or_default();
    Some(hook)
}

fn events_by_file(hooks: &[AnalyzedHook]) -> HashMap<PathBuf, Vec<EventKind>> {
    let mut events_by_file: HashMap<PathBuf, Vec<EventKind>> = HashMap::new();
    for hook in hooks {
        for path in hook.trace.files() {
            let events = events_by_file.entry(path.to_owned()).or_default();
            if !events.contains(&hook.event) {
                events.push(hook.event);
            }
        }
    }
    events_by_file
}

fn events_sharing_script(hook: &AnalyzedHook) -> Vec<EventKind> {
    let scripts = &hook.trace.scripts;
    // A launcher only starts the script that does the work, so sharing one does not count.
    let is_launcher = |path: &Path| {
        scripts.iter().any(|script| script.gets_event && script.launcher.as_deref() == Some(path))
    };
    scripts
        .iter()
        .filter(|script| script.is_in_command && script.first_line.is_some())
        .filter_map(|script| script.path.as_deref())
        .filter(|path| !is_launcher(path))
        .chain(hook.trace.main_script())
        .flat_map(|path| hook.events_running(path))
        .copied()
        .filter(|event| *event != hook.event)
        .collect()
}

impl AnalyzedHook<'_> {
    /// Reads the hook's code as if the variables or files in `absent` did not exist. Returns `None`
    /// unless it is a command hook.
    pub(crate) fn trace_without(&self, absent: &[&str]) -> Option<Arc<Trace>> {
        let context = self.config.context;
        let command = self.handler_node.get("command").map(|command| self.string_spot(command));
        let words: Vec<_> = command.into_iter().chain(self.argument_spots()).collect();
        let hook_context = HookContext {
            event: self.event,
            project: self.config.project.as_deref(),
            plugin_root: self.plugin_root().filter(|root| root.is_absolute()),
            home: context.environment.get("HOME"),
            unset: absent,
            files: context.drafts,
            cache: context.cache,
        };
        Some(context.cache.read(&hook_context, self.command()?, &words))
    }
}
