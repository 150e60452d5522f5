#include "conformance/values.h"

#include <math.h>
#include <string.h>

enum {
    EDGES = 48
};

uint64_t next_random(uint64_t *state)
{
    uint64_t x = *state += 0x9e3779b97f4a7c15;
    x = (x ^ x >> 32) * 0xd6e8feb86659fd93;
    x = (x ^ x >> 32) * 0xd6e8feb86659fd93;
    return x ^ x >> 32;
}

static uint64_t low_bits(unsigned count)
{
    return UINT64_MAX >> (64 - count);
}

/* Counts of bits, and the ends of every narrower type; each also complemented. */
static uint64_t integer_edge(unsigned bits, unsigned index)
{
    const uint64_t top = low_bits(bits - 1);
    const uint64_t values[EDGES / 2] = {
        0,      1,       2,        7,          8,          15,      16,  31,
        32,     33,      63,       64,         127,        128,     255, 0x7fff,
        0x8000, 0x10000, 0x800000, 0x7fffffff, UINT32_MAX, top - 1, top, 0x5555555555555555};
    return (index % 2 ? ~values[index / 2] : values[index / 2]) & low_bits(bits);
}

static uint64_t random_integer(unsigned bits, uint64_t *state)
{
    uint64_t how = next_random(state);
    uint64_t value = next_random(state) & low_bits(bits);
    value >>= how & 1 ? (how >> 8) % bits : 0;
    return (how & 6 ? value : ~value) & low_bits(bits);
}

typedef struct {
    unsigned bits;
    unsigned fraction;
    int bias;
} format;

/* With the exponent held to what the format has. `digits` is the fraction, from bit 63 down. */
static uint64_t make_float(format f, int exponent, uint64_t digits)
{
    int field = exponent < -f.bias ? 0 : exponent > f.bias ? 2 * f.bias : exponent + f.bias;
    return (uint64_t)field << f.fraction | digits >> (64 - f.fraction);
}

static uint64_t float_edge(format f, unsigned index)
{
    const uint64_t half = 1ULL << 63;
    const uint64_t normal = 1ULL << f.fraction;
    const uint64_t one = make_float(f, 0, 0);
    const uint64_t infinity = (uint64_t)(2 * f.bias + 1) * normal;
    const uint64_t values[EDGES / 2] = {
        0,
        1, /* subnormals */
        normal / 2 + 1,
        normal - 1,
        normal,
        make_float(f, -(int)f.fraction - 1, 0), /* half of one's last place */
        make_float(f, -1, 0),
        one - 1,
        one,
        one + 1,
        make_float(f, 0, half),
        make_float(f, 1, half / 2),
        make_float(f, 7, 0xffULL << 56),   /* 255.5 */
        make_float(f, 15, 0x7ffULL << 53), /* halfway past the largest f16 */
        make_float(f, 31, 0) - 1,
        make_float(f, 31, 0),
        make_float(f, 32, 0),
        make_float(f, 63, 0),
        make_float(f, 64, 0),
        make_float(f, 127, 0),
        infinity - 1,
        infinity,
        infinity + 5,                 /* a signalling NaN */
        infinity + normal * 3 / 4 + 3 /* a quiet one */
    };
    return values[index / 2] | (uint64_t)(index % 2) << (f.bits - 1);
}

/* Half are of ordinary size. The rest are any bits, or lie where narrower types end. */
static uint64_t random_float(format f, uint64_t *state)
{
    static const int centres[] = {-146, -126, -63, -20, 12, 28, 60, 126};
    uint64_t how = next_random(state);
    uint64_t digits = next_random(state);
    if (how % 8 == 0) {
        return digits & low_bits(f.bits);
    }
    int exponent = (how % 8 < 4 ? centres[(how >> 8) % 8] : 0) + (int)((how >> 16) % 9) - 4;
    /* Few digits make exact results and ties. */
    digits &= (how >> 32) % 4 ? UINT64_MAX : ~low_bits(63 - (how >> 40) % 26);
    return make_float(f, exponent, digits) | (how >> 63) << (f.bits - 1);
}

static format format_of(value_type type)
{
    unsigned fraction = type.kind == 'h' ? 7 : type.bits == 16 ? 10 : type.bits == 32 ? 23 : 52;
    return (format){type.bits, fraction, (1 << (type.bits - fraction - 2)) - 1};
}

