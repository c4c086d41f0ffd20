//! What a file's name says about what it holds.

use wf_base::{RepoPath, path, role};

use super::is_among;
use super::keys::{self, Naming};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// A `.env` file.
    Environment,
    /// A file that is made for secrets and may yet be committed without any: `.env.example`,
    /// `secrets.py`.
    Template,
    /// The settings of a client, which may hold its login to a registry or a server.
    Login,
    /// A file that is named for the one secret in it: `master.key`, `secrets/db_password`.
    Secret,
    /// A file that holds secrets whatever it looks like.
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

const KEY_STORES: &str = ".erlang.cookie .git-credentials .htdigest .htpasswd .netrc .pgpass \
    .vault-token _netrc htpasswd pgpass.conf";
const KEY_STORE_EXTENSIONS: &str = "htpasswd jceks jks kdbx keystore keytab p12 pfx tfstate";

const LOGINS: &str = ".boto .databrickscfg .dockercfg .ftpconfig .msmtprc .my.cnf .npmrc .pypirc \
    .s3cfg .smbcredentials .terraformrc .yarnrc .yarnrc.yml auth.json auth.toml bunfig.toml \
    credentials credentials.tfrc.json gradle.properties key.properties keystore.properties \
    kubeconfig local.properties nuget.config rclone.conf settings.xml sftp-config.json sftp.json \
    signing.properties";
/// With one of these, a file called `secrets` or `credentials` holds settings, and no code.
const SETTINGS_EXTENSIONS: &str = "cfg conf ini json properties toml txt xml yaml yml";

pub(super) fn kind_of(path: &RepoPath) -> Kind {
    let full_name = path.name().to_ascii_lowercase();
    let name = without_backup_marks(&full_name);
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let words: Vec<_> = name.split(['.', '-', '_', ' ']).collect();
    let is_template = words.iter().any(|word| TEMPLATE_WORDS.contains(word));
    let is_named_for_secrets = words.iter().any(|word| is_among(word, "credentials creds secrets"));
    let is_of_secrets = is_named_for_secrets && is_among(extension, SETTINGS_EXTENSIONS);
    if is_named_for_secrets && is_among(extension, "h js php py rb ts") && words.len() == 2 {
        Kind::Template
    } else if name == "debug.keystore" || OTHER_EXTENSIONS.contains(&extension) {
        Kind::Other
    } else if is_among(name, KEY_STORES) || is_among(extension, KEY_STORE_EXTENSIONS) {
        Kind::KeyStore
    } else if is_among(name, LOGINS) || (!is_template && (is_of_secrets || extension == "tfvars")) {
        Kind::Login
    } else if is_environment(name) && !is_template {
        Kind::Environment
    } else if words.contains(&"env")
        || matches!(extension, "envrc" | "flaskenv")
        || name.starts_with(".dev.vars")
    {
        Kind::Template
    } else if !is_template && names_its_secret(path::folder(path), name) {
        Kind::Secret
    } else {
        Kind::Other
    }
}

fn names_its_secret(folder: &str, name: &str) -> bool {
    let name = name.strip_suffix(".txt").unwrap_or(name);
    let is_among_secrets =
        is_among(path::name(folder).trim_start_matches('.'), "credentials secrets");
    let singular = name.strip_suffix('s').unwrap_or(name);
    let singular = singular.strip_suffix("file").unwrap_or(singular);
    (is_among_secrets && !name.contains('.'))
        || [name, singular].into_iter().any(|name| keys::naming(name) >= Naming::Key)
}

/// Whether made-up passwords are at home in `path`.
pub(super) fn is_for_samples(path: &RepoPath) -> bool {
    let name = path.name().to_ascii_lowercase();
    role::is_test(path)
        || role::is_docs(path)
        || role::is_set_aside(path::folder(path))
        || name.split(['.', '-', '_']).any(|word| TEMPLATE_WORDS.contains(&word))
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
