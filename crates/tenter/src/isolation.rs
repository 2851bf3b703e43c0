//! The flags that choose a sandbox for hooks. Without one, the best sandbox that works here is
//! used, and if there is none the user is asked whether a copy of the project will do.

use std::io::{self, IsTerminal, Write};

use anyhow::{Context, Result, bail};
use tenter_engine::tools::Config;
use tenter_lab::sandbox::{Isolation, Mechanism};

use crate::render::{self, Escaped};

// A doc comment here would replace each command's help text.
#[derive(clap::Args)]
#[command(next_help_heading = "Containment")]
pub(crate) struct ContainmentArgs {
    /// Let hooks use the network, and call the servers of http and mcp_tool hooks
    #[arg(long)]
    network: bool,
    /// overlay, landlock, seatbelt or copy [default: the best that works here]
    #[arg(long, value_name = "HOW", env = "TENTER_CONTAINMENT", hide_env_values = true)]
    containment: Option<Mechanism>,
}

#[derive(clap::Args)]
pub(crate) struct IsolationArgs {
    /// Run the hooks for real: on your files, with your network
    #[arg(long, help_heading = "Containment")]
    in_place: bool,
    #[command(flatten)]
    containment: ContainmentArgs,
}

impl IsolationArgs {
    pub(crate) fn is_in_place(&self) -> bool {
        self.in_place
    }

    pub(crate) fn isolation(&self, config: &Config) -> Result<Isolation> {
        if self.in_place {
            return self.containment.with(None);
        }
        self.containment.isolation(config, "--in-place runs them for real")
    }
}

impl ContainmentArgs {
    pub(crate) fn allows_network(&self) -> bool {
        self.network
    }

    /// Chooses the sandbox. `for_real` ends the error message, and says how to run without one.
    pub(crate) fn isolation(&self, config: &Config, for_real: &str) -> Result<Isolation> {
        let program = self.with(None)?.program;
        if let Some(mechanism) = self.containment {
            Isolation::probe(mechanism, &program, config).context("cannot contain the hooks")?;
            return self.with(Some(mechanism));
        }
        let mut reasons = Vec::new();
        for &mechanism in Mechanism::SANDBOXES {
            match Isolation::probe(mechanism, &program, config) {
                Ok(()) => return self.with(Some(mechanism)),
                Err(reason) => reasons.push(format!("\n  {reason}")),
            }
        }

        let problem = format!("this system offers no way to contain hooks{}", reasons.concat());
        if !io::stdin().is_terminal() || !io::stderr().is_terminal() {
            bail!(
                "{problem}\n--containment copy runs them in a copy of the project with a scratch \
                 home, and {for_real}"
            );
        }
        if !agrees_to_a_copy(&problem, config)? {
            bail!("no hook was run");
        }
        self.with(Some(Mechanism::Copy))
    }

    fn with(&self, mechanism: Option<Mechanism>) -> Result<Isolation> {
        let program = std::env::current_exe().context("cannot find this program's own path")?;
        Ok(Isolation { mechanism, network: self.network, program })
    }
}

fn agrees_to_a_copy(problem: &str, config: &Config) -> io::Result<bool> {
    let mut stderr = anstream::stderr();
    writeln!(stderr, "Note: {}\n", Escaped(problem))?;
    writeln!(
        stderr,
        "These hooks can run in a copy of the project, with a scratch home. They could still\n\
         change any other file, and use the network.\n"
    )?;
    let in_frontmatter = config.components().hooks;
    let hooks = config.hooks().iter().map(|hook| &**hook).chain(&in_frontmatter);
    for hook in hooks.filter(|hook| hook.off.is_none()) {
        writeln!(
            stderr,
            "  {:<18} {}",
            hook.event.name(),
            render::one_line(&hook.handler.label(), 200)
        )?;
    }
    write!(stderr, "\nRun them? [y/N] ")?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}
