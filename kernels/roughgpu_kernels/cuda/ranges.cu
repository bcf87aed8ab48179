// Encodes raw columns of numbers without sorting them: count the cells in ranges of values, and
// then write the code of each cell's range.
//
// A cell is read as a key, an unsigned integer with the order of its value, as in order_keys.py.
// No float is computed with, so subnormal ones are exact.
//
// blockIdx.x is a group of `width` columns, a power of two, and blocks stride over the rows along
// y. Thread t has column t % width of the group, so with a width of 1 a warp reads down a column,
// and with more it reads along the rows of a matrix. Whatever a group has for each range is laid
// out as (range, width), which puts neighbouring threads in different banks of shared memory.

constexpr int CELLS = 4;  // those that a thread loads before it uses the first

// A row of the (n_groups * width, 9) array that describes the columns.
struct RawColumn {
  u64 address, stride, size;  // the last two in bytes
  u64 sign;                   // the sign bit, or 0 for unsigned numbers
  u64 infinity;               // its bits, or 0 for integers
  u64 mask;                   // the address of (n_rows,) bytes that mark missing cells, or 0
  u64 n_ranges;               // 0 for a column that only fills the last group
  u64 target, missing_code;   // its row of the codes, and the code of a missing cell

  template <class T>
  __device__ __forceinline__ void load_as(const i64* rows, u64* bits) const {
#pragma unroll
    for (int i = 0; i < CELLS; i++) bits[i] = *(const T*)(address + rows[i] * stride);
  }

  // The cells of rows first, first + step and so on. The last row stands in for those past it.
  __device__ __forceinline__ void load(i64 first, i64 step, i64 n_rows, u64* bits) const {
    i64 rows[CELLS];
#pragma unroll
    for (int i = 0; i < CELLS; i++) {
      rows[i] = first + i * step < n_rows ? first + i * step : n_rows - 1;
    }
    if (size == 1) load_as<u8>(rows, bits);
    else if (size == 2) load_as<u16>(rows, bits);
    else if (size == 4) load_as<u32>(rows, bits);
    else load_as<u64>(rows, bits);
  }

  __device__ __forceinline__ bool is_missing(u64 bits, i64 row) const {
    return (infinity && (bits & ~sign) > infinity) || (mask && ((const u8*)mask)[row]);
  }

  __device__ __forceinline__ u64 key(u64 bits) const {
    return infinity && (bits & sign) ? sign - (bits ^ sign) : bits ^ sign;
  }

  // The last range that starts at or below the key, or else the first.
  __device__ __forceinline__ u32 range_of(u64 key, const u64* starts, int width) const {
    u32 range = 0;
    for (u32 n = n_ranges; n > 1; n -= n / 2) {
      if (starts[(range + n / 2) * width] <= key) range += n / 2;
    }
    return range;
  }
};

__device__ __forceinline__ RawColumn column_of_thread(const u64* columns, int width) {
  return reinterpret_cast<const RawColumn*>(columns)[(i64)blockIdx.x * width + threadIdx.x % width];
}

__device__ __forceinline__ void copy_by_block(const u64* source, u64* target, int n_words) {
  for (int i = threadIdx.x; i < n_words; i += blockDim.x) target[i] = source[i];
}

// Raises a word that other threads raise too. Most keys do not, and so need no atomic.
__device__ __forceinline__ void raise_to(u64* word, u64 key) {
  if (peek(word) < key) atomicMax(word, key);
}

// The keys of scattered rows, as (n_columns, n_samples), with 0 for a missing cell. A block is a
// column. The factor is a prime above any number of rows, so the rows come round only after all.
__global__ void sample_keys(const u64* columns, i64 n_rows, int n_samples, u64* keys) {
  RawColumn column = column_of_thread(columns, 1);
  for (int i = threadIdx.x; i < n_samples; i += blockDim.x) {
    i64 row = i * 2654435761ll % n_rows;
    u64 bits[CELLS];
    column.load(row, 0, n_rows, bits);
    keys[(i64)blockIdx.x * n_samples + i] =
        column.is_missing(bits[0], row) ? 0 : column.key(bits[0]);
  }
}

