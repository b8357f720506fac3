//! Bit-vector assertions that contradict each other, split into parts for Bitwuzla's interpolation.
//!
//! Some equations define constants step by step, as a model checker's do. One more assertion says that a term over
//! those differs from the same term with the definitions spelt out.

use smtquake_lang::question::Question;
use smtquake_lang::term::{Definition, Symbol};
use smtquake_lang::{Command, Sort, TermId, Terms};

use crate::independent::script_of;
use crate::terms::{Maker, Vocabulary};
use crate::{Case, Context, Expect};

/// Interpolants are built bit by bit, so narrow words have all the cases, and the evaluator can decide them.
const WIDTHS: [u32; 6] = [1, 2, 2, 3, 4, 6];
const SEQUENCE_CHANCE: f64 = 0.4;

struct Steps {
    terms: Terms,
    vocabulary: Vocabulary,
    sorts: [Sort; 3],
    commands: Vec<Command>,
}

impl Steps {
    fn declare(&mut self, stem: &str, sort: Sort) -> TermId {
        let (symbol, constant) = self.terms.fresh_constant(stem, sort);
        let declaration = Command::Declare(symbol);
        self.vocabulary.add_declaration(&self.terms, &declaration);
        self.commands.push(declaration);
        constant
    }

    fn sort(&self, context: &mut Context) -> Sort {
        self.sorts[context.rng.below(self.sorts.len())].clone()
    }

    fn term(&mut self, sort: &Sort, context: &mut Context) -> Option<TermId> {
        let size = context.rng.between(1, 4);
        Maker::new(&mut self.terms, &self.vocabulary, context).term(sort, size)
    }

    fn contradiction(&mut self, context: &mut Context) -> Option<Vec<TermId>> {
        for sort in self.sorts.clone() {
            self.declare("in", sort);
        }
        let (mut assertions, mut spelt_out) = (Vec::new(), Vec::new());
        for _ in 0..context.rng.between(1, 4) {
            let sort = self.sort(context);
            let value = self.term(&sort, context)?;
            let constant = self.declare("step", sort);
            assertions.push(self.terms.op("=", &[constant, value])?);
            spelt_out.push((constant, self.terms.substitute(value, &spelt_out)));
            if context.rng.chance(0.3) {
                assertions.push(self.term(&Sort::Bool, context)?);
            }
        }
        let observed = self.term(&self.sort(context), context)?;
        let again = self.terms.substitute(observed, &spelt_out);
        (again != observed).then_some(())?;
        assertions.push(self.terms.op("distinct", &[observed, again])?);
        Some(assertions)
    }

    /// By a name, so that the question need not repeat it, and a reduction changes both.
    fn assert(&mut self, body: TermId) -> TermId {
        let name = format!("part{}", self.commands.len());
        let symbol = self.terms.add_symbol(Symbol {
            definition: Some(Definition {
                params: Vec::new(),
                body,
            }),
            ..Symbol::new(name, Vec::new(), Sort::Bool)
        });
        let named = self.terms.call(symbol, &[]);
        (self.commands).extend([Command::Define(symbol), Command::Assert(named)]);
        named
    }
}

pub(super) fn make(context: &mut Context) -> Option<Case> {
    let [first, second] = [(); 2].map(|()| Sort::BitVec(context.rng.one_of(WIDTHS)));
    let mut steps = Steps {
        terms: Terms::default(),
        vocabulary: Vocabulary::new(context),
        sorts: [first, second, Sort::Bool],
        commands: vec![Command::SetOption(
            "produce-interpolants".into(),
            "true".into(),
        )],
    };
    steps.vocabulary.confine("QF_BV");
    let formulas = steps.contradiction(context)?;
    let mut assertions = Vec::from_iter(formulas.into_iter().map(|it| steps.assert(it)));
    if context.rng.chance(0.5) {
        context.rng.shuffle(&mut assertions);
    }
    // One assertion at least is left for the other side.
    assertions.truncate(1 + context.rng.below(assertions.len() - 1));
    let is_sequence = context.rng.chance(SEQUENCE_CHANCE);
    let length = match is_sequence {
        true => context.rng.one_of([1, 1, 2]),
        false => assertions.len(),
    };
    let parts = assertions.chunks(length).map(<[_]>::to_vec).collect();
    let question = Question::InterpolantsOfParts { parts, is_sequence };
    (steps.commands).extend([Command::Check, Command::Ask(question)]);
    Some(Case {
        script: script_of(steps.terms, steps.commands, context),
        expect: vec![Expect::PresumedUnsat],
    })
}
