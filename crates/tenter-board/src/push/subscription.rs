//! Storing each device's push subscription, and checking that it names a real push service.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use reqwest::Url;
use rusqlite::params;
use serde::Deserialize;

use super::encrypt::Receiver;
use crate::{Error, Store};

/// The push services of Chromium, Firefox, Safari and Edge. A leading dot stands for any subdomain.
const SERVICES: [&str; 5] = [
    "fcm.googleapis.com",
    "jmt17.google.com",
    ".push.services.mozilla.com",
    ".push.apple.com",
    ".notify.windows.com",
];
const LONGEST_ENDPOINT: usize = 4096;

/// Only these are allowed, so that a subscription cannot make the board post to its own network.
pub(super) fn is_push_service(url: &Url) -> bool {
    let is_listed = |host: &str| {
        SERVICES.iter().any(|name| host == *name || name.starts_with('.') && host.ends_with(name))
    };
    url.scheme() == "https"
        && url.port().is_none()
        && url.username().is_empty()
        && url.password().is_none()
        && url.domain().is_some_and(is_listed)
}

/// What a browser's `PushSubscription` is in JSON.
#[derive(Debug, Deserialize)]
pub(super) struct Subscription {
    pub(super) endpoint: String,
    keys: Keys,
}

#[derive(Debug, Deserialize)]
struct Keys {
    p256dh: String,
    auth: String,
}

/// A subscription that has been checked.
pub(super) struct Target {
    pub(super) url: Url,
    pub(super) receiver: Receiver,
}

impl Subscription {
    /// Checks the address and the keys. The error is a sentence to show.
    pub(super) fn target(&self, admits: impl Fn(&Url) -> bool) -> Result<Target, String> {
        let url = Url::parse(&self.endpoint).ok();
        let url = url.filter(|url| self.endpoint.len() <= LONGEST_ENDPOINT && admits(url)).ok_or(
            "The board sends only to the push services of Chrome, Firefox, Safari and Edge.",
        )?;
        let bytes = |text: &str| URL_SAFE_NO_PAD.decode(text).unwrap_or_default();
        let receiver = Receiver::new(&bytes(&self.keys.p256dh), &bytes(&self.keys.auth));
        Ok(Target { url, receiver: receiver.ok_or("The subscription's keys are not valid.")? })
    }
}

/// Saves a device's subscription. Revoking the device deletes it too, through a foreign key.
pub(super) fn save(store: &Store, device: &str, new: &Subscription) -> Result<(), Error> {
    let values = params![device, new.endpoint, new.keys.p256dh, new.keys.auth];
    store.with(|db| db.execute("REPLACE INTO subscriptions VALUES (?, ?, ?, ?)", values))?;
    Ok(())
}

pub(super) fn remove(store: &Store, device: &str) -> Result<(), Error> {
    store.with(|db| db.execute("DELETE FROM subscriptions WHERE device = ?", [device]))?;
    Ok(())
}

/// Removes this subscription, but not one that has replaced it meanwhile.
pub(super) fn expire(store: &Store, device: &str, old: &Subscription) -> Result<(), Error> {
    let query = "DELETE FROM subscriptions WHERE device = ? AND endpoint = ?";
    store.with(|db| db.execute(query, [device, &old.endpoint]))?;
    Ok(())
}

/// Every subscription, with its device's id.
pub(super) fn all(store: &Store) -> Result<Vec<(String, Subscription)>, Error> {
    Ok(store.with(|db| {
        let mut query = db.prepare("SELECT device, endpoint, p256dh, auth FROM subscriptions")?;
        let rows = query.query_map([], |row| {
            let keys = Keys { p256dh: row.get(2)?, auth: row.get(3)? };
            Ok((row.get(0)?, Subscription { endpoint: row.get(1)?, keys }))
        });
        rows?.collect::<Result<_, _>>()
    })?)
}

pub(super) fn of(store: &Store, device: &str) -> Result<Option<Subscription>, Error> {
    Ok(all(store)?.into_iter().find_map(|(owner, found)| (owner == device).then_some(found)))
}
