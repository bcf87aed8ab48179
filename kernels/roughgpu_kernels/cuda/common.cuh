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
constexpr u64 NO_KEY = ~0ull;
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

// A null list stands for all rows in order.
__device__ __forceinline__ u32 row_at(const u32* rows, i64 i) { return rows ? rows[i] : (u32)i; }

__device__ __forceinline__ u64 hash(u64 key, u64 factor) { return (key ^ (key >> 32)) * factor; }

__device__ __forceinline__ u64 scramble(u64 key, u64 factor) {
  return hash(hash(key, factor), factor);
}

// A number below n, from the high bits of a hash.
__device__ __forceinline__ u32 below(u32 n, u64 hashed) { return (u32)((hashed >> 32) * n >> 32); }

// Reads a word that other threads are changing by atomics. The value may be out of date.
template <class T>
__device__ __forceinline__ T peek(const T* word) {
  return *reinterpret_cast<const volatile T*>(word);
}

// Adds the amounts of a warp to a total, with one atomic. Every lane must call it.
__device__ __forceinline__ void add_from_warp(u64* total, u64 amount) {
  if (!__any_sync(ALL_LANES, amount != 0)) return;
  for (int distance = 16; distance; distance /= 2) {
    amount += __shfl_down_sync(ALL_LANES, amount, distance);
  }
  if (lane() == 0) atomicAdd(total, amount);
}

// Moves a cursor past the lengths of a warp, with one atomic, and gives where the lane's places
// start. They lie in the order of the lanes. Every lane must call it.
__device__ __forceinline__ u32 claim_from_warp(u32* cursor, u32 length) {
  u32 end = length;
  for (u32 distance = 1; distance < 32; distance *= 2) {
    const u32 earlier = __shfl_up_sync(ALL_LANES, end, distance);
    if (lane() >= distance) end += earlier;
  }
  const u32 start = lane() == 31 && end ? atomicAdd(cursor, end) : 0u;
  return __shfl_sync(ALL_LANES, start, 31) + end - length;
}

// Probes a hash table from a slot on, and gives the slot that ends up holding the first of the
// rows that are alike. The slots start at NO_ROW, and outnumber the kinds of rows.
//
// A slot changes only from NO_ROW to a row, and then to earlier rows that are like it. So an
// out-of-date peek can cost an atomic that was not needed, and no more. Peeking is what keeps many
// such rows from queueing for their slot.
template <class IsAlike>
__device__ __forceinline__ u32 insert_row(u32* slots, u32 n_slots, u32 slot, u32 row,
                                          IsAlike is_alike) {
  for (;; slot = slot + 1 < n_slots ? slot + 1 : 0) {
    u32 holder = peek(&slots[slot]);
    if (holder == NO_ROW) holder = atomicCAS(&slots[slot], NO_ROW, row);
    if (holder == NO_ROW) return slot;
    if (is_alike(holder)) {
      if (row < holder) atomicMin(&slots[slot], row);
      return slot;
    }
  }
}

__device__ __forceinline__ void add_in_shared(u32* counter, u32 amount) {
  atomicAdd(counter, amount);
}

// Shared memory adds 64 bits only by a loop of compare-and-swap, so this adds halves and a carry.
__device__ __forceinline__ void add_in_shared(u64* counter, u64 amount) {
  u32* halves = reinterpret_cast<u32*>(counter);
  const u32 low = (u32)amount;
  const u32 high = (u32)(amount >> 32) + (atomicAdd(&halves[0], low) > ~low);
  if (high) atomicAdd(&halves[1], high);
}

// Counters in global memory that a block adds to through shared memory. Every thread of the block
// must construct and flush them.
//
// Those that fit there are kept in up to 32 copies, so that the lanes of a warp do not queue for
// one counter on skewed data. Of a larger set, each of some places goes to the first counter that
// asks for it. A counter that many rows add to asks early, and so takes one global atomic a block.
template <class T>
struct Counters {
  T* global;
  T* shared;
  i64 size;
  u32 copies;  // a power of two, or 0 if the counters do not fit
  u32 places;  // each is two words: one more than the position of its counter, and a sum

  __device__ Counters(T* global, i64 size, T* shared, int shared_size)
      : global(global), shared(shared), size(size), copies(32) {
    while (size * copies > shared_size) copies /= 2;
    places = copies ? 0 : min(shared_size / 2, 1024);
    for (i64 i = threadIdx.x; i < size * copies + 2 * places; i += blockDim.x) shared[i] = 0;
    __syncthreads();
  }

  __device__ __forceinline__ void add(i64 i, T amount) {
    if (copies) {
      add_in_shared(&shared[(u32)i * copies + (threadIdx.x & (copies - 1))], amount);
      return;
    }
    const u32 place = below(places, (u64)((u32)i * 0x9e3779b9u) << 32);
    T holder = peek(&shared[place]);
    if (!holder) holder = atomicCAS(&shared[place], (T)0, (T)(i + 1));
    if (!holder || holder == (T)(i + 1)) {
      add_in_shared(&shared[places + place], amount);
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
    for (u32 place = threadIdx.x; place < places; place += blockDim.x) {
      if (shared[place]) atomicAdd(&global[shared[place] - 1], shared[places + place]);
    }
  }
};
