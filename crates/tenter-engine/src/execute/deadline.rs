//! A timeout that does not blame a hook for the engine's own lateness.
//!
//! If this process is suspended or starved, it wakes to find a timer expired and an answer waiting,
//! and cannot tell which came first. Taking the timer would let a call through that a guard had
//! refused in time.

use std::time::Duration;

use tokio::time::{Instant, sleep_until};

/// A timer that fires later than this shows a stall.
const STALL_THRESHOLD: Duration = Duration::from_millis(10);
/// After a stall, how long a hook gets to deliver what it has.
const GRACE: Duration = Duration::from_millis(100);

pub(super) struct Deadline {
    at: Instant,
    /// The grace periods left. They are limited so that hooks still time out on a machine that is
    /// always slow.
    graces: u8,
}

impl Deadline {
    /// `None` if the time is too far off for the clock to represent.
    pub(super) fn after(limit: Duration) -> Option<Self> {
        Some(Self { at: Instant::now().checked_add(limit)?, graces: 3 })
    }

    /// Waits until time is up; for ever, without a deadline. It can be dropped and called again.
    pub(super) async fn reached(deadline: Option<&mut Self>) {
        let Some(deadline) = deadline else {
            return std::future::pending().await;
        };
        loop {
            sleep_until(deadline.at).await;
            if deadline.at.elapsed() < STALL_THRESHOLD || deadline.graces == 0 {
                return;
            }
            *deadline = Self { at: Instant::now() + GRACE, graces: deadline.graces - 1 };
        }
    }
}
