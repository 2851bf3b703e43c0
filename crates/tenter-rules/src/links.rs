//! Reading symbolic links, with an optional cache. It is most of what checking a path costs.

use std::cell::RefCell;
use std::collections::HashMap;
use std::io::ErrorKind;
use std::path::PathBuf;

/// The cache is emptied when it holds this many paths.
const MAX_CACHED_LINKS: usize = 2048;

type Target = Result<PathBuf, ErrorKind>;

thread_local! {
    static CACHE: RefCell<Option<HashMap<String, Target>>> = const { RefCell::new(None) };
}

/// Runs `work` with a cache of symbolic links on this thread, so that each is read only once. Use
/// it to judge many past calls, and never a call that is about to run: a link could have changed.
pub fn with_link_cache<T>(work: impl FnOnce() -> T) -> T {
    struct ClearOnDrop;
    impl Drop for ClearOnDrop {
        fn drop(&mut self) {
            CACHE.set(None);
        }
    }
    CACHE.set(Some(HashMap::new()));
    let _clear = ClearOnDrop;
    work()
}

pub(crate) fn read_link(path: &str) -> Target {
    let read = || std::fs::read_link(path).map_err(|error| error.kind());
    CACHE.with_borrow_mut(|cache| {
        let Some(cache) = cache else { return read() };
        if let Some(target) = cache.get(path) {
            return target.clone();
        }
        if cache.len() == MAX_CACHED_LINKS {
            cache.clear();
        }
        cache.entry(path.to_owned()).or_insert_with(read).clone()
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
        with_link_cache(|| {
            assert_eq!(read_link(&path), Err(ErrorKind::NotFound));
            std::os::unix::fs::symlink("target", &path).unwrap();
            assert_eq!(read_link(&path), Err(ErrorKind::NotFound));
        });
        assert_eq!(read_link(&path), Ok("target".into()));
    }
}
