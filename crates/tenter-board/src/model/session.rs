//! One session, and how it is told from the others.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use super::calls::OpenCall;
use super::{Activity, Key, Model, WORDS, spell, story_key};
use crate::history::Kind;
use crate::text::{folder_name, head, without_colours};
use crate::watch::Process;
use crate::{Millis, Published, Refusal, Request, SessionView, State, limits};

/// Characters in a name.
pub(super) const NAME: usize = 120;
const PATH: usize = 1024;

/// Whose session it is. Nobody can touch another owner's.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Owner {
    /// Hooks, over the private socket.
    #[default]
    Hooks,
    /// `tenter board ask`.
    Shell,
    /// The holder of the adapter token with this id.
    Token(String),
    /// The program that hosts the board.
    Program,
    Demo,
}

/// Where a report comes from.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Sender {
    pub(crate) owner: Owner,
    pub(crate) agent: String,
    pub(crate) host: Option<String>,
    pub(crate) pane: Option<String>,
    /// The agent's process, if it is alive and can be watched.
    pub(crate) process: Option<Process>,
    /// Claude Code's folder of settings, which holds its registry of sessions.
    pub(crate) config_dir: Option<PathBuf>,
    /// Where the end of its turn may show, if no hook reports it.
    pub(crate) trail: Option<crate::dialect::Trail>,
    /// Whether the process has one session at a time, and so is the tile.
    pub(crate) is_sole: bool,
}

impl Sender {
    pub(crate) fn new(owner: Owner, agent: &str) -> Self {
        Self { owner, agent: agent.to_owned(), ..Self::default() }
    }

    pub(super) fn is_kin(&self, other: &Self) -> bool {
        self.owner == other.owner && self.agent == other.agent
    }

    pub(super) fn sole_process(&self) -> Option<Process> {
        self.process.filter(|_| self.is_sole)
    }
}

#[derive(Clone, Debug)]
pub(super) struct Session {
    pub(super) sender: Sender,
    pub(super) id: String,
    pub(super) title: Option<String>,
    pub(super) cwd: String,
    /// The state, but for cards.
    pub(super) phase: State,
    pub(super) words: String,
    /// The message that `words` is from.
    pub(super) message: String,
    pub(super) tool: Option<String>,
    pub(super) running_tools: usize,
    pub(super) subagents: BTreeSet<String>,
    /// Names its story in the history.
    pub(super) story: String,
    /// The start of what it was last asked.
    pub(super) prompt: Option<String>,
    /// Oldest first.
    pub(super) calls: Vec<OpenCall>,
    /// Whether `words` is a question that a closing message ended in.
    pub(super) ends_in_question: bool,
    /// What the registry says, and since when.
    pub(super) activity: Option<(Activity, Millis)>,
    /// The last word from the main thread, or end of a card: the registry lags behind those.
    pub(super) stirred_at: Millis,
    pub(super) heard_at: Millis,
    pub(super) ttl: Option<Millis>,
    pub(super) view: Arc<SessionView>,
    pub(super) revision: u64,
}

impl Session {
    fn new(key: Key, sender: &Sender, id: &str, revision: u64, now: Millis) -> Self {
        let view = SessionView {
            id: id.to_owned(),
            agent: sender.agent.clone(),
            name: String::new(),
            state: State::Idle,
            words: String::new(),
            key: spell(key),
            project: String::new(),
            cwd: String::new(),
            tool: None,
            host: None,
            pane: None,
            demo: sender.owner == Owner::Demo,
            adapter: matches!(sender.owner, Owner::Token(_) | Owner::Shell),
            subagents: 0,
            since: now,
            story: String::new(),
            ends_in_question: false,
        };
        Self {
            sender: sender.clone(),
            id: id.to_owned(),
            title: None,
            cwd: String::new(),
            phase: State::Idle,
            words: String::new(),
            message: String::new(),
            tool: None,
            running_tools: 0,
            subagents: BTreeSet::new(),
            story: story_key(sender, id),
            prompt: None,
            calls: Vec::new(),
            ends_in_question: false,
            activity: None,
            stirred_at: now,
            heard_at: now,
            ttl: None,
            view: Arc::new(view),
            revision,
        }
    }

    pub(super) fn name(&self) -> &str {
        let named = [self.title.as_deref().unwrap_or(""), folder_name(&self.cwd)];
        named.into_iter().find(|name| !name.is_empty()).unwrap_or(&self.id)
    }

    pub(super) fn describe(&mut self, title: Option<&str>, cwd: Option<&str>) {
        if let Some(title) = title {
            self.title = Some(head(title, NAME));
        }
        if let Some(cwd) = cwd {
            self.cwd = head(cwd, PATH);
        }
    }

    pub(super) fn say(&mut self, words: &str) {
        self.words = head(words, WORDS);
        self.message.clear();
        self.ends_in_question = false;
    }

    /// Goes to a state in which no call of the main thread runs.
    pub(super) fn enter(&mut self, phase: State) {
        (self.phase, self.tool, self.running_tools) = (phase, None, 0);
    }

    /// One of the main thread's calls is over.
    pub(super) fn end_tool(&mut self) {
        if self.running_tools > 1 {
            self.running_tools -= 1;
        } else {
            self.enter(State::Thinking);
        }
    }

