mod censor;
mod plain;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::*;

/// Made here, so that this file does not itself look like a leak.
fn random(length: usize) -> String {
    "Zq7Lm2Xw9Rt4Kb6Vn3Hs8Dp5".chars().cycle().take(length).collect()
}

fn check(path: &str, content: &str) -> Option<String> {
    judge(&RepoPath::new(path), true, content.as_bytes(), &|_| false)
}

#[test]
fn secrets_are_named_but_never_quoted() {
    let begin = "-----BEGIN RSA PRIVATE KEY-----";
    for (secret, what) in [
        (format!("{begin}\n{}\n", random(64)), "a private key"),
        (format!("{begin}\\n{}\\n", random(64)), "a private key"),
        (format!("{begin}\\n\" +\n  \"{}", random(64)), "a private key"),
        (format!("{begin}\r\nProc-Type: 4,ENCRYPTED\r\n\r\n{}", random(64)), "a private key"),
        (format!("AKIA{}", "ZQ7LM2XW".repeat(2)), "an AWS access key"),
        (format!("aws_secret_access_key = {}", random(40)), "a real password or key"),
        (format!("ghp_{}", random(36)), "a GitHub token"),
        (format!("glpat-{}", random(20)), "a GitLab token"),
        (format!("xoxb-9182736450-{}", random(30)), "a Slack token"),
        (format!("sk_live_{}", random(24)), "a Stripe live key"),
        (format!("AIza{}", random(35)), "a Google API key"),
        (format!("sk-ant-api03-{}", random(90)), "an Anthropic API key"),
        (format!("sk-proj-{}", random(120)), "an OpenAI API key"),
        (format!("npm_{}", random(36)), "an npm token"),
    ] {
        let why = check("src/a.js", &format!("//\nconst key = \"{secret}\";"));
        assert_eq!(why, Some(format!("line 2 has what looks like {what}")), "{secret}");
    }
}

#[test]
fn talk_about_secrets_is_no_alarm() {
    for text in [
        "if (pem.startsWith('-----BEGIN PRIVATE KEY-----')) return parse(pem);".to_owned(),
        "-----BEGIN PRIVATE KEY-----\n...\n-----END PRIVATE KEY-----".to_owned(),
        format!("-----BEGIN PUBLIC KEY-----\n{}", random(64)),
        "AKIAIOSFODNN7EXAMPLE".to_owned(),
        format!("ghp_{}", "x".repeat(36)),
        format!("sk_test_{} task-{}", random(24), random(48)),
        "password = read_password()".to_owned(),
    ] {
        assert_eq!(check("a.txt", &text), None, "{text}");
    }
}

#[test]
fn some_names_are_enough() {
    for name in [".env", "api/.env.local", "prod.env", ".ENV", ".netrc", "a/cert.p12"] {
        assert!(check(name, "A=1").is_some(), "{name}");
    }
    for name in [".env.example", ".env.local.sample", "example.env", ".env.ts", ".envrc", "env"] {
        assert_eq!(check(name, "A=1"), None, "{name}");
    }
    assert_eq!(check(".env", "# A=1\nB=\nC=\"\""), None);
}

#[test]
fn a_committed_env_file_may_gain_plain_settings() {
    let edited = |content: &str| {
        judge(&RepoPath::new(".env"), false, content.as_bytes(), &|l| l == b"A_KEY=1")
    };
    assert_eq!(edited("A_KEY=1\nPORT=80\nPUBLIC_KEY=a\nMONKEY=1"), None);
    assert!(edited("A_KEY=1\nexport DB_PASSWORD=a").unwrap().contains("line 2"));
}

#[test]
fn a_token_is_seen_after_an_escape() {
    for before in [r"\n", r"\\n", r"\t", r"\u003d", r"\x20", "%3D", r"\u001b[1;32m", "TOKEN_"] {
        assert!(check("a.ipynb", &format!("out{before}ghp_{}", random(36))).is_some(), "{before}");
    }
    assert_eq!(check("a.txt", &format!("highp_{}", random(36))), None);
}

