//! Small programs on which the facade must agree with loom.

extern crate riffle_loom as loom;

mod abort_on_unwind_guard;
mod failure_messages;
mod init_race_shared_counter;
mod lazy_static_drop;
mod notify_orders_notifiers;
mod preemption_bound_batch;
mod real_clock_statistic;
mod search_limits;
mod stale_reads;
mod unwind_safe_types;
