import numpy as np
from scipy.spatial.transform import Rotation

from handhold.numerics.quaternions import conjugate, multiply


def test_products_and_inverses_are_those_of_scipy():
    first, second = Rotation.random(20, 1), Rotation.random(20, 2)
    p, q = (np.roll(rotation.as_quat(), 1, axis=1) for rotation in (first, second))
    product = Rotation.from_quat(np.roll(multiply(p, conjugate(q)), -1, axis=1))
    assert product.approx_equal(first * second.inv()).all()
