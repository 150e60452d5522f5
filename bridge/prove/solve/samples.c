/* Wrong kernels hide behind ties, zeros and thresholds, which random floats never meet. So most
 * values are small round numbers, copies of one another, or the kernels' own constants. */
#include "prove/solve/samples.h"

#include "numeric/compare.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum {
    MOST_CHANGES = 4,
    MOST_IN_PALETTE = 4
};

static uint64_t sampler_bytes(const ferry_expr_walk *walk)
{
    return walk->count * sizeof(ferry_expr_lanes);
}

bool ferry_prove_sampler_open(ferry_expr_graph *graph, const ferry_expr_walk *walk,
                              ferry_prove_sampler *sampler)
{
    if (!ferry_expr_spend(graph, sampler_bytes(walk))) {
        return false;
    }
    *sampler = (ferry_prove_sampler){graph, walk,
                                     .values = ferry_alloc(walk->count, sizeof *sampler->values)};
    for (uint32_t at = 1; at < walk->count; at++) {
        ferry_expr expr = walk->steps[at].expr;
        ferry_expr_node node = ferry_expr_at(graph, expr);
        if (node.kind == FERRY_EXPR_INPUT) {
            *FERRY_APPEND(sampler->inputs, sampler->input_count) = at;
        } else if (node.kind == FERRY_EXPR_CONSTANT && (node.bits == 32 || node.bits == 64)) {
            *FERRY_APPEND(sampler->constants, sampler->constant_count) =
                ferry_expr_float(ferry_expr_value(graph, expr), node.bits);
        }
    }
    return true;
}

void ferry_prove_sampler_close(ferry_prove_sampler *sampler)
{
    sampler->graph->bytes_left += sampler_bytes(sampler->walk);
    free(sampler->values);
    free(sampler->inputs);
    free(sampler->constants);
}

/* SplitMix64. */
uint64_t ferry_prove_sample_below(ferry_prove_sampler *sampler, uint64_t count)
{
    uint64_t z = sampler->state += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return (uint64_t)((unsigned __int128)(z ^ z >> 31) * count >> 64);
}

#define BELOW(count) ferry_prove_sample_below(self, count)

static unsigned bits_of(const ferry_prove_sampler *self, size_t input)
{
    return ferry_expr_bits(self->graph, self->walk->steps[self->inputs[input]].expr);
}

static double captured(const ferry_prove_sampler *self, size_t input)
{
    ferry_expr expr = self->walk->steps[self->inputs[input]].expr;
    return ferry_expr_float(ferry_expr_value(self->graph, expr), bits_of(self, input));
}

static double get(const ferry_prove_sampler *self, size_t input, unsigned lane)
{
    return ferry_expr_float(self->values[self->inputs[input]][lane], bits_of(self, input));
}

static void set(ferry_prove_sampler *self, size_t input, unsigned lane, double value)
{
    unsigned bits = bits_of(self, input);
    uint64_t pattern = ferry_expr_float_bits(value, bits);
    bool allowed = self->nonfinite || isfinite(ferry_expr_float(pattern, bits));
    self->values[self->inputs[input]][lane] = allowed ? pattern : ferry_expr_float_bits(1, bits);
}

static double fraction(ferry_prove_sampler *self)
{
    return ldexp((double)BELOW(UINT64_C(1) << DBL_MANT_DIG), -DBL_MANT_DIG);
}

static double any_sign(ferry_prove_sampler *self, double value)
{
    return BELOW(3) ? value : -value;
}

static double round_number(ferry_prove_sampler *self)
{
    static const double numbers[] = {0, 0, 1, 1, 1, 2, 2, 0.5, 3, 4, 0.25, 1.5};
    return any_sign(self, numbers[BELOW(FERRY_COUNT_OF(numbers))]);
}

/* Of any size that the type has, and often so small or large that a square leaves the range. */
static double extreme(ferry_prove_sampler *self, unsigned bits)
{
    ferry_number_format format = ferry_number_ieee(bits / 8);
    int most = format.bias + 1, digits = format.digits + 1;
    int centre = ((int)BELOW(5) - 2) * most / 2;
    int exponent = centre ? centre + (int)BELOW(2 * digits) - digits : (int)BELOW(2 * most) - most;
    return any_sign(self, ldexp(BELOW(2) ? 1 : 1 + fraction(self), exponent));
}

static double neighbour(ferry_prove_sampler *self, double value, unsigned bits)
{
    float towards = BELOW(2) ? INFINITY : -INFINITY;
    if (bits == 16) {
        return ferry_expr_float(ferry_expr_float_bits(value, bits) + (towards > 0 ? 1 : -1), bits);
    }
    return bits == 32 ? (double)nextafterf((float)value, towards) : nextafter(value, towards);
}

static double draw(ferry_prove_sampler *self, size_t input, unsigned lane)
{
    unsigned bits = bits_of(self, input);
    double now = get(self, input, lane);
    if (self->nonfinite && !BELOW(4)) {
        return BELOW(2) ? NAN : any_sign(self, INFINITY);
    }
    switch (BELOW(12)) {
    case 0:
        return -now;
    case 1:
        return ldexp(now, (int)BELOW(9) - 4);
    case 2:
        return neighbour(self, now, bits);
    case 3:
        return any_sign(self, get(self, BELOW(self->input_count), lane));
    case 4:
        return self->constant_count ? any_sign(self, self->constants[BELOW(self->constant_count)])
                                    : 0;
    case 5:
    case 6:
        return extreme(self, bits);
    case 7:
        return any_sign(self, ldexp(fraction(self), (int)BELOW(12) - 4));
    case 8:
        return now + round_number(self);
    default:
        return round_number(self);
    }
}

void ferry_prove_sample_change(ferry_prove_sampler *self, unsigned lane)
{
    for (uint64_t left = self->input_count ? 1 + BELOW(MOST_CHANGES) : 0; left; left--) {
        size_t input = BELOW(self->input_count);
        double old = get(self, input, lane), value = draw(self, input, lane);
        bool with_ties = !BELOW(4);
        for (size_t i = 0; with_ties && i < self->input_count; i++) {
            if (get(self, i, lane) == old) {
                set(self, i, lane, value);
            }
        }
        set(self, input, lane, value);
    }
}

void ferry_prove_sample_fresh(ferry_prove_sampler *self, unsigned lane)
{
    double palette[MOST_IN_PALETTE];
    for (size_t i = 0; i < MOST_IN_PALETTE; i++) {
        palette[i] = round_number(self);
    }
    uint64_t style = BELOW(6), colours = 1 + BELOW(MOST_IN_PALETTE);
    for (size_t i = 0; i < self->input_count; i++) {
        double noise = fraction(self);
        set(self, i, lane,
            style == 0   ? captured(self, i)
            : style == 1 ? captured(self, i) * (0.9 + noise / 5) + noise / 64
            : style == 2 ? 1 + noise
            : style == 3 ? any_sign(self, 4 * noise)
                         : palette[BELOW(colours)]);
    }
    if (style == 0 || BELOW(2)) {
        ferry_prove_sample_change(self, lane);
    }
}
