//! Which key goes to which server, and keeping it out of all that is shown or stored.

use std::collections::HashSet;

use anyhow::{Context as _, Result, ensure};
use ureq::http::Uri;

use super::endpoint;

const OPENAI_URL: &str = "https://api.openai.com/v1";
/// A server may echo only a part of the key, so any run of this many of its bytes is hidden.
const SECRET_RUN: usize = 8;

/// Not `Debug`, because it holds the key.
#[derive(Default)]
pub struct Key {
    secret: Option<String>,
    /// Why a key in the environment is not sent, for when the server asks for one.
    pub withheld: Option<String>,
}

impl Key {
    /// A key that a flag gives or names is meant for `server`. One that is merely in the environment goes only
    /// to the server that it was set up with.
    pub fn choose(
        given: Option<String>,
        named: Option<&str>,
        server: &Uri,
        variable: impl Fn(&str) -> Option<String>,
    ) -> Result<Key> {
        // The name is not quoted, as it may be the key itself by mistake.
        let named =
            named.map(|name| variable(name).context("the variable of --api-key-env is not set"));
        if let Some(secret) = given.or(named.transpose()?) {
            return Key::new(secret);
        }
        let mut withheld = None;
        for (key_name, url_name, default_url) in [
            ("SMTQUAKE_API_KEY", "SMTQUAKE_MODEL_URL", None),
            ("OPENAI_API_KEY", "OPENAI_BASE_URL", Some(OPENAI_URL)),
        ] {
            let (Some(secret), url) = (variable(key_name), variable(url_name)) else {
                continue;
            };
            let is_server = |url: &str| endpoint(url).is_some_and(|own| is_same_api(&own, server));
            if url.as_deref().or(default_url).is_none_or(is_server) {
                return Key::new(secret);
            }
            let home = if url.is_some() { url_name } else { OPENAI_URL };
            withheld.get_or_insert(format!("{key_name} was not sent, as it is for {home}"));
        }
        Ok(Key {
            secret: None,
            withheld,
        })
    }

    fn new(secret: String) -> Result<Key> {
        let is_sendable = secret.bytes().all(|byte| byte.is_ascii_graphic());
        ensure!(
            is_sendable,
            "the key has a space, or a character that is not ASCII"
        );
        Ok(Key {
            secret: Some(secret),
            withheld: None,
        })
    }

    /// The value of the header `Authorization`.
    pub fn authorization(&self) -> Option<String> {
        self.secret
            .as_ref()
            .map(|secret| format!("Bearer {secret}"))
    }

    /// A short key stands in for one that the server does not need, and may be an ordinary word.
    pub fn is_placeholder(&self) -> bool {
        self.secret
            .as_ref()
            .is_none_or(|secret| secret.len() < SECRET_RUN)
    }

    pub fn hide_in(&self, text: &str) -> String {
        let Some(key) = self.secret.as_ref().map(String::as_bytes) else {
            return text.into();
        };
        let run = key.len().min(SECRET_RUN);
        let parts: HashSet<&[u8]> = key.windows(run).collect();
        let (mut hidden, mut secret_end) = (String::new(), None);
        for (at, character) in text.char_indices() {
            if text
                .as_bytes()
                .get(at..at + run)
                .is_some_and(|window| parts.contains(window))
            {
                hidden += if secret_end.is_some_and(|end| at <= end) {
                    ""
                } else {
                    "[key]"
                };
                secret_end = Some(at + run);
            }
            hidden.extend(secret_end.is_none_or(|end| at >= end).then_some(character));
        }
        hidden
    }
}

/// The path counts too: a gateway serves many providers under one host.
fn is_same_api(one: &Uri, other: &Uri) -> bool {
    let parts = |uri: &Uri| {
        let is_encrypted = uri.scheme_str() == Some("https");
        let port = uri
            .port_u16()
            .unwrap_or(if is_encrypted { 443 } else { 80 });
        (
            is_encrypted,
            uri.host().map(str::to_ascii_lowercase),
            port,
            uri.path().to_owned(),
        )
    };
    parts(one) == parts(other)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sent_to(url: &str, variables: &[(&str, &str)]) -> Option<String> {
        let variable = |name: &str| {
            let variable = variables.iter().find(|it| it.0 == name);
            variable.map(|it| it.1.to_owned())
        };
        Key::choose(None, None, &endpoint(url).unwrap(), variable)
            .unwrap()
            .secret
    }

    #[test]
    fn openai_s_key_goes_only_to_openai() {
        let key = [("OPENAI_API_KEY", "k")];
        for url in [
            "https://api.openai.com/v1/",
            "https://API.openai.com:443/v1/chat/completions",
        ] {
            assert_eq!(sent_to(url, &key).as_deref(), Some("k"), "{url}");
        }
        for url in [
            "http://api.openai.com/v1",
            "http://api.openai.com:443/v1",
            "https://api.openai.com:8443/v1",
            "https://api.openai.com.example/v1",
            "https://api.openai.com@other.example/v1",
            "https://other.example/api.openai.com/v1",
            "http://127.0.0.1:8080/v1",
        ] {
            assert_eq!(sent_to(url, &key), None, "{url}");
        }
    }

    #[test]
    fn a_key_that_was_set_up_with_a_url_goes_only_there() {
        let (first, second) = ("https://gateway.example/one", "https://gateway.example/two");
        let variables = [
            ("OPENAI_API_KEY", "first"),
            ("OPENAI_BASE_URL", first),
            ("SMTQUAKE_API_KEY", "second"),
            ("SMTQUAKE_MODEL_URL", second),
        ];
        assert_eq!(sent_to(first, &variables).as_deref(), Some("first"));
        assert_eq!(sent_to(second, &variables).as_deref(), Some("second"));
        assert_eq!(sent_to(OPENAI_URL, &variables), None);
        assert_eq!(
            sent_to(OPENAI_URL, &variables[..3]).as_deref(),
            Some("second")
        );
    }
}
