//! The mutexes, condition variables, read-write locks and barriers of pthreads.

use super::{Table, cancel, clock, note_change};
use crate::call::Call;
use crate::memory::access::{touch, touched};
use crate::memory::layout::Address;
use crate::memory::shadow::Kind;
use crate::world::with_world;
use crate::{fault, rewait, spin};
use libc::{EBUSY, EDEADLK, EINVAL, EPERM, ETIMEDOUT};
use riffle_base::phrase::phrase;
use riffle_check::primitives::condvar::{Queue, Woken};
use riffle_check::primitives::{barrier, mutex, rwlock};
use riffle_check::program::{Object, Variable};

/// Where glibc keeps the type of a mutex, which its static initialisers set too.
const MUTEX_KIND: u64 = 16;
const WORD: u64 = 4;

pub fn table() -> Table {
    hooks! {
        "pthread_mutex_init" => init_mutex,
        "pthread_mutex_destroy" => destroy_mutex,
        "pthread_mutex_lock" => lock,
        "pthread_mutex_trylock" => try_lock,
        "pthread_mutex_timedlock" => timed_lock,
        "pthread_mutex_clocklock" => clock_lock,
        "pthread_mutex_unlock" => unlock,
        "pthread_spin_init" | "pthread_spin_destroy" => reset_word,
        "pthread_spin_lock" => lock_word,
        "pthread_spin_trylock" => try_word,
        "pthread_spin_unlock" => unlock_word,
        "pthread_cond_init" | "pthread_rwlock_init" => init_object,
        "pthread_cond_destroy" | "pthread_rwlock_destroy" | "pthread_barrier_destroy" => destroy_object,
        "pthread_cond_wait" => wait,
        "pthread_cond_timedwait" => timed_wait,
        "pthread_cond_clockwait" => clock_wait,
        "pthread_cond_signal" => notify::<1>,
        "pthread_cond_broadcast" => notify::<{ u32::MAX }>,
        "pthread_rwlock_rdlock" => lock_shared::<false, false>,
        "pthread_rwlock_wrlock" => lock_shared::<true, false>,
        "pthread_rwlock_tryrdlock" => lock_shared::<false, true>,
        "pthread_rwlock_trywrlock" => lock_shared::<true, true>,
        "pthread_rwlock_timedrdlock" => timed_lock_shared::<false>,
        "pthread_rwlock_timedwrlock" => timed_lock_shared::<true>,
        "pthread_rwlock_clockrdlock" => clock_lock_shared::<false>,
        "pthread_rwlock_clockwrlock" => clock_lock_shared::<true>,
        "pthread_rwlock_unlock" => unlock_shared,
        "pthread_barrier_init" => init_barrier,
        "pthread_barrier_wait" => meet,
    }
}

fn times_held(lock: Address) -> usize {
    with_world(|world| world.thread().locks.iter().filter(|&&it| it == lock).count())
}

pub fn note_taken(lock: Address) {
    with_world(|world| world.thread().locks.push(lock));
}

pub fn note_released(lock: Address) {
    with_world(|world| {
        let locks = &mut world.thread().locks;
        locks.iter().rposition(|&it| it == lock).map(|index| locks.remove(index))
    });
}

fn kind(mutex: Address) -> i32 {
    mutex.plus(MUTEX_KIND).read::<i32>() & 3
}

extern "C" fn init_mutex(mutex: Address, attributes: Address) -> i32 {
    touch(mutex, WORD, Kind::Write);
    mutex.fill(0, size_of::<libc::pthread_mutex_t>() as u64);
    mutex.plus(MUTEX_KIND).write(if attributes.is_null() {
        0
    } else {
        attributes.read::<i32>() & 3
    });
    0
}

extern "C" fn destroy_mutex(mutex: Address) -> i32 {
    touch(mutex, WORD, Kind::Write);
    if mutex.read::<u32>() == 0 { 0 } else { EBUSY }
}

pub extern "C" fn reset_word(word: Address) -> i32 {
    touch(word, WORD, Kind::Write);
    word.write(0_u32);
    0
}

/// `attempt` says whether it has taken the word.
fn take(word: Address, attempt: impl FnOnce(Call, Variable) -> bool) -> bool {
    let call = Call::new();
    let is_taken = attempt(call, call.variable(word, WORD));
    touched(word, WORD, if is_taken { Kind::AtomicWrite } else { Kind::AtomicRead });
    if is_taken {
        note_taken(word);
    }
    is_taken
}

