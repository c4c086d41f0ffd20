//! The library, through the real `gh`, against the mock of GitHub in `e2e/support`.

mod failures;
mod feedback;
mod fixture;
mod issues;
mod publishing;
mod remotes;
mod replies;
mod templates;
mod watching;
mod words;

use std::process::ExitCode;

/// Lists a module's tests under their own names.
macro_rules! tests {
    ($($test:ident),* $(,)?) => {
        pub fn tests() -> Vec<wf_testing::Test> {
            let module = module_path!().trim_start_matches("forge::");
            vec![$(wf_testing::Test::new(format!("{module}::{}", stringify!($test)), $test)),*]
        }
    };
}
use tests;

fn main() -> ExitCode {
    let modules = [
        failures::tests(),
        feedback::tests(),
        issues::tests(),
        publishing::tests(),
        remotes::tests(),
        replies::tests(),
        templates::tests(),
        watching::tests(),
        words::tests(),
    ];
    wf_testing::run(modules.into_iter().flatten().collect())
}
