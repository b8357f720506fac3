//! The memory of a stopped thread, and the files that are mapped into it.

use std::fs::{self, File};
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;

use crate::reply::site;

/// Bytes below the stack pointer that a push, a leaf function or a stack probe may touch.
const REACH_BELOW_STACK_POINTER: u64 = 64 << 10;

/// An instruction, named so that it is the same wherever its file is loaded or unpacked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CodeAddress {
    pub file: String,
    offset: u64,
}

pub struct Mapping {
    addresses: Range<u64>,
    is_writable: bool,
    is_executable: bool,
    file_offset: u64,
    pub path: Option<String>,
}

impl Mapping {
    /// Reads a line such as `7f00-7f80 r-xp 00026000 fe:00 1234    /lib/libc.so.6`.
    fn parse(line: &str) -> Option<Mapping> {
        let number = |text| u64::from_str_radix(text, 16).ok();
        let mut fields = line.splitn(6, ' ');
        let ((start, end), permissions) = (fields.next()?.split_once('-')?, fields.next()?);
        Some(Mapping {
            addresses: number(start)?..number(end)?,
            is_writable: permissions.contains('w'),
            is_executable: permissions.contains('x'),
            file_offset: number(fields.next()?)?,
            path: fields
                .nth(2)
                .map(str::trim_start)
                .filter(|path| path.starts_with('/'))
                .map(str::to_owned),
        })
    }

    pub fn offset_of(&self, address: u64) -> u64 {
        self.file_offset
            .wrapping_add(address - self.addresses.start)
    }
}

pub struct AddressSpace {
    /// In the order of their addresses.
    mappings: Vec<Mapping>,
    memory: File,
}

impl AddressSpace {
    pub fn open(thread: libc::pid_t) -> io::Result<AddressSpace> {
        let maps = fs::read(format!("/proc/{thread}/maps"))?;
        let listing = String::from_utf8_lossy(&maps);
        let mappings = listing.lines().filter_map(Mapping::parse).collect();
        Ok(AddressSpace {
            mappings,
            memory: File::open(format!("/proc/{thread}/mem"))?,
        })
    }

    pub fn word_at(&self, address: u64) -> Option<u64> {
        let mut bytes = [0; 8];
        self.memory.read_exact_at(&mut bytes, address).ok()?;
        Some(u64::from_ne_bytes(bytes))
    }

    pub fn executable_mapping(&self, address: u64) -> Option<&Mapping> {
        self.mappings
            .iter()
            .find(|mapping| mapping.is_executable && mapping.addresses.contains(&address))
    }

    /// `None` for an address outside the code of every file.
    pub fn code_at(&self, address: u64) -> Option<CodeAddress> {
        let mapping = self.executable_mapping(address)?;
        let file = site::file_name(mapping.path.as_ref()?).to_owned();
        Some(CodeAddress {
            file,
            offset: mapping.offset_of(address),
        })
    }

    /// Whether the address belongs to the newest frame, but lies below the memory that the stack has.
    pub fn is_past_stack(&self, address: u64, stack_pointer: u64) -> bool {
        let mut all_mappings = self.mappings.iter();
        let stack = all_mappings.find(|it| it.is_writable && it.addresses.end > stack_pointer);
        let lowest = stack_pointer.saturating_sub(REACH_BELOW_STACK_POINTER);
        stack.is_some_and(|stack| (lowest..stack.addresses.start).contains(&address))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn example() -> AddressSpace {
        let maps = "00400000-00402000 r-xp 00003000 fe:00 12      /opt/my solvers/a b\n\
            00500000-00501000 rwxp 00000000 00:00 0 \n\
            7f0ff000-7f100000 ---p 00000000 00:00 0 \n\
            7f100000-7f200000 rw-p 00000000 00:00 0       [stack]";
        let mappings = maps
            .lines()
            .map(|line| Mapping::parse(line).unwrap())
            .collect();
        AddressSpace {
            mappings,
            memory: tempfile::tempfile().unwrap(),
        }
    }

    #[test]
    fn code_is_named_by_file_and_offset() {
        assert_eq!(
            example().code_at(0x40_0010),
            Some(CodeAddress {
                file: "a b".into(),
                offset: 0x3010
            })
        );
        assert_eq!(
            [0, 0x50_0010, 0x7f10_0010].map(|address| example().code_at(address)),
            [None, None, None]
        );
    }

    #[test]
    fn only_an_access_below_the_stack_overflows_it() {
        let (push, large_frame) = ((0x7f0f_fff8, 0x7f10_0000), (0x7e00_0100, 0x7e00_0000));
        let (null, past_the_top) = ((0, 0x7f10_0000), (0x7f20_0000, 0x7f1f_ff00));
        let verdicts =
            [push, large_frame, null, past_the_top].map(|(at, sp)| example().is_past_stack(at, sp));
        assert_eq!(verdicts, [true, true, false, false]);
    }
}
