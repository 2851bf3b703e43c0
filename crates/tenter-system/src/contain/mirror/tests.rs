use std::os::unix::fs::symlink;

use proptest::prelude::*;

use super::*;
use crate::contain::ChangeKind;

struct World {
    home: PathBuf,
    project: PathBuf,
    _folder: Scratch,
}

fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

fn world() -> World {
    let folder = Scratch::new().unwrap();
    let home = folder.path().join("home");
    let project = home.join("app");
    write(&project.join(".gitignore"), "build/\n.env\n");
    write(&project.join(".env"), "real");
    write(&project.join("src/main.c"), "real");
    for number in 0..=1000 {
        write(&project.join(format!("build/{number}")), "real");
    }
    symlink(project.join(".env"), project.join("alias")).unwrap();
    write(&home.join("dotfiles/settings/a"), "real");
    symlink(home.join("dotfiles/settings"), home.join(".settings")).unwrap();
    write(&home.join("notes/b"), "real");
    World { home, project, _folder: folder }
}

fn mirror(world: &World, is_confined: bool) -> Mirror {
    let layout = Layout {
        repository: Repository::around(&world.project, Some(&world.home)),
        home: Some(world.home.clone()),
        copied: vec![world.home.join(".settings")],
        writable: Vec::new(),
        space_in_path: false,
        is_confined,
    };
    Mirror::new(layout).unwrap()
}

#[test]
fn writes_to_what_was_copied_are_listed_and_never_reach_the_original() {
    for is_confined in [true, false] {
        let world = world();
        let mirror = mirror(&world, is_confined);
        let (home, project) = (mirror.home().unwrap(), mirror.copy_of(&world.project));
        fs::write(project.join("alias"), "new").unwrap();
        fs::write(home.join(".settings/a"), "new").unwrap();
        write(&project.join("logs/today"), "new");
        fs::remove_file(project.join("src/main.c")).unwrap();

        let inside = |change: Change| {
            (change.kind, change.path.strip_prefix(&world.home).unwrap().display().to_string())
        };
        let listed: Vec<_> = mirror.changes().into_iter().map(inside).collect();
        let expected = [
            (ChangeKind::Changed, "app/.env"),
            (ChangeKind::Created, "app/logs/today"),
            (ChangeKind::Removed, "app/src/main.c"),
            (ChangeKind::Changed, "dotfiles/settings/a"),
        ];
        assert_eq!(listed, expected.map(|(kind, path)| (kind, path.to_owned())));
        for real in ["app/.env", "app/src/main.c", ".settings/a"] {
            assert_eq!(fs::read_to_string(world.home.join(real)).unwrap(), "real");
        }
        let restored = mirror.restored().unwrap();
        assert_eq!(restored.changes(), []);
        assert_eq!(fs::read_to_string(project.join("src/main.c")).unwrap(), "real");
    }
}

#[test]
fn the_rest_is_linked_only_where_a_sandbox_guards_the_links() {
    let world = world();
    for is_confined in [true, false] {
        let mirror = mirror(&world, is_confined);
        for path in ["notes/b", "app/build/7"] {
            assert_eq!(mirror.home().unwrap().join(path).exists(), is_confined, "{path}");
        }
    }
}

#[test]
fn a_file_that_is_to_be_written_is_not_behind_a_link() {
    let world = world();
    symlink(world.home.join("notes"), world.project.join("shared")).unwrap();
    let mut mirror = mirror(&world, false);
    let file = world.project.join("shared/new");
    mirror.detach(std::slice::from_ref(&file)).unwrap();
    fs::write(mirror.copy_of(&file), "new").unwrap();
    assert!(!file.exists() && mirror.copy_of(&world.project.join("shared/b")).exists());
}

proptest! {
    #![proptest_config(tenter_testing::seeded())]

    #[test]
    fn no_path_leads_out_of_the_mirror(path in "(/(a|é b|\\.|\\.\\.)){1,6}") {
        let root = Path::new("/scratch/copy");
        let copy = copy_of(root, path.as_ref());
        prop_assert!(copy.starts_with(root));
        prop_assert_eq!(copy_of(root, &original_of(root, &copy)), copy);
    }
}
