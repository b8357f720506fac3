//! From a file's bytes to its text.

use smtquake_lang::Error;
use smtquake_lang::sexpr::{Forest, Sexpr};

/// UTF-8, or UTF-16 with a byte-order mark. Lines that all end in CRLF end in LF.
/// Also says whether some bytes were invalid. Those stand as U+FFFD.
pub fn decode(bytes: &[u8]) -> Result<(String, bool), Error> {
    let (text, _, has_invalid_bytes) = encoding_rs::UTF_8.decode(bytes);
    if let Some(offset) = text.find('\0') {
        let cause = "this is not text: it holds a zero byte. If it is UTF-16, save it as UTF-8";
        return Err(Error::at(&text, offset, cause));
    }
    let is_crlf =
        text.contains("\r\n") && text.matches("\r\n").count() == text.matches('\n').count();
    let text = if is_crlf {
        text.replace("\r\n", "\n")
    } else {
        text.into_owned()
    };
    Ok((text, has_invalid_bytes))
}

/// Invalid bytes are harmless in a comment or a `set-info`. Anywhere else we would have to guess the character.
pub fn refuse_invalid_atoms(text: &str) -> Result<(), Error> {
    let forest = Forest::read(text)?;
    let commands = forest.roots().filter(|it| it.head() != Some("set-info"));
    let mut atoms = commands
        .flat_map(Sexpr::descendants)
        .filter(|it| !it.is_list());
    match atoms.find(|atom| atom.text().contains(char::REPLACEMENT_CHARACTER)) {
        Some(atom) => {
            Err(atom.error("this is not UTF-8, so its meaning is in doubt; save the file as UTF-8"))
        }
        None => Ok(()),
    }
}

#[test]
fn a_latin_1_letter_is_refused_only_where_it_has_a_meaning() {
    let line_of_error = |bytes| {
        let (text, has_invalid_bytes) = decode(bytes).unwrap();
        assert!(has_invalid_bytes);
        refuse_invalid_atoms(&text).err().map(|error| error.line)
    };
    assert_eq!(
        line_of_error(b"(set-info :source |\xe9|)\n(assert ; caf\xe9\np)"),
        None
    );
    assert_eq!(line_of_error(b"; \xe9\n(assert (= s \"\xe9\"))"), Some(2));
    assert_eq!(line_of_error(b"(declare-const |\xe9| Int)"), Some(1));
}
