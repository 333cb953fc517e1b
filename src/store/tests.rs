use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::*;
use crate::model::{Command, FileChange};

/// Fails the write points whose numbers are in a range. One that never ends is a kill, or a disk that stays full.
#[derive(Debug)]
pub struct Fault {
    failing: Range<usize>,
    reached: AtomicUsize,
    /// Someone else saves this file at the first write point.
    meanwhile: Option<PathBuf>,
}

impl Fault {
    fn at(failing: Range<usize>) -> Self {
        Self { failing, reached: AtomicUsize::new(0), meanwhile: None }
    }

    pub fn strike(&self) -> io::Result<()> {
        let point = self.reached.fetch_add(1, Ordering::SeqCst);
        self.meanwhile.iter().filter(|_| point == 0).try_for_each(|path| fs::write(path, "saved meanwhile"))?;
        if self.failing.contains(&point) { Err(io::ErrorKind::StorageFull.into()) } else { Ok(()) }
    }

    fn struck(&self) -> bool {
        self.reached.load(Ordering::SeqCst) > self.failing.start
    }
}

type Files = BTreeMap<String, String>;

const OLD: [(&str, &str); 4] =
    [("grows.tf", "a = 1\n"), ("shrinks.tf", "a long old line\r\n"), ("goes.tf", "gone"), ("stays.tf", "same")];
const NEW: [(&str, &str); 4] =
    [("grows.tf", "longer = [1, 2]\n"), ("shrinks.tf", "new\r\n"), ("comes.tf", "created"), ("stays.tf", "same")];

fn files(list: &[(&str, &str)]) -> Files {
    list.iter().map(|(name, text)| ((*name).to_owned(), (*text).to_owned())).collect()
}

struct Tree {
    _temp: tempfile::TempDir,
    dir: PathBuf,
}

impl Tree {
    fn old() -> Self {
        let temp = tempfile::tempdir().unwrap();
        let dir = dunce::canonicalize(temp.path()).unwrap();
        OLD.iter().for_each(|(name, text)| fs::write(dir.join(name), text).unwrap());
        Self { _temp: temp, dir }
    }

    fn upgraded() -> Self {
        let tree = Self::old();
        tree.upgrade(&tree.store()).unwrap();
        tree
    }

    fn store(&self) -> Store {
        Store::lock(&self.dir).unwrap()
    }

    fn faulty(&self, fault: &Arc<Fault>) -> Result<Store, Error> {
        Store::lock_on(&self.dir, Disk { fault: Some(fault.clone()) })
    }

    fn upgrade(&self, store: &Store) -> Result<(), Error> {
        let (old, new) = (files(&OLD), files(&NEW));
        let change = |name: &str| FileChange {
            path: self.dir.join(name),
            before: old.get(name).map(|text| text.as_bytes().into()),
            after: new.get(name).map(|text| text.clone().into_bytes()),
        };
        let baseline = Some(OLD.iter().map(|(name, text)| (self.dir.join(name), text.as_bytes().into())).collect());
        let changes = ["grows.tf", "shrinks.tf", "goes.tf", "comes.tf"].map(change);
        store.commit(&Operation { baseline, ..Operation::of(Command::Upgrade) }, &changes)
    }

    fn files(&self) -> Files {
        let paths = fs::read_dir(&self.dir).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_file());
        let name = |path: &Path| path.file_name().unwrap().to_string_lossy().into_owned();
        paths.map(|path| (name(&path), fs::read_to_string(&path).unwrap())).collect()
    }

    /// As a kill after the last file and before the journal's retirement leaves it.
    fn interrupted() -> Self {
        let tree = Self::upgraded();
        fs::rename(tree.dir.join(".tfhop/history/1"), tree.dir.join(".tfhop/journal")).unwrap();
        tree
    }
}

/// Runs `attempt` with a fault at each write point in turn, and returns how many there are.
fn at_every_write_point(length: usize, attempt: impl Fn(&Arc<Fault>)) -> usize {
    let is_past_the_end = |point: &usize| {
        let fault = Arc::new(Fault::at(*point..point.saturating_add(length)));
        attempt(&fault);
        !fault.struck()
    };
    (0..).find(is_past_the_end).unwrap()
}

#[test]
fn a_failed_write_leaves_the_tree_as_it_was() {
    let points = at_every_write_point(1, |fault| {
        let tree = Tree::old();
        let result = tree.upgrade(&tree.faulty(fault).unwrap());
        assert_eq!(result.is_err(), fault.struck());
        assert_eq!(tree.files(), files(if fault.struck() { &OLD } else { &NEW }), "{fault:?}");
        assert_eq!(tree.store().recovered(), None);
    });
    assert!(points > 30, "{points}");
}

