//! What this machine has, judging by its files.

use std::env;
use std::path::PathBuf;

use crate::node::Manager;
use crate::tree::Folder;

/// Linux is where projects run what needs no particular system, so its jobs count everywhere.
pub(super) fn can_stand_in_for(runner: &str) -> bool {
    !pattern!(r"(?i)windows|gpu").is_match(runner)
        && (cfg!(target_os = "macos") || !pattern!(r"(?i)macos").is_match(runner))
}

/// Whether code for this target triple is what the compiler here makes anyway.
pub(super) fn is_own_target(target: &str) -> bool {
    let system = if cfg!(target_os = "macos") { "apple-darwin" } else { "unknown-linux-gnu" };
    target == format!("{}-{system}", env::consts::ARCH)
}

/// rustup would download a toolchain that is not here.
pub(super) fn has_rust_toolchain(name: &str) -> bool {
    let usual = || Some(env::home_dir()?.join(".rustup"));
    let home = env::var_os("RUSTUP_HOME").map(PathBuf::from).or_else(usual).unwrap_or_default();
    let mut installed = std::fs::read_dir(home.join("toolchains")).into_iter().flatten().flatten();
    installed.any(|entry| {
        let full = entry.file_name().to_string_lossy().into_owned();
        full.strip_prefix(&format!("{name}-")).is_some_and(is_own_target)
    })
}

pub(super) fn is_on_path(program: &str) -> bool {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).any(|it| it.join(program).is_file())
}

pub(super) fn is_in_virtual_environment(folder: &Folder<'_>, program: &str) -> bool {
    let places = [".venv", "venv"].map(|name| format!("{name}/bin/{program}"));
    folder.ancestors().any(|above| places.iter().any(|path| above.has(path)))
}

/// Whether a JavaScript package here or above brings `program`.
pub(super) fn is_node_program(folder: &Folder<'_>, program: &str) -> bool {
    let package = match program {
        "tsc" => "typescript",
        "tsgo" => "native-preview",
        "attw" => "arethetypeswrong",
        other => other,
    };
    folder.ancestors().any(|above| {
        let manifest = above.document("package.json");
        let lists = ["dependencies", "devDependencies"].map(|list| manifest[list].as_object());
        let mut names = lists.into_iter().flatten().flat_map(|list| list.keys());
        above.has(&format!("node_modules/.bin/{program}"))
            || names.any(|name| {
                let mut parts = name.split(['@', '/']);
                parts.any(|part| part == package || part.strip_suffix("-cli") == Some(package))
            })
    })
}

/// Whether `program` is here, or comes with setting the project up. The person should hear that
/// such a program is missing, but should not be stopped for one that only CI fetches.
pub(super) fn should_have(folder: &Folder<'_>, program: &str) -> bool {
    let is_toolchain = pattern!(concat!(
        r"^(python3?|pytest|node|npm|npx|cargo|go|gofmt|make|bash|sh|mvn|gradle|bundle|ruby|php",
        r"|composer|mix|dotnet|swift|sbt|dart|flutter|zig)$",
    ));
    is_toolchain.is_match(program)
        || Manager::of(folder).run("test").split(' ').next() == Some(program)
        || (program == "deno" && folder.has_any(&["deno.json", "deno.jsonc"]))
        || is_on_path(program)
        || is_in_virtual_environment(folder, program)
        || is_python_dependency(folder, program)
}

pub(super) fn is_python_dependency(folder: &Folder<'_>, program: &str) -> bool {
    let lists =
        pattern!(r"^(pyproject\.toml|setup\.(py|cfg)|Pipfile|[^/]*requirements.*\.(txt|in))$");
    let requirement = pattern!(r#"(?m)(?:^\s*|["'])([\w-]+)\s*(?:[<>=~!\[;]|["'],|["']\]|["']?$)"#);
    folder.ancestors().any(|above| {
        let mut names = above.file_names();
        let inner = above.join("requirements").map(|it| it.own_files()).unwrap_or_default();
        names.extend(inner.iter().map(|path| above.relative(path)));
        names.retain(|name| lists.is_match(name));
        requirement.captures_iter(&above.read_all(&names)).any(|found| &found[1] == program)
    })
}
