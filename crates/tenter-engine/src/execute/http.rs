//! `http` hooks, and the HTTP clients that other handlers share.

use std::error::Error;
use std::sync::OnceLock;
use std::{fs, io};

use reqwest::header::{CONTENT_ENCODING, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Certificate, Client, ClientBuilder, NoProxy, Proxy, Response, StatusCode, redirect};
pub(super) use tenter_base::causes;
use url::Url;

use super::Task;
use crate::interpret::{Failure, Reply, over_output_limit};
use crate::template::expand;
use crate::{Environment, HttpHandler, RuleId, limits};

/// Each client is made when it is first needed.
#[derive(Default)]
pub(super) struct Clients {
    /// Loading the system's certificates is slow, and impossible in a bare container, so plain HTTP
    /// has a client without them.
    plain: OnceLock<Result<Client, String>>,
    secure: OnceLock<Result<Client, String>>,
}

impl Clients {
    pub(super) fn for_url(&self, url: &Url, environment: &Environment) -> Result<&Client, Failure> {
        let slot = if url.scheme() == "https" { &self.secure } else { &self.plain };
        let client =
            slot.get_or_init(|| http_client(url, environment).map_err(|error| causes(&error)));
        client.as_ref().map_err(|why| Failure::internal(format!("cannot set up HTTP: {why}")))
    }
}

/// A client for URLs of this one's scheme, which uses the environment's proxy and certificates, and
/// follows no redirect.
pub fn http_client(url: &Url, environment: &Environment) -> reqwest::Result<Client> {
    client_builder(url, environment)?.build()
}

pub(super) fn client_builder(
    url: &Url,
    environment: &Environment,
) -> reqwest::Result<ClientBuilder> {
    let is_secure = url.scheme() == "https";
    let mut builder = Client::builder().redirect(redirect::Policy::none()).no_proxy();
    builder = builder.user_agent(concat!("tenter/", env!("CARGO_PKG_VERSION")));
    builder = if is_secure {
        builder.tls_certs_merge(extra_certificates(environment))
    } else {
        builder.tls_certs_only([])
    };
    let variable = |name: &str| environment.get(&name.to_lowercase()).or(environment.get(name));
    if let Some(proxy) = variable(if is_secure { "HTTPS_PROXY" } else { "HTTP_PROXY" }) {
        let direct =
            format!("localhost,127.0.0.0/8,::1,{}", variable("NO_PROXY").unwrap_or_default());
        builder = builder.proxy(Proxy::all(proxy)?.no_proxy(NoProxy::from_string(&direct)));
    }
    Ok(builder)
}

/// Like Claude Code, this goes on without a file that cannot be read.
fn extra_certificates(environment: &Environment) -> Vec<Certificate> {
    let bundle = environment.get_os("NODE_EXTRA_CA_CERTS").and_then(|path| fs::read(path).ok());
    bundle.and_then(|pem| Certificate::from_pem_bundle(&pem).ok()).unwrap_or_default()
}

/// Classifies a failed request. Only a refused connection is sure to fail in Claude Code too: it
/// has its own certificates, proxy handling and HTTP parser, so any other error may be Tenter's
/// alone.
pub(super) fn request_failure(error: &(dyn Error + 'static)) -> Failure {
    let mut chain = std::iter::successors(Some(error), |&error| error.source());
    let is_refused = chain.any(|cause| {
        cause.downcast_ref::<io::Error>().map(io::Error::kind)
            == Some(io::ErrorKind::ConnectionRefused)
    });
    if is_refused { Failure::no_server(causes(error)) } else { Failure::internal(causes(error)) }
}

pub(super) async fn run(task: &Task, handler: &HttpHandler) -> Result<Reply, Failure> {
    let (config, url) = (&task.job.config, &handler.url);
    if !config.http_policy.admits_url(&task.hook.source, url) {
        return Err(Failure::mistake(
            RuleId::HttpConfig,
            format!("{url} does not match any pattern in allowedHttpHookUrls"),
        ));
    }
    // A header may use a variable only if both the hook and the settings allow it.
    let variable = |name: &str| {
        let is_allowed = handler.allowed_env_vars.iter().any(|allowed| allowed == name)
            && config.http_policy.admits_variable(&task.hook.source, name);
        if is_allowed { config.environment.get(name) } else { None }
    };
    let mut headers =
        header_map(handler.headers.iter().map(|(name, value)| (&**name, expand(value, variable))))?;
    headers.entry(CONTENT_TYPE).or_insert(HeaderValue::from_static("application/json"));

    let target = Url::parse(url.trim()).map_err(|error| Failure::no_server(error.to_string()))?;
    if let Some(reply) = super::stand_in::reply(task) {
        return Ok(reply);
    }
    let client = task.job.services.http.for_url(&target, &config.environment)?;
    let request =
        client.post(target).headers(headers).body(task.line().text().trim_end().to_owned());
    let response = request.send().await.map_err(|error| request_failure(&error))?;
    if !response.status().is_success() {
        let message = format!("HTTP {} from {url}", response.status().as_u16());
        return Err(match response.status() {
            StatusCode::PROXY_AUTHENTICATION_REQUIRED => Failure::internal(message),
            _ => Failure::error_reply(message),
        });
    }
    if response.headers().get(CONTENT_ENCODING).is_some_and(|name| name != "identity") {
        return Err(Failure::internal("the reply is compressed, though that was not asked for"));
    }
    let body = read_body(response, limits::OUTPUT_BYTES + task.line().len()).await?;
    Ok(body.map_or_else(|| Reply::OverLimit(over_output_limit()), Reply::Document))
}

/// `None` if the body is over `limit` bytes.
pub(super) async fn read_body(
    mut response: Response,
    limit: usize,
) -> Result<Option<String>, Failure> {
    let mut body = Vec::new();
    while let Some(chunk) =
        response.chunk().await.map_err(|error| Failure::internal(causes(&error)))?
    {
        if body.len() + chunk.len() > limit {
            return Ok(None);
        }
        body.extend_from_slice(&chunk);
    }
    Ok(Some(String::from_utf8_lossy(&body).into_owned()))
}

/// Line breaks are taken out of values, so that a variable cannot add a header.
pub(super) fn header_map<'a>(
    pairs: impl Iterator<Item = (&'a str, String)>,
) -> Result<HeaderMap, Failure> {
    let mut headers = HeaderMap::new();
    for (name, value) in pairs {
        let value = HeaderValue::try_from(value.replace(['\r', '\n', '\0'], ""));
        let (Ok(name), Ok(value)) = (HeaderName::try_from(name), value) else {
            return Err(Failure::mistake(
                RuleId::HttpConfig,
                format!("`{name}` is not a valid header"),
            ));
        };
        headers.insert(name, value);
    }
    Ok(headers)
}

#[cfg(test)]
mod tests {
    use crate::template::expand;

    #[test]
    fn only_whole_upper_case_names_expand() {
        let variable = |name: &str| (name == "UP").then_some("$UP");
        assert_eq!(
            expand("$low ${low} $UP-${UP} ${UP:-x} $NO. $1 $", variable),
            "$low ${low} $UP-$UP ${UP:-x} . $1 $"
        );
    }
}
