#include "base/system/float_mode.h"

#if defined(__x86_64__)

/* `control` is SSE's register, which has its flags too. `status` has both words of the x87 unit,
 * which long double uses. */
enum {
    SSE_FLAGS = 0x3f,
    SSE_DEFAULT = 0x1f80,
    X87_FLAGS = 0xff,
    X87_DEFAULT = 0x37f
};

static ferry_fenv get_mode(void)
{
    uint32_t sse;
    uint16_t control;
    uint16_t status;
    __asm__ volatile("stmxcsr %0; fnstcw %1; fnstsw %2" : "=m"(sse), "=m"(control), "=a"(status));
    return (ferry_fenv){sse, (uint64_t)(status & X87_FLAGS) << 16 | control};
}

static ferry_fenv as_default(ferry_fenv mode)
{
    return (ferry_fenv){SSE_DEFAULT | (mode.control & SSE_FLAGS),
                        (uint16_t)mode.status == X87_DEFAULT ? mode.status : X87_DEFAULT};
}

static void set_mode(ferry_fenv mode, ferry_fenv present)
{
    if (mode.control != present.control) {
        uint32_t sse = (uint32_t)mode.control;
        __asm__ volatile("ldmxcsr %0" : : "m"(sse) : "memory");
    }
    if (mode.status != present.status) {
        uint16_t environment[14];
        __asm__ volatile("fnstenv %0" : "=m"(environment));
        environment[0] = (uint16_t)mode.status;
        environment[2] = (uint16_t)((environment[2] & ~X87_FLAGS) | mode.status >> 16);
        __asm__ volatile("fldenv %0" : : "m"(environment) : "memory");
    }
}

#elif defined(__aarch64__)

static ferry_fenv get_mode(void)
{
    ferry_fenv mode;
    __asm__ volatile("mrs %0, fpcr; mrs %1, fpsr" : "=r"(mode.control), "=r"(mode.status));
    return mode;
}

static ferry_fenv as_default(ferry_fenv mode)
{
    return (ferry_fenv){0, mode.status};
}

static void set_mode(ferry_fenv mode, ferry_fenv present)
{
    if (mode.control != present.control || mode.status != present.status) {
        __asm__ volatile("msr fpcr, %0; msr fpsr, %1"
                         :
                         : "r"(mode.control), "r"(mode.status)
                         : "memory");
    }
}

#else
#error "ferry runs on x86-64 and AArch64"
#endif

/* Every launch comes through here, and writing these registers is slow, so only a change is. */
ferry_fenv ferry_fenv_enter(void)
{
    ferry_fenv programs = get_mode();
    set_mode(as_default(programs), programs);
    return programs;
}

void ferry_fenv_leave(const ferry_fenv *programs)
{
    set_mode(*programs, get_mode());
}
