//! Errors and questions, which go to stderr.

use std::io::Write;
use std::time::Duration;

use anstyle::{AnsiColor, Style};

use super::strays;
use crate::base::error::{Error, Result};
use crate::base::interrupt;
use crate::base::text::printable;
use crate::secrets::Secrets;

/// A mistyped option can make a secret into a path or a setting, which the message then quotes.
pub fn print_error(error: &Error) {
    let (red, bold) = (AnsiColor::Red.on_default().bold(), Style::new().bold());
    let mut stderr = anstream::stderr();
    let masked = strays::masked(&error.message);
    let message = Secrets::default().scrub(masked.as_ref().unwrap_or(&error.message));
    _ = writeln!(stderr, "{red}error{red:#}: {}", printable(&message));
    if let Some(hint) = masked.map(|_| strays::HINT).or(error.hint.as_deref()) {
        _ = writeln!(stderr, "{bold}help{bold:#}: {}", printable(hint));
    }
}

/// Prints help, or clap's error without the secret that a stray argument may be.
pub fn print_usage(usage: &clap::Error) {
    let text = usage.to_string();
    let masked = strays::masked(&text).map(|masked| format!("{masked}{}\n", strays::HINT));
    match Secrets::default().scrub(masked.as_ref().unwrap_or(&text)) {
        masked if usage.use_stderr() && masked != text => _ = write!(std::io::stderr(), "{masked}"),
        _ => _ = usage.print(),
    }
}

/// Shows what is about to happen to the states, and fails unless the user types `yes` or `is_agreed`.
pub fn confirm(question: &str, is_agreed: bool) -> Result<()> {
    let prompt = if is_agreed { "" } else { "Type `yes` to go ahead: " };
    _ = write!(std::io::stderr(), "{}\n{prompt}", printable(question));
    if is_agreed || answer()?.trim() == "yes" {
        return Ok(());
    }
    Err(Error::new("not confirmed, so no state was touched").hint("Answer `yes`, or give --yes."))
}

/// Reads a line on another thread. A blocked read would not notice Ctrl-C, which has to unwind the run so that the
/// pulled states are deleted.
fn answer() -> Result<String> {
    let reader = std::thread::spawn(|| std::io::stdin().lines().next());
    while !reader.is_finished() {
        interrupt::check()?;
        std::thread::sleep(Duration::from_millis(20));
    }
    Ok(reader.join().ok().flatten().transpose()?.unwrap_or_default())
}
