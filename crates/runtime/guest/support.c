// The part of libc that starts and ends the program's threads, and so is linked into it. It is not instrumented.
#define _GNU_SOURCE
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <linux/futex.h>
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>
#include <unwind.h>

// Hooks of the runtime.
char **riffle_arguments(int *count);
_Noreturn void riffle_end_thread(void *result);
bool riffle_has_joined_all(void);
bool riffle_is_main_void(void);
uint64_t riffle_begin_once(void *word);
void riffle_end_once(void *word, uint32_t state);
void riffle_describe_image(struct dl_phdr_info *info);
void __tsan_atomic8_store(void *address, uint8_t value, int order);
int32_t __tsan_atomic32_exchange(void *address, int32_t value, int order);
uint32_t __tsan_atomic32_fetch_sub(void *address, uint32_t value, int order);
bool __tsan_atomic32_compare_exchange_strong(void *address, void *expected, uint32_t value, int order, int failure);
enum { RELAXED = 0, RELEASE = 3, ACQ_REL = 4 };

int main(int count, char **arguments, char **environment);
extern char **environ;

// The start and the end of a thread.

enum { MOST_KEYS = 128, DESTRUCTOR_ROUNDS = 4 };
typedef void (*Constructor)(int, char **, char **);
typedef void (*Destructor)(void *);

typedef struct Farewell {
    Destructor run;
    void *object;
    struct Farewell *next;
} Farewell;

static Destructor key_destructors[MOST_KEYS];
static unsigned keys;
static __thread void *key_values[MOST_KEYS];
static __thread Farewell *farewells;
static Farewell *last_farewells;

static int add_farewell(Farewell **list, Destructor run, void *object) {
    Farewell *farewell = malloc(sizeof *farewell);
    *farewell = (Farewell){run, object, *list};
    *list = farewell;
    return 0;
}

static void say_farewells(Farewell **list) {
    while (*list) {
        Farewell farewell = **list;
        *list = farewell.next;
        farewell.run(farewell.object);
    }
}

bool riffle_has_farewells(void) { return farewells; }
int __cxa_thread_atexit_impl(Destructor run, void *object, void *library) { return add_farewell(&farewells, run, object); }
int __cxa_atexit(Destructor run, void *object, void *library) { return add_farewell(&last_farewells, run, object); }

// A thread that is still there is no fault, so nothing is destroyed under it.
void exit(int status) {
    if (status == 0 && riffle_has_joined_all()) {
        say_farewells(&farewells);
        say_farewells(&last_farewells);
    }
    _exit(status);
}

static _Noreturn void end_thread(void *result) {
    say_farewells(&farewells);
    for (int round = 0; round < DESTRUCTOR_ROUNDS; round++)
        for (unsigned key = 0; key < keys; key++) {
            void *value = key_values[key];
            key_values[key] = NULL;
            if (value && key_destructors[key]) key_destructors[key](value);
        }
    riffle_end_thread(result);
}

void riffle_start_process(Constructor *first, Constructor *end) {
    int count;
    char **arguments = riffle_arguments(&count);
    for (; first < end; first++) (*first)(count, arguments, environ);
    int status = main(count, arguments, environ);
    exit(status && riffle_is_main_void() ? 0 : status);
}

void riffle_start_thread(void *(*function)(void *), void *argument) { end_thread(function(argument)); }

static _Unwind_Reason_Code stop_at_the_end(int version, _Unwind_Action actions, _Unwind_Exception_Class class,
                                           struct _Unwind_Exception *exception, struct _Unwind_Context *frame,
                                           void *result) {
    if (actions & _UA_END_OF_STACK) end_thread(result);
    return _URC_NO_REASON;
}

// Unwinding runs the destructors of C++, and the handlers of pthread_cleanup_push.
void pthread_exit(void *result) {
    static __thread struct _Unwind_Exception exception;
    _Unwind_ForcedUnwind(&exception, stop_at_the_end, result);
    end_thread(result);
}

