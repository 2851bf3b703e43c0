//! A `tenter board` in a terminal of its own, and plain HTTP to it. The benchmark uses it too.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command};

use serde_json::Value;

pub(crate) struct Running {
    pub(crate) child: Child,
    pub(crate) token: String,
    address: String,
    terminal: BufReader<File>,
    #[cfg(windows)]
    state_dir: std::path::PathBuf,
}

impl Running {
    /// Starts it, and reads up to its address.
    #[cfg(unix)]
    pub(crate) fn start(mut command: Command) -> Self {
        use rustix::fs::{Mode, OFlags, open};
        use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};

        let terminal = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        rustix::io::fcntl_setfd(&terminal, rustix::io::FdFlags::CLOEXEC).unwrap();
        grantpt(&terminal).and_then(|()| unlockpt(&terminal)).unwrap();
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let device = open(ptsname(&terminal, Vec::new()).unwrap(), flags, Mode::empty()).unwrap();
        command.env("NO_COLOR", "1").stdin(device.try_clone().unwrap()).stdout(device);
        let (child, terminal) = (command.spawn().unwrap(), BufReader::new(terminal.into()));
        drop(command);
        let mut running = Self { child, token: String::new(), address: String::new(), terminal };
        running.address = running.read_past("The board is at http://");
        running
    }

    /// The standard library cannot give a child a console of ours, so the output is a pipe here.
    #[cfg(windows)]
    pub(crate) fn start(mut command: Command) -> Self {
        let named = |name: &str| command.get_envs().find(|it| it.0 == name)?.1.map(Into::into);
        let usual = || named("APPDATA").map(|data: std::path::PathBuf| data.join("tenter"));
        let state_dir = named("TENTER_HOME").or_else(usual).unwrap();
        let mut child = command.spawn().unwrap();
        let output = std::os::windows::io::OwnedHandle::from(child.stdout.take().unwrap());
        let (terminal, token) = (BufReader::new(output.into()), String::new());
        let mut running = Self { child, token, address: String::new(), terminal, state_dir };
        running.address = running.read_past("The board is at http://");
        running
    }

    /// A pipe gets no code, so the device is put straight into the store.
    #[cfg(windows)]
    pub(crate) fn pair(&mut self, _keys: &str) {
        let store = tenter_board::Store::open(&self.state_dir).unwrap();
        self.token = store.add_adapter(&tenter_board::Device::built_in("test"), "Phone").unwrap().1;
        store.with(|db| db.execute("UPDATE credentials SET role = 'device'", [])).unwrap();
    }

    /// The rest of the next line that holds `mark`.
    pub(crate) fn read_past(&mut self, mark: &str) -> String {
        let mut lines = (&mut self.terminal).lines().map(Result::unwrap);
        lines.find_map(|line| Some(line.split_once(mark)?.1.trim().to_owned())).unwrap()
    }

    /// Pairs with the next code on the terminal, after typing `keys` there.
    #[cfg(unix)]
    pub(crate) fn pair(&mut self, keys: &str) {
        self.terminal.get_mut().write_all(keys.as_bytes()).unwrap();
        let code = self.read_past("/#pair=");
        let (_, paired) =
            self.call("POST /api/pair", &serde_json::json!({"code": code, "name": "Phone"}));
        self.token = paired["token"].as_str().unwrap().to_owned();
    }

    /// Sends a request. In HTTP/1.0, the reply comes with no framing.
    pub(crate) fn open(&self, route: &str, body: &Value) -> TcpStream {
        let Self { address, token, .. } = self;
        let body = body.to_string();
        let head = format!(
            "host: {address}\r\nauthorization: Bearer {token}\r\ncontent-length: {}",
            body.len()
        );
        let mut stream = TcpStream::connect(address).unwrap();
        stream.write_all(format!("{route} HTTP/1.0\r\n{head}\r\n\r\n{body}").as_bytes()).unwrap();
        stream
    }

    pub(crate) fn call(&self, route: &str, body: &Value) -> (u16, Value) {
        let mut reply = String::new();
        self.open(route, body).read_to_string(&mut reply).unwrap();
        let (head, body) = reply.split_once("\r\n\r\n").unwrap();
        (
            head.split(' ').nth(1).unwrap().parse().unwrap(),
            serde_json::from_str(body).unwrap_or_default(),
        )
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
