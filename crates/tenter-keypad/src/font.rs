//! The one typeface on the keys: Hack, in which every character is equally wide.

use std::sync::LazyLock;

use tiny_skia::{Path, PathBuilder, Transform};
use ttf_parser::{Face, GlyphId, OutlineBuilder};

static FACE: LazyLock<Face<'static>> = LazyLock::new(|| {
    Face::parse(epaint_default_fonts::HACK_REGULAR, 0).expect("the embedded font is well formed")
});

/// A character's width, as a share of the font's size.
pub(crate) const ADVANCE: f32 = 0.602;

/// Whether the font draws `c` visibly, in a cell of its own.
pub(crate) fn is_drawable(c: char) -> bool {
    FACE.glyph_index(c).is_some_and(|glyph| {
        FACE.glyph_bounding_box(glyph).is_some() && FACE.glyph_hor_advance(glyph) > Some(0)
    })
}

/// The outline of one line whose baseline starts at (`x`, `y`).
pub(crate) fn outline(line: &str, size: f32, x: f32, y: f32) -> Option<Path> {
    let scale = size / f32::from(FACE.units_per_em());
    let mut pen = Pen { path: PathBuilder::new(), left: 0.0 };
    for c in line.chars() {
        FACE.outline_glyph(FACE.glyph_index(c).unwrap_or(GlyphId(0)), &mut pen);
        pen.left += ADVANCE * size / scale;
    }
    pen.path.finish()?.transform(Transform::from_row(scale, 0.0, 0.0, -scale, x, y))
}

struct Pen {
    path: PathBuilder,
    left: f32,
}

impl OutlineBuilder for Pen {
    fn move_to(&mut self, x: f32, y: f32) {
        self.path.move_to(self.left + x, y);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.path.line_to(self.left + x, y);
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        self.path.quad_to(self.left + x1, y1, self.left + x, y);
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        self.path.cubic_to(self.left + x1, y1, self.left + x2, y2, self.left + x, y);
    }

    fn close(&mut self) {
        self.path.close();
    }
}
