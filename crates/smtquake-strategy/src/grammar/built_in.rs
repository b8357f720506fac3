//! Each theory's generator: its rows of the operator table, applied at a few sorts and written as a file.

use std::sync::{Arc, OnceLock};

use smtquake_lang::print::print_term;
use smtquake_lang::read::read_script;
use smtquake_lang::sample::{self, Dictionary};
use smtquake_lang::term::Symbol;
use smtquake_lang::theory::{self, Instance, OpRef, Theory};
use smtquake_lang::{Command, Rng, Sort, TermId, Terms, Value};

use super::compile::has_literals;
use super::{Grammar, VERSION, rule_name};

/// Draws of an operator's sorts and indices for one rule, and the most forms kept of them.
const DRAWS: usize = 60;
const FORMS: usize = 2;

/// What the table cannot say of a theory.
#[derive(Default)]
struct Setting {
    /// Besides Bool; the theory's own come first.
    sorts: &'static [&'static str],
    /// Operators of other theories that its formulas need.
    borrowed: &'static str,
    declarations: &'static str,
    /// Binders and declared symbols, each with its rule.
    productions: &'static [(&'static str, &'static str)],
}

fn setting(theory: Theory) -> Setting {
    let plain = |sorts, borrowed| Setting {
        sorts,
        borrowed,
        ..Setting::default()
    };
    match theory {
        Theory::Core => plain(&[], ""),
        Theory::Ints => plain(&["Int"], ""),
        Theory::Reals => plain(&["Real", "Int"], "+ - * < <= > >="),
        Theory::Transcendentals => plain(&["Real"], "+ - * < <="),
        Theory::BitVectors => plain(&["(_ BitVec 8)", "(_ BitVec 4)", "(_ BitVec 1)", "Int"], ""),
        Theory::Floats => plain(
            &[
                "Float32",
                "(_ FloatingPoint 3 5)",
                "RoundingMode",
                "(_ BitVec 8)",
                "(_ BitVec 32)",
                "Real",
            ],
            "",
        ),
        Theory::Arrays => plain(
            &[
                "(Array Int Int)",
                "(Array Int Bool)",
                "(Array (_ BitVec 2) (_ BitVec 2))",
                "Int",
                "(_ BitVec 2)",
            ],
            "+ <",
        ),
        Theory::Strings => plain(&["String", "RegLan", "Int"], "+ - <="),
        Theory::Sequences => plain(
            &["(Seq Int)", "(Seq Bool)", "Int", "(Array Int Int)"],
            "+ - <=",
        ),
        Theory::Sets => plain(
            &[
                "(Set Int)",
                "(Set Bool)",
                "Int",
                "(-> Int Bool)",
                "(-> Int Int)",
                "(-> Int Int Int)",
            ],
            "+ <=",
        ),
        Theory::Relations => plain(
            &[
                "(Relation Int Int)",
                "(Relation Int)",
                "(Relation Int Int Int Int)",
                "(Set (Relation Int Int))",
                "(Tuple Int Int)",
                "(Tuple Int)",
                "Int",
            ],
            "set.union set.inter set.minus set.singleton set.member set.subset tuple",
        ),
        Theory::Bags => plain(
            &[
                "(Bag Int)",
                "(Table Int)",
                "(Table Int Int)",
                "(Tuple Int)",
                "(Tuple Int Int)",
                "Int",
                "(-> Int Bool)",
                "(-> Int Int)",
                "(-> Int Int Int)",
            ],
            "+ <= tuple",
        ),
        Theory::FiniteFields => plain(
            &[
                "(_ FiniteField 5)",
                "(_ FiniteField 2)",
                "(_ FiniteField 257)",
            ],
            "",
        ),
        Theory::HigherOrder => Setting {
            productions: &[("<Bool>", "(= <Fun-Int-Int> <Fun-Int-Int>)")],
            ..plain(&["(-> Int Int)", "(-> Int Bool)", "Int"], "+ <=")
        },
        Theory::Uninterpreted => Setting {
            declarations: "(declare-sort Thing 0)\n(declare-fun f (Thing) Thing)\n(declare-fun g (Thing Int) Thing)\n\
                (declare-fun h (Thing) Int)\n(declare-fun k (Int Bool) Int)\n(declare-fun p (Thing) Bool)\n",
            productions: &[
                ("<Thing>", "(f <Thing>) :weight 3"),
                ("<Thing>", "(g <Thing> <Int>) :weight 2"),
                ("<Int>", "(h <Thing>) :weight 3"),
                ("<Int>", "(k <Int> <Bool>) :weight 2"),
                ("<Bool>", "(p <Thing>) :weight 3"),
            ],
            ..plain(&["Thing", "Int"], "+ <=")
        },
        Theory::Datatypes => Setting {
            declarations: "(declare-datatypes ((Plant 0))\n  \
                (((bud) (fruit (ripe Bool) (mass Int)) (fork (near Plant) (far Plant)))))\n",
            productions: &[
                ("<Plant>", "bud"),
                ("<Plant>", "(fruit <Bool> <Int>) :weight 2"),
                ("<Plant>", "(fork <Plant> <Plant>) :weight 3"),
                ("<Plant>", "(near <Plant>)"),
                ("<Plant>", "(far <Plant>)"),
                ("<Plant>", "((_ update near) <Plant> <Plant>)"),
                ("<Int>", "(mass <Plant>) :weight 2"),
                (
                    "<Int>",
                    "(match <Plant> ((bud <Int>) ((fruit r m) <Int>) ((fork a b) <Int>)))",
                ),
                ("<Bool>", "(ripe <Plant>)"),
                ("<Bool>", "((_ is bud) <Plant>)"),
                ("<Bool>", "((_ is fork) <Plant>) :weight 2"),
                (
                    "<Bool>",
                    "(match <Plant> (((fork a b) <Bool>) (other <Bool>)))",
                ),
            ],
            ..plain(
                &["Plant", "(Tuple Int Bool)", "(Nullable Int)", "Int"],
                "+ <=",
            )
        },
        Theory::Quantifiers => Setting {
            productions: &[
                ("<Bool>", "(forall ((x Int)) <Bool>) :weight 8"),
                ("<Bool>", "(exists ((x Int)) <Bool>) :weight 8"),
                ("<Bool>", "(forall ((x Real) (p Bool)) <Bool>) :weight 4"),
                ("<Bool>", "(exists ((x Real)) <Bool>) :weight 4"),
                ("<Bool>", "(forall ((x (_ BitVec 4))) <Bool>) :weight 4"),
                ("<Bool>", "(exists ((x (_ BitVec 4))) <Bool>) :weight 4"),
            ],
            ..plain(
                &["Int", "Real", "(_ BitVec 4)"],
                "not and or + - < bvadd bvand bvult",
            )
        },
    }
}

