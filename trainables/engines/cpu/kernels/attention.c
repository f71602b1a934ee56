// Attention over sentences that lie end to end, so that no padding is computed, masked or copied.
// One head of one sentence is worked at a time, in the cache, and its queries in blocks. A block's weights are laid out
// as [keys, queries], so that a softmax runs down the lanes of vectors. The backward pass computes them again.

#include "numbers.h"

#if defined(__AVX512F__)
#define LANES 16
#define PLACES(n) FOUR(n), FOUR(n + 2), FOUR(n + 4), FOUR(n + 6)
#elif defined(__AVX__)
#define LANES 8
#define PLACES(n) FOUR(n), FOUR(n + 2)
#else
#define LANES 4
#define PLACES(n) FOUR(n)
#endif
#define BLOCK (2 * LANES)
typedef float Vector __attribute__((vector_size(LANES * sizeof(float)), may_alias));

// The lanes of two vectors in turn, from the nth on.
#define FOUR(n) n, n + LANES, n + 1, n + 1 + LANES
#ifdef __clang__
#define INTERLEAVE(a, b, n) __builtin_shufflevector(a, b, PLACES(n))
#else
#define INTERLEAVE(a, b, n) __builtin_shuffle(a, b, (int __attribute__((vector_size(sizeof(Vector))))){PLACES(n)})
#endif

typedef struct {
    long sentences, heads, width, longest, causal;
    const int64_t *query_starts, *key_starts;  // of each sentence's rows, and last their end
    Number *queries, *keys;  // projections without their bias; in a row, the values follow the keys
    long query_stride, key_stride;
    const float *bias;  // of queries, keys and values
    Dropout dropout;
} Attention;

// One thread's matrices. Their rows and columns are padded with zeros to whole vectors.
typedef struct {
    long columns;
    float *keys, *values, *by_keys, *by_values;  // [keys, columns]
    float *weights, *gradients;  // [keys, BLOCK]
    float *queries, *mixed, *turned;  // [BLOCK, columns], and the transpose of either
} Scratch;

INLINE long padded(long count, long multiple) { return (count + multiple - 1) / multiple * multiple; }
INLINE long least(long a, long b) { return a < b ? a : b; }

static Scratch new_scratch(const Attention *a) {
    long columns = padded(a->width, LANES), keys = padded(a->longest, LANES);
    long tall = keys * columns, narrow = keys * BLOCK, block = BLOCK * columns;
    float *at = aligned_alloc(sizeof(Vector), (4 * tall + 2 * narrow + 3 * block) * sizeof(float));
    float *weights = at + 4 * tall, *queries = weights + 2 * narrow;
    return (Scratch){columns, at, at + tall, at + 2 * tall, at + 3 * tall, weights, weights + narrow,
                     queries, queries + block, queries + 2 * block};
}

// A matmul of small matrices: into[m, n] (+)= left[m, k] right[k, n]. `left` has any strides.
typedef struct { float *into; const float *left, *right; long down, across, stride, k; int adds; } Matmul;

INLINE void tile(Matmul p, long row, long column, const int rows, const int vectors) {
    Vector sums[8][2];
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < vectors; j++)
            sums[i][j] = p.adds ? ((Vector *)(p.into + (row + i) * p.stride + column))[j] : (Vector){0};
    for (long k = 0; k < p.k; k++)
        for (int i = 0; i < rows; i++)
            for (int j = 0; j < vectors; j++)
                sums[i][j] += p.left[(row + i) * p.down + k * p.across] * ((Vector *)(p.right + k * p.stride + column))[j];
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < vectors; j++) ((Vector *)(p.into + (row + i) * p.stride + column))[j] = sums[i][j];
}

INLINE void multiply(Matmul p, long m, long n) {
    long row, column = 0;
    for (; column + BLOCK <= n; column += BLOCK)
        for (row = 0; row < m; row += 4) tile(p, row, column, 4, 2);
    if (column < n) {
        for (row = 0; row + 4 < m; row += 8) tile(p, row, column, 8, 1);
        if (row < m) tile(p, row, column, 4, 1);
    }
}

