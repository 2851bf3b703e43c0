//! One container, as the process outside it sees it.

use std::ffi::OsStr;
use std::fs;
use std::io::{self, Read};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use super::change::Changes;
use super::mirror::{Mirror, SPACED_FOLDER};
use super::plan::{Plan, VERB};
use super::scratch::Scratch;
use super::{Change, Containment, Mechanism, Needs, Refusal, outermost, system};

/// Git's index knows each file by its inode too, so it would take every copied file as changed.
const GIT_SETTINGS_FOR_A_COPY: &str = "'core.checkstat=minimal' 'core.trustctime=false'";

/// A container that is ready to start, or has started. Its files go when it is dropped.
pub struct Container {
    program: PathBuf,
    plan: Plan,
    /// Each real folder that has another path inside, with that path.
    moves: Vec<(PathBuf, PathBuf)>,
    /// Those of the moves that lead to all that the real folder holds.
    whole_moves: Vec<(PathBuf, PathBuf)>,
    /// What `HOME` must be inside, if it differs.
    home: Option<PathBuf>,
    /// What stands for the temporary folder inside, if the real one cannot.
    temp: Option<PathBuf>,
    mirror: Option<Mirror>,
    refusals: fs::File,
    _scratch: Scratch,
}

impl Container {
    pub(super) fn new(
        containment: &Containment,
        needs: &Needs,
        mirror: Option<Mirror>,
    ) -> io::Result<Self> {
        let scratch = Scratch::new()?;
        let refusals = scratch.path().join("refusals");
        let mut container = Self {
            program: containment.program.clone(),
            refusals: fs::File::create_new(&refusals)?,
            plan: Plan {
                mechanism: containment.mechanism,
                scratch: scratch.path().join("inside"),
                refusals,
                project: containment.repository.top.clone(),
                covered: Vec::new(),
                project_alias: None,
                network: needs.network,
                loopback: needs.loopback,
                loopback_port: 0,
                is_probe: false,
            },
            moves: Vec::new(),
            whole_moves: Vec::new(),
            home: None,
            temp: None,
            mirror: None,
            _scratch: scratch,
        };
        fs::create_dir(&container.plan.scratch)?;
        match mirror {
            Some(mirror) => container.use_mirror(containment, mirror),
            None if containment.mechanism == Mechanism::Overlay => {
                container.use_overlays(containment, needs)?;
            }
            None => container.temp = Some(container.plan.scratch.clone()),
        }
        Ok(container)
    }

    pub(super) fn probe(containment: &Containment) -> io::Result<Self> {
        let mut container = Self::new(containment, &Needs::default(), None)?;
        container.plan.is_probe = true;
        Ok(container)
    }

    fn use_mirror(&mut self, containment: &Containment, mirror: Mirror) {
        self.plan.scratch = mirror.folder().to_owned();
        let with_copy = |real: PathBuf| (real.clone(), mirror.copy_of(&real));
        self.moves = containment.moved_folders().into_iter().map(with_copy).collect();
        self.whole_moves = if mirror.layout.is_confined {
            self.moves.clone()
        } else {
            containment.copied_folders().into_iter().map(with_copy).collect()
        };
        self.home = mirror.home();
        self.temp = Some(mirror.temp());
        self.mirror = Some(mirror);
    }

    fn use_overlays(&mut self, containment: &Containment, needs: &Needs) -> io::Result<()> {
        let usual = containment.moved_folders().into_iter().chain([std::env::temp_dir()]);
        self.plan.covered = outermost(usual.filter_map(|folder| folder.canonicalize().ok()));
        self.plan.covered.extend(needs.writable.iter().cloned());
        if needs.space_in_path {
            let name = self.plan.project.file_name().unwrap_or("project".as_ref());
            let alias = self.plan.scratch.with_file_name(SPACED_FOLDER).join(name);
            fs::create_dir_all(&alias)?;
            self.moves.push((self.plan.project.clone(), alias.clone()));
            self.whole_moves.clone_from(&self.moves);
            self.plan.project_alias = Some(alias);
        }
        Ok(())
    }

