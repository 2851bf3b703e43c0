//! Random values and hashes, for tokens, pairing codes and digests.

pub(crate) use base16ct::lower::encode_string as hex;
use sha2::{Digest, Sha256};

pub(crate) fn random<const BYTES: usize>() -> [u8; BYTES] {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).expect("the system has a source of randomness");
    bytes
}

/// Secrets here are random and long, so a fast hash is as good as a slow one.
pub(crate) fn hash(bytes: impl AsRef<[u8]>) -> String {
    hex(&Sha256::digest(bytes))
}
