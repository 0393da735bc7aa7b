"""Each benchmark's way of scoring, and what must be said with its scores."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

from stereoforge.scoring.depth import eigen, super_resolution
from stereoforge.scoring.disparity import (
    HALF_WEIGHT,
    LEAST_CHARGE,
    SCENEFLOW_CAP,
    kitti,
    middlebury,
    middlebury_classic,
    sceneflow,
    stereo,
)
from stereoforge.scoring.frame import Frame, Row


@dataclass(frozen=True)
class Protocol:
    title: str
    score: Callable[[Frame], Iterator[Row]]
    headline: str
    kind: str = "disparity"  # or depth
    facts: dict[str, object] = field(default_factory=dict)


STEREO: dict[str, object] = {
    "resolution": "the truth's",
    "masks": "noc: pixels that the right view shows, by the dataset's mask or else from dense truth; all: with truth",
    "disparity_cap": None,
    "thresholds": "bad_T: error over T px; d1: over both 3 px and 5% of the truth",
    "pooling": "the mean over images",
    "scaling": None,
    "missing_pixels": f"wrong by the image's width, or {LEAST_CHARGE} px if that is more; no error counts as larger",
    "unit": "px for epe, rms and the quantiles a50 to a99; otherwise percent",
}
KITTI = STEREO | {
    "masks": "noc: disp_noc; all: disp_occ; _bg and _fg by obj_map; refl_ by disp_refl",
    "missing_pixels": "filled from the background, as the benchmark does; wrong in the _unfilled scores",
    "unit": "px for epe; otherwise percent",
}
DEPTH: dict[str, object] = {
    "resolution": "the truth's; inverse depth is resized to it bilinearly",
    "masks": "all: truth from 0.001 to 80 m; estimates are clamped to that range",
    "thresholds": "delta_K: ratio under 1.25^K",
    "pooling": "the mean over images",
    "missing_pixels": "the end of that range which is worse for each metric",
    "unit": "m for sq_rel and rmse; percent for delta and coverage. median_ratio is the truth's over the estimate's",
}
PROTOCOLS = {
    "stereo": Protocol("no official protocol", stereo, "all.epe", facts=STEREO),
    "kitti2015": Protocol(
        "KITTI 2015", partial(kitti, pooled=True), "all.d1", facts=KITTI | {"pooling": "over all pixels"}
    ),
    "kitti2012": Protocol("KITTI 2012", partial(kitti, pooled=False), "noc.bad_3", facts=KITTI),
    "eth3d": Protocol("ETH3D two-view", stereo, "noc.bad_1", facts=STEREO),
    "middlebury": Protocol(
        "Middlebury, version 3",
        middlebury,
        "noc.bad_2",
        facts=STEREO
        | {
            "resolution": "the truth's. The leaderboard uses full size, where 2 px are 1 px of H and 0.5 px of Q",
            "disparity_cap": "estimates are clipped to 0 and the scene's ndisp, and rounded if isint",
            "pooling": f"the mean over scenes, with half weight for {', '.join(HALF_WEIGHT)}",
        },
    ),
    "middlebury_classic": Protocol(
        "Middlebury 2001 to 2006",
        middlebury_classic,
        "noc.bad_1",
        facts=STEREO
        | {"masks": "derived by us from the truth. noc: not occluded; disc: of those, within 4 px of a jump over 2 px"},
    ),
    "sceneflow": Protocol(
        "SceneFlow, by custom",
        sceneflow,
        "all.epe",
        facts=STEREO | {"disparity_cap": f"truth under {SCENEFLOW_CAP} px"},
    ),
    "eigen": Protocol(
        "Eigen's depth metrics",
        partial(eigen, cropped=True),
        "all.abs_rel",
        "depth",
        DEPTH | {"crop": "Garg's", "truth": "laser scans, projected as Monodepth2 does"},
    ),
    "depth": Protocol("Eigen's depth metrics, uncropped", partial(eigen, cropped=False), "all.abs_rel", "depth", DEPTH),
    "super_resolution": Protocol(
        "guided depth super-resolution",
        super_resolution,
        "all.rmse",
        "depth",
        {
            "resolution": "the truth's, trimmed to a multiple of the factor",
            "masks": "all: every pixel inside the border",
            "pooling": "the mean over images",
            "scaling": None,
            "kernel": "published figures shrink with Pillow's bicubic; how these inputs were made is not known here",
            "missing_pixels": "wrong, by the image's largest depth",
        },
    ),
}
