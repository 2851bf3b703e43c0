//! The link to a real keypad over USB, through `hidapi`.

use std::io;
use std::time::Duration;

use hidapi::{HidApi, HidDevice, HidResult};

use super::Link;
use super::reports::{CONTROL, DISPLAY, IMAGE};

const ID: (u16, u16) = (0x046d, 0xc354);
const USAGE_PAGE: u16 = 0xff43;
const USAGES: [(u8, u16); 3] = [(CONTROL, 0x1a02), (DISPLAY, 0x1a08), (IMAGE, 0x1a10)];

/// Each handle with the reports that it carries. Linux has one for all, Windows one for each.
pub(super) struct Usb(Vec<(HidDevice, Vec<u8>)>);

pub(super) fn open() -> HidResult<Option<Usb>> {
    let api = HidApi::new()?;
    let (mut paths, mut handles) = (Vec::new(), Vec::new());
    for (report, usage) in USAGES {
        let Some(found) = api.device_list().find(|device| {
            (device.vendor_id(), device.product_id()) == ID
                && (device.usage_page(), device.usage()) == (USAGE_PAGE, usage)
        }) else {
            return Ok(None);
        };
        let at = paths.iter().position(|path| *path == found.path()).unwrap_or(paths.len());
        if at == paths.len() {
            paths.push(found.path());
            handles.push((found.open_device(&api)?, Vec::new()));
        }
        handles[at].1.push(report);
    }
    Ok(Some(Usb(handles)))
}

impl Link for Usb {
    fn write(&mut self, report: &[u8]) -> io::Result<()> {
        let handle = self.0.iter().find(|(_, ids)| ids.iter().any(|id| report.first() == Some(id)));
        let (handle, _) = handle.ok_or(io::ErrorKind::InvalidInput)?;
        handle.write(report).map(drop).map_err(io::Error::other)
    }

    fn read(&mut self, wait: Duration) -> io::Result<Option<Vec<u8>>> {
        let speaking: Vec<_> = self.0.iter().filter(|(_, ids)| *ids != [IMAGE]).collect();
        // Several handles cannot be waited on together, so they take short turns.
        let wait = wait.as_millis().max(1) as i32;
        let turn = if speaking.len() == 1 { wait } else { 2 };
        let mut buffer = [0; 64];
        for (handle, _) in speaking.iter().cycle().take(speaking.len().max((wait / turn) as usize))
        {
            match handle.read_timeout(&mut buffer, turn).map_err(io::Error::other)? {
                0 => {}
                length => return Ok(Some(buffer[..length].to_vec())),
            }
        }
        Ok(None)
    }
}
