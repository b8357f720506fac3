//! Changes to a file's text that keep its meaning, as in "Mariposa: Measuring SMT Instability in Automated Program
//! Verification". They need no sorts, so they work on files that only the solver can read.

use std::collections::{HashMap, HashSet};

use smtquake_lang::sexpr::{Forest, Kind, Sexpr};
use smtquake_lang::{Rng, theory};

use crate::document::{Patch, patched};

/// Their words are no symbols of the script.
const WITHOUT_TERMS: &str =
    "set-logic set-option set-info get-info get-option check-sat-using apply set-simplifier";
/// A script that binds one of these may mean the solver's own elsewhere.
const BUILT_IN: &str = "_ ! as let forall exists lambda match par true false Bool Int Real String RegLan RoundingMode Array Seq Set \
    Bag Tuple List Float16 Float32 Float64 Float128 RNE RNA RTP RTN RTZ";
const NAMING_KEYWORDS: &str = ":named :qid :skolemid :lblpos :lblneg :id";

fn is_among(word: &str, words: &str) -> bool {
    words.split_whitespace().any(|it| it == word)
}

/// Between two commands of other kinds, the declarations come first and the assertions in a random order.
pub fn shuffled(forest: &Forest, rng: &mut Rng) -> String {
    let mut uses = HashMap::<&str, usize>::new();
    forest
        .preorder()
        .filter_map(Sexpr::symbol)
        .for_each(|it| *uses.entry(it).or_default() += 1);
    // A later command may use the name that an assertion gives.
    let is_movable = |command: Sexpr| {
        command
            .descendants()
            .flat_map(|it| after_keywords(it, ":named"))
            .all(|name| uses[name] == 1)
    };
    let (mut commands, mut assertions) = (Vec::new(), Vec::new());
    for command in forest.roots() {
        match command.head().unwrap_or_default() {
            "assert" if is_movable(command) => assertions.push(command.text()),
            head if head.starts_with("declare-")
                || head.starts_with("define-")
                || head == "assert" =>
            {
                commands.push(command.text())
            }
            _ => {
                rng.shuffle(&mut assertions);
                commands.append(&mut assertions);
                commands.push(command.text());
            }
        }
    }
    commands.append(&mut assertions);
    command_lines(forest) + &commands.join("\n") + "\n"
}

/// With this seed in each of these options.
pub fn reseeded(forest: &Forest, options: &[&str], seed: u32) -> String {
    let is_seed = |command: &Sexpr| {
        command.head() == Some("set-option")
            && command
                .item(1)
                .is_some_and(|it| options.contains(&it.text().trim_start_matches(':')))
    };
    let settings = String::from_iter(
        options
            .iter()
            .map(|name| format!("(set-option :{name} {seed})")),
    );
    let own = forest
        .roots()
        .filter(is_seed)
        .map(|it| (it.span(), String::new()));
    let start = forest.roots().next().map_or(0, |it| it.span().start);
    patched(
        forest.text(),
        own.chain([(start..start, settings)]).collect(),
    )
}

/// A new name for each that a script declares or binds.
pub struct Renaming(HashMap<String, String>);

impl Renaming {
    /// `names` has no end and no repeat.
    pub fn of(forest: &Forest, names: impl Iterator<Item = String>) -> Renaming {
        let taken = HashSet::<&str>::from_iter(forest.preorder().filter_map(Sexpr::symbol));
        let (mut names, mut renaming) = (
            names.filter(|it| !taken.contains(it.as_str())),
            HashMap::new(),
        );
        for name in forest.preorder().flat_map(introduced) {
            if !renaming.contains_key(name)
                && !is_among(name, BUILT_IN)
                && theory::named(name).is_empty()
            {
                renaming.extend(names.next().map(|new| (name.to_owned(), new)));
            }
        }
        Renaming(renaming)
    }

    /// Of the script, or of a model of it.
    pub fn apply(&self, forest: &Forest) -> String {
        patched(
            forest.text(),
            forest.roots().flat_map(|it| self.patches(it)).collect(),
        )
    }

    /// The script without its comments, `set-info` and `echo` either. Options in a `COMMAND-LINE` comment stay.
    pub fn anonymize(&self, forest: &Forest) -> String {
        let mut text = command_lines(forest);
        for command in forest
            .roots()
            .filter(|it| !matches!(it.head(), Some("set-info" | "echo")))
        {
            let new = HashMap::<_, _>::from_iter(self.patches(command));
            let mut ends = Vec::new();
            for part in command.descendants() {
                while ends.pop_if(|end| *end <= part.span().start).is_some() {
                    text.push(')');
                }
                text.extend((!ends.is_empty() && !text.ends_with('(')).then_some(' '));
                ends.extend(part.is_list().then(|| part.span().end));
                text += if part.is_list() {
                    "("
                } else {
                    new.get(&part.span()).map_or(part.text(), String::as_str)
                };
            }
            text += &(")".repeat(ends.len()) + "\n");
        }
        text
    }

    fn patches(&self, command: Sexpr) -> Vec<Patch> {
        if command.head().is_some_and(|it| is_among(it, WITHOUT_TERMS)) {
            return Vec::new();
        }
        let lists = command.descendants().filter(|it| it.is_list());
        let own = lists.flat_map(|list| {
            // A command's name, or that of an indexed operator, is the solver's.
            let skipped = if list.head() == Some("_") {
                2
            } else {
                usize::from(list.span() == command.span())
            };
            list.items().skip(skipped)
        });
        let renamed = |atom: Sexpr| {
            let name = atom.symbol()?;
            let tester = || Some(format!("is-{}", self.0.get(name.strip_prefix("is-")?)?));
            Some((atom.span(), self.0.get(name).cloned().or_else(tester)?))
        };
        own.filter_map(renamed).collect()
    }
}

