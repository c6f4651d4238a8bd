//! The values of `--limit`.

use exrkit::Limits;

use crate::error::Result;

/// A field of [`Limits`], and its new value.
#[derive(Clone)]
pub struct LimitSetting {
    field: fn(&mut Limits) -> &mut u64,
    value: u64,
}

impl LimitSetting {
    pub fn apply(&self, limits: &mut Limits) {
        *(self.field)(limits) = self.value;
    }
}

/// For what the command makes itself, in the words of the library.
pub fn within(found: u64, limit: u64, what: &str) -> Result<()> {
    match found <= limit {
        true => Ok(()),
        false => Err(format!("too large: {found} {what}, but the limit is {limit}").into()),
    }
}

pub fn limit(text: &str) -> Result<LimitSetting> {
    let (name, number) = text.split_once('=').ok_or("expected NAME=N")?;
    let field: fn(&mut Limits) -> &mut u64 = match name.trim() {
        "memory" => |limits| &mut limits.memory,
        "pixels" => |limits| &mut limits.pixels,
        "output-bytes" => |limits| &mut limits.output_bytes,
        "header-bytes" => |limits| &mut limits.header_bytes,
        "attribute-bytes" => |limits| &mut limits.attribute_bytes,
        "parts" => |limits| &mut limits.parts,
        "channels" => |limits| &mut limits.channels,
        "dimension" => |limits| &mut limits.dimension,
        "deep-samples" => |limits| &mut limits.deep_samples,
        _ => return Err("the limits are memory, pixels, output-bytes, header-bytes, attribute-bytes, parts, channels, dimension and deep-samples".into()),
    };
    let value = number_with_unit(number).ok_or(
        "expected a whole number, or one such as 1.5G with K, M, G or T for powers of 1024",
    )?;
    Ok(LimitSetting { field, value })
}

/// A number such as `500`, `2G` or `1.5G`. `2GB` and `2GiB` mean the same, in any letter case.
fn number_with_unit(text: &str) -> Option<u64> {
    /// Each is 1024 times the one before.
    const UNITS: [&str; 5] = ["", "K", "M", "G", "T"];
    let text = text.trim().to_ascii_uppercase();
    let digits_end = text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len());
    let (digits, unit) = text.split_at(digits_end);
    let unit = unit.trim().trim_end_matches('B').trim_end_matches('I');
    let factor = 1024_u64.pow(UNITS.iter().position(|known| *known == unit)? as u32);
    // Without a unit, a point may be meant to separate thousands.
    if digits.contains('.') && factor > 1 {
        let number = digits.parse::<f64>().ok()? * factor as f64;
        return (number < u64::MAX as f64).then_some(number as u64);
    }
    digits.parse::<u64>().ok()?.checked_mul(factor)
}

#[cfg(test)]
mod tests {
    use super::number_with_unit;

    #[test]
    fn a_fraction_needs_a_unit() {
        assert_eq!(
            ["1.5G", ".5 kib", "2MB", "7"].map(number_with_unit),
            [3 << 29, 512, 2 << 20, 7].map(Some)
        );
        assert_eq!(
            ["1.000", "1,5G", "1.2.3G", "-1", "G", "99999999.5T"].map(number_with_unit),
            [None; 6]
        );
    }
}
