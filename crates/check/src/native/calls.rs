//! What the types of `riffle::std` call. All but [`is_checking`] panic outside a check.
//!
//! Any call that makes a request may unwind, when the engine abandons the execution.

use super::Identity;
use super::identity::REAL_THREAD;
use super::world::{self, Child, ThreadState, World, with_world};
use crate::primitives::{Caller, Tables};
use crate::program::{
    Detail, Object, Op, Place, Pointee, Read, Request, ThreadId, Variable, Wording,
};
use riffle_base::Site;
use riffle_base::coroutine;
use riffle_base::model_hooks::MODEL_HOOKS;
use riffle_base::phrase::phrase;
use std::any::Any;
use std::panic::{AssertUnwindSafe, Location, catch_unwind, resume_unwind};
use std::rc::Rc;
use std::sync::atomic::Ordering;

/// A thread that hints this often with no operation between is waiting for something unchecked.
const MOST_HINTS_IN_A_ROW: u32 = 10_000_000;

/// Whether the caller is a thread of a check.
#[inline]
pub(crate) fn is_checking() -> bool {
    world::is_entered()
}

/// Like [`is_checking`], for a call that changes or locks `primitive`. Outside a check no engine
/// sees that, so a check or a model that it would mislead is refused.
#[inline]
#[track_caller]
pub(crate) fn is_checking_change(primitive: &Identity) -> bool {
    if is_checking() {
        return true;
    }
    if let Some(hooks) = MODEL_HOOKS.get() {
        (hooks.refuse_in_step)(
            "a primitive of riffle::std is used, which only riffle::check can see; in a model, \
             import it from riffle::sync",
            Location::caller(),
        );
    }
    primitive.note_change_outside();
    false
}

/// Like [`is_checking`], for a call that only looks at `primitive`, or at what it guards.
#[inline]
pub(crate) fn is_checking_use(primitive: &Identity) -> bool {
    let is_checking = is_checking();
    if !is_checking {
        primitive.note_use_outside();
    }
    is_checking
}

/// Refuses the check if a real thread has changed `primitive` since it began.
#[track_caller]
pub(crate) fn refuse_stray(primitive: &Identity) {
    if with_world(|world| world.objects.borrow().is_stray(primitive)) {
        refuse(REAL_THREAD);
    }
}

const ACCESS: &Wording =
    &Wording { name: "read", tell: |seen| Some(phrase!("reads {cell}", cell = seen.object)) };
const CHANGE: &Wording =
    &Wording { name: "write", tell: |seen| Some(phrase!("writes {cell}", cell = seen.object)) };

/// The running thread, at a place in its code.
#[derive(Clone, Copy)]
pub(crate) struct Call(pub Site);

#[inline(always)]
#[track_caller]
pub(crate) fn here() -> Call {
    Call(Location::caller())
}

impl Caller for Call {
    #[inline(always)]
    fn request(self, op: Op, wording: &'static Wording) -> u64 {
        if with_world(|world| world.on_behalf.get().is_some()) && !is_possible_on_behalf(op) {
            note_own_thread();
        }
        suspend(self.0, op, wording)
    }

    fn hint(self) {
        with_world(|world| world.hints.update(|hints| hints + 1));
    }

    #[inline]
    fn thread(self) -> ThreadId {
        current_thread()
    }

    fn new_object(self) -> Object {
        with_world(|world| world.objects.borrow_mut().add_part(self.0))
    }

    #[inline]
    fn with_tables<T>(self, code: impl FnOnce(&mut Tables) -> T) -> T {
        with_world(|world| code(&mut world.tables.borrow_mut()))
    }
}

#[inline(always)]
#[track_caller]
fn request(op: Op, wording: &'static Wording) -> u64 {
    here().request(op, wording)
}

/// Says that a destructor runs on behalf of several threads, or with `None` that it is over.
pub(crate) fn act_on_behalf(wanted: Option<Detail>) {
    if wanted.is_none() && !is_panicking() {
        request(Op::Follow(None), Wording::SILENT);
    } else if wanted.is_none() {
        note_own_thread();
    }
    with_world(|world| {
        world.on_behalf.set(wanted);
        world.used_on_behalf.borrow_mut().iter_mut().for_each(|(_, _, is_over)| *is_over = true);
    });
}