#[test]
fn the_run_after_a_kill_says_so_and_puts_the_files_back() {
    at_every_write_point(usize::MAX, |fault| {
        let tree = Tree::old();
        if tree.upgrade(&tree.faulty(fault).unwrap()).is_ok() {
            return;
        }
        let was_touched = tree.files() != files(&OLD);
        assert!(!was_touched || matches!(Store::open(&tree.dir), Err(Error::Interrupted(_))));
        let store = tree.store();
        assert!(!was_touched || store.recovered().unwrap().contains("every file is back"));
        assert_eq!(tree.files(), files(&OLD), "{fault:?}");
        tree.upgrade(&store).unwrap();
        assert_eq!(tree.files(), files(&NEW));
        assert_eq!(fs::read(tree.dir.join(".tfhop/.gitignore")).unwrap(), b"*\n");
    });
}

#[test]
fn recovery_can_itself_be_killed() {
    let points = at_every_write_point(usize::MAX, |fault| {
        let tree = Tree::interrupted();
        drop(tree.faulty(fault));
        drop(tree.store());
        assert_eq!(tree.files(), files(&OLD), "{fault:?}");
    });
    assert!(points > 10, "{points}");
}

#[test]
fn undo_is_all_or_nothing_too() {
    for length in [1, usize::MAX] {
        at_every_write_point(length, |fault| {
            let tree = Tree::upgraded();
            let result = tree.faulty(fault).unwrap().undo(false);
            let store = tree.store();
            if result.is_err() {
                assert_eq!(tree.files(), files(&NEW), "{fault:?}");
                store.undo(false).unwrap();
            }
            assert_eq!(tree.files(), files(&OLD), "{fault:?}");
            assert!(matches!(store.undo(false), Err(Error::NothingToUndo(_))));
        });
    }
}

#[test]
fn recovery_spares_a_file_that_was_edited_since() {
    let tree = Tree::interrupted();
    fs::write(tree.dir.join("grows.tf"), "my own work").unwrap();
    assert!(tree.store().recovered().unwrap().contains("edited since: grows.tf."));
    assert_eq!(tree.files()["grows.tf"], "my own work");
    assert_eq!(tree.files()["goes.tf"], "gone");
    assert!(matches!(tree.store().undo(false), Err(Error::EditedSince { .. })));
    tree.store().undo(true).unwrap();
    assert_eq!(tree.files(), files(&OLD));
}

#[test]
fn an_edit_that_is_saved_while_the_journal_is_written_survives() {
    let tree = Tree::old();
    let path = tree.dir.join("shrinks.tf");
    let fault = Arc::new(Fault { meanwhile: Some(path), ..Fault::at(0..0) });
    assert!(matches!(tree.upgrade(&tree.faulty(&fault).unwrap()), Err(Error::Changed(name)) if name == "shrinks.tf"));
    let mut expected = files(&OLD);
    expected.insert("shrinks.tf".into(), "saved meanwhile".into());
    assert_eq!(tree.files(), expected);
    assert!(matches!(tree.store().undo(false), Err(Error::NothingToUndo(_))));
}

#[test]
fn a_private_file_or_backup_is_whole_or_as_it_was() {
    let points = at_every_write_point(1, |fault| {
        let tree = Tree::old();
        tree.store().save("note", b"old").unwrap();
        let store = tree.faulty(fault).unwrap();
        let saved = store.save("note", b"the new text");
        assert_eq!(store.load("note").unwrap().unwrap(), if saved.is_ok() { &b"the new text"[..] } else { b"old" });
        let backup = backup::back_up_on(&store.disk, &store.backup_dir(), "state", b"a whole state");
        let left =
            fs::read_dir(store.backup_dir()).into_iter().flatten().map(|file| fs::read(file.unwrap().path()).unwrap());
        assert_eq!(Vec::from_iter(left), Vec::from_iter(backup.ok().map(|_| b"a whole state")), "{fault:?}");
    });
    assert!(points > 8, "{points}");
}

#[cfg(unix)]
#[test]
fn runs_that_write_one_shared_module_exclude_each_other() {
    let tree = Tree::old();
    [".git", "a", "b", "m"].iter().for_each(|name| fs::create_dir(tree.dir.join(name)).unwrap());
    let create = |store: &Store, name: &str| {
        let change = FileChange { path: tree.dir.join(name), before: None, after: Some(b"new".to_vec()) };
        store.commit(&Operation::of(Command::Upgrade), &[change])
    };
    let [a, b] = ["a", "b"].map(|name| Store::lock(&tree.dir.join(name)).unwrap());
    create(&a, "m/one.tf").unwrap();
    assert!(matches!(create(&b, "m/two.tf"), Err(Error::Busy(_))));
    assert!(matches!(Store::lock(&tree.dir.join("m")), Err(Error::Busy(_))));
    drop(a);
    create(&b, "m/two.tf").unwrap();
}

#[cfg(unix)]
#[test]
fn what_would_reach_other_files_is_refused() {
    let (tree, elsewhere) = (Tree::old(), Tree::old());
    let refusal = || tree.upgrade(&tree.store()).unwrap_err().to_string();
    fs::hard_link(tree.dir.join("grows.tf"), elsewhere.dir.join("twin.tf")).unwrap();
    assert!(refusal().contains("grows.tf has other hard links"));
    fs::remove_file(tree.dir.join("grows.tf")).unwrap();
    std::os::unix::fs::symlink(elsewhere.dir.join("grows.tf"), tree.dir.join("grows.tf")).unwrap();
    assert!(refusal().contains("grows.tf is a link"));
    assert_eq!(tree.files(), files(&OLD));
}

