// What translated kernels, which are C, share with the driver that launches them.
#pragma once

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// One thread of a block. The first four fields are the special registers of those names.
typedef struct Lane {
    uint32_t tid[3], ntid[3], ctaid[3], nctaid[3];
    uint32_t number;          // within its warp
    char* shared;             // the block's shared memory
    uint32_t dynamic_shared;  // where the part that the launch asked for starts in it

    void (*wait_for_block)(struct Lane*);
    // Waits for the lanes of a mask. Then `offers` has their values, and `met` those that came.
    void (*meet)(struct Lane*, uint32_t mask, uint64_t offer);
    const uint64_t* offers;
    uint32_t met;
} Lane;

typedef struct {
    void (*run)(Lane*, void** parameters);
    int waits;  // whether its lanes wait for each other, and so need stacks of their own
    uint32_t shared_bytes;
    uint64_t word_parameters;  // a bit for each parameter that may start with a pointer
} Kernel;

static inline void fail(const char* fault) {
    fprintf(stderr, "software driver: %s\n", fault);
    abort();
}

#ifndef __cplusplus

// A GPU's atomics order nothing else, so they must not hide a race from the sanitizer.
#define RELAXED_LOAD(at) __atomic_load_n(at, __ATOMIC_RELAXED)
#define RELAXED_EXCHANGE(at, expected, updated) \
    __atomic_compare_exchange(at, expected, updated, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED)

#define FLOAT_BITS(name, Float, Bits)                               \
    static inline Float name##_from_bits(Bits bits) {               \
        return (union { Bits bits; Float value; }){bits}.value;     \
    }                                                               \
    static inline Bits name##_to_bits(Float value) {                \
        return (union { Float value; Bits bits; }){value}.bits;     \
    }
FLOAT_BITS(f16, _Float16, uint16_t)
FLOAT_BITS(f32, float, uint32_t)
FLOAT_BITS(f64, double, uint64_t)

static inline void* aligned(char* address, size_t bytes) {
    if ((uintptr_t)address % bytes) fail("a kernel used a misaligned address");
    return address;
}

static inline float flush_subnormal(float value) {
    return fabsf(value) < 0x1p-126f ? copysignf(0, value) : value;
}

static inline uint64_t low_bits(int count) { return count < 64 ? (1ull << count) - 1 : ~0ull; }

static inline int bit_length(uint64_t word) { return word ? 64 - __builtin_clzll(word) : 0; }

// A float that is too large for an integer of so many bits becomes the nearest that fits.
static inline uint64_t saturated_unsigned(double value, int bits) {
    return value >= ldexp(1, bits) ? low_bits(bits) : value > 0 ? (uint64_t)value : 0;
}

static inline uint64_t saturated_signed(double value, int bits) {
    if (value <= -ldexp(1, bits - 1)) return ~low_bits(bits - 1);
    return value < 0 ? -(uint64_t)-value : saturated_unsigned(value, bits - 1);
}

static inline uint64_t reversed_bits(uint64_t word) {
    uint64_t reversed = 0;
    for (int i = 0; i < 64; i++, word >>= 1) reversed = reversed << 1 | (word & 1);
    return reversed;
}

// Each nibble of `choices` picks one of the eight bytes or, with its high bit, that byte's sign.
static inline uint32_t permuted_bytes(uint32_t low, uint32_t high, uint32_t choices) {
    uint32_t result = 0;
    for (int i = 0; i < 4; i++, choices >>= 4) {
        const int8_t byte = (choices & 4 ? high : low) >> 8 * (choices & 3);
        result |= (uint32_t)(uint8_t)(choices & 8 ? byte >> 7 : byte) << 8 * i;
    }
    return result;
}

enum { UP, DOWN, BFLY, IDX };

// The lane that a shuffle reads, or -1 if that lies outside its segment of the warp.
static inline int source_lane(int lane, int mode, uint32_t operand, uint32_t segments) {
    const int step = operand & 31, segment_mask = segments >> 8 & 31;
    const int first = lane & segment_mask, limit = first | (segments & 31 & ~segment_mask);
    if (mode == UP) return lane - step >= limit ? lane - step : -1;
    const int source = mode == DOWN   ? lane + step
                       : mode == BFLY ? lane ^ step
                                      : first | (step & ~segment_mask);
    return source <= limit ? source : -1;
}

// Makes an offer to the lanes of a mask, and gives those whose offer is the wanted one.
static inline uint32_t lanes_offering(Lane* lane, uint32_t mask, uint64_t offer, uint64_t wanted) {
    lane->meet(lane, mask, offer);
    uint32_t lanes = 0;
    for (int i = 0; i < 32; i++) lanes |= (uint32_t)(lane->offers[i] == wanted) << i;
    return lanes & lane->met;
}

#endif
