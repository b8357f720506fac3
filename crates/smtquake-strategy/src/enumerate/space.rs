//! All formulas of one theory or two, numbered by size, so that any of them can be made without those before it.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::hash::BuildHasher;
use std::sync::Arc;

use rustc_hash::FxBuildHasher;
use smtquake_lang::logic::Features;
use smtquake_lang::print::print_term;
use smtquake_lang::term::Args;
use smtquake_lang::theory::{OpRef, Theory};
use smtquake_lang::{Command, Dialect, Head, Rng, Script, Sort, TermId, Terms};

use super::productions::{FOCUS, Form, Production, Productions, VARIABLE};
use super::symbols::Symbols;

/// In nodes. Sizes also end where their terms can no longer be numbered.
const LARGEST: usize = 24;
const MOST_TERMS: u64 = 1 << 62;
/// The nonterminal of formulas.
pub const FORMULA: usize = 0;

/// A term as the numbers of its productions, in prefix order. Its length is the term's size.
pub type Derivation = Vec<u16>;

pub struct Space {
    /// As in "all string formulas".
    pub name: String,
    /// Two spaces that number their formulas alike have the same.
    pub fingerprint: u64,
    pub terms: Arc<Terms>,
    pub declarations: Vec<Command>,
    pub variables: Vec<TermId>,
    pub constants: Vec<TermId>,
    pub sorts: Vec<Sort>,
    /// Its theories and sorts.
    pub features: Features,
    productions: Vec<Production>,
    /// The marks that each formula has.
    required: u8,
    /// An operator and a constant that are written as another constant is, such as `(- 1)`.
    spelt_as_constants: Vec<[u16; 2]>,
    /// By nonterminal: its productions, and for each size the number of its terms.
    choices: Vec<Vec<u16>>,
    counts: Vec<[u64; LARGEST + 1]>,
    /// By production, argument and size: the ways to fill the arguments from that one on.
    fillings: Vec<Vec<[u64; LARGEST + 1]>>,
}

impl Space {
    /// With a focus, each formula has one of its operators. `None` if the dialect has no such formula.
    pub fn new(theories: &[Theory], dialect: &Dialect, focus: &[OpRef]) -> Option<Space> {
        let symbols = Symbols::of(theories, dialect)?;
        let mut terms = Terms::fork(&symbols.terms);
        let grammar = Productions::of(&symbols, &mut terms, dialect, focus);
        let required =
            ((1 << symbols.sides.len()) - 1) | VARIABLE | (FOCUS * u8::from(!focus.is_empty()));
        (grammar.joins_sides() && grammar.all.iter().fold(0, |all, it| all | it.marks) == required)
            .then_some(())?;
        let Productions {
            sorts,
            all: productions,
            ..
        } = grammar;

        let mut choices = vec![Vec::new(); 2 * sorts.len()];
        (0..)
            .zip(&productions)
            .for_each(|(number, it)| choices[it.result].push(number));
        let head = Script {
            terms: symbols.terms.clone(),
            commands: symbols.declarations.clone(),
            doubt: None,
        };
        let mut features = Features::of_script(&head);
        features.theories.extend(theories);
        let mut name = format!("{} formulas", symbols.adjective);
        if !focus.is_empty() {
            let names = BTreeSet::from_iter(focus.iter().map(|op| format!("`{}`", op.name())));
            name += &format!(" with {}", Vec::from_iter(names).join(" or "));
        }
        let mut space = Space {
            name,
            fingerprint: fingerprint(&productions, &sorts, &terms),
            terms: Arc::new(terms),
            variables: symbols.variables.concat(),
            declarations: symbols.declarations,
            constants: symbols.constants,
            features,
            required,
            spelt_as_constants: Vec::new(),
            counts: vec![[0; LARGEST + 1]; choices.len()],
            fillings: productions
                .iter()
                .map(|it| vec![[0; LARGEST + 1]; it.args.len() + 1])
                .collect(),
            choices,
            productions,
            sorts,
        };
        space.count_all();
        space.spelt_as_constants = space.find_spelt_as_constants();
        dialect.lacks(&space.features).is_none().then_some(space)
    }

    fn find_spelt_as_constants(&self) -> Vec<[u16; 2]> {
        let mut terms = Terms::fork(&self.terms);
        let constants = Vec::from_iter(self.constants.iter().map(|&it| print_term(&terms, it)));
        let ranks = |nonterminal: usize| {
            (0..self.counts[nonterminal][2]).map(move |rank| self.unrank(nonterminal, 2, rank))
        };
        let is_constant = |pair: &Derivation| {
            let term = self.build(pair, &mut terms);
            constants.contains(&print_term(&terms, term))
        };
        (0..self.sorts.len())
            .flat_map(ranks)
            .filter(is_constant)
            .map(|it| [it[0], it[1]])
            .collect()
    }

