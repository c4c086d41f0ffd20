//! What a file's name says about what it holds.

use wf_base::RepoPath;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// A `.env` file.
    Environment,
    /// A file like `.env` that is meant to be committed, and so should have no real values.
    Template,
    /// The settings of a client, which may hold its login to a registry or a server.
    Login,
    /// A file that holds nothing but secrets.
    KeyStore,
    Other,
}

const BACKUP_WORDS: [&str; 14] = [
    "bak", "backup", "bk", "bkp", "copy", "new", "old", "orig", "prev", "save", "swo", "swp",
    "temp", "tmp",
];

const TEMPLATE_WORDS: [&str; 10] = [
    "example", "examples", "sample", "template", "tmpl", "tpl", "dist", "default", "defaults",
    "schema",
];

/// With one of these, a file that has `.env` in its name is encrypted, or is code or prose.
const OTHER_EXTENSIONS: [&str; 24] = [
    "vault", "enc", "age", "gpg", "sops", "md", "mdx", "rst", "html", "js", "jsx", "mjs", "cjs",
    "ts", "tsx", "mts", "py", "rb", "go", "rs", "php", "java", "cs", "snap",
];

const KEY_STORES: [&str; 5] = [".netrc", "_netrc", ".pgpass", ".git-credentials", ".vault-token"];
const KEY_STORE_EXTENSIONS: [&str; 5] = ["p12", "pfx", "jks", "keystore", "kdbx"];

const LOGINS: [&str; 20] = [
    ".boto",
    ".dockercfg",
    ".my.cnf",
    ".npmrc",
    ".pypirc",
    ".s3cfg",
    ".terraformrc",
    ".yarnrc",
    ".yarnrc.yml",
    "auth.json",
    "auth.toml",
    "bunfig.toml",
    "credentials",
    "credentials.json",
    "credentials.tfrc.json",
    "credentials.toml",
    "gradle.properties",
    "kubeconfig",
    "nuget.config",
    "settings.xml",
];

pub(super) fn kind_of(path: &RepoPath) -> Kind {
    let full_name = path.name().to_ascii_lowercase();
    let name = without_backup_marks(&full_name);
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let words: Vec<_> = name.split(['.', '-', '_', ' ']).collect();
    if name == "debug.keystore" || OTHER_EXTENSIONS.contains(&extension) {
        Kind::Other
    } else if KEY_STORES.contains(&name) || KEY_STORE_EXTENSIONS.contains(&extension) {
        Kind::KeyStore
    } else if LOGINS.contains(&name) {
        Kind::Login
    } else if is_environment(name) && !words.iter().any(|word| TEMPLATE_WORDS.contains(word)) {
        Kind::Environment
    } else if words.contains(&"env")
        || matches!(extension, "envrc" | "flaskenv")
        || name.starts_with(".dev.vars")
    {
        Kind::Template
    } else {
        Kind::Other
    }
}

fn is_environment(name: &str) -> bool {
    let Some((before, after)) = name.rsplit_once(".env") else {
        return name.starts_with(".dev.vars");
    };
    let is_script = !before.is_empty() && after.ends_with(".sh");
    let is_structured = [".yml", ".yaml", ".json"].iter().any(|end| after.ends_with(end));
    after.is_empty() || (after.starts_with(['.', '-', '_', ' ']) && !is_script && !is_structured)
}

/// `name` without what editors and people add to a copy: `~`, `.bak`, ` copy 2`, a date.
fn without_backup_marks(name: &str) -> &str {
    let mut name = name.trim_matches(['~', '#']);
    while let Some((before, last)) = name.rsplit_once(['.', '-', '_', ' ']) {
        let last = last.trim_matches(|c: char| c.is_ascii_digit() || "()~".contains(c));
        if before.is_empty() || !(last.is_empty() || BACKUP_WORDS.contains(&last)) {
            break;
        }
        name = before;
    }
    name
}
