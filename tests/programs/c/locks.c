#include "cases.h"

static struct Pile {
    int cards;
    pthread_mutex_t mutex;
} piles[3];
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static int count;

static void move(int from, int to) {
    pthread_mutex_lock(&piles[from].mutex);
    pthread_mutex_lock(&piles[to].mutex);
    piles[to].cards += piles[from].cards;
    pthread_mutex_unlock(&piles[to].mutex);
    pthread_mutex_unlock(&piles[from].mutex);
}
static void *forth(void *unused) { return move(1, 2), NULL; }
static void *back(void *unused) { return move(2, 1), NULL; }

// no-deadlock | forth waits for piles[2].mutex, held by back (locks.c:13)
CASE(opposite_orders) { together(forth, back); }

static void *add(void *unused) {
    pthread_mutex_lock(&mutex);
    count++;
    pthread_mutex_unlock(&mutex);
    return NULL;
}
static void *add_under_another(void *unused) {
    pthread_mutex_lock(&piles[0].mutex);
    count++;
    pthread_mutex_unlock(&piles[0].mutex);
    return NULL;
}

// no-data-race | count at locks.c:26, holding mutex | count at locks.c:32, holding piles[0].mutex
CASE(two_locks_for_one_count) { together(add, add_under_another); }

// holds | (1 execution)
CASE(ten_twins) {
    pthread_t threads[10];
    for (int index = 0; index < 10; index++) threads[index] = start(add, NULL);
    for (int index = 0; index < 10; index++) pthread_join(threads[index], NULL);
    assert(count == 10);
}

static void *add_to_own(void *own) { return ++*(int *)own, NULL; }

// holds | (1 execution)
CASE(many_threads) {
    pthread_t threads[128];
    int counts[128] = {0};
    for (int index = 0; index < 128; index++) threads[index] = start(add_to_own, &counts[index]);
    for (int index = 0; index < 128; index++) pthread_join(threads[index], NULL);
    assert(counts[127] == 1);
}

// no-panic | unlocks mutex, which it does not hold
CASE(unlock_not_held) { pthread_mutex_unlock(&mutex); }

// no-deadlock
CASE(lock_twice) {
    pthread_mutex_lock(&mutex);
    pthread_mutex_lock(&mutex);
}

static void give_type(int type) {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, type);
    pthread_mutex_init(&mutex, &attributes);
}
static void *add_inside(void *unused) {
    pthread_mutex_lock(&mutex);
    add(NULL);
    count++;
    pthread_mutex_unlock(&mutex);
    return NULL;
}

// holds | (2 executions)
CASE(recursive) {
    give_type(PTHREAD_MUTEX_RECURSIVE);
    together(add_inside, add);
    assert(count == 3);
}

// holds
CASE(error_checking) {
    give_type(PTHREAD_MUTEX_ERRORCHECK);
    assert(pthread_mutex_unlock(&mutex) == EPERM);
    assert(pthread_mutex_lock(&mutex) == 0);
    assert(pthread_mutex_lock(&mutex) == EDEADLK);
    assert(pthread_mutex_trylock(&mutex) == EBUSY);
}

static void *give_up(void *unused) {
    struct timespec until = in_seconds(5);
    assert(pthread_mutex_timedlock(&mutex, &until) == ETIMEDOUT);
    assert(time(NULL) >= until.tv_sec);
    return NULL;
}

// passes
CASE(timed_lock) {
    pthread_mutex_lock(&mutex);
    pthread_join(start(give_up, NULL), NULL);
}

static void *announce(void *unused) {
    add(NULL);
    pthread_cond_signal(&changed);
    return NULL;
}
static void *await_once(void *unused) {
    pthread_mutex_lock(&mutex);
    if (!count) pthread_cond_wait(&changed, &mutex);
    assert(count);
    pthread_mutex_unlock(&mutex);
    return NULL;
}
static void *await(void *unused) {
    pthread_mutex_lock(&mutex);
    while (!count) pthread_cond_wait(&changed, &mutex);
    pthread_mutex_unlock(&mutex);
    return NULL;
}

// no-panic | wakes spuriously | fails the assertion count
CASE(wait_under_if) { together(await_once, announce); }

// passes
CASE(wait_under_while) { together(await, announce); }

// no-deadlock
CASE(signal_for_two) {
    pthread_t waiter = start(await, NULL);
    together(await, announce);
    pthread_join(waiter, NULL);
}

// passes
CASE(timed_wait) {
    struct timespec until = in_seconds(3600);
    pthread_mutex_lock(&mutex);
    while (pthread_cond_timedwait(&changed, &mutex, &until) != ETIMEDOUT) {}
    assert(time(NULL) >= until.tv_sec);
}

static pthread_rwlock_t shelf = PTHREAD_RWLOCK_INITIALIZER;
static void *add_as_reader(void *unused) {
    pthread_rwlock_rdlock(&shelf);
    count++;
    pthread_rwlock_unlock(&shelf);
    return NULL;
}
static void *add_as_writer(void *unused) {
    pthread_rwlock_wrlock(&shelf);
    count++;
    pthread_rwlock_unlock(&shelf);
    return NULL;
}

// no-data-race | holding shelf
CASE(readers_that_write) { together(add_as_reader, add_as_reader); }

// holds | (2 executions)
CASE(reader_and_writer) { together(add_as_reader, add_as_writer); }

static pthread_barrier_t barrier;
static void *count_leaders(void *unused) {
    if (pthread_barrier_wait(&barrier) == PTHREAD_BARRIER_SERIAL_THREAD) count++;
    pthread_barrier_wait(&barrier);
    assert(count == 1);
    return NULL;
}

// holds
CASE(one_leader) {
    pthread_barrier_init(&barrier, NULL, 2);
    together(count_leaders, count_leaders);
}

// no-deadlock
CASE(barrier_too_large) {
    pthread_barrier_init(&barrier, NULL, 3);
    together(count_leaders, count_leaders);
}

static pthread_spinlock_t spin;
static void *add_spinning(void *unused) {
    while (pthread_spin_trylock(&spin)) {}
    count++;
    pthread_spin_unlock(&spin);
    return NULL;
}

// holds
CASE(spin_lock) {
    pthread_spin_init(&spin, 0);
    together(add_spinning, add_spinning);
}

static sem_t *turn;
static void *add_in_turn(void *unused) {
    sem_wait(turn);
    count++;
    sem_post(turn);
    return NULL;
}

// holds
CASE(named_semaphore) {
    turn = sem_open("/turn", O_CREAT | O_EXCL, 0600, 1);
    together(add_in_turn, add_in_turn);
}

// no-data-race
CASE(semaphore_of_two) {
    turn = sem_open("/turn", O_CREAT, 0600, 2);
    together(add_in_turn, add_in_turn);
}

// no-deadlock | held by back
CASE(circle_while_main_sleeps) {
    start(forth, NULL);
    start(back, NULL);
    sleep(30);
}

// no-deadlock | held by back
CASE(circle_beside_a_clock) {
    start(forth, NULL);
    start(back, NULL);
    for (;;) sleep(5);
}
