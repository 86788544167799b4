//! Changes of state, as diagrams that mention only the levels which they read or write.
//!
//! Each path through a [`Relation`] is one way to change a state. Paths are never dropped as
//! duplicates, so that transitions can be counted.

use super::Level;
use rustc_hash::FxHashMap;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

/// How sparse the values of a relation may be, and still get an index.
const VALUES_ALWAYS_INDEXED: usize = 64;
const VALUES_PER_REWRITE: usize = 4;

/// One level's part in a change.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Rewrite {
    pub from: u32,
    pub to: u32,
    /// What happens further down. With `None`, nothing.
    pub then: Option<Relation>,
}

impl Rewrite {
    /// Asks for `value`, and changes nothing.
    pub fn keep(value: u32) -> Self {
        Self { from: value, to: value, then: None }
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Shape {
    level: Level,
    /// Sorted by `from`.
    rewrites: Rc<[Rewrite]>,
    /// Further changes, which leave this level alone.
    or_lower: Option<Relation>,
}

struct RelationNode {
    /// Counted from 1, and the same for equal relations.
    id: u32,
    shape: Shape,
    /// Where the rewrites of each value start, and where the last end. Empty if the values are so
    /// sparse that this would waste room.
    starts: Box<[u32]>,
}

impl RelationNode {
    fn new(id: u32, shape: Shape) -> Self {
        let rewrites = &shape.rewrites;
        let values = rewrites.last().map_or(0, |last| last.from + 1);
        let mut starts = Vec::new();
        if values as usize <= VALUES_ALWAYS_INDEXED + VALUES_PER_REWRITE * rewrites.len() {
            let start_of = |value| rewrites.partition_point(|rewrite| rewrite.from < value) as u32;
            starts.extend((0..=values).map(start_of));
        }
        Self { id, shape, starts: starts.into() }
    }
}

#[derive(Clone)]
pub(crate) struct Relation(Rc<RelationNode>);

impl PartialEq for Relation {
    fn eq(&self, other: &Self) -> bool {
        self.id() == other.id()
    }
}

impl Eq for Relation {}

impl Hash for Relation {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.id().hash(hasher);
    }
}

impl Relation {
    #[inline]
    pub(super) fn id(&self) -> u32 {
        self.0.id
    }

    /// The highest level that it touches.
    #[inline]
    pub(super) fn level(&self) -> Level {
        self.0.shape.level
    }

    /// Those at its highest level.
    pub(super) fn rewrites(&self) -> &[Rewrite] {
        &self.0.shape.rewrites
    }

    /// The part that changes nothing at `level`, which is not below its own.
    #[inline]
    pub(super) fn passing(&self, level: Level) -> Option<&Relation> {
        if level < self.level() { Some(self) } else { self.0.shape.or_lower.as_ref() }
    }

    /// What it makes of `value` at `level`, apart from [`passing`](Self::passing) it.
    #[inline]
    pub(super) fn rewrites_of(&self, level: Level, value: u32) -> &[Rewrite] {
        let RelationNode { shape, starts, .. } = &*self.0;
        let rewrites = &shape.rewrites;
        match starts.get(value as usize..value as usize + 2) {
            _ if level != shape.level => &[],
            Some(range) => &rewrites[range[0] as usize..range[1] as usize],
            None if !starts.is_empty() => &[],
            None => {
                let start = rewrites.partition_point(|rewrite| rewrite.from < value);
                &rewrites[start..rewrites.partition_point(|rewrite| rewrite.from <= value)]
            }
        }
    }
}

/// Any number of relations, united by the highest level that they touch.
#[derive(Clone, Default)]
pub(crate) struct Events {
    /// It ends at the last level that has a relation.
    levels: Vec<EventsFrom>,
}

#[derive(Clone)]
struct EventsFrom {
    here: Option<Relation>,
    /// Names the relations at this level and below. It is counted from 1.
    id: u32,
}

impl Events {
    #[inline]
    pub(super) fn at(&self, level: Level) -> Option<&Relation> {
        self.levels.get(level)?.here.as_ref()
    }

    #[inline]
    pub(super) fn has_any_from(&self, level: Level) -> bool {
        level < self.levels.len()
    }