// A square of LANES rows, into rows of BLOCK. Interleaving its upper half with its lower, again and again, transposes it.
INLINE void transpose(float *into, const float *from, long stride) {
    Vector square[LANES], next[LANES];
    for (int row = 0; row < LANES; row++) square[row] = *(Vector *)(from + row * stride);
    _Pragma("GCC unroll 4") for (int done = 1; done < LANES; done *= 2) {
        for (int row = 0; row < LANES / 2; row++) {
            next[2 * row] = INTERLEAVE(square[row], square[row + LANES / 2], 0);
            next[2 * row + 1] = INTERLEAVE(square[row], square[row + LANES / 2], LANES / 2);
        }
        for (int row = 0; row < LANES; row++) square[row] = next[row];
    }
    for (int row = 0; row < LANES; row++) *(Vector *)(into + row * BLOCK) = square[row];
}

// into[keys, queries] = by_key[keys, columns] times the transpose of by_query[queries, columns]
static void compare(Scratch s, float *into, const float *by_key, const float *by_query, long keys, long lanes, long width) {
    for (long first = 0; first < lanes; first += LANES)
        for (long n = 0; n < width; n += LANES)
            transpose(s.turned + n * BLOCK + first, by_query + first * s.columns + n, s.columns);
    multiply((Matmul){into, by_key, s.turned, s.columns, 1, BLOCK, width, 0}, keys, lanes);
}

// into[queries, columns] = the transpose of weights[keys, queries] times by_key[keys, columns]
static void mix(Scratch s, float *into, const float *weights, const float *by_key, long keys, long queries) {
    multiply((Matmul){into, weights, by_key, 1, BLOCK, s.columns, keys, 0}, queries, s.columns);
}

// into[keys, columns] += weights[keys, queries] times by_query[queries, columns]
static void spread(Scratch s, float *into, const float *weights, const float *by_query, long keys, long queries) {
    multiply((Matmul){into, weights, by_query, BLOCK, 1, s.columns, queries, 1}, keys, s.columns);
}

// It also fetches the next head's columns, which the processor would not foresee.
INLINE void load(Scratch s, float *restrict into, const Number *restrict from, long stride, long rows, long width,
                 const float *restrict bias, float scale) {
    if (width < s.columns) memset(into, 0, rows * s.columns * sizeof(float));
    memset(into + rows * s.columns, 0, (padded(rows, LANES) - rows) * s.columns * sizeof(float));
    for (long row = 0; row < rows; row++) {
        for (long n = 0; n < width; n += 64 / sizeof(Number)) __builtin_prefetch(from + row * stride + width + n, 0, 2);
        for (long n = 0; n < width; n++)
            into[row * s.columns + n] = (widen(from[row * stride + n]) + (bias ? bias[n] : 0)) * scale;
    }
}

INLINE void store(Scratch s, Number *restrict into, const float *restrict from, long stride, long rows, long width,
                  float *restrict sums, float scale) {
    for (long row = 0; row < rows; row++)
        for (long n = 0; n < width; n++) {
            into[row * stride + n] = narrow(from[row * s.columns + n] * scale);
            if (sums) sums[n] += from[row * s.columns + n] * scale;
        }
}

// Over the keys, for one vector of queries. Its first query sees keys up to `reach`, and each later one a key more.
INLINE void softmax(float *restrict scores, long keys, long reach) {
    float highest[LANES], totals[LANES];
    for (int q = 0; q < LANES; q++) highest[q] = scores[q], totals[q] = 0;
    for (long key = reach + 1; key < keys; key++)
        for (long q = 0; q < least(key - reach, LANES); q++) scores[key * BLOCK + q] = -1e30f;
    for (long key = 0; key < keys; key++)
        _Pragma("omp simd") for (int q = 0; q < LANES; q++) highest[q] = fmaxf(highest[q], scores[key * BLOCK + q]);
    for (long key = 0; key < keys; key++)
        _Pragma("omp simd") for (int q = 0; q < LANES; q++)
            totals[q] += scores[key * BLOCK + q] = exponential(scores[key * BLOCK + q] - highest[q]);
    for (int q = 0; q < LANES; q++) totals[q] = 1 / totals[q];
    for (long key = 0; key < keys; key++)
        _Pragma("omp simd") for (int q = 0; q < LANES; q++) scores[key * BLOCK + q] *= totals[q];
}

// Each weight of a batch has a place of its own: `place` is that of the first query's first key.
INLINE void drop(float *restrict weights, long keys, Dropout dropout, uint32_t place, uint32_t longest) {
    for (long key = 0; key < keys && dropout.threshold; key++)
        _Pragma("omp simd") for (uint32_t q = 0; q < LANES; q++)
            weights[key * BLOCK + q] *= dropout_factor(dropout, place + q * longest + key);
}

