//! What our stand-in for Rust's std calls. `guest/std/runtime.rs` declares these.

use super::atomics::is_alone;
use super::locks::{self, note_released, note_taken};
use super::threads::{self, Birth};
use super::{Hook, Table, files, note_change};
use crate::call::Call;
use crate::fault::{self, Fault};
use crate::memory::access::touched;
use crate::memory::layout::Address;
use crate::memory::shadow::Kind;
use crate::world::{Test, with_world};
use crate::{rewait, spin, symmetry};
use riffle_base::phrase::phrase;
use riffle_check::primitives::channel::{Channel, Patience, Refusal};
use riffle_check::primitives::{Caller, Part, Topic, barrier, keep_if, once, park, rwlock, time};
use riffle_check::program::{Detail, ENDS_OF_THREADS, Op, ThreadId, Variable, Wording};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::Duration;

// What a channel gives in place of a message. No box has these addresses.
const NOT_NOW: u64 = u64::MAX;
const DISCONNECTED: u64 = u64::MAX - 1;

/// A scope waits only for its threads' closures, and not for the destructors of their thread-locals.
const LATE_DESTRUCTORS: Detail = Topic::Own.of(4);
/// Until a program locks a standard stream itself, printing takes no lock.
const STREAM_LOCKS: Detail = Topic::Own.of(6);
/// Until a program sets a hook of its own, a panic takes no lock.
const PANIC_HOOK: Detail = Topic::Own.of(7);
const SCOPE: &Wording = &Wording {
    name: "join",
    tell: |seen| seen.is_blocked.then(|| phrase!("waits for a thread of its scope")),
};

pub fn table() -> Table {
    let mut table = hooks! {
        "riffle_need_stream_locks" => need_stream_locks,
        "riffle_has_stream_locks" => has_stream_locks,
        "riffle_need_panic_hook" => need_panic_hook,
        "riffle_has_panic_hook" => has_panic_hook,
        "riffle_lock" => locks::lock_word,
        "riffle_try_lock" => locks::try_word,
        "riffle_unlock" => locks::unlock_word,
        "riffle_wait" => wait,
        "riffle_poisons" => poisons,
        "riffle_notify_one" => locks::notify::<1>,
        "riffle_notify_all" => locks::notify::<{ u32::MAX }>,
        "riffle_read" => lock_shared::<false, false>,
        "riffle_try_read" => lock_shared::<false, true>,
        "riffle_write" => lock_shared::<true, false>,
        "riffle_try_write" => lock_shared::<true, true>,
        "riffle_unlock_shared" => unlock_shared,
        "riffle_downgrade" => downgrade,
        "riffle_meet" => meet,
        "riffle_need_leaders" => need_leaders,
        "riffle_begin_once" => begin_once,
        "riffle_end_once" => end_once,
        "riffle_is_complete" => is_complete,
        "riffle_await_once" => await_once,
        "riffle_open_channel" => open_channel,
        "riffle_clone_sender" => clone_sender,
        "riffle_drop_sender" => drop_sender,
        "riffle_send" => send,
        "riffle_receive" => receive,
        "riffle_drop_receiver" => drop_receiver,
        "riffle_spawn" => spawn,
        "riffle_returned" => returned,
        "riffle_join" => join,
        "riffle_join_scope" => join_scope,
        "riffle_is_finished" => is_finished,
        "riffle_observe" => observe,
        "riffle_depend_on_the_thread" => super::counts::note_own_thread,
        "riffle_park" => park,
        "riffle_unpark" => unpark,
        "riffle_output" => output,
        "riffle_note_panic" => note_panic,
        "riffle_fail" => fail,
        "riffle_refuse" => refuse,
        "riffle_chosen_test" => chosen_test,
        "riffle_list_test" => list_test,
        "riffle_enter_check" => enter_check,
        "riffle_has_own_check" => has_own_check,
    };
    table.push(("riffle_peek", Hook::Leaf(peek as *const () as u64)));
    table
}

fn text(start: Address, bytes: u64) -> String {
    String::from_utf8_lossy(start.bytes(bytes)).into_owned()
}

/// `u64::MAX` is no limit.
fn deadline_after(call: Call, nanos: u64) -> Option<u64> {
    time::deadline_after(call, Duration::from_nanos(nanos))
}

/// Reads a byte that a lock guards, with no event.
#[unsafe(naked)]
unsafe extern "C" fn peek(address: Address) -> u8 {
    std::arch::naked_asm!("movzx eax, byte ptr [rdi]; ret")
}

extern "C" fn poisons() {
    Call::new().need(rewait::NO_TRIALS);
}

extern "C" fn wait(condvar: Address, mutex: Address, nanos: u64) -> bool {
    locks::wait_until(condvar, mutex, deadline_after(Call::new(), nanos))
}

extern "C" fn lock_shared<const WRITES: bool, const TRIES: bool>(lock: Address) -> bool {
    let call = Call::new();
    if TRIES {
        spin::wait_if_idle(call, lock);
    }
    // A new lock may lie where one was left locked.
    if lock.read::<u32>() == 0 {
        lock.write(1_u32);
        with_world(|world| world.words.forget(lock));
    }
    let is_taken = locks::take_rwlock::<WRITES, TRIES>(call, call.object(lock));
    if is_taken {
        note_taken(lock);
    }
    is_taken
}

