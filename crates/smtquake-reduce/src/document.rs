//! A case under reduction: its text in one fixed spacing, so that equal trees have equal text.

use std::cell::OnceCell;
use std::ops::Range;

use smtquake_lang::Error;
use smtquake_lang::sexpr::Forest;

use crate::facts::Facts;

pub(crate) const NONE: u32 = u32::MAX;
/// The most atoms and lists. It is fewer than can be read, since a search holds several documents.
const MAX_NODES: usize = 2_000_000;

/// Names a node for as long as edits leave it in place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct NodeId(u32);

#[derive(Clone, Copy)]
struct Slot {
    start: u32,
    end: u32,
    /// The index of the first node after this one's descendants.
    next: u32,
    parent: u32,
    tokens: u32,
    id: NodeId,
}

/// One command a line and one space between items. A comment between commands is an atom.
#[derive(Default)]
pub struct Document {
    text: String,
    slots: Vec<Slot>,
    ids_used: u32,
    index_by_id: OnceCell<Vec<u32>>,
    facts: OnceCell<Facts>,
}

impl Document {
    pub fn read(text: &str) -> Result<Document, Error> {
        Self::read_after(0, text, |_| None)
    }

    /// `inherited` is asked, in order of position, for the id of the node that starts at an offset of `text`.
    pub(crate) fn read_after(
        ids_used: u32,
        text: &str,
        mut inherited: impl FnMut(usize) -> Option<NodeId>,
    ) -> Result<Document, Error> {
        let forest = Forest::read_within(text, MAX_NODES)?;
        let mut builder = Builder {
            document: Document {
                ids_used,
                ..Document::default()
            },
            open: Vec::new(),
        };
        let mut gap_start = 0;
        for root in forest.roots().map(Some).chain([None]) {
            let gap = gap_start..root.map_or(text.len(), |root| root.span().start);
            for line in text[gap].split_inclusive(['\n', '\r']) {
                if let Some(indent) = line.find(';') {
                    builder.add(line.trim(), None, inherited(gap_start + indent));
                }
                gap_start += line.len();
            }
            let Some(root) = root else { break };
            for item in root.descendants() {
                let span = item.span();
                builder.close_before(span.start);
                let (token, list_end) = if item.is_list() {
                    ("(", Some(span.end))
                } else {
                    (item.text(), None)
                };
                builder.add(token, list_end, inherited(span.start));
            }
            builder.close_before(usize::MAX);
            gap_start = root.span().end;
        }
        let mut document = builder.document;
        if !document.text.is_empty() {
            document.text.push('\n');
        }
        Ok(document)
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Atoms and parentheses.
    pub fn tokens(&self) -> usize {
        self.roots().map(Node::tokens).sum()
    }

    pub(crate) fn ids_used(&self) -> u32 {
        self.ids_used
    }

    pub(crate) fn facts(&self) -> &Facts {
        self.facts.get_or_init(|| Facts::of(self))
    }

    /// Frees more than half of its memory, until the facts are next needed.
    pub(crate) fn forget_facts(&mut self) {
        self.facts.take();
    }

    pub(crate) fn node(&self, index: u32) -> Node<'_> {
        Node {
            document: self,
            index,
        }
    }

    pub(crate) fn find(&self, id: NodeId) -> Option<Node<'_>> {
        let table = self.index_by_id.get_or_init(|| {
            let mut table = vec![NONE; self.ids_used as usize];
            self.nodes()
                .for_each(|node| table[node.id().0 as usize] = node.index);
            table
        });
        table
            .get(id.0 as usize)
            .filter(|&&index| index != NONE)
            .map(|&index| self.node(index))
    }

    pub(crate) fn starting_at(&self, offset: usize) -> Option<NodeId> {
        let index = self
            .slots
            .binary_search_by_key(&offset, |slot| slot.start as usize)
            .ok()?;
        Some(self.slots[index].id)
    }

    pub(crate) fn roots(&self) -> Items<'_> {
        Items {
            document: self,
            at: 0,
            end: self.slots.len() as u32,
        }
    }

    /// Every node, each list before its items.
    pub(crate) fn nodes(&self) -> impl DoubleEndedIterator<Item = Node<'_>> + ExactSizeIterator {
        (0..self.slots.len() as u32).map(|index| self.node(index))
    }
}

struct Builder {
    document: Document,
    /// Each open list's index, and where it ends in the source.
    open: Vec<(u32, usize)>,
}

impl Builder {
    fn add(&mut self, token: &str, list_end: Option<usize>, id: Option<NodeId>) {
        let Document {
            text,
            slots,
            ids_used,
            ..
        } = &mut self.document;
        let index = slots.len() as u32;
        let parent = self.open.last().map_or(NONE, |&(list, _)| list);
        if parent == NONE && index > 0 {
            text.push('\n');
        } else if parent != NONE && parent + 1 != index {
            text.push(' ');
        }
        let id = id.unwrap_or_else(|| NodeId(std::mem::replace(ids_used, *ids_used + 1)));
        let start = text.len() as u32;
        text.push_str(token);
        slots.push(Slot {
            start,
            end: text.len() as u32,
            next: index + 1,
            parent,
            tokens: 1,
            id,
        });
        match list_end {
            Some(end) => self.open.push((index, end)),
            None if parent != NONE => slots[parent as usize].tokens += 1,
            None => {}
        }
    }

