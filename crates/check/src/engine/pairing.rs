//! Pairs the objects of a run with the locations of its graph.
//!
//! Objects are numbered anew in each run, so a replay pairs them as it meets them.

use super::event::Location;
use super::execution::Execution;
use super::graph::History;
use crate::native::{Object, Variable};

/// A larger value may be an address, which differs from run to run in code that is not at fault.
const LARGEST_COMPARED_VALUE: u64 = 0xffff;

impl Execution<'_> {
    #[inline]
    pub fn known_location(&self, object: Object) -> Option<Location> {
        *self.locations.get(object)?
    }

    /// The location of a variable. Only for use after the replay, when every location that has
    /// events is paired.
    #[inline]
    pub fn location(&mut self, variable: Variable) -> Location {
        if let Some(location) = self.known_location(variable.object) {
            return location;
        }
        let unused = self.objects.iter().position(Option::is_none).unwrap_or_else(|| {
            self.objects.push(None);
            self.graph.locations.push(History::default());
            self.objects.len() - 1
        });
        self.pair(variable, unused);
        unused
    }

    fn pair(&mut self, variable: Variable, location: Location) {
        if self.locations.len() <= variable.object {
            self.locations.resize(variable.object + 1, None);
        }
        self.locations[variable.object] = Some(location);
        self.objects[location] = Some(variable.object);
        self.graph.locations[location].initial = variable.initial;
    }

    /// False if the variable cannot be that location.
    #[inline]
    pub fn identify(&mut self, variable: Variable, location: Location) -> bool {
        if let Some(object) = self.objects[location] {
            return object == variable.object;
        }
        let is_new = self.known_location(variable.object).is_none()
            && may_be_same(self.graph.locations[location].initial, variable.initial);
        if is_new {
            self.pair(variable, location);
        }
        is_new
    }
}

/// Whether two runs of the same code may have these values in one place.
#[inline]
pub(super) fn may_be_same(old: u64, new: u64) -> bool {
    old == new || old.max(new) > LARGEST_COMPARED_VALUE
}
