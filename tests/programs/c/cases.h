// Each file here has several cases, of which its argument names one. The comment before a case says what
// riffle must answer, and after each bar something that it must print.
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

typedef void (*Case)(void);
static Case chosen;

#define CASE(name)                                                                 \
    static void name(void);                                                        \
    __attribute__((constructor)) static void offer_##name(int count, char **words) { \
        if (!strcmp(words[1], #name)) chosen = name;                               \
    }                                                                              \
    static void name(void)

typedef void *(*Body)(void *);

static inline pthread_t start(Body body, void *argument) {
    pthread_t thread;
    pthread_create(&thread, NULL, body, argument);
    return thread;
}

static inline void together(Body one, Body other) {
    pthread_t first = start(one, NULL), second = start(other, NULL);
    pthread_join(first, NULL);
    pthread_join(second, NULL);
}

static inline struct timespec in_seconds(int seconds) {
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    time.tv_sec += seconds;
    return time;
}

int main(void) { chosen(); }
