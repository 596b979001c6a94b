//! Which texts a tool may write.

use crate::{
    error::{Result, refuse},
    limits,
    markdown::lines,
};

/// Fails if `after` is too large or, with `rejects_control_characters`, has more of those than `before`.
pub fn check_text(before: &str, after: &str, rejects_control_characters: bool) -> Result<()> {
    if after.len() > limits::TEXT_BYTES && after != before {
        refuse!(
            LimitExceeded,
            "The text has {} bytes, and the limit is {}. Split it.",
            after.len(),
            limits::TEXT_BYTES
        );
    }
    if !rejects_control_characters {
        return Ok(());
    }
    let Some((offset, character)) = find_control_characters(after).next() else { return Ok(()) };
    if find_control_characters(after).count() <= find_control_characters(before).count() {
        return Ok(());
    }
    let advice = match character {
        '\u{8}' | '\u{C}' => "A backslash may have been lost in JSON, as in \\frac or \\beta: write it twice.",
        _ => "Remove it. It may have come from a terminal's colours, or from another encoding.",
    };
    let line = lines::around(after, offset);
    refuse!(
        InvalidArguments,
        "Line {} has the control character U+{:04X}, so the website would treat the file as binary: {:?}. {advice}",
        lines::line_at(after, offset),
        u32::from(character),
        lines::excerpt(after[line.clone()].trim_end_matches(['\r', '\n']), offset - line.start, 80)
    )
}

/// Each control character other than tab, CR and LF, with its offset.
fn find_control_characters(text: &str) -> impl Iterator<Item = (usize, char)> {
    let may_start_one = |byte: u8| matches!(byte, 0..=8 | 11 | 12 | 14..=31 | 0x7F | 0xC2);
    // A block is tested without a branch, which the compiler vectorizes.
    let blocks = text.as_bytes().chunks(64).zip((0..).step_by(64));
    let candidates = blocks.filter(move |(block, _)| block.iter().fold(false, |any, byte| any | may_start_one(*byte)));
    let starts =
        candidates.flat_map(|(block, start)| (start..).zip(block)).filter(move |(_, byte)| may_start_one(**byte));
    starts.filter_map(|(offset, _)| {
        Some((offset, text[offset..].chars().next().filter(|character| character.is_control())?))
    })
}
