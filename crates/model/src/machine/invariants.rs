//! Checks invariants during a run, each only when something that it read has changed.
//!
//! That misses nothing: a check is a function of what it reads, so it keeps its value until one of
//! those things changes.

use crate::runtime::context::Read;
use crate::runtime::{Id, Instance, Rule};
use riffle_base::Result;

pub struct Invariants {
    tracked: Vec<Tracked>,
    /// The first invariant that was false.
    pub broken: Option<&'static str>,
}

/// One invariant.
pub struct Tracked {
    /// Its index among the instance's conditions.
    pub condition: usize,
    /// What it read when it was last tested.
    pub reads: Vec<Read>,
}

impl Invariants {
    /// Checks the first state, for the properties that are `wanted`.
    pub fn new(instance: &Instance, wanted: impl Fn(&str) -> bool) -> Result<Self> {
        let mut invariants = Self::none();
        for (index, condition) in instance.conditions.iter().enumerate() {
            if condition.rule == Rule::Always && wanted(condition.property) {
                invariants.tracked.push(Tracked { condition: index, reads: Vec::new() });
            }
        }
        invariants.check(instance, |_| true)?;
        Ok(invariants)
    }

    /// Checks nothing.
    pub fn none() -> Self {
        Self { tracked: Vec::new(), broken: None }
    }

    #[inline]
    pub fn is_idle(&self) -> bool {
        self.tracked.is_empty()
    }

    pub fn tracked(&self) -> &[Tracked] {
        &self.tracked
    }

    /// Checks the state after `process` has `written` a primitive, and ended a step if `stepped`.
    #[inline]
    pub fn after(
        &mut self,
        instance: &Instance,
        process: Id,
        written: Option<Id>,
        stepped: bool,
    ) -> Result<()> {
        if written.is_none() && !stepped {
            return Ok(());
        }
        self.check(instance, |reads| {
            reads.iter().any(|&read| match read {
                Read::Object(object) => written == Some(object),
                Read::Process(owner) => stepped && owner == process,
            })
        })
    }

    fn check(&mut self, instance: &Instance, is_stale: impl Fn(&[Read]) -> bool) -> Result<()> {
        for tracked in self.tracked.iter_mut().filter(|tracked| is_stale(&tracked.reads)) {
            let invariant = &instance.conditions[tracked.condition];
            let (is_true, reads) = instance.inspect(invariant.property, &invariant.test)?;
            tracked.reads = reads;
            if !is_true && self.broken.is_none() {
                self.broken = Some(invariant.property);
            }
        }
        Ok(())
    }
}
