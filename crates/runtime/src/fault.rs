//! The ways in which a thread of the guest fails, and their words.

use crate::call::Call;
use crate::debug::{Frame, Origin, short_name};
use crate::image::{IMAGE_BASE, Language};
use crate::machine;
use crate::memory::access::racy;
use crate::memory::layout::{Address, Area, area_of};
use crate::memory::shadow::Access;
use crate::world::{World, with_world};
use riffle_base::Failure;
use riffle_base::phrase::{Phrase, phrase};
use riffle_base::results::Remark;
use riffle_check::engine::{NO_DATA_RACE, NO_LIVELOCK};
use riffle_check::program::{Object, Op, ThreadId, Wording, point};
use rustc_hash::FxHashMap;

pub const NO_USE_AFTER_FREE: &str = "no-use-after-free";
/// Only the variables of so many calls in each thread give names.
const MOST_NAMED_CALLS: usize = 200;

#[derive(Clone)]
pub enum Fault {
    /// A panic or a failed assertion, in the guest's own words.
    Message(String),
    /// What the thread does, and the site of that.
    Deed(Phrase, u64),
    /// It can never leave the loop at this site.
    Endless(u64),
    Race {
        address: u64,
        first: Access,
        second: Access,
    },
    /// The second frees a block, and the first may come after that.
    FreedInUse {
        address: u64,
        first: Access,
        second: Access,
    },
    UseAfterFree {
        address: u64,
        access: Access,
    },
    /// The frame of `owner` that the access goes to may have ended.
    DeadFrame {
        owner: ThreadId,
        address: u64,
        access: Access,
    },
    /// It cannot be checked, for this reason.
    Refusal(String),
}

/// What only a run that is told keeps.
#[derive(Default)]
pub struct Narration {
    /// For each access, its site and the locks that were held.
    accesses: Vec<(u64, Vec<Address>)>,
    /// Each is found while the variables that lead to it are alive.
    names: FxHashMap<u64, Phrase>,
}

/// Ends the execution with a fault of the running thread.
pub fn fail(fault: Fault) -> ! {
    let op = if matches!(fault, Fault::Refusal(_)) { Op::Refuse } else { Op::Fail };
    let place = with_world(|world| {
        world.stop_if_debugged(world.running);
        world.thread().fault = Some(fault);
        world.site()
    });
    Call { place }.suspend(op, Wording::SILENT);
    unreachable!("a thread that has failed is not resumed")
}

/// Fails with what the running thread does here.
pub fn fail_by(deed: Phrase) -> ! {
    fail(Fault::Deed(deed, with_world(World::site)))
}

pub fn refuse(reason: &str) -> ! {
    let place = with_world(|world| {
        let site = world.site();
        world.source(site)
    });
    fail(Fault::Refusal(place.map_or_else(|| reason.to_owned(), |it| format!("{reason} ({it})"))))
}

impl Fault {
    /// The message is the same whenever the same code fails in the same way.
    pub fn failure(&self, world: &World) -> Failure {
        let (property, message) = match self {
            Fault::Message(text) | Fault::Refusal(text) => (None, text.clone()),
            Fault::Deed(deed, _) => (None, deed.to_string()),
            Fault::Endless(_) => (Some(NO_LIVELOCK), String::new()),
            Fault::Race { first, second, .. } => {
                let [one, other] = [first, second].map(|it| world.code_of(it));
                (Some(NO_DATA_RACE), format!("{:x} {:x}", one.min(other), one.max(other)))
            }
            Fault::FreedInUse { .. } | Fault::UseAfterFree { .. } | Fault::DeadFrame { .. } => {
                (Some(NO_USE_AFTER_FREE), String::new())
            }
        };
        Failure { property, message }
    }

