//! A client of the OpenAI-compatible chat API. Whatever comes back loses the key before anyone sees it.

use std::net::IpAddr;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, bail, ensure};
use clap::Args;
use serde::Serialize;
use serde_json::{Value, json};
use smtquake_solver::interrupt;
use ureq::http::Uri;
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, Proxy};

use crate::commands::shared::duration;
use crate::console::note;

const LARGEST_REPLY: u64 = 4 << 20;
const LONGEST_COMPLAINT: usize = 300;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
const GLANCE: Duration = Duration::from_millis(50);
/// A server may echo only a part of the key, so any run of this many of its bytes is hidden.
const SECRET_RUN: usize = 8;

#[derive(Args)]
#[command(next_help_heading = "The language model")]
pub struct ChatFlags {
    /// The base of an OpenAI-compatible API, such as http://127.0.0.1:8080/v1 [env: SMTQUAKE_MODEL_URL,
    /// OPENAI_BASE_URL]
    #[arg(long, value_name = "URL")]
    url: Option<String>,
    /// The model's name, where the server has several [env: SMTQUAKE_MODEL]
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// The key. Other users of a machine can see flags, so prefer the environment [env: SMTQUAKE_API_KEY,
    /// OPENAI_API_KEY]
    #[arg(long, value_name = "KEY", allow_hyphen_values = true)]
    api_key: Option<String>,
    /// The longest wait for one reply
    #[arg(long, value_name = "T", value_parser = duration, default_value = "5m")]
    reply_timeout: Duration,
    /// How often to ask again after a time-out, a lost connection, or status 429 or 5xx
    #[arg(long, value_name = "N", default_value_t = 4)]
    retries: u8,
    /// The most tokens in one reply
    #[arg(long, value_name = "N", default_value_t = 2048, value_parser = clap::value_parser!(u32).range(1..))]
    max_tokens: u32,
}

pub struct Chat {
    agent: Agent,
    endpoint: Uri,
    key: Option<String>,
    model: Option<String>,
    retries: u8,
    max_tokens: u32,
    /// The fields of a request that this server has refused.
    refused: Vec<&'static str>,
    pub usage: Usage,
}

#[derive(Clone, Default, Serialize)]
pub struct Usage {
    /// As the server names it.
    pub model: Option<String>,
    pub replies: u64,
    pub cut_off: u64,
    pub prompt_tokens: u64,
    pub completion_tokens: u64,
}

pub struct Prompt {
    /// Each message with its role.
    pub messages: Vec<(&'static str, String)>,
    /// The JSON schema of the reply.
    pub schema: Value,
    pub temperature: f64,
    pub seed: u32,
}

/// The object that the model wrote, or why its reply is of no use.
pub type Reply = Result<Value, String>;

struct Response {
    status: u16,
    retry_after: Option<Duration>,
    body: String,
}

impl ChatFlags {
    pub fn open(&self) -> Result<Chat> {
        let setting = |flag: &Option<String>, variables: &[&str]| {
            let values =
                flag.iter().cloned().chain(variables.iter().filter_map(|name| std::env::var(name).ok()));
            values.map(|value| value.trim().to_owned()).find(|value| !value.is_empty())
        };
        let url = setting(&self.url, &["SMTQUAKE_MODEL_URL", "OPENAI_BASE_URL"])
            .context("name the model's server with --url, SMTQUAKE_MODEL_URL or OPENAI_BASE_URL")?;
        // A URL can hold a password, so no message quotes it.
        let endpoint = endpoint(&url).context("the model's URL must look like http://HOST:PORT/v1")?;
        let key = setting(&self.api_key, &["SMTQUAKE_API_KEY", "OPENAI_API_KEY"]);
        let is_sendable = key.iter().flat_map(|key| key.bytes()).all(|byte| byte.is_ascii_graphic());
        ensure!(is_sendable, "the key has a space, or a character that is not ASCII");

        let host = endpoint.host().unwrap_or_default().trim_matches(['[', ']']);
        let is_local = host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback());
        let configuration = Agent::config_builder()
            .proxy(if is_local { None } else { Proxy::try_from_env() })
            .tls_config(TlsConfig::builder().root_certs(trusted_roots()).build())
            .http_status_as_error(false)
            // The key and the documentation go only where the user said.
            .max_redirects(0)
            .timeout_global(Some(self.reply_timeout))
            .user_agent(concat!("smtquake/", env!("CARGO_PKG_VERSION")));
        Ok(Chat {
            agent: configuration.build().into(),
            endpoint,
            key,
            model: setting(&self.model, &["SMTQUAKE_MODEL"]),
            retries: self.retries,
            max_tokens: self.max_tokens,
            refused: Vec::new(),
            usage: Usage::default(),
        })
    }
}

