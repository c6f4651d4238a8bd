//! Colour spaces: the attributes `colorInteropID` and `chromaticities`.
//!
//! An id is a curve, primaries and a suffix, as in `srgb_rec709_scene`, and supersedes the
//! chromaticities. Each part may have an id, but chromaticities must be those of part 0. So a part
//! can differ from its file only if its space has an id.

use std::fmt;

use super::names::as_name;
use crate::base::error::{Result, ensure, error};
use crate::base::text::Text;
use crate::base::warning::{WarningKind, Warnings};
use crate::format::header::{Attribute, Chromaticities, Header, Meaning, Role, Value};

const ID: &str = "colorInteropID";
const CHROMATICITIES: &str = "chromaticities";

/// The attributes that describe colours, which later parts inherit from the first.
pub(super) const COLOUR_ATTRIBUTES: [&str; 4] =
    [ID, CHROMATICITIES, "whiteLuminance", "adoptedNeutral"];

/// By how much each coordinate of equal chromaticities may differ, as in the reference library.
const TOLERANCE: f32 = 0.001;

const D65: [f32; 2] = [0.3127, 0.329];
const ACES_WHITE: [f32; 2] = [0.32168, 0.33767];
const AP0: Chromaticities =
    Chromaticities::new([0.7347, 0.2653], [0.0, 1.0], [0.0001, -0.077], ACES_WHITE);

/// The primaries that an id can name.
pub(super) const PRIMARIES: [(&str, Chromaticities); 6] = [
    ("rec709", Chromaticities::REC_709),
    ("p3d65", Chromaticities::new([0.68, 0.32], [0.265, 0.69], [0.15, 0.06], D65)),
    ("rec2020", Chromaticities::new([0.708, 0.292], [0.17, 0.797], [0.131, 0.046], D65)),
    ("adobergb", Chromaticities::new([0.64, 0.33], [0.21, 0.71], [0.15, 0.06], D65)),
    ("ap0", AP0),
    ("ap1", Chromaticities::new([0.713, 0.293], [0.165, 0.83], [0.128, 0.044], ACES_WHITE)),
];

/// The curves that an id can name.
pub(super) const CURVES: [(&str, Curve); 5] = [
    ("lin", Curve::Linear),
    ("srgb", Curve::Srgb),
    ("g18", Curve::Gamma(1.8)),
    ("g22", Curve::Gamma(2.2)),
    ("g24", Curve::Gamma(2.4)),
];

/// How stored values relate to amounts of light; see [`ColourSpace::curve`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Curve {
    /// They are proportional.
    Linear,
    /// By the curve of sRGB.
    Srgb,
    /// Light is the value to this power.
    Gamma(f32),
    /// The space has an id that exrkit does not know.
    Unknown,
}

fn are_close(a: Chromaticities, b: Chromaticities) -> bool {
    let mut pairs = a.0.as_flattened().iter().zip(b.0.as_flattened());
    pairs.all(|(a, b)| (a - b).abs() <= TOLERANCE || a.to_bits() == b.to_bits())
}

/// The colour space of a part's colours; see [`Header::colour_space`]. It prints as its id or,
/// without one, as its chromaticities, and [parses](std::str::FromStr) from the usual names.
#[derive(Clone, Debug, PartialEq)]
pub struct ColourSpace {
    id: Option<Text>,
    chromaticities: Option<Chromaticities>,
    pub(crate) curve: Curve,
}

impl ColourSpace {
    pub(super) fn new(id: Option<Text>, chromaticities: Option<Chromaticities>) -> Self {
        let Some(id) = id else {
            let found = chromaticities.unwrap_or(Chromaticities::REC_709);
            let named = PRIMARIES.iter().find(|(_, known)| are_close(*known, found));
            let id = named.map(|(name, _)| format!("lin_{name}_scene").into());
            return Self { id, chromaticities: Some(found), curve: Curve::Linear };
        };
        // A namespace may come first, as in `ocio:lin_ap1_scene`.
        let name = id.as_bytes().rsplit(|&byte| byte == b':').next().unwrap_or_default();
        let mut words = name.split(|&byte| byte == b'_');
        let curve = look_up(&CURVES, words.next());
        let primaries = look_up(&PRIMARIES, words.next());
        Self {
            chromaticities: primaries.or(chromaticities),
            curve: curve.unwrap_or(Curve::Unknown),
            id: Some(id),
        }
    }

