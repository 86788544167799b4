//! Visits the states that one guess gives, until their sets of positions grow no more.

use super::guess::Guess;
use super::sets::{SetId, Sets};
use crate::learn::automata::{Automata, Pending, PositionId};
use crate::learn::classes::ClassId;
use crate::learn::routes::{MergedSections, Operation, Route, Router, Rules};
use crate::runtime::Id;
use indexmap::IndexSet;
use riffle_base::Result;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::collections::VecDeque;
use std::rc::Rc;

const WORK_OF_A_ROUTE: u64 = 40;
/// A guess that has gained this many classes, and as many as it had, is probably too fine.
const MANY_NEW_CLASSES: usize = 32;

/// A state of classes, and the positions that each process can be at there.
#[derive(Clone, Default)]
struct State {
    /// The class of each process, and then the content of each primitive.
    key: Vec<u32>,
    sets: Vec<SetId>,
}

/// A process, something that it can be at, and the content of the primitive that it works on.
type Situation = (Id, u32, u32);

/// One transition of all positions of a set.
struct Way {
    route: Route,
    class: ClassId,
    set: SetId,
}

pub(super) struct Survey {
    guesses: Vec<Guess>,
    sets: Sets,
    keys: IndexSet<Box<[u32]>, FxBuildHasher>,
    /// For each state, the set of each process.
    sets_in: Vec<SetId>,
    /// The states that are new, or whose sets have grown.
    queue: VecDeque<u32>,
    is_queued: Vec<bool>,
    /// The routes of the first position that was met of each class.
    of_classes: FxHashMap<Situation, Rc<[Route]>>,
    /// Where each of those leads a position. `None` if it does otherwise.
    of_positions: FxHashMap<Situation, Option<Rc<[PositionId]>>>,
    /// Empty if some position of the set does otherwise.
    of_sets: FxHashMap<Situation, Rc<[Way]>>,
    /// What a notification makes of a parked set. `None` if its positions do not stay together.
    wake_ups: FxHashMap<(Id, SetId), Option<(ClassId, SetId)>>,
    merged: MergedSections,
    has_disagreement: bool,
    pub work: u64,
    visits: u64,
    bits: u64,
}

impl Survey {
    pub fn new(automata: &Automata, guesses: Vec<Guess>) -> Self {
        let mut sets = Sets::default();
        let first = State {
            key: vec![0; guesses.len() + automata.values.len()],
            sets: vec![sets.of(vec![0]); guesses.len()],
        };
        let mut survey = Self {
            guesses,
            sets,
            keys: IndexSet::default(),
            sets_in: Vec::new(),
            queue: VecDeque::new(),
            is_queued: Vec::new(),
            of_classes: FxHashMap::default(),
            of_positions: FxHashMap::default(),
            of_sets: FxHashMap::default(),
            wake_ups: FxHashMap::default(),
            merged: MergedSections::default(),
            has_disagreement: false,
            work: 0,
            visits: 0,
            bits: 0,
        };
        survey.arrive(&first);
        survey
    }

    pub fn states(&self) -> usize {
        self.keys.len()
    }

    /// The mean logarithm of the product of a state's sets.
    pub fn bits_gained(&self) -> u32 {
        (self.bits / self.visits.max(1)) as u32
    }

    /// Whether every transition has been followed, and rightly.
    pub fn is_flawless(&self, automata: &Automata) -> bool {
        !self.has_disagreement && self.merged.are_still_valid(automata)
    }

    pub fn has_outgrown_its_guess(&self) -> bool {
        self.guesses
            .iter()
            .map(Guess::growth)
            .any(|(first, now)| now > 2 * first + MANY_NEW_CLASSES)
    }

    /// False if no state is left to visit.
    pub fn visit_next(&mut self, automata: &mut Automata, rules: Rules) -> Result<bool> {
        let Some(index) = self.queue.pop_front() else { return Ok(false) };
        let (index, processes) = (index as usize, self.guesses.len());
        self.is_queued[index] = false;
        let state = State {
            key: self.keys[index].to_vec(),
            sets: self.sets_in[index * processes..][..processes].to_vec(),
        };
        self.visits += 1;
        self.bits += state
            .sets
            .iter()
            .map(|&set| u64::from(self.sets.members(set).len().ilog2()))
            .sum::<u64>();
        if (0..processes).any(|process| self.pending(process, &state).is_failed()) {
            return Ok(true);
        }
        let mut next = State::default();
        for process in 0..processes {
            let pending = self.pending(process, &state);
            if matches!(pending, Pending::Join(other) if self.pending(other, &state) != Pending::Done)
            {
                continue;
            }
            let object = pending.object().map(|object| processes + object);
            let content = object.map_or(0, |object| state.key[object]);
            let mut router = Router { automata, process, rules, local_is_read: true };
            for way in self.ways(&mut router, state.sets[process], content)?.iter() {
                next.key.clone_from(&state.key);
                next.sets.clone_from(&state.sets);
                (next.key[process], next.sets[process]) = (way.class, way.set);
                if let Some(object) = object {
                    next.key[object] = way.route.content;
                }
                self.notify(automata, process, &way.route.operations, &mut next);
            }
        }
        self.work += std::mem::take(&mut self.sets.handled);
        Ok(true)
    }

