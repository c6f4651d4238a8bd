//! Naming channels: whole, by group, or with a glob.

use crate::error::{Result, error, listing};
use crate::{ChannelInfo, Text};

/// `*` stands for any bytes and `?` for one character.
fn glob(pattern: &[u8], name: &[u8]) -> bool {
    let (mut at, mut used, mut star) = (0, 0, None);
    while used < name.len() {
        match (pattern.get(at), star) {
            (Some(b'*'), _) => (at, star) = (at + 1, Some((at + 1, used))),
            (Some(b'?'), _) => {
                at += 1;
                used +=
                    1 + name[used + 1..].iter().take_while(|&&byte| byte & 0xC0 == 0x80).count();
            }
            (Some(&byte), _) if byte == name[used] => (at, used) = (at + 1, used + 1),
            (_, Some((after, from))) => {
                (at, used, star) = (after, from + 1, Some((after, from + 1)))
            }
            _ => return false,
        }
    }
    pattern[at..].iter().all(|&byte| byte == b'*')
}

/// Whether a channel has this name, is in this group, or fits this glob.
pub(crate) fn matches(pattern: &Text, channel: &ChannelInfo) -> bool {
    channel.split_name().0 == pattern.as_bytes()
        || glob(pattern.as_bytes(), channel.name.as_bytes())
}

pub(crate) fn matches_any(patterns: &[Text], channel: &ChannelInfo) -> bool {
    patterns.iter().any(|pattern| matches(pattern, channel))
}

/// Whether a channel has this name or is in this group.
pub(crate) fn is_called(name: &Text, channel: &ChannelInfo) -> bool {
    channel.name == *name || channel.split_name().0 == name.as_bytes()
}

/// Fails unless `test` holds for each name and at least one of the channels.
pub(crate) fn check_found<'a>(
    names: impl IntoIterator<Item = &'a Text>,
    channels: impl Iterator<Item = &'a ChannelInfo> + Clone,
    test: fn(&Text, &ChannelInfo) -> bool,
) -> Result<()> {
    match names.into_iter().find(|name| !channels.clone().any(|channel| test(name, channel))) {
        Some(name) => {
            let known = listing(channels.map(ChannelInfo::name));
            Err(error!(Argument, "{name:?} matches no channel; the channels are {known}"))
        }
        None => Ok(()),
    }
}

pub(crate) fn texts(names: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Vec<Text> {
    names.into_iter().map(|name| name.as_ref().into()).collect()
}

pub(crate) fn text_pairs(
    pairs: impl IntoIterator<Item = (impl AsRef<[u8]>, impl AsRef<[u8]>)>,
) -> Vec<(Text, Text)> {
    pairs.into_iter().map(|(old, new)| (old.as_ref().into(), new.as_ref().into())).collect()
}

#[cfg(test)]
mod tests {
    use super::glob;

    #[test]
    fn globs_backtrack_and_count_characters() {
        let cases = [
            ("*.R", "a.b.R", true),
            ("*.R", "a.Red", false),
            ("a*b*c", "abxbxc", true),
            ("gr?ße", "größe", true),
            ("?", "", false),
            ("**", "", true),
            ("R", "RY", false),
        ];
        for (pattern, name, expected) in cases {
            assert_eq!(glob(pattern.as_bytes(), name.as_bytes()), expected, "{pattern} on {name}");
        }
    }
}
