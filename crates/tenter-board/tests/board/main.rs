//! A real server on loopback, called as devices, scripts, hooks and strangers would call it.

mod adapter;
mod answers;
mod doors;
mod lan;
mod support;
mod watching;
