//! Fetches JSON with time-outs and bounded retries. A token is sent only to its own host.

use std::collections::BTreeMap;
use std::io::Read;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;

use reqwest::StatusCode;
use reqwest::blocking::{Client, Response};
use reqwest::redirect::Policy;
use serde_json::Value;
use url::{Host, Url};

const ATTEMPTS: u32 = 3;
const MAX_REDIRECTS: usize = 10;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const MAX_PAUSE: Duration = Duration::from_secs(10);
const MAX_BODY_BYTES: u64 = 64 << 20;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    #[error("{0} was not asked, as the network is not to be used")]
    Offline(String),
    #[error("{host} cannot be reached ({cause})")]
    Unreachable { host: String, cause: String },
    #[error("{0} refuses access; set its `TF_TOKEN_` variable or run `terraform login {0}`")]
    Refused(String),
    #[error("{0} was not found")]
    NotFound(String),
    #[error("{0}, so no registry or mirror was asked")]
    Unconfigured(String),
    #[error("{host} {what}")]
    Unusable { host: String, what: String },
}

/// A document, and the URL that redirects led to, which its links are relative to.
pub type Fetched = Result<(Value, Url), Failure>;

pub struct Http {
    /// `None` if the network must not be used.
    timeout: Option<Duration>,
    tokens: BTreeMap<String, String>,
    /// Built on first use, because reading the system's certificates takes a while and most runs need none.
    client: OnceLock<Result<Client, String>>,
    /// A client without a proxy, for a token that goes over plain HTTP to loopback. A proxy would see it.
    direct_client: OnceLock<Result<Client, String>>,
    /// The hosts that could not be reached, so that being offline costs one time-out and not one per request.
    unreachable: Mutex<BTreeMap<String, Failure>>,
}

/// The URL's host, with the port unless that is the scheme's default.
pub fn host_of(url: &Url) -> String {
    let host = url.host_str().unwrap_or_default();
    url.port().map_or_else(|| host.to_owned(), |port| format!("{host}:{port}"))
}

impl Http {
    pub fn new(timeout: Option<Duration>, tokens: BTreeMap<String, String>) -> Self {
        Self { timeout, tokens, client: OnceLock::new(), direct_client: OnceLock::new(), unreachable: Mutex::default() }
    }

    pub fn get(&self, url: &Url) -> Fetched {
        let host = host_of(url);
        let unusable = |what: String| Failure::Unusable { host: host.clone(), what };
        let mut attempt = 1;
        let response = loop {
            let response = self.follow(url)?;
            let status = response.status();
            if attempt == ATTEMPTS || !(status == StatusCode::TOO_MANY_REQUESTS || status.is_server_error()) {
                break response;
            }
            let retry_after = response.headers().get("retry-after").and_then(|value| value.to_str().ok()?.parse().ok());
            std::thread::sleep(
                retry_after.map_or(FIRST_PAUSE * 2_u32.pow(attempt - 1), Duration::from_secs).min(MAX_PAUSE),
            );
            attempt += 1;
        };
        match response.status() {
            StatusCode::OK => {}
            StatusCode::NOT_FOUND => return Err(Failure::NotFound(format!("{host}{}", url.path()))),
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => return Err(Failure::Refused(host)),
            status => return Err(unusable(format!("answers {status}"))),
        }
        let (found_at, mut body) = (response.url().clone(), Vec::new());
        response
            .take(MAX_BODY_BYTES)
            .read_to_end(&mut body)
            .map_err(|_| unusable("broke off its answer".to_owned()))?;
        let document =
            serde_json::from_slice(&body).map_err(|_| unusable("answers with something other than JSON".to_owned()))?;
        Ok((document, found_at))
    }

    /// Redirects are followed here, so that each request gets the token of its own host and no other.
    fn follow(&self, url: &Url) -> Result<Response, Failure> {
        let mut next = url.clone();
        for _ in 0..=MAX_REDIRECTS {
            let response = self.send(&next, &host_of(&next))?;
            let location = response.headers().get("location").filter(|_| response.status().is_redirection());
            match location.and_then(|location| next.join(location.to_str().ok()?).ok()) {
                Some(location) => next = location,
                None => return Ok(response),
            }
        }
        Err(Failure::Unusable { host: host_of(url), what: "redirects without end".to_owned() })
    }

    fn send(&self, url: &Url, host: &str) -> Result<Response, Failure> {
        let timeout = self.timeout.ok_or_else(|| Failure::Offline(host.to_owned()))?;
        let unreachable = || self.unreachable.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(failure) = unreachable().get(host) {
            return Err(failure.clone());
        }
        let give_up = |cause: String| {
            unreachable()
                .entry(host.to_owned())
                .or_insert(Failure::Unreachable { host: host.to_owned(), cause })
                .clone()
        };
        let token = self.tokens.get(host).filter(|_| is_private_channel(url));
        let is_direct = token.is_some() && url.scheme() != "https";
        let client = if is_direct { &self.direct_client } else { &self.client }.get_or_init(|| {
            let builder = if is_direct { Client::builder().no_proxy() } else { Client::builder() };
            let builder = builder.user_agent(concat!("tfhop/", env!("CARGO_PKG_VERSION"))).redirect(Policy::none());
            builder.timeout(timeout).build().map_err(|error| root_cause(&error))
        });
        let mut request = client.as_ref().map_err(|cause| give_up(cause.clone()))?.get(url.clone());
        if let Some(token) = token {
            request = request.bearer_auth(token.trim());
        }
        request
            .send()
            .map_err(|error| give_up(if error.is_timeout() { "timed out".to_owned() } else { root_cause(&error) }))
    }
}

fn is_private_channel(url: &Url) -> bool {
    url.scheme() == "https"
        || match url.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            host => host == Some(Host::Domain("localhost")),
        }
}

/// The innermost error. The outer ones repeat the URL, which may hold credentials.
fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}
