//! Encrypting a push message so that only the subscribed browser can read it (RFC 8291).
//!
//! The message is one record of the `aes128gcm` content coding (RFC 8188). Every primitive comes
//! from the library that TLS already uses, and the names here are those of the two RFCs.

use aws_lc_rs::aead::{AES_128_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use aws_lc_rs::agreement::{self, ECDH_P256, ParsedPublicKey, PrivateKey, UnparsedPublicKey};
use aws_lc_rs::error::Unspecified;
use aws_lc_rs::hkdf::{HKDF_SHA256, KeyType, Salt};

use crate::secret;

/// The record size in the header. The board's messages are far shorter, so one record holds each.
const RECORD_SIZE: u32 = 4096;
/// The byte that follows the text of the last record.
const LAST_RECORD: u8 = 2;

/// The keys from a browser's subscription.
pub(super) struct Receiver {
    /// A point on P-256, uncompressed.
    public_key: [u8; 65],
    auth_secret: [u8; 16],
}

impl Receiver {
    /// Returns `None` if either has the wrong length, or the key is not a point on the curve.
    pub(super) fn new(public_key: &[u8], auth_secret: &[u8]) -> Option<Self> {
        ParsedPublicKey::try_from(UnparsedPublicKey::new(&ECDH_P256, public_key)).ok()?;
        Some(Self {
            public_key: public_key.try_into().ok()?,
            auth_secret: auth_secret.try_into().ok()?,
        })
    }
}

/// The body of the request that carries `message` to the receiver's push service.
pub(super) fn encrypt(message: &[u8], receiver: &Receiver) -> Result<Vec<u8>, Unspecified> {
    // Both the key and the salt are new for each message, so no nonce is ever used twice.
    encrypt_with(message, receiver, &PrivateKey::generate(&ECDH_P256)?, secret::random())
}

fn encrypt_with(
    message: &[u8],
    receiver: &Receiver,
    sender: &PrivateKey,
    salt: [u8; 16],
) -> Result<Vec<u8>, Unspecified> {
    let sender_public = sender.compute_public_key()?;
    let sender_public = sender_public.as_ref();
    let shared_secret = shared_secret(sender, &receiver.public_key)?;
    let (key, nonce) = content_key(&shared_secret, receiver, sender_public, &salt)?;

    let mut record = [message, &[LAST_RECORD]].concat();
    key.seal_in_place_append_tag(nonce, Aad::empty(), &mut record)?;
    let key_length = [sender_public.len() as u8];
    Ok([&salt[..], &RECORD_SIZE.to_be_bytes(), &key_length, sender_public, &record].concat())
}

fn shared_secret(own: &PrivateKey, peer_public: &[u8]) -> Result<Vec<u8>, Unspecified> {
    let peer = UnparsedPublicKey::new(&ECDH_P256, peer_public);
    agreement::agree(own, peer, Unspecified, |secret| Ok(secret.to_vec()))
}

/// The key and nonce of the record, as in section 3.4 of RFC 8291.
fn content_key(
    shared_secret: &[u8],
    receiver: &Receiver,
    sender_public: &[u8],
    salt: &[u8],
) -> Result<(LessSafeKey, Nonce), Unspecified> {
    let key_info = [&b"WebPush: info\0"[..], &receiver.public_key, sender_public].concat();
    let material = hkdf::<32>(&receiver.auth_secret, shared_secret, &key_info)?;
    let key = hkdf::<16>(salt, &material, b"Content-Encoding: aes128gcm\0")?;
    let nonce = hkdf::<NONCE_LEN>(salt, &material, b"Content-Encoding: nonce\0")?;
    Ok((
        LessSafeKey::new(UnboundKey::new(&AES_128_GCM, &key)?),
        Nonce::assume_unique_for_key(nonce),
    ))
}

fn hkdf<const BYTES: usize>(
    salt: &[u8],
    secret: &[u8],
    info: &[u8],
) -> Result<[u8; BYTES], Unspecified> {
    struct Length(usize);
    impl KeyType for Length {
        fn len(&self) -> usize {
            self.0
        }
    }

    let mut output = [0; BYTES];
    Salt::new(HKDF_SHA256, salt)
        .extract(secret)
        .expand(&[info], Length(BYTES))?
        .fill(&mut output)?;
    Ok(output)
}

#[cfg(test)]
pub(super) mod tests {
    use base64::Engine;
    use base64::engine::general_purpose::URL_SAFE_NO_PAD;

    use super::*;

    // The receiver's keys in the example of RFC 8291.
    pub(crate) const PRIVATE: &str = "q1dXpw3UpT5VOmu_cf_v6ih07Aems3njxI-JWgLcM94";
    pub(crate) const PUBLIC: &str =
        "BCVxsr7N_eNgVRqvHtD0zTZsEc6-VV-JvLexhqUzORcxaOzi6-AYWXvTBHm4bjyPjs7Vd8pZGH6SRpkNtoIAiw4";
    pub(crate) const AUTH: &str = "BTBZMqHH6r4Tts7J_aSIgg";

    fn bytes(text: &str) -> Vec<u8> {
        URL_SAFE_NO_PAD.decode(text).unwrap()
    }

    fn private_key(text: &str) -> PrivateKey {
        PrivateKey::from_private_key(&ECDH_P256, &bytes(text)).unwrap()
    }

    fn receiver() -> Receiver {
        Receiver::new(&bytes(PUBLIC), &bytes(AUTH)).unwrap()
    }

    /// Reads a message as the example's receiver would.
    pub(crate) fn decrypt(body: &[u8]) -> Vec<u8> {
        let (salt, sender_public, mut record) = (&body[..16], &body[21..86], body[86..].to_vec());
        let shared_secret = shared_secret(&private_key(PRIVATE), sender_public).unwrap();
        let (key, nonce) = content_key(&shared_secret, &receiver(), sender_public, salt).unwrap();
        let text = key.open_in_place(nonce, Aad::empty(), &mut record).unwrap();
        text.strip_suffix(&[LAST_RECORD]).unwrap().to_vec()
    }

    #[test]
    fn the_example_of_rfc_8291_is_reproduced() {
        let message = b"When I grow up, I want to be a watermelon";
        let sender = private_key("yfWPiYE-n46HLnH0KqZOF1fJJU3MYrct3AELtAQ-oRw");
        let salt = bytes("DGv6ra1nlYgDCS1FRnbzlw").try_into().unwrap();
        let expected = "DGv6ra1nlYgDCS1FRnbzlwAAEABBBP4z9KsN6nGRTbVYI_c7VJSPQTBtkgcy27mlmlMoZIIgDll6e3\
            vCYLocInmYWAmS6TlzAC8wEqKK6PBru3jl7A_yl95bQpu6cVPTpK4Mqgkf1CXztLVBSt2Ks3oZwbuwXPXLWyou\
            BWLVWGNWQexSgSxsj_Qulcy4a-fN";
        assert_eq!(encrypt_with(message, &receiver(), &sender, salt).unwrap(), bytes(expected));
    }

    #[test]
    fn each_message_has_its_own_salt_and_key() {
        let [first, second] = [(); 2].map(|()| encrypt(b"same", &receiver()).unwrap());
        assert_ne!(first[..16], second[..16]);
        assert_ne!(first[21..86], second[21..86]);
    }

    #[test]
    fn a_key_that_is_not_on_the_curve_is_refused() {
        let mut key = bytes(PUBLIC);
        key[64] ^= 1;
        assert!(Receiver::new(&key, &bytes(AUTH)).is_none());
    }
}
