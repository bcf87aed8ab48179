// The bitsets of items, as item_bits.py lays them out, and the rows of itemsets.
//
// A tile is 64 rows in order. Without weights it is a word. With weights, the rows whose weights
// hold one power of two are a plane, and each tile has a stretch of bits in each plane.

constexpr int WORDS_A_LANE = 8;  // as in items.py

// Bit i tells whether the entry of the tile's row i, under the mask, is the value.
template <class T>
__device__ __forceinline__ u64 mark_tile(const T* column, i64 n_rows, i64 tile, T mask, u32 value) {
  u64 bits = 0;
  for (int bit = 0; bit < 64 && 64 * tile + bit < n_rows; bit += RUN) {
    const Run<T> run = load_run(column, (64 * tile + bit) / RUN);
    u32 equal = 0;
#pragma unroll
    for (int i = 0; i < RUN; i++) equal |= (u32)((run.at[i] & mask) == value) << i;
    bits |= (u64)equal << bit;
  }
  const i64 left = n_rows - 64 * tile;
  return left < 64 ? bits & ((1ull << left) - 1) : bits;
}

// members[plane, tile] = the tile's rows in the plane, and offsets[plane, tile] = the bit of the
// plane at which their stretch starts. sizes[plane] starts at zero, and counts the plane's bits.
//
// One thread per tile. A warp claims the stretches of its tiles together, so they lie in order.
// The order of the warps within a plane is unspecified.
__global__ void lay_out_planes(const u32* weights, i64 n_rows, i64 n_tiles, int n_planes,
                               u64* members, u32* offsets, u32* sizes) {
  // Warps leave the loop whole, so that every lane takes part in the sums.
  for (i64 tile = thread_number(); tile - lane() < n_tiles; tile += thread_count()) {
    for (int plane = 0; plane < n_planes; plane++) {
      const u32 power = 1u << plane;
      const u64 rows = tile < n_tiles ? mark_tile(weights, n_rows, tile, power, power) : 0;
      const u32 offset = claim_from_warp(&sizes[plane], __popcll(rows));
      if (tile >= n_tiles) continue;
      members[plane * n_tiles + tile] = rows;
      offsets[plane * n_tiles + tile] = offset;
    }
  }
}

// shifts[word] = its plane. starts is (n_planes + 1,): where the words of each plane start, and
// the last end. One thread per word.
__global__ void shift_words(const u32* starts, i64 n_words, u8* shifts) {
  for (i64 word = thread_number(); word < n_words; word += thread_count()) {
    int plane = 0;
    while (word >= starts[plane + 1]) plane++;
    shifts[word] = (u8)plane;
  }
}

// Sets the bits of some of a stretch's members. Neighbouring stretches share words.
__device__ __forceinline__ void mark_stretch(u64 rows, u64 members, u32 offset, u64* plane) {
  u64 bits = 0;
  for (; rows; rows &= rows - 1) bits |= 1ull << __popcll(members & (rows - 1) & ~rows);
  const u32 first = offset % 64;
  const u64 low = bits << first, high = first ? bits >> (64 - first) : 0;
  if (low) atomicOr(&plane[offset / 64], low);
  if (high) atomicOr(&plane[offset / 64 + 1], high);
}

// words[item] = the rows whose column has the item's code. Column n_attributes is the classes.
// columns and values are (n_items,). members is null without weights. Otherwise it, offsets and
// starts are as above, and words starts at zero.
//
// One thread per item and tile, the tile varying fastest.
template <class Code>
__global__ void mark_items(const Code* codes, i64 pitch, i64 n_rows, i64 n_attributes,
                           const u16* classes, const u32* columns, const u32* values,
                           const u64* members, const u32* offsets, const u32* starts, int n_planes,
                           i64 n_items, i64 n_words, u64* words) {
  const i64 n_tiles = (n_rows + 63) / 64;
  for (i64 i = thread_number(); i < n_items * n_tiles; i += thread_count()) {
    const i64 item = i / n_tiles, tile = i % n_tiles, column = columns[item];
    const u64 rows = column == n_attributes
                         ? mark_tile(classes, n_rows, tile, (u16)~0, values[item])
                         : mark_tile(codes + column * pitch, n_rows, tile, (Code)~0, values[item]);
    if (!members) words[i] = rows;
#pragma unroll 1
    for (int plane = 0; members && plane < n_planes; plane++) {
      const i64 at = plane * n_tiles + tile;
      u64* plane_words = words + item * n_words + starts[plane];
      mark_stretch(rows & members[at], members[at], offsets[at], plane_words);
    }
  }
}

// Adds to (n_itemsets,) counts, zero at first. The arrays are as in CandidateItemsets and ItemBits.
//
// One warp per slice of the words and prefix, the prefix varying fastest, so that the warps at
// work share a slice in the cache. The prefix's rows stay in registers for all of its itemsets.
__global__ void count_itemsets(const u64* words, i64 n_words, const u8* shifts, const u32* prefixes,
                               i64 n_prefixes, i64 depth, const i64* starts, const i64* offsets,
                               const u32* items, u32* counts) {
  const i64 slice = 32 * WORDS_A_LANE, n_tasks = (n_words + slice - 1) / slice * n_prefixes;
  for (i64 task = thread_number() / 32; task < n_tasks; task += thread_count() / 32) {
    const i64 p = task % n_prefixes, first = task / n_prefixes * slice + lane();
    if (offsets[p] == offsets[p + 1]) continue;
    u64 prefix_rows[WORDS_A_LANE], any = 0;
    u32 shift[WORDS_A_LANE];
#pragma unroll
    for (int k = 0; k < WORDS_A_LANE; k++) {
      const i64 w = first + 32 * k;
      u64 rows = w < n_words ? ~0ull : 0;
      for (i64 d = 0; d < depth && rows; d++) rows &= words[prefixes[p * depth + d] * n_words + w];
      prefix_rows[k] = rows;
      shift[k] = rows ? shifts[w] : 0;
      any |= rows;
    }
    if (!__any_sync(ALL_LANES, any != 0)) continue;
    for (i64 i = offsets[p]; i < offsets[p + 1]; i++) {
      const u64* item_rows = words + items[starts[p] + i - offsets[p]] * n_words;
      u32 total = 0;
#pragma unroll
      for (int k = 0; k < WORDS_A_LANE; k++) {
        if (!prefix_rows[k]) continue;
        total += (u32)__popcll(prefix_rows[k] & item_rows[first + 32 * k]) << shift[k];
      }
      for (int step = 16; step; step /= 2) total += __shfl_down_sync(ALL_LANES, total, step);
      if (lane() == 0 && total) atomicAdd(&counts[i], total);
    }
  }
}
