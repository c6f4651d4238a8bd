//! What to tell someone who has typed a name that does not exist.

use super::error::listing;
use super::sort::sort_by;
use super::text::Text;

/// A list of up to this many names is quicker to read than a guess is to judge.
const MOST_LISTED: usize = 12;

const MOST_SUGGESTED: usize = 4;

/// On a scale from 0 to 1. One slip in three letters still passes.
const LEAST_LIKENESS: f64 = 0.6;

/// A name that is so much less like the typed one than the best is no rival to it.
const MARGIN: f64 = 0.08;

/// Comparing takes the product of the lengths, and a file may hold names of any length.
const MOST_COMPARED_BYTES: usize = 64;

/// The end of a message: `intro` and the known names or, if those are many, the ones nearest to what was typed.
pub(crate) fn nearest_or_all(
    typed: &Text,
    intro: &str,
    known: impl IntoIterator<Item = impl Into<Text>>,
) -> String {
    let known: Vec<Text> = known.into_iter().map(Into::into).collect();
    advice(typed, intro, &known, known.iter().map(Text::as_bytes))
}

/// The same for channels, where a group may be meant: whatever comes before a dot.
pub(crate) fn nearest_or_all_with_groups<'a>(
    typed: &Text,
    intro: &str,
    channels: impl IntoIterator<Item = &'a Text>,
) -> String {
    let known: Vec<Text> = channels.into_iter().cloned().collect();
    let names_and_groups = known.iter().map(Text::as_bytes).flat_map(|name| {
        let dots = (0..name.len()).filter(|&at| name[at] == b'.');
        dots.map(|at| &name[..at]).chain([name])
    });
    advice(typed, intro, &known, names_and_groups)
}

fn advice<'a>(
    typed: &Text,
    intro: &str,
    known: &[Text],
    candidates: impl Iterator<Item = &'a [u8]>,
) -> String {
    let nearest = if known.len() > MOST_LISTED { nearest(typed, candidates) } else { Vec::new() };
    if nearest.is_empty() {
        return format!("{intro} {}", listing(known));
    }
    let quoted: Vec<_> = nearest.iter().map(|name| format!("{name:?}")).collect();
    format!("did you mean {}?", quoted.join(" or "))
}

/// The best come first.
fn nearest<'a>(typed: &Text, candidates: impl Iterator<Item = &'a [u8]>) -> Vec<Text> {
    let typed = comparable(typed.as_bytes());
    let scores = candidates.map(|name| (likeness(&typed, &comparable(name)), name));
    let mut scores: Vec<_> = scores.filter(|&(score, _)| score >= LEAST_LIKENESS).collect();
    sort_by(&mut scores, |a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
    scores.dedup();
    let mut nearest: Vec<Text> = Vec::new();
    for (_, name) in scores.iter().take_while(|(score, _)| scores[0].0 - score <= MARGIN) {
        // A group stands for what is in it.
        let holds_it = |group: &Text| {
            name.strip_prefix(group.as_bytes()).is_some_and(|rest| rest.starts_with(b"."))
        };
        if nearest.len() < MOST_SUGGESTED && !nearest.iter().any(holds_it) {
            nearest.push((*name).into());
        }
    }
    nearest
}

/// The end of a name, which says the most, in lower case and without wildcards.
fn comparable(name: &[u8]) -> String {
    let end = &name[name.len().saturating_sub(MOST_COMPARED_BYTES)..];
    String::from_utf8_lossy(end).to_lowercase().replace(['*', '?'], "")
}

/// People leave out the groups in front, as in `Combined` for `ViewLayer.Combined`, or stop early, as in `Diff` for
/// `Diffuse Color`.
fn likeness(typed: &str, name: &str) -> f64 {
    /// Shorter beginnings fit too many names.
    const SHORTEST_BEGINNING: usize = 3;
    let after_dots = name.match_indices('.').map(|(at, _)| &name[at + 1..]);
    let likeness_of = |ending: &str| {
        let is_begun = typed.len() >= SHORTEST_BEGINNING && ending.starts_with(typed);
        let share = typed.len() as f64 / ending.len().max(1) as f64;
        match is_begun {
            true => LEAST_LIKENESS + (1.0 - LEAST_LIKENESS) * share,
            false => {
                let longer = typed.chars().count().max(ending.chars().count()).max(1);
                1.0 - strsim::osa_distance(typed, ending) as f64 / longer as f64
            }
        }
    };
    // The groups that were left out are few, and a file may have names that are all dots.
    const MOST_LEFT_OUT: usize = 4;
    [name].into_iter().chain(after_dots.take(MOST_LEFT_OUT)).map(likeness_of).fold(0.0, f64::max)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn advice_for(typed: &str, groups: &[&str]) -> String {
        let names =
            groups.iter().flat_map(|group| ["R", "G", "B"].map(|base| format!("{group}.{base}")));
        let names: Vec<Text> = names.map(Text::from).collect();
        nearest_or_all_with_groups(&typed.into(), "there are", &names)
    }

    #[test]
    fn many_names_give_the_nearest_and_few_or_unlike_ones_are_listed() {
        let groups =
            ["Main.Combined", "Main.Diffuse Color", "Main.Diffuse Direct", "Main.Emit", "Main.Env"];
        for (typed, expected) in [
            ("Combined", r#"did you mean "Main.Combined"?"#),
            ("main.cobmined", r#"did you mean "Main.Combined"?"#),
            ("Emit.R", r#"did you mean "Main.Emit.R"?"#),
            ("diffuse*", r#"did you mean "Main.Diffuse Color" or "Main.Diffuse Direct"?"#),
            ("nothing", "there are Main.Combined.R, "),
        ] {
            let found = advice_for(typed, &groups);
            assert!(found.starts_with(expected), "{typed}: {found}");
        }
        assert!(advice_for("Combined", &groups[..4]).starts_with("there are Main.Combined.R, "));
    }
}
