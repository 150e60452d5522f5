#include "port/lower/lower.h"

const ferry_port_part ferry_port_memory_part = {0};