    /// Events that have the same number here are the same at `level` and below.
    #[inline]
    pub(super) fn id_from(&self, level: Level) -> u32 {
        self.levels.get(level).map_or(0, |events| events.id)
    }
}

/// Makes relations, each only once. All that are used with one forest must come from one of these.
#[derive(Default)]
pub(crate) struct Relations {
    known: FxHashMap<Shape, Relation>,
    unions: FxHashMap<Vec<Relation>, Relation>,
    reverses: FxHashMap<Relation, Relation>,
    /// By the relation at a level, and the number of the events below it.
    event_ids: FxHashMap<(Relation, u32), u32>,
    /// The rewrites that have been handled, as a measure of work.
    pub handled: usize,
}

impl Relations {
    /// The relation that makes any one of `rewrites`. Their `then` must lie below `level`.
    pub fn any_of(&mut self, level: Level, rewrites: Vec<Rewrite>) -> Relation {
        self.intern(level, rewrites, None)
    }

    fn intern(
        &mut self,
        level: Level,
        mut rewrites: Vec<Rewrite>,
        or_lower: Option<Relation>,
    ) -> Relation {
        self.handled += rewrites.len();
        rewrites.sort_by_key(|rewrite| (rewrite.from, rewrite.to));
        let shape = Shape { level, rewrites: rewrites.into(), or_lower };
        let id = self.known.len() as u32 + 1;
        let make = |shape: &Shape| Relation(Rc::new(RelationNode::new(id, shape.clone())));
        self.known.entry(shape).or_insert_with_key(make).clone()
    }

    /// Each of `relations` must come from [`any_of`](Self::any_of).
    pub fn events(&mut self, relations: impl IntoIterator<Item = Relation>) -> Events {
        let mut relations: Vec<Relation> = relations.into_iter().collect();
        relations.sort_by_key(Relation::level);
        let groups = relations.chunk_by(|one, other| one.level() == other.level());
        let united: Vec<Relation> = groups.filter_map(|group| self.unite(group.to_vec())).collect();
        let depth = united.last().map_or(0, |lowest| lowest.level() + 1);
        let mut levels = vec![EventsFrom { here: None, id: 0 }; depth];
        for relation in united {
            let level = relation.level();
            levels[level].here = Some(relation);
        }
        let mut id = 0;
        for events in levels.iter_mut().rev() {
            if let Some(relation) = &events.here {
                let fresh = self.event_ids.len() as u32 + 1;
                id = *self.event_ids.entry((relation.clone(), id)).or_insert(fresh);
            }
            events.id = id;
        }
        Events { levels }
    }

    /// The events that undo `events`.
    pub fn reversed(&mut self, events: &Events) -> Events {
        let relations = events.levels.iter().filter_map(|events| events.here.as_ref());
        let reversed: Vec<Relation> = relations.map(|relation| self.reverse(relation)).collect();
        self.events(reversed)
    }

    fn reverse(&mut self, relation: &Relation) -> Relation {
        if let Some(known) = self.reverses.get(relation) {
            return known.clone();
        }
        let undo = |rewrite: &Rewrite| Rewrite {
            from: rewrite.to,
            to: rewrite.from,
            then: rewrite.then.as_ref().map(|then| self.reverse(then)),
        };
        let Shape { level, rewrites, or_lower } = &relation.0.shape;
        let rewrites = rewrites.iter().map(undo).collect();
        let or_lower = or_lower.as_ref().map(|lower| self.reverse(lower));
        let reverse = self.intern(*level, rewrites, or_lower);
        self.reverses.insert(relation.clone(), reverse.clone());
        reverse
    }

    /// Paths that begin alike are made to share that beginning, so that it is followed only once.
    fn unite(&mut self, mut relations: Vec<Relation>) -> Option<Relation> {
        if relations.len() <= 1 {
            return relations.pop();
        }
        relations.sort_by_key(|relation| (relation.level(), relation.id()));
        if let Some(known) = self.unions.get(&relations) {
            return Some(known.clone());
        }
        let level = relations[0].level();
        let highest = relations.iter().take_while(|relation| relation.level() == level);
        let mut all: Vec<&Rewrite> = highest.flat_map(|it| it.0.shape.rewrites.iter()).collect();
        all.sort_by_key(|rewrite| (rewrite.from, rewrite.to));
        let mut rewrites = Vec::new();
        for alike in all.chunk_by(|one, other| (one.from, one.to) == (other.from, other.to)) {
            let ending_here = alike.iter().filter(|rewrite| rewrite.then.is_none());
            rewrites.extend(ending_here.map(|&rewrite| rewrite.clone()));
            let going_on = alike.iter().filter_map(|rewrite| rewrite.then.clone()).collect();
            if let Some(then) = self.unite(going_on) {
                rewrites.push(Rewrite { from: alike[0].from, to: alike[0].to, then: Some(then) });
            }
        }
        let or_lower =
            self.unite(relations.iter().filter_map(|it| it.passing(level).cloned()).collect());
        let union = self.intern(level, rewrites, or_lower);
        self.unions.insert(relations, union.clone());
        Some(union)
    }
}