// Splits each range into 2^piece_bits pieces, and finds the least and the greatest key of each
// piece and the weight of each class there. Rows of weight 0 are absent. With piece_bits = 0 the
// ranges must cover all keys, and the missing cells are counted too, in the slot after the pieces.
//
// ranges is (n_groups, 2, max_ranges, width): the least keys, and then the greatest.
// ends is (n_groups, n_slots, width, 2) and zeroed: the inverted least key, and the greatest.
// counts is (n_groups, n_slots, width, n_classes) and zeroed. Null classes stand for zeros.
// Shared memory holds the group's ranges, its ends if shared_ends, and shared_size counters.
__global__ void count_ranges(
    const u64* columns, int width, i64 n_rows, const u64* ranges, int max_ranges, int piece_bits,
    const u16* classes, int n_classes, const u32* weights, int shared_ends, int shared_size,
    u64* ends, u32* counts) {
  extern __shared__ u64 range_words[];
  RawColumn column = column_of_thread(columns, width);
  int place = threadIdx.x % width, step = blockDim.x / width, n_starts = max_ranges * width;
  i64 missing_slot = (i64)max_ranges << piece_bits, n_entries = (missing_slot + 1) * width;
  i64 n_shared_ends = shared_ends ? 2 * n_entries : 0, n_counters = n_entries * n_classes;
  u64* group_ends = ends + blockIdx.x * 2 * n_entries;
  u64* block_ends = shared_ends ? range_words + 2 * n_starts : group_ends;
  const u64* starts = range_words + place;

  copy_by_block(ranges + (i64)blockIdx.x * 2 * n_starts, range_words, 2 * n_starts);
  for (i64 i = threadIdx.x; i < n_shared_ends; i += blockDim.x) block_ends[i] = 0;
  u32* shared_counts = reinterpret_cast<u32*>(range_words + 2 * n_starts + n_shared_ends);
  Counters<u32> counters(counts + blockIdx.x * n_counters, n_counters, shared_counts, shared_size);

  i64 first = (i64)blockIdx.y * CELLS * step + threadIdx.x / width;
  for (; column.n_ranges && first < n_rows; first += (i64)gridDim.y * CELLS * step) {
    u64 bits[CELLS];
    column.load(first, step, n_rows, bits);
#pragma unroll
    for (int i = 0; i < CELLS; i++) {
      i64 row = first + i * step;
      if (row >= n_rows) break;
      u64 key = column.key(bits[i]);
      bool is_missing = column.is_missing(bits[i], row);
      i64 slot = is_missing ? missing_slot : column.range_of(key, starts, width);
      if (piece_bits) {
        if (is_missing) continue;
        u64 start = starts[slot * width], span = starts[n_starts + slot * width] - start;
        if (key - start > span) continue;  // a key below the start wraps round
        int span_bits = span >> 32 ? 64 - __clz((u32)(span >> 32)) : 32 - __clz((u32)span);
        int shift = span_bits > piece_bits ? span_bits - piece_bits : 0;
        slot = (slot << piece_bits) + ((key - start) >> shift);
      }
      u32 weight = weight_of(weights, row);
      if (!weight) continue;
      i64 entry = slot * width + place;
      raise_to(&block_ends[2 * entry], ~key);
      raise_to(&block_ends[2 * entry + 1], key);
      counters.add(entry * n_classes + (classes ? classes[row] : 0), weight);
    }
  }
  counters.flush();
  for (i64 i = threadIdx.x; i < n_shared_ends; i += blockDim.x) {
    raise_to(&group_ends[i], block_ends[i]);
  }
}

// Writes the code of each cell's range as a byte. A tile of CELLS cells a thread is turned in
// shared memory, so that each thread stores one word, and neighbours store along a column.
//
// ranges is (n_groups, 2, max_ranges, width): the least keys, and then the codes.
// Shared memory holds the group's ranges, and blockDim.x + width words for the tile.
__global__ void write_codes(const u64* columns, int width, i64 n_rows, const u64* ranges,
                            int max_ranges, i64 pitch, u8* codes) {
  extern __shared__ u64 range_words[];
  RawColumn column = column_of_thread(columns, width);
  int place = threadIdx.x % width, step = blockDim.x / width, n_starts = max_ranges * width;
  const u64* starts = range_words + place;
  u32* tile = reinterpret_cast<u32*>(range_words + 2 * n_starts);  // (width, step + 1)
  u8* tile_column = reinterpret_cast<u8*>(tile + place * (step + 1)) + threadIdx.x / width;
  int stored_place = threadIdx.x / step, word = threadIdx.x % step;
  const RawColumn* stored = (const RawColumn*)columns + (i64)blockIdx.x * width + stored_place;
  u8* target = stored->n_ranges ? codes + stored->target * pitch : nullptr;

  copy_by_block(ranges + (i64)blockIdx.x * 2 * n_starts, range_words, 2 * n_starts);
  i64 height = CELLS * step;
  for (i64 top = blockIdx.y * height; top < pitch; top += gridDim.y * height) {
    __syncthreads();
    if (column.n_ranges) {
      i64 first = top + threadIdx.x / width;
      u64 bits[CELLS];
      column.load(first, step, n_rows, bits);
#pragma unroll
      for (int i = 0; i < CELLS; i++) {
        i64 row = first + i * step;
        u8 code = starts[n_starts + column.range_of(column.key(bits[i]), starts, width) * width];
        if (row >= n_rows) code = 0;
        else if (column.is_missing(bits[i], row)) code = column.missing_code;
        tile_column[i * step] = code;
      }
    }
    __syncthreads();
    if (target && top + CELLS * word < pitch) {
      reinterpret_cast<u32*>(target + top)[word] = tile[stored_place * (step + 1) + word];
    }
  }
}
