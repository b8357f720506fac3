//! How large an input may be. `docs/benchmark.md` has the measurements behind the figures.

use smtquake_lang::read::MAX_TERM_BYTES;
use smtquake_lang::sexpr::MAX_NODES;

/// The bytes of a script, unpacked.
pub const MAX_SCRIPT: u64 = 128 << 20;
/// The bytes of a model. It is read beside its script.
pub const MAX_MODEL: u64 = 32 << 20;
/// The bytes of a configuration or grammar file.
pub const MAX_SETTINGS: u64 = 4 << 20;

/// A strategy keeps copies of a seed's terms and their values, so a seed gets this fraction of what a script may.
const SEED_SHARE: usize = 4;
pub const MAX_SEED_NODES: usize = MAX_NODES / SEED_SHARE;
pub const MAX_SEED_TERM_BYTES: usize = MAX_TERM_BYTES / SEED_SHARE;

/// What an archive of this size may unpack to, with all that its packed members unpack to.
pub fn max_unpacked(archive_size: u64) -> u64 {
    archive_size.saturating_mul(500).max(256 << 20)
}

pub fn too_large(most: u64) -> String {
    format!("it is larger than {} MiB, the limit", most >> 20)
}
