//! Mutators that need only the shape of the tree.

use super::joined;
use crate::document::Node;
use crate::edit::Edit;
use crate::facts::Role;

/// A list with more items than this is bisected.
const WIDE: usize = 5;
/// In a term with no more tokens than this, every subterm gets a turn in its place.
const SMALL_TERM: usize = 120;

const ASSOCIATIVE: [&str; 16] = [
    "and", "or", "xor", "+", "*", "bvadd", "bvmul", "bvand", "bvor", "bvxor", "re.union",
    "re.inter", "concat", "str.++", "seq.++", "re.++",
];

fn is_commutative(operator: &str) -> bool {
    let is_concatenation = operator == "concat" || operator.ends_with("++");
    matches!(operator, "=" | "distinct") || (ASSOCIATIVE.contains(&operator) && !is_concatenation)
}

pub(crate) fn is_wide(list: Node) -> bool {
    list.item(WIDE).is_some()
}

/// Few bugs show without a check.
fn is_only_check(command: Node) -> bool {
    let is_check = |root: &Node| root.head().starts_with("check-");
    is_check(&command) && command.document.roots().filter(is_check).nth(1).is_none()
}

pub fn erase_item(node: Node) -> Option<Edit> {
    erase(node).filter(|_| node.parent().is_none_or(is_wide))
}

pub fn erase(node: Node) -> Option<Edit> {
    let Some(parent) = node.parent() else {
        return Some(Edit::erase(node).unlikely_if(is_only_check(node)));
    };
    let is_unlikely = match (node.role(), parent.role()) {
        (Role::Syntax, _) => return None,
        // A nonterminal needs one production.
        (Role::Free, Role::Syntax) => parent.item(1).is_none(),
        (Role::Free, _) => !node.is_list() && parent.item(0) == Some(node),
        (Role::Term, Role::Term)
            if matches!(parent.head(), "let" | "forall" | "exists" | "lambda" | "!") =>
        {
            return None;
        }
        (Role::Term, Role::Term) if parent.item(2).is_none() => return None,
        // Hoisting the other argument says the same in fewer tokens.
        (Role::Term, Role::Term)
            if parent.item(3).is_none() && parent.sort().is_some() && parent.head() != "-" =>
        {
            return None;
        }
        (Role::Term, Role::Term) => parent.item(3).is_none(),
        (Role::Term, _)
            if parent.parent().is_some_and(|command| {
                matches!(command.head(), "check-sat-assuming" | "get-value")
            }) =>
        {
            false
        }
        (Role::Term, _) => return None,
    };
    Some(Edit::erase(node).unlikely_if(is_unlikely))
}

pub fn hoist(node: Node) -> Option<Vec<Edit>> {
    if node.role() == Role::Syntax || node.is_let() {
        return None;
    }
    // `simplify` takes a term of any sort.
    let may_change_sort = node.parent().is_some_and(|it| it.head() == "simplify");
    let fits = |inner: &Node| match node.role() {
        Role::Term if may_change_sort => inner.is_term(),
        Role::Term => {
            inner.is_term()
                && node
                    .sort()
                    .zip(inner.sort())
                    .is_none_or(|(a, b)| a == b || (a, b) == ("Real", "Int"))
        }
        _ => true,
    };
    let mut likely = Vec::new();
    // A long way down the heaviest path first: depth then goes in logarithmically many steps.
    let path: Vec<Node> = std::iter::successors(heaviest_part(node), |&at| heaviest_part(at))
        .filter(fits)
        .collect();
    let distances = std::iter::successors(Some(path.len() / 2), |distance| Some(distance / 2));
    likely.extend(
        distances
            .take_while(|&distance| distance > 1)
            .map(|distance| path[distance]),
    );

    let mut nearest: Vec<Node> = Vec::new();
    for inner in node.descendants().skip(1).filter(fits) {
        if !nearest.last().is_some_and(|outer| outer.contains(inner)) {
            nearest.push(inner);
        }
    }
    nearest.sort_by(|a, b| b.reach().total_cmp(&a.reach()));
    nearest.truncate(WIDE - 1);
    likely.extend(nearest.into_iter().rev());

    let is_small = node.tokens() <= SMALL_TERM && node.is_term();
    let inside = node.descendants().skip(1).take_while(|_| is_small);
    let others = inside.filter(fits).chain(node.items().filter(fits));
    let is_dull =
        |inner: Node| !inner.is_list() && (node.role() == Role::Free || inner.is_literal());
    let likely = likely
        .into_iter()
        .map(|inner| Edit::hoist(node, inner).unlikely_if(is_dull(inner)));
    Some(
        likely
            .chain(others.map(|inner| Edit::hoist(node, inner).unlikely()))
            .collect(),
    )
}

/// A variable of a `let` leads on to the term that it stands for.
fn heaviest_part(node: Node) -> Option<Node> {
    let local = node.refers_to().filter(|symbol| symbol.is_local());
    let bound = local.and_then(|symbol| symbol.value);
    let parts = node.items().filter(|item| item.role() != Role::Syntax);
    bound
        .map(|value| node.document.node(value))
        .or_else(|| parts.max_by(|a, b| a.reach().total_cmp(&b.reach())))
}

pub fn flatten(node: Node) -> Option<Edit> {
    let (head, first) = (node.head(), node.item(1)?);
    if node.parent()?.head() != head || !ASSOCIATIVE.contains(&head) {
        return None;
    }
    Some(Edit::unwrap(node, first, node.items().last()?))
}

/// Large before small and literals last. It ignores names, which are chosen after the order.
pub fn canonical_key<'d>(node: Node<'d>) -> impl Ord + use<'d> {
    let nameless = node
        .descendants()
        .filter(|part| !part.is_list() && part.refers_to().is_none());
    let uses = nameless.filter(|atom| atom.introduces().is_none());
    let mut atoms: Vec<&str> = uses.map(Node::text).collect();
    atoms.sort_unstable();
    (node.is_literal(), std::cmp::Reverse(node.tokens()), atoms)
}

pub fn sort_arguments(node: Node) -> Option<Edit> {
    // Keys cost the size of the term, and nobody reads the order of a huge one.
    if !node.is_term() || !is_commutative(node.head()) || node.tokens() > 10 * SMALL_TERM {
        return None;
    }
    let mut sorted: Vec<Node> = node.arguments().collect();
    sorted.sort_by_cached_key(|&argument| canonical_key(argument));
    let has_moved = !sorted.iter().copied().eq(node.arguments());
    has_moved.then(|| Edit::replace(node, format!("({} {})", node.head(), joined(sorted))))
}
