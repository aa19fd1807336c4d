use std::fs;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::time::Duration;

use cubby_model::{Caller, User};

use super::*;

const EVERY_KEY: &str = include_str!("tests/every_key.toml");
const MANUAL: &str = include_str!("../../../docs/configuration.md");

fn parse(text: &str) -> Result<Config, ConfigError> {
    Config::parse(text, &Home::at(Path::new("/home")))
}

fn as_windows_saves(text: &str) -> String {
    format!("\u{feff}{}", text.replace('\n', "\r\n"))
}

fn quota(calls_per: u32, seconds: u64, at_once: u32) -> Quota {
    let per = Duration::from_secs(seconds);
    Quota {
        rate: NonZeroU32::new(calls_per).map(|calls| Rate { calls, per }),
        calls: NonZeroU32::new(at_once),
    }
}

#[test]
fn each_invalid_file_gives_the_error_beside_it() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/tests/invalid");
    let mut files: Vec<_> = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    files.retain(|file| file.extension().unwrap() == "toml");
    assert!(!files.is_empty());
    for file in files {
        let text = fs::read_to_string(&file).unwrap();
        let expected = fs::read_to_string(file.with_extension("txt")).unwrap();
        for text in [as_windows_saves(&text), text] {
            let error = parse(&text).unwrap_err().to_string();
            assert_eq!(error, expected.trim_end(), "{}", file.display());
        }
    }
}

#[test]
fn every_key_outside_a_plugin_reaches_its_setting() {
    let config = parse(EVERY_KEY).unwrap();
    assert!(config.secrets().contains(&"database".parse().unwrap()));
    let limits = Limits {
        timeout: Duration::from_secs(90),
        task_timeout: Duration::from_hours(2),
        retention: Duration::from_hours(3),
        approval_lifetime: Duration::from_mins(4),
        memory: 1 << 30,
        message_size: 1_000_000,
        result_size: 2048,
        http_body_size: 3,
        printed_size: 4,
        inline_result_size: Some(5),
        plugin_size: 6,
        total_memory: 1 << 30,
        cache_size: 14,
        state_size: 7,
        file_writes: 0,
        result_cache_size: 20,
        json_depth: 8,
        calls: 9,
        calls_per_plugin: 10,
        calls_waiting: 0,
        tasks: 11,
        caller: quota(100, 8 * 3600, 12),
    };
    let http = HttpConfig {
        url: Some("https://mcp.example.com".into()),
        tls: Some(TlsConfig {
            certificate: "/home/tls/chain.pem".into(),
            key: "/keys/key.pem".into(),
        }),
        origins: vec!["https://app.example.com".into()],
        hosts: vec!["mcp.example.com".into()],
        sessions: 13,
        metrics: MetricsReaders::Tokens(vec!["scraper".into()]),
        drain_delay: Duration::from_secs(21),
        drain_timeout: Duration::from_secs(22),
    };
    let audit = AuditConfig {
        enabled: false,
        values: true,
        file_size: 3 << 19,
        files: 14,
    };
    assert_eq!(
        (config.limits, config.http, config.audit),
        (limits, http, audit)
    );
}

#[test]
fn a_list_of_callers_tells_names_of_different_kinds_apart() {
    let set = |name: &str| [name.to_owned()].into();
    let user =
        |subject, group, scope| Caller::User(User::new(subject, set(group), set(scope)).into());
    let callers = [
        ("local", Caller::Local),
        ("token:local", Caller::Token("local".into())),
        ("user:local", user("local", "-", "-")),
        ("group:local", user("-", "local", "-")),
        ("scope:local", user("-", "-", "local")),
    ];
    for (entry, _) in &callers {
        let config = parse(&format!("approvals.approvers = ['{entry}']")).unwrap();
        let list = config.approvals.approvers.unwrap();
        for (name, caller) in &callers {
            assert_eq!(list.admits(caller), name == entry, "{entry} {name}");
        }
        assert!(!list.admits(&Caller::Anonymous));
    }
}

