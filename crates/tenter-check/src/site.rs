//! One hook, with the text that defines it and what its code can do.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;
use tenter_engine::event::{Block, Subject};
use tenter_engine::tools::load::{Document, Member, Node};
use tenter_engine::tools::rules::BUILT_IN_TOOLS;
use tenter_engine::tools::{CommandHandler, Handler, Hook, MatcherForm, Source};
use tenter_engine::{EventKind, Finding};
use tenter_scripts::{Exit, HOLE, Printed, Quoting, Route, Spot, Stream, Trace, World, Write};

use crate::json_edit::member;
use crate::unit::Unit;

pub(crate) struct Site<'a> {
    pub(crate) hook: &'a Hook,
    pub(crate) unit: &'a Unit<'a>,
    pub(crate) document: &'a Arc<Document>,
    pub(crate) event: &'a Member,
    pub(crate) group: &'a Node,
    pub(crate) handler: &'a Node,
    pub(crate) trace: Arc<Trace>,
    /// The other events whose hooks run one of this hook's scripts.
    pub(crate) shared_with: Vec<EventKind>,
    /// For each script and module of any hook, the events whose hooks run it.
    users: Arc<HashMap<PathBuf, Vec<EventKind>>>,
}

type Places<'a> = HashMap<(&'a Path, usize), (&'a Member, &'a Node, &'a Node)>;

pub(crate) fn all<'a>(unit: &'a Unit<'a>) -> Vec<Site<'a>> {
    let mut places = Places::new();
    for (_, document) in &unit.documents {
        document.root().into_iter().for_each(|root| index(document.path(), root, &mut places));
    }
    let site = |hook: &'a Hook| {
        let file = &*hook.location.file;
        let (event, group, handler) = *places.get(&(file, hook.location.span.start))?;
        let (document, trace) = (unit.document(file)?, Arc::default());
        let mut site = Site {
            hook,
            unit,
            document,
            event,
            group,
            handler,
            trace,
            shared_with: Vec::new(),
            users: Arc::default(),
        };
        site.trace = site.read_code(&[]).unwrap_or_default();
        Some(site)
    };
    let mut sites: Vec<_> = crate::parallel::map(&unit.hooks, site).into_iter().flatten().collect();

    let mut users: HashMap<PathBuf, Vec<EventKind>> = HashMap::new();
    for site in &sites {
        for path in site.trace.files() {
            let events = users.entry(path.to_owned()).or_default();
            events.extend((!events.contains(&site.hook.event)).then_some(site.hook.event));
        }
    }
    let users = Arc::new(users);
    for site in &mut sites {
        site.users = Arc::clone(&users);
        // Hooks that only start through the same launcher share nothing that matters.
        let main = site.trace.main_script();
        let is_launcher = |path: &Path| {
            site.trace
                .scripts
                .iter()
                .any(|it| it.gets_event && it.launcher.as_deref() == Some(path))
        };
        let entries =
            site.trace.scripts.iter().filter(|it| it.is_in_command && it.first_line.is_some());
        let paths = entries
            .filter_map(|it| it.path.as_deref())
            .filter(|path| !is_launcher(path))
            .chain(main);
        let events = paths.flat_map(|path| site.events_of(path)).copied();
        site.shared_with = events.filter(|event| *event != site.hook.event).collect();
    }
    sites
}

fn index<'a>(file: &'a Path, node: &'a Node, places: &mut Places<'a>) {
    node.items().iter().for_each(|item| index(file, item, places));
    for event in node.members() {
        if EventKind::named(&event.key).is_none() {
            index(file, &event.value, places);
            continue;
        }
        for group in event.value.items() {
            for handler in group.get("hooks").map_or(&[][..], Node::items) {
                places.insert((file, handler.span.start), (event, group, handler));
            }
        }
    }
}

