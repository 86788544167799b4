//! Searches only one order of threads that are interchangeable, after Spore (Kokologiannakis, Marmanis
//! and Vafeiadis, PLDI 2024).
//!
//! *Twins* run the same code on the same data, and are spawned with no event between. Any execution can
//! be renamed so that they make their first events in the order of their spawns, so each waits for the
//! one before it. That orders no memory.
//!
//! The renaming must not be observable. So the search starts again without it if anybody asks which
//! thread is which, if a twin meets what its parent did between the spawns, or if anything but more joins
//! follows the join of a twin before all are joined.

use crate::call::Call;
use crate::memory::shadow::Access;
use crate::world::with_world;
use riffle_base::phrase::phrase;
use riffle_check::primitives::{Caller, Part, Topic, keep_if};
use riffle_check::program::{Detail, Op, Outcome, ThreadId, Waiting, Wording};
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

pub const NO_SYMMETRY: Detail = Topic::Own.of(2);

struct Family {
    parent: ThreadId,
    /// The parent's epochs between the first spawn and the last.
    spawning: Range<u32>,
    code_and_data: Vec<u8>,
    members: Vec<ThreadId>,
    /// The block through which each gets its data, and gives its result.
    packets: Vec<Range<u64>>,
    joined: Vec<ThreadId>,
    /// Somebody has asked about a member, which may still be the only one.
    is_observed: bool,
}

#[derive(Default)]
pub struct Twins {
    families: Vec<Family>,
    /// Whether any family has two members.
    pub exist: bool,
    /// The threads that have not yet made an event.
    fresh: Vec<ThreadId>,
    /// Those that have made their first, and have yet to tell the next twin.
    holding_up: Vec<ThreadId>,
}

impl Twins {
    pub fn clear(&mut self) {
        self.families.clear();
        self.fresh.clear();
        self.holding_up.clear();
        self.exist = false;
    }

    /// False if [`before`] and [`let_the_next_start`] have nothing to do.
    #[inline]
    pub fn need_attention(&self) -> bool {
        self.exist || !self.fresh.is_empty() || !self.holding_up.is_empty()
    }

    /// For a spawn that the parent makes at `epoch`.
    pub fn add(
        &mut self,
        parent: ThreadId,
        epoch: u32,
        child: ThreadId,
        code_and_data: Vec<u8>,
        packet: Range<u64>,
    ) {
        self.fresh.push(child);
        let is_its_own = |it: &&mut Family| {
            (it.parent, it.spawning.end) == (parent, epoch) && it.code_and_data == code_and_data
        };
        if let Some(family) = self.families.iter_mut().find(is_its_own) {
            family.spawning.end += 1;
            family.members.push(child);
            family.packets.push(packet);
            self.exist = true;
        } else {
            let (spawning, members, packets) = (epoch + 1..epoch + 1, vec![child], vec![packet]);
            self.families.push(Family {
                parent,
                spawning,
                code_and_data,
                members,
                packets,
                joined: Vec::new(),
                is_observed: false,
            });
        }
    }

    fn of_twins(&self) -> impl Iterator<Item = &Family> {
        self.families.iter().filter(|it| it.members.len() > 1)
    }

    /// Whether an access by `thread`, which conflicts with `old`, might race with it after a renaming.
    #[inline]
    pub fn tells_apart(&self, thread: ThreadId, old: &Access, address: u64) -> bool {
        let other = usize::from(old.thread);
        let does = |family: &Family| {
            let is_between_spawns =
                other == family.parent && family.spawning.contains(&old.epoch) && thread != other;
            let is_between_joins = thread == family.parent
                && (1..family.members.len()).contains(&family.joined.len())
                && thread != other;
            (is_between_spawns || is_between_joins)
                && !family.packets.iter().any(|it| it.contains(&address))
        };
        self.exist && self.of_twins().any(does)
    }

    /// False if the request tells twins apart.
    fn allow(&mut self, thread: ThreadId, op: Op) -> bool {
        self.families.iter_mut().filter(|it| it.members.len() > 1).all(|family| match op {
            _ if family.is_observed => false,
            Op::Join(other) if family.members.contains(&other) => {
                if !family.joined.contains(&other) {
                    family.joined.push(other);
                }
                thread == family.parent
            }
            _ => {
                thread != family.parent || !(1..family.members.len()).contains(&family.joined.len())
            }
        })
    }
}

pub fn give_up() {
    Call::new().ask(Op::Need(NO_SYMMETRY));
}

/// Says that the program can tell this thread from any other.
pub fn observe(thread: ThreadId) {
    let has_twins = with_world(|world| {
        let family = world.twins.families.iter_mut().find(|it| it.members.contains(&thread));
        family.is_some_and(|family| {
            family.is_observed = true;
            family.members.len() > 1
        })
    });
    if has_twins {
        give_up();
    }
}

/// Says that what the running thread does next may differ from what its twins do.
pub fn diverge() {
    if let Some(thread) =
        with_world(|world| world.twins.fresh.contains(&world.running).then_some(world.running))
    {
        observe(thread);
    }
}

/// Comes before each event.
pub fn before(call: Call, op: Op) {
    let (is_allowed, first_event) = with_world(|world| {
        let (twins, me) = (&mut world.twins, world.running);
        let is_first = twins
            .fresh
            .iter()
            .position(|&it| it == me)
            .map(|it| twins.fresh.swap_remove(it))
            .is_some();
        let elder = || {
            twins
                .of_twins()
                .find_map(|it| it.members.windows(2).find(|pair| pair[1] == me))
                .map(|pair| pair[0])
        };
        let first_event = is_first.then(elder);
        (twins.allow(me, op), first_event)
    });
    if !is_allowed {
        give_up();
    }
    // Only updates have an order to spare, and a timer would be started late.
    let has_an_order = matches!(op, Op::Read(variable, read) if read.waiting != Waiting::Timed
        && (read.waiting != Waiting::Never || read.outcome(variable.initial) != Outcome::Keep));
    if let Some(Some(elder)) = first_event.filter(|_| has_an_order) {
        call.wait(call.part(None, started(elder)), |it, _| keep_if(it != 0), 0, Relaxed, TURN);
    }
    if first_event.is_some() && has_an_order {
        with_world(|world| world.twins.holding_up.push(world.running));
    }
}

/// Comes before each request. Right after the first event, it would part that from the rest of its hook.
pub fn let_the_next_start(call: Call) {
    let me = call.thread();
    if with_world(|world| world.twins.holding_up.extract_if(.., |it| *it == me).count() > 0) {
        call.store(call.part(None, started(me)), 1, Relaxed, Wording::SILENT);
    }
}

fn started(thread: ThreadId) -> Part {
    Part::Own(1 << 32 | thread as u64)
}

const TURN: &Wording = &Wording {
    name: "wait",
    tell: |seen| seen.is_blocked.then(|| phrase!("waits for the same as the thread before it")),
};