#[test]
fn a_backup_counts_as_what_it_copies() {
    for name in [
        "prod.env.bak",
        ".env~",
        "#.env#",
        ".env copy 2",
        "a.env.old.1",
        "prod.env-20260314",
        ".prod.env.swp",
        "prod.env.local",
        ".netrc.orig",
        ".dev.vars.prod",
        "cert.p12~",
    ] {
        assert!(check(name, "A=1").is_some(), "{name}");
    }
    for name in
        [".env.example.bak", "vite.env.d.ts", "app.env.sh", "a.env.yml", "notes.bak", "my-env.txt"]
    {
        assert_eq!(check(name, "A=1"), None, "{name}");
    }
}

#[test]
fn a_password_in_a_url_is_told_from_a_stand_in() {
    let url = |login: &str, host: &str| format!("url = \"postgres://{login}@{host}/shop\"");
    let strong = random(12);
    for text in [
        url(&format!("app:{strong}"), "localhost:5432"),
        url(&format!(":{strong}"), "db.example.invalid"),
        url(&format!("app:%40{strong}"), "db"),
        url(&format!("app:{strong}"), "db").replace('/', r"\/"),
        url("app:sunflower", "db.acme.io"),
    ] {
        let why = check("a.py", &text);
        assert_eq!(
            why.as_deref(),
            Some("line 1 has what looks like a password in a URL"),
            "{text}"
        );
    }
    for password in
        ["password", "${DB_PASS2}", "$PASS", "{pw}", "%s", "<pw>", "****", "app", "TOKEN"]
    {
        assert_eq!(
            check("a.py", &url(&format!("app:{password}"), "db.acme.io")),
            None,
            "{password}"
        );
    }
    for text in [url("app:sunflower", "db"), "https://acme.io:8443/@scope/a1b2c3d4".to_owned()] {
        assert_eq!(check("a.py", &text), None, "{text}");
    }
}

#[test]
fn a_committed_env_file_may_not_gain_a_password() {
    let edited =
        |content: &str| judge(&RepoPath::new(".env"), false, content.as_bytes(), &|_| false);
    for key in ["PGPASSWORD", "MYSQL_PWD", "dbPassword", "JWTSECRET", "SECRET_KEY_BASE", "DBPASS"] {
        assert!(edited(&format!("{key}=sunflower")).is_some(), "{key}");
    }
    for line in
        ["TOKEN_TTL=30", "PASSWORD_FILE=/run/a", "A_KEY=${B}", "BYPASS=a", "SECRET=changeme"]
    {
        assert_eq!(edited(line), None, "{line}");
    }
    for name in [".env.example", ".envrc"] {
        assert!(check(name, &format!("export DB_PASSWORD={}", random(16))).is_some());
        assert_eq!(check(name, "DB_PASSWORD=sunflower"), None);
    }
}

