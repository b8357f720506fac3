//! Settles the steps that follow by their form, such as resolution and congruence, whatever their rule. The premises
//! are taken as true and the conclusion as false, and unit propagation and equality look for a conflict.

use rustc_hash::FxHashMap;

use super::dag::{Dag, Node};

/// The literals that are looked at for one step. It is then left to evaluation.
const MOST_WORK: usize = 200_000;
/// How far below its top two terms are compared, and a formula's truth is worked out.
const DEPTH: usize = 2;

type Literal = (Node, bool);

/// A formula without its negations. An equation's sides have no order.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Atom {
    True,
    Equation(Node, Node),
    Other(Node),
}

struct Conflict;

struct Assignment<'a, 't> {
    dag: &'a Dag<'t>,
    values: FxHashMap<Atom, bool>,
    /// The assigned formulas that may yet assign others.
    pending: Vec<Literal>,
    /// For a term, another in its class of equal ones.
    parents: FxHashMap<Node, Node>,
    work: usize,
}

pub fn follows_by_form(dag: &Dag, premises: &[Node], conclusion: Node) -> bool {
    let values = [(Atom::True, true)].into_iter().collect();
    let mut assignment = Assignment {
        dag,
        values,
        pending: Vec::new(),
        parents: FxHashMap::default(),
        work: 0,
    };
    let literals = premises
        .iter()
        .map(|&it| (it, true))
        .chain([(conclusion, false)]);
    assignment.propagate(literals).is_err()
}

impl Assignment<'_, '_> {
    fn propagate(&mut self, mut literals: impl Iterator<Item = Literal>) -> Result<(), Conflict> {
        literals.try_for_each(|it| self.assign(it))?;
        while self.work < MOST_WORK {
            let before = (self.values.len(), self.parents.len());
            for literal in std::mem::take(&mut self.pending) {
                if !self.follow(literal)? {
                    self.pending.push(literal);
                }
            }
            // A chain of resolutions is followed from its end.
            self.pending.reverse();
            if before == (self.values.len(), self.parents.len()) {
                break;
            }
        }
        Ok(())
    }

    fn without_negations(&self, (mut node, mut truth): Literal) -> Literal {
        while let ("not", &[inner]) = self.dag.application(node) {
            (node, truth) = (inner, !truth);
        }
        (node, truth)
    }

    fn atom(&self, (node, truth): Literal) -> (Atom, bool) {
        match (self.dag.text(node), self.dag.application(node)) {
            (Some("true"), _) => (Atom::True, truth),
            (Some("false"), _) => (Atom::True, !truth),
            (_, ("=", &[left, right])) if left == right => (Atom::True, truth),
            (_, ("=", &[left, right])) => (Atom::Equation(left.min(right), left.max(right)), truth),
            _ => (Atom::Other(node), truth),
        }
    }

    fn assign(&mut self, literal: Literal) -> Result<(), Conflict> {
        let literal = self.without_negations(literal);
        let (atom, truth) = self.atom(literal);
        match self.values.insert(atom, truth) {
            None => self.pending.push(literal),
            Some(known) if known != truth => return Err(Conflict),
            Some(_) => {}
        }
        Ok(())
    }

    fn value(&mut self, literal: Literal, depth: usize) -> Option<bool> {
        self.work += 1;
        let literal @ (node, wanted) = self.without_negations(literal);
        let (atom, truth) = self.atom(literal);
        if let Some(known) = self.values.get(&atom) {
            return Some(*known == truth);
        }
        let (head @ ("and" | "or"), arguments) = self.dag.application(node) else {
            return None;
        };
        let (deciding, below) = (head == "or", depth.checked_sub(1)?);
        let values = Vec::from_iter(
            arguments
                .iter()
                .map(|&it| self.value((it, deciding), below)),
        );
        match values.contains(&Some(true)) {
            true => Some(deciding == wanted),
            false => (!values.contains(&None)).then_some(deciding != wanted),
        }
    }

