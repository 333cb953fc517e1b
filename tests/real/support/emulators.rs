//! Clouds on loopback. Each ends when its value is dropped.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io::{BufRead, BufReader};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{fs, thread};

use super::{Sandbox, repository};

pub(super) struct Server(Child);

impl Server {
    /// Runs a script of `tests/lab`, and returns the line that it prints once it listens.
    pub fn of_script(sandbox: &Sandbox, script: &str, arguments: &[&OsStr]) -> (Self, String) {
        let mut command = sandbox.command("python3");
        command.arg("-B").arg(repository().join("tests/lab").join(script)).args(arguments);
        let mut server = Self(command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
        let mut line = String::new();
        BufReader::new(server.0.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        assert!(!line.is_empty(), "{script} did not start");
        (server, line.trim().to_owned())
    }

    /// Runs a program whose last argument is to be a free port, and returns that port once it listens there.
    pub fn on_port(command: &mut Command) -> (Self, u16) {
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        command.arg(address.port().to_string()).stdout(Stdio::null()).stderr(Stdio::null());
        let (mut server, program) = (Self(command.spawn().unwrap()), command.get_program());
        let is_up = (0..1200).any(|_| {
            assert!(server.0.try_wait().unwrap().is_none(), "{program:?} ended");
            thread::sleep(Duration::from_millis(100));
            TcpStream::connect(address).is_ok()
        });
        assert!(is_up, "{program:?} did not start in two minutes");
        (server, address.port())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// The stand-in for Azure Resource Manager.
pub struct Azure {
    _server: Server,
    /// Holds `requests.log` and `resources.json`.
    pub home: PathBuf,
}

impl Azure {
    /// Points the sandbox's commands at it.
    pub fn start(sandbox: &mut Sandbox) -> Self {
        let home = sandbox.outside("azure");
        let (server, _) = Server::of_script(sandbox, "azure/standin.py", &[home.as_os_str()]);
        let env: BTreeMap<String, String> = serde_json::from_slice(&fs::read(home.join("env.json")).unwrap()).unwrap();
        for (name, value) in env {
            sandbox.set_env(name, value);
        }
        Self { _server: server, home }
    }
}

/// moto, which emulates AWS.
pub struct Moto {
    _server: Server,
    /// `http://127.0.0.1:PORT`
    pub url: String,
}

impl Moto {
    /// Points the sandbox's commands at it, with dummy credentials. Providers before 5.x also need `endpoints`.
    pub fn start(sandbox: &mut Sandbox) -> Self {
        let (server, port) = Server::on_port(sandbox.command("moto_server").args(["-H", "127.0.0.1", "-p"]));
        let url = format!("http://127.0.0.1:{port}");
        sandbox.set_env("AWS_ENDPOINT_URL", &url).set_env("AWS_REGION", "us-east-1");
        sandbox.set_env("AWS_ACCESS_KEY_ID", "test").set_env("AWS_SECRET_ACCESS_KEY", "test");
        Self { _server: server, url }
    }

    /// An S3 request in path style, such as `PUT /bucket`. Returns the status and the body.
    pub fn s3(&self, method: &str, path: &str, body: &str) -> (u16, String) {
        let client = reqwest::blocking::Client::builder().no_proxy().build().unwrap();
        // moto checks no signature, but picks the service from its scope.
        let signature = "AWS4-HMAC-SHA256 Credential=test/20240101/us-east-1/s3/aws4_request, Signature=0";
        let request = client.request(method.parse().unwrap(), format!("{}{path}", self.url));
        let response = request.header("Authorization", signature).body(body.to_owned()).send().unwrap();
        (response.status().as_u16(), response.text().unwrap())
    }

    /// Creates a bucket, and returns a `terraform` block that keeps state in it as `/state/main.tfstate`, with locking.
    pub fn backend(&self) -> String {
        assert_eq!(self.s3("PUT", "/state", "").0, 200);
        format!(
            r#"terraform {{
  backend "s3" {{
    bucket                      = "state"
    key                         = "main.tfstate"
    region                      = "us-east-1"
    endpoints                   = {{ s3 = "{}" }}
    use_path_style              = true
    use_lockfile                = true
    skip_credentials_validation = true
    skip_metadata_api_check     = true
    skip_requesting_account_id  = true
  }}
}}
"#,
            self.url
        )
    }
}

/// A Kubernetes API server that can hold Helm's releases, and nothing else.
pub struct Kubernetes {
    _server: Server,
    pub url: String,
}

impl Kubernetes {
    pub fn start(sandbox: &Sandbox) -> Self {
        let (server, url) = Server::of_script(sandbox, "kubernetes.py", &[]);
        Self { _server: server, url }
    }
}