#[inline(always)]
fn is_possible_on_behalf(op: Op) -> bool {
    matches!(
        op,
        Op::Access { .. }
            | Op::Destroy(_)
            | Op::Free(_)
            | Op::Follow(_)
            | Op::Here
            | Op::IsAfter(_)
    )
}

/// Says that what the code does next depends on which thread runs it.
pub(crate) fn note_own_thread() {
    if let Some(detail) = with_world(|world| world.on_behalf.take()) {
        request(Op::Want(detail), Wording::SILENT);
    }
}

/// Every return after a switch of stacks is mispredicted, so this is inlined.
#[inline(always)]
fn suspend(site: Site, op: Op, wording: &'static Wording) -> u64 {
    with_world(
        #[inline(always)]
        |world| {
            let follows_hint = world.hints.take() > 0;
            world::leave(Request { op, place: Place::Source(site), wording, follows_hint });
            world.requests.update(|count| count + 1);
            // Asked before others run, so that a panic is put down to the thread that has it.
            let is_unwinding = world.is_unwinding();
            let answer = coroutine::suspend();
            if world.is_ending.get() && !is_unwinding {
                abandon(world, matches!(op, Op::Spawn));
            }
            answer
        },
    )
}

/// Unwinds the thread. If it has just spawned another, it first learns of that, since the child
/// may borrow from it.
#[cold]
fn abandon(world: &World, is_spawning: bool) {
    if is_spawning && world.with_running(|thread| thread.child.is_none()) {
        return;
    }
    world.has_unwound.set(true);
    world.with_running(|thread| thread.is_unwinding = true);
    coroutine::cancel()
}

#[inline]
#[track_caller]
pub(crate) fn object(identity: &Identity) -> Object {
    match with_world(|world| world.objects.borrow().own_object(identity)) {
        Some(object) => object,
        None => meet(identity),
    }
}

/// Names an object. A `const fn new` cannot say who made it, so if a pointer from an atomic has
/// led here, the engine looks at who stored that pointer.
#[track_caller]
fn meet(identity: &Identity) -> Object {
    refuse_stray(identity);
    let (object, pointee) = with_world(|world| {
        let mut objects = world.objects.borrow_mut();
        let object = objects.look_up(identity);
        let address = objects.descriptions[object].address;
        let pointee = world
            .with_running(|thread| thread.pointees.iter().copied().find(|it| it.contains(address)));
        (object, pointee.filter(|_| objects.is_first_at_its_address(object)))
    });
    if let Some(pointee) = pointee {
        request(Op::Reach(object, pointee), Wording::SILENT);
    }
    object
}

/// Says that the thread has read a pointer from an atomic.
pub(crate) fn note_pointee(pointee: Pointee) {
    with_thread(|thread| {
        if !thread.pointees.contains(&pointee) {
            thread.pointees.push(pointee);
        }
    });
}

#[inline]
fn with_thread<T>(code: impl FnOnce(&mut ThreadState) -> T) -> T {
    with_world(|world| world.with_running(code))
}

/// Gives the value found. `initial` is the word's value before its first write.
#[inline(always)]
#[track_caller]
pub(crate) fn read(word: &Identity, initial: u64, read: Read, wording: &'static Wording) -> u64 {
    request(Op::Read(Variable { object: object(word), initial }, read), wording)
}

#[inline(always)]
#[track_caller]
pub(crate) fn store(
    word: &Identity,
    initial: u64,
    value: u64,
    order: Ordering,
    wording: &'static Wording,
) {
    let variable = Variable { object: object(word), initial };
    request(Op::Store { variable, value, order }, wording);
}

#[track_caller]
pub(crate) fn fence(order: Ordering) {
    request(Op::Fence(order), Wording::SILENT);
}

