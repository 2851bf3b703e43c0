//! Comparing two captures page by page, to make the report.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use serde::Serialize;
use tenter_engine::tools::Hook;

use crate::blocks::{Kind, Outline};
use crate::edits::{Side, edits};
use crate::{Capture, Hunk, Line, Result, Store, Summary, Touch, Unread, diff, touches};

/// What moved between two captures.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// How many pages the later capture read.
    pub pages_read: usize,
    /// How many were added, removed or changed.
    pub pages_moved: usize,
    /// The hash of the later capture's pages.
    pub corpus_hash: String,
    /// The earlier capture.
    pub from: Summary,
    /// The later one.
    pub to: Summary,
    /// The pages that cannot be compared.
    pub unread: Vec<Unread>,
    /// The pages that changed, the most important first.
    pub pages: Vec<Moved>,
}

/// A page that was added, removed or changed.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Moved {
    /// Its path, without the extension.
    pub name: String,
    /// How it moved.
    pub status: Status,
    /// Lines added.
    pub added: usize,
    /// Lines removed.
    pub removed: usize,
    /// The headings that it did not have before, without their `#` marks.
    pub new_headings: Vec<String>,
    /// Whether more than links, markup or layout changed.
    pub significant: bool,
    /// The hooks that its changes concern.
    pub touches: Vec<Touch>,
    /// The sections in which a change may concern every hook.
    pub general: Vec<String>,
    /// The diff.
    pub hunks: Vec<Hunk>,
}

/// How a page moved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// Only the later capture lists it.
    Added,
    /// Only the earlier one does.
    Removed,
    /// Its text differs.
    Changed,
}

/// Compares two captures. Only the pages whose hashes differ are read.
pub fn compare(store: &Store, from: &Capture, to: &Capture, hooks: &[&Hook]) -> Result<Report> {
    let (mut differing, mut unread) = (Vec::new(), Vec::new());
    for name in BTreeSet::from_iter(from.pages.keys().chain(to.pages.keys())) {
        let (old, new) = (from.pages.get(name), to.pages.get(name));
        let earlier_error = || {
            let error = old.filter(|old| old.hash.is_none() && new.is_some())?.error.as_ref()?;
            Some(format!("in the earlier capture: {error}"))
        };
        if let Some(error) = new.and_then(|new| new.error.clone()).or_else(earlier_error) {
            unread.push(Unread { name: name.clone(), error });
            continue;
        }
        let hashes = [old, new].map(|page| page.and_then(|page| page.hash.as_deref()));
        if hashes[0] != hashes[1] {
            differing.push((name, hashes));
        }
    }
    let pages = in_parallel(&differing, |&(name, hashes)| {
        let status = match hashes {
            [None, _] => Status::Added,
            [_, None] => Status::Removed,
            _ => Status::Changed,
        };
        let [old, new] = hashes.map(|hash| hash.map_or(Ok(String::new()), |hash| store.text(hash)));
        Ok(Moved::new(name, status, [&old?, &new?], hooks))
    });
    let mut pages = pages.into_iter().collect::<Result<Vec<_>>>()?;
    pages.sort_by_cached_key(|page| {
        let hunks = page.hunks.iter().filter(|hunk| hunk.significant);
        let size: usize = hunks.map(|hunk| hunk.lines.len()).sum();
        let weight = (page.significant, page.touches.len(), !page.general.is_empty(), size);
        (Reverse(weight), page.name.clone())
    });
    let (from, to) = (from.summary(), to.summary());
    let (pages_read, corpus_hash) = (to.pages_read, to.corpus_hash.clone());
    Ok(Report { pages_read, pages_moved: pages.len(), corpus_hash, from, to, unread, pages })
}

/// Works through `items` on every core. The results come in any order.
fn in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let take = || items.get(next.fetch_add(1, Ordering::Relaxed));
    let share = || Vec::from_iter(std::iter::from_fn(take).map(&work));
    let threads = thread::available_parallelism().map_or(1, usize::from).min(items.len());
    thread::scope(|scope| {
        let helpers = Vec::from_iter((1..threads).map(|_| scope.spawn(share)));
        let mut results = share();
        for helper in helpers {
            results.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    })
}

impl Moved {
    /// From the earlier text and the later.
    pub(crate) fn new(name: &str, status: Status, texts: [&str; 2], hooks: &[&Hook]) -> Self {
        let outlines = texts.map(Outline::new);
        let outlines = outlines.each_ref();
        let sides = edits(outlines);
        let hunks = diff::hunks(&outlines[0].lines, &outlines[1].lines);
        let hunks = describe(hunks, outlines, &sides);
        let lines = || hunks.iter().flat_map(|hunk| &hunk.lines);
        let (touches, general) = touches::find(name, outlines, &sides, hooks);
        Self {
            name: name.to_owned(),
            status,
            added: lines().filter(|line| line.old.is_none()).count(),
            removed: lines().filter(|line| line.new.is_none()).count(),
            new_headings: new_headings(outlines, &sides[1]),
            significant: status != Status::Changed
                || sides.iter().any(|side| !side.blocks.is_empty()),
            touches,
            general,
            hunks,
        }
    }
}

/// Gives each hunk its section, and says whether any words changed in it.
fn describe(hunks: Vec<Vec<Line>>, outlines: [&Outline; 2], sides: &[Side; 2]) -> Vec<Hunk> {
    let reworded = [0, 1].map(|version| {
        let blocks = sides[version].blocks.iter().map(|block| &outlines[version].blocks[block.at]);
        HashSet::<usize>::from_iter(blocks.flat_map(|block| block.lines.clone()))
    });
    let change = |line: &Line| match (line.old, line.new) {
        (Some(number), None) => Some((0, number - 1)),
        (None, Some(number)) => Some((1, number - 1)),
        _ => None,
    };
    let hunk = |lines: Vec<Line>| {
        let changes = || lines.iter().filter_map(change);
        let significant = changes().find(|(version, line)| reworded[*version].contains(line));
        let section = significant.or(changes().next()).and_then(|(version, line)| {
            let outline = outlines[version];
            let at = outline.blocks.partition_point(|block| block.lines.start <= line);
            Some(outline.title(outline.section_of(at.checked_sub(1)?)?))
        });
        Hunk { section, significant: significant.is_some(), lines }
    };
    hunks.into_iter().map(hunk).collect()
}

fn new_headings([old, new]: [&Outline; 2], added: &Side) -> Vec<String> {
    let is_heading =
        |outline: &Outline, at: usize| matches!(outline.blocks[at].kind, Kind::Heading(_));
    let titles = |outline: &Outline| {
        let headings = (0..outline.blocks.len()).filter(|&at| is_heading(outline, at));
        Vec::from_iter(headings.map(|at| outline.title(at)))
    };
    let candidates = added.blocks.iter().filter(|block| is_heading(new, block.at));
    let mut found = Vec::from_iter(candidates.map(|block| new.title(block.at)));
    if !found.is_empty() {
        // A second "Example" is new; one that only moved is not.
        let mut surplus = HashMap::<String, isize>::new();
        for (outline, step) in [(old, -1), (new, 1)] {
            for title in titles(outline) {
                *surplus.entry(title).or_default() += step;
            }
        }
        found.retain(|title| {
            let Some(left) = surplus.get_mut(title) else { return false };
            *left -= 1;
            *left >= 0
        });
    }
    found
}