impl Site<'_> {
    /// Reads its code, with these variables taken to be unset.
    pub(crate) fn read_code(&self, unset: &[&str]) -> Option<Arc<Trace>> {
        let arguments = self.handler.get("args").map_or(&[][..], Node::items);
        let words = self.handler.get("command").into_iter().chain(arguments);
        let words: Vec<_> = words.map(|word| self.text_of(word)).collect();
        let world = World {
            event: self.hook.event,
            project: self.unit.project.as_deref(),
            plugin_root: self.plugin_root().filter(|root| root.is_absolute()),
            home: self.unit.context.environment.get("HOME"),
            unset,
            files: self.unit.context.drafts,
            cache: self.unit.context.cache,
        };
        Some(world.cache.read(&world, self.command()?, &words))
    }

    /// The events whose hooks run this script or module.
    pub(crate) fn events_of(&self, file: &Path) -> &[EventKind] {
        self.users.get(file).map_or(&[], Vec::as_slice)
    }

    /// What `CLAUDE_PLUGIN_ROOT` is, if it is set. It is empty for a hooks file that stands alone.
    pub(crate) fn plugin_root(&self) -> Option<&Path> {
        tenter_scripts::plugin_root(self.hook)
    }

    pub(crate) fn command(&self) -> Option<&CommandHandler> {
        if let Handler::Command(command) = &self.hook.handler { Some(command) } else { None }
    }

    pub(crate) fn is_background(&self) -> bool {
        self.command().is_some_and(|command| command.background)
    }

    pub(crate) fn is_on_a_tool(&self) -> bool {
        self.hook.event.spec().subject == Subject::Tool
    }

    pub(crate) fn can_block(&self) -> bool {
        !matches!(self.hook.event.spec().block, Block::OnlyTells(_)) && !self.is_background()
    }

    pub(crate) fn spot(&self, node: &Node) -> Spot {
        Spot::new(self.document, &node.span)
    }

    /// What a string stands for.
    pub(crate) fn text_of(&self, node: &Node) -> Spot {
        self.spot(node).unquoted(node.as_str().unwrap_or_default(), Quoting::Setting)
    }

    /// One of the handler's values, or the handler if it has none such.
    pub(crate) fn value(&self, key: &str) -> Spot {
        self.handler.get(key).map_or_else(|| self.spot(self.handler), |node| self.inside(node))
    }

    pub(crate) fn key(&self, key: &str) -> Spot {
        member(self.handler, key)
            .map_or_else(|| self.value(key), |it| Spot::new(self.document, &it.key_span))
    }

    /// The group's matcher, or the event's name if it has none.
    pub(crate) fn matcher(&self) -> Spot {
        let event = || Spot::new(self.document, &self.event.key_span);
        self.group.get("matcher").map_or_else(event, |node| self.inside(node))
    }

    fn inside(&self, node: &Node) -> Spot {
        if node.as_str().is_some_and(|text| !text.is_empty()) {
            self.text_of(node)
        } else {
            self.spot(node)
        }
    }

    /// Whether its matcher and `if` let calls of this tool through.
    pub(crate) fn sees(&self, tool: &str) -> bool {
        let condition = self.hook.condition.as_ref();
        self.is_on_a_tool()
            && self.hook.matcher.fits_tool(tool) == Ok(true)
            && condition.is_none_or(|condition| condition.tool() == Some(tool))
    }

    pub(crate) fn tools(&self) -> impl Iterator<Item = &'static str> {
        BUILT_IN_TOOLS.iter().copied().filter(|tool| self.sees(tool))
    }

    /// Whether one event can fire both hooks, as far as their matchers and conditions show.
    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        let (own, theirs) = (self.hook, other.hook);
        let fits_a_name = |a: &Hook, b: &Hook| {
            a.matcher.form() == MatcherForm::Everything
                || b.matcher.names().any(|name| a.matcher.fits(name) == Ok(true))
        };
        let conditions = own.condition.as_ref().zip(theirs.condition.as_ref());
        let is_agents = |hook: &Hook| matches!(hook.source, Source::Agent(_));
        own.event == theirs.event
            && own.off.is_none()
            && theirs.off.is_none()
            && !(is_agents(own) && is_agents(theirs) && own.source != theirs.source)
            && conditions.is_none_or(|(a, b)| a.text() == b.text())
            && (own.event.spec().subject == Subject::None
                || own.matcher.text() == theirs.matcher.text()
                || fits_a_name(own, theirs)
                || fits_a_name(theirs, own)
                || self.tools().any(|tool| other.sees(tool)))
    }

    /// Whether this and a different hook can run side by side on one event.
    pub(crate) fn races(&self, other: &Site) -> bool {
        self.overlaps(other)
            && !self.hook.does_the_same_as(other.hook)
            && self.hook.goes_first() == other.hook.goes_first()
    }

    /// Whether this point is surely meant for this event, although other events share the script.
    pub(crate) fn is_own(&self, route: &Route) -> bool {
        // The reader knows the event's name, and so takes only this event's side of a test of it.
        let asks_its_event = || self.trace.fields.iter().any(|read| read.name == "hook_event_name");
        self.shared_with.is_empty() || route.is_certain() || asks_its_event()
    }

    /// The places where it refuses: each `exit 2`, and each answer that denies or blocks.
    pub(crate) fn refusals(&self) -> impl Iterator<Item = (&Spot, &Route)> {
        let exits = self.trace.exits.iter().filter(|exit| exit.code == Some(2));
        let answers = self.trace.answers().filter(|(_, answer)| refuses(answer));
        exits
            .map(|exit| (&exit.spot, &exit.route))
            .chain(answers.map(|(write, _)| (&write.spot, &write.route)))
    }

    /// Whether this way out surely refuses.
    pub(crate) fn refuses_at(&self, exit: &Exit) -> bool {
        let mut answers =
            exit.route.surely.iter().filter_map(|&at| self.trace.writes.get(at)?.answer());
        exit.code == Some(2) || answers.any(refuses)
    }

    /// Whether it is on, and is there to refuse tool calls.
    pub(crate) fn is_guard(&self) -> bool {
        self.hook.event == EventKind::PreToolUse
            && self.hook.off.is_none()
            && self.can_block()
            && self.refusals().next().is_some()
    }

    /// What it writes to stdout, unless it builds an answer piece by piece.
    pub(crate) fn stdout(&self) -> impl Iterator<Item = &Write> {
        let writes = self.trace.writes.iter().filter(|write| write.stream == Stream::Out);
        let is_whole = !writes.clone().any(|write| write.printed == Printed::Opening);
        writes.filter(move |write| {
            is_whole && !matches!(write.printed, Printed::Unknown | Printed::Blank | Printed::Event)
        })
    }

    /// What the engine finds in these writes, with unknown values taken to be right.
    pub(crate) fn faults_in(&self, writes: &[&Write]) -> Vec<Finding> {
        let text = |write: &&Write| match write.answer() {
            Some(answer) => {
                self.without_unknowns(answer, "").map_or("{}".to_owned(), |it| it.to_string())
            }
            None => write.text.clone(),
        };
        self.hook.faults_in_output(&writes.iter().map(text).collect::<Vec<_>>().join("\n"))
    }

    fn without_unknowns(&self, value: &Value, key: &str) -> Option<Value> {
        let is_unknown = |value: &Value| value.as_str().is_some_and(|text| text.contains(HOLE));
        let Value::Object(fields) = value else {
            return match key {
                _ if !is_unknown(value) => Some(value.clone()),
                "hookEventName" => Some(self.hook.event.name().into()),
                "behavior" | "permissionDecision" => Some("allow".into()),
                "additionalContext" | "systemMessage" | "permissionDecisionReason" | "reason" => {
                    Some(value.clone())
                }
                "updatedInput" => Some(Value::Object(Default::default())),
                _ => None,
            };
        };
        let is_open = fields.keys().any(|key| key.contains(HOLE));
        let has_unknown_decision = fields.get("decision").is_some_and(is_unknown);
        if key == "updatedPermissions"
            || (!key.is_empty() && key != "updatedInput" && (is_open || has_unknown_decision))
        {
            return None;
        }
        let known = fields.iter().filter(|(key, value)| {
            !(value.is_array() && value.to_string().contains(HOLE) || key.contains(HOLE))
        });
        Some(
            known
                .filter_map(|(key, value)| Some((key.clone(), self.without_unknowns(value, key)?)))
                .collect(),
        )
    }
}

/// The decision in an answer, in whichever of its three forms it comes.
pub(crate) fn decision(answer: &Value) -> Option<&str> {
    let specific = &answer["hookSpecificOutput"];
    [&specific["permissionDecision"], &specific["decision"]["behavior"], &answer["decision"]]
        .into_iter()
        .find_map(Value::as_str)
}

pub(crate) fn refuses(answer: &Value) -> bool {
    matches!(decision(answer), Some("deny" | "block"))
}

pub(crate) fn allows(answer: &Value) -> bool {
    matches!(decision(answer), Some("allow" | "approve"))
}

pub(crate) fn rewrite(answer: &Value) -> Option<&Value> {
    let specific = answer.get("hookSpecificOutput")?;
    specific.get("updatedInput").or(specific["decision"].get("updatedInput"))
}
