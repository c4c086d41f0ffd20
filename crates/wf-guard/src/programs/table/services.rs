//! Clients of remote services and daemons. The sandbox cannot stop what they change, so here a
//! subcommand is a write unless it is listed as a read.

use super::Does::{Custom, FilesOrHere, Here, Last, Read, Remote, Run, System};
use super::{Program, program};
use crate::programs::{git, network, sql};

#[rustfmt::skip]
pub const PROGRAMS: &[Program] = &[
    program("curl", &[("", Custom(network::curl))]),
    program("wget", &[("", Custom(network::wget))]),
    program("http https xh", &[("", Custom(network::httpie))]),
    program("ssh", &[("", Custom(network::ssh))]),
    program("sftp ftp sendmail mail ansible ansible-playbook", &[("--syntax-check|--list-*", Run), ("", Remote)]),
    program("nc ncat netcat", &[("-z", Read), ("", Remote)]),

    // Forges and other version control
    program("gh glab", &[
        ("api", Custom(network::forge_api)), ("$", Read), ("search|status|version|help|browse|completion", Read),
        ("* list|ls|view|status|diff|checks|watch|get|check|trace", Read), ("repo deploy-key|autolink list", Read),
        ("repo clone * $", Here), ("repo clone", Last), ("* download -D|--dir|-O|--output", Read),
        ("repo set-default -v|--view", Read), ("repo set-default", Custom(git::forge_default)),
        ("* checkout", Custom(git::forge_checkout)), ("* download", Here), ("", Remote),
    ]).valued("-R --repo").outputs("-D --dir -O --output"),
    program("hg svn jj", &[
        ("status|st|log|diff|show|cat|blame|annotate|info|ls|list|root|summary|files", Run), ("$", Run),
        ("* list|log|show", Run), ("push|commit|ci", Remote), ("git push", Remote), ("", Here),
    ]),

    // Containers and clusters
    program("docker podman nerdctl", &[
        ("ps|images|inspect|logs|version|info|top|stats|history|diff|port|search|events", Read), ("$", Read),
        ("compose|container|image|volume|network|system|context|buildx ls|list|ps|inspect|logs|config|df|history|images|top|version|show", Read),
        ("exec", Custom(network::exec_in_container)), ("compose exec", Custom(network::exec_in_container)),
        ("push", Remote), ("", System),
    ]).valued("-f --file -p --project-name --context -H --profile --env-file").outputs("-o --output"),
    program("docker-compose podman-compose", &[
        ("ps|ls|logs|config|images|top|version", Read), ("exec", Custom(network::exec_in_container)), ("", System),
    ]).valued("-f --file -p --project-name --profile --env-file"),
    program("kubectl oc", &[
        ("get|describe|logs|top|explain|version|api-*|cluster-info|diff|events|kustomize|wait", Read), ("$", Read),
        ("config view|get-*|current-context", Read), ("auth can-i|whoami", Read), ("rollout status|history", Read),
        ("--dry-run", Read), ("exec", Custom(network::exec_in_container)), ("", Remote),
    ]).valued("-n --namespace --context --kubeconfig"),
    program("helm", &[
        ("list|ls|status|get|show|history|search|template|lint|version|env", Read), ("* list", Read),
        ("--dry-run", Read), ("create|package|pull|dep*", Here), ("", Remote),
    ]).valued("-n --namespace --kube-context").outputs("--output-dir"),

    // Clouds
    program("terraform tofu terragrunt", &[
        ("fmt -check|-write=false", Read), ("fmt", FilesOrHere), ("init|get", Here), ("version|show|output|graph", Read),
        ("state|workspace list|show|pull", Read), ("plan|validate|providers|console", Run), ("", Remote),
    ]).single_dash().folder("-chdir").outputs("-out"),
    program("aws", &[
        ("* describe*|list*|get*|head-*|ls|scan|query|filter-*|tail|lookup-*|search*|help|wait", Run),
        ("--dryrun|--dry-run", Run), ("", Remote),
    ]).valued("--profile --region --output --endpoint-url --query"),
    program("gcloud az gsutil doctl pulumi fly flyctl heroku vercel netlify wrangler firebase cdk serverless rclone", &[
        ("list|ls|cat|show|status|logs|info|version|whoami|preview|diff|synth|dev|build", Run),
        ("* list|ls|describe|show|read|get*|status", Run), ("* * list|describe|show|read|get*", Run),
        ("* * * list|describe|show", Run), ("", Remote),
    ]).valued("--project --region"),

    // Databases
    program("psql mysql mariadb", &[("", Custom(sql::server_client))]),
    program("pg_dump mysqldump pg_isready", &[("", Read)]).outputs("-f --file --result-file"),
    program("createdb dropdb pg_restore mongorestore mongoimport", &[("", Remote)]),
    program("redis-cli valkey-cli", &[
        ("get|GET|mget|MGET|keys|KEYS|scan|SCAN|ping|PING|info|INFO|ttl|TTL|type|TYPE|exists|EXISTS", Read),
        ("hget*|HGET*|lrange|LRANGE|llen|LLEN|smembers|SMEMBERS|zrange|ZRANGE|dbsize|DBSIZE", Read),
        ("--scan", Read), ("", Remote),
    ]).valued("-h -p -n -a -u"),
];
