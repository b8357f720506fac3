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
    let mut places = Vec::new();
    for (number, block) in counters.as_chunks::<BLOCK>().0.iter().enumerate() {
        if *block != [0; BLOCK] {
            let set = block.iter().enumerate().filter(|(_, count)| **count != 0);
            places.extend(set.map(|(at, _)| (number * BLOCK + at) as Edge));
        }
    }
    places
}

#[test]
fn each_counter_that_ran_is_an_edge() {
    let (mut counters, edges) = (vec![0; 4096], [0, 63, 64, 1000, 4095]);
    edges.iter().for_each(|&edge| counters[edge as usize] = 128);
    assert_eq!(nonzero_places(&counters), edges);
}
