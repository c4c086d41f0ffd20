//! What the key of a setting says about its value.

use super::is_among;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Naming {
    Nothing,
    /// A secret in a file of logins, and often something else in code: `salt`, `tokenScope`.
    Perhaps,
    /// A key of some kind: `key`, `mapsKey`, `auth`.
    Key,
    /// `apiToken`, `SECRET_KEY_BASE`.
    Secret,
    /// A secret that a person may have thought up: `PGPASSWORD`.
    Password,
}

/// Every key that names a secret has one of these in it, in any case.
pub(super) const STEMS: &str = "pass|pw|secret|token|key|auth|cred|salt|pepper|psk|dockerc|_pat";

/// A word that ends with one of these names a secret, as in `PGPASSWORD`.
const PASSWORD_ENDINGS: &str = "password passwd passphrase dbpass dbpwd requirepass masterauth \
    storepass keypass sshpass rootpw bindpw";
const SECRET_ENDINGS: &str = "secret token apikey accesskey secretkey privatekey privkey authkey \
    appkey masterkey presharedkey credential credentials dockerconfigjson dockercfg";

/// After one of these, `key` is a secret.
const SECRET_KEYS: &str = "access account admin aes api app application auth cipher client \
    consumer cookie crypt crypto decryption deploy encrypt encryption fernet hmac in jwt licence \
    license master nonce priv private role secret security server service session shared sign \
    signing subscription validation webhook write";
/// With one of these, a key or a token is meant to be seen, or only identifies something.
const NOT_SECRET: &str = "anon cache cancellation continuation csrf csrfmiddlewaretoken csrftoken \
    foreign idempotency next page pagination partition pub public publishable \
    site sort xsrf";
/// These may follow the word for a secret, and say only which one it is or how it is written.
const QUALIFIERS: &str = "b base bytes current data default dev development hex key live local new \
    old plain prod production raw stage staging str string test text value";
/// A key that ends with one of these is about a secret, and does not hold it.
const ABOUT_A_SECRET: &str = "address algorithm arn checksum days digest dir domain enabled endpoint expiration expiry file \
    hash header hours id length lifetime method minutes mode name path prefix provider ref required \
    seconds sha size timeout ttl type uri url user username version";

pub(super) fn naming(key: &str) -> Naming {
    let words = words_of(key);
    let mut words: Vec<_> = words.iter().map(String::as_str).collect();
    let is_about = words.last().is_some_and(|last| is_among(last, ABOUT_A_SECRET));
    let is_password = words.last().is_some_and(|last| matches!(*last, "password" | "secret"));
    let is_open = |word: &&str| is_among(word, NOT_SECRET) && !is_password;
    if is_about || words.iter().any(|word| is_open(word) || is_among(word, "encrypted hashed")) {
        return Naming::Nothing;
    }
    let is_variable = !key.bytes().any(|byte| byte.is_ascii_lowercase());
    let mut ceiling = Naming::Password;
    let mut found = Naming::Nothing;
    while let Some(word) = words.pop() {
        found = found.max(of_word(word, words.last().copied(), is_variable).min(ceiling));
        if !is_among(word, QUALIFIERS) {
            ceiling = if is_variable { Naming::Key } else { Naming::Perhaps };
        }
    }
    found
}

fn of_word(word: &str, before: Option<&str>, is_variable: bool) -> Naming {
    let ends_with = |list: &str| list.split(' ').any(|end| word.ends_with(end));
    match (word, before) {
        _ if ends_with(PASSWORD_ENDINGS) => Naming::Password,
        _ if ends_with(SECRET_ENDINGS) => Naming::Secret,
        ("pass" | "pwd" | "pw", Some(_)) => Naming::Password,
        ("pass" | "pwd" | "pw" | "psk" | "pepper", _) => Naming::Secret,
        ("key", Some("gpg" | "pgp" | "primary")) => Naming::Perhaps,
        ("key", Some(before)) if is_variable || is_among(before, SECRET_KEYS) => Naming::Secret,
        ("auth" | "salt" | "pat", Some(_)) if is_variable => Naming::Secret,
        ("key" | "auth", _) => Naming::Key,
        ("salt", _) => Naming::Perhaps,
        _ => Naming::Nothing,
    }
}

/// The words of `DB_PASSWORD`, `db.password` or `dbPassword`, in lower case.
pub(super) fn words_of(key: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut previous = ' ';
    for character in key.chars() {
        if previous.is_ascii_lowercase() && character.is_ascii_uppercase() {
            spaced.push(' ');
        }
        spaced.push(if character.is_ascii_alphabetic() { character } else { ' ' });
        previous = character;
    }
    spaced.split_whitespace().map(str::to_ascii_lowercase).collect()
}
