//! Who is turned away.

use serde_json::{Value, json};
use tenter_board::Device;
use tenter_board::local::Client;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::support::{Running, answer_route, event, permission, send};

const DEVICE_ROUTES: [&str; 12] = [
    "GET /api/state",
    "GET /api/stream",
    "GET /api/devices",
    "DELETE /api/devices/1",
    "POST /api/pairings",
    "POST /api/requests/1/answer",
    "POST /api/requests/1/release",
    "GET /api/audit",
    "POST /api/keypad",
    "POST /api/push/test",
    "GET /api/guest",
    "OPTIONS /api/unheard-of",
];

const ADAPTER_ROUTES: [&str; 5] = [
    "GET /api/v1/openapi.json",
    "PUT /api/v1/sessions/a",
    "DELETE /api/v1/sessions/a",
    "POST /api/v1/sessions/a/requests",
    "POST /api/v1/hooks/claude",
];

#[tokio::test]
async fn every_route_needs_its_own_kind_of_credential() {
    let running = Running::new().await;
    for (routes, other) in
        [(&DEVICE_ROUTES[..], &running.adapter), (&ADAPTER_ROUTES, &running.device)]
    {
        for route in routes {
            for (token, refusal) in
                [("", (401, "unpaired")), ("guess", (401, "unpaired")), (other, (403, "role"))]
            {
                let reply = send(running.request(route, token, &json!({}))).await;
                assert_eq!(reply.refusal(), refusal, "{route}");
            }
        }
    }
    assert_eq!(running.as_device("GET /api/guest", Value::Null).await.status, 200);
}

#[tokio::test]
async fn a_token_counts_only_in_its_header_and_odd_paths_lead_nowhere() {
    let running = Running::new().await;
    let route = format!("GET /api/state?token={}", running.device);
    let request = running.request(&route, "", &Value::Null);
    assert_eq!(
        send(request.header("cookie", format!("token={}", running.device))).await.status,
        401
    );
    for path in ["//api/state", "/API/state", "/%61pi/state", "/api/v1/..%2fstate", "/api/pair/x"] {
        let reply =
            send(running.request(&format!("GET {path}"), &running.adapter, &Value::Null)).await;
        assert!(matches!(reply.status, 403 | 404), "{path}: {reply:?}");
    }
}

#[tokio::test]
async fn host_and_origin_must_be_the_boards() {
    let running = Running::new().await;
    let own = running.url.trim_start_matches("http://");
    for (name, value, refusal) in [
        ("host", "rebound.invalid", (403, "host")),
        ("host", "localhost.rebound.invalid", (403, "host")),
        ("host", "rebound.invalid@localhost", (403, "host")),
        ("host", "192.0.2.1", (403, "host")),
        ("host", "localhost:8022", (200, "")),
        ("origin", "http://site.invalid", (403, "origin")),
        ("origin", "http://127.0.0.1:3000", (403, "origin")),
        ("origin", &format!("https://{own}"), (403, "origin")),
        ("origin", "null", (403, "origin")),
        ("origin", &running.url, (200, "")),
    ] {
        let code = json!({"code": running.board.pairing_code().code});
        for route in ["GET /", "GET /api/state", "POST /api/pair"] {
            let request = running.request(route, &running.device, &code).header(name, value);
            assert_eq!(send(request).await.refusal(), refusal, "{route} {name}: {value}");
        }
    }
}

#[tokio::test]
async fn the_page_cannot_be_framed_and_runs_only_its_own_scripts() {
    let running = Running::new().await;
    let page = running.request("GET /", "", &Value::Null).send().await.unwrap();
    let policy = page.headers()["content-security-policy"].to_str().unwrap();
    assert!(policy.contains("frame-ancestors 'none'") && policy.contains("script-src 'self';"));
    assert_eq!(page.headers()["x-content-type-options"], "nosniff");
    assert!(!page.headers().contains_key("access-control-allow-origin"));
}

#[tokio::test]
async fn a_code_pairs_once_and_guessing_is_stopped() {
    let running = Running::new().await;
    let offer = running.as_device("POST /api/pairings", Value::Null).await.body;
    let code = offer["code"].as_str().unwrap();
    assert_eq!(offer["url"], format!("{}/#pair={code}", running.url));
    assert!(offer["qr"].as_str().unwrap().starts_with("data:image/svg+xml;base64,"));
    assert_eq!(running.pair(code).await.status, 200);
    for _ in 0..10 {
        assert_eq!(running.pair(code).await.refusal(), (401, "bad_code"));
    }
    assert_eq!(running.pair(code).await.refusal(), (429, "too_many"));
}

#[tokio::test]
async fn a_revoked_device_loses_its_token_its_stream_and_its_code() {
    let running = Running::new().await;
    let mut stream = running.stream().await;
    let offer = running.as_device("POST /api/pairings", Value::Null).await.body;
    let listed = running.as_device("GET /api/devices", Value::Null).await.body;
    assert_eq!(listed["devices"][1]["id"], listed["you"]);
    let route = format!("DELETE /api/devices/{}", listed["you"].as_str().unwrap());
    assert_eq!(running.as_device(&route, Value::Null).await.status, 204);

    while stream.chunk().await.unwrap().is_some() {}
    assert_eq!(running.as_device("GET /api/state", Value::Null).await.status, 401);
    assert_eq!(running.pair(offer["code"].as_str().unwrap()).await.refusal(), (401, "bad_code"));
}

