//! Requests to the Messages API, which model hooks use unless the host supplies a
//! [`Model`](super::Model).

use std::time::Duration;

use serde_json::Value;
use url::Url;

use crate::execute::{Job, http};
use crate::interpret::Failure;
use crate::{js, limits};

const RETRIES: u32 = 2;

/// Every failure here is Tenter's: Claude Code has its own sign-in, and may well get an answer.
pub(super) async fn complete(job: &Job, request: &Value) -> Result<Value, Failure> {
    let environment = &job.config.environment;
    let credential =
        match (environment.get("ANTHROPIC_AUTH_TOKEN"), environment.get("ANTHROPIC_API_KEY")) {
            (Some(token), _) => ("authorization", format!("Bearer {token}")),
            (None, Some(key)) => ("x-api-key", key.to_owned()),
            (None, None) => {
                return Err(Failure::internal(
                    "there are no credentials to ask a model with: set ANTHROPIC_API_KEY",
                ));
            }
        };
    let fixed = [("anthropic-version", "2023-06-01"), ("content-type", "application/json")];
    let custom = environment.get("ANTHROPIC_CUSTOM_HEADERS").unwrap_or_default().lines();
    let custom = custom.filter_map(|line| line.split_once(':'));
    let own = |(name, value): (&'static str, &str)| (name, value.to_owned());
    let mut headers: Vec<(&str, String)> = fixed.map(own).into();
    headers.push(credential);
    headers.extend(custom.map(|(name, value)| (name.trim(), value.trim().to_owned())));
    let headers = http::header_map(headers.into_iter()).map_err(|_| {
        Failure::internal("a credential or ANTHROPIC_CUSTOM_HEADERS is no valid header")
    })?;
    let base = environment.get("ANTHROPIC_BASE_URL").unwrap_or("https://api.anthropic.com");
    let url = Url::parse(&format!("{}/v1/messages", base.trim_end_matches('/')))
        .map_err(|error| Failure::internal(format!("ANTHROPIC_BASE_URL is not a URL: {error}")))?;
    let client = job.services.http.for_url(&url, environment)?;

    // Rate limits and server errors are retried, after the delay that the server asks for if it
    // names one.
    let mut attempt = 0;
    loop {
        let sent = client
            .post(url.clone())
            .headers(headers.clone())
            .body(request.to_string())
            .send()
            .await;
        let response = sent.map_err(|error| Failure::internal(http::causes(&error)))?;
        let status = response.status();
        if (status.as_u16() == 429 || status.is_server_error()) && attempt < RETRIES {
            let asked = response
                .headers()
                .get("retry-after")
                .and_then(|value| value.to_str().ok()?.parse().ok());
            tokio::time::sleep(
                asked.map_or(Duration::from_millis(500 << attempt), Duration::from_secs),
            )
            .await;
            attempt += 1;
            continue;
        }
        let text = http::read_body(response, limits::OUTPUT_BYTES).await?.unwrap_or_default();
        let body = js::parse(&text).unwrap_or_default();
        if status.is_success() && body.is_object() {
            return Ok(body);
        }
        let said = body["error"]["message"].as_str().unwrap_or(js::head(&text, 200));
        return Err(Failure::internal(format!("the Messages API answered {status}: {said}")));
    }
}