void __pthread_cleanup_routine(struct __pthread_cleanup_frame *frame) {
    if (frame->__do_it) frame->__cancel_routine(frame->__cancel_arg);
}

void riffle_act_on_cancel(void) { pthread_exit(PTHREAD_CANCELED); }

int pthread_key_create(pthread_key_t *key, Destructor destructor) {
    if (keys == MOST_KEYS) return EAGAIN;
    key_destructors[*key = keys++] = destructor;
    return 0;
}

int pthread_key_delete(pthread_key_t key) {
    if (key >= keys) return EINVAL;
    key_destructors[key] = NULL;
    return 0;
}

void *pthread_getspecific(pthread_key_t key) { return key < keys ? key_values[key] : NULL; }

int pthread_setspecific(pthread_key_t key, const void *value) {
    if (key >= keys) return EINVAL;
    key_values[key] = (void *)value;
    return 0;
}

int dl_iterate_phdr(int (*visit)(struct dl_phdr_info *, size_t, void *), void *data) {
    struct dl_phdr_info info;
    riffle_describe_image(&info);
    return visit(&info, offsetof(struct dl_phdr_info, dlpi_adds), data);
}

// Stands in for an instruction whose code expects the other registers to stay as they are. It is entered from
// beyond that code's red zone.
__asm__(".pushsection .text\n"
        ".globl riffle_stand_in_for_a_trap\n"
        ".type riffle_stand_in_for_a_trap, @function\n"
        "riffle_stand_in_for_a_trap:\n"
        "    push %rbp; mov %rsp, %rbp; pushfq\n"
        "    .irp name, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11; push %\\name; .endr\n"
        "    and $-16, %rsp; sub $256, %rsp\n"
        "    .irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n"
        "        movaps %xmm\\number, 16 * \\number(%rsp)\n"
        "    .endr\n"
        "    mov %rbp, %rdi; call riffle_emulate@PLT\n"
        "    .irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n"
        "        movaps 16 * \\number(%rsp), %xmm\\number\n"
        "    .endr\n"
        "    lea -80(%rbp), %rsp\n"
        "    .irp name, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax; pop %\\name; .endr\n"
        "    popfq; pop %rbp; ret $128\n"
        ".size riffle_stand_in_for_a_trap, . - riffle_stand_in_for_a_trap\n"
        ".popsection");

// Things that happen once.

enum { FRESH = 0, COMPLETE = 2 };

typedef struct {
    void *word;
    uint32_t ending;
} Attempt;

static void end_attempt(Attempt *attempt) { riffle_end_once(attempt->word, attempt->ending); }

int pthread_once(pthread_once_t *once, void (*initialise)(void)) {
    if (riffle_begin_once(once) == COMPLETE) return 0;
    __attribute__((cleanup(end_attempt))) Attempt attempt = {once, FRESH};
    initialise();
    attempt.ending = COMPLETE;
    return 0;
}

// The guard of a static in C++. The compiler's own code looks at its first byte.
int __cxa_guard_acquire(uint32_t *guard) { return riffle_begin_once(guard + 1) != COMPLETE; }

void __cxa_guard_abort(uint32_t *guard) { riffle_end_once(guard + 1, FRESH); }

void __cxa_guard_release(uint32_t *guard) {
    __tsan_atomic8_store(guard, 1, RELEASE);
    riffle_end_once(guard + 1, COMPLETE);
}

// A future of libstdc++ that becomes ready as a thread ends. These layouts are part of its stable ABI.

typedef struct Counts {
    struct {
        void *destructors[2];
        void (*dispose)(struct Counts *), (*destroy)(struct Counts *);
    } *methods;
    uint32_t owners, watchers;
} Counts;

typedef struct {
    void *next, *callback;
    struct {
        void *methods, *result;
        int32_t status;
    } *state;
    Counts *counts;
} Readiness;