pub extern "C" fn lock_word(word: Address) -> i32 {
    take(word, |call, word| {
        mutex::lock(call, word);
        true
    });
    0
}

pub extern "C" fn try_word(word: Address) -> i32 {
    spin::wait_if_idle(Call::new(), word);
    if take(word, mutex::try_lock) { 0 } else { EBUSY }
}

pub extern "C" fn unlock_word(word: Address) -> i32 {
    if times_held(word) == 0 {
        let lock = with_world(|world| world.name_of(word.0));
        fault::fail_by(phrase!("unlocks {lock}, which it does not hold", lock));
    }
    let call = Call::new();
    touch(word, WORD, Kind::AtomicWrite);
    note_released(word);
    mutex::unlock(call, call.variable(word, WORD));
    0
}

/// What locking a mutex again gives, unless that is a deadlock.
fn lock_again(mutex: Address, error: i32) -> Option<i32> {
    match kind(mutex) {
        _ if times_held(mutex) == 0 => None,
        libc::PTHREAD_MUTEX_RECURSIVE => {
            note_change();
            note_taken(mutex);
            Some(0)
        }
        kind => (kind == libc::PTHREAD_MUTEX_ERRORCHECK).then_some(error),
    }
}

extern "C" fn lock(mutex: Address) -> i32 {
    lock_again(mutex, EDEADLK).unwrap_or_else(|| lock_word(mutex))
}

extern "C" fn try_lock(mutex: Address) -> i32 {
    lock_again(mutex, EBUSY).unwrap_or_else(|| try_word(mutex))
}

extern "C" fn timed_lock(mutex: Address, until: Address) -> i32 {
    let Ok(deadline) = clock::deadline_at(until) else { return EINVAL };
    let Some(deadline) = deadline else { return lock(mutex) };
    lock_again(mutex, EDEADLK).unwrap_or_else(|| {
        if take(mutex, |call, word| mutex::lock_until(call, word, deadline)) {
            0
        } else {
            ETIMEDOUT
        }
    })
}

extern "C" fn clock_lock(mutex: Address, _clock: i32, until: Address) -> i32 {
    timed_lock(mutex, until)
}

extern "C" fn unlock(mutex: Address) -> i32 {
    match times_held(mutex) {
        0 if matches!(
            kind(mutex),
            libc::PTHREAD_MUTEX_RECURSIVE | libc::PTHREAD_MUTEX_ERRORCHECK
        ) =>
        {
            EPERM
        }
        0 | 1 => unlock_word(mutex),
        _ => {
            note_change();
            note_released(mutex);
            0
        }
    }
}

extern "C" fn init_object(object: Address) -> i32 {
    destroy_object(object);
    with_world(|world| world.words.forget(object));
    0
}

pub extern "C" fn destroy_object(object: Address) -> i32 {
    touch(object, 1, Kind::Write);
    0
}

/// Waits on a condition variable, with the mutex whose word is given. True if the time has run out.
pub fn wait_until(condvar: Address, mutex: Address, deadline: Option<u64>) -> bool {
    let call = Call::new();
    if times_held(mutex) == 0 {
        let (condvar, lock) =
            with_world(|world| (world.name_of(condvar.0), world.name_of(mutex.0)));
        fault::fail_by(phrase!("waits for {condvar} without holding {lock}", condvar, lock));
    }
    // It has woken spuriously, and only its lock and unlock lie between that wait and this.
    let last_wait = with_world(|world| world.thread().life.spurious_wait.take());
    let events_since = spin::repeats_or_remember(call.place, condvar);
    let may_be_redundant =
        last_wait == Some(condvar) && deadline.is_none() && mutex::may_skip_idle_rounds(call);
    let woken = if may_be_redundant && events_since.is_some_and(|it| it <= 3) {
        leave_redundant_wait(mutex);
        Woken::ByAnother
    } else if may_be_redundant && rewait::begin_trial(call, condvar, mutex) {
        return false;
    } else {
        cancel::wait(call, condvar, Queue::condvar(call.object(condvar)), deadline, || {
            unlock_word(mutex) == 0
        })
    };
    with_world(|world| {
        world.thread().life.spurious_wait = (woken == Woken::Spuriously).then_some(condvar)
    });
    lock_word(mutex);
    if !cancel::acts(call) && woken == Woken::Spuriously && deadline.is_none() {
        rewait::watch(call, condvar, mutex);
    }
    woken == Woken::ByTheTime
}

