//! The commands of Maven and Gradle builds.

use super::Proposal;
use crate::coverage::is_built_by;
use crate::test_files::Language;
use crate::tree::Folder;

const GRADLE_SETTINGS: [&str; 2] = ["settings.gradle", "settings.gradle.kts"];

pub(super) fn propose(folder: &Folder<'_>) -> Vec<Proposal> {
    // Further down, a build without tests is commonly packaging, or an app's Android shell.
    if !folder.is_root() && !folder.has_tests(Language::Jvm) {
        return Vec::new();
    }
    if folder.has("pom.xml") {
        if folder.ancestors().skip(1).any(|project| is_built_by(folder, &project)) {
            return Vec::new();
        }
        let maven = if folder.has("mvnw") { "./mvnw" } else { "mvn" };
        return vec![Proposal::test(format!("{maven} -B test"))];
    }
    let is_single_project = folder.has_any(&["build.gradle", "build.gradle.kts"])
        && folder.enclosing(&GRADLE_SETTINGS).is_none();
    if !is_single_project && !folder.has_any(&GRADLE_SETTINGS) {
        return Vec::new();
    }
    let gradle = if folder.has("gradlew") { "./gradlew" } else { "gradle" };
    let has_tests_in = |part: &str| folder.tests(Language::Jvm).any(|it| it.path.contains(part));
    // Kotlin Multiplatform projects have no task named `test`.
    let is_multiplatform = has_tests_in("src/commonTest/") || has_tests_in("src/jvmTest/");
    let mut proposals = Vec::new();
    if is_multiplatform {
        proposals.push(Proposal::test(format!("{gradle} allTests")));
    }
    if !is_multiplatform || has_tests_in("src/test/") {
        proposals.push(Proposal::test(format!("{gradle} test")));
    }
    proposals
}
