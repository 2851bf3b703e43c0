//! The driver for the Logitech MX Creative Keypad.
//!
//! Its maker publishes no specification. The bytes follow public captures and drivers, which
//! `docs/keypad.md` credits, and have been run against a simulated device only.

mod device;
mod reports;
#[cfg(test)]
mod simulated;
#[cfg(test)]
mod tests;
mod usb;

use std::convert::Infallible;
use std::io;
use std::time::{Duration, Instant};

use self::device::{Device, DeviceEvent};
use crate::{Decision, Input, Pad, Screen, Session, paint};

/// How long the loop waits for a key before it looks at the board again.
const TICK: Duration = Duration::from_millis(40);
/// The time between two frames of a session's animated orb.
const BEAT_MS: u64 = 200;

/// Carries HID reports, each with its report id as the first byte.
pub trait Link {
    /// Sends one report.
    fn write(&mut self, report: &[u8]) -> io::Result<()>;
    /// The next report, if one comes within `wait`.
    fn read(&mut self, wait: Duration) -> io::Result<Option<Vec<u8>>>;
}

/// The board, as a keypad needs it.
pub trait Host {
    /// The sessions now.
    fn sessions(&mut self) -> &[Session];
    /// Passes an answer on, or says why not.
    fn decide(&mut self, decision: Decision) -> Result<(), String>;
}

/// Why the keypad cannot be driven.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// It was unplugged, or may not be opened.
    #[error(transparent)]
    Link(#[from] io::Error),
    /// It did not reply in time.
    #[error("it does not reply")]
    Silent,
    /// It replied with an error code.
    #[error("it refused a request, with error {0}")]
    Refused(u8),
    /// It lacks a feature, or describes itself in a way that makes no sense.
    #[error("its firmware has no usable {0}")]
    Unsupported(&'static str),
    /// It keeps the display to itself, as it does for some seconds after it is plugged in.
    #[error("it is still starting")]
    Starting,
    /// The keys' picture could not be made.
    #[error("its picture could not be encoded: {0}")]
    Picture(#[from] jpeg_encoder::EncodingError),
}

/// Opens the keypad, if one is plugged in.
pub fn find() -> Result<Option<Box<dyn Link>>, Error> {
    let link = usb::open().map_err(io::Error::other)?;
    Ok(link.map(|link| Box::new(link) as Box<dyn Link>))
}

/// Runs the keypad until it is unplugged or fails.
pub fn drive(link: &mut dyn Link, host: &mut dyn Host) -> Result<Infallible, Error> {
    let mut device = Device::start(link)?;
    let mut pad = Pad::default();
    let started = Instant::now();
    let mut painted: Option<(Screen, u64)> = None;
    let mut input = Input { held: [].into(), at: 0, seen: u64::MAX };
    loop {
        let clock = || started.elapsed().as_millis() as u64;
        let before = clock();
        let event = device.next_event(TICK)?;
        // Silence proves only that the keys were down when the wait began, so a hold is timed to
        // then.
        input.at = if event.is_some() { clock() } else { before };
        match &event {
            Some(DeviceEvent::Keys { held, scene }) => {
                (input.held, input.seen) = (held.clone(), *scene)
            }
            Some(DeviceEvent::Standby) => {
                // Keys may have been released during the standby, and the picture is gone.
                input.held.clear();
                painted = None;
                device.take_over()?;
            }
            None => {}
        }

        let sessions = host.sessions().to_vec();
        let screen = pad.step(&sessions, &input, |decision| host.decide(decision));
        if event.is_some() {
            continue;
        }

        device.keep_awake()?;
        let beat = if screen.keys.iter().any(paint::moves) { input.at / BEAT_MS } else { 0 };
        let frame = (screen, beat);
        if painted.as_ref() != Some(&frame) {
            device.paint(&frame.0, beat)?;
            painted = Some(frame);
        }
    }
}
