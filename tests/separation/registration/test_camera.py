import cv2
import numpy as np
import pytest

from cleanplate.core.picture import Picture
from cleanplate.separation.registration.camera import StillCamera, camera_for
from cleanplate.separation.registration.odometry import warped


@pytest.mark.parametrize(("swaying_rows", "is_steadied"), [(150, False), (240, True)])
def test_a_sway_is_followed_only_if_it_is_clearly_the_cameras(swaying_rows, is_steadied):
    random = np.random.default_rng(0)
    scene = cv2.resize(random.integers(40, 220, (60, 80), np.uint8), (320, 240))
    poses, samples = [], {}
    for index, (x, y) in enumerate(random.normal(0, 0.5, (40, 2))):
        poses.append(np.array([[1, 0, x / 320], [0, 1, y / 240], [0, 0, 1]]))
        frame = scene.copy()
        frame[:swaying_rows] = warped(scene, np.linalg.inv(poses[-1]), scene.shape)[:swaying_rows]
        samples[index] = Picture.from_array(frame)
    assert isinstance(camera_for(poses, samples), StillCamera) != is_steadied
