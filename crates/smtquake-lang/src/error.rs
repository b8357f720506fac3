//! The one error of reading: a cause and where it is.

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{line}:{column}: {cause}")]
pub struct Error {
    pub line: usize,
    pub column: usize,
    pub cause: String,
}

impl Error {
    pub fn at(text: &str, offset: usize, cause: impl Into<String>) -> Self {
        let before = &text.as_bytes()[..offset];
        let line_start = memchr::memrchr(b'\n', before).map_or(0, |newline| newline + 1);
        let is_char_start = |byte: &&u8| **byte & 0xc0 != 0x80;
        Error {
            line: 1 + memchr::memchr_iter(b'\n', before).count(),
            column: 1 + before[line_start..].iter().filter(is_char_start).count(),
            cause: cause.into(),
        }
    }
}
