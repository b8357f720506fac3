//! What a mutator may ask beyond the document: the user's choices, and the values of terms.

use crate::document::Node;
use crate::facts::Kind;
use crate::strategy::Direction;

/// From a script and a term to the term's value.
type ValueOf<'a> = Box<dyn Fn(&str, &str) -> Option<String> + 'a>;

pub(crate) struct Context<'a> {
    pub direction: Direction,
    value_of: ValueOf<'a>,
}

impl<'a> Context<'a> {
    pub fn new(direction: Direction, value_of: ValueOf<'a>) -> Self {
        Context {
            direction,
            value_of,
        }
    }

    /// The predicate's value for a term, which it gets inside the `let`s around it.
    pub fn value(&self, term: Node) -> Option<String> {
        let varies = |part: Node| {
            let symbol = part
                .refers_to()
                .filter(|symbol| matches!(symbol.kind, Kind::Quantified | Kind::Parameter));
            symbol.is_some_and(|symbol| !term.contains(term.document.node(symbol.name)))
        };
        if term.descendants().any(varies) {
            return None;
        }
        let outer_lets = term.ancestors().filter(|outer| outer.head() == "let");
        let binders = outer_lets.filter_map(Node::binder);
        let enclosing = binders.filter(|(_, body)| body.contains(term));
        let lets: Vec<Node> = enclosing.map(|(bindings, _)| bindings).collect();
        let mut closed: String = lets
            .iter()
            .rev()
            .flat_map(|bindings| ["(let ", bindings.text(), " "])
            .collect();
        closed.extend([term.text(), &")".repeat(lets.len())]);

        let commands = term.document.roots();
        let earlier = commands.take_while(|root| !root.contains(term));
        let declarations = earlier.filter(|root| {
            ["declare-", "define-"]
                .iter()
                .any(|it| root.head().starts_with(it))
        });
        (self.value_of)(&declarations.map(Node::text).collect::<String>(), &closed)
    }
}
