//! Pairing a device with the board.
//!
//! The terminal or a paired device shows a one-time code, which the new device exchanges for a
//! token. Codes exist only in this process's memory, hashed, so an agent cannot read one from disk.

use std::collections::VecDeque;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use fast_qr::convert::svg::SvgBuilder;
use fast_qr::{ECL, QRBuilder, QRCode};
use tenter_engine::Environment;

use crate::model::Owner;
use crate::watch::{Process, registry};
use crate::{AuditEntry, Board, Device, Error, Millis, Role, lock, now, secret};

/// Crockford's base 32, which has no letters that read as digits.
const ALPHABET: &[u8; 32] = b"0123456789ABCDEFGHJKMNPQRSTVWXYZ";
const LIFETIME: Millis = 5 * 60 * 1000;
/// Set once a paired device has come in over HTTPS.
const REACHED_SECURELY: &str = "reached over https";
const WRONG_CODES_A_MINUTE: usize = 10;

/// Sixty random bits that pair one device. Whoever reads it can approve anything, so it is never to
/// be written to a file, a log or a pipe.
#[derive(Clone)]
pub struct PairingCode {
    /// Such as `7QXD-M2KF-9A0R`.
    pub code: String,
    /// When it stops working.
    pub expires_at: Millis,
}

impl PairingCode {
    /// The link that pairs, for a board at `address`. A browser sends no fragment over the network.
    pub fn link(&self, address: &str) -> String {
        format!("{address}/#pair={}", self.code)
    }

    fn qr(&self, address: &str) -> Option<QRCode> {
        QRBuilder::new(self.link(address)).ecl(ECL::L).build().ok()
    }

    /// The link as a QR code: rows of modules, true for dark, with no margin.
    pub fn modules(&self, address: &str) -> Vec<Vec<bool>> {
        let rows = |qr: QRCode| {
            (0..qr.size).map(|row| qr[row].iter().map(|module| module.value()).collect()).collect()
        };
        self.qr(address).map(rows).unwrap_or_default()
    }

    pub(crate) fn image_url(&self, address: &str) -> Option<String> {
        let svg = SvgBuilder::default().to_str(&self.qr(address)?);
        Some(format!("data:image/svg+xml;base64,{}", BASE64_STANDARD.encode(svg)))
    }
}

/// The codes that are valid, and the times of recent wrong guesses.
#[derive(Default)]
pub(crate) struct Codes {
    issued: Vec<Issued>,
    wrong_at: VecDeque<Millis>,
}

struct Issued {
    hash: String,
    expires_at: Millis,
    /// The device that showed it; none for the terminal.
    issuer: Option<Device>,
}

#[derive(Debug)]
pub(crate) enum PairingError {
    BadCode,
    TooMany,
    Failed(Error),
}

impl Codes {
    /// Each issuer has one code at a time.
    fn issue(&mut self, issuer: Option<Device>, now: Millis) -> PairingCode {
        let letters = secret::random::<12>().map(|byte| ALPHABET[usize::from(byte % 32)]);
        let groups: Vec<_> = letters.chunks(4).map(String::from_utf8_lossy).collect();
        let expires_at = now + LIFETIME;
        self.issued.retain(|old| old.issuer != issuer && old.expires_at > now);
        self.issued.push(Issued { hash: secret::hash(letters), expires_at, issuer });
        PairingCode { code: groups.join("-"), expires_at }
    }

    /// Uses a code up, and gives its issuer.
    fn redeem(&mut self, typed: &str, now: Millis) -> Result<Option<Device>, PairingError> {
        self.wrong_at.retain(|at| at + 60_000 > now);
        if self.wrong_at.len() >= WRONG_CODES_A_MINUTE {
            return Err(PairingError::TooMany);
        }
        let letters = typed.to_ascii_uppercase().replace(|c: char| !c.is_alphanumeric(), "");
        let hash = secret::hash(letters.replace('O', "0").replace(['I', 'L'], "1"));
        match self.issued.iter().position(|code| code.hash == hash && code.expires_at > now) {
            Some(at) => Ok(self.issued.remove(at).issuer),
            None => {
                self.wrong_at.push_back(now);
                Err(PairingError::BadCode)
            }
        }
    }
}

impl Board {
    /// A code to show on the board's own terminal. It replaces the last such code.
    pub fn pairing_code(&self) -> PairingCode {
        lock(&self.0.codes).issue(None, now())
    }