    /// The `colorInteropID` that the file gives or, if it gives none, that its chromaticities have.
    pub fn interop_id(&self) -> Option<&Text> {
        self.id.as_ref()
    }

    /// The primaries and the white point, unless there is only an id that is not known.
    pub fn chromaticities(&self) -> Option<Chromaticities> {
        self.chromaticities
    }

    /// How values relate to amounts of light.
    ///
    /// ```
    /// use exrkit::{ColourSpace, Curve};
    /// assert_eq!("g22_rec709_scene".parse::<ColourSpace>()?.curve(), Curve::Gamma(2.2));
    /// # Ok::<(), exrkit::Error>(())
    /// ```
    pub fn curve(&self) -> Curve {
        self.curve
    }

    /// Whether values are known to be proportional to light.
    pub fn is_linear(&self) -> bool {
        self.curve == Curve::Linear
    }

    /// The space with the same primaries and no curve.
    #[cfg(feature = "image")]
    pub(crate) fn linear(&self) -> Self {
        Self::new(None, self.chromaticities)
    }

    /// Whether equal values are equal colours in both. Chromaticities may differ by 0.001.
    pub fn matches(&self, other: &Self) -> bool {
        let same_curve = self.curve == other.curve && self.curve != Curve::Unknown;
        let both = self.chromaticities.zip(other.chromaticities);
        (self.id.is_some() && self.id == other.id)
            || (same_curve && both.is_some_and(|(a, b)| are_close(a, b)))
    }
}

fn look_up<T: Copy>(table: &[(&str, T)], word: Option<&[u8]>) -> Option<T> {
    let word = word?;
    table.iter().find(|(name, _)| name.as_bytes().eq_ignore_ascii_case(word)).map(|entry| entry.1)
}

impl fmt::Display for ColourSpace {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (&self.id, self.chromaticities) {
            (Some(id), _) => id.fmt(f),
            (_, found) => {
                f.pad(&format!("({})", Value::from(found.unwrap_or(Chromaticities::REC_709))))
            }
        }
    }
}

/// The id in an attribute, unless it names no colour space. `data` speaks of its own part only.
fn id_in(attribute: Option<&Attribute>) -> Option<Text> {
    let id = as_name(attribute?).trim_ascii();
    let names_none =
        [&b""[..], b"data", b"unknown"].iter().any(|word| id.eq_ignore_ascii_case(word));
    (!names_none).then(|| id.into())
}

pub(in crate::format::header) fn chromaticities_in(
    attribute: Option<&Attribute>,
) -> Option<Chromaticities> {
    if let Value::Chromaticities(found) = attribute?.value() { Some(found) } else { None }
}

impl Header {
    /// The space of the part's colours: that of its `colorInteropID` or else its `chromaticities`; without
    /// either, that of the file that it was read from; and failing that, linear Rec. 709.
    ///
    /// ```
    /// let reader = exrkit::Reader::open("test-images/scene-zip.exr")?;
    /// assert_eq!(reader.headers()[0].colour_space().to_string(), "lin_rec709_scene");
    /// # Ok::<(), exrkit::Error>(())
    /// ```
    pub fn colour_space(&self) -> ColourSpace {
        // A part that repeats the file's chromaticities has the file's id too.
        let own = self.stored(CHROMATICITIES.as_bytes());
        let as_in_file = own.is_none() || own == self.inherited(CHROMATICITIES);
        let file_id = id_in(self.inherited(ID));
        match id_in(self.stored(ID.as_bytes())) {
            // The file's chromaticities are those of another space, even if this id is not known.
            Some(id) if Some(&id) != file_id.as_ref() => {
                ColourSpace::new(Some(id), chromaticities_in(own))
            }
            id => {
                let id = id.or(file_id.filter(|_| as_in_file));
                ColourSpace::new(id, self.known_chromaticities())
            }
        }
    }

