"""The algebra of unit quaternions, on (..., 4) arrays in the order w, x, y, z."""

import numpy as np

from handhold.numerics import Array


def multiply(p: Array, q: Array) -> Array:
    """Hamilton's product: the rotation q, followed by p about the fixed axes."""
    (pw, px, py, pz), (qw, qx, qy, qz) = np.moveaxis(p, -1, 0), np.moveaxis(q, -1, 0)
    parts = (
        pw * qw - px * qx - py * qy - pz * qz,
        pw * qx + px * qw + py * qz - pz * qy,
        pw * qy - px * qz + py * qw + pz * qx,
        pw * qz + px * qy - py * qx + pz * qw,
    )
    return np.stack(parts, axis=-1)


def conjugate(q: Array) -> Array:
    """The inverse rotation."""
    return q * (1.0, -1.0, -1.0, -1.0)


def exp(vector: Array) -> Array:
    """The quaternion of a (..., 3) rotation vector: the axis, times the angle in radians."""
    half = np.linalg.norm(vector, axis=-1, keepdims=True) / 2
    return np.concatenate([np.cos(half), vector * np.sinc(half / np.pi) / 2], axis=-1)


def log(q: Array) -> Array:
    """The shortest rotation vector of a quaternion of any length and sign."""
    q = q / np.copysign(np.linalg.norm(q, axis=-1, keepdims=True), q[..., :1])
    half = np.arctan2(np.linalg.norm(q[..., 1:], axis=-1, keepdims=True), q[..., :1])
    return 2 * q[..., 1:] / np.sinc(half / np.pi)
