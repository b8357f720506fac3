//! From a file to its bytes: unpacked, and within the limits on size.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

pub const MAX_FILE: u64 = 3 << 30;
/// Anything may unpack to this much. Past it, a file may unpack to `MAX_RATIO` times its size.
const ALWAYS_UNPACKED: u64 = 256 << 20;
const MAX_RATIO: u64 = 500;
pub const PACKED_EXTENSIONS: [&str; 3] = ["gz", "xz", "zst"];

/// Fails, in place of ending, past its limit.
struct Limited<'l> {
    source: Box<dyn Read + 'l>,
    left: u64,
    excess: String,
}

impl Read for Limited<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(buffer)?;
        self.left =
            self.left.checked_sub(count as u64).ok_or_else(|| io::Error::other(self.excess.clone()))?;
        Ok(count)
    }
}

/// Unpacks gzip, xz or Zstandard, whatever the file is called. `size` is that of `source`.
pub fn unpacked<'s>(source: impl Read + 's, size: u64) -> io::Result<Box<dyn Read + 's>> {
    let mut source = BufReader::with_capacity(1 << 16, source);
    let source: Box<dyn Read> = match source.fill_buf()? {
        [0x1f, 0x8b, ..] => Box::new(flate2::bufread::MultiGzDecoder::new(source)),
        [0xfd, b'7', b'z', b'X', b'Z', ..] => {
            Box::new(liblzma::bufread::XzDecoder::new_multi_decoder(source))
        }
        // The second is a frame to skip, with which parallel packers start.
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            let mut decoder = zstd::Decoder::with_buffer(source)?;
            decoder.window_log_max(31)?;
            Box::new(decoder)
        }
        _ => return Ok(Box::new(source)),
    };
    let left = ALWAYS_UNPACKED.max(size.saturating_mul(MAX_RATIO));
    let excess = format!("it unpacks to more than {} MiB, the limit for a file of its size", left >> 20);
    Ok(Box::new(Limited { source, left, excess }))
}

pub fn too_large(most: u64) -> String {
    format!("it is larger than {} MiB, the limit", most >> 20)
}

/// All that `source` unpacks to, if that is at most `most` bytes.
pub fn read_all(source: impl Read, size: u64, most: u64) -> io::Result<Vec<u8>> {
    let excess = too_large(most);
    if size > most {
        return Err(io::Error::other(excess));
    }
    let mut source = Limited { source: unpacked(source, size)?, left: most, excess };
    let mut bytes = Vec::with_capacity(size as usize + 1);
    source.by_ref().take(4096).read_to_end(&mut bytes)?;
    // No text starts like this, so the rest is not worth waiting for.
    if !bytes.starts_with(&[0; 4]) {
        source.read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

pub fn read_file(path: &Path, most: u64) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    read_all(&file, file.metadata()?.len(), most)
}

pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension)))
}

/// `a.smt2` for `a.smt2.gz`.
pub fn unpacked_name(path: &Path) -> std::path::PathBuf {
    if has_extension(path, &PACKED_EXTENSIONS) { path.with_extension("") } else { path.to_owned() }
}
