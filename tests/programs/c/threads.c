#include "cases.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_key_t key;
static int count;

static void forget(void *value) {
    pthread_mutex_lock(&mutex);
    count += *(int *)value;
    pthread_mutex_unlock(&mutex);
    free(value);
}
static void make_key(void) { pthread_key_create(&key, forget); }
static void *keep_own(void *unused) {
    pthread_once(&once, make_key);
    assert(!pthread_getspecific(key));
    int *value = malloc(sizeof *value);
    *value = 5;
    pthread_setspecific(key, value);
    pthread_exit(NULL);
}

// holds
CASE(once_and_keys) {
    together(keep_own, keep_own);
    assert(count == 10);
}

static void unlock(void *lock) { pthread_mutex_unlock(lock); }
static void *wait_for_ever(void *unused) {
    pthread_mutex_lock(&mutex);
    pthread_cleanup_push(unlock, &mutex);
    for (;;) pthread_cond_wait(&never, &mutex);
    pthread_cleanup_pop(1);
}
static void *wait_without_cleanup(void *unused) {
    pthread_mutex_lock(&mutex);
    for (;;) pthread_cond_wait(&never, &mutex);
    return NULL;
}
static void *doze(void *unused) {
    for (;;) sleep(1);
    return NULL;
}
static void *wait_for_a_post(void *unused) {
    sem_t semaphore;
    sem_init(&semaphore, 0, 0);
    sem_wait(&semaphore);
    abort();
}
static void cancel_and_lock(Body body) {
    void *result;
    pthread_t thread = start(body, NULL);
    pthread_cancel(thread);
    pthread_join(thread, &result);
    assert(result == PTHREAD_CANCELED);
    pthread_mutex_lock(&mutex);
}

// passes
CASE(cancel_a_wait) { cancel_and_lock(wait_for_ever); }

// passes
CASE(cancel_a_sleep) { cancel_and_lock(doze); }

// passes
CASE(cancel_a_semaphore) { cancel_and_lock(wait_for_a_post); }

// no-deadlock
CASE(cancel_keeps_the_lock) { cancel_and_lock(wait_without_cleanup); }

// passes
CASE(main_leaves_a_waiter) { pthread_detach(start(wait_for_ever, NULL)); }

static void *fail(void *unused) { exit(7); }

// no-panic | exits with status 7
CASE(others_may_run_before_the_end) { start(fail, NULL); }

// no-deadlock
CASE(main_exits_its_thread) {
    start(wait_for_ever, NULL);
    pthread_exit(NULL);
}

static void *read_number(void *number) { return (void *)(intptr_t) * (int *)number; }
static pthread_t lend_a_local(void) {
    int local = 3;
    return start(read_number, &local);
}

// no-use-after-free | on the stack of main
CASE(local_outlived) { pthread_join(lend_a_local(), NULL); }

// no-data-race | index
CASE(address_of_the_loop_index) {
    pthread_t threads[2];
    for (int index = 0; index < 2; index++) threads[index] = start(read_number, &index);
    for (int other = 0; other < 2; other++) pthread_join(threads[other], NULL);
}

// no-use-after-free
CASE(freed_before_the_join) {
    int *number = calloc(1, sizeof *number);
    pthread_t thread = start(read_number, number);
    free(number);
    pthread_join(thread, NULL);
}

static char name[16];
static void *rename_it(void *unused) { return strcpy(name, "Ana"); }
static void *measure_it(void *unused) { return (void *)strlen(name); }
static void *format_it(void *unused) { return snprintf(name, sizeof name, "%d", 4), NULL; }
static void *copy_it(void *unused) {
    char copy[16];
    return memcpy(copy, name, sizeof copy), NULL;
}

// no-data-race | name[0]
CASE(string_functions) { together(rename_it, measure_it); }

// no-data-race
CASE(formatting_and_copying) { together(format_it, copy_it); }

static volatile int is_done;
static void *finish(void *unused) { return is_done = 1, NULL; }
static void *spin_then_lock_twice(void *unused) {
    while (!is_done) {}
    pthread_mutex_lock(&mutex);
    pthread_mutex_lock(&mutex);
    return NULL;
}

// no-deadlock, no-data-race | is_done
CASE(deadlock_behind_a_race) { together(spin_then_lock_twice, finish); }

static void *add(void *unused) { return count = count + 1, NULL; }

