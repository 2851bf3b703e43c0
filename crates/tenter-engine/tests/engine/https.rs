//! HTTP hooks behind a certificate that the system does not know.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::json;
use tenter_engine::Verdict;

use crate::support::{Project, bash, hooks};

/// Prints its port, and denies every call until its input ends.
const SERVER: &str = r#"
import http.server, ssl, sys, threading
class Guard(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.wfile.write(b'HTTP/1.0 200 OK\r\nContent-Length: 20\r\n\r\n{"decision":"block"}')
server = http.server.HTTPServer(("127.0.0.1", 0), Guard)
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain("cert.pem", "key.pem")
server.socket = context.wrap_socket(server.socket, server_side=True)
print(server.server_port, flush=True)
threading.Thread(target=server.serve_forever, daemon=True).start()
sys.stdin.read()
"#;

/// A project whose hook is the server, which has its certificate in `cert.pem`.
fn with_server() -> (Project, Child) {
    let project = Project::new(&json!({}));
    let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    project.write("cert.pem", &made.cert.pem());
    project.write("key.pem", &made.signing_key.serialize_pem());
    let mut server = Command::new("python3");
    server.args(["-c", SERVER]).current_dir(&project.root);
    server.env_clear().envs(project.options.environment.iter());
    let mut server = server.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let port = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let hook = json!({"type": "http", "url": format!("https://127.0.0.1:{port}")});
    project.write(".claude/settings.json", &hooks("PreToolUse", &[hook]).to_string());
    (project, server)
}

#[test]
fn an_unknown_certificate_is_unsure() {
    let (project, mut server) = with_server();
    assert_eq!(project.fire(bash("ls")).verdict, Verdict::Unsure);
    server.wait().unwrap();
}

#[test]
#[cfg_attr(target_vendor = "apple", ignore = "macOS refuses a certificate that lasts this long")]
#[cfg_attr(windows, ignore = "Wine 10 refuses the call that adds a root certificate")]
fn extra_certificates_are_trusted() {
    let (mut project, mut server) = with_server();
    project.options.environment.set("NODE_EXTRA_CA_CERTS", project.root.join("cert.pem"));
    let outcome = project.fire(bash("ls"));
    assert_eq!(outcome.verdict, Verdict::Block, "{:?}", outcome.hooks);
    server.wait().unwrap();
}
