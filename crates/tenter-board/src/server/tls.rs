//! TLS for `--lan`: the user's certificate, or one that the board signs itself.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::net::IpAddr;
use std::path::Path;
use std::sync::Arc;

use axum::http::uri::Authority;
use jiff::{ToSpan, civil::Date};
use rcgen::{CertificateParams, DnType, ExtendedKeyUsagePurpose, KeyPair};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tenter_base::replace_file;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::{ServerConfig, crypto};

use crate::{Board, Error};

/// Apple's systems refuse a certificate that lasts over 825 days.
const LIFETIME_DAYS: i64 = 800;
const RENEWAL_DAYS: i64 = 700;
const SETTING: &str = "certificate";

pub(super) struct Tls {
    pub(super) acceptor: TlsAcceptor,
    pub(super) fingerprint: String,
}

/// The names that the board's own certificate covers, and when to renew it. Saved in the store.
#[derive(Serialize, Deserialize)]
struct Issue {
    names: BTreeSet<String>,
    renew_on: Date,
}

impl Tls {
    pub(super) fn given(chain_file: &Path, key_file: &Path) -> Result<Self, Error> {
        let bad = |file: &Path, why: &dyn Display| {
            Error::Invalid(format!("cannot use {} for TLS: {why}", file.display()))
        };
        let chain = CertificateDer::pem_file_iter(chain_file)
            .and_then(Iterator::collect::<Result<Vec<_>, _>>)
            .map_err(|why| bad(chain_file, &why))?;
        let own = chain.first().ok_or_else(|| bad(chain_file, &"it holds no PEM certificate"))?;
        let bytes: Vec<_> = Sha256::digest(own).iter().map(|byte| format!("{byte:02X}")).collect();
        let key = PrivateKeyDer::from_pem_file(key_file).map_err(|why| bad(key_file, &why))?;
        let provider = Arc::new(crypto::aws_lc_rs::default_provider());
        let config = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .and_then(|config| config.with_no_client_auth().with_single_cert(chain, key))
            .map_err(|why| bad(key_file, &why))?;
        Ok(Self { acceptor: Arc::new(config).into(), fingerprint: bytes.join(":") })
    }

    /// Loads the board's self-signed certificate, and makes a new one if needed.
    ///
    /// A browser's security exception is for one certificate, so that is kept for as long as it
    /// covers the board's address and names. A new one reuses the key, which other hosts trust.
    pub(super) fn own(
        board: &Board,
        addresses: &[IpAddr],
        hosts: &[Authority],
    ) -> Result<Self, Error> {
        let [chain_file, key_file] = ["cert.pem", "key.pem"].map(|name| board.folder().join(name));
        let hosts = hosts.iter().map(|host| host.host().trim_matches(['[', ']']).to_owned());
        let mut names: BTreeSet<_> = hosts.chain([addresses[0].to_string()]).collect();
        let today = jiff::ZonedDateTime::now().date();
        let issued =
            board.store().setting(SETTING)?.and_then(|json| serde_json::from_str(&json).ok());
        let is_good = issued
            .is_some_and(|issue: Issue| names.is_subset(&issue.names) && today < issue.renew_on);
        if !(is_good && chain_file.exists() && key_file.exists()) {
            names.extend(addresses.iter().map(IpAddr::to_string));
            names.extend(["localhost", "127.0.0.1"].map(String::from));
            let old_key = std::fs::read_to_string(&key_file).ok();
            let (chain, key) = sign(&names, today, old_key.as_deref())
                .map_err(|why| Error::Invalid(format!("cannot make a certificate: {why}")))?;
            for (file, text) in [(&key_file, key), (&chain_file, chain)] {
                replace_file(file, &text)
                    .map_err(Error::io(format!("write {}", file.display())))?;
            }
            let issue = Issue { names, renew_on: today + RENEWAL_DAYS.days() };
            board.store().set_setting(SETTING, &serde_json::json!(issue).to_string())?;
        }
        Self::given(&chain_file, &key_file)
    }
}

/// A certificate and its key, in PEM.
fn sign(
    names: &BTreeSet<String>,
    today: Date,
    key: Option<&str>,
) -> Result<(String, String), rcgen::Error> {
    let key = key.map_or_else(KeyPair::generate, KeyPair::from_pem)?;
    let day =
        |date: Date| rcgen::date_time_ymd(date.year().into(), date.month() as u8, date.day() as u8);
    let mut params = CertificateParams::new(names.iter().cloned().collect::<Vec<_>>())?;
    params.distinguished_name.push(DnType::CommonName, "Tenter board");
    params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
    // Firefox refuses a second certificate with the same issuer and serial number.
    params.serial_number = Some(crate::secret::random::<16>().to_vec().into());
    params.not_before = day(today - 2.days());
    params.not_after = day(today + LIFETIME_DAYS.days());
    Ok((params.self_signed(&key)?.pem(), key.serialize_pem()))
}
