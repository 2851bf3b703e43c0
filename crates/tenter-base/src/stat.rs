//! Reading `/proc/PID/stat` on Linux. The fields are described in proc_pid_stat(5).

use std::fs::File;
use std::io::Read;
use std::str::FromStr;

/// One reading of `/proc/PID/stat`.
pub struct Stat {
    name: String,
    after_name: String,
}

impl Stat {
    /// Reads the entry of a process. Returns `None` if there is no such process, or no `/proc`.
    pub fn of(pid: i32) -> Option<Self> {
        // Files in `/proc` report a size of zero, so `fs::read` would take several small reads.
        let mut line = [0; 2048];
        let length = File::open(format!("/proc/{pid}/stat")).ok()?.read(&mut line).ok()?;
        Self::parse(&String::from_utf8_lossy(&line[..length]))
    }

    /// The name in brackets may itself hold spaces and brackets.
    fn parse(line: &str) -> Option<Self> {
        let (name, after_name) = line.split_once('(')?.1.rsplit_once(')')?;
        Some(Self { name: name.to_owned(), after_name: after_name.to_owned() })
    }

    /// The program's name, which the kernel cuts to 15 bytes.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The field with this number in the manual page. The first after the name is number 3.
    pub fn field<T: FromStr>(&self, number: usize) -> Option<T> {
        self.after_name.split_ascii_whitespace().nth(number - 3)?.parse().ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_pass_for_fields() {
        let stat = Stat::parse("7 (a) Z 1 (b) S 42 7\n").unwrap();
        assert_eq!((stat.name(), stat.field(3), stat.field(4)), ("a) Z 1 (b", Some('S'), Some(42)));
    }
}