    /// The points of other threads that it rests on.
    pub fn witnesses(&self, world: &World) -> Vec<u64> {
        let all_of = |thread: ThreadId| point(thread, u32::MAX as usize);
        match *self {
            Fault::Race { first, .. } | Fault::FreedInUse { first, .. } => vec![point(
                first.thread.into(),
                first.epoch as usize + usize::from(!first.kind.is_plain()),
            )],
            Fault::DeadFrame { owner, access, .. } => {
                vec![all_of(owner), all_of(access.thread.into())]
            }
            Fault::UseAfterFree { address, .. } => Vec::from_iter(
                world.block_at(address).and_then(|it| it.freed).map(|it| all_of(it.0)),
            ),
            _ => Vec::new(),
        }
    }

    pub fn explain(&self, world: &mut World, thread: ThreadId) -> Vec<Remark> {
        let who = world.thread_name(thread);
        let phrases = match self.clone() {
            Fault::Message(message) | Fault::Refusal(message) => {
                return vec![Remark::Fails { who, message: message.replace('\n', "\n    ") }];
            }
            Fault::Deed(deed, site) => {
                vec![phrase!("{who} {deed} ({place})", who, deed, place = world.place(site))]
            }
            Fault::Endless(site) => {
                vec![phrase!("{who} can spin for ever at {place}", who, place = world.place(site))]
            }
            Fault::Race { address, first, second } => {
                let details = [first, second]
                    .map(|it| racy(world.code_of(&it).wrapping_sub(IMAGE_BASE) as u32));
                world.notes.race = Some((world.name_of(address).to_string(), details.to_vec()));
                let sides = [first, second].map(|it| world.side_of_race(address, it));
                sides.into_iter().chain([phrase!("Neither happens before the other")]).collect()
            }
            Fault::FreedInUse { address, first, second } => {
                let place = world.recorded(&second).map(|it| world.place(it.0)).unwrap_or_default();
                vec![
                    world.told(address, first),
                    phrase!("{who} frees it at {place}", who, place),
                    phrase!("Neither happens before the other"),
                ]
            }
            Fault::UseAfterFree { address, access } => {
                let (by, site) =
                    world.block_at(address).and_then(|it| it.freed).unwrap_or_default();
                let freeing = phrase!(
                    "{who} has freed it at {place}",
                    who = world.thread_name(by),
                    place = world.place(site)
                );
                vec![world.told(address, access), freeing]
            }
            Fault::DeadFrame { owner, address, access } => {
                let ending = phrase!(
                    "That is on the stack of {who}, whose function may have returned by then",
                    who = world.thread_name(owner)
                );
                vec![world.told(address, access), ending]
            }
        };
        phrases.into_iter().map(Remark::Told).collect()
    }
}

impl World {
    pub fn stop_if_debugged(&self, thread: ThreadId) {
        if self.invocation.is_debugged {
            // SAFETY: the invocation says that a debugger is attached.
            unsafe { machine::riffle_stops_at_the_fault(&*self.threads[thread].context) };
        }
    }

    pub fn source(&self, site: u64) -> Option<String> {
        self.image.lines.source(&self.sites.get(&site)?.stack)
    }

    /// The user's line, or else the innermost function.
    fn place(&self, site: u64) -> String {
        let innermost = || {
            Some(short_name(
                &self.image.symbols.function_at(*self.sites.get(&site)?.stack.first()?)?.name(),
            ))
        };
        self.source(site)
            .or_else(|| self.image.lines.call_into_a_dependency(&self.sites.get(&site)?.stack))
            .or_else(innermost)
            .unwrap_or_default()
    }

    /// If the run is told, keeps all that a story may say of an access by the running thread.
    pub fn record(&mut self, access: &mut Access) {
        if self.narration.is_some() {
            let entry = (self.site(), self.thread().locks.clone());
            let accesses = &mut self.narration.as_mut().expect("it is told").accesses;
            if accesses.last() != Some(&entry) {
                accesses.push(entry);
            }
            access.place = accesses.len() as u32 - 1;
        }
    }

    fn recorded(&self, access: &Access) -> Option<&(u64, Vec<Address>)> {
        self.narration.as_ref()?.accesses.get(access.place as usize)
    }