    /// Assigns the only literal that can still be true. Says whether the clause is then known to be.
    fn require(&mut self, clause: impl IntoIterator<Item = Literal>) -> Result<bool, Conflict> {
        let mut open = None;
        for literal in clause {
            match self.value(literal, DEPTH - 1) {
                Some(true) => return self.assign(literal).map(|()| true),
                Some(false) => {}
                None if open.is_some_and(|other| other != literal) => return Ok(false),
                None => open = Some(literal),
            }
        }
        self.assign(open.ok_or(Conflict)?).map(|()| true)
    }

    /// Says whether nothing more can come of it.
    fn follow(&mut self, (node, truth): Literal) -> Result<bool, Conflict> {
        let (head, arguments) = self.dag.application(node);
        self.work += 1;
        match (head, arguments) {
            ("and" | "or", _) if (head == "and") == truth => {
                self.work += arguments.len();
                arguments
                    .iter()
                    .try_for_each(|&it| self.assign((it, truth)))
                    .map(|()| true)
            }
            ("and" | "or", _) => self.require(arguments.iter().map(|&it| (it, truth))),
            ("=>", &[condition, consequence]) if truth => {
                self.require([(condition, false), (consequence, true)])
            }
            ("=>", &[condition, consequence]) => self
                .assign((condition, true))
                .and(self.assign((consequence, false)))
                .map(|()| true),
            ("ite", &[condition, then, otherwise]) => Ok(self
                .require([(condition, false), (then, truth)])?
                & self.require([(condition, true), (otherwise, truth)])?),
            ("=" | "xor", &[left, right]) => {
                let are_equal = truth == (head == "=");
                if are_equal {
                    self.join(left, right);
                } else if self.are_congruent(left, right, DEPTH) {
                    return Err(Conflict);
                }
                // Sides that are no formulas have no truth, so that these assign nothing.
                let is_done = self.require([(left, false), (right, are_equal)])?
                    & self.require([(left, true), (right, !are_equal)])?;
                Ok(is_done && are_equal)
            }
            _ => Ok(true),
        }
    }

    fn class(&mut self, node: Node) -> Node {
        let mut root = node;
        while let Some(&parent) = self.parents.get(&root) {
            (root, self.work) = (parent, self.work + 1);
        }
        root
    }

    fn join(&mut self, left: Node, right: Node) {
        let (left, right) = (self.class(left), self.class(right));
        if left != right {
            self.parents.insert(left.max(right), left.min(right));
        }
    }

    fn are_congruent(&mut self, left: Node, right: Node, depth: usize) -> bool {
        if self.class(left) == self.class(right) {
            return true;
        }
        let (dag, Some(below)) = (self.dag, depth.checked_sub(1)) else {
            return false;
        };
        let (lefts, rights) = (dag.items(left), dag.items(right));
        self.work += lefts.len();
        let mut are_alike = |rights: &[Node]| {
            lefts
                .iter()
                .zip(rights)
                .all(|(&left, &right)| self.are_congruent(left, right, below))
        };
        !lefts.is_empty()
            && lefts.len() == rights.len()
            && (are_alike(rights)
                || (dag.application(right).0 == "="
                    && rights.len() == 3
                    && are_alike(&[rights[0], rights[2], rights[1]])))
    }
}

#[test]
fn resolution_and_congruence_follow_and_nothing_else_does() {
    let follows = |text: &str| {
        let (forest, mut dag) = (
            smtquake_lang::sexpr::Forest::read(text).unwrap(),
            Dag::default(),
        );
        let mut formulas = Vec::from_iter(forest.roots().map(|it| dag.read(it)));
        let conclusion = formulas.pop().unwrap();
        follows_by_form(&dag, &formulas, conclusion)
    };
    for step in [
        "(or a b c) (not a) (or (not c) d) (or b d)",
        "(= x y) (= z y) (= (f x 1) (f z 1))",
        "a (= a b) b",
        "(or (not (and a b)) b)",
        "a (= a true)",
    ] {
        assert!(follows(step), "{step}");
    }
    for step in [
        "(or a b c) (not a) b",
        "(= x y) (= (f x 1) (f y 2))",
        "(= x y) (= (f x) (g y))",
        "(= a b) b",
        "(= (< x y) (< y x))",
        "(not (= x y)) (not (= y z)) (= x z)",
    ] {
        assert!(!follows(step), "{step}");
    }
}
