//! Atomics and fences.

use super::Table;
use super::counts::{self, Use};
use crate::call::Call;
use crate::memory::access::{touch, touched};
use crate::memory::layout::{Address, Area, area_of};
use crate::memory::shadow::Kind;
use crate::spin;
use crate::world::{World, with_world};
use riffle_base::phrase::{Phrase, phrase};
use riffle_check::primitives::{Caller, Rule};
use riffle_check::program::{Deviation, Op, Outcome, Read, Seen, Wording};
use std::sync::atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release, SeqCst};

/// What the functions around an atomic operation say of it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Plain,
    /// It is in std's `Arc`. Some of its functions make one use of a count, whatever their operations are.
    Count(Option<Use>),
}

pub struct Wordings {
    /// For a plain access that is an event.
    pub plain: &'static Wording,
    load: &'static Wording,
    store: &'static Wording,
    update: &'static Wording,
}

/// A value that is probably negative or a pointer is shown as one.
fn shown<const BYTES: u64>(value: u64) -> String {
    match signed::<BYTES>(value) {
        -0xffff..0 if BYTES >= 4 => signed::<BYTES>(value).to_string(),
        _ if area_of(value) != Area::Outside => format!("{value:#x}"),
        _ => value.to_string(),
    }
}

fn plainly<const BYTES: u64>(Seen { object: atomic, found, written, .. }: Seen) -> Phrase {
    match written {
        None => phrase!("reads {atomic}: {value}", atomic, value = shown::<BYTES>(found)),
        Some(value) => phrase!("sets {atomic} to {value}", atomic, value = shown::<BYTES>(value)),
    }
}

fn with_order(order: Ordering, action: Phrase) -> Option<Phrase> {
    Some(phrase!("{action} ({order})", action, order = format!("{order:?}")))
}

const fn wordings_of<const BYTES: u64>() -> Wordings {
    Wordings {
        plain: &Wording { name: "access", tell: |seen| Some(plainly::<BYTES>(seen)) },
        load: &Wording {
            name: "load",
            tell: |seen| with_order(seen.order, plainly::<BYTES>(seen)),
        },
        store: &Wording {
            name: "store",
            tell: |seen| with_order(seen.order, plainly::<BYTES>(seen)),
        },
        update: &Wording {
            name: "update",
            tell: |Seen { object: atomic, found, written, order, .. }| {
                let value = shown::<BYTES>(found);
                with_order(
                    order,
                    match written {
                        Some(new) => phrase!(
                            "changes {atomic} from {value} to {new}",
                            atomic,
                            value,
                            new = shown::<BYTES>(new)
                        ),
                        None => {
                            phrase!("fails to change {atomic}, which is {value}", atomic, value)
                        }
                    },
                )
            },
        },
    }
}

pub fn wordings(bytes: u64) -> &'static Wordings {
    static ALL: [Wordings; 4] =
        [wordings_of::<1>(), wordings_of::<2>(), wordings_of::<4>(), wordings_of::<8>()];
    &ALL[bytes.ilog2() as usize]
}

pub fn table() -> Table {
    let mut table = hooks! { "__tsan_atomic_thread_fence" => fence, };
    table.extend(
        [of_size::<1>(), of_size::<2>(), of_size::<4>(), of_size::<8>()].into_iter().flatten(),
    );
    table
}

fn of_size<const BYTES: u64>() -> Table {
    let table = hooks! {
        "load" => load::<BYTES>,
        "store" => store::<BYTES>,
        "exchange" => update::<BYTES, '='>,
        "fetch_add" => update::<BYTES, '+'>,
        "fetch_sub" => update::<BYTES, '-'>,
        "fetch_and" => update::<BYTES, '&'>,
        "fetch_or" => update::<BYTES, '|'>,
        "fetch_xor" => update::<BYTES, '^'>,
        "fetch_nand" => update::<BYTES, '!'>,
        "compare_exchange_val" => exchange_giving_the_value::<BYTES>,
        "compare_exchange_strong" => exchange_in_place::<BYTES, false>,
        "compare_exchange_weak" => exchange_in_place::<BYTES, true>,
    };
    table
        .into_iter()
        .map(|(name, hook)| (&*format!("__tsan_atomic{}_{name}", 8 * BYTES).leak(), hook))
        .collect()
}

/// The hook that replaces this function of Rust's, if the instrumentation gets it wrong. That leaves
/// `fetch_max` and `fetch_min` alone, and makes a weak compare-exchange strong.
pub fn replacement(function: &str) -> Option<u64> {
    let Some(of_type) =
        function.strip_prefix("core::sync::atomic::atomic_compare_exchange_weak::<")
    else {
        return extremum(function);
    };
    let hook = match &of_type[1..] {
        "8>" => exchange_in_rust::<1> as *const (),
        "16>" => exchange_in_rust::<2> as *const (),
        "32>" => exchange_in_rust::<4> as *const (),
        _ => exchange_in_rust::<8> as *const (),
    };
    Some(hook as u64)
}

