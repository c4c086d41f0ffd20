//! Files that checks and builds write.

mod old_build;
mod tools;

pub use old_build::{Build, builds_in_use, old_builds};
pub use tools::Tools;

/// Whether the name leaves no doubt that `path` is a tool's report or cache.
pub fn is_report(path: &str) -> bool {
    let report = pattern!(concat!(
        r"(^|/)(htmlcov|\.nyc_output|test-results|playwright-report|__pycache__)/",
        r"|(^|/)(\.coverage[^/]*|\.eslintcache|\.DS_Store|lcov\.info)$",
        r"|\.(tsbuildinfo|profraw|gcda|pyc|log)$",
        r"|(^|/)(coverage|cover|junit|report|test-?results?)[^/]*\.(xml|out|html)$",
    ));
    report.is_match(path)
}

/// Whether `path` is a lock file, which belongs in the commit even if a check makes it.
pub fn is_lock_file(path: &str) -> bool {
    pattern!(r"(\.lockb?|-lock\.(json|yaml)|\.lock\.json|go\.sum|Package\.resolved)$")
        .is_match(path)
}