#[test]
fn a_file_that_changed_or_appeared_since_it_was_read_is_not_overwritten() {
    for name in ["shrinks.tf", "comes.tf"] {
        let tree = Tree::old();
        fs::write(tree.dir.join(name), "edited").unwrap();
        let before = tree.files();
        assert!(matches!(tree.upgrade(&tree.store()), Err(Error::Changed(changed)) if changed == name));
        assert_eq!(tree.files(), before);
        assert!(!tree.dir.join(".tfhop").exists());
    }
}

#[test]
fn undo_discards_later_edits_only_by_force() {
    let tree = Tree::upgraded();
    fs::write(tree.dir.join("comes.tf"), "edited").unwrap();
    assert!(matches!(tree.store().undo(false), Err(Error::EditedSince { files, .. }) if files == ["comes.tf"]));
    assert_eq!(tree.files()["grows.tf"], NEW[0].1);
    assert_eq!(tree.store().undo(true).unwrap().deleted, ["comes.tf"]);
    assert_eq!(tree.files(), files(&OLD));
}

#[test]
fn the_old_configuration_ignores_later_runs_and_edits_by_hand() {
    let tree = Tree::upgraded();
    let path = tree.dir.join("grows.tf");
    let later = FileChange { path, before: Some(NEW[0].1.as_bytes().into()), after: Some(b"later".to_vec()) };
    tree.store().commit(&Operation::of(Command::Clean), &[later]).unwrap();
    fs::write(tree.dir.join("stays.tf"), "edited").unwrap();
    fs::write(tree.dir.join("added.tf"), "by hand").unwrap();
    let old = tree.store().snapshot().unwrap().unwrap().files.0;
    for (name, text) in OLD {
        assert_eq!(old[&tree.dir.join(name)].as_deref(), Some(text.as_bytes()));
    }
    assert_eq!((&old[&tree.dir.join("added.tf")], &old[&tree.dir.join("comes.tf")]), (&None, &None));
}

#[test]
fn runs_in_one_directory_or_one_above_it_exclude_each_other() {
    let tree = Tree::old();
    [".git", "a", "b"].iter().for_each(|name| fs::create_dir(tree.dir.join(name)).unwrap());
    let first = Store::lock(&tree.dir.join("a")).unwrap();
    assert!(matches!(Store::lock(&tree.dir.join("a")), Err(Error::Busy(_))));
    assert!(!cfg!(unix) || matches!(Store::lock(&tree.dir), Err(Error::Busy(_))));
    Store::lock(&tree.dir.join("b")).unwrap();
    drop(first);
    tree.store();
}

#[test]
fn a_foreign_or_damaged_journal_is_refused() {
    let cases = [
        ("\"format_version\":1", "\"format_version\":2", "needs a newer tfhop"),
        ("goes.tf", "../goes.tf", "outside the repository"),
        ("goes.tf", ".git/config", "outside the repository"),
        ("same", "", "is damaged"),
    ];
    for (old, new, message) in cases {
        let tree = Tree::interrupted();
        let path = tree.dir.join(".tfhop/journal");
        fs::write(&path, fs::read_to_string(&path).unwrap().replace(old, new)).unwrap();
        assert!(Store::lock(&tree.dir).unwrap_err().to_string().contains(message), "{message}");
        assert_eq!(tree.files(), files(&NEW));
    }
}

#[cfg(unix)]
#[test]
fn modes_are_kept_and_a_read_only_file_stops_the_run() {
    use std::os::unix::fs::PermissionsExt;
    let tree = Tree::old();
    let set = |name: &str, mode| fs::set_permissions(tree.dir.join(name), fs::Permissions::from_mode(mode)).unwrap();
    set("grows.tf", 0o444);
    assert!(matches!(tree.upgrade(&tree.store()), Err(Error::ReadOnly(name)) if name == "grows.tf"));
    assert_eq!(tree.files(), files(&OLD));
    set("grows.tf", 0o764);
    set("goes.tf", 0o600);
    tree.upgrade(&tree.store()).unwrap();
    tree.store().undo(false).unwrap();
    assert_eq!(["grows.tf", "goes.tf"].map(|name| disk::mode_of(&tree.dir.join(name))), [Some(0o764), Some(0o600)]);
}

#[test]
fn a_backup_is_private_and_never_replaces_another() {
    let dir = Tree::old();
    let first = back_up(&dir.dir, "state", b"one").unwrap();
    assert_eq!(back_up(&dir.dir, "state", b"one").unwrap(), first);
    assert_ne!(back_up(&dir.dir, "state", b"two").unwrap(), first);
    assert_eq!(fs::read(&first).unwrap(), b"one");
    assert!(disk::mode_of(&first).is_none_or(|mode| mode == 0o600));
}
