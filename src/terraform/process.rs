//! One child process, with a time limit, a size limit and a graceful stop.

use std::convert::Infallible;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use super::{Error, json};
use crate::base::interrupt;

/// How long Terraform gets to release its lock after Ctrl-C. A second Ctrl-C cuts it short.
const GRACE: Duration = Duration::from_secs(60);
/// The same after a time-out. It is short, because a process that hangs is unlikely to react at all.
const GRACE_WHEN_HUNG: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(10);

#[derive(Debug)]
pub struct Output {
    pub success: bool,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

/// A process that was started and not yet waited for.
#[derive(Debug)]
pub struct Running {
    child: Child,
    /// Stands for the command in errors, because the real arguments may hold secrets.
    name: String,
    /// Temporary files, because a provider that outlives Terraform would keep a pipe open.
    outputs: [File; 2],
    _guard: interrupt::Guard,
}

pub enum Event<T> {
    Ended(Output),
    Found(T),
}

/// Runs a command to its end.
pub fn run(command: Command, name: &str, limit: Duration) -> Result<Output, Error> {
    let Event::Ended(output) = Running::start(command, name)?.wait_for(limit, || None::<Infallible>)?;
    Ok(output)
}

impl Running {
    pub fn start(mut command: Command, name: &str) -> Result<Self, Error> {
        let guard = interrupt::Guard::hold();
        interrupt::check()?;
        let failed = |source| Error::Start { command: name.to_owned(), source };
        let (stdout, stderr) = (tempfile::tempfile().map_err(failed)?, tempfile::tempfile().map_err(failed)?);
        command.stdin(Stdio::null());
        command.stdout(stdout.try_clone().map_err(failed)?).stderr(stderr.try_clone().map_err(failed)?);
        // In its own process group, Terraform gets only tfhop's interrupt. A second one would make it exit without
        // unlocking.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let child = command.spawn().map_err(failed)?;
        Ok(Self { child, name: name.to_owned(), outputs: [stdout, stderr], _guard: guard })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Waits until the process ends, or until `find` has something. After an error, the process has ended.
    pub fn wait_for<T>(&mut self, limit: Duration, mut find: impl FnMut() -> Option<T>) -> Result<Event<T>, Error> {
        let (started, name) = (Instant::now(), &self.name);
        let failed = |source| Error::Start { command: name.clone(), source };
        loop {
            let status = self.child.try_wait().map_err(failed)?;
            let (error, grace) = if interrupt::received() > 0 {
                (Error::Interrupted, GRACE)
            } else if self.outputs.iter().any(|file| file.metadata().is_ok_and(|data| data.len() > json::MAX_BYTES)) {
                (json::too_large(&format!("the output of `{name}`")), Duration::ZERO)
            } else if let Some(status) = status {
                let [stdout, stderr] = self.outputs.each_mut().map(contents);
                let stderr = without_source(&String::from_utf8_lossy(&stderr.map_err(failed)?));
                return Ok(Event::Ended(Output { success: status.success(), stdout: stdout.map_err(failed)?, stderr }));
            } else if let Some(found) = find() {
                return Ok(Event::Found(found));
            } else if started.elapsed() > limit {
                (Error::TimedOut { command: name.clone(), seconds: limit.as_secs() }, GRACE_WHEN_HUNG)
            } else {
                std::thread::sleep(POLL);
                continue;
            };
            if status.is_none() {
                stop(&mut self.child, grace);
            }
            return Err(error);
        }
    }

    pub fn kill(&mut self) {
        signal(&mut self.child, true);
        let _ = self.child.wait();
    }
}

/// Drops the source lines that Terraform quotes in errors. A literal there may be a secret that nothing has marked.
fn without_source(stderr: &str) -> String {
    let is_source = |line: &str| {
        let numbered = line
            .strip_prefix('│')
            .unwrap_or(line)
            .strip_prefix(' ')
            .and_then(|line| line.trim_start().split_once(": "));
        numbered.is_some_and(|(number, _)| number.parse::<u32>().is_ok())
    };
    stderr.split_inclusive('\n').filter(|line| !is_source(line)).collect()
}

fn stop(child: &mut Child, grace: Duration) {
    signal(child, false);
    let signalled_at = Instant::now();
    while matches!(child.try_wait(), Ok(None)) {
        if signalled_at.elapsed() > grace || interrupt::received() > 1 {
            signal(child, true);
            let _ = child.wait();
            return;
        }
        std::thread::sleep(POLL);
    }
}

#[cfg(unix)]
fn signal(child: &mut Child, kill: bool) {
    use nix::sys::signal::{Signal, killpg};
    if let Ok(group) = i32::try_from(child.id()) {
        let _ = killpg(nix::unistd::Pid::from_raw(group), if kill { Signal::SIGKILL } else { Signal::SIGINT });
    }
}

/// The console has already passed Ctrl-C on to the child.
#[cfg(not(unix))]
fn signal(child: &mut Child, kill: bool) {
    if kill {
        let _ = child.kill();
    }
}

fn contents(file: &mut File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}
