/* What ferry build does, in ferry or, with --like, in ferry-inspect. */
#ifndef FERRY_CLI_BUILD_H
#define FERRY_CLI_BUILD_H

#include "compile/build.h"
#include "settings/settings.h"

typedef ferry_status ferry_cli_compiler(const ferry_settings *settings,
                                        const ferry_build_request *request, ferry_text *file);

/* Returns the exit status. With no operand, it builds the crate here as cargo would. */
int ferry_cli_build_with(const ferry_settings *settings, ferry_cli_compiler *compile);

/* Whether a flag asks for a file that is of use without the kernel file. */
bool ferry_cli_build_has_product(const ferry_settings *settings);

#endif