/// Call it before a plain access to what `cell` guards.
#[track_caller]
pub(crate) fn access(cell: &Identity, writes: bool) {
    let object = object(cell);
    if with_world(|it| it.on_behalf.get().is_some() || !it.used_on_behalf.borrow().is_empty()) {
        note_use_beside_a_destructor(object);
    }
    request(Op::Access { object, writes }, if writes { CHANGE } else { ACCESS });
}

/// If a cell outlives a destructor that has used it, a race may depend on which thread ran that.
#[cold]
fn note_use_beside_a_destructor(object: Object) {
    let wanted = with_world(|world| {
        let mut used = world.used_on_behalf.borrow_mut();
        let earlier = used.iter().find(|it| it.0 == object).copied();
        used.extend(
            world.on_behalf.get().filter(|_| earlier.is_none()).map(|it| (object, it, false)),
        );
        earlier.and_then(|(_, detail, is_over)| is_over.then_some(detail))
    });
    if let Some(detail) = wanted {
        request(Op::Want(detail), Wording::SILENT);
    }
}

/// Like a write with [`access`], which a story leaves out.
#[track_caller]
pub(crate) fn initialise(cell: &Identity) {
    request(Op::Access { object: object(cell), writes: true }, Wording::SILENT);
}

pub(crate) fn destroy(primitive: &Identity) {
    request(Op::Destroy(object(primitive)), Wording::SILENT);
}

/// Whether this execution has used the primitive.
pub(crate) fn has_used(primitive: &Identity) -> bool {
    with_world(|world| world.objects.borrow().own_object(primitive).is_some())
}

/// A number that changes with each request.
pub(crate) fn requests_made() -> u64 {
    with_world(|world| world.requests.get())
}

/// The execution has a leak unless [`free`] follows.
#[track_caller]
pub(crate) fn allocate(allocation: &Identity) {
    request(Op::Allocate(object(allocation)), Wording::SILENT);
}

#[track_caller]
pub(crate) fn free(allocation: &Identity) {
    request(Op::Free(object(allocation)), Wording::SILENT);
}

/// Starts a thread. A panic that leaves `body` is a failure, unless the thread is joined.
#[inline]
#[track_caller]
pub(crate) fn spawn(
    name: Option<String>,
    stack_bytes: Option<usize>,
    body: Box<dyn FnOnce()>,
) -> ThreadId {
    // If the request unwinds, the body is dropped here, while all that it borrows is alive.
    struct Unspawned;
    impl Drop for Unspawned {
        fn drop(&mut self) {
            drop(with_thread(|thread| thread.child.take()));
        }
    }
    with_thread(|thread| {
        thread.child = Some(Child { body, name, stack_bytes });
    });
    let unspawned = Unspawned;
    let child = request(Op::Spawn, Wording::SILENT) as ThreadId;
    std::mem::forget(unspawned);
    with_thread(|thread| thread.children.push(child));
    child
}

/// Waits for the thread's end. If it `claims` the result, it hears of a panic.
#[inline(always)]
#[track_caller]
pub(crate) fn join(thread: ThreadId, claims: bool) {
    request(Op::Join(thread), Wording::SILENT);
    with_world(|world| world.threads.borrow_mut()[thread].is_claimed |= claims);
    with_thread(|own| own.claimed.extend(claims.then_some(thread)));
}

/// Whether the running thread has joined the handle of this one.
pub(crate) fn is_claimed(thread: ThreadId) -> bool {
    with_thread(|own| own.claimed.contains(&thread))
}

pub(crate) fn has_unclaimed_panic(thread: ThreadId) -> bool {
    with_world(|world| {
        let thread = &world.threads.borrow()[thread];
        thread.has_panicked && !thread.is_claimed
    })
}

/// Waits for the end of every other thread. Only for the first.
pub(crate) fn join_all() {
    let mut left = with_thread(|thread| thread.children.clone());
    while let Some(thread) = left.pop() {
        join(thread, false);
        left.extend(with_world(|world| world.threads.borrow()[thread].children.clone()));
    }
    let unheard =
        |it: &ThreadState| it.message.clone().filter(|_| it.has_panicked && !it.is_claimed);
    if let Some(message) = with_world(|world| world.threads.borrow().iter().find_map(unheard)) {
        fail(message);
    }
}