// no-panic, no-data-race | count == 2
CASE(update_lost_in_a_race) {
    together(add, add);
    assert(count == 2);
}

static void *add_locked(void *unused) {
    pthread_mutex_lock(&mutex);
    count++;
    pthread_mutex_unlock(&mutex);
    return NULL;
}
static void trust_a_sleep(int micros) {
    pthread_t thread = start(add_locked, NULL);
    usleep(micros);
    pthread_mutex_lock(&mutex);
    assert(count == 1);
    pthread_mutex_unlock(&mutex);
    pthread_join(thread, NULL);
}

// no-panic | held up
CASE(short_sleep) { trust_a_sleep(50000); }

// passes | no thread held up for more than 1s
CASE(long_sleep) { trust_a_sleep(30000000); }

static void *hog(void *unused) {
    for (;;) add_locked(NULL);
    return NULL;
}

// nothing-found | runs cut after
CASE(endless) { together(hog, hog); }

static void *keep_the_lock(void *unused) {
    pthread_mutex_lock(&mutex);
    for (;;) sleep(1);
    return NULL;
}
static void *eat(void *unused) {
    for (;;) add_locked(NULL);
    return NULL;
}

// nothing-found | eat waits at threads.c | not proved
CASE(starving) { together(keep_the_lock, eat); }

static void *roll(void *unused) {
    assert(rand() % 50 != 7);
    return NULL;
}

// no-panic
CASE(rare_roll) {
    srand(time(NULL));
    together(roll, add);
}

// no-panic
CASE(rare_roll_without_threads) {
    srand(time(NULL));
    roll(NULL);
}

static void *raise_flag(void *flag) {
    add_locked(NULL);
    return *(volatile int *)flag = 1, NULL;
}

// no-data-race | is_raised
CASE(spin_on_a_local) {
    volatile int is_raised = 0;
    pthread_t thread = start(raise_flag, (void *)&is_raised);
    while (!is_raised) {}
    pthread_join(thread, NULL);
}

static void *let_go(void *references) {
    if (__atomic_fetch_sub((int *)references, 1, __ATOMIC_ACQ_REL) == 1) free(references);
    return NULL;
}

// holds | (2 executions)
CASE(reference_count) {
    int *references = malloc(sizeof *references);
    *references = 2;
    pthread_t thread = start(let_go, references);
    let_go(references);
    pthread_join(thread, NULL);
}

static void *add_by_chance(void *unused) { return rand() % 2 ? NULL : add_locked(NULL); }

// passes
CASE(twins_that_draw_lots) { together(add_by_chance, add_by_chance); }

static void *join_in_vain(void *unused) { return pthread_join(start(wait_for_a_post, NULL), NULL), NULL; }
static void *sleep_long(void *unused) { return sleep(600), NULL; }
static void *spin_until_cancelled(void *unused) {
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    while (!__atomic_load_n(&count, __ATOMIC_RELAXED)) {}
    return NULL;
}

// passes
CASE(cancel_a_join) { cancel_and_lock(join_in_vain); }

// passes
CASE(cancel_a_spin) { cancel_and_lock(spin_until_cancelled); }

// passes
CASE(cancel_ends_a_sleep_early) {
    time_t before = time(NULL);
    cancel_and_lock(sleep_long);
    assert(time(NULL) < before + 30);
}

static void *print_it(void *unused) { return printf("%5.1f %*d %s", 1.0, 2, 3, name), NULL; }
static void *scan_it(void *unused) { return sscanf("4 Ana", "%*d %s", name), NULL; }

// no-data-race | name[0]
CASE(printing_and_scanning) { together(print_it, scan_it); }

static void expect_one(void) { assert(count == 1); }

// no-panic | count == 1
CASE(handler_at_the_exit) {
    atexit(expect_one);
    together(add_locked, add_locked);
}

// holds
CASE(main_waits_for_an_interrupt) {
    start(add_locked, NULL);
    pause();
}

// no-deadlock
CASE(main_idles_beside_a_waiter) {
    start(wait_for_ever, NULL);
    while (1) {}
}

static void *split(void *unused) {
    char text[] = "a b";
    return strtok(text, " "), NULL;
}

// no-data-race | state_of_strtok
CASE(two_in_strtok) { together(split, split); }

// nothing-found | runs cut after 600 operations
CASE(customers_for_ever) {
    while (1) {
        pthread_detach(start(add_locked, NULL));
        sleep(1);
    }
}
