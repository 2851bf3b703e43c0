//! The protocol with one keypad: start-up, keep-alive, drawing pictures and reading keys.

use std::collections::{BTreeSet, VecDeque};
use std::time::{Duration, Instant};

use super::reports::{self, CONTROL, DISPLAY, Event, HOST_MODE, PAGE_BUTTONS};
use super::{Error, Link};
use crate::paint::{self, Area};
use crate::{Key, Screen};

const REPLY_TIMEOUT: Duration = Duration::from_secs(1);
/// With no ping for this long the device shows its logo, so a dead board leaves no prompt on it.
const LIFE_MS: u16 = 3000;
const PING_EVERY: Duration = Duration::from_secs(1);
/// The backlight can go out after a USB suspend while writes still succeed.
const LIGHT_EVERY: Duration = Duration::from_secs(30);
const BRIGHTNESS: u8 = 70;

#[derive(Debug, PartialEq)]
pub(super) enum DeviceEvent {
    /// Everything that is down, and the scene that the device had finished drawing by then.
    Keys {
        held: BTreeSet<Key>,
        scene: u64,
    },
    Standby,
}

/// The indices of the device's features, which differ with its firmware.
#[derive(Default)]
struct Features {
    keep_alive: u8,
    controls: u8,
    brightness: u8,
    display: u8,
}

pub(super) struct Device<'a> {
    link: &'a mut dyn Link,
    features: Features,
    areas: Option<[Area; 9]>,
    keys: Vec<Key>,
    buttons: Vec<Key>,
    /// What was heard while a reply was awaited.
    events: VecDeque<DeviceEvent>,
    scene: u64,
    pinged: Instant,
    lit: Instant,
}

impl<'a> Device<'a> {
    pub(super) fn start(link: &'a mut dyn Link) -> Result<Self, Error> {
        let mut device = Self {
            link,
            features: Features::default(),
            areas: None,
            keys: Vec::new(),
            buttons: Vec::new(),
            events: VecDeque::new(),
            scene: u64::MAX,
            pinged: Instant::now(),
            lit: Instant::now(),
        };
        device.features = Features {
            keep_alive: device.feature(CONTROL, 0x0008, "keep-alive")?,
            controls: device.feature(CONTROL, 0x1b04, "page buttons")?,
            brightness: device.feature(CONTROL, 0x8040, "brightness")?,
            display: device.feature(DISPLAY, 0x19a1, "display")?,
        };
        device.areas =
            reports::geometry(&device.call(DISPLAY, device.features.display, 1, &[1])?);
        device.take_over()?;
        Ok(device)
    }

    fn feature(&mut self, report: u8, id: u16, name: &'static str) -> Result<u8, Error> {
        let reply = self.call(report, 0, 0, &id.to_be_bytes())?;
        let index = reply.get(if report == DISPLAY { 2 } else { 0 });
        index.copied().filter(|&index| index != 0).ok_or(Error::Unsupported(name))
    }

    /// Claims the display and the page buttons, at the start and after a standby.
    pub(super) fn take_over(&mut self) -> Result<(), Error> {
        self.ping()?;
        self.call(DISPLAY, self.features.display, 4, &[HOST_MODE])?;
        if self.call(DISPLAY, self.features.display, 5, &[])?.first() != Some(&HOST_MODE) {
            return Err(Error::Starting);
        }
        for ([high, low], _) in PAGE_BUTTONS {
            self.call(CONTROL, self.features.controls, 3, &[high, low, 0x03])?;
        }
        self.light()
    }

    pub(super) fn keep_awake(&mut self) -> Result<(), Error> {
        if self.pinged.elapsed() >= PING_EVERY {
            self.ping()?;
        }
        if self.lit.elapsed() >= LIGHT_EVERY {
            self.light()?;
        }
        Ok(())
    }

    fn ping(&mut self) -> Result<(), Error> {
        self.pinged = Instant::now();
        self.call(CONTROL, self.features.keep_alive, 1, &LIFE_MS.to_be_bytes()).map(drop)
    }

    fn light(&mut self) -> Result<(), Error> {
        self.lit = Instant::now();
        self.call(CONTROL, self.features.brightness, 2, &[0, BRIGHTNESS]).map(drop)
    }

    /// Draws all nine keys as one picture, since nine small ones would ripple.
    pub(super) fn paint(&mut self, screen: &Screen, beat: u64) -> Result<(), Error> {
        let areas = self.areas.ok_or(Error::Unsupported("nine keys"))?;
        let jpeg = paint::jpeg(&screen.keys, &areas, beat, reports::MAX_JPEG)?;
        if jpeg.len() > reports::MAX_JPEG {
            return Err(Error::Unsupported("room for a picture"));
        }
        for report in reports::image(self.features.display, Area::around(&areas), &jpeg) {
            self.link.write(&report)?;
            self.reply([DISPLAY, report[1], report[2], report[3]])?;
        }
        self.scene = screen.scene;
        Ok(())
    }

    /// The next change of keys, or `None` if the device sends nothing for `wait`.
    pub(super) fn next_event(&mut self, wait: Duration) -> Result<Option<DeviceEvent>, Error> {
        while self.events.is_empty() {
            let Some(report) = self.link.read(wait)? else { break };
            self.note(&report);
        }
        Ok(self.events.pop_front())
    }

    fn note(&mut self, report: &[u8]) {
        match reports::event(report, self.features.display, self.features.controls) {
            Some(Event::Keys(keys)) => self.keys = keys,
            Some(Event::Buttons(buttons)) => self.buttons = buttons,
            Some(Event::Standby) => {
                self.keys.clear();
                self.buttons.clear();
                self.scene = u64::MAX;
                return self.events.push_back(DeviceEvent::Standby);
            }
            None => return,
        }
        let held = self.keys.iter().chain(&self.buttons).copied().collect();
        self.events.push_back(DeviceEvent::Keys { held, scene: self.scene });
    }

    /// Calls a function of the device, and returns the joined bodies of its reply's packets.
    fn call(
        &mut self,
        report: u8,
        feature: u8,
        function: u8,
        arguments: &[u8],
    ) -> Result<Vec<u8>, Error> {
        let request = reports::request(report, feature, function, arguments);
        self.link.write(&request)?;
        let mut body = Vec::new();
        for _ in 0..16 {
            let reply = self.reply([request[0], request[1], request[2], request[3]])?;
            body.extend(reply.iter().skip(if report == DISPLAY { 5 } else { 4 }));
            if report == CONTROL || !reports::continues(&reply) {
                break;
            }
        }
        Ok(body)
    }

    /// Waits for the report that begins with `head`. Key events that come first are queued.
    fn reply(&mut self, head: [u8; 4]) -> Result<Vec<u8>, Error> {
        let deadline = Instant::now() + REPLY_TIMEOUT;
        loop {
            let report = self.link.read(REPLY_TIMEOUT)?.ok_or(Error::Silent)?;
            match *report {
                _ if report.starts_with(&head) => return Ok(report),
                [id, 0xff, 0xff, feature, function, code, ..]
                    if [id, 0xff, feature, function] == head =>
                {
                    return Err(Error::Refused(code));
                }
                _ if Instant::now() > deadline => return Err(Error::Silent),
                _ => self.note(&report),
            }
        }
    }
}
