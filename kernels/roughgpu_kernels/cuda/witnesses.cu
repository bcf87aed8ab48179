// The rows that pairing.py asks for. blocks[row] is the first row of the row's block, or NO_ROW.

// dissenters[block] = its first row of another class than its first row's; starts at NO_ROW.
//
// One thread per row. The word only falls, so an out-of-date peek costs an atomic and no more.
__global__ void find_dissenters(const u32* blocks, const u16* classes, i64 n_rows,
                                u32* dissenters) {
  for (i64 row = thread_number(); row < n_rows; row += thread_count()) {
    const u32 block = blocks[row];
    if (block != NO_ROW && classes[row] != classes[block] && row < peek(&dissenters[block])) {
      atomicMin(&dissenters[block], (u32)row);
    }
  }
}

__device__ __forceinline__ u32 partner_of(u32 row, u32 block, const u32* dissenters,
                                          const u16* classes) {
  return classes[row] == classes[block] ? dissenters[block] : block;
}

// by_window[w, side, 0] = window w's first row that differs from its partner on one of the others,
// of those that dissent (side 1) or do not (side 0). It is (n_windows, 2, 3), NO_ROW at first.
//
// One thread per row. As above, the word only falls; once it has, later rows read no codes.
template <class Code>
__global__ void find_witnesses(const Code* codes, i64 pitch, i64 n_rows, const u32* others,
                               int n_others, const u32* blocks, const u32* dissenters,
                               const u16* classes, u32 window_rows, u32* by_window) {
  for (i64 i = thread_number(); i < n_rows; i += thread_count()) {
    const u32 row = (u32)i, block = blocks[row];
    const u32 partner = block == NO_ROW ? NO_ROW : partner_of(row, block, dissenters, classes);
    if (partner == NO_ROW) continue;
    u32* first = by_window + 3 * (2 * (i64)(row / window_rows) + (partner == block));
    if (peek(first) < row) continue;
    for (int j = 0; j < n_others; j++) {
      const Code* column = codes + others[j] * pitch;
      if (column[row] != column[partner]) {
        atomicMin(first, row);
        break;
      }
    }
  }
}

// Puts the partner and the block beside each row that was found. One thread per window and side.
__global__ void describe_witnesses(const u32* blocks, const u32* dissenters, const u16* classes,
                                   i64 n_places, u32* by_window) {
  for (i64 place = thread_number(); place < n_places; place += thread_count()) {
    const u32 row = by_window[3 * place];
    if (row == NO_ROW) continue;
    by_window[3 * place + 1] = partner_of(row, blocks[row], dissenters, classes);
    by_window[3 * place + 2] = blocks[row];
  }
}

// Bit a % 8 of octets[a / 8, p] = whether the two rows of pair p differ on attribute a.
//
// One thread per octet. pairs is (n_pairs, 2).
template <class Code>
__global__ void compare_rows(const Code* codes, i64 pitch, int n_attributes, const u32* pairs,
                             i64 n_pairs, u8* octets) {
  for (i64 i = thread_number(); i < (n_attributes + 7) / 8 * n_pairs; i += thread_count()) {
    const i64 first = i / n_pairs * 8, pair = i % n_pairs;
    u32 bits = 0;
    for (i64 a = first; a < first + 8 && a < n_attributes; a++) {
      const Code* column = codes + a * pitch;
      bits |= (u32)(column[pairs[2 * pair]] != column[pairs[2 * pair + 1]]) << (a - first);
    }
    octets[i] = (u8)bits;
  }
}
