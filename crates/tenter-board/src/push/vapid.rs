//! The key with which the board proves to a push service that it is the sender (RFC 8292).

use std::collections::HashMap;
use std::sync::Mutex;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use reqwest::Url;
use serde_json::json;
use web_push_native::p256::ecdsa::signature::Signer;
use web_push_native::p256::ecdsa::{Signature, SigningKey};
use web_push_native::p256::elliptic_curve::rand_core::OsRng;

use crate::{Error, Millis, Store, lock};

const SETTING: &str = "push key";
const VALID_SECONDS: u64 = 12 * 3600;
/// Apple asks for no more than one new token an hour.
const REUSED_FOR: Millis = 6 * 3600 * 1000;
/// Apple refuses a token with no contact. This one is reserved, and tells nothing of the user.
const CONTACT: &str = "mailto:tenter@example.com";

pub(super) struct Vapid {
    key: SigningKey,
    /// By the push service's origin: when it was signed, and the header.
    tokens: Mutex<HashMap<String, (Millis, String)>>,
}

impl Vapid {
    fn new(key: SigningKey) -> Self {
        Self { key, tokens: Mutex::default() }
    }

    /// Subscriptions are tied to the key, so it is made once and kept.
    pub(super) fn load(store: &Store) -> Result<Self, Error> {
        let Some(kept) = store.setting(SETTING)? else {
            let key = SigningKey::random(&mut OsRng);
            store.set_setting(SETTING, &URL_SAFE_NO_PAD.encode(key.to_bytes()))?;
            return Ok(Self::new(key));
        };
        let key = SigningKey::from_slice(&URL_SAFE_NO_PAD.decode(kept).unwrap_or_default());
        key.map(Self::new)
            .map_err(|_| Error::Invalid("the board's key for Web Push is damaged".into()))
    }

    /// As a browser takes it, for `applicationServerKey`.
    pub(super) fn public_key(&self) -> String {
        URL_SAFE_NO_PAD.encode(self.key.verifying_key().to_encoded_point(false))
    }

    pub(super) fn authorization(&self, endpoint: &Url, now: Millis) -> String {
        let audience = endpoint.origin().ascii_serialization();
        let mut tokens = lock(&self.tokens);
        tokens.retain(|_, (signed_at, _)| signed_at.abs_diff(now) < REUSED_FOR);
        let token =
            tokens.entry(audience).or_insert_with_key(|audience| (now, self.sign(audience, now)));
        token.1.clone()
    }

    fn sign(&self, audience: &str, now: Millis) -> String {
        let parts = [
            json!({"typ": "JWT", "alg": "ES256"}),
            json!({"aud": audience, "exp": now / 1000 + VALID_SECONDS, "sub": CONTACT}),
        ];
        let signed = parts.map(|part| URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
        let signature: Signature = self.key.sign(signed.as_bytes());
        let signature = URL_SAFE_NO_PAD.encode(signature.to_bytes());
        format!("vapid t={signed}.{signature}, k={}", self.public_key())
    }
}
