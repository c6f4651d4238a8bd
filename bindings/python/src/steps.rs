//! The steps of `exrkit.Rewrite`, by the names of its methods.
//!
//! A plan of the library borrows its readers, which a Python object cannot. So Python keeps the steps, and
//! [`plan`](crate::plan) takes them when the file is written.

use exrkit::{
    ColourConversion, ColourSpace, CropOptions, CropWindow, EnvironmentMap, Filter, Repair, Resize,
    Result, Rewrite, Role, Shuffle, Texture, Turn, Value, Wrap,
};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::error::{OrRaise, argument_error};
use crate::query::PartKey;
use crate::values::{DType, Name, Parsed, Region, rect_of};

/// Changes a plan. A step with a second input gets that too.
type Change = dyn for<'r> Fn(&mut Rewrite<'r>, Rewrite<'r>) -> Result<()> + Send + Sync;

#[pyclass(frozen, module = "exrkit._native")]
pub struct Step(pub Box<Change>);

impl Step {
    pub fn alone(change: impl Fn(&mut Rewrite) -> Result<()> + Send + Sync + 'static) -> Self {
        Self(Box::new(move |plan, _| change(plan)))
    }
}

#[pymethods]
impl Step {
    #[new]
    fn new(name: &str, arguments: &Bound<PyTuple>) -> PyResult<Self> {
        let groups = [of_parts, of_channels, of_geometry, of_colours];
        let step = groups.into_iter().find_map(|group| group(name, arguments).transpose());
        step.unwrap_or_else(|| Err(argument_error(format_args!("there is no step {name}"))))
    }
}

/// Patterns for the steps that the library gives them to as `str`.
struct Utf8Patterns(Vec<String>);

impl FromPyObject<'_, '_> for Utf8Patterns {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let refuse =
            |_| argument_error("this step takes names in UTF-8 only; put ? for any other byte");
        object.extract().map(Self).map_err(refuse)
    }
}

impl Utf8Patterns {
    fn as_strs(&self) -> Vec<&str> {
        self.0.iter().map(String::as_str).collect()
    }
}

fn of_parts(name: &str, arguments: &Bound<PyTuple>) -> PyResult<Option<Step>> {
    Ok(Some(match name {
        "part" => {
            let (key,): (PartKey,) = arguments.extract()?;
            Step::alone(move |plan| {
                let index = match &key {
                    PartKey::Index(index) => *index,
                    PartKey::Name(name) => plan.find_part(name)?,
                };
                plan.part(index).map(|part| *plan = part)
            })
        }
        "append" => Step(Box::new(|plan, other| {
            plan.append(other);
            Ok(())
        })),
        "split_groups" => Step::alone(|plan| plan.split_groups()),
        "merge_parts" => Step::alone(|plan| plan.merge_parts()),
        "flatten" => Step::alone(|plan| plan.flatten()),
        _ => return Ok(None),
    }))
}

fn of_channels(name: &str, arguments: &Bound<PyTuple>) -> PyResult<Option<Step>> {
    Ok(Some(match name {
        "select" => {
            let (patterns,): (Vec<Name>,) = arguments.extract()?;
            Step::alone(move |plan| plan.select(&patterns))
        }
        "without" => {
            let (patterns,): (Vec<Name>,) = arguments.extract()?;
            Step::alone(move |plan| plan.without(&patterns))
        }
        "rename" => {
            let (pairs,): (Vec<(Name, Name)>,) = arguments.extract()?;
            Step::alone(move |plan| plan.rename(pairs.iter().cloned()))
        }
        "shuffle" => {
            type Named<T> = Vec<(Name, T)>;
            let (copies, constants): (Named<Name>, Named<f64>) = arguments.extract()?;
            let copy = |shuffle: Shuffle, (Name(name), Name(source))| shuffle.copy(name, source);
            let set = |shuffle: Shuffle, (Name(name), value)| shuffle.constant(name, value);
            let shuffle =
                constants.into_iter().fold(copies.into_iter().fold(Shuffle::new(), copy), set);
            Step::alone(move |plan| plan.shuffle(&shuffle))
        }
        "set_role" => {
            let (patterns, Parsed(role)): (Vec<Name>, Parsed<Role>) = arguments.extract()?;
            Step::alone(move |plan| plan.set_role(&patterns, role))
        }
        "convert" => {
            let (DType(sample_type), patterns): (DType, Vec<Name>) = arguments.extract()?;
            Step::alone(move |plan| match patterns.is_empty() {
                false => plan.convert_channels(&patterns, sample_type),
                true => plan.convert(sample_type),
            })
        }
        _ => return Ok(None),
    }))
}

