//! What unwinding has to know of x86_64 and aarch64.

use gimli::{AArch64, Register, Vendor, X86_64};

use crate::process::trace::Tracee;

/// The registers that lead from a frame to its caller's.
#[derive(Clone, Copy)]
pub struct Registers {
    pub pc: u64,
    pub sp: u64,
    pub frame_pointer: u64,
    /// Holds the return address, on processors where a call does not push it.
    pub link: Option<u64>,
}

impl Registers {
    pub fn of(thread: &Tracee) -> Option<Registers> {
        let words = thread.registers()?;
        HOST?.in_ptrace.read(|index| words.get(index).copied())
    }
}

/// Where the registers stand in a row of 64-bit words.
pub struct Layout {
    pc: usize,
    sp: usize,
    frame_pointer: usize,
    link: Option<usize>,
}

impl Layout {
    pub fn read(&self, word: impl Fn(usize) -> Option<u64>) -> Option<Registers> {
        let (pc, sp, frame_pointer) = (word(self.pc)?, word(self.sp)?, word(self.frame_pointer)?);
        Some(Registers {
            pc,
            sp,
            frame_pointer,
            link: self.link.and_then(word),
        })
    }
}

pub struct Architecture {
    in_ptrace: Layout,
    /// Counted from the stack pointer with which a signal handler returns.
    pub in_signal_frame: Layout,
    /// The first eight bytes of the code that a handler returns to, which calls `rt_sigreturn`.
    pub signal_return: u64,
    /// Whether these eight bytes of code end with a call.
    pub ends_with_call: fn(u64) -> bool,
    /// The bits of a return address that are not its signature.
    pub address_mask: u64,
    pub dwarf_vendor: Vendor,
    pub dwarf_sp: Register,
    pub dwarf_frame_pointer: Register,
    pub dwarf_return_address: Register,
}

pub const HOST: Option<&Architecture> = if cfg!(target_arch = "x86_64") {
    Some(&Architecture {
        in_ptrace: Layout {
            pc: 16,
            sp: 19,
            frame_pointer: 4,
            link: None,
        },
        in_signal_frame: Layout {
            pc: 21,
            sp: 20,
            frame_pointer: 15,
            link: None,
        },
        // mov $15, %rax; syscall
        signal_return: 0x0f00_0000_0fc0_c748,
        ends_with_call: ends_with_x86_64_call,
        address_mask: u64::MAX,
        dwarf_vendor: Vendor::Default,
        dwarf_sp: X86_64::RSP,
        dwarf_frame_pointer: X86_64::RBP,
        dwarf_return_address: X86_64::RA,
    })
} else if cfg!(target_arch = "aarch64") {
    Some(&Architecture {
        in_ptrace: Layout {
            pc: 32,
            sp: 31,
            frame_pointer: 29,
            link: Some(30),
        },
        in_signal_frame: Layout {
            pc: 71,
            sp: 70,
            frame_pointer: 68,
            link: Some(69),
        },
        // mov x8, #139; svc #0
        signal_return: 0xd400_0001_d280_1168,
        ends_with_call: ends_with_aarch64_call,
        address_mask: (1 << 48) - 1,
        dwarf_vendor: Vendor::AArch64,
        dwarf_sp: AArch64::SP,
        dwarf_frame_pointer: AArch64::X29,
        dwarf_return_address: AArch64::X30,
    })
} else {
    None
};

fn ends_with_x86_64_call(code: u64) -> bool {
    let bytes = code.to_le_bytes();
    let is_indirect = |length: usize| bytes[8 - length] == 0xff && bytes[9 - length] & 0x38 == 0x10;
    bytes[3] == 0xe8 || [2, 3, 4, 6, 7].into_iter().any(is_indirect)
}

fn ends_with_aarch64_call(code: u64) -> bool {
    let instruction = code >> 32;
    // `bl` or `blr`.
    instruction >> 26 == 0b10_0101 || instruction & 0xffff_fc1f == 0xd63f_0000
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_is_told_from_a_jump() {
        let x86_64 = |end: &[u8]| {
            ends_with_x86_64_call(u64::from_le_bytes(
                [&[0x90; 8][end.len()..], end].concat().try_into().unwrap(),
            ))
        };
        assert!(
            x86_64(&[0xe8, 1, 0, 0, 0])
                && x86_64(&[0xff, 0xd0])
                && x86_64(&[0xff, 0x15, 1, 0, 0, 0])
        );
        assert!(!x86_64(&[0xe9, 1, 0, 0, 0]) && !x86_64(&[0xff, 0xe0]));
        let (bl, blr, b, br) = (0x97ff_fff0, 0xd63f_0060, 0x17ff_fff0, 0xd61f_0060);
        assert_eq!(
            [bl, blr, b, br].map(|it: u64| ends_with_aarch64_call(it << 32)),
            [true, true, false, false]
        );
    }
}
