//! Cryptomatte: the objects of a file, and their mattes.

use exrkit::{Channel, Cryptomatte, Matte, Rect, Rewrite};
use pyo3::prelude::*;

use crate::error::{OrRaise, argument_error, warn};
use crate::reader::Reader;
use crate::values::Name;

/// The name and the id of each object in a set.
pub type Objects = Vec<(Name, u32)>;

/// The file's sets, with the manifests of their sidecars.
fn sets(py: Python, file: &Reader) -> PyResult<Vec<Cryptomatte>> {
    let mut sets = Rewrite::new(&file.reader).cryptomattes();
    if let Some(path) = &file.absolute_path {
        for set in &mut sets {
            // A name without a wildcard needs no manifest.
            set.read_sidecar(path, &file.limits).or_else(|error| warn(py, error))?;
        }
    }
    Ok(sets)
}

pub fn objects(py: Python, file: &Reader) -> PyResult<Vec<(Name, Objects)>> {
    let of_set = |set: &Cryptomatte| {
        let objects = set.objects()?.into_iter().map(|(name, id)| (Name(name), id));
        Ok((set.name().into(), objects.collect()))
    };
    sets(py, file)?.iter().map(of_set).collect::<exrkit::Result<_>>().or_raise()
}

#[derive(FromPyObject)]
pub struct MatteQuery {
    names: Vec<Name>,
    /// The name of a set, or the end of it.
    cryptomatte: Option<Name>,
    view: Option<Name>,
}

impl MatteQuery {
    pub fn find(&self, py: Python, file: &Reader) -> PyResult<Matte> {
        let mut sets = sets(py, file)?;
        if sets.is_empty() {
            return Err(argument_error("the file has no Cryptomatte set"));
        }
        if let Some(Name(wanted)) = &self.cryptomatte {
            sets = sets_named(sets, wanted)?;
        }
        let matte = Matte::find(&sets, &self.names).or_raise()?;
        Ok(match &self.view {
            Some(Name(view)) => matte.view(view),
            None => matte,
        })
    }
}

fn sets_named(sets: Vec<Cryptomatte>, wanted: &exrkit::Text) -> PyResult<Vec<Cryptomatte>> {
    if let Some(exact) = sets.iter().find(|set| set.name() == wanted) {
        return Ok(vec![exact.clone()]);
    }
    let ending = wanted.as_bytes().to_ascii_lowercase();
    let (fitting, others): (Vec<_>, Vec<_>) = sets
        .into_iter()
        .partition(|set| set.name().as_bytes().to_ascii_lowercase().ends_with(&ending));
    if fitting.is_empty() {
        let known: Vec<_> = others.iter().map(|set| set.name().to_string()).collect();
        let known = known.join(", ");
        return Err(argument_error(format_args!(
            "there is no set {wanted:?}; the sets are {known}"
        )));
    }
    Ok(fitting)
}

/// The coverage in the matte's view, or else in the default one.
pub fn read(
    reader: &exrkit::Reader,
    matte: &Matte,
    region: Option<Rect>,
) -> exrkit::Result<(Rect, Channel)> {
    let mut plan = Rewrite::new(reader);
    plan.matte(matte)?;
    region.map_or(Ok(()), |region| plan.reframe(region))?;
    let image = plan.read_image()?;
    let layer = image.layer(0)?;
    Ok((layer.rect(), layer.channel("A")?.clone()))
}
