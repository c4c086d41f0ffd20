//! What a Maven project says of its modules.

use std::collections::BTreeSet;

use roxmltree::{Document, Node, ParsingOptions};

use crate::tree::Folder;

/// A `pom.xml`. One that is missing or malformed has no modules.
#[derive(Default)]
pub(crate) struct Pom {
    /// The modules that are built when no profile is chosen, as they are written.
    pub modules: Vec<String>,
    /// The folders of the modules in any profile, from the project's root.
    pub folders: BTreeSet<String>,
}

impl Pom {
    pub fn read(project: &Folder<'_>) -> Self {
        let mut pom = Self::default();
        let text = project.read("pom.xml");
        let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
        let Ok(document) = Document::parse_with_options(&text, options) else { return pom };
        let is = |node: Node<'_, '_>, name| node.tag_name().name() == name;
        for module in document.descendants().filter(|node| is(*node, "module")) {
            let path = module.text().unwrap_or_default().trim();
            pom.folders.extend(project.join(path).map(|folder| folder.path));
            if !module.ancestors().any(|above| is(above, "profiles")) {
                pom.modules.push(path.to_owned());
            }
        }
        pom
    }
}
