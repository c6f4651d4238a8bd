//! Copying and removing attributes by patterns of their names.

use std::collections::{HashMap, HashSet};

use super::meaning::describes_pixels;
use super::{Attribute, Header, LAYOUT, REQUIRED};
use crate::base::error::{Result, error};
use crate::base::glob::glob;
use crate::base::suggest::nearest_or_all;
use crate::base::text::Text;

/// Whether a wildcard may stand for it. It never does for what a part needs, or is told from others by.
fn is_optional(attribute: &Attribute) -> bool {
    let required = REQUIRED.map(|(name, _)| name);
    !LAYOUT
        .iter()
        .chain(&required)
        .chain(&["name", "view", "multiView"])
        .any(|name| attribute.name == *name)
}

impl Header {
    /// The attribute with just this name, or else the optional ones that it fits as a glob.
    fn matching(&self, pattern: &[u8]) -> Vec<Attribute> {
        if let Some(exact) = self.stored(pattern) {
            return vec![self.current(exact)];
        }
        let fits = |attribute: &Attribute| glob(pattern, attribute.name.as_bytes()).is_some();
        self.attributes().filter(is_optional).filter(fits).collect()
    }

    /// Like [`get`](Self::get), for a name that a person has typed.
    ///
    /// # Errors
    /// If there is no such attribute. The message has the names that there are, or the nearest of them.
    pub fn attribute(&self, name: impl AsRef<[u8]>) -> Result<Attribute> {
        let name = Text::from(name.as_ref());
        self.stored(name.as_bytes()).map(|found| self.current(found)).ok_or_else(|| {
            let known = self.attributes.iter().map(Attribute::name);
            let advice = nearest_or_all(&name, "the attributes are", known);
            error!(Argument, "there is no attribute {name:?}; {advice}")
        })
    }

    /// Removes the attribute with this name, or those that it fits with the wildcards `*` and `?`, and returns their
    /// names. Wildcards pass over what every part needs, and over its name and its views.
    ///
    /// # Errors
    /// As for [`remove`](Self::remove).
    pub fn remove_matching(&mut self, pattern: impl AsRef<[u8]>) -> Result<Vec<Text>> {
        let pattern = pattern.as_ref();
        let names: Vec<_> = self.matching(pattern).into_iter().map(|found| found.name).collect();
        // A part may have an attribute of this name from its file, without holding it.
        self.remove(pattern)?;
        // One by one, each would be a search among all.
        let removed: HashSet<&Text> = names.iter().collect();
        self.overrule(|name| removed.contains(name));
        self.attributes_mut().retain(|attribute| !removed.contains(&attribute.name));
        Ok(names)
    }

    /// Copies the attributes that match some patterns, as in [`remove_matching`](Self::remove_matching).
    ///
    /// Without a pattern it copies all that tell of the shot: the camera, the time, the owner and whatever is not
    /// standard. It leaves out those that describe the other part's own pixels, such as its colour space, views,
    /// Cryptomatte sets and thumbnail.
    ///
    /// # Errors
    /// If a pattern matches nothing, or as for [`set`](Self::set).
    pub fn copy_attributes(&mut self, source: &Header, patterns: &[&str]) -> Result<()> {
        let mut chosen = Vec::new();
        if patterns.is_empty() {
            let of_shot = |found: &Attribute| is_optional(found) && !describes_pixels(found);
            chosen.extend(source.attributes().filter(of_shot));
        }
        for pattern in patterns {
            let matching = source.matching(pattern.as_bytes());
            if matching.is_empty() {
                source.attribute(pattern)?;
            }
            chosen.extend(matching);
        }
        self.set_all(&chosen)
    }

    /// [`set`](Self::set) for each, without a search among all for each.
    fn set_all(&mut self, attributes: &[Attribute]) -> Result<()> {
        let mut new = HashMap::new();
        for attribute in attributes {
            let name = attribute.name();
            if name == "displayWindow" {
                self.set(name, attribute.value())?;
            } else {
                new.insert(name, Self::settable(name.clone(), attribute.value())?);
            }
        }
        self.overrule(|name| new.contains_key(name));
        let own = self.attributes_mut();
        for old in own.iter_mut() {
            if let Some(attribute) = new.remove(&old.name) {
                *old = attribute;
            }
        }
        own.extend(attributes.iter().filter_map(|attribute| new.remove(attribute.name())));
        Ok(())
    }
}
