// Lists the rows with a mark that is not blank, in order: count_marks, a running sum, list_marks.
//
// In both kernels warp w takes the rows from w * segment, 32 at a time, up to the next warp's.
// segment is a multiple of 32.

// counts[w] = the marked rows of warp w.
__global__ void count_marks(const u32* marks, u32 blank, i64 n_rows, i64 segment, i64* counts) {
  const i64 warp = thread_number() / 32, stop = min((warp + 1) * segment, n_rows);
  int count = 0;
  for (i64 row = warp * segment + lane(); row - lane() < stop; row += 32) {
    count += __popc(__ballot_sync(ALL_LANES, row < stop && marks[row] != blank));
  }
  if (lane() == 0) counts[warp] = count;
}

// Writes the marked rows. ends is the running sum of the counts.
__global__ void list_marks(const u32* marks, u32 blank, i64 n_rows, i64 segment, const i64* ends,
                           u32* rows) {
  const i64 warp = thread_number() / 32, stop = min((warp + 1) * segment, n_rows);
  i64 listed = warp ? ends[warp - 1] : 0;
  for (i64 row = warp * segment + lane(); row - lane() < stop; row += 32) {
    const bool is_marked = row < stop && marks[row] != blank;
    const u32 marked = __ballot_sync(ALL_LANES, is_marked);
    if (is_marked) rows[listed + __popc(marked & ((1u << lane()) - 1))] = (u32)row;
    listed += __popc(marked);
  }
}

// taken[column, i] = source[column, rows[i]], and 0 in the padding.
//
// blockIdx.x is the column, so blocks that run together find the rows in L2. blockIdx.y and the
// threads stride over its entries.
template <class Code>
__global__ void take_rows(const Code* source, i64 pitch, const u32* rows, i64 n_rows,
                          i64 taken_pitch, Code* taken) {
  const i64 stride = (i64)gridDim.y * blockDim.x;
  for (i64 i = (i64)blockIdx.y * blockDim.x + threadIdx.x; i < taken_pitch; i += stride) {
    const Code entry = i < n_rows ? source[blockIdx.x * pitch + rows[i]] : (Code)0;
    taken[blockIdx.x * taken_pitch + i] = entry;
  }
}
