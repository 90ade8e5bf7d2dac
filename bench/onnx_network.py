"""A float32 seqlab network with a character CNN and no other features, as a graph for ONNX Runtime."""

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

from seqlab._core.stages import word_keys

BATCH = 64


def graph(arrays):
    size = arrays["sentence.recurrent"].shape[1]

    def gates(array):
        """ONNX has them in the order input, output, forget, cell, and before the inputs."""
        return np.moveaxis(array.reshape(*array.shape[:-1], 4, size)[..., [0, 3, 1, 2], :].reshape(array.shape), -1, 1)

    characters = arrays["character_vectors"]
    weights = {
        "word_vectors": arrays["word_vectors"],
        "character_vectors": np.concatenate([characters, np.zeros_like(characters[:1])]),
        "filters": arrays["cnn.weights"].reshape(-1, len(arrays["cnn.bias"])),
        "filter_bias": arrays["cnn.bias"],
        "W": gates(arrays["sentence.input"]),
        "R": gates(arrays["sentence.recurrent"]),
        "B": np.pad(gates(arrays["sentence.bias"]), ((0, 0), (0, 4 * size))),
        "output": arrays["output.weights"],
        "output_bias": arrays["output.bias"],
        "last_two_as_one": np.array([0, 0, -1]),
    }
    node = helper.make_node
    nodes = [
        node("Gather", ["character_vectors", "windows"], ["window_vectors"]),
        node("Reshape", ["window_vectors", "last_two_as_one"], ["window_rows"]),
        node("MatMul", ["window_rows", "filters"], ["filtered"]),
        node("ReduceMax", ["filtered"], ["highest"], axes=[1], keepdims=0),
        node("Add", ["highest", "filter_bias"], ["spelled"]),
        node("Gather", ["word_vectors", "rows"], ["vectors"]),
        node("Concat", ["vectors", "spelled"], ["words"], axis=1),
        node("Gather", ["words", "tokens"], ["inputs"]),
        node("LSTM", ["inputs", "W", "R", "B", "lengths"], ["states"], hidden_size=size, direction="bidirectional"),
        node("Transpose", ["states"], ["by_sentence"], perm=[2, 0, 1, 3]),
        node("Reshape", ["by_sentence", "last_two_as_one"], ["hidden"]),
        node("MatMul", ["hidden", "output"], ["products"]),
        node("Add", ["products", "output_bias"], ["scores"]),
    ]
    inputs = [
        helper.make_tensor_value_info(name, TensorProto.INT32, [None] * axes)
        for name, axes in (("windows", 3), ("rows", 1), ("tokens", 2), ("lengths", 1))
    ]
    scores = helper.make_tensor_value_info("scores", TensorProto.FLOAT, [None] * 3)
    constants = [numpy_helper.from_array(np.ascontiguousarray(array), name) for name, array in weights.items()]
    made = helper.make_graph(nodes, "network", inputs, [scores], constants)
    return helper.make_model(made, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def session(arrays, folder, quantised):
    path = folder / "network.onnx"
    onnx.save(graph(arrays), path)
    if quantised:
        from onnxruntime.quantization import quantize_dynamic

        quantize_dynamic(path, path, op_types_to_quantize=["LSTM"])
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def batches(arrays, sentences):
    """Yields the numbers of some sentences of like length, and their inputs. A batch spells each word once."""
    rows = {key: row for row, key in enumerate(arrays["word_keys"].tolist(), 1)}
    padding = len(arrays["character_vectors"])
    letters = {
        key: row for row, key in enumerate(arrays["character_keys"].tolist(), padding - len(arrays["character_keys"]))
    }
    order = sorted(range(len(sentences)), key=lambda number: len(sentences[number]))
    for start in range(0, len(order), BATCH):
        chosen = order[start : start + BATCH]
        words = {}
        tokens = np.zeros((len(sentences[chosen[-1]]), len(chosen)), np.int32)
        for column, number in enumerate(chosen):
            tokens[: len(sentences[number]), column] = [
                words.setdefault(word, len(words)) for word in sentences[number]
            ]
        windows = np.zeros((len(words), max(map(len, words)), 3), np.int32)
        for row, word in zip(windows, words, strict=True):
            spelled = np.array([padding, *(letters.get(key, 8) for key in word_keys(word).tolist()), padding])
            # A word's last window fills the rest of its row, which leaves the highest values as they are.
            row[:] = spelled[np.minimum(np.arange(len(row)), len(word) - 1)[:, None] + np.arange(3)]
        found = [rows.get(key, 0) for key in word_keys(words, folded=True).tolist()]
        lengths = [len(sentences[number]) for number in chosen]
        yield chosen, {"windows": windows, "rows": np.int32(found), "tokens": tokens, "lengths": np.int32(lengths)}
