// Device memory and pinned memory. Both are the host's, with a record of who holds what.

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>

#include "driver.h"

namespace {

constexpr size_t PAGE = 4096, WIDEST_LOAD = 16;
constexpr size_t MOST_POISONED = 64 << 20;  // larger allocations take memory only where written

struct Allocation {
    size_t bytes;
    int device;
    char* mapping;
    size_t mapped_bytes;
};

std::map<const char*, Allocation> allocations;
std::mutex allocations_lock;

size_t rounded_up(size_t bytes, size_t unit) { return (bytes + unit - 1) / unit * unit; }

int64_t& bytes_held(int device) {
    return device == PINNED ? software_gpu_state.pinned : software_gpu_state.allocated[device];
}

// The allocation ends at a page that faults, and starts as a conspicuous pattern.
int allocate(void** address, size_t bytes, int device) {
    const std::lock_guard guard(allocations_lock);
    if (device != PINNED && bytes_held(device) + int64_t(bytes) > software_gpu_state.capacity) {
        return cudaErrorMemoryAllocation;
    }
    const size_t usable = rounded_up(bytes, PAGE);
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    char* mapping = (char*)mmap(nullptr, usable + PAGE, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (mapping == MAP_FAILED) return cudaErrorMemoryAllocation;
    mprotect(mapping + usable, PAGE, PROT_NONE);
    char* first = mapping + usable - rounded_up(bytes, WIDEST_LOAD);
    if (bytes <= MOST_POISONED) memset(first, 0xA5, bytes);
    allocations[first] = {bytes, device, mapping, usable + PAGE};
    bytes_held(device) += bytes;
    *address = first;
    return cudaSuccess;
}

int release(void* address) {
    if (!address) return cudaSuccess;
    const std::lock_guard guard(allocations_lock);
    const auto found = allocations.find((char*)address);
    if (found == allocations.end()) return cudaErrorInvalidValue;
    bytes_held(found->second.device) -= found->second.bytes;
    munmap(found->second.mapping, found->second.mapped_bytes);
    allocations.erase(found);
    return cudaSuccess;
}

}  // namespace

int device_holding(const void* address) {
    const std::lock_guard guard(allocations_lock);
    auto found = allocations.upper_bound((const char*)address);
    if (found == allocations.begin()) return UNKNOWN;
    --found;
    return address < found->first + found->second.bytes ? found->second.device : UNKNOWN;
}

extern "C" {

int cudaMalloc(void** address, size_t bytes) {
    return start() ?: allocate(address, bytes, current_device());
}
int cudaHostAlloc(void** address, size_t bytes, unsigned) {
    return start() ?: allocate(address, bytes, PINNED);
}
int cudaFree(void* address) { return start() ?: release(address); }
int cudaFreeHost(void* address) { return start() ?: release(address); }

int cudaMemGetInfo(size_t* free_bytes, size_t* total_bytes) {
    *total_bytes = software_gpu_state.capacity;
    *free_bytes = std::max<int64_t>(*total_bytes - bytes_held(current_device()), 0);
    return start();
}

int cuMemGetInfo(size_t* free_bytes, size_t* total_bytes) {
    return cudaMemGetInfo(free_bytes, total_bytes);
}

int cudaPointerGetAttributes(cudaPointerAttributes* attributes, void* address) {
    const int device = device_holding(address);
    *attributes = {};
    if (device == UNKNOWN) return cudaSuccess;
    attributes->type = device == PINNED ? cudaMemoryTypeHost : cudaMemoryTypeDevice;
    attributes->device = std::max(device, 0);
    attributes->devicePointer = address;
    return cudaSuccess;
}

int cudaMemcpy(void* target, const void* source, size_t bytes, cudaMemcpyKind kind) {
    if (kind == cudaMemcpyHostToDevice) software_gpu_state.bytes_to_device += bytes;
    if (kind == cudaMemcpyDeviceToHost) software_gpu_state.bytes_to_host += bytes;
    memmove(target, source, bytes);
    return start();
}
int cudaMemcpyAsync(void* target, const void* source, size_t bytes, cudaMemcpyKind kind, void*) {
    return cudaMemcpy(target, source, bytes, kind);
}
int cudaMemcpyPeerAsync(void* target, int, const void* source, int, size_t bytes, void*) {
    return cudaMemcpy(target, source, bytes, cudaMemcpyDeviceToDevice);
}

int cudaMemset(void* target, int byte, size_t bytes) {
    memset(target, byte, bytes);
    return start();
}
int cudaMemsetAsync(void* target, int byte, size_t bytes, void*) {
    return cudaMemset(target, byte, bytes);
}

}  // extern "C"
