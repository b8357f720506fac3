//! Fetches index pages and wheels, with the user's certificates and proxy, time limits and retries.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;
use std::time::Duration;

use sha2::{Digest, Sha256};
use ureq::config::RedirectAuthHeaders;
use ureq::tls::TlsConfig;
use ureq::{Agent, Proxy, ResponseExt};

use super::location::Location;
use super::{Distribution, Settings};
use crate::{Error, interrupt, tls};

const LARGEST_PAGE: u64 = 64 << 20;
const LARGEST_WHEEL: u64 = 1 << 30;
/// For a server that sends nothing, as in pip.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(15);
/// For a server that sends too slowly.
const DOWNLOAD_TIME: Duration = Duration::from_secs(30 * 60);
const DEFAULT_RETRIES: u32 = 3;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(8);

pub struct Client {
    agent: Agent,
    retries: u32,
}

/// Why one try failed.
enum Failure {
    Transient(Error),
    Permanent(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        Failure::Permanent(error)
    }
}

impl Client {
    pub fn new(settings: &Settings) -> Result<Client, Error> {
        let proxy = match settings.get("proxy") {
            Some(url) => Some(
                Proxy::new(url).map_err(|_| Error::IndexSetting("`proxy` is not a URL".into()))?,
            ),
            None => Proxy::try_from_env(),
        };
        let timeout = settings
            .get("timeout")
            .and_then(|text| Duration::try_from_secs_f64(text.parse().ok()?).ok());
        let timeout = Some(
            timeout
                .filter(|time| !time.is_zero())
                .unwrap_or(DEFAULT_TIMEOUT)
                .min(DOWNLOAD_TIME),
        );
        let given = settings.get("retries").and_then(|text| text.parse().ok());
        let retries = given.unwrap_or(DEFAULT_RETRIES);
        let configuration = Agent::config_builder()
            .proxy(proxy)
            .tls_config(tls_settings(settings)?)
            .redirect_auth_headers(RedirectAuthHeaders::SameHost)
            .timeout_connect(timeout)
            .timeout_recv_response(timeout)
            .timeout_per_read(timeout)
            .timeout_per_write(timeout)
            .timeout_global(Some(DOWNLOAD_TIME))
            .user_agent(concat!("smtquake/", env!("CARGO_PKG_VERSION")));
        Ok(Client {
            agent: configuration.build().into(),
            retries,
        })
    }

    /// A page's text, and where it was found after redirects.
    pub fn page(&self, location: &Location) -> Result<(String, Location), Error> {
        self.with_retries(|| {
            let ((reader, found_at), mut bytes) = (self.open(location, "text/html")?, Vec::new());
            read_chunks(reader, location, LARGEST_PAGE, |chunk| {
                bytes.extend(chunk);
                Ok(())
            })?;
            Ok((String::from_utf8_lossy(&bytes).into_owned(), found_at))
        })
    }

    /// Copies a wheel to an unnamed file in `folder`. Only the user's own local file may lack a hash.
    pub fn download(&self, wheel: &Distribution, folder: &Path) -> Result<File, Error> {
        let location = &wheel.location;
        if wheel.sha256.is_none() && !location.is_local() {
            return Err(failed(
                location,
                format!("it gives no SHA-256 hash for {}", wheel.file_name),
            ));
        }
        let (file, actual) = self.with_retries(|| {
            let mut file = tempfile::tempfile_in(folder).map_err(Error::at(folder))?;
            let mut hasher = Sha256::new();
            read_chunks(
                self.open(location, "*/*")?.0,
                location,
                LARGEST_WHEEL,
                |chunk| {
                    hasher.update(chunk);
                    file.write_all(chunk).map_err(Error::at(folder))
                },
            )?;
            Ok((file, hex::encode(hasher.finalize())))
        })?;
        match wheel.sha256.clone().filter(|expected| *expected != actual) {
            Some(expected) => Err(Error::WrongHash {
                file: wheel.file_name.clone(),
                expected,
                actual,
            }),
            None => Ok(file),
        }
    }

