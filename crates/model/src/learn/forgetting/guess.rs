//! A guess at which positions of one process behave alike, which extends to new ones.

use crate::learn::automata::{Automaton, EdgeId, Pending, PositionId, ValueId};
use crate::learn::classes::{self, Appearance, ClassId};
use crate::learn::compatible;
use crate::runtime::{Next, Op};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

/// Positions that look different are never guessed to be alike.
#[derive(PartialEq, Eq, Hash)]
struct Look {
    appearance: Appearance,
    local: ValueId,
    next: Next,
    /// How often the step has made its latest lock or access before. The rounds of a `for` loop
    /// differ only at its end, so a guess would take them for one until it got there.
    repeats: usize,
}

impl Look {
    fn of(automaton: &Automaton, at: PositionId) -> Self {
        let position = automaton.position(at);
        let mut accesses =
            automaton.ancestors(at).filter_map(|at| match automaton.position(at).next {
                Next::Op(op @ (Op::Lock(_) | Op::TryLock(_) | Op::Atomic { .. }), site) => {
                    Some((op.name(), site))
                }
                _ => None,
            });
        let latest = accesses.next().filter(|_| position.pending != Pending::Done);
        Self {
            appearance: Appearance::of(position, true),
            local: position.local,
            next: position.next.clone(),
            repeats: accesses.filter(|&access| Some(access) == latest).count(),
        }
    }
}

/// Numbers the positions by their looks.
pub(super) fn looks(automaton: &Automaton) -> Vec<ClassId> {
    classes::number((0..automaton.positions.len() as PositionId).map(|at| Look::of(automaton, at)))
}

pub(super) struct Guess {
    /// By position.
    classes: Vec<ClassId>,
    looks: IndexSet<Look, FxBuildHasher>,
    /// By class: its look, and what it does next.
    kinds: Vec<(usize, Pending)>,
    /// By look: its class, unless it has several.
    sole_classes: Vec<Option<ClassId>>,
    /// Between classes.
    edges: FxHashMap<EdgeId, ClassId>,
    classes_at_first: usize,
}

impl Guess {
    /// The classes that the known edges allow, and how many unions were tried for them.
    pub fn new(automaton: &Automaton) -> (Self, usize) {
        let mut looks = IndexSet::default();
        let positions = 0..automaton.positions.len() as PositionId;
        let numbers: Vec<ClassId> =
            positions.map(|at| looks.insert_full(Look::of(automaton, at)).0 as ClassId).collect();
        let (classes, unions) = compatible::guess(automaton, numbers.clone());
        let class_of = |position: PositionId| classes[position as usize];
        let edges = automaton
            .edges
            .iter()
            .map(|(id, edge)| (EdgeId { from: class_of(id.from), ..*id }, class_of(edge.to)));
        let mut guess = Self {
            edges: edges.collect(),
            classes_at_first: classes::count(&classes),
            classes,
            looks,
            kinds: Vec::new(),
            sole_classes: Vec::new(),
        };
        for (at, position) in automaton.positions.iter().enumerate() {
            if guess.classes[at] as usize == guess.kinds.len() {
                guess.add_class(numbers[at] as usize, position.pending);
            }
        }
        (guess, unions)
    }

    pub fn class(&self, position: PositionId) -> ClassId {
        self.classes[position as usize]
    }

    pub fn pending(&self, class: ClassId) -> Pending {
        self.kinds[class as usize].1
    }

    /// How many classes it began with, and how many it has now.
    pub fn growth(&self) -> (usize, usize) {
        (self.classes_at_first, self.kinds.len())
    }

    /// Gives each new position the class that its parent's implies, or else the only one that
    /// looks like it, or else one of its own.
    pub fn catch_up(&mut self, automaton: &Automaton) {
        for at in self.classes.len()..automaton.positions.len() {
            let position = &automaton.positions[at];
            let (look, _) = self.looks.insert_full(Look::of(automaton, at as PositionId));
            let way = position.parent.map(|edge| EdgeId { from: self.class(edge.from), ..edge });
            let implied = way.and_then(|way| self.edges.get(&way).copied());
            let class = implied
                .filter(|&class| self.kinds[class as usize].0 == look)
                .or_else(|| *self.sole_classes.get(look)?)
                .unwrap_or_else(|| self.add_class(look, position.pending));
            if let Some(way) = way {
                self.edges.entry(way).or_insert(class);
            }
            self.classes.push(class);
        }
    }

    fn add_class(&mut self, look: usize, pending: Pending) -> ClassId {
        let class = self.kinds.len() as ClassId;
        self.kinds.push((look, pending));
        match self.sole_classes.get_mut(look) {
            Some(sole) => *sole = None,
            None => self.sole_classes.push(Some(class)),
        }
        class
    }
}
