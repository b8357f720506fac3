//! A proposed change to a document, as pieces of its text to replace.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use crate::document::{Document, Node};
use crate::predicate::Introduced;

#[derive(Clone, Debug, Default)]
pub(crate) struct Edit {
    /// The new text for each `(start, end)`. No two overlap.
    splices: BTreeMap<(usize, usize), String>,
    pub renamed: Vec<(String, String)>,
    pub introduced: Vec<Introduced>,
    /// It seldom works, so it waits until the likely edits have run out.
    pub is_unlikely: bool,
}

impl Edit {
    fn splice(span: Range<usize>, text: String) -> Edit {
        Edit {
            splices: BTreeMap::from([((span.start, span.end), text)]),
            ..Edit::default()
        }
    }

    pub fn replace(node: Node, text: impl ToString) -> Edit {
        Edit::splice(node.span(), text.to_string())
    }

    pub fn replace_all<'d>(nodes: impl IntoIterator<Item = Node<'d>>, text: impl ToString) -> Edit {
        nodes
            .into_iter()
            .map(|node| Edit::replace(node, text.to_string()))
            .collect()
    }

    pub fn erase(node: Node) -> Edit {
        Edit::replace(node, "")
    }

    pub fn insert_before(node: Node, text: String) -> Edit {
        Edit::splice(node.span().start..node.span().start, text)
    }

    /// Puts `inner` in the place of `outer`. Where it can it only cuts around it, so that such edits nest.
    pub fn hoist(outer: Node, inner: Node) -> Edit {
        if !outer.contains(inner) {
            return Edit::replace(outer, inner);
        }
        Edit::unwrap(outer, inner, inner)
    }

    /// Keeps of `outer` only the siblings from `first` to `last`.
    pub fn unwrap(outer: Node, first: Node, last: Node) -> Edit {
        let cut = |span| Edit::splice(span, String::new());
        cut(outer.span().start..first.span().start).and(cut(last.span().end..outer.span().end))
    }

    pub fn unlikely_if(self, is_unlikely: bool) -> Edit {
        Edit {
            is_unlikely,
            ..self
        }
    }

    pub fn unlikely(self) -> Edit {
        self.unlikely_if(true)
    }

    /// Both edits, or only this one if they clash.
    pub fn and(mut self, other: Edit) -> Edit {
        let declares_again =
            |new: &Introduced| self.introduced.iter().any(|old| old.name == new.name);
        if !other
            .splices
            .keys()
            .any(|&(start, end)| self.touches(start..end))
            && !other.introduced.iter().any(declares_again)
        {
            self.splices.extend(other.splices);
            self.renamed.extend(other.renamed);
            self.introduced.extend(other.introduced);
        }
        self
    }

    pub fn touches(&self, span: Range<usize>) -> bool {
        let before_end = self.splices.range(..(span.end, 0)).next_back();
        before_end.is_some_and(|(&(_, end), _)| end > span.start)
            || self.splices.contains_key(&(span.start, span.end))
    }

    pub fn is_empty(&self) -> bool {
        self.splices.is_empty()
    }

    /// The same for the same change to the same nodes, whatever has happened elsewhere.
    pub fn signature(&self, base: &Document) -> u64 {
        let mut hasher = DefaultHasher::new();
        for (&(start, end), text) in &self.splices {
            (base.starting_at(start), base.starting_at(end), text).hash(&mut hasher);
        }
        hasher.finish()
    }

    /// The edited document, in which untouched nodes keep their ids.
    pub fn apply(&self, base: &Document) -> Option<Document> {
        let mut text = String::with_capacity(base.text().len());
        // Where each untouched stretch lies in the new text, and where it began in the old.
        let mut copies: Vec<(Range<usize>, usize)> = Vec::new();
        let mut from = 0;
        let (end, nothing) = ((base.text().len(), base.text().len()), String::new());
        for (&(start, end), replacement) in self.splices.iter().chain([(&end, &nothing)]) {
            let kept = base.text().get(from..start)?;
            copies.push((text.len()..text.len() + kept.len(), from));
            text.extend([kept, " ", replacement, " "]);
            from = end;
        }
        let mut copies = copies.into_iter().peekable();
        let mut old_nodes = base.nodes().peekable();
        let inherited = |offset: usize| {
            while copies.next_if(|(copy, _)| copy.end <= offset).is_some() {}
            let (copy, origin) = copies.peek()?;
            let old_offset = origin + offset.checked_sub(copy.start)?;
            while old_nodes
                .next_if(|node| node.span().start < old_offset)
                .is_some()
            {}
            old_nodes
                .next_if(|node| node.span().start == old_offset)
                .map(Node::id)
        };
        Document::read_after(base.ids_used(), &text, inherited).ok()
    }
}

/// Of edits that clash, the first is kept.
impl FromIterator<Edit> for Edit {
    fn from_iter<I: IntoIterator<Item = Edit>>(edits: I) -> Edit {
        edits.into_iter().fold(Edit::default(), Edit::and)
    }
}
