use aws_lc_rs::signature::{ECDSA_P256_SHA256_FIXED, UnparsedPublicKey};
use axum::Router;
use axum::body::Bytes;
use axum::extract::Path;
use axum::http::HeaderMap;
use axum::routing::post;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD as BASE64;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::net::TcpListener;
use tokio::sync::mpsc;

use super::encrypt::tests::{AUTH, PRIVATE, PUBLIC, decrypt};
use super::*;
use crate::{Content, Device, Options, Published, Request, Role, State};

fn subscribed(endpoint: &str, p256dh: &str, auth: &str) -> Subscription {
    let json = json!({"endpoint": endpoint, "keys": {"p256dh": p256dh, "auth": auth}});
    serde_json::from_value(json).unwrap()
}

fn board(push_service: &str) -> (Board, TempDir) {
    let home = tempfile::tempdir().unwrap();
    let mut options = Options::new(home.path());
    options.push_services.push(push_service.to_owned());
    (Board::open(options).unwrap(), home)
}

/// A push service on loopback. It replies with the status that the path names.
async fn service() -> (String, mpsc::UnboundedReceiver<(HeaderMap, Bytes)>) {
    let (sender, received) = mpsc::unbounded_channel();
    let take = async move |Path(status): Path<u16>, headers: HeaderMap, body: Bytes| {
        sender.send((headers, body)).unwrap();
        (StatusCode::from_u16(status).unwrap(), [("location", "/201")])
    };
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let origin = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, Router::new().route("/{status}", post(take))).into_future());
    (origin, received)
}

fn with_phone(board: &Board, endpoint: &str) -> (Arc<Push>, Device) {
    let push = Push::with_grace(board, 0).unwrap();
    let (phone, _) = board.store().admit(Role::Device, "phone").unwrap();
    subscription::save(board.store(), &phone.id, &subscribed(endpoint, PUBLIC, AUTH)).unwrap();
    (push, phone)
}

fn waiting(board: &Board, name: &str, state: State) {
    let (title, cwd) = (Some(name.to_owned()), Some("/srv/shop".to_owned()));
    board.publish(
        "task",
        name,
        Published { name: title, cwd, state: Some(state), ..Default::default() },
    );
}

#[tokio::test]
async fn a_wait_arrives_signed_and_readable_only_by_the_device() {
    let (origin, mut received) = service().await;
    let (board, _home) = board(&origin);
    let (push, _) = with_phone(&board, &format!("{origin}/201"));
    waiting(&board, "deploy", State::Thinking);
    tokio::spawn(push.clone().watch());
    tokio::task::yield_now().await;
    let command = Content::Command { command: "login --password hunter2".into() };
    let _asked = board.ask("task", "deploy", Request::new("Bash", command)).unwrap();
    let arrival = tokio::time::timeout(Duration::from_secs(60), received.recv());
    let (headers, sealed) = arrival.await.unwrap().unwrap();

    let bytes = |text: &str| BASE64.decode(text).unwrap();
    let plain = decrypt(&sealed);
    let expected = json!({"title": "deploy needs permission", "body": "task in shop"});
    assert_eq!(serde_json::from_slice::<Value>(&plain).unwrap(), expected);
    assert_eq!([&headers["content-encoding"], &headers["ttl"]], ["aes128gcm", "900"]);

    let proof = headers["authorization"].to_str().unwrap().strip_prefix("vapid t=").unwrap();
    let (token, sender) = proof.split_once(", k=").unwrap();
    let (signed, signature) = token.rsplit_once('.').unwrap();
    let verifier = UnparsedPublicKey::new(&ECDSA_P256_SHA256_FIXED, bytes(sender));
    verifier.verify(signed.as_bytes(), &bytes(signature)).unwrap();
    assert_eq!(sender, Vapid::load(board.store()).unwrap().public_key(), "the key is kept");
    let claims: Value = serde_json::from_slice(&bytes(signed.split_once('.').unwrap().1)).unwrap();
    assert_eq!(claims["aud"], origin);
    assert!((1..=86_400).contains(&(claims["exp"].as_u64().unwrap() - now() / 1000)));
}

#[tokio::test]
async fn only_an_expired_subscription_is_dropped_and_no_redirect_is_followed() {
    for (status, left) in [(410, 0), (404, 0), (500, 1), (307, 1)] {
        let (origin, received) = service().await;
        let (board, _home) = board(&origin);
        let (push, phone) = with_phone(&board, &format!("{origin}/{status}"));
        let to = subscription::of(board.store(), &phone.id).unwrap().unwrap();
        let message = Message { title: "a".into(), body: "b".into() };
        assert!(push.send(&phone.id, &to, &message).await.is_err());
        assert_eq!((received.len(), subscription::all(board.store()).unwrap().len()), (1, left));
    }
}

