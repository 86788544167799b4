//! The order in which threads use what lies outside the guest's memory: files, and the environment.
//!
//! Mostly that order cannot matter, as when all threads only read, or only add to a log. Once it can, the
//! search starts again, and each use follows an update of one word. That update orders no memory.

use super::Table;
use crate::call::Call;
use crate::world::with_world;
use riffle_base::phrase::phrase;
use riffle_check::primitives::{Caller, Part, Topic};
use riffle_check::program::{ThreadId, Wording};
use rustc_hash::FxHashMap;
use std::sync::atomic::Ordering::Relaxed;

const MOST_LOOKS_WITHOUT_EVENTS: u32 = 10_000;

/// The number is that of its detail.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Resource {
    Files = 8,
    Environment = 9,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    /// It only has a place in the order.
    Nothing,
    /// A look at the next bytes, of which one thread may need millions.
    Read,
    Look,
    Change,
    LookAndChange,
}

/// What has been done with a resource since the first spawn.
struct History {
    first_user: ThreadId,
    has_other_users: bool,
    is_looked_at: bool,
    looks: u32,
    is_changed: bool,
}

#[derive(Default)]
pub struct Outside {
    histories: FxHashMap<Resource, History>,
    /// For each descriptor or stream. `None` if it has several.
    only_users: FxHashMap<u64, Option<ThreadId>>,
}

pub fn table() -> Table {
    hooks! { "riffle_use_environment" => use_environment, }
}

pub extern "C" fn use_environment(changes: bool) {
    order(Resource::Environment, if changes { Use::Change } else { Use::Look });
}

/// The use must follow before any other event.
pub fn use_files(usage: Use) {
    order(Resource::Files, usage);
}

/// Counts the running thread among the users of a descriptor or stream. Gives whether it has others.
fn add_user(source: u64) -> bool {
    with_world(|world| {
        let me = Some(world.running);
        if world.started == 1 {
            return false;
        }
        let user = world.outside.only_users.entry(source).or_insert(me);
        *user = user.filter(|_| *user == me);
        user.is_none()
    })
}

/// Reading moves the position of a descriptor or a stream, which changes what another reader gets.
pub fn read_from(source: u64) {
    use_files(if add_user(source) { Use::LookAndChange } else { Use::Read });
}

pub fn write_to(descriptor: u64) {
    add_user(descriptor);
    use_files(Use::Change);
}

/// Duplicates share their position, so any use of one may concern another thread.
pub fn note_duplicate(descriptor: u64) {
    with_world(|world| world.outside.only_users.insert(descriptor, None));
}

/// Another user would have failed after it.
pub fn close(descriptor: u64) {
    use_files(if add_user(descriptor) { Use::LookAndChange } else { Use::Nothing });
    note_closed(descriptor);
}

/// The number of a closed descriptor or stream may be given out again.
pub fn note_closed(source: u64) {
    with_world(|world| world.outside.only_users.remove(&source));
}

fn wording(resource: Resource, usage: Use) -> &'static Wording {
    const NAME: &str = "outside";
    match (resource, usage) {
        (Resource::Files, Use::Change) => {
            &Wording { name: NAME, tell: |_| Some(phrase!("writes to a file")) }
        }
        (Resource::Files, _) => &Wording { name: NAME, tell: |_| Some(phrase!("uses a file")) },
        (Resource::Environment, Use::Look) => {
            &Wording { name: NAME, tell: |_| Some(phrase!("reads the environment")) }
        }
        (Resource::Environment, _) => {
            &Wording { name: NAME, tell: |_| Some(phrase!("changes the environment")) }
        }
    }
}

fn order(resource: Resource, usage: Use) {
    let matters = with_world(|world| {
        let me = world.running;
        let unused = History {
            first_user: me,
            has_other_users: false,
            is_looked_at: false,
            looks: 0,
            is_changed: false,
        };
        let has_yielded = world.thread().has_hinted;
        (world.started > 1).then(|| {
            let history = world.outside.histories.entry(resource).or_insert(unused);
            history.has_other_users |= history.first_user != me;
            let looks = !matches!(usage, Use::Nothing | Use::Change);
            history.is_looked_at |= looks;
            history.is_changed |= matches!(usage, Use::Change | Use::LookAndChange);
            history.looks += u32::from(usage == Use::Look);
            // Without events, the thread that it waits for would never run.
            let may_poll = looks && has_yielded || history.looks > MOST_LOOKS_WITHOUT_EVENTS;
            may_poll || history.has_other_users && history.is_looked_at && history.is_changed
        })
    });
    let Some(matters) = matters else { return };
    let (call, detail) = (Call::new(), Topic::Own.of(resource as u64));
    if matters {
        call.need(detail);
    }
    if call.has(detail) {
        let word = call.part(None, Part::Own(6 << 32 | resource as u64));
        call.add(word, 1, Relaxed, wording(resource, usage));
    }
}
