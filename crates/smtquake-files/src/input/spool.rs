//! Scripts that can be read only once or only in order, kept so that each can be read at any time.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::os::unix::fs::FileExt;
use std::sync::Arc;

/// A temporary file with no name, so that nothing is left of it however we end. Each script is packed on its own.
pub struct Spool(Arc<File>);

#[derive(Clone)]
pub struct Spooled {
    file: Arc<File>,
    start: u64,
    packed: usize,
    pub size: u64,
}

impl Spool {
    pub fn new() -> io::Result<Spool> {
        Ok(Spool(Arc::new(tempfile::tempfile()?)))
    }

    pub fn add(&mut self, bytes: &[u8]) -> io::Result<Spooled> {
        let (start, packed) = (self.0.stream_position()?, zstd::bulk::compress(bytes, 1)?);
        self.0.write_all(&packed)?;
        Ok(Spooled {
            file: Arc::clone(&self.0),
            start,
            packed: packed.len(),
            size: bytes.len() as u64,
        })
    }
}

impl Spooled {
    pub fn read(&self) -> io::Result<Vec<u8>> {
        let mut packed = vec![0; self.packed];
        self.file.read_exact_at(&mut packed, self.start)?;
        zstd::bulk::decompress(&packed, self.size as usize)
    }
}
