# cython: language_level=3, boundscheck=False, auto_pickle=False
"""Calls seqlab's chain kernels without the GIL. Scores are float32 arrays."""

from libc.stdint cimport int64_t

cimport seqlab_chain as chain

import numpy as np

chain.import_chain()


cdef class Decoder:
    """Make one for each thread."""

    cdef chain.Chain* _chain
    cdef Py_ssize_t _num_labels

    def __cinit__(self, const float[:, ::1] transitions):
        self._num_labels = transitions.shape[0]
        if transitions.shape[1] == self._num_labels:
            self._chain = chain.create(&transitions[0, 0], self._num_labels)
        if self._chain == NULL:
            raise ValueError("the transitions must be a square of 1 to 4096 labels")

    def __dealloc__(self):
        if self._chain != NULL:
            chain.destroy(self._chain)

    cdef size_t _num_tokens(self, const float[:, ::1] emissions) except? 0:
        if emissions.shape[1] != self._num_labels:
            raise ValueError("the emissions must be [token, label]")
        return emissions.shape[0]

    cdef int _check(self, int status) except -1:
        if status != 0:
            raise ValueError(chain.error(self._chain).decode())

    def best(self, const float[:, ::1] emissions):
        """The best labels, and their score."""
        cdef size_t size = self._num_tokens(emissions)
        cdef int64_t[::1] labels = np.empty(size, np.int64)
        cdef double score
        with nogil:
            status = chain.viterbi(self._chain, &emissions[0, 0], size, &labels[0], &score)
        self._check(status)
        return np.asarray(labels), score

    def worst_rival(self, const float[:, ::1] emissions, const int64_t[::1] gold):
        """The same when each wrong label gains 1."""
        cdef size_t size = self._num_tokens(emissions)
        cdef const float[:, ::1] cost = 1 - np.eye(self._num_labels, dtype=np.float32)
        cdef int64_t[::1] labels = np.empty(size, np.int64)
        cdef double score
        if gold.shape[0] != emissions.shape[0]:
            raise ValueError("each token needs a gold label")
        with nogil:
            status = chain.loss_augmented(self._chain, &emissions[0, 0], size, &gold[0], &cost[0, 0], &labels[0], &score)
        self._check(status)
        return np.asarray(labels), score

    def n_best(self, const float[:, ::1] emissions, size_t count):
        """The labels [path, token] and the scores of the best paths."""
        cdef size_t size = self._num_tokens(emissions)
        cdef int64_t[::1] labels = np.empty(count * size, np.int64)
        cdef double[::1] scores = np.empty(count)
        with nogil:
            status = chain.n_best(self._chain, &emissions[0, 0], size, &count, &labels[0], &scores[0])
        self._check(status)
        return np.asarray(labels)[: count * size].reshape(count, size), np.asarray(scores)[:count]

    def expectations(self, const float[:, ::1] emissions):
        """The log partition, the marginals, and the expected count of each transition."""
        cdef size_t size = self._num_tokens(emissions)
        cdef float[:, ::1] marginals = np.empty((size, self._num_labels), np.float32)
        cdef float[:, ::1] counts = np.empty((self._num_labels, self._num_labels), np.float32)
        cdef double total
        with nogil:
            status = chain.forward_backward(self._chain, &emissions[0, 0], size, &total, &marginals[0, 0], &counts[0, 0])
        self._check(status)
        return total, np.asarray(marginals), np.asarray(counts)
