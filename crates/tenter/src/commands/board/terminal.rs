//! What the board prints. A pairing code goes to a terminal and nowhere else: an agent can read a
//! file or a pipe.

use std::io::{self, BufRead, IsTerminal, Write};
use std::time::Duration;

use anstyle::{Ansi256Color, Style};
use anyhow::Result;
use tenter_board::keypad::News;
use tenter_board::{Board, Server};

use crate::render::style::{FAINT, GOOD, STRONG, WARNING};
use crate::render::{self, single_line};

/// Prints the board's address. From then on, Enter shows a pairing code and new devices are
/// announced.
pub(super) fn start(board: &Board, server: &Server, is_under_agent: bool) -> Result<()> {
    let address = server.address().to_owned();
    let is_unpaired = !board.is_paired_at(&address)?;
    let no_code = if is_under_agent {
        Some("an agent seems to have started this board")
    } else if !io::stdout().is_terminal() {
        Some("this output is not a terminal")
    } else {
        None
    };
    let bound = server.local_addr()?;
    render::print(|out| {
        writeln!(out, "The board is at {STRONG}{address}{STRONG:#}")?;
        if !address.ends_with(&bound.to_string()) {
            writeln!(out, "{FAINT}It listens on {bound}.{FAINT:#}")?;
        }
        if bound.ip().is_unspecified() {
            let port = bound.port();
            writeln!(out, "{FAINT}On this machine, http://127.0.0.1:{port} works too.{FAINT:#}")?;
        }
        if let Some(fingerprint) = server.fingerprint() {
            writeln!(out, "If a browser warns, go on only if it shows this SHA-256 fingerprint:")?;
            writeln!(out, "  {}\n  {}", &fingerprint[..47], &fingerprint[48..])?;
        } else if address.starts_with("http:") {
            writeln!(
                out,
                "{FAINT}Only this machine can reach it. For a phone, add --lan.{FAINT:#}"
            )?;
        }
        match no_code {
            Some(why) => writeln!(
                out,
                "{WARNING}No pairing code is shown{WARNING:#}, since {why}.\n\
                 To pair, run `tenter board` yourself in a terminal, or get a code from a paired device."
            ),
            None if is_unpaired => Ok(()),
            None => writeln!(out, "Press Enter to pair another device."),
        }
    })?;
    tokio::spawn(announce_pairings(board.clone()));
    if no_code.is_none() {
        let board = board.clone();
        std::thread::spawn(move || {
            if is_unpaired {
                show_code(&board, &address);
            }
            at_each_enter(|| show_code(&board, &address));
        });
    }
    Ok(())
}

pub(super) fn print_keypad_status(news: &News) {
    _ = render::print(|out| match news {
        News::Connected => writeln!(out, "{GOOD}The keypad is connected.{GOOD:#}"),
        News::Lost(why) => writeln!(out, "{WARNING}The keypad is not in use{WARNING:#}: {why}"),
    });
}

fn at_each_enter(mut act: impl FnMut()) {
    tenter_system::own::read_terminal_in_background();
    while io::stdin().is_terminal() {
        match io::stdin().lock().skip_until(b'\n') {
            Ok(1..) => act(),
            _ => std::thread::sleep(Duration::from_millis(500)),
        }
    }
}

fn show_code(board: &Board, address: &str) {
    let code = board.pairing_code();
    // `render` can strip colours, and the QR code would then be inverted on a dark terminal.
    let mut out = io::stdout().lock();
    _ = writeln!(
        out,
        "\n{}\nTo pair a device, scan this or open\n  {}\n\
         It works once, for 5 minutes. Press Enter for a new one.",
        draw_qr_code(&code.modules(address)),
        code.link(address),
    );
}

/// Black on white, two rows to a line, with the margin that scanners need.
fn draw_qr_code(modules: &[Vec<bool>]) -> String {
    const MARGIN: usize = 4;
    const INK: Style =
        Ansi256Color(16).on_default().bg_color(Some(anstyle::Color::Ansi256(Ansi256Color(231))));
    let is_dark = |row: usize, column: usize| {
        let row = modules.get(row.wrapping_sub(MARGIN));
        row.and_then(|row| row.get(column.wrapping_sub(MARGIN))) == Some(&true)
    };
    let side = modules.len() + 2 * MARGIN;
    let line = |row| {
        let cell = |column| match (is_dark(row, column), is_dark(row + 1, column)) {
            (true, true) => '█',
            (true, false) => '▀',
            (false, true) => '▄',
            (false, false) => ' ',
        };
        format!("  {INK}{}{INK:#}\n", (0..side).map(cell).collect::<String>())
    };
    (0..side).step_by(2).map(line).collect()
}

async fn announce_pairings(board: Board) {
    let mut pairings = board.pairings();
    while let Ok(text) = pairings.recv().await {
        // A terminal that is paused must not pause the board.
        let say =
            move || render::print(|out| writeln!(out, "{GOOD}{}{GOOD:#}", single_line(&text)));
        _ = tokio::task::spawn_blocking(say).await;
    }
}
