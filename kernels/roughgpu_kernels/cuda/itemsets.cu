// The bitsets of items, as item_bits.py lays them out, and the rows of itemsets.

constexpr int WORDS_A_LANE = 8;  // as in items.py

// The bits of one word: whether each of its rows has the code.
template <class T>
__device__ __forceinline__ u64 mark_word(const T* column, i64 n_rows, const u32* rows, i64 word,
                                         u32 code) {
  u64 bits = 0;
  if (rows) {
    for (int bit = 0; bit < 64; bit++) {
      const u32 row = rows[64 * word + bit];
      bits |= (u64)(row != NO_ROW && column[row] == code) << bit;
    }
    return bits;
  }
  for (int bit = 0; bit < 64 && 64 * word + bit < n_rows; bit += RUN) {
    const Run<T> run = load_run(column, (64 * word + bit) / RUN);
    u32 equal = 0;
#pragma unroll
    for (int i = 0; i < RUN; i++) equal |= (u32)(run.at[i] == code) << i;
    bits |= (u64)equal << bit;
  }
  const i64 left = n_rows - 64 * word;
  return left < 64 ? bits & ((1ull << left) - 1) : bits;
}

// words[item, word] = the rows whose column has the item's code. Column n_attributes is the
// classes. rows is (64 * n_words,) as in Layout, or null for every row in order. columns and values
// are (n_items,). One thread per item and word, the word varying fastest.
template <class Code>
__global__ void mark_items(const Code* codes, i64 pitch, i64 n_rows, i64 n_attributes,
                           const u16* classes, const u32* rows, const u32* columns,
                           const u32* values, i64 n_items, i64 n_words, u64* words) {
  for (i64 i = thread_number(); i < n_items * n_words; i += thread_count()) {
    const i64 item = i / n_words, word = i % n_words, column = columns[item];
    words[i] = column == n_attributes
                   ? mark_word(classes, n_rows, rows, word, values[item])
                   : mark_word(codes + column * pitch, n_rows, rows, word, values[item]);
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
