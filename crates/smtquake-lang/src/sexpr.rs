//! S-expressions of any dialect, as one flat vector of nodes that point into the text.

use memchr::{memchr, memchr2};

use crate::error::Error;

/// The largest text that a node can point into.
const MAX_TEXT: usize = u32::MAX as usize;
/// The most atoms and lists in a text. Reading takes memory by their number more than by their length.
pub const MAX_NODES: usize = 8_000_000;
const MAX_NESTING: usize = 5_000_000;

#[derive(Clone, Copy, Debug)]
struct Node {
    start: u32,
    end: u32,
    /// The index of the first node after this one's descendants.
    next: u32,
    kind: Kind,
}

/// The S-expressions of one text, in preorder.
#[derive(Debug)]
pub struct Forest<'t> {
    text: &'t str,
    nodes: Vec<Node>,
}

/// How a string literal holds a quotation mark.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
enum Quoting {
    Doubled,
    /// `\"`, as before SMT-LIB 2.5.
    Backslash,
}

const ENDS_TOKEN: [bool; 256] = {
    let mut table = [false; 256];
    let enders = b" \t\r\n\x0b\x0c();\"|";
    let mut i = 0;
    while i < enders.len() {
        table[enders[i] as usize] = true;
        i += 1;
    }
    table
};

impl<'t> Forest<'t> {
    pub fn read(text: &'t str) -> Result<Self, Error> {
        Self::read_within(text, MAX_NODES)
    }

    /// As `read`, for a text of at most this many atoms and lists.
    pub fn read_within(text: &'t str, most: usize) -> Result<Self, Error> {
        Self::read_with(text, Quoting::Doubled, most).or_else(|error| {
            if text.contains("\\\"") {
                Self::read_with(text, Quoting::Backslash, most).or(Err(error))
            } else {
                Err(error)
            }
        })
    }

    fn read_with(text: &'t str, quoting: Quoting, most: usize) -> Result<Self, Error> {
        if text.len() > MAX_TEXT {
            return Err(Error::at(text, 0, "the text is larger than 4 GiB"));
        }
        let bytes = text.as_bytes();
        let mut nodes: Vec<Node> = Vec::with_capacity(most.min(bytes.len() / 8));
        let mut open: Vec<u32> = Vec::new();
        let mut at = if text.starts_with('\u{feff}') { 3 } else { 0 };
        while let Some(&byte) = bytes.get(at) {
            let start = at;
            at += 1;
            match byte {
                b' ' | b'\t'..=b'\r' => continue,
                b';' => {
                    at = memchr2(b'\n', b'\r', &bytes[at..]).map_or(bytes.len(), |n| at + n);
                    continue;
                }
                b')' => {
                    let list = open
                        .pop()
                        .ok_or_else(|| Error::at(text, start, "this `)` closes nothing"))?;
                    let next = nodes.len() as u32;
                    let list = &mut nodes[list as usize];
                    (list.end, list.next) = (at as u32, next);
                    continue;
                }
                b'(' if open.len() >= MAX_NESTING => {
                    return Err(Error::at(
                        text,
                        start,
                        format!("lists are nested more than {MAX_NESTING} deep, the limit"),
                    ));
                }
                b'(' => open.push(nodes.len() as u32),
                b'"' => {
                    at = string_end(bytes, at, quoting)
                        .ok_or_else(|| Error::at(text, start, "this string is never closed"))?;
                }
                b'|' => {
                    at += 1 + memchr(b'|', &bytes[at..]).ok_or_else(|| {
                        Error::at(text, start, "this quoted symbol is never closed")
                    })?;
                }
                _ => {
                    let token = bytes[at..].iter().take_while(|&&b| !ENDS_TOKEN[b as usize]);
                    at += token.count()
                }
            }
            if nodes.len() >= most {
                return Err(Error::at(
                    text,
                    start,
                    format!("there are more than {most} atoms and lists, the limit"),
                ));
            }
            nodes.push(Node {
                start: start as u32,
                end: at as u32,
                next: nodes.len() as u32 + 1,
                kind: kind_of(&bytes[start..at]),
            });
        }
        match open.first() {
            Some(&list) => Err(Error::at(
                text,
                nodes[list as usize].start as usize,
                "this `(` is never closed",
            )),
            None => Ok(Forest { text, nodes }),
        }
    }

    pub fn text(&self) -> &'t str {
        self.text
    }

    pub fn roots(&self) -> Items<'_> {
        Items {
            forest: self,
            at: 0,
            end: self.nodes.len() as u32,
        }
    }

    /// How many atoms and lists there are.
    pub fn count(&self) -> usize {
        self.nodes.len()
    }

    /// Every node, each list before its items.
    pub fn preorder(&self) -> impl DoubleEndedIterator<Item = Sexpr<'_>> {
        (0..self.nodes.len() as u32).map(|index| Sexpr {
            forest: self,
            index,
        })
    }
}