    /// Says that the part's colours are now in this space. A part of data stays one.
    #[cfg(feature = "processing")]
    pub(crate) fn relabel(&mut self, space: &ColourSpace) {
        if self.colour_space().chromaticities != space.chromaticities {
            self.take_label("adoptedNeutral", &[]);
        }
        if !self.colour_space().matches(space) {
            self.forget("oiio:ColorSpace");
        }
        let id = space.id.clone().map(|id| Attribute::new(ID, &id.into()));
        let primaries = space.chromaticities.map(|own| Attribute::new(CHROMATICITIES, &own.into()));
        if self.is_data() {
            self.take_label(CHROMATICITIES, &[]);
        } else {
            self.take_label(ID, id.as_slice());
            self.take_label(CHROMATICITIES, primaries.as_slice());
        }
        // The other parts of its file have not been converted with it.
        self.stop_speaking_for_file();
    }

    /// The attribute `chromaticities` of the part or of its file.
    pub(crate) fn known_chromaticities(&self) -> Option<Chromaticities> {
        chromaticities_in(self.own_or_inherited(CHROMATICITIES))
    }

    /// Whether the part says that it holds no colour.
    pub(super) fn is_data(&self) -> bool {
        self.stored(ID.as_bytes())
            .is_some_and(|id| as_name(id).trim_ascii().eq_ignore_ascii_case(b"data"))
    }

    pub(super) fn has_colour(&self) -> bool {
        self.meanings().iter().any(|meaning| meaning.role == Role::Colour)
    }

    pub(super) fn is_aces_2065(&self) -> bool {
        self.colour_space().matches(&ColourSpace::new(None, Some(AP0)))
    }

    /// The attributes that describe the part's colours: its own, and those of its file if they agree.
    pub(super) fn colour_attributes(&self) -> Vec<Attribute> {
        let file_id = id_in(self.inherited(ID));
        let of_file =
            ColourSpace::new(file_id.clone(), chromaticities_in(self.inherited(CHROMATICITIES)));
        let agrees = self.colour_space().matches(&of_file);
        let find = |name: &str| {
            let inherits = agrees && (name != ID || file_id.is_some());
            self.stored(name.as_bytes()).or(self.inherited(name).filter(|_| inherits)).cloned()
        };
        COLOUR_ATTRIBUTES.into_iter().filter_map(find).collect()
    }

    /// The colour space that a reader would find for this part in a file that starts with `first`.
    fn space_after(&self, first: &Header) -> ColourSpace {
        let id = id_in(self.stored(ID.as_bytes())).or_else(|| id_in(first.stored(ID.as_bytes())));
        ColourSpace::new(id, first.chromaticities())
    }

    /// Gives a part 0 without colours the labels of a later part, if that needs them there: only
    /// part 0 can hold chromaticities.
    fn speak_for(&mut self, later: &Header) {
        let would_lose =
            later.chromaticities().is_some_and(|own| Some(own) != self.chromaticities());
        if !would_lose && later.space_after(self).matches(&later.colour_space()) {
            return;
        }
        let labels = later.colour_attributes();
        let names = if self.is_data() { &[CHROMATICITIES][..] } else { &[ID, CHROMATICITIES] };
        names.iter().for_each(|name| self.take_label(name, &labels));
    }

    /// Sets the attribute of this name to the first among `labels`, or removes it if there is none.
    pub(super) fn take_label(&mut self, name: &str, labels: &[Attribute]) {
        self.disinherit(name);
        match labels.iter().find(|label| label.name == name) {
            Some(label) => self.store(label.clone()),
            None => self.forget(name),
        }
    }

