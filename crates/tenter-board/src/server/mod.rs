//! The board's server: the page, the routes of paired devices, and the adapter API.
//!
//! [`Server::bind`] takes the port and the private socket. [`Server::run`] serves both, and also
//! runs the background work: push messages, and watching the agents' processes.

mod adapter;
mod assets;
mod connections;
mod device;
mod guard;
mod reply;
mod stream;
mod tls;

use std::convert::Infallible;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;

use axum::Router;
use axum::http::StatusCode;
use axum::http::uri::Authority;
use tokio::net::TcpListener;

pub use self::assets::PageFiles;
use self::connections::TlsSetup;
use self::guard::Gate;
pub(crate) use self::reply::run_blocking;
pub use self::reply::{ApiError, JsonBody};
use self::tls::Tls;
use crate::local::Listener;
use crate::push::Push;
use crate::{Board, Error, history, keypad, watch};

/// Where to listen. The default is plain HTTP on loopback, at any free port.
#[derive(Clone, Debug, Default)]
pub struct Listen {
    /// Zero for any.
    pub port: u16,
    /// Listen on this address, and serve only TLS. On the unspecified one, this machine may also
    /// use plain HTTP on loopback.
    pub lan: Option<IpAddr>,
    /// PEM files of a certificate chain and its key, in place of the board's own.
    pub certificate: Option<(PathBuf, PathBuf)>,
    /// More names that the board goes by. Without `lan`, they are those of a TLS proxy before it.
    pub hosts: Vec<String>,
}

/// A board that listens, on its port and on the private socket.
pub struct Server {
    gate: Arc<Gate>,
    port: TcpListener,
    tls: Option<Tls>,
    mounted: Router,
    extension: PageFiles,
    push: Arc<Push>,
    _socket: Listener,
}

impl Server {
    /// Takes the port and the socket.
    pub async fn bind(board: &Board, listen: Listen) -> Result<Self, Error> {
        let hosts =
            listen.hosts.iter().map(|host| authority(host)).collect::<Result<Vec<_>, _>>()?;
        let at = SocketAddr::new(listen.lan.unwrap_or(Ipv4Addr::LOCALHOST.into()), listen.port);
        let cannot = || Error::io(format!("listen on {at}"));
        let port = TcpListener::bind(at).await.map_err(cannot())?;
        let bound = port.local_addr().map_err(cannot())?;
        let addresses = if at.ip().is_unspecified() { own_addresses() } else { vec![at.ip()] };
        let tls = match (&listen.lan, &listen.certificate) {
            (None, None) => None,
            (None, Some(_)) => return Err(Error::Invalid("a certificate needs --lan".into())),
            (Some(_), Some((chain, key))) => Some(Tls::given(chain, key)?),
            (Some(_), None) => Some(Tls::own(board, &addresses, &hosts)?),
        };
        let address = match (hosts.first(), &tls) {
            (Some(host), Some(_)) if host.port().is_none() => {
                format!("https://{host}:{}", bound.port())
            }
            (Some(host), _) => format!("https://{host}"),
            (None, Some(_)) => format!("https://{}", SocketAddr::new(addresses[0], bound.port())),
            (None, None) => format!("http://{bound}"),
        };
        watch::adopt(board);
        let gate = Arc::new(Gate { board: board.clone(), address, hosts });
        let push = Push::open(board)?;
        let mounted = push.routes().merge(keypad::routes(board)).merge(history::routes(board));
        Ok(Self {
            gate,
            port,
            tls,
            mounted,
            extension: &[],
            push,
            _socket: Listener::start(board)?,
        })
    }

    /// The address to give a device, such as `http://127.0.0.1:7707`.
    pub fn address(&self) -> &str {
        &self.gate.address
    }

    /// Where it listens.
    pub fn local_addr(&self) -> std::io::Result<SocketAddr> {
        self.port.local_addr()
    }

    /// The SHA-256 of its certificate, as browsers show it.
    pub fn fingerprint(&self) -> Option<&str> {
        self.tls.as_ref().map(|tls| &*tls.fingerprint)
    }

    /// Adds routes under `/api`, for paired devices only. Their paths lack that prefix, and their
    /// handlers may take an `Extension<Device>`.
    #[must_use]
    pub fn mount(mut self, routes: Router) -> Self {
        self.mounted = self.mounted.merge(routes);
        self
    }

    /// Serves more files beside the page's own. The page loads `extension.js` and `extension.css`,
    /// so files of those names can add screens to it.
    #[must_use]
    pub fn extend_page(mut self, files: PageFiles) -> Self {
        self.extension = files;
        self
    }

    /// Serves until the future is dropped.
    pub async fn run(self) -> Infallible {
        let Self { gate, port, tls, mounted, extension, push, _socket } = self;
        let routes = Router::new()
            .nest("/api", device_routes(&gate).merge(mounted))
            .nest(guard::ADAPTER_API, adapter::routes().with_state(gate.board.clone()))
            .merge(assets::routes(extension))
            .fallback(async || ApiError::new(StatusCode::NOT_FOUND, "unknown", "No such route."));
        // Around the whole router, so that no route or method can be outside it.
        let guard = axum::middleware::from_fn_with_state(Arc::clone(&gate), guard::guard);
        let app = Router::new().fallback_service(routes).layer(guard);
        // A browser that was paired before `--lan` was added keeps its address.
        let allows_plain_loopback =
            port.local_addr().is_ok_and(|bound| bound.ip().is_unspecified());
        let tls = tls.map(|tls| TlsSetup { acceptor: tls.acceptor, allows_plain_loopback });
        tokio::select! {
            never = connections::accept(port, tls, app) => never,
            never = push.watch() => never,
            never = watch::run(&gate.board) => never,
        }
    }
}

fn device_routes(gate: &Arc<Gate>) -> Router {
    device::routes().with_state(Arc::clone(gate))
}

fn authority(host: &str) -> Result<Authority, Error> {
    let parsed = if host.contains('@') { None } else { host.to_ascii_lowercase().parse().ok() };
    parsed.ok_or_else(|| Error::Invalid(format!("`{host}` is not a name such as desk.example.net")))
}

/// This host's addresses, with the one that a phone most likely reaches first. Never empty.
fn own_addresses() -> Vec<IpAddr> {
    let mut interfaces = if_addrs::get_if_addrs().unwrap_or_default();
    interfaces.retain(|interface| interface.ip().is_ipv4() && !interface.is_loopback());
    interfaces.sort_by_key(|interface| {
        let is_virtual = ["docker", "br-", "bridge", "veth", "virbr", "vmnet"]
            .iter()
            .any(|prefix| interface.name.starts_with(prefix));
        (is_virtual, !interface.is_oper_up(), interface.is_p2p())
    });
    interfaces.iter().map(|interface| interface.ip()).chain([Ipv4Addr::LOCALHOST.into()]).collect()
}