    /// Goes back to work after a wait.
    pub(super) fn resume(&mut self) {
        self.phase = if self.tool.is_some() { State::Tool } else { State::Thinking };
    }

    pub(super) fn draw(&self, waiting: Option<&Request>, now: Millis) -> SessionView {
        let (old, state) = (&*self.view, waiting.map_or(self.phase, Request::state));
        SessionView {
            id: self.id.clone(),
            agent: old.agent.clone(),
            name: self.name().to_owned(),
            state,
            words: waiting.map_or_else(|| self.words.clone(), |it| head(&it.gist(), WORDS)),
            key: old.key.clone(),
            project: folder_name(&self.cwd).to_owned(),
            cwd: self.cwd.clone(),
            tool: waiting.map(|it| head(&it.tool, NAME)).or_else(|| self.tool.clone()),
            host: self.sender.host.as_deref().map(|host| head(host, NAME)),
            pane: self.sender.pane.as_deref().map(|pane| head(pane, NAME)),
            demo: old.demo,
            adapter: old.adapter,
            subagents: self.subagents.len(),
            since: if state == old.state { old.since } else { now },
            story: self.story.clone(),
            ends_in_question: self.ends_in_question && state == State::Done,
        }
    }
}

impl Model {
    /// A sole process finds its tile whatever the id, and never another process's.
    pub(crate) fn find(&self, sender: &Sender, id: &str) -> Option<Key> {
        let mut by_id = None;
        for (&key, it) in self.sessions.iter().filter(|(_, it)| it.sender.is_kin(sender)) {
            match (it.sender.sole_process(), sender.sole_process()) {
                (Some(known), Some(given)) if known == given => return Some(key),
                (Some(_), Some(_)) => {}
                _ if it.id == id => by_id = by_id.or(Some(key)),
                _ => {}
            }
        }
        by_id
    }

    /// The folder that a session began in.
    pub(crate) fn folder_of(&self, sender: &Sender, id: &str) -> Option<String> {
        let folder = &self.sessions[&self.find(sender, id)?].cwd;
        (!folder.is_empty()).then(|| folder.clone())
    }

    /// Whether a session is known to have been asked anything since the board started.
    pub(crate) fn knows_prompt(&self, sender: &Sender, id: &str) -> bool {
        self.find(sender, id).is_some_and(|key| self.sessions[&key].prompt.is_some())
    }

    /// Gives a session the prompt that the history has from before a restart.
    pub(crate) fn recall_prompt(&mut self, sender: &Sender, id: &str, prompt: String, now: Millis) {
        if let Ok(key) = self.hear(sender, id, now) {
            self.session(key).prompt.get_or_insert(prompt);
        }
    }

    /// The session, made if it is new, and noted as heard from.
    pub(super) fn hear(&mut self, sender: &Sender, id: &str, now: Millis) -> Result<Key, Refusal> {
        if id.is_empty() || id.len() > limits::ID_BYTES {
            return Err(Refusal::invalid("A session's id has 1 to 256 bytes."));
        }
        let key = match self.find(sender, id) {
            Some(key) => key,
            None if self.sessions.len() >= limits::SESSIONS => {
                return Err(Refusal::Full("sessions"));
            }
            None => self.next_key(),
        };
        let session = self.sessions.entry(key).or_insert_with(|| {
            self.revision += 1;
            Session::new(key, sender, id, self.revision, now)
        });
        session.heard_at = now;
        if session.id != id {
            (session.id, session.story) = (id.to_owned(), story_key(sender, id));
            session.prompt = None;
        }
        if sender.process.is_some() {
            session.sender.clone_from(sender);
        } else if sender.host.is_some() {
            session.sender.host.clone_from(&sender.host);
        }
        Ok(key)
    }

    /// Takes an owner's word for how its session is.
    pub(crate) fn publish(
        &mut self,
        sender: &Sender,
        id: &str,
        published: &Published,
        now: Millis,
    ) -> Result<Key, Refusal> {
        let is_new = self.find(sender, id).is_none();
        let host = published.host.clone().or_else(|| sender.host.clone());
        let key = self.hear(&Sender { host, ..sender.clone() }, id, now)?;
        let session = self.session(key);
        session.describe(published.name.as_deref(), published.cwd.as_deref());
        if let Some(words) = &published.words {
            session.say(&without_colours(words));
        }
        let entered = published.state.filter(|&state| state != session.phase);
        session.phase = entered.unwrap_or(session.phase);
        session.ttl = published.ttl.map(|seconds| Millis::from(seconds) * 1000).or(session.ttl);
        let words = published.words.clone().unwrap_or_else(|| session.words.clone());
        if session.sender.host.is_some() {
            self.retire(|card| card.session == key, now);
        }
        match entered {
            Some(State::Done) => self.tell_closing(key, &words, now),
            Some(State::Error) => self.tell(key, Kind::Failed, &words, now),
            _ if is_new => self.tell(key, Kind::Started, "", now),
            _ => {}
        }
        self.redraw(key, now);
        Ok(key)
    }

    pub(super) fn session(&mut self, key: Key) -> &mut Session {
        self.sessions.get_mut(&key).expect("cards leave with their session")
    }
}