    fn pending(&self, process: Id, state: &State) -> Pending {
        self.guesses[process].pending(state.key[process])
    }

    /// Makes the notifications among `operations` in every way, and arrives at each result.
    fn notify(
        &mut self,
        automata: &Automata,
        notifier: Id,
        operations: &[Operation],
        state: &mut State,
    ) {
        for (index, &operation) in operations.iter().enumerate() {
            let Operation::Notify { condvar, all } = operation else { continue };
            let is_waiting = |&it: &Id| {
                it != notifier
                    && matches!(self.pending(it, state), Pending::Parked { condvar: on, .. } if on == condvar)
            };
            let waiters: Vec<Id> = (0..self.guesses.len()).filter(is_waiting).collect();
            if all || waiters.len() <= 1 {
                if !waiters.into_iter().all(|waiter| self.wake(automata, waiter, state)) {
                    return;
                }
                continue;
            }
            for waiter in waiters {
                let mut state = state.clone();
                if self.wake(automata, waiter, &mut state) {
                    self.notify(automata, notifier, &operations[index + 1..], &mut state);
                }
            }
            return;
        }
        self.arrive(state);
    }

    /// False on a disagreement.
    fn wake(&mut self, automata: &Automata, process: Id, state: &mut State) -> bool {
        let (guess, sets, set) = (&self.guesses[process], &mut self.sets, state.sets[process]);
        let woken = *self.wake_ups.entry((process, set)).or_insert_with(|| {
            let woken: Vec<PositionId> =
                sets.members(set).iter().map(|&it| automata.woken(process, it)).collect();
            let class = guess.class(woken[0]);
            woken.iter().all(|&it| guess.class(it) == class).then(|| (class, sets.of(woken)))
        });
        match woken {
            Some(woken) => (state.key[process], state.sets[process]) = woken,
            None => self.has_disagreement = true,
        }
        woken.is_some()
    }

    fn arrive(&mut self, state: &State) {
        self.work += 2 * state.key.len() as u64;
        let Some(index) = self.keys.get_index_of(&state.key[..]) else {
            self.queue.push_back(self.keys.len() as u32);
            self.keys.insert(state.key[..].into());
            self.sets_in.extend(&state.sets);
            self.is_queued.push(true);
            return;
        };
        let mut has_grown = false;
        for (known, &set) in self.sets_in[index * state.sets.len()..].iter_mut().zip(&state.sets) {
            if *known != set {
                let union = self.sets.union(*known, set);
                has_grown |= std::mem::replace(known, union) != union;
            }
        }
        if has_grown && !std::mem::replace(&mut self.is_queued[index], true) {
            self.queue.push_back(index as u32);
        }
    }

    /// What all positions of `set` do on `content`. Nothing if they disagree.
    fn ways(&mut self, router: &mut Router<'_>, set: SetId, content: u32) -> Result<Rc<[Way]>> {
        let process = router.process;
        if let Some(known) = self.of_sets.get(&(process, set, content)) {
            return Ok(known.clone());
        }
        let members = self.sets.members(set).clone();
        let mut targets = Vec::new();
        for &position in members.iter() {
            targets.extend(self.targets(router, position, content)?);
        }
        let mut ways = Vec::new();
        if targets.len() == members.len() {
            let guess = &self.guesses[process];
            for (index, route) in
                self.of_classes[&(process, guess.class(members[0]), content)].iter().enumerate()
            {
                let set = self.sets.of(targets.iter().map(|of_one| of_one[index]).collect());
                ways.push(Way { route: route.clone(), class: guess.class(route.to), set });
            }
        } else {
            self.has_disagreement = true;
        }
        Ok(self.of_sets.entry((process, set, content)).or_insert(ways.into()).clone())
    }

    /// Where each route of its class leads `position`. `None` if it does not do as its class does.
    fn targets(
        &mut self,
        router: &mut Router<'_>,
        position: PositionId,
        content: u32,
    ) -> Result<Option<Rc<[PositionId]>>> {
        let process = router.process;
        self.work += 1;
        if let Some(known) = self.of_positions.get(&(process, position, content)) {
            return Ok(known.clone());
        }
        self.work += WORK_OF_A_ROUTE;
        let routes = router.routes(position, content)?;
        routes.iter().for_each(|route| self.merged.record(route));
        let guess = &mut self.guesses[process];
        guess.catch_up(&router.automata.processes[process]);
        let situation = (process, guess.class(position), content);
        let expected = self.of_classes.entry(situation).or_insert_with(|| routes[..].into());
        let is_alike = |(own, other): (&Route, &Route)| {
            own.does_as(other) && guess.class(own.to) == guess.class(other.to)
        };
        let agrees = routes.len() == expected.len() && routes.iter().zip(&**expected).all(is_alike);
        let targets = agrees.then(|| routes.iter().map(|route| route.to).collect());
        self.of_positions.insert((process, position, content), targets.clone());
        Ok(targets)
    }
}
