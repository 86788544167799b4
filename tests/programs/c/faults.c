#include "cases.h"
#include <dirent.h>
#include <err.h>
#include <getopt.h>
#include <sys/resource.h>
#include <wchar.h>
#include <sys/auxv.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <sys/uio.h>

static int *volatile nowhere;
static volatile int zero;

static void *nothing(void *unused) { return NULL; }
static void *crash(void *unused) { return *nowhere = 1, NULL; }
static int descend(int depth) { return zero ? 0 : descend(depth + 1) + 1; }

// no-panic | crash crashes on a null pointer (faults.c:20)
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

// no-panic | fails the assertion
CASE(trusts_the_order_of_a_log) {
    char line[8] = "";
    pthread_t first = start(append, "a"), second = start(append, "b");
    pthread_join(first, NULL), pthread_join(second, NULL);
    assert(fscanf(fopen("log.txt", "r"), "%7s", line) == 1 && !strcmp(line, "ab"));
}

static FILE *deck;
static void *take_a_card(void *unused) { return (void *)(intptr_t)getc(deck); }

// no-panic | fails the assertion
CASE(trusts_the_order_of_readers) {
    void *card;
    deck = fopen("faults.c", "r");
    pthread_t first = start(take_a_card, NULL), second = start(take_a_card, NULL);
    pthread_join(first, &card), pthread_join(second, NULL);
    assert((intptr_t)card == '#');
}

// holds | (1 execution)
CASE(only_adds_to_a_log) {
    pthread_t first = start(append, "a"), second = start(append, "b");
    pthread_join(first, NULL), pthread_join(second, NULL);
}

static int is_listed(const char *path, const char *name) {
    int times = 0;
    DIR *folder = opendir(path);
    for (struct dirent *entry; (entry = readdir(folder));) times += !strcmp(entry->d_name, name);
    return closedir(folder), times;
}

// holds
CASE(lists_what_it_adds_and_removes) {
    assert(!is_listed(".", "log.txt") && is_listed(".", "locks.c") && is_listed(".", "..") == 1);
    pthread_join(start(append, "one"), NULL);
    fclose(fopen("faults.c", "a"));
    assert(remove("locks.c") == 0 && rmdir(".") == -1 && errno == ENOTEMPTY);
    assert(is_listed(".", "log.txt") && !is_listed(".", "locks.c") && is_listed(".", "faults.c") == 1);
}

// holds
CASE(changes_its_folder) {
    char path[4096];
    assert(chdir("inner") == -1 && errno == ENOENT && mkdir("inner", 0700) == 0 && chdir("inner") == 0);
    pthread_join(start(append, "one"), NULL);
    assert(!strcmp(strrchr(getcwd(path, sizeof path), '/'), "/inner") && !getcwd(path, 2));
    assert(is_listed(".", "log.txt") && is_listed("..", "inner") && !is_listed("..", "log.txt"));
}

// holds
CASE(maps_a_copy_of_a_file) {
    assert(!memcmp(mmap(NULL, 8, PROT_READ, MAP_PRIVATE, open("faults.c", O_RDONLY), 0), "#include", 8));
    assert(mmap(NULL, 8, PROT_READ, MAP_PRIVATE, -1, 0) == MAP_FAILED);
}

// holds
CASE(changes_the_mode_of_a_copy) {
    struct stat status;
    char start[2];
    assert(!chmod("locks.c", 0400) && !stat("locks.c", &status) && (status.st_mode & 0777) == 0400);
    assert(readv(open("locks.c", O_RDONLY), (struct iovec[]){{start, 0}, {start, 2}}, 2) == 2 && *start == '#');
}

static char page[4];
static void *read_a_page(void *unused) { return (void *)pread(open("locks.c", O_RDONLY), page, 4, 0); }

// no-data-race | page
CASE(reads_into_one_buffer) { together(read_a_page, read_a_page); }

// refused | mmap
CASE(shares_a_file) { mmap(NULL, 8, PROT_READ, MAP_SHARED, open("faults.c", O_RDONLY), 0); }

// passes
CASE(asks_the_kernel_by_number) {
    struct timespec before, after;
    syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &before);
    syscall(SYS_nanosleep, &(struct timespec){.tv_sec = 3600}, NULL);
    syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &after);
    assert(after.tv_sec >= before.tv_sec + 3600 && !getauxval(AT_SYSINFO_EHDR));
    assert(syscall(SYS_getpid) == getpid() && syscall(SYS_sched_yield) == 0);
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

static void *set_a_variable(void *unused) { return setenv("SET_IN_A_RUN", "1", 0), NULL; }
static void *expect_the_variable(void *unused) { return assert(getenv("SET_IN_A_RUN")), NULL; }

// no-panic | reads the environment
CASE(trusts_the_order_of_variables) { together(set_a_variable, expect_the_variable); }

// holds
CASE(reads_long_options) {
    int is_quiet = 0, index;
    struct option options[] = {{"players", required_argument, NULL, 'p'}, {"plain", no_argument, &is_quiet, 1}, {0}};
    char *words[] = {"quadra", "--play=3", "-p4", "--plain", "--pla", "--players", "5", "--", "--plain"};
    assert(getopt_long(9, words, "p:", options, NULL) == 'p' && !strcmp(optarg, "3"));
    assert(getopt_long(9, words, "p:", options, NULL) == 'p' && !strcmp(optarg, "4"));
    assert(getopt_long(9, words, "p:", options, &index) == 0 && is_quiet && index == 1);
    assert(getopt_long(9, words, "p:", options, NULL) == '?');
    assert(getopt_long(9, words, "p:", options, NULL) == 'p' && !strcmp(optarg, "5"));
    assert(getopt_long(9, words, "p:", options, NULL) == -1 && optind == 8);
}

// no-panic | exits with status 3 | 7♠ of ♥♣, 1 s, no cards: No such file
CASE(prints_in_other_ways) {
    struct rusage usage;
    sleep(1);
    getrusage(RUSAGE_SELF, &usage);
    assert(wprintf(L"%d%lc of ", 7, L'♠') == 6 && printf("%lc", L'♥') > 0 && putwchar(L'♣') != WEOF);
    dprintf(1, ", %d s, ", usage.ru_utime.tv_sec >= 1);
    errno = ENOENT;
    err(3, "no %s", "cards");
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
