//! `dropstat completions`.

use std::process::ExitCode;

use clap::CommandFactory;
use clap_complete::Shell;

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  source <(dropstat completions bash)
  dropstat completions fish > ~/.config/fish/completions/dropstat.fish")]
pub struct Arguments {
    shell: Shell,
}

pub fn main(arguments: Arguments) -> anyhow::Result<ExitCode> {
    // In memory first, because the generator panics when it cannot write.
    let mut script = Vec::new();
    let mut command = super::Arguments::command();
    clap_complete::generate(arguments.shell, &mut command, "dropstat", &mut script);
    super::messages::print(|output| output.write_all(&script))?;
    Ok(ExitCode::SUCCESS)
}
