//! Web Push: a notification on each subscribed device when a session has waited a while.

mod encrypt;
mod message;
mod routes;
mod subscription;
#[cfg(test)]
mod tests;
mod vapid;

use std::collections::HashSet;
use std::convert::Infallible;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use reqwest::header::{AUTHORIZATION, CONTENT_ENCODING, CONTENT_TYPE, RETRY_AFTER};
use reqwest::{Client, StatusCode, Url, redirect};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep};

use self::message::Message;
use self::subscription::Subscription;
use self::vapid::Vapid;
use crate::{Board, Error, Millis, now};

/// How long a session waits before a message is sent, so that someone at their desk gets none.
const GRACE: Millis = 10_000;
const POLL_INTERVAL: Duration = Duration::from_secs(1);
const TIMEOUT: Duration = Duration::from_secs(10);
/// How long a push service keeps trying a phone that is off. After that the news is stale.
const TTL_SECONDS: u64 = 900;
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

pub(crate) struct Push {
    board: Board,
    vapid: Vapid,
    grace: Millis,
    /// Made on first use, since it loads the system's certificates.
    client: OnceLock<reqwest::Result<Client>>,
}

/// Why a message did not reach its push service.
#[derive(Debug)]
struct Failure {
    /// A sentence to show.
    why: String,
    /// Set if another try may succeed: how long the service asks the board to wait first.
    retry_after: Option<Duration>,
}

impl From<String> for Failure {
    fn from(why: String) -> Self {
        Self { why, retry_after: None }
    }
}

impl Push {
    pub(crate) fn open(board: &Board) -> Result<Arc<Self>, Error> {
        Self::with_grace(board, GRACE)
    }

    fn with_grace(board: &Board, grace: Millis) -> Result<Arc<Self>, Error> {
        let vapid = Vapid::load(board.store())?;
        Ok(Arc::new(Self { board: board.clone(), vapid, grace, client: OnceLock::new() }))
    }

    /// Whether the board may post to an address.
    fn admits(&self, url: &Url) -> bool {
        let is_its_origin =
            |named: &String| Url::parse(named).is_ok_and(|named| named.origin() == url.origin());
        subscription::is_push_service(url)
            || self.board.0.options.push_services.iter().any(is_its_origin)
    }

    /// Sends one message for each wait. Retries stop when a newer message is due, or nothing waits.
    pub(crate) async fn watch(self: Arc<Self>) -> Infallible {
        let mut changes = self.board.changes();
        let mut told = HashSet::new();
        let mut deliveries = JoinSet::new();
        loop {
            let update = self.board.snapshot();
            if let Some(message) = message::due(&update, self.grace, &mut told) {
                deliveries.shutdown().await;
                for (device, _) in subscription::all(self.board.store()).unwrap_or_default() {
                    deliveries.spawn(Arc::clone(&self).deliver(device, message.clone()));
                }
            }
            let is_quiet = !update.sessions.iter().any(|session| session.state.is_waiting());
            if is_quiet {
                deliveries.shutdown().await;
            }
            sleep(POLL_INTERVAL).await;
            if is_quiet {
                _ = changes.changed().await;
            }
        }
    }

    /// Retries until the message is accepted, refused for good, or stale. Failures are not reported
    /// here; the page's "Send a test" shows them.
    async fn deliver(self: Arc<Self>, device: String, message: Message) {
        let stale_at = Instant::now() + Duration::from_secs(TTL_SECONDS);
        let mut pause = FIRST_PAUSE;
        // The device may be revoked between two tries.
        while let Ok(Some(to)) = subscription::of(self.board.store(), &device) {
            let sent = self.send(&device, &to, &message).await;
            let Err(Failure { retry_after: Some(asked), .. }) = sent else { return };
            let wait = asked.max(pause);
            if wait >= stale_at.saturating_duration_since(Instant::now()) {
                return;
            }
            sleep(wait).await;
            pause = (pause * 2).min(LONGEST_PAUSE);
        }
    }

    fn client_for(&self, service: &Url) -> Result<Client, String> {
        // A redirect would lead past the list of push services.
        let builder = Client::builder().redirect(redirect::Policy::none()).no_proxy();
        if service.scheme() == "http" {
            return builder.tls_certs_only([]).build().map_err(|error| error.to_string());
        }
        let client = self.client.get_or_init(|| builder.build());
        client.as_ref().cloned().map_err(ToString::to_string)
    }

    async fn send(
        &self,
        device: &str,
        to: &Subscription,
        message: &Message,
    ) -> Result<(), Failure> {
        let target = to.target(|url| self.admits(url))?;
        let plain = serde_json::to_vec(message).expect("a message is plain data");
        let sealed = encrypt::encrypt(&plain, &target.receiver)
            .map_err(|error| format!("The message could not be encrypted: {error}."))?;

        let client = self.client_for(&target.url);
        let client = client.map_err(|error| format!("HTTPS cannot be used here: {error}."))?;
        let request = client
            .post(target.url.clone())
            .header(AUTHORIZATION, self.vapid.authorization(&target.url, now()))
            .header(CONTENT_ENCODING, "aes128gcm")
            .header(CONTENT_TYPE, "application/octet-stream")
            .header("TTL", TTL_SECONDS)
            .header("Urgency", "high")
            .timeout(TIMEOUT)
            .body(sealed);
        let reply = request.send().await.map_err(|_| Failure {
            why: "The push service cannot be reached.".into(),
            retry_after: Some(Duration::ZERO),
        })?;
        match reply.status() {
            status if status.is_success() => Ok(()),
            StatusCode::NOT_FOUND | StatusCode::GONE => {
                _ = subscription::expire(self.board.store(), device, to);
                Err("The subscription has expired. Turn notifications on again.".to_owned().into())
            }
            status => {
                let may_pass = status == StatusCode::TOO_MANY_REQUESTS || status.is_server_error();
                let retry_after = may_pass.then(|| retry_after(&reply).unwrap_or_default());
                Err(Failure { why: format!("The push service replied {status}."), retry_after })
            }
        }
    }
}

/// The header is a number of seconds, or a date.
fn retry_after(reply: &reqwest::Response) -> Option<Duration> {
    let value = reply.headers().get(RETRY_AFTER)?.to_str().ok()?;
    if let Ok(seconds) = value.parse() {
        return Some(Duration::from_secs(seconds));
    }
    let date = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(value).ok()?;
    date.duration_since(jiff::Timestamp::now()).try_into().ok()
}
