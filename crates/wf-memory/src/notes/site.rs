//! Whether a page that is put in `docs/` would be published, or would break a build.

use std::path::Path;

use wf_base::Project;

/// In `docs/` or in a folder directly in it, a file whose name begins so belongs to a site's
/// generator or its host.
const IN_DOCS: [&str; 29] = [
    "_toc.y",
    "_layouts",
    "conf.py",
    "mkdocs.y",
    ".vitepress",
    ".vuepress",
    "docusaurus.config.",
    "_config.y",
    "_config.toml",
    "book.toml",
    "SUMMARY.md",
    "hugo.",
    "config.toml",
    "astro.config.",
    "next.config.",
    "nuxt.config.",
    "rspress.config.",
    "package.json",
    "docfx.json",
    "mint.json",
    "docs.json",
    "antora.yml",
    "_quarto.yml",
    "make.jl",
    "_sidebar.md",
    "index.html",
    "index.rst",
    ".nojekyll",
    "CNAME",
];
/// The same at the root or in a folder such as `website/`, from where these read `docs/`.
const BESIDE_DOCS: [&str; 14] = [
    "mkdocs.y",
    ".mkdocs.y",
    "zensical.toml",
    ".readthedocs.y",
    "readthedocs.y",
    "docusaurus.config.",
    ".vitepress",
    "rspress.config.",
    "_config.y",
    "_quarto.yml",
    "docfx.json",
    ".gitbook.y",
    "book.json",
    ".dumirc.",
];

/// Whether the project's `docs/` is the source of a site.
pub fn docs_are_a_site(project: &Project) -> bool {
    let docs = project.root.join("docs");
    let beside = ["", "website", "site", "config", "apps/docs"].map(|it| project.root.join(it));
    if beside.iter().any(|folder| has_one_of(folder, &BESIDE_DOCS)) {
        return true;
    }
    let inner = std::fs::read_dir(&docs).into_iter().flatten().flatten().map(|entry| entry.path());
    let is_wfs = |folder: &Path| Project::OWN.iter().any(|own| folder.ends_with(own));
    has_one_of(&docs, &IN_DOCS)
        || docs.join("index.md").exists()
        || inner.filter(|folder| !is_wfs(folder)).any(|folder| {
            has_one_of(&folder, &IN_DOCS) || has_one_of(&folder.join("source"), &IN_DOCS)
        })
}

fn has_one_of(folder: &Path, beginnings: &[&str]) -> bool {
    std::fs::read_dir(folder).into_iter().flatten().flatten().any(|entry| {
        let name = entry.file_name();
        beginnings.iter().any(|beginning| name.as_encoded_bytes().starts_with(beginning.as_bytes()))
    })
}
