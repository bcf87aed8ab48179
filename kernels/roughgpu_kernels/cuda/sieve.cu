// Settles most rows without the hash table: mark_cells, then sift_rows. Both take rows and keys as
// the kernels of partition.cu do.
//
// Each key has a cell of 2 * half bits in one of n_words words: its own if direct, and otherwise
// one that other keys may share. A cell is crowded once a bit is set in both of its halves. Equal
// keys have one cell, so a block is kept or dropped whole, and a shared cell only keeps too much.

constexpr int SIFTED = 8;  // as in hashing.py

struct Cell {
  u32 word, shift;

  __device__ __forceinline__ Cell(u64 key, int half, int direct, u64 factor, u32 n_words) {
    const u64 bit = (direct ? key : scramble(key, factor) >> 24) * 2 * half;
    word = direct ? (u32)(bit / 32) : below(n_words, scramble(key, factor));
    shift = bit % 32;
  }
};

// Crowds the cells that have rows of several classes or, if classes is null, several rows.
//
// One thread per row. A class sets its bits in one half and their complement in the other. Without
// classes, half is 1, and the upper bit is set by a row that finds the lower one set. cells starts
// at zero. Bits are never cleared, so an out-of-date peek costs an atomic and no more.
__global__ void mark_cells(const u64* keys, const u32* rows, i64 n_rows, const u16* classes,
                           int half, int direct, u64 factor, u32 n_words, u32* cells) {
  for (i64 i = thread_number(); i < n_rows; i += thread_count()) {
    const u32 row = row_at(rows, i);
    if (keys[row] == NO_KEY) continue;
    const Cell cell(keys[row], half, direct, factor, n_words);
    const u32 q = classes ? classes[row] : 1u;
    const u32 bits = (q | (q ^ ((1u << half) - 1)) << half) << cell.shift;
    u32 before = peek(&cells[cell.word]);
    if (bits & ~before) before = atomicOr(&cells[cell.word], bits);
    if (!classes && (before >> cell.shift & 3) == 1) atomicOr(&cells[cell.word], bits << 1);
  }
}

// Lists the rows in crowded cells, or all that have a key if cells is null, in unspecified order.
// For the others that have a key, firsts[row] becomes NO_ROW if mixed_only, and else the row.
//
// A warp takes 32 * SIFTED neighbouring rows, and claims their places with one atomic on n_kept,
// which starts at zero.
__global__ void sift_rows(const u64* keys, const u32* rows, i64 n_rows, int half, int direct,
                          u64 factor, u32 n_words, const u32* cells, int mixed_only, u32* firsts,
                          u32* kept, u32* n_kept) {
  for (i64 first = thread_number() / 32 * 32 * SIFTED; first < n_rows;
       first += thread_count() * SIFTED) {
    u32 keeps = 0;
#pragma unroll
    for (int j = 0; j < SIFTED; j++) {
      const i64 i = first + 32 * j + lane();
      const u64 key = i < n_rows ? keys[row_at(rows, i)] : NO_KEY;
      if (key == NO_KEY) continue;
      const Cell cell(key, half, direct, factor, n_words);
      const u32 bits = cells ? cells[cell.word] >> cell.shift : ~0u;
      if (bits & bits >> half & ((1u << half) - 1)) {
        keeps |= 1u << j;
      } else {
        firsts[row_at(rows, i)] = mixed_only ? NO_ROW : row_at(rows, i);
      }
    }
    if (!__any_sync(ALL_LANES, keeps != 0)) continue;
    for (u32 place = claim_from_warp(n_kept, __popc(keeps)); keeps; keeps &= keeps - 1) {
      kept[place++] = row_at(rows, first + 32 * (__ffs(keeps) - 1) + lane());
    }
  }
}
