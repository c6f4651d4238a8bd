//! Settings for some channels, as in `--type @colour=f16`.

use crate::error::Result;

/// Values in the order given, each for the channels that match some patterns or, without any, for the rest.
#[derive(Clone)]
pub struct ByPattern<T>(Vec<(Vec<String>, T)>);

impl<T: Copy> ByPattern<T> {
    /// Of several values without a pattern, the last counts.
    pub fn for_the_rest(all: &[Self]) -> Option<T> {
        let mut settings = all.iter().flat_map(|settings| &settings.0);
        settings.rfind(|(patterns, _)| patterns.is_empty()).map(|&(_, value)| value)
    }

    pub fn with_patterns(all: &[Self]) -> impl Iterator<Item = (&[String], T)> {
        let settings = all.iter().flat_map(|settings| &settings.0);
        settings
            .filter(|(patterns, _)| !patterns.is_empty())
            .map(|(patterns, value)| (&patterns[..], *value))
    }
}

/// The parser of `VALUE`, of `PATTERN,PATTERN=VALUE`, and of several of those separated by commas.
pub fn by_pattern<T>(
    parse: fn(&str) -> Result<T>,
) -> impl Fn(&str) -> Result<ByPattern<T>> + Clone {
    move |text| {
        let mut settings = Vec::new();
        let mut patterns = Vec::new();
        let mut items = text.split(',').peekable();
        while let Some(item) = items.next() {
            if let Some((pattern, value)) = item.rsplit_once('=') {
                patterns.push(super::name(pattern)?);
                settings.push((std::mem::take(&mut patterns), parse(value)?));
                continue;
            }
            match parse(item) {
                Ok(value) if patterns.is_empty() => settings.push((Vec::new(), value)),
                _ if items.peek().is_some() => patterns.push(super::name(item)?),
                Ok(_) => {
                    return Err(format!(
                        "expected = between {:?} and {item:?}",
                        patterns.join(",")
                    )
                    .into());
                }
                Err(error) => return Err(error),
            }
        }
        Ok(ByPattern(settings))
    }
}

#[cfg(test)]
mod tests {
    use exrkit::SampleType::{F16, F32};

    use super::*;

    #[test]
    fn commas_separate_patterns_and_settings() {
        let parse = by_pattern(crate::values::sample_type);
        let all = ["f16", "float, a,b* = half,@data=f32"].map(|text| parse(text).unwrap());
        assert_eq!(ByPattern::for_the_rest(&all), Some(F32));
        let found: Vec<_> =
            ByPattern::with_patterns(&all).map(|(names, value)| (names.join("|"), value)).collect();
        assert_eq!(found, [("a|b*".into(), F16), ("@data".into(), F32)]);
        assert!(["a,f16", "=f16", "a=", "a", "f16,"].iter().all(|text| parse(text).is_err()));
    }
}
