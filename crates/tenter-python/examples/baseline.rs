//! The Rust side of `benches/overhead.py`: `baseline PROJECT MANAGED_DIR EVENT_FILE`.
//!
//! For each line `blocking N` or `async N` on standard input, it dispatches the event N times
//! through that API and prints each time in nanoseconds.

use std::error::Error;
use std::io::{self, Write};
use std::time::Instant;

use tenter_engine::{Environment, Event, Options, Session, Trust, blocking};

fn main() -> Result<(), Box<dyn Error>> {
    let [_, project, managed, event] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: baseline PROJECT MANAGED_DIR EVENT_FILE".into());
    };
    let event = Event::parse(std::fs::read(event)?)?;
    let mut options = Options::new(project, Trust::Trusted, Environment::inherit());
    options.managed_dir = Some(managed.into());
    let blocking = blocking::Session::start(options.clone())?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let session = runtime.block_on(Session::start(options))?;

    for line in io::stdin().lines() {
        let line = line?;
        let (api, count) = line.split_once(' ').ok_or("a line must be `API COUNT`")?;
        let mut times = Vec::new();
        for _ in 0..count.parse()? {
            let event = event.clone();
            let started = Instant::now();
            match api {
                "blocking" => blocking.dispatch(event)?,
                _ => runtime.block_on(session.dispatch(event))?,
            };
            times.push(started.elapsed().as_nanos());
        }
        writeln!(io::stdout(), "{times:?}")?;
    }
    Ok(())
}
