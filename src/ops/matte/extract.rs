//! Mattes and names from the sets of a whole file, whichever parts and views their ranks are in.

use std::collections::{HashMap, HashSet};

use super::Cryptomatte;
use super::ranks::{Pair, add_coverage, no_ranks, ranks_of};
use crate::base::error::{Result, ensure, error, listing};
use crate::base::geometry::Rect;
use crate::base::glob::glob;
use crate::base::sort::sort_by_key;
use crate::base::suggest::nearest_or_all;
use crate::base::text::Text;
use crate::format::header::meaning::in_group;
use crate::format::header::{ChannelInfo, Header, Value};
use crate::image::Channel;
use crate::image::rows::fill_rows;
use crate::ops::geometry::crop::common_window;
use crate::pipeline::{Inputs, Operation, Output, Rewrite, input_of};
use crate::pixels::sample::{Sample, SampleType};

/// Some objects of one Cryptomatte set, whose coverage is wanted; see [`Image::matte`](crate::Image::matte).
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Matte {
    set: Text,
    /// Sorted.
    ids: Vec<u32>,
    view: Option<Text>,
}

impl Matte {
    /// The objects with these names, in which `*` and `?` are wildcards, from the first of some sets whose manifest
    /// has them all. A set of objects comes before one of materials or assets; pass only one to choose.
    ///
    /// A set without a manifest comes last. It takes any name but no wildcard.
    ///
    /// # Errors
    /// If no set has them all, or a manifest is broken. The message lists the names that there are.
    pub fn find(
        sets: &[Cryptomatte],
        names: impl IntoIterator<Item = impl AsRef<[u8]>>,
    ) -> Result<Self> {
        let names: Vec<Text> = names.into_iter().map(|name| name.as_ref().into()).collect();
        let mut sets: Vec<_> = sets.iter().collect();
        sort_by_key(&mut sets, |set| {
            let is_of_objects =
                glob(b"*object*", &set.name.as_bytes().to_ascii_lowercase()).is_some();
            (set.manifest.is_none(), !is_of_objects)
        });
        let mut failures = Vec::new();
        for set in sets {
            match set.ids_of(&names) {
                Ok(ids) => return Ok(Self::of_ids(set, ids)),
                Err(error) => failures.push(error.to_string()),
            }
        }
        ensure!(!failures.is_empty(), Argument, "there is no Cryptomatte set");
        Err(error!(Argument, "{}", listing(failures)))
    }

    /// The objects of a set with these [ids](Cryptomatte::id), whether its manifest lists them or not.
    pub fn of_ids(set: &Cryptomatte, ids: impl IntoIterator<Item = u32>) -> Self {
        let mut ids: Vec<u32> = ids.into_iter().collect();
        ids.sort_unstable();
        ids.dedup();
        Self { set: set.name.clone(), ids, view: None }
    }

    /// Only in this view, instead of in all.
    pub fn view(self, view: impl Into<Text>) -> Self {
        Self { view: Some(view.into()), ..self }
    }

    /// The name of its set.
    pub fn cryptomatte(&self) -> &Text {
        &self.set
    }

    /// The ids of its objects, ascending.
    pub fn ids(&self) -> &[u32] {
        &self.ids
    }
}

impl Cryptomatte {
    /// The one of some sets that has this name or, failing that, all whose names end so in any letter case:
    /// `CryptoObject` finds `ViewLayer.CryptoObject`.
    ///
    /// # Errors
    /// If there is none. The message lists the sets.
    pub fn find(sets: &[Self], name: impl AsRef<[u8]>) -> Result<Vec<Self>> {
        let name = Text::from(name.as_ref());
        let ending = name.as_bytes().trim_ascii().to_ascii_lowercase();
        let ends_so = |set: &&Self| set.name.as_bytes().to_ascii_lowercase().ends_with(&ending);
        let found: Vec<_> = match sets.iter().find(|set| set.name == name) {
            Some(exact) => vec![exact.clone()],
            None => sets.iter().filter(ends_so).cloned().collect(),
        };
        let known = listing(sets.iter().map(Self::name));
        ensure!(!found.is_empty(), Argument, "there is no set {name:?}; the sets are {known}");
        Ok(found)
    }

