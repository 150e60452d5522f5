/* random_cuda SEED...: writes a program that has the kernel kSEED for each seed. */
#include "random_cuda/generator.h"

#include <stdio.h>
#include <stdlib.h>

#define TEMPLATE_PERIOD 20 /* each seed that this divides has a template too */

generator self;

const type_traits types[TYPE_COUNT] = {
    [BOOL] = {"bool", "bool", NULL, 1, false, 2},
    [CHAR] = {"char", "char", NULL, 7, true, 1},
    [SIGNED_CHAR] = {"signed char", "int8_t", NULL, 7, true, 1},
    [UNSIGNED_CHAR] = {"unsigned char", "uint8_t", NULL, 8, false, 2},
    [SHORT] = {"short", "int16_t", NULL, 15, true, 2},
    [UNSIGNED_SHORT] = {"unsigned short", "uint16_t", NULL, 16, false, 1},
    [INT] = {"int", "index_t", "", 31, true, 7},
    [UNSIGNED] = {"unsigned", "uint32_t", "u", 32, false, 5},
    [LONG] = {"long", "int64_t", "L", 63, true, 1},
    [UNSIGNED_LONG] = {"unsigned long", "size_t", "UL", 64, false, 2},
    [LONG_LONG] = {"long long", "long long", "LL", 63, true, 2},
    [UNSIGNED_LONG_LONG] = {"unsigned long long", "hash_t", "ULL", 64, false, 1},
    [FLOAT] = {"float", "float", "f", 0, true, 6},
    [DOUBLE] = {"double", "real_t", "", 0, true, 5}};

/* SplitMix64's */
static uint64_t mix(uint64_t bits)
{
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

unsigned pick(unsigned choices)
{
    return (unsigned)(mix(self.random += 0x9e3779b97f4a7c15U) % choices);
}

bool one_in(unsigned choices)
{
    return pick(choices) == 0;
}

bool has_form(unsigned number)
{
    return mix(self.left_out + number) % 3 != 0;
}

type pick_type(void)
{
    for (;;) {
        type of = pick(TYPE_COUNT);
        if (pick(7) < types[of].weight) {
            return of;
        }
    }
}

type pick_integer_type(void)
{
    type of = pick_type();
    return is_real(of) ? pick_integer_type() : of;
}

const char *text(const char *format, ...)
{
    ferry_text made = {0};
    va_list arguments;
    va_start(arguments, format);
    ferry_text_vprintf(&made, format, arguments);
    va_end(arguments);
    const char *kept = ferry_arena_strndup(&self.arena, ferry_text_view(&made), SIZE_MAX);
    free(made.data);
    return kept;
}

/* Indents by the braces that the format begins and ends with. */
void line(const char *format, ...)
{
    self.indent -= *format == '}';
    ferry_text_printf(&self.code, "%*s", 4 * (int)self.indent, "");
    va_list arguments;
    va_start(arguments, format);
    ferry_text_vprintf(&self.code, format, arguments);
    va_end(arguments);
    ferry_text_add(&self.code, "\n");
    self.indent += ferry_ends_with(format, "{");
}

const char *new_name(const char *stem)
{
    return text("%s%u", stem, self.names++);
}

const char *spell(type of)
{
    return one_in(4) ? types[of].alias : types[of].name;
}

bool is_real(type of)
{
    return of >= FLOAT;
}

type common_type(type a, type b)
{
    type greater = a > b ? a : b;
    if (greater == LONG_LONG && (a == UNSIGNED_LONG || b == UNSIGNED_LONG)) {
        return UNSIGNED_LONG_LONG;
    }
    return greater < INT ? INT : greater;
}

variable *declare(const char *name, type of)
{
    variable *made = &self.variables[self.scope.variables++];
    *made = (variable){.text = name, .type = of, .bits = types[of].bits};
    return made;
}

bool is_plain(const variable *candidate, type wanted)
{
    return candidate->type == wanted && !candidate->is_tally;
}

bool is_array(const variable *candidate, type wanted)
{
    return candidate->type == wanted && candidate->length;
}

/* The later of two tries, so that what was just declared is used. */
const variable *pick_variable(variable_test *test, type wanted, bool to_write)
{
    const variable *found[FERRY_COUNT_OF(self.variables)];
    unsigned count = 0;
    for (const variable *one = self.variables; one < self.variables + self.scope.variables; one++) {
        if (!(to_write && one->is_const) && (!test || test(one, wanted))) {
            found[count++] = one;
        }
    }
    if (!count) {
        return NULL;
    }
    unsigned first = pick(count), second = pick(count);
    return found[first > second ? first : second];
}

const variable *pick_record(bool to_write)
{
    const variable *found = self.scope.records ? &self.records[pick(self.scope.records)] : NULL;
    return found && !(to_write && found->is_const) ? found : NULL;
}

int main(int argc, char **argv)
{
    ferry_text launches = {0};
    puts("#include \"program.cuh\"");
    for (int i = 1; i < argc; i++) {
        uint64_t seed = strtoull(argv[i], NULL, 10);
        self = (generator){.random = mix(seed), .left_out = mix(~seed)};
        self.name = text("k%s", argv[i]);
        write_kernel();
        ferry_text_printf(&launches, "    launch(%s);\n", self.name);
        if (seed % TEMPLATE_PERIOD == 0) {
            ferry_text_add(&launches, write_template(text("t%s", argv[i])));
        }
        printf("\n%s", self.code.data);
        free(self.code.data);
        ferry_arena_free(&self.arena);
    }
    printf("\nint main()\n{\n%s    return cudaDeviceSynchronize();\n}\n",
           ferry_text_view(&launches));
    free(launches.data);
    return 0;
}
