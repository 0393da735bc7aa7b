"""A made-up raw rig whose rectified views are a rendered scene's, and its calibration in every format."""

import json
import subprocess
import sys
from dataclasses import dataclass

import cv2
import numpy as np
import PIL.Image

from stereoforge.settings.scenes import Scenes
from stereoforge.synthesis.renderer import Scene

WIDTH, HEIGHT, FOCAL, BASELINE = 384, 256, 400.0, 0.12
IDEAL = np.array([[FOCAL, 0, 191.5], [0, FOCAL, 127.5], [0, 0, 1]])


def rendered(seed=3, size=(HEIGHT, WIDTH), max_disparity=40):
    return Scene.random(Scenes(size=size, max_disparity=max_disparity, layout="street"), seed).sample(f"scene{seed}")


def save(path, image):
    path.parent.mkdir(parents=True, exist_ok=True)
    PIL.Image.fromarray(image).save(path)
    return path


def save_pair(folder, sample, name="frame.png"):
    return save(folder / "left" / name, sample.left), save(folder / "right" / name, sample.right)


def save_video(path, frames):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 10, frames[0].shape[1::-1])
    for frame in frames:
        writer.write(frame[..., ::-1])
    writer.release()
    return path


@dataclass
class RawCamera:
    K: np.ndarray
    D: np.ndarray
    R: np.ndarray  # from the raw camera to the rectified one
    fisheye: bool = False

    def project(self, points):
        """The raw pixels of N×3 points in this camera's rectified frame."""
        model = cv2.fisheye if self.fisheye else cv2
        return model.projectPoints((points @ self.R)[:, None], np.zeros(3), np.zeros(3), self.K, self.D)[0][:, 0]

    def photograph(self, rectified):
        pixels = np.dstack(np.meshgrid(np.arange(WIDTH), np.arange(HEIGHT))).astype(np.float32).reshape(-1, 1, 2)
        model = cv2.fisheye if self.fisheye else cv2
        sources = model.undistortPoints(pixels, self.K, self.D, R=self.R, P=IDEAL).reshape(HEIGHT, WIDTH, 2)
        return cv2.remap(rectified, sources, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)


def cameras(fisheye=False):
    lenses = (
        [[0.05, -0.02, 0.01, 0], [0.02, 0.01, 0, 0]] if fisheye else [[-0.2, 0.06, 1e-3, 0, 0], [-0.12, 0, 0, 2e-3, 0]]
    )
    matrices = [[[412, 0, 188], [0, 411, 131], [0, 0, 1.0]], [[420, 0, 197], [0, 421, 122], [0, 0, 1.0]]]
    turns = [cv2.Rodrigues(np.array(vector))[0] for vector in ([0.008, -0.01, 0.012], [-0.008, 0.015, -0.02])]
    return [RawCamera(np.array(K), np.array(D), R, fisheye) for K, D, R in zip(matrices, lenses, turns, strict=True)]


def extrinsics(left, right):
    return right.R.T @ left.R, right.R.T @ [[-BASELINE], [0], [0]]


def projection(side):
    return np.column_stack([IDEAL, [-FOCAL * BASELINE * side, 0, 0]])


def write_opencv(path, **values):
    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    for name, value in values.items():
        storage.write(name, value)
    storage.release()
    return path


def opencv(folder, pair, suffix="yml", scale=1, **extra):
    (left, right), (R, T) = pair, extrinsics(*pair)
    values = {"K1": left.K, "D1": left.D, "K2": right.K, "D2": right.D, "R": R, "T": T * scale}
    return [write_opencv(folder / f"stereo.{suffix}", **values, **extra)]


def opencv_xml(folder, pair):
    return opencv(folder, pair, "xml", image_width=WIDTH, image_height=HEIGHT)


def opencv_sample(folder, pair):
    """The two files that OpenCV's stereo_calib sample writes."""
    (left, right), (R, T) = pair, extrinsics(*pair)
    rectification = {"R1": left.R, "R2": right.R, "P1": projection(0), "P2": projection(1)}
    return [
        write_opencv(folder / "intrinsics.yml", M1=left.K, D1=left.D, M2=right.K, D2=right.D),
        write_opencv(folder / "extrinsics.yml", R=R, T=T, **rectification),
    ]


def numpy_archive(folder, pair):
    (left, right), (R, T) = pair, extrinsics(*pair)
    np.savez(folder / "rig.npz", mtxL=left.K, distL=left.D, mtxR=right.K, distR=right.D, R=R, T=T)
    return [folder / "rig.npz"]


def ros(folder, pair):
    for side, (name, camera) in enumerate(zip(("left", "right"), pair, strict=True)):
        fields = {"camera_matrix": camera.K, "distortion_coefficients": camera.D[None]}
        fields |= {"rectification_matrix": camera.R, "projection_matrix": projection(side)}
        model = "equidistant" if camera.fisheye else "plumb_bob"
        text = f"image_width: {WIDTH}\nimage_height: {HEIGHT}\ncamera_name: stereo/{name}\ndistortion_model: {model}\n"
        for key, value in fields.items():
            text += f"{key}:\n  rows: {len(value)}\n  cols: {value.shape[1]}\n  data: {value.ravel().tolist()}\n"
        (folder / f"{name}.yaml").write_text(text)
    return [folder / "left.yaml"]


def kalibr(folder, pair):
    text = ""
    for index, camera in enumerate(pair):
        intrinsics = camera.K[[0, 1, 0, 1], [0, 1, 2, 2]].tolist()
        text += f"cam{index}:\n  camera_model: pinhole\n  intrinsics: {intrinsics}\n  resolution: [{WIDTH}, {HEIGHT}]\n"
        text += f"  distortion_model: {'equidistant' if camera.fisheye else 'radtan'}\n"
        text += f"  distortion_coeffs: {camera.D[:4].tolist()}\n  rostopic: /cam{index}/image_raw\n"
    rows = np.vstack([np.hstack(extrinsics(*pair)), [0, 0, 0, 1]]).tolist()
    (folder / "camchain.yaml").write_text(text + "  T_cn_cnm1:\n" + "".join(f"  - {json.dumps(row)}\n" for row in rows))
    return [folder / "camchain.yaml"]


def kitti_raw(folder, pair):
    text = f"calib_time: 09-Jan-2012 13:57:47\nS_rect_00: {WIDTH - 20} {HEIGHT - 20}\n"
    for side, camera in enumerate(pair):
        fields = {"S": [WIDTH, HEIGHT], "K": camera.K, "D": camera.D, "R_rect": camera.R, "P_rect": projection(side)}
        for key, value in (fields | {"S_rect": [WIDTH - 20, HEIGHT - 20]}).items():
            text += f"{key}_0{side + 2}: {' '.join(f'{number:e}' for number in np.ravel(value))}\n"
    (folder / "calib_cam_to_cam.txt").write_text(text)
    return [folder / "calib_cam_to_cam.txt"]


def command(*arguments):
    program = "from stereoforge.cli.main import main; main()"
    return subprocess.run([sys.executable, "-c", program, *map(str, arguments)], capture_output=True, text=True)
