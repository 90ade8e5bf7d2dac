# seqlab's chain kernels for Cython. seqlab_chain.h describes each; call import_chain() before any of them.
from libc.stdint cimport int64_t

cdef extern from "seqlab_chain.h":
    int import_chain "seqlab_import"() except -1

cdef extern from "seqlab_chain.h" nogil:
    ctypedef struct Chain "seqlab_chain"

    Chain* create "seqlab_api->create"(const float* transitions, size_t num_labels)
    void destroy "seqlab_api->destroy"(Chain* chain)
    const char* error "seqlab_api->error"(const Chain* chain)
    int viterbi "seqlab_api->viterbi"(
        Chain* chain, const float* emissions, size_t num_tokens, int64_t* labels, double* score)
    int loss_augmented "seqlab_api->loss_augmented"(
        Chain* chain, const float* emissions, size_t num_tokens, const int64_t* gold, const float* cost,
        int64_t* labels, double* score)
    int n_best "seqlab_api->n_best"(
        Chain* chain, const float* emissions, size_t num_tokens, size_t* count, int64_t* labels, double* scores)
    int forward_backward "seqlab_api->forward_backward"(
        Chain* chain, const float* emissions, size_t num_tokens, double* log_partition, float* marginals,
        float* transition_counts)
