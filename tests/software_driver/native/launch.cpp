// Runs a kernel. Lanes that wait for each other are fibers, and the others are plain calls.
//
// Under the sanitizer, neighbouring blocks go to different threads of the host. Nothing orders
// those within a launch, so it reports a race between blocks whether or not they ran at once.

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <thread>

#include "driver.h"
#include "fiber.h"
#include "lane.h"

namespace {

constexpr uint32_t WARP = 32, MAX_THREADS = 1024;
constexpr uint32_t DEFAULT_SHARED = 48 * 1024, MAX_SHARED = 227 * 1024;  // of a block, on an H100
constexpr size_t STACK_BYTES = 64 * 1024 + 64;  // the odd end spreads stacks over the cache's sets

struct Launch {
    uint32_t grid[3], block[3], shared_bytes;  // as CUlaunchConfig starts
};

// Runs blocks one after another, on one thread of the host.
class Multiprocessor {
public:
    void run(const Kernel& kernel, const Launch& launch, void** parameters, int first, int step) {
        this->kernel = &kernel;
        this->parameters = parameters;
        active = this;
        place_threads(launch);
        const auto [x, y, z] = launch.grid;
        for (uint64_t block = first; block < uint64_t(x) * y * z; block += step) {
            memset(shared, 0xA5, kernel.shared_bytes + launch.shared_bytes);
            uint32_t position[3];
            unravel(block, launch.grid, position);
            for (uint32_t i = 0; i < n_threads; i++) {
                memcpy(threads[i].ctaid, position, sizeof position);
                if (!kernel.waits) kernel.run(&threads[i], parameters);
            }
            if (kernel.waits) run_as_fibers();
        }
    }

private:
    enum Status { READY, AT_BARRIER, MEETING, DONE };

    struct Thread : Lane {
        emu::Fiber fiber;
        Status status;
        uint32_t mask;
        uint64_t offer;
    };

    static inline thread_local Multiprocessor* active;

    const Kernel* kernel;
    void** parameters;
    uint32_t n_threads;
    Thread threads[MAX_THREADS], *running;
    uint64_t offers[MAX_THREADS];
    emu::Fiber scheduler;
    alignas(16) char shared[DEFAULT_SHARED + MAX_SHARED];
    alignas(16) char stacks[MAX_THREADS][STACK_BYTES];

    static void unravel(uint64_t number, const uint32_t* sizes, uint32_t* position) {
        for (int axis = 0; axis < 3; number /= sizes[axis++]) position[axis] = number % sizes[axis];
    }

    void place_threads(const Launch& launch) {
        n_threads = launch.block[0] * launch.block[1] * launch.block[2];
        for (uint32_t i = 0; i < n_threads; i++) {
            Thread& thread = threads[i];
            unravel(i, launch.block, thread.tid);
            memcpy(thread.ntid, launch.block, sizeof launch.block);
            memcpy(thread.nctaid, launch.grid, sizeof launch.grid);
            thread.number = i % WARP;
            thread.shared = shared;
            thread.dynamic_shared = kernel->shared_bytes;
            thread.offers = offers + i / WARP * WARP;
            thread.wait_for_block = [](Lane* lane) { pause(lane, AT_BARRIER); };
            thread.meet = [](Lane* lane, uint32_t mask, uint64_t offer) {
                static_cast<Thread*>(lane)->mask = mask;
                static_cast<Thread*>(lane)->offer = offer;
                pause(lane, MEETING);
            };
        }
    }

    static void pause(Lane* lane, Status status) {
        Thread& thread = *static_cast<Thread*>(lane);
        thread.status = status;
        thread.fiber.switch_to(active->scheduler);
    }

    static void run_thread() {
        Thread* thread = active->running;
        active->kernel->run(thread, active->parameters);
        pause(thread, DONE);
    }

    void run_as_fibers() {
        for (uint32_t i = 0; i < n_threads; i++) {
            threads[i].fiber.prepare(stacks[i], STACK_BYTES, run_thread);
            threads[i].status = READY;
        }
        for (bool any_waits = true; any_waits;) {
            for (uint32_t first = 0; first < n_threads; first += WARP) run_warp(first);
            any_waits = false;
            for (uint32_t i = 0; i < n_threads; i++) {
                if (threads[i].status == MEETING) fail("lanes wait for others that never come");
                if (threads[i].status == DONE) continue;
                threads[i].status = READY;
                any_waits = true;
            }
        }
    }

