//! Splits output at the top level, so that text inside a model or a message is never read as an answer.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Item<'a> {
    /// A line outside any list, trimmed.
    Line(&'a str),
    /// A complete list.
    List(&'a str),
    /// The message of an `(error …)`.
    Error(&'a str),
}

/// Stops at a list that never closes, since anything after its start may be inside it.
pub fn split(output: &str) -> Vec<Item<'_>> {
    let mut items = Vec::new();
    let mut rest = output.trim_start();
    while !rest.is_empty() {
        let error = rest
            .strip_prefix('(')
            .and_then(|inner| inner.trim_start().strip_prefix("error"));
        if let Some(message) = error.and_then(|after| after.trim_start().strip_prefix('"')) {
            let length = message_length(message);
            items.push(Item::Error(&message[..length]));
            rest = message[length..].strip_prefix("\")").unwrap_or_default();
        } else if rest.starts_with('(') {
            let Some(length) = list_length(rest) else {
                break;
            };
            let list = &rest[..length];
            items.push(if error.is_some() {
                Item::Error(list)
            } else {
                Item::List(list)
            });
            rest = &rest[length..];
        } else {
            let (line, after) = rest.split_once('\n').unwrap_or((rest, ""));
            items.push(Item::Line(line.trim_end()));
            rest = after;
        }
        rest = rest.trim_start();
    }
    items
}

/// Solvers double the quotes in a message, put a backslash before them, or leave them bare.
/// So a message ends at the first `")` that ends a line and is escaped in neither way.
fn message_length(message: &str) -> usize {
    let ends_line =
        |at: usize| matches!(message.as_bytes().get(at + 2), None | Some(b'\n' | b'\r'));
    let is_escaped = |at: usize| {
        let before = message[..at].trim_end_matches('"');
        (at - before.len() + usize::from(before.ends_with('\\'))) % 2 == 1
    };
    let mut ends = message.match_indices("\")").map(|(at, _)| at);
    ends.find(|&at| ends_line(at) && !is_escaped(at))
        .unwrap_or(message.len())
}

fn list_length(text: &str) -> Option<usize> {
    let mut bytes = text.bytes().enumerate();
    let mut depth = 0_usize;
    while let Some((at, byte)) = bytes.next() {
        let closer = match byte {
            b'(' => {
                depth += 1;
                continue;
            }
            b')' if depth == 1 => return Some(at + 1),
            b')' => {
                depth -= 1;
                continue;
            }
            b'"' | b'|' => byte,
            b';' => b'\n',
            _ => continue,
        };
        loop {
            match bytes.next()?.1 {
                // z3 escapes a bar inside a quoted symbol.
                b'\\' if closer == b'|' => drop(bytes.next()),
                inner if inner == closer => break,
                _ => {}
            }
        }
    }
    None
}

/// Whether a list is `(model …)`, or empty, or a list of lists.
pub fn is_model(list: &str) -> bool {
    let inner = list.strip_prefix('(').unwrap_or(list).trim_start();
    inner.starts_with(['(', ')', ';']) || inner.starts_with("model")
}

/// The lines of free-form diagnostics, without those that start inside a quoted symbol or string.
pub fn unquoted_lines(text: &str) -> Vec<&str> {
    let mut lines = Vec::new();
    let mut start = 0;
    let mut quoted_until = 0;
    let mut previous = b'\n';
    for (at, byte) in text.bytes().enumerate().chain([(text.len(), b'\n')]) {
        let opens = matches!(byte, b'|' | b'"') && matches!(previous, b' ' | b'(' | b'\'' | b'\n');
        if opens && at >= quoted_until {
            // A quote that never closes is just a character.
            quoted_until = text[at + 1..]
                .find(char::from(byte))
                .map_or(0, |length| at + length + 2);
        } else if byte == b'\n' && at >= quoted_until {
            lines.extend(text[start..at].lines().next().map(str::trim_end));
            start = at + 1;
        }
        previous = byte;
    }
    lines
}
