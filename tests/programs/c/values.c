// Accesses that no sanitizer shows: structs that calls pass by value, and what libc does.
#include "cases.h"
#include <stdarg.h>

typedef struct { int rank, suit; } Card;
typedef struct { Card cards[6]; } Hand;
typedef struct { Card cards[500]; } Shoe;
typedef struct { double x, y; } Spot;

static Card table, piles[2];
static Hand hand;
static Shoe shoe;
static Spot spot;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static Card card_of(int rank) { return (Card){rank, rank}; }
static Hand hand_of(int rank) { return (Hand){{{rank, 0}}}; }
static Spot spot_of(double x) { return (Spot){x, -x}; }
static int rank_of(Card card) { return card.rank; }
static int first_of(Shoe cards) { return cards.cards[0].rank; }

static void *lay(void *unused) { return table = card_of(3), NULL; }
static void *look(void *unused) { return rank_of(table), NULL; }
static void *deal(void *unused) { return hand = hand_of(3), NULL; }
static void *cut(void *unused) { return shoe.cards[499].suit = 1, NULL; }
static void *peek(void *unused) { return first_of(shoe), NULL; }

// no-data-race | writes table.rank
CASE(small_result) { together(lay, lay); }

// no-data-race | reads table.rank
CASE(small_argument) { together(lay, look); }

// no-data-race
CASE(large_result) { together(deal, deal); }

// no-data-race | shoe.cards[499].suit
CASE(huge_argument) { together(cut, peek); }

static void *look_at(void *card) { return rank_of(*(Card *)card), NULL; }

// no-data-race | card.rank
CASE(local_result) {
    Card card = card_of(1);
    pthread_t other = start(look_at, &card);
    card = card_of(2);
    pthread_join(other, NULL);
}

static void *expect_a_card(void *unused) { return assert(rank_of(table) == 3), NULL; }

// no-panic, no-data-race
CASE(assertion_behind_the_race) { together(lay, expect_a_card); }

static void *move_locked(void *unused) {
    pthread_mutex_lock(&lock);
    spot = spot_of(spot.x + 0.5);
    piles[1] = card_of(rank_of(piles[1]) + 1);
    pthread_mutex_unlock(&lock);
    return NULL;
}

static void *lay_beside(void *unused) { return piles[0] = card_of(7), move_locked(NULL); }

// holds
CASE(values_arrive_whole) {
    together(move_locked, lay_beside);
    assert(spot.x == 1 && spot.y == -1 && piles[0].suit == 7 && piles[1].suit == 2);
}

static char line[40] = "12";
static unsigned seed;
static struct timespec finish;

static void note(const char *format, ...) {
    va_list values;
    va_start(values, format);
    vsnprintf(line, sizeof line, format, values);
    va_end(values);
}

static void *log_a_move(void *unused) { return note("%d", 3), NULL; }
static void *parse(void *unused) { return atoi(line) ? NULL : line; }
static void *draw(void *unused) { return rand_r(&seed), NULL; }
static void *stop_the_clock(void *unused) { return clock_gettime(CLOCK_MONOTONIC, &finish), NULL; }
static void *find_the_date(void *unused) { return localtime(&(time_t){0}); }

// no-data-race | line[0]
CASE(logged_and_parsed) { together(log_a_move, parse); }

// no-data-race | seed
CASE(shared_seed) { together(draw, draw); }

// no-data-race | finish.tv_sec
CASE(shared_time) { together(stop_the_clock, stop_the_clock); }

// no-data-race | state_of_localtime
CASE(shared_date) { together(find_the_date, find_the_date); }

static void *add_one(void *count) { return ++*(int *)count, NULL; }

// no-data-race | writes second
CASE(blocks_that_share_a_place) {
    if (seed) {
        int first[16] = {0};
        add_one(first);
    } else {
        int second[16] = {0};
        pthread_t other = start(add_one, second);
        add_one(second);
        pthread_join(other, NULL);
    }
}
