//! Finds the names that commands of SMT-LIB and SyGuS introduce, and the terms that they hold.

use super::reader::{Reader, is_pair_list};
use super::{Kind, Sort};
use crate::document::Node;

impl<'d> Reader<'d> {
    /// `None` for a command that is unknown or malformed.
    pub fn command(&mut self, command: Node<'d>) -> Option<()> {
        let arguments: Vec<Node> = command.arguments().collect();
        let is_named = arguments
            .first()
            .is_some_and(|name| name.symbol().is_some());
        match (command.head(), &arguments[..]) {
            ("assert" | "constraint" | "assume", &[formula]) => {
                self.term(formula);
                let boolean = self.intern("Bool");
                self.expect(formula, Some(boolean));
            }
            (
                "assert-soft" | "minimize" | "maximize" | "simplify" | "eval" | "get-qe" | "rule",
                &[term, ref rest @ ..],
            ) => {
                self.term(term);
                rest.iter().for_each(|&option| self.free(option));
            }
            ("check-sat-assuming" | "get-value", &[terms]) if terms.is_list() => {
                terms.items().for_each(|term| self.term(term));
            }
            ("get-consequences", &[assumptions, constants]) => {
                assumptions
                    .items()
                    .chain(constants.items())
                    .for_each(|term| self.term(term));
            }
            ("get-interpolant", parts @ [_]) | ("get-interpolants", parts) => {
                let formulas = parts.iter().flat_map(|part| part.items());
                formulas.for_each(|term| self.term(term));
            }
            // z3's has two formulas, and cvc5's a name and one.
            ("get-interpolant" | "get-abduct", &[first, second]) => {
                if first.is_list() {
                    self.term(first);
                }
                self.mention(first);
                self.term(second);
            }
            ("declare-rel", &[name, parameters]) if is_named && parameters.is_list() => {
                let parameters = parameters.items().map(|sort| self.sort(sort)).collect();
                let sort = Some(self.intern("Bool"));
                self.introduce(Kind::Declared, name, command, sort)
                    .parameters = parameters;
            }
            ("declare-const" | "declare-var", &[name, sort]) if is_named => {
                let sort = self.sort(sort);
                self.introduce(Kind::Declared, name, command, sort);
            }
            ("declare-fun", &[name, parameters, sort]) if is_named && parameters.is_list() => {
                let parameters = parameters.items().map(|sort| self.sort(sort)).collect();
                let sort = self.sort(sort);
                self.introduce(Kind::Declared, name, command, sort)
                    .parameters = parameters;
            }
            ("define-const", &[name, sort, body]) if is_named => {
                let sort = self.sort(sort);
                self.term(body);
                self.expect(body, sort.clone());
                self.introduce(Kind::Defined, name, command, sort).value = Some(body.index);
            }
            ("define-fun", &[name, parameters, sort, body])
                if is_named && is_pair_list(parameters) =>
            {
                let (parameters, sort) = self.function_body(parameters, sort, body);
                let symbol = self.introduce(Kind::Defined, name, command, sort);
                (symbol.parameters, symbol.value) = (parameters, Some(body.index));
            }
            ("define-fun-rec", &[name, parameters, sort, body])
                if is_named && is_pair_list(parameters) =>
            {
                self.recursive_functions(command, &[([name, parameters, sort], body)]);
            }
            ("define-funs-rec", &[signatures, bodies])
                if signatures.items().count() == bodies.items().count() =>
            {
                let signatures = signatures
                    .items()
                    .map(|signature| signature.items().exactly::<3>());
                let signatures = signatures.collect::<Option<Vec<_>>>()?;
                self.recursive_functions(
                    command,
                    &signatures
                        .into_iter()
                        .zip(bodies.items())
                        .collect::<Vec<_>>(),
                );
            }
            ("synth-fun", &[name, parameters, sort, ref grammar @ ..])
                if is_named && is_pair_list(parameters) =>
            {
                let parameters = self.introduce_sorted(Kind::Parameter, parameters);
                let sort = self.sort(sort);
                self.grammar(command, grammar);
                self.introduce(Kind::Target, name, command, sort).parameters = parameters;
            }
            ("synth-inv", &[name, parameters, ref grammar @ ..])
                if is_named && is_pair_list(parameters) =>
            {
                let parameters = self.introduce_sorted(Kind::Parameter, parameters);
                let sort = Some(self.intern("Bool"));
                self.grammar(command, grammar);
                self.introduce(Kind::Target, name, command, sort).parameters = parameters;
            }
            ("declare-sort", &[name] | &[name, _]) if is_named => self.declare_sort(name, command),
            ("define-sort", &[name, parameters, sort]) if is_named => {
                let sort = self.sort(sort).filter(|_| parameters.item(0).is_none());
                self.introduce(Kind::Sort, name, command, sort);
            }
            ("declare-datatype", &[name, constructors]) if is_named => {
                self.datatypes(command, vec![(name, constructors.items().collect())]);
            }
            ("declare-datatypes" | "declare-codatatypes", &[names, bodies]) => {
                // Before SMT-LIB 2.6 the first list held sort parameters, and each body began with its name.
                let is_old = !names.item(0).is_some_and(Node::is_list);
                let types: Option<Vec<_>> = if is_old {
                    bodies
                        .items()
                        .map(|body| Some((body.item(0)?, body.arguments().collect())))
                        .collect()
                } else {
                    let pairs = names.items().zip(bodies.items());
                    pairs
                        .map(|(name, body)| Some((name.item(0)?, body.items().collect())))
                        .collect()
                };
                self.datatypes(command, types?);
            }
            ("set-logic", [_]) | ("set-option" | "set-info", [_, _]) => {}
            (head, []) if !head.is_empty() => {}
            _ => return None,
        }
        Some(())
    }

