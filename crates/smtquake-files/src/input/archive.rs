//! Reading the members of a tar archive, as many as can be read.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use super::limits::{MAX_SCRIPT, max_unpacked, too_large};
use super::packing::{read_into, unpacked};
use super::spool::{Spool, Spooled};

/// The length of a header, and of the zeros with which an archive ends.
const BLOCK: usize = 512;

/// A member, or why it cannot be read. A fault of the archive itself goes by the archive's path.
pub type Member = (PathBuf, Result<Spooled, String>);

/// The unpacked archive, and what has been seen of it.
struct Stream<'s> {
    source: Box<dyn Read>,
    /// The bytes that the archive and its packed members have unpacked to.
    total: &'s Cell<u64>,
    most: u64,
    trailing_zeros: usize,
    has_ended: bool,
    failure: Option<String>,
}

impl Read for Stream<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.total.get() > self.most {
            let limit = self.most >> 20;
            self.failure = Some(format!(
                "it unpacks to more than {limit} MiB, the limit for an archive of its size"
            ));
        }
        if let Some(failure) = &self.failure {
            return Err(io::Error::other(failure.clone()));
        }
        let count = self.source.read(buffer).inspect_err(|error| {
            self.failure = Some(format!("it is cut off or damaged ({error})"));
        })?;
        self.total.set(self.total.get() + count as u64);
        self.has_ended |= count == 0 && !buffer.is_empty();
        let trailing_zeros = buffer[..count].iter().rev().take_while(|&&byte| byte == 0);
        let zeros = trailing_zeros.count();
        self.trailing_zeros = if zeros == count {
            self.trailing_zeros + zeros
        } else {
            zeros
        };
        Ok(count)
    }
}

/// The members whose names are `wanted`, in order of name, and then what is wrong with the archive.
pub fn read_members(
    path: &Path,
    wanted: fn(&Path) -> bool,
    spool: &mut Spool,
) -> io::Result<Vec<Member>> {
    let (file, total) = (File::open(path)?, Cell::new(0));
    let most = max_unpacked(file.metadata()?.len());
    let mut stream = Stream {
        source: unpacked(file)?,
        total: &total,
        most,
        trailing_zeros: 0,
        has_ended: false,
        failure: None,
    };
    let (mut members, mut has_bad_header, mut is_cut) = (Vec::new(), false, false);
    // A bad header ends one pass, and the next starts at the block after it.
    while !stream.has_ended && stream.failure.is_none() {
        let mut archive = tar::Archive::new(&mut stream);
        archive.set_ignore_zeros(true);
        let mut is_broken = false;
        for entry in archive.entries()? {
            let Ok(mut entry) = entry else {
                is_broken = true;
                break;
            };
            let name = entry.path()?;
            if !entry.header().entry_type().is_file() || !wanted(&name) {
                continue;
            }
            let inside: PathBuf = name
                .components()
                .filter(|part| matches!(part, Component::Normal(_)))
                .collect();
            let mut stored = Vec::new();
            let script = if entry.size() > MAX_SCRIPT {
                Err(too_large(MAX_SCRIPT))
            } else if entry.read_to_end(&mut stored).is_ok() && stored.len() as u64 == entry.size()
            {
                unpack_member(&stored, &total)
            } else {
                is_broken = true;
                break;
            };
            if total.get() <= most {
                members.push((
                    path.join(inside),
                    match script {
                        Ok(bytes) => Ok(spool.add(&bytes)?),
                        Err(reason) => Err(reason),
                    },
                ));
            }
        }
        is_cut = is_broken && stream.has_ended;
        has_bad_header |= is_broken && !stream.has_ended;
    }
    members.sort_by(|a, b| a.0.cmp(&b.0));
    let fault = match stream.failure {
        Some(failure) => format!("{failure}, so only the members before that point are read"),
        None if has_bad_header => "it is no tar archive, or a member's header is damaged".into(),
        None if is_cut || stream.trailing_zeros < BLOCK => {
            "it is cut off, so only the members before that point are read".into()
        }
        None => return Ok(members),
    };
    members.push((path.to_owned(), Err(fault)));
    Ok(members)
}

/// Adds to `total` what the member grows by, also when it turns out to be damaged or too large.
fn unpack_member(stored: &[u8], total: &Cell<u64>) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::with_capacity(stored.len() + 1);
    let outcome = unpacked(stored).and_then(|source| read_into(&mut bytes, source, MAX_SCRIPT));
    total.set(total.get() + bytes.len().saturating_sub(stored.len()) as u64);
    outcome.map(|()| bytes).map_err(|error| error.to_string())
}
