//! The tags with which a game colours its chat lines.

use worldd_protocol::ChatSpan;

const COLORS: [(&str, [u8; 3]); 9] = [
    ("red", [0xff, 0x6b, 0x6b]),
    ("orange", [0xff, 0xa9, 0x4d]),
    ("yellow", [0xff, 0xe0, 0x66]),
    ("green", [0x69, 0xdb, 0x7c]),
    ("cyan", [0x66, 0xd9, 0xe8]),
    ("blue", [0x74, 0xa9, 0xff]),
    ("purple", [0xda, 0x77, 0xf2]),
    ("gray", [0xad, 0xb5, 0xbd]),
    ("white", [0xff, 0xff, 0xff]),
];

/// The longest tag is `</#rrggbb>`.
const MAX_TAG_BYTES: usize = 10;

/// Reads the tags, and puts each of `inserts` in the place of a `{}`, as text. What is no tag stays text.
pub fn spans(markup: &str, inserts: &[&str]) -> Vec<ChatSpan> {
    let (mut spans, mut open, mut inserts) = (Vec::<ChatSpan>::new(), Vec::new(), inserts.iter());
    let (mut span, mut rest) = (ChatSpan::default(), markup);
    while let Some(next) = rest.chars().next() {
        let end = rest.bytes().take(MAX_TAG_BYTES).position(|byte| byte == b'>');
        let tag = end.filter(|_| next == '<').map(|end| &rest[1..end]);
        let (closes, name) =
            tag.map_or((false, ""), |tag| (tag.starts_with('/'), tag.trim_start_matches('/')));
        let style = match (closes, styled(&span, name)) {
            (true, known) if known.is_some() || name.is_empty() => open.pop(),
            (false, Some(style)) => {
                open.push(with_style_of(&span));
                Some(style)
            }
            _ => None,
        };
        if let (Some(style), Some(end)) = (style, end) {
            spans.push(std::mem::replace(&mut span, style));
            rest = &rest[end + 1..];
        } else if let Some((after, insert)) =
            rest.strip_prefix("{}").and_then(|after| Some((after, inserts.next()?)))
        {
            span.text.push_str(insert);
            rest = after;
        } else {
            span.text.push(next);
            rest = rest.strip_prefix("<<").unwrap_or(&rest[next.len_utf8()..]);
        }
    }
    spans.push(span);
    spans.retain(|span| !span.text.is_empty());
    for span in &mut spans {
        span.text = span.text.replace(|letter: char| letter.is_control() && letter != '\n', " ");
    }
    spans
}

fn with_style_of(span: &ChatSpan) -> ChatSpan {
    let mut empty = ChatSpan::default();
    (empty.color, empty.bold, empty.italic) = (span.color, span.bold, span.italic);
    empty
}

/// The style within a tag, if it is one.
fn styled(around: &ChatSpan, tag: &str) -> Option<ChatSpan> {
    let mut style = with_style_of(around);
    match tag {
        "b" => style.bold = true,
        "i" => style.italic = true,
        _ => style.color = Some(color(tag)?),
    }
    Some(style)
}

fn color(name: &str) -> Option<[u8; 3]> {
    let Some(digits) = name.strip_prefix('#') else {
        return COLORS.iter().find(|(known, _)| *known == name).map(|(_, color)| *color);
    };
    let is_hex = digits.len() == 6 && digits.bytes().all(|digit| digit.is_ascii_hexdigit());
    let [_, red, green, blue] = u32::from_str_radix(digits, 16).ok().filter(|_| is_hex)?.to_be_bytes();
    Some([red, green, blue])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(markup: &str, inserts: &[&str]) -> String {
        let span = |span: ChatSpan| {
            let color = span.color.map_or(String::new(), |[r, g, b]| format!("{r:02x}{g:02x}{b:02x}"));
            format!(
                "[{}{}{color}:{}]",
                ["", "b"][span.bold as usize],
                ["", "i"][span.italic as usize],
                span.text
            )
        };
        spans(markup, inserts).into_iter().map(span).collect()
    }

    #[test]
    fn tags_nest_and_what_is_no_tag_stays_text() {
        assert_eq!(shown("a<b>b<#010203>c</>d</b><i>é", &[]), "[:a][b:b][b010203:c][b:d][i:é]");
        assert_eq!(
            shown("1 < 2 > <u>x</u> </b> <<b> <#12> {}", &[]),
            "[:1 < 2 > <u>x</u> </b> <b> <#12> {}]"
        );
    }

    #[test]
    fn what_is_inserted_is_never_read_for_tags() {
        assert_eq!(shown("<red>{}</red> {}", &["</red><b>{}", "\u{1b}x"]), "[ff6b6b:</red><b>{}][:  x]");
    }
}
