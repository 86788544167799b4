//! All that the hooks and the engine share about the guest.

use crate::call::Sites;
use crate::debug::Names;
use crate::fault::{Fault, Narration};
use crate::hooks::{counts, files::Files, process, threads};
use crate::image::Image;
use crate::machine::Context;
use crate::memory::access::Unfinished;
use crate::memory::heap::Arena;
use crate::memory::layout::{self, Address};
use crate::memory::loans::Loans;
use crate::memory::shadow::Shadow;
use crate::memory::words::Words;
use crate::rewait::Rewait;
use crate::spin::Spin;
use crate::symmetry::Twins;
use riffle_base::phrase::Phrase;
use riffle_check::primitives::Tables;
use riffle_check::program::{Detail, Op, Place, Request, ThreadId};
use rustc_hash::FxHasher;
use serde::{Deserialize, Serialize};
use std::ffi::{CString, OsString};
use std::hash::{Hash, Hasher};
use std::io;
use std::ops::Range;
use std::path::PathBuf;
use std::time::Duration;

const HOST_STACK_BYTES: u64 = 1 << 20;
/// Code that calls no hook may go this much deeper than the deepest that has.
const UNSEEN_STACK_BYTES: u64 = 4 << 10;
/// Only events can show that a loop never ends.
const MOST_OPERATIONS_ALONE: u32 = 5_000_000;

/// How the guest is run.
#[derive(Clone)]
pub struct Invocation {
    /// The first is the program's name.
    pub arguments: Vec<CString>,
    pub input: Vec<u8>,
    /// For a binary of Rust tests, the index of the one to run. Without one, it lists them.
    pub test: Option<usize>,
    /// Stories name the source files from this folder, if they are inside it.
    pub sources: PathBuf,
    /// A folder for the files that runs write.
    pub scratch: PathBuf,
    /// What one run may allocate.
    pub most_bytes: u64,
    /// How long a thread may run without an operation.
    pub patience: Duration,
    /// A debugger is attached, and is to stop at the fault.
    pub is_debugged: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Test {
    pub name: String,
    pub is_ignored: bool,
    pub should_panic: bool,
}

/// What the runs in this process have shown besides their verdicts.
#[derive(Clone, Default)]
pub struct Notes {
    /// `None` unless the guest has riffle's test harness.
    pub tests: Option<Vec<Test>>,
    /// What the last run has printed.
    pub output: Vec<u8>,
    pub starving: Vec<Phrase>,
    /// For the last race that was told: the name of its memory, and the details that go on past it.
    pub race: Option<(String, Vec<Detail>)>,
    /// The test has called `riffle::check`, which panics if any schedule fails.
    pub has_own_check: bool,
}

pub struct Thread {
    pub context: Box<Context>,
    pub arena: Arena,
    pub loans: Loans,
    pub spin: Spin,
    lowest_stack_pointer: u64,
    pub has_ended: bool,
    /// It is ending the process, so what others do with its stack is done before that.
    pub keeps_its_stack: bool,
    pub has_hinted: bool,
    /// The address that its latest [`Trap::Release`](crate::image::Trap::Release) is about to change.
    pub trapped_count: u64,
    /// Since its last event.
    pub accesses: u32,
    pub errno: i32,
    /// The state of its random numbers.
    pub random: u64,
    /// The locks that it holds, once for each time.
    pub locks: Vec<Address>,
    pub life: threads::Life,
    pub fault: Option<Fault>,
}

impl Thread {
    fn new(id: ThreadId) -> io::Result<Self> {
        let region = layout::region_of(id);
        layout::map(region + layout::STACK.start..region + layout::ARENA)?;
        // The host's stack for the thread lies at the far end of its region, with a gap below.
        let top_of_host_stack = region + (1 << layout::REGION_BITS);
        layout::map(top_of_host_stack - HOST_STACK_BYTES..top_of_host_stack)?;
        let (thread_pointer, stack_pointer) =
            (region + layout::THREAD_POINTER, layout::stack_of(id).end);
        // glibc's header of a thread begins with two pointers to itself.
        Address(thread_pointer).write([thread_pointer, 0, thread_pointer]);
        Ok(Self {
            context: Box::new(Context {
                thread_pointer,
                top_of_host_stack,
                stack_pointer,
                ..Context::default()
            }),
            arena: Arena::of(id),
            loans: Loans::default(),
            spin: Spin::default(),
            lowest_stack_pointer: stack_pointer,
            has_ended: true,
            keeps_its_stack: false,
            has_hinted: false,
            trapped_count: 0,
            accesses: 0,
            errno: 0,
            random: 0,
            locks: Vec::new(),
            life: threads::Life::default(),
            fault: None,
        })
    }
}

pub struct World {
    pub image: &'static Image,
    pub invocation: Invocation,
    pub notes: Notes,
    pub sites: Sites,
    names: Option<&'static Names>,
    pub files: Files,

