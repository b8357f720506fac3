//! The certificates that every connection of ours trusts.

use std::path::Path;

use ureq::tls::{Certificate, RootCerts, TlsConfig};

/// The system's certificates, or else the built-in ones.
pub fn system() -> TlsConfig {
    trusting(rustls_native_certs::load_native_certs()).unwrap_or_else(|| config(RootCerts::WebPki))
}

/// Only those in this file or folder. `None` if it holds none.
pub(crate) fn bundle(path: &Path) -> Option<TlsConfig> {
    let (file, folder) = if path.is_dir() {
        (None, Some(path))
    } else {
        (Some(path), None)
    };
    trusting(rustls_native_certs::load_certs_from_paths(file, folder))
}

fn trusting(found: rustls_native_certs::CertificateResult) -> Option<TlsConfig> {
    let roots: Vec<_> = found
        .certs
        .iter()
        .map(|der| Certificate::from_der(der).to_owned())
        .collect();
    (!roots.is_empty()).then(|| config(RootCerts::new_with_certs(&roots)))
}

#[expect(
    deprecated,
    reason = "ring has no post-quantum key exchange, but aws-lc takes a minute to compile"
)]
fn config(roots: RootCerts) -> TlsConfig {
    let provider = rustls::crypto::ring::default_provider().into();
    let builder = TlsConfig::builder().unversioned_rustls_crypto_provider(provider);
    builder.root_certs(roots).build()
}
