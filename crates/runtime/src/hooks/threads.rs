//! The life of a thread. A `pthread_t` is its number plus one.

use super::{Table, cancel, note_change, succeed};
use crate::call::Call;
use crate::debug::Origin;
use crate::fault::{self, Fault};
use crate::image::Language;
use crate::memory::access::touch;
use crate::memory::layout::{Address, MOST_THREADS};
use crate::memory::shadow::Kind;
use crate::symmetry;
use crate::world::{World, with_world};
use riffle_base::phrase::{Phrase, phrase};
use riffle_check::primitives::Caller;
use riffle_check::program::{Op, ThreadId};
use std::io;
use std::ops::Range;

/// A thread that is about to be spawned.
#[derive(Default)]
pub struct Birth {
    pub function: u64,
    pub argument: u64,
    /// Where its `pthread_t` goes, if anywhere.
    pub handle: Address,
    pub name: Option<String>,
    pub is_detached: bool,
    /// What it has asked for, if anything.
    pub stack_bytes: u64,
    /// The events that its parent had made before.
    pub epoch: u32,
    /// The scope that waits for it, or 0.
    pub scope: u64,
    /// All that it is given, if it may have twins, and the block in which it gets that.
    pub data: Option<(Vec<u8>, Range<u64>)>,
}

#[derive(Default)]
pub struct Life {
    pub birth: Birth,
    next_child: Option<Birth>,
    pub children: Vec<ThreadId>,
    /// The outermost function of the user's that it runs, if the run is told.
    function: Option<String>,
    /// Its handle has been joined.
    pub is_claimed: bool,
    /// The message of its latest panic.
    pub message: Option<String>,
    pub has_panicked: bool,
    result: u64,
    /// With its end, once it has come to that.
    events_in_all: Option<u32>,
    pub ignores_cancels: bool,
    pub is_cancelled_anywhere: bool,
    /// The condition variable of its last wait, if that has ended spuriously.
    pub spurious_wait: Option<Address>,
    /// Its last use of an `Arc`'s count was no event.
    pub has_commuted: bool,
}

pub fn table() -> Table {
    hooks! {
        "pthread_create" => create,
        "pthread_join" => join_for_the_result,
        "pthread_detach" => detach,
        "pthread_self" | "gettid" => own_handle,
        "pthread_equal" => equal,
        "pthread_setname_np" => set_name,
        "pthread_getname_np" => name,
        "pthread_getschedparam" => scheduling,
        "pthread_setconcurrency" | "pthread_getconcurrency" | "pthread_setschedprio" | "nice" | "pthread_setaffinity_np" | "sched_setaffinity" | "pthread_setschedparam" | "pthread_atfork" | "__register_atfork" => succeed,
        "sched_yield" | "pthread_yield" | "thrd_yield" => give_way,
        "riffle_end_thread" => end,
        "riffle_has_joined_all" => has_joined_all,
    }
}

impl World {
    pub fn spawn(&mut self, parent: ThreadId, child: ThreadId) -> io::Result<()> {
        let mut birth =
            self.threads[parent].life.next_child.take().expect("the parent has left a child");
        self.threads[parent].life.children.push(child);
        if !birth.handle.is_null() {
            birth.handle.write(child as u64 + 1);
        }
        let random = riffle_base::random::nth_seed(self.threads[parent].random, child as u64);
        let thread =
            self.start_thread(child, self.image.start_thread, [birth.function, birth.argument])?;
        let (data, epoch) = (birth.data.take(), birth.epoch);
        (thread.life.birth, thread.random) = (birth, random);
        if let Some((code_and_data, packet)) = data.filter(|_| self.has_symmetry) {
            self.twins.add(parent, epoch, child, code_and_data, packet);
        }
        Ok(())
    }

    pub fn name_thread_after(&mut self, site: u64) {
        if self.thread().life.function.is_none() {
            let outermost = self
                .image
                .lines
                .of_stack(&self.sites[&site].stack)
                .filter(|it| it.origin == Origin::User)
                .last();
            self.thread().life.function = outermost.map(|it| it.function);
        }
    }

    /// Its own name or that of its function, with a number if several have that.
    pub fn thread_name(&self, thread: ThreadId) -> Phrase {
        let name_of = |thread: ThreadId| {
            let life = &self.threads[thread].life;
            let symbol = || {
                self.image
                    .symbols
                    .function_at(life.birth.function)
                    .map(|it| crate::debug::short_name(&it.name()))
            };
            let function = life.function.clone().or_else(symbol).filter(|it| {
                self.image.language == Language::C
                    && !it.contains("operator")
                    && !it.contains("thread_routine")
            });
            life.birth.name.clone().or(function)
        };
        let is_started =
            |&it: &ThreadId| self.threads.iter().any(|parent| parent.life.children.contains(&it));
        let Some(name) = name_of(thread).filter(|_| thread > 0) else {
            return if thread == 0 {
                "main".into()
            } else {
                phrase!("thread {number}", number = thread)
            };
        };
        let namesakes: Vec<ThreadId> = (1..self.threads.len())
            .filter(is_started)
            .filter(|&it| name_of(it).as_ref() == Some(&name))
            .collect();
        match namesakes.iter().position(|&it| it == thread) {
            Some(index) if namesakes.len() > 1 => format!("{name} #{}", index + 1).into(),
            _ => name.into(),
        }
    }
}

pub fn spawn(mut birth: Birth) -> ThreadId {
    let call = Call::new();
    note_change();
    if with_world(|world| world.started) >= MOST_THREADS {
        fault::refuse(&format!("it starts more than {MOST_THREADS} threads in one run"));
    }
    with_world(|world| {
        birth.data.iter_mut().for_each(|(data, _)| data.extend(birth.function.to_le_bytes()));
        birth.epoch = world.events();
        world.thread().life.next_child = Some(birth);
    });
    call.ask(Op::Spawn) as ThreadId
}

