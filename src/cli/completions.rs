//! `tfhop completions`

use clap::CommandFactory;

use crate::base::error::{Result, Status};

/// Print a completion script for your shell
#[derive(clap::Args, Debug)]
#[command(after_help = "\
Examples:
  tfhop completions bash > ~/.local/share/bash-completion/completions/tfhop
  tfhop completions fish > ~/.config/fish/completions/tfhop.fish")]
pub struct Args {
    shell: clap_complete::Shell,
}

pub fn run(args: Args) -> Result<Status> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut super::Cli::command(), "tfhop", &mut script);
    super::print(&String::from_utf8_lossy(&script))?;
    Ok(Status::Done)
}
