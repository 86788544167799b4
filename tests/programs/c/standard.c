#include "cases.h"
#include <stdatomic.h>
#include <threads.h>

static atomic_int flag, other_flag;
static int data, seen[2];
static memory_order writing, reading;

static void *publish(void *unused) {
    data = 1;
    atomic_store_explicit(&flag, 1, writing);
    return NULL;
}
static void *consume(void *unused) {
    while (!atomic_load_explicit(&flag, reading)) {}
    assert(data == 1);
    return NULL;
}

// holds
CASE(release_and_acquire) {
    writing = memory_order_release, reading = memory_order_acquire;
    together(publish, consume);
}

// no-panic, no-data-race | (Relaxed)
CASE(relaxed_flag) {
    writing = memory_order_release, reading = memory_order_relaxed;
    together(publish, consume);
}

static void *nothing(void *unused) { return NULL; }

// no-livelock
CASE(flag_never_raised) { together(nothing, consume); }

static void *left(void *unused) {
    atomic_store_explicit(&flag, 1, writing);
    return seen[0] = atomic_load_explicit(&other_flag, reading), NULL;
}
static void *right(void *unused) {
    atomic_store_explicit(&other_flag, 1, writing);
    return seen[1] = atomic_load_explicit(&flag, reading), NULL;
}

// no-panic | stale
CASE(store_buffering) {
    writing = memory_order_release, reading = memory_order_acquire;
    together(left, right);
    assert(seen[0] || seen[1]);
}

// holds | (3 executions)
CASE(store_buffering_with_seq_cst) {
    writing = reading = memory_order_seq_cst;
    together(left, right);
    assert(seen[0] || seen[1]);
}

static void *exchange_once(void *unused) {
    int expected = 0;
    assert(atomic_compare_exchange_weak(&flag, &expected, 1));
    return NULL;
}

// no-panic | spuriously
CASE(weak_exchange) { together(exchange_once, nothing); }

// no-panic | spuriously
CASE(weak_exchange_without_threads) { exchange_once(NULL); }

static mtx_t mutex;
static cnd_t changed;
static once_flag once = ONCE_FLAG_INIT;
static thread_local int own;

static void prepare(void) {
    mtx_init(&mutex, mtx_plain);
    cnd_init(&changed);
}
static int meet(void *unused) {
    call_once(&once, prepare);
    mtx_lock(&mutex);
    data++;
    cnd_broadcast(&changed);
    while (data < 2) cnd_wait(&changed, &mutex);
    mtx_unlock(&mutex);
    return ++own;
}

// passes
CASE(threads_of_c11) {
    thrd_t thread;
    int result;
    thrd_create(&thread, meet, NULL);
    meet(NULL);
    thrd_join(thread, &result);
    assert(result == 1);
}

static void *fence_by_a_lock(void *unused) {
    long dummy = 0;
    atomic_store_explicit(&flag, 1, memory_order_relaxed);
    __asm__ volatile("lock notq (%0)" : : "a"(&dummy) : "memory");
    assert(dummy == -1);
    return seen[0] = atomic_load_explicit(&other_flag, memory_order_relaxed), NULL;
}
static void *fence_by_name(void *unused) {
    atomic_store_explicit(&other_flag, 1, memory_order_relaxed);
    __asm__ volatile("mfence" : : : "memory");
    return seen[1] = atomic_load_explicit(&flag, memory_order_relaxed), NULL;
}

// holds | (3 executions)
CASE(fences_in_assembly) {
    together(fence_by_a_lock, fence_by_name);
    assert(seen[0] || seen[1]);
}
