//! Accepting connections, so that a silent or slow one holds up no other.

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

const CONNECTIONS: usize = 512;
/// The first byte that a TLS client sends.
const TLS_HANDSHAKE: u8 = 0x16;
/// For a handshake, and for the head of each request.
pub(super) const PATIENCE: Duration = Duration::from_secs(20);

/// The two ends of a connection.
#[derive(Clone, Copy)]
pub(super) struct Ends {
    pub(super) own: IpAddr,
    pub(super) peer: IpAddr,
    pub(super) is_tls: bool,
}

/// How a port that serves TLS takes connections.
#[derive(Clone)]
pub(super) struct Secured {
    pub(super) acceptor: TlsAcceptor,
    /// Whether this machine may go on using plain HTTP, as it does without `--lan`.
    pub(super) spares_loopback: bool,
}

pub(super) async fn accept(port: TcpListener, tls: Option<Secured>, app: Router) -> Infallible {
    let mut connections = JoinSet::new();
    loop {
        tokio::select! {
            Some(_) = connections.join_next() => {}
            accepted = port.accept(), if connections.len() < CONNECTIONS => match accepted {
                Ok((stream, _)) => _ = connections.spawn(greet(stream, tls.clone(), app.clone())),
                // Out of descriptors, most likely: trying again at once would only spin.
                Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
            },
        }
    }
}

async fn greet(stream: TcpStream, tls: Option<Secured>, app: Router) -> Option<()> {
    let [own, peer] = [stream.local_addr().ok()?, stream.peer_addr().ok()?];
    let ends = Ends { own: own.ip().to_canonical(), peer: peer.ip().to_canonical(), is_tls: false };
    _ = stream.set_nodelay(true);
    // A phone that leaves the network says nothing, and must not count as watching for long.
    let socket = SockRef::from(&stream);
    _ = socket.set_tcp_keepalive(&TcpKeepalive::new().with_time(PATIENCE));
    tenter_system::socket::limit_unacknowledged(&socket, PATIENCE * 2);
    let Some(Secured { acceptor, spares_loopback }) = tls else {
        return converse(stream, ends, app).await;
    };
    if spares_loopback && ends.own.is_loopback() && ends.peer.is_loopback() {
        let mut first = [0];
        tokio::time::timeout(PATIENCE, stream.peek(&mut first)).await.ok()?.ok()?;
        if first != [TLS_HANDSHAKE] {
            return converse(stream, ends, app).await;
        }
    }
    let stream = tokio::time::timeout(PATIENCE, acceptor.accept(stream)).await.ok()?.ok()?;
    converse(stream, Ends { is_tls: true, ..ends }, app).await
}

async fn converse(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    ends: Ends,
    app: Router,
) -> Option<()> {
    let app = TowerToHyperService::new(app);
    let service = service_fn(|mut request: hyper::Request<hyper::body::Incoming>| {
        request.extensions_mut().insert(ends);
        app.call(request)
    });
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(PATIENCE).max_buf_size(64 << 10);
    http.serve_connection(TokioIo::new(stream), service).await.ok()
}