#[test]
fn every_key_of_a_plugin_reaches_its_setting() {
    let docs = std::env::home_dir().unwrap().join("docs");
    let expected = PluginConfig {
        is_disabled: true,
        args: vec!["--db".into(), "a b".into()],
        reads: ["find".into()].into(),
        source: Some("/downloads/notes.wasm".into()),
        // These are for a remote server, which has a test of its own.
        remote: None,
        headers: http::HeaderMap::new(),
        holds_changes: false,
        pin: Pin {
            digest: Some(cubby_model::Digest::of(b"")),
            keys: vec![format!("RWQ{}", "A".repeat(53)).parse().unwrap()],
            signature: Some("Signed.".into()),
        },
        files: FileGrants {
            read: [docs, "/home/beside".into(), "/absolute".into()]
                .map(PathGrant::Path)
                .into(),
            write: ["", "out"]
                .map(|rest| PathGrant::Workspace(PathBuf::from(rest)))
                .into(),
            hide: vec!["**/drafts".into()],
        },
        net: vec!["api.github.com".parse().unwrap()],
        tcp_ca: Some("/home/ca.pem".into()),
        credentials: vec![CredentialRule {
            net: "api.github.com".parse().unwrap(),
            place: Placement::Header(http::header::AUTHORIZATION),
            value: "Bearer ${secret:github}".parse().unwrap(),
        }],
        account: Some(Box::new(AccountRule {
            net: "api.example.com".parse().unwrap(),
            service: OAuthService {
                authorization_url: "https://example.com/auth".parse().unwrap(),
                token_url: "https://example.com/token".parse().unwrap(),
                revocation_url: "https://example.com/revoke".parse().ok(),
                scopes: vec!["read".into()],
                resource: Some("urn:example".into()),
                issuer: None,
                sends_issuer: false,
            },
            port: None,
            client: OAuthClient {
                id: "cubby".parse().unwrap(),
                secret: "${secret:example}".parse().ok(),
                posts_secret: true,
            },
        })),
        env: [("UNITS".into(), "metric".parse().unwrap())].into(),
        client: ClientGrants {
            sampling: false,
            roots: true,
        },
        access: Access::default(),
        approve: Approve {
            writes: true,
            tools: ["delete_note".into()].into(),
        },
        disable: ["purge".into()].into(),
        describe: [("search".into(), "Finds notes.".into())].into(),
        state: StateScope::Workspace,
        timeout: Some(Duration::from_millis(500)),
        memory: Some(64 << 20),
        prefix: Some(String::new()),
        cache: Some(Cache::Tools(
            [("search".into(), Duration::from_secs(23))].into(),
        )),
        quota: quota(10, 60, 2),
        tools: [("search".into(), quota(5, 1, 0))].into(),
    };
    for text in [EVERY_KEY, &as_windows_saves(EVERY_KEY)] {
        let config = parse(text).unwrap();
        assert_eq!(*config.plugin(&"my-notes".parse().unwrap()), expected);
    }
}

#[test]
fn no_file_and_no_table_grant_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let config = Config::load(&Home::at(folder.path())).unwrap();
    assert_eq!(config, Config::default());
    assert_eq!(config.plugin(&"notes".parse().unwrap()).grants(), []);
}

#[test]
fn the_manual_has_every_key_and_its_examples_load() {
    // A credential's own keys are on the page about the network.
    let (settings, _credential) = EVERY_KEY.split_once("[[").unwrap();
    let keys = settings.lines().filter_map(|line| line.split_once(" = "));
    for (key, _) in keys.filter(|(key, _)| !key.contains('.')) {
        assert!(MANUAL.contains(&format!("| `{key}` |")), "{key}");
    }
    for block in MANUAL.split("```toml\n").skip(1) {
        parse(block.split("```").next().unwrap()).unwrap();
    }
}

#[test]
fn the_manual_states_the_default_limits() {
    let section = MANUAL
        .split("\n## ")
        .find(|text| text.starts_with("Limits"));
    let rows = section.unwrap().lines().filter_map(|row| {
        let mut cells = row.strip_prefix("| `")?.split("` | `");
        Some(format!(
            "{} = {}\n",
            cells.next()?,
            cells.next()?.split('`').next()?
        ))
    });
    let rows: Vec<_> = rows.collect();
    assert!(rows.len() > 10);
    let stated = parse(&format!("[limits]\n{}", rows.concat())).unwrap();
    assert_eq!(stated.limits, Limits::default());
}
