//! How much of the corpus is sort-checked, and how many of the solvers' models of it are decided.
//!
//! `cargo bench -p smtquake-lang --bench corpus -- [SOLVER:FOLDER]…`. Solvers' output is kept under
//! `target/tmp`, so a second run costs no solver time.

#[path = "../tests/support/mod.rs"]
mod support;

use std::fs;
use std::hash::BuildHasher;
use std::path::Path;
use std::time::Duration;

use smtquake_lang::Script;
use smtquake_lang::eval::{Truth, partial_applications, refute, satisfies};
use smtquake_lang::logic::Features;
use smtquake_lang::print::print_term;
use smtquake_lang::read::{read_model, read_source};
use smtquake_lang::sexpr::Forest;
use smtquake_lang::theory::Theory;
use smtquake_solver::{Answer, CheckReply, Ending, Needs, Plan, Reply, Run};
use support::corpus::{self, File};
use support::peer::{self, NEWEST_BITWUZLA, NEWEST_CVC5, NEWEST_Z3, Peer};
use support::quiet::for_solver;

const TIME: Duration = Duration::from_secs(1);

#[derive(Default)]
struct Tally {
    accepted: usize,
    sorted: usize,
    /// Files with a `sat`, and those whose every model is decided; quantifier-free ones first.
    satisfiable: [(usize, usize); 2],
    /// Quantifier-free files that are decided only with the solver's replies to `get-value`.
    with_values: usize,
    false_models: usize,
    refuted: usize,
}

fn main() {
    let words = std::env::args().skip(1);
    let mut pairs: Vec<String> = words.filter(|word| !word.starts_with('-')).collect();
    if pairs.is_empty() {
        let own = [
            (NEWEST_Z3, "smtlib"),
            (NEWEST_Z3, "z3"),
            (NEWEST_CVC5, "cvc5"),
            (NEWEST_BITWUZLA, "bitwuzla"),
        ];
        pairs = own
            .map(|(solver, folder)| format!("{solver}:{folder}"))
            .into();
    }
    for pair in pairs {
        let (solver, folder) = pair.split_once(':').expect("an argument is SOLVER:FOLDER");
        let (peer, mut tally) = (Peer::open(solver), Tally::default());
        corpus::files(folder)
            .iter()
            .for_each(|file| measure(&peer, file, &mut tally));
        let [(plain, plain_decided), (quantified, quantified_decided)] = tally.satisfiable;
        println!(
            "== {} on {folder}: {} of {} accepted files sort-check; decided {plain_decided} of {plain} \
             quantifier-free ({} with get-value) and {quantified_decided} of {quantified} quantified sat files; {} false models; \
             {} sat answers refuted",
            peer.name,
            tally.sorted,
            tally.accepted,
            plain_decided + tally.with_values,
            tally.false_models,
            tally.refuted
        );
    }
}

fn measure(peer: &Peer, file: &File, tally: &mut Tally) {
    let Ok(forest) = Forest::read(&file.text) else {
        let reply = ask(
            peer,
            file,
            &file.text,
            Plan {
                checks: file.text.matches("(check-sat").count(),
                models: false,
            },
        );
        if reply.rejection.is_none() {
            tally.accepted += 1;
            println!("unread {}", file.name);
        }
        return;
    };
    let (text, checks) = for_solver(&forest, true);
    let reply = ask(
        peer,
        file,
        &text,
        Plan {
            checks,
            models: true,
        },
    );
    if reply.rejection.is_some() {
        return;
    }
    tally.accepted += 1;
    let is_sat = |(_, check): &(usize, &CheckReply)| check.trusted && check.answer == Answer::Sat;
    let satisfied: Vec<_> = reply.checks.iter().enumerate().filter(is_sat).collect();
    let (quantified, decided) = match read_source(&forest) {
        Err(error) => {
            println!("unsorted {}:{error}", file.name);
            (
                ["(forall", "(exists"]
                    .iter()
                    .any(|word| text.contains(word)),
                false,
            )
        }
        Ok(source) => {
            tally.sorted += 1;
            if source.has_escapes && !peer.dialect.standard_strings {
                return;
            }
            let quantified = Features::of_script(&source.script).has(Theory::Quantifiers);
            let verdicts = satisfied
                .iter()
                .map(|&check| judge(peer, file, &source.script, check, tally));
            let reason = verdicts.fold(None, |first, verdict| first.or(verdict.err()));
            if let Some(reason) = &reason {
                println!(
                    "unknown{} {}: {reason}",
                    if quantified { "-quantified" } else { "" },
                    file.name
                );
            }
            if reason.is_some() && !quantified {
                let is_decided = |&(index, _): &(usize, _)| {
                    let check = ask_for_values(peer, file, &text, &source.script, index);
                    check.is_some_and(|check| {
                        judge(peer, file, &source.script, (index, &check), tally).is_ok()
                    })
                };
                let decided = satisfied.iter().all(is_decided);
                tally.with_values += usize::from(decided);
            }
            (quantified, reason.is_none())
        }
    };
    if !satisfied.is_empty() {
        let counts = &mut tally.satisfiable[usize::from(quantified)];
        *counts = (counts.0 + 1, counts.1 + usize::from(decided));
    }
}

