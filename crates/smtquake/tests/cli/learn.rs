//! `grammar learn` with a real solver, and a scripted model on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::support::{Lab, Output};

const KEY: &str = "sk-test/0123456789abcdef";
const DOCS: &str = "Words (see below) have the sort ``(declare-const w String)``.

* (str.len String Int) counts characters.
* ``(str.prefixof s t)`` holds if s starts t.
* The constant re.all is a RegLan, and (str.in_re String RegLan Bool) tests membership.
* ((_ re.loop i n) RegLan RegLan) repeats (at most n times).
";

enum Action {
    Say(String),
    CutOff,
    /// A status, more headers, and a body.
    Fail(u16, &'static str, String),
    Hang,
    Drop,
}

#[derive(Clone)]
struct Request {
    head: String,
    body: Value,
}

impl Request {
    fn question(&self) -> &str {
        self.body["messages"].as_array().unwrap().last().unwrap()["content"]
            .as_str()
            .unwrap()
    }

    /// Empty for the summary.
    fn operator(&self) -> &str {
        self.question()
            .lines()
            .find_map(|line| line.strip_prefix("Operator: "))
            .unwrap_or_default()
    }
}

struct Server {
    url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

/// `script` gets each request with its number.
fn serve(script: impl Fn(&Request, usize) -> Action + Send + 'static) -> Server {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let server = Server {
        url: format!("http://{}/v1", listener.local_addr().unwrap()),
        requests: Arc::default(),
    };
    let requests = server.requests.clone();
    std::thread::spawn(move || {
        let mut hanging = Vec::new();
        for (number, mut stream) in listener.incoming().flatten().enumerate() {
            let request = read_request(&stream);
            requests.lock().unwrap().push(request.clone());
            let completion = |content: &str, reason: &str| {
                let choice = json!({ "message": { "content": content }, "finish_reason": reason });
                let usage = json!({ "prompt_tokens": 100, "completion_tokens": 10 });
                (
                    200,
                    "",
                    json!({ "model": "scripted", "choices": [choice], "usage": usage }).to_string(),
                )
            };
            let (status, headers, body) = match script(&request, number) {
                Action::Say(content) => completion(&content, "stop"),
                Action::CutOff => completion(r#"{"rank": "(str.len String Int)"}"#, "length"),
                Action::Fail(status, headers, body) => (status, headers, body),
                Action::Hang => {
                    hanging.push(stream);
                    continue;
                }
                Action::Drop => continue,
            };
            let length = body.len();
            _ = write!(
                stream,
                "HTTP/1.1 {status} X\r\n{headers}Connection: close\r\nContent-Length: {length}\r\n\r\n{body}"
            );
        }
    });
    server
}

fn read_request(stream: &TcpStream) -> Request {
    let (mut reader, mut head) = (BufReader::new(stream), String::new());
    while reader.read_line(&mut head).unwrap() > 2 {}
    let length = head
        .to_lowercase()
        .lines()
        .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap()];
    reader.read_exact(&mut body).unwrap();
    Request {
        head,
        body: serde_json::from_slice(&body).unwrap(),
    }
}

fn rank(text: &str) -> Action {
    Action::Say(json!({ "rank": text }).to_string())
}

fn right(request: &Request) -> Action {
    match request.operator() {
        "" => Action::Say(
            json!({ "operators": ["re.all", "str.len", "made.up"], "sorts": ["String", "Word"] })
                .to_string(),
        ),
        "str.len" => rank("(str.len String Int)"),
        "str.prefixof" => rank("(str.prefixof String String Bool)"),
        "re.all" => rank("(re.all RegLan)"),
        "str.in_re" => rank("(str.in_re String RegLan Bool)"),
        "re.loop" => rank("((_ re.loop 1 3) RegLan RegLan)"),
        other => panic!("`{other}` is no operator"),
    }
}

fn learn_with(lab: &Lab, flags: &str, environment: &[(&str, &str)]) -> Output {
    lab.write("docs.md", DOCS);
    let mut command = lab.command(&format!(
        "grammar learn docs.md --solver cvc5 --out g --json {flags}"
    ));
    for name in [
        "SMTQUAKE_MODEL_URL",
        "SMTQUAKE_MODEL",
        "SMTQUAKE_API_KEY",
        "OPENAI_BASE_URL",
        "OPENAI_API_KEY",
    ] {
        command.env_remove(name);
    }
    let output = command.envs(environment.iter().copied()).output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Output {
        code: output.status.code().unwrap(),
        stdout,
        stderr,
    }
}

fn learn(lab: &Lab, server: &Server, flags: &str) -> Output {
    learn_with(
        lab,
        flags,
        &[("OPENAI_BASE_URL", &server.url), ("OPENAI_API_KEY", KEY)],
    )
}

fn column(report: &Value, field: &str) -> Vec<u64> {
    report["rounds"]
        .as_array()
        .unwrap()
        .iter()
        .map(|round| round[field].as_u64().unwrap())
        .collect()
}

#[test]
fn errors_go_back_to_the_model_and_a_stubborn_production_is_mended() {
    let server = serve(|request, _| match request.operator() {
        "str.len" if !request.question().contains("failed") => rank("(str.len Int Bool)"),
        "str.prefixof" => rank("(str.prefixof String String)"),
        _ => right(request),
    });
    let lab = Lab::new();
    let report = learn(&lab, &server, "--model small --samples 10").json();
    assert_eq!(
        [
            column(&report, "asked"),
            column(&report, "accepted"),
            column(&report, "mended")
        ],
        [[5, 2, 1], [3, 4, 5], [0, 0, 1]]
    );
    let valid = column(&report, "valid");
    assert!(
        valid[0] < 10 && valid[2] == 10 && report["best_round"] == 3,
        "{report}"
    );
    assert_eq!(
        report["used"],
        json!(["re.all", "str.len", "str.prefixof", "str.in_re", "re.loop"])
    );
    assert_eq!(report["model"], "scripted");
    assert_eq!(
        [
            &report["summarised"],
            &report["prompt_tokens"],
            &report["completion_tokens"]
        ],
        [2, 900, 90]
    );

    let grammar = lab.read("g");
    assert!(
        grammar.contains("((_ re.loop 1 3) <RegLan>)")
            && grammar.contains("(str.prefixof <String> <String>)")
            && !grammar.contains(":foreign")
    );
    assert_eq!(lab.run("grammar check g --solver cvc5").code, 0);
    let requests = server.requests.lock().unwrap();
    assert!(
        requests[0].head.starts_with("POST /v1/chat/completions ")
            && requests[0].head.contains(&format!("Bearer {KEY}"))
    );
    assert_eq!(
        [
            &requests[1].body["model"],
            &requests[1].body["response_format"]["type"]
        ],
        ["small", "json_schema"]
    );
    assert!(
        requests[6].question().contains("string-like term"),
        "{}",
        requests[6].question()
    );
}

#[test]
fn the_last_round_drops_what_is_still_rejected() {
    let server = serve(|request, _| {
        if request.operator() == "str.len" {
            rank("(str.len Word Number)")
        } else {
            right(request)
        }
    });
    let report = learn(&Lab::new(), &server, "--rounds 1").json();
    assert_eq!(
        [column(&report, "valid"), column(&report, "dropped")],
        [[20], [1]]
    );
    assert_eq!(report["unused"][0]["operator"], "str.len");
}

#[test]
fn passing_faults_are_outlasted() {
    let server = serve(|request, number| match number {
        0 => Action::Fail(429, "Retry-After: 0\r\n", "slow down".into()),
        1 => Action::Fail(503, "Retry-After: 0\r\n", "loading".into()),
        3 => Action::Drop,
        5 => Action::CutOff,
        6 => Action::Say("I cannot help with that.".into()),
        _ => right(request),
    });
    let output = learn(&Lab::new(), &server, "");
    let report = output.json();
    assert_eq!(
        (column(&report, "accepted"), &report["cut_off"]),
        (vec![3, 5], &json!(1))
    );
    assert!(
        output.stderr.contains("status 429: slow down") && output.stderr.contains("status 503")
    );
}

#[test]
fn a_server_without_schemas_is_asked_without_them() {
    let server = serve(
        |request, _| match (request.body.get("response_format"), right(request)) {
            (None, Action::Say(object)) => Action::Say(format!(
                "<think>{{hm}}</think>Here:\n```json\n{object}\n``` {{}}"
            )),
            _ => Action::Fail(400, "", "response_format is not supported".into()),
        },
    );
    assert_eq!(
        column(&learn(&Lab::new(), &server, "").json(), "accepted"),
        [5]
    );
    assert_eq!(server.requests.lock().unwrap().len(), 7);
}

#[test]
fn lasting_faults_are_errors() {
    let lab = Lab::new();
    let failing = serve(|_, _| Action::Fail(500, "Retry-After: 0\r\n", "broken".into()));
    learn(&lab, &failing, "--retries 2").assert_error("status 500: broken");
    assert_eq!(failing.requests.lock().unwrap().len(), 3);
    learn(
        &lab,
        &serve(|_, _| Action::Hang),
        "--retries 0 --reply-timeout 0.2",
    )
    .assert_error("no reply in time");
    learn(
        &lab,
        &serve(|_, _| Action::Fail(200, "", "<html>".into())),
        "",
    )
    .assert_error("no chat completion");
    learn(
        &lab,
        &serve(|_, _| Action::Fail(307, "Location: /other\r\n", String::new())),
        "",
    )
    .assert_error("status 307");
    learn(&lab, &serve(|_, _| Action::CutOff), "").assert_error("cut off at 2048 tokens");
    learn_with(&lab, "", &[]).assert_error("--url");
    learn_with(&lab, "--url nonsense", &[]).assert_error("must look like");
    assert!(!lab.path("g").exists());
}

#[test]
fn what_was_learnt_outlives_the_server() {
    let server = serve(|request, number| match number {
        2 => rank("(str.len Int Int)"),
        6 => Action::Fail(402, "", "no credit".into()),
        _ => right(request),
    });
    let lab = Lab::new();
    learn(&lab, &server, "").assert_error("no credit");
    assert!(lab.read("g").contains("str.in_re"));
}

#[test]
fn an_unfinished_round_is_kept_but_replaces_no_finished_grammar() {
    let failing = serve(|request, _| match request.operator() {
        "str.len" => rank("(str.len Int Int)"),
        "re.loop" => Action::Fail(402, "", "no credit".into()),
        _ => right(request),
    });
    let (lab, working) = (Lab::new(), serve(|request, _| right(request)));
    learn(&lab, &failing, "").assert_error("g holds the 3 operators learnt so far");
    let unfinished = lab.read("g");
    assert!(
        unfinished.contains("str.in_re") && !unfinished.contains("str.len"),
        "{unfinished}"
    );
    assert_eq!(lab.run("grammar check g --solver cvc5").code, 0);

    assert_eq!(learn(&lab, &working, "").code, 0);
    assert!(!lab.path("g.unfinished").exists());
    learn(&lab, &failing, "").assert_error("g.unfinished holds");
    assert!(lab.read("g").contains("re.loop") && lab.read("g.unfinished") == unfinished);
}

#[test]
fn an_edited_grammar_is_never_replaced() {
    let (lab, server) = (Lab::new(), serve(|request, _| right(request)));
    learn(&lab, &server, "");
    let edited = lab.read("g").replace(":weight 3", ":weight 9");
    let requests = server.requests.lock().unwrap().len();
    lab.write("g", &edited);
    learn(&lab, &server, "").assert_error("will not replace g");
    assert_eq!(
        (lab.read("g"), server.requests.lock().unwrap().len()),
        (edited, requests)
    );
}

#[test]
fn a_loading_server_is_waited_for_and_a_refusal_is_quoted() {
    let server = serve(|request, number| match request.operator() {
        _ if number < 6 => Action::Fail(
            503,
            "Retry-After: 0\r\n",
            r#"{"error": "Loading model"}"#.into(),
        ),
        "re.loop" => Action::Say("I will not do loops.".into()),
        _ => right(request),
    });
    let output = learn(&Lab::new(), &server, "");
    assert_eq!(
        output.stderr.matches("status 503: Loading model").count(),
        1,
        "{output:?}"
    );
    assert!(
        output.json()["unused"][0]["reason"]
            .as_str()
            .unwrap()
            .ends_with("I will not do loops.")
    );
}

#[test]
fn a_server_gets_only_the_key_that_is_meant_for_it() {
    let lab = Lab::new();
    let server = serve(|_, _| Action::Fail(401, "", "who are you?".into()));
    let sent = |flags: &str, environment: &[(&str, &str)]| {
        let output = learn_with(&lab, &format!("--url {} {flags}", server.url), environment);
        let head = server.requests.lock().unwrap().pop().unwrap().head;
        (
            head.lines()
                .find_map(|line| Some(line.split_once("Bearer ")?.1.to_owned())),
            output,
        )
    };
    let (key, output) = sent("", &[("OPENAI_API_KEY", KEY)]);
    assert_eq!(key, None);
    output.assert_error("OPENAI_API_KEY was not sent");
    let other = serve(|_, _| Action::Drop);
    assert_eq!(
        sent(
            "",
            &[("OPENAI_API_KEY", KEY), ("OPENAI_BASE_URL", &other.url)]
        )
        .0,
        None
    );
    assert_eq!(
        sent(
            "--api-key-env MINE",
            &[("OPENAI_API_KEY", KEY), ("MINE", "k1")]
        )
        .0
        .unwrap(),
        "k1"
    );
    learn(&lab, &server, "--api-key-env NO_SUCH_VARIABLE").assert_error("is not set");
}

#[test]
fn the_key_is_never_shown_and_a_reply_cannot_smuggle_commands() {
    let lab = Lab::new();
    let escaped = format!(
        r#"{{"detail": "bad key {}"}}"#,
        KEY.replace('/', "\\/").replace('4', "\\u0034")
    );
    for body in [
        format!("bad key {KEY}"),
        format!("bad key {}...", &KEY[..20]),
        escaped,
    ] {
        let output = learn(
            &lab,
            &serve(move |_, _| Action::Fail(401, "", body.clone())),
            "",
        );
        output.assert_error("bad key [key]");
        assert!(
            !output.stderr.contains("0123") && !output.stderr.contains("sk-test"),
            "{output:?}"
        );
    }
    let server = serve(|request, _| match request.operator() {
        "" => Action::Say(
            json!({ "operators": [KEY], "sorts": [KEY, "Int)(echo \"x\""] }).to_string(),
        ),
        "str.len" => rank(&format!("(str.len {KEY} Int)")),
        "str.prefixof" => rank("((_ str.prefixof (echo x)) String Bool)"),
        _ => right(request),
    });
    lab.write("more.md", "(re.all RegLan)");
    let output = learn(&lab, &server, "more.md");
    let all = [output.stdout, output.stderr, lab.read("g")].concat();
    assert!(
        output.code == 0 && !all.contains("0123") && !all.contains("echo"),
        "{all}"
    );
}
