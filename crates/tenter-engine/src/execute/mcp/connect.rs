//! Opening a connection to an MCP server, over either transport and with either handshake.

use std::io;
use std::time::Duration;

use reqwest::redirect::{Attempt, Policy};
use rmcp::model::ProtocolVersion;
use rmcp::service::{
    ClientInitializeError, ClientLifecycleMode, RoleClient, RunningService,
    serve_client_with_lifecycle,
};
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::transport::streamable_http_client::{
    StreamableHttpClientTransport, StreamableHttpClientTransportConfig, StreamableHttpError,
};
use tenter_base::causes;
use tokio::time::timeout;
use url::Url;

use super::headers_helper;
use crate::execute::process::{self, Child, Launch};
use crate::execute::{Job, http};
use crate::interpret::Failure;
use crate::limits;
use crate::load::{HttpServer, McpServer, StdioServer};

const MAX_REDIRECTS: usize = 20;
const EXIT_WAIT: Duration = Duration::from_secs(1);

type Service = RunningService<RoleClient, ()>;

pub(super) struct Connection {
    pub(super) service: Service,
    /// Dropping it ends a stdio server.
    _process: Option<Child>,
}

pub(super) async fn connect(
    job: &Job,
    name: &str,
    server: &McpServer,
) -> Result<Connection, Failure> {
    match server {
        McpServer::Stdio(server) => with_either_handshake(|mode| start(job, server, mode)).await,
        McpServer::Http(server) => over_http(job, name, server).await,
        McpServer::Unsupported(kind) => {
            Err(Failure::internal(format!("Tenter has no `{kind}` transport")))
        }
    }
}

/// The older handshake comes first, since an old server may never answer the newer one.
async fn with_either_handshake<F: Future<Output = Result<Connection, Failure>>>(
    open: impl Fn(ClientLifecycleMode) -> F,
) -> Result<Connection, Failure> {
    let first = match open(ClientLifecycleMode::Initialize).await {
        Ok(connection) => return Ok(connection),
        Err(failure) => failure,
    };
    let preferred_versions = vec![ProtocolVersion::NO_INITIALIZE];
    match (first, open(ClientLifecycleMode::Discover { preferred_versions }).await) {
        (first @ Failure::Internal(_), Err(_)) => Err(first),
        (_, second) => second,
    }
}

async fn start(
    job: &Job,
    server: &StdioServer,
    mode: ClientLifecycleMode,
) -> Result<Connection, Failure> {
    let launch = Launch {
        program: server.command.clone().into(),
        args: server.args.clone(),
        cwd: &job.config.places.project,
        inherited: &job.config.child_environment,
        own: server.env.clone(),
    };
    let mut started =
        process::start(&launch, &job.services.tasks).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied => {
                Failure::no_server(error.to_string())
            }
            _ => Failure::internal(error.to_string()),
        })?;
    // Nothing uses the server's stderr, but a full pipe would stall the server.
    let drain = async move { tokio::io::copy(&mut started.stderr, &mut tokio::io::sink()).await };
    job.services.tasks.spawn(job.services.closing.clone().run_until_cancelled_owned(drain));
    let transport = AsyncRwTransport::new_client(started.stdout, started.stdin)
        .with_max_line_length(limits::OUTPUT_BYTES);
    let error = match serve_client_with_lifecycle((), transport, mode).await {
        Ok(service) => return Ok(Connection { service, _process: Some(started.child) }),
        Err(error) => causes(&error),
    };
    // A server that crashed would crash for Claude Code too. Any other failure may be Tenter's
    // alone.
    match timeout(EXIT_WAIT, started.child.exited()).await {
        Ok(Ok(status)) if status.code().is_some_and(|code| code != 0) => {
            Err(Failure::no_server(error))
        }
        _ => Err(Failure::internal(error)),
    }
}

async fn over_http(job: &Job, name: &str, server: &HttpServer) -> Result<Connection, Failure> {
    let url = Url::parse(&server.url).map_err(|error| Failure::no_server(error.to_string()))?;
    let client = http::client_builder(&url, &job.config.environment)
        .and_then(|builder| builder.redirect(Policy::custom(within_origin)).build())
        .map_err(|error| Failure::internal(causes(&error)))?;
    let mut headers = server.headers.clone();
    if let Some(helper) = &server.helper {
        headers.extend(headers_helper::run(job, name, &server.url, helper).await?);
    }
    let headers = http::header_map(headers.iter().map(|(name, value)| (&**name, value.clone())))?;
    with_either_handshake(|mode| async {
        let headers = headers.iter().map(|(name, value)| (name.clone(), value.clone()));
        let options = StreamableHttpClientTransportConfig::with_uri(server.url.clone())
            .custom_headers(headers.collect())
            .max_json_response_size(limits::OUTPUT_BYTES)
            .max_sse_event_size(limits::OUTPUT_BYTES);
        let transport = StreamableHttpClientTransport::with_client(client.clone(), options);
        let service =
            serve_client_with_lifecycle((), transport, mode).await.map_err(handshake_failure)?;
        Ok(Connection { service, _process: None })
    })
    .await
}

/// A server's headers hold its credentials, so they go to no other origin.
fn within_origin(attempt: Attempt) -> reqwest::redirect::Action {
    let earlier = attempt.previous();
    let stays = earlier.iter().all(|url| url.origin() == attempt.url().origin());
    if stays && earlier.len() <= MAX_REDIRECTS { attempt.follow() } else { attempt.stop() }
}

/// Classifies a failed handshake. A server that rejects Tenter may accept Claude Code, which can
/// sign in.
fn handshake_failure(error: ClientInitializeError) -> Failure {
    if let ClientInitializeError::TransportError { error: cause, .. } = &error
        && let Some(StreamableHttpError::<reqwest::Error>::Client(cause)) =
            cause.error.downcast_ref()
    {
        return http::request_failure(cause);
    }
    Failure::internal(causes(&error))
}
