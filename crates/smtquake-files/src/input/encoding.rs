//! From a file's bytes to its text.

use smtquake_lang::Error;

/// Reads UTF-8 with or without its mark, UTF-16, and Latin-1. Lines that all end in CRLF end in LF.
pub fn decode(mut bytes: Vec<u8>) -> Result<String, Error> {
    let text = match bytes[..] {
        [0xff, 0xfe, ..] => utf16(&bytes[2..], u16::from_le_bytes),
        [0xfe, 0xff, ..] => utf16(&bytes[2..], u16::from_be_bytes),
        // Without a mark, a script's first character is still ASCII.
        [1..0x80, 0, _, 0, ..] => utf16(&bytes, u16::from_le_bytes),
        [0, 1..0x80, 0, ..] => utf16(&bytes, u16::from_be_bytes),
        _ => {
            if bytes.starts_with(b"\xef\xbb\xbf") {
                bytes.drain(..3);
            }
            String::from_utf8(bytes)
                .unwrap_or_else(|error| error.as_bytes().iter().copied().map(char::from).collect())
        }
    };
    match text.find('\0') {
        Some(offset) => Err(Error::at(
            &text,
            offset,
            "this is not text: it holds a zero byte",
        )),
        None if text.contains("\r\n")
            && text.matches("\r\n").count() == text.matches('\n').count() =>
        {
            Ok(text.replace("\r\n", "\n"))
        }
        None => Ok(text),
    }
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> String {
    let units = bytes.chunks_exact(2).map(|pair| unit([pair[0], pair[1]]));
    char::decode_utf16(units)
        .map(|decoded| decoded.unwrap_or(char::REPLACEMENT_CHARACTER))
        .collect()
}
