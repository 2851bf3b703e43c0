//! Loading again whenever a file changes. There is no session here, so no hook can run.

use std::path::PathBuf;
use std::sync::mpsc;

use tenter_engine::tools::{Config, PathWatcher};
use tenter_engine::{Error, Options};
use tenter_inventory::Inventory;

use super::state::Action;

pub(super) struct Reloader {
    options: Options,
    inputs: Vec<PathBuf>,
    wake: mpsc::SyncSender<()>,
    woken: mpsc::Receiver<()>,
}

impl Reloader {
    pub(super) fn new(options: Options, inputs: Vec<PathBuf>) -> Self {
        // One queued request is enough, because a reload reads everything.
        let (wake, woken) = mpsc::sync_channel(1);
        Self { options, inputs, wake, woken }
    }

    /// A way to ask for a reload.
    pub(super) fn trigger(&self) -> impl Fn() + use<> {
        let wake = self.wake.clone();
        move || _ = wake.try_send(())
    }

    pub(super) fn follow(mut self, tell: impl Fn(Action)) -> ! {
        let mut watcher = PathWatcher::new(self.trigger());
        loop {
            let following = watcher.as_mut().map(|watcher| watcher.follow(&self.inputs));
            let may_be_behind = following.as_ref().is_ok_and(|following| following.is_wider);
            let failure = following.map_or_else(|error| Some(error.to_string()), |it| it.failure);
            tell(Action::Watching(failure));
            if !may_be_behind {
                _ = self.woken.recv();
                tell(Action::Changed);
            }
            std::thread::sleep(PathWatcher::SETTLE);
            _ = self.woken.try_recv();
            if let Ok(watcher) = &mut watcher {
                // A folder that was replaced must be watched again before it is read.
                watcher.follow(&self.inputs);
            }
            tell(load(&self.options, &mut self.inputs));
        }
    }
}

fn load(options: &Options, inputs: &mut Vec<PathBuf>) -> Action {
    match Config::load(options.clone()) {
        Ok(config) => {
            let inventory = Inventory::new(config);
            *inputs = inventory.inputs();
            Action::Loaded(Box::new(inventory))
        }
        Err(error) => {
            // The fix will be made in a file that is already watched, or in the one that failed.
            let at_fault = match &error {
                Error::Unusable { location, .. } => Some(location.file.to_path_buf()),
                Error::Io { path, .. } => Some(path.clone()),
                _ => None,
            };
            inputs.extend(at_fault.filter(|path| !inputs.contains(path)));
            Action::Unloadable(format!("{:#}", anyhow::Error::new(error)))
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use tenter_inventory::fixture::{Home, PROJECT, on_stop};

    /// Each reload, as the commands that are on, or as `unloadable`.
    struct Reloads(mpsc::Receiver<String>);

    impl Reloads {
        fn of(home: &Home) -> Self {
            let (tell, heard) = mpsc::channel();
            let reloader = Reloader::new(home.options(), home.inventory().inputs());
            std::thread::spawn(move || {
                reloader.follow(|action| match action {
                    Action::Loaded(inventory) => {
                        let on = inventory.entries.iter().filter(|entry| entry.off.is_none());
                        let commands: Vec<_> = on.map(|entry| entry.hook.handler.label()).collect();
                        _ = tell.send(commands.join(" "));
                    }
                    Action::Unloadable(_) => _ = tell.send("unloadable".to_owned()),
                    _ => {}
                });
            });
            let reloads = Self(heard);
            reloads.expect("");
            reloads
        }

        #[track_caller]
        fn expect(&self, wanted: &str) {
            while self.0.recv_timeout(Duration::from_secs(30)).expect(wanted) != wanted {}
        }
    }

    #[test]
    fn files_and_folders_are_followed_as_they_come_and_go() {
        let home = Home::empty();
        let reloads = Reloads::of(&home);
        home.write(PROJECT, &on_stop(&["a"]));
        reloads.expect("a");
        home.write(PROJECT, r#"{"hooks": {"St"#);
        reloads.expect("");
        home.write("shop/new.json", &on_stop(&["b"]));
        std::fs::rename(home.path("shop/new.json"), home.path(PROJECT)).unwrap();
        reloads.expect("b");
        std::fs::remove_dir_all(home.path("shop/.claude")).unwrap();
        reloads.expect("");
        home.write("shop/.claude/agents/team/x.md", &format!("---\n{}\n---\n", on_stop(&["c"])));
        reloads.expect("c");
    }

    #[test]
    fn a_plugin_is_followed_from_its_empty_folder_on() {
        let home = Home::empty();
        std::fs::create_dir_all(home.path(".claude/skills/p/.claude-plugin")).unwrap();
        let reloads = Reloads::of(&home);
        home.write(".claude/skills/p/hooks/hooks.json", &on_stop(&["a"]));
        home.write(".claude/skills/p/.claude-plugin/plugin.json", r#"{"name": "p"}"#);
        reloads.expect("a");
        home.write(".claude/skills/p/hooks/hooks.json", &on_stop(&["b"]));
        reloads.expect("b");
    }

    #[test]
    fn a_damaged_managed_file_is_followed_until_it_is_mended() {
        let home = Home::empty();
        let reloads = Reloads::of(&home);
        home.write("managed/managed-settings.d/a.json", "{");
        reloads.expect("unloadable");
        home.write("managed/managed-settings.d/a.json", &on_stop(&["a"]));
        reloads.expect("a");
    }

    #[cfg(unix)]
    #[test]
    fn a_link_is_followed_to_a_target_that_comes_later() {
        let home = Home::empty();
        std::fs::create_dir(home.path("shop/.claude")).unwrap();
        std::os::unix::fs::symlink("../../dotfiles/s.json", home.path(PROJECT)).unwrap();
        let reloads = Reloads::of(&home);
        home.write("dotfiles/s.json", &on_stop(&["a"]));
        reloads.expect("a");
    }
}
