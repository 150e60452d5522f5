/* Evaluating a manifest's expressions on the arguments of a launch. */
#ifndef FERRY_KERNEL_EXPRESSION_H
#define FERRY_KERNEL_EXPRESSION_H

#include "kernel/manifest.h"

/* Fails, and adds the cause to `why`, if any step leaves signed 64 bits or divides by zero. */
bool ferry_expression_evaluate(const ferry_expression *expression, void *const *arguments,
                               ferry_text *why, int64_t *value);

#endif
