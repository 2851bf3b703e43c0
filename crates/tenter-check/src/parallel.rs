//! A parallel `map`, used to read many hooks or many plugins at once.

use std::sync::atomic::{AtomicUsize, Ordering};

/// With fewer items than this, starting a thread takes longer than the work.
const MIN_ITEMS: usize = 4;

/// Calls `work` on every item, on several threads, and returns the results in the items' order.
pub(crate) fn map<'a, T: Sync, R: Send>(
    items: &'a [T],
    work: impl Fn(&'a T) -> R + Sync,
) -> Vec<R> {
    if items.len() < MIN_ITEMS {
        return items.iter().map(work).collect();
    }
    let next = AtomicUsize::new(0);
    // Items differ widely in cost, so each thread takes the next one when it is free.
    let worker = || {
        let mut done = Vec::new();
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(index) else { return done };
            done.push((index, work(item)));
        }
    };
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let threads = cores.min(items.len() / 2);
    let mut results = std::thread::scope(|scope| {
        let helpers: Vec<_> = (1..threads).map(|_| scope.spawn(worker)).collect();
        let mut results = worker();
        for helper in helpers {
            results.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    });
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
