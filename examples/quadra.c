// Quadra with pthreads: four players pass cards round a ring until one holds four of a kind.
//
//     cc -pthread quadra.c -o quadra && ./quadra        ten matches of each variant
//     ./quadra four 3                                   three matches of hand of four
//     riffle check quadra.c -- five 1
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { PLAYERS = 4, RANKS = 6, SET = 4, DEALT_TO_A_PILE = 2, CARDS = RANKS * SET, NOBODY = -1 };
// Discarding the rarest rank can go on for ever, so after so many moves each seat collects its own.
enum { GREEDY_MOVES = 16 };

typedef enum { HAND_OF_FIVE, HAND_OF_FOUR } Variant;

// A monitor. Nobody ever holds two piles' locks, so the waits for them cannot close a circle.
typedef struct {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    int cards[DEALT_TO_A_PILE + 1];
    int count;
    bool is_closed;
} Pile;

typedef struct {
    int seat;
    // Ranks, the one held longest first.
    int hand[SET + 1];
    int count;
    int moves;
} Player;

static const char *const names[PLAYERS] = {"Ana", "Beto", "Carla", "Daniel"};
static Variant variant;
static Pile piles[PLAYERS];
static Player players[PLAYERS];
static atomic_int winner;

static int remove_card(int *cards, int *count, int index) {
    int card = cards[index];
    *count -= 1;
    memmove(&cards[index], &cards[index + 1], (*count - index) * sizeof card);
    return card;
}

static int copies_of(const Player *player, int rank) {
    int copies = 0;
    for (int index = 0; index < player->count; index++) copies += player->hand[index] == rank;
    return copies;
}

static int choose_discard(const Player *player) {
    int choice = 0;
    for (int index = 1; index < player->count; index++) {
        int rank = player->hand[index], chosen = player->hand[choice];
        bool is_rarer = copies_of(player, rank) < copies_of(player, chosen);
        if (player->moves < GREEDY_MOVES ? is_rarer : chosen == player->seat + 1) choice = index;
    }
    return choice;
}

// Like `discard`, it gives false if the match is over.
static bool take(Player *player) {
    Pile *pile = &piles[(player->seat + PLAYERS - 1) % PLAYERS];
    pthread_mutex_lock(&pile->mutex);
    while (pile->count == 0 && !pile->is_closed) pthread_cond_wait(&pile->changed, &pile->mutex);
    bool is_open = !pile->is_closed;
    if (is_open) player->hand[player->count++] = remove_card(pile->cards, &pile->count, 0);
    pthread_cond_broadcast(&pile->changed);
    pthread_mutex_unlock(&pile->mutex);
    return is_open;
}

static bool discard(Player *player) {
    Pile *pile = &piles[player->seat];
    int capacity = variant == HAND_OF_FIVE ? DEALT_TO_A_PILE : DEALT_TO_A_PILE + 1;
    int choice = choose_discard(player);
    pthread_mutex_lock(&pile->mutex);
    while (pile->count == capacity && !pile->is_closed) pthread_cond_wait(&pile->changed, &pile->mutex);
    bool is_open = !pile->is_closed;
    if (is_open) pile->cards[pile->count++] = remove_card(player->hand, &player->count, choice);
    pthread_cond_broadcast(&pile->changed);
    pthread_mutex_unlock(&pile->mutex);
    return is_open;
}

// The first claim wins, and wakes everybody who waits at a pile.
static void claim(const Player *player) {
    int nobody = NOBODY;
    if (!atomic_compare_exchange_strong(&winner, &nobody, player->seat)) return;
    for (Pile *pile = piles; pile < piles + PLAYERS; pile++) {
        pthread_mutex_lock(&pile->mutex);
        pile->is_closed = true;
        pthread_cond_broadcast(&pile->changed);
        pthread_mutex_unlock(&pile->mutex);
    }
}

static void *play(void *own) {
    Player *player = own;
    while (copies_of(player, player->hand[0]) < SET) {
        bool has_moved = variant == HAND_OF_FIVE ? take(player) && discard(player) : discard(player) && take(player);
        if (!has_moved) return NULL;
        player->moves++;
    }
    claim(player);
    return NULL;
}

static void deal(void) {
    int deck[CARDS] = {0}, *next = deck;
    for (int card = 0; card < CARDS; card++) {
        int place = rand() % (card + 1);
        deck[card] = deck[place];
        deck[place] = card / SET + 1;
    }
    for (int seat = 0; seat < PLAYERS; seat++) {
        Player *player = &players[seat];
        Pile *pile = &piles[seat];
        *player = (Player){.seat = seat};
        while (player->count < SET) player->hand[player->count++] = *next++;
        pile->count = 0;
        pile->is_closed = false;
        while (pile->count < DEALT_TO_A_PILE) pile->cards[pile->count++] = *next++;
    }
    winner = NOBODY;
}

static double milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static void play_match(int number) {
    pthread_t threads[PLAYERS];
    deal();
    double start = milliseconds();
    for (int seat = 0; seat < PLAYERS; seat++) pthread_create(&threads[seat], NULL, play, &players[seat]);
    for (int seat = 0; seat < PLAYERS; seat++) pthread_join(threads[seat], NULL);
    double time = milliseconds() - start;

    // riffle knows the rules only through assertions.
    int cards = 0;
    for (int seat = 0; seat < PLAYERS; seat++) cards += players[seat].count + piles[seat].count;
    assert(cards == CARDS);
    assert(winner != NOBODY && copies_of(&players[winner], players[winner].hand[0]) == SET);

    printf("Match %2d: %-6s wins in %.2f ms. Moves:", number, names[winner], time);
    for (int seat = 0; seat < PLAYERS; seat++) printf(" %s %d", names[seat], players[seat].moves);
    printf("\n");
}

int main(int count, char **arguments) {
    const char *const variants[] = {[HAND_OF_FIVE] = "five", [HAND_OF_FOUR] = "four"};
    const char *wanted = count > 1 ? arguments[1] : "both";
    int matches = count > 2 ? atoi(arguments[2]) : 10;
    bool is_both = !strcmp(wanted, "both");
    if (matches < 1 || (!is_both && strcmp(wanted, "five") && strcmp(wanted, "four"))) {
        fprintf(stderr, "usage: quadra [five|four|both] [MATCHES]\n");
        return 2;
    }
    srand(time(NULL));
    for (int seat = 0; seat < PLAYERS; seat++) {
        pthread_mutex_init(&piles[seat].mutex, NULL);
        pthread_cond_init(&piles[seat].changed, NULL);
    }
    for (variant = HAND_OF_FIVE; variant <= HAND_OF_FOUR; variant++) {
        if (!is_both && strcmp(wanted, variants[variant])) continue;
        printf("Hand of %s\n", variants[variant]);
        for (int number = 1; number <= matches; number++) play_match(number);
    }
}
