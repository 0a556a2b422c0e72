"""A small perceptron, evaluated with numpy alone."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from eor_gp.base.arrays import Array

_CHUNK = 1024  # points whose hidden layers fit the processor's cache


@dataclass(frozen=True, eq=False)
class Network:
    """A perceptron with tanh between its layers.

    Attributes:
        layers: For each layer, its weights over a last row of offsets: (inputs + 1, outputs).
    """

    layers: tuple[Array, ...]

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], name: str) -> "Network":
        """The network called `name` among the `arrays` of a weights file."""
        return cls(tuple(arrays[key] for key in sorted(arrays) if key.startswith(f"{name}_layer")))

    def arrays(self, name: str) -> dict[str, Array]:
        """The layers, under the keys that they have in a weights file if the network is called `name`."""
        return {f"{name}_layer{i}": layer for i, layer in enumerate(self.layers)}

    def __call__(self, inputs: Array) -> Array:
        """The outputs, (points, outputs), from as many leading columns of `inputs` as the network takes."""
        if len(inputs) > _CHUNK:
            return np.concatenate([self(inputs[i : i + _CHUNK]) for i in range(0, len(inputs), _CHUNK)])
        *hidden_layers, last = self.layers
        return last_hidden_layer(hidden_layers, inputs) @ last[:-1] + last[-1]


def last_hidden_layer(layers: list[Array], inputs: Array) -> Array:
    """What a network's hidden `layers` make of `inputs`: (points, width of the last)."""
    values = inputs[:, : len(layers[0]) - 1]
    for layer in layers:
        values = values @ layer[:-1]
        values += layer[-1]
        np.tanh(values, out=values)
    return values