    // Runs a warp until each of its lanes is at the block's barrier, done, or stuck.
    void run_warp(uint32_t first) {
        Thread* lanes = threads + first;
        const uint32_t n_lanes = std::min(WARP, n_threads - first);
        for (bool any_met = true; any_met;) {
            for (running = lanes; running < lanes + n_lanes; running++) {
                if (running->status == READY) scheduler.switch_to(running->fiber);
            }
            any_met = false;
            for (uint32_t i = 0; i < n_lanes; i++) {
                if (lanes[i].status == MEETING) any_met |= end_meeting(first, n_lanes, lanes[i].mask);
            }
        }
    }

    // Lets the lanes of a mask go on, if all of them that are not done have come.
    bool end_meeting(uint32_t first, uint32_t n_lanes, uint32_t mask) {
        Thread* lanes = threads + first;
        uint32_t met = 0;
        for (uint32_t i = 0; i < n_lanes; i++) {
            if (!(mask >> i & 1) || lanes[i].status == DONE) continue;
            if (lanes[i].status != MEETING || lanes[i].mask != mask) return false;
            met |= 1u << i;
        }
        for (uint32_t i = 0; i < n_lanes; i++) {
            if (!(met >> i & 1)) continue;
            offers[first + i] = lanes[i].offer;
            lanes[i].met = met;
            lanes[i].status = READY;
        }
        return met;
    }
};

// The dynamic shared memory that a kernel may have on the current device.
std::atomic<uint32_t>& shared_limit(const Kernel* kernel) {
    static std::map<std::pair<const Kernel*, int>, std::atomic<uint32_t>> limits;
    static std::mutex one_search;
    const std::lock_guard guard(one_search);
    return limits.try_emplace({kernel, current_device()}, DEFAULT_SHARED).first->second;
}

bool is_within_limits(const Kernel* kernel, const Launch& launch) {
    const auto [x, y, z] = launch.grid;
    const uint64_t n_threads = uint64_t(launch.block[0]) * launch.block[1] * launch.block[2];
    return x && y && z && x <= INT32_MAX && y <= 65'535 && z <= 65'535 && n_threads &&
           n_threads <= MAX_THREADS && launch.shared_bytes <= shared_limit(kernel);
}

// The devices have no access to each other's memory.
bool points_to_another_device(const Kernel& kernel, void** parameters) {
    for (int i = 0; i < 64; i++) {
        if (!(kernel.word_parameters >> i & 1)) continue;
        const int device = device_holding(*(void**)parameters[i]);
        if (device >= 0 && device != current_device()) return true;
    }
    return false;
}

}  // namespace

extern "C" {

// Attribute 8 is the limit on dynamic shared memory.
int cuFuncSetAttribute(const Kernel* kernel, int which, int value) {
    if (which != 8) return cudaErrorNotSupported;
    if (kernel->shared_bytes + value > MAX_SHARED) return cudaErrorInvalidValue;
    shared_limit(kernel) = value;
    return cudaSuccess;
}

// Threads and shared memory set the limit, since PTX has no count of registers.
int cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const Kernel* kernel, int threads,
                                                size_t shared_bytes) {
    const int by_memory = (MAX_SHARED + 1024) / (kernel->shared_bytes + shared_bytes + 1024);
    *blocks = shared_bytes > shared_limit(kernel) ? 0 : std::min({2048 / threads, by_memory, 32});
    return cudaSuccess;
}

int cuLaunchKernelEx(const Launch* launch, const Kernel* kernel, void** parameters, void**) {
    static Multiprocessor* const multiprocessors = new Multiprocessor[2];
    static std::mutex one_launch;

    if (const int error = start() ?: software_gpu_state.launch_error) return error;
    if (!is_within_limits(kernel, *launch)) return cudaErrorInvalidValue;
    if (points_to_another_device(*kernel, parameters)) return cudaErrorIllegalAddress;

    const std::lock_guard guard(one_launch);
    software_gpu_state.launches++;
    if (getenv("SOFTWARE_GPU_SANITIZE")) {
        std::thread odd([&] { multiprocessors[1].run(*kernel, *launch, parameters, 1, 2); });
        multiprocessors[0].run(*kernel, *launch, parameters, 0, 2);
        odd.join();
    } else {
        multiprocessors[0].run(*kernel, *launch, parameters, 0, 1);
    }
    return cudaSuccess;
}

int cuLaunchKernel(const Kernel* kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                   void*, void** parameters, void** extra) {
    const Launch launch{{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes};
    return cuLaunchKernelEx(&launch, kernel, parameters, extra);
}

}  // extern "C"
