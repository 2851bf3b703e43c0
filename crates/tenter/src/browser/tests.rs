//! The browser as a reader meets it: keys in, screens out.

use proptest::prelude::*;
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::crossterm::event::{Event, KeyCode};
use ratatui::style::Color;
use tenter_inventory::Query;
use tenter_inventory::fixture::{Home, PROJECT, on_stop};

use super::draw::draw;
use super::keys::{Request, request};
use super::listing::Item;
use super::state::{Action, Pane, State, Viewport};

struct Reader {
    state: State,
    terminal: Terminal<TestBackend>,
    has_colour: bool,
}

impl Reader {
    fn new(home: &Home, words: &[&str], width: u16, height: u16) -> Self {
        let query = Query::parse(&words.iter().copied().map(String::from).collect::<Vec<_>>());
        let terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
        Self { state: State::new(home.inventory(), query), terminal, has_colour: true }
    }

    fn draw(&mut self) -> Viewport {
        let mut viewport = Viewport::default();
        self.terminal.draw(|frame| viewport = draw(frame, &self.state, self.has_colour)).unwrap();
        viewport
    }

    fn act(&mut self, action: Action) -> &mut Self {
        let viewport = self.draw();
        self.state.apply(action, viewport);
        self
    }

    /// `⏎`, `⎋`, `⌫` and `⇥` stand for their keys.
    fn press(&mut self, keys: &str) -> &mut Self {
        for key in keys.chars() {
            let code = match key {
                '⏎' => KeyCode::Enter,
                '⎋' => KeyCode::Esc,
                '⌫' => KeyCode::Backspace,
                '⇥' => KeyCode::Tab,
                typed => KeyCode::Char(typed),
            };
            if let Some(Request::Act(action)) = request(&Event::Key(code.into()), self.state.mode) {
                self.act(action);
            }
        }
        self
    }

    fn save(&mut self, home: &Home, text: &str) -> &mut Self {
        home.write(PROJECT, text);
        self.act(Action::Loaded(Box::new(home.inventory())))
    }

    fn screen(&mut self) -> String {
        // Unlike a terminal, the backend keeps what a wide character covers.
        self.terminal.clear().unwrap();
        self.draw();
        tenter_testing::slashed(&self.terminal.backend().to_string())
    }

    fn selected(&self) -> Option<String> {
        let Item::Hook(entry) = self.state.selected()? else { return None };
        Some(entry.hook.handler.label().into())
    }
}

#[test]
fn screens() {
    let home = Home::sample();
    for (name, (width, height), keys) in [
        ("opening", (80, 24), ""),
        ("wide", (140, 40), "ljjjj"),
        ("dropped_hook", (80, 24), "/npm⏎⏎"),
        ("session_end", (80, 24), "jjjlG"),
        ("frontmatter", (80, 24), "/skill:"),
        ("escapes", (80, 24), "/prettier⏎"),
        ("empty_event", (80, 24), "G"),
        ("nothing_found", (80, 12), "/PreTolUse"),
        ("file_findings", (80, 14), "j"),
        ("help", (80, 24), "?"),
        ("narrow", (40, 10), "lj"),
    ] {
        let screen = Reader::new(&home, &[], width, height).press(keys).screen();
        insta::assert_snapshot!(name, screen);
    }
}

#[test]
fn no_hooks_at_all() {
    insta::assert_snapshot!(Reader::new(&Home::empty(), &[], 80, 16).screen());
}

#[test]
fn an_event_on_the_command_line_opens_there() {
    let reader = Reader::new(&Home::sample(), &["sessionend", "bye"], 80, 24);
    assert_eq!((reader.state.focus(), reader.selected().unwrap()), (Pane::Hooks, "say bye".into()));
}

#[test]
fn clearing_a_search_stays_on_what_it_found() {
    let mut reader = Reader::new(&Home::sample(), &[], 80, 24);
    reader.press("/auditq⌫⏎⎋");
    assert!(reader.state.search.is_empty());
    assert_eq!(reader.selected().unwrap(), "http://localhost:9000/audit");
}

#[test]
fn the_selection_follows_its_hook_through_edits_and_a_half_written_file() {
    let home = Home::empty();
    home.write(PROJECT, &on_stop(&["a", "b", "c"]));
    let mut reader = Reader::new(&home, &["Stop"], 80, 24);
    assert_eq!(
        reader.press("j").save(&home, &on_stop(&["new", "a", "b"])).selected().unwrap(),
        "b"
    );

    assert_eq!(reader.save(&home, r#"{"hooks": {"St"#).selected(), None);
    assert!(reader.screen().contains("error[config-shape]"));
    assert_eq!(reader.save(&home, &on_stop(&["a", "b2", "c"])).selected().unwrap(), "b2");
    assert_eq!(reader.state.focus(), Pane::Hooks);
}

#[test]
fn stale_hooks_are_hidden_while_nothing_loads() {
    let home = Home::sample();
    let mut reader = Reader::new(&home, &[], 80, 24);
    let screen = reader.act(Action::Unloadable("the client does not start".into())).screen();
    assert!(screen.contains("the client does not start") && !screen.contains("sync-notes"));
    assert!(reader.save(&home, "{}").screen().contains("sync-notes"));
}

#[test]
fn all_of_a_long_command_can_be_reached() {
    let home = Home::empty();
    home.write(PROJECT, &on_stop(&[&format!("{}LAST", "word ".repeat(2000))]));
    let mut reader = Reader::new(&home, &[], 80, 24);
    assert!(!reader.press("ll").screen().contains("LAST"));
    let bottom = reader.press("G").screen();
    assert!(bottom.contains("LAST"));
    assert_ne!(reader.press("jjjk").screen(), bottom, "scrolling stops at the end");
}

#[test]
fn a_row_that_is_short_of_room_keeps_the_scripts_name() {
    let home = Home::empty();
    home.write(PROJECT, &on_stop(&[r#"bash "${CLAUDE_PROJECT_DIR}/.claude/hooks/lint.sh" -q"#]));
    assert!(Reader::new(&home, &[], 80, 24).screen().contains(" lint.sh -q"));
}

#[test]
fn without_colour_the_text_is_the_same() {
    let mut reader = Reader::new(&Home::sample(), &[], 80, 24);
    let coloured = reader.screen();
    reader.has_colour = false;
    assert_eq!(reader.screen(), coloured);
    let cells = reader.terminal.backend().buffer().content();
    assert!(cells.iter().all(|cell| (cell.fg, cell.bg) == (Color::Reset, Color::Reset)));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, ..super::seeded() })]

    #[test]
    fn any_keys_at_any_size_leave_a_selection_on_an_inert_screen(
        keys in "[jkllhgG /?e漢⏎⏎⎋⌫⇥]{0,14}",
        width in prop_oneof![1..24_u16, 24..100_u16],
        height in 0..18_u16,
    ) {
        let mut reader = Reader::new(&Home::sample(), &[], width, height);
        let screen = reader.press(&keys).screen();
        prop_assert!(!screen.contains('\x1b'));
        prop_assert_eq!(reader.state.selected().is_none(), reader.state.current().slots.is_empty());
    }
}
