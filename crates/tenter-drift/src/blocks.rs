//! Splitting a page into blocks: headings, paragraphs, list items, table rows and code.
//!
//! This goes by lines and not by CommonMark: the pages are MDX, where text that is indented inside
//! a `<Tab>` or a `<Note>` is still text.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Heading(usize),
    Paragraph,
    Item,
    Row,
    Code,
    /// A line that holds only a tag, such as `<Tab title="Linux">`.
    Tag,
}

#[derive(Debug)]
pub(crate) struct Block {
    pub(crate) kind: Kind,
    /// Its lines, counted from 0. For code, these are the lines inside the fences.
    pub(crate) lines: Range<usize>,
    /// The heading that it is under.
    pub(crate) section: Option<usize>,
    /// The item that holds it, or the paragraph whose colon introduces it.
    pub(crate) lead: Option<usize>,
    /// The first row of its table.
    pub(crate) header: Option<usize>,
}

/// A page, and its blocks. A block refers to others by their index.
pub(crate) struct Outline<'a> {
    /// With their line ends.
    pub(crate) lines: Vec<&'a str>,
    pub(crate) blocks: Vec<Block>,
}

impl<'a> Outline<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        let lines: Vec<_> = text.split_inclusive('\n').collect();
        let mut blocks = split(&lines);
        link(&mut blocks, &lines);
        Self { lines, blocks }
    }

    /// A block's lines, without quote marks and indentation.
    pub(crate) fn text(&self, block: &Block) -> impl Iterator<Item = &'a str> {
        self.lines[block.lines.clone()].iter().map(|line| bare(line))
    }

    /// A heading, without its `#` marks.
    pub(crate) fn title(&self, at: usize) -> String {
        let line = bare(self.lines[self.blocks[at].lines.start]);
        line.trim_start_matches('#').trim().to_owned()
    }

    /// The heading that a block is, or else is under.
    pub(crate) fn section_of(&self, at: usize) -> Option<usize> {
        let block = &self.blocks[at];
        if matches!(block.kind, Kind::Heading(_)) { Some(at) } else { block.section }
    }
}

/// A line without its indentation, quote marks and line ending.
fn bare(line: &str) -> &str {
    line.trim_start_matches([' ', '\t', '>']).trim_ascii_end()
}

/// What follows an item's bullet or number.
pub(crate) fn after_marker(line: &str) -> Option<&str> {
    let rest = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let marks: &[char] = if rest.len() < line.len() { &['.', ')'] } else { &['*', '-', '+'] };
    rest.strip_prefix(marks)?.strip_prefix(' ')
}

fn opening_fence(line: &str) -> Option<&str> {
    let mark = line.chars().next().filter(|c| matches!(c, '`' | '~'))?;
    let (fence, info) = line.split_at(line.len() - line.trim_start_matches(mark).len());
    (fence.len() >= 3 && !info.contains('`')).then_some(fence)
}

/// `None` for a line without words: a blank, a rule, a table's dashes, or a link's definition.
fn classify(line: &str) -> Option<Kind> {
    let level = line.bytes().take_while(|&byte| byte == b'#').count();
    let is_definition = line.starts_with('[')
        && line
            .split_once("]: ")
            .is_some_and(|(label, url)| !label.contains(']') && !url.contains(' '));
    if is_definition || line.bytes().all(|byte| b"|:-=*_ ".contains(&byte)) {
        None
    } else if (1..=6).contains(&level) && line[level..].starts_with(' ') {
        Some(Kind::Heading(level))
    } else if line.starts_with('|') {
        Some(Kind::Row)
    } else if line.starts_with('<') && line.find('>') == Some(line.len() - 1) {
        Some(Kind::Tag)
    } else {
        Some(if after_marker(line).is_some() { Kind::Item } else { Kind::Paragraph })
    }
}

fn split(lines: &[&str]) -> Vec<Block> {
    let mut blocks: Vec<Block> = Vec::new();
    let mut fence: Option<&str> = None;
    for (at, line) in lines.iter().map(|line| bare(line)).enumerate() {
        let block = |kind, lines| Block { kind, lines, section: None, lead: None, header: None };
        if let (Some(open), Some(code)) = (fence, blocks.last_mut()) {
            if line.starts_with(open) && opening_fence(line) == Some(line) {
                fence = None;
            } else {
                code.lines.end = at + 1;
            }
        } else if let Some(open) = opening_fence(line) {
            fence = Some(open);
            blocks.push(block(Kind::Code, at + 1..at + 1));
        } else if let Some(kind) = classify(line) {
            match blocks.last_mut() {
                Some(Block { kind: Kind::Paragraph | Kind::Item, lines, .. })
                    if kind == Kind::Paragraph && lines.end == at =>
                {
                    lines.end += 1;
                }
                _ => blocks.push(block(kind, at..at + 1)),
            }
        }
    }
    blocks
}

/// Gives each block its section and its lead.
fn link(blocks: &mut [Block], lines: &[&str]) {
    let mut headings: Vec<(usize, usize)> = Vec::new();
    let mut items: Vec<(usize, usize)> = Vec::new();
    let (mut introduction, mut header) = (None, None);
    for (at, block) in blocks.iter_mut().enumerate() {
        if let Kind::Heading(level) = block.kind {
            headings.retain(|&(outer, _)| outer < level);
        }
        block.section = headings.last().map(|&(_, heading)| heading);
        header = (block.kind == Kind::Row).then(|| header.unwrap_or(at));
        block.header = header;
        match block.kind {
            Kind::Heading(level) => {
                headings.push((level, at));
                items.clear();
                introduction = None;
            }
            Kind::Paragraph => {
                items.clear();
                introduction = bare(lines[block.lines.end - 1]).ends_with(':').then_some(at);
            }
            Kind::Item => {
                let first = lines[block.lines.start];
                let depth = first.trim_ascii_end().len() - bare(first).len();
                items.retain(|&(outer, _)| outer < depth);
                block.lead = items.last().map(|&(_, item)| item).or(introduction);
                items.push((depth, at));
            }
            Kind::Row | Kind::Code => block.lead = introduction,
            Kind::Tag => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_in_tabs_is_text_and_a_comment_in_code_is_no_heading() {
        let page = "# A\n<Tab title=\"x\">\n    One\n    two:\n    ````sh\n    # no\n    ```\n    ````\n\
                    > * item\n>   * inner\n## B\n| a |\n|:-|\n[ref]: /b\n";
        let blocks = Outline::new(page).blocks.into_iter();
        assert_eq!(
            Vec::from_iter(blocks.map(|block| (
                block.kind,
                block.lines,
                block.section,
                block.lead
            ))),
            [
                (Kind::Heading(1), 0..1, None, None),
                (Kind::Tag, 1..2, Some(0), None),
                (Kind::Paragraph, 2..4, Some(0), None),
                (Kind::Code, 5..7, Some(0), Some(2)),
                (Kind::Item, 8..9, Some(0), Some(2)),
                (Kind::Item, 9..10, Some(0), Some(4)),
                (Kind::Heading(2), 10..11, Some(0), None),
                (Kind::Row, 11..12, Some(6), None),
            ]
        );
    }
}
