//! Names with the wildcards `*` and `?`.

use std::ops::Range;

/// What each wildcard of a glob stands for in a name that fits it. `*` stands for any bytes, as few as
/// will do, and `?` for one character.
pub(crate) fn glob(pattern: &[u8], name: &[u8]) -> Option<Vec<Range<usize>>> {
    let mut at = 0;
    let mut used = 0;
    let mut spans: Vec<Range<usize>> = Vec::new();
    // The place after the last star, and the index of its span, which grows when the rest fails.
    let mut star = None;
    while used < name.len() || at < pattern.len() {
        match (pattern.get(at), name.get(used)) {
            (Some(b'*'), _) => {
                at += 1;
                star = Some((at, spans.len()));
                spans.push(used..used);
            }
            (Some(b'?'), Some(_)) => {
                let is_continuation = |byte: &&u8| **byte & 0xC0 == 0x80;
                let end = used + 1 + name[used + 1..].iter().take_while(is_continuation).count();
                spans.push(used..end);
                (at, used) = (at + 1, end);
            }
            (wanted, found) if wanted == found => (at, used) = (at + 1, used + 1),
            _ => {
                let (after, index) = star.filter(|&(_, index)| spans[index].end < name.len())?;
                spans.truncate(index + 1);
                spans[index].end += 1;
                (at, used) = (after, spans[index].end);
            }
        }
    }
    Some(spans)
}

#[cfg(test)]
mod tests {
    use super::glob;

    #[test]
    fn globs_backtrack_count_characters_and_say_what_they_matched() {
        let cases: [(&str, &str, Option<&[&str]>); 9] = [
            ("*.R", "a.b.R", Some(&["a.b"])),
            ("*.R", "a.Red", None),
            ("a*b*c", "abxbxc", Some(&["", "xbx"])),
            ("*.?", "a.bc.d", Some(&["a.bc", "d"])),
            ("gr?ße", "größe", Some(&["ö"])),
            ("?", "", None),
            ("**", "", Some(&["", ""])),
            ("R", "RY", None),
            ("RY", "R", None),
        ];
        for (pattern, name, expected) in cases {
            let spans = glob(pattern.as_bytes(), name.as_bytes());
            let found =
                spans.map(|spans| spans.into_iter().map(|span| &name[span]).collect::<Vec<_>>());
            assert_eq!(found.as_deref(), expected, "{pattern} on {name}");
        }
    }
}
