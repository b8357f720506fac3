//! From a file to its bytes: unpacked, and within the limits on size.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::os::fd::AsFd;
use std::path::Path;

use super::is_standard_stream;
use super::limits::too_large;

pub const PACKED_EXTENSIONS: [&str; 3] = ["gz", "xz", "zst"];

/// Unpacks gzip, xz or Zstandard, whatever the file is called.
pub fn unpacked<'s>(source: impl Read + 's) -> io::Result<Box<dyn Read + 's>> {
    let mut source = BufReader::with_capacity(1 << 16, source);
    Ok(match source.fill_buf()? {
        [0x1f, 0x8b, ..] => Box::new(flate2::bufread::MultiGzDecoder::new(source)),
        [0xfd, b'7', b'z', b'X', b'Z', ..] => Box::new(lzma_rust2::XzReader::new(source, true)),
        // The second is a frame to skip, with which parallel packers start.
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            let mut decoder = zstd::Decoder::with_buffer(source)?;
            decoder.window_log_max(31)?;
            Box::new(decoder)
        }
        _ => Box::new(source),
    })
}

/// Reads all of `source` into the empty `bytes`, if that is at most `most`. What was read stays on failure.
pub fn read_into(bytes: &mut Vec<u8>, source: impl Read, most: u64) -> io::Result<()> {
    let mut source = source.take(most + 1);
    source.by_ref().take(4096).read_to_end(bytes)?;
    // No text starts like this, so the rest is not worth waiting for.
    if !bytes.starts_with(&[0; 4]) {
        source.read_to_end(bytes)?;
    }
    if bytes.len() as u64 > most {
        Err(io::Error::other(too_large(most)))
    } else {
        Ok(())
    }
}

/// The file, with room for its bytes, unless it is known to have more than `most`.
fn open(path: &Path, most: u64) -> io::Result<(File, Vec<u8>)> {
    let file = if is_standard_stream(path) {
        io::stdin().as_fd().try_clone_to_owned()?.into()
    } else {
        File::open(path)?
    };
    match file.metadata()?.len() {
        size if size > most => Err(io::Error::other(too_large(most))),
        size => Ok((file, Vec::with_capacity(size as usize + 1))),
    }
}

/// All that a file unpacks to, if that is at most `most` bytes.
pub fn read_file(path: &Path, most: u64) -> io::Result<Vec<u8>> {
    let (file, mut bytes) = open(path, most)?;
    read_into(&mut bytes, unpacked(file)?, most)?;
    Ok(bytes)
}

pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| {
        extensions
            .iter()
            .any(|extension| own.eq_ignore_ascii_case(extension))
    })
}

/// `a.smt2` for `a.smt2.gz`.
pub fn unpacked_name(path: &Path) -> std::path::PathBuf {
    if has_extension(path, &PACKED_EXTENSIONS) {
        path.with_extension("")
    } else {
        path.to_owned()
    }
}
