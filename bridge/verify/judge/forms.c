/* Tells of tuned ports that ran only in their plain form. */
#include "verify/judge/judge.h"

void ferry_judge_forms(const ferry_kernel_file *file, const ferry_trial *trial,
                       ferry_verdict *verdict)
{
    for (const ferry_kernel_port *port = file->ports; port < file->ports + file->port_count;
         port++) {
        bool launched = false;
        bool tuned = false;
        for (size_t i = 0; port->form_count && i < trial->records.count; i++) {
            const ferry_record *record = &trial->records.records[i];
            for (size_t k = 0; k < record->kernel_count; k++) {
                const ferry_record_kernel *seen = &record->kernels[k];
                launched |= ferry_same_text(seen->port, port->name) && seen->launches;
                tuned |= ferry_same_text(seen->port, port->name) && seen->tuned;
            }
        }
        if (launched && !tuned) {
            ferry_verdict_note(verdict, "forms-unused",
                               "%s ran only in its plain form: its tuned forms are for other "
                               "launches, and were not compared",
                               port->name);
        }
    }
}