/// Runs `code`, in which a panic makes std abort the process.
pub(crate) fn without_unwinding(code: impl FnOnce()) {
    match catch_unwind(AssertUnwindSafe(code)) {
        Ok(()) => {}
        Err(payload) if is_ending() => resume_unwind(payload),
        Err(payload) => {
            fail(format!("{}, and then the program aborts", riffle_base::panics::caught(&*payload)))
        }
    }
}

/// Ends the execution with a failure that no `catch_unwind` can contain.
#[cold]
#[track_caller]
pub(crate) fn fail(message: String) -> ! {
    with_thread(|thread| thread.message = Some(message));
    request(Op::Fail, Wording::SILENT);
    // Only a thread that was unwinding already gets an answer.
    coroutine::strand()
}

/// Notes a panic that the thread's body has caught for its `JoinHandle`. The thread then counts
/// as having panicked.
pub(crate) fn note_panic(payload: &(dyn Any + Send)) {
    super::closure::note_panic(payload);
}

/// Ends the check with an error, since the code does something that cannot be checked.
#[cold]
#[track_caller]
pub(crate) fn refuse(explanation: &str) -> ! {
    let message = format!("{explanation} ({})", riffle_base::source_line(Location::caller()));
    with_thread(|thread| thread.message = Some(message));
    request(Op::Refuse, Wording::SILENT);
    // Only a thread that was unwinding already gets an answer.
    coroutine::strand()
}

/// Says that the thread is spinning.
#[track_caller]
pub(crate) fn hint() {
    let hints = with_world(|world| world.hints.replace(world.hints.get() + 1));
    if hints == MOST_HINTS_IN_A_ROW {
        refuse(
            "a loop waits on something that is not from riffle::std, such as std's own atomic, \
             or its pause grows with no cap",
        );
    }
}

#[inline]
pub(crate) fn current_thread() -> ThreadId {
    with_world(|world| world.running.get())
}

pub(crate) fn current_thread_name() -> Option<String> {
    with_thread(|thread| thread.name.clone())
}

/// A number that no other execution has.
#[inline]
pub(crate) fn current_execution() -> u64 {
    with_world(|world| world.objects.borrow().serial())
}

/// `std::thread::panicking` for this thread of the check.
pub(crate) fn is_panicking() -> bool {
    with_world(|world| world.is_unwinding())
}

/// Whether the execution has been abandoned, and this thread runs only to drop what it holds.
#[inline]
pub(crate) fn is_ending() -> bool {
    with_world(|world| world.is_ending.get())
}

/// Whether another execution has used the primitive. Any data in it is then not fresh.
#[track_caller]
pub(crate) fn is_carried_over(identity: &Identity) -> bool {
    let object = object(identity);
    with_world(|world| world.objects.borrow().descriptions[object].is_carried_over)
}

/// This thread's one value of type `T`. It is dropped after the execution, outside the check.
pub(crate) fn thread_data<T: Default + 'static>() -> Rc<T> {
    note_own_thread();
    with_thread(|thread| find_or_add(&mut thread.data))
}

/// Like [`thread_data`], but makes none.
pub(crate) fn existing_thread_data<T: 'static>() -> Option<Rc<T>> {
    with_thread(|thread| find(&thread.data))
}

/// This execution's one value of type `T`. It is dropped after the execution, outside the check.
pub(crate) fn execution_data<T: Default + 'static>() -> Rc<T> {
    with_world(|world| find_or_add(&mut world.data.borrow_mut()))
}

/// Like [`execution_data`], but makes none.
pub(crate) fn existing_execution_data<T: 'static>() -> Option<Rc<T>> {
    with_world(|world| find(&world.data.borrow()))
}

fn find<T: 'static>(values: &[Rc<dyn Any>]) -> Option<Rc<T>> {
    values.iter().find(|value| value.is::<T>())?.clone().downcast().ok()
}

fn find_or_add<T: Default + 'static>(values: &mut Vec<Rc<dyn Any>>) -> Rc<T> {
    find(values).unwrap_or_else(|| {
        let value = Rc::new(T::default());
        values.push(value.clone());
        value
    })
}
