/* A canary run spoils one port's results, to show whether the outputs depend on them at all. */
#include "preload/recorder.h"
#include "preload/shadow/drain.h"
#include "preload/shadow/memory/sides.h"
#include "preload/shadow/shadow.h"
#include "preload/shadow/trial.h"

#include <stdlib.h>

CUresult ferry_preload_canary_launch(const ferry_site *site, const ferry_call *port)
{
    ferry_text why = {0};
    ferry_preload_trial trial = {0};
    bool drained = ferry_drain_begin(site->session, &why);
    bool open = drained && ferry_preload_trial_open(site, port, true, &trial, &why);
    if (open) {
        ferry_sides_save_marked(trial.workspace, false);
    }
    CUresult result = ferry_route_send_instead(site->via, site->call, port);
    if (open && result == CUDA_SUCCESS) {
        ferry_preload_tally_perturb(trial.workspace, &trial.pieces);
        site->original->perturbed +=
            FERRY_WORKSPACE_DO(trial.workspace, cuStreamSynchronize(trial.workspace->stream));
    }
    if (open && site->original->perturbed == 1) {
        ferry_recorder_write(site->session, false); /* in case the job dies of it */
    }
    ferry_preload_trial_close(&trial);
    if (drained) {
        ferry_drain_end(site->session);
    }
    free(why.data);
    return result;
}
