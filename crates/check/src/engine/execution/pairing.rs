//! Pairs the objects of a run with the locations of its graph.
//!
//! Objects are numbered anew in each run, so a replay pairs them as it meets them.

use super::Execution;
use crate::engine::graph::{History, Location};
use crate::program::{Object, Variable};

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
        while self.objects.get(self.first_unpaired).is_some_and(Option::is_some) {
            self.first_unpaired += 1;
        }
        let unused = self.first_unpaired;
        if unused == self.objects.len() {
            self.objects.push(None);
            self.graph.locations.push(History::default());
        }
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
        let initial = self.graph.locations[location].initial;
        let is_new = self.known_location(variable.object).is_none()
            && (initial == variable.initial || self.program.may_differ(initial, variable.initial));
        if is_new {
            self.pair(variable, location);
        }
        is_new
    }
}
