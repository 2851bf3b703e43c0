//! The page's files, built into the program. They hold nothing private, so anyone may have them.

use std::collections::BTreeMap;

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;

/// Files of the page, each with its name. [`page_files!`](crate::page_files) makes such a list.
pub type PageFiles = &'static [(&'static str, &'static [u8])];

/// Builds the named files from the calling crate's `page/` folder into the program.
#[macro_export]
macro_rules! page_files {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_bytes!(concat!(env!("CARGO_MANIFEST_DIR"), "/page/", $name)))),*]
    };
}

const OWN_FILES: PageFiles = page_files![
    "alerts.js",
    "api.js",
    "app.js",
    "base.css",
    "card-controls.js",
    "card.js",
    "cards.css",
    "content.js",
    "controls.css",
    "decisions.js",
    "devices.js",
    "diff-lines.js",
    "diff-rows.js",
    "diff.css",
    "diff.js",
    "dom.js",
    "drafts.js",
    "extension.css",
    "extension.js",
    "history.css",
    "history.js",
    "hold.js",
    "icon.png",
    "icon.svg",
    "index.html",
    "keypad-remote.js",
    "keypad.css",
    "keypad.js",
    "live.js",
    "manifest.webmanifest",
    "markdown.js",
    "notices.js",
    "pair.js",
    "place.js",
    "prefs.js",
    "press.js",
    "prose.css",
    "push.js",
    "questions.js",
    "requests.js",
    "sessions.css",
    "sessions.js",
    "settings.js",
    "store.js",
    "story.js",
    "stream.js",
    "sw.js",
    "syntax.js",
    "text.js",
    "tile.js",
];

/// A route for each file. One in `extension` replaces the board's own file of the same name.
pub(super) fn routes(extension: PageFiles) -> Router {
    let mut files = BTreeMap::new();
    files.extend(OWN_FILES.iter().copied());
    files.extend(extension.iter().copied());
    let mut routes = Router::new();
    for (name, bytes) in files {
        let path = format!("/{}", if name == "index.html" { "" } else { name });
        routes = routes.route(&path, get(([(CONTENT_TYPE, media_type(name))], bytes)));
    }
    routes
}

fn media_type(name: &str) -> &'static str {
    match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("svg") => "image/svg+xml",
        Some("png") => "image/png",
        Some("webmanifest") => "application/manifest+json",
        _ => "application/octet-stream",
    }
}
