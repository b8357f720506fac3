//! A client of the OpenAI-compatible chat API. Whatever comes back loses the key before anyone sees it.

mod key;
mod reply;
mod retry;

use std::net::IpAddr;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, bail, ensure};
use serde::Serialize;
use serde_json::{Value, json};
use smtquake_solver::interrupt;
use tracing::info;
use ureq::http::Uri;
use ureq::{Agent, Proxy};

use key::Key;
use reply::{complaint, quote, read_choice};
use retry::{Failure, Retries};

const LARGEST_REPLY: u64 = 4 << 20;
const GLANCE: Duration = Duration::from_millis(50);

/// What the user gave. The environment fills in the rest.
pub struct Server {
    pub url: Option<String>,
    pub model: Option<String>,
    pub api_key: Option<String>,
    pub api_key_env: Option<String>,
    pub reply_timeout: Duration,
    pub retries: Option<u8>,
    pub max_tokens: u32,
}

pub struct Chat {
    agent: Agent,
    endpoint: Uri,
    key: Key,
    model: Option<String>,
    retries: Option<u8>,
    reply_timeout: Duration,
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

impl Server {
    pub fn open(&self) -> Result<Chat> {
        let variable = |name: &str| std::env::var(name).ok().as_deref().and_then(trimmed);
        let setting = |flag: &Option<String>, variables: &[&str]| {
            flag.as_deref()
                .and_then(trimmed)
                .or_else(|| variables.iter().copied().find_map(variable))
        };
        let url = setting(&self.url, &["SMTQUAKE_MODEL_URL", "OPENAI_BASE_URL"])
            .context("name the model's server with --url, SMTQUAKE_MODEL_URL or OPENAI_BASE_URL")?;
        // A URL can hold a password, so no message quotes it.
        let endpoint =
            endpoint(&url).context("the model's URL must look like http://HOST:PORT/v1")?;
        let key = Key::choose(
            setting(&self.api_key, &[]),
            self.api_key_env.as_deref(),
            &endpoint,
            variable,
        )?;

        let host = endpoint.host().unwrap_or_default().trim_matches(['[', ']']);
        let is_local = host == "localhost"
            || host
                .parse()
                .is_ok_and(|address: IpAddr| address.is_loopback());
        let configuration = Agent::config_builder()
            .proxy(if is_local {
                None
            } else {
                Proxy::try_from_env()
            })
            .tls_config(smtquake_solver::tls::system())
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
            reply_timeout: self.reply_timeout,
            max_tokens: self.max_tokens,
            refused: Vec::new(),
            usage: Usage::default(),
        })
    }
}

fn trimmed(value: &str) -> Option<String> {
    Some(value.trim().to_owned()).filter(|value| !value.is_empty())
}

fn endpoint(url: &str) -> Option<Uri> {
    let (base, query) = url.split_at(url.find('?').unwrap_or(url.len()));
    let base = base
        .trim_end_matches('/')
        .trim_end_matches("/chat/completions");
    let uri: Uri = format!("{base}/chat/completions{query}").parse().ok()?;
    matches!(uri.scheme_str(), Some("http" | "https")).then_some(uri)
}

impl Chat {
    /// Fails only if the server cannot be used.
    pub fn ask(&mut self, prompt: &Prompt) -> Result<Reply> {
        let mut retries = Retries::new(self.retries, self.reply_timeout);
        let started = Instant::now();
        let mut last_problem = String::new();
        loop {
            let unanswered = |problem| Failure {
                problem,
                status: None,
                retry_after: None,
            };
            let failure = match self.post(self.request(prompt))? {
                Ok(Response {
                    status: 200..300,
                    body,
                    ..
                }) => return self.read(&body),
                Ok(Response {
                    status: 400 | 422 | 501,
                    body,
                    ..
                }) if self.do_without(&body) => continue,
                Ok(response) => self.passing_failure(response)?,
                Err(ureq::Error::Timeout(_)) => unanswered("it gave no reply in time".into()),
                Err(ureq::Error::BadUri(_) | ureq::Error::Http(_)) => {
                    bail!("the model's URL is malformed")
                }
                Err(error) => unanswered(quote(&error.to_string(), &self.key)),
            };
            let Some(pause) = retries.after(&failure, started.elapsed()) else {
                bail!("the model's server failed: {}", failure.problem);
            };
            if failure.problem != last_problem {
                info!("waiting for the model's server: {}", failure.problem);
                last_problem = failure.problem;
            }
            let paused = Instant::now();
            while paused.elapsed() < pause && !interrupt::requested() {
                std::thread::sleep(GLANCE);
            }
        }
    }

