//! The key with which the board proves to a push service that it is the sender (RFC 8292).

use std::collections::HashMap;
use std::sync::Mutex;

use aws_lc_rs::agreement::{self, ECDH_P256};
use aws_lc_rs::encoding::AsBigEndian;
use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair, KeyPair};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use reqwest::Url;
use serde_json::json;

use crate::{Error, Millis, Store, lock};

const SETTING: &str = "push key";
const VALID_SECONDS: u64 = 12 * 3600;
/// Apple asks for no more than one new token an hour.
const REUSED_FOR: Millis = 6 * 3600 * 1000;
/// Apple refuses a token with no contact. This one is reserved, and tells nothing of the user.
const CONTACT: &str = "mailto:tenter@example.com";

pub(super) struct Vapid {
    key: EcdsaKeyPair,
    /// By the push service's origin: when it was signed, and the header.
    tokens: Mutex<HashMap<String, (Millis, String)>>,
}

impl Vapid {
    /// Loads the board's key, and makes one first if there is none. Browsers tie their
    /// subscriptions to the key, so it is never replaced.
    pub(super) fn load(store: &Store) -> Result<Self, Error> {
        let stored = match store.setting(SETTING)? {
            Some(stored) => stored,
            None => {
                let new = new_private_key();
                let new =
                    new.ok_or_else(|| Error::Invalid("cannot make a key for Web Push".into()))?;
                store.set_setting(SETTING, &new)?;
                new
            }
        };
        let damaged = || Error::Invalid("the board's key for Web Push is damaged".into());
        Ok(Self { key: key_pair(&stored).ok_or_else(damaged)?, tokens: Mutex::default() })
    }

    /// The public key, in the form that a browser takes as its `applicationServerKey`.
    pub(super) fn public_key(&self) -> String {
        URL_SAFE_NO_PAD.encode(self.key.public_key())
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
        let signature = self.key.sign(&SystemRandom::new(), signed.as_bytes());
        let signature = URL_SAFE_NO_PAD.encode(signature.expect("a valid key can sign"));
        format!("vapid t={signed}.{signature}, k={}", self.public_key())
    }
}

/// A new private key in the form that is stored: its 32 bytes in base64.
fn new_private_key() -> Option<String> {
    let pair = EcdsaKeyPair::generate(&ECDSA_P256_SHA256_FIXED_SIGNING).ok()?;
    Some(URL_SAFE_NO_PAD.encode(pair.private_key().as_be_bytes().ok()?.as_ref()))
}

fn key_pair(stored: &str) -> Option<EcdsaKeyPair> {
    let private = URL_SAFE_NO_PAD.decode(stored).ok()?;
    // Only the library's type for key agreement can work out the public half from the private one.
    let for_agreement = agreement::PrivateKey::from_private_key(&ECDH_P256, &private).ok()?;
    let public = for_agreement.compute_public_key().ok()?;
    let algorithm = &ECDSA_P256_SHA256_FIXED_SIGNING;
    EcdsaKeyPair::from_private_key_and_public_key(algorithm, &private, public.as_ref()).ok()
}