    fn with_retries<T>(&self, fetch: impl Fn() -> Result<T, Failure>) -> Result<T, Error> {
        let (mut retries_left, mut pause) = (self.retries, FIRST_PAUSE);
        while !interrupt::requested() {
            match fetch() {
                Ok(fetched) => return Ok(fetched),
                Err(_) if interrupt::requested() => break,
                Err(Failure::Transient(_)) if retries_left > 0 => std::thread::sleep(pause),
                Err(Failure::Transient(error) | Failure::Permanent(error)) => return Err(error),
            }
            (retries_left, pause) = (retries_left - 1, LONGEST_PAUSE.min(pause * 2));
        }
        Err(Error::Interrupted)
    }

    fn open(
        &self,
        location: &Location,
        accept: &str,
    ) -> Result<(Box<dyn Read>, Location), Failure> {
        let (url, authorization) = match location {
            Location::Local(path) => {
                return Ok((
                    Box::new(File::open(path).map_err(Error::at(path))?),
                    location.clone(),
                ));
            }
            Location::Remote { url, authorization } => (url, authorization),
        };
        let mut request = self.agent.get(url).header("Accept", accept);
        if let Some(authorization) = authorization {
            request = request.header("Authorization", authorization);
        }
        let response = request.call().map_err(|error| classify(location, error))?;
        let found_at = location
            .follow(&response.get_uri().to_string())
            .unwrap_or_else(|| location.clone());
        Ok((Box::new(response.into_body().into_reader()), found_at))
    }
}

fn read_chunks(
    mut reader: impl Read,
    location: &Location,
    most: u64,
    mut take: impl FnMut(&[u8]) -> Result<(), Error>,
) -> Result<(), Failure> {
    let (mut buffer, mut total) = (vec![0; 64 << 10], 0);
    while !interrupt::requested() {
        let count = reader
            .read(&mut buffer)
            .map_err(|error| classify(location, error.into()))?;
        total += count as u64;
        if count == 0 {
            return Ok(());
        } else if total > most {
            return Err(failed(location, format!("it sends more than {} MiB", most >> 20)).into());
        }
        take(&buffer[..count])?;
    }
    Err(Error::Interrupted.into())
}

fn classify(location: &Location, error: ureq::Error) -> Failure {
    use ureq::Error::{
        BadUri, ConnectProxyFailed, ConnectionFailed, HostNotFound, Http, Io, StatusCode, Timeout,
    };
    let is_transient = match &error {
        StatusCode(status) => matches!(status, 408 | 429 | 500..),
        // A certificate that is not trusted comes as invalid data.
        Io(cause) => !location.is_local() && cause.kind() != io::ErrorKind::InvalidData,
        other => matches!(
            other,
            Timeout(_) | HostNotFound | ConnectionFailed | ConnectProxyFailed(_)
        ),
    };
    let error = match error {
        StatusCode(status) => Error::HttpStatus {
            location: location.to_string(),
            status,
        },
        Timeout(_) => failed(
            location,
            "it timed out (pip's setting `timeout` gives it longer)",
        ),
        // These would quote the URL.
        BadUri(_) | Http(_) => failed(location, "the URL is malformed"),
        other => failed(location, other),
    };
    if is_transient {
        Failure::Transient(error)
    } else {
        Failure::Permanent(error)
    }
}

fn failed(location: &Location, reason: impl ToString) -> Error {
    Error::Fetch {
        location: location.to_string(),
        reason: reason.to_string(),
    }
}

/// The bundle that pip would use, else the system's certificates, else the built-in ones.
fn tls_settings(settings: &Settings) -> Result<TlsConfig, Error> {
    let from_variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    let bundle = settings.get("cert").map(str::to_owned);
    let bundle = bundle
        .or_else(|| from_variable("REQUESTS_CA_BUNDLE"))
        .or_else(|| from_variable("CURL_CA_BUNDLE"));
    let Some(path) = bundle.as_deref().map(Path::new) else {
        return Ok(tls::system());
    };
    fs::metadata(path).map_err(Error::at(path))?;
    tls::bundle(path)
        .ok_or_else(|| Error::IndexSetting(format!("{} holds no certificate", path.display())))
}