/// For a wait that is just like the one before it, which the thread has left spuriously.
pub fn leave_redundant_wait(mutex: Address) {
    unlock_word(mutex);
    let call = Call::new();
    mutex::skip_idle_round(call, call.variable(mutex, WORD));
}

extern "C" fn wait(condvar: Address, mutex: Address) -> i32 {
    wait_until(condvar, mutex, None);
    0
}

extern "C" fn timed_wait(condvar: Address, mutex: Address, until: Address) -> i32 {
    clock::deadline_at(until)
        .map_or(EINVAL, |deadline| if wait_until(condvar, mutex, deadline) { ETIMEDOUT } else { 0 })
}

extern "C" fn clock_wait(condvar: Address, mutex: Address, _clock: i32, until: Address) -> i32 {
    timed_wait(condvar, mutex, until)
}

pub extern "C" fn notify<const MOST: u32>(condvar: Address) -> i32 {
    let call = Call::new();
    Queue::condvar(call.object(condvar)).notify(call, MOST);
    0
}

/// Where a read-write lock says that it is held for writing. Only its holder uses it.
fn writer_mark(lock: Address) -> Address {
    lock.plus(4)
}

fn take_shared(
    lock: Address,
    writes: bool,
    attempt: impl FnOnce(Call, Object) -> bool,
    error: i32,
) -> i32 {
    if times_held(lock) > 0 && writer_mark(lock).read::<u8>() == 1 {
        return if error == EBUSY { EBUSY } else { EDEADLK };
    }
    // POSIX lets a thread hold several read locks, and glibc grants them even while a writer waits.
    let call = Call::new();
    if (writes || times_held(lock) == 0) && !attempt(call, call.object(lock)) {
        return error;
    }
    note_change();
    note_taken(lock);
    writer_mark(lock).write(u8::from(writes));
    0
}

extern "C" fn lock_shared<const WRITES: bool, const TRIES: bool>(lock: Address) -> i32 {
    take_shared(lock, WRITES, take_rwlock::<WRITES, TRIES>, if TRIES { EBUSY } else { 0 })
}

pub fn take_rwlock<const WRITES: bool, const TRIES: bool>(call: Call, lock: Object) -> bool {
    match (WRITES, TRIES) {
        (false, true) => return rwlock::try_read(call, lock),
        (true, true) => return rwlock::try_write(call, lock),
        (false, false) => rwlock::read(call, lock),
        (true, false) => rwlock::write(call, lock),
    }
    true
}

extern "C" fn timed_lock_shared<const WRITES: bool>(lock: Address, until: Address) -> i32 {
    match clock::deadline_at(until) {
        Ok(Some(deadline)) => take_shared(
            lock,
            WRITES,
            |call, lock| rwlock::lock_until(call, lock, WRITES, deadline),
            ETIMEDOUT,
        ),
        Ok(None) => lock_shared::<WRITES, false>(lock),
        Err(()) => EINVAL,
    }
}

extern "C" fn clock_lock_shared<const WRITES: bool>(
    lock: Address,
    _clock: i32,
    until: Address,
) -> i32 {
    timed_lock_shared::<WRITES>(lock, until)
}

extern "C" fn unlock_shared(lock: Address) -> i32 {
    let call = Call::new();
    let (object, times) = (call.object(lock), times_held(lock));
    if times == 0 {
        let lock = with_world(|world| world.name_of(lock.0));
        fault::fail_by(phrase!("unlocks {lock}, which it does not hold", lock));
    }
    note_released(lock);
    if writer_mark(lock).read::<u8>() == 1 {
        writer_mark(lock).write(0_u8);
        rwlock::unlock_write(call, object);
    } else if times == 1 {
        rwlock::unlock_read(call, object);
    }
    0
}

extern "C" fn init_barrier(barrier: Address, _attributes: Address, parties: u32) -> i32 {
    init_object(barrier);
    barrier.write(parties);
    if parties == 0 { EINVAL } else { 0 }
}

extern "C" fn meet(address: Address) -> i32 {
    let call = Call::new();
    barrier::need_leaders(call);
    let is_leader =
        barrier::wait(call, call.object(address), address.read::<u32>() as usize) == Some(true);
    if is_leader { libc::PTHREAD_BARRIER_SERIAL_THREAD } else { 0 }
}
