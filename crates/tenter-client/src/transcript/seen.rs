//! Recognising the records that one session has copied from another.

use std::hash::{BuildHasher, Hash};

use foldhash::HashSet;
use foldhash::quality::RandomState;

/// The most hashes that fit a table of 2^20 slots, which takes 9 MB.
const GENERATION: usize = 7 << 17;

/// A set of bounded size. It remembers at least the latest [`GENERATION`] items, and at most twice
/// as many.
#[derive(Default)]
pub(super) struct Seen {
    recent: HashSet<u64>,
    older: HashSet<u64>,
    hasher: RandomState,
}

impl Seen {
    pub(super) fn is_new(&mut self, identity: impl Hash) -> bool {
        let hash = self.hasher.hash_one(identity);
        if self.recent.len() == GENERATION {
            std::mem::swap(&mut self.recent, &mut self.older);
            self.recent.clear();
        }
        self.recent.insert(hash) && !self.older.contains(&hash)
    }
}