    fn ids_of(&self, names: &[Text]) -> Result<Vec<u32>> {
        let set = &self.name;
        let objects = self.objects()?;
        let mut ids = Vec::new();
        for name in names {
            let count = ids.len();
            if self.manifest.is_none() {
                let is_plain = !name.as_bytes().iter().any(|byte| b"*?".contains(byte));
                ensure!(is_plain, Argument, "{set:?} has no manifest, which {name:?} needs");
                ids.push(Self::id(name));
            } else if let Ok(at) = objects.binary_search_by(|(known, _)| known.cmp(name)) {
                ids.push(objects[at].1);
            } else {
                let matching = objects
                    .iter()
                    .filter(|(known, _)| glob(name.as_bytes(), known.as_bytes()).is_some());
                ids.extend(matching.map(|&(_, id)| id));
            }
            let known = objects.iter().map(|(known, _)| known);
            ensure!(
                ids.len() > count,
                Argument,
                "{name:?} matches nothing in {set:?} ({})",
                nearest_or_all(name, "it has", known)
            );
        }
        Ok(ids)
    }
}

/// One of the objects in a pixel; see [`Rewrite::objects_at`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct MatteObject {
    /// Its name, if the manifest lists it.
    pub name: Option<Text>,
    /// The bits of its id.
    pub id: u32,
    /// How much of the pixel it covers.
    pub coverage: f32,
    /// The view in which it does.
    pub view: Option<Text>,
}

/// The ranks of a set in each view that has any, with the default view first.
fn views_of(plan: &Rewrite, set: &Text) -> Result<Vec<(Option<Text>, Vec<Pair>)>> {
    let mut views = ranks_of(plan.planned());
    let mut seen = HashSet::new();
    views.retain(|ranks| ranks.is_of(set) && seen.insert(ranks.view.clone()));
    if views.is_empty() {
        return Err(no_ranks(set));
    }
    let default_view = plan.planned().find_map(Header::default_view);
    sort_by_key(&mut views, |ranks| ranks.view != default_view);
    views.into_iter().map(|ranks| Ok((ranks.view.clone(), ranks.pairs()?))).collect()
}

struct Extract {
    header: Header,
    ids: Vec<u32>,
    /// For each channel of the result, the input and the name of each slot.
    slots: HashMap<Text, Vec<(usize, Text)>>,
}

impl Operation for Extract {
    fn prepare(&mut self, _: &[&Header]) -> Result<Header> {
        Ok(self.header.clone())
    }

    fn needed_channels(&self, input: usize, wanted: &[Text]) -> Option<Vec<Text>> {
        let slots = wanted.iter().flat_map(|name| &self.slots[name]);
        Some(slots.filter(|(own, _)| *own == input).map(|(_, name)| name.clone()).collect())
    }

    fn fill(&self, inputs: &mut Inputs, output: &mut Output) -> Result<()> {
        let band = output.rect();
        let share = |(input, name): &(usize, Text)| {
            inputs.part(*input)?.as_band().share(name.as_bytes(), band)
        };
        let sources = output
            .channel_names()
            .into_iter()
            .map(|name| self.slots[&name].iter().map(share).collect());
        let sources: Vec<Vec<Channel>> = sources.collect::<Result<_>>()?;
        output.fill_all(|_, channels| {
            fill_rows(channels, |at, y, row| {
                row.fill(0);
                for pair in sources[at].as_chunks().0 {
                    add_coverage(pair, y, &self.ids, bytemuck::cast_slice_mut(row));
                }
            })
        })
    }
}