    fn count_all(&mut self) {
        for size in 0..LARGEST {
            for (production, fillings) in self.productions.iter().zip(&mut self.fillings) {
                fillings[production.args.len()][size] = u64::from(size == 0);
                for (place, &arg) in production.args.iter().enumerate() {
                    let ways = (1..=size).map(|own| {
                        self.counts[arg][own].saturating_mul(fillings[place + 1][size - own])
                    });
                    fillings[place][size] = ways.fold(0, u64::saturating_add);
                }
                let count = &mut self.counts[production.result][size + 1];
                *count = count.saturating_add(fillings[0][size]);
            }
        }
    }

    /// How many terms of this size there are, before renaming and commutativity. `None` past the largest size.
    pub fn count(&self, nonterminal: usize, size: usize) -> Option<u64> {
        self.counts[nonterminal]
            .get(size)
            .copied()
            .filter(|&it| it < MOST_TERMS)
    }

    /// The term of this number, which is below the count.
    pub fn unrank(&self, nonterminal: usize, size: usize, rank: u64) -> Derivation {
        let mut derivation = Vec::with_capacity(size);
        self.derive(nonterminal, size, rank, &mut derivation);
        derivation
    }

    fn derive(&self, nonterminal: usize, size: usize, mut rank: u64, derivation: &mut Derivation) {
        // Takes the ways of each option off the rank, up to the one that has it.
        let holds =
            |rank: &mut u64, ways: u64| rank.checked_sub(ways).map(|rest| *rank = rest).is_none();
        let mut choices = self.choices[nonterminal].iter().copied();
        let number = choices
            .find(|&it| holds(&mut rank, self.fillings[usize::from(it)][0][size - 1]))
            .expect("the rank is below the count");
        derivation.push(number);
        let mut left = size - 1;
        for (&arg, later) in self
            .production(number)
            .args
            .iter()
            .zip(&self.fillings[usize::from(number)][1..])
        {
            let own = (1..=left)
                .find(|&own| {
                    holds(
                        &mut rank,
                        self.counts[arg][own].saturating_mul(later[left - own]),
                    )
                })
                .expect("the rank is below the count");
            self.derive(arg, own, rank % self.counts[arg][own], derivation);
            (rank, left) = (rank / self.counts[arg][own], left - own);
        }
    }

    /// Each term of this size is as likely as any other.
    pub fn draw(&self, nonterminal: usize, size: usize, rng: &mut Rng) -> Option<Derivation> {
        let count = self.count(nonterminal, size).filter(|&it| it > 0)?;
        Some(self.unrank(nonterminal, size, rng.below(count as usize) as u64))
    }

    /// The formula that a string variable is in this regular expression, since solvers do not compare those.
    pub fn membership(&self, expression: &[u16]) -> Option<Derivation> {
        let number = |is_wanted: &dyn Fn(&Production) -> bool| {
            self.productions
                .iter()
                .position(is_wanted)
                .map(|it| it as u16)
        };
        let is_in = number(
            &|it| matches!(it.form, Form::Application(Head::Op(op, _)) if op.name() == "str.in_re"),
        )?;
        let variable = number(&|it| {
            matches!(it.form, Form::Variable(..)) && self.sorts[it.result] == Sort::String
        })?;
        Some([&[is_in, variable], expression].concat())
    }

    /// Apart from those that every space has.
    pub fn operator_count(&self) -> usize {
        let names = self.productions.iter().filter_map(|it| match it.form {
            Form::Application(Head::Op(op, _)) if op.theory != Theory::Core => Some(op.index),
            _ => None,
        });
        BTreeSet::from_iter(names).len()
    }

    fn production(&self, number: u16) -> &Production {
        &self.productions[usize::from(number)]
    }

