//! An HTTP server on loopback that answers from a script and remembers what it was asked.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

/// Paths with their responses.
type Script = Vec<(String, Vec<u8>)>;

#[derive(Clone, Default)]
pub struct Server {
    /// `127.0.0.1:PORT`.
    pub host: String,
    script: Arc<Mutex<Script>>,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Server {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { host: listener.local_addr().unwrap().to_string(), ..Self::default() };
        let serving = server.clone();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let mut reader = BufReader::new(&stream);
                let lines = (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
                let mut request = lines.collect::<Vec<_>>().join("\n");
                let length = |line: &str| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok();
                if let Some(length) = request.lines().find_map(length) {
                    request += "\n\n";
                    _ = reader.take(length).read_to_string(&mut request);
                }
                let answer = serving.next_answer(request.split(' ').nth(1).unwrap_or_default());
                serving.requests.lock().unwrap().push(request);
                _ = stream.write_all(&answer);
            }
        });
        server
    }

    /// Answers for one path are given in turn, and the last one from then on. `status` may be followed by headers.
    pub fn answer(&self, path: &str, status: &str, body: impl AsRef<[u8]>) -> &Self {
        self.script.lock().unwrap().push((path.to_owned(), response(status, body.as_ref())));
        self
    }

    /// Each request's line and headers, and its body after an empty line.
    pub fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }

    fn next_answer(&self, path: &str) -> Vec<u8> {
        let mut script = self.script.lock().unwrap();
        match (0..script.len()).filter(|&index| script[index].0 == path).collect::<Vec<_>>()[..] {
            [] => response("404 Not Found", b""),
            [only] => script[only].1.clone(),
            [first, ..] => script.remove(first).1,
        }
    }
}

fn response(status: &str, body: &[u8]) -> Vec<u8> {
    [format!("HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n", body.len()).as_bytes(), body]
        .concat()
}
