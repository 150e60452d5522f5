/* A pipeline with separate producers, in the form that port/rewrite/copy_waits.c gives it.
 *
 *     int pipe = ferry::split(2, 32);              let pipe = pipeline::split::<2>(32);
 *     ferry::split::consumer_wait(pipe);     =>    pipe.consumer_wait();
 */
#include "port/threads/threads.h"

bool ferry_threads_pipeline_bind(ferry_port_function *function, const ferry_cxx_decl *variable,
                                 ferry_cxx_node *initialiser)
{
    if (!ferry_threads_callee(initialiser, "ferry::split")) {
        return false;
    }
    ferry_rs *pipeline = ferry_rs_call(
        ferry_rs_text("pipeline::split::<%d>", (int)initialiser->children[0]->value.integer),
        ferry_port_index(function, initialiser->children[1]));
    ferry_port_emit(function, ferry_rs_let(ferry_port_declare(function, variable), NULL, pipeline));
    return true;
}

ferry_rs *ferry_threads_pipeline_call(ferry_port_function *function, ferry_cxx_node *node)
{
    const char *method = ferry_threads_callee(node, "ferry::split::");
    return method ? ferry_rs_method(ferry_port_value(function, node->children[0]), method) : NULL;
}
