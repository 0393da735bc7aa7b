"""The papers' own path, on a tiny untrained Stable Diffusion, and at full size on the meta device."""

import shutil

import numpy as np
import PIL.Image
import pytest
import torch
from diffusers import AutoencoderKL, DDIMScheduler, StableDiffusionPipeline, UNet2DConditionModel
from diffusers.models.attention_processor import AttnProcessor2_0
from safetensors.torch import load_file, save_file
from transformers import CLIPTextConfig, CLIPTextModel, CLIPTokenizer, CLIPVisionConfig, CLIPVisionModelWithProjection

from stereoforge import StereoforgeError, ViewGenerator
from stereoforge.evaluation.metrics import psnr
from stereoforge.generation.codecs import LatentCodec
from stereoforge.generation.dms import DirectionObjective, DirectionPrompted, DmsPipeline
from stereoforge.generation.fillers import baseline_fillers, filled_views
from stereoforge.generation.genstereo import GenStereo, GenStereoObjective
from stereoforge.generation.genstereo_pipeline import GenStereoPipeline
from stereoforge.generation.loading import load_painter
from stereoforge.generation.views import prompted_views
from stereoforge.generation.warping import warp_view
from stereoforge.geometry.resize import crop
from stereoforge.io.models import load_model, save_model
from stereoforge.settings.base import Training
from stereoforge.settings.generation import Diffusion, GenStereoShape, GenStereoTraining, Pretrained
from stereoforge.tensors import as_map, as_tensor
from stereoforge.training.loop import train

TWO_STEPS = Training(steps=2, batch=2, crop=(64, 64), learning_rate=1e-2)
VAE_BLOCKS = {"down_block_types": ("DownEncoderBlock2D",) * 4, "up_block_types": ("UpDecoderBlock2D",) * 4}


