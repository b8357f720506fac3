//! Fetches index pages and wheels, with the user's certificates and proxy, and checks hashes.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::Path;
use std::time::Duration;

use sha2::{Digest, Sha256};
use ureq::config::RedirectAuthHeaders;
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, Proxy, ResponseExt};

use super::location::Location;
use super::{Settings, Wheel};
use crate::{Error, interrupt};

const LARGEST_PAGE: u64 = 64 << 20;
const LARGEST_WHEEL: u64 = 1 << 30;
const DEFAULT_PATIENCE: Duration = Duration::from_secs(30);
const DOWNLOAD_TIME: Duration = Duration::from_secs(30 * 60);

pub struct Client {
    agent: Agent,
}

impl Client {
    pub fn new(settings: &Settings) -> Result<Client, Error> {
        let proxy = match settings.get("proxy") {
            Some(url) => {
                Some(Proxy::new(url).map_err(|_| Error::IndexSetting("`proxy` is not a URL".into()))?)
            }
            None => Proxy::try_from_env(),
        };
        let seconds =
            settings.get("timeout").or(settings.get("default-timeout")).and_then(|text| text.parse().ok());
        let patience = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        let patience = Some(patience.unwrap_or(DEFAULT_PATIENCE).min(DOWNLOAD_TIME));
        let configuration = Agent::config_builder()
            .proxy(proxy)
            .tls_config(TlsConfig::builder().root_certs(trusted_roots(settings)?).build())
            .redirect_auth_headers(RedirectAuthHeaders::SameHost)
            .timeout_connect(patience)
            .timeout_recv_response(patience)
            .timeout_recv_body(Some(DOWNLOAD_TIME))
            .user_agent(concat!("smtquake/", env!("CARGO_PKG_VERSION")));
        Ok(Client { agent: configuration.build().into() })
    }

    /// A page's text, and where it was found after redirects.
    pub fn page(&self, location: &Location) -> Result<(String, Location), Error> {
        let (reader, found_at) = self.open(location, "text/html")?;
        let mut bytes = Vec::new();
        reader.take(LARGEST_PAGE).read_to_end(&mut bytes).map_err(|error| failed(location, error))?;
        Ok((String::from_utf8_lossy(&bytes).into_owned(), found_at))
    }

    /// Copies a wheel to an unnamed file in `folder`. Only the user's own local file may lack a hash.
    pub fn download(&self, wheel: &Wheel, folder: &Path) -> Result<File, Error> {
        let location = &wheel.location;
        if wheel.sha256.is_none() && !location.is_local() {
            return Err(failed(location, format!("it gives no SHA-256 hash for {}", wheel.file_name)));
        }
        let mut reader = self.open(location, "*/*")?.0.take(LARGEST_WHEEL);
        let mut file = tempfile::tempfile_in(folder).map_err(Error::at(folder))?;
        let mut hasher = Sha256::new();
        let mut buffer = vec![0; 64 << 10];
        loop {
            let count = reader.read(&mut buffer);
            if interrupt::requested() {
                return Err(Error::Interrupted);
            }
            let chunk = &buffer[..count.map_err(|error| failed(location, error))?];
            if chunk.is_empty() {
                break;
            }
            hasher.update(chunk);
            file.write_all(chunk).map_err(Error::at(folder))?;
        }
        let actual = format!("{:x}", hasher.finalize());
        match wheel.sha256.clone().filter(|expected| *expected != actual) {
            Some(expected) => Err(Error::WrongHash { file: wheel.file_name.clone(), expected, actual }),
            None => Ok(file),
        }
    }

    fn open(&self, location: &Location, accept: &str) -> Result<(Box<dyn Read>, Location), Error> {
        let (url, authorization) = match location {
            Location::Local(path) => {
                return Ok((Box::new(File::open(path).map_err(Error::at(path))?), location.clone()));
            }
            Location::Remote { url, authorization } => (url, authorization),
        };
        let mut request = self.agent.get(url).header("Accept", accept);
        if let Some(authorization) = authorization {
            request = request.header("Authorization", authorization);
        }
        let response = request.call().map_err(|error| match error {
            // These would quote the URL.
            ureq::Error::BadUri(_) | ureq::Error::Http(_) => failed(location, "the URL is malformed"),
            other => failed(location, other),
        })?;
        let found_at = location.follow(&response.get_uri().to_string()).unwrap_or_else(|| location.clone());
        Ok((Box::new(response.into_body().into_reader()), found_at))
    }
}

fn failed(location: &Location, reason: impl ToString) -> Error {
    Error::Fetch { location: location.to_string(), reason: reason.to_string() }
}

/// The bundle that pip would use, else the system's certificates, else the built-in ones.
fn trusted_roots(settings: &Settings) -> Result<RootCerts, Error> {
    let from_variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    let bundle = settings.get("cert").map(str::to_owned);
    let bundle =
        bundle.or_else(|| from_variable("REQUESTS_CA_BUNDLE")).or_else(|| from_variable("CURL_CA_BUNDLE"));
    let found = match bundle.as_deref().map(Path::new) {
        Some(path) if fs::metadata(path).map_err(Error::at(path))?.is_dir() => {
            rustls_native_certs::load_certs_from_paths(None, Some(path))
        }
        Some(path) => rustls_native_certs::load_certs_from_paths(Some(path), None),
        None => rustls_native_certs::load_native_certs(),
    };
    let roots: Vec<_> = found.certs.iter().map(|der| Certificate::from_der(der).to_owned()).collect();
    match bundle {
        Some(path) if roots.is_empty() => Err(Error::IndexSetting(format!("{path} holds no certificate"))),
        None if roots.is_empty() => Ok(RootCerts::WebPki),
        _ => Ok(RootCerts::new_with_certs(&roots)),
    }
}
