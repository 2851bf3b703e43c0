//! Taking over the terminal, and giving it back however the browser ends.

use std::io::{self, BufWriter, Stdout};
use std::mem::ManuallyDrop;

use ratatui::Terminal;
use ratatui::backend::CrosstermBackend;
use ratatui::crossterm::terminal::{self, EnterAlternateScreen, LeaveAlternateScreen};
use ratatui::crossterm::{cursor, execute};

use super::draw::draw;
use super::state::{State, Viewport};

pub(super) struct Screen {
    /// Its own `drop` prints, and so panics, if the terminal has hung up.
    terminal: ManuallyDrop<Terminal<CrosstermBackend<BufWriter<Stdout>>>>,
    has_colour: bool,
}

impl Screen {
    pub(super) fn open() -> io::Result<Self> {
        let backend = CrosstermBackend::new(BufWriter::new(io::stdout()));
        let screen = Self {
            terminal: ManuallyDrop::new(Terminal::new(backend)?),
            has_colour: anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never,
        };
        // A panic's message must land on the screen that stays.
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            leave();
            report(panic);
        }));
        enter()?;
        Ok(screen)
    }

    pub(super) fn draw(&mut self, state: &State) -> io::Result<Viewport> {
        let mut viewport = Viewport::default();
        self.terminal.draw(|frame| viewport = draw(frame, state, self.has_colour))?;
        Ok(viewport)
    }

    /// Ctrl-Z, which a raw terminal does not act on by itself.
    pub(super) fn suspend(&mut self) -> io::Result<()> {
        if tenter_system::own::CAN_SUSPEND {
            leave();
            tenter_system::own::suspend()?;
            enter()?;
            // Forgets what was on the screen.
            let size = self.terminal.size()?;
            self.terminal.resize(size.into())?;
        }
        Ok(())
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        leave();
    }
}

fn enter() -> io::Result<()> {
    terminal::enable_raw_mode()?;
    execute!(io::stdout(), EnterAlternateScreen)
}

/// Leaving twice would move the cursor back over a panic's message. If the terminal is gone, there
/// is nothing to restore.
fn leave() {
    if terminal::is_raw_mode_enabled().unwrap_or(true) {
        _ = terminal::disable_raw_mode();
        _ = execute!(io::stdout(), LeaveAlternateScreen, cursor::Show);
    }
}
