//! Which files a call is said to change, in a real project.

use wf_base::Project;
use wf_guard::{Call, Clue, Context, NamedFile, Writes, writes};
use wf_testing::Place;

#[test]
fn a_call_names_what_it_plainly_changes_and_owns_up_to_the_rest() {
    let place = Place::create();
    place.sh(&place.root, "mkdir lib; touch lib/a.js lib/b.js lib/c.md 'lib/[id].js'; ln -s lib l");
    let project = Project::locate(&place.root).unwrap();
    let context = Context::on_disk(&project, &place.root, None, &place.base.join("temp"));
    let expected = |names: &str, may_write_more| Writes {
        named: names.split_whitespace().map(|name| place.root.join(name)).collect(),
        may_write_more,
    };
    for (command, names, more) in [
        ("git diff > $TMPDIR/d 2> /dev/null; cat README.md", "", false),
        ("cd lib && echo x > ../new; sed -i s/a/b/ a.js", "lib/a.js new", false),
        ("mkdir -p lib; cp README.md lib", "lib/README.md", false),
        ("mv README.md other.md", "README.md other.md", false),
        ("rm -r lib", "lib", false),
        ("rm l; touch l/a.js", "l lib/a.js", false),
        ("rm lib/*.js", "lib/[id].js lib/a.js lib/b.js", false),
        ("rm 'lib/[id].js'", "lib/[id].js", false),
        ("rm lib/[a].js", "", true),
        ("rm *.log", "", true),
        ("rm \"$file\"", "", true),
        ("prettier --write lib README.md", "README.md", true),
        ("git checkout -- README.md", "README.md", true),
        ("git stash pop", "", true),
        ("npm test > log", "log", true),
    ] {
        let found = writes(&Call::Shell(command.into()), &context);
        assert_eq!(found, expected(names, more), "{command}");
    }

    let files = vec![NamedFile { as_given: "l/*.js".into(), path: "l/*.js".into() }];
    let write = Call::Write { tool: "write".into(), files: files.clone() };
    assert_eq!(writes(&write, &context), expected("lib/*.js", false));
    let other = Call::Other { tool: "patch".into(), clue: Clue::Writes(files) };
    assert_eq!(writes(&other, &context), expected("lib/*.js", true));
    assert_eq!(writes(&Call::Read, &context), Writes::default());
}
