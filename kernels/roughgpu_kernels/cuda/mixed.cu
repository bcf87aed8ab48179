// Numbers the mixed blocks: find_mixed, then read_mixed.

constexpr u32 NUMBERED = 1u << 31;  // classes are below this, and numbers are below half of it

// slots[key] ends as NO_ROW if no row has the key, as their class if they have one, and otherwise
// as NUMBERED plus a number of its own, in unspecified order. totals[0] counts those numbers.
//
// One thread per row. slots starts at NO_ROW, and totals at zero. One thread wins the exchange of a
// class for NUMBERED, and only it writes the slot after that.
__global__ void find_mixed(const u64* keys, i64 n_rows, const u16* classes, u32* slots,
                           u64* totals) {
  for (i64 row = thread_number(); row < n_rows; row += thread_count()) {
    if (keys[row] == NO_KEY) continue;
    u32* slot = &slots[keys[row]];
    u32 held = peek(slot);
    if (held == NO_ROW) held = atomicCAS(slot, NO_ROW, (u32)classes[row]);
    if (held < NUMBERED && held != classes[row] && atomicCAS(slot, held, NUMBERED) == held) {
      atomicOr(slot, (u32)atomicAdd(&totals[0], 1ull));
    }
  }
}

// numbers[row] = the number of the row's block, or NO_ROW if that is not mixed. totals[1] counts
// the rows that have a number. One thread per row.
__global__ void read_mixed(const u64* keys, i64 n_rows, const u32* slots, u32* numbers,
                           u64* totals) {
  u32 count = 0;
  for (i64 row = thread_number(); row < n_rows; row += thread_count()) {
    const u32 held = keys[row] == NO_KEY ? NO_ROW : slots[keys[row]];
    const bool is_mixed = held != NO_ROW && held >= NUMBERED;
    numbers[row] = is_mixed ? held - NUMBERED : NO_ROW;
    count += is_mixed;
  }
  add_from_warp(&totals[1], count);
}
