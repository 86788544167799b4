// Functions of libc that call the program, write its memory, allocate, or have state of their own. They are
// linked into it, and are not instrumented.
#define _GNU_SOURCE
#include <errno.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/times.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>

// Hooks of the runtime.
void __tsan_read_range(const void *address, size_t bytes);
void __tsan_write_range(void *address, size_t bytes);

// A program may have its own of the same name.
#define REPLACEABLE __attribute__((weak))

// What flockfile takes. They are here so that a story has names for them.
REPLACEABLE int lock_of_stdin, lock_of_stdout;

// A stable merge sort, as glibc's is.
REPLACEABLE void qsort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *)) {
    if (count < 2) return;
    char *left = items, *middle = left + count / 2 * size, *right = middle, *end = left + count * size;
    qsort(left, count / 2, size, compare);
    qsort(middle, count - count / 2, size, compare);
    char *merged = malloc(count * size);
    for (size_t index = 0; index < count; index++) {
        char **from = right == end || (left < middle && compare(left, right) <= 0) ? &left : &right;
        memcpy(merged + index * size, *from, size);
        *from += size;
    }
    memcpy(items, merged, count * size);
    free(merged);
}

REPLACEABLE void *bsearch(const void *key, const void *items, size_t count, size_t size,
                          int (*compare)(const void *, const void *)) {
    if (count == 0) return NULL;
    const char *middle = (const char *)items + count / 2 * size;
    int order = compare(key, middle);
    if (order < 0) return bsearch(key, items, count / 2, size, compare);
    return order == 0 ? (void *)middle : bsearch(key, middle + size, count - count / 2 - 1, size, compare);
}

// Reads each string that the format prints, so that a race on one is seen.
static void read_strings(const char *format, va_list given) {
    va_list values;
    va_copy(values, given);
    for (const char *next = format; (next = strchr(next, '%')) && next[1];) {
        size_t length = strspn(++next, "#0- +'123456789*.hlLqjzt"), most = SIZE_MAX;
        bool is_long = false;
        for (const char *end = next + length; next < end; next++) {
            is_long |= *next == 'L' || *next == 'l';
            if (*next == '.') most = atoi(next + 1);
            if (*next == '*') {
                int number = va_arg(values, int);
                if (next[-1] == '.') most = number;
            }
        }
        char conversion = *next++;
        if (!conversion || conversion == '$') break;
        if (strchr("aAeEfFgG", conversion)) {
            if (next[-2] == 'L') va_arg(values, long double);
            else va_arg(values, double);
        } else if (conversion != '%' && conversion != 'm') {
            const char *word = va_arg(values, const char *);
            if (conversion == 's' && word && !is_long) __tsan_read_range(word, strnlen(word, most));
        }
    }
    va_end(values);
}

static int print_to(FILE *stream, const char *format, va_list values) {
    read_strings(format, values);
    return vfprintf(stream, format, values);
}

// Of each variable that has been filled, the first byte stands for the rest.
static int note_filled(int count, va_list targets) {
    for (int index = 0; index < count; index++) __tsan_write_range(va_arg(targets, void *), 1);
    return count;
}

// The body of a function that passes its last arguments on as `values`, and again as `again`.
#define PASS_ON(call)          \
    va_list values, again;     \
    va_start(values, format);  \
    va_copy(again, values);    \
    int result = call;         \
    va_end(again);             \
    va_end(values);            \
    return result

REPLACEABLE int printf(const char *format, ...) { PASS_ON(print_to(stdout, format, values)); }
REPLACEABLE int fprintf(FILE *stream, const char *format, ...) { PASS_ON(print_to(stream, format, values)); }
REPLACEABLE int scanf(const char *format, ...) { PASS_ON(note_filled(vscanf(format, values), again)); }
REPLACEABLE int fscanf(FILE *stream, const char *format, ...) { PASS_ON(note_filled(vfscanf(stream, format, values), again)); }
REPLACEABLE int sscanf(const char *text, const char *format, ...) {
    PASS_ON(strlen(text) ? note_filled(vsscanf(text, format, values), again) : vsscanf(text, format, values));
}

