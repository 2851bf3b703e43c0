//! The keypad's reports, as bytes. Integers are big-endian.
//!
//! Each begins with its id, `ff`, a feature's index, and a byte that has the function in its high
//! half and the caller's own id in its low half. An event that the device sends unasked has 0
//! there.

use crate::paint::Area;
use crate::{Key, NEXT_PAGE, PREVIOUS_PAGE};

/// Keep-alive, page buttons and brightness.
pub(super) const CONTROL: u8 = 0x11;
/// The display and its keys. Its features are numbered apart from those of [`CONTROL`].
pub(super) const DISPLAY: u8 = 0x13;
/// Pictures.
pub(super) const IMAGE: u8 = 0x14;

const SOFTWARE_ID: u8 = 0x0e;
const IMAGE_SIZE: usize = 4095;
const IMAGE_HEAD: usize = 15;
/// What sixteen reports hold, the most that their index can count.
pub(super) const MAX_JPEG: usize = 16 * (IMAGE_SIZE - 5) - IMAGE_HEAD;

/// The mode in which the host draws.
pub(super) const HOST_MODE: u8 = 0xa0;
pub(super) const PAGE_BUTTONS: [([u8; 2], Key); 2] =
    [([0x01, 0xa1], PREVIOUS_PAGE), ([0x01, 0xa2], NEXT_PAGE)];

const FIRST: u8 = 0x80;
const LAST: u8 = 0x40;

/// A call of one function of a feature.
pub(super) fn request(report: u8, feature: u8, function: u8, arguments: &[u8]) -> Vec<u8> {
    let mut bytes = vec![report, 0xff, feature, function << 4 | SOFTWARE_ID];
    if report == DISPLAY {
        bytes.push(sequence(0, 1));
    }
    bytes.extend(arguments);
    bytes.resize(if report == CONTROL { 20 } else { 32 }, 0);
    bytes
}

fn sequence(index: usize, count: usize) -> u8 {
    let first = if index == 0 { FIRST } else { 0 };
    let last = if index + 1 == count { LAST } else { 0 };
    0x20 | first | last | index as u8
}

/// Whether more packets of this [`DISPLAY`] reply follow.
pub(super) fn continues(reply: &[u8]) -> bool {
    reply.get(4).is_some_and(|sequence| sequence & LAST == 0)
}

/// The reports that draw `jpeg`, which is at most [`MAX_JPEG`] bytes and as large as `area`.
pub(super) fn image(display: u8, area: Area, jpeg: &[u8]) -> Vec<Vec<u8>> {
    // Display 1, at once, one image, JPEG.
    let mut body = vec![1, 0, 1, 0];
    body.extend([area.x, area.y, area.width, area.height].map(u16::to_be_bytes).as_flattened());
    body.extend(&(jpeg.len() as u32).to_be_bytes()[1..]);
    body.extend(jpeg);

    let chunks = body.chunks(IMAGE_SIZE - 5);
    let count = chunks.len();
    let report = |(index, chunk): (usize, &[u8])| {
        let mut bytes = vec![IMAGE, 0xff, display, 2 << 4 | SOFTWARE_ID, sequence(index, count)];
        bytes.extend(chunk);
        bytes.resize(IMAGE_SIZE, 0);
        bytes
    };
    chunks.enumerate().map(report).collect()
}

/// Where the nine keys are, from the joined packets of the geometry reply.
pub(super) fn geometry(reply: &[u8]) -> Option<[Area; 9]> {
    let (head, keys) = reply.split_first_chunk::<9>()?;
    let number = |bytes: &[u8], at: usize| u16::from_be_bytes([bytes[at], bytes[at + 1]]);
    let inside = |start: u16, length: u16, panel: u16| {
        length > 0 && panel <= 1024 && start.checked_add(length).is_some_and(|end| end <= panel)
    };
    let keys =
        keys.chunks_exact(9).take(head[7].into()).map(|key| {
            let [x, y, width, height] = [1, 3, 5, 7].map(|at| number(key, at));
            (inside(x, width, number(head, 3)) && inside(y, height, number(head, 5)))
                .then_some(Area { x, y, width, height })
        });
    keys.collect::<Option<Vec<Area>>>()?.try_into().ok()
}

/// What the device sends without being asked.
#[derive(Debug, PartialEq)]
pub(super) enum Event {
    /// All of the nine keys that are down.
    Keys(Vec<Key>),
    /// All of the page buttons that are down.
    Buttons(Vec<Key>),
    /// It has taken the display back.
    Standby,
}

/// Reads an event, given the indices of the display and controls features.
pub(super) fn event(report: &[u8], display: u8, controls: u8) -> Option<Event> {
    match *report {
        // The fourth byte matters: the acknowledgement of an image looks like key 1 without it.
        [DISPLAY, 0xff, feature, 0x00, _, 0x01, ref keys @ ..] if feature == display => {
            let keys = keys.iter().copied().take_while(|&key| key != 0);
            Some(Event::Keys(keys.filter(|key| (1..=9).contains(key)).collect()))
        }
        [DISPLAY, 0xff, feature, 0x10, _, mode, ..] if feature == display && mode != HOST_MODE => {
            Some(Event::Standby)
        }
        [CONTROL, 0xff, feature, 0x00, ref ids @ ..] if feature == controls => {
            let down = |id: &[u8; 2]| ids.chunks(2).any(|found| found == id);
            let buttons = PAGE_BUTTONS.iter().filter(|(id, _)| down(id));
            Some(Event::Buttons(buttons.map(|&(_, key)| key).collect()))
        }
        _ => None,
    }
}