    fn close_before(&mut self, offset: usize) {
        let Document { text, slots, .. } = &mut self.document;
        while let Some((list, _)) = self.open.pop_if(|(_, end)| *end <= offset) {
            text.push(')');
            let next = slots.len() as u32;
            let slot = &mut slots[list as usize];
            (slot.end, slot.next, slot.tokens) = (text.len() as u32, next, slot.tokens + 1);
            let Slot { parent, tokens, .. } = *slot;
            if parent != NONE {
                slots[parent as usize].tokens += tokens;
            }
        }
    }
}

/// One atom or list of a document.
#[derive(Clone, Copy)]
pub(crate) struct Node<'d> {
    pub document: &'d Document,
    pub index: u32,
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index
    }
}

impl std::fmt::Display for Node<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(self.text())
    }
}

impl<'d> Node<'d> {
    fn slot(self) -> Slot {
        self.document.slots[self.index as usize]
    }

    pub fn id(self) -> NodeId {
        self.slot().id
    }

    pub fn span(self) -> Range<usize> {
        self.slot().start as usize..self.slot().end as usize
    }

    pub fn text(self) -> &'d str {
        &self.document.text[self.span()]
    }

    pub fn tokens(self) -> usize {
        self.slot().tokens as usize
    }

    pub fn is_list(self) -> bool {
        self.document.text.as_bytes()[self.slot().start as usize] == b'('
    }

    /// A symbol's name, without its bars.
    pub fn symbol(self) -> Option<&'d str> {
        let text = self.text();
        match text.as_bytes()[0] {
            b'|' => Some(&text[1..text.len() - 1]),
            b'(' | b'"' | b':' | b'#' | b';' | b'0'..=b'9' => None,
            _ => Some(text),
        }
    }

    pub fn parent(self) -> Option<Node<'d>> {
        Some(self.slot().parent)
            .filter(|&parent| parent != NONE)
            .map(|parent| self.document.node(parent))
    }

    /// From the parent outwards.
    pub fn ancestors(self) -> impl Iterator<Item = Node<'d>> {
        std::iter::successors(self.parent(), |node| node.parent())
    }

    /// The top-level node that holds this one.
    pub fn command(self) -> Node<'d> {
        self.ancestors().last().unwrap_or(self)
    }

    pub fn contains(self, other: Node) -> bool {
        (self.index..self.slot().next).contains(&other.index)
    }

    /// This node and all below it, in preorder.
    pub fn descendants(self) -> impl Iterator<Item = Node<'d>> {
        (self.index..self.slot().next).map(move |index| self.document.node(index))
    }

    /// A list's items; none for an atom.
    pub fn items(self) -> Items<'d> {
        Items {
            document: self.document,
            at: self.index + 1,
            end: self.slot().next,
        }
    }

    pub fn item(self, position: usize) -> Option<Node<'d>> {
        self.items().nth(position)
    }

    /// The items after the first.
    pub fn arguments(self) -> Items<'d> {
        let mut items = self.items();
        items.next();
        items
    }

    /// The text of a list's first item if that is an atom, and otherwise nothing.
    pub fn head(self) -> &'d str {
        self.item(0)
            .filter(|first| !first.is_list())
            .map_or("", Node::text)
    }

    /// The arguments of `(head …)`, if there are exactly `N`.
    pub fn call<const N: usize>(self, head: &str) -> Option<[Node<'d>; N]> {
        if self.head() == head {
            self.arguments().exactly()
        } else {
            None
        }
    }

    /// The indices and the one argument of `((_ name i…) argument)`.
    pub fn indexed_call<const N: usize>(self, name: &str) -> Option<([usize; N], Node<'d>)> {
        let [operator, argument] = self.items().exactly()?;
        let mut parts = operator.arguments();
        if operator.head() != "_" || parts.next()?.text() != name {
            return None;
        }
        let mut indices = [0; N];
        for (index, part) in indices.iter_mut().zip(parts.exactly::<N>()?) {
            *index = part.text().parse::<u32>().ok()? as usize;
        }
        Some((indices, argument))
    }
}

#[derive(Clone)]
pub(crate) struct Items<'d> {
    document: &'d Document,
    at: u32,
    end: u32,
}

impl<'d> Items<'d> {
    pub fn exactly<const N: usize>(self) -> Option<[Node<'d>; N]> {
        self.take(N + 1).collect::<Vec<_>>().try_into().ok()
    }
}

impl<'d> Iterator for Items<'d> {
    type Item = Node<'d>;

    fn next(&mut self) -> Option<Node<'d>> {
        (self.at < self.end).then(|| {
            let item = self.document.node(self.at);
            self.at = item.slot().next;
            item
        })
    }
}
