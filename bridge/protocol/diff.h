/* How other parts of ferry use ferry-diff, which is an executable of its own so that they need link
 * neither HDF5 nor MPI. With --reach or --relocated it is always one process, whatever launcher
 * variables it inherits, and prints nothing on stdout. Readers ignore keys that they do not know.
 *
 * If it exits 2 the JSON file may be absent (bad arguments, or a file so damaged that HDF5 crashed
 * on it); stderr then has the cause.
 *
 *
 * ferry-diff --reach --json OUT -- FILE...
 *
 * Lists the files that each FILE reaches, transitively, through external links, virtual datasets
 * and external raw storage. Run it in the job's folder, before anything is moved. Exits 0, also if
 * files are missing, or 2 if one cannot be read.
 *
 *   {"format": "ferry-reach", "version": 1, "files": [{
 *       "path": "heat.h5",                 as given, in the order given
 *       "reaches": ["/job/part0.h5"],      absolute, without symbolic links, never FILE itself
 *       "missing": ["part1.h5"],           as the link spells it
 *       "hollow": ["heat.h5"],             of FILE and those it reaches, any that store no values
 *       "trouble": null}]}                 or why it cannot be read, such as not being HDF5
 *
 *
 * ferry-diff --relocated MAP --json OUT [--config FILE] [--abs X ...]
 *
 * Compares pairs of files that were moved after they were written. It reads ferry.yaml and FERRY_*
 * itself: pass on --config, and each setting of both diff and verify, but json, that a flag gave.
 *
 *   {"version": 1,
 *    "sides": [{"folder": "/job",          the job's working folder
 *               "files": [{"was": "/job/heat.h5", "now": "/results/baseline/heat.h5"}]},
 *              {...}],                     the baseline, then the other
 *    "shared": ["/job/mesh.h5"],           optional: inputs, still in place, that both may reach
 *    "pairs": [{"name": "heat.h5", "a": "/job/heat.h5", "b": "/job/heat.h5"}]}
 *
 * "a" and "b" are where the files were. A relative "was", "a" or "b" starts at its side's folder.
 * Links are always followed, and their texts are not compared, so they may differ by a run's
 * folder. Each resolves as it did before the move, and then to that side's kept copy. A target that
 * is not in the map is trouble, and so is one file on both sides, unless it is shared. Values are
 * always read. Exits 0, 1 or 2, and writes what `ferry diff --json` writes:
 *
 *   {"format": "ferry-diff", "version": 1,
 *    "verdict": "differs",                 "match", "differs" or "trouble"; trouble outranks
 *    "first_divergence": "heat.h5",        the first pair that differs, or null
 *    "rules": ["ferry.yaml:4: ..."],       the rules and exclusions that applied to something
 *    "unused_rules": ["ferry.yaml:7: ..."],
 *    "pairs": [{
 *       "name": "heat.h5", "a": "...", "b": "...", "verdict": "differs",
 *       "datasets": 3, "attributes": 5,    how many were compared
 *       "values": 16777216,                all values of those datasets
 *       "finite": 16777216,                numbers in datasets, finite on both sides. Never fill
 *                                          values of unwritten storage, nor from a shared input.
 *       "shared_nan": 0, "shared_inf": 0,  likewise, NaN on both sides, or the same infinity
 *       "unread": 0,                       values whose stored bytes were equal; 0 in this mode
 *       "within_tolerance": 0,             values that are not identical, but pass
 *       "mostly_nonfinite": ["/energy"],   datasets with more shared NaN and Inf than finite values
 *       "differences": [{
 *           "path": "/temperature",
 *           "text": "/temperature: 4,096 of 16,777,216 values, worst 3.1e-04 at [17, 0, 255]",
 *           "details": ["worst at [17, 0, 255]: 0.73105857863 against 0.7307491102"],
 *           ...}],                         docs/reference/formats.md has the other keys
 *       "troubles": [{"path": "/x", "text": "/x: ..."}],
 *       "notes": [{"path": "/y", "text": "/y: both hold 12 NaN"}]}]}
 *
 * A verdict line is "DIFFERS  ", the pair's name, a space and "text"; details go below, indented.
 */
#ifndef FERRY_PROTOCOL_DIFF_H
#define FERRY_PROTOCOL_DIFF_H

/* For ferry_part_find. */
#define FERRY_DIFF_PART "libexec/ferry/ferry-diff"

/* For the "format" of a pair in a map. */
#define FERRY_DIFF_BYTES "bytes"
#define FERRY_DIFF_TEXT "text"
#define FERRY_DIFF_INTERLEAVED "stdout" /* text in which the lines of ranks are mixed */

enum {
    FERRY_DIFF_REACH_VERSION = 1,
    FERRY_DIFF_MAP_VERSION = 1,
    FERRY_DIFF_RESULT_VERSION = 1
};

#endif
