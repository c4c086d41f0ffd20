use std::borrow::Cow;
use std::fs;

use super::random;
use crate::Censor;

/// `template` has `@@` where the secret is.
#[track_caller]
fn assert_withheld(censor: &Censor, template: &str, secret: &str) {
    let expected = template.replace("@@", Censor::WITHHELD);
    assert_eq!(censor.apply(&template.replace("@@", secret)), expected);
    assert!(matches!(censor.apply(&expected), Cow::Borrowed(_)), "{expected}");
}

#[test]
fn only_the_secret_goes() {
    let censor = Censor::default();
    assert_withheld(&censor, "é 401 for @@, twice: @@\r\n", &format!("ghp_{}", random(36)));
    assert_withheld(&censor, "@@-Zq7Lm2Xw9Rt4Kb6V", &format!("ghp_{}", random(36)));
    for template in [
        "curl -H 'Authorization: token @@' localhost",
        r#"{"Authorization": "Bearer @@"}"#,
        "curl -u deploy:@@ localhost",
        "tool --password=@@ --verbose",
        "tool --api-key @@ --verbose",
        "mysql -u root -p@@ shop",
        "postgres://app:@@@db/shop",
        "jdbc:mysql://db/shop?user=app&password=@@&ssl=true",
        "Server=db;Password=@@;Encrypt=true",
        "-    'PASSWORD': '@@',\n+    'PASSWORD': env('DB_PASSWORD'),",
        r#"body: "{\"client_secret\":\"@@\"}""#,
        "mysqli_connect('db', 'shop', '@@', 'orders');",
        "USER=deploy PASS=@@ ./sync",
        "Cookie: theme=dark; sid=@@",
        "The password is @@.",
        "Use the token `@@` for it",
    ] {
        assert_withheld(&censor, template, &random(16));
    }
}

#[test]
fn a_private_key_goes_line_by_line() {
    let (begin, end) = ("-----BEGIN PRIVATE KEY-----", "-----END PRIVATE KEY-----");
    let (line, gone) = (random(64), Censor::WITHHELD);
    for (given, expected) in [
        (
            format!(" {begin}\n-{line}\n-Zq7L\n+{line}\n+Zq7=\n {end}\n next"),
            format!(" {begin}\n-{gone}\n-{gone}\n+{gone}\n+{gone}\n {end}\n next"),
        ),
        (format!(r#""{begin}\n{line}\nZq7L\n{end}\n""#), format!(r#""{begin}\n{gone}\n{end}\n""#)),
        (format!("@@\n {line}\r\n Zq7L\r\n {end}"), format!("@@\n {gone}\r\n {gone}\r\n {end}")),
        (format!("{begin}\n{line}\nand so on"), format!("{begin}\n{gone}\nand so on")),
    ] {
        assert_eq!(Censor::default().apply(&given), expected);
        assert_eq!(Censor::default().apply(&expected), expected);
    }
}

#[test]
fn ordinary_text_is_left_alone() {
    for text in [
        "commit 3e73bf8abf4fbb40f8b421f361f4cc48ee57388c\nindex 3e73bf8..61f4cc4 100644",
        "  FirebaseAuth: 3e73bf8abf4fbb40f8b421f361f4cc48ee57388c",
        r#""registry-auth-token": "^4.2.1", "integrity": "sha512-Zq7Lm2Xw9Rt4Kb6Vn3Hs8Dp5==""#,
        "key: 7c9e6679-7425-40de-944b-e07fc1f90ae7, token_id=7c9e6679-7425-40de-944b-e07fc1f90ae7",
        "let token = getAccessTokenFromHeader(req); password = b64.b64decode(x2y)",
        "secret = oauth2ClientSecretV2; apiKey: process.env.S3_API_KEY_V2,",
        "--- PASS: TestX509v3Sha256 (0.00s)\ntest token::utf8_to_utf16le_x2 ... ok",
        "PublicKeyToken=b77a5c561934e089 Authorization: Bearer ${ACCESS_TOKEN}",
        "Pass 3e73bf8abf4f to it: db.connect(pool, 'localhost:5432', 'shop_db1')",
        "GET /get?key1=value1&key2%5B%5D=value2&key2%5B%5D=value3",
        "no cache with key go-Linux-1b4ae53bfd76c3b70f62d419e17f36544d0a1331f04b13d2a942e775",
        r#"gen -u file://c:/My%20Files/x2.xsd; ("password", r"pw_(?:a|b)_[\w-]{32,}")"#,
        "docker run -u 1000:1000 -p 8080:8080 app # Basic authentication",
    ] {
        assert!(matches!(Censor::default().apply(text), Cow::Borrowed(_)), "{text}");
    }
}

#[test]
fn this_machines_secrets_are_known_by_value() {
    let top = tempfile::tempdir().unwrap();
    fs::create_dir_all(top.path().join("apps/web")).unwrap();
    let settings = "export DB_PASSWORD='blue horse 77' # mine\nDB_USER=shopkeeper1\n\
        REDIS_PASSWORD=postgres\nURL=amqp://app:sunflower42@localhost\n";
    fs::write(top.path().join("apps/web/.env.local"), settings).unwrap();
    let variables = [
        ("DEPLOY_TOKEN", random(20)),
        ("USE_TOKEN", "true".into()),
        ("SSH_AUTH_SOCK", "/tmp/ssh-Zq7Lm2/agent.1".into()),
    ];
    let censor = Censor::new(top.path(), variables.map(|(key, value)| (key.to_owned(), value)));
    for secret in ["blue horse 77", "sunflower42", &random(20)] {
        assert_withheld(&censor, "shopkeeper1 true postgres /tmp/ssh-Zq7Lm2/agent.1 (@@)", secret);
    }
    assert_eq!(format!("{censor:?}"), "Censor { .. }");
}

#[test]
fn a_password_that_the_project_commits_is_not_this_machines() {
    let top = tempfile::tempdir().unwrap();
    let sample = "DB_PASSWORD=shop-dev-1\n";
    fs::write(top.path().join(".env.example"), sample).unwrap();
    fs::write(top.path().join(".env"), format!("{sample}MAIL_PASSWORD=shop-mail-2\n")).unwrap();
    let repo = git2::Repository::init(top.path()).unwrap();
    let mut index = repo.index().unwrap();
    index.add_path(".env.example".as_ref()).unwrap();
    let tree = repo.find_tree(index.write_tree().unwrap()).unwrap();
    let author = git2::Signature::now("Ann", "ann@example.invalid").unwrap();
    repo.commit(Some("HEAD"), &author, &author, "Start", &tree, &[]).unwrap();
    assert_withheld(&Censor::new(top.path(), []), "shop-dev-1 @@", "shop-mail-2");
}
