//! Gets a syntax tree that agrees with Claude Code's, where the grammar by itself would not.

use tree_sitter::{Parser, Tree};

pub(super) struct Parsed {
    pub(super) tree: Tree,
    /// The text, with whatever it left open closed.
    pub(super) source: String,
    /// A line of a here-document starts with its delimiter, and holds `)`, `}` or a backtick.
    /// Claude Code then gives up.
    pub(super) is_abandoned: bool,
}

/// `None` if `source` does not parse.
pub(super) fn parse(source: &str) -> Option<Parsed> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
    let documents = HereDocuments::find(source);
    // Claude Code's parser lets the end of the text close a here-document, a single quote or an
    // `if`.
    let mut close = |ending: &str, masked: &[usize]| {
        let whole = format!("{source}{ending}");
        let tree = parse_masked(&mut parser, &whole, masked)?;
        Some(Parsed { tree, source: whole, is_abandoned: documents.is_abandoned })
    };
    let masked = &documents.false_ends;
    if let Some(name) = documents.unended
        && let Some(parsed) = close(&format!("\n{name}"), masked)
        // The `<<` may have been inside quotes.
        && kind_at(&parsed.tree, source.len() + 1) == "heredoc_end"
    {
        return Some(parsed);
    }
    if !masked.is_empty()
        && let Some(parsed) = close("", masked)
    {
        return Some(parsed);
    }
    let endings = [("", ""), ("'", "'"), ("then", "\nfi")];
    let mut endings = endings.into_iter().filter(|(opener, _)| source.contains(opener));
    endings.find_map(|(_, ending)| close(ending, &[]))
}

fn kind_at(tree: &Tree, at: usize) -> &str {
    tree.root_node().descendant_for_byte_range(at, at + 1).map_or("", |node| node.kind())
}

/// Parses with the bytes at `places` replaced, so that the grammar does not end a here-document
/// there. It fails unless all of them turn out to be inside here-documents.
fn parse_masked(parser: &mut Parser, source: &str, places: &[usize]) -> Option<Tree> {
    let mut bytes = source.as_bytes().to_vec();
    places.iter().for_each(|&at| bytes[at] = b'%');
    let tree = parser.parse(&bytes, None)?;
    let is_in_document =
        |&at: &usize| matches!(kind_at(&tree, at), "heredoc_body" | "heredoc_content");
    (!tree.root_node().has_error() && places.iter().all(is_in_document)).then_some(tree)
}

/// What a look at the lines shows of here-documents.
#[derive(Default)]
struct HereDocuments<'a> {
    /// Where a line merely starts with the delimiter, as `EOFError` does. The grammar takes that
    /// for the end.
    false_ends: Vec<usize>,
    unended: Option<&'a str>,
    is_abandoned: bool,
}

impl<'a> HereDocuments<'a> {
    fn find(source: &'a str) -> Self {
        let (mut found, mut start) = (Self::default(), 0);
        let mut strips_tabs = false;
        for line in source.split('\n') {
            match found.unended {
                None => {
                    found.unended = delimiter_in(line);
                    strips_tabs = line.contains("<<-");
                }
                Some(name) => {
                    let own = if strips_tabs { line.trim_start_matches('\t') } else { line };
                    let words = line.trim_start();
                    if own == name {
                        found.unended = None;
                    } else if own.starts_with(name) && own.contains([')', '}', '`']) {
                        (found.unended, found.is_abandoned) = (None, true);
                    } else if words.starts_with(name) {
                        found.false_ends.push(start + line.len() - words.len());
                    }
                }
            }
            start += line.len() + 1;
        }
        found
    }
}

fn delimiter_in(line: &str) -> Option<&str> {
    let (_, rest) = line.split_once("<<")?;
    let word = rest.trim_start_matches('-').trim_start().trim_start_matches(['\'', '"', '\\']);
    let name = word.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next()?;
    let after = &word[name.len()..];
    let is_whole = after.is_empty() || after.starts_with(['\'', '"', ' ', '\t']);
    (is_whole && name.starts_with(char::is_alphabetic)).then_some(name)
}
