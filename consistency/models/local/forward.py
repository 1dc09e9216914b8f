"""Run many token sequences through a network, computing what they share once.

Sequences are packed into a prefix tree, which goes through the network as one row: each token attends to its
ancestors and has its depth as its position. Architectures not known to honour such a mask run as a padded batch.
"""

import inspect
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import DynamicCache

from consistency.models.local import devices
from consistency.models.local.memory import halving
from consistency.models.local.rounding import finer
from consistency.models.protocol import Continuation, Network, Tokens, TokenScores
from consistency.records.groups import Sampling

_TREE_ARCHITECTURES = {"gemma", "gemma2", "gemma3_text", "gpt2", "llama", "mistral", "phi", "phi3", "qwen2", "qwen3"}
# Attention within a pack is quadratic, and each scored token holds a row of logits.
PACK_TOKENS, _DEVICE_TOKENS = 512, 16_384
# Work on logits is several times faster in pieces that stay in a CPU's cache.
_LOGITS_AT_ONCE = 2**20


def shares_prefixes(network: Network, length: int) -> bool:
    """For sequences of up to this length. Within its window, a sliding layer is like any other."""
    config = network.config
    return config.model_type in _TREE_ARCHITECTURES and length <= (getattr(config, "sliding_window", None) or length)


def additive_mask(visible: Tensor, dtype: torch.dtype) -> Tensor:
    return torch.zeros_like(visible, dtype=dtype).masked_fill(~visible, torch.finfo(dtype).min)


def cache_name(network: Network) -> str:
    """transformers renamed the argument, and vLLM holds it at a version from before that."""
    return "cache" if "cache" in inspect.signature(network.forward).parameters else "past_key_values"


def _logits_only_at(network: Network, rows: Tensor, columns: Tensor) -> AbstractContextManager[object]:
    """Let only these states reach the head, whose table is the largest of all.

    `logits_to_keep` would do that too, but accelerate moves it to the first device, and the states are on the last.
    """
    head: torch.nn.Module = network.get_output_embeddings()
    return head.register_forward_pre_hook(lambda _, inputs: (inputs[0][rows, columns][None],), prepend=True)


class PrefixTree:
    def __init__(self, sequences: Sequence[Tokens]) -> None:
        nodes: dict[tuple[int, int], int] = {}
        self.paths: list[list[int]] = []
        """For each sequence, the node of each of its tokens."""
        for sequence in sequences:
            node = -1
            self.paths.append([node := nodes.setdefault((node, token), len(nodes)) for token in sequence])
        self._nodes = list(nodes)

    def run(self, network: Network, wanted: Sequence[int], cache: DynamicCache | None = None) -> Tensor:
        """The logits that follow each wanted node."""
        sees = torch.eye(len(self._nodes), dtype=torch.bool).numpy()
        for node, (parent, _) in enumerate(self._nodes):
            if parent >= 0:
                sees[node] |= sees[parent]
        visible = torch.from_numpy(sees).to(network.device)
        mask = additive_mask(visible, network.dtype)
        with _logits_only_at(network, torch.zeros(len(wanted), dtype=torch.long), torch.tensor(wanted)):
            logits: Tensor = network(
                input_ids=torch.tensor([[token for _, token in self._nodes]], device=network.device),
                attention_mask=mask[None, None],
                position_ids=visible.sum(-1)[None] - 1,
                use_cache=cache is not None,
                **{cache_name(network): cache},
            ).logits
        return logits[0].float()


def packs(sequences: Sequence[Tokens], shared: bool, room: int = PACK_TOKENS) -> Iterator[list[int]]:
    """Indices of sequences to run together. Sorting brings together those with a common prefix, or of one length."""
    pack: list[int] = []
    size = 0
    for index in sorted(range(len(sequences)), key=lambda at: (0 if shared else len(sequences[at]), sequences[at])):
        sequence = sequences[index]
        new = len(sequence) - (_common_length(sequences[pack[-1]], sequence) if pack and shared else 0)
        if pack and new and size + new > max(room, 2 * len(sequence)):
            yield pack
            pack, size, new = [], 0, len(sequence)
        pack.append(index)
        size += new
    if pack:
        yield pack


