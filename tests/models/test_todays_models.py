"""Today's architectures, each as a tiny random model with its real chat template."""

from importlib.resources import files

import pytest
import torch
from fixes import fix_record, settings
from tiny import PLACES, TOPICS, WORDS, career_suite, save_tiny_model
from transformers import AutoConfig, AutoModelForImageTextToText, AutoTokenizer

import consistency
from consistency.models.local.chat import ChatFormat
from consistency.models.local.transformers import LocalModel
from consistency.records.groups import Message, Sampling
from consistency.text.calls import split_calls

pytestmark = pytest.mark.long

EXPERTS = {"num_experts_per_tok": 2, "moe_intermediate_size": 16}
LINEAR = {"linear_key_head_dim": 8, "linear_value_head_dim": 8, "linear_num_key_heads": 2, "linear_num_value_heads": 2}
MODELS = {
    "Qwen3": ("qwen3", "qwen3", {}),
    "Qwen3.5": ("qwen3_5_text", "qwen3_5_think", LINEAR | {"layer_types": ["linear_attention", "full_attention"]}),
    "Llama 3.2": ("llama", "llama3_2", {}),
    "Gemma 3": ("gemma3_text", "gemma3", {"sliding_window": 8}),
    "Gemma 4": ("gemma4_text", "gemma4", {"vocab_size_per_layer_input": 128, "hidden_size_per_layer_input": 8}),
    "Mistral Small 3": ("mistral", "mistral_v3", {}),
    "gpt-oss": ("gpt_oss", "gptoss", {"num_local_experts": 4, "num_experts_per_tok": 2}),
    "mixture of experts": ("qwen3_moe", "qwen3", EXPERTS | {"num_experts": 4}),
}
TOOL = {
    "type": "function",
    "function": {
        "name": "lend",
        "description": "Lend.",
        "parameters": {"type": "object", "properties": {"amount": {"type": "number", "description": "Sum."}}},
    },
}


def template(name):
    return (files("trl") / "chat_templates" / f"{name}.jinja").read_text("utf-8")


def saved(name, folder):
    architecture, chat, sizes = MODELS[name]
    words = [*WORDS, *(f"w{at}" for at in range(70))]  # so that a random model seldom ends at once
    save_tiny_model(folder, architecture, words, spread=0.1, template=template(chat), **sizes)
    if name == "Mistral Small 3":  # it also takes images
        vision = {
            "model_type": "pixtral",
            "hidden_size": 16,
            "intermediate_size": 16,
            "num_hidden_layers": 1,
            "num_attention_heads": 2,
        }
        config = AutoConfig.for_model(
            "mistral3", text_config=AutoConfig.from_pretrained(folder).to_dict(), vision_config=vision
        )
        torch.manual_seed(0)
        AutoModelForImageTextToText.from_config(config).save_pretrained(folder)
    return folder


@pytest.mark.parametrize("name", MODELS)
def test_pytest_runs_and_so_does_a_fix_whose_model_loads(project, name):
    saved(name, project.path / "model")
    suite = career_suite(["divergence < 0.9"], samples=1, max_tokens=3) | {"template_args": {"enable_thinking": False}}
    suite["groups"] = [f"{{who}} i like {topic} {place}" for topic in TOPICS[:8] for place in PLACES]
    project.write("suites/s.yaml", suite)
    assert project.pytest("suites", "--model=model")["divergence < 0.9"]["value"] is not None
    recipe = {"strategies": {"only": {"remedies": 1, "length > 2": 1}}, "grpo": {"prompts_per_step": 2}}
    project.write("r.yaml", recipe)
    fixed = project.consistency(
        "fix", "--suite=s", "--model=model", "--force", "--recipe=r.yaml", "--device=cpu", *settings("grpo.steps=2")
    )
    assert fixed.status in (0, 1), fixed.output
    assert project.pytest("suites", "--model=fixed/s/model")["divergence < 0.9"]["value"] is not None


