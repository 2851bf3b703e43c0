//! Sending a hook's payload to a board on another host. That board shows the session, but cannot
//! answer its requests.

use std::net::IpAddr;
use std::path::PathBuf;
use std::time::Duration;

use reqwest::{Certificate, Client, Url, redirect};

use crate::Error;
use crate::local::Hook;

/// The agent waits this long at most, at each event, for a board that cannot be reached.
const TIMEOUT: Duration = Duration::from_secs(1);

/// A board to send to.
#[derive(Clone)]
pub struct Remote {
    /// Such as `https://192.168.1.20:7707`. Plain HTTP is for loopback only, as through a tunnel.
    pub url: String,
    /// An adapter token of that board's.
    pub token: String,
    /// A copy of its `cert.pem`, to trust in place of the system's authorities.
    pub certificate: Option<PathBuf>,
}

impl Remote {
    /// Sends one payload. The board names the host by its address, or else by the token's name.
    pub async fn forward(&self, hook: &Hook, payload: Vec<u8>) -> Result<(), Error> {
        let failed = |why: reqwest::Error| {
            let causes =
                std::iter::successors(Some(&why as &dyn std::error::Error), |error| error.source());
            let cause = causes.last().map(ToString::to_string).unwrap_or_default();
            Error::Invalid(format!("cannot send to {}: {cause}", self.url))
        };
        let mut client = Client::builder().no_proxy().redirect(redirect::Policy::none());
        let route = self.route(hook)?;
        if let Some(file) = &self.certificate {
            let pem = std::fs::read(file).map_err(Error::io(format!("read {}", file.display())))?;
            client = client.tls_certs_only(Certificate::from_pem_bundle(&pem).map_err(failed)?);
        } else if route.scheme() == "http" {
            // Reading the system's authorities takes longer than all the rest.
            client = client.tls_certs_only([]);
        }
        let request = client.timeout(TIMEOUT).build().map_err(failed)?.post(route);
        let response = request.bearer_auth(self.token.trim()).body(payload).send().await;
        response.and_then(reqwest::Response::error_for_status).map(drop).map_err(failed)
    }

    fn route(&self, hook: &Hook) -> Result<Url, Error> {
        let is_safe = |url: &Url| {
            let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
            let is_loopback =
                host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
            url.scheme() == "https" || (url.scheme() == "http" && is_loopback)
        };
        let unsafe_url = || Error::Invalid(format!("{} is not an https:// address", self.url));
        let mut url = Url::parse(&self.url).ok().filter(is_safe).ok_or_else(unsafe_url)?;
        url.set_path(&format!("/api/v1/hooks/{}", hook.agent));
        url.query_pairs_mut().extend_pairs(hook.event.iter().map(|event| ("event", event)));
        Ok(url)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_never_crosses_a_network_in_the_clear() {
        let route = |url: &str| {
            let remote = Remote { url: url.into(), token: String::new(), certificate: None };
            remote.route(&Hook { agent: "claude".into(), ..Hook::default() })
        };
        assert_eq!(route("https://desk.invalid:7707/").unwrap().path(), "/api/v1/hooks/claude");
        assert!(route("http://127.0.0.1:7707").is_ok());
        assert!(route("http://desk.invalid:7707").is_err());
        assert!(route("desk.invalid").is_err());
    }
}
