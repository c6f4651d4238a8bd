//! `parts merge`: the parts of several files in one.

use std::path::{Path, PathBuf};

use clap::Args;
use exrkit::{Compression, Header, Image, Rewrite};

use crate::action::{Action, Format, Outcome, Paths};
use crate::console::{note, warn};
use crate::error::Result;
use crate::flags::{By, Codec};
use crate::job::{Input, Job};
use crate::part_names::{given_name, name_from_file};

/// Writes the parts of all inputs to one file; with `--by group`, to one part
#[derive(Args)]
#[command(after_help = "\
Example:
  exrkit parts merge beauty.exr depth.exr --out all.exr")]
pub struct Merge {
    /// The files to read
    #[arg(value_name = "IN", required = true)]
    inputs: Vec<PathBuf>,
    /// The file to write
    // A flag, because a forgotten last argument would make the output of the last input.
    #[arg(long = "out", short, value_name = "OUT")]
    output: PathBuf,
    /// What each input part becomes
    #[arg(long, value_enum, default_value = "part")]
    by: By,
    #[command(flatten)]
    codec: Codec,
}

impl Action for Merge {
    fn paths(&self) -> Paths<'_> {
        Paths::reading(&self.inputs).writing(&self.output, Format::Exr)
    }

    fn run(&self, job: &Job) -> Result<Outcome> {
        let inputs = self
            .inputs
            .iter()
            .map(|path| job.open(path, &job.read_options()))
            .collect::<Result<Vec<_>>>()?;
        match self.by {
            By::Part => self.write_as_parts(job, &inputs)?,
            By::Group => self.write_as_groups(job, &inputs)?,
        }
        Ok(Outcome::Success)
    }
}

impl Merge {
    fn write_as_parts(&self, job: &Job, inputs: &[Input]) -> Result<()> {
        let mut merged = Rewrite::default();
        for (input, pattern) in inputs.iter().zip(&self.inputs) {
            let mut parts = Rewrite::new(input);
            parts.edit_headers(|header| name_if_unnamed(header, job, pattern))?;
            merged.append(parts);
        }
        self.codec.apply(&mut merged)?;
        job.write(&merged, &self.output)
    }

    /// Unlike whole parts, groups share chunks, so every input is decoded into memory.
    fn write_as_groups(&self, job: &Job, inputs: &[Input]) -> Result<()> {
        let mut image = Image::default();
        for (input, pattern) in inputs.iter().zip(&self.inputs) {
            for mut part in input.read_image()?.into_parts() {
                name_if_unnamed(&mut part.header_mut(), job, pattern)?;
                image.parts_mut().push(part);
            }
        }
        let mut merged = image.merge_parts()?;
        choose_codec(&mut merged.header_mut(), &self.codec)?;
        let sink = job.sink(&self.output)?;
        let options = job.write_options(&self.output);
        warn(Image::from(merged).write_with(sink, &options)?);
        Ok(())
    }
}

/// Names a part after its file, unless it has a name.
fn name_if_unnamed(header: &mut Header, job: &Job, pattern: &Path) -> exrkit::Result<()> {
    match (given_name(header), name_from_file(job, pattern)) {
        (None, Some(name)) => header.set("name", name),
        _ => Ok(()),
    }
}

/// Sets the codec of the one merged part. The first input's is kept only if it loses nothing.
fn choose_codec(header: &mut Header, codec: &Codec) -> exrkit::Result<()> {
    let inherited = header.compression();
    if let Some((compression, level)) = codec.compression {
        header.set_compression(compression)?;
        level.map_or(Ok(()), |level| header.set_compression_level(level))
    } else if header.channels().iter().any(|channel| inherited.is_lossy_for(channel)) {
        note(format_args!("{inherited} is lossy, so the merged part is zip; see --compression"));
        header.set_compression(Compression::Zip)
    } else {
        Ok(())
    }
}
