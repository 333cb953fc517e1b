//! How a provider is pointed at a loopback endpoint: `rules/<provider>/probe.toml`.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::path::Path;
use std::time::Duration;

use serde::Deserialize;

use crate::base::error::{Error, Result};
use crate::base::text;
use crate::rules::Origin;
use crate::rules::files::embedded;
use crate::rules::load::check_format;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Setup {
    format: i64,
    /// The body of the provider block. Here and in `env`, `{endpoint}` is the endpoint's URL and `{address}` its
    /// host and port.
    #[serde(default)]
    config: String,
    #[serde(default)]
    env: BTreeMap<String, String>,
    /// For a provider that has to log in: a variable that an emulator's environment sets to its address.
    emulator: Option<Emulator>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Emulator {
    variable: String,
    advice: String,
}

impl Setup {
    /// The named file, or the embedded one; or why the provider cannot be probed. A `--rules` directory is not
    /// searched, because a provider block and its environment can run commands.
    pub fn find(provider: &str, file: Option<&Path>) -> Result<Result<Self, String>> {
        let name = format!("{provider}/probe.toml");
        let bytes = match (file, embedded(&name)) {
            (Some(file), _) => std::fs::read(file).map_err(|error| Error::io("read", file, error))?,
            (None, Some(bytes)) => bytes.to_vec(),
            (None, None) => {
                return Ok(Err(format!("no --probe FILE says how to point {provider} at a loopback endpoint")));
            }
        };
        let name = file.map_or(name, |file| file.display().to_string());
        let text = text::decode(&bytes).ok_or_else(|| Error::new(format!("{name} is not text")))?;
        let setup: Self = toml::from_str(&text).map_err(|error| Error::from(error).context(&name))?;
        check_format(setup.format, &Origin::new(name, 0))?;
        let is_loopback = |name: &str| {
            let address = std::env::var(name).unwrap_or_default();
            let address = address.trim_start_matches("http://").trim_start_matches("https://").trim_end_matches('/');
            address.parse::<SocketAddr>().is_ok_and(|address| address.ip().is_loopback())
        };
        Ok(match &setup.emulator {
            Some(Emulator { variable, advice }) if !is_loopback(variable) || !is_loopback("HTTPS_PROXY") => {
                Err(format!("{variable} and HTTPS_PROXY do not name an emulator on loopback. {advice}"))
            }
            _ => Ok(setup),
        })
    }

    /// Starts the endpoint. It is also the proxy, so that a host that the provider insists on is not reached either.
    pub fn start(&self) -> std::io::Result<Offline> {
        let endpoint = &refusing_endpoint()?;
        let proxy = self.emulator.as_ref().and_then(|_| std::env::var("HTTPS_PROXY").ok()).unwrap_or(endpoint.into());
        let mut env: BTreeMap<_, _> = self.env.iter().map(|(k, v)| (k.clone(), expand(v, endpoint))).collect();
        for (name, value) in [("HTTP_PROXY", endpoint.as_str()), ("HTTPS_PROXY", &proxy), ("NO_PROXY", "127.0.0.1")] {
            env.extend([name.to_owned(), name.to_lowercase()].map(|name| (name, value.to_owned())));
        }
        Ok(Offline { config: expand(&self.config, endpoint), env })
    }
}

/// A provider block's body and an environment that lead to a running endpoint.
pub struct Offline {
    pub config: String,
    pub env: BTreeMap<String, String>,
}

impl Offline {
    /// Whether an HCL literal comes from the provider block, as a zone does. Such a value is no default.
    pub fn supplies(&self, literal: &str) -> bool {
        literal.len() > 2 && literal.starts_with('"') && self.config.contains(literal)
    }
}

fn expand(text: &str, endpoint: &str) -> String {
    text.replace("{endpoint}", endpoint).replace("{address}", endpoint.trim_start_matches("http://"))
}

/// Starts a server that refuses every request in a way that clients do not retry, and gives its URL.
fn refusing_endpoint() -> std::io::Result<String> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let url = format!("http://{}", listener.local_addr()?);
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            std::thread::spawn(move || {
                _ = stream.set_read_timeout(Some(Duration::from_secs(5)));
                BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
                _ = stream.write_all(b"HTTP/1.1 400 Bad Request\r\nContent-Length: 0\r\nConnection: close\r\n\r\n");
                // Closing with a request's body unread would reset the connection, and that is retried.
                _ = std::io::copy(&mut stream, &mut std::io::sink());
            });
        }
    });
    Ok(url)
}
