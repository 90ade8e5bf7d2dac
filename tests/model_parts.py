"""Makes models by hand, looks inside them and damages them."""

import json
import zlib

import numpy as np
import safetensors.numpy

from seqlab import Tagger, Tokenizer
from seqlab.models import file, linear
from seqlab.models.labels import GIVEN, LabelSet
from seqlab.models.linear_scorer import LinearScorer
from seqlab.models.tagger_model import Layer, TaggerModel

LAYER = "layers/0"
SCORER = f"{LAYER}/scorer"
FEATURES = f"{SCORER}/features"


def model_of(scorer, labels, transitions=None):
    """`labels` are a LabelSet, or a number of labels that may follow each other freely."""
    if isinstance(labels, int):
        labels = LabelSet([f"label{number}" for number in range(labels)], GIVEN)
    if transitions is None:
        transitions = np.zeros((len(labels.names),) * 2, np.float32)
    return TaggerModel(Tokenizer(), [Layer(labels, scorer, transitions)])


def linear_tagger(features, labels=1, transitions=None, **weights):
    """The arrays of weights that are not given are empty."""
    return Tagger(model_of(LinearScorer(features, linear.EMPTY | weights), labels, transitions))


def sentence_scores(tagger, sentences):
    """The emissions and transitions of each sentence that is not empty, as they are decoded."""
    return tagger.model.layer.scores(tagger.pipeline.table_of_sentences(sentences)[0])


def feature_hits(features, table):
    """The row, rule, offset, key and value of each feature that a table's tokens have, with weights or not."""
    return linear_tagger(features).model.layer.factory.feature_hits(table, range(len(table.sentence_ends)))


def settings_of(component):
    """Its JSON values, with a reference in place of each array."""
    return file.split(component.to_tree())[0]


def tensors_of(component):
    """Its arrays, by their paths."""
    return file.split(component.to_tree())[1]


def changed(component, path, change):
    """Its tree, with `change` applied to the value at a path such as "layers/0/transitions"."""
    parent = tree = component.to_tree()
    *steps, last = (int(step) if step.isdigit() else step for step in path.split("/"))
    for step in steps:
        parent = parent[step]
    parent[last] = change(parent[last])
    return tree


def damaged(component, path, change):
    """The file of that tree, under a right checksum."""
    return file.to_bytes(changed(component, path, change))


def file_parts(content):
    """The format, settings and tensors of a file as it was written, with no migration and no check."""
    size = int.from_bytes(content[:8], "little")
    settings = json.loads(json.loads(content[8 : 8 + size])["__metadata__"]["seqlab"])
    del settings["checksum"]
    return settings.pop("format"), settings, dict(sorted(safetensors.numpy.load(content).items()))


def file_of(version, settings, tensors):
    """The inverse of `file_parts`, under a right checksum. It writes either format, and even broken references."""
    tensors = {name: np.array(array, order="C") for name, array in sorted(tensors.items())}
    shapes = {name: [array.dtype.str, array.shape] for name, array in tensors.items()}
    checksum = zlib.crc32(json.dumps([settings, shapes], sort_keys=True).encode())
    for array in tensors.values():
        checksum = zlib.crc32(array.tobytes(), checksum)
    header = {"format": version, "checksum": f"{checksum:08x}", **settings}
    return safetensors.numpy.save(tensors, {"seqlab": json.dumps(header, sort_keys=True)})
