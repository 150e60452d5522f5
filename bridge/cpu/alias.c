/* A library named libcuda.so that only depends on libcuda.so.1. cudarc, and other hosts that load
 * the driver themselves, try that name first. Where a GPU's driver is installed they would get that
 * one, and not the CPU device. */
typedef int ferry_cpu_alias; /* C has no empty files */
