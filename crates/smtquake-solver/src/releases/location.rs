//! A URL or a local path, with any password kept apart so that it is never printed.

use std::path::PathBuf;
use std::{env, fmt};

use base64::prelude::{BASE64_STANDARD, Engine};
use oxiri::Iri;
use percent_encoding::percent_decode_str;

/// Not `Debug`, because it can hold a password.
#[derive(Clone)]
pub enum Location {
    Local(PathBuf),
    /// `authorization` is the HTTP header's value.
    Remote {
        url: String,
        authorization: Option<String>,
    },
}

impl Location {
    pub fn parse(text: &str) -> Location {
        match text.split_once("://") {
            None => {
                let in_home = text
                    .strip_prefix("~/")
                    .and_then(|rest| Some(env::home_dir()?.join(rest)));
                Location::Local(in_home.unwrap_or_else(|| text.into()))
            }
            Some(("file", path)) => {
                Location::Local(decode(path.trim_start_matches("localhost")).into())
            }
            Some((scheme, rest)) => {
                let authority = rest.split('/').next().unwrap_or(rest);
                let Some((login, _)) = authority.rsplit_once('@') else {
                    return Location::Remote {
                        url: text.to_owned(),
                        authorization: None,
                    };
                };
                let (user, password) = login.split_once(':').unwrap_or((login, ""));
                let encoded =
                    BASE64_STANDARD.encode(format!("{}:{}", decode(user), decode(password)));
                let url = format!("{scheme}://{}", &rest[login.len() + 1..]);
                Location::Remote {
                    url,
                    authorization: Some(format!("Basic {encoded}")),
                }
            }
        }
    }

    pub fn is_local(&self) -> bool {
        matches!(self, Location::Local(_))
    }

    /// Where a link on this page leads. The password goes along only to the same server.
    pub fn follow(&self, link: &str) -> Option<Location> {
        match self {
            Location::Local(_) if link.contains("://") => Some(Location::parse(link)),
            Location::Local(folder) if folder.as_os_str().as_encoded_bytes().ends_with(b"/") => {
                Some(Location::Local(folder.join(decode(link))))
            }
            Location::Local(page) => {
                Some(Location::Local(page.with_file_name("").join(decode(link))))
            }
            Location::Remote {
                url: page,
                authorization: own,
            } => {
                let target = Iri::parse(page.as_str()).ok()?.resolve(link).ok()?;
                let Location::Remote { url, authorization } = Location::parse(&target) else {
                    return None;
                };
                let same_server = url.split('/').take(3).eq(page.split('/').take(3));
                Some(Location::Remote {
                    url,
                    authorization: authorization.or(own.clone().filter(|_| same_server)),
                })
            }
        }
    }
}

/// Shows only the server of a URL: some indexes put a token in the path or the query.
impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Location::Local(path) => path.display().fmt(formatter),
            // An unescaped slash in a password leaves the password where the server should be.
            Location::Remote { url, .. } if url.contains('@') => {
                formatter.write_str("the package index")
            }
            Location::Remote { url, .. } => formatter.write_str(
                &url.split(['/', '?', '#'])
                    .take(3)
                    .collect::<Vec<_>>()
                    .join("/"),
            ),
        }
    }
}

pub fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}
