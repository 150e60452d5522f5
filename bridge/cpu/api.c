#include "cpu/api.h"

#include "base/log.h"
#include "base/text.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#define BOTH(code, driver, runtime, text)                                                          \
    {                                                                                              \
        code, false, "CUDA_ERROR_" #driver, "cudaError" #runtime, text                             \
    }
#define STICKY(code, driver, runtime, text)                                                        \
    {                                                                                              \
        code, true, "CUDA_ERROR_" #driver, "cudaError" #runtime, text                              \
    }
#define RUNTIME(code, runtime, text)                                                               \
    {                                                                                              \
        code, false, NULL, "cudaError" #runtime, text                                              \
    }

static const ferry_cpu_error errors[] = {
    {0, false, "CUDA_SUCCESS", "cudaSuccess", "no error"},
    BOTH(1, INVALID_VALUE, InvalidValue, "invalid argument"),
    BOTH(2, OUT_OF_MEMORY, MemoryAllocation, "out of memory"),
    BOTH(3, NOT_INITIALIZED, InitializationError, "initialization error"),
    BOTH(4, DEINITIALIZED, CudartUnloading, "driver shutting down"),
    RUNTIME(9, InvalidConfiguration, "invalid configuration argument"),
    RUNTIME(12, InvalidPitchValue, "invalid pitch argument"),
    RUNTIME(13, InvalidSymbol, "invalid device symbol"),
    RUNTIME(17, InvalidDevicePointer, "invalid device pointer"),
    RUNTIME(21, InvalidMemcpyDirection, "invalid copy direction for memcpy"),
    RUNTIME(35, InsufficientDriver, "the CUDA driver is missing or too old"),
    RUNTIME(52, MissingConfiguration, "the kernel call has no launch configuration"),
    RUNTIME(98, InvalidDeviceFunction, "invalid device function"),
    BOTH(100, NO_DEVICE, NoDevice, "no CUDA-capable device is detected"),
    BOTH(101, INVALID_DEVICE, InvalidDevice, "invalid device ordinal"),
    BOTH(200, INVALID_IMAGE, InvalidKernelImage, "device kernel image is invalid"),
    BOTH(201, INVALID_CONTEXT, DeviceUninitialized, "invalid device context"),
    BOTH(209, NO_BINARY_FOR_GPU, NoKernelImageForDevice, "no kernel image suits the device"),
    BOTH(215, UNSUPPORTED_LIMIT, UnsupportedLimit, "the device has no such limit"),
    BOTH(217, PEER_ACCESS_UNSUPPORTED, PeerAccessUnsupported, "the devices cannot be peers"),
    BOTH(218, INVALID_PTX, InvalidPtx, "a PTX JIT compilation failed"),
    BOTH(222, UNSUPPORTED_PTX_VERSION, UnsupportedPtxVersion, "the PTX is too new"),
    BOTH(301, FILE_NOT_FOUND, FileNotFound, "file not found"),
    BOTH(400, INVALID_HANDLE, InvalidResourceHandle, "invalid resource handle"),
    BOTH(401, ILLEGAL_STATE, IllegalState, "the operation does not fit the present state"),
    BOTH(500, NOT_FOUND, SymbolNotFound, "named symbol not found"),
    BOTH(600, NOT_READY, NotReady, "device not ready"),
    STICKY(700, ILLEGAL_ADDRESS, IllegalAddress, "an illegal memory access was encountered"),
    BOTH(701, LAUNCH_OUT_OF_RESOURCES, LaunchOutOfResources,
         "too many resources requested for launch"),
    STICKY(702, LAUNCH_TIMEOUT, LaunchTimeout, "the launch timed out"),
    BOTH(704, PEER_ACCESS_ALREADY_ENABLED, PeerAccessAlreadyEnabled,
         "peer access is already enabled"),
    BOTH(705, PEER_ACCESS_NOT_ENABLED, PeerAccessNotEnabled, "peer access has not been enabled"),
    BOTH(709, CONTEXT_IS_DESTROYED, ContextIsDestroyed, "context is destroyed"),
    STICKY(710, ASSERT, Assert, "device-side assert triggered"),
    BOTH(712, HOST_MEMORY_ALREADY_REGISTERED, HostMemoryAlreadyRegistered,
         "some of the memory is already registered"),
    BOTH(713, HOST_MEMORY_NOT_REGISTERED, HostMemoryNotRegistered, "the memory is not registered"),
    STICKY(716, MISALIGNED_ADDRESS, MisalignedAddress, "misaligned address"),
    STICKY(718, INVALID_PC, InvalidPc, "invalid program counter"),
    STICKY(719, LAUNCH_FAILED, LaunchFailure, "unspecified launch failure"),
    BOTH(720, COOPERATIVE_LAUNCH_TOO_LARGE, CooperativeLaunchTooLarge,
         "too many blocks in cooperative launch"),
    BOTH(800, NOT_PERMITTED, NotPermitted, "operation not permitted"),
    BOTH(801, NOT_SUPPORTED, NotSupported, "operation not supported"),
    BOTH(900, STREAM_CAPTURE_UNSUPPORTED, StreamCaptureUnsupported,
         "operation not permitted when stream is capturing"),
    BOTH(901, STREAM_CAPTURE_INVALIDATED, StreamCaptureInvalidated,
         "an earlier error broke the capture"),
    BOTH(902, STREAM_CAPTURE_MERGE, StreamCaptureMerge, "two captures would merge"),
    BOTH(903, STREAM_CAPTURE_UNMATCHED, StreamCaptureUnmatched,
         "the capture began in another stream"),
    BOTH(904, STREAM_CAPTURE_UNJOINED, StreamCaptureUnjoined, "the capture has unjoined work"),
    BOTH(905, STREAM_CAPTURE_ISOLATION, StreamCaptureIsolation,
         "the capture would depend on work outside it"),
    BOTH(906, STREAM_CAPTURE_IMPLICIT, StreamCaptureImplicit,
         "the legacy stream would wait for a capturing stream"),
    BOTH(907, CAPTURED_EVENT, CapturedEvent, "the event was last recorded in a capture"),
    BOTH(908, STREAM_CAPTURE_WRONG_THREAD, StreamCaptureWrongThread,
         "the capture began in another thread"),
    BOTH(910, GRAPH_EXEC_UPDATE_FAILURE, GraphExecUpdateFailure,
         "the graph differs too much for an update"),
    BOTH(912, INVALID_CLUSTER_SIZE, InvalidClusterSize,
         "the cluster size does not divide the grid"),
    BOTH(999, UNKNOWN, Unknown, "unknown error"),
};

const ferry_cpu_error *ferry_cpu_error_find(int code)
{
    for (size_t i = 0; i < FERRY_COUNT_OF(errors); i++) {
        if (errors[i].code == code) {
            return &errors[i];
        }
    }
    return NULL;
}

void ferry_cpu_stop(const char *format, ...)
{
    ferry_text message = {0};
    va_list arguments;
    va_start(arguments, format);
    ferry_text_vprintf(&message, format, arguments);
    va_end(arguments);
    fflush(stdout);
    ferry_log_redirect(NULL, NULL);
    ferry_log("%s", ferry_text_view(&message));
    _exit(FERRY_EXIT_REFUSED);
}

void ferry_cpu_refuse(const char *what)
{
    ferry_cpu_stop("%s needs %s, which the CPU device lacks\n  Run it on a GPU.",
                   program_invocation_name, what);
}

const char *ferry_cpu_object_name(const void *address)
{
    Dl_info object;
    bool named = dladdr(address, &object) && object.dli_fname && object.dli_fname[0];
    return named ? object.dli_fname : program_invocation_name;
}
