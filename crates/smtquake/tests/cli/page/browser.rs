//! Chromium, driven through WebDriver.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::support::Lab;

const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync";
pub const TAB: &str = "\u{e004}";
pub const ENTER: &str = "\u{e007}";

pub struct Browser {
    driver: Child,
    agent: ureq::Agent,
    session: String,
}

impl Browser {
    pub fn start(lab: &Lab) -> Browser {
        let mut driver = Command::new("chromedriver")
            .arg("--port=0")
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(driver.stdout.as_mut().unwrap())
            .lines()
            .map(Result::unwrap);
        let port = lines
            .find_map(|line| Some(line.split_once("successfully on port ")?.1.replace('.', "")))
            .unwrap();
        let agent = ureq::Agent::config_builder()
            .proxy(None)
            .http_status_as_error(false)
            .build()
            .into();
        let mut browser = Browser {
            driver,
            agent,
            session: format!("http://127.0.0.1:{port}/session"),
        };
        let mut flags = Vec::from_iter(FLAGS.split(' ').map(String::from));
        flags.push(format!("--user-data-dir={}", lab.path("browser").display()));
        flags.extend(
            rustix::process::geteuid()
                .is_root()
                .then(|| "--no-sandbox".into()),
        );
        let started = browser.post("", json!({ "capabilities": { "alwaysMatch": { "goog:chromeOptions": { "args": flags } } } }));
        browser.session += &format!("/{}", started["sessionId"].as_str().unwrap());
        browser
    }

    pub fn post(&self, path: &str, body: Value) -> Value {
        let mut response = self
            .agent
            .post(format!("{}{path}", self.session))
            .send(body.to_string())
            .unwrap();
        let text = response.body_mut().read_to_string().unwrap();
        assert!(response.status().is_success(), "{path} {body}: {text}");
        serde_json::from_str::<Value>(&text).unwrap()["value"].take()
    }

    pub fn open(&self, url: &str) {
        for url in ["about:blank", url] {
            self.post("/url", json!({ "url": url }));
        }
    }

    /// The value of a JavaScript expression, once the page has handled its events.
    pub fn value(&self, expression: &str) -> Value {
        let script = format!(
            "const done = arguments[0]; setTimeout(async () => done(await ({expression})), 20)"
        );
        self.post("/execute/async", json!({ "script": script, "args": [] }))
    }

    fn element(&self, selector: &str) -> String {
        let found = self.post(
            "/element",
            json!({ "using": "css selector", "value": selector }),
        );
        format!(
            "/element/{}",
            found
                .as_object()
                .unwrap()
                .values()
                .next()
                .unwrap()
                .as_str()
                .unwrap()
        )
    }

    pub fn click(&self, selector: &str) {
        self.post(&format!("{}/click", self.element(selector)), json!({}));
    }

    pub fn type_in(&self, selector: &str, keys: &str) {
        self.post(
            &format!("{}/value", self.element(selector)),
            json!({ "text": keys }),
        );
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = self.agent.delete(&self.session).call();
        let _ = (self.driver.kill(), self.driver.wait());
    }
}
