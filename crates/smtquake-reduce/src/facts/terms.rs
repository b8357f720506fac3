//! Resolves the names in a term and infers its sorts, with a stack of its own in place of recursion.

use super::operators::Typing;
use super::reader::{Reader, is_pair_list};
use super::{Kind, Role, Sort};
use crate::document::Node;

enum Task<'d> {
    Enter(Node<'d>),
    BindLet(Node<'d>),
    BindPattern(Node<'d>),
    LeaveScope(usize),
    /// Its parts are done, so its own sort can be found.
    Finish(Node<'d>),
}

impl<'d> Reader<'d> {
    pub fn term(&mut self, term: Node<'d>) {
        let mut tasks = vec![Task::Enter(term)];
        while let Some(task) = tasks.pop() {
            match task {
                Task::Enter(node) => self.enter(node, &mut tasks),
                Task::BindLet(bindings) => {
                    for binding in bindings.items() {
                        let Some([name, value]) = binding.items().exactly() else {
                            continue;
                        };
                        self.introduce(Kind::Let, name, binding, self.sort_of(value))
                            .value = Some(value.index);
                    }
                }
                Task::BindPattern(pattern) => self.bind_pattern(pattern),
                Task::LeaveScope(depth) => self.leave_scope(depth),
                Task::Finish(node) => self.at(node).sort = self.infer(node),
            }
        }
    }

    /// Counts an error if the term has another sort, and gives it this one if it had none.
    pub fn expect(&mut self, term: Node, expected: Option<Sort>) {
        let is_number = |sort: &str| matches!(sort, "Int" | "Real");
        match (self.sort_of(term), expected) {
            (None, expected) => self.at(term).sort = expected,
            (Some(found), Some(expected))
                if found != expected && !(is_number(&found) && is_number(&expected)) =>
            {
                self.facts.sort_errors += 1;
            }
            _ => {}
        }
    }

    fn enter(&mut self, node: Node<'d>, tasks: &mut Vec<Task<'d>>) {
        self.at(node).role = Role::Term;
        tasks.push(Task::Finish(node));
        let leave = || Task::LeaveScope(self.scope_depth());
        match (node.head(), node.arguments().exactly()) {
            ("let", Some([bindings, body])) if is_pair_list(bindings) => {
                tasks.extend([leave(), Task::Enter(body), Task::BindLet(bindings)]);
                let bound_terms = bindings.items().filter_map(|binding| binding.item(1));
                tasks.extend(bound_terms.map(Task::Enter));
            }
            ("forall" | "exists" | "lambda", Some([bindings, body])) if is_pair_list(bindings) => {
                tasks.extend([leave(), Task::Enter(body)]);
                let kind = if node.head() == "lambda" {
                    Kind::Parameter
                } else {
                    Kind::Quantified
                };
                self.introduce_sorted(kind, bindings);
            }
            ("match", Some([matched, cases])) => {
                for [pattern, body] in cases.items().filter_map(|case| case.items().exactly()) {
                    tasks.extend([leave(), Task::Enter(body), Task::BindPattern(pattern)]);
                }
                tasks.push(Task::Enter(matched));
            }
            ("!", _) => {
                tasks.extend(node.item(1).map(Task::Enter));
                for (keyword, value) in node.arguments().zip(node.arguments().skip(1)) {
                    match keyword.text() {
                        ":named" => _ = self.introduce(Kind::Target, value, node, None),
                        _ if value.is_list() => value.items().for_each(|part| self.free(part)),
                        _ => {}
                    }
                }
            }
            ("_" | "as", _) => {}
            ("let" | "forall" | "exists" | "lambda" | "match", _) => {
                node.arguments().for_each(|part| self.free(part))
            }
            _ => {
                let first = tasks.len();
                tasks.extend(node.arguments().map(Task::Enter));
                tasks[first..].reverse();
            }
        }
    }

    fn bind_pattern(&mut self, pattern: Node<'d>) {
        for atom in pattern.descendants() {
            let Some(name) = atom.symbol() else { continue };
            let known = self.look_up(false, name);
            if known.is_some_and(|symbol| symbol.kind == Kind::Constructor) {
                self.resolve(false, atom);
            } else {
                self.introduce(Kind::Parameter, atom, pattern, None);
            }
        }
    }

    fn infer(&mut self, node: Node<'d>) -> Option<Sort> {
        match node.head() {
            "let" => self.sort_of(node.item(2)?),
            "!" => self.sort_of(node.item(1)?),
            "match" => self.sort_of(node.item(2)?.item(0)?.item(1)?),
            "lambda" => None,
            "forall" | "exists" => {
                let boolean = Some(self.intern("Bool"));
                self.expect(node.item(2)?, boolean.clone());
                boolean
            }
            "as" => self.qualified(node),
            "_" => self.application(node, &[]),
            _ if node.is_list() && node.item(1).is_none() => {
                node.items().for_each(|operator| self.mention(operator));
                self.facts.sort_errors += 1;
                None
            }
            _ if node.is_list() => {
                self.application(node.item(0)?, &node.arguments().collect::<Vec<_>>())
            }
            _ => self.application(node, &[]),
        }
    }

    fn qualified(&mut self, node: Node<'d>) -> Option<Sort> {
        let [name, sort] = node.call("as")?;
        self.mention(name);
        self.sort(sort)
    }

    fn application(&mut self, operator: Node<'d>, arguments: &[Node<'d>]) -> Option<Sort> {
        if operator.head() == "as" {
            let sort = self.qualified(operator)?;
            let element = arguments.first().and_then(|&element| self.sort_of(element));
            let fits = |element: Sort| {
                matches!(&*element, "Int" | "Real") || sort.ends_with(&format!(" {element})"))
            };
            let is_array = operator.item(1).is_some_and(|name| name.text() == "const");
            self.facts.sort_errors += usize::from(is_array && !element.is_none_or(fits));
            return Some(sort);
        }
        if operator.is_list() {
            self.mention(operator);
            if operator.item(1).is_some_and(|name| name.text() == "is") {
                return Some(self.intern("Bool"));
            }
        } else if let Some(index) = self.resolve(false, operator) {
            return self.call_of_symbol(index, operator, arguments);
        }
        let sorts: Vec<_> = arguments
            .iter()
            .map(|&argument| self.sort_of(argument))
            .collect();
        match self.operators.result_sort(operator, sorts) {
            Typing::Sort(sort) => return Some(sort),
            Typing::IllSorted => self.facts.sort_errors += 1,
            Typing::Unknown => {}
        }
        None
    }

    fn call_of_symbol(&mut self, index: usize, name: Node, arguments: &[Node]) -> Option<Sort> {
        let symbol = &self.facts.symbols[index];
        if name.document.node(symbol.name).symbol() != name.symbol() {
            // The tester `is-C` counts as a use of the constructor `C`.
            return Some(self.intern("Bool"));
        }
        let (parameters, sort) = (symbol.parameters.clone(), symbol.sort.clone());
        if parameters.len() != arguments.len() {
            // A function as an argument, or a variable that is applied, is higher-order logic.
            self.facts.sort_errors += usize::from(!parameters.is_empty() && !arguments.is_empty());
            return None;
        }
        for (&argument, sort) in arguments.iter().zip(parameters) {
            self.expect(argument, sort);
        }
        sort
    }
}