fn extremum(function: &str) -> Option<u64> {
    fn of_size<const BYTES: u64>(is_signed: bool, is_max: bool) -> u64 {
        let hook = match (is_signed, is_max) {
            (false, false) => update_in_rust::<BYTES, 'm'> as *const (),
            (false, true) => update_in_rust::<BYTES, 'M'> as *const (),
            (true, false) => update_in_rust::<BYTES, 's'> as *const (),
            (true, true) => update_in_rust::<BYTES, 'S'> as *const (),
        };
        hook as u64
    }
    let (integer, method) =
        function.strip_prefix("<core::sync::atomic::Atomic")?.split_once(">::fetch_")?;
    let integer = integer.trim_matches(['<', '>']).to_lowercase();
    let of_size = match integer.get(1..)? {
        "8" => of_size::<1>,
        "16" => of_size::<2>,
        "32" => of_size::<4>,
        _ => of_size::<8>,
    };
    ["max", "min"].contains(&method).then(|| of_size(integer.starts_with('i'), method == "max"))
}

/// Numbered as in C. The high bits are hints to the processor.
fn ordering(number: u32) -> Ordering {
    [Relaxed, Acquire, Acquire, Release, AcqRel, SeqCst, SeqCst, SeqCst][number as usize & 7]
}

fn cut<const BYTES: u64>(value: u64) -> u64 {
    value & (u64::MAX >> (64 - 8 * BYTES))
}

fn signed<const BYTES: u64>(value: u64) -> i64 {
    (value << (64 - 8 * BYTES)).cast_signed() >> (64 - 8 * BYTES)
}

fn role(call: Call) -> Role {
    with_world(|world| {
        let site = world.sites.get_mut(&call.place).expect("the call has made it");
        *site.role.get_or_insert_with(|| {
            let mut names = site
                .stack
                .iter()
                .map_while(|&it| world.image.symbols.function_at(it))
                .map(|it| it.name());
            match names.find(|it| !it.trim_start_matches('<').starts_with("core::sync::atomic::")) {
                Some(name) if name.trim_start_matches('<').starts_with("alloc::sync::") => {
                    Role::Count(match name.rsplit("::").next() {
                        Some("downgrade") => Some(Use::Change),
                        Some("drop") => Some(Use::Release),
                        _ => None,
                    })
                }
                _ => Role::Plain,
            }
        })
    })
}

/// Gives the value found, and whether it has written.
fn read(address: Address, bytes: u64, read: Read, usage: Use, is_weak: bool) -> (u64, bool) {
    let in_place = || {
        let found = address.read_number(bytes);
        let Outcome::Write(new) = read.outcome(found) else { return (found, false) };
        address.write_number(bytes, new);
        (found, true)
    };
    if is_of_std(address) {
        return in_place();
    }
    if !is_weak && is_alone(address, bytes) {
        return in_place();
    }
    let call = Call::new();
    let role = role(call);
    if let Role::Count(known_use) = role
        && let Some(result) = counts::commuting(
            call,
            address,
            known_use.filter(|&it| it != Use::Release || usage != Use::Look).unwrap_or(usage),
            in_place,
        )
    {
        return result;
    }
    spin::wait_if_idle(call, address);
    if super::cancel::acts_if_asynchronous(call) {
        return (0, false);
    }
    let variable = call.variable(address, bytes);
    let is_load = read.outcome(read.operands[0]) == Outcome::Keep;
    if is_weak && role == Role::Plain && call.deviates(Deviation::WeakFailure, Wording::SILENT) {
        let found = call.load(variable, read.failure, wordings(bytes).load);
        touched(address, bytes, Kind::AtomicRead);
        return (found, false);
    }
    let wording = match role {
        Role::Count(_) => Wording::SILENT,
        _ if is_load => wordings(bytes).load,
        _ => wordings(bytes).update,
    };
    let found = call.request(Op::Read(variable, read.never_waiting()), wording);
    let has_written = read.outcome(found) != Outcome::Keep;
    touched(address, bytes, if has_written { Kind::AtomicWrite } else { Kind::AtomicRead });
    (found, has_written)
}

/// Whether the operation may be made in place, before the first spawn. If so, it has been checked.
pub(super) fn is_alone(address: Address, bytes: u64) -> bool {
    let is_alone = with_world(World::may_act_alone);
    if is_alone {
        super::note_change();
        touch(address, bytes, Kind::AtomicWrite);
    }
    is_alone
}