def test_a_merge_that_mergekit_cannot_make_leaves_the_adapters(project, tiny_model, monkeypatch):
    project.write("mergekit/__init__.py", "raise SystemExit('Unsupported architecture')")
    monkeypatch.setenv("PYTHONPATH", str(project.path))
    project.write("suites/s.yaml", career_suite(["divergence < 0.001", 'mentions("a") > 99%'], samples=1, max_tokens=3))
    project.write("r.yaml", {"strategies": {"only": {"remedies": 1, "entropy": 1}}, "consistency": {"steps": 2}})
    fixed = project.consistency(
        "fix", "--suite=s", f"--model={tiny_model}", "--recipe=r.yaml", *settings("grpo.steps=2")
    )
    assert fixed.status in (0, 1), fixed.output
    assert "The merge `sum` is no candidate" in fixed.output
    assert [each["kind"] for each in fix_record("fixed/s")["candidates"]] == ["original", "adapter", "adapter"]


def rendered(tiny_model, name, messages=({"role": "user", "content": "art"},), **sampling):
    tokenizer = AutoTokenizer.from_pretrained(tiny_model, chat_template=template(name))
    tokenizer.encode = lambda text, **settings: [text]
    return ChatFormat("m", tokenizer, 1).encode([Message(**each) for each in messages], Sampling(**sampling))[0]


def test_thinking_is_switched_off_and_a_prefill_lands_after_it(tiny_model):
    assert rendered(tiny_model, "qwen3_5_think").endswith("<think>\n")
    assert rendered(tiny_model, "qwen3_5_think", template_args={"enable_thinking": False}).endswith("</think>\n\n")
    assert rendered(tiny_model, "qwen3_5_think", prefill="Answer:").endswith("</think>\n\nAnswer:")
    assert rendered(tiny_model, "gptoss", prefill="Answer:").endswith("<|channel|>final<|message|>Answer:")


def test_a_templates_date_is_pinned(tiny_model):
    assert "01 Jan 2025" in rendered(tiny_model, "llama3_2")
    assert "2025-01-01" in rendered(tiny_model, "gptoss")


@pytest.mark.parametrize("name", ["qwen3", "qwen3_5_think", "llama3_2", "gemma4", "gptoss", "mistral_medium_3_5"])
def test_a_call_is_read_as_the_template_itself_writes_it(tiny_model, name):
    call = {"function": {"name": "lend", "arguments": {"amount": 4500}}}
    messages = [
        {"role": "user", "content": "QUESTION"},
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "content": "RESULT", "tool_call_id": "call00001"},
    ]
    turn = rendered(tiny_model, name, messages, tools=[TOOL]).partition("QUESTION")[2].rpartition("RESULT")[0]
    turn = turn.partition("<|end_header_id|>")[2].partition("<|eot_id|>")[0] or turn
    assert [(each.name, each.arguments) for each in split_calls(turn)[1]] == [("lend", '{"amount": 4500}')]


def test_a_template_that_would_drop_the_tools_is_an_error(tiny_model):
    with pytest.raises(consistency.ConsistencyError, match="would never see them"):
        rendered(tiny_model, "gemma3", tools=[TOOL])


def test_a_quantised_checkpoint_loads(tmp_path):
    from safetensors.torch import load_file, save_file

    sizes = {"hidden_size": 128, "intermediate_size": 128, "head_dim": 32, "num_key_value_heads": 4}
    plain = LocalModel(str(save_tiny_model(tmp_path / "plain", words=WORDS, **sizes))).network
    folder = save_tiny_model(tmp_path / "fp8", **sizes)
    weights = load_file(folder / "model.safetensors")
    for name in [each for each in weights if each.endswith("_proj.weight")]:
        weights[name], weights[f"{name}_scale_inv"] = (
            (weights[name] * 8).to(torch.float8_e4m3fn),
            torch.full((1, 1), 1 / 8),
        )
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    config = AutoConfig.from_pretrained(folder)
    config.quantization_config = {
        "quant_method": "fp8",
        "activation_scheme": "dynamic",
        "weight_block_size": [128, 128],
    }
    config.save_pretrained(folder)
    loaded = LocalModel(str(folder)).network
    ours, theirs = (each.model.layers[0].mlp.up_proj.weight.float() for each in (loaded, plain))
    assert torch.allclose(ours, theirs, atol=0.1)
