//! Under `cargo riffle test`, the whole test is being checked already, with every primitive in sight.

#[cfg(riffle_instrumented)]
unsafe extern "C" {
    safe fn riffle_enter_check();
    fn riffle_refuse(reason: *const u8, bytes: usize) -> !;
}

/// Whether a check need only run its code once.
pub fn takes_over() -> bool {
    #[cfg(riffle_instrumented)]
    riffle_enter_check();
    cfg!(riffle_instrumented)
}

pub fn refuse_a_search() {
    #[cfg(riffle_instrumented)]
    {
        let reason = "it asks a Checker for its findings, so it is a test for plain `cargo test`";
        // SAFETY: the pointer and the length are those of the reason.
        unsafe { riffle_refuse(reason.as_ptr(), reason.len()) }
    }
}
