"""Turns images and texts into embeddings, with frozen models. Only a cache miss loads PyTorch."""

from venire.encoders.cache import EmbeddingCache
from venire.encoders.encoder import Encoder
from venire.encoders.sources import IMAGE_ENCODER, TEXT_ENCODER, EncoderError, is_installed

__all__ = [
    "IMAGE_ENCODER",
    "TEXT_ENCODER",
    "EmbeddingCache",
    "Encoder",
    "EncoderError",
    "is_installed",
]
