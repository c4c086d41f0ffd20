//! A server of tools in the Model Context Protocol, over lines of JSON.
//!
//! Each call has a thread, so that pings, cancellations and the client's answers are read meanwhile.

use std::collections::HashMap;
use std::io::{self, BufRead, Write};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use serde_json::{Value, json};

use crate::process::Cancel;

/// The versions whose tools are as here, oldest first.
const VERSIONS: [&str; 4] = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"];
const TICK: Duration = Duration::from_millis(25);
const PARSE_ERROR: i32 = -32700;
const NO_SUCH_METHOD: i32 = -32601;

/// What a server offers.
pub trait Tools: Sync {
    /// Each tool, with its `name`, `description` and `inputSchema`.
    fn list(&self) -> Vec<Value>;

    /// The text for the model. An error is shown to it as a failed call.
    fn call(&self, call: &Call<'_>) -> Result<String, String>;

    /// What the client may tell its model about the server.
    fn instructions(&self) -> Option<String> {
        None
    }
}

/// One call of a tool.
pub struct Call<'a> {
    /// The tool's name.
    pub name: &'a str,
    /// Its arguments, unchecked.
    pub arguments: &'a Value,
    /// The request's `_meta`, where clients put their own id for the call.
    pub meta: &'a Value,
    /// Is set when the client gives up the call, or goes away.
    pub cancel: &'a Cancel,
    peer: &'a Peer,
    result_meta: OnceLock<Value>,
}

