//! Whether Codex trusts our hooks.
//!
//! Codex runs a hook only if `config.toml` holds a hash of its definition, under a key made from
//! the hook's position. Trust is the user's to give, so Tenter reads these and never writes them.

use std::path::Path;

use serde_json::json;
use sha2::{Digest, Sha256};
use toml_edit::{DocumentMut, Item};

use crate::change::read;
use crate::hooks::Found;
use crate::{Error, Result};

/// Why Codex would not run the hooks in `ours`, if it would not.
pub(crate) fn obstacle(hooks_file: &Path, ours: &[Found]) -> Result<Option<String>> {
    let path = hooks_file.with_file_name("config.toml");
    let config: DocumentMut =
        read(&path)?.unwrap_or_default().parse().map_err(Error::file(&path))?;
    let at = |keys: &[&str]| keys.iter().try_fold(config.as_item(), |item, key| item.get(key));
    let is_off = |keys: &[&str]| at(keys).and_then(Item::as_bool) == Some(false);
    if is_off(&["features", "hooks"]) {
        return Ok(Some(format!("{}: `features.hooks` is false", path.display())));
    }
    // Codex resolves symbolic links in CODEX_HOME but not in HOME, so the key may hold either path.
    let real_folder =
        hooks_file.parent().and_then(|folder| tenter_system::files::real_path(folder).ok());
    let spellings =
        [Some(hooks_file.to_owned()), real_folder.map(|folder| folder.join("hooks.json"))];
    let runs = |found: &Found| {
        spellings.iter().flatten().any(|file| {
            let (event, place) = (snake_case(&found.event), found.place.unwrap_or_default());
            let key = format!("{}:{event}:{}:{place}", file.display(), found.entry);
            let trusted = at(&["hooks", "state", &key, "trusted_hash"]).and_then(Item::as_str);
            trusted == Some(&hash(found)) && !is_off(&["hooks", "state", &key, "enabled"])
        })
    };
    let advice = "Codex skips hooks until you trust them: it asks when it starts, and under /hooks";
    Ok((!ours.iter().all(runs)).then(|| advice.to_owned()))
}

/// Codex hashes the definition with its defaults filled in and its keys in order.
fn hash(found: &Found) -> String {
    let usual = if matches!(&*found.event, "SessionEnd" | "Interrupt") { 1 } else { 600 };
    let handler = json!({
        "async": false,
        "command": found.command(),
        "timeout": found.handler["timeout"].as_u64().unwrap_or(usual),
        "type": "command",
    });
    let definition = json!({"event_name": snake_case(&found.event), "hooks": [handler]});
    format!("sha256:{}", base16ct::lower::encode_string(&Sha256::digest(definition.to_string())))
}

fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    for c in name.chars() {
        if c.is_ascii_uppercase() && !snake.is_empty() {
            snake.push('_');
        }
        snake.push(c.to_ascii_lowercase());
    }
    snake
}
