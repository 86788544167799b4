//! Six bugs from public crates, broken and fixed.

mod downgrade_livelock;
mod idle_load;
mod mixed_seq_cst;
mod once_publish;
mod single_wait;
mod sleep_fence;
