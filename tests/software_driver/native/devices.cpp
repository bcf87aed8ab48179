// Devices and their contexts, for the runtime API (cuda…) and the driver API (cu…).

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "driver.h"

State software_gpu_state;

namespace {

constexpr int CUDA_VERSION = 13'000;
constexpr char NAME[] = "Software GPU";

// A device has one context, whose handle is the device's number plus this. Null is no context.
constexpr intptr_t FIRST_CONTEXT = 0x1000;
thread_local std::vector<intptr_t> contexts{0};

int device_count() {
    const int count = atoi(getenv("SOFTWARE_GPU_DEVICES"));
    const char* visible = getenv("CUDA_VISIBLE_DEVICES");
    if (!visible) return count;
    const int listed = *visible ? 1 + std::count(visible, visible + strlen(visible), ',') : 0;
    return std::min(count, listed);
}

int attribute(int which) {
    switch (which) {
        case cudaDevAttrComputeCapabilityMajor: return 9;
        case cudaDevAttrMultiProcessorCount: return 132;
        case cudaDevAttrWarpSize: return 32;
        case cudaDevAttrMaxThreadsPerBlock:
        case cudaDevAttrMaxBlockDimX:
        case cudaDevAttrMaxBlockDimY: return 1024;
        case cudaDevAttrMaxBlockDimZ: return 64;
        case cudaDevAttrMaxGridDimX: return INT32_MAX;
        case cudaDevAttrMaxGridDimY:
        case cudaDevAttrMaxGridDimZ: return 65'535;
        case cudaDevAttrMaxSharedMemoryPerBlock: return 48 * 1024;
        case cudaDevAttrMaxSharedMemoryPerBlockOptin: return 227 * 1024;
        case cudaDevAttrMaxThreadsPerMultiProcessor: return 2048;
        case cudaDevAttrUnifiedAddressing: return 1;
        default: return 0;
    }
}

// Most calls just answer one question.
template <class T, class Value>
int answer(T* place, Value value) {
    *place = value;
    return cudaSuccess;
}

}  // namespace

cudaError_t start() {
    static const pid_t starter = getpid();  // a child that is forked later cannot use CUDA
    if (getpid() != starter) return cudaErrorInitializationError;
    return device_count() ? cudaSuccess : cudaErrorNoDevice;
}

int current_device() {
    if (!contexts.back()) contexts.back() = FIRST_CONTEXT;
    const int device = contexts.back() - FIRST_CONTEXT;
    software_gpu_state.contexts |= 1 << device;
    return device;
}

extern "C" {

int cuInit(unsigned) { return start(); }

int cuDriverGetVersion(int* version) { return answer(version, CUDA_VERSION); }
int cudaDriverGetVersion(int* version) { return answer(version, CUDA_VERSION); }

int cudaGetDeviceCount(int* count) { return start() ?: answer(count, device_count()); }
int cuDeviceGetCount(int* count) { return cudaGetDeviceCount(count); }

// Asking for the device starts no context. Setting it does, as from CUDA 12 on.
int cudaGetDevice(int* device) {
    return start() ?: answer(device, contexts.back() ? current_device() : 0);
}

int cudaSetDevice(int device) {
    if (device < 0 || device >= device_count()) return cudaErrorInvalidDevice;
    software_gpu_state.contexts |= 1 << device;
    return start() ?: answer(&contexts.back(), FIRST_CONTEXT + device);
}

int cuDeviceGet(int* device, int number) { return answer(device, number); }
int cudaDeviceGetAttribute(int* value, int which, int) { return answer(value, attribute(which)); }
int cuDeviceGetAttribute(int* value, int which, int) { return answer(value, attribute(which)); }
int cudaDeviceCanAccessPeer(int* can, int, int) { return answer(can, 0); }

int cuDeviceGetName(char* name, int, int) {
    strcpy(name, NAME);
    return cudaSuccess;
}

int cuDeviceGetUuid(char* uuid, int device) {
    memset(uuid, device + 1, 16);
    return cudaSuccess;
}

int cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
    *properties = {};
    cuDeviceGetName(properties->name, sizeof properties->name, device);
    cuDeviceGetUuid(properties->uuid.bytes, device);
    properties->major = attribute(cudaDevAttrComputeCapabilityMajor);
    properties->multiProcessorCount = attribute(cudaDevAttrMultiProcessorCount);
    properties->warpSize = attribute(cudaDevAttrWarpSize);
    properties->totalGlobalMem = software_gpu_state.capacity;
    return start();
}

int cuDevicePrimaryCtxRetain(intptr_t* context, int device) {
    return answer(context, FIRST_CONTEXT + device);
}
int cuDevicePrimaryCtxRelease(int) { return cudaSuccess; }

int cuCtxGetCurrent(intptr_t* context) { return answer(context, contexts.back()); }
int cuCtxSetCurrent(intptr_t context) { return answer(&contexts.back(), context); }
int cuStreamGetCtx(void*, intptr_t* context) { return answer(context, contexts.back()); }

int cuCtxGetDevice(int* device) {
    return contexts.back() ? answer(device, current_device()) : cudaErrorDeviceUninitialized;
}

int cuCtxPushCurrent(intptr_t context) {
    contexts.push_back(context);
    return cudaSuccess;
}

int cuCtxPopCurrent(intptr_t* popped) {
    if (!contexts.back()) return cudaErrorDeviceUninitialized;
    if (popped) *popped = contexts.back();
    contexts.pop_back();
    if (contexts.empty()) contexts.push_back(0);
    return cudaSuccess;
}

}  // extern "C"
