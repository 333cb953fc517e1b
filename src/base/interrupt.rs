//! Ctrl-C. While a process runs or a scratch directory exists, it unwinds the run as an error; otherwise it exits.

use std::sync::Once;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

pub const EXIT_STATUS: u8 = 130;

static RECEIVED: AtomicUsize = AtomicUsize::new(0);
static GUARDS: AtomicUsize = AtomicUsize::new(0);

/// While one exists, Ctrl-C does not exit at once, so that its owner can clean up.
#[derive(Debug)]
pub struct Guard(());

impl Guard {
    pub fn hold() -> Self {
        static HANDLER: Once = Once::new();
        GUARDS.fetch_add(1, SeqCst);
        HANDLER.call_once(|| {
            // Without a handler Ctrl-C still ends the process, so a failure here is no reason to stop.
            let _ = ctrlc::set_handler(|| {
                RECEIVED.fetch_add(1, SeqCst);
                if GUARDS.load(SeqCst) == 0 {
                    std::process::exit(EXIT_STATUS.into());
                }
            });
        });
        Self(())
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        GUARDS.fetch_sub(1, SeqCst);
    }
}

pub fn received() -> usize {
    RECEIVED.load(SeqCst)
}

pub fn was_received() -> bool {
    received() > 0
}

#[derive(Debug, thiserror::Error)]
#[error("interrupted")]
pub struct Interrupted;

/// Fails after Ctrl-C. Call it before writing results, which an interrupted Terraform may have left incomplete.
pub fn check() -> Result<(), Interrupted> {
    if was_received() { Err(Interrupted) } else { Ok(()) }
}