static int print_into(char *buffer, size_t room, const char *format, va_list values) {
    read_strings(format, values);
    int length = room == SIZE_MAX ? vsprintf(buffer, format, values) : vsnprintf(buffer, room, format, values);
    if (length >= 0) __tsan_write_range(buffer, (size_t)length < room ? (size_t)length + 1 : room);
    return length;
}

REPLACEABLE int snprintf(char *buffer, size_t room, const char *format, ...) { PASS_ON(print_into(buffer, room, format, values)); }
REPLACEABLE int sprintf(char *buffer, const char *format, ...) { PASS_ON(print_into(buffer, SIZE_MAX, format, values)); }

REPLACEABLE int asprintf(char **result, const char *format, ...) {
    va_list values, again;
    va_start(values, format);
    va_copy(again, values);
    int length = vsnprintf(NULL, 0, format, values);
    if (length >= 0) vsprintf(*result = malloc(length + 1), format, again);
    va_end(again);
    va_end(values);
    return length;
}

static int print_to_descriptor(int descriptor, const char *format, va_list values, va_list again) {
    int length = vsnprintf(NULL, 0, format, values);
    if (length < 0) return length;
    char text[length + 1];
    return write(descriptor, text, print_into(text, sizeof text, format, again));
}

REPLACEABLE int dprintf(int descriptor, const char *format, ...) { PASS_ON(print_to_descriptor(descriptor, format, values, again)); }

// The output of a run is bytes, so wide text is written as UTF-8.
REPLACEABLE int vfwprintf(FILE *stream, const wchar_t *format, va_list given) {
    // vswprintf does not tell how much room it needs.
    for (size_t room = 256; room <= 1 << 20; room *= 16) {
        wchar_t text[room];
        va_list values;
        va_copy(values, given);
        int length = vswprintf(text, room, format, values);
        va_end(values);
        if (length >= 0) return fprintf(stream, "%ls", text) < 0 ? -1 : length;
    }
    return -1;
}

REPLACEABLE int wprintf(const wchar_t *format, ...) { PASS_ON(vfwprintf(stdout, format, values)); }
REPLACEABLE int fwprintf(FILE *stream, const wchar_t *format, ...) { PASS_ON(vfwprintf(stream, format, values)); }
REPLACEABLE int fputws(const wchar_t *text, FILE *stream) { return fprintf(stream, "%ls", text); }
REPLACEABLE wint_t fputwc(wchar_t letter, FILE *stream) { return fprintf(stream, "%lc", letter) < 0 ? WEOF : letter; }
REPLACEABLE wint_t putwc(wchar_t letter, FILE *stream) { return fputwc(letter, stream); }
REPLACEABLE wint_t putwchar(wchar_t letter) { return fputwc(letter, stdout); }
REPLACEABLE int fwide(FILE *stream, int mode) { return mode; }

// `cause` is a value of errno, or 0 for none.
static void complain(int cause, const char *format, va_list values) {
    if (format) print_to(stderr, format, values);
    fprintf(stderr, "%s%s\n", format && cause ? ": " : "", cause ? strerror(cause) : "");
}

#define COMPLAIN(cause)              \
    va_list values;                  \
    va_start(values, format);        \
    complain(cause, format, values); \
    va_end(values)

REPLACEABLE void warn(const char *format, ...) { COMPLAIN(errno); }
REPLACEABLE void warnx(const char *format, ...) { COMPLAIN(0); }
REPLACEABLE void err(int status, const char *format, ...) { COMPLAIN(errno), exit(status); }
REPLACEABLE void errx(int status, const char *format, ...) { COMPLAIN(0), exit(status); }

// No other thread comes between the letters of a line.
REPLACEABLE ssize_t getline(char **line, size_t *room, FILE *stream) {
    size_t length = 0;
    for (int letter = 0; letter != '\n' && (letter = length ? getc_unlocked(stream) : getc(stream)) != EOF;) {
        if (!*line || length + 2 > *room) *line = realloc(*line, *room = 2 * length + 120);
        (*line)[length++] = letter;
        (*line)[length] = 0;
    }
    return length ? (ssize_t)length : -1;
}

static char *state_of_strtok;

REPLACEABLE char *strtok(char *text, const char *separators) {
    __tsan_write_range(&state_of_strtok, sizeof state_of_strtok);
    return strtok_r(text, separators, &state_of_strtok);
}

