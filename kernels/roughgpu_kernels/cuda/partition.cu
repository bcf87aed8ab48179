// Finds the first row of each row's block: pack_keys, insert_keys, then read_firsts.
//
// These three take the n_rows rows that are listed in rows, or the first n_rows if that is null.
// Keys and results lie at the row's own position either way. A row with NO_KEY is left alone.

// keys[row] = the row's codes as digits, after leading[row] if leading is not null.
//
// A thread packs one listed row, or else one run of rows, of which those that are absent or have
// NO_ROW in leading get NO_KEY.
template <class Code>
__global__ void pack_keys(const Code* codes, i64 pitch, const u32* rows, i64 n_rows,
                          const u32* attributes, int n_attributes, const u32* sizes,
                          const u32* leading, const u32* weights, u64* keys) {
  for (i64 i = thread_number(); rows && i < n_rows; i += thread_count()) {
    const u32 row = rows[i];
    u64 key = leading[row];
    for (int j = 0; j < n_attributes; j++) {
      key = key * sizes[attributes[j]] + codes[attributes[j] * pitch + row];
    }
    keys[row] = key;
  }
  for (i64 run = thread_number(); !rows && run * RUN < n_rows; run += thread_count()) {
    Run<u64> packed;
    u32 present = 0;
#pragma unroll
    for (int i = 0; i < RUN; i++) {
      const i64 row = run * RUN + i;
      const u32 first = row >= n_rows || !weight_of(weights, row) ? NO_ROW
                        : leading                                 ? leading[row]
                                                                  : 0u;
      packed.at[i] = first;
      present |= (u32)(first != NO_ROW) << i;
    }
    for (int j = 0; present && j < n_attributes; j++) {
      const u32 attribute = attributes[j], size = sizes[attribute];
      const Run<Code> digits = load_run(codes + attribute * pitch, run);
#pragma unroll
      for (int i = 0; i < RUN; i++) packed.at[i] = packed.at[i] * size + digits.at[i];
    }
#pragma unroll
    for (int i = 0; i < RUN; i++) packed.at[i] = present >> i & 1 ? packed.at[i] : NO_KEY;
    reinterpret_cast<Run<u64>*>(keys)[run] = packed;
  }
}

// Gives each distinct key a slot that ends up holding its first row; places[row] is the slot.
//
// One thread per row. If direct, every key is below n_slots and is its own slot. Otherwise slots
// outnumber rows, and probing compares whole keys. slots starts at NO_ROW. Which slot a key gets
// is unspecified.
__global__ void insert_keys(const u64* keys, const u32* rows, i64 n_rows, int direct, u64 factor,
                            u32 n_slots, u32* slots, u32* places) {
  for (i64 i = thread_number(); i < n_rows; i += thread_count()) {
    const u32 row = row_at(rows, i);
    const u64 key = keys[row];
    if (key == NO_KEY) continue;
    const u32 slot = direct ? (u32)key : below(n_slots, scramble(key, factor));
    const auto is_alike = [=](u32 other) { return direct || keys[other] == key; };
    places[row] = insert_row(slots, n_slots, slot, row, is_alike);
  }
}

// Replaces the slot that insert_keys gave each row by the row that it holds. One thread per row.
__global__ void read_firsts(const u64* keys, const u32* rows, i64 n_rows, const u32* slots,
                            u32* places) {
  for (i64 i = thread_number(); i < n_rows; i += thread_count()) {
    const u32 row = row_at(rows, i);
    if (keys[row] != NO_KEY) places[row] = slots[places[row]];
  }
}

// Replaces each row's slot, unless that is NO_ROW, by what the slot holds. One thread per row.
__global__ void read_slots(const u32* slots, i64 n_rows, u32* places) {
  for (i64 row = thread_number(); row < n_rows; row += thread_count()) {
    const u32 slot = places[row];
    if (slot != NO_ROW) places[row] = slots[slot];
  }
}

// Gives the key of its block and class to each row of another class than its block's first row.
// Any other row's group starts where its block does, and it gets NO_KEY. One thread per row.
__global__ void key_groups(const u32* blocks, const u16* classes, int n_classes, i64 n_rows,
                           u64* keys, u32* groups) {
  for (i64 row = thread_number(); row < n_rows; row += thread_count()) {
    const u32 block = blocks[row];
    const bool dissents = block != NO_ROW && classes[row] != classes[block];
    keys[row] = dissents ? (u64)block * n_classes + classes[row] : NO_KEY;
    groups[row] = block;
  }
}

// Adds each row's weight to totals[groups[row]], which starts at zero.
//
// One thread per row. The first of a warp's lanes in one group adds for them all.
__global__ void weigh_groups(const u32* groups, const u32* weights, i64 n_rows, u32* totals) {
  // Warps leave the loop whole, so that every lane takes part in the match.
  for (i64 row = thread_number(); row - lane() < n_rows; row += thread_count()) {
    const u32 group = row < n_rows ? groups[row] : NO_ROW;
    u32 peers = __match_any_sync(ALL_LANES, group);
    if (group == NO_ROW || lane() + 1 != (u32)__ffs(peers)) continue;
    u32 sum = weights ? 0 : __popc(peers);
    for (; weights && peers; peers &= peers - 1) sum += weights[row - lane() + __ffs(peers) - 1];
    atomicAdd(&totals[group], sum);
  }
}
