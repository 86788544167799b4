//! Small programs on which a checker easily gives a wrong verdict, or none in time.

// The programs are written as users write them, and some are unsound on purpose.
#![allow(clippy::ptr_arg, clippy::undocumented_unsafe_blocks)]

extern crate riffle_check as riffle;

mod arc_drops_factorial;
mod bounded_pass_is_shown;
mod channel_catalan;
mod condvar_gate_explodes;
mod condvar_wait_while_unwinding;
mod equal_instants;
mod failed_try_loses_message;
mod for_loop_called_livelock;
mod large_values_do_not_repeat;
mod loop_counts_on_the_heap;
mod notify_after_free;
mod parallel_failure_is_kept;
mod park_token_taken;
mod process_exit_in_a_check;
mod race_in_fourth_spin;
mod retry_limit_16384;
mod rwlock_readers_factorial;
mod sampler_outgrows_its_window;
mod static_get_mut_carries_over;
mod stopwatches_factorial;
mod story_omits_the_messages;
mod thread_local_destructor_panic;
mod thread_local_without_destructor;
mod three_timeouts;
mod timeout_of_a_hung_step;
mod ttas_backoff_incomplete;
mod unjoined_result_destructor_panic;
mod wait_with_duration_max;
mod worker_loses_last_job;