extern "C" fn unlock_shared(lock: Address, writes: bool) {
    let call = Call::new();
    note_released(lock);
    if writes {
        rwlock::unlock_write(call, call.object(lock))
    } else {
        rwlock::unlock_read(call, call.object(lock))
    }
}

extern "C" fn downgrade(lock: Address) {
    let call = Call::new();
    rwlock::downgrade(call, call.object(lock));
}

/// 1 for the leader, 0 for another, and 2 if that is not known.
extern "C" fn meet(address: Address, parties: usize) -> u8 {
    let call = Call::new();
    barrier::wait(call, call.object(address), parties).map_or(2, u8::from)
}

extern "C" fn need_leaders() {
    barrier::need_leaders(Call::new());
}

fn use_once<T>(word: Address, code: impl FnOnce(Call, Variable) -> T) -> T {
    let call = Call::new();
    let result = code(call, call.variable(word, 4));
    touched(word, 4, Kind::AtomicRead);
    result
}

extern "C" fn begin_once(word: Address) -> u64 {
    let state = word.read_number(4);
    if state != once::RUNNING && is_alone(word, 4) {
        word.write_number(4, if state == once::COMPLETE { state } else { once::RUNNING });
        return state;
    }
    use_once(word, once::begin)
}

extern "C" fn end_once(word: Address, state: u32) {
    if is_alone(word, 4) {
        return word.write(state);
    }
    use_once(word, |call, word| once::end(call, word, state.into()));
}

extern "C" fn is_complete(word: Address) -> bool {
    spin::wait_if_idle(Call::new(), word);
    use_once(word, once::is_complete)
}

extern "C" fn await_once(word: Address, poison_ends_it: bool) -> u64 {
    use_once(word, |call, word| once::wait(call, word, poison_ends_it))
}

fn channel(address: Address) -> Channel<Call> {
    let caller = Call::new();
    Channel { caller, object: caller.object_unchecked(address) }
}

/// Gives an address that stands for it.
extern "C" fn open_channel(is_bounded: bool, capacity: u64) -> Address {
    let address = super::allocator::malloc(1);
    with_world(|world| world.call_it_a_channel(address));
    channel(address).open(is_bounded.then_some(capacity));
    address
}

extern "C" fn clone_sender(address: Address, sender: usize) -> usize {
    note_change();
    channel(address).clone_sender(sender)
}

extern "C" fn drop_sender(address: Address, sender: usize) {
    channel(address).drop_sender(sender);
}

fn encode(result: Result<u64, Refusal>) -> u64 {
    result.unwrap_or_else(|refusal| if refusal == Refusal::NotNow { NOT_NOW } else { DISCONNECTED })
}

extern "C" fn send(address: Address, message: u64, may_wait: bool) -> u64 {
    encode(channel(address).send(message, may_wait).map(|()| 0))
}

extern "C" fn receive(address: Address, may_wait: bool, nanos: u64) -> u64 {
    let channel = channel(address);
    let patience = if may_wait {
        deadline_after(channel.caller, nanos).map_or(Patience::Endless, Patience::Until)
    } else {
        spin::wait_if_idle(channel.caller, address);
        Patience::None
    };
    encode(channel.receive(patience).inspect(|_| note_change()))
}

