//! The two meanings of `--part`.

use clap::Args;
use exrkit::Rewrite;

use crate::error::Result;
use crate::step::Stage;

#[derive(Args)]
pub struct OnlyPart {
    /// Takes only this part, and leaves the others out
    #[arg(long, value_name = "NAME|INDEX")]
    pub part: Option<String>,
}

impl OnlyPart {
    pub fn apply(&self, plan: &mut Rewrite) -> Result<()> {
        if let Some(part) = &self.part {
            *plan = plan.part(part_index(plan, part)?)?;
        }
        Ok(())
    }

    /// For two inputs. One that has only one part is taken whole, unless the other has too.
    pub fn apply_to_both<'r>(
        &self,
        first: &mut Rewrite<'r>,
        second: &mut Rewrite<'r>,
    ) -> Result<()> {
        let most_parts = first.headers().len().max(second.headers().len());
        let has_a_choice = |plan: &&mut Rewrite| plan.headers().len() > 1 || most_parts == 1;
        [first, second].into_iter().filter(has_a_choice).try_for_each(|plan| self.apply(plan))
    }
}

#[derive(Args)]
pub struct InPart {
    /// Changes only this part, and copies the others
    #[arg(long, value_name = "NAME|INDEX")]
    pub part: Option<String>,
}

impl InPart {
    /// `edit` finds a plan of just that part on the stage.
    pub fn edit<'r>(
        &self,
        stage: &mut Stage<'r>,
        edit: impl FnOnce(&mut Stage<'r>) -> Result<()>,
    ) -> Result<()> {
        let Some(part) = &self.part else { return edit(stage) };
        let mut whole = std::mem::take(&mut stage.plan);
        let mut outcome = Ok(());
        whole.edit_parts([part_index(&whole, part)?], |one| {
            std::mem::swap(one, &mut stage.plan);
            outcome = edit(stage);
            std::mem::swap(one, &mut stage.plan);
            Ok(())
        })?;
        stage.plan = whole;
        outcome
    }
}

/// A part's index from its name or, failing that, its number.
pub fn part_index(plan: &Rewrite, part: &str) -> Result<usize> {
    let index = plan.find_part(part).or_else(|error| part.parse().map_err(|_| error))?;
    // A number may be out of range, which the library reports in its own words.
    let _ = plan.part(index)?;
    Ok(index)
}
