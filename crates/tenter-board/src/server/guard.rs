//! The checks that every request passes: `Host`, `Origin`, and under `/api` a credential.
//!
//! The credential is a bearer token and never a cookie. Cookies ignore ports, so a browser would
//! hand one to any server that an agent started on this host.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, HOST, ORIGIN};
use axum::http::uri::Authority;
use axum::http::{HeaderName, HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::ApiError;
use super::connections::{Endpoints, TIMEOUT};
use crate::{Board, Role};

pub(super) const ADAPTER_API: &str = "/api/v1";
/// The one route whose credential is in its body.
const PAIR: &str = "/api/pair";

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; \
    img-src 'self' data:; font-src 'self'; connect-src 'self'; manifest-src 'self'; \
    worker-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

const HEADERS: [(&str, &str); 7] = [
    ("cache-control", "no-store"),
    ("content-security-policy", POLICY),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("x-frame-options", "DENY"),
];

/// What the guard and the device routes know about the server.
pub(super) struct Gate {
    pub(super) board: Board,
    /// The address that devices are given.
    pub(super) address: String,
    /// The names from `--host`.
    pub(super) hosts: Vec<Authority>,
}

/// The host that a request comes from, if it is not this one.
#[derive(Clone)]
pub(super) struct RemoteHost(pub(super) Option<String>);

/// The credential that a request came in with, to be checked again once its body has arrived.
#[derive(Clone)]
pub(super) struct AcceptedCredential {
    board: Board,
    id: String,
}

impl AcceptedCredential {
    pub(super) fn is_revoked(&self) -> bool {
        !self.board.store().is_valid(&self.id)
    }
}

pub(super) async fn guard(
    State(gate): State<Arc<Gate>>,
    mut request: Request,
    next: Next,
) -> Response {
    let mut response = match gate.admit(&mut request) {
        Err(error) => error.into_response(),
        // This route needs no token, so its body gets a time limit too.
        Ok(()) if request.uri().path() == PAIR => {
            let response = tokio::time::timeout(TIMEOUT, next.run(request)).await;
            response.map_err(|_| StatusCode::REQUEST_TIMEOUT).into_response()
        }
        Ok(()) => next.run(request).await,
    };
    for (name, value) in HEADERS {
        let entry = response.headers_mut().entry(HeaderName::from_static(name));
        entry.or_insert(HeaderValue::from_static(value));
    }
    response
}

impl Gate {
    /// Checks a request. Under `/api`, it also attaches the caller's identity for the handlers.
    fn admit(&self, request: &mut Request) -> Result<(), ApiError> {
        let forbidden = |code, message| ApiError::new(StatusCode::FORBIDDEN, code, message);
        let endpoints =
            *request.extensions().get::<Endpoints>().expect("each connection adds them");
        let host = single_header(request, &HOST).and_then(|host| super::authority(host).ok());
        let is_named =
            |host: &Authority| self.hosts.iter().any(|known| known.host() == host.host());
        let Some(host) = host.filter(|host| is_named(host) || is_this_machine(host, endpoints.own))
        else {
            let message =
                "The board does not go by this name. `tenter board --host NAME` adds one.";
            return Err(forbidden("host", message));
        };
        let is_proxied = is_named(&host) && !endpoints.is_tls;
        let scheme = if endpoints.is_tls || is_proxied { "https" } else { "http" };
        if request.headers().contains_key(ORIGIN)
            && single_header(request, &ORIGIN) != Some(&format!("{scheme}://{host}"))
        {
            return Err(forbidden("origin", "Other sites may not call the board."));
        }

        let path = request.uri().path();
        if !is_under(path, "/api") || path == PAIR {
            return Ok(());
        }
        let needed = if is_under(path, ADAPTER_API) { Role::Adapter } else { Role::Device };
        let bearer = single_header(request, &AUTHORIZATION).and_then(|value| value.split_once(' '));
        let token = bearer.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        let found = token.map(|(_, token)| self.board.store().authenticate(token.trim()));
        let Some(credential) = found.transpose()?.flatten() else {
            let message = match needed {
                Role::Device => "This device is not paired.",
                Role::Adapter => "This needs a token from `tenter board token`.",
            };
            return Err(ApiError::new(StatusCode::UNAUTHORIZED, "unpaired", message));
        };
        match (credential.kind, needed) {
            (Role::Adapter, Role::Device) => {
                return Err(forbidden("role", "An adapter token can only publish and wait."));
            }
            (Role::Device, Role::Adapter) => {
                return Err(forbidden("role", "This needs an adapter token."));
            }
            _ => {}
        }
        if credential.kind == Role::Device && scheme == "https" {
            self.board.note_secure_device();
        }
        let is_forwarded = ["forwarded", "x-forwarded-for"]
            .into_iter()
            .any(|name| request.headers().contains_key(name));
        let remote_host = remote_host(endpoints, is_proxied || is_forwarded);
        request.extensions_mut().insert(RemoteHost(remote_host));
        let admitted = AcceptedCredential { board: self.board.clone(), id: credential.id.clone() };
        request.extensions_mut().insert(admitted);
        request.extensions_mut().insert(credential.device());
        Ok(())
    }
}

/// A header's value, if it has exactly one.
fn single_header<'a>(request: &'a Request, name: &HeaderName) -> Option<&'a str> {
    let mut values = request.headers().get_all(name).iter();
    let value = values.next()?;
    if values.next().is_some() {
        return None;
    }
    value.to_str().ok()
}

fn is_under(path: &str, prefix: &str) -> bool {
    path.strip_prefix(prefix).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Whether this name can only mean this machine, which rules out DNS rebinding. Any port is
/// accepted, since a tunnel changes it.
fn is_this_machine(host: &Authority, own: IpAddr) -> bool {
    let address = host.host().trim_matches(['[', ']']).parse::<IpAddr>();
    host.host() == "localhost" || address.is_ok_and(|ip| ip == own || ip.is_loopback())
}

/// What to call the caller's host, if it is not this machine.
fn remote_host(Endpoints { own, peer, .. }: Endpoints, is_proxied: bool) -> Option<String> {
    if !peer.is_loopback() && peer != own {
        return Some(peer.to_string());
    }
    is_proxied.then(|| "another host".to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_peer_is_elsewhere_unless_it_is_this_host() {
        let from = |peer: &str| {
            remote_host(
                Endpoints {
                    own: "192.0.2.1".parse().unwrap(),
                    peer: peer.parse().unwrap(),
                    is_tls: true,
                },
                false,
            )
        };
        assert_eq!(from("192.0.2.9").as_deref(), Some("192.0.2.9"));
        assert_eq!([from("192.0.2.1"), from("127.0.0.1"), from("::1")], [None, None, None]);
    }
}
