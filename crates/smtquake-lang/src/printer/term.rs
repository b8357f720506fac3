//! Writing terms, with a stack of tasks in place of recursion.

use std::fmt::Write;

use rustc_hash::FxHashSet;

use super::{Printer, sharing, symbol};
use crate::logic::Syntax;
use crate::sort::{DatatypeSort, Name, Sort};
use crate::term::{Attribute, Binder, Head, Node, SymbolId, TermId};
use crate::theory;

enum Task<'p> {
    Text(&'p str),
    Attribute(&'p Attribute),
    /// The term, or its `let` name.
    Term(TermId),
    /// The term itself.
    Expand(TermId),
    /// The term inside the `let`s of what depends on these variables.
    Body(TermId, Option<Vec<SymbolId>>),
    /// `(name `, of a `let`.
    Name(u32),
    Share(TermId, Option<u32>),
    /// A case, whose pattern needs the matched sort.
    Case(TermId, &'p Sort),
    /// Ends the variables' scope, and gives back the names that they had outside it.
    Unbind(Vec<SymbolId>, Vec<(SymbolId, Name)>),
}

impl<'p> Printer<'p> {
    pub(super) fn term(&mut self, root: TermId) {
        let mut repeated = sharing::repeated(self.terms, root);
        if !repeated.is_empty()
            && self.terms.node(root).size <= sharing::LARGEST_UNSHARED
            && !self.dialect.has_let()
        {
            repeated.clear();
        }
        let mut stack = vec![Task::Body(root, None)];
        while let Some(task) = stack.pop() {
            let first = stack.len();
            self.run(task, &repeated, &mut stack);
            // Tasks are listed in the order of the text.
            stack[first..].reverse();
        }
    }

    fn run(&mut self, task: Task<'p>, repeated: &FxHashSet<TermId>, next: &mut Vec<Task<'p>>) {
        match task {
            Task::Text(text) => self.put(text),
            Task::Term(term) if self.shared.contains_key(&term) => {
                _ = write!(self.out, "{}{}", self.let_prefix, self.shared[&term]);
            }
            Task::Term(term) | Task::Expand(term) => self.expand(self.terms.node(term), next),
            Task::Name(number) => _ = write!(self.out, "({}{number} ", self.let_prefix),
            Task::Share(term, Some(number)) => _ = self.shared.insert(term, number),
            Task::Share(term, None) => _ = self.shared.remove(&term),
            Task::Body(body, variables) => self.body(body, variables, repeated, next),
            Task::Case(case, matched) => self.case(self.terms.node(case), matched, next),
            Task::Unbind(variables, outer) => {
                self.unbind(&variables);
                self.variables.extend(outer);
            }
            Task::Attribute(Attribute::Named(name)) => {
                self.put(" :named ");
                self.declared_name(name);
            }
            Task::Attribute(Attribute::Pattern(_)) => self.put(" :pattern ("),
            Task::Attribute(Attribute::NoPattern) => self.put(" :no-pattern "),
            Task::Attribute(Attribute::Other(text)) => self.put(&format!(" {text}")),
        }
    }

    fn body(
        &mut self,
        body: TermId,
        variables: Option<Vec<SymbolId>>,
        repeated: &FxHashSet<TermId>,
        next: &mut Vec<Task<'p>>,
    ) {
        let node = self.terms.node(body);
        // Patterns and names have to stay outermost.
        if let (Head::Note(attributes), false) = (&node.head, self.shared.contains_key(&body)) {
            return self.note(
                node,
                attributes,
                |term| Task::Body(term, variables.clone()),
                next,
            );
        }
        let rounds = sharing::rounds(
            self.terms,
            body,
            variables.as_deref(),
            repeated,
            |variable| self.variables.contains_key(variable),
        );
        for round in &rounds {
            next.push(Task::Text("(let ("));
            for &term in round {
                self.counter += 1;
                let gap = if term == round[0] { "" } else { " " };
                next.extend([
                    Task::Text(gap),
                    Task::Name(self.counter),
                    Task::Expand(term),
                    Task::Text(")"),
                    Task::Share(term, Some(self.counter)),
                ]);
            }
            next.push(Task::Text(") "));
        }
        next.push(Task::Term(body));
        next.extend(rounds.iter().map(|_| Task::Text(")")));
        let shared_terms = rounds.iter().flatten();
        next.extend(shared_terms.map(|term| Task::Share(*term, self.shared.get(term).copied())));
    }

    fn note(
        &mut self,
        node: &'p Node,
        attributes: &'p [Attribute],
        part: impl Fn(TermId) -> Task<'p>,
        next: &mut Vec<Task<'p>>,
    ) {
        next.extend([Task::Text("(! "), part(node.args[0])]);
        let mut terms = node.args[1..].iter().copied();
        for attribute in attributes {
            next.push(Task::Attribute(attribute));
            match attribute {
                Attribute::Pattern(count) => {
                    for (position, term) in terms.by_ref().take(*count as usize).enumerate() {
                        next.extend([Task::Text(if position > 0 { " " } else { "" }), part(term)]);
                    }
                    next.push(Task::Text(")"));
                }
                Attribute::NoPattern => next.extend(terms.next().map(&part)),
                _ => {}
            }
        }
        next.push(Task::Text(")"));
    }

    fn expand(&mut self, node: &'p Node, next: &mut Vec<Task<'p>>) {
        let mut args = &node.args[..];
        match (&node.head, node.op_name()) {
            (Head::Note(attributes), _) => return self.note(node, attributes, Task::Term, next),
            (Head::Bind(binder, count), _) => {
                return self.binder(*binder, node.args.split_at(*count as usize), next);
            }
            (Head::Match, _) => {
                next.extend([Task::Text("(match "), Task::Term(args[0]), Task::Text(" (")]);
                for (position, &case) in args[1..].iter().enumerate() {
                    next.extend([
                        Task::Text(if position > 0 { " " } else { "" }),
                        Task::Case(case, self.terms.sort(args[0])),
                    ]);
                }
                return next.push(Task::Text("))"));
            }
            (_, "as-array") if self.terms.node(args[0]).args.is_empty() => {
                self.put("(_ as-array ");
                self.head(self.terms.node(args[0]));
                return self.put(")");
            }
            (_, "map") if self.only_applies(self.terms.node(args[0])) => {
                self.map_head(self.terms.node(args[0]));
                args = &args[1..];
            }
            // z3 reads `(f a b)` as `((f a) b)` if `f` is a variable.
            (_, "@")
                if self.terms.node(args[0]).args.is_empty()
                    && self.dialect.syntax(Syntax::Apply) != Some("select") =>
            {
                self.put("(");
                self.head(self.terms.node(args[0]));
                args = &args[1..];
            }
            (_, "@") => self.put(&format!(
                "({}",
                self.dialect.syntax(Syntax::Apply).unwrap_or("@")
            )),
            (_, "const") if self.dialect.is_probed() => {
                self.put("(");
                self.head(node);
                if let Some(element) = self.array_element(args[0]) {
                    return self.put(&format!(" {element})"));
                }
            }
            _ if args.is_empty() => return self.head(node),
            _ => {
                self.put("(");
                self.head(node);
            }
        }
        next.extend(
            args.iter()
                .flat_map(|&arg| [Task::Text(" "), Task::Term(arg)]),
        );
        next.push(Task::Text(")"));
    }

    /// Whether a lambda just passes its variables to one function, so that the function's name says all.
    fn only_applies(&self, lambda: &Node) -> bool {
        let (Head::Bind(Binder::Lambda, _), Some((&body, variables))) =
            (&lambda.head, lambda.args.split_last())
        else {
            return false;
        };
        let body = self.terms.node(body);
        body.args[..] == *variables && !matches!(body.head, Head::Note(_) | Head::Bind(..))
    }

    /// `((_ map (f (sorts) sort))`, from the lambda that applies `f` to its variables.
    fn map_head(&mut self, lambda: &Node) {
        let lambda_body = lambda.args.last();
        let applied = lambda_body.map_or(lambda, |&body| self.terms.node(body));
        self.put("((_ map (");
        self.head(applied);
        self.put(" ");
        self.list(&applied.args, |this, &arg| this.sort(this.terms.sort(arg)));
        self.put(" ");
        self.sort(&applied.sort);
        self.put("))");
    }

    fn head(&mut self, node: &Node) {
        let terms = self.terms;
        let constructor = |sort: &Sort, index: u32| {
            sort.datatype()
                .map(|datatype| datatype.constructors()[index as usize].name.clone())
        };
        let selector = |index: u32, field: u32| {
            let datatype = terms.sort(node.args[0]).datatype();
            datatype
                .map(|datatype| {
                    datatype.constructors()[index as usize].fields[field as usize]
                        .0
                        .clone()
                })
                .unwrap_or_default()
        };
        match &node.head {
            Head::Const(value) => self.constant(value, &node.sort),
            Head::Var(variable) => {
                let given_name = self.variables.get(variable);
                let name = given_name.unwrap_or(&terms.symbol(*variable).name);
                self.out.push_str(&symbol(name));
            }
            Head::Call(id) => {
                let called = terms.symbol(*id);
                let ambiguous =
                    node.args.is_empty() && (called.overloaded || called.sort() != node.sort);
                self.ascribed(&symbol(&called.name), ambiguous, &node.sort);
            }
            Head::Op(op, indices) if indices.is_empty() => {
                self.ascribed(self.op_name(op), op.needs_ascription(), &node.sort)
            }
            Head::Op(op, indices) => {
                let indices: String = indices.iter().map(|index| format!(" {index}")).collect();
                self.put(&format!("(_ {}{indices})", self.op_name(op)));
            }
            Head::Construct(index) => {
                let ambiguous = node
                    .sort
                    .datatype()
                    .is_some_and(|datatype| hides_a_parameter(datatype, *index));
                self.ascribed(
                    &symbol(&constructor(&node.sort, *index).unwrap_or_default()),
                    ambiguous,
                    &node.sort,
                );
            }
            Head::Select(index, field) => self.put(&symbol(&selector(*index, *field))),
            Head::Test(index) => self.put(&format!(
                "(_ is {})",
                symbol(&constructor(terms.sort(node.args[0]), *index).unwrap_or_default())
            )),
            Head::Update(index, field) => {
                self.put(&format!(
                    "(_ {} {})",
                    self.dialect.syntax(Syntax::Update).unwrap_or("update"),
                    symbol(&selector(*index, *field))
                ));
            }
            Head::Match | Head::Bind(..) | Head::Note(_) => {}
        }
    }

    fn ascribed(&mut self, name: &str, needed: bool, sort: &Sort) {
        if !needed {
            return self.put(name);
        }
        self.put(&format!("(as {name} "));
        self.sort(sort);
        self.put(")");
    }

    fn scope_end(&self, variables: &[SymbolId]) -> Task<'p> {
        let outer = variables
            .iter()
            .filter_map(|variable| Some((*variable, self.variables.get(variable)?.clone())));
        Task::Unbind(variables.to_vec(), outer.collect())
    }

    fn binder(
        &mut self,
        binder: Binder,
        (variables, bodies): (&[TermId], &[TermId]),
        next: &mut Vec<Task<'p>>,
    ) {
        self.put(match binder {
            Binder::Forall => "(forall ",
            Binder::Exists => "(exists ",
            Binder::Choice => "(choice ",
            Binder::Comprehension => "(set.comprehension ",
            Binder::Lambda | Binder::Case(_) => "(lambda ",
        });
        let variables = self.terms.variables(variables);
        let end = self.scope_end(&variables);
        self.sorted_variables(&variables);
        next.extend(
            bodies
                .iter()
                .flat_map(|&body| [Task::Text(" "), Task::Body(body, Some(variables.clone()))]),
        );
        next.extend([Task::Text(")"), end]);
    }

    fn case(&mut self, case: &'p Node, matched: &Sort, next: &mut Vec<Task<'p>>) {
        let (Head::Bind(Binder::Case(constructor), count), Some(datatype)) =
            (&case.head, matched.datatype())
        else {
            return;
        };
        let (variables, body) = case.args.split_at(*count as usize);
        let variables = self.terms.variables(variables);
        let end = self.scope_end(&variables);
        let constructor =
            constructor.map(|index| datatype.constructors()[index as usize].name.clone());
        let names: Vec<Name> = constructor
            .into_iter()
            .chain(variables.iter().map(|&variable| self.bind(variable)))
            .collect();
        if let Head::Bind(Binder::Case(None), _) = case.head {
            self.catch_alls.extend(names.iter().cloned());
        }
        self.put("(");
        match &names[..] {
            [only] => self.put(&symbol(only)),
            _ => self.list(&names, |this, name| this.put(&symbol(name))),
        }
        next.extend([
            Task::Text(" "),
            Task::Body(body[0], Some(variables)),
            Task::Text(")"),
            end,
        ]);
    }

    /// Gives a variable its own name if that hides nothing, else one with a number.
    fn bind(&mut self, variable: SymbolId) -> Name {
        let own = &self.terms.symbol(variable).name;
        let mut name = own.clone();
        while self.taken.contains(&name)
            || self.catch_alls.contains(&name)
            || name.starts_with("?t")
            || !theory::named(&name).is_empty()
            || matches!(&*name, "true" | "false")
        {
            self.counter += 1;
            name = format!("{}!{}", own.trim_start_matches('?'), self.counter).into();
        }
        self.taken.insert(name.clone());
        self.variables.insert(variable, name.clone());
        name
    }

    pub(super) fn sorted_variables(&mut self, variables: &[SymbolId]) {
        self.list(variables, |this, &variable| {
            let name = this.bind(variable);
            this.put(&format!("({} ", symbol(&name)));
            this.sort(&this.terms.symbol(variable).result);
            this.put(")");
        });
    }

    pub(super) fn unbind(&mut self, variables: &[SymbolId]) {
        for variable in variables {
            if let Some(name) = self.variables.remove(variable) {
                self.taken.remove(&name);
            }
        }
    }
}

/// Whether the constructor's arguments do not tell all of its datatype's parameters.
fn hides_a_parameter(datatype: &DatatypeSort, constructor: u32) -> bool {
    let fields = &datatype.constructors()[constructor as usize].fields;
    let is_shown = |param| {
        fields.iter().any(|field| {
            field
                .1
                .contains(&|sort| matches!(sort, Sort::Parameter(name) if name == param))
        })
    };
    !datatype.declaration().params.iter().all(is_shown)
}
