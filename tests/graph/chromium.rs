//! Drives a headless Chromium through its DevTools protocol, so that keys, the mouse and fingers
//! are the browser's own input. It talks over a pipe, and opens only local files.

use crate::{Desk, find_program};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

const OFFLINE: [&str; 7] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
];
/// The protocol's bit for the Shift key.
const SHIFT: u32 = 8;

#[derive(Clone, Copy, PartialEq)]
pub enum Screen {
    Desktop,
    /// 390 by 720 pixels, with touch.
    Phone,
}

#[derive(Clone, Copy)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

impl Point {
    pub fn moved(self, x: f64, y: f64) -> Self {
        Self { x: self.x + x, y: self.y + y }
    }
}

pub struct Browser {
    process: Child,
    commands: ChildStdin,
    answers: BufReader<ChildStdout>,
    session: Option<Value>,
    sent: u64,
    pub desk: Desk,
}

impl Browser {
    pub fn start() -> Self {
        let program = find_program(&["chromium", "chromium-browser", "google-chrome"]);
        let desk = Desk::new();
        // Chromium reads descriptor 3 and writes to 4, which a shell can set up.
        let mut command = Command::new("sh");
        command.args(["-c", r#"exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#, "sh"]);
        command.arg(program).args(OFFLINE).arg("--remote-debugging-pipe");
        command.arg(format!("--user-data-dir={}", desk.path("profile").display()));
        if desk.path("").metadata().unwrap().uid() == 0 {
            // It refuses to start as root with its sandbox.
            command.arg("--no-sandbox");
        }
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let commands = process.stdin.take().unwrap();
        let answers = BufReader::new(process.stdout.take().unwrap());
        let mut browser = Self { process, commands, answers, session: None, sent: 0, desk };
        let tab = browser.call("Target.createTarget", json!({"url": "about:blank"}));
        let tab = json!({"targetId": tab["targetId"], "flatten": true});
        browser.session = Some(browser.call("Target.attachToTarget", tab)["sessionId"].take());
        browser.call("Page.enable", json!({}));
        browser.call("Runtime.enable", json!({}));
        browser
    }

    /// Opens the page that `riffle graph FLAGS` writes, and gives its graph.
    pub fn open_graph(&mut self, flags: &str, screen: Screen) -> Value {
        self.desk.draw(flags, "page.html");
        self.open("page.html", screen);
        self.run("graph")
    }

    pub fn open(&mut self, file: &str, screen: Screen) {
        let is_phone = screen == Screen::Phone;
        let [width, height] = if is_phone { [390, 720] } else { [1300, 900] };
        let metrics =
            json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": is_phone});
        self.call("Emulation.setDeviceMetricsOverride", metrics);
        self.call("Emulation.setTouchEmulationEnabled", json!({"enabled": is_phone}));
        let url = format!("file://{}", self.desk.path(file).display());
        self.load("Page.navigate", json!({"url": url}));
    }

    pub fn reload(&mut self) {
        self.load("Page.reload", json!({}));
    }

    fn load(&mut self, method: &str, parameters: Value) {
        self.run("window.isOldPage = true");
        self.call(method, parameters);
        while self.run("!window.isOldPage && document.readyState") != "complete" {
            std::thread::yield_now();
        }
        self.run(include_str!("browser.js"));
    }

    /// The value of a script.
    pub fn run(&mut self, script: &str) -> Value {
        let request = json!({"expression": script, "returnByValue": true, "awaitPromise": true});
        let mut answer = self.call("Runtime.evaluate", request);
        assert!(answer["exceptionDetails"].is_null(), "{script}: {}", answer["result"]);
        answer["result"]["value"].take()
    }

    pub fn number(&mut self, script: &str) -> f64 {
        self.run(script).as_f64().unwrap()
    }

    /// What a reader sees of an element.
    pub fn text(&mut self, selector: &str) -> String {
        self.run(&format!("visibleText({selector:?})")).as_str().unwrap().to_owned()
    }

    pub fn middle(&mut self, selector: &str) -> Point {
        let middle = self.run(&format!("middleOf({selector:?})"));
        Point { x: middle["x"].as_f64().unwrap(), y: middle["y"].as_f64().unwrap() }
    }

    /// Presses each of the keys named in `keys`, such as "Tab 3 Shift+ArrowUp".
    pub fn press(&mut self, keys: &str) {
        for key in keys.split(' ') {
            let (key, modifiers) = key.strip_prefix("Shift+").map_or((key, 0), |key| (key, SHIFT));
            let (code, text) = match key {
                "Tab" => (9, ""),
                "Enter" => (13, "\r"),
                "ArrowLeft" => (37, ""),
                "ArrowUp" => (38, ""),
                "ArrowRight" => (39, ""),
                _ => (0, key),
            };
            for (kind, text) in [("keyDown", text), ("keyUp", "")] {
                let event = json!({
                    "type": kind, "key": key, "text": text,
                    "windowsVirtualKeyCode": code, "modifiers": modifiers,
                });
                self.call("Input.dispatchKeyEvent", event);
            }
        }
    }

    pub fn click(&mut self, selector: &str) {
        let at = self.middle(selector);
        self.drag(at, at);
    }

    pub fn drag(&mut self, from: Point, to: Point) {
        for (kind, at) in [("mousePressed", from), ("mouseMoved", to), ("mouseReleased", to)] {
            let event =
                json!({"type": kind, "x": at.x, "y": at.y, "button": "left", "clickCount": 1});
            self.call("Input.dispatchMouseEvent", event);
        }
        self.run("settled()");
    }

    pub fn scroll(&mut self, at: Point, pixels: f64) {
        let event =
            json!({"type": "mouseWheel", "x": at.x, "y": at.y, "deltaX": 0, "deltaY": pixels});
        self.call("Input.dispatchMouseEvent", event);
        self.run("settled()");
    }

    pub fn tap(&mut self, selector: &str) {
        let at = self.middle(selector);
        // With no wait in between, or on a busy machine it would be a long press.
        let finger = json!({"id": 0, "x": at.x, "y": at.y});
        self.send(
            "Input.dispatchTouchEvent",
            json!({"type": "touchStart", "touchPoints": [finger]}),
        );
        self.call("Input.dispatchTouchEvent", json!({"type": "touchEnd", "touchPoints": []}));
        self.run("settled()");
    }

    /// Puts fingers down at `from`, and lifts them at `to`.
    pub fn touch(&mut self, from: &[Point], to: &[Point]) {
        for (kind, fingers) in [("touchStart", from), ("touchMove", to), ("touchEnd", &[])] {
            let finger = |(id, at): (usize, &Point)| json!({"id": id, "x": at.x, "y": at.y});
            let fingers: Vec<Value> = fingers.iter().enumerate().map(finger).collect();
            self.call("Input.dispatchTouchEvent", json!({"type": kind, "touchPoints": fingers}));
        }
        self.run("settled()");
    }

    fn send(&mut self, method: &str, parameters: Value) {
        self.sent += 1;
        let mut request = json!({"id": self.sent, "method": method, "params": parameters});
        if let Some(session) = &self.session {
            request["sessionId"] = session.clone();
        }
        self.commands.write_all(format!("{request}\0").as_bytes()).unwrap();
    }

    /// Fails if the page has thrown an error meanwhile.
    fn call(&mut self, method: &str, parameters: Value) -> Value {
        self.send(method, parameters);
        loop {
            let mut bytes = Vec::new();
            self.answers.read_until(0, &mut bytes).unwrap();
            assert_eq!(bytes.pop(), Some(0), "the browser has gone");
            let mut message: Value = serde_json::from_slice(&bytes).unwrap();
            assert_ne!(message["method"], "Runtime.exceptionThrown", "{message}");
            if message["id"] == self.sent {
                assert!(message["error"].is_null(), "{method}: {message}");
                return message["result"].take();
            }
        }
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Asked to close, it also ends its helpers. If it cannot be asked, it has gone already.
        let _ = self.commands.write_all(b"{\"id\": 0, \"method\": \"Browser.close\"}\0");
        let _ = self.process.wait();
    }
}
