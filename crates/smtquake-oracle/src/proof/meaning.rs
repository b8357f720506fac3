//! Gives the formulas of a proof their sorts and meanings. A variable that is free, and a symbol that the solver has
//! made up, each become a new declared symbol.

use rustc_hash::{FxHashMap, FxHashSet};
use smtquake_lang::read::ResponseReader;
use smtquake_lang::sexpr::Sexpr;
use smtquake_lang::term::{Binder, Symbol};
use smtquake_lang::{Sort, SymbolId, TermId, Terms};

use super::dag::{BINDERS, Content, Node, Variable, unquoted};
use super::inner_symbols::{self, InnerSymbol, Value};
use super::{Notation, Proof};

/// The most indices that an operator has.
const MOST_INDICES: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Variable,
    /// Only the step that brings it in knows its value.
    Skolem,
    /// A lemma may rest on its definition, which we do not have.
    Fresh,
    /// The guards say all that is known of it.
    Guarded,
}

#[derive(Clone, Copy)]
pub struct Meaning {
    pub term: TermId,
    /// Where that is what the node means.
    pub guard: Option<TermId>,
}

/// Or the name that we do not know.
type Known<'t> = Result<Meaning, &'t str>;

pub struct Meanings<'p, 't> {
    proof: &'p Proof<'t>,
    reader: ResponseReader,
    has_standard_strings: bool,
    known: FxHashMap<Node, Known<'t>>,
    pub roles: FxHashMap<SymbolId, Role>,
    fresh: FxHashMap<&'t str, SymbolId>,
    taken_names: FxHashSet<String>,
}

impl<'p, 't> Meanings<'p, 't> {
    pub fn new(proof: &'p Proof<'t>, reader: ResponseReader, has_standard_strings: bool) -> Self {
        let (known, roles, fresh, taken_names) = Default::default();
        Meanings {
            proof,
            reader,
            has_standard_strings,
            known,
            roles,
            fresh,
            taken_names,
        }
    }

    pub fn terms(&mut self) -> &mut Terms {
        self.reader.terms()
    }

    pub fn is_own(&self, name: &str) -> bool {
        self.reader.declares(unquoted(name))
    }

    /// How many nodes have been looked at.
    pub fn count(&self) -> usize {
        self.known.len()
    }

