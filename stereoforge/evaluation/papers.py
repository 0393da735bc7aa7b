"""What each paper claims, which of our comparisons test that, and the figures that it published."""

from dataclasses import dataclass
from typing import NamedTuple


class Claim(NamedTuple):
    text: str
    settings: str  # a pattern for their names
    method: str
    baseline: str
    metric: str


class Published(NamedTuple):
    caption: str
    columns: str
    rows: dict[str, str]  # as printed, to the paper's own number of decimals


@dataclass(frozen=True)
class Paper:
    title: str
    claims: list[Claim]
    published: Published


PAPERS = {
    "genstereo": Paper(
        "GenStereo: right views from single images",
        [
            Claim(
                "Diffusion makes better right views than a filled warp.",
                "right_view",
                "genstereo",
                "background",
                "psnr",
            ),
            Claim("Matchers learn more from those views.", "matching", "genstereo", "background", "all_epe"),
        ],
        Published(
            "PSMNet on the real KITTI benchmarks, by where its training pairs' right views came from. The generator is "
            "Stable Diffusion, fine-tuned for about 70 hours on two A100s. We have these figures at second hand.",
            "right views, 2012 D1-all, 2012 EPE, 2015 D1-all, 2015 EPE",
            {
                "StereoDiffusion": "15.213 2.220 5.651 1.154",
                "SD-Inpainting": "3.907 0.894 4.490 1.059",
                "GenStereo": "3.802 0.815 3.933 0.991",
            },
        ),
    ),
    "dms": Paper(
        "DMS: generated extra baselines",
        [
            Claim(
                "Generated views help label-free stereo where it is occluded.", "stereo", "dms", "baseline", "occ_epe"
            ),
            Claim("They help it overall.", "stereo", "dms", "baseline", "all_epe"),
            Claim("They help monocular depth.", "mono(_unscaled)?", "dms", "baseline", "abs_rel"),
        ],
        Published(
            "PASMnet's EPE on all, occluded and out-of-frame pixels, trained on each dataset with views from "
            "a fine-tuned Stable Diffusion.",
            "sources, SceneFlow all, occ, oof, KITTI 2015 all, occ, oof",
            {
                "r": "4.09 22.66 10.83 1.48 4.38 9.26",
                "+ ll + rr": "2.45 11.45 6.16 1.34 3.83 7.82",
                "+ c": "3.75 21.70 7.73 1.36 4.14 7.64",
                "+ ll + rr + c": "2.32 11.15 5.57 1.24 3.56 7.31",
            },
        ),
    ),
    "sass": Paper(
        "SASS: stereo with a degraded view",
        [
            Claim("Self-similarity features beat the photometric loss alone.", ".*", "sass", "baseline", "all_epe"),
            Claim("They beat restoring the view first.", ".*", "sass", "restore_baseline", "all_epe"),
            Claim("They beat the matcher's own features.", ".*", "sass", "daus", "all_epe"),
        ],
        Published(
            "EPE of full-size networks in four of the paper's settings. The benchmark is KITTI 2015, as we recall it.",
            "method, resolution 8, noise 0.20, blur 3, Poisson 0.05",
            {
                "SGM": "14.834 17.294 8.422 15.755",
                "Restore + SGM": "10.681 13.164 7.170 11.809",
                "Baseline": "3.856 6.238 2.838 5.744",
                "Restore + Baseline": "3.710 4.121 2.701 3.966",
                "DAUS": "2.953 3.580 2.561 3.610",
                "SASS": "2.836 3.334 2.382 3.394",
            },
        ),
    ),
    "structured_light": Paper(
        "Stereo guided by structured light",
        [
            Claim("Hints from structured light improve stereo.", "projector_on", "guided_10", "passive", "all_bad_2"),
            Claim(
                "The two together beat structured light alone.",
                "projector_on",
                "guided_10",
                "structured_light_alone",
                "all_bad_2",
            ),
        ],
        Published(
            "A guided RAFT-Stereo on the authors' own test set, by the share and the source of its hints.",
            "hints, EPE, bad-0.5, bad-1, bad-2",
            {
                "10% from structured light": "0.811 45.13 16.08 3.59",
                "50% from structured light": "0.865 47.89 17.33 3.86",
                "10% from the truth": "0.448 12.94 4.94 2.00",
                "50% from the truth": "0.406 12.89 4.90 1.79",
            },
        ),
    ),
    "ssdnet": Paper(
        "SSDNet: depth super-resolution",
        [
            Claim("The network beats classical guided upsampling.", r"x\d+", "ssdnet", "guided_filter", "rmse"),
            Claim("The spherical decomposition helps.", r"x\d+", "ssdnet", "no_decomposition", "rmse"),
            Claim("The contrast refinement helps.", r"x\d+", "ssdnet", "no_refinement", "rmse"),
        ],
        Published(
            "RMSE of full-size networks that were trained on NYU v2. DCTNet's figures are from its authors' code; "
            "SSDNet's are recalled, and we could not check them against the paper.",
            "method, Middlebury ×4, ×8, ×16, NYU v2 ×4, ×8, ×16",
            {"DCTNet": "1.10 2.05 4.19 1.59 3.16 5.84", "SSDNet": "1.02 1.91 4.02 1.60 3.14 5.86"},
        ),
    ),
}
