"""Whole models in PyTorch, on the GPU and on the CPU."""

import copy
import pathlib

import pytest
import torch
from torch import nn

# A sum of n products in float32 is off by about sqrt(n) roundings of 6e-8. With n below 5,000 and at most 50
# layers that add their errors at random, that is 3e-5.
FLOAT_TOLERANCE = 1e-4


@pytest.fixture(autouse=True)
def seeded_and_without_nvidias_libraries():
    torch.manual_seed(0)
    yield
    maps = pathlib.Path("/proc/self/maps").read_text()
    loaded = {pathlib.Path(line.split()[-1]) for line in maps.splitlines()}
    [ours] = [it.parent for it in loaded if it.name == "libcarmine_math.so"]
    replaced = ("libcublas", "libcudnn", "libcufft", "libcurand", "libcusolver", "libcusparse.", "libnccl")
    assert {it.parent for it in loaded if it.name.startswith(replaced)} == {ours}


def distance(got, wanted):
    return ((got.cpu().double() - wanted.double()).norm() / wanted.double().norm()).item()


@torch.no_grad()
def expect_agreement(model, call):
    wanted = call(model.eval(), "cpu")
    apart = distance(call(model.cuda(), "cuda"), wanted)
    print(f"result: a distance of {apart:.1e}")
    assert apart < FLOAT_TOLERANCE


@torch.no_grad()
def test_smollm():
    from transformers import AutoModelForCausalLM, AutoTokenizer

    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    tokenizer = AutoTokenizer.from_pretrained(name)
    prompt = tokenizer("The capital of France is", return_tensors="pt")
    exact = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float)(**prompt).logits
    model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.bfloat16)
    on_cpu = distance(model(**prompt).logits, exact)
    on_gpu = distance(model.cuda()(**prompt.to("cuda")).logits, exact)
    text = tokenizer.decode(model.generate(**prompt, max_new_tokens=2, do_sample=False)[0])
    print(f"result: {on_gpu:.1e} from float32, where the CPU's bfloat16 is {on_cpu:.1e}; {text!r}")
    # Both round to bfloat16 after the same operations, so their errors are of the same size.
    assert on_gpu < 2 * on_cpu and "Paris" in text


def test_resnet():
    import timm

    images = torch.randn(2, 3, 96, 96)
    expect_agreement(timm.create_model("resnet18.a1_in1k", pretrained=True), lambda it, to: it(images.to(to)))


def test_whisper():
    from transformers import WhisperFeatureExtractor, WhisperForConditionalGeneration

    name, seconds = "openai/whisper-tiny", torch.arange(16000) / 16000
    chirp = torch.sin(2000 * seconds * (1 + seconds)).numpy()
    features = WhisperFeatureExtractor.from_pretrained(name)(chirp, sampling_rate=16000, return_tensors="pt")
    tokens = torch.tensor([[50258, 50259, 50359, 50363]])
    expect_agreement(
        WhisperForConditionalGeneration.from_pretrained(name),
        lambda it, to: it(features.input_features.to(to), decoder_input_ids=tokens.to(to)).logits,
    )


def test_unet():
    from diffusers import UNet2DConditionModel

    model = UNet2DConditionModel(
        block_out_channels=(32, 64),
        down_block_types=("CrossAttnDownBlock2D", "DownBlock2D"),
        up_block_types=("UpBlock2D", "CrossAttnUpBlock2D"),
        layers_per_block=1,
        cross_attention_dim=32,
    )
    latents, text = torch.randn(2, 4, 16, 16), torch.randn(2, 7, 32)
    expect_agreement(model, lambda it, to: it(latents.to(to), 10, text.to(to)).sample)


def transformer():
    layer = nn.TransformerEncoderLayer(128, 2, 128, dropout=0, batch_first=True)
    model = nn.Sequential(nn.Embedding(20, 128), layer, nn.Flatten(), nn.Linear(1024, 4))
    return model, torch.randint(20, (4, 8)), 0.01


def convolutional():
    first = [nn.Conv2d(3, 16, 3, padding=1), nn.BatchNorm2d(16), nn.ReLU(), nn.MaxPool2d(2)]
    second = [nn.Conv2d(16, 16, 3, padding=1, groups=16), nn.Conv2d(16, 24, 3, stride=2), nn.ReLU()]
    return nn.Sequential(*first, *second, nn.Flatten(), nn.Linear(216, 4)), torch.randn(4, 3, 16, 16), 0.05


def losses(model, inputs, rate, mode):
    labels, optimiser = torch.arange(4, device=inputs.device), torch.optim.SGD(model.parameters(), lr=rate)
    forward = torch.compile(model) if mode == "compiled" else model

    def step():
        optimiser.zero_grad()
        with torch.autocast("cuda", enabled=inputs.is_cuda, cache_enabled=False):
            loss = nn.functional.cross_entropy(forward(inputs), labels)
        loss.backward()
        optimiser.step()
        return loss.detach()

    if mode != "graph":
        return [step().item() for _ in range(6)]
    with torch.cuda.stream(torch.cuda.Stream()):
        first = step().item()
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        loss = step()
    return [first] + [graph.replay() or loss.item() for _ in range(5)]


@pytest.mark.parametrize("mode", ["eager", "compiled", "graph"])
@pytest.mark.parametrize("make", [transformer, convolutional])
def test_training(make, mode):
    model, inputs, rate = make()
    wanted = losses(copy.deepcopy(model), inputs, rate, "eager")
    got = losses(model.cuda(), inputs.cuda(), rate, mode)
    # Python's own `max` would pass over a NaN.
    apart = torch.tensor([a - b for a, b in zip(got, wanted, strict=True)]).abs().max().item()
    print(f"result: the loss goes from {wanted[0]:.3f} to {wanted[-1]:.3f}, within {apart:.1e}")
    # A logit has about ten roundings of 5e-4 behind it, and each step adds the errors of its gradients.
    assert apart < 1e-2 < (wanted[0] - wanted[-1]) / 10