/// Most of what is done to such a static comes compiled, so we leave it alone altogether.
pub(super) fn is_of_std(address: Address) -> bool {
    area_of(address.0) == Area::Image
        && with_world(|world| world.image.symbols.is_static_of_std(address.0))
}

extern "C" fn load<const BYTES: u64>(address: Address, order: u32) -> u64 {
    read(address, BYTES, Read::load(ordering(order)), Use::Look, false).0
}

extern "C" fn store<const BYTES: u64>(address: Address, value: u64, order: u32) {
    let in_place = || {
        address.write_number(BYTES, value);
        (0, true)
    };
    if is_of_std(address) || is_alone(address, BYTES) {
        return address.write_number(BYTES, value);
    }
    let call = Call::new();
    if matches!(role(call), Role::Count(_))
        && counts::commuting(call, address, Use::LookAndChange, in_place).is_some()
    {
        return;
    }
    call.store(
        call.variable(address, BYTES),
        cut::<BYTES>(value),
        ordering(order),
        wordings(BYTES).store,
    );
    touched(address, BYTES, Kind::AtomicWrite);
}

extern "C" fn update<const BYTES: u64, const OPERATOR: char>(
    address: Address,
    operand: u64,
    order: u32,
) -> u64 {
    let rule: Rule = |old, [operand, _]| {
        Outcome::Write(cut::<BYTES>(match OPERATOR {
            '=' => operand,
            '+' => old.wrapping_add(operand),
            '-' => old.wrapping_sub(operand),
            '&' => old & operand,
            '|' => old | operand,
            '^' => old ^ operand,
            '!' => !(old & operand),
            'm' => old.min(operand),
            'M' => old.max(operand),
            's' => signed::<BYTES>(old).min(signed::<BYTES>(operand)) as u64,
            _ => signed::<BYTES>(old).max(signed::<BYTES>(operand)) as u64,
        }))
    };
    let usage = if OPERATOR == '-' { Use::LookAndChange } else { Use::Change };
    read(
        address,
        BYTES,
        Read::new(rule, [cut::<BYTES>(operand), 0], ordering(order), Relaxed),
        usage,
        false,
    )
    .0
}

/// From the variant of Rust's enum to the number in C.
fn from_rust(order: u8) -> u32 {
    [0, 3, 2, 4, 5][usize::from(order)]
}

extern "C" fn update_in_rust<const BYTES: u64, const OPERATOR: char>(
    address: Address,
    operand: u64,
    order: u8,
) -> u64 {
    update::<BYTES, OPERATOR>(address, operand, from_rust(order))
}

fn exchange<const BYTES: u64>(
    address: Address,
    [expected, new]: [u64; 2],
    [success, failure]: [u32; 2],
    is_weak: bool,
) -> (u64, bool) {
    let rule = |found, [expected, new]: [u64; 2]| {
        if found == expected { Outcome::Write(new) } else { Outcome::Keep }
    };
    let operands = [expected, new].map(cut::<BYTES>);
    read(
        address,
        BYTES,
        Read::new(rule, operands, ordering(success), ordering(failure)),
        Use::LookAndChange,
        is_weak,
    )
}

extern "C" fn exchange_giving_the_value<const BYTES: u64>(
    address: Address,
    expected: u64,
    new: u64,
    success: u32,
    failure: u32,
) -> u64 {
    exchange::<BYTES>(address, [expected, new], [success, failure], false).0
}

/// A `Result` of two integers, which Rust returns in two registers.
#[repr(C)]
struct RustResult {
    is_err: u64,
    value: u64,
}

extern "C" fn exchange_in_rust<const BYTES: u64>(
    address: Address,
    expected: u64,
    new: u64,
    success: u8,
    failure: u8,
) -> RustResult {
    let (value, has_written) =
        exchange::<BYTES>(address, [expected, new], [success, failure].map(from_rust), true);
    RustResult { is_err: (!has_written).into(), value }
}

extern "C" fn exchange_in_place<const BYTES: u64, const IS_WEAK: bool>(
    address: Address,
    expected: Address,
    new: u64,
    success: u32,
    failure: u32,
) -> u32 {
    let (found, has_written) =
        exchange::<BYTES>(address, [expected.read_number(BYTES), new], [success, failure], IS_WEAK);
    expected.write_number(BYTES, found);
    has_written.into()
}

pub extern "C" fn fence(order: u32) {
    let call = Call::new();
    let is_implied = matches!(role(call), Role::Count(_))
        && with_world(|world| world.thread().life.has_commuted);
    if !is_implied && !with_world(World::may_act_alone) && ordering(order) != Relaxed {
        call.ask(Op::Fence(ordering(order)));
    }
}
