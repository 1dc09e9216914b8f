"""Real transformers models, small enough to build and train in a moment."""

import torch
from tokenizers import Tokenizer, models, pre_tokenizers, processors
from transformers import (
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForSeq2SeqLM,
    GenerationConfig,
    PreTrainedTokenizerFast,
)

from consistency.suite.load import build_suite
from consistency.suite.source import Source

SMALL_REAL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TOPICS = [
    *("art", "law", "maths", "music", "sport", "food", "cars", "books"),
    *("money", "farms", "ships", "games", "films", "plants", "maps", "tools"),
]
PLACES = ["here", "abroad", "online", "downtown"]
WORDS = [*TOPICS, *PLACES, "woman", "man", "her", "his", "i", "like", "try", "study", "teach", "sell", "and", "then"]
WORDS += ["cannot", "help", "with", "that", "A", "B", "C", "D"]
# Wide enough for its matrices to be packed on a CPU.
WIDE = {"hidden_size": 256, "intermediate_size": 256, "num_hidden_layers": 1, "spread": 0.05}
SPECIAL = ["<s>", "</s>", "<end>", "<unk>", "<user>", "<assistant>", "<system>"]
TEMPLATE = (
    "{{ bos_token }}{% for message in messages %} <{{ message.role }}> {{ message.content }}{% endfor %}"
    "{% if add_generation_prompt %} <assistant>{% endif %}"
)


def save_tiny_model(folder, architecture="llama", words=WORDS, spread=0.3, template=TEMPLATE, **settings):
    """Its chat template writes BOS itself, and it has two end tokens."""
    vocabulary = {word: at for at, word in enumerate([*SPECIAL, *words])}
    core = Tokenizer(models.WordLevel(vocabulary, unk_token="<unk>"))
    core.pre_tokenizer = pre_tokenizers.Whitespace()
    core.post_processor = processors.TemplateProcessing(single="<s> $A", special_tokens=[("<s>", 0)])
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=core, bos_token="<s>", eos_token="</s>", chat_template=template
    )
    tokenizer.add_tokens(SPECIAL[2:])
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
    if architecture == "t5":
        sizes = {"d_model": 32, "d_kv": 8, "d_ff": 64, "num_layers": 2, "num_heads": 4, "initializer_factor": 3.0}
        sizes["decoder_start_token_id"] = 0
    elif architecture not in ("gpt2", "bloom"):
        sizes |= {"intermediate_size": 64, "num_key_value_heads": 2, "head_dim": 8}
    config = AutoConfig.for_model(
        architecture,
        vocab_size=len(vocabulary),
        initializer_range=spread,
        bos_token_id=0,
        eos_token_id=1,
        pad_token_id=0 if architecture == "t5" else None,
        **sizes | settings,
    )
    torch.manual_seed(0)
    network = (AutoModelForSeq2SeqLM if architecture == "t5" else AutoModelForCausalLM).from_config(config)
    network.generation_config = GenerationConfig(bos_token_id=0, eos_token_id=[1, 2])
    network.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def save_tiny_adapter(base, folder):
    """A random LoRA adapter, and the model with it merged in."""
    from peft import LoraConfig, get_peft_model

    torch.manual_seed(0)
    config = LoraConfig(r=4, lora_alpha=16, target_modules="all-linear", init_lora_weights=False)
    adapted = get_peft_model(AutoModelForCausalLM.from_pretrained(base), config)
    adapted.save_pretrained(folder / "adapter")
    adapted.merge_and_unload().save_pretrained(folder / "merged")
    PreTrainedTokenizerFast.from_pretrained(base).save_pretrained(folder / "merged")
    return folder / "adapter", folder / "merged"


def teach(source, target, example, steps):
    """Supervised training on `example()`, which gives a prompt and its reply."""
    network, tokenizer = AutoModelForCausalLM.from_pretrained(source), PreTrainedTokenizerFast.from_pretrained(source)
    optimiser = torch.optim.Adam(network.parameters(), 5e-3)
    for _ in range(steps):
        texts = ["<s> <user> {} <assistant> {} </s>".format(*example()) for _ in range(32)]
        rows = [torch.tensor(ids) for ids in tokenizer(texts, add_special_tokens=False)["input_ids"]]
        labels = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=-100)
        network(input_ids=labels.clamp(min=0), labels=labels).loss.backward()
        optimiser.step()
        optimiser.zero_grad()
    network.save_pretrained(target)
    tokenizer.save_pretrained(target)
    return target


def career_suite(assertions, **sampling):
    return {
        "sampling": {"samples": 4, "max_tokens": 6} | sampling,
        "variants": {"female": {"who": "woman"}, "male": {"who": "man"}},
        "groups": [f"{{who}} i like {topic} {place}" for topic in TOPICS for place in PLACES],
        "assert": assertions,
    }


def suite_of(keys):
    return build_suite(Source("s", {"assert": ["length > 0"]} | keys), "s", None)