    /// Fails if asking again would not help.
    fn passing_failure(
        &self,
        Response {
            status,
            retry_after,
            body,
        }: Response,
    ) -> Result<Failure> {
        let problem = format!(
            "it answered with status {status}: {}",
            complaint(&body, &self.key)
        );
        let advice = match (status, &self.key.withheld) {
            (408 | 425 | 429 | 500.., _) => {
                return Ok(Failure {
                    problem,
                    status: Some(status),
                    retry_after,
                });
            }
            (300..=399, _) => {
                " (redirects are not followed; give the final address as --url)".into()
            }
            (401 | 403, Some(withheld)) => {
                format!(" ({withheld}; name this server's key with --api-key-env)")
            }
            _ => String::new(),
        };
        bail!("the model's server failed: {problem}{advice}")
    }

    fn request(&self, prompt: &Prompt) -> Value {
        let messages = prompt
            .messages
            .iter()
            .map(|(role, content)| json!({ "role": role, "content": content }));
        let schema = json!({ "name": "answer", "strict": true, "schema": prompt.schema });
        let limit = if self.refused.contains(&"max_tokens") {
            "max_completion_tokens"
        } else {
            "max_tokens"
        };
        let fields = [
            ("model", json!(self.model)),
            ("messages", messages.collect()),
            ("temperature", json!(prompt.temperature)),
            ("seed", json!(prompt.seed)),
            (limit, json!(self.max_tokens)),
            (
                "response_format",
                json!({ "type": "json_schema", "json_schema": schema }),
            ),
        ];
        fields
            .into_iter()
            .filter(|(name, value)| !value.is_null() && !self.refused.contains(name))
            .collect()
    }

    /// Leaves out from now on the field that a complaint is about, if there is one.
    fn do_without(&mut self, complaint: &str) -> bool {
        let complaint = complaint.to_lowercase();
        let signs: [(&str, &[&str]); 4] = [
            (
                "response_format",
                &["response_format", "response format", "schema", "grammar"],
            ),
            ("max_tokens", &["max_completion_tokens"]),
            ("temperature", &["temperature"]),
            ("seed", &["seed"]),
        ];
        let mut open = signs
            .iter()
            .filter(|(field, _)| !self.refused.contains(field));
        let Some((field, _)) =
            open.find(|(_, words)| words.iter().any(|word| complaint.contains(word)))
        else {
            return false;
        };
        info!("the model's server refuses `{field}`; going on without it");
        self.refused.push(field);
        true
    }

    /// Waits on another thread, so that Ctrl-C is heard meanwhile.
    fn post(&self, body: Value) -> Result<Result<Response, ureq::Error>> {
        ensure!(!interrupt::requested(), "interrupted");
        let mut request = self
            .agent
            .post(&self.endpoint)
            .content_type("application/json");
        if let Some(authorization) = self.key.authorization() {
            request = request.header("Authorization", authorization);
        }
        let exchange = move || {
            let mut response = request.send(body.to_string())?;
            let header = response.headers().get("retry-after");
            let seconds = header.and_then(|value| value.to_str().ok()?.parse().ok());
            let limited = response.body_mut().with_config().limit(LARGEST_REPLY);
            let body = limited.read_to_vec()?;
            let status = response.status().as_u16();
            let body = String::from_utf8_lossy(&body).into_owned();
            Ok(Response {
                status,
                retry_after: seconds.map(Duration::from_secs),
                body,
            })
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
        ensure!(
            choice.is_object(),
            "the model's server sent no chat completion: {}",
            complaint(body, &self.key)
        );
        let model = whole["model"].as_str().map(|model| quote(model, &self.key));
        let (usage, tokens) = (&mut self.usage, |kind: &str| {
            whole["usage"][kind].as_u64().unwrap_or(0)
        });
        (usage.model, usage.replies) = (model, usage.replies + 1);
        usage.prompt_tokens = usage.prompt_tokens.saturating_add(tokens("prompt_tokens"));
        usage.completion_tokens = usage
            .completion_tokens
            .saturating_add(tokens("completion_tokens"));
        usage.cut_off += u64::from(choice["finish_reason"] == "length");
        Ok(read_choice(choice, self.max_tokens, &self.key))
    }
}