/// Panics on a slip in the settings above, which a test rules out.
pub fn built_in(theory: Theory) -> &'static Arc<Grammar> {
    static ALL: [OnceLock<Arc<Grammar>>; Theory::ALL.len()] =
        [const { OnceLock::new() }; Theory::ALL.len()];
    ALL[theory as usize].get_or_init(|| {
        Arc::new(Grammar::read(&built_in_text(theory)).expect("a built-in grammar is well sorted"))
    })
}

pub fn built_in_text(theory: Theory) -> String {
    let setting = setting(theory);
    let sorts = read_sorts(&setting);
    let is_borrowed = |op: OpRef| {
        let mut borrowed = setting.borrowed.split(' ').chain(["ite"]);
        borrowed.any(|name| name == op.name())
    };
    let is_equality = |op: OpRef| matches!(op.name(), "=" | "distinct");
    let is_used =
        |op: &OpRef| op.generated && !is_equality(op) && (op.theory == theory || is_borrowed(op));
    let operators: Vec<OpRef> = theory::all().iter().filter(is_used).collect();

    let mut text = format!(
        "; The generator of the theory `{}`.\n(grammar {VERSION})\n",
        theory.name()
    );
    text += setting.declarations;
    for sort in &sorts {
        let name = name_of(sort);
        let written = operators.iter().flat_map(|op| forms(op, sort, &sorts));
        let mut productions: Vec<String> = written.collect();
        let declared = setting.productions.iter().filter(|(rule, _)| *rule == name);
        productions.extend(declared.map(|(_, production)| production.to_string()));
        match sort {
            Sort::Bool => productions.extend(equalities(&sorts, productions.len())),
            Sort::Fun(function) => {
                let numbered = function.params.iter().enumerate();
                let params = numbered.map(|(place, sort)| format!("(x{place} {sort})"));
                let params: Vec<String> = params.collect();
                productions.push(format!(
                    "(lambda ({}) {})",
                    params.join(" "),
                    name_of(&function.result)
                ));
            }
            _ => {}
        }
        productions.extend(leaves(sort, productions.len()));
        text += &format!("\n(rule {name} {sort}\n  {})\n", productions.join("\n  "));
    }
    text
}

