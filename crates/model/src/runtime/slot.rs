//! Where the data of a primitive or a process lives while an engine runs the model.

use super::context::{self, Mode};
use super::value::{Data, Value, fingerprint};
use super::{Action, copies, set_up, step};
use spin::mutex::SpinMutex;
use spin::relax::Yield;
use std::any::Any;
use std::mem;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// An engine's handle on the data of one primitive or process.
pub trait Cell: Any + Send + Sync {
    /// A copy of the published value.
    fn get(&self) -> Value;
    /// Replaces the data by a copy of `value`.
    fn set(&self, value: &Value);
    /// Like [`set`](Self::set), but takes the real value of the same cell of another instance.
    fn take_over(&self, other: &dyn Cell) {
        self.set(&other.get());
    }
    fn describe(&self) -> String;
    /// The [`fingerprint`] of the published value. It works in an instance without copies too.
    fn fingerprint(&self) -> u64;
    /// Whether readers have changed a value that is [shared with them](Slot::share_with_readers).
    fn was_changed_by_readers(&self) -> bool {
        false
    }
    /// Publishes what the holder of a mutex wrote.
    fn commit(&self) {}
}

/// The data of a mutex or a process.
///
/// Code is lent the real value, since a copy may differ from it, as in its capacity. Checks and
/// stories read a copy, made when the value was last published, so they never see half a change.
///
/// The engine lets one thread use a slot at a time, so its lock is the cheapest that there is.
/// No destructor runs while it is held, since that could strand the coroutine.
pub(crate) struct Slot<T>(SpinMutex<Content<T>, Yield>);

struct Content<T> {
    /// `None` while it is lent, and after [`Cell::set`].
    real: Option<Box<T>>,
    /// `None` in an instance that makes no copies, which keeps only the fingerprint.
    published: Option<Box<T>>,
    fingerprint: u64,
    /// The copy that the next commit publishes if `is_staged`, and else a box to use again.
    next: Option<Box<T>>,
    is_staged: bool,
    has_readers: bool,
}

impl<T: Data> Slot<T> {
    pub fn new(value: T) -> Self {
        set_up::note_size(size_of::<T>());
        let published = set_up::makes_copies().then(|| Box::new(copy_of(&value)));
        let needs_fingerprint = published.is_none() && context::mode() == Mode::Building;
        Self(SpinMutex::new(Content {
            fingerprint: if needs_fingerprint { fingerprint(&value) } else { 0 },
            real: Some(Box::new(value)),
            published,
            next: None,
            is_staged: false,
            has_readers: false,
        }))
    }

    /// Says that code can reach the real value also while the mutex is free.
    pub fn share_with_readers(&self) {
        self.0.lock().has_readers = true;
    }

    /// A copy of the published value.
    pub fn read(&self) -> T {
        if context::mode() == Mode::Copying && self.0.is_locked() {
            step::misuse(
                "riffle cannot copy a value whose Clone locks the mutex that holds it; check such \
                 code with riffle::check",
            );
        }
        let content = self.0.lock();
        let copy = content.published.as_deref().or(content.real.as_deref()).map(copy_of);
        drop(content);
        copy.unwrap_or_else(|| step::misuse("the value is in use"))
    }

    /// False in an instance that makes no copies, where even a check is lent the real value.
    pub fn has_copies(&self) -> bool {
        self.0.lock().published.is_some()
    }

    /// Whether `value` differs from the published one.
    pub fn differs_from(&self, value: &T) -> bool {
        self.0.lock().published.as_deref().is_some_and(|published| published != value)
    }

    /// The value, for the holder of a mutex or for a process.
    #[inline]
    pub fn lend(&self) -> Box<T> {
        let gets_a_copy = match context::mode() {
            Mode::Inspecting => self.has_copies(),
            mode => mode == Mode::Copying,
        };
        let real = if gets_a_copy { None } else { self.0.lock().real.take() };
        real.unwrap_or_else(|| Box::new(self.read()))
    }

    /// Takes back what was lent, and publishes nothing.
    pub fn put_back(&self, value: Box<T>) {
        let replaced = self.0.lock().real.replace(value);
        copies::discard(replaced);
    }

