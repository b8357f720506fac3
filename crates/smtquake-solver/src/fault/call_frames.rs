//! A file's call frame information. Exceptions need it, so stripped programs keep it.

use std::fs::File;

use elf::ElfStream;
use elf::segment::ProgramHeader;
use gimli::{
    BaseAddresses, EhFrame, EhFrameHdr, NativeEndian, UnwindContext, UnwindSection, UnwindTableRow,
};

use super::architecture::HOST;

pub struct CallFrames {
    segments: Vec<ProgramHeader>,
    bases: BaseAddresses,
    entries: Vec<u8>,
    /// Empty in some static programs.
    index: Vec<u8>,
}

impl CallFrames {
    pub fn read(path: &str) -> Option<CallFrames> {
        let mut file =
            ElfStream::<elf::endian::NativeEndian, _>::open_stream(File::open(path).ok()?).ok()?;
        let mut section = |name| {
            let header = *file.section_header_by_name(name).ok()??;
            Some((header.sh_addr, file.section_data(&header).ok()?.0.to_vec()))
        };
        let (entries_address, entries) = section(".eh_frame")?;
        let (index_address, index) = section(".eh_frame_hdr").unwrap_or_default();
        let bases = BaseAddresses::default()
            .set_eh_frame(entries_address)
            .set_eh_frame_hdr(index_address);
        let segments = file
            .segments()
            .iter()
            .filter(|it| it.p_type == elf::abi::PT_LOAD)
            .copied()
            .collect();
        Some(CallFrames {
            segments,
            bases,
            entries,
            index,
        })
    }

    /// How to find the caller's registers from the instruction at this offset in the file.
    pub fn rules_at(&self, offset: u64) -> Option<UnwindTableRow<usize>> {
        let address = self.segments.iter().find_map(|segment| {
            let within = offset
                .checked_sub(segment.p_offset)
                .filter(|&within| within < segment.p_filesz)?;
            segment.p_vaddr.checked_add(within)
        })?;
        let mut entries = EhFrame::new(&self.entries, NativeEndian);
        entries.set_vendor(HOST?.dwarf_vendor);
        let index = EhFrameHdr::new(&self.index, NativeEndian)
            .parse(&self.bases, size_of::<u64>() as u8)
            .ok();
        let entry = match index.as_ref().and_then(|index| index.table()) {
            Some(table) => {
                table.fde_for_address(&entries, &self.bases, address, EhFrame::cie_from_offset)
            }
            None => entries.fde_for_address(&self.bases, address, EhFrame::cie_from_offset),
        };
        entry
            .ok()?
            .unwind_info_for_address(&entries, &self.bases, &mut UnwindContext::new(), address)
            .ok()
            .cloned()
    }
}