static void stop_watching(Counts *counts) {
    if (__tsan_atomic32_fetch_sub(&counts->watchers, 1, ACQ_REL) == 1) counts->methods->destroy(counts);
}

void riffle_make_ready(Readiness *readiness) {
    enum { READY = 1 };
    Counts *counts = readiness->counts;
    uint32_t owners = 1;
    while (owners && !__tsan_atomic32_compare_exchange_strong(&counts->owners, &owners, owners + 1, ACQ_REL, RELAXED)) {}
    if (owners) {
        int32_t *status = &readiness->state->status;
        bool has_waiter = __tsan_atomic32_exchange(status, READY, RELEASE) < 0;
        if (has_waiter) syscall(SYS_futex, status, FUTEX_WAKE, INT_MAX);
        if (__tsan_atomic32_fetch_sub(&counts->owners, 1, ACQ_REL) == 1) {
            counts->methods->dispose(counts);
            stop_watching(counts);
        }
    }
    stop_watching(counts);
}

// C11's threads, whose types are those of pthreads.

static int outcome(int error) {
    return error == 0 ? thrd_success : error == EBUSY ? thrd_busy : error == ETIMEDOUT ? thrd_timedout : thrd_error;
}

int thrd_create(thrd_t *thread, thrd_start_t function, void *argument) {
    return outcome(pthread_create(thread, NULL, (void *(*)(void *))(void (*)(void))function, argument));
}

int thrd_join(thrd_t thread, int *result) {
    void *value = NULL;
    int error = pthread_join(thread, result ? &value : NULL);
    if (result) *result = (int)(intptr_t)value;
    return outcome(error);
}

int mtx_init(mtx_t *mutex, int type) {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    if (type & mtx_recursive) pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
    return outcome(pthread_mutex_init((void *)mutex, &attributes));
}

int thrd_detach(thrd_t thread) { return outcome(pthread_detach(thread)); }
void thrd_exit(int result) { pthread_exit((void *)(intptr_t)result); }
thrd_t thrd_current(void) { return pthread_self(); }
int(thrd_equal)(thrd_t one, thrd_t other) { return one == other; }
int mtx_lock(mtx_t *mutex) { return outcome(pthread_mutex_lock((void *)mutex)); }
int mtx_trylock(mtx_t *mutex) { return outcome(pthread_mutex_trylock((void *)mutex)); }
int mtx_timedlock(mtx_t *mutex, const struct timespec *until) { return outcome(pthread_mutex_timedlock((void *)mutex, until)); }
int mtx_unlock(mtx_t *mutex) { return outcome(pthread_mutex_unlock((void *)mutex)); }
void mtx_destroy(mtx_t *mutex) { pthread_mutex_destroy((void *)mutex); }
int cnd_init(cnd_t *condvar) { return outcome(pthread_cond_init((void *)condvar, NULL)); }
int cnd_signal(cnd_t *condvar) { return outcome(pthread_cond_signal((void *)condvar)); }
int cnd_broadcast(cnd_t *condvar) { return outcome(pthread_cond_broadcast((void *)condvar)); }
int cnd_wait(cnd_t *condvar, mtx_t *mutex) { return outcome(pthread_cond_wait((void *)condvar, (void *)mutex)); }
void cnd_destroy(cnd_t *condvar) { pthread_cond_destroy((void *)condvar); }
void call_once(once_flag *once, void (*initialise)(void)) { pthread_once((void *)once, initialise); }
int tss_create(tss_t *key, tss_dtor_t destructor) { return outcome(pthread_key_create(key, destructor)); }
void *tss_get(tss_t key) { return pthread_getspecific(key); }
int tss_set(tss_t key, void *value) { return outcome(pthread_setspecific(key, value)); }
void tss_delete(tss_t key) { pthread_key_delete(key); }

int cnd_timedwait(cnd_t *condvar, mtx_t *mutex, const struct timespec *until) {
    return outcome(pthread_cond_timedwait((void *)condvar, (void *)mutex, until));
}
