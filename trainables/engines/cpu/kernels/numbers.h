// What the kernels share. They compute in fp32, and a Number is what a matmul takes and gives.

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#if defined(__AVX512F__) && !defined(__clang__)
#pragma GCC target("prefer-vector-width=512")
#endif
#define INLINE static inline __attribute__((always_inline))

typedef union { float value; uint32_t bits; } Float;

#ifdef BF16
typedef uint16_t Number;
INLINE float widen(Number number) { return (Float){.bits = (uint32_t)number << 16}.value; }
INLINE Number narrow(float value) {  // to the nearest, and a tie to the even one
    uint32_t bits = (Float){value}.bits;
    return (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}
#else
typedef float Number;
INLINE float widen(Number number) { return number; }
INLINE Number narrow(float value) { return value; }
#endif

// e^x for x <= 0, in a form that vectorises. Below e^-40 it is 0, since denormal numbers would slow the matmuls.
INLINE float exponential(float x) {
    float twos = fmaxf(x, -40) * 1.44269504f;
    int32_t whole = (int32_t)(twos - 0.5f);
    float r = (twos - whole) * 0.693147181f;
    float series = 1 + r * (1 + r * (0.5f + r * (1 / 6.f + r * (1 / 24.f + r * (1 / 120.f + r * (1 / 720.f))))));
    return series * (Float){.bits = (uint32_t)(whole + 127) << 23 & -(x > -40)}.value;
}

// Dropout is a hash of a key and a value's place, so the backward pass finds it again without a stored mask.
typedef struct { uint32_t first_key, second_key, threshold; float scale; } Dropout;

INLINE float dropout_factor(Dropout dropout, uint32_t place) {
    if (!dropout.threshold) return 1;
    uint32_t hash = place + dropout.first_key;
    hash = (hash ^ hash >> 16) * 0x21f0aaad;
    hash = (hash ^ hash >> 15 ^ dropout.second_key) * 0x735a2d97;
    hash = (hash ^ hash >> 15) * 0x9e3779b1;
    return hash >= dropout.threshold ? dropout.scale : 0;
}

// Each thread takes one part of the work. Sums over the parts are made IN_ORDER, so that a run repeats exactly.
#define FOR_EACH_PART \
    _Pragma("omp parallel for ordered schedule(static, 1) num_threads(parts)") for (long part = 0; part < parts; part++)
#define FOR_ITS_SHARE(item, count) for (long item = (count) * part / parts; item < (count) * (part + 1) / parts; item++)
#define IN_ORDER _Pragma("omp ordered")

INLINE void add_to(float *restrict sums, const float *restrict values, long count) {
    for (long n = 0; n < count; n++) sums[n] += values[n];
}
