/* Prints the table of settings in docs/reference/commands.md. */
#include "settings/settings.h"

#include <stdio.h>
#include <stdlib.h>

static void print_cell(const char *text)
{
    for (; *text; text++) {
        fputs(*text == '|' ? "\\" : "", stdout);
        putchar(*text);
    }
}

static void print_name(const ferry_setting_info *info)
{
    if (info->letter) {
        printf("`-%c`, ", info->letter);
    }
    printf("`%s%s", info->sources & FERRY_SOURCE_FLAG ? "--" : "", info->name);
    if (info->argument) {
        putchar(' ');
        print_cell(info->argument);
    }
    putchar('`');
}

static void print_commands(unsigned commands)
{
    const char *separator = "";
    for (size_t i = 0; i < FERRY_COMMAND_TOTAL; i++) {
        if (commands & ferry_commands[i].id) {
            printf("%s%s", separator, ferry_commands[i].name);
            separator = ", ";
        }
    }
}

int main(void)
{
    puts("| Setting | For | From | Meaning |\n|---|---|---|---|");
    for (ferry_setting id = 0; id < FERRY_SETTING_TOTAL; id++) {
        const ferry_setting_info *info = &ferry_setting_table[id];
        if (!info->help) {
            continue;
        }
        fputs("| ", stdout);
        print_name(info);
        fputs(" | ", stdout);
        print_commands(info->commands);
        printf(" | %s%s%s | ", info->sources & FERRY_SOURCE_FLAG ? "F" : "",
               info->sources & FERRY_SOURCE_ENV ? "E" : "",
               info->sources & FERRY_SOURCE_YAML ? "Y" : "");
        print_cell(info->help);
        if (info->fallback) {
            printf(" Default: `%s`.", info->fallback);
        }
        puts(" |");
    }
    return EXIT_SUCCESS;
}
