"""Drawing where a descriptor samples."""

import cv2
import numpy as np

from stereoforge.backbones.backbone import Backbone
from stereoforge.evaluation.pictures import TURBO
from stereoforge.sample import Image
from stereoforge.stereo.matcher import MULTIPLE, Matcher
from stereoforge.stereo.refinement import STRIDE
from stereoforge.tensors import as_tensor, inference, pad_to_multiple
from stereoforge.unequal.descriptor import SelfSimilarity

RADIUS, ZOOM = 32, 6


def pattern_picture(
    matcher: Matcher | Backbone, describe: SelfSimilarity, image: Image, row: int, column: int
) -> Image:
    """The image around one pixel, enlarged, with a line joining the two points of each of its pairs."""
    row, column = row // STRIDE, column // STRIDE
    with inference(matcher) as device:
        features = matcher.features(pad_to_multiple(as_tensor(image, device), MULTIPLE))
        offsets = describe.offsets(features)[0, :, row, column].cpu().numpy()
    centre = STRIDE * (column + 0.5) - 0.5, STRIDE * (row + 0.5) - 0.5
    picture = cv2.getRectSubPix(image, (2 * RADIUS,) * 2, centre).repeat(ZOOM, 0).repeat(ZOOM, 1)
    firsts, seconds = (ZOOM * (RADIUS + STRIDE * offsets)).round().astype(int).reshape(2, -1, 2).tolist()
    colours = TURBO[np.linspace(20, 235, len(firsts)).astype(int)].tolist()
    for first, second, colour in zip(firsts, seconds, colours, strict=True):
        cv2.line(picture, first, second, colour, 1, cv2.LINE_AA)
        for point in (first, second):
            cv2.circle(picture, point, 4, colour, cv2.FILLED, cv2.LINE_AA)
    return cv2.drawMarker(picture, (ZOOM * RADIUS,) * 2, (255, 255, 255), thickness=2)
