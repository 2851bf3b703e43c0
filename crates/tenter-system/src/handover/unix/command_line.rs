//! Hiding a child's command line from `ps` for a while. Only Linux allows it.

use std::fs::File;
use std::os::unix::fs::FileExt;

use rustix::process::Pid;
use tenter_base::Stat;

/// What stood in a child's memory where the kernel reads its command line.
pub(super) struct HiddenCommandLine {
    memory: File,
    address: u64,
    text: Vec<u8>,
}

impl HiddenCommandLine {
    /// The child must not read its arguments until they are restored.
    pub(super) fn of(child: Pid) -> Option<Self> {
        // The fields are `arg_start` and `arg_end` in proc_pid_stat(5).
        let stat = Stat::of(child.as_raw_pid())?;
        let (address, end): (u64, u64) = (stat.field(48)?, stat.field(49)?);
        let path = format!("/proc/{}/mem", child.as_raw_pid());
        let memory = File::options().read(true).write(true).open(path).ok()?;
        let mut text = vec![0; end.checked_sub(address)? as usize];
        memory.read_exact_at(&mut text, address).ok()?;
        memory.write_all_at(&vec![0; text.len()], address).ok()?;
        Some(Self { memory, address, text })
    }

    /// False if the child is left without its arguments.
    pub(super) fn restore(self) -> bool {
        self.memory.write_all_at(&self.text, self.address).is_ok()
    }
}