    /// The command that starts it, with no environment but [`Container::variables`] to add.
    ///
    /// Its standard input is a pipe. Closing that, or dying, ends the container and all in it.
    pub fn command(&self) -> io::Result<Command> {
        let mut plan = self.plan.clone();
        let mut command = system::launcher(&self.program, &mut plan)?;
        command.arg(VERB).arg(serde_json::to_string(&plan)?).env_clear().stdin(Stdio::piped());
        Ok(command)
    }

    /// The variables that point its processes at what they may write to, and fit git to a copy.
    pub fn variables(&self) -> Vec<(&'static str, &OsStr)> {
        let mut variables = Vec::new();
        if let Some(home) = &self.home {
            let names: &[_] = if cfg!(windows) { &["HOME", "USERPROFILE"] } else { &["HOME"] };
            variables.extend(names.iter().map(|name| (*name, home.as_os_str())));
        }
        if let Some(temp) = &self.temp {
            // Git Bash's `/tmp` is shared by all its processes, so it must be told as on Unix.
            let names: &[_] = if cfg!(windows) { &["TEMP", "TMP", "TMPDIR"] } else { &["TMPDIR"] };
            variables.extend(names.iter().map(|name| (*name, temp.as_os_str())));
        }
        if self.is_copy() {
            variables.push(("GIT_CONFIG_PARAMETERS", OsStr::new(GIT_SETTINGS_FOR_A_COPY)));
        }
        if self.plan.mechanism == Mechanism::Copy {
            // The copy's remotes are the real ones, and nothing else stops a push.
            variables.push(("GIT_ALLOW_PROTOCOL", OsStr::new("none")));
        }
        variables
    }

    /// Each real folder that has another path inside, with that path.
    pub fn moves(&self) -> &[(PathBuf, PathBuf)] {
        &self.moves
    }

    /// The same, for paths that must be there to be read: a scratch home holds next to nothing.
    pub fn whole_moves(&self) -> &[(PathBuf, PathBuf)] {
        &self.whole_moves
    }

    /// Whether its files are copies, and not the real ones under an overlay.
    pub fn is_copy(&self) -> bool {
        self.mirror.is_some()
    }

    /// The other paths that exist only inside, each after the real path that it stands for.
    pub fn stand_ins(&self) -> Vec<(PathBuf, PathBuf)> {
        let temp = self.temp.clone().map(|temp| (std::env::temp_dir(), temp));
        let real_home = self.mirror.as_ref().and_then(|mirror| mirror.layout.home.clone());
        temp.into_iter().chain(real_home.zip(self.home.clone())).collect()
    }

    /// What has been refused since this was last asked. `process` is the one that was started.
    pub fn refusals(&mut self, process: u32) -> io::Result<Vec<Refusal>> {
        let mut lines = String::new();
        self.refusals.read_to_string(&mut lines)?;
        let mut refusals: Vec<Refusal> =
            lines.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
        refusals.retain(could_have_been_done);
        if self.plan.mechanism == Mechanism::Overlay {
            refusals.extend(system::overlay_refusal(process));
        }
        Ok(refusals)
    }

    /// How its files now differ from the real ones. `process` must still be running.
    pub fn changes(&self, process: u32) -> io::Result<Vec<Change>> {
        let mut changes = Changes::default();
        if let Some(mirror) = &self.mirror {
            return Ok(mirror.changes());
        }
        match &self.temp {
            Some(temp) => super::mirror::temporary_files(temp, &mut changes),
            None => system::overlay_changes(process, &mut changes)?,
        }
        Ok(changes.into_sorted())
    }

    pub(super) fn into_mirror(self) -> Option<Mirror> {
        self.mirror
    }
}

/// A write to what the user may not change is refused outside a container too, so it is not reported.
#[cfg(unix)]
fn could_have_been_done(refusal: &Refusal) -> bool {
    use std::path::Path;

    use rustix::fs::{Access, access};

    let path = Path::new(&refusal.target);
    let is_writable = |path: &Path| access(path, Access::WRITE_OK).is_ok();
    let folder = path.ancestors().skip(1).find(|folder| folder.exists());
    refusal.kind != super::RefusalKind::Write
        || is_writable(path)
        || folder.is_some_and(is_writable)
}

#[cfg(not(unix))]
fn could_have_been_done(_refusal: &Refusal) -> bool {
    true
}