static struct tm state_of_localtime;
static char state_of_asctime[26];

REPLACEABLE struct tm *localtime(const time_t *time) { return localtime_r(time, &state_of_localtime); }
REPLACEABLE struct tm *gmtime(const time_t *time) { return gmtime_r(time, &state_of_localtime); }
REPLACEABLE char *asctime(const struct tm *date) { return asctime_r(date, state_of_asctime); }
REPLACEABLE char *ctime(const time_t *time) { return ctime_r(time, state_of_asctime); }

// The real counts differ from run to run, so these have only the virtual time.
REPLACEABLE int getrusage(__rusage_who_t who, struct rusage *usage) {
    clock_t used = clock();
    __tsan_write_range(usage, sizeof *usage);
    *usage = (struct rusage){.ru_utime = {used / CLOCKS_PER_SEC, used % CLOCKS_PER_SEC}};
    return 0;
}

REPLACEABLE clock_t times(struct tms *usage) {
    clock_t ticks = clock() / (CLOCKS_PER_SEC / sysconf(_SC_CLK_TCK));
    if (usage) {
        __tsan_write_range(usage, sizeof *usage);
        *usage = (struct tms){.tms_utime = ticks};
    }
    return ticks;
}

REPLACEABLE char *optarg;
REPLACEABLE int optind = 1, opterr = 1, optopt;

static char *rest_of_word;

// So many operands have been moved to the end.
static int operands;

static void move_operand(int count, char **words) {
    char *operand = words[optind];
    for (int index = optind; index + 1 < count; index++) words[index] = words[index + 1];
    words[count - 1] = operand;
    operands++;
}

// Whether the word at optind is an option. As in glibc, options may follow operands, unless `letters` begins with +.
static bool comes_to_an_option(int count, char **words, const char *letters) {
    while (optind < count - operands && (words[optind][0] != '-' || !words[optind][1])) {
        if (*letters == '+') return false;
        move_operand(count, words);
    }
    if (optind < count - operands && strcmp(words[optind], "--")) return true;
    if (optind < count - operands) optind++;
    while (optind < count - operands) move_operand(count, words);
    operands = 0;
    return false;
}

REPLACEABLE int getopt(int count, char *const words[], const char *options) {
    if (!rest_of_word || !*rest_of_word) {
        if (!comes_to_an_option(count, (char **)words, options)) return -1;
        rest_of_word = words[optind++] + 1;
    }
    options += *options == '+';
    const char *known = (optopt = *rest_of_word++) == ':' ? NULL : strchr(options, optopt);
    if (!known) return '?';
    if (known[1] != ':') return optopt;
    optarg = *rest_of_word ? rest_of_word : optind < count - operands ? words[optind++] : NULL;
    rest_of_word = NULL;
    return optarg ? optopt : *options == ':' ? ':' : '?';
}

// The option that `length` letters of `name` spell, or else the only one that they begin.
static const struct option *find_option(const struct option *options, const char *name, size_t length) {
    const struct option *found = NULL;
    int matches = 0;
    for (; options->name; options++) {
        if (strncmp(options->name, name, length)) continue;
        if (!options->name[length]) return options;
        found = options, matches++;
    }
    return matches == 1 ? found : NULL;
}

REPLACEABLE int getopt_long(int count, char *const words[], const char *letters, const struct option *options, int *index) {
    if (rest_of_word && *rest_of_word) return getopt(count, words, letters);
    if (!comes_to_an_option(count, (char **)words, letters)) return -1;
    if (words[optind][1] != '-') return getopt(count, words, letters);
    char *name = words[optind++] + 2, *value = strchr(name, '=');
    const struct option *option = find_option(options, name, strcspn(name, "="));
    if (!option || (value && option->has_arg == no_argument)) return '?';
    optarg = value ? value + 1 : NULL;
    if (!optarg && option->has_arg == required_argument) {
        if (optind >= count - operands) return *letters == ':' ? ':' : '?';
        optarg = words[optind++];
    }
    if (index) *index = option - options;
    if (!option->flag) return option->val;
    *option->flag = option->val;
    return 0;
}
