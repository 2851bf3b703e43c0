//! The methods that are answered at once, and the reading of every method's `params`.

use std::sync::atomic::Ordering;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tenter_engine::Event;
use tenter_engine::answer::PermissionUpdate;
use tenter_engine::event::Outline;

use super::Server;
use super::message::RpcError;

#[derive(Deserialize)]
struct Named {
    name: String,
}

#[derive(Deserialize)]
struct Updates {
    updates: Vec<PermissionUpdate>,
}

#[derive(Deserialize)]
struct Switch {
    on: bool,
}

pub(super) fn read<T: DeserializeOwned>(mut params: Outline) -> Result<T, RpcError> {
    // The parser leaves long strings undecoded, and only an event can be used that way.
    params.texts.restore(&mut params.value);
    serde_json::from_value(params.value)
        .map_err(|error| RpcError::new(RpcError::INVALID_PARAMS, format!("bad `params`: {error}")))
}

pub(super) fn event(Outline { mut value, texts }: Outline) -> Result<Event, RpcError> {
    let event = value
        .get_mut("event")
        .ok_or_else(|| RpcError::new(RpcError::INVALID_PARAMS, "`params.event` is missing"))?;
    Ok(Event::try_from(Outline { value: event.take(), texts })?)
}

impl Server {
    pub(super) fn call(&self, method: &str, params: Outline) -> Result<Value, RpcError> {
        let session = &self.session;
        match method {
            "explain" => return Ok(json!(session.explain(&event(params)?)?)),
            "session" => {
                let findings = session.config().findings().to_vec();
                return Ok(json!({
                    "session_id": session.id(),
                    "permission_mode": session.permission_mode(),
                    "env_script": session.env_script(),
                    "findings": findings,
                }));
            }
            "standbys" => return Ok(json!(session.standbys())),
            "add_callback" => session.add_callback(self.callbacks.hook(read(params)?)?),
            "activate_skill" => session.activate_skill(&read::<Named>(params)?.name)?,
            "update_permissions" => {
                session.update_permissions(&read::<Updates>(params)?.updates)?
            }
            "observe" => self.observing.store(read::<Switch>(params)?.on, Ordering::Relaxed),
            _ => {
                return Err(RpcError::new(
                    RpcError::NO_METHOD,
                    format!("there is no method `{method}`"),
                ));
            }
        }
        Ok(Value::Null)
    }
}
