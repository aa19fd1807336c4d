//! Mixed calls, a tenth of them hostile or cancelled, while their plugins are replaced.

use std::collections::{HashMap, HashSet};

use super::*;

const IN_FLIGHT: usize = 32;
const CALLS_PER_REPLACEMENT: usize = 100;

enum Expected {
    Text(String),
    /// Somewhere in the result.
    Mention(String),
    Count,
    ToolError(&'static str),
    Error,
}

struct Soak {
    sandbox: Sandbox,
    client: Client,
    random: fastrand::Rng,
    open: HashMap<u64, Expected>,
    /// Requests that may have one answer or none.
    cancelled: HashSet<u64>,
    counts: HashSet<u64>,
    sent: usize,
}

#[test]
fn every_request_has_one_right_answer_and_nothing_piles_up() {
    let sandbox = Sandbox::new().install("echo").install("puppet");
    sandbox.install("unruly").config(
        "limits.timeout = '1h'\n\
         plugins.unruly.memory = '8MiB'\n\
         plugins.puppet.env.TEMPLATE = 'puppet://{name}'",
    );
    sandbox.cubby(["list"]).ok();
    let mut soak = Soak {
        client: sandbox.serve(),
        sandbox,
        random: fastrand::Rng::with_seed(1),
        open: HashMap::new(),
        cancelled: HashSet::new(),
        counts: HashSet::new(),
        sent: 0,
    };
    let calls = size(3_000, 1_000_000);
    soak.run(calls / 4);
    let warm = Usage::of(soak.client.pid());
    soak.run(calls - calls / 4);
    let last = Usage::of(soak.client.pid());
    eprintln!(
        "after {} calls: {warm:?}\nafter {calls}: {last:?}",
        calls / 4
    );

    assert!(soak.client.close().success());
    for message in std::mem::take(&mut soak.client.unread) {
        soak.check(&message);
    }
    assert_eq!(soak.client.stderr(), "");
    assert_eq!(soak.counts, (1..=soak.counts.len() as u64).collect());
    assert!(last.kib <= warm.kib + (24 << 10), "memory grew");
    assert!(
        last.descriptors <= warm.descriptors + 12,
        "descriptors piled up"
    );
    // Each request in flight may have had a thread, and idle ones stay for a while.
    assert!(
        last.threads <= warm.threads + 8 + IN_FLIGHT,
        "threads piled up"
    );
    assert!(
        last.code_maps <= warm.code_maps + 24,
        "old code stayed mapped"
    );
}

impl Soak {
    fn run(&mut self, calls: usize) {
        for _ in 0..calls {
            if self.sent.is_multiple_of(CALLS_PER_REPLACEMENT) {
                self.replace(self.sent / CALLS_PER_REPLACEMENT);
            }
            self.send();
            self.receive_until(IN_FLIGHT - 1);
        }
        self.receive_until(0);
    }

    /// Each plugin in its turn, and `echo` by other code every other time.
    fn replace(&self, turn: usize) {
        let name = ["echo", "puppet", "echo", "unruly"][turn % 4];
        let mut bytes = fs::read(plugin(name)).unwrap();
        if turn.is_multiple_of(4) {
            let custom_section = [0, 2, 1, b'x'];
            bytes.extend(custom_section);
        }
        let file = self.sandbox.home().join(format!("plugins/{name}.wasm"));
        cubby_platform::disk::write_atomically(&file, &bytes).unwrap();
    }

    fn send(&mut self) {
        self.sent += 1;
        let word = format!("<{}>", self.sent);
        let tool = |name, arguments| ("tools/call", crate::mcp::call(name, arguments));
        let kind = self.random.u8(..100);
        let ((method, params), expected) = match kind {
            0 => (
                tool("unruly_panic", json!({"message": "boom"})),
                Expected::ToolError("boom"),
            ),
            1 => (
                tool("unruly_recurse", json!({})),
                Expected::ToolError("stack"),
            ),
            2 => (
                tool("unruly_allocate", json!({"mib": 16})),
                Expected::ToolError("memory"),
            ),
            3 => (
                tool("echo_echo", json!({"text": 1})),
                Expected::ToolError("text"),
            ),
            4 => (tool(&word, json!({})), Expected::Error),
            5 => return self.cancel("unruly_hog", json!({})),
            6 | 7 => return self.cancel("unruly_sleep", json!({"ms": 3_600_000})),
            8 | 9 => return self.cancel("echo_echo", json!({"text": word})),
            10 => (tool("puppet_act", counting()), Expected::Count),
            11..15 => (
                ("tools/list", json!({})),
                Expected::Mention("echo_echo".into()),
            ),
            15..20 => {
                let uri = format!("puppet://{}", self.sent);
                (
                    ("resources/read", json!({"uri": uri})),
                    Expected::Mention(format!("{uri:?}")),
                )
            }
            20..25 => {
                let prompt = json!({"name": "puppet_brief", "arguments": {"topic": word}});
                (
                    ("prompts/get", prompt),
                    Expected::Mention("messages".into()),
                )
            }
            25..35 => (
                tool("puppet_look", json!({"say": word})),
                Expected::Mention(word.clone()),
            ),
            35..40 => (
                tool("unruly_remember", json!({})),
                Expected::Text("1".into()),
            ),
            _ => (
                tool("echo_echo", json!({"text": word})),
                Expected::Text(word.clone()),
            ),
        };
        self.open
            .insert(self.client.start(method, params), expected);
    }

    fn cancel(&mut self, tool: &str, arguments: Value) {
        let id = self.client.start_call(tool, arguments);
        self.client
            .notify("notifications/cancelled", json!({"requestId": id}));
        self.cancelled.insert(id);
    }

    fn receive_until(&mut self, open: usize) {
        while self.open.len() > open {
            let message = self.client.wait_for(|_| true);
            self.check(&message);
        }
    }

    fn check(&mut self, message: &Value) {
        let Some(id) = message["id"].as_u64() else {
            return assert!(message["method"].is_string(), "{message}");
        };
        if self.cancelled.remove(&id) {
            return;
        }
        let result = &message["result"];
        let succeeded = result.is_object() && result["isError"] != true;
        let is_right = match self.open.remove(&id) {
            Some(Expected::Text(expected)) => succeeded && text(result) == expected,
            Some(Expected::Mention(word)) => succeeded && result.to_string().contains(&word),
            Some(Expected::Count) => self.counts.insert(count_in(result)),
            Some(Expected::ToolError(word)) => !succeeded && text(result).contains(word),
            Some(Expected::Error) => message["error"].is_object(),
            None => panic!("a second answer: {message}"),
        };
        assert!(is_right, "{message}");
    }
}

#[derive(Debug)]
struct Usage {
    /// Resident, and backed by no file.
    kib: usize,
    descriptors: usize,
    threads: usize,
    code_maps: usize,
}

impl Usage {
    fn of(pid: u32) -> Self {
        let path = |name| format!("/proc/{pid}/{name}");
        let read = |name| fs::read_to_string(path(name)).unwrap();
        let status = read("status");
        let mut words = status.split_whitespace().skip_while(|it| *it != "RssAnon:");
        Self {
            kib: words.nth(1).unwrap().parse().unwrap(),
            descriptors: fs::read_dir(path("fd")).unwrap().count(),
            threads: fs::read_dir(path("task")).unwrap().count(),
            code_maps: read("maps").matches(".cwasm").count(),
        }
    }
}
