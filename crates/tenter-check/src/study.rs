//! What reading a hook's code tells a tool that wants to compare or change the hook.

use std::sync::Arc;

use tenter_engine::EventKind;
use tenter_engine::tools::load::{Document, Drafts, Node};
use tenter_engine::tools::{Config, Hook};
use tenter_scripts::{Cache, Printed, Stream};

use crate::Choices;
use crate::programs::Programs;
use crate::site::{self, Site};
use crate::unit::{Context, Unit};

/// Programs that record or announce, and the interpreters of code that has been read.
const HARMLESS: &str = "afplay aplay bash cut dash env head jq logger mkdir node notify-send \
    paplay python python3 say sh tee tr wc";

/// Code that holds any of these may decide, run something unseen, or depend on coming before or
/// after the tool. The walk through the code can miss a path; a search of its text cannot.
const SUSPECT: &str = "subprocess child_process system( popen spawn eval exec import_ importlib \
    import( getattr argparse raise throw assert abort kill trap halt error( stdout block deny \
    decision continue hookspecific systemmessage file_path notebook_path shutil copy rename \
    replace( unlink remove rmsync transcript";

/// One hook of a configuration, with its code read.
#[derive(Debug)]
#[non_exhaustive]
pub struct Study {
    /// The hook.
    pub hook: Hook,
    /// The text of its command, and of each script and module that it was seen to reach.
    pub code: Vec<String>,
    /// The programs that it was seen to start, each with its arguments.
    pub runs: Vec<Vec<String>>,
    /// Whether all of its code was read, and can only take note of the event. False if in doubt.
    pub only_observes: bool,
    pub(crate) document: Arc<Document>,
    pub(crate) handler: Node,
}

/// Reads every hook of a configuration, those of its skills and agents included. Nothing is run.
pub fn study(config: &Config) -> Vec<Study> {
    let environment = config.hook_environment();
    let (drafts, programs) = (&Drafts::default(), &Programs::new(environment));
    let cache = &Cache::default();
    let choices = &Choices::default();
    let context = Context { drafts, environment, programs, cache, choices };
    let unit = Unit::of_config(&context, config);
    let study = |site: &Site| Study {
        hook: site.hook.clone(),
        code: site.trace.sources.iter().map(|source| source.text().to_owned()).collect(),
        runs: site.trace.runs.iter().map(|run| run.words.clone()).collect(),
        only_observes: only_observes(site),
        document: Arc::clone(site.document),
        handler: site.handler.clone(),
    };
    site::all(&unit).iter().map(study).collect()
}

fn only_observes(site: &Site) -> bool {
    use EventKind::*;
    let (hook, trace) = (site.hook, &site.trace);
    // A session may end straight after the other events, and take background hooks with it.
    let work_follows = matches!(
        hook.event,
        UserPromptSubmit | PreToolUse | PostToolUse | PostToolUseFailure | PostToolBatch
    );
    let is_harmless = |program: &String| HARMLESS.split_whitespace().any(|name| name == program);
    let is_suspect = |text: &str| {
        let text = text.to_lowercase();
        SUSPECT.split_whitespace().any(|word| text.contains(word)) || may_exit_nonzero(&text)
    };
    work_follows
        && site.command().is_some()
        && hook.blocks_on_failure != Some(true)
        && !(trace.is_partial || !trace.unread.is_empty() || trace.sources.is_empty())
        && trace.changed_files.is_empty()
        && trace.exits.iter().all(|exit| exit.code.is_none_or(|code| code == 0))
        && trace.writes.iter().all(|it| it.stream != Stream::Out || it.printed == Printed::Blank)
        && trace.runs.iter().all(|run| run.words.first().is_some_and(is_harmless))
        && !trace.sources.iter().any(|source| is_suspect(source.text()))
}

fn may_exit_nonzero(text: &str) -> bool {
    ["exit", "quit"].iter().flat_map(|word| text.split(word).skip(1)).any(|after| {
        let argument = after.trim_start_matches([' ', '(']);
        !argument.strip_prefix('0').unwrap_or(argument).starts_with([')', ';', '\r', '\n'])
            && argument != "0"
    })
}
