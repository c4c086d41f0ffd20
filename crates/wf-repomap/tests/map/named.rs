use super::*;

fn site() -> Project {
    Project::new(&[
        ("src/cart.js", "export function total() {}"),
        ("docs/checkout.md", "# Checkout"),
        ("README.md", "# Shop"),
        ("Makefile", "all:"),
        ("build", "data"),
        ("package.json", "{}"),
        (".github/workflows/ci.yml", "on: push"),
        ("templates/mail/order.html", "<p>"),
        ("templates/web/order.html", "<p>"),
        (".gitignore", "secret.env"),
        ("secret.env", "KEY=1"),
    ])
}

#[test]
fn a_file_of_any_type_leads_if_the_task_names_it() {
    let project = site();
    for (query, file) in [
        ("Fix the typo in docs/checkout.md", "docs/checkout.md"),
        ("See checkout.md.", "docs/checkout.md"),
        ("Update the README", "README.md"),
        ("add a target to the Makefile", "Makefile"),
        ("raise the version in `package.json`", "package.json"),
        ("cache in ci.yml", ".github/workflows/ci.yml"),
        ("mail/order.html is wrong", "templates/mail/order.html"),
    ] {
        let map = project.ask(query);
        assert_eq!(map.files[0], file, "{query}");
        assert_eq!(map.text.matches(file).count(), 1, "{}", map.text);
    }
}

#[test]
fn an_ambiguous_name_a_plain_word_and_an_ignored_file_are_not_shown() {
    let map = site().ask("build order.html with secret.env");
    assert_eq!(map.files, ["src/cart.js"]);
}

#[test]
fn a_focus_may_be_any_file_or_a_folder_without_sources() {
    let project = site();
    let page = project.focus("docs/checkout.md");
    assert_eq!(page.files[0], "docs/checkout.md");
    assert_eq!(page.skipped, []);
    assert_eq!(project.focus("build").files[0], "build");
    let templates = ["templates/mail/order.html", "templates/web/order.html"];
    assert_eq!(project.focus("templates/").files[..2], templates);
}

#[test]
fn a_named_file_is_shown_where_there_are_no_sources() {
    let project = Project::new(&[("a.toml", "")]);
    assert_eq!(project.ask("edit a.toml").text, "a.toml\n");
    project.write("b.toml", "");
    assert_eq!(project.ask("edit b.toml").text, "b.toml\n");
}