@pytest.fixture(scope="module")
def stable_diffusion(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stable diffusion")
    torch.manual_seed(0)
    clip = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    words = ["<|startoftext|>", "<|endoftext|>", *"torighlef", "o</w>", "t</w>"]
    StableDiffusionPipeline(
        unet=UNet2DConditionModel(
            sample_size=64,
            block_out_channels=(32, 32),
            down_block_types=("CrossAttnDownBlock2D", "DownBlock2D"),
            up_block_types=("UpBlock2D", "CrossAttnUpBlock2D"),
            layers_per_block=1,
            cross_attention_dim=16,
        ),
        vae=AutoencoderKL(block_out_channels=(8,) * 4, norm_num_groups=4, **VAE_BLOCKS),
        scheduler=DDIMScheduler(
            beta_start=0.00085, beta_end=0.012, beta_schedule="scaled_linear", steps_offset=1, clip_sample=False
        ),
        tokenizer=CLIPTokenizer(vocab={word: i for i, word in enumerate(words)}, merges=[], model_max_length=16),
        text_encoder=CLIPTextModel(CLIPTextConfig(vocab_size=len(words), bos_token_id=0, eos_token_id=1, **clip)),
        image_encoder=CLIPVisionModelWithProjection(
            CLIPVisionConfig(image_size=32, patch_size=16, projection_dim=12, **clip)
        ),
        safety_checker=None,
        feature_extractor=None,
        requires_safety_checker=False,
    ).save_pretrained(folder)
    return Pretrained(name=str(folder), image_encoder=str(folder))


def objective_for(model):
    settings = GenStereoTraining(data="a", model=model.settings, training=TWO_STEPS, guidance_dropout=0)
    return GenStereoObjective(model, settings)


def right_view(pipeline, sample, seed=0, **options):
    noise = torch.Generator().manual_seed(seed)
    return np.asarray(pipeline(PIL.Image.fromarray(sample.left), sample.truth, generator=noise, **options).images[0])


def trained_names(model, objective, scenes, folder):
    before = {name: weight.clone() for name, weight in model.named_parameters()}
    train(objective, scenes, TWO_STEPS, seed=0, checkpoint=folder / "checkpoint.pt")
    return {name for name, weight in model.named_parameters() if (weight.cpu() - before[name]).abs().max() > 1e-4}


@pytest.mark.parametrize("rank", [None, 2])
def test_genstereo_fine_tunes_and_reloads_in_both_formats(tmp_path, scenes, stable_diffusion, rank):
    model = GenStereo(GenStereoShape(pretrained=stable_diffusion.model_copy(update={"lora_rank": rank}), steps=2))
    assert model.unet.is_gradient_checkpointing
    changed = trained_names(model, objective_for(model), scenes, tmp_path)
    assert {name.split(".")[0] for name in changed} == {"unet", "reference_unet", "layers"}
    assert all("lora" in name for name in changed if "unet" in name) == bool(rank)

    save_model(model, tmp_path / "model.safetensors", origin={})
    stored = load_file(tmp_path / "model.safetensors")
    assert not any(name.startswith("vae") for name in stored)
    assert ("unet.conv_in.weight" in stored) != bool(rank)
    first = right_view(model.pipeline, scenes[0])
    model.pipeline.save_pretrained(tmp_path / "diffusers")
    for pipeline in (
        load_model(GenStereo, tmp_path).pipeline,
        GenStereoPipeline.from_pretrained(tmp_path / "diffusers"),
    ):
        assert psnr(first, right_view(pipeline, scenes[0])) > 42 > psnr(first, right_view(pipeline, scenes[0], seed=1))


def test_guidance_changes_the_view_and_the_reference_runs_once(scenes, stable_diffusion):
    pipeline, calls = GenStereo(GenStereoShape(pretrained=stable_diffusion, steps=3)).eval().pipeline, []
    pipeline.reference_unet.register_forward_hook(lambda *_: calls.append(1))
    guided = right_view(pipeline, scenes[0], guidance_scale=8)
    assert len(calls) == 1
    assert not np.array_equal(guided, right_view(pipeline, scenes[0], guidance_scale=1))


@pytest.mark.parametrize("rank", [None, 2])
def test_dms_keeps_the_pretrained_weights_when_it_widens_the_input(tmp_path, scenes, stable_diffusion, rank):
    model = DirectionPrompted(Diffusion(pretrained=stable_diffusion.model_copy(update={"lora_rank": rank}), steps=2))
    original = UNet2DConditionModel.from_pretrained(stable_diffusion.name, subfolder="unet")
    latent, source, direction = torch.randn(1, 4, 8, 8), torch.randn(1, 4, 8, 8), torch.tensor([1])
    prompts = model.prompts.embeddings
    torch.testing.assert_close(
        model.pipeline.predict(latent, 5, source, direction), original(latent, 5, prompts[direction]).sample
    )
    assert not torch.equal(*prompts)

    assert "unet.conv_in.weight" in trained_names(model, DirectionObjective(model), scenes, tmp_path)
    made = prompted_views(model.pipeline, pair := crop(scenes[0], 0, 0, 60, 100), 0)
    assert {name: view.shape for name, view in made.arrays().items()} == dict.fromkeys(scenes[0].views, (60, 100, 3))
    model.pipeline.save_pretrained(tmp_path / "diffusers")
    again = prompted_views(DmsPipeline.from_pretrained(tmp_path / "diffusers"), pair, 0)
    assert psnr(made.views["centre"], again.views["centre"]) > 35


def test_a_cached_latent_serves_only_the_same_pixels(tmp_path, stable_diffusion):
    vae, images, calls = (
        AutoencoderKL.from_pretrained(stable_diffusion.name, subfolder="vae"),
        torch.rand(2, 3, 32, 32),
        [],
    )
    expected, cached = LatentCodec(vae).encode(images), LatentCodec(vae, tmp_path)
    vae.encoder.register_forward_hook(lambda *_: calls.append(1))
    with torch.no_grad():
        torch.testing.assert_close(cached.encode(images), expected, atol=1e-4, rtol=0)
        torch.testing.assert_close(cached.encode(images.flip(0)), expected.flip(0), atol=1e-4, rtol=0)
        assert len(calls) == 2
        cached.encode(images.roll(8, -1))
    assert len(calls) == 4


def test_the_authors_layout_loads(tmp_path, scenes, stable_diffusion):
    model = GenStereo(GenStereoShape(pretrained=stable_diffusion, steps=2)).eval()
    for weight in [*model.layers.parameters(), *model.reference_unet.parameters()]:
        weight.data += 0.05 * torch.randn_like(weight)
    headless = {key: each for key, each in model.reference_unet.state_dict().items() if not key.startswith("conv_out")}
    files = {
        "denoising_unet": model.unet.state_dict(),
        "reference_unet": headless,
        "pose_guider": model.layers.embed.state_dict(),
        "fusion_layer": model.layers.fusion.state_dict(prefix="fusion_layer.0."),
    }
    model.unet.save_config(release := tmp_path / "genstereo-v1.5")
    for name, state in files.items():
        torch.save(state, release / f"{name}.pth")
    model.vae.save_pretrained(tmp_path / "sd-vae-ft-mse")
    model.image_encoder.save_pretrained(tmp_path / "image_encoder")

    loaded = right_view(load_painter(release), scenes[0], num_inference_steps=2)
    assert psnr(loaded, right_view(model.pipeline, scenes[0])) > 45
    assert ViewGenerator(release, steps=1)(scenes[0].left[:50], scenes[0].truth[:50], -1).image.shape == (50, 128, 3)
    torch.save(dict(list(files["denoising_unet"].items())[1:]), release / "denoising_unet.pth")
    with pytest.raises(StereoforgeError, match=r"denoising_unet\.pth.*Missing key"):
        load_painter(release)


def test_diffusion_inpainting_changes_only_the_holes(scenes, stable_diffusion):
    sample = crop(scenes[0], 0, 0, 60, 60)
    views = filled_views(baseline_fillers(stable_diffusion.name), sample, 0)
    known = as_map(warp_view(as_tensor(sample.left), as_tensor(sample.truth)).known)
    same = (views["inpainting"] == views["background"]).all(2)
    assert same[known].all()
    assert same[~known].mean() < 0.1


def test_missing_weights_are_an_error_not_a_random_model(tmp_path, stable_diffusion):
    def build():
        GenStereo(GenStereoShape(pretrained=Pretrained(name=str(tmp_path)), steps=1))

    with pytest.raises(StereoforgeError, match="Cannot load the pretrained model"):
        build()
    shutil.copytree(stable_diffusion.name, tmp_path, dirs_exist_ok=True)
    weights = load_file(path := tmp_path / "unet/diffusion_pytorch_model.safetensors")
    save_file({name: weight.clone() for name, weight in weights.items() if name != "conv_out.bias"}, path)
    with pytest.raises(StereoforgeError, match=r"conv_out\.bias|Cannot load the pretrained model"):
        build()


@pytest.mark.parametrize(
    ("unet", "weights"),
    [
        ({"sample_size": 64, "cross_attention_dim": 768}, 859_520_964),
        (
            {
                "sample_size": 96,
                "cross_attention_dim": 1024,
                "attention_head_dim": (5, 10, 20, 20),
                "use_linear_projection": True,
            },
            865_910_724,
        ),
    ],
    ids=["1.5", "2.1"],
)
def test_the_full_size_shapes(monkeypatch, stable_diffusion, unet, weights):
    """Only the loading is replaced. The counts are those of the published models."""
    text = CLIPTextModel(CLIPTextConfig(hidden_size=unet["cross_attention_dim"], num_hidden_layers=1, vocab_size=13))
    clip = {"hidden_size": 1024, "num_attention_heads": 16, "patch_size": 14, "projection_dim": 768}
    with torch.device("meta"):
        networks = [
            UNet2DConditionModel(**unet),
            AutoencoderKL(block_out_channels=(128, 256, 512, 512), layers_per_block=2, **VAE_BLOCKS),
            CLIPVisionModelWithProjection(CLIPVisionConfig(num_hidden_layers=1, **clip)),
        ]
    for network in [text, *networks]:
        monkeypatch.setattr(type(network), "from_pretrained", lambda *_, it=network, **__: (it, {"missing_keys": []}))
    side = 8 * unet["sample_size"]
    image = torch.empty(1, 3, side, side, device="meta")
    batch = {"left": image, "right": image, "disparity": image[:, :1]}

    genstereo = GenStereo(GenStereoShape(pretrained=stable_diffusion, steps=50)).to("meta").eval()
    counts = [
        sum(weight.numel() for weight in part.parameters()) for part in (genstereo.unet, *genstereo.layers.children())
    ]
    assert counts == [weights, 516_480, 64]
    with torch.no_grad():
        conditions = genstereo.pipeline.conditions(warp_view(image, batch["disparity"]))
        assert conditions.view.shape == (1, 320, side // 8, side // 8)
        assert conditions.tokens.shape == (1, 1, unet["cross_attention_dim"])
        assert len(conditions.reference) == 16
        assert [term.shape for term in objective_for(genstereo)(batch).values()] == [(), ()]

        networks[0].set_attn_processor(AttnProcessor2_0())  # a real load would give DMS a UNet of its own
        dms = DirectionPrompted(Diffusion(pretrained=stable_diffusion, steps=32)).to("meta").eval()
        assert dms.unet.conv_in.weight.shape == (320, 8, 3, 3)
        assert DirectionObjective(dms)(batch)["latent"].shape == ()
