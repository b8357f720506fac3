//! Lays a document out for people to read.

use crate::document::{Document, Node};

const WIDTH: usize = 80;
/// Deeper lines are indented no further, so that the text stays linear in the document's size.
const DEEPEST_INDENT: usize = 40;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Layout {
    /// One command a line.
    #[default]
    Flat,
    /// Long commands go on over the next lines.
    Wrapped,
    /// A list that is too long for its line gets a line for each argument.
    Indented,
}

impl Layout {
    pub(crate) fn render(self, document: &Document) -> String {
        let source = document.text();
        let mut text = String::with_capacity(source.len());
        let (mut copied, mut line_start) = (0, 0);
        // Each open list, with the indent of its items if they get lines of their own.
        let mut open: Vec<(Node, Option<usize>)> = Vec::new();
        for node in document.nodes() {
            while open.pop_if(|(list, _)| !list.contains(node)).is_some() {}
            text.push_str(&source[copied..node.span().start]);
            copied = node.span().start;
            let column = text.len() - line_start;
            let indent = match (self, open.last()) {
                (_, None) => {
                    line_start = text.len();
                    None
                }
                (Layout::Indented, Some(&(list, indent))) => {
                    indent.filter(|_| !stays_on_first_line(list, node))
                }
                (Layout::Wrapped, _) => {
                    let first_word = if node.is_list() {
                        node.head()
                    } else {
                        node.text()
                    };
                    (column + first_word.len() >= WIDTH).then_some(2)
                }
                (Layout::Flat, _) => None,
            };
            if let Some(indent) = indent.filter(|_| text.ends_with(' ')) {
                text.pop();
                text.push('\n');
                line_start = text.len();
                text.extend(std::iter::repeat_n(' ', indent));
            }
            if node.is_list() {
                let column = text.len() - line_start;
                let indent = column + if node.head().is_empty() { 1 } else { 2 };
                open.push((
                    node,
                    (column + node.text().len() > WIDTH).then_some(indent.min(DEEPEST_INDENT)),
                ));
            }
        }
        text + &source[copied..]
    }
}

/// A binder keeps its bindings beside it, and a definition its signature.
fn stays_on_first_line(list: Node, item: Node) -> bool {
    let kept = match list.head() {
        "let" | "forall" | "exists" | "lambda" | "declare-fun" | "declare-const" => 2,
        "define-fun" | "define-fun-rec" | "synth-fun" => 4,
        _ => 1,
    };
    list.items().take(kept).any(|first| first == item)
}