impl Rewrite<'_> {
    /// The Cryptomatte sets that any part declares or inherits, each once.
    pub fn cryptomattes(&self) -> Vec<Cryptomatte> {
        let mut seen = HashSet::new();
        let sets = self.planned().flat_map(Header::matte_sets);
        sets.filter(|set| seen.insert(set.name.as_bytes().to_ascii_lowercase()))
            .map(Cryptomatte::of)
            .collect()
    }

    /// Replaces all parts by one with a matte; see [`Image::matte`](crate::Image::matte). Only the set's ranks are
    /// decoded.
    ///
    /// # Errors
    /// As for that.
    pub fn matte(&mut self, matte: &Matte) -> Result<()> {
        let mut views = views_of(self, &matte.set)?;
        if let Some(wanted) = &matte.view {
            let known = listing(views.iter().filter_map(|(view, _)| view.as_ref()));
            views.retain(|(view, _)| view.as_ref() == Some(wanted));
            ensure!(
                !views.is_empty(),
                Argument,
                "{:?} has no view {wanted:?}; its views are {known}",
                matte.set
            );
        }
        let mut inputs = Vec::new();
        let mut slots = HashMap::new();
        for (view, pairs) in &views {
            let group = view.clone().filter(|_| !slots.is_empty()).unwrap_or_default();
            let places = pairs.as_flattened().iter();
            let places =
                places.map(|place| (input_of(place.part, &mut inputs), place.info.name.clone()));
            slots.entry(in_group(group, "A")).or_insert(places.collect());
        }

        let parts: Vec<_> = inputs.iter().map(|&at| &self.parts[at]).collect();
        let window = common_window(parts.iter().map(|part| &part.recipe.header))?;
        // The attributes for the whole file stand in part 0, and the ranks have a codec that loses nothing.
        let first = &self.parts[0].recipe.header;
        let channels = slots.keys().map(|name| ChannelInfo::new(name, SampleType::F32));
        let mut header = first.with_channels(channels)?.with_deep(false)?.for_cut(window)?;
        header.follow_new_samples(first);
        header.set_compression(parts[0].recipe.header.compression())?;
        for name in ["name", "view", "multiView", "colorInteropID"] {
            header.remove(name)?;
        }
        match &views.into_iter().filter_map(|(view, _)| view).collect::<Vec<_>>()[..] {
            [] => {}
            [only] => header.set("view", only.clone())?,
            several => header.set("multiView", Value::Texts(several.to_vec()))?,
        }
        let mut part = parts[0].clone();
        part.push(Extract { header, ids: matte.ids.clone(), slots }, &parts[1..])?;
        self.replace(vec![part]);
        Ok(())
    }

    /// The objects of a set at a position in the file's space: view by view, and in each from the one that covers
    /// most. It makes only that pixel of the ranks, at once.
    ///
    /// ```
    /// let reader = exrkit::Reader::open("test-images/passes.exr")?;
    /// let plan = exrkit::Rewrite::new(&reader);
    /// for object in plan.objects_at(&plan.cryptomattes()[0], 100, 100)? {
    ///     println!("{:?} covers {}", object.name, object.coverage);
    /// }
    /// # Ok::<(), exrkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a rank is missing, the manifest is broken, or a chunk cannot be read.
    pub fn objects_at(&self, set: &Cryptomatte, x: i32, y: i32) -> Result<Vec<MatteObject>> {
        let views = views_of(self, &set.name)?;
        let mut needed = vec![Vec::new(); self.parts.len()];
        for place in views.iter().flat_map(|(_, pairs)| pairs.as_flattened()) {
            needed[place.part].push(place.info.name.clone());
        }
        let mut plan = Self::default();
        let mut indices = Vec::new();
        for (index, names) in needed.iter().enumerate().filter(|(_, names)| !names.is_empty()) {
            let mut part = self.parts[index].clone();
            let ranks = part.recipe.with_only(names)?;
            let pixel = Rect::new(x, y, 1, 1).grown_to(ranks.header.sampling_cell());
            part.recipe = ranks.with_header(ranks.header.for_cut(pixel)?);
            plan.parts.push(part);
            indices.push(index);
        }
        let pixels = plan.read_image()?;

        let names: HashMap<u32, Text> =
            set.objects()?.into_iter().map(|(name, id)| (id, name)).collect();
        let mut objects = Vec::new();
        for (view, pairs) in &views {
            for pair in pairs {
                let [id, coverage] = pair.each_ref().map(|place| {
                    let layer = pixels.layer(input_of(place.part, &mut indices))?;
                    let (x, y) =
                        layer.rect().offset_at(x, y).expect("the window is around the pixel");
                    layer.channel(&place.info.name).map(|channel| channel.sample::<Sample>(x, y))
                });
                let (id, coverage) = (id?, coverage?.to_f32());
                let id = id.bits_as(id.sample_type());
                let object =
                    MatteObject { name: names.get(&id).cloned(), id, coverage, view: view.clone() };
                objects.extend((id != 0 && coverage > 0.0).then_some(object));
            }
        }
        Ok(objects)
    }
}
