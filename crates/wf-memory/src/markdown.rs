//! Telling code from prose in Markdown that is taken a line at a time.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

/// The lines of `text` but for code fences, each with whether it is between two.
pub fn lines(text: &str) -> impl Iterator<Item = (&str, bool)> {
    let (mut blocks, mut texts) = (Vec::new(), Vec::new());
    for (event, range) in Parser::new(text).into_offset_iter() {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => blocks.push(range),
            Event::Text(_) => texts.push(range),
            _ => {}
        }
    }
    let mut end = 0;
    text.split_inclusive('\n').filter_map(move |line| {
        let start = end;
        end += line.len();
        let touches = |ranges: &[Range<usize>]| {
            let next = ranges.get(ranges.partition_point(|range| range.end <= start));
            next.is_some_and(|range| range.start < end)
        };
        let is_code = touches(&blocks);
        (!is_code || touches(&texts)).then(|| (line.trim_end_matches('\n'), is_code))
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_matching_fence_ends_the_code() {
        let text = "a\n````md\n```\n## b\n````\n- c\n  ~~~\n  d\n  ~~~\ne";
        let expected = [
            ("a", false),
            ("```", true),
            ("## b", true),
            ("- c", false),
            ("  d", true),
            ("e", false),
        ];
        assert_eq!(Vec::from_iter(super::lines(text)), expected);
    }
}
