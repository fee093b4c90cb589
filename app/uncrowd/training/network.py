"""The two-tower network's weights, its forward pass for autograd, and its export to ONNX."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import autograd.numpy as anp
import numpy as np
from autograd.extend import defvjp, primitive
from onnx import TensorProto, helper, numpy_helper
from scipy import sparse

from uncrowd.arrays import Floats
from uncrowd.scoring.scorer import Encoding
from uncrowd.scoring.tower_inputs import Module, Side
from uncrowd.scoring.two_tower import SIDES

Weights = dict[str, Any]
OPSET, IR_VERSION = 17, 8


@primitive  # type: ignore[untyped-decorator]
def _apply(inputs: Any, weights: Floats) -> Floats:
    """inputs @ weights, where the inputs may be sparse."""
    return inputs @ weights


defvjp(_apply, lambda _, inputs, weights: lambda gradient: inputs.T @ gradient, argnums=[1])


@dataclass(frozen=True)
class Network:
    """Each module has one tower on each side, and a block of A. Weights are named like "job.skills.0.weights"."""

    depths: Mapping[Module, int]
    weights: Weights

    @classmethod
    def initial(cls, sizes: Mapping[Module, list[int]], random: np.random.Generator) -> Self:
        """`sizes` start with that of the input. The two sides start alike, so like inputs score well from the start."""
        weights: Weights = {}
        for module, widths in sizes.items():
            for layer, (before, after) in enumerate(pairwise(widths)):
                unit_bag = layer == 0 and module != "place"
                matrix = random.normal(0, 0.3 if unit_bag else before**-0.5, (before, after)).astype(np.float32)
                for side in SIDES:
                    weights[f"{side}.{module}.{layer}.weights"] = matrix.copy()
                    weights[f"{side}.{module}.{layer}.bias"] = np.zeros(after, np.float32)
            diagonal = np.full(widths[-1], widths[-1] ** -0.5, np.float32)
            weights[f"{module}.A"] = diagonal if module == "skills" else np.diag(diagonal)
        return cls({module: len(widths) - 1 for module, widths in sizes.items()}, weights)

    def vectors(self, side: Side, inputs: Encoding) -> Floats:
        """The towers of the modules among the inputs, side by side: z for seekers, and Az for jobs."""
        return anp.concatenate(
            [self._tower(side, name, inputs[name]) for name in self.depths if name in inputs.parts], 1
        )

    def _tower(self, side: Side, module: Module, values: Any) -> Floats:
        for layer in range(self.depths[module]):
            name = f"{side}.{module}.{layer}"
            values = (anp.dot if layer else _apply)(values, self.weights[f"{name}.weights"]) + self.weights[
                f"{name}.bias"
            ]
            values = anp.tanh(values) if self._activation(module, layer) == "Tanh" else values * (values > 0)
        if side == "seeker":
            return values
        block = self.weights[f"{module}.A"]
        return values * block if block.ndim == 1 else anp.dot(values, block)

    def _activation(self, module: Module, layer: int) -> str:
        return "Tanh" if module == "place" or layer == self.depths[module] - 1 else "Relu"

    def export(self, side: Side) -> bytes:
        """The same as `vectors`, as an ONNX model."""
        graph = _Graph(self.weights)
        towers = []
        for module, depth in self.depths.items():
            values = ""
            for layer in range(depth):
                matrix, bias = (graph.constant(f"{side}.{module}.{layer}.{kind}") for kind in ("weights", "bias"))
                product = graph.node("MatMul", values, matrix) if layer else graph.first_layer(module, matrix)
                values = graph.node(self._activation(module, layer), graph.node("Add", product, bias))
            if side == "job":
                values = graph.node("Mul" if module == "skills" else "MatMul", values, graph.constant(f"{module}.A"))
            towers.append(values)
        return graph.finish(side, towers, sum(len(self.weights[f"{module}.A"]) for module in self.depths))


class _Graph:
    def __init__(self, weights: Weights) -> None:
        self.weights = weights
        self.nodes: list[Any] = []
        self.inputs: list[Any] = []
        self.constants = [numpy_helper.from_array(np.array([1]), "second_axis")]

    def constant(self, name: str) -> str:
        self.constants.append(numpy_helper.from_array(self.weights[name], name))
        return name

    def node(self, operation: str, *inputs: str) -> str:
        output = f"{operation}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operation, inputs, [output]))
        return output

    def first_layer(self, module: Module, matrix: str) -> str:
        if module == "place":
            return self.node("MatMul", self._input(module, TensorProto.FLOAT, len(self.weights[matrix])), matrix)
        tokens = self._input(f"{module}_tokens", TensorProto.INT64, f"{module}_length")
        weights = self._input(f"{module}_weights", TensorProto.FLOAT, f"{module}_length")
        sums = self.node("MatMul", self.node("Unsqueeze", weights, "second_axis"), self.node("Gather", matrix, tokens))
        return self.node("Squeeze", sums, "second_axis")

    def _input(self, name: str, kind: int, width: int | str) -> str:
        self.inputs.append(helper.make_tensor_value_info(name, kind, ["records", width]))
        return name

    def finish(self, name: str, towers: list[str], width: int) -> bytes:
        nodes = [*self.nodes, helper.make_node("Concat", towers, ["vector"], axis=1)]
        output = helper.make_tensor_value_info("vector", TensorProto.FLOAT, ["records", width])
        used = [constant for constant in self.constants if any(constant.name in node.input for node in nodes)]
        graph = helper.make_graph(nodes, name, self.inputs, [output], used)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=IR_VERSION)
        return model.SerializeToString()


def narrow(side: Side, inputs: Encoding) -> tuple[Encoding, dict[str, Any]]:
    """A batch's bags without the tokens that it lacks, and the rows of each first layer that are left."""
    parts, rows = dict(inputs.parts), {}
    for module, part in inputs.parts.items():
        if sparse.issparse(part):
            used, columns = np.unique(part.indices, return_inverse=True)
            parts[module] = sparse.csr_array((part.data, columns, part.indptr), (part.shape[0], len(used)))
            rows[f"{side}.{module}.0.weights"] = used
    return Encoding(parts), rows


class Adam:
    """Moves only the rows that a batch used. Autograd's own would sweep the whole vocabulary at every step."""

    DECAYS = 0.9, 0.999

    def __init__(self, weights: Weights) -> None:
        self.weights = weights
        self.moments = {name: (np.zeros_like(values), np.zeros_like(values)) for name, values in weights.items()}
        self.steps = 0

    def step(self, gradients: Weights, rows: Mapping[str, Any], rate: float) -> None:
        self.steps += 1
        fast, slow = self.DECAYS
        rate *= (1 - slow**self.steps) ** 0.5 / (1 - fast**self.steps)
        for name, gradient in gradients.items():
            used, (means, squares) = rows.get(name, slice(None)), self.moments[name]
            mean = means[used] = fast * means[used] + (1 - fast) * gradient
            square = squares[used] = slow * squares[used] + (1 - slow) * gradient**2
            self.weights[name][used] -= rate * mean / (np.sqrt(square) + 1e-8)
