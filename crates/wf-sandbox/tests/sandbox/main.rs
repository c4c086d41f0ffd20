//! Tests that run real commands in a sandbox.
//!
//! One that needs a level which this machine lacks, or which `WF_SANDBOX` rules out, is reported as
//! ignored.

mod confinement;
mod corpus;
mod layer;
mod network;
mod sandbox;
mod trees;

use std::process::ExitCode;

fn main() -> ExitCode {
    if let Some(status) = sandbox::act_as_wrapper_if_asked() {
        return status;
    }
    let mut tests = corpus::tests();
    tests.extend(confinement::tests());
    tests.extend(layer::tests());
    tests.extend(network::tests());
    tests.extend(trees::tests());
    wf_testing::run(tests)
}
