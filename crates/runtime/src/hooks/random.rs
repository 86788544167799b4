//! Random numbers. Each thread has a stream of its own, so that it depends on no other.

use super::Table;
use crate::memory::layout::Address;
use crate::world::with_world;
use riffle_base::random::nth_seed;

pub fn table() -> Table {
    hooks! {
        "rand" | "random" | "lrand48" => below_two_to_the_31,
        "arc4random" | "mrand48" => any_32_bits,
        "arc4random_uniform" => below,
        "drand48" => fraction,
        "srand" | "srandom" | "srand48" => seed,
        "getrandom" => fill,
        "getentropy" | "arc4random_buf" => fill_and_succeed,
    }
}

fn draw() -> u64 {
    super::note_change();
    super::counts::note_own_thread();
    crate::symmetry::diverge();
    with_world(|world| {
        world.has_drawn = true;
        let state = &mut world.thread().random;
        *state = nth_seed(*state, 1);
        *state
    })
}

extern "C" fn below_two_to_the_31() -> u64 {
    draw() >> 33
}

extern "C" fn any_32_bits() -> i64 {
    draw().cast_signed() >> 32
}

extern "C" fn below(bound: u32) -> u64 {
    draw() % u64::from(bound.max(1))
}

extern "C" fn fraction() -> f64 {
    (draw() >> 11) as f64 / (1_u64 << 53) as f64
}

/// One seed gives one thread the same numbers again, within a run.
extern "C" fn seed(seed: u32) {
    super::note_change();
    with_world(|world| {
        world.thread().random =
            nth_seed(nth_seed(world.stream, u64::from(seed) + 1), world.running as u64)
    });
}

pub extern "C" fn fill(buffer: Address, bytes: u64) -> u64 {
    for offset in (0..bytes).step_by(8) {
        buffer.plus(offset).write_bytes(&draw().to_le_bytes()[..(bytes - offset).min(8) as usize]);
    }
    bytes
}

extern "C" fn fill_and_succeed(buffer: Address, bytes: u64) -> i32 {
    fill(buffer, bytes);
    0
}
