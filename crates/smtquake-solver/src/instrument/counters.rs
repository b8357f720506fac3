//! The memory in which the processes of one session count their edges.

use std::fs::File;
use std::io;

use memmap2::MmapMut;

use super::build::shared_file;
use super::{Build, Edge};

/// Most counters are zero, and this many are passed over at once.
const BLOCK: usize = 64;

pub(crate) struct Counters {
    _file: File,
    memory: MmapMut,
    layout: String,
}

impl Counters {
    #[expect(
        unsafe_code,
        reason = "memory that is shared with the solver's processes"
    )]
    pub fn new(build: &Build) -> io::Result<Counters> {
        let (file, mut layout) = shared_file()?;
        file.set_len(build.edge_bound() as u64)?;
        // SAFETY: the file keeps its size. Its only other writers are the session's processes, which have answered
        // or ended whenever we look, and any byte is a valid count.
        let memory = unsafe { MmapMut::map_mut(&file)? };
        for module in &build.modules {
            layout += &format!("\n{} {}\n{}", module.bytes, module.path, module.offset);
        }
        Ok(Counters {
            _file: file,
            memory,
            layout,
        })
    }

    /// What a process needs to count here.
    pub fn variable(&self) -> (String, String) {
        ("SMTQUAKE_COUNTERS".into(), self.layout.clone())
    }

    pub fn clear(&mut self) {
        self.memory.fill(0);
    }

    /// In order. A counter wraps, so an edge that ran a multiple of 256 times is missed.
    pub fn edges(&self) -> Vec<Edge> {
        nonzero_places(&self.memory)
    }
}

fn nonzero_places(counters: &[u8]) -> Vec<Edge> {
    const LOW_BITS: u64 = u64::from_ne_bytes([0x7f; 8]);
    let mut places = Vec::with_capacity(counters.len() / BLOCK);
    for (number, block) in counters.as_chunks::<BLOCK>().0.iter().enumerate() {
        let words = || {
            block
                .as_chunks()
                .0
                .iter()
                .map(|&word| u64::from_le_bytes(word))
        };
        if words().fold(0, |all, word| all | word) == 0 {
            continue;
        }
        // A bit for each counter, since a branch on each would mostly be mispredicted.
        let mut set = words().enumerate().fold(0, |set, (at, word)| {
            let high_bits = (((word & LOW_BITS) + LOW_BITS) | word) & !LOW_BITS;
            set | (high_bits >> 7).wrapping_mul(0x0102_0408_1020_4080) >> 56 << (8 * at)
        });
        while set != 0 {
            places.push((number * BLOCK) as Edge + set.trailing_zeros());
            set &= set - 1;
        }
    }
    places
}

#[test]
fn each_counter_that_ran_is_an_edge() {
    let edges = [0, 1, 7, 8, 62, 63, 64, 1000, 4095];
    for count in 1..=u8::MAX {
        let mut counters = vec![0; 4096];
        edges
            .iter()
            .for_each(|&edge| counters[edge as usize] = count);
        assert_eq!(nonzero_places(&counters), edges);
    }
}
