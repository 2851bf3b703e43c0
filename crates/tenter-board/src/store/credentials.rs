//! The credentials of paired devices and adapter tokens. Only a hash of each token is stored.

use rusqlite::{OptionalExtension, Row, params};
use serde::Serialize;

use super::{AuditEntry, Store};
use crate::text::head;
use crate::{Error, Millis, now, secret};

const NAME: usize = 60;
/// `last_seen_at` is no finer than this, so that a busy adapter does not write at each call.
const LAST_SEEN_PRECISION: Millis = 60_000;

/// What a credential is good for. Neither can do the other's part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// Watching, answering and pairing.
    Device,
    /// Publishing its own sessions, and waiting for answers.
    Adapter,
}

impl Role {
    /// Its name in JSON.
    pub fn word(self) -> &'static str {
        match self {
            Self::Device => "device",
            Self::Adapter => "adapter",
        }
    }
}

/// Who is acting.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Device {
    /// Its credential's id.
    pub id: String,
    /// What to call it.
    pub name: String,
}

impl Device {
    /// A part of the board's own process, such as a keypad that is plugged in.
    pub fn built_in(name: &str) -> Self {
        Self { id: "built-in".to_owned(), name: name.to_owned() }
    }
}

/// A paired device or an adapter token.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Credential {
    /// Short, and no secret.
    pub id: String,
    /// What it was called when it was made.
    pub name: String,
    /// What it is good for.
    pub kind: Role,
    /// When it was made.
    pub created_at: Millis,
    /// When it was last used, to the minute.
    pub last_seen_at: Option<Millis>,
}

const SELECT: &str = "SELECT id, name, role, created_at, last_seen_at FROM credentials";

impl Credential {
    fn from_row(row: &Row<'_>) -> rusqlite::Result<Self> {
        let is_device = row.get::<_, String>(2)? == Role::Device.word();
        Ok(Self {
            id: row.get(0)?,
            name: row.get(1)?,
            kind: if is_device { Role::Device } else { Role::Adapter },
            created_at: row.get::<_, i64>(3)?.cast_unsigned(),
            last_seen_at: row.get::<_, Option<i64>>(4)?.map(i64::cast_unsigned),
        })
    }

    pub(crate) fn device(self) -> Device {
        Device { id: self.id, name: self.name }
    }
}

impl Store {
    /// Makes a token for a script. It cannot be shown again.
    pub fn add_adapter(&self, by: &Device, name: &str) -> Result<(Device, String), Error> {
        if name.trim().is_empty() {
            return Err(Error::Invalid("a token needs a name".into()));
        }
        let (adapter, token) = self.admit(Role::Adapter, name)?;
        self.record(&AuditEntry::credential(by, "token", &adapter))?;
        Ok((adapter, token))
    }

    /// Creates a credential and its token. This is not public, so that a pairing code stays the
    /// only way to get a device's token.
    pub(crate) fn admit(&self, role: Role, name: &str) -> Result<(Device, String), Error> {
        let name = Some(head(name, NAME)).filter(|name| !name.is_empty());
        let name = name.unwrap_or_else(|| "A browser".to_owned());
        // A script's tiles go by its token's name, which two tokens may share.
        let name = if role == Role::Device { self.unused_name(&name, None)? } else { name };
        let id = secret::hex(&secret::random::<4>());
        let token = format!("tenter_{}_{}", role.word(), secret::hex(&secret::random::<32>()));
        let values = params![id, name, role.word(), secret::hash(&token), now().cast_signed()];
        self.with(|db| db.execute("INSERT INTO credentials VALUES (?, ?, ?, ?, ?, NULL)", values))?;
        Ok((Device { id, name }, token))
    }

    /// `name`, with a number added if it is taken, since the page tells devices apart by name.
    fn unused_name(&self, name: &str, own_id: Option<&str>) -> Result<String, Error> {
        let mut others = self.credentials()?;
        others.retain(|other| Some(other.id.as_str()) != own_id);
        let numbered = (2..).map(|number| format!("{name} {number}"));
        let mut names = std::iter::once(name.to_owned()).chain(numbered);
        Ok(names.find(|name| others.iter().all(|other| other.name != *name)).unwrap_or_default())
    }

    /// Renames a paired device. Gives it, or `None` if there is no such device.
    pub(crate) fn rename(
        &self,
        by: &Device,
        id: &str,
        name: &str,
    ) -> Result<Option<Device>, Error> {
        let name = self.unused_name(&head(name, NAME), Some(id))?;
        let update = "UPDATE credentials SET name = ? WHERE id = ? AND role = 'device'";
        if self.with(|db| db.execute(update, [&name, id]))? == 0 {
            return Ok(None);
        }
        let renamed = Device { id: id.to_owned(), name };
        self.record(&AuditEntry::credential(by, "renamed", &renamed))?;
        Ok(Some(renamed))
    }

    /// Finds the credential of a token, and notes that it was used.
    pub(crate) fn authenticate(&self, token: &str) -> Result<Option<Credential>, Error> {
        self.with(|db| {
            let mut query = db.prepare_cached(&format!("{SELECT} WHERE hash = ?"))?;
            let found = query.query_row([secret::hash(token)], Credential::from_row).optional()?;
            let now = now();
            let is_stale = |known: &&Credential| {
                known.last_seen_at.is_none_or(|at| at.abs_diff(now) >= LAST_SEEN_PRECISION)
            };
            if let Some(credential) = found.as_ref().filter(is_stale) {
                let seen = "UPDATE credentials SET last_seen_at = ? WHERE id = ?";
                // A full disk is no reason to stop showing the board.
                _ = db.execute(seen, params![now.cast_signed(), credential.id]);
            }
            Ok(found)
        })
    }

    /// Whether the credential with this id still exists. A database error counts as no.
    pub fn is_valid(&self, id: &str) -> bool {
        let query = "SELECT 1 FROM credentials WHERE id = ?";
        self.with(|db| db.prepare_cached(query)?.exists([id])).unwrap_or(false)
    }

    /// Every device and token, oldest first.
    pub fn credentials(&self) -> Result<Vec<Credential>, Error> {
        Ok(self.with(|db| {
            let mut query = db.prepare(&format!("{SELECT} ORDER BY rowid"))?;
            query.query_map([], Credential::from_row)?.collect::<Result<_, _>>()
        })?)
    }

    /// Ends a credential. Gives its holder, or `None` if there is no such id.
    pub fn revoke(&self, by: &Device, id: &str) -> Result<Option<Device>, Error> {
        let query = "DELETE FROM credentials WHERE id = ? RETURNING id, name";
        let holder = |row: &Row<'_>| Ok(Device { id: row.get(0)?, name: row.get(1)? });
        let revoked = self.with(|db| db.query_one(query, [id], holder).optional())?;
        if let Some(holder) = &revoked {
            self.record(&AuditEntry::credential(by, "revoked", holder))?;
        }
        Ok(revoked)
    }
}
