import numpy as np
import pytest
import torch
from diffusers import AutoencoderKL, DDIMScheduler, UNet2DConditionModel
from transformers import CLIPTextConfig, CLIPTextModel, CLIPTokenizer, CLIPVisionConfig, CLIPVisionModelWithProjection

from stereoforge.errors import StereoforgeError
from stereoforge.evaluation.metrics import psnr
from stereoforge.generation.backbone import Noised
from stereoforge.generation.dms import TO_RIGHT, DirectionObjective, DirectionPrompted
from stereoforge.generation.genstereo import GenStereo, GenStereoObjective
from stereoforge.generation.views import matched_views, prompted_views, right_views
from stereoforge.generation.warping import warp_view
from stereoforge.geometry.resize import crop
from stereoforge.io.models import load_model, save_model
from stereoforge.sample import Sample
from stereoforge.settings.base import Training
from stereoforge.settings.generation import Diffusion, GenStereoShape, GenStereoTraining, Pretrained, Scratch
from stereoforge.tensors import as_tensor
from stereoforge.training.loop import train

SCRATCH = Scratch(widths=[16, 16], patch=4, noise_levels=2)
TWO_STEPS = Training(steps=2, batch=2, crop=(64, 64), learning_rate=1e-3)


@pytest.fixture(scope="module")
def stable_diffusion(tmp_path_factory):
    """A folder with the parts and layout of Stable Diffusion, tiny and untrained."""
    folder = tmp_path_factory.mktemp("stable diffusion")
    clip = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    words = ["<|startoftext|>", "<|endoftext|>", *"torighlef", "o</w>", "t</w>"]
    parts = {
        "unet": UNet2DConditionModel(
            block_out_channels=(32, 32),
            down_block_types=("CrossAttnDownBlock2D", "DownBlock2D"),
            up_block_types=("UpBlock2D", "CrossAttnUpBlock2D"),
            layers_per_block=1,
            cross_attention_dim=16,
        ),
        "vae": AutoencoderKL(
            block_out_channels=(8,) * 4,
            down_block_types=("DownEncoderBlock2D",) * 4,
            up_block_types=("UpDecoderBlock2D",) * 4,
            norm_num_groups=4,
        ),
        "scheduler": DDIMScheduler(beta_start=0.00085, beta_end=0.012, beta_schedule="scaled_linear", steps_offset=1),
        "tokenizer": CLIPTokenizer(vocab={word: index for index, word in enumerate(words)}, merges=[]),
        "text_encoder": CLIPTextModel(CLIPTextConfig(vocab_size=len(words), bos_token_id=0, eos_token_id=1, **clip)),
        "image_encoder": CLIPVisionModelWithProjection(
            CLIPVisionConfig(image_size=32, patch_size=16, projection_dim=12, **clip)
        ),
    }
    for name, part in parts.items():
        part.save_pretrained(folder / name)
    return Pretrained(name=str(folder), image_encoder=str(folder))


def genstereo_objective(model, training=TWO_STEPS, **options):
    return GenStereoObjective(model, GenStereoTraining(data="a", model=model.settings, training=training, **options))


def test_the_warp_is_exact_to_a_fraction_of_a_pixel():
    ramp = torch.arange(16.0).expand(1, 3, 2, 16)
    view = warp_view(ramp, torch.full((1, 1, 2, 16), 2.25))
    assert view.known[0, 0, 0].tolist() == [True] * 14 + [False] * 2
    torch.testing.assert_close(view.filled[..., :13], ramp[..., :13] + 2.25)


def test_unknown_disparity_is_a_hole_not_an_unshifted_pixel():
    view = warp_view(torch.ones(1, 3, 2, 8), torch.full((1, 1, 2, 8), torch.inf))
    assert not view.blank.any()
    assert view.filled.isfinite().all()


def test_untrained_it_is_the_filled_warp_at_any_size(scenes):
    views = right_views(GenStereo(GenStereoShape(scratch=SCRATCH, steps=2)).eval(), crop(scenes[0], 0, 0, 61, 128), 0)
    assert np.abs(views["genstereo"].astype(int) - views["background"]).max() <= 1


def test_matched_views_lie_where_the_true_ones_do(scenes):
    model = GenStereo(GenStereoShape(scratch=SCRATCH, steps=1)).eval()
    made = [matched_views(model, Sample(each.name, {"left": each.left, "right": each.right}), 0, 32) for each in scenes]
    for view, source in (("ll", "left"), ("centre", "left"), ("rr", "right")):
        gains = [
            psnr(ours.views[view], true.views[view]) - psnr(true.views[source], true.views[view])
            for ours, true in zip(made, scenes, strict=True)
        ]
        assert np.mean(gains) > 3


