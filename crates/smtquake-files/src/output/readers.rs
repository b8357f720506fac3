//! Who besides its owner may read a file that we write.

use std::fs::{self, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::Path;

use tempfile::NamedTempFile;

use super::PART_PREFIX;

const GROUP_READS: u32 = 0o040;
const ALL_READ: u32 = 0o044;

/// An upper bound: the umask, or the mode of the file that is replaced, may allow less.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Readers {
    Anyone,
    Group(u32),
    OnlyOwner,
}

impl Readers {
    /// Those who may read every one of these files.
    pub fn of<'p>(paths: impl IntoIterator<Item = &'p Path>) -> Readers {
        let present = paths.into_iter().filter_map(|path| fs::metadata(path).ok());
        let files = present.filter(Metadata::is_file);
        files
            .map(|file| Readers::of_mode(file.mode(), file.gid()))
            .fold(Readers::Anyone, Readers::and)
    }

    fn of_mode(mode: u32, group: u32) -> Readers {
        match mode & ALL_READ {
            ALL_READ => Readers::Anyone,
            GROUP_READS => Readers::Group(group),
            _ => Readers::OnlyOwner,
        }
    }

    fn and(self, other: Readers) -> Readers {
        match (self, other) {
            (Readers::Anyone, narrower) | (narrower, Readers::Anyone) => narrower,
            _ if self == other => self,
            _ => Readers::OnlyOwner,
        }
    }

    /// The bits of a mode that a file of this group may have.
    fn mask(self, group: u32) -> u32 {
        match self {
            Readers::Anyone => 0o777,
            Readers::Group(own) if own == group => 0o770,
            _ => 0o700,
        }
    }

    /// An empty file that is fit to take the place of `replaced`.
    pub(super) fn create_in(
        self,
        folder: &Path,
        replaced: Option<&Metadata>,
    ) -> io::Result<NamedTempFile> {
        // The umask narrows the mode of a new file.
        let mode = if replaced.is_some() || self == Readers::OnlyOwner {
            0o600
        } else {
            0o666
        };
        let mut builder = tempfile::Builder::new();
        let file = builder
            .prefix(PART_PREFIX)
            .permissions(Permissions::from_mode(mode))
            .tempfile_in(folder)?;
        if self == Readers::Anyone && replaced.is_none() {
            return Ok(file);
        }
        if let Some(old) = replaced {
            // Only root may give a file away, and only a member may choose its group.
            let _ = fchown(&file, Some(old.uid()), Some(old.gid()))
                .or_else(|_| fchown(&file, None, Some(old.gid())));
        }
        let new = file.as_file().metadata()?;
        let readers = replaced.map_or(self, |old| {
            self.and(Readers::of_mode(old.mode(), old.gid()))
        });
        let mode = replaced.unwrap_or(&new).mode() & readers.mask(new.gid());
        // This fails on a file system that has no modes.
        let _ = file.as_file().set_permissions(Permissions::from_mode(mode));
        Ok(file)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_group_reads_only_what_is_made_from_its_own_files() {
        let (public, of_seven) = (Readers::of_mode(0o444, 1), Readers::of_mode(0o640, 7));
        assert_eq!(
            [
                public.mask(7),
                public.and(of_seven).mask(7),
                of_seven.mask(8)
            ],
            [0o777, 0o770, 0o700]
        );
        assert_eq!(of_seven.and(Readers::of_mode(0o660, 7)), of_seven);
        assert_eq!(of_seven.and(Readers::of_mode(0o640, 8)), Readers::OnlyOwner);
        assert_eq!(public.and(Readers::of_mode(0o600, 1)), Readers::OnlyOwner);
    }
}
