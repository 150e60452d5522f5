/* Places and integer expressions in a call. The expressions are those of #[len]. */
#ifndef FERRY_KERNEL_FOREIGN_EXPRESSION_H
#define FERRY_KERNEL_FOREIGN_EXPRESSION_H

#include "kernel/foreign/scanner.h"

/* Reads n, grid.nx or grid.size[0]. The result has a type even if it was refused. */
ferry_foreign_place ferry_foreign_read_place(ferry_foreign_scanner *in);

ferry_foreign_expression ferry_foreign_read_expression(ferry_foreign_scanner *in);

/* Likewise for an end of a range, which may be cast to usize. */
ferry_foreign_expression ferry_foreign_read_bound(ferry_foreign_scanner *in);

/* `operation` is one of + - * /. An absent right side gives the left one. */
ferry_foreign_expression ferry_foreign_combine(ferry_foreign_mapping *mapping,
                                               ferry_foreign_expression left, char operation,
                                               ferry_foreign_expression right);

#endif
