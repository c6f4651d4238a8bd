//! `attr`: changes to the headers alone.

use clap::{ArgGroup, Args};
use exrkit::{Rewrite, Role, Value};

use crate::action::{Action, Format, Outcome, Paths};
use crate::console::note;
use crate::error::Result;
use crate::flags::InOut;
use crate::job::Job;
use crate::values;

/// Sets and removes attributes without recompressing
#[derive(Args)]
#[command(after_help = "\
Example:
  exrkit attr in.exr in.exr --set framesPerSecond=24000/1001 --set take:int=3 --remove owner")]
#[command(group(ArgGroup::new("change").required(true).multiple(true)))]
pub struct Attr {
    #[command(flatten)]
    files: InOut,
    /// Sets an attribute; the type is the standard one for its name, or else string
    #[arg(long, group = "change", value_name = "NAME[:TYPE]=VALUE", value_parser = values::attribute)]
    set: Vec<(String, Value)>,
    /// Removes an attribute
    #[arg(long, group = "change", value_name = "NAME")]
    remove: Vec<String>,
    /// Overrides a guess: colour, alpha, depth, vector, id, coverage or data
    #[arg(long, group = "change", conflicts_with = "part", value_name = "CHANNELS=ROLE,...", value_delimiter = ',', value_parser = values::role)]
    role: Vec<(String, Role)>,
    /// Changes only this part
    #[arg(long, value_name = "NAME|INDEX")]
    part: Option<String>,
}

impl Action for Attr {
    fn paths(&self) -> Paths<'_> {
        Paths::reading([&self.files.input]).writing(&self.files.output, Format::Exr)
    }

    fn run(&self, job: &Job) -> Result<Outcome> {
        job.rewrite(&self.files, None, |input, rewrite| {
            let only_part = self.part.as_ref().map(|part| input.part_index(part)).transpose()?;
            let mut never_found = self.remove.clone();
            // The headers come in the order of the parts, but without their indices.
            let mut indices = 0..;
            rewrite.edit_headers(|header| {
                let index = indices.next();
                if only_part.is_some() && only_part != index {
                    return Ok(());
                }
                for name in &self.remove {
                    if header.remove(name)?.is_some() {
                        never_found.retain(|other| other != name);
                    }
                }
                self.set.iter().try_for_each(|(name, value)| header.set(name, value.clone()))
            })?;
            for name in never_found {
                note(format_args!("there is no attribute {name:?} to remove"));
            }
            for (pattern, role) in &self.role {
                rewrite.set_role([pattern], *role)?;
            }
            if self.set.iter().any(|(name, _)| name == "chromaticities") {
                note_superseded_chromaticities(rewrite);
            }
            Ok(())
        })?;
        Ok(Outcome::Success)
    }
}

/// Setting `chromaticities` has no effect on a part whose `colorInteropID` names other ones.
fn note_superseded_chromaticities(rewrite: &Rewrite) {
    let superseding = rewrite.headers().find_map(|header| {
        let space = header.colour_space();
        (space.chromaticities()? != header.chromaticities()?).then_some(space)
    });
    if let Some(space) = superseding {
        note(format_args!(
            "colorInteropID is {space}, which supersedes chromaticities; set or remove it too"
        ));
    }
}
