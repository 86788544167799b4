#include "cases.h"
#include <sched.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>

static FILE *stream;
static int descriptor, count;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void write_file(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    fputs(text, file), fclose(file);
}

static void *add_a_line(void *unused) { return fputs("line\n", stream), NULL; }
static void *close_the_stream(void *unused) { return fclose(stream), NULL; }

// no-use-after-free
CASE(closes_a_log_that_is_in_use) {
    stream = fopen("log.txt", "w");
    together(add_a_line, close_the_stream);
}

static void *write_a_byte(void *unused) { return assert(write(descriptor, "x", 1) == 1), NULL; }
static void *close_the_descriptor(void *unused) { return close(descriptor), NULL; }

// no-panic | fails the assertion
CASE(closes_a_descriptor_that_is_in_use) {
    descriptor = creat("log.txt", 0600);
    together(write_a_byte, close_the_descriptor);
}

static void *count_under_stdout(void *unused) {
    flockfile(stdout), flockfile(stdout);
    printf("%d", ++count);
    return funlockfile(stdout), funlockfile(stdout), NULL;
}

// holds
CASE(locks_a_stream) { together(count_under_stdout, count_under_stdout); }

static void *stream_first(void *unused) {
    flockfile(stdout), pthread_mutex_lock(&mutex);
    return pthread_mutex_unlock(&mutex), funlockfile(stdout), NULL;
}

static void *mutex_first(void *unused) {
    pthread_mutex_lock(&mutex), puts("text");
    return pthread_mutex_unlock(&mutex), NULL;
}

// no-deadlock | waits for lock_of_stdout
CASE(prints_under_a_mutex) { together(stream_first, mutex_first); }

static void *get_a_line(void *unused) {
    char *line = NULL;
    size_t room = 0;
    return assert(getline(&line, &room, stream) == 3 && line[0] == line[1]), NULL;
}

// holds
CASE(gets_whole_lines) {
    write_file("lines.txt", "aa\nbb\n");
    stream = fopen("lines.txt", "r");
    together(get_a_line, get_a_line);
}

static void *take_a_byte(void *source) {
    char letter;
    read((intptr_t)source, &letter, 1);
    return (void *)(intptr_t)letter;
}

// no-panic | fails the assertion
CASE(duplicates_share_a_position) {
    void *letter;
    intptr_t original = open("files.c", O_RDONLY), copy = fcntl(original, F_DUPFD, 0);
    pthread_t first = start(take_a_byte, (void *)original), second = start(take_a_byte, (void *)copy);
    pthread_join(first, &letter), pthread_join(second, NULL);
    assert((intptr_t)letter == '#');
}

static void *expect_the_byte(void *unused) {
    return assert(*(char *)mmap(NULL, 1, PROT_READ, MAP_PRIVATE, descriptor, 0) == 'x'), NULL;
}

// no-panic | fails the assertion
CASE(maps_a_file_before_it_is_written) {
    write_file("page", "?");
    descriptor = open("page", O_RDWR);
    pthread_t writer = start(write_a_byte, NULL), reader = start(expect_the_byte, NULL);
    pthread_join(writer, NULL), pthread_join(reader, NULL);
}

static void *make_the_file(void *unused) { return write_file("go", ""), NULL; }

// nothing-found
CASE(waits_for_a_file) {
    pthread_t maker = start(make_the_file, NULL);
    while (access("go", F_OK)) sched_yield();
    pthread_join(maker, NULL);
}

// holds
CASE(a_reader_sees_what_is_written_at_once) {
    FILE *reader = fopen("cases.h", "r");
    fseek(reader, 0, SEEK_END);
    stream = fdopen(open("cases.h", O_WRONLY | O_APPEND), "a");
    setvbuf(stream, NULL, _IONBF, 0);
    pthread_join(start(add_a_line, NULL), NULL);
    assert(getc(reader) == 'l');
}

static struct stat status;
static void *fill_the_status(void *unused) { return stat("files.c", &status), NULL; }
static void *print_the_status(void *unused) { return writev(1, &(struct iovec){&status, 1}, 1), NULL; }

// no-data-race | status
CASE(the_kernel_uses_a_buffer) { together(fill_the_status, print_the_status); }

// holds
CASE(puts_a_letter_back) {
    assert(getchar() == EOF && ungetc('x', stdin) == 'x');
    together(count_under_stdout, count_under_stdout);
}

// holds
CASE(options_may_follow_operands) {
    char *words[] = {"quadra", "one", "-n", "3", "two", "--", "-v"};
    assert(getopt(7, words, "n:v") == 'n' && !strcmp(optarg, "3") && getopt(7, words, "n:v") == -1);
    assert(optind == 4 && !strcmp(words[4], "one") && !strcmp(words[5], "two") && !strcmp(words[6], "-v"));
}