fn read_sorts(setting: &Setting) -> Vec<Sort> {
    let params = setting.sorts.join(" ");
    let script = read_script(&format!(
        "{}(declare-fun all (Bool {params}) Bool)",
        setting.declarations
    ));
    let script = script.expect("a built-in grammar's sorts are known");
    match script.commands.last() {
        Some(Command::Declare(all)) => script.terms.symbol(*all).params.clone(),
        _ => Vec::new(),
    }
}

fn name_of(sort: &Sort) -> String {
    rule_name(&sort.to_string())
}

/// Solvers refuse `=` and `ite` on the others, and variables for regular expressions.
fn is_ordinary(sort: &Sort) -> bool {
    !matches!(sort, Sort::RegLan | Sort::Fun(_))
}

/// Through these the operators of other sorts come into formulas, so they outweigh the predicates.
fn equalities(sorts: &[Sort], predicates: usize) -> Vec<String> {
    let numbered = sorts.iter().enumerate();
    let compared = numbered.filter(|(_, sort)| is_ordinary(sort));
    let both = |(position, sort): (usize, &Sort)| {
        let (name, weight) = (name_of(sort), 1 + predicates / 6);
        let weight = [1, 3 * weight, weight][position.min(2)];
        [
            weighted(format!("(= {name} {name})"), weight),
            weighted(format!("(distinct {name} {name})"), weight / 2),
        ]
    };
    compared.flat_map(both).collect()
}

fn leaves(sort: &Sort, others: usize) -> Vec<String> {
    let weight = if *sort == Sort::Bool {
        1
    } else {
        2 + others / 4
    };
    let variable = (*sort != Sort::RegLan).then(|| weighted(":variable".into(), weight));
    let literal = has_literals(sort).then(|| weighted(":literal".into(), weight / 2));
    variable.into_iter().chain(literal).collect()
}

fn weighted(production: String, weight: usize) -> String {
    if weight > 1 {
        format!("{production} :weight {weight}")
    } else {
        production
    }
}

/// Applications of the operator that have this sort, with arguments among the sorts.
fn forms(op: OpRef, sort: &Sort, sorts: &[Sort]) -> Vec<String> {
    let gives_anything = op.may_give(&Sort::Bool) && op.may_give(&Sort::RegLan);
    if !op.may_give(sort) || (gives_anything && !is_ordinary(sort)) {
        return Vec::new();
    }
    let ordinary: Vec<&Sort> = sorts.iter().filter(|sort| is_ordinary(sort)).collect();
    let mut any_sort = |rng: &mut Rng| ordinary[rng.below(ordinary.len())].clone();
    let (mut rng, mut forms) = (Rng::new(0), Vec::new());
    for _ in 0..DRAWS {
        let instance = op.instantiate(Some(sort), &mut rng, &mut any_sort);
        let form = instance.and_then(|instance| application(op, &instance, sorts, &mut rng));
        forms.extend(form.filter(|form| !forms.contains(form)));
        if forms.len() == FORMS {
            break;
        }
    }
    forms
}

fn application(op: OpRef, instance: &Instance, sorts: &[Sort], rng: &mut Rng) -> Option<String> {
    let mut terms = Terms::default();
    let argument = |(place, sort): (usize, &Sort)| {
        if op.wants_literal(place) {
            return literal(&mut terms, sort, place, rng);
        }
        let rule = terms.add_symbol(Symbol::new(name_of(sort), Vec::new(), sort.clone()));
        sorts.contains(sort).then(|| terms.call(rule, &[]))
    };
    let made = instance.args.iter().enumerate().map(argument);
    let args: Vec<TermId> = made.collect::<Option<_>>()?;
    let term = terms.apply(op, &instance.indices, &args, Some(&instance.result))?;
    Some(print_term(&terms, term))
}

/// An argument that has to be a literal. Solvers take few exponents and ends of ranges.
fn literal(terms: &mut Terms, sort: &Sort, place: usize, rng: &mut Rng) -> Option<TermId> {
    let value = match sort {
        Sort::Int => Value::int(rng.between(2, 3)),
        Sort::Real => Value::rational(rng.between(2, 3)),
        Sort::String => Value::string(rng.one_of([["0", "a"], ["b", "z"]][place.min(1)])),
        _ if has_literals(sort) => {
            return sample::literal(terms, sort, &Dictionary::default(), rng);
        }
        _ => return None,
    };
    terms.literal(&value, sort)
}