fn endpoint(url: &str) -> Option<Uri> {
    let (base, query) = url.split_at(url.find('?').unwrap_or(url.len()));
    let base = base.trim_end_matches('/').trim_end_matches("/chat/completions");
    let uri: Uri = format!("{base}/chat/completions{query}").parse().ok()?;
    matches!(uri.scheme_str(), Some("http" | "https")).then_some(uri)
}

/// The system's certificates, else the built-in ones.
fn trusted_roots() -> RootCerts {
    let found = rustls_native_certs::load_native_certs().certs;
    let roots: Vec<_> = found.iter().map(|der| Certificate::from_der(der).to_owned()).collect();
    if roots.is_empty() { RootCerts::WebPki } else { RootCerts::new_with_certs(&roots) }
}

impl Chat {
    /// Fails only if the server cannot be used.
    pub fn ask(&mut self, prompt: &Prompt) -> Result<Reply> {
        let mut failures = 0;
        loop {
            let (problem, retry_after) = match self.post(self.request(prompt))? {
                Ok(Response { status: 200..300, body, .. }) => return self.read(&body),
                Ok(Response { status: 400 | 422 | 501, body, .. }) if self.do_without(&body) => continue,
                Ok(Response { status, retry_after, body }) => {
                    let problem = format!("it answered with status {status}: {}", self.complaint(&body));
                    ensure!(matches!(status, 408 | 429 | 500..), "the model's server failed: {problem}");
                    (problem, retry_after)
                }
                Err(ureq::Error::Timeout(_)) => ("it gave no reply in time".into(), None),
                Err(ureq::Error::BadUri(_) | ureq::Error::Http(_)) => bail!("the model's URL is malformed"),
                Err(error) => (self.hide_key(&error.to_string()), None),
            };
            ensure!(failures < self.retries, "the model's server failed: {problem}");
            let pause = retry_after.unwrap_or(FIRST_PAUSE * (1 << failures.min(8))).min(LONGEST_PAUSE);
            note(format_args!("asking the model's server again in {:.1}s: {problem}", pause.as_secs_f64()));
            let started = Instant::now();
            while started.elapsed() < pause && !interrupt::requested() {
                std::thread::sleep(GLANCE);
            }
            failures += 1;
        }
    }

    fn request(&self, prompt: &Prompt) -> Value {
        let messages =
            prompt.messages.iter().map(|(role, content)| json!({ "role": role, "content": content }));
        let schema = json!({ "name": "answer", "strict": true, "schema": prompt.schema });
        let limit = if self.refused.contains(&"max_tokens") { "max_completion_tokens" } else { "max_tokens" };
        let fields = [
            ("model", json!(self.model)),
            ("messages", messages.collect()),
            ("temperature", json!(prompt.temperature)),
            ("seed", json!(prompt.seed)),
            (limit, json!(self.max_tokens)),
            ("response_format", json!({ "type": "json_schema", "json_schema": schema })),
        ];
        fields.into_iter().filter(|(name, value)| !value.is_null() && !self.refused.contains(name)).collect()
    }

    /// Leaves out from now on the field that a complaint is about, if there is one.
    fn do_without(&mut self, complaint: &str) -> bool {
        let complaint = complaint.to_lowercase();
        let signs: [(&str, &[&str]); 4] = [
            ("response_format", &["response_format", "response format", "schema", "grammar"]),
            ("max_tokens", &["max_completion_tokens"]),
            ("temperature", &["temperature"]),
            ("seed", &["seed"]),
        ];
        let mut open = signs.iter().filter(|(field, _)| !self.refused.contains(field));
        let Some((field, _)) = open.find(|(_, words)| words.iter().any(|word| complaint.contains(word)))
        else {
            return false;
        };
        note(format_args!("the model's server refuses `{field}`; going on without it"));
        self.refused.push(field);
        true
    }

