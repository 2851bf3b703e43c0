//! What the model knows of one session, and how it finds the session that a report belongs to.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use super::calls::OpenCall;
use super::{Activity, Key, Model, WORDS_CHARS, key_to_id, story_key};
use crate::history::Kind;
use crate::text::{folder_name, head, without_colours};
use crate::watch::Process;
use crate::{Millis, Published, Refusal, Request, SessionView, State, limits};

/// Characters in a name.
pub(super) const NAME_CHARS: usize = 120;
const PATH_CHARS: usize = 1024;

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
    pub(crate) transcript: Option<crate::dialect::TurnTranscript>,
    /// Whether the process runs one session at a time. If so, its tile follows the process, even
    /// when `/clear` changes the session's id.
    pub(crate) runs_one_session: bool,
}

impl Sender {
    pub(crate) fn new(owner: Owner, agent: &str) -> Self {
        Self { owner, agent: agent.to_owned(), ..Self::default() }
    }

    pub(super) fn has_same_origin(&self, other: &Self) -> bool {
        self.owner == other.owner && self.agent == other.agent
    }

    pub(super) fn single_session_process(&self) -> Option<Process> {
        if self.runs_one_session { self.process } else { None }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Session {
    pub(super) sender: Sender,
    pub(super) id: String,
    pub(super) title: Option<String>,
    pub(super) cwd: String,
    /// Its state, unless a card is waiting, which overrides this on the tile.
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
    /// Its calls that have not ended, oldest first.
    pub(super) calls: Vec<OpenCall>,
    /// Whether `words` is a question that a closing message ended in.
    pub(super) ends_in_question: bool,
    /// What the registry says, and since when.
    pub(super) activity: Option<(Activity, Millis)>,
    /// When the main thread last reported, or a card last ended. The registry lags behind both, so
    /// it is not trusted for a moment afterwards.
    pub(super) last_activity_at: Millis,
    pub(super) last_report_at: Millis,
    /// The silence after which it is removed, if its owner gave one.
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
            key: key_to_id(key),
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
            last_activity_at: now,
            last_report_at: now,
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
            self.title = Some(head(title, NAME_CHARS));
        }
        if let Some(cwd) = cwd {
            self.cwd = head(cwd, PATH_CHARS);
        }
    }

    /// Replaces the words on the tile.
    pub(super) fn say(&mut self, words: &str) {
        self.words = head(words, WORDS_CHARS);
        self.message.clear();
        self.ends_in_question = false;
    }

    /// Goes to a state in which no call of the main thread runs.
    pub(super) fn enter(&mut self, phase: State) {
        self.phase = phase;
        self.tool = None;
        self.running_tools = 0;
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

    /// Builds the tile. `waiting` is the session's oldest unanswered request.
    pub(super) fn draw(&self, waiting: Option<&Request>, now: Millis) -> SessionView {
        let old = &*self.view;
        let state = waiting.map_or(self.phase, Request::state);
        SessionView {
            id: self.id.clone(),
            agent: old.agent.clone(),
            name: self.name().to_owned(),
            state,
            words: waiting
                .map_or_else(|| self.words.clone(), |request| head(&request.gist(), WORDS_CHARS)),
            key: old.key.clone(),
            project: folder_name(&self.cwd).to_owned(),
            cwd: self.cwd.clone(),
            tool: waiting
                .map(|request| head(&request.tool, NAME_CHARS))
                .or_else(|| self.tool.clone()),
            host: self.sender.host.as_deref().map(|host| head(host, NAME_CHARS)),
            pane: self.sender.pane.as_deref().map(|pane| head(pane, NAME_CHARS)),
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
    /// Finds a sender's session by its id. A process that runs one session at a time is matched by
    /// the process instead, so two processes that resume the same id get separate tiles.
    pub(crate) fn find(&self, sender: &Sender, id: &str) -> Option<Key> {
        let mut by_id = None;
        for (&key, session) in
            self.sessions.iter().filter(|(_, session)| session.sender.has_same_origin(sender))
        {
            match (session.sender.single_session_process(), sender.single_session_process()) {
                (Some(known), Some(given)) if known == given => return Some(key),
                (Some(_), Some(_)) => {}
                _ if session.id == id => by_id = by_id.or(Some(key)),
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
        if let Ok(key) = self.find_or_create(sender, id, now) {
            self.session(key).prompt.get_or_insert(prompt);
        }
    }

    /// Finds or creates the session, and notes that it has reported.
    pub(super) fn find_or_create(
        &mut self,
        sender: &Sender,
        id: &str,
        now: Millis,
    ) -> Result<Key, Refusal> {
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
        session.last_report_at = now;
        if session.id != id {
            session.id = id.to_owned();
            session.story = story_key(sender, id);
            session.prompt = None;
        }
        if sender.process.is_some() {
            session.sender.clone_from(sender);
        } else if sender.host.is_some() {
            session.sender.host.clone_from(&sender.host);
        }
        Ok(key)
    }

    /// Creates or updates a session from its owner's description.
    pub(crate) fn publish(
        &mut self,
        sender: &Sender,
        id: &str,
        published: &Published,
        now: Millis,
    ) -> Result<Key, Refusal> {
        let is_new = self.find(sender, id).is_none();
        let host = published.host.clone().or_else(|| sender.host.clone());
        let key = self.find_or_create(&Sender { host, ..sender.clone() }, id, now)?;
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
            Some(State::Done) => self.record_closing(key, &words, now),
            Some(State::Error) => self.record(key, Kind::Failed, &words, now),
            _ if is_new => self.record(key, Kind::Started, "", now),
            _ => {}
        }
        self.redraw(key, now);
        Ok(key)
    }

    pub(super) fn session(&mut self, key: Key) -> &mut Session {
        self.sessions.get_mut(&key).expect("cards leave with their session")
    }
}
