//! `tenter test --init` writes a first file of tests, from what the hooks do now.

use anyhow::{Context, Result, bail};
use serde::Serialize;
use tenter_base::{counted, replace_file};
use tenter_engine::CancellationToken;
use tenter_lab::test::{FirstTests, first_tests};

use super::Args;
use crate::Exit;
use crate::render::{self, Escaped};

#[derive(Serialize)]
struct Written {
    file: String,
    tests: usize,
    refusals: usize,
}

/// Writes a file for each plugin that has hooks, and one for the project's own.
pub(super) async fn init(args: &Args, stop: &CancellationToken) -> Result<Exit> {
    let (mut written, mut present, mut unknown) = (Vec::new(), Vec::new(), Vec::new());
    for test_file in args.test_files()? {
        let runner = args.runner(&test_file, stop)?;
        let name = render::shorten(runner.config(), &test_file.file.to_string_lossy());
        if test_file.file.symlink_metadata().is_ok() {
            present.push(name);
            continue;
        }
        let FirstTests { text, tests, refusals, unknown: doubts } =
            first_tests(&runner, &test_file).await?;
        unknown.extend(doubts.iter().map(|why| render::shorten(runner.config(), why)));
        if tests > 0 {
            replace_file(&test_file.file, &text).with_context(|| format!("cannot write {name}"))?;
            written.push(Written { file: name, tests, refusals });
        }
    }
    let Some(first) = written.first() else {
        match present.first() {
            Some(name) => {
                bail!("{name} is already there; `tenter run --save NAME` adds a test to it")
            }
            None => bail!(
                "no event fires a hook here, so there is no test to write; see `tenter hooks`"
            ),
        }
    };
    if args.json {
        let tests: usize = written.iter().map(|it| it.tests).sum();
        let report = serde_json::json!({"file": first.file, "tests": tests, "files": written, "unknown": unknown});
        render::print_json(&report)?;
        return Ok(Exit::Success);
    }
    render::print(|out| {
        for Written { file, tests, refusals } in &written {
            let of_refusals =
                if *refusals > 0 { format!(", {refusals} of refusals,") } else { String::new() };
            writeln!(out, "Wrote {}{of_refusals} to {}.", counted(*tests, "test"), Escaped(file))?;
        }
        for why in &unknown {
            writeln!(out, "Some dangers could not be tried: {}.", Escaped(why))?;
        }
        writeln!(out, "Add one for each thing that must be refused, then run `tenter test`.")
    })?;
    Ok(Exit::Success)
}
