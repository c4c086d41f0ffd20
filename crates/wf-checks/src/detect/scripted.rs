//! The ecosystems in which a project names its own tasks: Deno, Composer, Make and just.

use super::{Proposal, Purpose, first_harmless};
use crate::script::{Recipes, Trace, quote};
use crate::test_files::Language;
use crate::tree::Folder;

pub(super) fn deno(folder: &Folder<'_>) -> Vec<Proposal> {
    let manifests = ["deno.json", "deno.jsonc"];
    let Some(manifest) = manifests.into_iter().find(|name| folder.has(name)) else {
        return Vec::new();
    };
    let settings = folder.document(manifest);
    let task = |name: &str| {
        settings["tasks"].get(name)?;
        first_harmless(folder, [format!("deno task {name}")])
    };
    let mut proposals = Vec::new();
    // The checks of a workspace's root already cover its members.
    if folder.enclosing(&manifests).is_none() {
        if settings["fmt"].is_object() {
            proposals.push(Proposal::lint("deno fmt --check"));
        }
        let linter = || settings["lint"].is_object().then(|| "deno lint".to_owned());
        proposals.extend(task("lint").or_else(linter).map(Proposal::lint));
        proposals.extend(task("check").map(Proposal::lint));
    }
    let runner =
        || folder.has_tests(Language::JavaScript).then(|| "deno test --allow-all".to_owned());
    proposals.extend(task("test").or_else(runner).map(Proposal::test));
    proposals
}

/// A Composer package, the names that its settings file goes by, and its command.
const PHP_CHECKERS: [(&str, &[&str], &str); 5] = [
    ("phpstan", &["phpstan.neon", "phpstan.neon.dist", "phpstan.dist.neon"], "phpstan analyse"),
    ("vimeo/psalm", &["psalm.xml", "psalm.xml.dist"], "psalm"),
    ("php_codesniffer", &["phpcs.xml", "phpcs.xml.dist", ".phpcs.xml.dist"], "phpcs"),
    (
        "php-cs-fixer",
        &[".php-cs-fixer.php", ".php-cs-fixer.dist.php"],
        "php-cs-fixer fix --dry-run",
    ),
    ("laravel/pint", &["pint.json"], "pint --test"),
];

pub(super) fn php(folder: &Folder<'_>) -> Vec<Proposal> {
    let manifest = folder.document("composer.json");
    let tools = manifest["require-dev"].to_string();
    let programs = manifest["config"]["bin-dir"].as_str().unwrap_or("vendor/bin");
    let program = |command: &str| format!("{}/{command}", quote(programs));
    let mut proposals = Vec::new();
    let mut scripts = vec!["test", "tests", "test:unit", "phpunit"];
    scripts.retain(|name| !manifest["scripts"][name].is_null());
    let mut tests: Vec<_> = scripts.iter().map(|name| format!("composer run {name}")).collect();
    if folder.has_any(&["phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml"]) {
        let runner = if tools.contains("pestphp/pest") {
            "pest"
        } else if tools.contains("phpunit-bridge") && !tools.contains("phpunit/phpunit") {
            "simple-phpunit"
        } else {
            "phpunit"
        };
        tests.push(program(runner));
    }
    let test = first_harmless(folder, tests);
    let already_run = Trace::of(test.as_deref().unwrap_or_default(), folder).steps;
    for (package, settings, command) in PHP_CHECKERS {
        let is_run = already_run.iter().any(|it| command.split(' ').next() == Some(it.program()));
        if tools.contains(package) && folder.has_any(settings) && !is_run {
            proposals.push(Proposal::lint(program(command)));
        }
    }
    proposals.extend(test.map(Proposal::test));
    proposals
}

pub(super) fn make(folder: &Folder<'_>) -> Vec<Proposal> {
    from_recipes(folder, "make", &Recipes::of_make(folder))
}

pub(super) fn just(folder: &Folder<'_>) -> Vec<Proposal> {
    from_recipes(folder, "just", &Recipes::of_just(folder))
}

/// Beside another tool, recipes mostly run that tool again, so they are only spares.
fn from_recipes(folder: &Folder<'_>, program: &str, recipes: &Recipes) -> Vec<Proposal> {
    let jobs = [
        (Purpose::SpareLint, &["lint"][..]),
        (Purpose::SpareTest, &["test", "tests", "check", "test-unit", "unit-test"]),
    ];
    let mut proposals = Vec::new();
    for (purpose, names) in jobs {
        let usable =
            names.iter().filter(|name| recipes.get(name).is_some_and(|it| !it.needs_arguments));
        let commands = usable.map(|name| format!("{program} {name}"));
        proposals.extend(first_harmless(folder, commands).map(|it| Proposal::new(purpose, it)));
    }
    proposals
}