/// Fails with the reason why the model is not decided.
fn judge(
    peer: &Peer,
    file: &File,
    script: &Script,
    (index, check): (usize, &CheckReply),
    tally: &mut Tally,
) -> Result<(), String> {
    script.doubt.clone().map_or(Ok(()), Err)?;
    let query = script.query(index);
    if refute(&script.terms, &query.assertions).is_some() {
        tally.refuted += 1;
        println!("refuted {} check {index}", file.name);
    }
    let text = check.model.as_deref().ok_or("no model was printed")?;
    let read = read_model(text, script, &query, peer.escapes())
        .map_err(|error| format!("model {error}"))?;
    let fault = match (
        read.ill_sorted,
        satisfies(script, &query, &read.terms, &read.model),
    ) {
        (Some(fault), _) => fault,
        (_, Truth::False(position)) => print_term(&read.terms, query.assertions[position]),
        (_, Truth::True) => return Ok(()),
        (_, Truth::Unknown(reason)) => {
            let warning = read.skipped.map(|error| format!(" (model {error})"));
            let skipped = warning.unwrap_or_default();
            return Err(reason.explain(&read.terms) + &skipped);
        }
    };
    tally.false_models += 1;
    println!("false {} check {index}: {fault:.300}", file.name);
    Ok(())
}

/// Runs the text again up to one check, and adds the values of its partial applications to the model.
fn ask_for_values(
    peer: &Peer,
    file: &File,
    text: &str,
    script: &Script,
    index: usize,
) -> Option<CheckReply> {
    let wanted = partial_applications(&script.terms, &script.query(index).assertions);
    let wanted: Vec<String> = wanted
        .into_iter()
        .map(|term| print_term(&script.terms, term))
        .collect();
    let up_to_checks = text.split_inclusive("(get-model)\n");
    let start: String = up_to_checks.take(index + 1).collect();
    let plan = Plan {
        checks: index + 1,
        models: true,
    };
    let run = run(
        peer,
        file,
        &format!("{start}(get-value ({}))", wanted.join(" ")),
        plan,
    );
    let mut check = peer.solver.read(&run, &plan).checks.pop()?;
    let output = String::from_utf8_lossy(&run.stdout);
    let values = Forest::read(&output)
        .ok()?
        .roots()
        .last()
        .filter(|last| last.head().is_none())?
        .span();
    check.model.as_mut()?.push_str(&output[values]);
    Some(check)
}

fn ask(peer: &Peer, file: &File, text: &str, plan: Plan) -> Reply {
    peer.solver.read(&run(peer, file, text, plan), &plan)
}

fn run(peer: &Peer, file: &File, text: &str, plan: Plan) -> Run {
    let first_line = peer.solver.seed_arguments(&file.text).into_iter().next();
    let mut arguments = first_line.unwrap_or_default();
    let needs = Needs {
        incremental: plan.checks > 1 || text.contains("(push"),
        higher_order: text.contains("HO_"),
        ..peer::all_needs()
    };
    arguments.extend(peer.solver.arguments(&needs));
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"))
        .join("corpus")
        .join(&peer.name);
    let key = rustc_hash::FxBuildHasher.hash_one((text, &arguments));
    let path = folder.join(format!("{}.{key:x}", file.name.replace('/', "-")));
    let kept = fs::read_to_string(&path).unwrap_or_else(|_| {
        let run = peer::run(&peer.solver, &arguments, text, TIME);
        let status = match run.ending {
            Ending::Exit(status) => status.to_string(),
            Ending::Signal(signal) => (128 + signal).to_string(),
            _ => "limit".into(),
        };
        let stdout = String::from_utf8_lossy(&run.stdout);
        let stderr = String::from_utf8_lossy(&run.stderr);
        let kept = format!("{status}\0{stderr}\0{stdout}");
        fs::create_dir_all(&folder)
            .and_then(|()| fs::write(&path, &kept))
            .unwrap();
        kept
    });
    let [status, stderr, stdout] = kept.splitn(3, '\0').collect::<Vec<_>>()[..] else {
        panic!("{} is damaged; delete it", path.display())
    };
    let ending = status.parse().map_or(Ending::TimeLimit, Ending::Exit);
    Run {
        stdout: stdout.into(),
        stderr: stderr.into(),
        ending,
        wall: TIME,
        cpu: TIME,
    }
}