    /// Chroma is decoded with the file's `chromaticities`, whatever id its part has.
    fn check_chroma_after(&self, first: &Header) -> Result<()> {
        let [own, of_file] = [self.known_chromaticities(), first.chromaticities()]
            .map(|found| found.unwrap_or(Chromaticities::REC_709));
        ensure!(
            are_close(own, of_file) || !self.meanings().iter().any(Meaning::is_chroma),
            Argument,
            "its luminance and chroma need the chromaticities of {}, but the file has those of {}; \
             make it the first part, or convert its colours",
            ColourSpace::from(own),
            ColourSpace::from(of_file)
        );
        Ok(())
    }

    /// Labels a later part so that it keeps its space in a file that starts with `first`. Returns
    /// whether that took a new id.
    fn keep_space_after(&mut self, first: &Header) -> Result<bool> {
        let own = self.colour_space();
        for label in self.colour_attributes() {
            let in_file = first.stored(label.name.as_bytes()) == Some(&label);
            if !in_file && label.name != CHROMATICITIES {
                self.store(label);
            }
        }
        self.check_chroma_after(first)?;
        let misread = self.space_after(first);
        if misread.matches(&own) {
            return Ok(false);
        }
        let id = own.id.clone().ok_or_else(|| {
            error!(
                Argument,
                "its chromaticities {own} have no colorInteropID, so they must be those of the \
                 file, which is {misread}; make it the first part, or a file of its own"
            )
        })?;
        self.store(Attribute::new(ID, &id.into()));
        Ok(true)
    }
}

/// Fails unless the parts that have colours have them in one space.
pub(crate) fn check_one_space<'h>(headers: impl IntoIterator<Item = &'h Header>) -> Result<()> {
    let mut coloured = headers.into_iter().enumerate().filter(|(_, header)| header.has_colour());
    let Some((first, header)) = coloured.next() else { return Ok(()) };
    let label = header.label(first);
    let shared = header.colour_space();
    coloured.try_for_each(|(index, header)| {
        let own = header.colour_space();
        ensure!(
            own.matches(&shared),
            Argument,
            "{}: its colorInteropID and chromaticities say {own}, but colours that share a part must \
             all be {shared} as in {label}",
            header.label(index)
        );
        Ok(())
    })
}

/// Sets attributes so that a reader of these parts finds the colour space that each has now.
pub(super) fn settle_colours(headers: &mut [Header], warnings: &mut Warnings) -> Result<()> {
    // Most files have nothing to settle, and need not have their channels looked at.
    let matters = |name: &&str| match &*headers {
        [only] => only.inherited(name).is_some(),
        several => several.iter().any(|header| header.own_or_inherited(name).is_some()),
    };
    if !COLOUR_ATTRIBUTES.iter().any(matters) {
        return Ok(());
    }
    // The first part with colours gives the file its space.
    let Some(lead) = headers.iter().position(Header::has_colour) else { return Ok(()) };
    let leader = headers[lead].clone();
    match lead {
        0 => leader.colour_attributes().into_iter().for_each(|found| headers[0].store(found)),
        _ => headers[0].speak_for(&leader),
    }

    let first = headers[0].heritable();
    let file_space = leader.colour_space();
    for (index, header) in headers.iter_mut().enumerate().skip(1) {
        if !header.has_colour() {
            continue;
        }
        let own = header.colour_space();
        let label = header.label(index);
        let got_id = header.keep_space_after(&first).map_err(|error| error.at(&label))?;
        if !own.matches(&file_space) && (got_id || !header.has_origin_of(&leader)) {
            warnings.advise(
                WarningKind::ColourSpace,
                format_args!(
                    "{label}: its colours are {own}, but the file's are {file_space}; it has a \
                     colorInteropID of its own, which some programs ignore"
                ),
            );
        }
    }
    Ok(())
}
