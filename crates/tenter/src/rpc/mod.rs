//! `tenter rpc`: the engine as JSON-RPC 2.0, one message a line.

mod callbacks;
mod message;
mod methods;
mod stdio;

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use serde::Deserialize;
use serde_json::Value;
use tenter_engine::event::Outline;
use tenter_engine::{CancellationToken, Notice, Session};
use tokio::task::JoinSet;

use self::callbacks::Callbacks;
use self::message::{Fault, Incoming, Request};
use self::stdio::Outbox;
use crate::Exit;
use crate::args::ConfigArgs;
use crate::input::Line;

/// Requests under way at once. One more is refused, since a `cancel` must always get through.
const REQUESTS: usize = 65_536;

#[derive(clap::Args)]
#[command(after_help = r#"Example:
  echo '{"jsonrpc":"2.0","id":1,"method":"dispatch","params":{"event":{"hook_event_name":"Stop"}}}'|
    tenter rpc"#)]
pub(crate) struct Args {
    /// Run no configured hook, and ignore what the project allows
    #[arg(long)]
    untrusted: bool,
    /// The model that takes over when another refuses a hook's request
    #[arg(long, value_name = "MODEL")]
    refusal_fallback: Option<String>,
    /// Keep the standbys of `tenter warm` hooks in this process
    #[arg(long)]
    warm: bool,
    #[command(flatten)]
    config: ConfigArgs,
}

struct Server {
    session: Session,
    outbox: Outbox,
    callbacks: Callbacks,
    /// Whether the host wants a notice for the start and end of every dispatch and hook.
    observing: Arc<AtomicBool>,
    /// Each task gives the key of its request.
    tasks: JoinSet<String>,
    under_way: HashMap<String, CancellationToken>,
}

pub(crate) fn execute(args: &Args) -> Result<Exit> {
    let runtime = crate::runtime()?;
    let exit = runtime.block_on(serve(args));
    runtime.shutdown_background();
    exit
}

async fn serve(args: &Args) -> Result<Exit> {
    let interruption = tenter_system::own::interruption()?;
    let (mut inbox, outbox) = stdio::open()?;
    let observing = Arc::new(AtomicBool::new(false));
    let mut options =
        args.config.client_options()?.observe(observer(outbox.clone(), Arc::clone(&observing)));
    options.refusal_fallback.clone_from(&args.refusal_fallback);
    options.warm = args.warm;
    if args.untrusted {
        options.trust = tenter_engine::Trust::Untrusted;
    }
    let session = Session::start(options).await?;
    let callbacks = Callbacks::new(outbox.clone());
    let mut server = Server {
        session,
        outbox: outbox.clone(),
        callbacks,
        observing,
        tasks: JoinSet::new(),
        under_way: HashMap::new(),
    };

    let work = async {
        while let Some(line) = inbox.next().await {
            if !server.receive(line) {
                return;
            }
            outbox.catch_up().await;
        }
        // The input has ended. What was asked is still answered, but no callback can be.
        server.callbacks.hang_up();
        while server.tasks.join_next().await.is_some() {}
    };
    let exit = tokio::select! {
        () = work => Exit::Yes,
        () = outbox.closed() => Exit::Yes,
        signal = interruption => Exit::Interrupted(signal),
    };
    server.session.shutdown().await;
    while server.tasks.join_next().await.is_some() {}
    if exit == Exit::Yes {
        outbox.flush().await;
    }
    Ok(exit)
}

fn observer(outbox: Outbox, observing: Arc<AtomicBool>) -> impl Fn(Notice) + Send + Sync {
    move |notice| {
        let is_news = matches!(
            notice,
            Notice::Background { .. } | Notice::Watched { .. } | Notice::Reloaded { .. }
        );
        if is_news || observing.load(Ordering::Relaxed) {
            outbox.notify("notice", &notice);
        }
    }
}

impl Server {
    /// Gives whether to go on.
    fn receive(&mut self, line: Line) -> bool {
        while let Some(done) = self.tasks.try_join_next() {
            done.iter().for_each(|key| _ = self.under_way.remove(key));
        }
        // Results reach this host as notices, so the session need not keep them.
        self.session.take_background();
        match message::parse(line) {
            Ok(Incoming::Request(request)) => return self.handle(request),
            Ok(Incoming::Response { id, result }) => self.callbacks.answer(&id, result),
            Ok(Incoming::Blank) => {}
            Err((id, fault)) => self.outbox.respond::<()>(Some(&id), Err(fault)),
        }
        true
    }

    fn handle(&mut self, Request { id, method, params }: Request) -> bool {
        #[derive(Deserialize)]
        struct Cancel {
            id: Value,
        }
        let result = match &*method {
            "dispatch" => match self.dispatch(id.clone(), params) {
                Ok(()) => return true,
                Err(fault) => Err(fault),
            },
            "cancel" => methods::read(params).map(|Cancel { id }| {
                self.under_way.get(&id.to_string()).inspect(|token| token.cancel()).is_some().into()
            }),
            "shutdown" => Ok(Value::Null),
            _ => self.call(&method, params),
        };
        self.outbox.respond(id.as_ref(), result);
        method != "shutdown"
    }

    fn dispatch(&mut self, id: Option<Value>, params: Outline) -> Result<(), Fault> {
        let event = methods::event(params)?;
        let key = id.as_ref().map(Value::to_string).unwrap_or_default();
        if self.tasks.len() >= REQUESTS {
            return Err(Fault::new(
                Fault::LIMIT,
                format!("over the limit of {REQUESTS} dispatches under way"),
            ));
        } else if id.is_some() && self.under_way.contains_key(&key) {
            return Err(Fault::new(
                Fault::INVALID_REQUEST,
                format!("a request with the id {key} is under way"),
            ));
        }
        let (session, outbox, cancel) =
            (self.session.clone(), self.outbox.clone(), CancellationToken::new());
        self.under_way.insert(key.clone(), cancel.clone());
        self.tasks.spawn(async move {
            let result = match cancel.run_until_cancelled(session.dispatch(event)).await {
                Some(result) => result.map_err(Fault::from),
                None => Err(Fault::new(Fault::CANCELLED, "the dispatch was cancelled")),
            };
            outbox.respond(id.as_ref(), result);
            key
        });
        Ok(())
    }
}
