//! Drawing the nine keys as one JPEG, which is what the device takes.

use jpeg_encoder::{ColorType, Encoder, EncodingError, SamplingFactor};
use tiny_skia::{
    Color, FillRule, GradientStop, Paint, PathBuilder, Pixmap, Point, RadialGradient, Rect,
    SpreadMode, Transform,
};

use crate::{Face, Role, State, font};

/// A key's side, in pixels.
const SIDE: f32 = 118.0;
const SMALL: f32 = 13.0;
const LEADING: f32 = 15.5;
const INK: u32 = 0xf4f1ea;
const DARK_INK: u32 = 0x14110a;

/// A rectangle on the panel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Area {
    pub(crate) x: u16,
    pub(crate) y: u16,
    pub(crate) width: u16,
    pub(crate) height: u16,
}

impl Area {
    /// The smallest area that holds all the keys.
    pub(crate) fn around(keys: &[Self; 9]) -> Self {
        let (mut x, mut y, mut right, mut bottom) = (u16::MAX, u16::MAX, 0, 0);
        for key in keys {
            (x, y) = (x.min(key.x), y.min(key.y));
            (right, bottom) = (right.max(key.x + key.width), bottom.max(key.y + key.height));
        }
        Self { x, y, width: right - x, height: bottom - y }
    }
}

/// Whether the face looks different from one `beat` to the next.
pub(crate) fn moves(face: &Face) -> bool {
    face.state.is_some_and(State::is_mid_turn)
}

/// A baseline JPEG of [`Area::around`] the keys: the best of a few qualities that fits in `limit`
/// bytes, or else the worst.
pub(crate) fn jpeg(
    faces: &[Face; 9],
    keys: &[Area; 9],
    beat: u64,
    limit: usize,
) -> Result<Vec<u8>, EncodingError> {
    let all = Area::around(keys);
    let mut pixmap = Pixmap::new(all.width.into(), all.height.into())
        .ok_or(EncodingError::ZeroImageDimensions { width: all.width, height: all.height })?;
    pixmap.fill(Color::BLACK);
    for (face, key) in faces.iter().zip(keys) {
        let place =
            Transform::from_scale(f32::from(key.width) / SIDE, f32::from(key.height) / SIDE)
                .post_translate((key.x - all.x).into(), (key.y - all.y).into());
        Canvas { pixmap: &mut pixmap, place }.face(face, beat);
    }

    let mut bytes = Vec::new();
    for quality in [88, 70, 45, 20] {
        bytes.clear();
        let mut encoder = Encoder::new(&mut bytes, quality);
        encoder.set_sampling_factor(SamplingFactor::R_4_2_0);
        encoder.encode(pixmap.data(), all.width, all.height, ColorType::Rgba)?;
        if bytes.len() <= limit {
            break;
        }
    }
    Ok(bytes)
}

fn colour(rgb: u32, opacity: f32) -> Color {
    let [_, red, green, blue] = rgb.to_be_bytes();
    Color::from_rgba8(red, green, blue, (opacity * 255.0) as u8)
}

fn solid(rgb: u32, opacity: f32) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color(colour(rgb, opacity));
    paint
}

fn hue(state: State) -> u32 {
    match state {
        State::Thinking => 0xa58bff,
        State::Tool => 0x4cb8ff,
        State::Permission => 0xffb224,
        State::Question => 0xff7ab8,
        State::Done => 0x3ecf8e,
        State::Error => 0xff6b61,
        State::Idle => 0x8d93a1,
    }
}

struct Canvas<'a> {
    pixmap: &'a mut Pixmap,
    place: Transform,
}

impl Canvas<'_> {
    fn face(&mut self, face: &Face, beat: u64) {
        let (ground, ink) = match face.role {
            Role::Blank => return,
            Role::Session | Role::Text => (0x101218, INK),
            Role::Control | Role::Option => (0x2a2e3a, INK),
            Role::Waiting => (hue(State::Permission), DARK_INK),
            Role::Chosen => (hue(State::Question), DARK_INK),
            Role::Deny => (0xb3261e, INK),
            Role::Allow => (0x13784c, INK),
        };
        self.fill_from_below(100, &solid(ground, 1.0));
        if let Some(state) = face.state {
            self.orb(hue(state), if moves(face) { beat } else { 0 });
        }
        self.fill_from_below(face.progress, &solid(0xffffff, 0.35));

        match face.role {
            Role::Session => {
                self.text(&face.title, 14.0, Some(4.0), 19.0, ink);
                let (state, words) = face.lines.split_at(face.lines.len().min(1));
                self.lines(state, Some(4.0), 37.0, face.state.map_or(ink, hue));
                self.lines(words, Some(4.0), 78.0, ink);
            }
            Role::Text | Role::Option | Role::Chosen => {
                self.lines(&face.lines, Some(4.0), 17.0, ink)
            }
            _ => {
                let title = if face.title.is_empty() { 0.0 } else { 24.0 };
                let top = (SIDE - title - LEADING * face.lines.len() as f32) / 2.0;
                let fitting = (SIDE - 18.0) / font::ADVANCE / face.title.chars().count() as f32;
                self.text(&face.title, fitting.min(22.0), None, top + 18.0, ink);
                self.lines(&face.lines, None, top + title + 12.0, ink);
            }
        }
    }

    fn fill_from_below(&mut self, percent: u8, paint: &Paint) {
        // The window of a key is a little larger than the area that the device gives for it.
        let side = SIDE + 16.0;
        let height = side * f32::from(percent) / 100.0;
        if let Some(rect) = Rect::from_xywh(-8.0, SIDE + 8.0 - height, side, height) {
            self.pixmap.fill_rect(rect, paint, self.place, None);
        }
    }

    fn orb(&mut self, rgb: u32, beat: u64) {
        let radius = 50.0 + 8.0 * ((beat % 12) as f32 / 12.0 * std::f32::consts::TAU).sin();
        let centre = Point::from_xy(SIDE / 2.0, SIDE / 2.0);
        let stops = [(0.0, 0.85), (0.35, 0.45), (1.0, 0.0)]
            .map(|(at, opacity)| GradientStop::new(at, colour(rgb, opacity)));
        let (mode, still) = (SpreadMode::Pad, Transform::identity());
        if let Some(shader) =
            RadialGradient::new(centre, 0.0, centre, radius, stops.into(), mode, still)
            && let Some(circle) = PathBuilder::from_circle(centre.x, centre.y, radius)
        {
            let paint = Paint { shader, ..Paint::default() };
            self.pixmap.fill_path(&circle, &paint, FillRule::Winding, self.place, None);
        }
    }

    fn lines(&mut self, lines: &[String], left: Option<f32>, baseline: f32, ink: u32) {
        for (row, line) in lines.iter().enumerate() {
            self.text(line, SMALL, left, baseline + LEADING * row as f32, ink);
        }
    }

    /// Centred, unless `left` is given.
    fn text(&mut self, line: &str, size: f32, left: Option<f32>, baseline: f32, ink: u32) {
        let width = font::ADVANCE * size * line.chars().count() as f32;
        if let Some(path) =
            font::outline(line, size, left.unwrap_or((SIDE - width) / 2.0), baseline)
        {
            self.pixmap.fill_path(&path, &solid(ink, 1.0), FillRule::Winding, self.place, None);
        }
    }
}