/// Gives a list of the messages that are left, which ends with 0.
extern "C" fn drop_receiver(address: Address) -> Address {
    let messages = channel(address).drop_receiver();
    let list = super::allocator::malloc(8 * (messages.len() as u64 + 1));
    (0..).step_by(8).zip(messages).for_each(|(offset, message)| list.plus(offset).write(message));
    list
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Spawn {
    function: u64,
    packet: Address,
    packet_bytes: u64,
    /// The closure, if threads with equal ones are interchangeable.
    code: Address,
    code_bytes: u64,
    name: Address,
    name_bytes: u64,
    scope: u64,
    stack_bytes: u64,
}

extern "C" fn spawn(spawn: Address) -> ThreadId {
    let Spawn {
        function,
        packet,
        packet_bytes,
        code,
        code_bytes,
        name,
        name_bytes,
        scope,
        stack_bytes,
    } = spawn.read();
    let name = (!name.is_null()).then(|| text(name, name_bytes));
    let data = (!code.is_null())
        .then(|| (code.bytes(code_bytes).to_vec(), packet.0..packet.0 + packet_bytes));
    threads::spawn(Birth {
        function,
        argument: packet.0,
        name,
        scope,
        data,
        stack_bytes,
        ..Birth::default()
    })
}

/// The word that says that the thread's closure has returned.
fn return_of(call: Call, thread: ThreadId) -> Variable {
    call.part(None, Part::Own(5 << 32 | thread as u64))
}

extern "C" fn returned(has_panicked: bool, has_destructors_left: bool) {
    let call = Call::new();
    with_world(|world| world.thread().life.has_panicked = has_panicked);
    if has_panicked {
        symmetry::observe(call.thread());
    }
    let is_scoped = with_world(|world| world.thread().life.birth.scope != 0);
    if is_scoped && has_destructors_left {
        call.need(LATE_DESTRUCTORS);
        call.need(symmetry::NO_SYMMETRY);
    }
    if is_scoped && call.has(LATE_DESTRUCTORS) {
        call.store(return_of(call, call.thread()), 1, Release, Wording::SILENT);
    }
    if call.has(ENDS_OF_THREADS) {
        call.store(call.part(None, Part::End(call.thread())), 1, Relaxed, Wording::SILENT);
    }
}

/// False if the thread is the running one.
extern "C" fn join(thread: ThreadId) -> bool {
    let call = Call::new();
    if thread == call.thread() {
        super::counts::note_own_thread();
        return false;
    }
    call.ask(Op::Join(thread));
    with_world(|world| world.threads[thread].life.is_claimed = true);
    true
}

/// Gives whether a thread has panicked whose handle nobody has joined.
extern "C" fn join_scope(scope: u64) -> bool {
    let call = Call::new();
    let children =
        |thread: ThreadId| with_world(|world| world.threads[thread].life.children.clone());
    let is_in_scope =
        |thread: ThreadId| with_world(|world| world.threads[thread].life.birth.scope == scope);
    let is_claimed = |thread: ThreadId| with_world(|world| world.threads[thread].life.is_claimed);
    let mut left = std::collections::VecDeque::from(children(call.thread()));
    if left.iter().any(|&it| is_in_scope(it) && !is_claimed(it)) {
        park::may_lose_token(call, || false);
    }
    let mut joined = Vec::new();
    // The children of a thread are all known once it is joined.
    while let Some(thread) = left.pop_front() {
        if is_in_scope(thread) {
            if call.has(LATE_DESTRUCTORS) {
                call.wait(return_of(call, thread), |it, _| keep_if(it != 0), 0, Acquire, SCOPE);
            }
            if !call.has(LATE_DESTRUCTORS)
                || with_world(|world| world.threads[thread].life.has_panicked)
            {
                call.ask(Op::Join(thread));
            }
            joined.push(thread);
        }
        left.extend(children(thread));
    }
    joined
        .into_iter()
        .any(|it| !is_claimed(it) && with_world(|world| world.threads[it].life.has_panicked))
}

extern "C" fn is_finished(thread: ThreadId) -> bool {
    let call = Call::new();
    call.need(ENDS_OF_THREADS);
    symmetry::observe(thread);
    spin::wait_if_idle(call, Address(thread as u64));
    call.load(call.part(None, Part::End(thread)), Relaxed, Wording::SILENT) == 1
}

extern "C" fn observe(thread: ThreadId) {
    symmetry::observe(thread);
}

extern "C" fn park(nanos: u64) {
    let call = Call::new();
    park::park(call, park::token_of(call, call.thread()), deadline_after(call, nanos));
}

extern "C" fn unpark(thread: ThreadId) {
    park::unpark(Call::new(), thread);
}

extern "C" fn output(start: Address, bytes: u64) {
    crate::memory::access::touch(start, bytes, crate::memory::shadow::Kind::Read);
    files::print(start.bytes(bytes));
}

extern "C" fn need_panic_hook() {
    Call::new().need(PANIC_HOOK);
}

extern "C" fn has_panic_hook() -> bool {
    Call::new().has(PANIC_HOOK)
}

extern "C" fn need_stream_locks() {
    Call::new().need(STREAM_LOCKS);
}

extern "C" fn has_stream_locks() -> bool {
    with_world(|world| world.tables.details.contains(&STREAM_LOCKS))
}

extern "C" fn note_panic(start: Address, bytes: u64) {
    super::counts::note_own_thread();
    with_world(|world| {
        world.stop_if_debugged(world.running);
        world.thread().life.message = Some(text(start, bytes));
    });
}

/// The message is the text of the panic, which gets its place if that is known.
extern "C" fn fail(start: Address, bytes: u64, is_fatal: bool) {
    let bare = text(start, bytes);
    let message = with_world(|world| {
        let message = &mut world.thread().life.message;
        message.insert(message.clone().filter(|it| it.starts_with(&bare)).unwrap_or(bare)).clone()
    });
    if is_fatal {
        fault::fail(Fault::Message(message));
    }
}

extern "C" fn refuse(start: Address, bytes: u64) -> ! {
    fault::refuse(&text(start, bytes))
}

/// Without one, the tests are to be listed.
extern "C" fn chosen_test() -> usize {
    with_world(|world| {
        world.notes.tests = Some(Vec::new());
        world.invocation.test.unwrap_or(usize::MAX)
    })
}

extern "C" fn list_test(name: Address, bytes: u64, is_ignored: bool, should_panic: bool) {
    let test = Test { name: text(name, bytes), is_ignored, should_panic };
    with_world(|world| world.notes.tests.get_or_insert_default().push(test));
}

extern "C" fn enter_check() {
    with_world(|world| world.notes.has_own_check = true);
}

extern "C" fn has_own_check() -> bool {
    with_world(|world| world.notes.has_own_check)
}
