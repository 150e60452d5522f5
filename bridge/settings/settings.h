/* Settings. Each comes from a flag, else a FERRY_* variable, else ferry.yaml, else its default,
 * and remembers which. They are declared in settings/table.def. */
#ifndef FERRY_SETTINGS_SETTINGS_H
#define FERRY_SETTINGS_SETTINGS_H

#include "base/text.h"

typedef enum {
#define SETTING(id, ...) FERRY_SETTING_##id,
#include "settings/table.def"
#undef SETTING
    FERRY_SETTING_TOTAL
} ferry_setting;

enum {
#define COMMAND(id, ...) FERRY_COMMAND_ROW_##id,
#include "settings/commands.def"
#undef COMMAND
    FERRY_COMMAND_TOTAL
};

/* Bits, since a setting belongs to several. */
typedef enum {
#define COMMAND(id, ...) FERRY_COMMAND_##id = 1 << FERRY_COMMAND_ROW_##id,
#include "settings/commands.def"
#undef COMMAND
} ferry_command_id;

/* A row of settings/commands.def. */
typedef struct {
    ferry_command_id id;
    const char *name;
    const char *summary;
    const char *usage;
    const char *details;
} ferry_command;

extern const ferry_command ferry_commands[FERRY_COMMAND_TOTAL];

const ferry_command *ferry_command_of(ferry_command_id id);

/* Whether its operands are a program's command line. */
bool ferry_command_runs_job(const ferry_command *command);

typedef enum {
    FERRY_SOURCE_DEFAULT = 0,
    FERRY_SOURCE_YAML = 1 << 0,
    FERRY_SOURCE_ENV = 1 << 1,
    FERRY_SOURCE_FLAG = 1 << 2
} ferry_setting_source;

typedef enum {
    FERRY_VALUE_SWITCH,
    FERRY_VALUE_TEXT,
    FERRY_VALUE_PATH, /* in ferry.yaml, relative to that file */
    FERRY_VALUE_LIST, /* the flag can repeat */
    FERRY_VALUE_CHOICE,
    FERRY_VALUE_REAL,   /* finite and not negative */
    FERRY_VALUE_COUNT,  /* whole and not negative */
    FERRY_VALUE_SECTION /* structured, in ferry.yaml only; its user reads it through config.h */
} ferry_value_type;

typedef struct {
    const char *name;
    char letter;
    ferry_value_type type;
    unsigned commands; /* ferry_command_id bits */
    unsigned sources;  /* ferry_setting_source bits */
    const char *argument;
    const char *fallback;
    const char *help;
} ferry_setting_info;

extern const ferry_setting_info ferry_setting_table[FERRY_SETTING_TOTAL];

typedef struct {
    ferry_strings texts;
    ferry_setting_source source;
    char *origin; /* "--abs", "FERRY_ABS" or "ferry.yaml:3"; NULL for the default */
} ferry_setting_value;

typedef struct {
    ferry_command_id command;
    ferry_setting_value values[FERRY_SETTING_TOTAL];
    ferry_strings operands; /* what is not a flag; for run and verify, the program's command line */
    char *config;           /* the ferry.yaml that was read, or NULL */
    ferry_strings overridden; /* a sentence for each value that was given and does not count */
} ferry_settings;

/* Reads flags from argv[1..], then the environment and ferry.yaml. With --help it reads flags only.
 * Before a command line, flags end at "--" or at the first operand. */
ferry_status ferry_settings_load(ferry_command_id command, int argc, char *const *argv,
                                 ferry_settings *settings);
/* For settings that do not load: reads all that is valid, and logs each error. */
void ferry_settings_salvage(ferry_command_id command, int argc, char *const *argv,
                            ferry_settings *settings);
void ferry_settings_free(ferry_settings *settings);

/* Warns of each value that another overrides. The command does so, and the parts that it runs do
 * not repeat it. */
void ferry_settings_warn(const ferry_settings *settings);

/* Lets the command cut its long tables, if it takes --all and was not given that. */
void ferry_settings_cut_tables(const ferry_settings *settings);

/* Checks `text` and stores it, unless a stronger source has given the setting already. Of two
 * values from one source, a list keeps both, a few settings fail, and the others keep the later. */
ferry_status ferry_settings_assign(ferry_settings *settings, ferry_setting id, const char *text,
                                   ferry_setting_source source, const char *origin);

bool ferry_setting_given(const ferry_settings *settings, ferry_setting id);
bool ferry_setting_on(const ferry_settings *settings, ferry_setting id);
/* The value or its default; NULL if there is neither. */
const char *ferry_setting_text(const ferry_settings *settings, ferry_setting id);
bool ferry_setting_is(const ferry_settings *settings, ferry_setting id, const char *choice);
const ferry_strings *ferry_setting_list(const ferry_settings *settings, ferry_setting id);
/* The value or its default; 0 if there is neither. */
double ferry_setting_real(const ferry_settings *settings, ferry_setting id);
uint64_t ferry_setting_count(const ferry_settings *settings, ferry_setting id);

/* Fails if a flag gave the setting, since it has no effect without `needed`. ferry.yaml and the
 * environment may hold a setting for whenever it applies, but a flag must act. */
ferry_status ferry_setting_refuse_idle(const ferry_settings *settings, ferry_setting id,
                                       const char *needed);

/* Finds the setting that `source` spells as `name` ("on-refusal", or "FERRY_ON_REFUSAL" in the
 * environment), among those of `commands`. If there is none, returns false and adds a
 * "Did you mean" line, if any name is close, to `hint`. */
bool ferry_setting_find(const char *name, ferry_setting_source source, unsigned commands,
                        ferry_setting *id, ferry_text *hint);

/* The name of a setting's environment variable. Free it. */
char *ferry_setting_variable(ferry_setting id);

/* Adds the list of a command's flags, as --help shows it. */
void ferry_settings_help(ferry_command_id command, ferry_text *text);

#endif
