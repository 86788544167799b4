/* The plain way to take a census of greedy at four seats: a table of moves, rotation symmetry, and
 * one deal at a time. It shares no code with riffle, so it also checks riffle's counts.
 *
 *     cc -O3 -march=native -DRANKS=6 -DPILE=2 -DFIVE=1 -DSTRIDE=1 census_peer.c
 *
 * It plays one in STRIDE of the ways to deal the first two seats, and prints its CPU seconds, the
 * classes, the endless ones, the longest and the sum of the lengths. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#define SEATS 4
#define HANDS (RANKS * RANKS * RANKS * RANKS)
#define MAX_CELLS (HANDS * RANKS * RANKS)
#define SET 0x8000
/* Counts of ranks are packed four bits each; adding SPARE sets a top bit where one is over 4. */
#define ONES (0x11111111u >> (32 - 4 * RANKS))
#define SPARE (3 * ONES)
#define OVER (8 * ONES)

/* A seat's hand and the pile on its right. */
typedef struct { uint32_t counts; uint16_t hand; uint8_t pile[PILE]; } Cell;
typedef struct { uint16_t hand[SEATS]; uint8_t pile[PILE][SEATS]; } Table;

static uint16_t moves[HANDS][8]; /* SET | next hand << 3 | discard */
static Cell cells[MAX_CELLS];
static int cell_count, next_alike[MAX_CELLS], last_with[1 << (4 * RANKS)];
static uint64_t classes, endless, longest, length_sum;

static int is_set(int hand) { return hand % ((HANDS - 1) / (RANKS - 1)) == 0; }

static void spell(int number, int digits, int *out) {
    while (digits--) out[digits] = number % RANKS, number /= RANKS;
}

static uint16_t greedy(int hand, int taken) {
    int cards[5], held[RANKS] = {0}, seen = FIVE ? 5 : 4, worst = 0, next = 0;
    spell(hand * RANKS + taken, 5, cards);
    for (int i = 0; i < seen; i++) held[cards[i]]++;
    for (int i = 0; i < seen; i++) if (held[cards[i]] < held[cards[worst]]) worst = i;
    for (int i = 0; i < 5; i++) if (i != worst) next = next * RANKS + cards[i];
    return (is_set(next) ? SET : 0) | next << 3 | cards[worst];
}

static void prepare(void) {
    int piles = PILE == 1 ? RANKS : RANKS * RANKS;
    for (int hand = 0; hand < HANDS; hand++) {
        for (int taken = 0; taken < RANKS; taken++) moves[hand][taken] = greedy(hand, taken);
        for (int pile = 0; pile < piles; pile++) {
            int cards[4 + PILE];
            Cell cell = {.hand = hand};
            spell(hand * piles + pile, 4 + PILE, cards);
            for (int i = 0; i < 4 + PILE; i++) cell.counts += 1u << (4 * cards[i]);
            for (int i = 0; i < PILE; i++) cell.pile[i] = cards[4 + i];
            if (cards[0] > cards[1] || cards[1] > cards[2] || cards[2] > cards[3]) continue;
            if ((cell.counts + SPARE) & OVER) continue;
            cells[++cell_count] = cell; /* 0 ends a list */
            next_alike[cell_count] = last_with[cell.counts];
            last_with[cell.counts] = cell_count;
        }
    }
}

/* The length of a deal, or -1 if it is endless. */
static int play(const int *deal) {
    Table table, mark;
    for (int seat = 0; seat < SEATS; seat++) {
        table.hand[seat] = cells[deal[seat]].hand;
        if (is_set(table.hand[seat])) return 0;
        for (int i = 0; i < PILE; i++) table.pile[i][seat] = cells[deal[seat]].pile[i];
    }
    for (int length = 0, remark_at = 16 * PILE;;) {
        for (int i = 0; i < PILE; i++) {
            uint16_t move[SEATS], any = 0;
            for (int seat = 0; seat < SEATS; seat++)
                any |= move[seat] = moves[table.hand[seat]][table.pile[i][seat]];
            length++;
            if (any & SET) return length;
            for (int seat = 0; seat < SEATS; seat++) {
                table.hand[seat] = move[seat] >> 3;
                table.pile[i][(seat + 1) % SEATS] = move[seat] & 7;
            }
        }
        if (length > 16 * PILE && !memcmp(&table, &mark, sizeof table)) return -1;
        if (length == remark_at) mark = table, remark_at *= 2;
    }
}

/* How many deals this one stands for: 0 unless it is the least of its rotations. */
static int rotations(const int *deal) {
    for (int turn = 1; turn < SEATS; turn++) {
        int order = 0;
        for (int i = 0; i < SEATS && !order; i++) order = deal[(i + turn) % SEATS] - deal[i];
        if (order <= 0) return order ? 0 : turn;
    }
    return SEATS;
}

static void count(const int *deal) {
    int weight = rotations(deal), length = weight ? play(deal) : 0;
    classes += weight;
    if (length < 0) { endless += weight; return; }
    length_sum += (uint64_t)weight * length;
    if ((uint64_t)length > longest) longest = length;
}

int main(void) {
    prepare();
    clock_t start = clock();
    uint64_t pairs = 0;
    for (int a = 1; a <= cell_count; a++)
        for (int b = a; b <= cell_count; b++) {
            uint32_t two = cells[a].counts + cells[b].counts;
            if ((two + SPARE) & OVER || pairs++ % STRIDE) continue;
            for (int c = a; c <= cell_count; c++) {
                uint32_t three = two + cells[c].counts;
                if ((three + SPARE) & OVER) continue;
                for (int d = last_with[4 * ONES - three]; d >= a; d = next_alike[d])
                    count((int[]){a, b, c, d});
            }
        }
    printf("%f %.0f %.0f %.0f %.0f\n", (double)(clock() - start) / CLOCKS_PER_SEC, (double)classes,
           (double)endless, (double)longest, (double)length_sum);
    return 0;
}
