//! `parts merge`: the parts of several files in one.

use std::path::PathBuf;

use clap::Args;
use exrkit::{Compression, Header, Image, Rewrite};

use crate::action::{Action, Format, Paths};
use crate::console::{say, warn};
use crate::error::Result;
use crate::flags::{By, Codec};
use crate::job::Job;
use crate::part_names::{given_name, part_name};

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

    fn run(&self, job: &Job) -> Result<bool> {
        let inputs = self
            .inputs
            .iter()
            .map(|path| job.open(path, &job.read_options()))
            .collect::<Result<Vec<_>>>()?;
        let (mut rewrite, mut image) = (Rewrite::default(), Image::default());
        for (input, pattern) in inputs.iter().zip(&self.inputs) {
            let name = |header: &mut Header| match (given_name(header), part_name(job, pattern)) {
                (None, Some(name)) => header.set("name", name),
                _ => Ok(()),
            };
            if self.by == By::Part {
                let mut more = Rewrite::new(input);
                more.edit_headers(name)?;
                rewrite.append(more);
            } else {
                for mut part in input.read_image()?.into_parts() {
                    name(&mut part.header_mut())?;
                    image.parts_mut().push(part);
                }
            }
        }
        if self.by == By::Part {
            self.codec.apply(&mut rewrite)?;
            job.write(&rewrite, &self.output)?;
            return Ok(true);
        }
        let mut merged = image.merge_parts()?;
        choose_codec(&mut merged.header_mut(), &self.codec)?;
        let (sink, options) = (job.sink(&self.output)?, job.write_options(&self.output));
        warn(Image::from(merged).write_with(sink, &options)?);
        Ok(true)
    }
}

/// Gives one part for all inputs its codec. The first input's is kept only if it loses nothing.
fn choose_codec(header: &mut Header, codec: &Codec) -> exrkit::Result<()> {
    let own = header.compression();
    if let Some((compression, level)) = codec.compression {
        header.set_compression(compression)?;
        level.map_or(Ok(()), |level| header.set_compression_level(level))
    } else if header.channels().iter().any(|channel| own.is_lossy_for(channel)) {
        say("note", format_args!("{own} is lossy, so the merged part is zip; see --compression"));
        header.set_compression(Compression::Zip)
    } else {
        Ok(())
    }
}
