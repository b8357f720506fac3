//! `grammar learn`: a language model turns a theory's documentation into a grammar.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use smtquake_files::count;
use smtquake_learn::chat::Server;
use smtquake_learn::learn::{Learnt, Round, Task, Unused, learn};

use super::ReaderFlags;
use crate::Status;
use crate::console::{say, say_json};
use crate::parsers::duration;

#[derive(Args)]
#[command(
    after_help = "Example:\n  smtquake grammar learn sequences.rst --solver cvc5 \
    --url http://127.0.0.1:8080/v1 --out seq.grammar"
)]
pub struct Arguments {
    /// The documentation of one theory, as text in any markup
    #[arg(required = true, value_name = "DOCS")]
    documents: Vec<PathBuf>,
    /// Where the grammar goes. Only an unedited grammar of an earlier run is replaced
    #[arg(long, value_name = "FILE", default_value = "learnt.grammar")]
    out: PathBuf,
    /// The most rounds of self-correction
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..=100))]
    rounds: u32,
    /// How many samples each round tests
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..=10_000))]
    samples: u32,
    /// The most characters of documentation that the model gets to sum up
    #[arg(long, value_name = "N", default_value_t = 8000)]
    excerpt: usize,
    /// The start of the random numbers, ours and the model's
    #[arg(long, value_name = "K", default_value_t = 0)]
    rng_seed: u64,
    #[command(flatten)]
    solvers: ReaderFlags,
    #[command(flatten)]
    chat: ChatFlags,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "The language model")]
struct ChatFlags {
    /// The base of an OpenAI-compatible API, such as http://127.0.0.1:8080/v1 [env: SMTQUAKE_MODEL_URL,
    /// OPENAI_BASE_URL]
    #[arg(long, value_name = "URL")]
    url: Option<String>,
    /// The model's name, where the server has several [env: SMTQUAKE_MODEL]
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// The server's key. Other users of a machine can see flags, so prefer --api-key-env [env: SMTQUAKE_API_KEY;
    /// OPENAI_API_KEY, only for OPENAI_BASE_URL or else OpenAI itself]
    #[arg(long, value_name = "KEY", allow_hyphen_values = true)]
    api_key: Option<String>,
    /// The environment variable that holds the server's key
    #[arg(long, value_name = "NAME", conflicts_with = "api_key")]
    api_key_env: Option<String>,
    /// The longest wait for one reply, or for a server that is loading its model
    #[arg(long, value_name = "T", value_parser = duration, default_value = "5m")]
    reply_timeout: Duration,
    /// How often to ask again after a time-out, a lost connection, or status 429 or 5xx [default: 4, and while
    /// the server is loading, until --reply-timeout]
    #[arg(long, value_name = "N")]
    retries: Option<u8>,
    /// The most tokens in one reply
    #[arg(long, value_name = "N", default_value_t = 2048, value_parser = clap::value_parser!(u32).range(1..))]
    max_tokens: u32,
}

pub fn run(arguments: &Arguments, json: bool) -> Result<Status> {
    let flags = arguments.chat.clone();
    let server = Server {
        url: flags.url,
        model: flags.model,
        api_key: flags.api_key,
        api_key_env: flags.api_key_env,
        reply_timeout: flags.reply_timeout,
        retries: flags.retries,
        max_tokens: flags.max_tokens,
    };
    let chat = server.open()?;
    let task = Task {
        documents: &arguments.documents,
        out: &arguments.out,
        rounds: arguments.rounds,
        samples: arguments.samples,
        excerpt: arguments.excerpt,
        rng_seed: arguments.rng_seed,
    };
    let learnt = learn(&task, chat, &arguments.solvers.open()?)?;
    if json {
        say_json(&learnt)
    } else {
        describe(&learnt)
    }
    Ok(Status::Clean)
}

fn describe(learnt: &Learnt) {
    let (out, best_round, usage) = (&learnt.out, learnt.best_round, &learnt.usage);
    for Unused { operator, reason } in &learnt.unused {
        say(format_args!("not learnt: {operator}: {reason}"));
    }
    let Round { valid, samples, .. } = &learnt.rounds[best_round - 1];
    say(format_args!(
        "wrote {out} from round {best_round}: {valid} of {samples} samples valid, {} of {}",
        learnt.used.len(),
        count(learnt.operators, "operator")
    ));
    say(format_args!(
        "tokens: {} read and {} written; replies: {}, {} of them cut off",
        usage.prompt_tokens, usage.completion_tokens, usage.replies, usage.cut_off
    ));
}