#[tokio::test]
async fn trouble_that_may_pass_is_tried_again_with_the_same_token() {
    for status in [429, 503] {
        let (origin, mut received) = service().await;
        let (board, _home) = board(&origin);
        let (push, phone) = with_phone(&board, &format!("{origin}/{status}"));
        let message = Message { title: "a".into(), body: "b".into() };
        let delivery = tokio::spawn(push.deliver(phone.id.clone(), message));
        let (first, second) = (received.recv().await.unwrap(), received.recv().await.unwrap());
        assert_eq!(first.0["authorization"], second.0["authorization"]);
        board.store().revoke(&phone, &phone.id).unwrap();
        delivery.await.unwrap();
    }
}

#[tokio::test]
async fn a_service_that_hangs_up_may_be_tried_again_and_one_that_refuses_is_not() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let rude = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async move { while listener.accept().await.is_ok() {} });
    let (refusing, _received) = service().await;
    for (origin, may_pass) in [(rude, true), (refusing, false)] {
        let (board, _home) = board(&origin);
        let (push, phone) = with_phone(&board, &format!("{origin}/400"));
        let to = subscription::of(board.store(), &phone.id).unwrap().unwrap();
        let message = Message { title: "a".into(), body: "b".into() };
        let failure = push.send(&phone.id, &to, &message).await.unwrap_err();
        assert_eq!(failure.retry_after.is_some(), may_pass, "{failure:?}");
    }
}

#[test]
fn a_stored_key_gives_its_public_key_and_a_damaged_one_is_refused() {
    let (board, _home) = board("");
    board.store().set_setting("push key", PRIVATE).unwrap();
    assert_eq!(Vapid::load(board.store()).unwrap().public_key(), PUBLIC);
    board.store().set_setting("push key", AUTH).unwrap();
    assert!(Vapid::load(board.store()).is_err());
}

#[test]
fn a_token_is_signed_again_only_after_hours() {
    let (board, _home) = board("");
    let (vapid, url) = (Vapid::load(board.store()).unwrap(), "https://a.invalid".parse().unwrap());
    let at = |hour: Millis| vapid.authorization(&url, hour * 3_600_000);
    assert_eq!(at(0), at(2));
    assert_ne!(at(2), at(7));
}

#[test]
fn revoking_a_device_ends_its_subscription() {
    let (board, _home) = board("");
    let (_, phone) = with_phone(&board, "http://127.0.0.1/");
    board.store().revoke(&phone, &phone.id).unwrap();
    assert!(subscription::all(board.store()).unwrap().is_empty());
}

/// Nothing is sent here: these addresses are only parsed.
#[test]
fn a_subscription_may_name_only_a_push_service() {
    let admitted = |endpoint: &str| {
        subscribed(endpoint, PUBLIC, AUTH).target(subscription::is_push_service).is_ok()
    };
    for endpoint in [
        "https://fcm.googleapis.com/fcm/send/x",
        "https://updates.push.services.mozilla.com/wpush/v2/x",
        "https://web.push.apple.com:443/x",
        "https://wns2-by3p.notify.windows.com/w/?token=x",
    ] {
        assert!(admitted(endpoint), "{endpoint}");
    }
    for endpoint in [
        "http://fcm.googleapis.com/x",
        "https://fcm.googleapis.com:8443/x",
        "https://fcm.googleapis.com.example.com/x",
        "https://fcm.googleapis.com@example.com/x",
        "https://user@fcm.googleapis.com/x",
        "https://example.com/.push.apple.com",
        "https://notpush.apple.com/x",
        "https://127.0.0.1/x",
        "https://localhost/x",
        "not an address",
    ] {
        assert!(!admitted(endpoint), "{endpoint}");
    }
    for (p256dh, auth) in [(AUTH, AUTH), (PUBLIC, PUBLIC), ("", "!")] {
        let error = subscribed("https://example.com", p256dh, auth).target(|_| true).err();
        assert_eq!(error.as_deref(), Some("The subscription's keys are not valid."));
    }
}

#[test]
fn each_wait_is_told_once_and_only_after_the_grace() {
    let (board, _home) = board("");
    let mut told = HashSet::new();
    let mut after = |wait: Millis| {
        let mut update = board.snapshot();
        update.now = update.sessions.iter().map(|session| session.since).max().unwrap() + wait;
        message::due(&update, GRACE, &mut told).map(|it| format!("{}: {}", it.title, it.body))
    };
    waiting(&board, "api", State::Permission);
    assert_eq!(after(GRACE - 1), None);
    assert_eq!(after(GRACE).unwrap(), "api needs permission: task in shop");
    assert_eq!(after(GRACE * 9), None);
    waiting(&board, "we\u{202e}b", State::Question);
    assert_eq!(after(GRACE).unwrap(), "we b has a question: 2 sessions are waiting");
    waiting(&board, "busy", State::Tool);
    assert_eq!(after(GRACE), None);
}