    /// Waits on another thread, so that Ctrl-C is heard meanwhile.
    fn post(&self, body: Value) -> Result<Result<Response, ureq::Error>> {
        ensure!(!interrupt::requested(), "interrupted");
        let mut request = self.agent.post(&self.endpoint).content_type("application/json");
        if let Some(key) = &self.key {
            request = request.header("Authorization", format!("Bearer {key}"));
        }
        let exchange = move || {
            let mut response = request.send(body.to_string())?;
            let seconds =
                response.headers().get("retry-after").and_then(|value| value.to_str().ok()?.parse().ok());
            let body = response.body_mut().with_config().limit(LARGEST_REPLY).read_to_vec()?;
            let (status, body) = (response.status().as_u16(), String::from_utf8_lossy(&body).into_owned());
            Ok(Response { status, retry_after: seconds.map(Duration::from_secs), body })
        };
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || sender.send(exchange()));
        loop {
            match receiver.recv_timeout(GLANCE) {
                Err(RecvTimeoutError::Timeout) => ensure!(!interrupt::requested(), "interrupted"),
                outcome => return outcome.context("the request to the model's server broke off"),
            }
        }
    }

    fn read(&mut self, body: &str) -> Result<Reply> {
        let whole: Value = serde_json::from_str(body).unwrap_or_default();
        let choice = &whole["choices"][0];
        ensure!(choice.is_object(), "the model's server sent no chat completion: {}", self.complaint(body));
        let model = whole["model"].as_str().map(|model| self.complaint(model));
        let (usage, tokens) = (&mut self.usage, |kind: &str| whole["usage"][kind].as_u64().unwrap_or(0));
        (usage.model, usage.replies) = (model, usage.replies + 1);
        usage.prompt_tokens = usage.prompt_tokens.saturating_add(tokens("prompt_tokens"));
        usage.completion_tokens = usage.completion_tokens.saturating_add(tokens("completion_tokens"));
        if choice["finish_reason"] == "length" {
            usage.cut_off += 1;
            return Ok(Err(format!("the reply was cut off at {} tokens (--max-tokens)", self.max_tokens)));
        }
        // Without a schema, a model may think aloud first, or wrap the object in prose.
        let content = choice["message"]["content"].as_str().unwrap_or_default();
        let content = content.rsplit("</think>").next().unwrap_or_default();
        let object = content.find('{').and_then(|start| {
            serde_json::Deserializer::from_str(&content[start..]).into_iter::<Value>().next()?.ok()
        });
        // A key this short is a placeholder, and hiding it would spoil ordinary words.
        let is_secret = self.key.as_ref().is_some_and(|key| key.len() >= SECRET_RUN);
        let object = object.and_then(|object| match is_secret {
            true => serde_json::from_str(&self.hide_key(&object.to_string())).ok(),
            false => Some(object),
        });
        Ok(object.ok_or_else(|| "the reply holds no JSON object".into()))
    }

    /// What the server says, on one short line.
    fn complaint(&self, body: &str) -> String {
        // Decoded first, as JSON's escapes would disguise the key.
        let text = match serde_json::from_str::<Value>(body) {
            Ok(whole) => whole["error"]["message"].as_str().map_or_else(|| whole.to_string(), String::from),
            Err(_) => body.to_owned(),
        };
        let hidden = self.hide_key(&text);
        hidden.chars().take(LONGEST_COMPLAINT).map(|c| if c.is_control() { ' ' } else { c }).collect()
    }

    fn hide_key(&self, text: &str) -> String {
        let Some(key) = self.key.as_ref().map(String::as_bytes) else { return text.into() };
        let run = key.len().min(SECRET_RUN);
        let parts: std::collections::HashSet<&[u8]> = key.windows(run).collect();
        let (mut hidden, mut secret_end) = (String::new(), None);
        for (at, character) in text.char_indices() {
            if text.as_bytes().get(at..at + run).is_some_and(|window| parts.contains(window)) {
                hidden += if secret_end.is_some_and(|end| at <= end) { "" } else { "[key]" };
                secret_end = Some(at + run);
            }
            hidden.extend(secret_end.is_none_or(|end| at >= end).then_some(character));
        }
        hidden
    }
}