    // The rest belongs to one run.
    /// Any that it has not started count as ended.
    pub threads: Vec<Thread>,
    pub started: usize,
    pub running: ThreadId,
    /// For each thread, how many of its events happen before what the running one does now.
    pub clock: Vec<u32>,
    pub request: Request,
    pub answer: u64,
    /// Counts the switches, for the watchdog.
    pub resumptions: u64,
    pub tables: Tables,
    pub words: Words,
    pub shadow: Shadow,
    pub allocated_bytes: u64,
    operations_alone: u32,
    pub stream: u64,
    pub has_drawn: bool,
    pub outside: crate::hooks::outside::Outside,
    /// Of the environment, each with its value before.
    pub changed_variables: Vec<(OsString, Option<OsString>)>,
    pub racy: Vec<u32>,
    pub shared_stacks: Vec<(ThreadId, u64)>,
    pub unfinished: Option<Unfinished>,
    pub on_behalf: Option<counts::OnBehalf>,
    /// No access can take the quick way.
    pub needs_care: bool,
    pub rewait: Rewait,
    pub has_symmetry: bool,
    pub twins: Twins,
    /// `None` unless the run is told.
    pub narration: Option<Narration>,
}

static mut WORLD: *mut World = std::ptr::null_mut();

/// `code` must not suspend the thread, or call this again.
#[inline(always)]
pub fn with_world<T>(code: impl FnOnce(&mut World) -> T) -> T {
    // SAFETY: hooks and programs exist only after `install`. The process has one real thread, which leaves
    // `code` only by its end or for good, so no other borrow is in use.
    code(unsafe { &mut *WORLD })
}

impl World {
    pub fn install(image: &'static Image, invocation: Invocation) {
        if image.language == crate::image::Language::C {
            // In any other locale libstdc++ fills caches as it goes, and runs would not repeat.
            process::put_variable("LC_ALL".as_ref(), Some("C".as_ref()));
        }
        let world = Self {
            image,
            files: Files::new(),
            invocation,
            notes: Notes::default(),
            sites: Sites::default(),
            names: None,
            threads: Vec::new(),
            started: 0,
            running: 0,
            clock: Vec::new(),
            request: Request::silent(Op::Finish, Place::Code(0)),
            answer: 0,
            resumptions: 0,
            tables: Tables::default(),
            words: Words::default(),
            shadow: Shadow::new(),
            allocated_bytes: 0,
            operations_alone: 0,
            stream: 0,
            has_drawn: false,
            outside: Default::default(),
            changed_variables: Vec::new(),
            racy: Vec::new(),
            shared_stacks: Vec::new(),
            unfinished: None,
            on_behalf: None,
            needs_care: false,
            rewait: Rewait::default(),
            has_symmetry: false,
            twins: Twins::default(),
            narration: None,
        };
        // SAFETY: the process has one thread, and nothing borrows the static.
        unsafe { WORLD = Box::into_raw(Box::new(world)) };
    }

