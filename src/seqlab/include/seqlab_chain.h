/* seqlab's chain kernels for other extensions, in C. docs/extending.md describes them.
 *
 * Call seqlab_import() once in each source file, with the GIL. No other function needs the GIL, and nothing is linked.
 */
#ifndef SEQLAB_CHAIN_H
#define SEQLAB_CHAIN_H

#include <Python.h>
#include <stddef.h>
#include <stdint.h>

/* Transitions and the buffers of one thread. */
typedef struct seqlab_chain seqlab_chain;

/* A later version only adds members at the end. */
#define SEQLAB_CHAIN_VERSION 1
#define SEQLAB_CHAIN_CAPSULE "seqlab._core.chain_api"

/* Scores are logarithms: emissions [token][label] and transitions [from][to], with no gaps. Minus infinity forbids.
 * Each function that returns an int gives 0, or -1 if it failed, and `error` then says why. */
typedef struct {
  int version;
  /* Copies the transitions. NULL if there is no memory, or num_labels is not from 1 to 4096. */
  seqlab_chain* (*create)(const float* transitions, size_t num_labels);
  void (*destroy)(seqlab_chain* chain);
  const char* (*error)(const seqlab_chain* chain);
  int (*viterbi)(seqlab_chain* chain, const float* emissions, size_t num_tokens, int64_t* labels, double* score);
  /* The same with cost[gold[token]][label] added to each emission. */
  int (*loss_augmented)(seqlab_chain* chain, const float* emissions, size_t num_tokens, const int64_t* gold,
                        const float* cost, int64_t* labels, double* score);
  /* labels: [count][token]. `count` is lowered if fewer paths are possible. */
  int (*n_best)(seqlab_chain* chain, const float* emissions, size_t num_tokens, size_t* count, int64_t* labels,
                double* scores);
  /* marginals: [token][label]. transition_counts: [from][to], the expected ones. Either may be NULL. */
  int (*forward_backward)(seqlab_chain* chain, const float* emissions, size_t num_tokens, double* log_partition,
                          float* marginals, float* transition_counts);
} seqlab_chain_api;

#ifndef SEQLAB_CHAIN_PROVIDER
static const seqlab_chain_api* seqlab_api;

/* 0, or -1 with a Python exception set. */
static inline int seqlab_import(void) {
  PyObject* core = PyImport_ImportModule("seqlab._core");
  if (!core) return -1;
  Py_DECREF(core);
  seqlab_api = (const seqlab_chain_api*)PyCapsule_Import(SEQLAB_CHAIN_CAPSULE, 0);
  if (!seqlab_api) return -1;
  if (seqlab_api->version >= SEQLAB_CHAIN_VERSION) return 0;
  PyErr_SetString(PyExc_ImportError, "this extension was built with a newer seqlab; upgrade seqlab");
  return -1;
}
#endif

#endif
