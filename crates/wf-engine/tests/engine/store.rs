use std::fs;

use wf_base::Project;
use wf_engine::{Applied, Store, StoreError};
use wf_state::{Event, Life, Pinned, Start};

fn project() -> (tempfile::TempDir, Project) {
    let dir = tempfile::tempdir().unwrap();
    fs::create_dir(dir.path().join(".git")).unwrap();
    let project = Project::locate(dir.path()).unwrap();
    (dir, project)
}

fn start(store: &Store) -> Result<Applied, StoreError> {
    let start = Start { description: "Task".into(), ..Start::default() };
    store.start(start, Pinned::default(), Event::Begin { plan: None, main_checkout: None })
}

#[test]
fn a_live_effect_is_told_from_a_dead_one() {
    let (_dir, project) = project();
    let store = Store::new(&project);
    let applied = start(&store).unwrap();
    assert_eq!(store.abandoned().unwrap(), None);
    drop(applied);
    assert_eq!(store.abandoned().unwrap(), Some(1));
}

#[test]
fn edited_or_deleted_state_holds_until_restored() {
    let (_dir, project) = project();
    let (store, path) = (Store::new(&project), project.state_dir.join("state"));
    let workflow = start(&store).unwrap().step.workflow;
    let edited = fs::read_to_string(&path).unwrap().replace("\"plan\"", "\"done\"");
    for damage in [Some(edited.as_str()), Some(""), None] {
        damage
            .map_or_else(|| fs::remove_dir_all(&project.state_dir), |text| fs::write(&path, text))
            .unwrap();
        let gate = store.gate().unwrap().unwrap();
        assert!(gate.active && gate.held);
        assert!(matches!(start(&store), Err(StoreError::Damaged(_))));
        store.restore().unwrap();
        assert_eq!(store.load().unwrap().unwrap(), workflow);
    }
}

#[test]
fn workflows_of_the_same_second_get_their_own_ids_and_stay_readable() {
    let (_dir, project) = project();
    let store = Store::new(&project);
    let first = start(&store).unwrap().step.workflow.id;
    assert!(matches!(start(&store), Err(StoreError::Refused(_))));
    store.apply(None, Event::Cancel).unwrap();
    assert!(!project.state_dir.join("active").exists());
    assert_ne!(start(&store).unwrap().step.workflow.id, first);
    assert_eq!(store.find(Some(&first)).unwrap().unwrap().life, Life::Cancelled);
}

#[test]
fn the_root_is_the_nearest_marked_folder_within_the_repository() {
    let (_dir, top) = project();
    let deep = top.root.join("packages/web/src");
    fs::create_dir_all(&deep).unwrap();
    assert_eq!(Project::locate(&deep).unwrap(), top);
    fs::create_dir(top.root.join("packages/web/.pi")).unwrap();
    fs::write(top.root.join("packages/web").join(Project::MEMORY), "{}").unwrap();
    let nested = Project::locate(&deep).unwrap();
    assert_eq!((nested.root, nested.state_dir), (top.root.join("packages/web"), top.state_dir));
}
