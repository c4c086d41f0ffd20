//! The commands of a Rust package or workspace.

use super::Proposal;
use crate::coverage::cargo_workspace_of;
use crate::test_files::Language;
use crate::tree::Folder;

pub(super) fn propose(folder: &Folder<'_>) -> Vec<Proposal> {
    if !folder.has("Cargo.toml") || cargo_workspace_of(folder).is_some() {
        return Vec::new();
    }
    if folder.enclosing(&["Cargo.toml"]).is_some() && !folder.has_tests(Language::Rust) {
        return Vec::new();
    }
    let manifest = folder.document("Cargo.toml");
    let workspace = &manifest["workspace"];
    // A workspace names default members to leave out those that need something special.
    let is_whole = workspace.is_object() && workspace["default-members"].is_null();
    let scope = if is_whole { " --workspace" } else { "" };
    let mut proposals = Vec::new();
    if configures_stable_rustfmt(folder) {
        proposals.push(Proposal::lint("cargo fmt --all --check"));
    }
    if manifest["lints"]["clippy"].is_object()
        || workspace["lints"]["clippy"].is_object()
        || folder.has_any(&["clippy.toml", ".clippy.toml"])
    {
        proposals.push(Proposal::lint(format!("cargo clippy{scope} --all-targets")));
    }
    proposals.push(Proposal::test(format!("cargo test{scope}")));
    proposals
}

/// Stable rustfmt ignores unstable options, and would then find well-formatted code wrong.
fn configures_stable_rustfmt(folder: &Folder<'_>) -> bool {
    let Some(file) = ["rustfmt.toml", ".rustfmt.toml"].into_iter().find(|it| folder.has(it)) else {
        return false;
    };
    let stable = pattern!(concat!(
        r"^((style_)?edition|hard_tabs|tab_spaces|newline_style|merge_derives|force_explicit_abi",
        r"|(max|array|chain|fn_call|struct_lit|struct_variant|attr_fn_like)_width",
        r"|use_(small_heuristics|field_init_shorthand|try_shorthand)|reorder_(imports|modules)",
        r"|single_line_(if|let)_else_max_width|match_(block_trailing_comma|arm_leading_pipes)",
        r"|remove_nested_parens|fn_params_layout)$",
    ));
    let settings = folder.document(file);
    settings.as_object().is_some_and(|options| options.keys().all(|key| stable.is_match(key)))
}