def test_training_improves_on_the_filled_warp(tmp_path, scenes):
    scratch = Scratch(widths=[32, 32, 32], patch=2, noise_levels=2)
    model = GenStereo(GenStereoShape(scratch=scratch, steps=1, guidance=1, reference_unet=False))
    budget = Training(steps=150, batch=4, crop=(64, 128), learning_rate=1e-3)
    train(genstereo_objective(model, budget), scenes, budget, seed=0, checkpoint=tmp_path / "checkpoint.pt")
    made = [(right_views(model, each, 0), each.right) for each in scenes]
    assert np.mean([psnr(views["genstereo"], true) - psnr(views["background"], true) for views, true in made]) > 0.1


def test_the_clean_latent_is_recovered_from_the_velocity():
    clean = torch.randn(8, 4, 2, 2)
    noised = Noised.draw(DDIMScheduler(prediction_type="v_prediction", rescale_betas_zero_snr=True), clean)
    torch.testing.assert_close(noised.clean_from(noised.target), clean, atol=1e-4, rtol=0)


def test_genstereo_fine_tunes_stable_diffusion(tmp_path, scenes, stable_diffusion):
    model = GenStereo(GenStereoShape(pretrained=stable_diffusion, steps=2))
    assert sum(weight.numel() for weight in model.embed.parameters()) == 516_480 - (320 - 32) * (128 * 9 + 1)
    before = {name: weight.clone() for name, weight in model.state_dict().items()}
    train(
        genstereo_objective(model, guidance_dropout=0), scenes, TWO_STEPS, seed=0, checkpoint=tmp_path / "checkpoint.pt"
    )
    changed = {
        name.split(".")[0]
        for name, weight in model.state_dict().items()
        if (weight.cpu() - before[name]).abs().max() > 1e-4
    }
    assert changed == {"unet", "reference_unet", "embed", "fusion"}

    save_model(model, tmp_path / "model.safetensors", origin={})
    loaded = load_model(GenStereo, tmp_path)
    first, again, other = (
        right_views(each, scenes[0], seed)["genstereo"] for each, seed in ((model, 0), (loaded, 0), (loaded, 1))
    )
    assert psnr(first, again) > 45 > psnr(first, other)


def test_dms_keeps_the_pretrained_weights_when_it_widens_the_input(tmp_path, scenes, stable_diffusion):
    model = DirectionPrompted(Diffusion(pretrained=stable_diffusion, steps=2))
    original = UNet2DConditionModel.from_pretrained(stable_diffusion.name, subfolder="unet")
    latent, source, direction = torch.randn(1, 4, 8, 8), torch.randn(1, 4, 8, 8), torch.tensor([TO_RIGHT])
    torch.testing.assert_close(
        model(latent, 5, source, direction), original(latent, 5, model.prompts[direction]).sample
    )
    assert not torch.equal(*model.prompts)

    train(DirectionObjective(model), scenes, TWO_STEPS, seed=0, checkpoint=tmp_path / "checkpoint.pt")
    made = prompted_views(model, crop(scenes[0], 0, 0, 60, 100), 0)
    assert {name: view.shape for name, view in made.arrays().items()} == dict.fromkeys(scenes[0].views, (60, 100, 3))


def test_dms_learns_which_way_each_prompt_moves(tmp_path):
    walls = torch.nn.functional.interpolate(torch.rand(17, 3, 8, 9), scale_factor=8, mode="bilinear")
    walls = (255 * walls).byte().permute(0, 2, 3, 1).numpy()
    *pairs, held_out = (
        Sample(str(i), {"left": wall[:, 4:68], "right": wall[:, 8:72], "ll": wall[:, :64]})
        for i, wall in enumerate(walls)
    )
    model = DirectionPrompted(Diffusion(scratch=Scratch(widths=[32, 32], patch=2, noise_levels=2), steps=1))
    budget = Training(steps=150, batch=2, crop=(64, 64), learning_rate=3e-3)
    train(DirectionObjective(model), pairs, budget, seed=0, checkpoint=tmp_path / "checkpoint.pt")
    made = as_tensor(prompted_views(model, held_out, 0).views["ll"])
    errors = {name: (made - as_tensor(view)).abs().mean() for name, view in held_out.views.items()}
    assert errors["ll"] < errors["left"] < errors["right"]


def test_missing_weights_are_an_error_not_a_random_model(tmp_path):
    with pytest.raises(StereoforgeError, match="Cannot load the pretrained model"):
        GenStereo(GenStereoShape(pretrained=Pretrained(name=str(tmp_path)), steps=1))
