// How the libraries find the driver's functions, and how the driver finds their kernels.

#include <dlfcn.h>
#include <sys/mman.h>

#include <cstring>
#include <string>

#include "driver.h"

namespace {

// Gives the handle of a shared library made from PTX, or null. It is `_load_module` of library.py.
void* (*load_module)(const char* ptx);

int not_supported() { return cudaErrorNotSupported; }

const char* error_name(int error) {
    switch (error) {
        case cudaErrorInvalidValue: return "invalid argument";
        case cudaErrorMemoryAllocation: return "out of memory";
        case cudaErrorInitializationError: return "initialization error";
        case cudaErrorNoDevice: return "no CUDA-capable device is detected";
        case cudaErrorInvalidPtx: return "the PTX could not be translated";
        case cudaErrorIllegalAddress: return "an illegal memory access was encountered";
        case cudaErrorNotSupported: return "the software driver lacks this function";
        default: return "an error of the software driver";
    }
}

}  // namespace

extern "C" {

void software_gpu_set_loader(void* (*loader)(const char*)) { load_module = loader; }

// Overwrites the start of a function with a jump to another.
void software_gpu_redirect(unsigned char* function, void* target) {
    unsigned char jump[] = {0x48, 0xb8, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xe0};  // mov rax; jmp rax
    memcpy(jump + 2, &target, sizeof target);
    void* pages = (void*)((uintptr_t)function / 4096 * 4096);
    mprotect(pages, 2 * 4096, PROT_READ | PROT_WRITE | PROT_EXEC);
    memcpy(function, jump, sizeof jump);
    mprotect(pages, 2 * 4096, PROT_READ | PROT_EXEC);
}

int cuGetProcAddress_v2(const char* name, void** function, int, uint64_t, int* status) {
    static void* const self = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    *function = dlsym(self, name) ?: (void*)not_supported;
    if (status) *status = 0;
    return cudaSuccess;
}

// NVRTC calls this without looking whether it exists.
int cuGetExportTable(const void** table, const void*) {
    *table = nullptr;
    return cudaErrorNotSupported;
}

int cuModuleLoadData(void** module, const char* ptx) {
    *module = load_module(ptx);
    return *module ? start() : cudaErrorInvalidPtx;
}

int cuModuleGetFunction(void** kernel, void* module, const char* name) {
    *kernel = dlsym(module, (std::string("kernel_") + name).c_str());
    return *kernel ? cudaSuccess : cudaErrorSymbolNotFound;
}

int cuModuleUnload(void*) { return cudaSuccess; }

// A library and its kernels are here the same things as a module and its functions.
int cuLibraryLoadData(void** library, const char* ptx) { return cuModuleLoadData(library, ptx); }
int cuLibraryUnload(void*) { return cudaSuccess; }

int cuLibraryGetKernel(void** kernel, void* library, const char* name) {
    return cuModuleGetFunction(kernel, library, name);
}

int cuKernelGetFunction(void** function, void* kernel) {
    *function = kernel;
    return cudaSuccess;
}

// Attribute 0 is the most threads in a block. The others count registers and bytes.
int cuFuncGetAttribute(int* value, int which) {
    *value = which == 0 ? 1024 : 0;
    return cudaSuccess;
}
int cuKernelGetAttribute(int* value, int which) { return cuFuncGetAttribute(value, which); }

int cudaGetLastError() { return cudaSuccess; }
const char* cudaGetErrorName(int) { return "cudaError"; }
const char* cudaGetErrorString(int error) { return error_name(error); }

int cuGetErrorName(int, const char** name) {
    *name = "CUDA_ERROR";
    return cudaSuccess;
}

int cuGetErrorString(int error, const char** text) {
    *text = error_name(error);
    return cudaSuccess;
}

}  // extern "C"
