// The labels of common/labels.py, and twins.
//
// A block and a group are each named by their first row, and blocks[row] is the row's block, or
// NO_ROW. The groups of a mixed block are chained (chain_groups) and put in the order of their
// classes (order_groups). That chain is the signature by which insert_signatures groups blocks.

// Chains the groups of each block, from its first row on, in an unspecified order.
//
// group_weights is 0 except at the first row of a group. links starts at NO_ROW, which it stays at
// a pure block. One thread per row. The entry of a block's first row changes only by exchanges,
// and any other is written only by its own thread.
__global__ void chain_groups(const u32* blocks, const u32* group_weights, i64 n_rows, u32* links) {
  for (i64 row = thread_number(); row < n_rows; row += thread_count()) {
    if (group_weights[row] && blocks[row] != row) {
      links[row] = atomicExch(&links[blocks[row]], (u32)row);
    }
  }
}

__device__ __forceinline__ u32 common_divisor(u32 a, u32 b) {
  while (b) {
    const u32 rest = a % b;
    a = b;
    b = rest;
  }
  return a;
}

// heads[block] = the group of a mixed block with the lowest class; it starts at NO_ROW.
// nexts[group] = the group with the next class, or NO_ROW.
// shares[group] = its weight in lowest terms if with_shares, and otherwise 1.
//
// One thread per row. That of a group walks its block's chain.
__global__ void order_groups(const u32* blocks, const u16* classes, const u32* group_weights,
                             const u32* links, i64 n_rows, int with_shares, u32* heads, u32* nexts,
                             u32* shares) {
  for (i64 row = thread_number(); row < n_rows; row += thread_count()) {
    const u32 weight = group_weights[row], block = blocks[row], row_class = classes[row];
    if (!weight || links[block] == NO_ROW) continue;
    u32 next = NO_ROW, next_class = 1 << 16, divisor = weight;
    bool is_lowest = true;
    for (u32 group = block; group != NO_ROW; group = links[group]) {
      const u32 group_class = classes[group];
      is_lowest &= row_class <= group_class;
      if (row_class < group_class && group_class < next_class) {
        next = group;
        next_class = group_class;
      }
      if (with_shares && divisor > 1) divisor = common_divisor(group_weights[group], divisor);
    }
    if (is_lowest) heads[block] = (u32)row;
    nexts[row] = next;
    shares[row] = weight / divisor;
  }
}

// The chains of order_groups. A signature is given by the group at its head.
struct Signatures {
  const u16* classes;
  const u32* nexts;
  const u32* shares;

  __device__ u64 term(u32 group) const { return (u64)shares[group] << 16 | classes[group]; }

  __device__ u64 hashed(u32 group, u64 factor) const {
    u64 sum = 0;
    for (; group != NO_ROW; group = nexts[group]) sum = hash(sum + term(group), factor);
    return hash(sum, factor);
  }

  __device__ bool are_equal(u32 a, u32 b) const {
    while (a != NO_ROW && b != NO_ROW && term(a) == term(b)) {
      a = nexts[a];
      b = nexts[b];
    }
    return a == b;
  }
};

// Gives each signature a slot that ends up holding its first block; places[block] is the slot of a
// mixed block. Both start at NO_ROW, and slots outnumber the mixed blocks.
//
// One thread per row. Probing compares whole signatures.
__global__ void insert_signatures(const u16* classes, const u32* heads, const u32* nexts,
                                  const u32* shares, i64 n_rows, u64 factor, u32 n_slots,
                                  u32* slots, u32* places) {
  const Signatures signatures{classes, nexts, shares};
  for (i64 i = thread_number(); i < n_rows; i += thread_count()) {
    const u32 block = (u32)i, head = heads[block];
    if (head == NO_ROW) continue;
    const u32 slot = below(n_slots, signatures.hashed(head, factor));
    const auto is_alike = [=](u32 other) { return signatures.are_equal(heads[other], head); };
    places[block] = insert_row(slots, n_slots, slot, block, is_alike);
  }
}

// Marks each row that a slot holds with 0. The rows all differ. One thread per slot.
__global__ void mark_holders(const u32* slots, i64 n_slots, u32* marks) {
  for (i64 slot = thread_number(); slot < n_slots; slot += thread_count()) {
    if (slots[slot] != NO_ROW) marks[slots[slot]] = 0;
  }
}

// numbers[rows[i]] = i, for rows that all differ. One thread per listed row.
__global__ void number_rows(const u32* rows, i64 n_rows, u32* numbers) {
  for (i64 i = thread_number(); i < n_rows; i += thread_count()) numbers[rows[i]] = (u32)i;
}

// digits[row] = a digit of the row's label. numbers[row] is NO_ROW where that is its class, and
// otherwise counts up from n_classes, to at most last_label. One thread per row.
__global__ void label_rows(const u16* classes, const u32* numbers, i64 n_rows, u32 n_classes,
                           u32 last_label, u32 unit, u32 size, u16* digits) {
  for (i64 row = thread_number(); row < n_rows; row += thread_count()) {
    const u32 number = numbers[row];
    const u32 label = number == NO_ROW ? classes[row] : min(n_classes + number, last_label);
    digits[row] = (u16)(label / unit % size);
  }
}

// Lowers *twin to the first present row of another class that equals row `of` on every attribute.
//
// One thread per row, which stops at its first difference. The word only falls, so an out-of-date
// peek costs only an atomic.
template <class Code>
__global__ void find_twin(const Code* codes, i64 pitch, i64 n_attributes, const u16* classes,
                          const u32* weights, i64 n_rows, i64 of, u32* twin) {
  for (i64 row = thread_number(); row < n_rows; row += thread_count()) {
    bool is_twin = classes[row] != classes[of];
#pragma unroll 1
    for (i64 a = 0; is_twin && a < n_attributes; a++) {
      is_twin = codes[a * pitch + row] == codes[a * pitch + of];
    }
    if (is_twin && weight_of(weights, row) && row < peek(twin)) atomicMin(twin, (u32)row);
  }
}