    /// Whether these terms together have a variable, each of the theories, and an operator of the focus.
    pub fn is_met_by<'d>(&self, productions: impl IntoIterator<Item = &'d u16>) -> bool {
        productions
            .into_iter()
            .fold(0, |all, &it| all | self.production(it).marks)
            == self.required
    }

    /// Whether it is the one that is listed, of all formulas that renaming and commutativity make of it.
    pub fn is_listed(&self, formula: &[u16]) -> bool {
        let pair_bit = |&number: &u16| match self.production(number).form {
            Form::Variable(_, pair, _) => 1u32 << pair,
            _ => 0,
        };
        let pairs = formula.iter().map(pair_bit).fold(0, |all, bit| all | bit);
        let mut renamings = (0..=pairs).filter(|swapped| swapped & !pairs == 0);
        self.is_met_by(formula)
            && self.is_well_bound(formula)
            && !self.spells_a_constant(formula)
            && renamings.all(|swapped| {
                let renamed = self.normal_form(formula, swapped);
                if swapped == 0 {
                    renamed == formula
                } else {
                    renamed[..] >= *formula
                }
            })
    }

    /// Whether it has an application that is written as one of the constants is, such as `(- 1)`.
    pub fn spells_a_constant(&self, formula: &[u16]) -> bool {
        formula
            .windows(2)
            .any(|pair| self.spelt_as_constants.iter().any(|it| it == pair))
    }

    /// With the variables of these pairs swapped, and commuting arguments in order.
    pub fn normal_form(&self, derivation: &[u16], swapped: u32) -> Derivation {
        let mut normal = derivation.to_vec();
        self.normalize(&mut normal, swapped);
        normal
    }

    /// Gives the size of the first term.
    fn normalize(&self, rest: &mut [u16], swapped: u32) -> usize {
        let production = self.production(rest[0]);
        if let Form::Variable(_, pair, is_second) = production.form
            && swapped >> pair & 1 == 1
        {
            rest[0] = if is_second { rest[0] - 1 } else { rest[0] + 1 };
        }
        let [mut before_last, mut last, mut end] = [1; 3];
        for _ in &production.args {
            (before_last, last, end) = (last, end, end + self.normalize(&mut rest[end..], swapped));
        }
        if production.is_commutative && rest[before_last..last] > rest[last..end] {
            rest[before_last..end].rotate_left(last - before_last);
        }
        end
    }

    /// Whether the bound variable is only inside quantifiers, which all use it, so that none is inside another.
    pub fn is_well_bound(&self, derivation: &[u16]) -> bool {
        // The terms that the open quantifier still lacks, and whether it has had its variable.
        let (mut lacking, mut is_used) = (0, true);
        derivation.iter().all(|&number| {
            let (production, is_inside) = (self.production(number), lacking > 0);
            if is_inside {
                lacking = lacking + production.args.len() - 1;
            }
            match production.form {
                Form::Quantifier(..) if !is_inside => (lacking, is_used) = (1, false),
                Form::Bound(_) if is_inside => is_used = true,
                Form::Quantifier(..) | Form::Bound(_) => return false,
                _ => {}
            }
            lacking > 0 || is_used
        })
    }

    /// Whether an operator has only constants below it, as one of regular expressions mostly must.
    pub fn has_ground_application(&self, derivation: &[u16]) -> bool {
        let mut has_variable = Vec::new();
        derivation.iter().rev().any(|&number| {
            let production = self.production(number);
            let below = has_variable
                .drain(has_variable.len() - production.args.len()..)
                .fold(false, |any, own| any | own);
            has_variable.push(below || production.marks & VARIABLE != 0);
            !below && !production.args.is_empty() && self.sorts[production.result] != Sort::RegLan
        })
    }

    /// `terms` is a fork of the space's arena.
    pub fn build(&self, derivation: &[u16], terms: &mut Terms) -> TermId {
        let mut stack = Vec::with_capacity(derivation.len());
        for &number in derivation.iter().rev() {
            let production = self.production(number);
            let args = Args::from_iter(stack.drain(stack.len() - production.args.len()..).rev());
            stack.push(match &production.form {
                Form::Leaf(term) | Form::Variable(term, ..) | Form::Bound(term) => *term,
                Form::Quantifier(binder, variable) => {
                    terms.quantify(*binder, &[*variable], args[0])
                }
                Form::Application(head) => {
                    terms.make(head.clone(), &args, self.sorts[production.result].clone())
                }
            });
        }
        stack[0]
    }
}

fn fingerprint(productions: &[Production], sorts: &[Sort], terms: &Terms) -> u64 {
    let mut text = Vec::from_iter(sorts.iter().map(Sort::to_string)).concat();
    for production in productions {
        let _ = match &production.form {
            Form::Leaf(term) | Form::Variable(term, ..) | Form::Bound(term) => {
                write!(text, "{}", print_term(terms, *term))
            }
            Form::Quantifier(binder, _) => write!(text, "{binder:?}"),
            Form::Application(head) => write!(text, "{head:?}"),
        };
        let _ = write!(
            text,
            "{:?}",
            (
                production.result,
                &production.args,
                production.is_commutative,
                production.marks
            )
        );
    }
    FxBuildHasher.hash_one(text)
}
