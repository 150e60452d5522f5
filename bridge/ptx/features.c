/* What came after sm_70, from the "Target ISA notes" of the PTX manual. */
#include "ptx/target.h"

#include <string.h>

/* A word fits a row if it begins with `name` and has all of the `modifiers`. A modifier also stands
 * for its longer spellings: .bf16 for .bf16x2. The newest row that fits counts. */
static const struct {
    unsigned architecture;
    const char *name;
    const char *modifiers[2];
} features[] = {
    {75, "tanh.", {0}},
    {75, "ex2.", {".f16"}},
    {75, "cvt.pack.", {0}},
    {75, "ldmatrix.", {0}},
    {75, "movmatrix.", {0}},
    {75, "mma.", {".m16n8k8"}},
    {75, "mma.", {".s32"}},
    {75, "wmma.", {".s32"}},
    {75, "wmma.", {".s8"}},
    {75, "wmma.", {".u8"}},
    {75, "wmma.", {".m8n8k32"}},
    {75, "wmma.", {".m8n8k128"}},
    {75, "", {".L2::64B"}},
    {75, "", {".L2::128B"}},

    {80, "", {".bf16"}},
    {80, "", {".tf32"}},
    {80, "", {".relu"}},
    {80, "", {".NaN"}},
    {80, "", {".L2::256B"}},
    {80, "", {".L2::cache_hint"}},
    {80, "", {".L2::evict_"}},
    {80, "", {".and.popc"}},
    {80, "cvt.", {".f16x2"}},
    {80, "min.", {".f16"}},
    {80, "max.", {".f16"}},
    {80, "redux.", {0}},
    {80, "cp.async.", {0}},
    {80, "mbarrier.", {0}},
    {80, "createpolicy.", {0}},
    {80, "discard.", {0}},
    {80, "mma.sp", {0}},
    {80, "mma.", {".f64"}},
    {80, "mma.", {".m16n8k16"}},
    {80, "mma.", {".m16n8k32"}},
    {80, "mma.", {".m16n8k64"}},
    {80, "mma.", {".m16n8k128"}},
    {80, "mma.", {".m16n8k256"}},
    {80, "wmma.", {".f64"}},
    {80, "wmma.", {".m16n16k8"}},
    {80, "%reserved_smem_", {0}},

    {86, "", {".xorsign"}},

    {89, "", {".e4m3"}},
    {89, "", {".e5m2"}},

    {90, "add.", {".bf16"}},
    {90, "sub.", {".bf16"}},
    {90, "mul.", {".bf16"}},
    {90, "set.", {".bf16"}},
    {90, "setp.", {".bf16"}},
    {90, "ex2.", {".bf16"}},
    {90, "tanh.", {".bf16"}},
    {90, "atom.", {".bf16"}},
    {90, "red.", {".bf16"}},
    {90, "cvt.", {".bf16", ".f16"}},
    {90, "cvt.", {".bf16", ".f64"}},
    {90, "cvt.", {".bf16", ".u"}},
    {90, "cvt.", {".bf16", ".s8"}},
    {90, "cvt.", {".bf16", ".s16"}},
    {90, "cvt.", {".bf16", ".s32"}},
    {90, "cvt.", {".bf16", ".s64"}},
    {90, "cvt.", {".bf16", ".ftz"}},
    {90, "cvt.", {".bf16.bf16"}},
    {90, "cvt.rm.", {".bf16"}},
    {90, "cvt.rp.", {".bf16"}},
    {90, "cvt.rn.", {".tf32"}},
    {90, "cvt.rz.", {".tf32"}},
    {90, "", {".s16x2"}},
    {90, "", {".u16x2"}},
    {90, "", {".relu", ".s32"}},
    {90, "atom.", {".v"}},
    {90, "red.", {".v"}},
    {90, "mma.", {".m16n8k", ".f64"}},
    {90, "stmatrix.", {0}},
    {90, "elect.", {0}},
    {90, "multimem.", {0}},
    {90, "cp.async.bulk.", {0}},
    {90, "cp.reduce.", {0}},
    {90, "st.async.", {0}},
    {90, "red.async.", {0}},
    {90, "fence.proxy.async", {0}},
    {90, "mbarrier.try_wait.", {0}},
    {90, "mbarrier.", {".expect_tx"}},
    {90, "mbarrier.", {".complete_tx"}},
    {90, "griddepcontrol.", {0}},
    {90, "mapa.", {0}},
    {90, "getctarank.", {0}},
    {90, "", {".cluster"}},
    {90, "", {".shared::cluster"}},
    {90, "%cluster", {0}},
    {90, "%nclusterid", {0}},
    {90, "%is_explicit_cluster", {0}},
    {90, "%aggr_smem_size", {0}},
    {90, ".reqnctapercluster", {0}},
    {90, ".explicitcluster", {0}},
    {90, ".maxclusterrank", {0}},
};

static bool has(const char *word, size_t length, const char *modifier)
{
    return !modifier || memmem(word, length, modifier, strlen(modifier));
}

unsigned ferry_ptx_target_of_word(const char *word, size_t length)
{
    /* Most words are registers and names. */
    if (!length || (*word != '%' && !memchr(word, '.', length))) {
        return FERRY_PTX_OLDEST_TARGET;
    }
    unsigned newest = FERRY_PTX_OLDEST_TARGET;
    for (size_t i = 0; i < FERRY_COUNT_OF(features); i++) {
        size_t start = strlen(features[i].name);
        if (features[i].architecture > newest && start <= length &&
            memcmp(word, features[i].name, start) == 0 &&
            has(word, length, features[i].modifiers[0]) &&
            has(word, length, features[i].modifiers[1])) {
            newest = features[i].architecture;
        }
    }
    return newest;
}
