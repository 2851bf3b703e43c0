//! The thread that waits for a keypad to be plugged in, and drives it.

use std::time::Duration;
use std::{io, thread};

use tenter_keypad::{Decision, Session, mx};

use crate::{Board, Device, InUse};

const POLL_INTERVAL: Duration = Duration::from_secs(2);

/// A change in the keypad's connection.
#[derive(Clone, Debug, PartialEq)]
pub enum News {
    /// It shows the board.
    Connected,
    /// It was unplugged or cannot be used, for this reason. It will be tried again.
    Lost(String),
}

/// Drives a keypad whenever one is plugged in, until the process ends.
pub fn watch_for_device(board: &Board, tell: impl Fn(&News) + Send + 'static) -> io::Result<()> {
    let board = board.clone();
    thread::Builder::new().name("keypad".into()).spawn(move || {
        let mut last = None;
        let mut tell_once = |news: News| {
            if last.as_ref() != Some(&news) {
                tell(last.insert(news));
            }
        };
        loop {
            let driven = match mx::find() {
                Ok(Some(mut link)) => {
                    mx::drive(&mut *link, &mut Host::new(&board, &mut tell_once)).map(drop)
                }
                Ok(None) => Ok(()),
                Err(error) => Err(error),
            };
            if let Err(error) = driven {
                tell_once(News::Lost(error.to_string()));
            }
            thread::sleep(POLL_INTERVAL);
        }
    })?;
    Ok(())
}

/// The board, as the keypad's driver sees it.
struct Host<'a> {
    board: &'a Board,
    tell: &'a mut dyn FnMut(News),
    /// Taken only once the device works: a dead one must not keep requests from their terminals.
    in_use: Option<InUse>,
    revision: Option<u64>,
    sessions: Vec<Session>,
}

impl<'a> Host<'a> {
    fn new(board: &'a Board, tell: &'a mut dyn FnMut(News)) -> Self {
        Self { board, tell, in_use: None, revision: None, sessions: Vec::new() }
    }
}

impl mx::Host for Host<'_> {
    fn sessions(&mut self) -> &[Session] {
        let board = self.board;
        if self.in_use.is_none() {
            self.in_use = Some(board.mark_in_use());
            (self.tell)(News::Connected);
        }
        if self.revision != Some(*board.changes().borrow()) {
            let update = board.snapshot();
            self.revision = Some(update.revision);
            self.sessions = super::sessions(&update);
        }
        &self.sessions
    }

    fn decide(&mut self, decision: Decision) -> Result<(), String> {
        super::decide(self.board, &Device::built_in("keypad"), decision)
    }
}

#[cfg(test)]
mod tests {
    use tenter_keypad::mx::Host as _;
    use tenter_keypad::{Subject, Verdict};

    use super::*;
    use crate::{Answer, Content, Detail, Options, Request};

    #[tokio::test]
    async fn the_device_sees_all_of_a_request_and_answers_it_once() {
        let home = tempfile::tempdir().unwrap();
        let board = Board::open(Options::new(home.path())).unwrap();
        let mut news = Vec::new();
        let mut tell = |it| news.push(it);
        let mut host = Host::new(&board, &mut tell);
        assert_eq!(host.sessions(), []);

        let details =
            vec![Detail { name: "dangerouslyDisableSandbox".into(), value: "true".into() }];
        let request = Request::new("Bash", Content::Command { command: "make".into() });
        let asked = board.ask("task", "nightly", Request { details, ..request }).unwrap();
        let shown = host.sessions()[0].requests[0].clone();
        let text = "Bash\nmake\n[dangerouslyDisableSandbox: true]".into();
        assert_eq!(shown.subject, Subject::Permission { text, can_allow: true });

        let allow = Decision { request: shown.id, digest: shown.digest, verdict: Verdict::Allow };
        assert!(host.decide(Decision { digest: "other".into(), ..allow.clone() }).is_err());
        assert_eq!(host.decide(allow.clone()), Ok(()));
        assert!(host.decide(allow).is_err());
        assert_eq!(host.sessions()[0].requests, []);
        let answered = asked.await.unwrap();
        assert_eq!((answered.answer, answered.device.as_str()), (Answer::Allow, "keypad"));
        drop(host);
        assert_eq!(news, [News::Connected]);
    }
}
