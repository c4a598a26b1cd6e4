import cv2
import numpy as np
import pytest

from cleanplate.separation.registration.camera import ProjectiveCamera, StillCamera, camera_for
from cleanplate.separation.registration.poses import shift

SCENE = cv2.resize(
    np.random.default_rng(0).uniform(40, 220, (60, 80)).astype(np.float32), (320, 240)
)


@pytest.mark.parametrize(("swaying_rows", "is_followed"), [(150, False), (240, True)])
def test_a_sway_is_followed_only_if_it_is_clearly_the_cameras(swaying_rows, is_followed):
    sways = np.random.default_rng(0).normal(0, 0.5, (40, 2)) / (320, 240)
    poses, samples = np.stack([shift(*sway) for sway in sways]), {}
    for index, pose in enumerate(poses):
        swayed = ProjectiveCamera(pose[None], (1, 1), 0).to_frame(SCENE, 0, SCENE.shape)
        samples[index] = np.vstack([swayed[:swaying_rows], SCENE[swaying_rows:]]).round()
    assert isinstance(camera_for(poses, samples), StillCamera) != is_followed


def test_a_frame_comes_back_from_the_canvas_and_reaches_only_its_part():
    camera = ProjectiveCamera.of(np.stack([shift(x, 0) for x in (0, 0.5, 1)]))
    canvas = camera.to_canvas(SCENE, 2)
    assert (camera.typical, canvas.shape) == (1, (240, 640))
    assert np.allclose(camera.to_frame(canvas, 2, SCENE.shape), SCENE, atol=0.01)
    assert not camera.unseen(2, canvas.shape)[5:-5, 325:-5].any()
    assert camera.unseen(2, canvas.shape)[:, :320].all()
