"""All members as one Keras layer. Importing this module imports Keras, which takes seconds."""

from typing import Any

import keras
from keras import ops

from glassnet.models.wide.architecture import Architecture


class EnsembleLayer(keras.layers.Layer):  # type: ignore[misc]
    """Maps one shared batch [rows][features] to outputs [members][rows][outputs].

    Inside, rows are the last axis, so that gathering and embedding move whole rows of memory.
    """

    def __init__(self, architecture: Architecture) -> None:
        super().__init__(dtype="float32")
        self.architecture = architecture
        for name, shape in architecture.weight_shapes.items():
            self.add_weight(shape=shape, initializer="zeros", name=name)
        self.built = True

    def call(self, features: Any, layout: dict[str, Any], dropout_masks: list[Any]) -> Any:
        """Each mask is [inputs of the layer][rows]."""
        weights = {variable.name: variable.value for variable in self.trainable_variables}
        values = self._embed_features(features.T, layout, weights["embedding"])
        for index, gain in enumerate(self.architecture.kernel_gains):
            kernel = gain * weights[f"kernel_{index}"]
            if index == 0:
                kernel *= weights["column_scales"][:, layout["input_columns"], None]
            else:
                values = ops.silu(values)
            values = kernel.mT @ (values * dropout_masks[index]) + weights[f"bias_{index}"].mT
        return values.mT

    def _embed_features(self, features: Any, layout: dict[str, Any], embedding: Any) -> Any:
        member_count, direct = self.architecture.member_count, features[layout["direct_features"]]
        direct = ops.broadcast_to(direct, (member_count, *direct.shape))
        if not self.architecture.block_count:
            return direct
        embedding = embedding * layout["embedding_gains"][:, :, None, None]
        embedded = ops.einsum("bwme,bwr->mber", embedding, features[layout["block_features"]])
        return ops.concatenate([direct, embedded.reshape(member_count, -1, direct.shape[2])], 1)
