/* A kernel file as the Rust data that launch.rs and checks.rs read. */
#ifndef FERRY_GENERATE_CUDARC_TABLES_H
#define FERRY_GENERATE_CUDARC_TABLES_H

#include "kernel/kernel_file.h"

/* Adds the module `tables`, whose FILE has a row for each kernel, in the manifest's order. */
void ferry_cudarc_tables(const ferry_kernel_file *file, ferry_text *out);

#endif
