//! Finds the end of a JSON string without decoding it, sixteen bytes at a time.

use wide::u8x16;

const BLOCK: usize = 16;

pub(super) struct Found {
    /// Just past the closing quote.
    pub(super) end: usize,
    /// It has no escapes but those that every writer of JSON uses, so decoding it and writing it
    /// again would give the same bytes.
    pub(super) is_canonical: bool,
}

/// Scans the string whose opening quote is at `start`. `None` if it never ends.
pub(super) fn scan(json: &[u8], start: usize) -> Option<Found> {
    let mut is_canonical = true;
    let mut at = start + 1;
    loop {
        at = skip_ordinary(json, at);
        let byte = *json.get(at)?;
        // Only the last of a run of backslashes is counted back from, which keeps this linear.
        if byte != b'\\' {
            let backslashes = json[..at].iter().rev().take_while(|it| **it == b'\\').count();
            if backslashes % 2 == 1 {
                is_canonical &= b"\"nrtbf".contains(&byte);
            } else if byte == b'"' {
                return Some(Found { end: at + 1, is_canonical });
            }
            is_canonical &= byte >= b' ';
        }
        at += 1;
    }
}

/// Skips the bytes that can neither end the string nor make it non-canonical. The last few bytes of
/// the text, which do not fill a block, are left to the caller.
fn skip_ordinary(json: &[u8], mut at: usize) -> usize {
    while at >= 2
        && let Some(window) = json.get(at - 2..).and_then(<[u8]>::first_chunk::<{ BLOCK + 2 }>)
    {
        let block = |back: usize| {
            u8x16::from_array(
                window[2 - back..][..BLOCK].try_into().expect("the window holds a block"),
            )
        };
        let is = |bytes: u8x16, byte: u8| bytes.simd_eq(u8x16::splat(byte));
        let bytes = block(0);
        let (after_one, after_two) = (is(block(1), b'\\'), is(block(2), b'\\'));
        let quote = is(bytes, b'"');
        let control = is(bytes & u8x16::splat(0xe0), 0);
        let common = quote | is(bytes, b'\\') | is(bytes, b'n') | is(bytes, b't') | is(bytes, b'r');
        let doubtful = control | (quote & (!after_one | after_two)) | (after_one & !common);
        match doubtful.to_bitmask() {
            0 => at += BLOCK,
            mask => return at + mask.trailing_zeros() as usize,
        }
    }
    at
}
