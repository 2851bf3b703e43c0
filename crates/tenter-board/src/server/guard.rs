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
use super::connections::{Ends, PATIENCE};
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

pub(super) struct Gate {
    pub(super) board: Board,
    pub(super) address: String,
    pub(super) hosts: Vec<Authority>,
}

/// The host that a request comes from, if it is not this one.
#[derive(Clone)]
pub(super) struct Elsewhere(pub(super) Option<String>);

/// The credential that a request came in with, to be checked again once its body has arrived.
#[derive(Clone)]
pub(super) struct Admitted {
    board: Board,
    id: String,
}

impl Admitted {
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
        // A stranger gets no more time for a body than for a head.
        Ok(()) if request.uri().path() == PAIR => {
            let response = tokio::time::timeout(PATIENCE, next.run(request)).await;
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
    fn admit(&self, request: &mut Request) -> Result<(), ApiError> {
        let forbidden = |code, message| ApiError::new(StatusCode::FORBIDDEN, code, message);
        let ends = *request.extensions().get::<Ends>().expect("each connection adds them");
        let host = only(request, &HOST).and_then(|host| super::authority(host).ok());
        let is_named = |host: &Authority| self.hosts.iter().any(|it| it.host() == host.host());
        let Some(host) = host.filter(|host| is_named(host) || is_own(host, ends.own)) else {
            let message =
                "The board does not go by this name. `tenter board --host NAME` adds one.";
            return Err(forbidden("host", message));
        };
        let is_proxied = is_named(&host) && !ends.is_tls;
        let scheme = if ends.is_tls || is_proxied { "https" } else { "http" };
        if request.headers().contains_key(ORIGIN)
            && only(request, &ORIGIN) != Some(&format!("{scheme}://{host}"))
        {
            return Err(forbidden("origin", "Other sites may not call the board."));
        }

        let path = request.uri().path();
        if !is_under(path, "/api") || path == PAIR {
            return Ok(());
        }
        let needed = if is_under(path, ADAPTER_API) { Role::Adapter } else { Role::Device };
        let bearer = only(request, &AUTHORIZATION).and_then(|value| value.split_once(' '));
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
        let forwarded =
            ["forwarded", "x-forwarded-for"].map(|it| request.headers().contains_key(it));
        let elsewhere = elsewhere(ends, is_proxied || forwarded.contains(&true));
        request.extensions_mut().insert(Elsewhere(elsewhere));
        let admitted = Admitted { board: self.board.clone(), id: credential.id.clone() };
        request.extensions_mut().insert(admitted);
        request.extensions_mut().insert(credential.device());
        Ok(())
    }
}

/// A header's value, if it has exactly one.
fn only<'a>(request: &'a Request, name: &HeaderName) -> Option<&'a str> {
    let mut values = request.headers().get_all(name).iter();
    values.next().filter(|_| values.next().is_none())?.to_str().ok()
}

fn is_under(path: &str, prefix: &str) -> bool {
    path.strip_prefix(prefix).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Whether no stranger's DNS can be behind this name. Any port will do, as a tunnel changes it.
fn is_own(host: &Authority, own: IpAddr) -> bool {
    let address = host.host().trim_matches(['[', ']']).parse::<IpAddr>();
    host.host() == "localhost" || address.is_ok_and(|it| it == own || it.is_loopback())
}

fn elsewhere(Ends { own, peer, .. }: Ends, is_proxied: bool) -> Option<String> {
    match peer.is_loopback() || peer == own {
        true => is_proxied.then(|| "another host".to_owned()),
        false => Some(peer.to_string()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_peer_is_elsewhere_unless_it_is_this_host() {
        let from = |peer: &str| {
            elsewhere(
                Ends {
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