// `gradients` turns from the gradient of the dropped weights into that of the scores.
INLINE void softmax_back(float *restrict gradients, const float *restrict weights, long keys) {
    float means[LANES] = {0};
    for (long key = 0; key < keys; key++)
        _Pragma("omp simd") for (int q = 0; q < LANES; q++) means[q] += gradients[key * BLOCK + q] * weights[key * BLOCK + q];
    for (long key = 0; key < keys; key++)
        _Pragma("omp simd") for (int q = 0; q < LANES; q++)
            gradients[key * BLOCK + q] = (gradients[key * BLOCK + q] - means[q]) * weights[key * BLOCK + q];
}

// Forward, it writes `mixed`. With `by_bias` it goes backward: `mixed` is a gradient, and the projections become theirs.
INLINE void one_head(const Attention *a, Scratch s, long sentence, long head, Number *mixed, float *by_bias) {
    long width = a->width, dim = a->heads * width, own = head * width;
    long start = a->query_starts[sentence], end = a->query_starts[sentence + 1];
    long all_keys = a->key_starts[sentence + 1] - a->key_starts[sentence];
    Number *keys_at = a->keys + a->key_starts[sentence] * a->key_stride + own;
    float scale = 1 / sqrtf(width);
    load(s, s.keys, keys_at, a->key_stride, all_keys, width, a->bias + dim + own, 1);
    load(s, s.values, keys_at + dim, a->key_stride, all_keys, width, a->bias + 2 * dim + own, 1);
    if (by_bias) {
        memset(s.by_keys, 0, padded(all_keys, 4) * s.columns * sizeof(float));
        memset(s.by_values, 0, padded(all_keys, 4) * s.columns * sizeof(float));
    }
    for (long row = start; row < end; row += BLOCK) {
        long queries = least(BLOCK, end - row), lanes = padded(queries, LANES);
        long keys = a->causal ? row - start + queries : all_keys;
        Number *queries_at = a->queries + row * a->query_stride + own, *mixed_at = mixed + row * dim + own;
        load(s, s.queries, queries_at, a->query_stride, queries, width, a->bias + own, scale);
        compare(s, s.weights, s.keys, s.queries, keys, lanes, width);
        if (by_bias) {
            load(s, s.mixed, mixed_at, dim, queries, width, NULL, 1);
            compare(s, s.gradients, s.values, s.mixed, keys, lanes, width);
        }
        for (long first = 0; first < lanes; first += LANES) {
            uint32_t place = (head * a->query_starts[a->sentences] + row + first) * a->longest;
            softmax(s.weights + first, keys, a->causal ? row - start + first : keys);
            if (by_bias) {
                drop(s.gradients + first, keys, a->dropout, place, a->longest);
                softmax_back(s.gradients + first, s.weights + first, keys);
            }
            drop(s.weights + first, keys, a->dropout, place, a->longest);
        }
        if (by_bias) {
            spread(s, s.by_values, s.weights, s.mixed, keys, queries);
            spread(s, s.by_keys, s.gradients, s.queries, keys, queries);
            mix(s, s.mixed, s.gradients, s.keys, keys, queries);
            store(s, queries_at, s.mixed, a->query_stride, queries, width, by_bias + own, scale);
        } else {
            mix(s, s.mixed, s.weights, s.values, keys, queries);
            store(s, mixed_at, s.mixed, dim, queries, width, NULL, 1);
        }
    }
    if (by_bias) {
        store(s, keys_at, s.by_keys, a->key_stride, all_keys, width, by_bias + dim + own, 1);
        store(s, keys_at + dim, s.by_values, a->key_stride, all_keys, width, by_bias + 2 * dim + own, 1);
    }
}

void attend(long parts, const Attention *a, Number *mixed) {
    FOR_EACH_PART {
        Scratch s = new_scratch(a);
        FOR_ITS_SHARE(n, a->sentences * a->heads) one_head(a, s, n / a->heads, n % a->heads, mixed, NULL);
        free(s.keys);
    }
}

void attend_back(long parts, const Attention *a, Number *gradient, float *by_bias) {
    FOR_EACH_PART {
        Scratch s = new_scratch(a);
        float sums[3 * a->heads * a->width];
        memset(sums, 0, sizeof sums);
        FOR_ITS_SHARE(n, a->sentences * a->heads) one_head(a, s, n / a->heads, n % a->heads, gradient, sums);
        IN_ORDER add_to(by_bias, sums, 3 * a->heads * a->width);
        free(s.keys);
    }
}
