//! `tfhop man`

use std::path::PathBuf;

use clap::CommandFactory;

use crate::base::error::{Error, Result, Status};

/// Print the manual page
#[derive(clap::Args, Debug)]
#[command(after_help = "\
Examples:
  tfhop man | man -l -
  tfhop man --out ~/.local/share/man/man1")]
pub struct Args {
    /// Write a page for every command into this directory instead
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<Status> {
    let command = super::Cli::command();
    if let Some(dir) = args.out {
        let written = std::fs::create_dir_all(&dir).and_then(|()| clap_mangen::generate_to(command, &dir));
        written.map_err(|error| Error::io("write to", &dir, error))?;
    } else {
        let mut page = Vec::new();
        clap_mangen::Man::new(command).render(&mut page)?;
        super::print(&String::from_utf8_lossy(&page))?;
    }
    Ok(Status::Done)
}