    pub fn of_formula(&mut self, root: Node) -> Known<'t> {
        for node in self
            .proof
            .dag
            .below(&[root], |it| !self.known.contains_key(&it))
        {
            let known = self.of(node);
            self.known.insert(node, known);
        }
        let meaning = self.known[&root]?;
        (*self.terms().sort(meaning.term) == Sort::Bool)
            .then_some(meaning)
            .ok_or(self.proof.dag.name(root))
    }

    /// Its items are known already.
    fn of(&mut self, node: Node) -> Known<'t> {
        let dag = &self.proof.dag;
        let (name, (head, arguments)) = (dag.name(node), dag.application(node));
        let meaning = match dag.content(node) {
            Content::Atom(text) => self.of_atom(text),
            Content::Variable(variable) => self.of_variable(*variable),
            Content::List(_) if BINDERS.contains(&head) => self.of_binder(head, arguments),
            Content::List(items) => items
                .first()
                .and_then(|&first| self.of_application(node, first, arguments)),
        };
        let terms = if BINDERS.contains(&head) {
            arguments.get(1..).unwrap_or_default()
        } else {
            arguments
        };
        meaning.ok_or_else(|| {
            terms
                .iter()
                .find_map(|it| self.known[it].err())
                .filter(|it| *it != "@list")
                .unwrap_or(name)
        })
    }

    fn plain(&mut self, text: &str) -> Option<Meaning> {
        Some(Meaning {
            term: self.reader.term_over(text, &[])?,
            guard: None,
        })
    }

    fn of_atom(&mut self, text: &'t str) -> Option<Meaning> {
        let may_be_variable = self.proof.notation == Notation::Cvc5
            && self.proof.dag.variable_names.contains(unquoted(text));
        let has_own_escapes = !self.has_standard_strings
            && text.starts_with('"')
            && (text.contains('\\') || !text.is_ascii());
        if may_be_variable || has_own_escapes {
            return None;
        } else if let Some(symbol) = self.fresh_symbol(text) {
            return Some(Meaning {
                term: self.terms().call(symbol, &[]),
                guard: None,
            });
        }
        // cvc5 writes -1/2.
        let digits = text.strip_prefix('-').unwrap_or(text);
        let is_numeral =
            |text: &str| !text.is_empty() && text.bytes().all(|it| it.is_ascii_digit());
        let magnitude = match digits.split_once('/') {
            _ if self.is_own(text) => return self.plain(text),
            Some((whole, "1")) if is_numeral(whole) => format!("{whole}.0"),
            Some((above, below)) if is_numeral(above) && is_numeral(below) => {
                format!("(/ {above}.0 {below}.0)")
            }
            None if is_numeral(digits) => digits.into(),
            _ => return self.plain(text),
        };
        self.plain(&if digits == text {
            magnitude
        } else {
            format!("(- {magnitude})")
        })
    }

    fn fresh_symbol(&mut self, text: &'t str) -> Option<SymbolId> {
        let name = Some(unquoted(text)).filter(|it| !self.is_own(it))?;
        if let Some(symbol) = self.fresh.get(name) {
            return Some(*symbol);
        }
        let [_, _, params, result] = self.proof.declared.get(name)?.exactly()?;
        let params = params
            .items()
            .map(Sexpr::text)
            .map(|it| self.reader.sort(it))
            .collect::<Option<_>>()?;
        let (result, role) = (
            self.reader.sort(result.text())?,
            if self.proof.skolems.contains(name) {
                Role::Skolem
            } else {
                Role::Fresh
            },
        );
        let symbol = self.declare(name, params, result, role);
        self.fresh.insert(name, symbol);
        Some(symbol)
    }

    fn declare(&mut self, stem: &str, params: Vec<Sort>, result: Sort, role: Role) -> SymbolId {
        let stem = stem.replace(|it: char| !it.is_ascii_alphanumeric() && it != '_', "");
        let numbered = (self.taken_names.len()..).map(|number| format!("{stem}!{number}"));
        let name = numbered
            .into_iter()
            .find(|it| !self.is_own(it) && !self.taken_names.contains(it))
            .unwrap_or_default();
        let symbol = self.terms().add_symbol(Symbol::new(&*name, params, result));
        self.taken_names.insert(name);
        self.roles.insert(symbol, role);
        symbol
    }

    fn constant(&mut self, stem: &str, sort: Sort, role: Role) -> Meaning {
        let symbol = self.declare(stem, Vec::new(), sort, role);
        Meaning {
            term: self.terms().call(symbol, &[]),
            guard: None,
        }
    }

    fn of_variable(
        &mut self,
        Variable {
            name,
            sort,
            is_shadowing,
        }: Variable,
    ) -> Option<Meaning> {
        if is_shadowing || self.is_own(name) || self.proof.declared.contains_key(name) {
            return None;
        }
        let indexed = ["BitVec", "FloatingPoint", "FiniteField"]
            .iter()
            .fold(sort.to_owned(), |sort, it| {
                sort.replace(&format!("({it} "), &format!("(_ {it} "))
            });
        let sort = self.reader.sort(&indexed)?;
        Some(self.constant(name, sort, Role::Variable))
    }

    fn variables(&self, list: Node) -> Vec<Node> {
        let dag = &self.proof.dag;
        Vec::from_iter(
            dag.items(list)
                .iter()
                .copied()
                .filter(|&it| matches!(dag.content(it), Content::Variable(_))),
        )
    }

    /// The meanings of all the nodes, and their guards together.
    fn all(&mut self, nodes: &[Node]) -> Option<(Vec<TermId>, Option<TermId>)> {
        let meanings = nodes
            .iter()
            .map(|it| self.known[it].ok())
            .collect::<Option<Vec<_>>>()?;
        let guard = self.together(meanings.iter().map(|it| it.guard));
        Some((meanings.iter().map(|it| it.term).collect(), guard))
    }

    pub fn together(&mut self, guards: impl IntoIterator<Item = Option<TermId>>) -> Option<TermId> {
        let mut guards = Vec::from_iter(guards.into_iter().flatten());
        guards.dedup();
        (!guards.is_empty()).then(|| self.terms().and(&guards))
    }

    fn of_binder(&mut self, head: &str, parts: &[Node]) -> Option<Meaning> {
        let &[list, body] = parts else { return None };
        let (constants, body) = (self.all(&self.variables(list))?.0, self.known[&body].ok()?);
        let terms = self.reader.terms();
        let is_formula = *terms.sort(body.term) == Sort::Bool;
        let binder = match head {
            _ if constants.is_empty() || body.guard.is_some() => return None,
            "forall" if is_formula => Binder::Forall,
            "exists" if is_formula => Binder::Exists,
            // z3's is an array, and is left unknown.
            "lambda" if self.proof.notation != Notation::Z3 => Binder::Lambda,
            _ => return None,
        };
        Some(Meaning {
            term: bind_constants(terms, binder, &constants, body.term),
            guard: None,
        })
    }

    fn of_application(&mut self, node: Node, first: Node, arguments: &[Node]) -> Option<Meaning> {
        let (dag, notation) = (&self.proof.dag, self.proof.notation);
        let (name, head) = (dag.name(node), dag.text(first));
        let is_identifier = head == Some("as") || (head == Some("_") && notation != Notation::Cpc);
        if is_identifier {
            return self
                .of_inner_symbol(name, arguments.get(1..)?)
                .or_else(|| self.plain(&dag.print(node)?));
        } else if !self.is_own(name) {
            // z3 may repeat a name as its index.
            let indices = dag
                .items(first)
                .iter()
                .skip(2)
                .filter(|&&it| dag.text(it) != Some(name));
            let all = Vec::from_iter(indices.chain(arguments).copied());
            let inner = self
                .of_variadic(name, arguments)
                .or_else(|| self.of_inner_symbol(name, &all));
            if inner.is_some() {
                return inner;
            }
        }
        let (terms, guard) = self.all(arguments).filter(|_| !arguments.is_empty())?;
        let applied = |reader: &mut ResponseReader, head: &str, terms: &[TermId]| {
            let places = String::from_iter((0..terms.len()).map(|it| format!(" ${it}")));
            reader.term_over(&format!("({head}{places})"), terms)
        };
        let is_function = matches!(dag.content(first), Content::Variable(_))
            || dag.application(first).0 == "lambda"
            || head.and_then(|it| self.fresh_symbol(it)).is_some();
        if is_function {
            let function = self.known[&first].ok()?.term;
            let places = String::from_iter((0..=terms.len()).map(|it| format!(" ${it}")));
            return Some(Meaning {
                term: self
                    .reader
                    .term_over(&format!("({places})"), &[&[function], &terms[..]].concat())?,
                guard,
            });
        }
        let written = dag.print(first)?;
        let mut term = applied(&mut self.reader, &written, &terms);
        if notation == Notation::Cpc && !self.is_own(name) {
            term = term
                .or_else(|| applied(&mut self.reader, &written.replace("str.", "seq."), &terms));
            for count in 1..arguments.len().min(MOST_INDICES + 1) {
                let indices = || {
                    arguments[..count]
                        .iter()
                        .map(|&it| dag.text(it))
                        .collect::<Option<Vec<_>>>()
                };
                term = term.or_else(|| {
                    applied(
                        &mut self.reader,
                        &format!("(_ {written} {})", indices()?.join(" ")),
                        &terms[count..],
                    )
                });
            }
        }
        Some(Meaning { term: term?, guard })
    }

    /// The inner symbols that no row of the table can describe.
    fn of_variadic(&mut self, name: &str, arguments: &[Node]) -> Option<Meaning> {
        let dag = &self.proof.dag;
        match (name, arguments) {
            ("mkbv" | "@from_bools" | "@bbterm" | "bbT", _) => {
                let (bits, guard) = self.all(arguments)?;
                let vectors = bits
                    .iter()
                    .map(|&bit| self.reader.term_over("(ite $0 #b1 #b0)", &[bit]))
                    .collect::<Option<Vec<_>>>()?;
                let term = vectors[1.min(vectors.len())..]
                    .iter()
                    .try_fold(*vectors.first()?, |low, &high| {
                        self.terms().op("concat", &[high, low])
                    })?;
                Some(Meaning { term, guard })
            }
            ("seq.unit", &[character])
                if dag.name(character) == "Char" && self.has_standard_strings =>
            {
                let code: u32 = dag.text(*dag.items(character).last()?)?.parse().ok()?;
                self.plain(&format!("\"\\u{{{code:x}}}\""))
            }
            ("@bvsize", [vector]) => {
                let vector = self.known[vector].ok()?.term;
                let Sort::BitVec(width) = self.terms().sort(vector).clone() else {
                    return None;
                };
                self.plain(&width.to_string())
            }
            ("@quantifiers_skolemize", &[formula, position]) => {
                let variables = self.variables(*dag.application(formula).1.first()?);
                let variable = self.known
                    [variables.get(dag.text(position)?.parse::<usize>().ok()?)?]
                .ok()?
                .term;
                let sort = self.terms().sort(variable).clone();
                Some(self.constant("skolem", sort, Role::Fresh))
            }
            _ => None,
        }
    }

    fn of_inner_symbol(&mut self, name: &str, arguments: &[Node]) -> Option<Meaning> {
        inner_symbols::named(self.proof.notation, name, arguments.len())
            .find_map(|it| self.by_row(it, arguments))
    }

    fn by_row(&mut self, symbol: &InnerSymbol, arguments: &[Node]) -> Option<Meaning> {
        let (dag, placeholder) = (&self.proof.dag, self.terms().boolean(false));
        let known = Vec::from_iter(arguments.iter().map(|it| self.known[it].ok()));
        let mut terms = Vec::from_iter(known.iter().map(|it| it.map_or(placeholder, |it| it.term)));
        let filled = |text: &str| {
            let mut text = text.replace("$it", &format!("${}", arguments.len()));
            for (position, &argument) in arguments.iter().enumerate() {
                if text.contains(&format!("${position}")) {
                    known[position]?;
                } else if text.contains(&format!("%{position}")) {
                    text = text.replace(&format!("%{position}"), &dag.print(argument)?);
                }
            }
            Some(text)
        };
        let term = match symbol.value {
            Value::Term(text) => self.reader.term_over(&filled(text)?, &terms)?,
            Value::SomeInteger => self.constant("index", Sort::Int, Role::Guarded).term,
            Value::SomeIndex(array) => {
                let sort = self
                    .terms()
                    .sort(terms[array])
                    .signature()?
                    .params
                    .first()?
                    .clone();
                self.constant("index", sort, Role::Guarded).term
            }
        };
        terms.push(term);
        let own = match symbol.guard {
            Some(text) => Some(self.reader.term_over(&filled(text)?, &terms)?),
            None => None,
        };
        Some(Meaning {
            term,
            guard: self.together(
                known
                    .iter()
                    .map(|it| it.and_then(|it| it.guard))
                    .chain([own]),
            ),
        })
    }
}

/// Binds new variables in the place of these constants.
pub fn bind_constants(
    terms: &mut Terms,
    binder: Binder,
    constants: &[TermId],
    body: TermId,
) -> TermId {
    let sorts = Vec::from_iter(constants.iter().map(|&it| terms.sort(it).clone()));
    let variables = Vec::from_iter(
        sorts
            .iter()
            .enumerate()
            .map(|(number, sort)| terms.fresh_variable(&format!("v{number}"), sort.clone())),
    );
    let body = terms.substitute(
        body,
        &Vec::from_iter(constants.iter().copied().zip(variables.iter().copied())),
    );
    let sort = if binder == Binder::Lambda {
        Sort::function(sorts, terms.sort(body).clone())
    } else {
        Sort::Bool
    };
    terms.bind(binder, &variables, &[body], sort)
}