extern "C" fn create(
    handle: Address,
    attributes: *const libc::pthread_attr_t,
    function: u64,
    argument: u64,
) -> i32 {
    unsafe extern "C" {
        fn pthread_attr_getdetachstate(
            attributes: *const libc::pthread_attr_t,
            state: *mut i32,
        ) -> i32;
    }
    let (mut state, mut stack_bytes) = (0, 0);
    if !attributes.is_null() {
        // SAFETY: the pointer is the guest's own, as for `Address`.
        unsafe {
            pthread_attr_getdetachstate(attributes, &mut state);
            libc::pthread_attr_getstacksize(attributes, &mut stack_bytes);
        }
    }
    touch(handle, 8, Kind::Write);
    handle.write(0_u64);
    let data = Some((argument.to_le_bytes().to_vec(), 0..0));
    spawn(Birth {
        function,
        argument,
        handle,
        is_detached: state == libc::PTHREAD_CREATE_DETACHED,
        stack_bytes: stack_bytes as u64,
        data,
        ..Birth::default()
    });
    0
}

/// `None` for a handle that no thread has.
pub fn thread_of(handle: u64) -> Option<ThreadId> {
    let thread = handle.checked_sub(1)? as ThreadId;
    with_world(|world| {
        thread == 0 || world.threads.iter().any(|it| it.life.children.contains(&thread))
    })
    .then_some(thread)
}

extern "C" fn join_for_the_result(handle: u64, result: Address) -> i32 {
    let call = Call::new();
    let Some(thread) = thread_of(handle) else { return libc::ESRCH };
    if thread == call.thread() {
        return libc::EDEADLK;
    }
    if with_world(|world| world.threads[thread].life.birth.is_detached) {
        return libc::EINVAL;
    }
    if cancel::acts_before_the_end_of(call, thread) {
        return 0;
    }
    if !result.is_null() {
        symmetry::observe(thread);
    }
    call.ask(Op::Join(thread));
    if with_world(|world| std::mem::replace(&mut world.threads[thread].life.is_claimed, true)) {
        fault::fail_by(phrase!("joins a thread that has been joined already"));
    }
    if !result.is_null() {
        touch(result, 8, Kind::Write);
        result.write(with_world(|world| world.threads[thread].life.result));
    }
    0
}

/// Whether the end of every other thread happens before this.
extern "C" fn has_joined_all() -> bool {
    with_world(|world| {
        let mut others = world.threads.iter().flat_map(|it| &it.life.children);
        world.running == 0
            && others.all(|&it| {
                world.threads[it]
                    .life
                    .events_in_all
                    .is_some_and(|all| world.clock.get(it) >= Some(&all))
            })
    })
}

extern "C" fn detach(handle: u64) -> i32 {
    thread_of(handle).map_or(libc::ESRCH, |thread| {
        with_world(|world| world.threads[thread].life.birth.is_detached = true);
        0
    })
}

pub extern "C" fn own_handle() -> u64 {
    super::counts::note_own_thread();
    let thread = with_world(|world| world.running);
    symmetry::observe(thread);
    thread as u64 + 1
}

extern "C" fn equal(one: u64, other: u64) -> i32 {
    (one == other).into()
}

extern "C" fn set_name(handle: u64, name: Address) -> i32 {
    thread_of(handle).map_or(libc::ESRCH, |thread| {
        with_world(|world| {
            world.threads[thread].life.birth.name =
                Some(name.string().to_string_lossy().into_owned())
        });
        0
    })
}

extern "C" fn name(handle: u64, result: Address, room: u64) -> i32 {
    let Some(thread) = thread_of(handle) else { return libc::ESRCH };
    let name = with_world(|world| world.threads[thread].life.birth.name.clone());
    let name = name.unwrap_or_default() + "\0";
    if name.len() as u64 > room {
        return libc::ERANGE;
    }
    touch(result, name.len() as u64, Kind::Write);
    result.write_bytes(name.as_bytes());
    0
}

/// Priorities change no schedule, so every thread has the usual one.
extern "C" fn scheduling(_handle: u64, policy: Address, priority: Address) -> i32 {
    policy.write(libc::SCHED_OTHER);
    priority.write(0_i32);
    0
}

pub extern "C" fn give_way() -> i32 {
    with_world(|world| world.thread().has_hinted = true);
    0
}

/// In C, a `main` that only waits for Ctrl-C leaves the program to its other threads.
pub fn idle_if_main() {
    if with_world(|world| {
        world.running == 0 && world.started > 1 && world.image.language == Language::C
    }) {
        with_world(|world| world.thread().keeps_its_stack = true);
        Call::new().ask(Op::Finish);
    }
}

extern "C" fn end(result: u64) -> ! {
    let call = Call::new();
    cancel::announce_the_end(call);
    let (loan, has_panicked) = with_world(|world| {
        let thread = world.thread();
        (thread.has_ended, thread.life.result) = (true, result);
        if thread.life.has_panicked {
            thread.fault = thread.life.message.clone().map(Fault::Message);
        }
        (thread.loans.open(), thread.life.has_panicked)
    });
    if let Some(loan) = loan {
        fault::fail(Fault::DeadFrame {
            owner: call.thread(),
            address: loan.address,
            access: loan.access,
        });
    }
    symmetry::let_the_next_start(call);
    with_world(|world| world.thread().life.events_in_all = Some(world.events() + 1));
    call.ask(if has_panicked { Op::Panic } else { Op::Finish });
    unreachable!("a thread that has ended is not resumed")
}
