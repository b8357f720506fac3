//! Reading terms, with a stack of tasks in place of recursion.

use super::literal::compound_literal;
use super::scope::Binding;
use super::{Flavour, Reader, Result, list, malformed, parts, symbol};
use crate::sexpr::{Kind, Sexpr};
use crate::sort::{Name, Signature, Sort};
use crate::term::{Attribute, Binder, Head, TermId};

/// Each task leaves one more term on the stack of results than it takes, unless it says otherwise.
enum Task<'f> {
    Read(Sexpr<'f>),
    /// The results from this height on are the arguments.
    Apply(Sexpr<'f>, usize),
    /// Binds the results from this height on to a `let`'s names; leaves nothing.
    EnterLet(Sexpr<'f>, usize),
    /// Unbinds names back to this mark; leaves nothing.
    Leave(usize),
    /// The results from this height on are that many variables and the bodies.
    Bind(Sexpr<'f>, Binder, u32, usize),
    /// A case of the `match` whose matched term stands at this height.
    Case(Sexpr<'f>, usize),
    Match(Sexpr<'f>, usize),
    Note(Vec<Attribute>, usize),
}

struct Work<'f> {
    tasks: Vec<Task<'f>>,
    results: Vec<TermId>,
    /// `:named` terms, which outlive the binders around them.
    named: Vec<(Name, TermId)>,
}

impl<'f> Work<'f> {
    /// Reads the terms in order, then runs `then`.
    fn read_all(&mut self, terms: impl Iterator<Item = Sexpr<'f>>, then: Task<'f>) {
        self.tasks.push(then);
        let first = self.tasks.len();
        self.tasks.extend(terms.map(Task::Read));
        self.tasks[first..].reverse();
    }
}

impl Reader {
    pub(super) fn term_of(&mut self, sexpr: Sexpr, wanted: &Sort) -> Result<TermId> {
        let term = self.term(sexpr)?;
        self.terms.coerce(term, wanted).ok_or_else(|| {
            sexpr.error(format!(
                "expected sort {wanted}, found {}",
                self.terms.sort(term)
            ))
        })
    }

    pub(super) fn term(&mut self, sexpr: Sexpr) -> Result<TermId> {
        let mut work = Work {
            tasks: Vec::with_capacity(16),
            results: Vec::with_capacity(32),
            named: Vec::new(),
        };
        work.tasks.push(Task::Read(sexpr));
        let mark = self.scope.terms.mark();
        let mut outcome = Ok(());
        while let (Ok(()), Some(task)) = (&outcome, work.tasks.pop()) {
            outcome = self
                .run(task, &mut work)
                .and_then(|()| self.ensure_room(sexpr));
        }
        self.scope.terms.undo(mark);
        work.named
            .into_iter()
            .for_each(|(name, term)| self.scope.terms.bind(name, Binding::Term(term)));
        outcome.and_then(|()| work.results.pop().ok_or_else(|| malformed(sexpr, "a term")))
    }

    pub(super) fn bind_variables(&mut self, variables: &[(&str, Sort)]) -> Vec<TermId> {
        let bind = |(name, sort): &(&str, Sort)| {
            let variable = self.terms.fresh_variable(name, sort.clone());
            self.scope.terms.bind(*name, Binding::Term(variable));
            variable
        };
        variables.iter().map(bind).collect()
    }

    fn run<'f>(&mut self, task: Task<'f>, work: &mut Work<'f>) -> Result<()> {
        let (term, height) = match task {
            Task::Read(sexpr) => return self.open(sexpr, work),
            Task::Case(case, matched) => return self.open_case(case, work.results[matched], work),
            Task::Leave(mark) => {
                self.scope.terms.undo(mark);
                return Ok(());
            }
            Task::EnterLet(sexpr, height) => {
                let [_, pairs, body] = parts(sexpr, "(let ((name term)…) term)")?;
                work.tasks
                    .extend([Task::Leave(self.scope.terms.mark()), Task::Read(body)]);
                for (pair, term) in pairs.items().zip(work.results.drain(height..)) {
                    self.scope
                        .terms
                        .bind(symbol(pair.item(0).unwrap_or(pair))?, Binding::Term(term));
                }
                return Ok(());
            }
            Task::Apply(sexpr, height) => {
                (self.application(sexpr, &work.results[height..])?, height)
            }
            Task::Bind(sexpr, binder, count, height) => (
                self.close_binder(sexpr, binder, count, &work.results[height..])?,
                height,
            ),
            Task::Match(sexpr, height) => (
                self.close_match(sexpr, &mut work.results[height..])?,
                height,
            ),
            Task::Note(attributes, height) => {
                let args = &work.results[height..];
                for attribute in &attributes {
                    if let (Attribute::Named(name), true) =
                        (attribute, self.terms.node(args[0]).is_closed())
                    {
                        work.named.push((name.clone(), args[0]));
                        self.scope.terms.bind(name.clone(), Binding::Term(args[0]));
                    }
                }
                let sort = self.terms.sort(args[0]).clone();
                (
                    if attributes.is_empty() {
                        args[0]
                    } else {
                        self.terms.make(Head::Note(attributes.into()), args, sort)
                    },
                    height,
                )
            }
        };
        work.results.truncate(height);
        work.results.push(term);
        Ok(())
    }

    fn atom(&mut self, atom: Sexpr) -> Result<TermId> {
        self.ensure_room(atom)?;
        if let Some(number) = self.rounded_decimal(atom) {
            return Ok(number);
        }
        match atom.symbol().map(|name| self.scope.terms.get(name)) {
            Some([.., Binding::Term(term)]) => Ok(*term),
            Some([Binding::Symbol(symbol)]) => Ok(self.terms.call(*symbol, &[])),
            Some(_) => self.identifier(atom, &[]),
            None => self
                .literal(atom)
                .map(|(value, sort)| self.terms.constant(value, sort)),
        }
    }

    fn open<'f>(&mut self, sexpr: Sexpr<'f>, work: &mut Work<'f>) -> Result<()> {
        if !sexpr.is_list() {
            work.results.push(self.atom(sexpr)?);
            return Ok(());
        }
        let height = work.results.len();
        let binder = match sexpr.head() {
            Some("_" | "as" | "root-obj") => None,
            Some("forall") => Some(Binder::Forall),
            Some("exists") => Some(Binder::Exists),
            Some("lambda") if self.scope.terms.get("lambda").is_empty() => Some(Binder::Lambda),
            Some("choice") if self.scope.terms.get("choice").is_empty() => Some(Binder::Choice),
            Some("set.comprehension") => Some(Binder::Comprehension),
            Some("let") => {
                let [_, pairs, _] = parts(sexpr, "(let ((name term)…) term)")?;
                let bound = list(pairs)?
                    .map(|pair| Ok(parts::<2>(pair, "(name term)")?[1]))
                    .collect::<Result<Vec<_>>>()?;
                work.read_all(bound.into_iter(), Task::EnterLet(sexpr, height));
                return Ok(());
            }
            Some("match") if self.scope.terms.get("match").is_empty() => {
                let [_, matched, cases] = parts(sexpr, "(match term ((pattern term)…))")?;
                let cases: Vec<Task> = list(cases)?.map(|case| Task::Case(case, height)).collect();
                work.tasks.push(Task::Match(sexpr, height));
                work.tasks
                    .extend(cases.into_iter().rev().chain([Task::Read(matched)]));
                return Ok(());
            }
            Some("!") => return self.open_note(sexpr, work),
            _ => {
                let function = sexpr.item(0).ok_or_else(|| malformed(sexpr, "a term"))?;
                let is_term = function.is_list() && !matches!(function.head(), Some("_" | "as"));
                let mut args = sexpr.items().skip(usize::from(!is_term)).peekable();
                // Most arguments are atoms, which need no task.
                while let Some(atom) = args.next_if(|arg| !arg.is_list()) {
                    work.results.push(self.atom(atom)?);
                }
                work.read_all(args, Task::Apply(sexpr, height));
                return Ok(());
            }
        };
        let Some(binder) = binder else {
            work.results.push(match compound_literal(sexpr) {
                Some((value, sort)) => self.terms.constant(value, sort),
                None => self.identifier(sexpr, &[])?,
            });
            return Ok(());
        };
        let bodies = if binder == Binder::Comprehension {
            2
        } else {
            1
        };
        let variables = sexpr
            .item(1)
            .filter(|variables| variables.item(0).is_some() && sexpr.items().count() == 2 + bodies);
        let variables = self.sorted_names(
            variables.ok_or_else(|| malformed(sexpr, "(binder ((name sort)…) term)"))?,
        )?;
        self.open_binder(sexpr, binder, &variables, sexpr.items().skip(2), work);
        Ok(())
    }

    fn open_binder<'f>(
        &mut self,
        at: Sexpr<'f>,
        binder: Binder,
        variables: &[(&str, Sort)],
        bodies: impl Iterator<Item = Sexpr<'f>>,
        work: &mut Work<'f>,
    ) {
        work.tasks.push(Task::Bind(
            at,
            binder,
            variables.len() as u32,
            work.results.len(),
        ));
        work.read_all(bodies, Task::Leave(self.scope.terms.mark()));
        work.results.extend(self.bind_variables(variables));
    }

    fn close_binder(
        &mut self,
        at: Sexpr,
        binder: Binder,
        count: u32,
        args: &[TermId],
    ) -> Result<TermId> {
        let (variables, bodies) = args.split_at(count as usize);
        let sort_of = |term: &TermId| self.terms.sort(*term).clone();
        let (first, last) = (sort_of(&bodies[0]), sort_of(&bodies[bodies.len() - 1]));
        let sort = match binder {
            Binder::Case(_) => first,
            Binder::Lambda if self.flavour == Flavour::Z3 => Sort::Array(
                Signature {
                    params: variables.iter().map(sort_of).collect(),
                    result: first,
                }
                .into(),
            ),
            Binder::Lambda => Sort::function(variables.iter().map(sort_of).collect(), first),
            _ if first != Sort::Bool => {
                return Err(at.error(format!("the body must have sort Bool, not {first}")));
            }
            Binder::Comprehension => Sort::Set(last.into()),
            Binder::Choice if count == 1 => sort_of(&variables[0]),
            Binder::Choice => return Err(at.error("`choice` binds one variable")),
            Binder::Forall | Binder::Exists => Sort::Bool,
        };
        if sort.is_too_large() {
            return Err(at.error("this term's sort has too many parts"));
        }
        Ok(self.terms.bind(binder, variables, bodies, sort))
    }

    fn open_case<'f>(
        &mut self,
        case: Sexpr<'f>,
        matched: TermId,
        work: &mut Work<'f>,
    ) -> Result<()> {
        let [pattern, body] = parts(case, "(pattern term)")?;
        let sort = self.terms.sort(matched).clone();
        let datatype = sort
            .datatype()
            .ok_or_else(|| case.error(format!("`match` needs a datatype, not {sort}")))?;
        let name = symbol(pattern.item(0).unwrap_or(pattern))?;
        let symbols = pattern.items().skip(1).map(symbol);
        let names = symbols.collect::<Result<Vec<_>>>()?;
        let found = datatype
            .constructors()
            .iter()
            .position(|known| &*known.name == name && known.fields.len() == names.len());
        let variables = match found {
            Some(constructor) => names
                .into_iter()
                .zip(datatype.fields(constructor as u32))
                .collect(),
            None if !pattern.is_list() => vec![(name, sort.clone())],
            None => {
                return Err(
                    pattern.error(format!("`{}` is no pattern for {sort}", pattern.brief()))
                );
            }
        };
        self.open_binder(
            case,
            Binder::Case(found.map(|found| found as u32)),
            &variables,
            [body].into_iter(),
            work,
        );
        Ok(())
    }

    fn close_match(&mut self, at: Sexpr, args: &mut [TermId]) -> Result<TermId> {
        let sorts = || args[1..].iter().map(|&case| self.terms.sort(case));
        let widest = sorts().find(|sort| **sort == Sort::Real).or(sorts().next());
        let sort = widest.cloned();
        let sort = sort.ok_or_else(|| at.error("`match` needs a case"))?;
        for case in &mut args[1..] {
            let mut node = self.terms.node(*case).clone();
            let last = node.args.pop();
            let body = last.and_then(|body| self.terms.coerce(body, &sort));
            node.args.push(body.ok_or_else(|| {
                at.error(format!(
                    "the cases have different sorts: {sort} and {}",
                    node.sort
                ))
            })?);
            *case = self.terms.make(node.head, &node.args, sort.clone());
        }
        Ok(self.terms.make(Head::Match, args, sort))
    }

    fn open_note<'f>(&mut self, sexpr: Sexpr<'f>, work: &mut Work<'f>) -> Result<()> {
        let mut terms = vec![
            sexpr
                .item(1)
                .ok_or_else(|| malformed(sexpr, "(! term attribute…)"))?,
        ];
        let mut attributes = Vec::new();
        let mut items = sexpr.items().skip(2).peekable();
        while let Some(keyword) = items.next() {
            if keyword.kind() != Kind::Keyword {
                return Err(malformed(keyword, ":keyword"));
            }
            let value = items.next_if(|value| value.kind() != Kind::Keyword);
            match (keyword.text(), value) {
                (":named", Some(name)) => attributes.push(Attribute::Named(symbol(name)?.into())),
                (":pattern", Some(pattern)) if pattern.is_list() => {
                    attributes.push(Attribute::Pattern(pattern.items().count() as u32));
                    terms.extend(pattern.items());
                }
                (":no-pattern", Some(term)) => {
                    attributes.push(Attribute::NoPattern);
                    terms.push(term);
                }
                (name, value) => {
                    if ![":qid", ":skolemid", ":weight", ":lblpos", ":lblneg"].contains(&name) {
                        self.doubt(format!(
                            "the attribute `{name}` may change a term's meaning"
                        ));
                    }
                    // A list may name variables, which printing can rename.
                    if !value.is_some_and(Sexpr::is_list) {
                        attributes.push(Attribute::Other(
                            value.map_or(name.into(), |value| format!("{name} {}", value.text())),
                        ));
                    }
                }
            }
        }
        work.read_all(
            terms.into_iter(),
            Task::Note(attributes, work.results.len()),
        );
        Ok(())
    }
}