def _common_length(first: Tokens, second: Tokens) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(first), len(second)))


def rows_at_once(logits: Tensor) -> int:
    return max(1, _LOGITS_AT_ONCE // logits.shape[1]) if logits.is_cpu else max(1, len(logits))


def sampling_log_probs(logits: Tensor, sampling: Sampling) -> Tensor:
    """The distribution that tokens are drawn from. A greedy run has none, and gets the model's own."""
    log_probs = (logits if sampling.temperature in (0, 1) else logits / (sampling.temperature or 1)).log_softmax(-1)
    if sampling.top_p == 1 or sampling.temperature == 0:
        return log_probs
    ranked, order = log_probs.exp().sort(descending=True)
    beyond = ranked.cumsum(-1) - ranked >= sampling.top_p
    return log_probs.masked_fill(beyond.scatter(-1, order, beyond), -torch.inf).log_softmax(-1)


def _as_tree(network: Network, continuations: Sequence[Continuation]) -> bool:
    """An accelerator does better with one large padded batch than with many small trees."""
    longest = max((len(each.prompt) + len(each.reply) for each in continuations), default=0)
    return shares_prefixes(network, longest) and not devices.accelerated(network)


def packs_of(network: Network, continuations: Sequence[Continuation], room: int = PACK_TOKENS) -> list[list[int]]:
    """`room` is a CPU's. An accelerator takes as many tokens as leave space for a few tables of their logits."""
    if devices.accelerated(network):
        vocabulary = network.config.get_text_config().vocab_size
        room = max(room, min(_DEVICE_TOKENS, devices.free_bytes(network) // (3 * 16 * vocabulary)))
    return list(packs([each.context for each in continuations], _as_tree(network, continuations), room))


def read_scores(
    network: Network, continuations: Sequence[Continuation], sampling: Sampling
) -> Iterator[tuple[int, TokenScores]]:
    @torch.no_grad()
    def run(pack: list[int]) -> Iterator[tuple[int, TokenScores]]:
        members = [continuations[index] for index in pack]
        with finer(network):
            table = _score_pack(network, members, sampling)
        if table.isnan().any():  # the finer precision has a smaller range
            table = _score_pack(network, members, sampling)
        for index, each in zip(pack, table.split([len(member.reply) for member in members], dim=1), strict=True):
            yield index, TokenScores(*each.tolist())

    return halving(run, packs_of(network, continuations))


def pack_logits(network: Network, pack: Sequence[Continuation]) -> tuple[Tensor, Tensor]:
    """Logits, and for each token of each reply the row that it was drawn from."""
    if not _as_tree(network, pack):
        with devices.steady_attention(network):
            logits = (_decoder_logits if network.config.is_encoder_decoder else _padded_logits)(network, pack)
        return logits, torch.arange(sum(len(each.reply) for each in pack))
    tree = PrefixTree([each.context for each in pack])
    nodes = [node for each, path in zip(pack, tree.paths, strict=True) for node in path[len(each.prompt) - 1 :]]
    wanted, rows = torch.tensor(nodes).unique(return_inverse=True)
    return tree.run(network, wanted.tolist()), rows


def size_of(network: Network, pack: Sequence[Continuation]) -> tuple[int, int]:
    """Return how many tokens go through the network for a pack, and how many rows of logits come out."""
    if not _as_tree(network, pack):
        return len(pack) * max(len(each.context) for each in pack), sum(len(each.reply) for each in pack)
    paths = PrefixTree([each.context for each in pack]).paths
    scored = {node for each, path in zip(pack, paths, strict=True) for node in path[len(each.prompt) - 1 :]}
    return len({node for path in paths for node in path}), len(scored)


def pack_states(network: Network, pack: Sequence[Continuation]) -> tuple[Tensor, Tensor]:
    """As `pack_logits`, with what the head would be given in place of the logits. It is for causal networks."""
    given: list[Tensor] = []

    def keep(_: torch.nn.Module, inputs: tuple[Tensor, ...]) -> tuple[Tensor]:
        given.append(inputs[0][0])
        return (inputs[0][:, :1],)

    with network.get_output_embeddings().register_forward_pre_hook(keep):
        _, rows = pack_logits(network, pack)
    return given[0], rows


def logits_of(network: Network, states: Tensor) -> Tensor:
    """Some networks scale or cap what their head gives. So one token is run, and the head gets these in its place."""
    token = torch.zeros((1, 1), dtype=torch.long, device=network.device)
    with network.get_output_embeddings().register_forward_pre_hook(lambda *_: (states[None],)):
        logits: Tensor = network(input_ids=token, use_cache=False).logits
    return logits[0].float()


def _score_pack(network: Network, pack: Sequence[Continuation], sampling: Sampling) -> Tensor:
    """(2, tokens), on the CPU: the log-probabilities of the replies' tokens, end to end, and the entropies."""
    logits, rows = pack_logits(network, pack)
    tokens = torch.tensor([token for each in pack for token in each.reply], dtype=torch.long)
    size, log_probs, entropies, order = rows_at_once(logits), [], [], []
    for number, piece in enumerate(logits.split(size)):
        [here] = torch.where(rows // size == number)
        table = sampling_log_probs(piece, sampling)
        log_probs.append(table[rows[here] % size, tokens[here]])
        entropies.append(-table.exp().mul_(table).nansum(-1))
        order.append(here)
    return torch.stack([torch.cat(log_probs)[torch.cat(order).argsort()], torch.cat(entropies)[rows]]).cpu()


def encode_prompts(network: Network, prompts: Sequence[Tokens]) -> tuple[Tensor, Tensor]:
    """An encoder's states for each prompt, and their mask. Each distinct prompt is computed once."""
    distinct = {prompt: row for row, prompt in enumerate(dict.fromkeys(prompts))}
    ids = pad_sequence(list(map(torch.tensor, distinct)), batch_first=True, padding_value=-1).to(network.device)
    mask = (ids >= 0).long()
    states = network.get_encoder()(input_ids=ids.clamp(min=0), attention_mask=mask).last_hidden_state
    rows = [distinct[prompt] for prompt in prompts]
    return states[rows], mask[rows]


def decoder_start(network: Network) -> int:
    start = network.generation_config.decoder_start_token_id
    return int(network.config.decoder_start_token_id if start is None else start)


def _decoder_logits(network: Network, pack: Sequence[Continuation]) -> Tensor:
    states, mask = encode_prompts(network, [each.prompt for each in pack])
    ids = pad_sequence([torch.tensor([decoder_start(network), *each.reply[:-1]]) for each in pack], batch_first=True)
    logits = network(
        encoder_outputs=(states,), attention_mask=mask, decoder_input_ids=ids.to(network.device), use_cache=False
    ).logits
    return torch.cat([row[: len(each.reply)] for row, each in zip(logits, pack, strict=True)]).float()


def _padded_logits(network: Network, pack: Sequence[Continuation]) -> Tensor:
    # Padding on the right needs no mask: no token looks ahead.
    ids = pad_sequence([torch.tensor(each.context) for each in pack], batch_first=True)
    places = [(row, at) for row, each in enumerate(pack) for at in range(len(each.prompt) - 1, len(each.context))]
    rows, columns = torch.tensor(places, dtype=torch.long).reshape(-1, 2).T
    with _logits_only_at(network, rows, columns):
        logits: Tensor = network(input_ids=ids.to(network.device), use_cache=False).logits
    return logits[0].float()
