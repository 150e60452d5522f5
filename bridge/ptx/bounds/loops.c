/* Dominators and natural loops. A block's number is above those of its dominators. */
#include "ptx/bounds/plan.h"

#include <stdlib.h>

#define NONE FERRY_PTX_BOUNDS_NONE

bool ferry_ptx_bounds_dominates(const ferry_ptx_bounds *bounds, uint32_t first, uint32_t second)
{
    while (second > first) {
        second = bounds->blocks[second].dominator;
    }
    return second == first;
}

bool ferry_ptx_bounds_is_inside(const ferry_ptx_bounds *bounds, uint32_t block, uint32_t header)
{
    uint32_t loop = bounds->blocks[block].loop;
    while (loop != NONE && loop != header) {
        loop = bounds->blocks[loop].outer_loop;
    }
    return loop == header;
}

/* Back edges do not matter, if each leads to a dominator. Returns whether they do. */
static bool find_dominators(ferry_ptx_bounds *bounds)
{
    ferry_ptx_bounds_block *blocks = bounds->blocks;
    blocks[0].dominator = 0;
    for (uint32_t from = 0; from < bounds->block_count; from++) {
        for (size_t i = 0; blocks[from].dominator != NONE && i < blocks[from].successor_count;
             i++) {
            uint32_t to = blocks[from].successors[i];
            if (to <= from) {
                if (!ferry_ptx_bounds_dominates(bounds, to, from)) {
                    return false;
                }
                continue;
            }
            uint32_t common = from;
            while (blocks[to].dominator != NONE &&
                   !ferry_ptx_bounds_dominates(bounds, common, blocks[to].dominator)) {
                common = blocks[common].dominator;
            }
            blocks[to].dominator = common;
        }
    }
    return true;
}

/* Its loop has the blocks that it dominates, and from which a path through such leads back. */
static void find_loop(ferry_ptx_bounds *bounds, uint32_t header, bool *inside)
{
    ferry_ptx_bounds_block *blocks = bounds->blocks;
    blocks[header].outer_loop = blocks[header].loop;
    blocks[header].last = header;
    inside[header] = true;
    for (bool grown = true; grown;) {
        grown = false;
        for (uint32_t i = (uint32_t)bounds->block_count - 1; i > header; i--) {
            bool leads_in = false;
            for (size_t k = 0; k < blocks[i].successor_count; k++) {
                leads_in |= inside[blocks[i].successors[k]];
            }
            if (leads_in && !inside[i] && blocks[i].dominator != NONE &&
                ferry_ptx_bounds_dominates(bounds, header, i)) {
                grown = inside[i] = true;
            }
        }
    }
    for (uint32_t i = header; i < bounds->block_count; i++) {
        if (inside[i]) {
            blocks[i].loop = header;
            blocks[header].last = i;
            inside[i] = false;
        }
    }
}

bool ferry_ptx_bounds_find_loops(ferry_ptx_bounds *bounds)
{
    ferry_ptx_bounds_block *blocks = bounds->blocks;
    for (size_t i = 0; i < bounds->block_count; i++) {
        blocks[i].dominator = blocks[i].loop = blocks[i].outer_loop = NONE;
    }
    if (!find_dominators(bounds)) {
        return false;
    }
    bool *is_header = ferry_alloc(bounds->block_count, sizeof *is_header);
    bool *inside = ferry_alloc(bounds->block_count, sizeof *inside);
    for (size_t i = 0; i < bounds->block_count; i++) {
        for (size_t k = 0; blocks[i].dominator != NONE && k < blocks[i].successor_count; k++) {
            is_header[blocks[i].successors[k]] |= blocks[i].successors[k] <= i;
        }
    }
    /* Outer loops come first, so each block ends with its innermost. */
    for (uint32_t i = 0; i < bounds->block_count; i++) {
        if (is_header[i]) {
            find_loop(bounds, i, inside);
        }
    }
    free(inside);
    free(is_header);
    return true;
}
