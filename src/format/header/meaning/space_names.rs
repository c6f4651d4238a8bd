//! Colour spaces by the names that people type.

use std::str::FromStr;

use super::colour::{CURVES, ColourSpace, PRIMARIES};
use crate::base::error::{Error, Result, error, listing};
use crate::format::header::Chromaticities;
use crate::format::header::notation::numeric_chromaticities;

/// Usual names, and the curve and the primaries of their ids. Of each row, the first is shown in messages.
const USUAL_NAMES: [(&str, &str); 12] = [
    ("acescg ap1", "lin_ap1"),
    ("aces2065-1 aces ap0", "lin_ap0"),
    ("srgb srgbtexture srgbtx", "srgb_rec709"),
    ("rec709 linear lin linsrgb linearsrgb srgblinear linearrec709 bt709", "lin_rec709"),
    ("rec2020 linearrec2020 bt2020", "lin_rec2020"),
    ("p3d65 p3 linearp3d65 lineardisplayp3 lindisplayp3", "lin_p3d65"),
    ("displayp3 srgbdisplayp3", "srgb_p3d65"),
    ("adobergb linearadobergb", "lin_adobergb"),
    ("gamma1.8 g18", "g18_rec709"),
    ("gamma2.2 g22", "g22_rec709"),
    ("gamma2.4 g24", "g24_rec709"),
    ("xyz ciexyz", ""),
];

const XYZ: Chromaticities = Chromaticities::new([1.0, 0.0], [0.0, 1.0], [0.0, 0.0], [1.0 / 3.0; 2]);

/// In lower case, and without what people put between words.
fn squeezed(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect()
}

/// The linear space with these primaries and this white point.
impl From<Chromaticities> for ColourSpace {
    fn from(chromaticities: Chromaticities) -> Self {
        Self::new(None, Some(chromaticities))
    }
}

/// An interop id such as `lin_ap1_scene` or `g22_rec709`; a usual name; or the x and y of red, green, blue and
/// white. Letter case and separators do not matter. `srgb` and `displayp3` have the sRGB curve; `acescg`,
/// `aces2065-1`, `rec709`, `rec2020`, `p3d65`, `adobergb` and `xyz` are linear.
///
/// ```
/// let space: exrkit::ColourSpace = "ACEScg".parse()?;
/// assert_eq!(space.to_string(), "lin_ap1_scene");
/// # Ok::<(), exrkit::Error>(())
/// ```
impl FromStr for ColourSpace {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if let Ok(found) = numeric_chromaticities(text) {
            return Ok(found.into());
        }
        // A namespace may come first, as in `ocio:lin_ap1_scene`.
        let typed = squeezed(text.rsplit(':').next().unwrap_or_default());
        let usual = USUAL_NAMES
            .iter()
            .find(|(names, _)| names.split(' ').any(|name| squeezed(name) == typed));
        let wanted = match usual {
            Some((_, "")) => return Ok(XYZ.into()),
            Some((_, id)) => squeezed(id),
            None => typed,
        };
        for (curve, _) in CURVES {
            for (primaries, _) in PRIMARIES {
                let state = match wanted
                    .strip_prefix(curve)
                    .and_then(|rest| rest.strip_prefix(primaries))
                {
                    Some("" | "scene") => "scene",
                    Some("display") => "display",
                    _ => continue,
                };
                return Ok(Self::new(Some(format!("{curve}_{primaries}_{state}").into()), None));
            }
        }
        Err(error!(
            Argument,
            "unknown colour space {text:?}; choose from {}, give eight chromaticities, or join one of the curves {} \
             and one of the primaries {} as in lin_ap1_scene",
            listing(USUAL_NAMES.iter().filter_map(|(names, _)| names.split(' ').next())),
            listing(CURVES.map(|(name, _)| name)),
            listing(PRIMARIES.map(|(name, _)| name))
        ))
    }
}
