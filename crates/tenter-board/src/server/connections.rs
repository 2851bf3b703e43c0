//! Accepting TCP connections, and serving HTTP or HTTPS on each. Every connection has its own task
//! and time limits, so that a silent or slow one holds up no other.

use std::convert::Infallible;
use std::net::IpAddr;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use socket2::{SockRef, TcpKeepalive};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;

const MAX_CONNECTIONS: usize = 512;
/// The first byte that a TLS client sends.
const TLS_HANDSHAKE: u8 = 0x16;
/// The time allowed for a TLS handshake, and for the head of each request.
pub(super) const TIMEOUT: Duration = Duration::from_secs(20);

/// The two ends of a connection.
#[derive(Clone, Copy)]
pub(super) struct Endpoints {
    pub(super) own: IpAddr,
    pub(super) peer: IpAddr,
    pub(super) is_tls: bool,
}

/// How a port that serves TLS takes connections.
#[derive(Clone)]
pub(super) struct TlsSetup {
    pub(super) acceptor: TlsAcceptor,
    /// Whether this machine may go on using plain HTTP, as it does without `--lan`.
    pub(super) allows_plain_loopback: bool,
}

pub(super) async fn accept(port: TcpListener, tls: Option<TlsSetup>, app: Router) -> Infallible {
    let mut connections = JoinSet::new();
    loop {
        tokio::select! {
            Some(_) = connections.join_next() => {}
            accepted = port.accept(), if connections.len() < MAX_CONNECTIONS => match accepted {
                Ok((stream, _)) => {
                    connections.spawn(handle_connection(stream, tls.clone(), app.clone()));
                }
                // Out of descriptors, most likely: trying again at once would only spin.
                Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
            },
        }
    }
}

async fn handle_connection(stream: TcpStream, tls: Option<TlsSetup>, app: Router) -> Option<()> {
    let [own, peer] = [stream.local_addr().ok()?, stream.peer_addr().ok()?];
    let endpoints =
        Endpoints { own: own.ip().to_canonical(), peer: peer.ip().to_canonical(), is_tls: false };
    _ = stream.set_nodelay(true);
    // A phone that leaves the network says nothing, and must not count as watching for long.
    let socket = SockRef::from(&stream);
    _ = socket.set_tcp_keepalive(&TcpKeepalive::new().with_time(TIMEOUT));
    tenter_system::socket::limit_unacknowledged(&socket, TIMEOUT * 2);
    let Some(TlsSetup { acceptor, allows_plain_loopback }) = tls else {
        return serve_http(stream, endpoints, app).await;
    };
    if allows_plain_loopback && endpoints.own.is_loopback() && endpoints.peer.is_loopback() {
        let mut first = [0];
        tokio::time::timeout(TIMEOUT, stream.peek(&mut first)).await.ok()?.ok()?;
        if first != [TLS_HANDSHAKE] {
            return serve_http(stream, endpoints, app).await;
        }
    }
    let stream = tokio::time::timeout(TIMEOUT, acceptor.accept(stream)).await.ok()?.ok()?;
    serve_http(stream, Endpoints { is_tls: true, ..endpoints }, app).await
}

async fn serve_http(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    endpoints: Endpoints,
    app: Router,
) -> Option<()> {
    let app = TowerToHyperService::new(app);
    let service = service_fn(|mut request: hyper::Request<hyper::body::Incoming>| {
        request.extensions_mut().insert(endpoints);
        app.call(request)
    });
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(TIMEOUT).max_buf_size(64 << 10);
    http.serve_connection(TokioIo::new(stream), service).await.ok()
}