    /// In a grammar of the standard's form, only the productions can change by themselves.
    fn grammar(&mut self, command: Node<'d>, parts: &[Node<'d>]) {
        parts.iter().for_each(|&part| self.mention(part));
        match command.grammar() {
            Some((_, rules)) => {
                let bodies = rules.items().filter_map(|rule| rule.item(2));
                let productions = bodies.flat_map(Node::items);
                productions.for_each(|production| self.free(production));
            }
            None => parts.iter().for_each(|&part| self.free(part)),
        }
        self.leave_scope(0);
    }

    fn declare_sort(&mut self, name: Node<'d>, command: Node) {
        let sort = self.intern(name.text());
        if !self.operators.own_sorts.contains(&name.text()) {
            self.operators.own_sorts.push(name.text());
        }
        self.introduce(Kind::Sort, name, command, Some(sort));
    }

    fn function_body(
        &mut self,
        parameters: Node<'d>,
        sort: Node<'d>,
        body: Node<'d>,
    ) -> (Vec<Option<Sort>>, Option<Sort>) {
        let parameters = self.introduce_sorted(Kind::Parameter, parameters);
        let sort = self.sort(sort);
        self.term(body);
        self.expect(body, sort.clone());
        self.leave_scope(0);
        (parameters, sort)
    }

    fn recursive_functions(&mut self, command: Node, functions: &[([Node<'d>; 3], Node<'d>)]) {
        let first = self.facts.symbols.len();
        for &([name, parameters, sort], _) in functions {
            let sort = self
                .look_up(true, sort.text())
                .map_or(Some(Sort::from(sort.text())), |named| named.sort.clone());
            self.introduce(Kind::Defined, name, command, sort)
                .parameters = parameters.items().map(|_| None).collect();
        }
        for (index, &([_, parameters, sort], body)) in (first..).zip(functions) {
            let signature = self.function_body(parameters, sort, body);
            let symbol = &mut self.facts.symbols[index];
            (symbol.parameters, symbol.sort) = signature;
        }
    }

    fn datatypes(&mut self, command: Node<'d>, types: Vec<(Node<'d>, Vec<Node<'d>>)>) {
        types
            .iter()
            .for_each(|&(name, _)| self.declare_sort(name, command));
        let first_parameter = command.item(1).and_then(|list| list.item(0));
        let has_old_parameters = first_parameter.is_some_and(|first| !first.is_list());
        for (name, constructors) in types {
            let (is_generic, constructors) = match constructors[..] {
                [par, _, list] if par.text() == "par" => (true, list.items().collect()),
                _ => (has_old_parameters, constructors),
            };
            let datatype = (!is_generic).then(|| self.intern(name.text()));
            for constructor in constructors {
                let mut fields = Vec::new();
                for [selector, sort] in constructor
                    .arguments()
                    .filter_map(|field| field.items().exactly())
                {
                    let sort = self.sort(sort).filter(|_| !is_generic);
                    fields.push(sort.clone());
                    self.introduce(Kind::Selector, selector, command, sort)
                        .parameters = vec![datatype.clone()];
                }
                let name = constructor.item(0).unwrap_or(constructor);
                self.introduce(Kind::Constructor, name, command, datatype.clone())
                    .parameters = fields;
            }
        }
    }
}