    /// Whether a paired device can use the board at `address`. A browser that was paired over plain
    /// HTTP is on this machine, so it does not count for an HTTPS address.
    pub fn is_paired_at(&self, address: &str) -> Result<bool, Error> {
        let has_device = self.store().credentials()?.iter().any(|known| known.kind == Role::Device);
        let is_reached = self.store().setting(REACHED_SECURELY)?.is_some();
        Ok(has_device && (is_reached || address.starts_with("http:")))
    }

    pub(crate) fn note_secure_device(&self) {
        if self.store().setting(REACHED_SECURELY).is_ok_and(|value| value.is_none()) {
            // If this is lost, the next start only shows a code that nobody needs.
            _ = self.store().set_setting(REACHED_SECURELY, "yes");
        }
    }

    /// A sentence for each device that pairs from now on.
    pub fn pairings(&self) -> tokio::sync::broadcast::Receiver<String> {
        self.0.pairings.subscribe()
    }

    pub(crate) fn pairing_code_for(&self, issuer: Device) -> PairingCode {
        lock(&self.0.codes).issue(Some(issuer), now())
    }

    /// Exchanges a code for a device's token.
    pub(crate) fn pair(&self, code: &str, name: &str) -> Result<(Device, String), PairingError> {
        let issuer = lock(&self.0.codes).redeem(code, now())?;
        if issuer.as_ref().is_some_and(|issuer| !self.store().is_valid(&issuer.id)) {
            return Err(PairingError::BadCode);
        }
        let issuer = issuer.unwrap_or_else(|| Device::built_in("the terminal"));
        let (device, token) =
            self.store().admit(Role::Device, name).map_err(PairingError::Failed)?;
        let entry = AuditEntry::credential(&issuer, "paired", &device);
        self.store().record(&entry).map_err(PairingError::Failed)?;
        let text = format!("Paired {}, with a code from {}", device.name, issuer.name);
        _ = self.0.pairings.send(text);
        self.change(|model, _| model.count_pairing());
        Ok((device, token))
    }

    /// Ends the streams, waits and sessions of credentials that are no longer in the store.
    pub(crate) fn notice_revocations(&self) {
        self.0.revocations.send_replace(());
        let is_gone =
            |owner: &Owner| matches!(owner, Owner::Token(id) if !self.store().is_valid(id));
        self.change(|model, now| model.remove_sessions_of(is_gone, now));
    }

    /// Resolves when this credential is revoked.
    pub(crate) async fn revocation(&self, id: &str) {
        let mut revocations = self.0.revocations.subscribe();
        while self.store().is_valid(id) && revocations.changed().await.is_ok() {}
    }
}

/// Whether this process shows signs of having been started by a coding agent, which would then be
/// reading its terminal. An agent that sets out to hide them can.
pub fn started_by_agent(environment: &Environment, config_dir: Option<&Path>) -> bool {
    const MARKS: [&str; 7] = [
        "CLAUDECODE",
        "CLAUDE_PID",
        "CODEX_THREAD_ID",
        "CODEX_SANDBOX",
        "CODEX_CI",
        "GEMINI_CLI",
        "ZCODE_SESSION_ID",
    ];
    let is_client =
        |process| config_dir.is_some_and(|folder| registry::read(folder, process).is_some());
    MARKS.iter().any(|name| environment.get_os(name).is_some_and(|value| !value.is_empty()))
        || Process::ancestors().any(is_client)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_code_works_once_however_it_is_typed() {
        let mut codes = Codes::default();
        let code = codes.issue(None, 0).code;
        let typed = code.to_lowercase().replace('-', " ").replace('0', "o").replace('1', "l");
        assert!(codes.redeem(&typed, 1).is_ok());
        assert!(matches!(codes.redeem(&code, 2), Err(PairingError::BadCode)));
    }

    #[test]
    fn a_code_ends_with_time_or_with_the_next() {
        let mut codes = Codes::default();
        let (first, second) = (codes.issue(None, 0), codes.issue(None, 0));
        assert!(codes.redeem(&first.code, 1).is_err());
        assert!(codes.redeem(&second.code, second.expires_at).is_err());
        assert!(codes.redeem("", 1).is_err());
    }

    #[test]
    fn guessing_is_stopped_for_a_minute() {
        let mut codes = Codes::default();
        let code = codes.issue(None, 0).code;
        for _ in 0..WRONG_CODES_A_MINUTE {
            assert!(matches!(codes.redeem("wrong", 0), Err(PairingError::BadCode)));
        }
        assert!(matches!(codes.redeem(&code, 59_999), Err(PairingError::TooMany)));
        assert!(codes.redeem(&code, 60_000).is_ok());
    }
}