#[test]
fn logins_to_registries_and_clusters_are_found() {
    for (path, template) in [
        (".npmrc", "//npm.acme.io/:_authToken=VALUE"),
        ("web/.npmrc.bak", "_auth = VALUE"),
        ("Dockerfile", "RUN echo //npm.acme.io/:_authToken=VALUE >.npmrc"),
        (".yarnrc.yml", "npmAuthToken: 'VALUE'"),
        (".pypirc", "[pypi]\nusername = me\npassword = VALUE"),
        (".cargo/credentials.toml", "[registry]\ntoken = \"VALUE\""),
        (".gem/credentials", ":rubygems_api_key: VALUE"),
        ("ci/settings.xml", "<server><password>VALUE</password></server>"),
        ("NuGet.Config", r#"<add key="ClearTextPassword" value="VALUE" />"#),
        ("gradle.properties", "mavenPassword=VALUE"),
        ("auth.json", r#"{"http-basic":{"acme.io":{"username":"me","password":"VALUE"}}}"#),
        ("config.json", r#"{"auths":{"acme.io":{"auth":"VALUE"}}}"#),
        ("pull.yaml", "data:\n  .dockerconfigjson: VALUE"),
        ("admin.conf", "clusters: []\nusers:\n- user:\n    token: VALUE"),
        ("prod", "kind: Config\nusers:\n- user:\n    client-key-data: VALUE"),
        ("db.yaml", "kind: Secret\nstringData:\n  password: VALUE"),
    ] {
        assert!(check(path, &template.replace("VALUE", &random(24))).is_some(), "{path}");
        for stand_in in ["${NPM_TOKEN}", "{{ .Values.token }}", "", "your-token-here"] {
            assert_eq!(check(path, &template.replace("VALUE", stand_in)), None, "{path}");
        }
    }
    assert_eq!(check(".npmrc", "always-auth=true\nregistry=https://npm.acme.io"), None);
    assert_eq!(check("a.yaml", &format!("key: {}", random(24))), None);
}

#[test]
fn a_secret_is_seen_inside_base64() {
    let pem = format!("-----BEGIN RSA PRIVATE KEY-----\n{}\n", random(64));
    let account = STANDARD.encode(format!(r#"{{"type": "service_account", "pem": {pem:?}}}"#));
    let wrapped = format!("data: |\n  {}\n  {}\n", &account[..76], &account[76..]);
    assert!(check("a.yaml", &wrapped).unwrap().contains("a private key"));
    let address = STANDARD.encode(format!("postgres://app:{}@db/shop", random(13)));
    assert!(check("a.yaml", &format!("DATABASE_URL: {address}")).unwrap().contains("a password"));
    assert_eq!(check("a.yaml", &STANDARD.encode("postgres://app:password@db/shop")), None);
    let key = format!("blob: {}", STANDARD.encode(pem));
    assert!(check("a.yaml", &key).unwrap().contains("a private key"));
}

#[test]
fn a_chosen_password_is_at_home_in_tests_and_docs() {
    let (chosen, generated) = ("password = 'Marmalade42!'", format!("password = '{}'", random(16)));
    assert!(check("shop/db.py", chosen).is_some());
    for path in ["tests/test_db.py", "docs/setup.md", "examples/db.py", "db.sample.py"] {
        assert_eq!(check(path, chosen), None, "{path}");
        assert!(check(path, &generated).is_some(), "{path}");
    }
}

#[test]
fn a_name_alone_does_not_make_a_secret() {
    for (path, content) in [
        ("certs/public.key", format!("{}\n", random(44))),
        ("apt/repo.key", format!("-----BEGIN PGP PUBLIC KEY BLOCK-----\n\n{}\n", random(64))),
        ("bin/token", "#!/bin/sh\nexec vault read -field=token auth/ci\n".to_owned()),
        ("requirements/auth.txt", "pyjwt==2.10.1\n".to_owned()),
        ("db/password.txt", "changeme\n".to_owned()),
        ("VERSION", "3e73bf8abf4fbb40f8b421f361f4cc48ee57388c\n".to_owned()),
        ("config/credentials.yml.enc", random(200)),
        ("config/secrets.yml", "secret_key_base: <%= ENV['SECRET_KEY_BASE'] %>".to_owned()),
        (".github/workflows/secrets.yml", "permissions:\n  id-token: write".to_owned()),
        ("secrets.yaml", format!("password: ENC[AES256_GCM,data:{0}]\nfp: {0}", random(40))),
        ("prod.tfvars", "key = \"prod/state\"\nssh_key = \"~/.ssh/id_ed25519\"".to_owned()),
        ("users.csv", "name,password\nann,password\n".to_owned()),
    ] {
        assert_eq!(check(path, &content), None, "{path}");
    }
}

#[test]
fn a_private_key_in_der_is_found() {
    let opening = b"0\x82\x04\xbd\x02\x01\x000\x0d\x06\x09";
    assert!(check("tls/server.der", &String::from_utf8_lossy(opening)).is_some());
    let certificate = b"0\x82\x03\x0b0\x82\x01\xf3\xa0\x03\x02\x01\x02\x02";
    assert_eq!(check("tls/server.der", &String::from_utf8_lossy(certificate)), None);
}

#[test]
fn a_secret_that_only_moves_within_its_file_is_old() {
    let old = format!("password={}\nrole=tulip", random(16));
    let is_old = |piece: &[u8]| old.contains(&*String::from_utf8_lossy(piece));
    let edited = |text: &str| judge(&RepoPath::new(".my.cnf"), false, text.as_bytes(), &is_old);
    assert_eq!(edited(&format!("db_password = \"{}\"", random(16))), None);
    assert!(edited("password=tulip").is_some());
}
