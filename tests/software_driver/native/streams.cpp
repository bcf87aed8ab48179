// Streams and events. All work is done by the time that its call returns, so waits only count.

#include "driver.h"

namespace {

int count_wait() {
    software_gpu_state.waits++;
    return start();
}

int new_handle(intptr_t* handle) {
    static intptr_t last = 0x2000;
    *handle = ++last;
    return cudaSuccess;
}

}  // namespace

extern "C" {

int cudaDeviceSynchronize() { return count_wait(); }
int cudaStreamSynchronize(void*) { return count_wait(); }
int cuCtxSynchronize() { return count_wait(); }
int cuStreamSynchronize(void*) { return count_wait(); }

int cudaStreamCreate(intptr_t* stream) { return new_handle(stream); }
int cudaStreamCreateWithFlags(intptr_t* stream, unsigned) { return new_handle(stream); }
int cudaStreamCreateWithPriority(intptr_t* stream, unsigned, int) { return new_handle(stream); }
int cudaStreamDestroy(void*) { return cudaSuccess; }
int cudaStreamWaitEvent(void*, void*, unsigned) { return cudaSuccess; }

int cudaStreamIsCapturing(void*, cudaStreamCaptureStatus* status) {
    *status = cudaStreamCaptureStatusNone;
    return cudaSuccess;
}

int cudaEventCreateWithFlags(intptr_t* event, unsigned) { return new_handle(event); }
int cudaEventDestroy(void*) { return cudaSuccess; }
int cudaEventRecord(void*, void*) { return cudaSuccess; }
int cudaEventQuery(void*) { return cudaSuccess; }
int cudaEventSynchronize(void*) { return count_wait(); }

}  // extern "C"
