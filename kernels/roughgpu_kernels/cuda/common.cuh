// Shared by every kernel file. NVRTC has no standard headers, so the files are concatenated.
//
// All kernels run on one stream, in blocks of whole warps. Blocks of a launch meet only in
// integer atomics, so no result depends on the order in which they run.
//
// codes is (n_attributes, pitch), where pitch is n_rows padded to whole runs, and sizes is
// (n_attributes,). classes, weights and keys are (pitch,). Arrays that are indexed by row, such as
// blocks, places and marks, are (n_rows,). The signatures give the types.

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef long long i64;

constexpr u32 NO_ROW = 0xffffffffu;
constexpr u32 ALL_LANES = 0xffffffffu;
constexpr int RUN = 16;  // as in table.py

// RUN neighbouring entries of a padded column, moved by 16-byte loads and stores.
template <class T>
struct __align__(16) Run {
  T at[RUN];
};

template <class T>
__device__ __forceinline__ Run<T> load_run(const T* column, i64 run) {
  return reinterpret_cast<const Run<T>*>(column)[run];
}

__device__ __forceinline__ i64 thread_number() {
  return (i64)blockIdx.x * blockDim.x + threadIdx.x;
}

__device__ __forceinline__ i64 thread_count() { return (i64)gridDim.x * blockDim.x; }

__device__ __forceinline__ u32 lane() { return threadIdx.x % 32; }

// Null weights stand for ones.
__device__ __forceinline__ u32 weight_of(const u32* weights, i64 row) {
  return weights ? weights[row] : 1u;
}

// Reads a word that other threads are changing by atomics. The value may be out of date.
__device__ __forceinline__ u32 peek(const u32* word) {
  return *reinterpret_cast<const volatile u32*>(word);
}

// Counters in global memory that a block adds to through shared memory, if they fit there.
// Small sets are kept in up to 32 copies, so that the lanes of a warp do not queue for one
// counter on skewed data. Every thread of the block must construct and flush them.
template <class T>
struct Counters {
  T* global;
  T* shared;
  i64 size;
  u32 copies;  // a power of two, or 0 to add straight to global memory

  __device__ Counters(T* global, i64 size, T* shared, int shared_size)
      : global(global), shared(shared), size(size), copies(32) {
    while (size * copies > shared_size) copies /= 2;
    for (i64 i = threadIdx.x; i < size * copies; i += blockDim.x) shared[i] = 0;
    __syncthreads();
  }

  __device__ __forceinline__ void add(i64 i, T amount) {
    if (copies) {
      atomicAdd(&shared[(u32)i * copies + (threadIdx.x & (copies - 1))], amount);
    } else {
      atomicAdd(&global[i], amount);
    }
  }

  __device__ void flush() {
    __syncthreads();
    for (i64 i = threadIdx.x; copies && i < size; i += blockDim.x) {
      T sum = 0;
      // Each thread starts at another copy, and so in another bank.
      for (u32 c = 0; c < copies; c++) sum += shared[i * copies + ((c + i) & (copies - 1))];
      if (sum) atomicAdd(&global[i], sum);
    }
  }
};