    /// Takes back what was lent, for the next [`Cell::commit`] to publish.
    #[inline(always)]
    pub fn stage(&self, value: Box<T>) {
        let mut content = self.0.lock();
        let mut outdated = None;
        if content.published.is_none() {
            content.fingerprint = fingerprint(&*value);
        } else if let Some(next) = &mut content.next {
            outdated = Some(mem::replace(&mut **next, copy_of(&*value)));
        } else {
            content.next = Some(Box::new(copy_of(&*value)));
        }
        content.is_staged = content.published.is_some();
        let replaced = content.real.replace(value);
        drop(content);
        copies::discard(outdated);
        copies::discard(replaced);
    }

    /// Publishes the local state of a process, which keeps the real one.
    #[inline]
    pub fn publish(&self, value: &T) {
        if context::mode() != Mode::Running {
            return;
        }
        let mut content = self.0.lock();
        let Some(published) = &mut content.published else {
            content.fingerprint = fingerprint(value);
            return;
        };
        let outdated = mem::replace(&mut **published, copy_of(value));
        drop(content);
        copies::discard(Some(outdated));
    }
}

#[inline]
fn copy_of<T: Data>(value: &T) -> T {
    context::copying(|| value.clone())
}

impl<T: Data> Cell for Slot<T> {
    fn get(&self) -> Value {
        Value::new(self.read())
    }

    fn set(&self, value: &Value) {
        let copy = copy_of(value.as_type().expect("every build of a model has the same types"));
        let mut content = self.0.lock();
        let replaced = [content.real.take(), content.published.replace(Box::new(copy))];
        content.is_staged = false;
        drop(content);
        copies::discard_safely(replaced);
    }

    fn take_over(&self, other: &dyn Cell) {
        self.set(&other.get());
        if let Some(other) = (other as &dyn Any).downcast_ref::<Self>() {
            let real = other.0.lock().real.take();
            self.0.lock().real = real;
        }
    }

    fn describe(&self) -> String {
        let content = self.0.lock();
        let value = content.published.as_ref().or(content.real.as_ref());
        value.map(|value| format!("{value:?}")).unwrap_or_default()
    }

    fn fingerprint(&self) -> u64 {
        let content = self.0.lock();
        content.published.as_deref().map_or(content.fingerprint, fingerprint)
    }

    fn was_changed_by_readers(&self) -> bool {
        let content = self.0.lock();
        let differs = |(real, published)| real != published;
        content.has_readers
            && !content.is_staged
            && content.real.as_ref().zip(content.published.as_ref()).is_some_and(differs)
    }

    #[inline]
    fn commit(&self) {
        let content = &mut *self.0.lock();
        if mem::take(&mut content.is_staged) {
            mem::swap(&mut content.published, &mut content.next);
        }
    }
}

impl<T> Drop for Slot<T> {
    fn drop(&mut self) {
        let content = self.0.get_mut();
        for copy in [content.published.take(), content.next.take()] {
            copies::discard_here(copy);
        }
    }
}

/// The data of an atomic.
pub struct Word {
    bits: AtomicU64,
    pub show: fn(u64) -> String,
}

impl Word {
    pub fn new(bits: u64, show: fn(u64) -> String) -> Arc<Self> {
        Arc::new(Self { bits: AtomicU64::new(bits), show })
    }

    pub fn read(&self) -> u64 {
        self.bits.load(Relaxed)
    }

    pub fn write(&self, bits: u64) {
        self.bits.store(bits, Relaxed);
    }

    /// Does `action` and gives its answer. The engine sees to it that nobody else runs meanwhile.
    pub fn apply(&self, action: Action) -> u64 {
        let (new, answer) = action.apply(self.read());
        self.write(new);
        answer
    }
}

impl Cell for Word {
    fn get(&self) -> Value {
        Value::new(self.read())
    }

    fn set(&self, value: &Value) {
        self.write(*value.as_type().expect("an atomic holds a word"));
    }

    fn describe(&self) -> String {
        (self.show)(self.read())
    }

    fn fingerprint(&self) -> u64 {
        self.read()
    }
}