    #[inline(always)]
    pub fn thread(&mut self) -> &mut Thread {
        let thread = &mut self.threads[self.running];
        thread.lowest_stack_pointer = thread.lowest_stack_pointer.min(thread.context.stack_pointer);
        thread
    }

    /// How many the running thread has made.
    #[inline(always)]
    pub fn events(&self) -> u32 {
        self.clock.get(self.running).copied().unwrap_or(0)
    }

    /// Whether an operation can do without an event, since there is no other thread yet.
    #[inline]
    pub fn may_act_alone(&mut self) -> bool {
        let is_alone = self.started == 1 && self.operations_alone < MOST_OPERATIONS_ALONE;
        self.operations_alone += u32::from(is_alone);
        is_alone
    }

    pub fn return_address(&self) -> u64 {
        Address(self.threads[self.running].context.stack_pointer).read()
    }

    pub fn names(&mut self) -> &'static Names {
        self.names.get_or_insert_with(|| Box::leak(Box::new(Names::of(self.image.elf))))
    }

    /// A hash of the guest's registers and memory. What it has freed does not count.
    pub fn digest(&self) -> u64 {
        let mut hasher = FxHasher::default();
        let mut add =
            |range: Range<u64>| hasher.write(Address(range.start).bytes(range.end - range.start));
        add(self.image.constant_until..self.image.extent.end);
        for (id, Thread { context, arena, has_ended, .. }) in self.threads.iter().enumerate() {
            arena.live_blocks().for_each(&mut add);
            if !has_ended {
                add(context.stack_pointer..layout::stack_of(id).end);
                add(context.thread_pointer - self.image.thread_locals.len() as u64
                    ..context.thread_pointer);
            }
        }
        self.threads.iter().for_each(|it| (it.context.registers, it.random).hash(&mut hasher));
        hasher.finish()
    }

    /// Takes back all that the last run has done. Its threads are not unwound, since nothing of theirs is left.
    pub fn reset(&mut self) {
        self.image.restore_statics();
        for thread in &mut self.threads {
            thread.arena.clear();
            thread.has_ended = true;
            thread.life.children.clear();
        }
        self.words.clear();
        self.shadow.clear();
        self.twins.clear();
        self.rewait.interrupt();
        self.files.reset();
        self.outside = Default::default();
        self.changed_variables
            .drain(..)
            .rev()
            .for_each(|(name, value)| process::put_variable(&name, value.as_deref()));
        self.notes.output.clear();
        (self.started, self.running, self.allocated_bytes, self.operations_alone) = (0, 0, 0, 0);
        (self.has_drawn, self.unfinished, self.on_behalf) = (false, None, None);
    }

    /// Readies a thread to call `function` of the guest.
    pub fn start_thread(
        &mut self,
        id: ThreadId,
        function: u64,
        arguments: [u64; 2],
    ) -> io::Result<&mut Thread> {
        while self.threads.len() <= id {
            self.threads.push(Thread::new(self.threads.len())?);
        }
        self.started += 1;
        self.threads[id].context.shared_from = self.shared_from(id);
        let (thread, stack) = (&mut self.threads[id], layout::stack_of(id));
        layout::clear(
            thread
                .lowest_stack_pointer
                .saturating_sub(UNSEEN_STACK_BYTES)
                .clamp(stack.start, stack.end)..stack.end,
        );
        let locals = &self.image.thread_locals;
        Address(thread.context.thread_pointer - locals.len() as u64).write_bytes(locals);
        // SAFETY: `Thread::new` has mapped both stacks.
        unsafe { thread.context.begin(stack.end, function, arguments) };
        thread.loans.clear();
        thread.spin.clear();
        thread.locks.clear();
        (thread.lowest_stack_pointer, thread.accesses, thread.errno) = (stack.end, 0, 0);
        (thread.has_ended, thread.keeps_its_stack, thread.has_hinted) = (false, false, false);
        (thread.life, thread.fault) = (threads::Life::default(), None);
        thread.random = riffle_base::random::nth_seed(self.stream, id as u64 + 1);
        Ok(thread)
    }
}
