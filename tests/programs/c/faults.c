#include "cases.h"
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>

static int *volatile nowhere;
static volatile int zero;

static void *nothing(void *unused) { return NULL; }
static void *crash(void *unused) { return *nowhere = 1, NULL; }
static int descend(int depth) { return zero ? 0 : descend(depth + 1) + 1; }

// no-panic | crash crashes on a null pointer (faults.c:11)
CASE(null_pointer) { together(crash, nothing); }

// no-panic | overflows its stack
CASE(endless_recursion) { descend(0); }

// no-panic | divides by zero
CASE(division) { printf("%d", 7 / zero); }

// no-panic | aborts | last words
CASE(aborts) {
    printf("last words");
    abort();
}

// no-use-after-free
CASE(double_free) {
    nowhere = malloc(4);
    free(nowhere);
    free(nowhere);
}

// no-livelock
CASE(endless_loop) {
    for (;;) {}
}

// refused | allocates more than
CASE(runaway_allocation) {
    while (malloc(1 << 24)) {}
}

// refused | prints more than
CASE(flood) {
    for (;;) printf("%9999d", 0);
}

// refused | fork
CASE(forks) { fork(); }

// refused | system
CASE(runs_a_command) { exit(system("ls")); }

// refused | socket
CASE(uses_the_network) { socket(AF_UNIX, SOCK_STREAM, 0); }

// refused | assembly
CASE(locks_in_assembly) { __asm__ volatile("lock notl %0" : "+m"(zero)); }

// holds
CASE(clears_the_screen) { exit(system("clear")); }

static void *append(void *line) {
    FILE *log = fopen("log.txt", "a");
    fputs(line, log);
    return fclose(log), NULL;
}

// holds
CASE(keeps_a_log) {
    char line[8] = "";
    assert(!fopen("log.txt", "r"));
    pthread_join(start(append, "one"), NULL);
    assert(fgets(line, sizeof line, fopen("log.txt", "r")) && !strcmp(line, "one"));
}

// refused | GOMP_parallel
CASE(uses_openmp) {
#ifdef _OPENMP
#pragma omp parallel
#endif
    zero++;
}

// holds
CASE(reads_options_and_variables) {
    char *words[] = {"quadra", "-vn", "3", "five"};
    assert(getopt(4, words, "n:v") == 'v' && getopt(4, words, "n:v") == 'n' && !strcmp(optarg, "3"));
    assert(getopt(4, words, "n:v") == -1 && optind == 3 && !getenv("SET_IN_A_RUN"));
    setenv("SET_IN_A_RUN", "1", 0);
    pthread_join(start(nothing, NULL), NULL);
}

// passes
CASE(waits_for_a_timer_in_assembly) {
    struct epoll_event event = {.events = EPOLLIN};
    int timer = timerfd_create(CLOCK_MONOTONIC, 0), epoll = epoll_create1(0);
    time_t before = time(NULL);
    timerfd_settime(timer, 0, &(struct itimerspec){.it_value.tv_sec = 3600}, NULL);
    epoll_ctl(epoll, EPOLL_CTL_ADD, timer, &event);
    long result = SYS_epoll_wait;
    register long limit __asm__("r10") = -1;
    __asm__ volatile("syscall" : "+a"(result) : "D"(epoll), "S"(&event), "d"(1), "r"(limit) : "rcx", "r11", "memory");
    assert(result == 1 && time(NULL) >= before + 3600);
}
