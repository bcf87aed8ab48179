// The vocabulary of CUDA device code, for g++. What is missing here does not compile.
#pragma once

#include "runtime.h"

// Flattening matters: g++ does not instrument a struct that a call reads or returns in place.
#define __global__ __attribute__((flatten, noinline))
#define __device__
#define __host__
#define __constant__ const
#define __forceinline__ inline
#define __align__(bytes) __attribute__((aligned(bytes)))
// __shared__ and __launch_bounds__ are beyond a macro: translate.py rewrites them.

#define threadIdx (emu::thread_index())
#define blockIdx (emu::block_index())
#define blockDim (emu::block_size())
#define gridDim (emu::grid_size())

constexpr int warpSize = emu::WARP_SIZE;

struct alignas(8) uint2 {
    unsigned x, y;
};

struct alignas(16) uint4 {
    unsigned x, y, z, w;
};

struct alignas(16) ulonglong2 {
    unsigned long long x, y;
};

// Barriers

inline void __syncthreads(emu::Site site = emu::caller()) {
    emu::barrier(false, site);
}

inline int __syncthreads_count(int predicate, emu::Site site = emu::caller()) {
    return emu::barrier(predicate, site);
}

inline int __syncthreads_or(int predicate, emu::Site site = emu::caller()) {
    return emu::barrier(predicate, site) != 0;
}

// Warp operations

namespace emu {

template <class T>
u64 bits_of(T value) {
    static_assert(sizeof(T) <= sizeof(u64));
    u64 bits = 0;
    __builtin_memcpy(&bits, &value, sizeof(T));
    return bits;
}

template <class T>
T shuffle(unsigned mask, T value, unsigned source, Site site) {
    // As in CUDA, a lane that would read beyond the warp keeps its own value.
    const unsigned source_lane = source < WARP_SIZE ? source : lane();
    const u64 bits = warp_collective(WarpOp::SHUFFLE, mask, bits_of(value), source_lane, site);
    __builtin_memcpy(&value, &bits, sizeof(T));
    return value;
}

}  // namespace emu

inline void __syncwarp(unsigned mask = ~0u, emu::Site site = emu::caller()) {
    emu::warp_collective(emu::WarpOp::SYNC, mask, 0, 0, site);
}

template <class T>
T __shfl_sync(unsigned mask, T value, int source, emu::Site site = emu::caller()) {
    return emu::shuffle(mask, value, source % emu::WARP_SIZE, site);
}

template <class T>
T __shfl_xor_sync(unsigned mask, T value, int flip, emu::Site site = emu::caller()) {
    return emu::shuffle(mask, value, emu::lane() ^ flip, site);
}

template <class T>
T __shfl_down_sync(unsigned mask, T value, unsigned delta, emu::Site site = emu::caller()) {
    return emu::shuffle(mask, value, emu::lane() + delta, site);
}

template <class T>
T __shfl_up_sync(unsigned mask, T value, unsigned delta, emu::Site site = emu::caller()) {
    return emu::shuffle(mask, value, emu::lane() - delta, site);
}

inline unsigned __ballot_sync(unsigned mask, int predicate, emu::Site site = emu::caller()) {
    return emu::warp_collective(emu::WarpOp::BALLOT, mask, predicate != 0, 0, site);
}

inline int __any_sync(unsigned mask, int predicate, emu::Site site = emu::caller()) {
    return __ballot_sync(mask, predicate, site) != 0;
}

inline int __all_sync(unsigned mask, int predicate, emu::Site site = emu::caller()) {
    return __ballot_sync(mask, predicate, site) == mask;
}

template <class T>
unsigned __match_any_sync(unsigned mask, T value, emu::Site site = emu::caller()) {
    return emu::warp_collective(emu::WarpOp::MATCH, mask, emu::bits_of(value), 0, site);
}

inline unsigned __reduce_add_sync(unsigned mask, unsigned value, emu::Site site = emu::caller()) {
    return emu::warp_collective(emu::WarpOp::ADD, mask, value, 0, site);
}

// Atomics

namespace emu {

// Not instrumented, or the update would be taken for a plain read and a plain write.
template <class T, class Update>
[[gnu::no_sanitize("thread"), gnu::noinline]] T atomic(T* address, Update update) {
    before_atomic(address, sizeof(T), __builtin_return_address(0));
    const T old = *address;
    *address = update(old);
    return old;
}

}  // namespace emu

#define EMU_ATOMIC(T, name, result)                                  \
    inline T name(T* address, T value) {                             \
        return emu::atomic(address, [=](T old) { return result; });  \
    }

#define EMU_ATOMIC_EXTREMES(T)                           \
    EMU_ATOMIC(T, atomicMin, value < old ? value : old)  \
    EMU_ATOMIC(T, atomicMax, value > old ? value : old)

#define EMU_ALL_ATOMICS(T)                                                                  \
    EMU_ATOMIC_EXTREMES(T)                                                                  \
    EMU_ATOMIC(T, atomicAdd, (T)(emu::u64(old) + emu::u64(value)))                          \
    EMU_ATOMIC(T, atomicOr, old | value)                                                    \
    EMU_ATOMIC(T, atomicAnd, old & value)                                                   \
    EMU_ATOMIC(T, atomicExch, value)                                                        \
    inline T atomicCAS(T* address, T expected, T value) {                                   \
        return emu::atomic(address, [=](T old) { return old == expected ? value : old; });  \
    }

EMU_ALL_ATOMICS(int)
EMU_ALL_ATOMICS(unsigned)
EMU_ALL_ATOMICS(unsigned long long)
EMU_ATOMIC_EXTREMES(long long)  // CUDA has no signed 64-bit add, exchange or compare-and-swap

// Arithmetic

inline int __popc(unsigned bits) {
    return __builtin_popcount(bits);
}

inline int __popcll(unsigned long long bits) {
    return __builtin_popcountll(bits);
}

inline int __ffs(int bits) {
    return __builtin_ffs(bits);
}

inline int __ffsll(long long bits) {
    return __builtin_ffsll(bits);
}

inline int __clz(int bits) {
    return bits ? __builtin_clz(bits) : 32;
}

inline double __dmul_rn(double a, double b) {
    return a * b;
}

inline double __dsqrt_rn(double x) {
    return __builtin_sqrt(x);
}

inline long long __double2ll_rn(double x) {
    return __builtin_llrint(x);
}

inline long long __double2ll_ru(double x) {
    return __builtin_llrint(__builtin_ceil(x));
}

template <class T>
T __ldg(const T* address) {
    return *address;
}

// Overloads rather than a template, so that mixed widths are ambiguous, as they are for NVRTC.
#define EMU_MIN_MAX(Result, A, B)              \
    inline Result min(A a, B b) {              \
        return (Result)b < (Result)a ? b : a;  \
    }                                          \
    inline Result max(A a, B b) {              \
        return (Result)a < (Result)b ? b : a;  \
    }

#define EMU_INTEGER_MIN_MAX(T)                       \
    EMU_MIN_MAX(T, T, T)                             \
    EMU_MIN_MAX(unsigned T, unsigned T, unsigned T)  \
    EMU_MIN_MAX(unsigned T, unsigned T, T)           \
    EMU_MIN_MAX(unsigned T, T, unsigned T)

EMU_INTEGER_MIN_MAX(int)
EMU_INTEGER_MIN_MAX(long)
EMU_INTEGER_MIN_MAX(long long)
EMU_MIN_MAX(float, float, float)
EMU_MIN_MAX(double, double, double)