#[tokio::test]
async fn a_body_that_arrives_after_a_revocation_is_refused() {
    const GO_ON: &[u8] = b"HTTP/1.1 100 Continue\r\n\r\n";
    let running = Running::new().await;
    let _hook = running.hook(permission("ls"), &[]);
    let card = running.card().await;
    let allow = json!({"digest": card["digest"], "answer": {"kind": "allow"}});
    let store = running.board.store();
    let calls = [
        ("PUT /api/v1/sessions/a".to_owned(), &running.adapter, json!({}).to_string()),
        (answer_route(&card), &running.device, allow.to_string()),
    ];
    for ((route, token, body), holder) in calls.iter().zip(store.credentials().unwrap()) {
        let address = running.url.trim_start_matches("http://");
        let mut stream = tokio::net::TcpStream::connect(address).await.unwrap();
        let head = format!(
            "{route} HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {token}\r\n\
             connection: close\r\nexpect: 100-continue\r\ncontent-length: {}\r\n\r\n",
            body.len()
        );
        stream.write_all(head.as_bytes()).await.unwrap();
        let (mut interim, mut reply) = ([0; GO_ON.len()], String::new());
        stream.read_exact(&mut interim).await.unwrap();
        assert_eq!(interim, GO_ON);

        store.revoke(&Device::built_in("test"), &holder.id).unwrap();
        stream.write_all(body.as_bytes()).await.unwrap();
        stream.read_to_string(&mut reply).await.unwrap();
        assert!(reply.starts_with("HTTP/1.1 401"), "{route}: {reply}");
    }
    assert_eq!(running.card().await["status"], "open");
    running.hook(event("SessionEnd"), &[]).await.unwrap();
}

#[tokio::test]
async fn no_file_holds_a_secret_and_the_folder_is_private() {
    let running = Running::new().await;
    let code = running.board.pairing_code().code;
    for (name, private) in [("", 0o700), ("board.sock", 0o600)] {
        let mode = tenter_testing::mode(&running.board.folder().join(name));
        assert!(mode.is_none_or(|mode| mode == private), "{name}: {mode:?}");
    }
    for file in running.board.folder().read_dir().unwrap() {
        let bytes = std::fs::read(file.unwrap().path()).unwrap_or_default();
        for secret in [&running.device, &running.adapter, &code, &code.replace('-', "")] {
            assert!(!String::from_utf8_lossy(&bytes).contains(secret));
        }
    }
    let hash = |db: &rusqlite::Connection| {
        db.query_row("SELECT hash FROM credentials WHERE role = 'device'", [], |row| row.get(0))
    };
    let hash: String = running.board.store().with(hash).unwrap();
    assert_eq!(send(running.request("GET /api/state", &hash, &Value::Null)).await.status, 401);
}

#[tokio::test]
async fn neither_the_socket_nor_an_adapter_can_answer_or_pair() {
    let running = Running::new().await;
    let hook = running.hook(permission("rm -r ~"), &[]);
    let card = running.card().await;
    let allow = json!({"id": card["id"], "digest": card["digest"], "answer": {"kind": "allow"}});
    let by_adapter = running.as_adapter(&answer_route(&card), allow.clone()).await.unwrap();
    assert_eq!(by_adapter.refusal(), (403, "role"));
    assert_eq!(running.pair(&running.adapter).await.refusal(), (401, "bad_code"));

    let framed = |call: Value| {
        let call = call.to_string();
        [&b"TNT1"[..], &(call.len() as u32).to_le_bytes(), &[0; 4], call.as_bytes()].concat()
    };
    let http = format!("{} HTTP/1.1\r\nhost: localhost\r\n\r\n", answer_route(&card)).into_bytes();
    let calls =
        [framed(json!({"answer": allow})), framed(json!("pair")), http, framed(json!("status"))];
    let path = running.board.folder().join("board.sock");
    let replies = tokio::task::spawn_blocking(move || {
        calls.map(|call| {
            let mut socket = tenter_system::socket::Connection::open(&path, &call).unwrap();
            let mut reply = Vec::new();
            while socket.receive(&mut reply, std::time::Duration::from_secs(30)).is_ok() {}
            String::from_utf8(reply).unwrap()
        })
    });
    let [refused @ .., status] = replies.await.unwrap();
    assert_eq!(refused, ["", "", ""]);
    assert!(status.contains("permission") && !status.contains(card["digest"].as_str().unwrap()));

    assert_eq!(running.card().await["status"], "open");
    running.answer(&card, json!({"kind": "deny"})).await;
    assert!(hook.await.unwrap().unwrap().contains(r#""behavior":"deny""#));
}

#[tokio::test]
#[cfg_attr(windows, ignore = "a pipe is trusted by its owner, and there is no second user")]
async fn a_socket_that_another_user_could_have_put_there_is_not_trusted() {
    let running = Running::new().await;
    tenter_testing::set_mode(running.board.folder(), 0o777);
    let error = Client::new(running.home.path()).status().unwrap_err();
    assert!(error.to_string().contains("another user can write"), "{error}");
}
