//! Running a process so that nothing it does lasts.
//!
//! A [`Containment`] stands for one project and the [`Mechanism`] that this machine offers. Each
//! [`Container`] made from it starts this same program again, which calls [`enter`] first. From then
//! on that process and all that it starts can read the machine's files, but their writes are thrown
//! away, and they reach no other process and no network. Afterwards the container tells what they
//! would have changed ([`Change`]) and what they were refused ([`Refusal`]).
//!
//! This protects against accidents, whatever a program holds. It keeps no secrets from the program,
//! and is not meant to hold one that attacks the container itself.

mod attributes;
mod change;
mod container;
mod mechanism;
mod mirror;
mod plan;
mod refusal;
mod repository;
mod scratch;

#[cfg_attr(
    all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")),
    path = "linux/mod.rs"
)]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
mod system;

use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Mutex;

use tenter_base::lock;

pub use self::change::{Change, ChangeKind};
pub use self::container::Container;
pub use self::mechanism::Mechanism;
use self::mirror::{Layout, Mirror};
pub use self::plan::{Inside, VERB, enter};
pub use self::refusal::{Refusal, RefusalKind};
use self::repository::Repository;

/// The folders in which a contained process expects to be able to write.
#[derive(Clone, Debug)]
pub struct Folders {
    /// The project. The rest of its git repository comes with it.
    pub project: PathBuf,
    /// The user's home. With none, a copy leaves the home folder as it is.
    pub home: Option<PathBuf>,
    /// What a copy must hold beside the project, since a whole home is too large to copy.
    pub copied: Vec<PathBuf>,
}

/// What one container must allow.
#[derive(Clone, Debug, Default)]
pub struct Needs {
    /// It may use the network, loopback included.
    pub network: bool,
    /// Its first process serves the others on loopback, at [`Inside::loopback_port`].
    pub loopback: bool,
    /// It is sure to write. Landlock otherwise starts at the real paths, with nothing writable.
    pub writes: bool,
    /// The project's path has a space in it.
    pub space_in_path: bool,
    /// Files of the project that its first process is going to write.
    pub files: Vec<PathBuf>,
    /// Other paths that it is to write to; see [`Containment::widen`].
    pub writable: Vec<PathBuf>,
}

/// Makes containers for one project.
pub struct Containment {
    mechanism: Mechanism,
    /// This program, which calls [`enter`] when its first argument is [`VERB`].
    program: PathBuf,
    folders: Folders,
    repository: Repository,
    /// Putting a used copy back in order costs far less than making another.
    used_mirrors: Mutex<Vec<Mirror>>,
}

impl Containment {
    /// `program` is this program. See [`Containment::probe`] for whether the mechanism works.
    pub fn new(mechanism: Mechanism, program: &Path, folders: Folders) -> Self {
        Self {
            mechanism,
            program: program.to_owned(),
            repository: Repository::around(&folders.project, folders.home.as_deref()),
            folders,
            used_mirrors: Mutex::default(),
        }
    }

    /// Starts an empty container, since only trying shows whether a system forbids the mechanism.
    pub fn probe(&self) -> io::Result<()> {
        if self.mechanism == Mechanism::Copy {
            return Ok(());
        }
        if !Mechanism::SANDBOXES.contains(&self.mechanism) {
            return Err(io::Error::other("this system does not have it"));
        }
        let container = Container::probe(self)?;
        let mut command = container.command()?;
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn()?;
        // Closing its input would end the container before it has finished.
        let _input = child.stdin.take();
        let output = child.wait_with_output()?;
        if output.status.success() {
            return Ok(());
        }
        Err(io::Error::other(String::from_utf8_lossy(&output.stderr).trim().to_owned()))
    }

    /// The mechanism in use.
    pub fn mechanism(&self) -> Mechanism {
        self.mechanism
    }

    /// Makes a container ready to start. This blocks while a copy is made.
    pub fn prepare(&self, needs: &Needs) -> io::Result<Container> {
        let mirror = if self.uses_copy(needs) { Some(self.mirror(needs)?) } else { None };
        Container::new(self, needs, mirror)
    }

    /// Takes back a container whose processes have all ended.
    pub fn recycle(&self, container: Container) {
        lock(&self.used_mirrors).extend(container.into_mirror());
    }

    /// Adds to `needs` what lets these refused writes be made, and thrown away, in a new container.
    /// False if no other container would do better.
    pub fn widen(&self, needs: &mut Needs, refusals: &[Refusal]) -> bool {
        let mut is_wider = false;
        for refusal in refusals.iter().filter(|refusal| refusal.kind == RefusalKind::Write) {
            let path = Path::new(&refusal.target);
            let wanted = match self.mechanism {
                Mechanism::Overlay => system::folder_to_cover(path),
                _ if !self.copy_stands_in_for(path) => None,
                _ if !self.uses_copy(needs) => {
                    needs.writes = true;
                    return true;
                }
                _ => Some(path.to_owned()),
            };
            if let Some(wanted) = wanted
                && !needs.writable.contains(&wanted)
            {
                needs.writable.push(wanted);
                is_wider = true;
            }
        }
        is_wider
    }

    fn uses_copy(&self, needs: &Needs) -> bool {
        match self.mechanism {
            Mechanism::Overlay => false,
            // What has used the network cannot be tried a second time.
            Mechanism::Landlock => {
                needs.writes || needs.space_in_path || needs.network || !needs.files.is_empty()
            }
            Mechanism::Seatbelt | Mechanism::Copy => true,
        }
    }

    /// Whether a write to this real path would, in a copy, be made there instead.
    fn copy_stands_in_for(&self, path: &Path) -> bool {
        let behind_links = self.folders.copied.iter().filter_map(|it| it.canonicalize().ok());
        self.moved_folders().into_iter().chain(behind_links).any(|folder| path.starts_with(folder))
    }

    /// The folders that a copy stands in for.
    fn moved_folders(&self) -> Vec<PathBuf> {
        outermost(self.copied_folders().into_iter().chain(self.folders.home.clone()))
    }

    /// Those of them that are really copied.
    fn copied_folders(&self) -> Vec<PathBuf> {
        outermost(self.repository.folders().chain(self.folders.copied.iter().cloned()))
    }

    fn mirror(&self, needs: &Needs) -> io::Result<Mirror> {
        let layout = Layout {
            repository: self.repository.clone(),
            home: self.folders.home.clone(),
            copied: self.folders.copied.clone(),
            writable: needs.writable.clone(),
            space_in_path: needs.space_in_path,
            is_confined: self.mechanism != Mechanism::Copy,
        };
        let used = {
            let mut all = lock(&self.used_mirrors);
            let position = all.iter().position(|mirror| mirror.layout == layout);
            position.map(|position| all.swap_remove(position))
        };
        let mut mirror = match used.and_then(Mirror::restored) {
            Some(mirror) => mirror,
            None => Mirror::new(layout)?,
        };
        mirror.detach(&needs.files)?;
        Ok(mirror)
    }
}

/// Leaves out each folder that lies inside another, and the root, which can be neither covered nor
/// moved.
fn outermost(folders: impl IntoIterator<Item = PathBuf>) -> Vec<PathBuf> {
    let mut folders: Vec<_> = folders.into_iter().collect();
    folders.retain(|folder| folder.parent().is_some());
    folders.sort();
    folders.dedup_by(|later, earlier| later.starts_with(earlier));
    folders
}
