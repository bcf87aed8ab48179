// Checks many subsets of a short table in one launch, each with a hash table in shared memory.

constexpr u32 UNDECIDED = 1, FAILS = 2;  // as in sufficiency.py
constexpr u32 MIXED = 1u << 31, UNEQUAL = 1u << 30;

// Whether two rows agree on the attributes of a subset, which has a bit for each.
template <class Code>
__device__ __forceinline__ bool agree(const Code* codes, i64 pitch, const u32* subset, int n_words,
                                      u32 row, u32 other) {
  for (int w = 0; w < n_words; w++) {
    for (u32 bits = subset[w]; bits; bits &= bits - 1) {
      const Code* column = codes + (32 * w + __ffs(bits) - 1) * pitch;
      if (column[row] != column[other]) return false;
    }
  }
  return true;
}

// verdicts[j], zero at first, becomes FAILS if a block of subset j has both several classes and
// unequal rows. Otherwise it becomes UNDECIDED if the slots ran out. subsets has n_words for each.
//
// blockIdx.x is j, and blockIdx.y is the part of the hashes that this thread block inserts. Its
// threads stride over all rows, which are fewer than UNEQUAL - 1. A slot keeps any one row of its
// block, and gains MIXED and UNEQUAL from the rows that differ from that one.
template <class Code>
__global__ void check_subsets(const Code* codes, i64 pitch, u32 n_rows, int n_attributes,
                              const u16* classes, const u32* weights, const u32* subsets,
                              int n_words, u64 factor, u32 n_slots, u32* verdicts) {
  extern __shared__ u32 shared_slots[];
  const u32* subset = subsets + (i64)blockIdx.x * n_words;
  u32* verdict = verdicts + blockIdx.x;
  for (u32 i = threadIdx.x; i < n_slots; i += blockDim.x) shared_slots[i] = NO_ROW;
  __syncthreads();
  for (u32 row = threadIdx.x; row < n_rows && !peek(verdict); row += blockDim.x) {
    if (!weight_of(weights, row)) continue;
    u64 hashed = 0;
    for (int w = 0; w < n_words; w++) {
      for (u32 bits = subset[w]; bits; bits &= bits - 1) {
        hashed = hash(hashed + codes[(32 * w + __ffs(bits) - 1) * pitch + row] + 1, factor);
      }
    }
    if (below(gridDim.y, hashed) != blockIdx.y) continue;

    u32 slot = below(n_slots, hash(hashed, factor)), held, n_probes = 0;
    for (; n_probes < n_slots; n_probes++, slot = slot + 1 < n_slots ? slot + 1 : 0) {
      held = peek(&shared_slots[slot]);
      if (held == NO_ROW) held = atomicCAS(&shared_slots[slot], NO_ROW, row);
      if (held == NO_ROW || agree(codes, pitch, subset, n_words, row, held % UNEQUAL)) break;
    }
    if (n_probes == n_slots) atomicMax(verdict, UNDECIDED);
    if (n_probes == n_slots || held == NO_ROW) continue;

    const u32 other = held % UNEQUAL;
    u32 flags = classes[row] == classes[other] ? 0u : MIXED;
    for (int a = 0; a < n_attributes && !((held | flags) & UNEQUAL); a++) {
      if (codes[a * pitch + row] != codes[a * pitch + other]) flags |= UNEQUAL;
    }
    if ((flags & ~held) && (atomicOr(&shared_slots[slot], flags) | flags) >= (MIXED | UNEQUAL)) {
      atomicMax(verdict, FAILS);
    }
  }
}
