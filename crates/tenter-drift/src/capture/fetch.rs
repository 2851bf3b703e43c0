//! Fetching pages from the index's host.
//!
//! Requests are conditional where they can be, obey `Retry-After`, and follow no redirect to
//! another host.

use std::cell::Cell;
use std::time::Duration;

use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use reqwest::header::{self, HeaderName};
use reqwest::{Client, Response, StatusCode};
use tenter_base::causes;
use tenter_engine::Environment;
use tenter_engine::tools::http_client;
use tokio::time::{Instant, sleep_until};
use url::{Origin, Url};

use super::{MAX_PAGE_BYTES, decode};
use crate::store::Validators;

const MAX_REDIRECTS: usize = 5;
const TRIES: u32 = 3;
/// If a server asks for a longer pause than this, no more requests are sent to it.
const MAX_PAUSE: Duration = Duration::from_secs(120);

pub(super) enum Fetched {
    Text(String, Option<Validators>),
    NotModified,
}

/// Each error says why a page could not be read.
pub(super) struct Fetcher {
    client: Client,
    origin: Origin,
    timeout: Duration,
    /// No request is sent before this time. A pause that one request is asked for applies to all.
    not_before: Cell<Instant>,
    has_given_up: Cell<bool>,
}

impl Fetcher {
    pub(super) fn new(
        index: &Url,
        environment: &Environment,
        timeout: Duration,
    ) -> Result<Self, String> {
        Ok(Self {
            client: http_client(index, environment).map_err(|error| causes(&error))?,
            origin: index.origin(),
            timeout,
            not_before: Cell::new(Instant::now()),
            has_given_up: Cell::new(false),
        })
    }

    /// The index's text, and the address that its links are relative to.
    pub(super) async fn index(&self, url: &Url) -> Result<(String, Url), String> {
        let response = self.follow(url, None).await?;
        let base = response.url().clone();
        Ok((self.text(response).await?, base))
    }

    pub(super) async fn page(
        &self,
        url: &Url,
        known: Option<&Validators>,
    ) -> Result<Fetched, String> {
        let response = self.follow(url, known).await?;
        if response.status() == StatusCode::NOT_MODIFIED && known.is_some() {
            return Ok(Fetched::NotModified);
        }
        let validators = Validators {
            url: response.url().to_string(),
            etag: field(&response, header::ETAG).map(str::to_owned),
            last_modified: field(&response, header::LAST_MODIFIED).map(str::to_owned),
        };
        Ok(Fetched::Text(self.text(response).await?, Some(validators)))
    }

    async fn follow(&self, url: &Url, known: Option<&Validators>) -> Result<Response, String> {
        let mut url = url.clone();
        for _ in 0..=MAX_REDIRECTS {
            let response =
                self.request(&url, known.filter(|known| known.url == url.as_str())).await?;
            if !response.status().is_redirection() {
                return Ok(response);
            }
            let Some(location) = field(&response, header::LOCATION) else { return Ok(response) };
            url = url.join(location).map_err(|error| format!("its redirect is faulty: {error}"))?;
            if url.origin() != self.origin {
                return Err(format!("it redirects to {url}, away from the index's host"));
            }
        }
        Err(format!("it redirects more than {MAX_REDIRECTS} times"))
    }

    /// Sends one request, and retries it if the server asks for a pause.
    async fn request(&self, url: &Url, known: Option<&Validators>) -> Result<Response, String> {
        let mut tries = 0;
        loop {
            while Instant::now() < self.not_before.get() {
                sleep_until(self.not_before.get()).await;
            }
            if self.has_given_up.get() {
                return Err("the server asks us to come back later".to_owned());
            }
            let mut request = self.client.get(url.clone()).timeout(self.timeout);
            request = request.header(header::ACCEPT, "text/markdown, text/plain;q=0.9, */*;q=0.1");
            if let Some(etag) = known.and_then(|known| known.etag.as_ref()) {
                request = request.header(header::IF_NONE_MATCH, etag);
            }
            if let Some(time) = known.and_then(|known| known.last_modified.as_ref()) {
                request = request.header(header::IF_MODIFIED_SINCE, time);
            }
            let response = request.send().await.map_err(|error| self.describe(error))?;
            tries += 1;
            let Some(pause) = pause(&response, tries) else { return Ok(response) };
            if pause > MAX_PAUSE {
                self.has_given_up.set(true);
                continue;
            }
            self.not_before.set(self.not_before.get().max(Instant::now() + pause));
            if tries == TRIES {
                return Ok(response);
            }
        }
    }

    async fn text(&self, mut response: Response) -> Result<String, String> {
        if response.status() != StatusCode::OK {
            return Err(format!("HTTP {}", response.status()));
        }
        // A login or error page must not pass for a rewrite of the text.
        if field(&response, header::CONTENT_TYPE).is_some_and(|kind| kind.starts_with("text/html"))
        {
            return Err("it is HTML, not Markdown".to_owned());
        }
        let mut body = Vec::new();
        while body.len() <= MAX_PAGE_BYTES
            && let Some(chunk) = response.chunk().await.map_err(|error| self.describe(error))?
        {
            body.extend_from_slice(&chunk);
        }
        decode(body)
    }

    fn describe(&self, error: reqwest::Error) -> String {
        if error.is_timeout() {
            format!("it took more than {} s", self.timeout.as_secs_f64())
        } else {
            causes(&error.without_url())
        }
    }
}

fn field(response: &Response, name: HeaderName) -> Option<&str> {
    response.headers().get(name)?.to_str().ok()
}

/// How long the server wants to be left alone, if it does.
fn pause(response: &Response, tries: u32) -> Option<Duration> {
    let asked = field(response, header::RETRY_AFTER).and_then(retry_after);
    match response.status() {
        StatusCode::TOO_MANY_REQUESTS => asked.or(Some(tries * Duration::from_secs(1))),
        StatusCode::SERVICE_UNAVAILABLE => asked,
        _ => None,
    }
}

/// Reads `Retry-After`, which is a number of seconds or a date.
fn retry_after(value: &str) -> Option<Duration> {
    value.parse().map(Duration::from_secs).ok().or_else(|| {
        let time = DateTimeParser::new().parse_timestamp(value).ok()?;
        Some(time.duration_since(Timestamp::now()).try_into().unwrap_or_default())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pause_is_seconds_or_a_date() {
        assert_eq!(retry_after("7"), Some(Duration::from_secs(7)));
        assert_eq!(retry_after("Sun, 06 Nov 1994 08:49:37 GMT"), Some(Duration::ZERO));
        assert!(retry_after("Tue, 31 Dec 2999 23:59:59 GMT").unwrap() > MAX_PAUSE);
        assert_eq!(retry_after("soon"), None);
    }
}
