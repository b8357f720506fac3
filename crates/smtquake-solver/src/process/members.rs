//! Finds a run's processes in /proc, and adds up their resident memory.

use std::collections::HashSet;
use std::fs;

use rustix::process::Pid;

/// Listing all processes is slow on a large machine, so most samples only follow parents to children.
const SAMPLES_PER_LISTING: u32 = 8;

pub struct MemoryGauge {
    leader: Pid,
    group: Vec<Pid>,
    samples: u32,
}

impl MemoryGauge {
    pub fn new(leader: Pid) -> MemoryGauge {
        MemoryGauge {
            leader,
            group: Vec::new(),
            samples: 0,
        }
    }

    /// Counts the group's members and their descendants.
    pub fn resident_bytes(&mut self) -> u64 {
        self.samples = self.samples.wrapping_add(1);
        if self.samples.is_multiple_of(SAMPLES_PER_LISTING) {
            self.group = all_processes()
                .filter(|&pid| is_in_group(pid, self.leader))
                .collect();
        }
        let mut pending = [&self.group[..], &[self.leader]].concat();
        let mut counted = HashSet::new();
        let mut pages = 0;
        while let Some(pid) = pending.pop() {
            if counted.insert(pid) {
                pages += resident_pages(pid).unwrap_or(0);
                let children = read(pid, &format!("task/{}/children", pid.as_raw_nonzero()));
                let listed = children.unwrap_or_default();
                pending.extend(listed.split_whitespace().filter_map(parse_pid));
            }
        }
        pages * rustix::param::page_size() as u64
    }
}

/// The processes that were started with exactly this `NAME=value`.
pub fn with_environment_entry(entry: &str) -> Vec<Pid> {
    let has_entry = |pid: &Pid| {
        let environment =
            fs::read(format!("/proc/{}/environ", pid.as_raw_nonzero())).unwrap_or_default();
        environment
            .split(|&byte| byte == 0)
            .any(|candidate| candidate == entry.as_bytes())
    };
    all_processes().filter(has_entry).collect()
}

fn all_processes() -> impl Iterator<Item = Pid> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| parse_pid(entry.file_name().to_str()?))
}

#[expect(
    unsafe_code,
    reason = "rustix's getpgid cannot represent the group 0 of kernel threads"
)]
fn is_in_group(pid: Pid, leader: Pid) -> bool {
    // SAFETY: the call takes and returns plain integers.
    unsafe { libc::getpgid(pid.as_raw_nonzero().get()) == leader.as_raw_nonzero().get() }
}

fn resident_pages(pid: Pid) -> Option<u64> {
    read(pid, "statm")?.split_whitespace().nth(1)?.parse().ok()
}

fn read(pid: Pid, file: &str) -> Option<String> {
    fs::read_to_string(format!("/proc/{}/{file}", pid.as_raw_nonzero())).ok()
}

fn parse_pid(text: &str) -> Option<Pid> {
    Pid::from_raw(text.parse().ok().filter(|&number| number > 0)?)
}