fn command_lines(forest: &Forest) -> String {
    let is_command_line =
        |line: &&str| line.trim_start().starts_with(';') && line.contains("COMMAND-LINE:");
    forest
        .text()
        .lines()
        .filter(is_command_line)
        .flat_map(|line| [line, "\n"])
        .collect()
}

fn after_keywords<'f>(list: Sexpr<'f>, keywords: &'f str) -> impl Iterator<Item = &'f str> {
    let pairs = list.items().zip(list.items().skip(1));
    pairs
        .filter(|(key, _)| key.kind() == Kind::Keyword && is_among(key.text(), keywords))
        .filter_map(|(_, name)| name.symbol())
}

/// The names that this list itself declares or binds.
fn introduced<'f>(list: Sexpr<'f>) -> Vec<&'f str> {
    let name = |it: Sexpr<'f>| it.symbol().or_else(|| it.item(0)?.symbol());
    let names_in = |list: Option<Sexpr<'f>>| {
        Vec::from_iter(list.into_iter().flat_map(Sexpr::items).filter_map(name))
    };
    let own = Vec::from_iter(list.item(1).and_then(Sexpr::symbol));
    let of_datatype = |body: Sexpr<'f>| {
        let constructors = if body.head() == Some("par") {
            body.item(2)
        } else {
            Some(body)
        };
        Vec::from_iter(
            names_in(constructors).into_iter().chain(
                constructors
                    .into_iter()
                    .flat_map(Sexpr::items)
                    .flat_map(|it| names_in(Some(it))),
            ),
        )
    };
    let items = |position| list.item(position).into_iter().flat_map(Sexpr::items);
    match list.head().unwrap_or_default() {
        "let" | "forall" | "exists" | "lambda" | "choice" | "par" => names_in(list.item(1)),
        "match" => items(2)
            .filter_map(|case| case.item(0))
            .flat_map(Sexpr::descendants)
            .filter_map(Sexpr::symbol)
            .collect(),
        "define-fun" | "define-fun-rec" | "define-sort" => [own, names_in(list.item(2))].concat(),
        "define-funs-rec" => names_in(list.item(1))
            .into_iter()
            .chain(items(1).flat_map(|it| names_in(it.item(1))))
            .collect(),
        "declare-datatype" => own
            .into_iter()
            .chain(list.item(2).into_iter().flat_map(of_datatype))
            .collect(),
        "declare-datatypes" | "declare-codatatypes" => names_in(list.item(1))
            .into_iter()
            .chain(items(2).flat_map(of_datatype))
            .collect(),
        head if head.starts_with("declare-") || head.starts_with("define-") => own,
        _ => after_keywords(list, NAMING_KEYWORDS).collect(),
    }
}

#[cfg(test)]
mod tests {
    use smtquake_lang::read::read_script;

    use super::*;

    const SCRIPT: &str = "; secret comment\n(set-info :source |secret|)(set-option :smt.random_seed 9)(declare-sort SecretSort 0)
        (declare-datatypes ((SecretList 1)) ((par (SecretT) ((secret_nil) (secret_cons (secret_head SecretT))))))
        (declare-const |secret name| (SecretList Int))(declare-const extract_me (_ BitVec 4))
        (assert (! (is-secret_cons |secret name|) :named secret_label)) ; secret
        (define-fun secret_f ((secret_x Int)) Bool (and secret_label (match |secret name| (((secret_cons secret_y) (< secret_x secret_y)) (secret_z false)))))
        (assert (forall ((secret_q Int)) (! (let ((secret_l (abs secret_q))) (secret_f secret_l)) :pattern ((secret_f secret_q)) :qid secret_id)))
        (assert (= ((_ extract 1 0) extract_me) #b01))(assert true)(push 1)(assert false)(check-sat)(echo \"secret\")";

    #[test]
    fn an_anonymous_script_has_no_name_of_its_own_and_keeps_its_patterns() {
        let forest = Forest::read(SCRIPT).unwrap();
        let text = Renaming::of(&forest, (0..).map(|it| format!("s{it}"))).anonymize(&forest);
        assert!(
            !text.to_lowercase().contains("secret") && text.contains(":pattern"),
            "{text}"
        );
        assert_eq!(read_script(&text).unwrap().query(0).assertions.len(), 5);
    }

    #[test]
    fn shuffling_keeps_scopes_and_names_before_their_uses() {
        let forest = Forest::read(SCRIPT).unwrap();
        let all = HashSet::<String>::from_iter(
            (0..20).map(|seed| shuffled(&forest, &mut Rng::new(seed))),
        );
        assert!(all.len() > 3);
        for text in all {
            assert!(
                read_script(&text).is_ok()
                    && text.contains("(push 1)\n(assert false)\n(check-sat)"),
                "{text}"
            );
        }
    }

    #[test]
    fn a_new_seed_replaces_the_file_s_own() {
        let text = reseeded(&Forest::read(SCRIPT).unwrap(), &["smt.random_seed"], 4);
        assert!(text.contains("(set-option :smt.random_seed 4)") && !text.contains("seed 9"));
    }
}
