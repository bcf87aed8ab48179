// What the parts of the driver share. The driver API has the same error numbers as the runtime's.
#pragma once

#include <driver_types.h>

#include <cstdint>

constexpr int MAX_DEVICES = 8;

// As `State` in library.py.
struct State {
    int64_t capacity = 80'000'000'000;  // of each device
    int64_t allocated[MAX_DEVICES];
    int64_t contexts;  // a bit for each device on which the runtime has started one
    int64_t pinned;
    int64_t launches, waits, bytes_to_device, bytes_to_host;
    int64_t launch_error;  // which every launch returns in the place of running, unless it is 0
};

extern "C" State software_gpu_state;

// Starts CUDA in this process, or says why it cannot be used.
cudaError_t start();

// The device of this thread's context, which is made if there is none.
int current_device();

// The device that holds an address, or one of these.
constexpr int PINNED = -1, UNKNOWN = -2;
int device_holding(const void* address);
