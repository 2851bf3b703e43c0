//! Hooks have sessions of their own, so a signal to Tenter never reaches them by itself.

use std::io;

/// Starts listening at once; the future gives the signal's number.
#[cfg(unix)]
pub(crate) fn interruption() -> io::Result<impl Future<Output = u8>> {
    use tokio::signal::unix::{SignalKind, signal};
    let [hangup, interrupt, quit, terminate] =
        [1, 2, 3, 15].map(|number| signal(SignalKind::from_raw(number)));
    let (mut hangup, mut interrupt, mut quit, mut terminate) =
        (hangup?, interrupt?, quit?, terminate?);
    Ok(async move {
        tokio::select! {
            _ = hangup.recv() => 1,
            _ = interrupt.recv() => 2,
            _ = quit.recv() => 3,
            _ = terminate.recv() => 15,
        }
    })
}

#[cfg(windows)]
pub(crate) fn interruption() -> io::Result<impl Future<Output = u8>> {
    let (mut interrupt, mut close) =
        (tokio::signal::windows::ctrl_c()?, tokio::signal::windows::ctrl_close()?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => 2,
            _ = close.recv() => 1,
        }
    })
}