fn kind_of(token: &[u8]) -> Kind {
    match token[0] {
        b'(' => Kind::List,
        b'"' => Kind::String,
        b':' => Kind::Keyword,
        b'#' => Kind::Hash,
        b'0'..=b'9' => match &token[token
            .iter()
            .take_while(|byte| byte.is_ascii_digit())
            .count()..]
        {
            [] => Kind::Numeral,
            [b'.', part @ ..] if part.iter().all(u8::is_ascii_digit) => Kind::Decimal,
            _ => Kind::Symbol,
        },
        _ => Kind::Symbol,
    }
}

fn string_end(bytes: &[u8], mut at: usize, quoting: Quoting) -> Option<usize> {
    loop {
        at += memchr2(b'"', b'\\', bytes.get(at..)?)?;
        match (bytes[at], quoting) {
            (b'\\', Quoting::Doubled) => at += 1,
            (b'\\', Quoting::Backslash) => at += 2,
            _ if bytes.get(at + 1) == Some(&b'"') => at += 2,
            _ => return Some(at + 1),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Kind {
    List,
    Symbol,
    Keyword,
    Numeral,
    Decimal,
    /// `#b…`, `#x…` and any other token that starts with `#`.
    Hash,
    String,
}

/// One atom or list.
#[derive(Clone, Copy)]
pub struct Sexpr<'f> {
    forest: &'f Forest<'f>,
    index: u32,
}

impl<'f> Sexpr<'f> {
    #[inline]
    fn node(self) -> Node {
        self.forest.nodes[self.index as usize]
    }

    #[inline]
    pub fn span(self) -> std::ops::Range<usize> {
        let node = self.node();
        node.start as usize..node.end as usize
    }

    /// The source text, quotes and all.
    #[inline]
    pub fn text(self) -> &'f str {
        &self.forest.text[self.span()]
    }

    /// The whole text that this is a part of.
    pub fn source(self) -> &'f str {
        self.forest.text
    }

    #[inline]
    pub fn kind(self) -> Kind {
        self.node().kind
    }

    #[inline]
    pub fn is_list(self) -> bool {
        self.kind() == Kind::List
    }

    /// A symbol's name, without its bars.
    #[inline]
    pub fn symbol(self) -> Option<&'f str> {
        let text = self.text();
        (self.kind() == Kind::Symbol).then(|| {
            if text.starts_with('|') {
                &text[1..text.len() - 1]
            } else {
                text
            }
        })
    }

    /// A list's items; none for an atom.
    #[inline]
    pub fn items(self) -> Items<'f> {
        Items {
            forest: self.forest,
            at: self.index + 1,
            end: self.node().next,
        }
    }

    #[inline]
    pub fn item(self, position: usize) -> Option<Sexpr<'f>> {
        self.items().nth(position)
    }

    /// The items of a list that has exactly `N`.
    pub fn exactly<const N: usize>(self) -> Option<[Sexpr<'f>; N]> {
        let mut items = self.items();
        let mut all = [self; N];
        for slot in &mut all {
            *slot = items.next()?;
        }
        (self.is_list() && items.next().is_none()).then_some(all)
    }

    /// The text of a list's first item, if that is an atom.
    #[inline]
    pub fn head(self) -> Option<&'f str> {
        self.item(0)
            .filter(|first| !first.is_list())
            .map(Sexpr::text)
    }

    /// This node and all below it, in preorder.
    pub fn descendants(self) -> impl ExactSizeIterator<Item = Sexpr<'f>> {
        (self.index..self.node().next).map(move |index| Sexpr { index, ..self })
    }

    pub fn error(self, cause: impl Into<String>) -> Error {
        Error::at(self.forest.text, self.node().start as usize, cause)
    }

    /// The text, cut short enough for a message.
    pub fn brief(self) -> String {
        let mut chars = self
            .text()
            .chars()
            .map(|c| if c.is_control() { ' ' } else { c });
        let brief: String = chars.by_ref().take(60).collect();
        if chars.next().is_some() {
            brief + "…"
        } else {
            brief
        }
    }
}

#[derive(Clone)]
pub struct Items<'f> {
    forest: &'f Forest<'f>,
    at: u32,
    end: u32,
}

impl<'f> Iterator for Items<'f> {
    type Item = Sexpr<'f>;

    #[inline]
    fn next(&mut self) -> Option<Sexpr<'f>> {
        (self.at < self.end).then(|| {
            let item = Sexpr {
                forest: self.forest,
                index: self.at,
            };
            self.at = item.node().next;
            item
        })
    }
}
