//! Names and strings from a file.

use std::fmt::{self, Write};
use std::sync::Arc;

/// A name or string from a file: bytes that are usually, but not always, UTF-8.
///
/// It compares with `str` and `String`, sorts by its bytes as channels do, and is cheap to clone. It prints with
/// control characters and stray bytes escaped, so a file cannot drive a terminal.
///
/// ```
/// let text = exrkit::Text::from(&b"Zo\xEB\n"[..]);
/// assert_eq!(text.to_string(), r"Zo\xEB\n");
/// assert_eq!(text.to_str(), None);
/// ```
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Text(Arc<[u8]>);

impl Text {
    /// The bytes, as in the file.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// The same for clones, and for no other text while this one lives.
    pub(crate) fn address(&self) -> usize {
        self.0.as_ptr().addr()
    }

    /// The text, if it is UTF-8.
    pub fn to_str(&self) -> Option<&str> {
        str::from_utf8(&self.0).ok()
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut shown = String::with_capacity(self.0.len());
        for run in self.0.utf8_chunks() {
            for character in run.valid().chars() {
                // Unicode's controls for the direction of text, which can disguise what follows.
                let reorders =
                    matches!(character, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
                if character.is_control() || reorders {
                    shown.extend(character.escape_default());
                } else {
                    shown.push(character);
                }
            }
            for byte in run.invalid() {
                write!(shown, "\\x{byte:02X}")?;
            }
        }
        f.pad(&shown)
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "\"{self}\"")
    }
}

impl AsRef<[u8]> for Text {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

macro_rules! text_from {
    ($($source:ty),+) => {$(
        impl From<$source> for Text {
            fn from(source: $source) -> Self {
                Self(AsRef::<[u8]>::as_ref(&source).into())
            }
        }
    )+};
}
text_from!(&str, String, &String, &[u8], Vec<u8>);

impl From<&Text> for Text {
    fn from(text: &Text) -> Self {
        text.clone()
    }
}

macro_rules! text_equals {
    ($($text:ty: $string:ty),+) => {$(
        impl PartialEq<$string> for $text {
            fn eq(&self, other: &$string) -> bool {
                self.as_bytes() == other.as_bytes()
            }
        }

        impl PartialEq<$text> for $string {
            fn eq(&self, other: &$text) -> bool {
                self.as_bytes() == other.as_bytes()
            }
        }
    )+};
}
text_equals!(Text: str, Text: &str, Text: String, &Text: String);
