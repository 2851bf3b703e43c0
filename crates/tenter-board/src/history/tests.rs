use serde_json::Value;
use tempfile::TempDir;

use super::*;
use crate::{Millis, Store, now};

const DAY: Duration = Duration::from_hours(24);

struct Scratch {
    history: Arc<History>,
    store: Store,
    home: TempDir,
}

impl Scratch {
    fn new() -> Self {
        let home = tempfile::tempdir().unwrap();
        let store = Store::open(home.path()).unwrap();
        let history = History::open(home.path().join("history.db"), true, store.retention_clock());
        Self { history: history.unwrap(), store, home }
    }

    fn add(&self, story: &str, kind: Kind, text: &str, count: u64) {
        self.history.add(&mut records(story, kind, text, self.history.latest_id(), count));
    }

    fn texts(&self, story: &str) -> Vec<Value> {
        let entries = self.history.entries(story, i64::MAX, u32::MAX).unwrap();
        entries.into_iter().map(|mut entry| entry["text"].take()).collect()
    }

    fn is_on_disk(&self, text: &str) -> bool {
        let files = self.home.path().read_dir().unwrap().flatten();
        let mut contents = files.filter_map(|file| std::fs::read(file.path()).ok());
        contents.any(|bytes| String::from_utf8_lossy(&bytes).contains(text))
    }
}

fn records(story: &str, kind: Kind, text: &str, after: u64, count: u64) -> Vec<Record> {
    let subject = Arc::new(SessionInfo { story: story.into(), ..SessionInfo::default() });
    let entry = Entry::new(kind, text.into(), now());
    let record = |id| Record::Add { id, subject: subject.clone(), entry: entry.clone() };
    (after + 1..=after + count).map(record).collect()
}

#[test]
fn a_busy_session_loses_its_oldest_calls_and_costs_the_others_nothing() {
    let scratch = Scratch::new();
    scratch.add("quiet", Kind::Prompt, "Rest", 1);
    scratch.add("busy", Kind::Prompt, "Work", 1);
    scratch.add("busy", Kind::Call, "ls", 3_000);
    scratch.add("wordy", Kind::Failed, &"x".repeat(100_000), 30);
    let busy = scratch.texts("busy");
    assert!((1_500..=2_000).contains(&busy.len()), "{}", busy.len());
    assert_eq!(busy[busy.len() - 1], "Work");
    assert!((15..=20).contains(&scratch.texts("wordy").len()));
    assert_eq!(scratch.texts("quiet"), ["Rest"]);
}

#[test]
fn all_sessions_together_are_bounded() {
    let clock = Scratch::new().store.retention_clock();
    let mut database = file::in_memory().unwrap();
    let bounds = Bounds { stories: 3, entries: 25, bytes: i64::MAX };
    for story in 0..5 {
        let records = records(&story.to_string(), Kind::Call, "ls", story * 10, 10);
        write::write(&mut database, &records, clock, bounds).unwrap();
    }
    let left = "SELECT min(key), sum(entries), (SELECT count(*) FROM entries) FROM stories";
    let left: (String, i64, i64) = database.query_one(left, [], |row| row.try_into()).unwrap();
    assert_eq!(left, ("2".into(), 25, 25));
}

#[test]
fn what_expires_leaves_the_disk_and_a_wrong_clock_expires_nothing() {
    let scratch = Scratch::new();
    scratch.add("a", Kind::Prompt, "a secret", 1);
    std::fs::write(scratch.home.path().join("history.db.damaged"), "a secret").unwrap();
    let prune_after = |ran| {
        let next_year = now() + 365 * DAY.as_millis() as Millis;
        let clock = scratch.store.advance_retention_clock(next_year, ran).unwrap();
        scratch.history.prune(clock, DAY * 30).unwrap()
    };
    assert!(!prune_after(Duration::ZERO) && scratch.is_on_disk("a secret"));
    assert!(prune_after(DAY) && !scratch.is_on_disk("a secret"));
    assert_eq!(scratch.history.story("a").unwrap(), None);
}

#[test]
fn turned_off_it_erases_the_file_and_writes_nothing() {
    let scratch = Scratch::new();
    scratch.add("a", Kind::Prompt, "a secret", 1);
    scratch.history.flush();
    scratch.history.reset(false).unwrap();
    scratch.add("a", Kind::Prompt, "another secret", 1);
    assert_eq!(scratch.texts("a"), ["another secret"]);
    assert!(!scratch.is_on_disk("secret"));
}

#[test]
fn a_damaged_row_costs_only_itself() {
    let scratch = Scratch::new();
    scratch.add("a", Kind::Prompt, "Go", 3);
    let damage = "UPDATE entries SET entry = '{' WHERE id = 2; UPDATE stories SET subject = '['";
    scratch.history.with(|database| database.execute_batch(damage)).unwrap();
    assert_eq!(scratch.texts("a"), ["Go", "This entry is damaged.", "Go"]);
    assert_eq!(scratch.history.stories(i64::MAX, 9).unwrap()[0]["prompt"], "Go");
}

#[test]
fn a_damaged_file_is_set_aside_and_a_newer_one_is_left_alone() {
    let Scratch { store, home, .. } = Scratch::new();
    let (damaged, newer) = (home.path().join("damaged.db"), home.path().join("newer.db"));
    std::fs::write(&damaged, [b'x'; 4096]).unwrap();
    Connection::open(&newer).unwrap().pragma_update(None, "user_version", 2).unwrap();
    let before = std::fs::read(&newer).unwrap();
    for (path, problem) in [(&damaged, "is set aside"), (&newer, "from a newer Tenter")] {
        let history = History::open(path.clone(), true, store.retention_clock()).unwrap();
        history.add(&mut records("a", Kind::Prompt, "Go", 0, 1));
        assert_eq!(history.prompt("a").as_deref(), Some("Go"));
        assert!(lock(&history.storage).problem.as_ref().unwrap().contains(problem));
    }
    assert_eq!(std::fs::read(&newer).unwrap(), before);
}
