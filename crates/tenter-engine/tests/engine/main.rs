//! The engine through its public API, with real processes and servers on loopback. What the real
//! client was seen to do is replayed in the `tenter` crate's conformance tests.

#[cfg(feature = "http")]
mod agent_example;
mod bad_hooks;
mod callbacks;
#[cfg(feature = "http")]
mod https;
mod large_events;
#[cfg(feature = "mcp")]
mod mcp;
#[cfg(feature = "model")]
mod models;
mod results;
#[cfg(feature = "schema")]
mod schemas;
mod session;
mod support;
// A host keeps no standbys on Windows.
#[cfg(target_os = "linux")]
mod warm;
#[cfg(feature = "watch")]
mod watching;
