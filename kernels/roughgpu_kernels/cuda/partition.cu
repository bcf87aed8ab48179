// Finds the first row of each row's block: pack_keys, insert_keys, then read_slots.

// keys[row] = the row's codes as digits, after blocks[row] if blocks is not null.
//
// A thread packs one run of rows. Keys of absent rows and of the padding are unspecified.
template <class Code>
__global__ void pack_keys(const Code* codes, i64 pitch, i64 n_rows, const u32* attributes,
                          int n_attributes, const u32* sizes, const u32* blocks, u64* keys) {
  for (i64 run = thread_number(); run * RUN < n_rows; run += thread_count()) {
    Run<u64> packed;
#pragma unroll
    for (int i = 0; i < RUN; i++) {
      const i64 row = run * RUN + i;
      packed.at[i] = blocks && row < n_rows ? blocks[row] : 0u;
    }
    for (int j = 0; j < n_attributes; j++) {
      const u32 attribute = attributes[j], size = sizes[attribute];
      const Run<Code> digits = load_run(codes + attribute * pitch, run);
#pragma unroll
      for (int i = 0; i < RUN; i++) packed.at[i] = packed.at[i] * size + digits.at[i];
    }
    reinterpret_cast<Run<u64>*>(keys)[run] = packed;
  }
}

__device__ __forceinline__ u64 hash(u64 key, u64 factor) { return (key ^ (key >> 32)) * factor; }

// Gives each distinct key a slot that ends up holding its first row; places[row] is the slot.
//
// One thread per row. If direct, every key is below n_slots and is its own slot. Otherwise slots
// outnumber rows, and probing compares whole keys. slots starts at NO_ROW. Which slot a key gets
// is unspecified.
//
// A slot changes only from NO_ROW to a row, then to earlier rows with the same key, and keys is
// not written here. So an out-of-date peek can cost an atomic that was not needed, and no more.
// Peeking is what keeps the rows of a large block from queueing for its slot.
__global__ void insert_keys(const u64* keys, i64 n_rows, const u32* weights, int direct,
                            u64 factor, u32 n_slots, u32* slots, u32* places) {
  for (i64 i = thread_number(); i < n_rows; i += thread_count()) {
    const u32 row = (u32)i;
    if (!weight_of(weights, row)) {
      places[row] = NO_ROW;
      continue;
    }
    const u64 key = keys[row];
    u32 slot = (u32)(direct ? key : (hash(hash(key, factor), factor) >> 32) * n_slots >> 32);
    for (;; slot = slot + 1 < n_slots ? slot + 1 : 0) {
      u32 holder = peek(&slots[slot]);
      if (holder == NO_ROW) holder = atomicCAS(&slots[slot], NO_ROW, row);
      if (holder == NO_ROW) break;
      if (direct || keys[holder] == key) {
        if (row < holder) atomicMin(&slots[slot], row);
        break;
      }
    }
    places[row] = slot;
  }
}

// Replaces each row's slot by the row that the slot holds. One thread per row.
__global__ void read_slots(const u32* slots, i64 n_rows, u32* places) {
  for (i64 row = thread_number(); row < n_rows; row += thread_count()) {
    const u32 slot = places[row];
    if (slot != NO_ROW) places[row] = slots[slot];
  }
}

// keys[row] = the key of the row's group, which is its block and class. One thread per row.
__global__ void key_groups(const u32* blocks, const u16* classes, int n_classes, i64 n_rows,
                          u64* keys) {
  for (i64 row = thread_number(); row < n_rows; row += thread_count()) {
    keys[row] = (u64)blocks[row] * n_classes + classes[row];
  }
}

// Adds each row's weight to totals[groups[row]], which starts at zero.
//
// One thread per row. Without weights, lanes in the same group make one addition between them.
__global__ void weigh_groups(const u32* groups, const u32* weights, i64 n_rows, u32* totals) {
  // Warps leave the loop whole, so that every lane takes part in the match.
  for (i64 row = thread_number(); row - lane() < n_rows; row += thread_count()) {
    const u32 group = row < n_rows ? groups[row] : NO_ROW;
    const u32 peers = __match_any_sync(ALL_LANES, group);
    if (group == NO_ROW) continue;
    if (weights) {
      atomicAdd(&totals[group], weights[row]);
    } else if (lane() + 1 == (u32)__ffs(peers)) {
      atomicAdd(&totals[group], (u32)__popc(peers));
    }
  }
}
