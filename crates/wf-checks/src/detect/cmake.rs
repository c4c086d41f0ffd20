//! The command that builds a CMake project and runs its tests.

use std::collections::BTreeSet;

use wf_base::path;
use wf_base::role::is_set_aside;

use super::{Proposal, Purpose};
use crate::script::quote;
use crate::tree::Folder;

/// wf has a build folder of its own, so that it never reconfigures the person's.
const BUILD: &str = "build/wf";

pub(super) fn propose(folder: &Folder<'_>) -> Vec<Proposal> {
    if !folder.has("CMakeLists.txt") || folder.enclosing(&["CMakeLists.txt"]).is_some() {
        return Vec::new();
    }
    let mut scripts: Vec<_> = folder.files().iter().filter(|path| is_script(path)).collect();
    scripts.sort_by_key(|path| path.matches('/').count());
    let enables_testing = pattern!(r"(?im)^\s*(enable_testing\s*\(|include\s*\(\s*CTest\b)");
    let option = pattern!(concat!(
        r"(?m)^\s*(?i:(?:cmake_dependent_)?option)\s*\(\s*((?:\w+_)?(?:UNIT)?TEST(?:S|ING)?)",
        r#"\s+"[^"]*"\s*(?:\)|(?:OFF|FALSE|NO|0)\b)"#,
    ));
    let mut tests_folder = None;
    let mut switched_off = BTreeSet::new();
    for path in scripts {
        let text = folder.tree.read_once(path);
        // CTest finds tests only from the folder that enables them downwards.
        if tests_folder.is_none() && enables_testing.is_match(&text) {
            let is_included = path.ends_with(".cmake");
            tests_folder = Some(if is_included { "" } else { folder.relative(path::folder(path)) });
        }
        let options = option.captures_iter(&text).map(|found| found[1].to_owned());
        switched_off.extend(options.filter(|name| switches_on_the_main_tests(name)));
    }
    let Some(tests_folder) = tests_folder else {
        return Vec::new();
    };
    let options: String = switched_off.iter().map(|name| format!(" -D{name}=ON")).collect();
    let tests = quote(format!("{BUILD}/{tests_folder}").trim_end_matches('/'));
    let steps = [
        format!("mkdir -p {BUILD}"),
        format!("echo '*' > {BUILD}/.gitignore"),
        format!("cmake -S . -B {BUILD}{options}"),
        format!("cmake --build {BUILD} -j 4"),
        format!("ctest --test-dir {tests} --output-on-failure --no-tests=error"),
    ];
    vec![Proposal::new(Purpose::SpareTest, steps.join(" && "))]
}

fn is_script(path: &str) -> bool {
    (path::name(path) == "CMakeLists.txt" || path.ends_with(".cmake"))
        && !is_set_aside(path::folder(path))
}

/// Options such as `SHOP_CUDA_TESTS` and `SHOP_DISABLE_TESTS` are off for a reason.
fn switches_on_the_main_tests(option: &str) -> bool {
    pattern!(r"(^|^[^_]+_|(^|_)(BUILD|ENABLE|WITH)_)(UNIT_?)?TEST(S|ING)?$").is_match(option)
        && !pattern!(r"(^|_)(NO|DISABLE|SKIP)_").is_match(option)
}