    /// The return address of the access's hook.
    pub fn code_of(&self, access: &Access) -> u64 {
        self.recorded(access)
            .map_or(IMAGE_BASE + u64::from(access.place), |(site, _)| self.sites[site].stack[0])
    }

    fn told(&mut self, address: u64, access: Access) -> Phrase {
        let (who, cell) = (self.thread_name(access.thread.into()), self.name_of(address));
        let place = self.recorded(&access).map(|it| self.place(it.0)).unwrap_or_default();
        match access.kind.writes() {
            true => phrase!("{who} writes {cell} at {place}", who, cell, place),
            false => phrase!("{who} reads {cell} at {place}", who, cell, place),
        }
    }

    fn side_of_race(&mut self, address: u64, access: Access) -> Phrase {
        let locks = self.recorded(&access).map(|it| it.1.clone()).unwrap_or_default();
        let locks: Vec<Phrase> = locks.into_iter().map(|it| self.name_of(it.0)).collect();
        let access = self.told(address, access);
        match locks.is_empty() {
            true if self.image.language == Language::Rust => access,
            true => phrase!("{access}, holding no lock", access),
            false => phrase!("{access}, holding {locks}", access, locks = Phrase::all_of(locks)),
        }
    }

    /// If the run is told, finds the object's name now.
    #[inline]
    pub fn name_object(&mut self, object: Object) {
        if self.narration.is_some() && !self.is_in_a_dependency() {
            self.name_of(self.words.all[object].address.0);
        }
    }

    pub fn call_it_a_channel(&mut self, address: Address) {
        if self.narration.is_some() {
            let site = self.site();
            let name = phrase!("the channel from {place}", place = self.place(site));
            self.narration.iter_mut().for_each(|it| _ = it.names.insert(address.0, name.clone()));
        }
    }

    fn is_in_a_dependency(&mut self) -> bool {
        let site = self.site();
        self.image.lines.call_into_a_dependency(&self.sites[&site].stack).is_some()
    }

    pub fn name_of(&mut self, address: u64) -> Phrase {
        if let Some(known) = self.narration.as_ref().and_then(|it| it.names.get(&address)) {
            return known.clone();
        }
        let name = self.find_name(address);
        self.narration.iter_mut().for_each(|it| _ = it.names.insert(address, name.clone()));
        name
    }

    fn find_name(&mut self, address: u64) -> Phrase {
        let names = self.names();
        let alive = self.threads.iter().enumerate().filter(|(_, it)| !it.has_ended);
        let is_the_users = |it: &Frame| {
            self.image
                .lines
                .at(it.code.wrapping_sub(1))
                .last()
                .is_some_and(|it| it.origin == Origin::User)
        };
        let calls: Vec<Frame> = alive
            .flat_map(|(id, it)| self.image.unwinder.frames(id, &it.context).take(MOST_NAMED_CALLS))
            .filter(is_the_users)
            .collect();
        let arrow = if self.image.language == Language::C { "->" } else { "" };
        if let Some(name) =
            names.name(address, &calls, arrow, |it| self.block_at(it).map(|it| it.range()))
        {
            return name.into();
        }
        match (area_of(address), self.image.symbols.static_at(address), self.block_at(address)) {
            (_, Some(symbol), _) => short_name(&symbol.name()).into(),
            (_, _, Some(block)) if address == block.start => {
                phrase!("the block from {place}", place = self.place(block.site))
            }
            (_, _, Some(block)) => phrase!(
                "byte {offset} of the block from {place}",
                offset = address - block.start,
                place = self.place(block.site)
            ),
            (Area::Stack(owner), ..) => phrase!("a local of {who}", who = self.thread_name(owner)),
            (Area::ThreadLocals(owner), ..) => {
                phrase!("a thread-local of {who}", who = self.thread_name(owner))
            }
            _ => format!("{address:#x}").into(),
        }
    }
}
