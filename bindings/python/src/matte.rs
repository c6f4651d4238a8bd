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
            sets = Cryptomatte::find(&sets, wanted).or_raise()?;
        }
        let matte = Matte::find(&sets, &self.names).or_raise()?;
        Ok(match &self.view {
            Some(Name(view)) => matte.view(view),
            None => matte,
        })
    }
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