impl Call<'_> {
    /// What the client said of itself: its `clientInfo` and its `capabilities`.
    pub fn client(&self) -> &Value {
        self.peer.client.get().unwrap_or(&Value::Null)
    }

    /// Gives the result a `_meta`, which is for the client and not for its model.
    pub fn annotate(&self, meta: Value) {
        let _ = self.result_meta.set(meta);
    }

    /// Tells how the call goes, if the client has asked for that.
    pub fn progress(&self, message: &str) {
        if let Some(token) = self.meta.get("progressToken") {
            let params =
                json!({"progressToken": token, "progress": self.peer.count(), "message": message});
            self.peer.send(json!({"method": "notifications/progress", "params": params}));
        }
    }

    /// Asks the client, as with `elicitation/create`, and waits for its result.
    pub fn request(&self, method: &str, params: Value) -> Result<Value, String> {
        let id = self.peer.count();
        let (sender, receiver) = mpsc::channel();
        locked(&self.peer.asked).insert(id, sender);
        self.peer.send(json!({"id": id, "method": method, "params": params}));
        while !self.cancel.is_cancelled() {
            match receiver.recv_timeout(TICK) {
                Ok(mut answer) if answer.get("result").is_some() => {
                    return Ok(answer["result"].take());
                }
                Ok(answer) => {
                    return Err(answer["error"]["message"].as_str().unwrap_or("no result").into());
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        locked(&self.peer.asked).remove(&id);
        self.peer.send(json!({"method": "notifications/cancelled", "params": {"requestId": id}}));
        Err("the call was cancelled".into())
    }
}

struct Peer {
    output: Mutex<Box<dyn Write + Send>>,
    client: OnceLock<Value>,
    counter: AtomicU64,
    /// The server's requests that wait for an answer.
    asked: Mutex<HashMap<u64, mpsc::Sender<Value>>>,
}

impl Peer {
    fn count(&self) -> u64 {
        self.counter.fetch_add(1, Ordering::SeqCst)
    }

    /// A client that has gone is noticed by the end of its input.
    fn send(&self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        let mut output = locked(&self.output);
        let _ = output.write_all(format!("{message}\n").as_bytes()).and_then(|()| output.flush());
    }

    fn refuse(&self, id: &Value, code: i32, message: &str) {
        self.send(json!({"id": id, "error": {"code": code, "message": message}}));
    }

    fn greet(&self, params: &Value, tools: &dyn Tools) -> Value {
        let _ = self.client.set(params.clone());
        let known = VERSIONS.iter().find(|&&version| params["protocolVersion"] == version);
        let mut greeting = json!({
            "protocolVersion": known.or(VERSIONS.last()),
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "wf", "version": env!("CARGO_PKG_VERSION")},
        });
        if let Some(instructions) = tools.instructions() {
            greeting["instructions"] = instructions.into();
        }
        greeting
    }

    fn answer_call(&self, request: &Value, cancel: &Cancel, tools: &dyn Tools) {
        let params = &request["params"];
        let call = Call {
            name: params["name"].as_str().unwrap_or_default(),
            arguments: &params["arguments"],
            meta: &params["_meta"],
            cancel,
            peer: self,
            result_meta: OnceLock::new(),
        };
        // Without an answer, the client would wait for as long as it allows a call.
        let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| tools.call(&call)))
            .unwrap_or_else(|_| Err("wf crashed during this call.".into()));
        if !cancel.is_cancelled() {
            let (Ok(text) | Err(text)) = &result;
            let content = json!([{"type": "text", "text": text}]);
            let mut result = json!({"content": content, "isError": result.is_err()});
            if let Some(meta) = call.result_meta.into_inner() {
                result["_meta"] = meta;
            }
            self.send(json!({"id": request["id"], "result": result}));
        }
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Answers a client until its `input` ends. Calls that are then running are cancelled and waited for.
pub fn serve(
    input: impl BufRead,
    output: impl Write + Send + 'static,
    tools: &dyn Tools,
) -> io::Result<()> {
    let peer = &Peer {
        output: Mutex::new(Box::new(output)),
        client: OnceLock::new(),
        counter: AtomicU64::new(1),
        asked: Mutex::default(),
    };
    let running = &Mutex::new(HashMap::<String, Cancel>::new());
    std::thread::scope(|scope| {
        let ending = input.split(b'\n').try_for_each(|line| {
            let line = line?;
            let Ok(message) = serde_json::from_slice::<Value>(&line) else {
                if !line.trim_ascii().is_empty() {
                    peer.refuse(&Value::Null, PARSE_ERROR, "that is not JSON");
                }
                return Ok(());
            };
            let (id, params) = (&message["id"], &message["params"]);
            let reply = |result| peer.send(json!({"id": id, "result": result}));
            match message["method"].as_str() {
                None => {
                    if let Some(asker) = id.as_u64().and_then(|id| locked(&peer.asked).remove(&id))
                    {
                        let _ = asker.send(message);
                    }
                }
                Some("notifications/cancelled") => {
                    locked(running).get(&params["requestId"].to_string()).map(Cancel::cancel);
                }
                Some(_) if id.is_null() => {}
                Some("initialize") => reply(peer.greet(params, tools)),
                Some("ping") => reply(json!({})),
                Some("tools/list") => reply(json!({"tools": tools.list()})),
                Some("tools/call") => {
                    let cancel = Cancel::default();
                    locked(running).insert(id.to_string(), cancel.clone());
                    scope.spawn(move || {
                        peer.answer_call(&message, &cancel, tools);
                        locked(running).remove(&message["id"].to_string());
                    });
                }
                Some(_) => peer.refuse(id, NO_SUCH_METHOD, "no such method"),
            }
            Ok(())
        });
        locked(running).values().for_each(Cancel::cancel);
        ending
    })
}

#[cfg(test)]
mod tests {
    use std::io::BufReader;
    use std::os::unix::net::UnixStream;

    use super::*;

    struct Asker;

    impl Tools for Asker {
        fn list(&self) -> Vec<Value> {
            vec![json!({"name": "ask"})]
        }

        fn call(&self, call: &Call<'_>) -> Result<String, String> {
            call.progress("asking");
            Ok(call.request("elicitation/create", call.arguments.clone())?["action"].to_string())
        }
    }

    #[test]
    fn a_call_can_ask_the_client_and_ends_when_it_is_cancelled_or_the_client_goes() {
        let (client, server) = UnixStream::pair().unwrap();
        let input = BufReader::new(server.try_clone().unwrap());
        let serving = std::thread::spawn(move || serve(input, server, &Asker));
        let mut lines = BufReader::new(&client).lines();
        let mut hear = || serde_json::from_str::<Value>(&lines.next().unwrap().unwrap()).unwrap();
        let say = |message: Value| writeln!(&client, "{message}").unwrap();

        say(json!({"id": 0, "method": "server/discover"}));
        assert_eq!(hear()["error"]["code"], NO_SUCH_METHOD);
        say(json!({"id": 1, "method": "initialize", "params": {"protocolVersion": VERSIONS[1]}}));
        assert_eq!(hear()["result"]["protocolVersion"], VERSIONS[1]);
        say(json!({"method": "notifications/initialized"}));

        say(json!({"id": 2, "method": "tools/call", "params": {"_meta": {"progressToken": 7}}}));
        assert_eq!(hear()["params"]["progressToken"], 7);
        let question = hear();
        say(json!({"id": 3, "method": "ping"}));
        assert_eq!(hear()["id"], 3);
        say(json!({"id": question["id"], "result": {"action": "accept"}}));
        assert_eq!(hear()["result"]["content"][0]["text"], "\"accept\"");

        say(json!({"id": "a", "method": "tools/call"}));
        let question = hear();
        say(json!({"method": "notifications/cancelled", "params": {"requestId": "a"}}));
        assert_eq!(hear()["params"]["requestId"], question["id"]);

        say(json!({"id": 4, "method": "tools/call"}));
        assert_eq!(hear()["method"], "elicitation/create");
        client.shutdown(std::net::Shutdown::Both).unwrap();
        serving.join().unwrap().unwrap();
    }
}
