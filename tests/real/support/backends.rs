//! Places on loopback to keep a state in. Each points the sandbox's commands at itself, and ends when it is dropped.

use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use super::emulators::Server;
use super::{Azure, Sandbox};

/// Azurite, as the storage account `tfhop` with a container `state`.
pub struct Azurite {
    _servers: (Azure, Server, Server),
    /// It has a line for each request.
    pub log: PathBuf,
}

impl Azurite {
    pub const KEY: &str = "bWFkZS11cC1rZXktZm9yLXRoZS10ZXN0cw==";

    pub fn start(sandbox: &mut Sandbox) -> Self {
        let azure = Azure::start(sandbox);
        let (certificate, log) = (azure.home.join("cert.pem"), azure.home.join("azurite.log"));
        let mut command = sandbox.command("azurite-blob");
        command.env("AZURITE_ACCOUNTS", format!("tfhop:{}", Self::KEY));
        command.arg("--cert").arg(&certificate).arg("--key").arg(azure.home.join("key.pem")).arg("--debug").arg(&log);
        let flags = ["--inMemoryPersistence", "--disableTelemetry", "--skipApiVersionCheck", "--blobHost", "127.0.0.1"];
        let (azurite, port) = Server::on_port(command.args(flags).arg("--blobPort"));
        let port = port.to_string();
        let arguments = [port.as_ref(), Self::KEY.as_ref(), certificate.as_os_str()];
        let (tunnel, url) = Server::of_script(sandbox, "azure/storage.py", &arguments);
        // OpenTofu has its own name for the metadata host, and refuses an environment beside it.
        let host = sandbox.env("ARM_METADATA_HOSTNAME");
        sandbox.set_env("HTTPS_PROXY", url).set_env("ARM_METADATA_HOST", host).set_env("ARM_ENVIRONMENT", "");
        Self { _servers: (azure, azurite, tunnel), log }
    }
}

/// An emulator of Google Cloud Storage with a bucket `state`. It does not enforce locks.
pub struct Gcs(Server);

impl Gcs {
    pub fn start(sandbox: &mut Sandbox) -> Self {
        let arguments = ["start", "-H", "127.0.0.1", "--in-memory", "--default-bucket", "state", "--port"];
        let (server, port) = Server::on_port(sandbox.command("gcp-storage-emulator").args(arguments));
        sandbox.set_env("STORAGE_EMULATOR_HOST", format!("127.0.0.1:{port}"));
        sandbox.set_env("GOOGLE_OAUTH_ACCESS_TOKEN", "test");
        Self(server)
    }
}

/// A server for the `http` backend, which refuses a write without the lock.
pub struct HttpBackend {
    _server: Server,
    pub url: String,
    /// The state is locked while this file exists.
    pub lock: PathBuf,
}

impl HttpBackend {
    pub fn start(sandbox: &Sandbox) -> Self {
        let home = sandbox.outside("http");
        let (server, url) = Server::of_script(sandbox, "http_backend.py", &[home.as_os_str()]);
        Self { _server: server, url, lock: home.join("lock.json") }
    }
}

/// The stand-in for HCP Terraform.
pub struct Hcp {
    _server: Server,
    /// The `hostname` and `organization` of a `cloud` block or a `remote` backend.
    pub settings: String,
    file: PathBuf,
}

impl Hcp {
    pub const TOKEN: &str = "made-up-hcp-token";

    pub fn start(sandbox: &mut Sandbox) -> Self {
        let home = sandbox.outside("hcp");
        let (server, url) = Server::of_script(sandbox, "hcp.py", &[home.as_os_str()]);
        let (host, configuration) = (url.trim_start_matches("https://"), sandbox.env("TF_CLI_CONFIG_FILE"));
        let credentials = format!("credentials \"{host}\" {{\n  token = \"{}\"\n}}\n", Self::TOKEN);
        fs::write(&configuration, fs::read_to_string(&configuration).unwrap() + &credentials).unwrap();
        sandbox.set_env("SSL_CERT_FILE", home.join("cert.pem"));
        let settings = format!("hostname = \"{host}\"\norganization = \"acme\"");
        Self { _server: server, settings, file: home.join("workspaces.json") }
    }

    /// `workspaces` has the attributes of each, by name. Their states stay.
    pub fn set_workspaces(&self, workspaces: Value) {
        fs::write(&self.file, workspaces.to_string()).unwrap();
    }

    pub fn workspace_names(&self) -> Vec<String> {
        let workspaces: Value = serde_json::from_slice(&fs::read(&self.file).unwrap()).unwrap();
        workspaces.as_object().unwrap().keys().cloned().collect()
    }
}