fn of_geometry(name: &str, arguments: &Bound<PyTuple>) -> PyResult<Option<Step>> {
    Ok(Some(match name {
        "crop" | "reframe" | "cut" => {
            let rect = rect_of(arguments.extract::<(Region,)>()?.0);
            match name {
                "crop" => Step::alone(move |plan| plan.crop(rect)),
                "reframe" => Step::alone(move |plan| plan.reframe(rect)),
                _ => Step::alone(move |plan| plan.cut(rect)),
            }
        }
        "auto_crop" => {
            let (patterns, threshold, margin, per_part): (Utf8Patterns, _, _, bool) =
                arguments.extract()?;
            let windows = if per_part { CropWindow::PerPart } else { CropWindow::Shared };
            let options = CropOptions::new().threshold(threshold).margin(margin).windows(windows);
            Step::alone(move |plan| plan.auto_crop_with(&patterns.as_strs(), &options).map(drop))
        }
        "translate" => {
            let (right, down) = arguments.extract()?;
            Step::alone(move |plan| plan.translate(right, down))
        }
        "flip_horizontally" => Step::alone(|plan| plan.flip_horizontally()),
        "flip_vertically" => Step::alone(|plan| plan.flip_vertically()),
        "turn" => {
            let (quarters,): (usize,) = arguments.extract()?;
            let turns = [None, Some(Turn::Clockwise), Some(Turn::Half), Some(Turn::Anticlockwise)];
            Step::alone(move |plan| turns[quarters % 4].map_or(Ok(()), |turn| plan.turn(turn)))
        }
        "resize" => {
            let resize = resize(arguments)?;
            Step::alone(move |plan| plan.resize(&resize))
        }
        "texture" => {
            let texture = texture(arguments)?;
            Step::alone(move |plan| plan.texture(&texture))
        }
        _ => return Ok(None),
    }))
}

/// One of the first three arguments is given.
fn resize(arguments: &Bound<PyTuple>) -> PyResult<Resize> {
    let (scale, size, fit, Parsed(filter), patterns): (
        Option<f64>,
        _,
        _,
        Parsed<Filter>,
        Vec<Name>,
    ) = arguments.extract()?;
    let resize = match (size, fit) {
        (Some((width, height)), _) => Resize::size(width, height),
        (_, Some((width, height))) => Resize::fit(width, height),
        _ => Resize::scale(scale.unwrap_or(1.0)),
    };
    let resize = resize.filter(filter);
    Ok(if patterns.is_empty() { resize } else { resize.channels(patterns) })
}

fn texture(arguments: &Bound<PyTuple>) -> PyResult<Texture> {
    type Wraps = (Parsed<Wrap>, Parsed<Wrap>);
    let (Parsed(filter), wraps, map): (Parsed<Filter>, Option<Wraps>, Option<String>) =
        arguments.extract()?;
    let mut texture = Texture::new().filter(filter);
    if let Some((Parsed(across), Parsed(down))) = wraps {
        texture = texture.wrap(across, down);
    }
    if let Some(map) = map {
        texture = texture.envmap(envmap(&map)?);
    }
    Ok(texture)
}

fn envmap(name: &str) -> PyResult<EnvironmentMap> {
    match Value::parse("envmap", None, name).or_raise()? {
        Value::EnvironmentMap(map) => Ok(map),
        _ => unreachable!("that is the attribute's type"),
    }
}

fn of_colours(name: &str, arguments: &Bound<PyTuple>) -> PyResult<Option<Step>> {
    Ok(Some(match name {
        "convert_colour" => {
            let conversion = colour_conversion(arguments)?;
            Step::alone(move |plan| plan.convert_colour(&conversion))
        }
        "premultiply" => Step::alone(|plan| plan.premultiply()),
        "unpremultiply" => Step::alone(|plan| plan.unpremultiply()),
        "clamp" => {
            let (least, most, patterns): (f32, f32, Utf8Patterns) = arguments.extract()?;
            Step::alone(move |plan| plan.clamp(least..=most, &patterns.as_strs()))
        }
        "repair" => {
            let (constant, patterns): (Option<f32>, Vec<Name>) = arguments.extract()?;
            let repair = constant.map_or_else(Repair::from_neighbours, Repair::with_value);
            let repair = if patterns.is_empty() { repair } else { repair.channels(patterns) };
            Step::alone(move |plan| plan.repair(&repair).map(drop))
        }
        "over" => Step(Box::new(|plan, back| plan.over(&back, &[]))),
        "add" => Step(Box::new(|plan, back| plan.add(&back, &[]))),
        _ => return Ok(None),
    }))
}

fn colour_conversion(arguments: &Bound<PyTuple>) -> PyResult<ColourConversion> {
    type Space = Option<Parsed<ColourSpace>>;
    let (target, source, stops, patterns): (Space, Space, f32, Vec<Name>) = arguments.extract()?;
    let conversion = match target {
        Some(Parsed(target)) => ColourConversion::to(target),
        None => ColourConversion::in_own_space(),
    };
    let mut conversion = conversion.exposure(stops);
    if let Some(Parsed(source)) = source {
        conversion = conversion.source(source);
    }
    Ok(if patterns.is_empty() { conversion } else { conversion.channels(patterns) })
}
