//! Reading symbolic links, which is most of what judging a path costs.

use std::cell::RefCell;
use std::collections::HashMap;
use std::io::ErrorKind;
use std::path::PathBuf;

/// The paths that are remembered before starting afresh.
const REMEMBERED: usize = 2048;

type Target = Result<PathBuf, ErrorKind>;

thread_local! {
    static KNOWN: RefCell<Option<HashMap<String, Target>>> = const { RefCell::new(None) };
}

/// Does `work` as if no link changed meanwhile, so that this thread reads each one once. It is for
/// judging many calls of the past, never one that is about to run.
pub fn with_links_at_rest<T>(work: impl FnOnce() -> T) -> T {
    struct Forget;
    impl Drop for Forget {
        fn drop(&mut self) {
            KNOWN.set(None);
        }
    }
    KNOWN.set(Some(HashMap::new()));
    let _forget = Forget;
    work()
}

pub(crate) fn read_link(path: &str) -> Target {
    let read = || std::fs::read_link(path).map_err(|error| error.kind());
    KNOWN.with_borrow_mut(|known| {
        let Some(known) = known else { return read() };
        if let Some(target) = known.get(path) {
            return target.clone();
        }
        if known.len() == REMEMBERED {
            known.clear();
        }
        known.entry(path.to_owned()).or_insert_with(read).clone()
    })
}

// They need symbolic links.
#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_link_is_remembered_only_during_the_work() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("link").display().to_string();
        with_links_at_rest(|| {
            assert_eq!(read_link(&path), Err(ErrorKind::NotFound));
            std::os::unix::fs::symlink("target", &path).unwrap();
            assert_eq!(read_link(&path), Err(ErrorKind::NotFound));
        });
        assert_eq!(read_link(&path), Ok("target".into()));
    }
}
