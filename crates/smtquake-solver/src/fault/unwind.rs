//! Walks a stopped thread's stack outwards, through signal handlers.

use std::collections::HashMap;

use gimli::{CfaRule, RegisterRule};

use super::address_space::AddressSpace;
use super::architecture::{HOST, Registers};
use super::call_frames::CallFrames;

const WORD: u64 = size_of::<u64>() as u64;
/// Words that a routine in assembly may keep on the stack: the registers that it saves, and a few more.
const LARGEST_ASSEMBLY_FRAME: u64 = 16;

pub struct Unwinder<'m> {
    memory: &'m AddressSpace,
    files: HashMap<&'m str, Option<CallFrames>>,
    frame: Option<Registers>,
    /// The frame was stopped at its program counter, which otherwise is a return address.
    is_interrupted: bool,
}

impl<'m> Unwinder<'m> {
    pub fn new(memory: &'m AddressSpace, innermost: Registers) -> Unwinder<'m> {
        Unwinder {
            memory,
            files: HashMap::new(),
            frame: Some(innermost),
            is_interrupted: true,
        }
    }

    fn outer_frame(&mut self, frame: Registers) -> Option<Registers> {
        let (host, memory) = (HOST?, self.memory);
        let was_interrupted = self.is_interrupted;
        self.is_interrupted = memory.word_at(frame.pc) == Some(host.signal_return);
        if self.is_interrupted {
            return host
                .in_signal_frame
                .read(|index| memory.word_at(frame.sp.checked_add(index as u64 * WORD)?));
        }
        if !was_interrupted {
            // After a call that never returns, the return address may be in the next function.
            return self.caller_by_rules(frame, frame.pc.checked_sub(1)?);
        }
        match memory.executable_mapping(frame.pc) {
            Some(_) => self
                .caller_by_rules(frame, frame.pc)
                .or_else(|| self.caller_by_search(frame)),
            // A call through a bad pointer has only left its return address.
            None => self.possible_caller(frame, 0),
        }
    }

    fn caller_by_rules(&mut self, frame: Registers, instruction: u64) -> Option<Registers> {
        let (host, memory) = (HOST?, self.memory);
        let mapping = memory.executable_mapping(instruction)?;
        let path = mapping.path.as_deref()?;
        let file = self
            .files
            .entry(path)
            .or_insert_with(|| CallFrames::read(path))
            .as_ref()?;
        let rules = file.rules_at(mapping.offset_of(instruction))?;
        let sp = match *rules.cfa() {
            CfaRule::RegisterAndOffset { register, offset } if register == host.dwarf_sp => {
                frame.sp.checked_add_signed(offset)?
            }
            CfaRule::RegisterAndOffset { register, offset }
                if register == host.dwarf_frame_pointer =>
            {
                frame.frame_pointer.checked_add_signed(offset)?
            }
            _ => return None,
        };
        let restore = |register, current| match rules.register(register) {
            None | Some(RegisterRule::SameValue) => current,
            Some(RegisterRule::Offset(offset)) => memory.word_at(sp.checked_add_signed(offset)?),
            Some(_) => None,
        };
        let pc = restore(host.dwarf_return_address, frame.link)? & host.address_mask;
        let frame_pointer = restore(host.dwarf_frame_pointer, Some(frame.frame_pointer))?;
        Some(Registers {
            pc,
            sp,
            frame_pointer,
            link: None,
        })
    }

    /// GMP's routines in assembly have no rules. A caller is believed if its own rules lead to another call.
    fn caller_by_search(&mut self, frame: Registers) -> Option<Registers> {
        // The routine may have saved the frame pointer, and used the register for something else.
        let mut frame_pointers = vec![frame.frame_pointer];
        for saved_words in 0..LARGEST_ASSEMBLY_FRAME {
            if let Some(caller) = self.possible_caller(frame, saved_words) {
                for &frame_pointer in &frame_pointers {
                    let caller = Registers {
                        frame_pointer,
                        ..caller
                    };
                    let outer = self.caller_by_rules(caller, caller.pc - 1);
                    if outer
                        .is_some_and(|outer| outer.sp > caller.sp && self.is_after_call(outer.pc))
                    {
                        return Some(caller);
                    }
                }
            }
            frame_pointers.push(
                self.memory
                    .word_at(frame.sp.checked_add(saved_words * WORD)?)?,
            );
        }
        None
    }

    /// The caller, supposing that the routine has put so many words on the stack.
    fn possible_caller(&self, frame: Registers, saved_words: u64) -> Option<Registers> {
        let sp = frame.sp.checked_add(saved_words * WORD)?;
        let (pc, sp) = match frame.link {
            Some(link) => (link & HOST?.address_mask, sp),
            None => (self.memory.word_at(sp)?, sp.checked_add(WORD)?),
        };
        self.is_after_call(pc).then_some(Registers {
            pc,
            sp,
            link: None,
            ..frame
        })
    }

    fn is_after_call(&self, address: u64) -> bool {
        let start = address
            .checked_sub(WORD)
            .filter(|&start| self.memory.executable_mapping(start).is_some());
        let code = start.and_then(|start| self.memory.word_at(start));
        HOST.zip(code)
            .is_some_and(|(host, code)| (host.ends_with_call)(code))
    }
}

impl Iterator for Unwinder<'_> {
    type Item = Registers;

    fn next(&mut self) -> Option<Registers> {
        let frame = self.frame?;
        self.frame = self.outer_frame(frame);
        Some(frame)
    }
}