static uint64_t pick(value_type type, int edge, uint64_t *state)
{
    if (type.is_pair) {
        value_type part = {type.kind, type.bits / 2, false};
        uint64_t low = pick(part, edge, state);
        return low | pick(part, -1, state) << part.bits;
    }
    if (edge < 0 && next_random(state) % 8 == 0) {
        edge = (int)(next_random(state) % EDGES);
    }
    if (type.kind != 'f' && type.kind != 'h') {
        unsigned bits = type.bits < 16 ? 16 : type.bits;
        return edge < 0 ? random_integer(bits, state) : integer_edge(bits, edge);
    }
    format f = format_of(type);
    return edge < 0 ? random_float(f, state) : float_edge(f, edge);
}

const operands *inputs_of(value_type type)
{
    static operands inputs[THREADS];
    static value_type held;
    if (type.kind == held.kind && type.bits == held.bits && type.is_pair == held.is_pair) {
        return inputs;
    }
    held = type;
    uint64_t state = type.bits;
    for (int i = 0; i < THREADS; i++) {
        bool edges = i < EDGES * EDGES;
        inputs[i].a = pick(type, edges ? i % EDGES : -1, &state);
        inputs[i].b = pick(type, edges ? i / EDGES : -1, &state);
        inputs[i].c = pick(type, edges ? (int)(next_random(&state) % EDGES) : -1, &state);
        inputs[i].e = pick(type, -1, &state);
    }
    return inputs;
}

bool is_approximate(const char *name)
{
    return strstr(name, ".approx") || strstr(name, ".full");
}

static double number(unsigned bits, uint64_t value)
{
    union {
        uint64_t bits;
        float single;
        double wide;
    } as = {value};
    return bits == 32 ? as.single : as.wide;
}

/* The PTX manual's bound on the GPU's error, where `unit` is that of the result's last place. */
static double manual_bound(const char *name, double a, double result, double unit)
{
    if (ferry_starts_with(name, "sin.") || ferry_starts_with(name, "cos.")) {
        return fabs(a) <= 2 * M_PI ? exp2(-20.5) : fabs(a) <= 100 * M_PI ? exp2(-14.7) : INFINITY;
    }
    if (strstr(name, ".ftz.f64")) {
        return 0x1p32 * unit; /* only the upper word is computed */
    }
    const struct {
        const char *start;
        double bound;
    } bounds[] = {
        {"rcp.", unit},
        {"sqrt.", exp2(-23) * fabs(result)},
        {"rsqrt.approx.f64", unit}, /* for which the manual gives none */
        {"rsqrt.", exp2(-22.9) * fabs(result)},
        {"lg2.", exp2(-22) * (a > 0.5 && a < 2 ? 1 : fabs(result))},
        {"tanh.", exp2(-11) * fabs(result)},
        {"div.", 2 * unit},
        {"ex2.", 2 * unit},
        {"libdevice.", 4 * unit}, /* these are built on the above */
    };
    for (size_t i = 0; i < FERRY_COUNT_OF(bounds); i++) {
        if (ferry_starts_with(name, bounds[i].start)) {
            return bounds[i].bound;
        }
    }
    die("%s has no bound", name);
}

/* The GPU's tanh and ex2 of 16 bits are within a unit, and the CPU device's are the true value's
 * other neighbour. Near zero, the manual allows tanh more. */
static bool is_near_half(const char *name, format f, uint64_t found, uint64_t recorded)
{
    uint64_t infinity = (uint64_t)(2 * f.bias + 1) << f.fraction;
    bool are_finite = (found & 0x7fff) < infinity && (recorded & 0x7fff) < infinity;
    uint64_t most = ferry_starts_with(name, "tanh.") ? 2 : 1;
    return found == recorded || (are_finite && found - recorded + most <= 2 * most);
}

bool is_within_bounds(const char *name, operands given, uint64_t found, uint64_t recorded)
{
    value_type type = case_type(name, true);
    unsigned bits = type.bits;
    if (bits == 16 || type.is_pair) {
        format f = format_of((value_type){type.kind, 16, false});
        return is_near_half(name, f, found & 0xffff, recorded & 0xffff) &&
               is_near_half(name, f, found >> 16, recorded >> 16);
    }
    double x = number(bits, found);
    double y = number(bits, recorded);
    if (!isfinite(x) || !isfinite(y) || (x == 0 && y == 0 && !strstr(name, "sin."))) {
        return found == recorded;
    }
    double size = fmax(fabs(x), fabs(y));
    double unit = fmax(ldexp(bits == 32 ? 0x1p-23 : 0x1p-52, size > 0 ? ilogb(size) : -2000),
                       bits == 32 ? 0x1p-149 : 0x1p-1074);
    /* The CPU device has an error of its own, which is allowed half a unit more. */
    return fabs(x - y) <= manual_bound(name, number(bits, given.a), y, unit) + unit / 2;
}
